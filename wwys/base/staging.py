"""Moving finished files into a folder: all of them or none, even if the run is killed."""

import errno
import json
import os
import secrets
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from wwys.base.files import sha256
from wwys.base.progress import log
from wwys.base.temporary import abandoned, claimed, remove

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PREFIX = ".wwys-"

#: By name within the folder, the hash of the file that is to go there, or None if none is.
Moves = dict[str, str | None]


@dataclass(frozen=True)
class Stage:
    """A hidden folder inside ``folder``, where the files meant for ``folder`` are written."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root.parent

    @property
    def new(self) -> Path:
        """Where to write, laid out as ``folder`` will be."""
        return self.root / "new"

    @property
    def old(self) -> Path:
        """Where the earlier files wait until every new one is in place."""
        return self.root / "old"

    @property
    def journal(self) -> Path:
        """The list of moves. It exists only while they are under way."""
        return self.root / "moves.json"

    def written(self) -> dict[Path, Path]:
        """By the place that each is meant for, the files written so far."""
        files = sorted(path for path in self.new.rglob("*") if path.is_file())
        return {self.folder / file.relative_to(self.new): file for file in files}

    @contextmanager
    def moved_in(self, outdated: Iterable[Path] = ()) -> Iterator[None]:
        """Move the files in and the ``outdated`` out. If that or the block fails, undo it all."""
        moves: Moves = {self._name_of(path): None for path in outdated}
        moves |= {self._name_of(path): sha256(file) for path, file in self.written().items()}
        try:
            self.journal.write_text(json.dumps(moves), encoding="utf-8")
            # Every earlier file is set aside before any new one goes in, so that runs never mix.
            for name in moves:
                if os.path.lexists(self.folder / name):
                    _move(self.folder / name, self.old / name)
            for path, file in self.written().items():
                _move(file, path)
            yield
        except BaseException:
            self.undo(moves)
            raise
        self.journal.unlink()

    def undo(self, moves: Moves) -> None:
        """Put the earlier files back. A file that someone has changed since then stays."""
        for name, digest in moves.items():
            path, new, old = self.folder / name, self.new / name, self.old / name
            has_arrived = not new.exists() and path.is_file() and sha256(path) == digest
            if has_arrived:
                _move(path, new)
            if os.path.lexists(old) and not os.path.lexists(path):
                _move(old, path)
        self.journal.unlink(missing_ok=True)

    def unfinished_moves(self) -> Moves:
        """What the journal of a killed run lists, less anything that leads out of the folder."""
        try:
            moves = dict(json.loads(self.journal.read_bytes()))
            return {name: moves[name] for name in moves if self._stays_inside(name)}
        except (FileNotFoundError, ValueError, TypeError, RecursionError):
            return {}  # no move begins before the journal is whole

    def _stays_inside(self, name: str) -> bool:
        parents = [(home / name).parent for home in (self.folder, self.new, self.old)]
        is_direct = all(parent.resolve() == parent for parent in parents)
        return is_direct and not Path(name).anchor and ".." not in Path(name).parts

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


@contextmanager
def stage_in(folder: Path, output: Path) -> Iterator[Stage]:
    """Give a stage in ``folder``, which is made if need be. A full disk is blamed on ``output``."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    # Not mkdtemp, whose folder only its owner may read: on Windows, moved files keep such rights.
    stage = Stage(folder / f"{_PREFIX}{secrets.token_hex(6)}")
    try:
        stage.new.mkdir(parents=True)
        with claimed(stage.root):
            yield stage
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        mend = "Earlier results are untouched. Make room, or write somewhere else."
        raise OSError(error.errno, f"{os.strerror(error.errno)}. {mend}", str(output)) from None
    finally:
        holds_earlier_results = stage.journal.exists()
        if not holds_earlier_results:
            remove(stage.root)
        for path in missing:
            with suppress(OSError):  # it is removed only if it is still empty
                path.rmdir()


@contextmanager
def turn_in(folders: Sequence[Path]) -> Iterator[None]:
    """Wait until no other run is moving files in these folders, and undo what a killed run began.

    The folders themselves are locked, where the system can, so that no lock file joins the results.
    """
    existing = sorted({folder.resolve() for folder in folders if folder.is_dir()})
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            for folder in existing:
                with suppress(OSError):
                    handle = os.open(folder, os.O_RDONLY)
                    stack.callback(os.close, handle)
                    fcntl.flock(handle, fcntl.LOCK_EX)
        for folder in existing:
            _clear_stages(folder)
        yield


def _clear_stages(folder: Path) -> None:
    for root in abandoned(folder, _PREFIX):
        stage = Stage(root)
        moves = stage.unfinished_moves()
        if moves:
            stage.undo(moves)
            log.info("A run was killed while writing to %s. The earlier files are back.", folder)
        remove(root)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)
