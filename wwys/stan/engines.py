"""Choosing an engine, and running a program on it."""

from pathlib import Path
from typing import Any

from wwys.base.errors import EngineError
from wwys.base.files import PathLike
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
    """Prepare the Stan file ``program`` with ``data``, to be sampled any number of times."""
    name, source = Path(program).name, read_program(program)
    if choose_engine(engine) == "cmdstan":
        from wwys.stan.cmdstan import CmdStanProgram

        return CmdStanProgram(name, source, data)
    from wwys.stan.embedded import EmbeddedProgram

    return EmbeddedProgram(name, source, data)


def sample(program: PathLike, data: Values, *, engine: str = "auto", **settings: Any) -> Draws:
    """Run NUTS once on a Stan file. Other keywords are the fields of :class:`Settings`."""
    chosen = Settings(**settings)
    return load(program, data, engine).sample(chosen)
