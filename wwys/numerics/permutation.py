"""Randomization inference for a difference in means."""

import numpy as np

from wwys.numerics.arrays import Bools, Floats, Ints, row_blocks


def randomization_p(
    totals: Floats,
    weights: Floats,
    treated: Bools,
    blocks: Ints,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """Two-sided p-values of a studentized difference, reassigning units within their blocks.

    ``totals`` (units, outcomes) are each unit's weighted sums, and ``weights`` its total weight.
    """
    order = np.argsort(blocks, kind="stable")
    totals, weights, treated, blocks = (
        totals[order],
        weights[order, None],
        treated[order],
        blocks[order],
    )
    parts = np.stack(np.broadcast_arrays(weights, totals, totals**2, totals * weights, weights**2))
    flat, whole = parts.transpose(1, 0, 2).reshape(len(treated), -1), parts.sum(axis=1)

    def statistic(assigned: Floats) -> Floats:
        ones = (assigned @ flat).reshape(len(assigned), *whole.shape)
        w, t, tt, tw, ww = np.moveaxis(np.stack([ones, whole - ones]), 2, 0)
        mean = t / w
        variance = (tt - 2 * mean * tw + mean**2 * ww) / w**2
        return np.abs(mean[0] - mean[1]) / np.sqrt(np.maximum(variance.sum(axis=0), 1e-300))

    observed, as_large = statistic(treated[None].astype(float))[0], np.zeros(totals.shape[1])
    cuts = np.flatnonzero(np.diff(blocks)) + 1
    for batch in row_blocks(draws, len(treated), 2**22):
        assigned = np.tile(treated.astype(float), (batch.stop - batch.start, 1))
        for block in np.split(assigned, cuts, axis=1):
            rng.permuted(block, axis=1, out=block)
        as_large += (statistic(assigned) >= observed * (1 - 1e-9)).sum(axis=0)
    return (as_large + 1) / (draws + 1)
