"""Reading small files, and writing output so that it appears whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import chardet

from wwys.base.errors import InputError

PathLike = str | os.PathLike[str]

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
ENCODING_SAMPLE = 2**22  # bytes


def encoding_of(start: bytes) -> str:
    """The encoding of a text file that begins with these bytes."""
    found = chardet.detect(start, max_bytes=ENCODING_SAMPLE, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def existing_file(path: PathLike, what: str, limit: int) -> Path:
    """``path``, once it is known to be a file of at most ``limit`` bytes."""
    file = Path(path).expanduser()
    if not file.is_file():
        problem = "is a folder" if file.is_dir() else "does not exist"
        raise InputError(f"{file} {problem}. Give the path of the {what}.")
    if file.stat().st_size > limit:
        raise InputError(f"{file} is over {limit // 2**20:,} MB, the limit for a {what}.")
    return file


def read_text(path: PathLike, what: str, limit: int) -> str:
    raw = existing_file(path, what, limit).read_bytes()
    try:
        return raw.decode(encoding_of(raw))
    except UnicodeError:
        raise InputError(f"{path} is not text. Save the {what} as UTF-8.") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_folder(folder: PathLike) -> Path:
    """The folder's full path, once it is known that it could be written to or made."""
    target = Path(folder).expanduser().resolve()
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give a folder to write to.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to. Give another folder.")
    return target


@contextmanager
def staged_folder(
    folder: PathLike, inputs: Iterable[Path] = (), outdated: Iterable[Path] = ()
) -> Iterator[Path]:
    """Give an empty folder whose files move into ``folder`` together when the block ends.

    If the block or a move fails, ``folder`` is left as it was. Of its other files, only the
    ``outdated`` are removed, and none of ``inputs`` is ever replaced.
    """
    target, inputs = check_folder(folder), list(inputs)
    existed = target.exists()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".wwys-", dir=target if existed else target.parent
    ) as work:
        new = Path(work) / "new"
        new.mkdir()
        yield new
        names = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        for name in names:
            check_file(target / name, inputs)
        if target.exists():
            kept = {path.resolve() for path in inputs}
            stale = [name for name in outdated if name not in names and target / name not in kept]
            _move_in(names, stale, new, target, Path(work) / "old")
        else:
            new.rename(target)


@contextmanager
def staged_file(path: PathLike, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a path to write, which becomes ``path`` when the block ends."""
    target = check_file(path, inputs)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".wwys-", dir=target.parent) as work:
        yield Path(work) / target.name
        (Path(work) / target.name).replace(target)


@contextmanager
def staged_files(paths: Sequence[PathLike], inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """Like :func:`staged_file`, for several: none is replaced until all are written."""
    if len({Path(path).expanduser().resolve() for path in paths}) < len(paths):
        raise InputError("Two outputs have the same name. Give each its own.")
    with ExitStack() as stack:
        yield [stack.enter_context(staged_file(path, inputs)) for path in paths]


def check_file(path: PathLike, inputs: Iterable[Path] = ()) -> Path:
    """The file's full path, if writing it would destroy no folder, device or input."""
    target = Path(path).expanduser().resolve()
    check_folder(target.parent)
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a plain file, so it cannot be replaced. Name another.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is an input of this run. Write the output somewhere else.")
    return target


def _move_in(names: list[Path], stale: list[Path], new: Path, target: Path, old: Path) -> None:
    """Set every earlier file aside before any new one goes in, so that runs never mix."""
    moves = [(target / name, old / name) for name in names + stale if (target / name).is_file()]
    moves += [(new / name, target / name) for name in names]
    begun = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.replace(source)
        raise
