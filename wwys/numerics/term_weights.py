"""Weighted word counts, and the error that comes from having only a sample of someone's words."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wwys.numerics.arrays import Floats, Ints


def cell_rows(matrix: sparse.csr_array) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_totals(matrix: sparse.csr_array, cells: Floats) -> Floats:
    """Sums by row of ``cells``, which has a value for each stored cell of ``matrix``."""
    return np.bincount(cell_rows(matrix), cells, matrix.shape[0]).astype(float)


def cell_products(matrix: sparse.csr_array, by_row: Floats, by_column: Floats) -> Floats:
    """``by_row @ by_column.T``, at the stored cells alone."""
    rows, found = cell_rows(matrix), np.zeros(matrix.nnz)
    for left, right in zip(by_row.T.copy(), by_column.T.copy(), strict=True):
        found += left[rows] * right[matrix.indices]
    return found


@dataclass(frozen=True)
class Features:
    values: sparse.csr_array  #: (texts, terms)
    noise: Floats  #: by stored cell: its variance if counts are Poisson, to first order
    unit: bool  #: whether rows were scaled to length 1

    @classmethod
    def of(cls, counts: sparse.csr_array, cells: Floats, noise: Floats, unit: bool) -> "Features":
        if unit:
            squares = row_totals(counts, cells**2)
            squares = np.where(squares > 0, squares, 1)[cell_rows(counts)]
            cells, noise = cells / np.sqrt(squares), noise / squares
        layout = (cells, counts.indices.copy(), counts.indptr.copy())
        return cls(sparse.csr_array(layout, shape=counts.shape), noise, unit)

    def variance(self, slopes: Floats) -> Floats:
        """Of each text's score, given the score's slope in each stored cell."""
        if self.unit:
            along = row_totals(self.values, slopes * self.values.data)
            slopes = slopes - along[cell_rows(self.values)] * self.values.data
        return row_totals(self.values, self.noise * slopes**2)


def inverse_frequency(users: Ints, texts: int) -> Floats:
    return 1 + np.log((1 + texts) / (1 + users))


def frequencies(counts: sparse.csr_array, sublinear: bool) -> Features:
    """The counts, or if sublinear, ``1 + log(count)`` for those over 1."""
    count = counts.data.astype(float)
    if not sublinear:
        return Features.of(counts, count, count, False)
    whole = np.maximum(count, 1)
    return Features.of(counts, np.minimum(count, 1) + np.log(whole), count / whole**2, False)


def tfidf(counts: sparse.csr_array, idf: Floats, sublinear: bool) -> Features:
    """Rows of length 1."""
    plain, weight = frequencies(counts, sublinear), idf[counts.indices]
    return Features.of(counts, weight * plain.values.data, weight**2 * plain.noise, True)


def ppmi(counts: sparse.csr_array, shares: Floats, unit: bool) -> Features:
    """Positive pointwise mutual information, where ``shares`` are the terms' usual shares."""
    expected = row_totals(counts, counts.data)[cell_rows(counts)] * shares[counts.indices]
    # A cell just under its expectation could as well have been over: it is cut off by degrees.
    noise = np.minimum(counts.data / expected, 1) ** 2 / counts.data
    return Features.of(counts, np.log(counts.data / expected).clip(0), noise, unit)


def mean_scores(features: Features, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each text's weighted mean of its words' scores, and its standard error.

    Both are NaN for a text with no word of any weight.
    """
    counts = features.values
    totals = counts @ weights
    totals = np.where(totals > 0, totals, np.nan)
    means = counts @ (weights * scores) / totals
    gaps = weights[counts.indices] * (scores[counts.indices] - means[cell_rows(counts)])
    return means, np.sqrt(features.variance(gaps)) / totals
