"""Estimates with their first-order errors, which can be combined by the delta method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wwys.numerics.arrays import Floats


@dataclass(frozen=True)
class Linear:
    """A vector of estimates, and how it moves with the sample and with the calibration."""

    value: Floats  #: (k,)
    influence: Floats  #: (clusters or respondents, k): what each adds to the error
    sensitivity: Floats  #: (k, the calibration's parameters); no columns if it is taken as known

    def __getitem__(self, entries: slice) -> "Linear":
        return Linear(self.value[entries], self.influence[:, entries], self.sensitivity[entries])


def combine(function: Callable[..., Floats], *parts: Linear) -> Linear:
    """``function`` of the parts' values. The parts must share their rows of influence."""
    stacked = np.concatenate([part.value for part in parts])
    cuts = np.cumsum([len(part.value) for part in parts])[:-1]

    def at(values: Floats) -> Floats:
        return np.ravel(function(*np.split(values, cuts)))

    steps = 1e-5 * np.eye(len(stacked))
    jacobian = np.column_stack([(at(stacked + step) - at(stacked - step)) / 2e-5 for step in steps])
    return Linear(
        at(stacked),
        np.hstack([part.influence for part in parts]) @ jacobian.T,
        jacobian @ np.vstack([part.sensitivity for part in parts]),
    )


@dataclass(frozen=True)
class CalibrationUncertainty:
    """How uncertain the calibration is, and how much of that is due to these respondents."""

    covariance: Floats  #: of its natural vector
    #: (clusters or respondents, parameters): their gradients, if it was fitted to them alone.
    scores: Floats | None = None

    def covariance_of(self, estimate: Linear) -> Floats:
        influence, moves = estimate.influence, estimate.sensitivity
        if not moves.size:
            return influence.T @ influence
        if self.scores is None:
            return influence.T @ influence + moves @ self.covariance @ moves.T
        influence = influence + self.scores @ (self.covariance @ moves.T)
        return influence.T @ influence
