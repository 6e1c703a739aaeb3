"""Opening a table, whichever program saved it."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike, existing_file
from wwys.base.output import needing_temporary_room
from wwys.base.temporary import temporary_folder
from wwys.base.text import listing
from wwys.tables.delimited import read_delimited
from wwys.tables.frames import from_frame
from wwys.tables.limits import CORPUS_EXPANSION, MAX_BYTES, MAX_CORPUS_BYTES, refuse_expansion
from wwys.tables.options import ReadOptions
from wwys.tables.table import Table, blaming
from wwys.tables.workbook import Merit, read_workbook

TableLike: TypeAlias = pd.DataFrame | PathLike

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
LABELLED = (".sav", ".zsav", ".dta")
PARQUET = (".parquet", ".pq")
DELIMITED = (".csv", ".tsv", ".txt")


@contextmanager
def open_table(
    data: TableLike,
    options: ReadOptions | None = None,
    *,
    what: str = "data file",
    merit: Merit = lambda table: 0,
    corpus: bool = False,
) -> Iterator[Table]:
    """The table in a frame or file. A file's ending says what kind it is.

    ``merit`` picks among a workbook's sheets. A ``corpus`` is streamed, so it may be larger.

    >>> with open_table(pd.DataFrame({"id": [7, 8]})) as table:
    ...     list(table.load([table.require("ID", "data.id")])[0])
    ['7', '8']
    """
    options = options or ReadOptions()
    if isinstance(data, pd.DataFrame):
        yield replace(from_frame(data), options=options)
        return
    path = existing_file(data, what, MAX_CORPUS_BYTES if corpus else MAX_BYTES)
    room = max(MAX_BYTES, CORPUS_EXPANSION * path.stat().st_size) if corpus else MAX_BYTES
    with ExitStack() as stack:
        with blaming(str(path)):
            file = path
            if path.suffix.lower() == ".zip":
                file = _unzip(path, stack.enter_context(temporary_folder()))
            found = _read(file, str(path), options, merit, room, corpus)
        table = replace(found, path=path, options=options, notes=[])
        for choice in found.notes:
            table.say(choice)
        yield table


def refuse_unused_options(options: ReadOptions, sources: Iterable[object]) -> None:
    """Stop if a sheet or an encoding is named, and none of the files could have one."""
    kinds = {Path(each).suffix.lower() for each in sources if isinstance(each, str | Path)}
    if options.sheet and not kinds & {*WORKBOOKS, ".zip"}:
        raise InputError("A sheet is named, but no file is a workbook. Leave that option out.")
    if options.encoding and kinds <= {*WORKBOOKS, *PARQUET, ".sav", ".zsav"}:
        raise InputError("An encoding is named, but no file is a text file. Leave that option out.")


def _read(
    file: Path, source: str, options: ReadOptions, merit: Merit, room: int, corpus: bool
) -> Table:
    kind = file.suffix.lower()
    if kind in WORKBOOKS:
        if zipfile.is_zipfile(file):
            _members(file, source)
        return read_workbook(file, source, options.sheet, merit)
    if kind in LABELLED:
        from wwys.tables.labelled import read_labelled

        return read_labelled(file, source, options, MAX_BYTES)
    if kind in PARQUET:
        from wwys.tables.parquet import read_parquet

        return read_parquet(file, source, room)
    return read_delimited(file, source, options, room, corpus)


def _members(path: Path, source: str) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        refuse_expansion(source, sum(each.file_size for each in archive.infolist()), MAX_BYTES)
        return archive.namelist()


def _unzip(path: Path, folder: PathLike) -> Path:
    tables = [
        name
        for name in _members(path, str(path))
        if Path(name).suffix.lower() in (*WORKBOOKS, *LABELLED, *PARQUET, *DELIMITED)
        and not Path(name).name.startswith(".")
    ]
    if len(tables) != 1:
        found = listing(tables) or "none"
        raise InputError(f"{path} must hold one data file, and has {found}. Unzip it first.")
    with zipfile.ZipFile(path) as archive, needing_temporary_room():
        return Path(archive.extract(tables[0], folder))
