"""Latent regression: trait means linear in predictors, and a trait covariance for each group.

The phrases are fixed, and each respondent's traits are integrated out. The parameter vector holds
the coefficients (predictors x 2, by row), then each group's precision matrix as (aa, ab, bb).

A normal log density is linear in five features of the traits, (a, b, aa, ab, bb). So the gradient
needs only their posterior means, and the exact Hessian their posterior covariances.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wwys.base.errors import FitError
from wwys.numerics import wordsticks
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.newton import maximise
from wwys.numerics.quadrature import cell_area, hexagonal_grid, normalise, sharpness
from wwys.numerics.scoring import TraitPosteriors

GRID_SPACING = 2.0  # in s.d. of the narrowest posterior
GRID_MARGIN = 4.0  # posterior s.d. between any respondent's mean and the edge
COEFFICIENT_PRIOR_SD = 10.0  # keeps a group that gave only the lowest answer finite
COVARIANCE_PRIOR_WEIGHT = 0.5  # in respondents; keeps a small group's covariance positive

_SYMMETRIC = np.array([[0, 1], [1, 2]])  # a 2 x 2 matrix from (aa, ab, bb)
_BASIS = np.eye(3)[:, _SYMMETRIC]  # its derivative in each of the three
_POWERS = np.array([(1, 0), (0, 1), (2, 0), (1, 1), (0, 2)])  # of the five features
_PRODUCT_POWERS, _PRODUCT = np.unique(
    (_POWERS[:, None] + _POWERS).reshape(-1, 2), axis=0, return_inverse=True
)


@dataclass(frozen=True)
class _Point:
    value: float
    gradient: Floats
    information: Floats
    scores: Floats  #: each respondent's gradient
    features: Floats  #: posterior means of the five features
    slopes: Floats  #: (respondents, mean and precision, features): the complete-data gradient


class _Problem:
    """The likelihood on one grid."""

    def __init__(
        self,
        answers: Ints,
        phrases: Floats,
        sigma: float,
        predictors: Floats,
        groups: Ints,
        nodes: Floats,
        area: float,
    ) -> None:
        self.phrases, self.predictors, self.groups = phrases, predictors, groups
        self.nodes, self.area = nodes, area
        self.n_coefficients = 2 * predictors.shape[1]
        self.prior_covariance = np.diag([1, sigma**2]) / 2
        self.features = (nodes[:, None] ** _POWERS).prod(axis=2)
        self.moments = np.hstack([self.features, (nodes[:, None] ** _PRODUCT_POWERS).prod(axis=2)])
        self.table = wordsticks.log_probabilities(phrases, nodes).reshape(-1, len(nodes))
        chosen = wordsticks.one_hot(answers, phrases.shape[1])
        self.blocks = [(rows, chosen[rows]) for rows in row_blocks(len(answers), len(nodes))]

    def unpack(self, theta: Floats) -> tuple[Floats, Floats]:
        """Coefficients (predictors, 2) and precision matrices (groups, 2, 2)."""
        coefficients, precisions = np.split(theta, [self.n_coefficients])
        return coefficients.reshape(-1, 2), precisions.reshape(-1, 3)[:, _SYMMETRIC]

    def posteriors(self, theta: Floats) -> Iterator[tuple[slice, sparse.csr_array, Floats, Floats]]:
        """Yield rows, their answers, posterior weights at the nodes, and log likelihoods."""
        coefficients, precisions = self.unpack(theta)
        mean, precision = self.predictors @ coefficients, precisions[self.groups]
        pull = np.einsum("nab,nb->na", precision, mean)
        natural = np.hstack([pull, -np.einsum("nab,kab->nk", precision, _BASIS) / 2])
        constant = np.log(self.area / (2 * np.pi) * np.sqrt(np.linalg.det(precisions)))
        constant = constant[self.groups] - (pull * mean).sum(axis=1) / 2
        for rows, chosen in self.blocks:
            weights = chosen @ self.table
            weights += natural[rows] @ self.features.T
            yield rows, chosen, weights, normalise(weights) + constant[rows]

    def evaluate(self, theta: Floats) -> _Point | None:
        coefficients, precisions = self.unpack(theta)
        if np.linalg.eigvalsh(precisions).min() <= 0:
            return None
        value, moments = 0.0, np.empty((len(self.groups), self.moments.shape[1]))
        for rows, _, weights, log_likelihood in self.posteriors(theta):
            value += log_likelihood.sum()
            moments[rows] = weights @ self.moments
        features = moments[:, :5]
        spread = (
            moments[:, 5:][:, _PRODUCT.reshape(5, 5)] - features[:, :, None] * features[:, None]
        )

        # Derivatives in each respondent's own mean and precision, by Louis's identity.
        covariances = np.linalg.inv(precisions)
        mean, precision = self.predictors @ coefficients, precisions[self.groups]
        slopes = np.zeros((len(mean), 5, 5))
        slopes[:, :2, :2] = precision
        slopes[:, 2:, :2] = np.einsum("kab,nb->nka", _BASIS, mean)
        slopes[:, 2:, 2:] = -np.diag([0.5, 1, 0.5])
        second = (covariances[self.groups] + mean[:, :, None] * mean[:, None]).reshape(-1, 4)
        gap = features - np.hstack([mean, second[:, [0, 1, 3]]])
        own_scores = np.einsum("nij,nj->ni", slopes, gap)
        curvature = np.einsum("kab,gbc,lcd,gda->gkl", _BASIS, covariances, _BASIS, covariances) / 2
        own = -slopes @ spread @ slopes.transpose(0, 2, 1)
        own[:, :2, :2] += precision
        own[:, :2, 2:] -= np.einsum("kab,nb->nak", _BASIS, gap[:, :2])
        own[:, 2:, 2:] += curvature[self.groups]

        scores, information = self._assemble(own_scores, own, len(precisions))
        # The weak priors: normal on coefficients, and Wishart-shaped on precisions.
        weight, ridge = COVARIANCE_PRIOR_WEIGHT, COEFFICIENT_PRIOR_SD**-2
        value += weight / 2 * np.log(np.linalg.det(precisions)).sum()
        value -= (
            weight * (precisions * self.prior_covariance).sum() + ridge * (coefficients**2).sum()
        ) / 2
        pull = np.einsum("kab,gab->gk", _BASIS, covariances - self.prior_covariance) * weight / 2
        prior_information = sparse.block_diag(
            [ridge * np.eye(coefficients.size), *weight * curvature]
        )
        gradient = scores.sum(axis=0) + np.append(-ridge * coefficients, pull)
        return _Point(
            value, gradient, information + prior_information.toarray(), scores, features, slopes
        )

    def _assemble(
        self, scores: Floats, information: Floats, n_groups: int
    ) -> tuple[Floats, Floats]:
        """Carry derivatives in respondents' own means and precisions to the parameter vector."""
        member = np.eye(n_groups)[self.groups]
        designs = [self.predictors] * 2 + [member] * 3
        places = [slice(i, self.n_coefficients, 2) for i in range(2)]
        places += [slice(self.n_coefficients + i, None, 3) for i in range(3)]
        size = self.n_coefficients + 3 * n_groups
        all_scores, total = np.empty((len(member), size)), np.empty((size, size))
        for i in range(5):
            all_scores[:, places[i]] = designs[i] * scores[:, [i]]
            for j in range(i, 5):
                block = (designs[i].T * information[:, i, j]) @ designs[j]
                total[places[i], places[j]], total[places[j], places[i]] = block, block.T
        return all_scores, total


class LatentFit:
    """A fitted latent regression, and how its estimates depend on respondents and on phrases."""

    def __init__(self, problem: _Problem, theta: Floats, point: _Point) -> None:
        self._problem, self._point = problem, point
        self.parameters = theta
        self.bread = np.linalg.inv(point.information)

    def unpack(self, theta: Floats) -> tuple[Floats, Floats]:
        """Coefficients (predictors, 2) and covariances (groups, 2, 2) of a parameter vector."""
        coefficients, precisions = self._problem.unpack(theta)
        return coefficients, np.asarray(np.linalg.inv(precisions), float)

    def influence(self, jacobian: Floats) -> Floats:
        """What each respondent adds to ``jacobian @ parameters``: (respondents, rows)."""
        scores = self._point.scores
        return (scores - scores.mean(axis=0)) @ self.bread @ jacobian.T

    def sensitivity(self, jacobian: Floats) -> Floats:
        """Derivative of ``jacobian @ parameters`` in the natural vector of the calibration."""
        problem, point = self._problem, self._point
        counts = np.zeros((len(jacobian), *problem.table.shape))
        loadings = []
        for direction in jacobian @ self.bread:
            coefficients, precisions = np.split(direction, [problem.n_coefficients])
            own = np.hstack(
                [
                    problem.predictors @ coefficients.reshape(-1, 2),
                    precisions.reshape(-1, 3)[problem.groups],
                ]
            )
            loading = np.einsum("ni,nij->nj", own, point.slopes)
            loadings.append(np.column_stack([loading, -(loading * point.features).sum(axis=1)]))
        features = np.vstack([problem.features.T, np.ones(len(problem.nodes))])
        for rows, chosen, weights, _ in problem.posteriors(self.parameters):
            for total, loading in zip(counts, loadings, strict=True):
                total += chosen.T @ (weights * (loading[rows] @ features))
        table = wordsticks.derivatives(problem.phrases, problem.nodes)
        moves = np.einsum(
            "rjkq,jkpq->rjp", counts.reshape(-1, *table.shape[:2], len(problem.nodes)), table
        )
        # sigma is in the calibration's prior for respondents, which this model replaces.
        return np.pad(moves.reshape(len(jacobian), -1), [(0, 0), (0, 1)])


def fit_latent(
    answers: Ints,
    phrases: Floats,
    sigma: float,
    predictors: Floats,
    groups: Ints,
    scores: TraitPosteriors,
) -> LatentFit:
    """Maximise the marginal likelihood, moving the grid until it holds every posterior.

    ``predictors`` must have full column rank, and ``groups`` must run from 0 without a gap.
    ``scores`` give the start.
    """
    units = np.array([1, sigma])
    kept = 1 - np.minimum((scores.sd**2).mean(axis=0) / units**2, 0.5)
    coefficients = np.linalg.lstsq(predictors, scores.mean / kept)[0]
    residual = scores.mean - predictors @ coefficients * kept
    covariance = residual.T @ residual / len(residual) + np.diag((scores.sd**2).mean(axis=0))
    precision = np.linalg.inv(covariance).ravel()[[0, 1, 3]]
    theta = np.append(coefficients, np.tile(precision, groups.max() + 1))
    from_answers = sharpness(answers, phrases, sigma).max()
    mean, sd = scores.mean / kept, scores.sd

    def needs(theta: Floats, centre: Floats) -> tuple[float, float]:
        precisions = theta[coefficients.size :].reshape(-1, 3)[:, _SYMMETRIC] * np.outer(
            units, units
        )
        sharpest = from_answers + np.linalg.eigvalsh(precisions).max()
        reach = np.hypot(*((mean - centre) / units).T) + GRID_MARGIN * (sd / units).max(axis=1)
        return min(0.6, GRID_SPACING / np.sqrt(sharpest)), reach.max()

    for _ in range(12):
        centre = mean.mean(axis=0)
        spacing, radius = needs(theta, centre)
        nodes = centre + hexagonal_grid(spacing, radius) * units
        problem = _Problem(
            answers, phrases, sigma, predictors, groups, nodes, cell_area(spacing) * sigma
        )
        theta, point = maximise(problem.evaluate, theta, tolerance=1e-3)
        mean = point.features[:, :2]
        sd = np.sqrt(np.abs(point.features[:, [2, 4]] - mean**2))
        needed_spacing, needed_radius = needs(theta, centre)
        if spacing < 1.1 * needed_spacing and radius > needed_radius - 0.4:
            return LatentFit(problem, theta, point)
    raise FitError(
        "The latent regression found no finite estimate. Look for an arm or group in which "
        "nearly everyone gave the same answer throughout."
    )
