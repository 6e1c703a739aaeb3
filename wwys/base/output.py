"""The one rule for output: a command replaces only what wwys wrote and nobody has changed.

A command describes its files as :class:`Outputs`, calls ``check()`` before its work, and writes
within ``staged()``. ``record.py`` remembers what was written, and ``staging.py`` moves it in.
"""

import glob
import os
import stat
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wwys.base.errors import InputError
from wwys.base.files import PathLike, sha256
from wwys.base.progress import log
from wwys.base.record import RECORD, Entry, read_record, seen_from, side_file, write_record
from wwys.base.staging import NO_ROOM, Stage, stage_in, turn_in
from wwys.base.temporary import clear_temporary_folders, is_this_users
from wwys.base.unrecorded import recognise

_MOST_NAMED = 12  # files, in one message


@dataclass(frozen=True)
class Staged:
    """Where a command writes its files, before they all move into place."""

    folder: Path  #: stands in for the folder of the main output
    file: Path  #: stands in for the main output
    stages: dict[Path, Stage]  #: by the folder that each serves

    def beside(self, ending: str) -> Path:
        """What stands in for the side file with this ending."""
        return side_file(self.file, ending)

    def path_for(self, other: PathLike) -> Path:
        """What stands in for one of the ``others``."""
        path = full_path(other)
        return self.stages[path.parent].new / path.name


@dataclass(frozen=True)
class Outputs:
    """The files that one run of a command writes. Make one with ``of_file`` or ``of_folder``.

    Examples
    --------
    >>> outputs = Outputs.of_file("power", "power.csv", [".png"])
    >>> outputs.check()  # doctest: +SKIP
    >>> with outputs.staged() as staged:  # doctest: +SKIP
    ...     staged.file.write_text("n,power")
    """

    command: str
    main: Path
    #: The files that the run may write along with the main one, and that do not outlive it.
    sides: tuple[Path, ...]
    #: Files that stand on their own, such as those named by a further option.
    others: tuple[Path, ...]
    #: Glob patterns, from the main file's folder, for the side files of any earlier run.
    earlier: tuple[str, ...]
    #: What the run reads, which it never replaces.
    inputs: tuple[Path, ...]
    overwrite: bool
    label: Path  #: the file or folder that the user named

    @classmethod
    def of_file(
        cls,
        command: str,
        path: PathLike,
        endings: Sequence[str] = (),
        *,
        others: Iterable[PathLike] = (),
        inputs: Iterable[Path | None] = (),
        overwrite: bool = False,
    ) -> "Outputs":
        """The outputs ``NAME.csv`` and, for an ending such as ``.png``, ``NAME.png``."""
        main = full_path(path)
        stem = glob.escape(side_file(main, ".").name)
        return cls(
            command=command,
            main=main,
            sides=tuple(side_file(main, ending) for ending in endings),
            others=tuple(map(full_path, others)),
            earlier=tuple(stem + ending for ending in ("png", "html", "*.csv")),
            inputs=_given(inputs),
            overwrite=overwrite,
            label=main,
        )

    @classmethod
    def of_folder(
        cls,
        command: str,
        folder: PathLike,
        names: Sequence[str],
        *,
        others: Sequence[str] = (),
        earlier: Sequence[str] = (),
        inputs: Iterable[Path | None] = (),
        overwrite: bool = False,
    ) -> "Outputs":
        """The outputs of these ``names`` in a folder, of which the first is the main one."""
        home = check_folder(folder)
        return cls(
            command=command,
            main=home / names[0],
            sides=tuple(home / name for name in names[1:]),
            others=tuple(home / name for name in others),
            earlier=tuple(earlier),
            inputs=_given(inputs),
            overwrite=overwrite,
            label=home,
        )

    @property
    def paths(self) -> list[Path]:
        return [self.main, *self.sides, *self.others]

    def check(self) -> None:
        """Stop now, before any work, if writing these files could destroy something."""
        clear_temporary_folders()
        self._refuse_impossible(self.paths)
        with turn_in(self._folders()):
            known = self._known(self.paths)
            self._refuse_loss([*self.paths, *self._earlier_sides(known)], known)

    @contextmanager
    def staged(self) -> Iterator[Staged]:
        """Give a place to write. When the block ends, the rule is applied and the files move in.

        If the block, the rule or a move fails, everything is left as it was.
        """
        self._refuse_impossible(self.paths)
        home = self.main.parent
        homes = {home: self.label}
        if self.label != home:  # the user named each file, so each may be on a disk of its own
            homes = {path.parent: path for path in [*self.others, self.main]}
        with ExitStack() as stack:
            stages = {
                folder: stack.enter_context(stage_in(folder, label))
                for folder, label in homes.items()
            }
            yield Staged(stages[home].new, stages[home].new / self.main.name, stages)
            with turn_in(self._folders()):
                self._move_in(stages)

    def _move_in(self, stages: dict[Path, Stage]) -> None:
        written = {
            path: file for stage in stages.values() for path, file in stage.written().items()
        }
        self._refuse_impossible(list(written))
        known = self._known(list(written))
        outdated = [path for path in self._earlier_sides(known) if path not in written]
        # Someone's file that already holds the new bytes is simply left alone.
        alike = [
            path
            for path, file in written.items()
            if _same_bytes(path, file) and not self._is_ours(path, known)
        ]
        replaced = [path for path in written if path not in alike]
        self._refuse_loss([*replaced, *outdated], known)

        entries = {path: entry for path, entry in known.items() if path not in outdated}
        self._keep_a_copy([*replaced, *outdated], known, stages[self.main.parent])
        # A plan is left out of the record: it may be registered, so it is the user's at once.
        if self.command != "plan":
            entries |= {path: self._entry(path, sha256(file)) for path, file in written.items()}
            for folder in {path.parent for path in [*written, *outdated]}:
                stage = stages.get(folder, stages[self.main.parent])
                _stage_record(folder, entries, stage)
        for path in alike:
            written[path].unlink()
        with ExitStack() as stack:
            for folder, stage in stages.items():
                stack.enter_context(stage.moved_in(outdated if folder == self.main.parent else ()))

    def _keep_a_copy(self, paths: Sequence[Path], known: dict[Path, Entry], stage: Stage) -> None:
        """Not every edit to a file of 0.1.0 can be seen, so those are zipped before they go."""
        recorded = {path for folder in self._folders() for path in read_record(folder)}
        unrecorded = [path for path in paths if path in known and path not in recorded]
        if self.overwrite or not unrecorded:
            return
        name = f".{self.main.name}.{time.strftime('%Y%m%d-%H%M%S')}.zip"
        with zipfile.ZipFile(
            stage.new / name, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as archive:
            for path in unrecorded:
                inside = path.is_relative_to(stage.folder)
                archive.write(path, path.relative_to(stage.folder) if inside else path.name)
        log.info("The files that wwys 0.1.0 wrote here are kept in %s.", stage.folder / name)

    def _folders(self) -> list[Path]:
        earlier = [self.main.parent / pattern for pattern in self.earlier]
        return sorted({path.parent for path in [*self.paths, *earlier]})

    def _known(self, paths: Sequence[Path]) -> dict[Path, Entry]:
        """What wwys is known to have written in the folders that this run touches."""
        recorded: dict[Path, Entry] = {}
        for folder in {*self._folders(), *(path.parent for path in paths)}:
            recorded |= read_record(folder)
        if all(path in recorded or not path.exists() for path in paths):
            return recorded
        found = recognise(self.command, self.main, self.others)
        recognised = {
            path: self._entry(path, sha256(path) if unchanged else "")
            for path, unchanged in found.items()
        }
        return recognised | recorded

    def _entry(self, path: Path, digest: str) -> Entry:
        stands_alone = path == self.main or path in self.others
        return Entry(self.command, digest, None if stands_alone else seen_from(path, self.main))

    def _earlier_sides(self, known: dict[Path, Entry]) -> list[Path]:
        """The side files of the last run to write this main output. None lies beyond a link."""
        named = {path for pattern in self.earlier for path in self.main.parent.glob(pattern)}
        return [
            path
            for path in sorted(named & known.keys())
            if known[path].side_of == seen_from(path, self.main)
            and path.parent.resolve() == path.parent
            and not _is_among(path, self.inputs)
        ]

    def _is_ours(self, path: Path, known: dict[Path, Entry]) -> bool:
        if path not in known:
            return False
        # The study that init writes is the user's to field, as far as other commands go.
        is_users_study = known[path].command == "init" and self.command != "init"
        return not is_users_study and known[path].describes(path)

    def _refuse_impossible(self, paths: Sequence[Path]) -> None:
        """Stop at what not even ``overwrite`` allows."""
        if len(set(paths)) < len(paths):
            raise InputError("Two outputs have the same name. Give each its own.")
        for path in paths:
            _check_file(path)
            if _is_among(path, self.inputs):
                raise InputError(
                    f"{path} is an input of this run. Write the output somewhere else."
                )

    def _refuse_loss(self, paths: Sequence[Path], known: dict[Path, Entry]) -> None:
        if self.overwrite:
            return
        present = [path for path in dict.fromkeys(paths) if os.path.lexists(path)]
        at_risk = [path for path in present if not self._is_ours(path, known)]
        if at_risk:
            raise InputError(self._warning(at_risk))

    def _warning(self, at_risk: Sequence[Path]) -> str:
        named = ", ".join(map(str, at_risk[:_MOST_NAMED]))
        if len(at_risk) > _MOST_NAMED:
            named += f" and {len(at_risk) - _MOST_NAMED} more"
        them = "it" if len(at_risk) == 1 else "them"
        why = f"You may have made or changed {them}"
        if self.command == "plan":
            why = "It differs from the new plan, and may be the one that was registered"
        return (
            f"{named} would be lost. {why}. Move {them}, write somewhere else, or give "
            f"--overwrite (in Python, overwrite=True) to let {them} go."
        )


def check_overwrite(out: PathLike | None, overwrite: bool) -> None:
    """Refuse ``overwrite`` where nothing is to be written."""
    if overwrite and out is None:
        raise InputError("Nothing is written without --out, so --overwrite has no use. Give --out.")


def full_path(path: PathLike) -> Path:
    """Where a path that the user gave leads, through any links."""
    return Path(path).expanduser().resolve()


def check_folder(folder: PathLike) -> Path:
    """The folder's full path, once it is known that it could be written to or made."""
    target = full_path(folder)
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give a folder to write to.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to. Give another folder.")
    return target


def restore_folder(folder: PathLike) -> None:
    """Put back the earlier results in a folder, if a run was killed while replacing them."""
    with turn_in([check_folder(folder)]):
        return


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a path to write, which then takes the place of ``path``, whoever wrote that.

    This is for a file that the user asked to have edited, and for the cache of programs.
    """
    target = full_path(path)
    _check_file(target)
    with stage_in(target.parent, target) as stage:
        yield stage.new / target.name
        with turn_in([target.parent]):
            (stage.new / target.name).replace(target)


@contextmanager
def needing_temporary_room() -> Iterator[None]:
    """For writes to the temporary folder, which is often on another disk than the results."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"{tempfile.gettempdir()}: {os.strerror(error.errno)}. Make room there, or set TMPDIR "
            "to a folder that has some."
        ) from None


def _check_file(path: Path) -> None:
    check_folder(path.parent)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file, so it cannot be replaced. Name another.")
    if path.name == RECORD:
        raise InputError(f"{path} is where wwys lists the files that it wrote. Name another.")


def _stage_record(folder: Path, entries: dict[Path, Entry], stage: Stage) -> None:
    """The record moves in with the files that it describes."""
    record = folder / RECORD
    # In a folder such as /tmp, only its owner may replace a file.
    is_out_of_reach = (
        record.exists() and folder.stat().st_mode & stat.S_ISVTX and not is_this_users(record)
    )
    if not is_out_of_reach and not record.is_dir():
        own = {path: entry for path, entry in entries.items() if path.parent == folder}
        write_record(own, stage.new / record.relative_to(stage.folder))


def _given(paths: Iterable[Path | None]) -> tuple[Path, ...]:
    return tuple(path.expanduser() for path in paths if path)


def _is_among(path: Path, files: Iterable[Path]) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def _same_bytes(path: Path, new: Path) -> bool:
    same_size = path.is_file() and path.stat().st_size == new.stat().st_size
    return same_size and sha256(path) == sha256(new)
