"""Running one function over many seeds, on every core."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from wwys.base.progress import progress_bar

T = TypeVar("T")
R = TypeVar("R")


def replicate(
    task: Callable[[T], R], seeds: Sequence[T], description: str, workers: int | None = None
) -> list[R]:
    """``task`` of each seed, in order. The results do not depend on the number of workers."""
    results = []
    context = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(workers or os.cpu_count(), context) as pool,
        progress_bar(description, len(seeds), "runs") as advance,
    ):
        for result in pool.map(task, seeds, chunksize=5):
            results.append(result)
            advance(1)
    return results
