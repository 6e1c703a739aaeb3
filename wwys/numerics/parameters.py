"""The parameter vector of a calibration, its prior, and its unconstrained form.

The *natural* vector is ``phrases.ravel()`` followed by ``sigma``. In the *free* vector each
threshold after a phrase's first is the log of its gap, and ``sigma`` is its log.
"""

import numpy as np
from scipy import sparse

from wwys.numerics.arrays import Floats

SLANT_PRIOR_SD = 3.0
THRESHOLD_PRIOR_SD = 5.0
SIGMA_PRIOR_SD = 3.0


def split(vector: Floats, points: int) -> tuple[Floats, float]:
    """The phrase table (a view) and the last entry, ``sigma``."""
    return vector[:-1].reshape(-1, points), float(vector[-1])


def logged(size: int, points: int) -> Floats:
    """1 where the free vector holds a logarithm, and 0 elsewhere."""
    return np.append(np.arange(size - 1) % points >= 2, 1.0)


def prior_sd(size: int, points: int) -> Floats:
    """The s.d. of the zero-mean normal prior on each natural parameter."""
    is_slant = np.arange(size - 1) % points == 0
    return np.append(np.where(is_slant, SLANT_PRIOR_SD, THRESHOLD_PRIOR_SD), SIGMA_PRIOR_SD)


def to_free(natural: Floats, points: int) -> Floats:
    phrases, sigma = split(natural, points)
    return np.append(np.hstack([phrases[:, :2], np.log(np.diff(phrases[:, 1:]))]), np.log(sigma))


def to_natural(free: Floats, points: int) -> Floats:
    """The natural vector of each free vector along the last axis."""
    # The bounds keep an optimiser's wildest trial steps finite.
    values = np.where(logged(free.shape[-1], points), np.exp(free.clip(-12, 4)), free)
    table = values[..., :-1].reshape(*free.shape[:-1], -1, points)
    table[..., 1:] = table[..., 1:].cumsum(axis=-1)
    return np.concatenate([table.reshape(*free.shape[:-1], -1), values[..., -1:]], axis=-1)


def jacobian(free: Floats, points: int) -> sparse.csr_array:
    """Derivative of the natural vector (rows) in the free one (columns)."""
    block = np.tri(points)
    block[1:, 0] = 0
    sums = sparse.block_diag([sparse.kron(sparse.eye_array(len(free) // points), block), [[1.0]]])
    slopes = np.exp((free * logged(len(free), points)).clip(-12, 4))
    return sparse.csr_array(sums @ sparse.diags_array(slopes))


def mirror(size: int, points: int) -> Floats:
    """The signs that swap left and right, in either vector."""
    return np.append(np.where(np.arange(size - 1) % points == 0, -1.0, 1.0), 1.0)
