"""Stage one by Laplace's method: the marginal posterior's mode, and its curvature there."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.special import logit

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.marginal import MarginalLikelihood, grid_spacing
from wwys.numerics.parameters import Structure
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
    information: Floats  #: in the natural vector, held entries included
    log_likelihood: float


def fit_laplace(answers: Ints, structure: Structure) -> LaplaceFit:
    """Find the mode on the free scale, and invert the exact Hessian there.

    Unless some slants are held, which side is positive is arbitrary: see ``Structure.mirror``.
    """

    def needed(free: Floats) -> float:
        return grid_spacing(
            answers, structure.to_full(structure.to_natural(free)), structure.points
        )

    free = structure.to_free(_starting_values(answers, structure))
    spacing = ROUGH * needed(free)
    for length in ROUND_LENGTHS:
        likelihood = MarginalLikelihood(answers, structure.points, spacing)
        free, converged = _climb(likelihood, structure, free, spacing, length)
        used, spacing = spacing, needed(free)
        if converged and used < 1.1 * spacing:
            break
    else:
        raise FitError(_UNIDENTIFIED)
    mode, slope = structure.to_natural(free), structure.jacobian(free)
    full = structure.to_full(mode)
    value, gradient = likelihood.value_and_gradient(full)
    information = structure.information(mode, gradient, likelihood.information(full))
    try:
        factor = linalg.cho_factor(_free_precision(information, free, structure))
    except linalg.LinAlgError:
        raise FitError(_UNIDENTIFIED) from None
    covariance = linalg.cho_solve(factor, np.eye(len(free)))
    return LaplaceFit(mode, slope @ covariance @ slope.T, covariance, information, value)


_UNIDENTIFIED = (
    "These answers do not pin the phrases down: the calibration found no clear best fit. "
    "Use more respondents, or phrases from both sides, or a calibration from another study."
)


def _starting_values(answers: Ints, structure: Structure) -> Floats:
    """Slants from the leading component of doubly centred answers; thresholds from shares."""
    points, slots, held = structure.points, structure.slots, structure.held
    counts = answer_counts(answers, points) + 0.5
    shares = counts / counts.sum(axis=1, keepdims=True)
    sample = _thinned(answers, points)
    given = sample != MISSING
    residual = np.where(given, sample - shares @ np.arange(points), 0)
    residual -= given * (residual.sum(axis=1) / np.maximum(given.sum(axis=1), 1))[:, None]
    slants, phrase = np.unique(slots[:, 0], return_inverse=True)
    merge = np.eye(len(slants))[phrase]
    residual, asked = residual @ merge, given @ merge
    _, vectors = np.linalg.eigh(residual.T @ residual / (asked.T @ asked + 10))
    slant, sigma = 1.3 * np.sqrt(len(slants)) * vectors[:, -1].clip(-0.6, 0.6), 1.4
    slant *= -1 if slant @ np.nan_to_num(held[slants]) < 0 else 1
    spread = np.sqrt(1 + (slant[phrase] ** 2 + sigma**2) / 2.9)
    table = np.column_stack([slant[phrase], logit(shares.cumsum(axis=1)[:, :-1]) * spread[:, None]])
    sharing = np.bincount(slots.ravel(), minlength=len(held))
    start = np.bincount(slots.ravel(), table.ravel(), len(held)) / np.maximum(sharing, 1)
    start[structure.of_kind("scale")], start[-1] = 1, sigma
    return np.where(np.isnan(held), start, held)


def _thinned(answers: Ints, points: int) -> Ints:
    """Evenly spaced respondents, about ``ROWS_PER_PARAMETER`` a parameter."""
    return answers[:: max(1, len(answers) // (ROWS_PER_PARAMETER * answers.shape[1] * points))]


def _free_precision(information: Floats, free: Floats, structure: Structure) -> Floats:
    """Add the prior to a natural-scale information matrix, and carry it to the free scale."""
    slope = structure.jacobian(free)
    precision = information + np.diag(structure.prior_sd**-2.0)
    # The change of variables bends the density by minus its natural gradient, which at the
    # mode cancels the log Jacobian's gradient of one.
    return slope.T @ precision @ slope + np.diag(structure.logged)


def _climb(
    likelihood: MarginalLikelihood,
    structure: Structure,
    start: Floats,
    spacing: float,
    iterations: int,
) -> tuple[Floats, bool]:
    """Run L-BFGS, on axes whitened by the outer product of the respondents' gradients."""
    points = likelihood.points
    sample = MarginalLikelihood(_thinned(likelihood.answers, points), points, ROUGH * spacing)
    natural = structure.to_natural(start)
    scores = sample.scores(structure.to_full(natural)) @ structure.full_jacobian(natural)
    outer = scores.T @ scores * (len(likelihood.answers) / len(scores))
    # Few respondents leave the outer product singular; its own diagonal fills the gaps.
    outer += np.diag(np.diag(outer)) * min(1, (len(start) / len(scores)) ** 2)
    root = linalg.cholesky(_free_precision(outer, start, structure))
    logged, prior_sd = structure.logged, structure.prior_sd

    def objective(white: Floats) -> tuple[float, Floats]:
        free = start + linalg.solve_triangular(root, white)
        natural = structure.to_natural(free)
        value, gradient = likelihood.value_and_gradient(structure.to_full(natural))
        gradient = gradient @ structure.full_jacobian(natural)
        value += logged @ free - 0.5 * np.sum((natural / prior_sd) ** 2)
        gradient = (gradient - natural / prior_sd**2) @ structure.jacobian(free) + logged
        return -value, -linalg.solve_triangular(root, gradient, trans="T")

    options = {"maxiter": iterations, "gtol": TOLERANCE / 2, "ftol": 0, "maxcor": 30}
    result = optimize.minimize(
        objective, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options
    )
    return start + linalg.solve_triangular(root, result.x), np.abs(result.jac).max() < TOLERANCE
