"""Opening a data file, whichever program saved it."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wwys.base.errors import InputError, WwysError
from wwys.base.files import PathLike, existing_file
from wwys.base.output import needing_temporary_room
from wwys.base.text import listing, quoted
from wwys.data.delimited import read_delimited
from wwys.data.qualtrics import with_header_rows
from wwys.data.table import HEAD_ROWS, Table, as_text, cell_text, from_frame, header_row

TableLike: TypeAlias = pd.DataFrame | PathLike

MAX_BYTES = 2**32  # of a file, and of what an archive or workbook expands to


@contextmanager
def open_table(data: TableLike, what: str = "data file") -> Iterator[Table]:
    """The table in a frame or file. A file's ending says what kind it is."""
    if isinstance(data, pd.DataFrame):
        yield with_header_rows(from_frame(data))
        return
    path = file = existing_file(data, what, MAX_BYTES)
    with ExitStack() as stack:
        with blaming(str(path)):
            if path.suffix.lower() == ".zip":
                file = _unzip(
                    path, stack.enter_context(tempfile.TemporaryDirectory(prefix="wwys-"))
                )
            table = _READERS.get(file.suffix.lower(), read_delimited)(file, str(path))
        yield with_header_rows(replace(table, path=path))


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    try:
        yield
    except (WwysError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{source} could not be read ({str(error)[:150]}). It may be cut short, protected by "
            "a password, or named with the wrong ending. Download or save it again."
        ) from None


def _members(archive: zipfile.ZipFile, source: str) -> list[zipfile.ZipInfo]:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"{source} expands to over {MAX_BYTES // 2**20:,} MB, which is the limit.")
    return archive.infolist()


def _unzip(path: Path, folder: str) -> Path:
    with zipfile.ZipFile(path) as archive:
        tables = [
            member
            for member in _members(archive, str(path))
            if Path(member.filename).suffix.lower() in (*_READERS, ".csv", ".tsv", ".txt")
            and not Path(member.filename).name.startswith(".")
        ]
        if len(tables) != 1:
            found = listing(member.filename for member in tables) or "none"
            raise InputError(f"{path} must hold one data file, and has {found}. Unzip it first.")
        with needing_temporary_room():
            return Path(archive.extract(tables[0], folder))


def _read_workbook(path: Path, source: str) -> Table:
    """The largest sheet. Others are taken for notes, unless they have its header."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _members(archive, source)
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    heads = {
        name: [[*map(cell_text, r)] for r in rows[:HEAD_ROWS]] for name, rows in sheets.items()
    }
    name = max(sheets, key=lambda name: sum(map(len, sheets[name])))
    header = header_row(heads[name], source)
    if twins := [other for other in heads if other != name and heads[name][header] in heads[other]]:
        raise InputError(
            f"{source} has the same columns on the sheets {quoted(name)} and {quoted(twins[0])}. "
            "Save the rows that you want as one sheet."
        )
    rows = sheets[name][header + 1 :]
    frame = pd.DataFrame(
        rows,
        index=range(header + 2, header + 2 + len(rows)),
        columns=[cell.strip() for cell in heads[name][header]],
        dtype=object,
    )
    return from_frame(frame, source)


def _read_labelled(path: Path, source: str) -> Table:
    """SPSS and Stata."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, meta = read(str(path), metadataonly=True)
    names, labelled = meta.column_names, meta.variable_value_labels

    def columns(wanted: list[str]) -> pd.DataFrame:
        return read(str(path), usecols=wanted)[0]

    return replace(
        _by_name(source, names, columns),
        labels=[label or "" for label in meta.column_labels],
        value_labels={
            i: {cell_text(code): label for code, label in labelled[name].items()}
            for i, name in enumerate(names)
            if name in labelled
        },
    )


def _read_parquet(path: Path, source: str) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    table = _by_name(
        source,
        file.schema_arrow.names,
        lambda wanted: file.read(wanted).to_pandas(ignore_metadata=True, integer_object_nulls=True),
    )
    first = next(file.iter_batches(HEAD_ROWS), None)
    return (
        table
        if first is None
        else replace(table, top=from_frame(first.to_pandas(ignore_metadata=True)).top)
    )


def _by_name(source: str, names: list[str], columns: Callable[[list[str]], pd.DataFrame]) -> Table:
    """A table over a format that can read some columns without the rest."""

    def load(positions: Sequence[int]) -> pd.DataFrame:
        wanted = {i: names[i] for i in positions}
        with blaming(source):
            frame = columns(list(wanted.values()))
        loaded = pd.DataFrame({i: as_text(frame[name]) for i, name in wanted.items()})
        return loaded.set_axis(range(1, len(loaded) + 1))

    return Table(source, names, load)


_READERS = (
    dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_workbook)
    | dict.fromkeys([".sav", ".zsav", ".dta"], _read_labelled)
    | dict.fromkeys([".parquet", ".pq"], _read_parquet)
)
