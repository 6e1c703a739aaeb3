"""How well single answers are predicted, and whether a phrase works alike in every group."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wwys.numerics import wordsticks
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.grid import by_cell
from wwys.numerics.latent import LatentFit

PURIFY_Z = 3.3
MIN_ANSWERS = 10  # to a phrase: in each group, and besides its commonest answer
MAX_PURIFIED = 0.25  # of the phrases


@dataclass(frozen=True)
class Asked:
    """One phrase, among those who answered it."""

    who: Ints
    answers: Ints
    predicted: Floats  #: (answers, scale points), from each respondent's *other* answers
    scores: Floats  #: (answers, scale points): gradients in the phrase's slant and thresholds


def by_phrase(fit: LatentFit, answers: Ints | None = None) -> Iterator[Asked]:
    """Of the fit's own answers, or of others that the same respondents might have given."""
    grid, points = fit.grid, fit.grid.phrases.shape[1]
    table = grid.table.reshape(-1, points, len(grid.nodes))
    slopes = wordsticks.derivatives(grid.phrases, grid.nodes)
    columns: dict[int, Floats] = {}
    parts: list[list[tuple[Ints, Floats]]] = [
        [(np.empty(0, int), np.empty((0, 2 * points)))] for _ in table
    ]
    for rows, chosen, weights, _ in fit.posteriors(answers):
        for cell, who in by_cell(chosen, range(len(grid.table))):
            j, k = divmod(cell, points)
            if cell not in columns:
                columns[cell] = np.vstack([np.exp(table[j] - table[j, k]), slopes[j, k]]).T.copy()
            parts[j].append((rows.start + who, weights[who] @ columns[cell]))
    for j, part in enumerate(parts):
        who, sums = (np.concatenate(pieces) for pieces in zip(*part, strict=True))
        odds, given = sums[:, :points], (grid.answers if answers is None else answers)[who, j]
        yield Asked(who, given, odds / odds.sum(axis=1, keepdims=True), sums[:, points:])


def mean_square(asked: Asked) -> tuple[float, float]:
    """Squared prediction errors over what the model expects of them (infit), and its z."""
    scale = np.arange(asked.predicted.shape[1])
    squares = (scale - (asked.predicted @ scale)[:, None]) ** 2
    observed, expected = (
        squares[np.arange(len(squares)), asked.answers].sum(),
        (asked.predicted * squares).sum(axis=1),
    )
    variance = (asked.predicted * squares**2).sum() - expected @ expected
    return observed / expected.sum(), (observed - expected.sum()) / np.sqrt(variance + 1e-12)


def person_fit(phrases: list[Asked], respondents: int) -> Floats:
    """Each respondent's log predictive probability, standardised. Low is erratic."""
    excess, variance = np.zeros((2, respondents))
    for asked in phrases:
        logs = np.log(asked.predicted + 1e-300)
        expected = (asked.predicted * logs).sum(axis=1)
        excess[asked.who] += logs[np.arange(len(logs)), asked.answers] - expected
        variance[asked.who] += (asked.predicted * logs**2).sum(axis=1) - expected**2
    return excess / np.sqrt(variance + 1e-12)


def differential(
    phrases: list[Asked], fit: LatentFit, groups: Ints, total: sparse.csr_array
) -> tuple[Floats, Floats]:
    """Each phrase's shift in log odds in each group against group 0, and its standard error.

    This is Neyman's score test: the gradient in a shift is freed of those in the traits' means and
    covariances and in the phrase's own parameters, so neither a real effect nor a poor calibration
    passes for one. A clear offender is then allowed its shift, so that it does not taint the rest.
    ``total`` sums respondents by cluster. A shift with too few answers behind it is NaN.
    """
    n, levels = len(groups), np.arange(1, groups.max() + 1)

    def gradients(asked: Asked) -> tuple[Floats, Floats]:
        shifts = -asked.scores[:, 1:].sum(axis=1, keepdims=True) * np.equal.outer(
            groups[asked.who], levels
        )
        columns = np.zeros((n, asked.scores.shape[1] + len(levels)))
        columns[asked.who] = np.hstack([asked.scores, shifts])
        return columns[:, -len(levels) :], columns[:, : -len(levels)]

    def test(j: int, basis: Floats) -> Floats:
        both = np.hstack(gradients(phrases[j]))
        both -= basis @ (basis.T @ both)
        shifts, own = both[:, : len(levels)], both[:, len(levels) :]
        shifts = shifts - own @ np.linalg.lstsq(own, shifts, rcond=1e-8)[0]
        influence = shifts @ np.linalg.pinv(shifts.T @ shifts, hermitian=True)
        result = np.array([influence.sum(axis=0), np.linalg.norm(total @ influence, axis=0)])
        asked = len(phrases[j].who)  # outer products understate the error in small samples
        result[1] *= asked / max(1, asked - basis.shape[1] * asked / n - both.shape[1])
        counts = np.bincount(groups[phrases[j].who], minlength=len(levels) + 1)
        dissent = asked - np.bincount(phrases[j].answers, minlength=1).max()
        enough = np.minimum(counts[1:], min(counts[0], dissent)) >= MIN_ANSWERS
        return np.where(enough & (result[1] > 0), result, np.nan)

    nuisance, offenders = [fit.scores / fit.weights[:, None]], list[int]()

    def basis(without: int | None = None) -> Floats:
        freed = [gradients(phrases[j])[0] for j in offenders if j != without]
        vectors, values, _ = np.linalg.svd(np.hstack([*nuisance, *freed]), full_matrices=False)
        return vectors[:, values > 1e-8 * values[0]]

    while True:
        common = basis()
        results = np.array(
            [test(j, basis(j) if j in offenders else common) for j in range(len(phrases))]
        )
        z = np.nan_to_num(np.abs(results[:, 0] / results[:, 1])).max(axis=1)
        z[offenders] = 0
        if z.max() < PURIFY_Z or len(offenders) >= min(5, MAX_PURIFIED * len(phrases)):
            return results[:, 0], results[:, 1]
        offenders.append(int(z.argmax()))
