"""What marks a table as a Qualtrics export: its header rows, and its own columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from wwys.base.text import match_key
from wwys.data.table import Table, letters

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)["']""", re.IGNORECASE)
#: By role, the letters of a column's name, label or ImportId, in any of the layouts.
_ABOUT = {
    "id": ("responseid", "recordid"),
    "start": ("startdate",),
    "end": ("enddate",),
    "recorded": ("recordeddate",),
    "status": ("status", "responsetype"),
    "progress": ("progress",),
    "duration": ("durationinseconds", "duration"),
    "finished": ("finished",),
    "channel": ("distributionchannel",),
    "address": ("ipaddress",),
}
_ROLE = {name: role for role, names in _ABOUT.items() for name in names}


def _role(text: str) -> str | None:
    return _ROLE.get(letters(match_key(text))) if len(text) < 40 else None


def with_header_rows(table: Table) -> Table:
    """Take the rows of labels and of ImportIds out of the data, where there are such rows."""
    width, skip = len(table.names), 0
    filled = [
        (i, [*row, *[""] * width][:width])
        for i, row in enumerate(table.top)
        if "".join(row).strip()
    ]
    for i, row in filled[:2]:
        ids = [_IMPORT_ID.match(cell) for cell in row]
        if any(ids):
            # The columns of a multiple choice share an id, and differ in their choiceId.
            names = [
                match[1] + ("_choice" if "choiceid" in cell.lower() else "") if match else ""
                for match, cell in zip(ids, row, strict=True)
            ]
            table, skip = replace(table, import_ids=names), i + 1
        elif not skip and _is_label_row(table.names, row, [r for _, r in filled[1:2]]):
            table, skip = replace(table, labels=row), i + 1
        else:
            break
    if not skip:
        return table
    names = [
        label
        if re.fullmatch(r"V(\d|10)", name, re.IGNORECASE) and i < 10 and not table.import_ids
        else name
        for i, (name, label) in enumerate(
            zip(table.names, table.labels or table.names, strict=True)
        )
    ]
    whole = table.load

    def load(positions: Sequence[int]) -> pd.DataFrame:
        return whole(positions).iloc[skip:]

    return replace(table, names=names, load=load, top=table.top[skip:])


def _is_label_row(names: Sequence[str], row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    repeats = sum(bool(cell) and cell == name for name, cell in zip(names, row, strict=True))
    above_ids = any(_IMPORT_ID.match(cell) for cells in below for cell in cells)
    roles = {_role(cell) for cell in row} - {None, "address", "finished"}  # these can be values
    return above_ids or len(roles) >= 2 or (repeats >= 2 and bool(roles))


def about_columns(table: Table) -> dict[str, int]:
    """Where Qualtrics's own columns are, by role. Empty if the table is no Qualtrics export."""
    found: dict[str, int] = {}
    for i, name in enumerate(table.names):
        known = table.import_ids[i] if table.import_ids else ""
        # A question may be tagged "status", but its ImportId says that it is a question.
        if role := _role(known) if known else _role(name):
            found.setdefault(role, i)
    telling = {"id", "start", "end", "channel"} & set(found)
    return found if table.import_ids or len(telling) >= 2 or (telling and len(found) >= 3) else {}


def layout_name(table: Table) -> str:
    if not about_columns(table):
        return "a plain table"
    if any(re.fullmatch(r"responseId|QID\d+-\d+", known) for known in table.import_ids):
        return "a Qualtrics export (legacy, three header rows)"
    if table.import_ids:
        return "a Qualtrics export (current layout)"
    if "ResponseSet" in table.names:
        return "a Qualtrics export (legacy, two header rows)"
    return f"a Qualtrics export ({'without ImportIds' if table.labels else 'one header row'})"
