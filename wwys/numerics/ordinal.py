"""Proportional-odds regression of one phrase's answers: ``logit P(y >= k) = x'b - tau_k``."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, logit, ndtr

from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.newton import maximise

SEPARATION_PRIOR_SD = 2.5  # the weakly informative scale of Gelman and others (2008)


@dataclass(frozen=True)
class OrdinalEffect:
    """The log odds ratio of a more willing answer."""

    estimate: float
    std_error: float
    p_value: float
    separated: bool  #: the arms' answers do not overlap, so a weak prior keeps this finite


@dataclass(frozen=True)
class _Point:
    value: float
    gradient: Floats
    information: Floats


def ordinal_effect(answers: Ints, treated: Floats) -> OrdinalEffect:
    """The effect of a 0/1 indicator, by maximum likelihood, with a Wald test.

    Under separation that estimate is infinite. It is then penalised, and the test is by
    likelihood ratio, which does not lose power as the estimate grows.
    """
    _, answers = np.unique(answers, return_inverse=True)
    one, other = answers[treated == 1], answers[treated == 0]
    if not answers.any() or not len(one) or not len(other):
        return OrdinalEffect(0.0, SEPARATION_PRIOR_SD, 1.0, True)
    separated = bool(one.min() >= other.max() or one.max() <= other.min())
    fitted, point = _fit(answers, treated[:, None], separated / SEPARATION_PRIOR_SD**2)
    std_error = np.sqrt(np.linalg.inv(point.information)[0, 0])
    p_value = 2 * ndtr(-abs(fitted[0]) / std_error)
    if separated:
        _, null = _fit(answers, treated[:, None][:, :0], 0)
        p_value = chdtrc(1, max(0, 2 * (point.value - null.value)))
    return OrdinalEffect(float(fitted[0]), float(std_error), float(p_value), separated)


def _fit(answers: Ints, predictors: Floats, ridge: float) -> tuple[Floats, _Point]:
    """Coefficients, then thresholds. Every answer from 0 to the highest must occur."""
    top, width = answers.max(), predictors.shape[1]
    which = np.eye(top + 2)[:, 1:-1]
    # How the logits at the thresholds below and above each answer move with the parameters.
    lower = np.hstack([predictors, -which[answers]])
    upper = np.hstack([predictors, -which[answers + 1]])
    penalty = np.append(np.full(width, ridge), np.zeros(top))

    def evaluate(theta: Floats) -> _Point | None:
        reach = np.where(answers > 0, expit(lower @ theta), 1)
        beyond = np.where(answers < top, expit(upper @ theta), 0)
        chance = reach - beyond
        if chance.min() <= 0:
            return None
        rise, fall = reach * (1 - reach) / chance, beyond * (1 - beyond) / chance
        scores = rise[:, None] * lower - fall[:, None] * upper
        bend = (lower.T * rise * (1 - 2 * reach)) @ lower - (
            upper.T * fall * (1 - 2 * beyond)
        ) @ upper
        return _Point(
            np.log(chance).sum() - penalty @ theta**2 / 2,
            scores.sum(axis=0) - penalty * theta,
            scores.T @ scores - bend + np.diag(penalty),
        )

    thresholds = logit(np.bincount(answers).cumsum()[:-1] / len(answers))
    return maximise(evaluate, np.append(np.zeros(width), thresholds))
