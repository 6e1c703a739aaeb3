"""From latent regressions to effects, with all their sources of uncertainty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.latent import LatentFit, fit_latent
from wwys.numerics.scoring import TraitPosteriors


@dataclass(frozen=True)
class CalibrationUncertainty:
    """How uncertain the calibration is, and how much of that is due to these respondents."""

    covariance: Floats  #: of its natural vector
    influence: Floats | None = None  #: (respondents, parameters), if it was fitted to them
    outside_share: float = 1.0  #: the share of its sample that is not in ``influence``


@dataclass(frozen=True)
class LatentEffects:
    """Each arm against arm 0. The last axes run over (alpha, beta)."""

    estimate: Floats  #: (arms - 1, 2)
    covariance: Floats  #: (arms - 1, 2, 2)
    degrees_of_freedom: float
    trait_sd: Floats  #: the control's total s.d., on the axes of ``estimate``
    calibration_sd: Floats  #: the same, on the calibration's axes


def control_axes(covariance: Floats) -> Floats:
    """The map that, given this covariance, gives alpha unit s.d. and frees beta of it."""
    return np.array([[covariance[0, 0] ** -0.5, 0], [-covariance[0, 1] / covariance[0, 0], 1]])


def latent_effects(
    answers: Ints,
    phrases: Floats,
    sigma: float,
    arms: Ints,
    covariates: Floats,
    scores: TraitPosteriors,
    error: CalibrationUncertainty,
) -> LatentEffects:
    """Estimate what each arm does to both traits.

    When the calibration was fitted to these respondents, effects are put on the control's axes:
    pooling arms that differ on both traits turns the calibration's own. The control's total
    moments come from a regression on the arms alone, so they hold whatever the covariates do.
    """
    n_arms = arms.max() + 1
    member = np.eye(n_arms)[arms]
    predictors = np.hstack([member, covariates])
    fits = [fit_latent(answers, phrases, sigma, member, arms, scores)]
    if covariates.size:
        fits.append(fit_latent(answers, phrases, sigma, predictors, arms, scores))

    def axes(theta: Floats) -> Floats:
        return np.eye(2) if error.influence is None else control_axes(fits[0].unpack(theta)[1][0])

    def effects(thetas: Sequence[Floats]) -> Floats:
        means = fits[-1].unpack(thetas[-1])[0][:n_arms]
        return ((means[1:] - means[0]) @ axes(thetas[0]).T).ravel()

    estimate, influence, sensitivity = _linearise(effects, fits)
    leverage = (np.linalg.qr(predictors)[0] ** 2).sum(axis=1)
    influence /= np.sqrt(1 - np.minimum(leverage, 0.99))[:, None]
    covariance = error.outside_share * sensitivity @ error.covariance @ sensitivity.T
    if error.influence is not None:
        influence += error.influence @ sensitivity.T
    covariance += influence.T @ influence
    total, turn = fits[0].unpack(fits[0].parameters)[1][0], axes(fits[0].parameters)
    return LatentEffects(
        estimate=estimate.reshape(-1, 2),
        covariance=np.einsum("iaib->iab", covariance.reshape(n_arms - 1, 2, n_arms - 1, 2)),
        degrees_of_freedom=len(arms) - predictors.shape[1],
        trait_sd=np.sqrt(np.diag(turn @ total @ turn.T)),
        calibration_sd=np.sqrt(np.diag(total)),
    )


def _linearise(
    function: Callable[[Sequence[Floats]], Floats], fits: Sequence[LatentFit]
) -> tuple[Floats, Floats, Floats]:
    """The delta method: a function's value, respondents' influence, and sensitivity to phrases."""
    stacked = np.concatenate([fit.parameters for fit in fits])
    cuts = np.cumsum([len(fit.parameters) for fit in fits])[:-1]

    def at(theta: Floats) -> Floats:
        return function(np.split(theta, cuts))

    steps = 1e-6 * np.eye(len(stacked))
    jacobian = np.column_stack([(at(stacked + step) - at(stacked - step)) / 2e-6 for step in steps])
    parts = [p for p in zip(fits, np.split(jacobian, cuts, axis=1), strict=True) if p[1].any()]
    influence = np.sum([fit.influence(part) for fit, part in parts], axis=0)
    return at(stacked), influence, np.sum([fit.sensitivity(part) for fit, part in parts], axis=0)
