"""Excel and OpenDocument workbooks, and which of their sheets to read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing, match_key, quoted
from wwys.tables.frames import from_frame
from wwys.tables.header import find_header
from wwys.tables.options import how_to_say
from wwys.tables.table import HEAD_ROWS, Table, cell_text

#: How many of the columns that the caller needs a table has.
Merit = Callable[[Table], int]


def read_workbook(path: Path, source: str, named: str | None, merit: Merit) -> Table:
    """The sheet that is ``named``, or else the one visible sheet with the most merit."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with CalamineWorkbook.from_path(path) as book:
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        offered = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if named:
            offered = [each.name for each in sheets if match_key(each.name) == match_key(named)]
        if named and not offered:
            there = listing(each.name for each in sheets)
            raise InputError(f"{source} has no sheet {quoted(named)}. Its sheets are {there}.")
        cells = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            for name in offered
        }
    tables = {name: table for name, rows in cells.items() if (table := _table(rows, source))}
    if not tables:
        raise InputError(f"{source} holds no table on a visible sheet.")
    sizes = {name: sum(map(len, cells[name])) for name in tables}
    chosen = _choose(tables, sizes, merit, source)
    if len(sheets) == 1 or named:
        return tables[chosen]
    return replace(tables[chosen], notes=[f"the sheet {quoted(chosen)} was read."])


def _table(rows: Sequence[Sequence[object]], source: str) -> Table | None:
    try:
        header = find_header([[*map(cell_text, row)] for row in rows[:HEAD_ROWS]], source)
    except InputError:
        return None
    numbers = range(header.rows + 1, len(rows) + 1)
    frame = pd.DataFrame(rows[header.rows :], numbers, header.names, dtype=object)
    return replace(from_frame(frame, source), labels=header.labels)


def _choose(tables: dict[str, Table], sizes: dict[str, int], merit: Merit, source: str) -> str:
    if len(tables) == 1:
        return next(iter(tables))
    merits = {name: merit(table) for name, table in tables.items()}
    best = max(tables, key=lambda name: (merits[name], sizes[name]))
    if merits[best]:
        rivals = [name for name in tables if merits[name] == merits[best]]
    else:
        rivals = [name for name in tables if tables[name].names == tables[best].names]
    if len(rivals) > 1:
        raise InputError(
            f"{source} has the columns that are needed on several sheets: {listing(rivals)}. "
            f"Name one {how_to_say('sheet')}."
        )
    return best
