"""Lasso logistic regression on a sparse matrix, by SciPy's bounded L-BFGS on an active set.

The objective is glmnet's, without standardising: the weighted mean negative log likelihood, plus
``penalty`` times the sum of absolute coefficients. The intercept is free.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from wwys.numerics.arrays import Floats


@dataclass(frozen=True)
class Solution:
    intercept: float
    coefficients: Floats


def losses(logits: Floats, outcomes: Floats) -> Floats:
    return np.logaddexp(0, logits) - outcomes * logits


class Lasso:
    def __init__(self, features: sparse.csr_array, outcomes: Floats, weights: Floats) -> None:
        """``features`` are 0 or 1, and ``outcomes`` from 0 to 1."""
        used = weights > 0
        self._features = sparse.csr_array(features[used], dtype=float)
        self._outcomes, self._weights = outcomes[used], weights[used] / weights.sum()
        self._scale = np.sqrt(self._weights @ self._features / 4 + 1e-300)  # of the curvature
        mean = self._weights @ self._outcomes
        self.null = Solution(float(np.log(mean / (1 - mean))), np.zeros(features.shape[1]))

    def gradient(self, at: Solution) -> Floats:
        chance = 1 / (1 + np.exp(-at.intercept - self._features @ at.coefficients))
        return (self._weights * (chance - self._outcomes)) @ self._features

    def solve(
        self, penalty: float, start: Solution | None = None, tolerance: float = 1e-7
    ) -> Solution:
        """Fit the terms that pull harder than the penalty, each in its own direction, until no
        others do.
        """
        at = start or self.null
        for round_ in range(50):
            gradient = self.gradient(at)
            excess = np.where(at.coefficients == 0, np.abs(gradient) - penalty, 0).clip(0)
            if round_ and ((excess / self._scale) ** 2).sum() / 2 < tolerance:
                break
            signs = np.where(
                at.coefficients == 0,
                -np.sign(gradient) * (np.abs(gradient) > 0.9 * penalty),
                np.sign(at.coefficients),
            )
            at = self._solve_with(signs, penalty, at, tolerance)
        return at

    def _solve_with(
        self, signs: Floats, penalty: float, at: Solution, tolerance: float
    ) -> Solution:
        active = np.flatnonzero(signs)
        units = signs[active] / self._scale[active]
        features = self._features[:, active]
        # Posts with none of these terms are all alike, so they become one row.
        empty = np.diff(features.indptr) == 0
        weights = np.append(self._weights[~empty], self._weights[empty].sum())
        hits = self._weights * self._outcomes
        hits = np.append(hits[~empty], hits[empty].sum())
        starts = np.append(features.indptr[:-1][~empty], [features.nnz] * 2).astype(
            features.indices.dtype
        )
        features = sparse.csr_array(
            (features.data, features.indices, starts), (len(weights), len(active))
        )
        means, cost = weights @ features, penalty * np.abs(units)
        term_hits, all_hits = hits @ features, hits.sum()

        def objective(x: Floats) -> tuple[float, Floats]:
            coefficients = x[1:] * units
            intercept = 2 * x[0] - means @ coefficients
            # These arrays have an entry a post, so each step is done in place.
            odds = features @ coefficients
            odds += intercept
            np.exp(odds.clip(-200, 200, out=odds), out=odds)
            total = 1 + odds
            expected = np.multiply(np.divide(odds, total, out=odds), weights, out=odds)
            surplus = expected.sum() - all_hits
            gradient = (expected @ features - term_hits - means * surplus) * units + cost
            loss = weights @ np.log(total, out=total) - term_hits @ coefficients
            return loss - all_hits * intercept + cost @ x[1:], np.append(2 * surplus, gradient)

        start = np.append(
            (at.intercept + means @ at.coefficients[active]) / 2, at.coefficients[active] / units
        )
        bounds = optimize.Bounds(np.append(-np.inf, np.zeros(len(active))), np.inf)
        options = {"ftol": tolerance / 10, "gtol": 0, "maxiter": 2000}
        x = optimize.minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        coefficients = np.zeros(len(signs))
        coefficients[active] = x[1:] * units
        return Solution(2 * x[0] - means @ coefficients[active], coefficients)
