"""CSV output that is safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 CSV. Text that could run as a formula gets a leading apostrophe."""
    columns = [_inert(pa.array(table.iloc[:, i], from_pandas=True)) for i in range(table.shape[1])]
    names = _inert(pa.array([str(name) for name in table.columns], pa.string())).to_pylist()
    csv.write_csv(pa.Table.from_arrays(columns, names=names), str(path))


def _inert(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    risky = pc.and_not(
        pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER)
    )
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
