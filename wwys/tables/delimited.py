"""CSV and its relatives, streamed so that only the wanted columns are ever held."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from wwys.base.encoding import decoded, encoding_of
from wwys.base.errors import InputError
from wwys.tables.header import Header, find_header
from wwys.tables.limits import refuse_expansion
from wwys.tables.options import ReadOptions, how_to_say
from wwys.tables.table import HEAD_ROWS, Batch, Table

BLOCK = 2**22  # bytes. A row must fit in one
CORPUS_BLOCK = 2**24  # larger, since each distinct word is cleaned once a block
SEPARATORS = ",;\t|"
FEWEST_SWALLOWED = 8  # separators in a cell. Fewer may be a list that someone typed

_MEND = f"Save it as UTF-8 CSV, or name its encoding {how_to_say('encoding')}."


def read_delimited(path: Path, source: str, options: ReadOptions, room: int, corpus: bool) -> Table:
    encoding = encoding_of(_blocks(path, source, room), source, _MEND, options.encoding)
    text = decoded(_blocks(path, source, room), encoding, source, _MEND)
    start = next(text, "").removeprefix("\ufeff")
    for _ in text:
        pass  # to the end, since a stray byte anywhere is refused by its line
    heads = {separator: _first_rows(start, separator) for separator in SEPARATORS}
    separator = max(heads, key=lambda each: _regularity(heads[each]))
    header = find_header(heads[separator], source)
    file = _Delimited(path, source, encoding, separator, header, CORPUS_BLOCK if corpus else BLOCK)
    table = Table(source, header.names, file.batches, labels=header.labels)
    if encoding.startswith("utf") and not options.encoding:
        return table
    return replace(table, notes=[f"its text was read as {encoding}."])


def _blocks(path: Path, source: str, room: int) -> Iterator[bytes]:
    size = 0
    with pa.input_stream(path) as file:
        while block := file.read(BLOCK):
            size += len(block)
            refuse_expansion(source, size, room)
            yield block


def _first_rows(text: str, separator: str, count: int = HEAD_ROWS) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * CORPUS_BLOCK))
    return list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), count))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, float]:
    """The true separator splits most rows, and splits them alike. Commas in prose do not."""
    widths = [len(row) for row in rows if any(row)] or [0]
    return bool(np.median(widths) > 1), np.bincount(widths).max(), float(np.median(widths))


@dataclass(frozen=True)
class _Delimited:
    path: Path
    source: str
    encoding: str
    separator: str
    header: Header
    block: int

    @property
    def width(self) -> int:
        return len(self.header.names)

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        try:
            for rows, cells in self._rows_in_order():
                first = int(np.searchsorted(rows, self.header.rows, "right"))
                rows, cells = rows[first:], cells[first:]
                for column in cells.columns:
                    self._refuse_swallowed_rows(rows, column)
                if len(rows):
                    yield rows, {i: cells.column(i) for i in positions}
        except pa.ArrowInvalid:
            raise InputError(
                f"{self.source} has a row of over {self.block // 2**20} MB, which is the limit. "
                "Look for a quotation mark that is never closed."
            ) from None

    def _rows_in_order(self) -> Iterator[tuple[pd.Index, pa.RecordBatch]]:
        """Arrow sets aside rows with too few or too many cells. They are put back in place."""
        names = [str(i) for i in range(self.width)]
        uneven: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            uneven[row.number] = row.text
            return "skip"

        def evened(rows: list[int]) -> pa.RecordBatch:
            mended = [self._evened(row, uneven.pop(row)) for row in rows]
            columns = [pa.array([cells[int(i)] for cells in mended], pa.string()) for i in names]
            return pa.record_batch(columns, names=names)

        reading = arrow_csv.ReadOptions(
            column_names=names,
            encoding="utf8" if self.encoding.startswith("utf-8") else self.encoding,
            use_threads=False,
            block_size=self.block,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=self.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        converting = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        )
        done = 0
        with pa.input_stream(self.path) as file:
            for batch in filter(len, arrow_csv.open_csv(file, reading, parsing, converting)):
                waiting = list(uneven)
                candidates = np.arange(done + 1, done + len(batch) + len(waiting) + 1)
                even = candidates[~np.isin(candidates, waiting)][: len(batch)]
                between = [row for row in waiting if row < even[-1]]
                if between:
                    both = pa.Table.from_batches([batch, evened(between)])
                    batch = (
                        both.take(np.argsort([*even, *between])).combine_chunks().to_batches()[0]
                    )
                yield pd.RangeIndex(done + 1, even[-1] + 1), batch
                done = even[-1]
        yield pd.Index(list(uneven), int), evened(list(uneven))

    def _evened(self, row: int, line: str) -> list[str]:
        """Spreadsheets drop and add empty cells at the end of a row."""
        if row <= self.header.rows:
            return [""] * self.width
        try:
            reader = csv.reader(
                io.StringIO(line, newline=""), delimiter=self.separator, strict=True
            )
            cells = next(reader, [])
        except csv.Error:
            raise self._unclosed_quote(row) from None
        if any(cell.strip() for cell in cells[self.width :]):
            raise InputError(
                f"{self.source}, row {row} has {len(cells)} cells under a header of {self.width}. "
                f"Name every column, and put quotation marks around a cell that holds "
                f"{self.separator!r}."
            )
        return [*cells, *[""] * self.width][: self.width]

    def _refuse_swallowed_rows(self, rows: pd.Index, cells: pa.Array) -> None:
        """A stray quotation mark puts the rows after it into its cell."""
        all_the_text = bytes(cells.buffers()[2] or b"")
        if b"\n" not in all_the_text and b"\r" not in all_the_text:
            return
        has_line_break = pc.match_substring_regex(cells, r"[\r\n]")
        rows, cells = rows[has_line_break.to_numpy(False)], cells.filter(has_line_break)
        separators = pc.count_substring(cells, self.separator).to_numpy()
        if separators.any() and self._first_misquoted_row:
            raise self._unclosed_quote(self._first_misquoted_row)

        # Two stray marks, such as ditto marks, can make a rightly quoted cell between them.
        lines = pc.count_substring_regex(cells, r"[^\r\n]+").to_numpy()
        as_in_prose = pc.count_substring(cells, f"{self.separator} ").to_numpy()
        fewest = 1 if self.separator == "\t" else FEWEST_SWALLOWED
        has_a_row_a_line = separators == (lines - 1) * (self.width - 1)
        swallowed = has_a_row_a_line & (separators >= fewest) & (as_in_prose < separators / 2)
        if swallowed.any():
            raise self._unclosed_quote(rows[swallowed.argmax()])

    @cached_property
    def _first_misquoted_row(self) -> int | None:
        """Where a cell runs over lines and no quotation mark ends it. This is a second pass."""
        with io.TextIOWrapper(pa.input_stream(self.path), self.encoding, newline="") as text:
            reader = csv.reader(text, delimiter=self.separator, strict=True)
            row = 0
            while True:
                row, first_line = row + 1, reader.line_num + 1
                try:
                    if next(reader, None) is None:
                        return None
                except csv.Error:
                    if reader.line_num > first_line:
                        return row

    def _unclosed_quote(self, row: int) -> InputError:
        return InputError(
            f"{self.source}, row {row} has a quotation mark that is not closed, so it runs into "
            "the rows after it. Close it or remove it."
        )
