"""The one rule that splits people into left and right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wwys.numerics.arrays import Floats


@dataclass(frozen=True)
class Split:
    """Where labels or scores divide, and what the two groups can truly be called."""

    centre: float
    names: tuple[str, str]  #: of those below the centre, and of those above it

    def signs(self, leaning: ArrayLike) -> Floats:
        """-1 below the centre and 1 above it. NaN for the unknown, and for those at the centre."""
        signs = np.sign(np.asarray(leaning, dtype=float) - self.centre)
        return np.where(signs == 0, np.nan, signs)

    def groups(self, leaning: ArrayLike) -> NDArray[np.str_]:
        """The name of each one's group, or ``""`` for those in neither."""
        signs = self.signs(leaning)
        return np.select([signs < 0, signs > 0], self.names, "")


def split_of(leaning: ArrayLike) -> Split:
    """Return the split for everyone's labels (-1 for left, 1 for right) or scores.

    Labels, and scores of both signs, divide at zero, however many people are on each side. Other
    numbers do not say where the political centre is. They divide at their mean, and the groups are
    not called left and right.

    >>> split_of([1, 1, 1]).groups([1, 1, 1]).tolist()
    ['right', 'right', 'right']
    >>> split_of([1, 2, 3]).groups([1, 2, 3]).tolist()
    ['lower scores', '', 'higher scores']
    """
    values = np.asarray(leaning, dtype=float)
    known = values[~np.isnan(values)]
    are_labels = np.isin(known, (-1, 1)).all()
    if are_labels or known.min() < 0 < known.max():
        return Split(0.0, ("left", "right"))
    return Split(float(known.mean()), ("lower scores", "higher scores"))
