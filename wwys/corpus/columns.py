"""The columns of a corpus's tables."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from wwys.base.errors import InputError
from wwys.base.text import listing, near_miss, quoted
from wwys.tables import ReadOptions, Table, TableLike, open_table

#: Given a table, the position of each column that is needed, by its role.
Roles = Callable[[Table], dict[str, int]]


def find_column(table: Table, given: str | None, usual: Sequence[str], option: str) -> int:
    """The column that an option names, or else the first with a usual name."""
    column = table.find(given) if given else table.find_usual(usual)
    if column is not None:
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
