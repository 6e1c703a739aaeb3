"""Sides, signs and privacy, where ideal points are set beside other measures."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import wwys
from tests.studies import exact_calibration, make_study, simulate
from wwys.scaling.comparison import Comparison
from wwys.scaling.sources import Sources

KNOWN = exact_calibration(make_study())


def comparison(leaning):
    estimates = np.random.default_rng(0).normal(size=(len(leaning), 2))
    return Comparison(pd.DataFrame(estimates, columns=["a", "b"]), pd.Series(leaning, dtype=float))


@pytest.mark.parametrize(
    ("leaning", "sizes"),
    [
        ([1] * 20, {"right": 20}),
        ([-1] * 20, {"left": 20}),
        ([-1] * 5 + [np.nan] * 5 + [1] * 10, {"left": 5, "right": 10}),
        ([-0.4] * 5 + [0.1] * 5 + [0.9] * 10, {"left": 5, "right": 15}),
        ([0.3] * 10 + [0.7] * 10, {"lower scores": 10, "higher scores": 10}),
        ([1, 2, 3] * 6, {"lower scores": 6, "higher scores": 6}),
    ],
)
def test_tables_plots_and_methods_split_sides_alike(leaning, sizes):
    found = comparison(leaning)
    assert found.correlations.set_index("group").n.drop("all").to_dict() == sizes
    (legend,) = found.plot().legends
    assert [text.get_text() for text in legend.get_texts()] == list(sizes)
    if len(sizes) > 1:
        sides = Sources(leaning=found.leaning).sides(found.estimates.index)
        assert list(sides.value_counts().sort_index()) == list(sizes.values())


@pytest.fixture
def observe(frame, tmp_path, monkeypatch):
    """Analyse with the ideal points given by method, and keep what each method was passed."""
    files = {kind: tmp_path / f"{kind}.csv" for kind in ("posts", "follows")}
    for file in files.values():
        file.write_text("id,other\n", encoding="utf-8")

    def run(estimates, kinds=("follows",), **analysis):
        def scale(method, **inputs):
            run.passed[method] = {key for key, value in inputs.items() if value} - {"seed"}
            table = pd.DataFrame({"id": frame.respondent, "estimate": estimates[method]})
            return SimpleNamespace(authors=table)

        monkeypatch.setattr("wwys.scaling.running.scale", scale)
        observed = {"methods": list(estimates), "text": "words", "followed": "account"}
        study = make_study(observed=observed, analysis=analysis)
        return wwys.analyze(study, frame, calibration=KNOWN, **{k: files[k] for k in kinds})

    run.passed = {}
    return run


NOISE = np.random.default_rng(1).normal(size=400)


def test_methods_that_agree_keep_agreeing(observe, study, frame):
    lexical = wwys.score(study, frame, KNOWN).table.lexical_ideology
    unrelated = NOISE - np.polyval(np.polyfit(lexical, NOISE, 1), lexical)
    estimates = {"ca": unrelated + 0.1 * lexical, "spatial": -(unrelated - 0.05 * lexical)}
    r = observe(estimates).observed.set_index(["first", "second"]).correlation
    assert r["ca", "spatial"] > 0.95
    assert r["ca", "lexical ideology"] + r["spatial", "lexical ideology"] > 0


@pytest.mark.parametrize(
    ("parties", "sizes"),
    [
        (["Republican"], {"right": 400}),
        (["Strong Democrat", "Independent", "Lean Republican", "R"], {"left": 100, "right": 200}),
        (["Not very strong Democrat", "Not Republican"], {"left": 200}),
        (["Sweden Democrats", "Left Party"], {"left": 200}),
        ([1, 2, 3], {}),
    ],
)
def test_sides_come_from_what_a_party_is_called(observe, frame, parties, sizes):
    frame["party"] = np.resize(parties, 400)
    analysis = observe({"ca": NOISE}, covariates="party")
    assert analysis.observed.set_index("group").n.drop("all").to_dict() == sizes
    assert ("do not say which side" in str(analysis)) == (not sizes)


def test_party_codes_get_their_sides_from_groups(observe, frame):
    frame["party"] = np.resize([1, 2, 3, 3], 400)
    side = {"column": "party", "levels": {"left": "1", "right": "2"}}
    sizes = observe({"ca": NOISE}, groups={"side": side}).observed.set_index("group").n
    assert sizes.to_dict() == {"all": 400, "left": 100, "right": 100}


def test_each_method_is_passed_only_what_it_reads(observe):
    observe(dict.fromkeys(["ca", "spatial", "wordfish", "joint"], NOISE), ("posts", "follows"))
    posts, follows = {"posts", "text"}, {"follows", "followed"}
    expected = {"ca": follows, "spatial": follows, "wordfish": posts, "joint": posts | follows}
    assert observe.passed == expected
    observe({"ca": NOISE}, ["posts"])
    assert observe.passed["ca"] == posts


@pytest.mark.parametrize(
    ("method", "idle"), [("ca", "posts"), ("spatial", "posts"), ("wordfish", "follows")]
)
def test_a_file_that_no_method_reads_is_refused(observe, method, idle):
    with pytest.raises(wwys.InputError, match=f"The {idle} in .* would not be used"):
        observe({method: NOISE}, ("posts", "follows"))


def assert_absent(folder, *secrets):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    for secret in secrets:
        assert [path.name for path in files if secret.encode() in path.read_bytes()] == []


def test_the_error_from_a_follows_file_goes_to_the_log_alone(frame, tmp_path, caplog):
    follows = tmp_path / "private-folder" / "follows.csv"
    follows.parent.mkdir()
    follows.write_text("secret_handle,nytimes\nother_handle,foxnews\n", encoding="utf-8")
    frame["town"] = ["secretville"] + ["Leeds"] * 399
    study = make_study(analysis={"keep": {"town": ["Leeds", "secretvile"]}})
    out = tmp_path / "out"
    analysis = wwys.analyze(study, frame, calibration=KNOWN, follows=follows, out=out)
    assert "no comparison with joint" in str(analysis)
    assert "secret_handle" in caplog.text and "secretville" in caplog.text
    assert_absent(out, "secret_handle", "secretville", "private-folder", str(tmp_path))


def test_calibration_notes_name_a_file_without_its_folder(study, frame, tmp_path):
    folder = tmp_path / "private-folder"
    folder.mkdir()
    longer = make_study(points=4)
    simulate(longer, 300, seed=2).to_frame().to_csv(folder / "longer.csv", index=False)
    gappy = simulate(study, 300, seed=3).to_frame().assign(**{"left 4": None})
    gappy.to_csv(folder / "gappy.csv", index=False)
    others = [(longer, folder / "longer.csv"), (study, folder / "gappy.csv")]
    analysis = wwys.analyze(study, frame, others=others, method="laplace", out=tmp_path / "out")
    assert "longer.csv shares no phrase" in str(analysis)
    assert "gappy.csv has no answers" in str(analysis)
    assert_absent(tmp_path / "out", "private-folder")
