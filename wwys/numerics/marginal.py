"""The likelihood of a calibration with the respondents integrated out, and its derivatives.

All derivatives are in the full parameter vector (see ``parameters``).
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from wwys.numerics import wordsticks
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.parameters import split
from wwys.numerics.quadrature import hexagonal_grid, posteriors, sharpness

GRID_RADIUS = 4.7
GRID_SPACING = 2.2  # in s.d. of the narrowest posterior
NEGLIGIBLE_WEIGHT = 1e-6


def grid_spacing(answers: Ints, full: Floats, points: int) -> float:
    """The spacing that these answers need at these parameters."""
    precision = 1 + sharpness(answers, *split(full, points)).max()
    return float(min(0.6, GRID_SPACING / np.sqrt(precision)))


class MarginalLikelihood:
    """Answers on a fixed grid of standardised traits."""

    def __init__(self, answers: Ints, points: int, spacing: float) -> None:
        self.answers = answers
        self.points = points
        self.nodes = hexagonal_grid(spacing, GRID_RADIUS)
        self.chosen = wordsticks.one_hot(answers, points)

    def value_and_gradient(self, full: Floats) -> tuple[float, Floats]:
        value, counts = self._expected_counts(full)
        phrases, traits = self._at(full)
        above = expit(wordsticks.threshold_logits(phrases, traits))
        residual = counts[:, 1:] - above * (counts[:, 1:] + counts[:, :-1])
        gap_term = counts[:, 1:-1].sum(axis=2) / np.expm1(np.diff(phrases[:, 1:]))
        by_trait = residual.sum(axis=1) @ self.nodes
        gradient = np.hstack([by_trait[:, :1], -residual.sum(axis=2)])
        gradient[:, 1:-1] -= gap_term
        gradient[:, 2:] += gap_term
        return value, np.append(gradient, by_trait[:, 1].sum())

    def scores(self, full: Floats, factor: Floats | None = None) -> Floats:
        """Each respondent's gradient (respondents, parameters).

        ``factor``, one number a node, multiplies the integrand: it gives the posterior
        expectation of the complete-data gradient times a function of the traits.
        """
        table = self._derivatives(full)
        if factor is not None:
            table *= factor[:, None, None]
        # Threshold derivatives sum to minus the derivative in willingness.
        by_sigma = -table[:, :, 1:].sum(axis=2) * self.nodes[:, 1:]
        table = np.concatenate([table, by_sigma[:, :, None]], axis=2)
        scores = np.empty((len(self.answers), len(full)))
        for rows, weights, _ in self._posteriors(full):
            expected = np.tensordot(weights, table, axes=1)
            own = np.take_along_axis(expected, self._cells(rows)[:, :, None], axis=1)
            scores[rows, :-1] = own[:, :, :-1].reshape(len(own), -1)
            scores[rows, -1] = own[:, :, -1].sum(axis=1)
        return scores

    def information(self, full: Floats) -> Floats:
        """Minus the exact Hessian, by Louis's identity: complete less missing information."""
        scores = self.scores(full)
        return self._complete(full) - self._second_moment(full) + scores.T @ scores

    def _at(self, full: Floats) -> tuple[Floats, Floats]:
        phrases, sigma = split(full, self.points)
        return phrases, self.nodes * [1, sigma]

    def _posteriors(
        self, full: Floats, elements: int = 2**17
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        table = wordsticks.log_probabilities(*self._at(full))
        return posteriors(self.chosen, table, self.nodes, elements)

    def _expected_counts(self, full: Floats) -> tuple[float, Floats]:
        value, counts = 0.0, np.zeros((self.chosen.shape[1], len(self.nodes)))
        for rows, weights, log_likelihood in self._posteriors(full, max(2**17, counts.size)):
            value += log_likelihood.sum()
            counts += self.chosen[rows].T @ weights
        return value, counts.reshape(-1, self.points, len(self.nodes))

    def _derivatives(self, full: Floats) -> Floats:
        """(nodes, cells, a phrase's parameters), where a last cell of zeros means no answer."""
        table = wordsticks.derivatives(*self._at(full))
        table = table.reshape(-1, self.points, len(self.nodes)).transpose(2, 0, 1)
        return np.pad(np.ascontiguousarray(table), [(0, 0), (0, 1), (0, 0)])

    def _cells(self, rows: slice) -> Ints:
        answers = self.answers[rows]
        cells = answers + self.points * np.arange(answers.shape[1])
        return np.where(answers == wordsticks.MISSING, self.chosen.shape[1], cells)

    def _complete(self, full: Floats) -> Floats:
        """Expected information if the traits were observed."""
        _, counts = self._expected_counts(full)
        phrases, traits = self._at(full)
        above = expit(wordsticks.threshold_logits(phrases, traits))
        curvature = (counts[:, 1:] + counts[:, :-1]) * above * (1 - above)
        # How each threshold's logit moves with the phrase's parameters, and last with sigma.
        slope = np.zeros((self.points - 1, len(self.nodes), self.points + 1))
        slope[:, :, [0, -1]] = self.nodes
        slope[:, :, 1:-1] = -np.eye(self.points - 1)[:, None, :]
        blocks = np.tensordot(curvature, slope[..., :, None] * slope[..., None, :], axes=2)
        gaps = np.diff(phrases[:, 1:])
        gap_curvature = counts[:, 1:-1].sum(axis=2) / (2 * np.sinh(gaps / 2)) ** 2
        gap_slope = np.diff(np.eye(self.points + 1)[1:-1], axis=0)
        blocks += np.einsum("jg,ga,gb->jab", gap_curvature, gap_slope, gap_slope)
        complete = block_diag(*blocks[:, :-1, :-1], blocks[:, -1, -1].sum())
        complete[-1, :-1] = complete[:-1, -1] = blocks[:, :-1, -1].ravel()
        return complete

    def _second_moment(self, full: Floats) -> Floats:
        """Sum of the posterior expectations of the complete-data gradient's outer square.

        A respondent has weight on a few dozen nodes however fine the grid, so the sum runs over
        those alone.
        """
        table = self._derivatives(full)
        is_threshold = np.arange(len(full) - 1) % self.points > 0
        moment = np.zeros((len(full), len(full)))
        for rows, weights, _ in self._posteriors(full):
            who, node = np.nonzero(weights > NEGLIGIBLE_WEIGHT)
            root, cells = np.sqrt(weights[who, node]), self._cells(rows)
            for part in row_blocks(len(who), len(full), max(2**17, moment.size)):
                flat = cells[who[part]] + table.shape[1] * node[part, None]
                gradient = table.reshape(-1, self.points).take(flat, axis=0).reshape(len(flat), -1)
                gradient *= root[part, None]
                by_sigma = -(gradient @ is_threshold) * self.nodes[node[part], 1]
                moment[:-1, :-1] += gradient.T @ gradient
                moment[-1] += np.append(by_sigma @ gradient, by_sigma @ by_sigma)
        moment[:, -1] = moment[-1]
        return moment
