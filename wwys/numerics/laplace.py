"""Stage one by Laplace's method: the marginal posterior's mode, and its curvature there."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.special import logit

from wwys.base.errors import FitError
from wwys.numerics import parameters
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.marginal import MarginalLikelihood, grid_spacing
from wwys.numerics.wordsticks import MISSING, answer_counts

TOLERANCE = 1e-2  # distance left to the mode, in posterior s.d.
ROUND_LENGTHS = (4, 40, 100, 200, 400, 400)
ROUGH = 1.3  # how much coarser a grid may be while the mode is far off
ROWS_PER_PARAMETER = 20  # enough respondents to precondition the search


@dataclass(frozen=True)
class LaplaceFit:
    """A normal approximation to the posterior of the phrase parameters and ``sigma``."""

    mode: Floats  #: the natural vector
    covariance: Floats  #: of the natural vector
    free_covariance: Floats  #: of the free vector
    log_likelihood: float


def fit_laplace(answers: Ints, points: int) -> LaplaceFit:
    """Find the mode on the free scale, and invert the exact Hessian there.

    Which side is positive is arbitrary: see :func:`parameters.mirror`.
    """
    free = parameters.to_free(_starting_values(answers, points), points)
    spacing = ROUGH * grid_spacing(answers, parameters.to_natural(free, points), points)
    for length in ROUND_LENGTHS:
        likelihood = MarginalLikelihood(answers, points, spacing)
        free, converged = _climb(likelihood, free, spacing, length)
        used, spacing = spacing, grid_spacing(answers, parameters.to_natural(free, points), points)
        if converged and used < 1.1 * spacing:
            break
    else:
        raise FitError(_UNIDENTIFIED)
    mode, slope = parameters.to_natural(free, points), parameters.jacobian(free, points)
    try:
        factor = linalg.cho_factor(_free_precision(likelihood.information(mode), free, points))
    except linalg.LinAlgError:
        raise FitError(_UNIDENTIFIED) from None
    covariance = linalg.cho_solve(factor, np.eye(len(free)))
    value, _ = likelihood.value_and_gradient(mode)
    return LaplaceFit(mode, slope @ covariance @ slope.T, covariance, value)


_UNIDENTIFIED = (
    "These answers do not pin the phrases down: the calibration found no clear best fit. "
    "Use more respondents, or phrases from both sides, or a calibration from another study."
)


def _starting_values(answers: Ints, points: int) -> Floats:
    """Slants from the leading component of doubly centred answers; thresholds from shares."""
    counts = answer_counts(answers, points) + 0.5
    shares = counts / counts.sum(axis=1, keepdims=True)
    sample = _thinned(answers, points)
    given = sample != MISSING
    residual = np.where(given, sample - shares @ np.arange(points), 0)
    residual -= given * (residual.sum(axis=1) / np.maximum(given.sum(axis=1), 1))[:, None]
    pairs = given.T.astype(float) @ given
    _, vectors = np.linalg.eigh(residual.T @ residual / (pairs + 10))
    slant, sigma = 1.3 * np.sqrt(len(counts)) * vectors[:, -1].clip(-0.6, 0.6), 1.4
    spread = np.sqrt(1 + (slant**2 + sigma**2) / 2.9)
    thresholds = logit(shares.cumsum(axis=1)[:, :-1]) * spread[:, None]
    return np.append(np.column_stack([slant, thresholds]), sigma)


def _thinned(answers: Ints, points: int) -> Ints:
    """Evenly spaced respondents, about ``ROWS_PER_PARAMETER`` a parameter."""
    return answers[:: max(1, len(answers) // (ROWS_PER_PARAMETER * answers.shape[1] * points))]


def _free_precision(information: Floats, free: Floats, points: int) -> Floats:
    """Add the prior to a natural-scale information matrix, and carry it to the free scale."""
    slope = parameters.jacobian(free, points)
    precision = information + np.diag(parameters.prior_sd(len(free), points) ** -2.0)
    # The change of variables bends the density by minus its natural gradient, which at the
    # mode cancels the log Jacobian's gradient of one.
    return slope.T @ precision @ slope + np.diag(parameters.logged(len(free), points))


def _climb(
    likelihood: MarginalLikelihood, start: Floats, spacing: float, iterations: int
) -> tuple[Floats, bool]:
    """Run L-BFGS, on axes whitened by the outer product of the respondents' gradients."""
    points = likelihood.points
    sample = MarginalLikelihood(_thinned(likelihood.answers, points), points, ROUGH * spacing)
    scores = sample.scores(parameters.to_natural(start, points))
    outer = scores.T @ scores * (len(likelihood.answers) / len(scores))
    # Few respondents leave the outer product singular; its own diagonal fills the gaps.
    outer += np.diag(np.diag(outer)) * min(1, (len(start) / len(scores)) ** 2)
    root = linalg.cholesky(_free_precision(outer, start, points))
    logged, prior_sd = (f(len(start), points) for f in (parameters.logged, parameters.prior_sd))

    def objective(white: Floats) -> tuple[float, Floats]:
        free = start + linalg.solve_triangular(root, white)
        natural = parameters.to_natural(free, points)
        value, gradient = likelihood.value_and_gradient(natural)
        value += logged @ free - 0.5 * np.sum((natural / prior_sd) ** 2)
        gradient = (gradient - natural / prior_sd**2) @ parameters.jacobian(free, points) + logged
        return -value, -linalg.solve_triangular(root, gradient, trans="T")

    options = {"maxiter": iterations, "gtol": TOLERANCE / 2, "ftol": 0, "maxcor": 30}
    result = optimize.minimize(
        objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options
    )
    return start + linalg.solve_triangular(root, result.x), np.abs(result.jac).max() < TOLERANCE
