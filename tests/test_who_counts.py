"""Those left out of the effects are marked, and are never mixed into the control."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import wwys
from tests.studies import SIGMA, effect, exact_calibration, make_study, simulate
from tests.test_survey import full_study
from wwys.effects.design import make_design
from wwys.effects.inference import _assigned_together

KNOWN = exact_calibration(make_study())
POSTERS = {"keep": {"poster": "yes"}}


@pytest.fixture(scope="module")
def with_lurkers():
    """A third do not post. They are quieter, and all got the control."""
    poster = np.arange(600) >= 200
    traits = np.random.default_rng(2).normal(size=(600, 2)) * [1, SIGMA]
    traits[~poster, 1] -= 1.5
    people = pd.DataFrame({"poster": np.where(poster, "yes", "no")})
    arms = poster * (np.arange(600) % 2)
    effects = [(0, 0), (0, -0.8)]
    return simulate(
        make_study(), 600, effects, traits=traits, arms=arms, variables=people
    ).to_frame()


def test_regressing_the_marked_scores_gives_the_two_step_effect(with_lurkers, tmp_path):
    study = make_study(analysis=POSTERS)
    analysis = wwys.analyze(study, with_lurkers, calibration=KNOWN, out=tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores.in_effects) == list(with_lurkers.poster == "yes")
    assert set(scores.reason[~scores.in_effects]) == {"poster is not yes"}
    assert scores.reason[scores.in_effects].isna().all()
    fit = smf.ols("outspokenness ~ context", scores[scores.in_effects]).fit()
    expected = effect(analysis, "outspokenness", "two_step").estimate
    assert fit.params.iloc[1] == pytest.approx(expected, abs=1e-4)

    titles = [axes.get_title("left") for axes in analysis.plot_respondents().axes]
    assert titles == ["friend (n = 200)", "stranger (n = 200)", "Not in the effects (n = 200)"]
    sizes = analysis.reliability_by_context.set_index("context").n.to_dict()
    assert sizes == {"all": 600, "friend": 200, "stranger": 200}


def test_score_marks_them_too_where_the_data_can_tell(with_lurkers):
    study = make_study(analysis=POSTERS | {"covariates": "age"})
    assert wwys.score(study, with_lurkers, KNOWN).table.in_effects.sum() == 400
    assert "in_effects" not in wwys.score(study, with_lurkers.drop(columns="poster"), KNOWN).table


def test_the_ineligible_are_in_no_count_by_context():
    study = full_study()
    export = wwys.simulate(study, 600).export
    responses = wwys.read_responses(study.model_dump() | {"analysis": {}}, export)
    randomized = responses.randomized & (responses.context == "friend")
    assert randomized.sum() < (responses.context == "friend").sum()
    first = responses.unknown_phrases.query("context == 'friend'").iloc[0]
    assert first.total - first.n == (responses.answers[randomized, 0] >= 0).sum()
    assert (
        wwys.check(study, export).arms.set_index("context").answered["friend"] == randomized.sum()
    )


@pytest.mark.parametrize(
    "analysis",
    [
        POSTERS | {"compare": "user"},
        {"keep": {"user": "posts"}, "compare": "poster"},
        {"keep": {"user": "posts"}, "compare": "user"},
    ],
)
def test_keep_is_waived_for_compare_through_groups(with_lurkers, analysis):
    groups = {"user": {"column": "poster", "levels": {"lurks": "no", "posts": "yes"}}}
    direct, grouped = (
        wwys.analyze(make_study(analysis=settings), with_lurkers, calibration=KNOWN)
        for settings in (POSTERS | {"compare": "poster"}, analysis | {"groups": groups})
    )
    assert len(grouped.spread.query("subgroup == 'context=friend'")) == 4
    assert_allclose(grouped.spread.estimate, direct.spread.estimate)
    assert "Too few" not in str(grouped)


def test_a_hypothesis_may_spell_another_studys_context_in_any_case(frame):
    hypothesis = {"trait": "outspokenness", "context": "BOSS", "expect": "lower"}
    first = make_study(analysis={"hypotheses": hypothesis})
    second = make_study(contexts={"Friend": "a", "Boss": "b"}, control="Friend")
    other = simulate(second, 400, [(0, 0), (0, -1)], seed=2)
    analysis = wwys.analyze(first, frame, others=[(second, other)], calibration=KNOWN)
    (row,) = analysis.hypotheses.itertuples()
    assert row.supported
    assert row.estimate == effect(analysis, "outspokenness", context="Boss").estimate


def asked_twice(study, second_arms):
    """The same 400 people in two files, with the same traits and fresh answers."""
    traits = np.random.default_rng(5).normal(size=(400, 2)) * [1, SIGMA]
    people = pd.DataFrame({"person": np.arange(400.0), "town": np.arange(400.0) // 10})
    return [
        simulate(study, 400, seed=seed, traits=traits, arms=arms, variables=people)
        for seed, arms in enumerate([np.arange(400) // 200, second_arms])
    ]


def test_people_in_two_studies_are_one_cluster_each():
    study = make_study(analysis={"clusters": "person"})
    first, second = asked_twice(study, np.arange(400) // 200)
    analysis = wwys.analyze(study, first, others=[(study, second)], calibration=KNOWN)
    assert len(set(analysis.design.clusters)) == 400
    assert "share 400 values" in str(analysis)

    # With equal clusters, CR2 is HC2 on each person's mean score.
    means = analysis.scores.groupby(["respondent", "context"], observed=True).outspokenness.mean()
    fit = smf.ols("outspokenness ~ context", means.reset_index()).fit(cov_type="HC2")
    two_step = effect(analysis, "outspokenness", "two_step")
    assert two_step.std_error == pytest.approx(fit.bse.iloc[1], rel=0.005)

    # A second copy of the same answers adds no information.
    copy = replace(first, answers=first.answers.copy())
    copy.answers[0, 0] = -1
    doubled = wwys.analyze(study, first, others=[(study, copy)], calibration=KNOWN)
    once = wwys.analyze(study, first, calibration=KNOWN)
    assert_allclose(doubled.effects.std_error, once.effects.std_error, rtol=0.01)


def test_towns_assigned_afresh_in_each_study_are_still_reassigned_whole():
    study = make_study(analysis={"clusters": "town"})
    design = make_design([(study, each) for each in asked_twice(study, np.arange(400) // 10 % 2)])
    first, _ = _assigned_together(design, design.rows, design.arms == 1)
    assert (len(set(design.clusters)), len(first)) == (40, 80)
