"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from wwys.tables.limits import CELL_BYTES, refuse_expansion
from wwys.tables.table import BATCH_ROWS, Batch, Table


def read_parquet(path: Path, source: str, room: int) -> Table:
    about = parquet.read_metadata(path)
    names = about.schema.to_arrow_schema().names
    stored = dict.fromkeys((about.schema.column(i).path for i in range(about.num_columns)), 0)
    for group in map(about.row_group, range(about.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            stored[chunk.path_in_schema] += chunk.total_uncompressed_size
    least = CELL_BYTES * about.num_rows
    refuse_expansion(source, sum(max(size, least) for size in stored.values()), room)
    # Text that repeats is stored once. It is kept that way until its full size is known.
    repetitive = [name for name in names if stored.get(name, least) < least]

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        done = size = 0
        with parquet.ParquetFile(path, read_dictionary=repetitive, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=[names[i] for i in positions]):
                size += sum(map(_full_size, batch.columns))
                refuse_expansion(source, size, room)
                rows = pd.RangeIndex(done + 1, done + len(batch) + 1)
                done += len(batch)
                yield rows, {i: batch[names[i]] for i in positions}

    return Table(source, names, read, typed=True)


def _full_size(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return cells.nbytes
    lengths = pc.binary_length(cells.dictionary).take(cells.indices)
    return pc.sum(lengths).as_py() or 0
