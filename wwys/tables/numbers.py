"""Reading a column of numbers, in which a comma or a point can mean more than one thing.

The column's own cells decide, and never the file's separator.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wwys.base.text import number, quoted
from wwys.numerics.arrays import Bools, Floats
from wwys.tables.options import how_to_say
from wwys.tables.table import Table

MOST_CHOICES = 20  # a column of decimals has more distinct parts than a question has choices

_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    decimal: re.compile(rf"[+\-−]?[1-9]\d{{0,2}}([{mark}\s'’]\d{{3}})+([{decimal}]\d+)?")
    for decimal, mark in _OTHER_MARK.items()
}
_CHOICES = re.compile(r"(0|[1-9]\d?)(,[1-9]\d?)*")


def plain_numbers(texts: pd.Index) -> Floats:
    """The numbers that are written as programs write them, and NaN for every other text.

    >>> plain_numbers(pd.Index([" 1.5", "1,5", "-2e3"])).tolist()
    [1.5, nan, -2000.0]
    """
    cells = pc.utf8_trim_whitespace(pa.array(texts.to_numpy(object), pa.string()))
    is_plain = pc.match_substring_regex(cells, r"^-?\d{1,100}(\.\d+)?([eE][+-]?\d\d?)?$")
    return pc.if_else(is_plain, cells, None).cast(pa.float64()).to_numpy(False)


def read_numbers(
    table: Table, column: pd.Series, absent: Bools, surely_numbers: bool = False
) -> tuple[Floats, int | None]:
    """The number that each of the column's categories spells, or NaN; and a doubtful category.

    The doubtful one, if any, reads two ways, and the numbers must then not be used.
    ``absent`` marks the categories to pass over. ``surely_numbers`` rules out multiple choices.
    """
    plain = np.where(absent, np.nan, plain_numbers(column.cat.categories))
    all_plain = not np.isnan(plain[~absent]).any()
    has_finer_decimals = (np.abs(plain - plain.round(3)) > 0).any()
    if all_plain and has_finer_decimals and table.options.decimal_mark != ",":
        return plain, None  # the quick way, for weights and other long columns

    texts = column.cat.categories.str.strip().where(~absent, "").tolist()
    by_point, by_comma = (_values(texts, decimal) for decimal in ".,")
    stated = table.options.decimal_mark
    if stated:
        stored = np.array([table.typed and _is_as_stored(text) for text in texts], bool)
        return np.where(stored | (stated == "."), by_point, by_comma), None

    point_alone = ~np.isnan(by_point) & np.isnan(by_comma)
    comma_alone = ~np.isnan(by_comma) & np.isnan(by_point)
    comma_is_decimal = comma_alone.sum() > point_alone.sum()
    numbers, clear = (by_comma, comma_alone) if comma_is_decimal else (by_point, point_alone)
    if comma_is_decimal and not surely_numbers and _could_be_choices(texts):
        return numbers, int(clear.argmax())

    # A cell such as 1,234 is settled only by another that shows what the same mark means.
    settled = {mark for i in np.flatnonzero(clear) for mark in ".," if mark in texts[i]}
    for i in np.flatnonzero(np.abs(by_point - by_comma) > 0):
        is_stored_number = table.typed and _is_as_stored(texts[i]) and not comma_is_decimal
        if settled.isdisjoint(texts[i]) and not is_stored_number:
            return numbers, int(i)
    if "," in settled:
        meaning = "the decimal mark" if comma_is_decimal else "a thousands mark"
        table.say(f"in {quoted(table.names[column.name])}, a comma was read as {meaning}.")
    return numbers, None


def checked_numbers(table: Table, column: pd.Series, absent: Bools, mend: str = "") -> Floats:
    """Each row's number, in a column that must hold numbers. ``absent`` categories are NaN."""
    numbers, doubtful = read_numbers(table, column, absent, surely_numbers=True)
    codes = column.cat.codes.to_numpy()
    words = (np.isnan(numbers) & ~absent)[codes]
    if words.any():
        problem = f"{quoted(column.iloc[words.argmax()])} is not a number.{mend}"
        raise table.mistake(column.index[words.argmax()], column.name, problem)
    if doubtful is not None:
        row = column.index[(codes == doubtful).argmax()]
        raise table.mistake(row, column.name, two_ways(column.cat.categories[doubtful]))
    return numbers[codes]


def two_ways(text: str) -> str:
    """What to tell the user of a cell that ``read_numbers`` found doubtful."""
    as_point, as_comma = (_values([text.strip()], decimal)[0] for decimal in ".,")
    mend = f'Give the decimal mark, "point" or "comma", {how_to_say("decimal")}'
    if np.isnan(as_point):
        return (
            f"{quoted(text)} may be {as_comma:g}, or a list of choices. {mend}; or list the column "
            "under analysis.categorical."
        )
    low, high = sorted([as_point, as_comma], key=abs)
    return f"{quoted(text)} may be {high:.0f} or {low:g}. {mend}."


def _values(texts: Sequence[str], decimal: str) -> Floats:
    def value(text: str) -> float | None:
        if _GROUPED[decimal].fullmatch(text):
            text = re.sub(rf"[{_OTHER_MARK[decimal]}\s'’]", "", text)
        return None if _OTHER_MARK[decimal] in text else number(text.replace(",", "."))

    return np.array([value(text) for text in texts], dtype=float)


def _is_as_stored(text: str) -> bool:
    """Whether this is how a number that a file stores as a number comes out as text."""
    return text == str(number(text))


def _could_be_choices(texts: Sequence[str]) -> bool:
    """Qualtrics writes the choices 1 and 2 of a question as ``1,2``."""
    filled = [text for text in texts if any(map(str.isdigit, text))]
    if not all(map(_CHOICES.fullmatch, filled)):
        return False
    lists = [[int(code) for code in text.split(",")] for text in filled]
    if any(len(set(codes)) < len(codes) for codes in lists):
        return False
    few_codes = len({code for codes in lists for code in codes}) <= MOST_CHOICES
    return few_codes or all(codes == sorted(codes) for codes in lists)
