import pytest

import wwys

GOOD = """\
title: A study
scale: [no, maybe, yes]
phrases:
  fixed: [on, 1776, NA]
  pool: [null, 1.50, "a: b"]
  sample: 2
  right_anchor: 1776
contexts:
  friend: with a friend
  1: {wording: with a stranger}
control: Friend
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return wwys.load_study(tmp_path / "study.yaml")

    return load


def test_every_value_is_text(load):
    study = load(GOOD)
    assert study.scale == ("no", "maybe", "yes")
    assert study.phrases.all == ("on", "1776", "NA", "null", "1.50", "a: b")
    assert list(study.contexts) == ["friend", "1"] and study.control == "friend"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows(load, encoding):
    text = GOOD.replace("A study", "Café’s “study”").replace("\n", "\r\n")
    assert load(text, encoding).title == "Café’s “study”"


def test_keys_match_in_any_case_and_may_be_empty(load):
    typed = GOOD.replace("right_anchor", "Right anchor").replace("scale", "SCALE") + "analysis:\n"
    assert load(typed).model_dump() == load(GOOD).model_dump()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "  sample:",
            "  sampel:",
            r'line 6: phrases.sampel is not a known key. Did you mean "sample"',
        ),
        ("control:", "contrl:", r'line 11: contrl is not a known key. Did you mean "control"'),
        ("control: Friend", "", r"control is missing"),
        (
            "control: Friend",
            "control: freind",
            r'line 11: control: "freind".*Did you mean "friend"',
        ),
        ("control: Friend", "title: Again", r'line 11: the key "title" is already on line 1'),
        ("[null,", "[ON,", r'has the phrase "ON" twice \(also written "on"\)'),
        ("anchor: 1776", "anchor: 1777", r'line 7: phrases.right_anchor: "1777".*mean "1776"'),
        ("sample: 2", "sample: 4", r"phrases.sample: 4 is more than the 3 in the pool"),
        ("sample: 2", "sample: two", r"line 6: phrases.sample must be a whole number"),
        ("[no, maybe, yes]", "[yes]", r"line 2: scale needs 2 to 7"),
        ("[no, maybe, yes]", "[no, No, yes]", r'scale has the label "No" twice'),
        ('"a: b"', "a: b", r"line 5: phrases.pool, item 3 must be text. Put quotes"),
        (
            "[on, 1776, NA]",
            "\n    - 1776\n    - #MeToo",
            r"line 6: .*item 2 is empty.*# needs quotes",
        ),
        ("  sample", "\tsample", r"line 6: this is not valid YAML"),
        ("title: A study", "data: {codes: {1: nope}}", r'data.codes: "nope" is not one of'),
        (
            "title: A study",
            "analysis: {covariates: outspokenness}",
            r"after the context is assigned",
        ),
        ("title: A study", "version: 2", r"version must be 1"),
        ("title: A study", "title: " + "[" * 5000 + "]" * 5000, r"20 levels"),
        ("title: A study", "title: &a [*a]", r"20 levels"),
        ("title: A study", "title: !!python/object/apply:os.getcwd []", r"title must be text"),
    ],
    ids=lambda value: value[:25],
)
def test_mistakes_name_the_place_and_the_mend(load, old, new, message):
    assert old in GOOD
    with pytest.raises(wwys.InputError, match=message) as caught:
        load(GOOD.replace(old, new))
    assert "study.yaml" in str(caught.value)


def test_aliases_cannot_blow_up(load):
    levels = ["a0: &a0 [x, x]"] + [f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]" for i in range(1, 12)]
    with pytest.raises(wwys.InputError, match="200,000 values"):
        load("\n".join(levels))
