"""Array types, and how array work is cut up."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
R = TypeVar("R")

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def row_blocks(rows: int, width: int, elements: int = 2**17) -> Iterator[slice]:
    """Cut ``rows`` into slices of about ``elements`` entries, by default a CPU cache's worth."""
    step = max(1, elements // max(1, width))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))


def one_thread(function: Callable[P, R]) -> Callable[P, R]:
    """Run ``function`` with BLAS on one thread.

    Blocks this small gain nothing from more, and sums then round the same way whatever the number
    of cores, which a seeded Markov chain needs.
    """

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with _blas().limit(limits=1):
            return function(*args, **kwargs)

    return wrapper


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
