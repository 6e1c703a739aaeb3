"""A correlation with its interval."""

import numpy as np
from scipy.special import ndtri

from wwys.numerics.arrays import Floats


def correlation(x: Floats, y: Floats, weights: Floats | None = None) -> tuple[float, float, float]:
    """Pearson's r, and its 95% interval by Fisher's z."""
    weights = np.ones(len(x)) if weights is None else weights
    covariance = np.cov(x, y, aweights=weights)
    r = float(
        np.clip(
            covariance[0, 1] / np.sqrt(np.diag(covariance).prod() + 1e-300), -1 + 1e-12, 1 - 1e-12
        )
    )
    margin = ndtri(0.975) / np.sqrt(max(weights.sum() ** 2 / (weights @ weights) - 3, 1))
    return r, float(np.tanh(np.arctanh(r) - margin)), float(np.tanh(np.arctanh(r) + margin))
