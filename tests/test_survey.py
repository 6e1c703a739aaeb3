"""The generated survey: its structure against real Qualtrics files, and its text."""

import json
import re
from collections import Counter

import numpy as np
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import wwys
from tests.studies import EXAMPLES, make_study, study_content
from wwys.base.markup import plain
from wwys.cli import main
from wwys.survey.qsf import blocks_of, dumps, payloads_of, questions_of

AWKWARD = ['"quoted"', "a < b & c", "${e://Field/x}", "[[Block]]", "{{ 7*7 }}", "😀", "two\nlines"]


def full_study(layout="matrix", **survey):
    content = yaml.load((EXAMPLES / "platforms.yaml").read_text(), yaml.BaseLoader)
    content["contexts"]["most_liberal"] = ""
    content["survey"] |= {"layout": layout} | survey
    return wwys.load_study(content)


def mappings(node):
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from mappings(child)


def shapes(qsf):
    """Each key, with the type of its value and what kind of thing holds it."""
    kinds = ("Element", "QuestionType", "Selector", "SubSelector", "Type", "LogicType")
    for node in mappings(qsf):
        kind = tuple(node[key] for key in kinds if isinstance(node.get(key), str))
        for key, value in node.items():
            yield kind, re.sub(r"^\d+$", "0", key), type(value).__name__


@pytest.fixture(scope="module")
def real(shared):
    return [json.loads(path.read_text()) for path in (shared / "qualtrics/qsf").glob("*.qsf")]


@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_every_structure_occurs_in_a_real_file(real, layout):
    qsf = wwys.build(full_study(layout)).qsf
    assert set(shapes(qsf)) - {shape for file in real for shape in shapes(file)} == set()
    assert list(qsf["SurveyEntry"]) == list(real[0]["SurveyEntry"])
    always = set.intersection(*({e["Element"] for e in file["SurveyElements"]} for file in real))
    assert always <= {element["Element"] for element in qsf["SurveyElements"]}
    options = set.intersection(*(set(payloads_of(file, "SO")[0]) for file in real))
    assert options <= set(payloads_of(qsf, "SO")[0])


@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_ids_and_tags_are_unique_and_everything_is_reachable(layout):
    built = wwys.build(full_study(layout))
    qsf, (flow,) = built.qsf, payloads_of(built.qsf, "FL")
    ids = [int(node["FlowID"][3:]) for node in mappings(flow) if "FlowID" in node]
    assert len(set(ids)) == len(ids) == flow["Properties"]["Count"] == max(ids)
    assert {node["ID"] for node in mappings(flow) if "ID" in node} == set(blocks_of(qsf))
    placed = Counter(n["QuestionID"] for n in mappings(blocks_of(qsf)) if "QuestionID" in n)
    assert placed == Counter(list(questions_of(qsf)))
    columns = built.codebook.drop_duplicates("import_id").column.str.lower()
    assert columns.is_unique
    assert all(re.fullmatch(r"BL_\w{15}", name) for name in blocks_of(qsf))
    assert dumps(qsf).isascii() and "\n" not in dumps(qsf) and json.loads(dumps(qsf)) == qsf
    arms = [n for n in mappings(flow) if n.get("SubSet") == 1]
    assert arms and all(n["EvenPresentation"] and len(n["Flow"]) == 3 for n in arms)


@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_walking_the_flow_gives_the_design(layout):
    study = full_study(layout)
    rows = wwys.simulate(study, 3000, dropout=0, skip=0).export[2:]
    assert (rows[rows.wwys_exit != ""].context == "").all()
    assert set(rows[rows.platform == "Neither"].wwys_exit) == {"screened_out"}
    rows = rows[rows.wwys_exit == ""]
    assert rows.age.astype(int).min() == 18 and set(rows.consent) == {"I agree to take part"}
    assert set(rows[rows.posts == "No"].context) == {"friend"}
    for _, stratum in rows[rows.posts == "Yes"].groupby("platform"):
        assert np.ptp(stratum.context.value_counts()) <= 1 and stratum.context.nunique() == 3
    online, named = (rows[rows.context == name] for name in ("online", "most_liberal"))
    assert (online.wwys_wording == "on " + online.platform).all()
    assert (named.wwys_wording == "with " + named.filter(like="wwys_name").iloc[:, 0]).all()
    given = (rows.filter(regex="^say_") != "").to_numpy()
    assert given[:, :4].all() and set(given[:, 4:].sum(axis=1)) == {6}
    assert_array_equal(given[:, 4:], rows.filter(regex="^show_") == "1")


@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_phrases_stay_text(tmp_path, layout):
    phrases = {"fixed": AWKWARD, "right_anchor": AWKWARD[0]}
    study = wwys.load_study(study_content(survey={"layout": layout}) | {"phrases": phrases})
    built = wwys.build(study, out=tmp_path)
    shown = [n.get("Display") or n.get("QuestionText") or "" for n in mappings(built.qsf)]
    for phrase in AWKWARD:
        assert any(phrase in plain(text) for text in shown)
    for name in ("survey.qsf", "survey.txt"):
        text = (tmp_path / name).read_text(encoding="utf-8").replace("\\/", "/")
        assert not re.search(r"\$\{e://Field/x|\[\[Block\]\]|\{\{ 7|a < b", text)


labels = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=12)
labels |= st.sampled_from([*AWKWARD, "NA", "no", "0", "1", "2", "1.0", "=1+1", "-", "&amp;", "<b>"])


@given(
    phrases=st.lists(labels, min_size=4, max_size=6, unique=True),
    scale=st.lists(labels, min_size=2, max_size=5, unique=True),
    contexts=st.lists(labels, min_size=2, max_size=3, unique=True),
    layout=st.sampled_from(["matrix", "single"]),
    numeric=st.booleans(),
)
def test_any_text_survives_the_round_trip(
    tmp_path_factory, phrases, scale, contexts, layout, numeric
):
    content = {
        "scale": scale,
        "phrases": {
            "fixed": phrases[:2],
            "pool": phrases[2:],
            "sample": 1,
            "right_anchor": phrases[0],
        },
        "contexts": dict.fromkeys(contexts, "here"),
        "control": contexts[0],
        "survey": {"layout": layout, "dont_know": True},
    }
    try:
        study = wwys.build(content).study
    except wwys.InputError as error:
        assume(not re.search("twice|is empty|could not tell", str(error)))
        raise
    file = tmp_path_factory.mktemp("trip") / "export.csv"
    truth = wwys.simulate(study, 30, out=file, numeric=numeric)
    responses = wwys.read_responses(study, file)
    rows = truth.truth.reset_index().set_index("respondent").loc[responses.ids, "index"]
    assert len(responses) >= 20 and responses.context.value_counts().min() > 0
    assert_array_equal(responses.answers, truth.answers[rows])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scale": ["no", "yes\x00"]}, r"control character U\+0000"),
        ({"scale": ["-99", "yes"]}, "skipped question as -99"),
        ({"scale": ["&", "&amp;"]}, "could not tell"),
        ({"contexts": {"friend": "with {nmae}"}}, "no question on an earlier page"),
        ({"contexts": {"friend": {"wording": "x", "ask_name": "Who?"}}}, r"needs \{name\}"),
        ({"contexts": ["friend", "strnager"]}, 'Did you mean "stranger"'),
        ({"survey": {"questions": ["ideolgy"]}}, 'Did you mean "ideology"'),
        ({"survey": {"questions": ["age", "demographics"]}}, '"age" twice'),
        ({"survey": {"strata": ["party"]}}, "strata"),
        ({"survey": {"panel": {"complete": "javascript:x"}}}, "web address"),
        ({"survey": {"text": {"prompt": "Say it?"}}}, r"needs \{context\}"),
        (
            {"survey": {"after": ["party"]}, "analysis": {"covariates": "party"}},
            "after the context",
        ),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(wwys.InputError, match=message):
        wwys.build(study_content(**changes))


def test_templates_can_be_overridden_but_cannot_break_the_design(tmp_path):
    study = wwys.init(tmp_path, templates=True).path
    template = tmp_path / "templates/matrix.html"
    intro = '{% call description("intro") %}<b>Read me</b>{% endcall %}{{ page_break() }}'
    template.write_text(intro + template.read_text())
    assert "<b>Read me</b>" in [
        q["QuestionText"] for q in questions_of(wwys.build(study).qsf).values()
    ]
    for text, message in [
        (intro, "leave out"),
        ("Hello", "outside any question"),
        ("{{ ask.__globals__.x }}", "unsafe"),
    ]:
        template.write_text(text)
        with pytest.raises(wwys.InputError, match=message):
            wwys.build(study)


def test_every_string_can_be_translated(tmp_path):
    path = wwys.init(tmp_path, language="ar").path
    assert "still in English" in str(wwys.build(path))
    content, words = yaml.safe_load(path.read_text(encoding="utf-8")), {}

    def translated(text):
        word = words.setdefault(text, "كلمة" + "ا" * len(words))
        return " ".join([word, *re.findall(r"\{\w+\}", text)])

    survey, phrases = content["survey"], content["phrases"]
    survey["dont_know"] = True
    for section in (survey["text"], content["contexts"]):
        section.update({key: translated(text) for key, text in section.items()})
    for section in (content, phrases, *survey["questions"]):
        for key in set(section) & {"scale", "fixed", "pool", "choices"}:
            section[key] = [*map(translated, section[key])]
        for key in set(section) & {"text", "correct", "right_anchor"}:
            section[key] = translated(section[key])
    built = wwys.build(content)
    asked = [q for q in questions_of(built.qsf).values() if q["QuestionType"] != "Timing"]
    shown = [
        n[key]
        for n in mappings([asked, payloads_of(built.qsf, "SO")])
        for key in ("Display", "QuestionText", "NextButton", "SurveyTitle")
        if key in n
    ]
    assert not re.search("[A-Za-z]", re.sub(r"\$\{.*?\}", "", plain(" ".join(shown))))
    assert all(q["QuestionText"].startswith('<div dir="rtl">') for q in asked)
    assert "still in English" not in str(built)


def test_the_block_alone_keeps_only_what_assignment_needs():
    qsf = wwys.build(full_study(), block_only=True).qsf
    tags = [question["DataExportTag"] for question in questions_of(qsf).values()]
    assert tags == ["platform", "posts", "wwys_name_2", "wwys", "wwys_time"]
    assert "EndSurvey" not in dumps(qsf)


def test_init_build_and_the_advanced_format(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "."]) == 0
    assert main(["build", "study.yaml", "--out", "survey"]) == 0
    assert "cannot carry the randomizer" in capsys.readouterr().out
    text = (tmp_path / "survey/survey.txt").read_text(encoding="utf-8")
    assert text.startswith("[[AdvancedFormat]]\n") and "[[Answer:4]]\nDefinitely would say" in text
    tags = set(re.findall(r"^\[\[(\w+)", text, re.MULTILINE))
    assert tags == {"AdvancedFormat", "ED", "Block", "Question", "ID", "PageBreak"} | {
        "AdvancedChoices",
        "Choice",
        "AdvancedAnswers",
        "Answer",
    }
    assert wwys.build(make_study()).qsf == wwys.build(make_study()).qsf
