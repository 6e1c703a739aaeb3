"""From word vectors to authors' vectors, and to the directions along which authors differ."""

import numpy as np
from scipy import sparse

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats
from wwys.numerics.term_weights import cell_products, row_totals

SMOOTHING = 1e-3


def sif_weights(totals: Floats) -> Floats:
    """Smooth inverse frequency."""
    return SMOOTHING / (SMOOTHING + totals / totals.sum())


def mean_vectors(counts: sparse.csr_array, weights: Floats, vectors: Floats) -> Floats:
    return counts @ (weights[:, None] * vectors) / (counts @ weights)[:, None]


def principal_axes(rows: Floats, masses: Floats) -> tuple[Floats, Floats, Floats]:
    """The weighted mean; variances, largest first; and axes that give coordinates of variance 1."""
    centre = masses @ rows / masses.sum()
    scaled = (rows - centre) * np.sqrt(masses / masses.sum())[:, None]
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    order = np.flatnonzero(variances > max(1e-10 * variances[-1], 1e-20))[::-1]
    if not len(order):
        raise FitError("These authors' words do not differ, so there is nothing to scale.")
    return centre, variances[order], axes[:, order] / np.sqrt(variances[order])


def robust_masses(rows: Floats, lengths: Floats) -> Floats:
    """Weights that sum to 1. Short texts count for less, and none adds more to the variance than
    one at the median distance from the centre.
    """
    masses = np.minimum(lengths, np.median(lengths))
    distances = ((rows - masses @ rows / masses.sum()) ** 2).sum(axis=1) + 1e-30
    masses = masses * np.minimum(1, np.median(distances) / distances)
    return masses / masses.sum()


def laplacian_axes(means: Floats) -> tuple[Floats, Floats]:
    """The sum of the unit vectors, and axes for the eigenvectors of their normalised cosines."""
    unit = means / np.linalg.norm(means, axis=1, keepdims=True)
    total = unit.sum(axis=0)
    if (unit @ total <= 0).any():
        raise FitError(
            "Some authors' cosines sum to less than 0, so the published recipe has no answer. "
            "Use the default."
        )
    _, values, axes = np.linalg.svd(unit / np.sqrt(unit @ total)[:, None], full_matrices=False)
    return total, axes[values > 1e-8].T


def laplacian_scores(
    counts: sparse.csr_array, weights: Floats, vectors: Floats, total: Floats, axis: Floats
) -> tuple[Floats, Floats]:
    """Each author's entry in an eigenvector, up to scale, and its standard error.

    Both are NaN where the author's cosines do not sum to more than 0.
    """
    means = mean_vectors(counts, weights, vectors)
    squares, degrees = (means**2).sum(axis=1, keepdims=True), (means @ total)[:, None]
    degrees = np.where(degrees > 0, degrees, np.nan)
    divisors = np.sqrt(degrees * np.sqrt(squares))
    scores = (means @ axis)[:, None] / divisors
    slopes = axis / divisors - scores / 2 * (total / degrees + means / squares)
    moves = weights[counts.indices] * cell_products(counts, slopes, vectors)
    return scores[:, 0], np.sqrt(row_totals(counts, counts.data * moves**2)) / (counts @ weights)


def word_slopes(
    means: Floats, scores: Floats, masses: Floats, vectors: Floats
) -> tuple[Floats, Floats]:
    """How authors' inner products with each word rise with their scores, with robust errors."""
    masses = masses / masses.sum()
    means, scores = means - masses @ means, scores - masses @ scores
    leverage = masses * scores / (masses @ scores**2)
    slopes = leverage @ means
    influence = leverage[:, None] * (means - np.outer(scores, slopes))
    variances = (vectors @ (influence.T @ influence) * vectors).sum(axis=1)
    return vectors @ slopes, np.sqrt(variances.clip(0))
