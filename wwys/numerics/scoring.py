"""Stage two by quadrature: each respondent's posterior, with the phrases held fixed."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from wwys.base.parallel import cores
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.quadrature import hexagonal_grid, posteriors, sharpness
from wwys.numerics.wordsticks import log_probabilities, one_hot

GRID_RADIUS = 6.0
GRID_SPACING = 1.8  # at most, in s.d. of the narrowest posterior that the phrases allow
COARSEST_SPACING = 0.6
REFINEMENT = 1.15  # ratio between one grid's spacing and the next


@dataclass(frozen=True)
class TraitPosteriors:
    """Posterior moments of (alpha, beta), a row for each respondent."""

    mean: Floats  #: (respondents, 2)
    sd: Floats  #: (respondents, 2)
    correlation: Floats  #: (respondents,)

    def __getitem__(self, rows: Ints) -> "TraitPosteriors":
        return TraitPosteriors(self.mean[rows], self.sd[rows], self.correlation[rows])


def score_respondents(
    answers: Ints,
    phrases: Floats,
    sigma: float,
    advance: Callable[[int], object] = int,
    rough: bool = False,
) -> TraitPosteriors:
    """Integrate each posterior on a grid chosen from that respondent's answers alone.

    ``advance`` is told how many more respondents are done. ``rough`` scores take half the time, and
    are good only as the start of a latent regression.
    """
    needed = (1.5 if rough else 1) * GRID_SPACING / np.sqrt(1 + sharpness(answers, phrases, sigma))
    levels = np.ceil(np.log(COARSEST_SPACING / needed) / np.log(REFINEMENT)).clip(0)
    moments = np.empty((len(answers), 5))
    with ThreadPoolExecutor(cores()) as pool:
        for level in np.unique(levels):
            integrate = _integrator(phrases, sigma, COARSEST_SPACING / REFINEMENT**level)
            members = np.flatnonzero(levels == level)
            batches = [members[rows] for rows in row_blocks(len(members), len(phrases))]
            results = pool.map(integrate, (answers[batch] for batch in batches))
            for batch, result in zip(batches, results, strict=True):
                moments[batch] = result
                advance(len(batch))
    mean = moments[:, :2]
    sd = np.sqrt(moments[:, 2:4] - mean**2)
    return TraitPosteriors(mean, sd, (moments[:, 4] - mean.prod(axis=1)) / sd.prod(axis=1))


def _integrator(phrases: Floats, sigma: float, spacing: float) -> Callable[[Ints], Floats]:
    nodes = hexagonal_grid(spacing, GRID_RADIUS)
    traits = nodes * [1, sigma]
    table = log_probabilities(phrases, traits)
    powers = np.column_stack([traits, traits**2, traits.prod(axis=1)])

    def integrate(answers: Ints) -> Floats:
        blocks = posteriors(one_hot(answers, phrases.shape[1]), table, nodes, 2**19)
        return np.concatenate([weights @ powers for _, weights, _ in blocks])

    return integrate


def reliability(mean: Floats, sd: Floats) -> Floats:
    """The share of each trait's variance that the scores carry (empirical reliability)."""
    signal = mean.var(axis=0)
    return signal / (signal + (sd**2).mean(axis=0))
