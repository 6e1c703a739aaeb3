"""The columns of a corpus's tables."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wwys.base.errors import InputError
from wwys.base.text import listing, near_miss, quoted
from wwys.data.containers import TableLike, open_table
from wwys.data.delimited import Delimited
from wwys.data.table import Table, cell_text

BATCH = 100_000  # rows


def find_column(table: Table, given: str | None, usual: Sequence[str], option: str) -> int:
    """The column that an option names, or else the first with a usual name."""
    for name in [given] if given else usual:
        if (column := table.find(name)) is not None:
            return column
    hint = near_miss(given, table.names) if given else ""
    raise InputError(
        f"{table.source} has no column {quoted(given or usual[0])}.{hint} Its columns are "
        f"{listing(table.names, 12)}: name the right one with {option}."
    )


def as_ids(column: pa.Array) -> pa.Array:
    """Text, alike for 7 and 7.0."""
    if pa.types.is_floating(column.type):
        column = pa.array([*map(cell_text, column.to_pylist())], pa.string())
    text = pc.utf8_trim_whitespace(pc.fill_null(column.cast(pa.string()), ""))
    return pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")


def file_kind(source: TableLike) -> str:
    return (
        ""
        if isinstance(source, pd.DataFrame)
        else Path(str(source).lower().removesuffix(".gz")).suffix
    )


def column_batches(
    source: TableLike, choose: Callable[[Table], dict[str, int]], size: int = BATCH
) -> Iterator[dict[str, pa.Array]]:
    """The columns that ``choose`` picks from a table's header, under its names for them."""
    if isinstance(source, pd.DataFrame):
        roles = choose(Table("The data frame", [*map(str, source.columns)], pd.DataFrame))
        for start in range(0, len(source), size):
            columns = {role: source.iloc[start : start + size, i] for role, i in roles.items()}
            plain = {
                role: c if c.dtype.kind in "iuf" else c.astype("string")
                for role, c in columns.items()
            }
            yield {role: _whole(pa.array(c)) for role, c in plain.items()}
    elif file_kind(source) in (".parquet", ".pq"):
        from pyarrow import parquet

        file = parquet.ParquetFile(Path(source).expanduser(), pre_buffer=False)
        names = file.schema_arrow.names
        roles = choose(Table(str(source), names, pd.DataFrame))
        for batch in file.iter_batches(size, columns=[names[i] for i in set(roles.values())]):
            yield {role: batch[names[i]] for role, i in roles.items()}
    elif file_kind(source) in (".csv", ".tsv", ".txt"):
        text = Delimited.open(Path(source).expanduser(), str(source))
        roles = choose(Table(str(source), text.names, pd.DataFrame))
        for _, batch in text.batches(list(roles.values()), pa.string(), 2**24):
            yield {role: batch[str(i)] for role, i in roles.items()}
    else:
        with open_table(source) as table:
            roles = choose(table)
            frame = table.load(list(roles.values()))
        yield {role: pa.array(frame[i].to_numpy(object), pa.string()) for role, i in roles.items()}


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
