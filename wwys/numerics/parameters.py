"""The parameters of a calibration, their prior, and their unconstrained form.

An *item* is a phrase as one study asked it. The likelihood sees the *full* vector: each item's
slant and thresholds, and then ``sigma``. Items share the entries of the *natural* vector, which
also holds each study's frame: its traits are ``alpha = mean_alpha + stretch * z`` and
``beta = mean_beta + shear * z + noise``. The *free* vector has the natural entries that are
estimated, with logs of threshold gaps and of whatever else must be positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from wwys.numerics.arrays import Bools, Floats, Ints

Kind = Literal["slant", "first", "later", "mean_alpha", "mean_beta", "shear", "scale"]

THRESHOLD_PRIOR_SD = 5.0
PRIOR_SD = 3.0  # of everything else
#: Thresholds that nobody passes, to fill out a scale that is shorter than the longest.
UNREACHED = 30.0 + 8.0 * np.arange(6)


def split(full: Floats, points: int) -> tuple[Floats, float]:
    """The item table (a view) and the last entry, ``sigma``."""
    return full[:-1].reshape(-1, points), float(full[-1])


@dataclass(frozen=True)
class Structure:
    kinds: Sequence[Kind]  #: of each natural entry; a ``later`` threshold follows its predecessor
    held: Floats  #: each natural entry's fixed value, or NaN if it is estimated
    slots: Ints  #: (items, points): where each item's slant and thresholds are
    frames: Ints  #: (items, 4): where its study's mean_alpha, mean_beta, stretch and shear are

    @property
    def points(self) -> int:
        return self.slots.shape[1]

    def of_kind(self, *kinds: Kind) -> Bools:
        return np.isin(self.kinds, kinds)

    @cached_property
    def estimated(self) -> Ints:
        return np.flatnonzero(np.isnan(self.held))

    @cached_property
    def logged(self) -> Floats:
        """1 where the free vector holds a logarithm, and 0 elsewhere."""
        return self.of_kind("later", "scale")[self.estimated].astype(float)

    @cached_property
    def prior_sd(self) -> Floats:
        """Of the zero-mean normal prior on each natural entry. Infinite for one that is held."""
        sd = np.where(self.of_kind("first", "later"), THRESHOLD_PRIOR_SD, PRIOR_SD)
        return np.where(np.isnan(self.held), sd, np.inf)

    @cached_property
    def terms(self) -> Ints:
        """(points - 1, natural): the free entries that each natural one sums, or else -1."""
        terms = np.full((self.points - 1, len(self.held)), -1)
        terms[0, self.estimated] = np.arange(len(self.estimated))
        later = np.flatnonzero(self.of_kind("later") & np.isnan(self.held))
        for m in range(1, self.points - 1):
            terms[m, later] = terms[m - 1, later - 1]
        return terms

    @cached_property
    def _sums(self) -> sparse.csr_array:
        m, natural = np.nonzero(self.terms >= 0)
        shape = (len(self.held), len(self.estimated))
        return sparse.csr_array((np.ones(len(m)), (natural, self.terms[m, natural])), shape=shape)

    @property
    def mirror(self) -> Floats:
        """The signs that swap left and right in the natural vector."""
        return np.where(self.of_kind("slant", "mean_alpha"), -1.0, 1.0)

    def to_free(self, natural: Floats) -> Floats:
        values = (natural - self.of_kind("later") * np.roll(natural, 1))[self.estimated]
        return np.log(values, where=self.logged > 0, out=values.copy())

    def to_natural(self, free: Floats) -> Floats:
        """The natural vector of each free vector along the last axis."""
        # The bounds keep an optimiser's wildest trial steps finite.
        values = np.where(self.logged, np.exp(free.clip(-12, 4)), free)
        sums = (self._sums @ values.reshape(-1, free.shape[-1]).T).T
        return sums.reshape(*free.shape[:-1], -1) + np.nan_to_num(self.held)

    def jacobian(self, free: Floats) -> sparse.csr_array:
        """Derivative of the natural vector (rows) in the free one (columns)."""
        return sparse.csr_array(self._sums * np.exp((free * self.logged).clip(-12, 4)))

    def to_full(self, natural: Floats) -> Floats:
        table = natural[self.slots]
        mean_alpha, mean_beta, stretch, shear = natural[self.frames].T
        table[:, 1:] -= (table[:, 0] * mean_alpha + mean_beta)[:, None]
        table[:, 0] = table[:, 0] * stretch + shear
        return np.append(table, natural[-1])

    def full_jacobian(self, natural: Floats) -> sparse.csr_array:
        """Derivative of the full vector (rows) in the natural one (columns)."""
        at, slant = np.arange(self.slots.size).reshape(self.slots.shape), self.slots[:, :1]
        mean_alpha, mean_beta, stretch, shear = self.frames.T[:, :, None]
        entries: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = [
            (at[:, :1], slant, natural[stretch]),
            (at[:, :1], stretch, natural[slant]),
            (at[:, :1], shear, 1.0),
            (at[:, 1:], self.slots[:, 1:], 1.0),
            (at[:, 1:], slant, -natural[mean_alpha]),
            (at[:, 1:], mean_alpha, -natural[slant]),
            (at[:, 1:], mean_beta, -1.0),
            (at.size, len(natural) - 1, 1.0),
        ]
        parts = zip(*(np.broadcast_arrays(*entry) for entry in entries), strict=True)
        rows, columns, values = (np.concatenate([a.ravel() for a in part]) for part in parts)
        return sparse.csr_array((values, (rows, columns)), shape=(at.size + 1, len(natural)))

    def information(
        self, natural: Floats, full_gradient: Floats, full_information: Floats
    ) -> Floats:
        """Carry minus the Hessian from the full vector to the natural one."""
        slope, gradient = self.full_jacobian(natural), split(full_gradient, self.points)[0]
        bend = np.zeros((len(natural), len(natural)))
        np.add.at(bend, (self.slots[:, 0], self.frames[:, 2]), gradient[:, 0])
        np.add.at(bend, (self.slots[:, 0], self.frames[:, 0]), -gradient[:, 1:].sum(axis=1))
        return slope.T @ full_information @ slope - bend - bend.T
