"""Proportional-odds regression of one phrase's answers: ``logit P(y >= k) = x'b - tau_k``."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, stdtr

from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.newton import Point, maximise
from wwys.numerics.sandwich import LinearDesign, summing

SEPARATION_PRIOR_SD = 2.5  # the weakly informative scale of Gelman and others (2008)
NUISANCE_PRIOR_SD = 10.0  # keeps a block in which everyone answered alike finite


@dataclass(frozen=True)
class OrdinalEffect:
    """The log odds ratio of a more willing answer."""

    estimate: float
    std_error: float
    p_value: float
    separated: bool  #: the arms' answers do not overlap, so a weak prior keeps this finite


def ordinal_effect(
    answers: Ints,
    treated: Floats,
    others: Floats | None = None,
    weights: Floats | None = None,
    clusters: Ints | None = None,
    scales: Ints | None = None,
) -> OrdinalEffect:
    """The effect of a 0/1 indicator, by maximum likelihood, with a Wald test.

    Weights or clusters bring robust errors. Answers on different ``scales`` get their own
    thresholds. Under separation the estimate is infinite. It is then penalised, and the test is by
    likelihood ratio, which does not lose power as the estimate grows. Answers that do not vary
    say nothing about the effect, and give NaN.
    """
    scales = np.zeros(len(answers), int) if scales is None else scales
    sides = [
        (answers[(scales == s) & (treated == 1)], answers[(scales == s) & (treated == 0)])
        for s in np.unique(scales)
    ]
    sides = [
        (one, other)
        for one, other in sides
        if len(one) and len(other) and np.ptp(np.r_[one, other])
    ]
    if not sides:
        return OrdinalEffect(np.nan, np.nan, np.nan, separated=False)
    separated = all(a.min() >= b.max() for a, b in sides) or all(
        a.max() <= b.min() for a, b in sides
    )
    robust = weights is not None or clusters is not None
    weights = np.ones(len(answers)) if weights is None else weights / weights.mean()
    predictors = treated[:, None] if others is None else np.column_stack([treated, others])
    ridge = np.full(predictors.shape[1], NUISANCE_PRIOR_SD**-2)
    ridge[0] = separated / SEPARATION_PRIOR_SD**2
    fitted, point = _fit(answers, scales, predictors, weights, ridge)
    bread = np.linalg.inv(point.information)[0]
    variance, df = bread[0], np.inf
    if robust:
        linear = LinearDesign(np.column_stack([treated, np.ones(len(treated))]), weights, clusters)
        factor, df = linear.inflation(np.array([1.0, 0]))
        influence = summing(linear.clusters) @ (point.scores @ bread * factor)
        variance = max(influence @ influence, variance * separated, 1e-12)
    z = abs(fitted[0]) / np.sqrt(variance)
    if separated:
        _, null = _fit(answers, scales, predictors[:, 1:], weights, ridge[1:])
        z = np.sqrt(
            max(0, 2 * (point.value - null.value)) * (min(1, df / len(answers)) if robust else 1)
        )
    p_value = 2 * (stdtr(df, -z) if robust else ndtr(-z))
    return OrdinalEffect(float(fitted[0]), float(np.sqrt(variance)), float(p_value), separated)


def _fit(
    answers: Ints, scales: Ints, predictors: Floats, weights: Floats, ridge: Floats
) -> tuple[Floats, Point]:
    """Coefficients, then a threshold between each two answers that occur on a scale."""
    values, category = np.unique(scales * 10 + answers, return_inverse=True)
    above = np.append(values[1:] // 10 == values[:-1] // 10, False)  # whether a threshold is
    which = np.eye(len(values))[:, above]
    has_upper, has_lower = above[category], np.roll(above, 1)[category]
    # How the logits at the thresholds below and above each answer move with the parameters.
    lower = np.hstack([predictors, -which[category - 1]])
    upper = np.hstack([predictors, -which[category]])
    penalty = np.append(ridge, np.zeros(above.sum()))

    def evaluate(theta: Floats) -> Point | None:
        reach = np.where(has_lower, expit(lower @ theta), 1)
        beyond = np.where(has_upper, expit(upper @ theta), 0)
        chance = reach - beyond
        if chance.min() <= 0:
            return None
        rise, fall = reach * (1 - reach) / chance, beyond * (1 - beyond) / chance
        scores = rise[:, None] * lower - fall[:, None] * upper
        weighted = scores * weights[:, None]
        bend = (lower.T * (weights * rise * (1 - 2 * reach))) @ lower
        bend -= (upper.T * (weights * fall * (1 - 2 * beyond))) @ upper
        return Point(
            weights @ np.log(chance) - penalty @ theta**2 / 2,
            weighted.sum(axis=0) - penalty * theta,
            scores.T @ weighted - bend + np.diag(penalty),
            weighted,
        )

    counts, same = np.bincount(category, weights), np.equal.outer(values // 10, values // 10)
    shares = (np.tril(same) @ counts) / (same @ counts)
    return maximise(evaluate, np.append(np.zeros(len(ridge)), logit(shares[above])))
