"""One simulated study through the real estimators, without the checks and the report."""

from collections.abc import Collection

import pandas as pd

from wwys.data import Responses
from wwys.effects.design import make_design
from wwys.effects.estimators import Estimator, Latent, TwoStep
from wwys.effects.phrases import phrase_effects
from wwys.effects.spread import spread_table
from wwys.effects.traits import effects_table, estimate_effects, interactions, tidy
from wwys.measurement import Calibration
from wwys.numerics.arrays import one_thread
from wwys.numerics.scoring import score_respondents
from wwys.study import Study


def latent_estimator(
    study: Study, responses: Responses, calibration: Calibration, rough: bool = False
) -> Latent:
    """``rough`` is quicker, and will do if the scores only give the fit its start."""
    aligned = calibration.align(study, responses)
    posteriors = score_respondents(aligned.answers, aligned.phrases, aligned.sigma, rough=rough)
    return Latent(make_design([(study, responses)]), posteriors, aligned)


@one_thread
def estimate_tables(
    study: Study,
    responses: Responses,
    calibration: Calibration,
    wanted: Collection[str] = (),
    two_step: bool = True,
) -> dict[str, pd.DataFrame]:
    """``effects``, and those of ``interactions``, ``spread`` and ``phrase_effects`` that are
    wanted.
    """
    latent = latent_estimator(study, responses, calibration)
    estimators: list[Estimator] = [latent, TwoStep(latent)] if two_step else [latent]
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in ("effects", *wanted)}
    for estimator in estimators:
        found = estimate_effects(estimator, [])
        parts["effects"].append(effects_table(estimator, found))
        if "interactions" in wanted:
            parts["interactions"].append(interactions(estimator, found, []))
        if "spread" in wanted:
            parts["spread"].append(spread_table(estimator, []))
    if "phrase_effects" in wanted:
        parts["phrase_effects"].append(phrase_effects(latent.design))
    return {name: tidy(tables, tables[0].columns) for name, tables in parts.items()}
