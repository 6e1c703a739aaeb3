"""A row holds one test, and a test that cannot be made has no numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import wwys
from tests.studies import SCALE, effect, make_study


def test_a_two_step_spread_row_is_the_f_test_throughout(study, frame, calibration):
    analysis = wwys.analyze(study, frame[:301], calibration=calibration)
    scores = analysis.scores.groupby("context", observed=True).outspokenness
    top, bottom = scores.get_group("stranger"), scores.get_group("friend")
    row = effect(analysis, "outspokenness", "two_step", "spread")
    assert row.statistic == pytest.approx(top.var() / bottom.var())
    assert (row.df, row.df_denominator) == (len(top) - 1, len(bottom) - 1)
    null = stats.f(row.df, row.df_denominator)
    assert row.p_value == pytest.approx(2 * min(null.cdf(row.statistic), null.sf(row.statistic)))
    assert_allclose(
        [row.conf_high, row.conf_low], np.sqrt(row.statistic / null.ppf([0.025, 0.975]))
    )
    half_width = np.log(row.conf_high / row.conf_low) / 2
    assert 1.96 * row.std_error / row.estimate == pytest.approx(half_width, rel=0.005)


def test_a_weighted_spread_row_is_a_t_test_throughout(frame, calibration):
    frame["weight"] = 1 + np.arange(400) % 3
    study = make_study(analysis={"weights": "weight"})
    spread = wwys.analyze(study, frame, calibration=calibration).spread
    assert spread.df_denominator.isna().all()
    assert_allclose(spread.p_value, 2 * stats.t.sf(spread.statistic.abs(), spread.df))


def test_a_constant_phrase_has_no_estimate_and_dilutes_nothing(study, frame, tmp_path):
    frame["left 4"] = SCALE[0]
    analysis = wwys.analyze(study, frame, method="laplace", out=tmp_path)
    table = pd.read_csv(tmp_path / "phrase_effects.csv", index_col="phrase")
    assert table.loc["left 4", ["estimate", "std_error", "p_value", "p_adjusted"]].isna().all()
    others = analysis.phrase_effects.query("phrase != 'left 4'")
    assert_allclose(others.p_adjusted, stats.false_discovery_control(others.p_value))
    assert "Of 7 phrases" in str(analysis)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "left 4 ‡" in report and ">nan<" not in report


def test_a_variable_that_defines_the_blocks_has_no_balance_test(frame, calibration):
    frame["site"] = np.where(np.arange(400) % 2, "north", "south")
    frame["age"] = np.random.default_rng(1).normal(45, 10, 400)
    study = make_study(analysis={"blocks": "site", "by": "site", "covariates": "age"})
    balance = wwys.analyze(study, frame, calibration=calibration).balance.set_index("term")
    assert balance.p_value.drop("age").isna().all()
    assert balance.p_holm["age"] == balance.p_value["age"]


def test_a_flag_that_nobody_has_gets_no_test(study, frame, calibration):
    varied = frame[frame[list(study.phrases.all)].nunique(axis=1) > 1]
    quality = wwys.analyze(study, varied, calibration=calibration).quality
    flags = quality.query("measure == 'straight-liner'")
    assert list(flags.n) == [0, 0] and flags.p_value.isna().all()


def test_an_untestable_hypothesis_has_no_p_value_but_still_counts(frame, calibration):
    frame["camp"] = np.where(np.arange(400) < 6, "few", "many")
    hypotheses = [{"trait": "outspokenness", "subgroup": name} for name in ("all", "camp=few")]
    study = make_study(analysis={"by": "camp", "hypotheses": hypotheses})
    analysis = wwys.analyze(study, frame, calibration=calibration)
    tested, untested = analysis.hypotheses.itertuples()
    assert np.isnan([untested.p_value, untested.p_holm]).all() and not untested.supported
    assert tested.p_holm == pytest.approx(2 * tested.p_value)
    assert "Hypothesis 2: could not be tested." in str(analysis)
