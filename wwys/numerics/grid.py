"""Respondents' likelihoods on a grid of traits, with the phrases held fixed."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wwys.numerics import wordsticks
from wwys.numerics.arrays import Floats, Ints, row_blocks

KEPT_ELEMENTS = 2**22  # up to this many log likelihoods are kept between passes

#: Rows, their one-hot answers, their posterior weights at the nodes, and their log likelihoods.
Block = tuple[slice, sparse.csr_array, Floats, Floats]


class GridLikelihood:
    def __init__(self, answers: Ints, phrases: Floats, nodes: Floats, area: float) -> None:
        """``area`` is what one node stands for."""
        self.answers, self.phrases, self.nodes, self.area = answers, phrases, nodes, area
        self.table = wordsticks.log_probabilities(phrases, nodes).reshape(-1, len(nodes))
        chosen = wordsticks.one_hot(answers, phrases.shape[1])
        self._blocks = [(rows, chosen[rows]) for rows in row_blocks(len(answers), len(nodes))]
        small = len(answers) * len(nodes) <= KEPT_ELEMENTS
        self._kept = [part @ self.table for _, part in self._blocks] if small else None

    def blocks(self) -> Iterator[tuple[slice, sparse.csr_array, Floats]]:
        """Rows, their one-hot answers, and their log likelihoods, which must not be changed."""
        for i, (rows, chosen) in enumerate(self._blocks):
            yield rows, chosen, self._kept[i] if self._kept else chosen @ self.table

    def sensitivity(
        self, posteriors: Iterator[Block], loadings: Floats, features: Floats
    ) -> Floats:
        """How sums of posterior expectations move with the calibration's natural vector.

        Sum ``r`` is that of ``loadings[r, i] @ features[node]`` over respondents ``i``.
        """
        counts = np.zeros((len(loadings), *self.table.shape))
        for rows, chosen, weights, _ in posteriors:
            by_cell, expected = chosen.T.tocsr(), weights @ features
            for total, loading in zip(counts, loadings[:, rows], strict=True):
                centred = loading @ features.T
                centred -= (loading * expected).sum(axis=1, keepdims=True)
                centred *= weights
                total += by_cell @ centred
        table = wordsticks.derivatives(self.phrases, self.nodes)
        moves = np.einsum(
            "rjkq,jkpq->rjp", counts.reshape(-1, *table.shape[:2], len(self.nodes)), table
        )
        # sigma is in the calibration's prior for respondents, which these models replace.
        return np.pad(moves.reshape(len(loadings), -1), [(0, 0), (0, 1)])


def by_cell(chosen: sparse.csr_array, cells: range) -> Iterator[tuple[int, Ints]]:
    """Each of these columns of the one-hot answers that anyone chose, with the rows that did."""
    columns = chosen.tocsc()
    for cell in cells:
        if len(who := columns.indices[columns.indptr[cell] : columns.indptr[cell + 1]]):
            yield cell, who
