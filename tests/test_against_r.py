"""Both estimators against estimatr, mirt and ordinal.

``reference/`` has the script and its numbers.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import wwys
from tests.studies import SCALE, SIGMA, exact_calibration, make_study, true_phrases
from wwys.effects.estimators import TwoStep
from wwys.effects.phrases import phrase_effects
from wwys.effects.traits import effects_table, estimate_effects
from wwys.numerics.latent import fit_latent
from wwys.simulation.trials import latent_estimator

FOLDER = Path(__file__).with_name("reference")
R = json.loads((FOLDER / "reference.json").read_text())
DATA = pd.read_csv(FOLDER / "study.csv")


def estimator(**analysis):
    study = make_study(contexts={name: name for name in R["arm_means"]}, analysis=analysis)
    answers = {phrase: np.array(SCALE)[DATA[f"y{j}"]] for j, phrase in enumerate(study.phrases.all)}
    return latent_estimator(
        study, wwys.read_responses(study, DATA.assign(**answers)), exact_calibration(study)
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain", {}),
        ("weighted", {"weights": "weight"}),
        ("interacted", {"interact": True}),
        ("interacted_weighted", {"interact": True, "weights": "weight"}),
        ("clustered", {"clusters": "town"}),
        ("everything", {"weights": "weight", "clusters": "town", "blocks": "block"}),
    ],
)
def test_two_step_equals_estimatr(name, options):
    two_step = TwoStep(estimator(covariates=["age", "region"], **options))
    two_step.posteriors = replace(two_step.posteriors, mean=DATA[["alpha", "beta"]].to_numpy())
    found = effects_table(two_step, estimate_effects(two_step, [])).query(
        "trait == 'outspokenness'"
    )
    expected = pd.DataFrame(R["two_step"][name])[
        ["estimate", "std.error", "p.value", "conf.low", "df"]
    ]
    assert_allclose(
        found[["estimate", "std_error", "p_value", "conf_low", "df"]], expected, rtol=0, atol=1e-6
    )


def test_latent_effects_agree_with_mirt():
    latent, means = estimator(), np.array([*R["arm_means"].values()])
    found = effects_table(latent, estimate_effects(latent, []))
    expected = latent.on_control_axes(means[1:] - means[0])
    assert_allclose(found.estimate, expected.ravel(), atol=0.01)


def test_latent_regression_agrees_with_mirt():
    latent = estimator()
    predictors = np.column_stack(
        [np.ones(600), np.eye(3)[latent.design.arms, 1:], (DATA.age - 45) / 10]
    )
    fit = fit_latent(
        latent.aligned.answers,
        true_phrases(make_study()),
        SIGMA,
        predictors,
        np.zeros(600, int),
        latent.posteriors,
    )
    assert_allclose(fit.coefficients[1:], R["regression"], atol=0.01)


def test_phrase_effects_use_weights_and_blocks():
    found = phrase_effects(estimator(weights="weight", blocks="block").design)
    assert found.estimate[0] == pytest.approx(R["weighted_logit"], abs=1e-3)
