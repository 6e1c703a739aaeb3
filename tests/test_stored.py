"""Files that a release wrote go on opening, and go on giving the same numbers.

Everything in ``stored/`` comes from simulated data. Do not regenerate it: add newer files.
"""

from pathlib import Path

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import wwys
from tests.studies import effect

STORED = Path(__file__).with_name("stored")


def test_the_study_file_means_the_same():
    study = wwys.load_study(STORED / "study.yaml")
    phrases, survey, analysis = study.phrases, study.survey, study.analysis
    assert (study.title, study.control) == ("Café talk", "friend")
    assert study.scale == ("Wouldn't say", "Might say", "Would say")
    assert (phrases.fixed, phrases.sample) == (("right 1", "left 2"), 4)
    assert phrases.pool == ("right 3", "left 4", "1776", "no", "très: woke", "left 8")
    assert {name: context.wording for name, context in study.contexts.items()} == {
        "friend": "with a close friend, who knows you very well",
        "stranger": "with someone you just met",
        "relative": "with {name}",
    }
    assert (survey.layout, survey.sincerely, survey.dont_know) == ("single", False, True)
    assert [q.name for q in survey.questions] == ["ideology", "attention", "years", "region"]
    assert (survey.questions[2].number, survey.questions[2].at_least) == ((16, 110), 18)
    assert (survey.strata, survey.panel.id) == (("region",), "PID")
    assert (analysis.covariates, analysis.by) == (("years", "ideology"), ("camp",))
    assert (analysis.equivalence, analysis.speeder_seconds, analysis.interact) == (0.25, 20, True)
    assert list(analysis.groups["camp"].levels) == ["liberal", "moderate", "conservative"]
    assert [(h.trait, h.context, h.of, h.expect) for h in analysis.hypotheses][1:] == [
        ("lexical_ideology", "relative", "spread", "different")
    ]


def test_the_study_file_still_runs_with_the_calibration_that_it_names(tmp_path):
    study, export = STORED / "study.yaml", tmp_path / "export.csv"
    wwys.simulate(study, 500, effects="stranger:outspokenness=-1.5", out=export)
    analysis = wwys.analyze(study, export)
    assert analysis.calibration.path.samefile(STORED / "calibration.json")
    row = effect(analysis, "outspokenness", context="stranger", control="friend")
    assert abs(row.estimate + 1.5) < 3.5 * row.std_error and row.conf_high < 0


def test_the_calibration_holds_the_same_numbers():
    calibration = wwys.load_calibration(STORED / "calibration.json")
    assert (calibration.n_respondents, calibration.fit.method) == (600, "laplace")
    assert calibration.names[4:7] == ["1776", "no", "très: woke"]
    assert_allclose(calibration.phrases.slant[:3], [2.018235, -1.805835, 1.457254], atol=1e-6)
    assert_allclose(calibration.phrases.slant_sd[:3], [0.263902, 0.230521, 0.214922], atol=1e-6)
    assert_allclose(calibration.covariance[0, :2], [0.06964431, -0.01065092], atol=1e-8)
    assert_allclose(calibration.outspokenness_sd, 1.46765851)


def test_the_calibration_gives_the_same_scores(tmp_path):
    content = yaml.load((STORED / "study.yaml").read_bytes(), yaml.BaseLoader)
    study = {key: content[key] for key in ("scale", "phrases", "contexts", "control")}
    wwys.score(study, STORED / "answers.csv", STORED / "calibration.json", out=tmp_path / "s.csv")
    expected = pd.read_csv(STORED / "scores.csv")
    assert_frame_equal(pd.read_csv(tmp_path / "s.csv")[expected.columns], expected, atol=1e-4)


@pytest.mark.parametrize("method", ["wordfish", "wordscores"])
def test_a_saved_fit_gives_the_same_scores(method):
    found = wwys.scale(method, posts=STORED / "posts.csv", fit=STORED / f"{method}.json", id="id")
    expected = pd.read_csv(STORED / f"{method}.csv")
    assert list(found.authors["id"]) == list(expected["id"])
    numbers = ["estimate", "std_error"]
    assert_allclose(found.authors[numbers], expected[numbers], atol=1e-5)
