"""CSV and its relatives, streamed so that only the wanted columns are ever held."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from wwys.base.errors import InputError
from wwys.base.files import ENCODING_SAMPLE, encoding_of
from wwys.data.table import HEAD_ROWS, Table, header_row

_TEXT = pa.dictionary(pa.int32(), pa.string())


def read_delimited(path: Path, source: str) -> Table:
    with path.open("rb") as file:
        start = file.read(ENCODING_SAMPLE)
    encoding = encoding_of(start)
    text = start.decode(encoding, errors="replace")
    if "\0" in text:
        raise InputError(
            f"{source} is not a text table. Give it its true ending, or save it as CSV."
        )
    heads = {separator: _head(text, separator) for separator in ",;\t|"}
    separator = max(heads, key=lambda s: np.median([len(r) for r in heads[s] if any(r)] or [0]))
    header = header_row(heads[separator], source)
    names = [name.strip() for name in heads[separator][header]]

    def load(positions: Sequence[int]) -> pd.DataFrame:
        try:
            return _read(path, source, encoding, separator, len(names), header + 1, positions)
        except (pa.ArrowInvalid, UnicodeError, csv.Error) as error:
            raise InputError(
                f"{source} could not be read ({str(error)[:150]}). Look for a quotation mark that "
                "is never closed, or save the file again as UTF-8 CSV."
            ) from None

    return Table(
        source, names, load, heads[separator][header + 1 :], decimal_comma=separator != ","
    )


def _head(text: str, separator: str) -> list[list[str]]:
    try:
        return list(
            islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), HEAD_ROWS)
        )
    except csv.Error:
        return []


def _read(
    path: Path,
    source: str,
    encoding: str,
    separator: str,
    width: int,
    skip: int,
    positions: Sequence[int],
) -> pd.DataFrame:
    """The columns at ``positions``, below the first ``skip`` rows."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    # The last column is always read, because an unclosed quotation mark there hides rows.
    wanted = [str(i) for i in dict.fromkeys([*positions, width - 1])]
    with arrow_csv.open_csv(
        pa.OSFile(str(path)),
        arrow_csv.ReadOptions(
            column_names=[str(i) for i in range(width)],
            encoding="utf8" if encoding.lower().startswith("utf-8") else encoding,
            use_threads=False,
            block_size=2**21,
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(wanted, _TEXT), include_columns=wanted),
    ) as reader:
        table = reader.read_all()
    rows = np.delete(np.arange(1, len(table) + len(uneven) + 1), [n - 1 for n in uneven])
    mended = {
        n: _evened(line, n, separator, width, source) for n, line in uneven.items() if n > skip
    }
    if mended:
        extra = {name: [cells[int(name)] for cells in mended.values()] for name in wanted}
        table = pa.concat_tables([table, pa.table(extra, schema=table.schema)])
        rows = np.append(rows, list(mended))
    order = np.argsort(rows, kind="stable")[(rows <= skip).sum() :]
    columns = {}
    for name in wanted:
        columns[int(name)] = table[name].to_pandas().array[order]
        table = table.drop_columns(name)
        pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, index=rows[order], copy=False)
    last = str(frame[width - 1].iloc[-1]) if len(frame) else ""
    if any(line.count(separator) >= width - 1 for line in last.splitlines()[1:]):
        raise csv.Error(f"row {frame.index[-1]} runs to the end of the file")
    return frame[list(dict.fromkeys(positions))]


def _evened(line: str, row: int, separator: str, width: int, source: str) -> list[str]:
    """A row with too few cells or too many. Spreadsheets drop and add empty ones at the end."""
    cells = next(csv.reader(io.StringIO(line, newline=""), delimiter=separator, strict=True), [])
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{source}, row {row} has {len(cells)} cells under a header of {width}. Put quotation "
            f"marks around any cell that holds {separator!r}."
        )
    return [*cells, *[""] * width][:width]
