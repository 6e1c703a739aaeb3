"""The rows of question texts and of ImportIds that survey tools put under the column names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wwys.data.no_answer import means_no_answer
from wwys.data.qualtrics import role_of
from wwys.tables import Table
from wwys.tables.header import NEARLY_FULL, Row, looks_like_data

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)["']""", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"[\s+\-]*\d[\d\s.,:/\-T]*([AP]M)?", re.IGNORECASE)
_LEGACY_NAME = re.compile(r"V([1-9]|10)", re.IGNORECASE)


def with_label_rows(table: Table) -> Table:
    """The table with those rows taken out of its data, and kept as its labels and ImportIds."""
    if table.labels:
        return table
    filled = {i: row for i, row in enumerate(table.top()) if "".join(row).strip()}
    for i in list(filled)[:2]:
        row = filled.pop(i)
        if _has_import_ids(row):
            table = replace(table, import_ids=[*map(_import_id, row)], header_rows_below=i + 1)
        elif not table.header_rows_below and _is_label_row(table.names, row, [*filled.values()]):
            table = replace(table, labels=row, header_rows_below=i + 1)
        else:
            break
    if table.labels and not table.import_ids:
        # The oldest Qualtrics layout calls its own columns V1 to V10, and names them below.
        names = [
            table.labels[i] if i < 10 and _LEGACY_NAME.fullmatch(name) else name
            for i, name in enumerate(table.names)
        ]
        table = replace(table, names=names)
    return table


def _has_import_ids(row: Row) -> bool:
    return any(_IMPORT_ID.match(cell) for cell in row)


def _import_id(cell: str) -> str:
    """The columns of a multiple choice share an id, and differ in their choiceId."""
    match = _IMPORT_ID.match(cell)
    if not match:
        return ""
    return f"{match[1]}_choice" if "choiceid" in cell.lower() else match[1]


def _is_label_row(names: Row, row: Row, below: Sequence[Row]) -> bool:
    if below and _has_import_ids(below[0]):
        return True
    roles = {role_of(cell) for cell in row} - {None, "address", "finished"}  # these can be values
    repeats = sum(bool(cell) and cell == name for name, cell in zip(names, row, strict=True))
    names_qualtrics_columns = len(roles) >= 2 or (repeats >= 2 and bool(roles))
    is_worded = names_qualtrics_columns or _has_words_over_numbers(row, below)
    return is_worded and not looks_like_data(row, below)


def _has_words_over_numbers(row: Row, below: Sequence[Row]) -> bool:
    """In any language, a row of labels has words where every response has a number or a date."""
    over_numbers = []
    for column, cell in enumerate(row):
        values = [other[column] for other in below if not means_no_answer(other[column])]
        if values and all(_NUMBER_OR_DATE.fullmatch(value) for value in values):
            over_numbers.append(cell.strip())
    words = {cell for cell in over_numbers if not means_no_answer(cell)}
    is_full = sum(bool(cell.strip()) for cell in row) >= NEARLY_FULL * len(row)
    all_words = not any(_NUMBER_OR_DATE.fullmatch(cell) for cell in words)
    return is_full and all_words and len(words) >= 2
