"""Effects on simulated studies. ``benchmarks/`` has the full-size simulations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import wwys
from tests.studies import SCALE, SIGMA, effect, make_study, simulate
from wwys.simulation.trials import estimate_tables

THREE = {"friend": "with a friend", "stranger": "with a stranger", "boss": "with your boss"}


def estimates(study, responses, calibration):
    return estimate_tables(study, responses, calibration)["effects"]


@pytest.mark.parametrize("separate", [False, True])
def test_latent_is_unbiased_and_covers(separate):
    study, runs, truth = make_study(phrases=11), 80, np.array([1, -1])
    tables = []
    for seed in range(runs):
        responses = simulate(study, 500, [(0, 0), truth], seed)
        basis = simulate(study, 300, seed=1000 + seed) if separate else responses
        tables.append(estimates(study, responses, wwys.calibrate(study, basis, method="laplace")))
    table = pd.concat(tables).assign(truth=np.tile(truth, 2 * runs))
    for _, rows in table.query("estimator == 'latent'").groupby("trait"):
        assert abs(rows.estimate.mean() - rows.truth.mean()) < 3 * rows.estimate.sem()
        assert 0.78 < rows.std_error.mean() / rows.estimate.std() < 1.25
        assert rows.truth.between(rows.conf_low, rows.conf_high).mean() >= 0.875  # 3 s.e. below 95%
    assert (table.query("estimator == 'two_step'").eval("estimate / truth")).mean() < 0.85


def test_calibration_error_widens_the_interval(study, calibration):
    """Errors in the calibration's axes cancel on the control's, so it takes a very rough one."""
    responses = simulate(study, 3000, [(0, 0), (1, -1)])
    rough = wwys.calibrate(study, simulate(study, 50, seed=3), method="laplace")
    wide, narrow = (estimates(study, responses, c).std_error[0] for c in (rough, calibration))
    assert wide > 1.5 * narrow


def test_a_saved_calibration_of_the_same_data_gives_the_same_effects(study, frame, tmp_path):
    direct = wwys.analyze(study, frame, method="laplace")
    direct.calibration.save(tmp_path / "c.json")
    staged = wwys.analyze(study, frame, calibration=tmp_path / "c.json")
    assert staged.self_calibrated
    pd.testing.assert_frame_equal(staged.effects, direct.effects)


@pytest.fixture(scope="module")
def three_arms():
    """Ideology depends on age and region; the control is not the first context."""
    rng, n = np.random.default_rng(4), 2400
    people = pd.DataFrame({"age": rng.normal(45, 10, n), "region": rng.choice(list("NSW"), n)})
    traits = rng.normal(size=(n, 2)) * [0.6, SIGMA]
    traits[:, 0] += (people.age - 45) / 15 + 0.9 * ((people.region == "S") - 1 / 3)
    study = make_study(contexts=THREE, control="stranger", analysis={"covariates": list(people)})
    effects = [(0, 0.8), (0, 0), (0.5, -0.5)]
    return study, simulate(study, n, effects, traits=traits, variables=people).to_frame()


def test_several_contexts_with_covariates(three_arms, calibration):
    study, frame = three_arms
    analysis = wwys.analyze(study, frame, calibration=calibration)
    for context, trait, truth in [
        ("friend", "lexical_ideology", 0),
        ("friend", "outspokenness", 0.8),
        ("boss", "lexical_ideology", 0.5),
        ("boss", "outspokenness", -0.5),
    ]:
        row = effect(analysis, trait, context=context)
        assert row.control == "stranger" and abs(row.estimate - truth) < 3 * row.std_error
    ideology = effect(analysis, "lexical_ideology", context="friend")
    assert ideology.trait_sd == pytest.approx(1, abs=0.1)  # total, where the residual is 0.6
    unadjusted = wwys.analyze(
        make_study(contexts=THREE, control="stranger"), frame, calibration=calibration
    )
    assert (
        ideology.std_error
        < 0.85 * effect(unadjusted, "lexical_ideology", context="friend").std_error
    )

    data = frame.assign(y=analysis.scores.outspokenness, boss=frame.context == "boss")
    fit = smf.ols("y ~ boss + I(context == 'friend') + age + region", data).fit(
        cov_type="HC2", use_t=True
    )
    row = effect(analysis, "outspokenness", "two_step", context="boss")
    assert [row.estimate, row.std_error] == pytest.approx([fit.params.iloc[1], fit.bse.iloc[1]])
    assert [row.conf_low, row.conf_high] == pytest.approx(list(fit.conf_int().iloc[1]))


def with_covariates(frame, calibration, **columns):
    study = make_study(analysis={"covariates": list(columns)})
    return wwys.analyze(study, frame.assign(**columns), calibration=calibration)


def test_useless_covariates_change_nothing(frame, calibration):
    age = np.random.default_rng(0).normal(size=400)
    padded = with_covariates(frame, calibration, age=age, months=12 * age, planet="Earth")
    pd.testing.assert_frame_equal(
        padded.effects, with_covariates(frame, calibration, age=age).effects
    )
    assert '"months" is constant' in padded.notes[-2] and '"planet"' in padded.notes[-1]


def test_missing_covariates_and_lone_categories(frame, calibration):
    age = np.where(np.arange(400) % 10, np.arange(400.0), np.nan)
    found = with_covariates(frame, calibration, age=age, town=["A", "B"] + ["C"] * 398)
    assert effect(found, "outspokenness").n == 400
    assert effect(found, "outspokenness", "two_step").n == 360
    assert np.isfinite(found.effects.std_error).all()


def test_a_covariate_that_is_the_arm_is_refused(frame, calibration):
    with pytest.raises(wwys.InputError, match='"arm" gives away the context'):
        with_covariates(frame, calibration, arm=frame.context)


def test_keep_applies_to_effects_only(frame):
    frame["poster"] = np.arange(400) % 4 > 0
    kept = wwys.analyze(make_study(analysis={"keep": {"poster": "true"}}), frame, method="laplace")
    assert (len(kept.scores), kept.calibration.n_respondents) == (400, 400)
    assert set(kept.effects.n) == {300} and kept.exclusions.n.sum() == 100
    with pytest.raises(wwys.InputError, match="would keep nobody"):
        wwys.analyze(make_study(analysis={"keep": {"poster": "yes"}}), frame, method="laplace")


def test_a_tiny_arm_is_set_aside(frame, calibration):
    frame.loc[:1, "context"] = "boss"
    found = wwys.analyze(make_study(contexts=THREE), frame, calibration=calibration)
    assert set(found.effects.context) == {"stranger"}
    assert '"boss" has 2 respondents' in found.notes[0]
    with pytest.raises(wwys.InputError, match='"boss" has 2'):
        wwys.analyze(make_study(contexts=THREE, control="boss"), frame, calibration=calibration)


def test_an_arm_that_says_nothing_is_refused(study, frame, calibration):
    frame.loc[frame.context == "stranger", list(study.phrases.all)] = SCALE[0]
    with pytest.raises(wwys.InputError, match='Everyone in "stranger"'):
        wwys.analyze(study, frame, calibration=calibration)


def test_one_context_gives_scores_and_no_effects(frame, tmp_path):
    study = make_study(contexts={"friend": "with a friend"})
    found = wwys.analyze(study, frame.drop(columns="context"), method="laplace", out=tmp_path)
    assert found.effects.empty and len(found.scores) == 400
    assert "no effects to estimate" in (tmp_path / "report.html").read_text(encoding="utf-8")
