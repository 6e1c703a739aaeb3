"""How precisely a set of phrases would measure the traits, from their Fisher information."""

import numpy as np
from scipy.special import expit

from wwys.numerics.arrays import Floats
from wwys.numerics.quadrature import hexagonal_grid
from wwys.numerics.wordsticks import log_probabilities, threshold_logits

NODES = hexagonal_grid(0.6, 3.7)
_DENSITY = np.exp(-(NODES**2).sum(axis=1) / 2)


def information(phrases: Floats, sigma: float, nodes: Floats = NODES) -> Floats:
    """(phrases, (aa, ab, bb), nodes), with the traits and ``nodes`` in s.d."""
    traits = nodes * [1, sigma]
    above = np.pad(
        expit(threshold_logits(phrases, traits)),
        [(0, 0), (1, 1), (0, 0)],
        constant_values=[(0, 0), (1, 0), (0, 0)],
    )
    own = (
        np.exp(log_probabilities(phrases, traits)) * (1 - above[:, :-1] - above[:, 1:]) ** 2
    ).sum(axis=1)
    slant = phrases[:, :1]
    return np.stack([slant**2 * own, slant * sigma * own, sigma**2 * own], axis=1)


def error_variances(total: Floats) -> Floats:
    """From summed information (..., 3, nodes) to posterior variances (..., 2, nodes)."""
    aa, ab, bb = np.moveaxis(total, -2, 0)
    return np.stack([bb + 1, aa + 1], axis=-2) / ((aa + 1) * (bb + 1) - ab**2)[..., None, :]


def expected_reliability(total: Floats) -> Floats:
    """Of each trait (..., 2), in a normal population, from information at ``NODES``."""
    return 1 - error_variances(total) @ _DENSITY / _DENSITY.sum()
