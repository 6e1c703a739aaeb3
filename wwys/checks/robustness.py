"""The headline effects, estimated again on fewer phrases."""

import numpy as np
import pandas as pd

from wwys.base.errors import FitError
from wwys.effects.estimators import Latent
from wwys.effects.traits import main_regression, tidy
from wwys.study.analysis import TRAITS

SUBSETS = 20
COLUMNS = ["trait", "context", "control", "check", "without", "estimate", "estimate_sd"]


def robustness_table(latent: Latent, rng: np.random.Generator) -> pd.DataFrame:
    """Without each phrase, and on random halves that keep the mix of left and right."""
    design, names = latent.design, np.array(latent.aligned.names, dtype=object)
    if not design.contrasts:
        return tidy([], COLUMNS)
    rows, predictors, pairs = main_regression(latent, design.rows)
    fit, left = latent.fit_design(rows, predictors), latent.aligned.phrases[:, 0] < 0
    runs = [
        ("one phrase out", name, own) for name, own in zip(names, fit.without_each(), strict=True)
    ]
    for _ in range(SUBSETS if len(names) >= 8 else 0):
        sides = [rng.permutation(np.flatnonzero(side)) for side in (left, ~left)]
        out = np.sort(np.concatenate([side[: len(side) // 2] for side in sides]))
        try:
            runs.append(("random half", "; ".join(names[out]), fit.without(out)))
        except FitError:
            continue
    checks, without, coefficients = zip(*runs, strict=True)
    tables = []
    for pair in pairs:
        estimates = latent.on_control_axes(predictors.contrast(pair) @ np.array(coefficients))
        for trait, estimate, sd in zip(TRAITS, estimates.T, latent.trait_sd, strict=True):
            values = (
                trait,
                *(design.contexts[arm] for arm in pair),
                checks,
                without,
                estimate,
                estimate / sd,
            )
            tables.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return tidy(tables, COLUMNS)
