"""Finding input files, and reading small ones."""

import hashlib
import os
from pathlib import Path

from wwys.base.encoding import decoded, encoding_of
from wwys.base.errors import InputError

PathLike = str | os.PathLike[str]


def existing_file(path: PathLike, what: str, limit: int) -> Path:
    """``path``, once it is known to be a file of at most ``limit`` bytes."""
    file = Path(path).expanduser()
    if not file.is_file():
        problem = "is a folder" if file.is_dir() else "does not exist"
        raise InputError(f"{file} {problem}. Give the path of the {what}.")
    if file.stat().st_size > limit:
        raise InputError(f"{file} is over {limit // 2**20:,} MB, the limit for a {what}.")
    return file


def read_text(
    path: PathLike, what: str, limit: int, encoding: str | None = None, other_mend: str = ""
) -> str:
    """The whole text of a small file. ``encoding`` is the user's word, for one that needs it."""
    blocks = [existing_file(path, what, limit).read_bytes()]
    mend = f"Save the {what} as UTF-8{other_mend}."
    encoding = encoding_of(blocks, str(path), mend, encoding)
    return "".join(decoded(blocks, encoding, str(path), mend))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
