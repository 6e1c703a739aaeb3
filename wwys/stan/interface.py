"""What both engines take and give."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.resources import STAN
from wwys.stan.draws import Draws

Values = Mapping[str, Any]

MAX_SEED = 2**31 - 1
_INCLUDE = re.compile(r'^[ \t]*#include\s+["<]?([^\s">]+)[">]?', re.MULTILINE)


@dataclass(frozen=True)
class Settings:
    """How to run NUTS. With no warm-up nothing adapts, and ``step_size`` is used as it is."""

    seed: int = 1
    chains: int = 4
    warmup: int = 1000
    draws: int = 1000
    target_accept: float = 0.8
    max_depth: int = 10
    metric: Literal["diag_e", "dense_e", "unit_e"] = "diag_e"
    step_size: float = 1.0
    inits: Sequence[Values] | None = None  #: every parameter's value, for each chain

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if min(self.chains, self.draws, self.max_depth) < 1 or self.warmup < 0:
            raise InputError("chains, draws and max_depth must be 1 or more, and warmup 0 or more.")
        if self.inits is not None and len(self.inits) != self.chains:
            raise InputError(f"inits must hold {self.chains} sets of values, one for each chain.")


class Program(Protocol):
    """A Stan program with its data, ready to run."""

    engine: str
    version: str

    def sample(self, settings: Settings) -> Draws: ...


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED}, not {seed}.")


def read_program(path: PathLike) -> str:
    """A program's source, with its includes written out.

    An include is looked for beside the program, then among wwys's own Stan files.
    """

    def expand(file: Path, within: tuple[Path, ...]) -> str:
        if file.resolve() in within:
            raise InputError(f"{file} includes itself. Remove one of the #include lines.")

        def included(match: re.Match[str]) -> str:
            places = [folder / match[1] for folder in (Path(path).parent, file.parent, STAN)]
            found = next((place for place in places if place.is_file()), places[0])
            return expand(found, (*within, file.resolve()))

        return _INCLUDE.sub(included, read_text(file, "Stan program", 2**22))

    return expand(Path(path), ())
