"""Latent effects are on the control's axes, whoever the phrases were calibrated on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import wwys
from tests.studies import SIGMA, effect, make_study, simulate, true_phrases
from wwys.simulation.phrases import exact
from wwys.simulation.trials import estimate_tables

NUMBERS = ["estimate", "std_error"]


@pytest.fixture(scope="module")
def both_move():
    """A context that moves both traits by one s.d., and a covariate that is unrelated to them."""
    people = pd.DataFrame({"camp": np.arange(2000) % 3 == 0}).astype(str)
    return simulate(make_study(), 2000, [(0, 0), (1, -SIGMA)], variables=people).to_frame()


def latent_rows(table):
    return table.query("estimator == 'latent'")


@pytest.mark.parametrize("analysis", [{}, {"by": "camp", "covariates": "camp"}])
def test_dropping_a_row_moves_no_estimate_or_error(both_move, analysis):
    study = make_study(analysis=analysis)
    calibration = wwys.calibrate(study, both_move, method="laplace")
    whole = wwys.analyze(study, both_move, calibration=calibration)
    fewer = wwys.analyze(study, both_move[1:], calibration=calibration)
    for name in ("effects", "spread"):
        before, after = (latent_rows(getattr(run, name)) for run in (whole, fewer))
        assert_allclose(after.estimate, before.estimate, atol=0.01)
        assert_allclose(after.std_error, before.std_error, rtol=0.01)
    row = effect(fewer, "outspokenness")
    assert row.conf_low < -SIGMA < row.conf_high


def test_no_number_depends_on_the_digest(both_move, study, tmp_path):
    own = wwys.analyze(study, both_move, method="laplace")
    digest = own.calibration.document.samples[0].fingerprint
    file = tmp_path / "calibration.json"
    file.write_text(own.calibration.to_json().replace(digest, "0" * 64), encoding="utf-8")
    unrecognised = wwys.analyze(study, both_move, calibration=file)
    for name in ("effects", "spread", "robustness", "plausible_values", "scores"):
        pd.testing.assert_frame_equal(getattr(unrecognised, name), getattr(own, name))
    assert "other samples" not in unrecognised.methods
    assert "control group's axes" in unrecognised.methods


def test_turning_the_calibrations_axes_changes_nothing(both_move, study):
    straight = true_phrases(study)
    turned = straight.copy()
    turned[:, 0] = 1.3 * straight[:, 0] + 0.4
    first, second = (
        wwys.analyze(study, both_move, calibration=exact(study, phrases, SIGMA))
        for phrases in (straight, turned)
    )
    for name in ("effects", "spread"):
        one, other = (latent_rows(getattr(run, name))[NUMBERS] for run in (first, second))
        assert_allclose(other, one, atol=0.01)
    in_control = second.plausible_values.query("context == 'friend'")
    ideology = in_control.filter(like="lexical").to_numpy().ravel()
    outspokenness = in_control.filter(like="outspokenness").to_numpy().ravel()
    assert ideology.std() == pytest.approx(1, abs=0.02)
    assert np.corrcoef(ideology, outspokenness)[0, 1] == pytest.approx(0, abs=0.02)


def test_the_controls_axes_are_the_same_from_one_fit_or_two(both_move, calibration):
    """A study of one block fits the control apart, and has the same model."""
    tables = []
    for analysis in ({}, {"blocks": "site"}):
        study = make_study(analysis=analysis)
        responses = wwys.read_responses(study, both_move.assign(site="here"))
        tables.append(estimate_tables(study, responses, calibration, two_step=False)["effects"])
    assert_allclose(tables[0][NUMBERS], tables[1][NUMBERS], rtol=1e-3)
