"""``.wwys.json``: the hidden record, in each folder, of the files that wwys wrote there.

It holds bare file names, so it stays true when the folder is moved or copied. Anyone may have
edited it, so an entry that is not a bare name is passed over.
"""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from wwys.base.files import sha256

RECORD = ".wwys.json"
_FORMAT = "wwys record of written files"
_MAX_BYTES = 2**26


@dataclass(frozen=True)
class Entry:
    """One file, as wwys wrote it."""

    command: str
    sha256: str
    side_of: str | None = None  #: the main output that it came with, from the file's own folder

    def describes(self, path: Path) -> bool:
        """Whether the file is still as it was written. wwys writes no links."""
        return not path.is_symlink() and path.is_file() and sha256(path) == self.sha256


def read_record(folder: Path) -> dict[Path, Entry]:
    """The entries for files that are still in ``folder``. A damaged record has none."""
    file = folder / RECORD
    try:
        if not file.is_file() or file.stat().st_size > _MAX_BYTES:
            return {}
        listed = json.loads(file.read_bytes())["files"]
        entries = {name: Entry(**fields) for name, fields in listed.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}
    bare = {folder / name: entry for name, entry in entries.items() if Path(name).name == name}
    return {path: entry for path, entry in bare.items() if _is_file_or_link(path)}


def write_record(entries: dict[Path, Entry], file: Path) -> None:
    """Write the record of one folder's files."""
    listed = {path.name: asdict(entries[path]) for path in sorted(entries)}
    content = {"format": _FORMAT, "version": 1, "files": listed}
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def seen_from(side: Path, main: Path) -> str:
    """How a side file's entry names its main output, such as ``../run.json``."""
    return Path(os.path.relpath(main, side.parent)).as_posix()


def side_file(main: Path, ending: str) -> Path:
    """``NAME.png``, for the main output ``NAME.csv`` and the ending ``.png``."""
    return main.parent / (main.name.removesuffix(".csv") + ending)


def _is_file_or_link(path: Path) -> bool:
    # Those of os.path answer False, where those of Path raise, for a name that no file could have.
    return os.path.isfile(path) or os.path.islink(path)  # noqa: PTH113, PTH114
