"""Folders that last as long as a run, and clearing those that a killed run left.

A run holds a lock in each such folder, and the system lets go of the lock when the process ends,
however it ends. So a folder that bears our mark and whose lock is free has been abandoned.
"""

import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "wwys-"
_LOCK = ".wwys-lock"
_MARK = ".wwys-run"  # holds the name of the machine that made the folder
_DAY = 24 * 3600


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Give an empty, private folder in the system's temporary folder, and remove it afterwards.

    If the process is killed first, the next run removes it.

    Examples
    --------
    >>> with temporary_folder() as folder:
    ...     list(folder.iterdir())
    []
    """
    clear_temporary_folders()
    root = Path(tempfile.mkdtemp(prefix=_PREFIX))
    try:
        with claimed(root):
            files = root / "files"
            files.mkdir()
            yield files
    finally:
        remove(root)


def clear_temporary_folders() -> None:
    """Remove what killed runs left in the system's temporary folder. It can hold answers."""
    for folder in abandoned(Path(tempfile.gettempdir()), _PREFIX):
        remove(folder)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Mark a new folder as one of ours, which is in use until the block ends."""
    with ExitStack() as stack:
        # On a disk with no locks the folder stays unmarked, so that no other run ever clears it.
        with suppress(OSError, NotImplementedError):
            stack.enter_context(_lock_of(folder))
            (folder / _MARK).write_text(platform.node(), encoding="utf-8")
        yield


def abandoned(parent: Path, prefix: str) -> list[Path]:
    """The folders in ``parent`` that this user's runs claimed, and that no live run holds."""
    found = []
    for folder in parent.glob(f"{prefix}*"):
        # A lock that is held raises Timeout, which is an OSError.
        with suppress(OSError, NotImplementedError):
            if _may_be_cleared(folder):
                with _lock_of(folder):
                    found.append(folder)
    return found


def remove(folder: Path) -> None:
    """Remove a claimed folder. Its mark goes last, so that another run can finish the job."""
    for subfolder in folder.glob("*/"):
        shutil.rmtree(subfolder, ignore_errors=True)
    still_in_use = any(path.is_dir() for path in folder.glob("*"))
    if not still_in_use:
        shutil.rmtree(folder, ignore_errors=True)


def is_this_users(path: Path) -> bool:
    """Whether this user owns it. On Windows, each user has a temporary folder of their own."""
    return sys.platform == "win32" or path.lstat().st_uid == os.getuid()


def _may_be_cleared(folder: Path) -> bool:
    mark = folder / _MARK
    if folder.is_symlink() or not is_this_users(folder) or not mark.is_file():
        return False
    # A network drive may not show one machine the locks of another.
    from_this_machine = mark.read_bytes() == platform.node().encode()
    long_ago = time.time() - mark.stat().st_mtime > _DAY
    return from_this_machine or long_ago


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / _LOCK, timeout=0, thread_local=False)
