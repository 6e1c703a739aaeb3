"""Finding input files, and reading small ones."""

import hashlib
import os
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
