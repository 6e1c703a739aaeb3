"""Newton's method with step halving, for small problems whose Hessian is at hand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats


@dataclass(frozen=True)
class Point:
    """An objective and its derivatives at one place."""

    value: float
    gradient: Floats
    information: Floats
    scores: Floats  #: each respondent's gradient


P = TypeVar("P", bound=Point)


def maximise(
    evaluate: Callable[[Floats], P | None], start: Floats, tolerance: float = 1e-5
) -> tuple[Floats, P]:
    """Climb until the step left is under ``tolerance`` standard errors.

    ``evaluate`` returns ``None`` outside the parameter space.
    """
    where, point = start, evaluate(start)
    for _ in range(200):
        if point is None:
            break
        scale = np.sqrt(np.abs(np.diag(point.information))) + 1e-12
        curvatures, axes = np.linalg.eigh(point.information / np.outer(scale, scale))
        # Where the surface curves the wrong way, its size still gives a sound step uphill.
        step = axes @ (axes.T @ (point.gradient / scale) / np.abs(curvatures).clip(1e-9)) / scale
        if step @ point.gradient < tolerance**2 and curvatures[0] > 0:
            return where, point
        floor = point.value - 1e-12 * abs(point.value)
        for _ in range(40):
            point = evaluate(where + step)
            if point is not None and point.value >= floor:
                break
            step /= 2
        where = where + step
    raise FitError("A model did not converge. Look for an arm or group with very few respondents.")
