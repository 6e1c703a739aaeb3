"""One function over many inputs: on threads, on processes or on Dask, always in order."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from wwys.base.errors import InputError, WwysError, missing_extra
from wwys.base.progress import progress_bar

T = TypeVar("T")
R = TypeVar("R")

# Otherwise glibc hands each run's arrays back to the system, and the next run pays to get them.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int

    def map(self, task: Callable[[T], R], inputs: Iterable[T]) -> Iterator[R]:
        """Inputs are taken only a little ahead of the results, so memory stays bounded."""
        running: deque[Future[R]] = deque()
        for item in inputs:
            running.append(self.executor.submit(task, item))
            if len(running) > self.count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def workers(
    scheduler: str | None = None, processes: bool = False, count: int | None = None
) -> Iterator[Workers]:
    """Dask's at ``scheduler``, or else this machine's.

    Threads suit tasks that live in NumPy or Arrow.
    """
    count = count or cores()
    if scheduler:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise missing_extra("distributed", "dask") from None
        try:
            client = Client(scheduler, timeout=10, set_as_default=False)
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler with a worker answers at {scheduler}: {error}"
            ) from None
        with client:
            yield Workers(client.get_executor(pure=False), 2 * sum(client.nthreads().values()))
    elif processes and count > 1:
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(
            count, initializer=follow_parent, initargs=[os.getpid()], env=_KEEP_MEMORY
        )
        try:
            yield Workers(pool, 2 * count)
        except BrokenExecutor as error:
            raise WwysError(
                "A worker process died, as a rule for want of memory. Free some, and run again."
            ) from error
        finally:
            pool.shutdown(kill_workers=True)
    else:
        threads = ThreadPoolExecutor(min(count, 8))
        try:
            yield Workers(threads, min(count, 8))
        finally:
            threads.shutdown(cancel_futures=True)


def follow_parent(parent: int) -> None:
    """In a worker process: leave Ctrl-C to the parent, and exit if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _each(task: Callable[[T], R], seeds: Sequence[T]) -> list[R]:
    return [task(seed) for seed in seeds]


def replicate(
    task: Callable[[T], R],
    seeds: Sequence[T],
    description: str,
    count: int | None = None,
    scheduler: str | None = None,
) -> list[R]:
    """``task`` of each seed, in order. The results do not depend on where they were computed."""
    results: list[R] = []
    count = 1 if len(seeds) < 50 else count  # starting processes would take longer
    with (
        workers(scheduler, True, count) as pool,
        progress_bar(description, len(seeds), "runs") as advance,
    ):
        for batch in pool.map(
            partial(_each, task), (seeds[i : i + 10] for i in range(0, len(seeds), 10))
        ):
            results += batch
            advance(len(batch))
    return results
