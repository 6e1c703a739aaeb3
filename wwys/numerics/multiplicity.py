"""Corrections for making many tests."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from statsmodels.stats.multitest import multipletests

from wwys.numerics.arrays import Floats


def adjusted_p(p_values: ArrayLike, method: Literal["holm", "fdr_bh"]) -> Floats:
    """The p-values after Holm's or Benjamini and Hochberg's correction.

    NaN stands for a test that could not be made. It stays NaN, and is not counted.

    >>> adjusted_p([0.01, float("nan"), 0.04], "holm").tolist()
    [0.02, nan, 0.04]
    """
    adjusted = np.array(p_values, dtype=float)
    tested = ~np.isnan(adjusted)
    if tested.any():
        adjusted[tested] = multipletests(adjusted[tested], method=method)[1]
    return adjusted
