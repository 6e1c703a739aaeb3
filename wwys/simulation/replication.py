"""Running one function over many seeds, on every core."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from wwys.base.progress import progress_bar

T = TypeVar("T")
R = TypeVar("R")


def replicate(
    task: Callable[[T], R], seeds: Sequence[T], description: str, workers: int | None = None
) -> list[R]:
    """``task`` of each seed, in order. The results do not depend on the number of workers."""
    results = []
    with progress_bar(description, len(seeds), "runs") as advance:
        for result in Parallel(workers or -1, return_as="generator")(map(delayed(task), seeds)):
            results.append(result)
            advance(1)
    return results
