"""Progress bars and log lines, both on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

log = logging.getLogger("wwys")


@contextmanager
def progress_bar(description: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Give a function that advances a bar. The bar shows once a step has taken a second.

    It grows if the work outruns ``total``. Setting ``TQDM_DISABLE=1`` turns all bars off.
    """
    with tqdm(desc=description, total=total, unit=f" {unit}", delay=1, mininterval=0.5) as bar:

        def advance(done: int) -> None:
            bar.total = max(bar.total or 0, bar.n + done)
            bar.update(done)

        yield advance
        bar.total = bar.n
