"""Spectral scaling of authors' profiles, and telling ideology from what only looks like it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats

MIN_AUTHORS = 30  # with fewer, a dimension cannot be judged
MIN_BREADTH = 0.08  # the share of authors who carry a dimension: a third, if it is normal
BLOC = 100  # authors, who in a large network are a movement and not a few outliers
ACTIVITY = 0.35  # a correlation with log activity
MIN_CONTRAST = 1.25  # a dimension's strength, over that of the weakest found


@dataclass(frozen=True)
class Block:
    """``diag(rows) @ values @ diag(columns)``, less its part along the unit vector ``trivial``."""

    values: sparse.csr_array
    rows: Floats
    columns: Floats
    trivial: Floats

    def item_weights(self, vectors: Floats) -> Floats:
        return self.columns[:, None] * (vectors - np.outer(self.trivial, self.trivial @ vectors))

    def times(self, vectors: Floats) -> Floats:
        return self.rows[:, None] * (self.values @ self.item_weights(vectors))

    def transposed_times(self, vectors: Floats) -> Floats:
        product = self.columns[:, None] * (self.values.T @ (self.rows[:, None] * vectors))
        return product - np.outer(self.trivial, self.trivial @ product)


def leading_axes(
    blocks: Sequence[Block], count: int, tolerance: float = 1e-10
) -> tuple[Floats, list[Floats]]:
    """Squared singular values of the blocks side by side, and each block's part of the right
    vectors.

    It works on the shorter side, by products alone: no authors-by-authors matrix is formed.
    """
    ends = np.cumsum([block.values.shape[1] for block in blocks])
    authors, items = blocks[0].values.shape[0], int(ends[-1])

    def forward(vectors: Floats) -> Floats:
        parts = np.split(vectors.reshape(items, -1), ends[:-1])
        return np.sum(
            [block.times(part) for block, part in zip(blocks, parts, strict=True)], axis=0
        )

    def backward(vectors: Floats) -> Floats:
        return np.vstack([block.transposed_times(vectors.reshape(authors, -1)) for block in blocks])

    def square(vectors: Floats) -> Floats:
        return backward(forward(vectors)) if items <= authors else forward(backward(vectors))

    size = min(authors, items)
    if size <= max(60, 2 * count):
        values, vectors = np.linalg.eigh(np.hstack([square(unit) for unit in np.eye(size)]))
    else:
        start = np.random.default_rng(0).normal(size=size)
        values, vectors = eigsh(
            LinearOperator((size, size), square, dtype=float), count, v0=start, tol=tolerance
        )
    best = np.argsort(-values)[:count]
    best = best[values[best] > 1e-12]
    if not len(best):
        raise FitError("All these authors have the same profile, so there is nothing to scale.")
    right = (
        vectors[:, best] if items <= authors else backward(vectors[:, best]) / np.sqrt(values[best])
    )
    return values[best], np.split(right, ends[:-1])


def flaw(position: Floats, activity: Floats | None, weights: Floats) -> str | None:
    """Why these positions are not to be taken for ideology, if there is a plain reason."""
    if len(position) < MIN_AUTHORS:
        return None
    weights = weights / weights.sum()
    carried = weights * (position - weights @ position) ** 2
    carriers, everyone = carried.sum() ** 2 / (carried @ carried), 1 / (weights @ weights)
    if carriers < min(MIN_BREADTH * everyone, max(BLOC, MIN_BREADTH / 10 * everyone)):
        return "a few authors"
    position = (position - weights @ position) / np.sqrt(carried.sum())
    if (
        activity is not None
        and np.linalg.norm(position * weights @ _curves(activity, weights)) > 0.6
    ):
        return "activity"
    return None


def _curves(activity: Floats, weights: Floats) -> Floats:
    """Orthonormal polynomials in activity: its dimension is followed by a horseshoe of it."""
    centred = activity.reshape(len(weights), -1) - weights @ activity
    powers = np.hstack([centred**k for k in range(1, 2 if len(weights) < 100 else 4)])
    powers -= weights @ powers
    values, axes = np.linalg.eigh((powers.T * weights) @ powers)
    return powers @ axes[:, values > 1e-9] / np.sqrt(values[values > 1e-9])


def _without(basis: Floats, direction: Floats) -> Floats:
    return basis @ np.linalg.svd(direction[None])[2][1:].T


def choose_dimension(
    vectors: Floats, strengths: Floats, activity: Floats, weights: Floats
) -> tuple[Floats, list[str]]:
    """The strongest direction that is neither a few authors nor how active people are.

    ``vectors`` are authors' coordinates, strongest first. Two dimensions of like strength come out
    mixed, so outliers and activity are turned out of them, not merely passed over. Returns the
    direction, and what was set aside on the way to it.
    """
    basis, skipped = np.eye(vectors.shape[1]), list[str]()
    if len(vectors) < MIN_AUTHORS:
        return basis[0], skipped
    shares = weights / weights.sum()
    loadings = (vectors.T * shares) @ _curves(activity, shares)
    while basis.shape[1]:
        values, turn = np.linalg.eigh((basis.T * strengths) @ basis)
        basis = basis @ turn[:, ::-1]
        along = basis.T @ loadings
        worst = along @ along[0] / (np.linalg.norm(along[0]) + 1e-12)
        if flaw(vectors @ basis[:, 0], None, weights):
            farthest = np.argmax(shares * (vectors @ basis[:, 0]) ** 2)
            basis, skipped = _without(basis, vectors[farthest] @ basis), [*skipped, "a few authors"]
        elif abs(worst[0]) > ACTIVITY and np.linalg.norm(worst) > 0.6:
            basis, skipped = _without(basis, worst), [*skipped, "activity"]
        elif len(strengths) < 5 or values[-1] > MIN_CONTRAST * strengths[-1]:
            return basis[:, 0] * np.sign(basis[np.abs(basis[:, 0]).argmax(), 0]), skipped
        else:
            break
    found = (
        f"The leading dimensions are {' and '.join(dict.fromkeys(skipped))}, and no other"
        if skipped
        else "No dimension"
    )
    raise FitError(
        f"{found} stands out from noise, so there is no ideology to report. Give more data, or "
        "more political data."
    )


def set_aside(skipped: list[str]) -> tuple[str, ...]:
    return tuple(
        f"A leading dimension was {what}, and was set aside." for what in sorted({*skipped})
    )
