"""A real experiment, against the author's Stan program and R."""

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import wwys
from tests.studies import effect

PARAMETERS = ["slant", "threshold_1", "threshold_2", "threshold_3"]


def check_against_reference(tess, calibration):
    reference = pd.read_csv(tess / "reference_phrases.csv")
    found = calibration.phrases
    assert list(found.phrase) == list(reference.phrase)
    assert_allclose(found[PARAMETERS], reference[[f"stan_{p}" for p in PARAMETERS]], atol=0.06)
    assert_allclose(found.slant_sd, reference.stan_slant_sd, rtol=0.2)
    assert calibration.outspokenness_sd == pytest.approx(1.51, abs=0.015)
    scores = wwys.score(tess / "study.yaml", tess / "responses.csv", calibration).table
    expected = pd.read_csv(tess / "reference_scores.csv")
    assert list(scores.respondent) == list(expected.respondent.astype(str))
    for trait in ("lexical_ideology", "outspokenness"):
        assert np.corrcoef(scores[trait], expected[trait])[0, 1] > 0.999


def test_laplace_matches_the_reference(tess, tess_analysis):
    check_against_reference(tess, tess_analysis.calibration)
    mirt = pd.read_csv(tess / "reference_phrases.csv")[[f"mirt_{p}" for p in PARAMETERS]]
    assert_allclose(tess_analysis.phrases[PARAMETERS], mirt, atol=0.02)
    assert_allclose(tess_analysis.reliability, [0.885, 0.898], atol=0.003)


def test_stan_matches_the_reference(tess, engine):
    calibration = wwys.calibrate(tess / "study.yaml", tess / "responses.csv", engine=engine)
    check_against_reference(tess, calibration)
    assert calibration.fit.min_ess_bulk >= 400 and calibration.fit.max_r_hat <= 1.01
    assert calibration.fit.divergences == 0


def reanalysed(tess, tess_analysis, **analysis):
    study = yaml.safe_load((tess / "study.yaml").read_text())
    study["analysis"] |= analysis
    return wwys.analyze(study, tess / "responses.csv", calibration=tess_analysis.calibration)


def test_two_step_matches_estimatr(tess, tess_analysis):
    plain = reanalysed(tess, tess_analysis, covariates=[])
    for analysis, trait, expected, n in [
        (plain, "outspokenness", (-0.3043, 0.0628), 1995),
        (tess_analysis, "outspokenness", (-0.2995, 0.0632), 1973),
        (tess_analysis, "lexical_ideology", (0.0092, 0.0283), 1973),
    ]:
        row = effect(analysis, trait, "two_step")
        assert row.estimate == pytest.approx(expected[0], abs=0.01)
        assert row.std_error == pytest.approx(expected[1], abs=0.001)
        assert row.n == n


def test_latent_keeps_respondents_who_lack_a_covariate(tess_analysis):
    assert effect(tess_analysis, "outspokenness").n == 1995
    assert tess_analysis.exclusions.n.sum() == 344
    assert len(tess_analysis.scores) == 2339


def test_phrase_effects_match_clm(tess, tess_analysis):
    reference = pd.read_csv(tess / "reference_phrase_effects.csv")
    found = tess_analysis.phrase_effects.query("subgroup == 'all'")
    assert list(found.phrase) == list(reference.phrase) and list(found.n) == list(reference.n)
    assert_allclose(
        found[["estimate", "std_error"]], reference[["estimate", "std_error"]], atol=2e-6
    )
    assert_allclose(
        found[["p_value", "p_adjusted"]], reference[["p_value", "p_adjusted"]], rtol=1e-4
    )
    assert (found.p_adjusted < 0.05).sum() == 13
