"""Finding the header among the first rows of a sheet or text file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from wwys.base.errors import InputError

Row = Sequence[str]

NEARLY_FULL = 0.7  # of the fullest row: a header is, and a title or note is not


@dataclass(frozen=True)
class Header:
    rows: int  #: how many come before the data, titles included
    names: list[str]
    labels: Sequence[str] = ()


def find_header(head: Sequence[Row], source: str) -> Header:
    """The first row that is about as full as any. Titles and notes above it are passed over."""
    head = [[cell.strip() for cell in row] for row in head]
    at = _first_full(head)
    if at is None:
        raise InputError(f"{source} holds no table: no row near its top has two filled cells.")
    # A row of data can be fuller than its header, if it has cells to spare.
    while looks_like_data(head[at], head[:at] + head[at + 1 :]):
        above = _first_full(head[:at])
        if above is None:
            break
        at = above
    for upper in (at - 1, at):
        if upper >= 0 and _is_two_row_header(head[upper:]):
            return _joined(head[upper], head[upper + 1], upper + 2)
    return Header(at + 1, list(head[at]))


def looks_like_data(row: Row, others: Sequence[Row]) -> bool:
    """Whether one of its cells comes again and again in its column, as a heading does not."""
    cells = Counter(cell for other in others for cell in enumerate(other))
    return any(cells[column, text] >= 2 for column, text in enumerate(row) if text.strip())


def _first_full(rows: Sequence[Row]) -> int | None:
    filled = [sum(map(bool, row)) for row in rows]
    enough = max(2, NEARLY_FULL * max(filled, default=0))
    return next((i for i, count in enumerate(filled) if count >= enough), None)


def _is_two_row_header(rows: Sequence[Row]) -> bool:
    """As SurveyMonkey writes it: each question once, and under it the rows of its matrix."""
    if len(rows) < 3 or not all(rows[:3]):
        return False
    upper, lower, *data = rows
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    first_column_runs_through = bool(upper[0] and not lower[0] and data[0][0])
    has_question = any(above and below for above, below in pairs)
    further_rows = sum(bool(below and not above) for above, below in pairs)
    if not (first_column_runs_through and has_question and further_rows >= 2):
        return False
    # Under a question of one column stands a word such as "Response", and no answer.
    under_single = [
        below if above and next_above else "" for (above, below), (next_above, _) in pairwise(pairs)
    ]
    return not looks_like_data(under_single, data)


def _joined(upper: Row, lower: Row, rows: int) -> Header:
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    names, labels, question = [], [], ""
    for (above, below), (next_above, next_below) in zip(pairs, [*pairs[1:], ("", "")], strict=True):
        question = above or question
        has_several_columns = not above or (next_below and not next_above)
        is_row = bool(below and has_several_columns and below != "Response")
        names.append(below if is_row else above)
        labels.append(f"{question} [{below}]" if is_row else above)
    return Header(rows, names, labels)
