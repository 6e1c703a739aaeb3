"""A Gaussian additive model: penalised cubic splines in the first coordinates, lines in the rest.

Coordinates are standardised. Each spline is flat beyond ``REACH``.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from statsmodels.gam.smooth_basis import BSplines

from wwys.numerics.arrays import Floats, Ints

SMOOTH = 5
REACH = 4.0
WIDTH = 7  # columns of one spline
CAUTION = 1.4  # each degree of freedom counts this much in GCV, which otherwise undersmooths


@functools.cache
def spline() -> BSplines:
    return BSplines(np.linspace(-REACH, REACH, 101)[:, None], df=[WIDTH + 1], degree=[3])


def design(coordinates: Floats) -> Floats:
    curves = [
        spline().transform(column.clip(-REACH, REACH)[:, None])
        if len(column)
        else np.empty((0, WIDTH))
        for column in coordinates.T[:SMOOTH]
    ]
    return np.column_stack([np.ones(len(coordinates)), *curves, coordinates[:, SMOOTH:]])


def _owners(k: int) -> Ints:
    """(columns of the design, coordinates): which each column is a function of."""
    widths = np.where(np.arange(k) < SMOOTH, WIDTH, 1)
    return np.vstack([np.zeros(k, int), np.repeat(np.eye(k, dtype=int), widths, axis=0)])


def _derivatives(coordinates: Floats) -> Floats:
    return (design(coordinates + 1e-4) - design(coordinates - 1e-4)) / 2e-4


@dataclass(frozen=True)
class Additive:
    coefficients: Floats
    covariance: Floats
    penalty: float

    def predict(self, coordinates: Floats) -> tuple[Floats, Floats, Floats]:
        """Values, their variances, and their slopes in each coordinate."""
        x = design(coordinates)
        slopes = _derivatives(coordinates) * self.coefficients @ _owners(coordinates.shape[1])
        return x @ self.coefficients, (x @ self.covariance * x).sum(axis=1).clip(0), slopes

    def mean_slopes(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """The average slope in each coordinate, and their covariance."""
        mean = _owners(coordinates.shape[1]).T * _derivatives(coordinates).mean(axis=0)
        return mean @ self.coefficients, mean @ self.covariance @ mean.T


def fit_additive(coordinates: Floats, outcome: Floats) -> Additive:
    """One penalty for all the splines, chosen by generalised cross-validation."""
    x, (n, k) = design(coordinates), coordinates.shape
    curved = [spline().penalty_matrices[0]] * min(k, SMOOTH)
    roughness = linalg.block_diag(0, *curved, np.diag(np.zeros(k - len(curved))))
    products, moments = x.T @ x, x.T @ outcome

    def attempt(penalty: float) -> tuple[float, Additive]:
        inverse = linalg.pinvh(products + penalty * roughness)
        coefficients, used = inverse @ moments, (inverse * products).sum()
        squares = ((outcome - x @ coefficients) ** 2).sum()
        fit = Additive(coefficients, inverse * squares / max(n - used, 1), penalty)
        return squares / max(n - CAUTION * used, 1e-6) ** 2, fit

    return min(map(attempt, np.geomspace(1e-2, 1e5, 15)), key=lambda tried: tried[0])[1]
