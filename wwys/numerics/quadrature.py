"""Integrals over the two traits, on an even hexagonal grid.

An even grid integrates a smooth bump with an error that falls like
``exp(-c * (width / spacing) ** 2)``, and all respondents can share it: their log likelihoods at
all nodes are one sparse matrix product.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.wordsticks import MISSING

MAX_NODES = 60_000


def hexagonal_grid(spacing: float, radius: float) -> Floats:
    """Nodes (n, 2) that fill a disc about the origin, each ``spacing`` from its neighbours."""
    if np.pi * radius**2 / cell_area(spacing) > MAX_NODES:
        raise FitError(
            "The answers follow the traits almost without noise, so the model cannot be "
            "integrated. Look for duplicated phrases, and for covariates made from the answers."
        )
    reach = int(1.2 * radius / spacing) + 1
    column, row = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    nodes = spacing * np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2])
    return nodes[np.hypot(*nodes.T) <= radius]


def cell_area(spacing: float) -> float:
    """The area that one node of the grid stands for."""
    return float(spacing**2 * np.sqrt(3) / 2)


def sharpness(answers: Ints, phrases: Floats, sigma: float) -> Floats:
    """About the most precision that each respondent's answers give in any one direction.

    Traits are taken in units of (1, ``sigma``). An answer is most informative midway between two
    thresholds, where it gives up to 0.5; on a two-point scale it gives up to 0.25.
    """
    gaps = np.diff(phrases[:, 1:])
    peak = 0.5 / np.cosh(gaps.min(axis=1) / 4) ** 2 if gaps.size else np.zeros(len(phrases))
    slant = phrases[:, 0]
    terms = np.maximum(peak, 0.25)[:, None] * np.column_stack(
        [slant**2, slant * sigma, np.full(len(slant), sigma**2)]
    )
    blocks = row_blocks(*answers.shape)
    aa, ab, bb = np.concatenate([(answers[rows] != MISSING) @ terms for rows in blocks]).T
    return (aa + bb) / 2 + np.hypot((aa - bb) / 2, ab)


def normalise(log_weights: Floats) -> Floats:
    """Turn rows of log weights into probabilities, in place, and return their log totals."""
    top = log_weights.max(axis=1, keepdims=True)
    log_weights -= top
    # Far-off nodes would give subnormal numbers, which are slow.
    np.maximum(log_weights, -200, out=log_weights)
    np.exp(log_weights, out=log_weights)
    total = log_weights.sum(axis=1, keepdims=True)
    log_weights *= 1 / total
    return (top + np.log(total))[:, 0]


def posteriors(
    chosen: sparse.csr_array, table: Floats, nodes: Floats, elements: int = 2**17
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Yield rows, their posterior weights at the nodes, and their log likelihoods.

    ``nodes`` are in standard units, and the prior on them is standard normal. ``chosen`` comes
    from ``one_hot`` and ``table`` from ``log_probabilities``.
    """
    log_prior = -0.5 * (nodes**2).sum(axis=1)
    log_prior -= np.log(np.exp(log_prior).sum())
    table = table.reshape(-1, len(nodes))
    for rows in row_blocks(chosen.shape[0], len(nodes), elements):
        weights = chosen[rows] @ table
        weights += log_prior
        yield rows, weights, normalise(weights)
