"""The covariance of one group's traits, without assuming that they are normal.

A normal model misjudges the spread of a skewed trait, and by more when a context pushes people
toward the end of the scale, so that a mere shift would pass for a change in spread. Here the log
density has two more terms for each trait, for skew and for humps, whose tails are still normal.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from wwys.numerics.arrays import Floats
from wwys.numerics.grid import Block
from wwys.numerics.latent import LatentFit
from wwys.numerics.linear import Linear
from wwys.numerics.newton import Point, maximise
from wwys.numerics.quadrature import normalise

SKEW_PRIOR_SD = 0.5
HUMP_PRIOR_SD = 1.0


@dataclass(frozen=True)
class _Point(Point):
    density: Floats


def flexible_covariance(normal: LatentFit) -> Linear:
    """(aa, ab, bb), from a fit of one group with no predictors but a constant."""
    grid, weights, covariance = normal.grid, normal.weights, normal.covariances[0]
    sd = np.sqrt(np.diag(covariance))
    z = (grid.nodes - normal.coefficients[0]) / sd
    soft = np.sqrt(1 + z**2)
    features = np.column_stack([z, z**2, z.prod(axis=1), z * soft, soft])
    precision = np.linalg.inv(covariance / np.outer(sd, sd))
    start = np.array([0, 0, *-np.diag(precision) / 2, -precision[0, 1], 0, 0, 0, 0])
    ridge = np.array([10] * 5 + [SKEW_PRIOR_SD] * 2 + [HUMP_PRIOR_SD] * 2) ** -2.0

    def log_density(theta: Floats) -> Floats:
        return features @ theta - logsumexp(features @ theta)

    def posteriors(theta: Floats) -> Iterator[Block]:
        prior = log_density(theta)
        for rows, chosen, log_likelihood in grid.blocks():
            posterior = log_likelihood + prior
            yield rows, chosen, posterior, normalise(posterior)

    def evaluate(theta: Floats) -> _Point | None:
        if (theta[2:4] + np.abs(theta[5:7])).max() > 0:  # a tail would rise to the grid's edge
            return None
        value, mass = 0.0, np.zeros(len(features))
        expected = np.empty((len(weights), len(theta)))
        for rows, _, posterior, log_likelihood in posteriors(theta):
            value += float(weights[rows] @ log_likelihood)
            mass += weights[rows] @ posterior
            expected[rows] = posterior @ features
        density = np.exp(log_density(theta))
        mean = density @ features
        scores = weights[:, None] * (expected - mean)
        information = (features.T * (weights.sum() * density - mass)) @ features
        information += (expected.T * weights) @ expected - weights.sum() * np.outer(mean, mean)
        # A barrier keeps both tails of both traits falling.
        tails = np.hstack([-np.eye(9)[:, 2:4] + sign * np.eye(9)[:, 5:7] for sign in (-1, 1)])
        room = theta @ tails
        return _Point(
            value - ridge @ (theta - start) ** 2 / 2 + np.log(room).sum(),
            scores.sum(axis=0) - ridge * (theta - start) + tails @ (1 / room),
            information + np.diag(ridge) + (tails / room**2) @ tails.T,
            scores,
            density,
        )

    theta, point = maximise(evaluate, start, tolerance=1e-2)
    a, b = (grid.nodes - point.density @ grid.nodes).T
    products = np.stack([a * a, a * b, b * b])
    jacobian = (products * point.density) @ (features - point.density @ features)
    directions = np.linalg.solve(point.information, jacobian.T).T
    moves = grid.sensitivity(posteriors(theta), directions[:, None] * weights[:, None], features)
    return Linear(
        products @ point.density, (point.scores - point.scores.mean(axis=0)) @ directions.T, moves
    )
