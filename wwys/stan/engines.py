"""Choosing an engine, and running a program on it."""

from pathlib import Path
from typing import Any

from wwys.base.errors import EngineError
from wwys.base.files import PathLike
from wwys.base.progress import log
from wwys.base.text import check_choice
from wwys.stan.draws import Draws
from wwys.stan.interface import Program, Settings, Values, read_program

ENGINES = ("auto", "cmdstan", "embedded")


def choose_engine(engine: str = "auto") -> str:
    """Settle ``auto``: CmdStan where a recent one is installed, or else the embedded engine."""
    check_choice(engine, ENGINES, "engine")
    if engine == "embedded":
        return engine
    from wwys.stan import cmdstan

    if (cmdstan.installed_version() or ()) >= cmdstan.OLDEST:
        return "cmdstan"
    if engine == "auto":
        return "embedded"
    raise EngineError(
        "CmdStan 2.37 or later was not found. Install it (conda install -c conda-forge cmdstan) "
        "and set CMDSTAN to its folder, or use --engine embedded, which needs nothing more."
    )


def load(program: PathLike, data: Values, engine: str = "auto") -> Program:
    """Prepare the Stan file ``program`` with ``data``, to be sampled any number of times.

    If CmdStan cannot build or start it, ``auto`` says so and takes the embedded engine.
    """
    name, source = Path(program).name, read_program(program)
    if choose_engine(engine) == "cmdstan":
        from wwys.stan.cmdstan import CmdStanProgram, UnusableError

        try:
            return CmdStanProgram(name, source, data, retry=engine != "auto")
        except UnusableError as error:
            if engine != "auto":
                raise
            log.warning(
                "%s Using the embedded engine. --engine cmdstan shows the details.",
                str(error).partition("\n")[0],
            )
    from wwys.stan.embedded import EmbeddedProgram

    return EmbeddedProgram(name, source, data)


def sample(program: PathLike, data: Values, *, engine: str = "auto", **settings: Any) -> Draws:
    """Run NUTS once on a Stan file. Other keywords are the fields of :class:`Settings`."""
    chosen = Settings(**settings)
    return load(program, data, engine).sample(chosen)
