"""Latent regression: trait means linear in predictors, and a trait covariance for each group.

The phrases are fixed, and each respondent's traits are integrated out. The parameter vector holds
the coefficients (predictors x 2, by row), then each group's precision matrix as (aa, ab, bb).

A normal log density is linear in five features of the traits, (a, b, aa, ab, bb). So the gradient
needs only their posterior means, and the exact Hessian their posterior covariances.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.grid import Block, GridLikelihood, by_cell
from wwys.numerics.linear import Linear, derivatives
from wwys.numerics.newton import Point, maximise
from wwys.numerics.quadrature import cell_area, hexagonal_grid, normalise, sharpness
from wwys.numerics.scoring import TraitPosteriors
from wwys.numerics.wordsticks import MISSING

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
class _Point(Point):
    moments: Floats  #: posterior means of the five features, and then of their products
    slopes: Floats  #: (respondents, mean and precision, features): the complete-data gradient


class _Problem:
    """The likelihood on one grid."""

    def __init__(
        self, grid: GridLikelihood, sigma: float, predictors: Floats, groups: Ints, weights: Floats
    ) -> None:
        self.grid, self.predictors, self.groups, self.weights = grid, predictors, groups, weights
        self.n_coefficients = 2 * predictors.shape[1]
        self.prior_covariance = np.diag([1, sigma**2]) / 2
        powers = np.vstack([_POWERS, _PRODUCT_POWERS])
        a, b = (np.vander(values, 5, increasing=True) for values in grid.nodes.T)
        self.moments = a[:, powers[:, 0]] * b[:, powers[:, 1]]
        self.features = np.ascontiguousarray(self.moments[:, :5])

    def unpack(self, theta: Floats) -> tuple[Floats, Floats]:
        """Coefficients (predictors, 2) and precision matrices (groups, 2, 2)."""
        coefficients, precisions = np.split(theta, [self.n_coefficients])
        return coefficients.reshape(-1, 2), precisions.reshape(-1, 3)[:, _SYMMETRIC]

    def posteriors(self, theta: Floats) -> Iterator[Block]:
        """Yield rows, their answers, posterior weights at the nodes, and log likelihoods."""
        coefficients, precisions = self.unpack(theta)
        mean, precision = self.predictors @ coefficients, precisions[self.groups]
        pull = np.einsum("nab,nb->na", precision, mean)
        natural = np.hstack([pull, -np.einsum("nab,kab->nk", precision, _BASIS) / 2])
        constant = np.log(self.grid.area / (2 * np.pi) * np.sqrt(np.linalg.det(precisions)))
        constant = constant[self.groups] - (pull * mean).sum(axis=1) / 2
        for rows, chosen, log_likelihood in self.grid.blocks():
            weights = natural[rows] @ self.features.T
            weights += log_likelihood
            yield rows, chosen, weights, normalise(weights) + constant[rows]

    def evaluate(self, theta: Floats) -> _Point | None:
        if np.linalg.eigvalsh(self.unpack(theta)[1]).min() <= 0:
            return None
        value, moments = 0.0, np.empty((len(self.groups), self.moments.shape[1]))
        for rows, _, weights, log_likelihood in self.posteriors(theta):
            value += float(self.weights[rows] @ log_likelihood)
            moments[rows] = weights @ self.moments
        return self.point(theta, value, moments)

    def point(self, theta: Floats, value: float, moments: Floats) -> _Point:
        """The derivatives that follow from each respondent's posterior moments."""
        coefficients, precisions = self.unpack(theta)
        features = moments[:, :5]
        spread = (
            moments[:, 5:][:, _PRODUCT.reshape(5, 5)] - features[:, :, None] * features[:, None]
        )

        # Derivatives in each respondent's own mean and precision, by Louis's identity.
        covariances = np.linalg.inv(precisions)
        mean, precision = self.predictors @ coefficients, precisions[self.groups]
        slopes = np.zeros((len(mean), 5, 5))
        slopes[:, :2, :2] = precision
        slopes[:, 2:, :2] = np.tensordot(mean, _BASIS, axes=(1, 2))
        slopes[:, 2:, 2:] = -np.diag([0.5, 1, 0.5])
        second = (covariances[self.groups] + mean[:, :, None] * mean[:, None]).reshape(-1, 4)
        gap = features - np.hstack([mean, second[:, [0, 1, 3]]])
        own_scores = np.einsum("nij,nj->ni", slopes, gap)
        turned = _BASIS @ covariances[:, None]
        curvature = np.einsum("gkab,glba->gkl", turned, turned) / 2
        own = -slopes @ spread @ slopes.transpose(0, 2, 1)
        own[:, :2, :2] += precision
        own[:, :2, 2:] -= np.tensordot(gap[:, :2], _BASIS, axes=(1, 2)).transpose(0, 2, 1)
        own[:, 2:, 2:] += curvature[self.groups]

        own *= self.weights[:, None, None]
        scores, information = self._assemble(
            own_scores * self.weights[:, None], own, len(precisions)
        )
        # The weak priors: normal on coefficients, and Wishart-shaped on precisions.
        weight, ridge = COVARIANCE_PRIOR_WEIGHT, COEFFICIENT_PRIOR_SD**-2
        value += weight / 2 * np.log(np.linalg.det(precisions)).sum()
        value -= (
            weight * (precisions * self.prior_covariance).sum() + ridge * (coefficients**2).sum()
        ) / 2
        pull = np.einsum("kab,gab->gk", _BASIS, covariances - self.prior_covariance) * weight / 2
        information += block_diag(ridge * np.eye(coefficients.size), *weight * curvature)
        gradient = scores.sum(axis=0) + np.append(-ridge * coefficients, pull)
        return _Point(value, gradient, information, scores, moments, slopes)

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
        self.grid, self.weights, self.scores = problem.grid, problem.weights, point.scores
        self.parameters = theta
        self.bread = np.linalg.inv(point.information)
        self.coefficients, precisions = problem.unpack(theta)  #: (predictors, 2)
        self.covariances: Floats = np.linalg.inv(precisions).astype(float)  #: (groups, 2, 2)

    @property
    def means(self) -> Floats:
        """What the predictors say of each respondent's traits."""
        return self._problem.predictors @ self.coefficients

    @property
    def groups(self) -> Ints:
        return self._problem.groups

    def posteriors(self, answers: Ints | None = None) -> Iterator[Block]:
        """Given these respondents' answers, or else given other ``answers`` of theirs."""
        problem = self._problem if answers is None else self._with(answers)
        return problem.posteriors(self.parameters)

    def _with(self, answers: Ints) -> _Problem:
        problem = copy.copy(self._problem)
        problem.grid = GridLikelihood(answers, self.grid.phrases, self.grid.nodes, self.grid.area)
        return problem

    def contrasts(self, contrasts: Floats) -> Linear:
        """Each row of ``contrasts`` times the coefficients, for alpha and then beta."""
        jacobian = np.zeros((2 * len(contrasts), len(self.parameters)))
        jacobian[:, : self.coefficients.size] = np.kron(contrasts, np.eye(2))
        return self._linear((contrasts @ self.coefficients).ravel(), jacobian)

    def dispersion(self, contrast: Floats) -> float:
        """A contrast's sandwich variance over the model's own, in the direction where it is least.

        It is near 1 for answers that are as noisy as the model says.
        """
        size, jacobian = self.coefficients.size, np.kron(contrast, np.eye(2))
        directions = jacobian @ self.bread[:size]
        influence = self.scores @ directions.T / np.sqrt(self.weights)[:, None]
        ratio = np.linalg.solve(directions[:, :size] @ jacobian.T, influence.T @ influence)
        return float(np.linalg.eigvals(ratio).real.min())

    def covariance(self, group: int) -> Linear:
        """A group's covariance, as (aa, ab, bb)."""
        return self.function_of(lambda _, covariances: covariances[group])

    def function_of(self, function: Callable[[Floats, Floats], Floats]) -> Linear:
        """``function`` of the coefficients (predictors, 2) and the covariances (groups, 3)."""

        def at(theta: Floats) -> Floats:
            coefficients, precisions = self._problem.unpack(theta)
            covariances = np.linalg.inv(precisions).astype(float).reshape(-1, 4)[:, [0, 1, 3]]
            return np.ravel(function(coefficients, covariances))

        return self._linear(at(self.parameters), derivatives(at, self.parameters))

    def _linear(self, value: Floats, jacobian: Floats) -> Linear:
        problem, directions = self._problem, jacobian @ self.bread
        influence = (self.scores - self.scores.mean(axis=0)) @ directions.T
        loadings = []
        for direction in directions:
            coefficients, precisions = np.split(direction, [problem.n_coefficients])
            own = [
                problem.predictors @ coefficients.reshape(-1, 2),
                precisions.reshape(-1, 3)[problem.groups],
            ]
            loadings.append(
                np.einsum("ni,nij->nj", np.hstack(own) * self.weights[:, None], self._point.slopes)
            )
        moves = self.grid.sensitivity(self.posteriors(), np.array(loadings), problem.features)
        return Linear(value, influence, moves)

    def plausible_values(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws (count, respondents, 2) with the first two moments of each posterior.

        Each has its own draw of the coefficients, which moves a posterior by the share of it that
        the answers leave to the prior.
        """
        mean, size = self._point.moments[:, :2], self.coefficients.size
        spread = self._point.moments[:, 2:5][:, _SYMMETRIC] - mean[:, :, None] * mean[:, None]
        spread += 1e-9 * np.eye(2)
        pull = spread @ np.linalg.inv(self.covariances)[self.groups]
        errors = rng.multivariate_normal(np.zeros(size), self.bread[:size, :size], count)
        shifts = self._problem.predictors @ errors.reshape(count, -1, 2)
        noise = np.einsum("nab,cnb->cna", np.linalg.cholesky(spread), rng.normal(size=shifts.shape))
        return mean + np.einsum("nab,cnb->cna", pull, shifts) + noise

    def without(self, phrases: Ints) -> Floats:
        """The coefficients had these phrases not been asked, by Newton's method from here."""
        problem, answers = self._problem, self.grid.answers.copy()
        answers[:, phrases] = MISSING
        theta, point = maximise(self._with(answers).evaluate, self.parameters, tolerance=0.5)
        return problem.unpack(theta + np.linalg.solve(point.information, point.gradient))[0]

    def without_each(self) -> Floats:
        """The coefficients (phrases, predictors, 2) without each phrase in turn.

        One phrase moves them so little that one exact Newton step is enough, and each posterior
        without it is the full one divided by that answer's likelihood.
        """
        problem, answers = self._problem, self.grid.answers
        width, results = self.grid.phrases.shape[1], []
        basis = np.column_stack([np.ones(len(problem.moments)), problem.moments])
        for batch in row_blocks(answers.shape[1], self._point.moments.size, 2**23):
            moments = np.repeat(self._point.moments[None], batch.stop - batch.start, axis=0)
            for rows, chosen, weights, _ in self.posteriors():
                for cell, who in by_cell(chosen, range(batch.start * width, batch.stop * width)):
                    sums = weights[who] @ (basis * np.exp(-self.grid.table[cell])[:, None])
                    moments[cell // width - batch.start, rows.start + who] = (
                        sums[:, 1:] / sums[:, :1]
                    )
            for own in moments:
                point = problem.point(self.parameters, 0, own)
                step = np.linalg.solve(point.information, point.gradient)
                results.append(problem.unpack(self.parameters + step)[0])
        return np.array(results)


def fit_latent(
    answers: Ints,
    phrases: Floats,
    sigma: float,
    predictors: Floats,
    groups: Ints,
    scores: TraitPosteriors,
    weights: Floats | None = None,
) -> LatentFit:
    """Maximise the marginal likelihood, moving the grid until it holds every posterior.

    ``predictors`` must have full column rank, and ``groups`` must run from 0 without a gap.
    ``scores`` give the start.
    """
    units = np.array([1, sigma])
    weights = np.ones(len(answers)) if weights is None else weights / weights.mean()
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
        grid = GridLikelihood(answers, phrases, nodes, cell_area(spacing) * sigma)
        problem = _Problem(grid, sigma, predictors, groups, weights)
        theta, point = maximise(problem.evaluate, theta, tolerance=1e-3)
        mean = point.moments[:, :2]
        sd = np.sqrt(np.abs(point.moments[:, [2, 4]] - mean**2))
        needed_spacing, needed_radius = needs(theta, centre)
        if spacing < 1.1 * needed_spacing and radius > needed_radius - 0.4:
            return LatentFit(problem, theta, point)
    raise FitError(
        "The latent regression found no finite estimate. Look for an arm or group in which "
        "nearly everyone gave the same answer throughout."
    )
