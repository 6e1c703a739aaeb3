"""Everything that follows from scores: effects, checks and validation."""

import numpy as np
import pandas as pd

from wwys.base.errors import WwysError
from wwys.checks.balance import attrition_bounds, balance_table
from wwys.checks.fit import model_checks, refuse_unused_option
from wwys.checks.robustness import robustness_table
from wwys.checks.validation import correlation_table, descriptive_table, make_measures
from wwys.effects.estimators import Latent, TwoStep
from wwys.effects.inference import hypothesis_table, randomization_tests
from wwys.effects.phrases import phrase_effects
from wwys.effects.spread import spread_table
from wwys.effects.traits import effects_table, estimate_effects, interactions
from wwys.numerics.arrays import Floats, one_thread
from wwys.study.analysis import TRAITS

PLAUSIBLE_VALUES = 10


@one_thread
def estimate_everything(latent: Latent, seed: int, notes: list[str]) -> dict[str, pd.DataFrame]:
    """The tables of ``Results``, by name. What cannot be estimated is added to ``notes``."""
    refuse_unused_option(latent)
    design, two_step, rng = latent.design, TwoStep(latent), np.random.default_rng(seed)
    measures = make_measures(design, latent.posteriors.mean)
    tables = {"robustness": robustness_table(latent, rng)}
    parts: dict[str, list[pd.DataFrame]] = {}
    for estimator in (latent, two_step):
        found = estimate_effects(estimator, notes)
        chance = randomization_tests(estimator, found, seed) if estimator is two_step else np.nan
        for name, table in {
            "effects": effects_table(estimator, found).assign(p_randomization=chance),
            "interactions": interactions(estimator, found, notes),
            "descriptives": descriptive_table(estimator, measures, notes),
            "spread": spread_table(estimator, notes),
        }.items():
            parts.setdefault(name, []).append(table)
    for name, (first, second) in parts.items():
        tables[name] = pd.concat([first, second], ignore_index=True) if len(second) else first
    draws = _plausible_values(latent, rng)
    who = {
        "respondent": design.responses.ids[design.rows],
        "context": design.responses.context[design.rows],
    }
    who |= {
        f"{trait}_{i}": draw[:, t]
        for t, trait in enumerate(TRAITS)
        for i, draw in enumerate(draws, 1)
    }
    tables |= vars(model_checks(latent, rng)) | {"plausible_values": pd.DataFrame(who)}
    if (study := design.responses.study) is not None:
        for name in ("plausible_values", "person_fit"):
            tables[name].insert(0, "study", study[design.rows])
    return tables | {
        "phrase_effects": phrase_effects(design),
        "hypotheses": hypothesis_table(design, tables["effects"], tables["spread"]),
        "balance": balance_table(design),
        "bounds": attrition_bounds(design, tables["effects"], draws),
        "correlations": correlation_table(design, latent.posteriors, measures, notes),
        "measures": measures.values,
    }


def _plausible_values(latent: Latent, rng: np.random.Generator) -> Floats:
    """Drawn given all that the analysis relates the traits to, on the axes of the effects."""
    rows, analysis = latent.design.rows, latent.design.analysis
    varying = [
        *analysis.by,
        *analysis.moderators,
        *(analysis.covariates if analysis.interact else ()),
    ]
    others = [*analysis.covariates, *analysis.validation.predictors, *analysis.validation.numbers]
    try:
        fit = latent.fit_design(rows, latent.predictors(rows, [*varying, *others], varying))
    except WwysError:
        fit = latent.fit_design(rows, latent.predictors(rows, analysis.covariates))
    return latent.on_control_axes(fit.plausible_values(PLAUSIBLE_VALUES, rng))
