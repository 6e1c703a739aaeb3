"""Axes on which the joint posterior of phrases and respondents is nearly standard normal."""

from dataclasses import dataclass

import numpy as np

from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.laplace import LaplaceFit
from wwys.numerics.marginal import MarginalLikelihood, grid_spacing
from wwys.numerics.parameters import Structure, split
from wwys.numerics.scoring import score_respondents

# Two shifts, a scale and a shear leave the likelihood as it is; a few weaker directions follow.
FOLLOWED_AXES = 6


@dataclass(frozen=True)
class Whitening:
    """The map of ``stan/calibrate.stan``, whose data block explains each field."""

    mode: Floats
    root: Floats
    alpha_mean: Floats
    beta_mean: Floats
    alpha_scale: Floats
    beta_lean: Floats
    beta_scale: Floats
    alpha_follows: Floats
    beta_follows: Floats
    shape_follows: Floats


def whiten(answers: Ints, structure: Structure, fit: LaplaceFit) -> Whitening:
    """Build the map from the marginal fit.

    A posterior expectation moves with a phrase parameter by its posterior covariance with that
    parameter's complete-data gradient. That gives how respondents' means and widths follow.
    """
    points, full, free = structure.points, structure.to_full(fit.mode), structure.to_free(fit.mode)
    phrases, sigma = split(full, points)
    root = np.linalg.cholesky(fit.free_covariance)
    traits = score_respondents(answers, phrases, sigma)
    cholesky = np.zeros((len(answers), 2, 2))
    cholesky[:, 0, 0] = traits.sd[:, 0]
    cholesky[:, 1, 0] = traits.sd[:, 1] * traits.correlation
    cholesky[:, 1, 1] = traits.sd[:, 1] * np.sqrt(1 - traits.correlation**2)
    inverse = np.linalg.inv(cholesky)

    likelihood = MarginalLikelihood(answers, points, grid_spacing(answers, full, points))
    nodes = likelihood.nodes * [1, sigma]
    scores = likelihood.scores(full)
    raw = np.stack([likelihood.scores(full, values) for values in nodes.T], axis=1)
    mean_moves = raw - traits.mean[:, :, None] * scores[:, None]
    covariance = cholesky @ cholesky.transpose(0, 2, 1)
    shape_moves = np.zeros((2, 2, len(full)))
    for a, b in [(0, 0), (0, 1), (1, 1)]:
        moves = likelihood.scores(full, nodes[:, a] * nodes[:, b])
        moves -= traits.mean[:, [a]] * mean_moves[:, b] + traits.mean[:, [b]] * raw[:, a]
        moves -= covariance[:, a, [b]] * scores
        pair = inverse[:, :, None, a] * inverse[:, None, :, b]
        pair = pair if a == b else pair + pair.transpose(0, 2, 1)
        shape_moves += np.tensordot(pair, moves, axes=(0, 0)) / len(answers)
    # The grid holds beta / sigma still, where the Stan program holds beta.
    mean_moves[:, 1, -1] += traits.mean[:, 1] / sigma
    stretch = (inverse[:, :, [1]] @ cholesky[:, [1], :]).mean(axis=0) / sigma
    shape_moves[:, :, -1] += stretch + stretch.T

    full_root = structure.full_jacobian(fit.mode) @ (structure.jacobian(free) @ root)
    white = (inverse @ mean_moves).reshape(-1, len(full))
    _, axes = np.linalg.eigh(-full_root.T @ (white.T @ white) @ full_root)
    full_root = full_root @ axes
    follows = mean_moves @ full_root[:, :FOLLOWED_AXES]
    shape = np.stack([shape_moves[0, 0] / 2, shape_moves[0, 1], shape_moves[1, 1] / 2])
    return Whitening(
        mode=free,
        root=root @ axes,
        alpha_mean=traits.mean[:, 0],
        beta_mean=traits.mean[:, 1],
        alpha_scale=cholesky[:, 0, 0],
        beta_lean=cholesky[:, 1, 0],
        beta_scale=cholesky[:, 1, 1],
        alpha_follows=follows[:, 0],
        beta_follows=follows[:, 1],
        shape_follows=shape @ full_root,
    )
