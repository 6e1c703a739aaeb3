"""CSV and its relatives, streamed so that only the wanted columns are ever held."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from wwys.numerics.arrays import Ints

_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Delimited:
    """A file whose encoding, separator and header have been found."""

    path: Path
    source: str
    encoding: str
    separator: str
    skip: int  #: rows, down to the header's
    names: list[str]
    top: list[list[str]]

    @classmethod
    def open(cls, path: Path, source: str) -> "Delimited":
        with pa.input_stream(path) as file:
            start = file.read(ENCODING_SAMPLE)
        encoding = encoding_of(start)
        text = start.decode(encoding, errors="replace")
        if "\0" in text:
            raise InputError(
                f"{source} is not a text table. Give it its true ending, or save it as CSV."
            )
        heads = {separator: _head(text, separator) for separator in ",;\t|"}
        separator = max(heads, key=lambda each: _regularity(heads[each]))
        skip = header_row(heads[separator], source) + 1
        names = [name.strip() for name in heads[separator][skip - 1]]
        return cls(path, source, encoding, separator, skip, names, heads[separator][skip:])

    def batches(
        self, positions: Sequence[int], kind: pa.DataType = _TEXT, size: int = 2**21
    ) -> Iterator[tuple[Ints, pa.RecordBatch]]:
        """Row numbers and cells, with columns named by position. Uneven rows come last."""
        try:
            yield from self._batches(positions, kind, size)
        except (pa.ArrowInvalid, UnicodeError, csv.Error) as error:
            raise InputError(
                f"{self.source} could not be read ({str(error)[:150]}). Look for a quotation mark "
                "that is never closed, or save the file again as UTF-8 CSV."
            ) from None

    def _batches(
        self, positions: Sequence[int], kind: pa.DataType, size: int
    ) -> Iterator[tuple[Ints, pa.RecordBatch]]:
        uneven: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            uneven[row.number] = row.text
            return "skip"

        # The last column is always read, because an unclosed quotation mark there hides rows.
        width, done, last = len(self.names), 0, ""
        wanted = [str(i) for i in dict.fromkeys([*positions, width - 1])]
        with arrow_csv.open_csv(
            pa.input_stream(self.path),
            arrow_csv.ReadOptions(
                column_names=[str(i) for i in range(width)],
                encoding="utf8" if self.encoding.lower().startswith("utf-8") else self.encoding,
                use_threads=False,
                block_size=size,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, kind), include_columns=wanted
            ),
        ) as reader:
            for batch in filter(len, reader):
                rows = np.arange(done + 1, done + len(batch) + 1)
                rows += np.searchsorted(
                    np.array(list(uneven), int) - np.arange(len(uneven)), rows, "right"
                )
                done, last, start = (
                    done + len(batch),
                    batch[str(width - 1)][-1].as_py(),
                    (rows <= self.skip).sum(),
                )
                yield rows[start:], batch[start:]
        if sum(line.count(self.separator) >= width - 1 for line in last.splitlines()[1:]) > (
            0 if width > 3 else 20
        ):
            raise csv.Error("the last row runs to the end of the file")
        mended = {
            n: _evened(line, n, self.separator, width, self.source)
            for n, line in uneven.items()
            if n > self.skip
        }
        extra = {
            name: pa.array([cells[int(name)] for cells in mended.values()], kind) for name in wanted
        }
        yield np.array(list(mended), int), pa.record_batch(extra)

    def load(self, positions: Sequence[int]) -> pd.DataFrame:
        numbers, parts = zip(*self.batches(positions), strict=True)
        rows, table = np.concatenate(numbers), pa.Table.from_batches(parts)
        del parts
        order, columns = np.argsort(rows, kind="stable"), {}
        for position in dict.fromkeys(positions):
            columns[position] = table[str(position)].to_pandas().array[order]
            table = table.drop_columns(str(position))
            pa.default_memory_pool().release_unused()
        return pd.DataFrame(columns, index=rows[order], copy=False)


def read_delimited(path: Path, source: str) -> Table:
    file = Delimited.open(path, source)
    return Table(source, file.names, file.load, file.top, decimal_comma=file.separator != ",")


def _head(text: str, separator: str) -> list[list[str]]:
    try:
        return list(
            islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), HEAD_ROWS)
        )
    except csv.Error:
        return []


def _regularity(rows: list[list[str]]) -> tuple[bool, int, float]:
    """The true separator splits most rows, and splits them alike. Commas in prose do not."""
    widths = [len(row) for row in rows if any(row)] or [0]
    return bool(np.median(widths) > 1), np.bincount(widths).max(), float(np.median(widths))


def _evened(line: str, row: int, separator: str, width: int, source: str) -> list[str]:
    """A row with too few cells or too many. Spreadsheets drop and add empty ones at the end."""
    cells = next(csv.reader(io.StringIO(line, newline=""), delimiter=separator, strict=True), [])
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{source}, row {row} has {len(cells)} cells under a header of {width}. Put quotation "
            f"marks around any cell that holds {separator!r}."
        )
    return [*cells, *[""] * width][:width]
