"""The lasso over posts: its penalty by cross-validation, and its stability, both by author."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.base.parallel import workers
from wwys.base.progress import progress_bar
from wwys.numerics.arrays import Floats, Ints, one_thread
from wwys.numerics.lasso import Lasso, Solution, losses

FOLDS = 5
RESAMPLES = 20
STEP = 0.5  # from one penalty to the next
STEPS = 14
ROUGH = 1e-5  # in the objective: enough to compare penalties and see which terms are in


@dataclass(frozen=True)
class Selection:
    solution: Solution
    penalty: float
    stability: Floats  #: how often each term kept its sign, on random halves of the authors
    path: pd.DataFrame  #: ``penalty``, held-out ``loss`` and its ``std_error``


def _dealt(outcomes: Floats, piles: int, rng: np.random.Generator) -> Ints:
    """A pile for each author, with the sides spread evenly."""
    order = np.lexsort([rng.random(len(outcomes)), np.round(2 * outcomes)])
    return np.argsort(order) % piles


@one_thread
def select(
    features: sparse.csr_array,
    author: Ints,
    outcomes: Floats,
    weights: Floats,
    seed: int,
    penalty: float | None = None,
) -> Selection:
    """``outcomes`` are by author; the rest by post.

    The penalty is the largest within one s.e. of the best.
    """
    rng, y = np.random.default_rng(seed), outcomes[author]
    whole, fold = Lasso(features, y, weights), _dealt(outcomes, FOLDS, rng)[author]
    penalties = (
        np.abs(whole.gradient(whole.null)).max() * STEP ** np.arange(STEPS + 1)
        if penalty is None
        else np.array([penalty])
    )
    shares = np.bincount(author, weights, len(outcomes)) / weights.sum()

    def held_out(k: int) -> tuple[list[Solution], Floats]:
        lasso, test = Lasso(features, y, weights * (fold != k)), fold == k
        solutions, rows, unseen = [lasso.null], [], features[test]
        for value in penalties:
            solutions.append(at := lasso.solve(value, solutions[-1], ROUGH))
            loss = losses(at.intercept + unseen @ at.coefficients, y[test]) * weights[test]
            rows.append(np.bincount(author[test], loss, len(outcomes)) / weights.sum())
            if len(rows) > 2 and rows[-1].sum() > rows[-2].sum() > rows[-3].sum():
                break  # it is overfitting, and would only get worse
        return solutions[1:], np.array(rows)

    with workers() as pool, progress_bar("Fitting", FOLDS + RESAMPLES, "fits") as advance:
        folds = [result for result in pool.map(held_out, range(FOLDS)) if not advance(1)]
        length = min(len(rows) for _, rows in folds)
        by_author = np.sum([rows[:length] for _, rows in folds], axis=0)
        loss = by_author.sum(axis=1)
        std_error = np.linalg.norm(by_author - np.outer(loss, shares), axis=1)
        # Authors differ far more than penalties do, so the error is that of the paired difference.
        gaps = by_author - by_author[loss.argmin()]
        margin = np.linalg.norm(gaps - np.outer(gaps.sum(axis=1), shares), axis=1)
        best = int(np.argmax(loss - loss.min() <= margin))
        solution = whole.solve(penalties[best], folds[0][0][best])

        def signs(half: Ints) -> Floats:
            return np.sign(
                Lasso(features, y, weights * half[author])
                .solve(penalties[best], solution, ROUGH)
                .coefficients
            )

        halves = [_dealt(outcomes, 2, rng) for _ in range(RESAMPLES // 2)]
        drawn = [
            result for result in pool.map(signs, halves + [1 - h for h in halves]) if not advance(1)
        ]
    stability = np.mean(np.array(drawn) * solution.coefficients > 0, axis=0)
    path = pd.DataFrame({"penalty": penalties[:length], "loss": loss, "std_error": std_error})
    return Selection(solution, float(penalties[best]), stability, path)
