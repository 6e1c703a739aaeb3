"""Estimates with their first-order errors, which can be combined by the delta method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wwys.numerics.arrays import Floats

STEP = 1e-5


@dataclass(frozen=True)
class Linear:
    """A vector of estimates, and how it moves with the sample and with the calibration."""

    value: Floats  #: (k,)
    influence: Floats  #: (clusters or respondents, k): what each adds to the error
    sensitivity: Floats  #: (k, the calibration's parameters); no columns if it is taken as known

    def __getitem__(self, entries: slice) -> "Linear":
        return Linear(self.value[entries], self.influence[:, entries], self.sensitivity[entries])

    def covariance(self, calibration: Floats) -> Floats:
        """The (k, k) covariance of the estimates, given that of the calibration's parameters.

        The two errors are added as if independent. On the control's axes they nearly are, even
        when the calibration was fitted to the same respondents: docs/evidence.md has the figures.
        """
        from_sample = self.influence.T @ self.influence
        from_calibration = self.sensitivity @ calibration @ self.sensitivity.T
        return from_sample + from_calibration


def derivatives(function: Callable[[Floats], Floats], at: Floats) -> Floats:
    """The Jacobian (outputs, inputs) of a smooth function, by central differences."""
    steps = STEP * np.eye(len(at))
    changes = [function(at + step) - function(at - step) for step in steps]
    return np.column_stack(changes) / (2 * STEP)


def combine(function: Callable[..., Floats], *parts: Linear) -> Linear:
    """``function`` of the parts' values. The parts must share their rows of influence."""
    stacked = np.concatenate([part.value for part in parts])
    cuts = np.cumsum([len(part.value) for part in parts])[:-1]

    def at(values: Floats) -> Floats:
        return np.ravel(function(*np.split(values, cuts)))

    jacobian = derivatives(at, stacked)
    return Linear(
        at(stacked),
        np.hstack([part.influence for part in parts]) @ jacobian.T,
        jacobian @ np.vstack([part.sensitivity for part in parts]),
    )
