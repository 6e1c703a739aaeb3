"""The CmdStan engine, through cmdstanpy. Programs are compiled once, into a user cache."""

import hashlib
import logging
import os
import platform
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cmdstanpy
from filelock import FileLock
from platformdirs import user_cache_path

from wwys.base.errors import EngineError, InputError
from wwys.base.output import needing_temporary_room, replacing
from wwys.base.progress import log
from wwys.base.temporary import temporary_folder
from wwys.stan.draws import STATISTICS, Draws
from wwys.stan.interface import Settings, Values

OLDEST = (2, 37)
_STANC_OPTIONS = {"O1": True}
_failures: dict[Path, str] = {}  # by executable, so that ``auto`` tries a failing build only once


class UnusableError(EngineError):
    """CmdStan cannot build or start a program. The first line of the message says why."""


def installed_version() -> tuple[int, ...] | None:
    """The version of the CmdStan that cmdstanpy would use, if there is one."""
    with _quiet():
        try:
            cmdstanpy.cmdstan_path()
        except ValueError:
            return None
        return cmdstanpy.cmdstan_version()


def cache_folder() -> Path:
    return Path(os.environ.get("WWYS_CACHE") or user_cache_path("wwys")).expanduser().absolute()


class CmdStanProgram:
    engine = "cmdstan"

    def __init__(self, name: str, source: str, data: Values, retry: bool = True) -> None:
        self.version = "CmdStan " + ".".join(map(str, installed_version() or ()))
        self._name = name
        executable = _cached(source, self.version)
        if not os.path.exists(executable):  # noqa: PTH110 (Path.exists raises in a closed folder)
            if executable in _failures and not retry:
                raise UnusableError(_failures[executable])
            try:
                _build(name, source, self.version, executable)
            except UnusableError as error:
                _failures[executable] = str(error)
                raise
        try:
            with _quiet():
                self._model = cmdstanpy.CmdStanModel(exe_file=executable)
                self._model.exe_info()
        except (OSError, RuntimeError, ValueError) as error:
            raise UnusableError(
                f"{executable} does not run. Delete it, and it will be compiled again.\n{error}"
            ) from None
        lifetime = ExitStack()  # the folder lasts as long as this program does
        weakref.finalize(self, lifetime.close)
        self._folder = lifetime.enter_context(temporary_folder())
        self._data = str(self._folder / "data.json")
        with needing_temporary_room():
            cmdstanpy.write_stan_json(self._data, data)

    def sample(self, settings: Settings) -> Draws:
        # After Ctrl-C, a chain may still be writing while its folder is removed.
        scratch = tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True)
        with _quiet(), scratch as output:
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
                    refresh=1,  # if we are killed, a chain's next line of output ends it
                )
            except (RuntimeError, ValueError) as error:
                raise EngineError(f"Stan could not sample {self._name}:\n{error}") from None
            table = fit.draws().swapaxes(0, 1)
            statistics = fit.method_variables()
            return Draws(
                {name: v.extract_reshape(table) for name, v in fit.metadata.stan_vars.items()},
                {ours: statistics[stan].T for stan, ours in STATISTICS.items()},
            )


def _cached(source: str, version: str) -> Path:
    """Where the compiled program belongs."""
    home = Path(cmdstanpy.cmdstan_path())
    flags = home / "make" / "local"
    recipe = [source, _STANC_OPTIONS, flags.exists() and flags.read_bytes(), version, home]
    key = hashlib.sha256(repr([*recipe, platform.machine()]).encode()).hexdigest()[:24]
    return cache_folder() / f"program-{key}{'.exe' if os.name == 'nt' else ''}"


def _build(name: str, source: str, version: str, executable: Path) -> None:
    """Compile away from the cache, whose path may hold characters that make cannot take."""
    cache = executable.parent
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # One lock for all programs: a first build also writes to CmdStan's own folder.
        with FileLock(cache / "build.lock"), temporary_folder() as build:
            if not executable.exists():
                log.info("Compiling %s with %s. This happens once.", name, version)
                built = _compile(name, source, build)
                with replacing(executable) as staged:
                    shutil.copy(built, staged)
    except (OSError, InputError) as error:
        raise UnusableError(
            f"The compiled program cannot be kept in {cache}. Set WWYS_CACHE to a folder that can "
            f"be written to.\n{error}\n--engine embedded needs no cache."
        ) from None


def _compile(name: str, source: str, folder: Path) -> str:
    file = folder / "program.stan"
    file.write_text(source, encoding="utf-8")
    try:
        with _quiet():
            return cmdstanpy.compile_stan_file(file, stanc_options=dict(_STANC_OPTIONS))
    except (RuntimeError, ValueError) as error:
        raise UnusableError(
            f"CmdStan could not compile {name}.\n{str(error)[-2000:]}\n"
            "If the C++ compiler is at fault, --engine embedded needs none."
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence cmdstanpy's commentary. Its failures arrive as exceptions, with their output."""
    logger = logging.getLogger("cmdstanpy")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
