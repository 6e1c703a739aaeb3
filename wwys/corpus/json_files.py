"""The values in a JSON file, whether it has one a line or spreads them over many lines."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import pyarrow as pa

from wwys.base.errors import InputError

File: TypeAlias = Path | zipfile.Path

MAX_AT_ONCE = 2**30  # characters in a line, or in a document of many lines

# A number with a point stays as it was written, so that a rounded id can be told from a whole one.
_DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None)
_ARCHIVE_PREFIX = re.compile(r"^\s*window\.YTD\.[\w.]+ *=")
_GAP = re.compile(r"[\s;]*")


def json_values(file: File) -> Iterator[Any]:
    """Yield each value in the file. JSON Lines is read a line at a time, and may be compressed.

    For a file with the two lines ``{"a": 1}`` and ``[2]``, these are a dict and then a list.
    """
    lines = _lines(file)
    at_start = True
    for number, text in enumerate(lines, start=1):
        if at_start:
            text = _ARCHIVE_PREFIX.sub("", text)
            if _is_unfinished(text):
                text = _whole_document(text, lines, file)
            at_start = not text.strip()
        try:
            yield from _values(text)
        except json.JSONDecodeError as error:
            last_read = min(error.pos, len(text.rstrip()))
            line = number + text.count("\n", 0, last_read)
            raise InputError(
                f"{file}, line {line} is not JSON ({error.msg}). If the collector was stopped "
                "there, delete the unfinished post."
            ) from None


def _values(text: str) -> Iterator[Any]:
    position = _after_gap(text, 0)
    while position < len(text):
        value, end = _DECODER.raw_decode(text, position)
        yield value
        position = _after_gap(text, end)


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _is_unfinished(line: str) -> bool:
    """Whether the line is good JSON as far as it goes, but ends inside a value."""
    try:
        list(_values(line))
    except json.JSONDecodeError as error:
        return not line[error.pos :].strip()
    return False


def _whole_document(first: str, rest: Iterator[str], file: File) -> str:
    document = io.StringIO()
    size = document.write(first)
    for line in rest:
        size += document.write(line)
        _check_size(size, file)
    return document.getvalue()


def _check_size(size: int, file: File) -> None:
    if size > MAX_AT_ONCE:
        raise InputError(
            f"{file} has a line or document of over {MAX_AT_ONCE // 2**20:,} MB, which is the "
            "limit. Save it as JSON Lines, with a post or a page on each line."
        )


def _lines(file: File) -> Iterator[str]:
    with _open(file) as stream:
        encoding = json.detect_encoding(stream.read(4))
    number = 1
    with io.TextIOWrapper(_open(file), encoding, newline="\n") as text:
        try:
            while line := text.readline(MAX_AT_ONCE + 1):
                _check_size(len(line), file)
                yield line
                number += 1
        except UnicodeDecodeError as error:
            # Text is decoded a block at a time, so the fault may lie some lines ahead.
            number += error.object[: error.start].decode(error.encoding).count("\n")
            raise InputError(
                f"{file}, line {number} is not {error.encoding.upper()} text, as JSON must be. "
                "Save the file again as UTF-8."
            ) from None


def _open(file: File) -> IO[bytes]:
    return file.open("rb") if isinstance(file, zipfile.Path) else pa.input_stream(file)
