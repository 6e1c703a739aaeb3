"""The CmdStan engine, through cmdstanpy. Programs are compiled once, into a user cache."""

import hashlib
import logging
import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cmdstanpy
from filelock import FileLock
from platformdirs import user_cache_path

from wwys.base.errors import EngineError
from wwys.base.progress import log
from wwys.stan.draws import STATISTICS, Draws
from wwys.stan.interface import Settings, Values

OLDEST = (2, 37)
_STANC_OPTIONS = {"O1": True}


def installed_version() -> tuple[int, ...] | None:
    """The version of the CmdStan that cmdstanpy would use, if there is one."""
    with _quiet():
        try:
            cmdstanpy.cmdstan_path()
        except ValueError:
            return None
        return cmdstanpy.cmdstan_version()


def cache_folder() -> Path:
    return Path(os.environ.get("WWYS_CACHE") or user_cache_path("wwys"))


class CmdStanProgram:
    engine = "cmdstan"

    def __init__(self, name: str, source: str, data: Values) -> None:
        self.version = "CmdStan " + ".".join(map(str, installed_version() or ()))
        self._name = name
        with _quiet():
            self._model = cmdstanpy.CmdStanModel(exe_file=_executable(name, source, self.version))
        self._folder = tempfile.TemporaryDirectory(prefix="wwys-")
        self._data = str(Path(self._folder.name) / "data.json")
        cmdstanpy.write_stan_json(self._data, data)

    def sample(self, settings: Settings) -> Draws:
        with _quiet(), tempfile.TemporaryDirectory(dir=self._folder.name) as output:
            try:
                fit = self._model.sample(
                    self._data,
                    seed=settings.seed,
                    chains=settings.chains,
                    iter_warmup=settings.warmup,
                    iter_sampling=settings.draws,
                    adapt_delta=settings.target_accept if settings.warmup else None,
                    max_treedepth=settings.max_depth,
                    metric=settings.metric,
                    step_size=settings.step_size,
                    adapt_engaged=settings.warmup > 0,
                    inits=None if settings.inits is None else list(settings.inits),
                    output_dir=output,
                    show_progress=False,
                )
            except (RuntimeError, ValueError) as error:
                raise EngineError(f"Stan could not sample {self._name}:\n{error}") from None
            table = fit.draws().swapaxes(0, 1)
            statistics = fit.method_variables()
            return Draws(
                {name: v.extract_reshape(table) for name, v in fit.metadata.stan_vars.items()},
                {ours: statistics[stan].T for stan, ours in STATISTICS.items()},
            )


def _executable(name: str, source: str, version: str) -> Path:
    """The compiled program, built now if the cache lacks it."""
    home = Path(cmdstanpy.cmdstan_path())
    flags = home / "make" / "local"
    recipe = [source, _STANC_OPTIONS, flags.exists() and flags.read_bytes(), version, home]
    key = hashlib.sha256(repr([*recipe, platform.machine()]).encode()).hexdigest()[:24]
    cache = cache_folder()
    executable = cache / f"program-{key}{'.exe' if os.name == 'nt' else ''}"
    if executable.exists():
        return executable
    cache.mkdir(parents=True, exist_ok=True)
    # One lock for all programs: a first build also writes to CmdStan's own folder.
    with FileLock(cache / "build.lock"), tempfile.TemporaryDirectory(dir=cache) as build:
        if not executable.exists():
            log.info("Compiling %s with %s. This happens once.", name, version)
            file = Path(build) / "program.stan"
            file.write_text(source, encoding="utf-8")
            try:
                built = cmdstanpy.compile_stan_file(file, stanc_options=dict(_STANC_OPTIONS))
            except (RuntimeError, ValueError) as error:
                raise EngineError(
                    f"CmdStan could not compile {name}:\n{str(error)[-2000:]}\n"
                    "If the C++ compiler is at fault, --engine embedded needs none."
                ) from None
            Path(built).replace(executable)
    return executable


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence cmdstanpy's commentary. Its failures arrive as exceptions, with their output."""
    logger = logging.getLogger("cmdstanpy")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
