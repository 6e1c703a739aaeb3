"""Tables over pandas frames."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa

from wwys.tables.table import BATCH_ROWS, Batch, Table, as_text, cell_text


def from_frame(frame: pd.DataFrame, source: str = "The data frame") -> Table:
    """Rows go by the frame's index, and a named index counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named).set_axis(frame.index)

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        return in_batches(frame.iloc[:, positions].set_axis(positions, axis="columns"))

    names = [cell_text(name).strip() for name in frame.columns]
    return Table(source, names, read, typed=True)


def in_batches(frame: pd.DataFrame) -> Iterator[Batch]:
    """The batches of a frame whose columns are named by position."""
    columns = {position: _as_arrow(frame[position]) for position in frame}
    for start in range(0, len(frame), BATCH_ROWS):
        rows = slice(start, start + BATCH_ROWS)
        yield frame.index[rows], {position: cells[rows] for position, cells in columns.items()}


def _as_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == "float16":
        column = column.astype(float)
    if column.dtype.kind in "iufbM" or pd.api.types.infer_dtype(column) == "string":
        cells = pa.array(column, from_pandas=True)
    elif isinstance(column.dtype, pd.CategoricalDtype):
        cells = pa.array(as_text(column))
    else:
        cells = pa.array([cell_text(value) for value in column.to_numpy(object)], pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
