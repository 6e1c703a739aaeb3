"""Writing output so that it appears whole or not at all."""

import errno
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wwys.base.errors import InputError
from wwys.base.files import PathLike

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
    ``outdated`` are removed, and none of ``inputs`` is ever replaced. Runs into one folder
    take turns to move their files, and ``outdated`` is read only when this one's turn has come.
    """
    target, inputs = check_folder(folder), list(inputs)
    with _workspace(target if target.exists() else target.parent, target) as work:
        new = work / "new"
        new.mkdir()
        yield new
        names = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        for name in names:
            check_file(target / name, inputs)
        if not target.exists():
            with suppress(OSError):  # another run may have just made the folder
                new.rename(target)
                return
            target.mkdir(exist_ok=True)
        kept = {path.resolve() for path in inputs}
        with _turn(target):
            stale = [name for name in outdated if name not in names and target / name not in kept]
            _move_in(names, stale, new, target, work / "old")


@contextmanager
def staged_file(path: PathLike, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a path to write, which becomes ``path`` when the block ends."""
    with staged_files([path], inputs) as (file,):
        yield file


@contextmanager
def staged_files(paths: Sequence[PathLike], inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """Like :func:`staged_file`, for several: none is replaced until all are written."""
    inputs = list(inputs)
    targets = [check_file(path, inputs) for path in paths]
    if len(set(targets)) < len(targets):
        raise InputError("Two outputs have the same name. Give each its own.")
    with ExitStack() as stack:
        files = [stack.enter_context(_workspace(t.parent, t)) / t.name for t in targets]
        yield list(files)
        with _turn(targets[0].parent):
            for file, target in zip(files, targets, strict=True):
                file.replace(target)


def check_file(path: PathLike, inputs: Iterable[Path] = ()) -> Path:
    """The file's full path, if writing it would destroy no folder, device or input."""
    target = Path(path).expanduser().resolve()
    check_folder(target.parent)
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a plain file, so it cannot be replaced. Name another.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is an input of this run. Write the output somewhere else.")
    return target


@contextmanager
def needing_temporary_room() -> Iterator[None]:
    """For writes to the temporary folder, which is often on another disk than the results."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise InputError(
            f"{tempfile.gettempdir()}: {os.strerror(error.errno)}. Make room there, or set TMPDIR "
            "to a folder that has some."
        ) from None


@contextmanager
def _workspace(folder: Path, target: Path) -> Iterator[Path]:
    """A hidden folder in ``folder``. A full disk is reported by the name of ``target``."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".wwys-", dir=folder) as work:
            yield Path(work)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        mend = "Earlier results are untouched. Make room, or write somewhere else."
        raise OSError(error.errno, f"{os.strerror(error.errno)}. {mend}", str(target)) from None


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Lock the folder itself where the system can, so that no lock file joins the results."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield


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
