"""The columns of a corpus's tables, a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

import pandas as pd
import pyarrow as pa

from wwys.base.errors import InputError
from wwys.base.text import listing, near_miss, quoted
from wwys.tables import ReadOptions, Table, TableLike, open_table
from wwys.tables.ids import as_ids as checked_ids
from wwys.tables.table import as_strings

BATCH = 100_000


def file_kind(source):
    from pathlib import Path

    return (
        ""
        if isinstance(source, pd.DataFrame)
        else Path(str(source).lower().removesuffix(".gz")).suffix
    )


def as_ids(c):
    return checked_ids(c, lambda i, p: InputError(p))


#: Given a table, the position of each column that is needed, by its role.
Roles = Callable[[Table], dict[str, int]]


def find_column(table: Table, given: str | None, usual: Sequence[str], option: str) -> int:
    """The column that an option names, or else the first with a usual name."""
    for name in [given] if given else usual:
        if (column := table.find(name)) is not None:
            return column
    hint = near_miss(given or usual[0], table.names)
    raise InputError(
        f"{table.source} has no column {quoted(given or usual[0])}.{hint} Its columns are "
        f"{listing(table.names, 12)}: name the right one with {option}."
    )


def open_with_roles(
    source: TableLike, roles: Roles, options: ReadOptions | None, what: str
) -> AbstractContextManager[Table]:
    """The table in ``source``. Of a workbook, it is the sheet that has the columns."""

    def merit(table: Table) -> int:
        try:
            return int(bool(roles(table)))
        except InputError:
            return 0

    return open_table(source, options, what=what, merit=merit, corpus=True)


def column_batches(
    source: TableLike, roles: Roles, options: ReadOptions | None = None
) -> Iterator[dict[str, pa.Array]]:
    """Each role's cells as text. Those of the ``author`` are checked as ids."""
    with open_with_roles(source, roles, options, "file of posts") as table:
        positions = roles(table)
        for rows, cells in table.batches(list(positions.values())):
            columns = {role: as_strings(cells[position]) for role, position in positions.items()}

            def mistake(i: int, problem: str, rows: pd.Index = rows) -> InputError:
                return table.mistake(rows[i], positions["author"], problem)

            yield columns | {"author": checked_ids(columns["author"], mistake)}
