"""What ``run.json`` records, so that a result can be traced and repeated."""

import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from wwys.base.files import sha256
from wwys.base.version import __version__

_LIBRARIES = ("numpy", "scipy", "pandas", "statsmodels", "cmdstanpy", "stanli")


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"wwys": __version__, "python": platform.python_version()} | libraries


def describe_input(path: Path | None, digest: str | None = None) -> dict[str, str | None]:
    """A file's name, without its folder, and its hash; or ``digest``, for what was in memory."""
    return {"file": path.name, "sha256": sha256(path)} if path else {"file": None, "sha256": digest}


class Stopwatch:
    """Elapsed seconds, by step."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - began, 3)
