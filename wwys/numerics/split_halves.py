"""Naive Bayes and a linear SVM, fitted to many subsets of the same rows.

``sides`` is -1, 1, or 0 for unknown. ``training`` is (rows, splits), true where a row is fitted.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from wwys.base.errors import FitError
from wwys.numerics.arrays import Bools, Floats, row_blocks

MOST_GRAM_ROWS = 3000  # with more, no matrix of rows by rows is formed
RIDGE = 0.5  # 1 / 2C, for the usual cost of C = 1


def subsets(sides: Floats, splits: int, rng: np.random.Generator, share: float = 0.5) -> Bools:
    """That share of each side, at random. Halves come in pairs, of which each holds the rest."""
    training = np.zeros((len(sides), splits), dtype=bool)
    for split in range(splits):
        if split % 2 and share == 0.5:
            training[:, split] = ~training[:, split - 1] & (sides != 0)
            continue
        for side in (-1, 1):
            rows = rng.permutation(np.flatnonzero(sides == side))
            training[rows[: np.clip(int(share * len(rows)), 1, len(rows) - 1)], split] = True
    return training


def split_blocks(splits: int, terms: int) -> Iterator[slice]:
    """Few enough splits at a time for their weights to fit in memory, and pairs kept together."""
    for pairs in row_blocks((splits + 1) // 2, terms, 2**20):
        yield slice(2 * pairs.start, 2 * pairs.stop)


def _sums(values: sparse.csr_array, training: Bools) -> Floats:
    """(terms, splits). The second half of a pair is the total less the first."""
    first, second = training[:, ::2], training[:, 1::2]
    if not np.array_equal(first, ~second):
        return values.T @ training.astype(float)
    sums = values.T @ first.astype(float)
    return np.stack([sums, values.sum(axis=0)[:, None] - sums], axis=2).reshape(len(sums), -1)


def naive_bayes_weights(
    values: sparse.csr_array, sides: Floats, training: Bools
) -> tuple[Floats, Floats]:
    """Multinomial log odds with add-one smoothing: (terms, splits), and the intercepts."""
    left, right = (training & (sides == side)[:, None] for side in (-1, 1))
    intercepts = np.log(right.sum(axis=0) / left.sum(axis=0))
    totals = values.sum(axis=1)
    shifts = np.log((totals @ right + values.shape[1]) / (totals @ left + values.shape[1]))
    lefts, rights = (1 + _sums(values[sides == side], training[sides == side]) for side in (-1, 1))
    return np.log(rights / lefts) - shifts, intercepts


def naive_bayes(values: sparse.csr_array, sides: Floats, training: Bools) -> tuple[Floats, Floats]:
    """Log odds of the right, (rows, splits), and the intercepts that they include."""
    scores, intercepts = np.empty(training.shape), np.empty(training.shape[1])
    for block in split_blocks(training.shape[1], values.shape[1]):
        weights, intercepts[block] = naive_bayes_weights(values, sides, training[:, block])
        scores[:, block] = values @ weights + intercepts[block]
    return scores, intercepts


def svm(values: sparse.csr_array, sides: Floats, training: Bools) -> tuple[Floats, Floats]:
    """Decision values and duals, both (rows, splits).

    The weights are ``values.T @ duals``, and the intercepts the duals' column sums. The loss is
    the squared hinge, and the intercept is penalised like any weight.
    """
    few = len(sides) <= MOST_GRAM_ROWS
    inside = np.flatnonzero((sides != 0) | few)
    gram = _gram(values[inside]) if len(inside) <= MOST_GRAM_ROWS else None
    duals = np.zeros(training.shape)
    for split, member in enumerate(training[inside].T):
        rows = inside[member]
        kernel = values[rows] if gram is None else gram[member][:, member]
        duals[rows, split] = _newton(kernel, sides[rows])
    if few and gram is not None:
        return gram @ duals, duals
    blocks = split_blocks(training.shape[1], values.shape[1])
    return np.hstack([_times(values, duals[:, block]) for block in blocks]), duals


def _gram(values: sparse.csr_array) -> Floats:
    """Inner products of the rows, each with a constant 1. Common terms go through dense blocks."""
    columns = sparse.csc_array(values)
    common = np.diff(columns.indptr) > 0.05 * values.shape[0]
    rare, columns = columns[:, ~common], columns[:, common]
    gram = 1 + (rare @ rare.T).toarray()
    for block in row_blocks(columns.shape[1], columns.shape[0], 2**21):
        dense = columns[:, block].toarray()
        gram += dense @ dense.T
    return gram


def _times(kernel: Floats | sparse.csr_array, duals: Floats) -> Floats:
    """``kernel`` is the Gram matrix, or else the sparse rows that imply it."""
    if isinstance(kernel, np.ndarray):
        return kernel @ duals
    return kernel @ (kernel.T @ duals) + duals.sum(axis=0)


def _ridge(kernel: Floats | sparse.csr_array, active: Bools, sides: Floats) -> Floats:
    n = int(active.sum())
    if isinstance(kernel, np.ndarray):
        system = kernel[active][:, active]
        system[np.diag_indices(n)] += RIDGE
        return linalg.cho_solve(
            linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False),
            sides[active],
            check_finite=False,
        )
    rows = kernel[active]
    system = LinearOperator((n, n), lambda duals: _times(rows, duals) + RIDGE * duals, dtype=float)
    return cg(system, sides[active], rtol=1e-8)[0]


def _newton(kernel: Floats | sparse.csr_array, sides: Floats) -> Floats:
    """Ridge regression on the rows inside the margin, until they stay the same."""

    def loss(duals: Floats, fitted: Floats) -> float:
        return RIDGE * duals @ fitted + ((1 - sides * fitted).clip(0) ** 2).sum()

    duals, fitted = np.zeros((2, len(sides)))
    for _ in range(200):
        active, target = sides * fitted < 1, np.zeros(len(sides))
        target[active] = _ridge(kernel, active, sides)
        reached = _times(kernel, target)
        if (np.where(active, 1, -1) * (1 - sides * reached) > -1e-6).all():
            return target
        before = loss(duals, fitted)
        for _ in range(30):
            if loss(target, reached) < before:
                break
            target, reached = (target + duals) / 2, (reached + fitted) / 2
        duals, fitted = target, reached
    raise FitError("The support vector machine did not converge.")


def held_out_moments(scores: Floats, held: Bools) -> tuple[Floats, Floats]:
    """Each row's mean and variance, over the splits that held it out."""
    n = held.sum(axis=1)
    means = (scores * held).sum(axis=1) / n
    return means, (((scores - means[:, None]) * held) ** 2).sum(axis=1) / (n - 1)
