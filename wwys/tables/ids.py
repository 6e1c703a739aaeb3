"""The one rule for ids: of respondents, panellists, clusters, authors and accounts."""

import unicodedata
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wwys.base.errors import InputError
from wwys.base.text import quoted
from wwys.tables.table import Table, as_strings

FEWEST_PADDED = 5  # ids. Fewer could all end in zeros by chance

_INVISIBLE = " \t\r\n\xa0\u200b\u200e\u200f\u202a\u202c\ufeff"
_SCIENTIFIC = r"^\d([.,]\d+[eE]\+?|[eE]\+)\d{2,3}$"
_SHORTENED_BY_R = r"^\d(\.\d*[1-9])?e\+(0\d|10)$"
#: Excel keeps 15 digits of a number, and 6 once it has saved it as 1.14501E+11. By the digits kept,
#: the shortest id that shows the loss.
_PADDED = {15: 16, 6: 12}


def as_ids(cells: pa.Array, mistake: Callable[[int, str], InputError]) -> pa.Array:
    """Ids as text: alike for ``7``, ``7.0`` and ``" 7"``, and empty for an empty cell.

    Ids that a spreadsheet rounded are refused, through ``mistake(position, problem)``.
    """
    ids = pc.utf8_trim(as_strings(cells), _INVISIBLE)
    ids = pc.replace_substring_regex(ids, r"^(\d+)[.,]0$|^'([=+\-@].*)", r"\1\2")
    ids = _rewritten(ids, _SHORTENED_BY_R, _in_full)
    ids = _rewritten(ids, r"\pM", lambda text: unicodedata.normalize("NFC", text))
    ids = pc.if_else(pc.equal(ids, "NA"), "", ids)  # R's empty cell
    rounded = pc.match_substring_regex(ids, _SCIENTIFIC)
    for digits, shortest in _PADDED.items():
        if _has_padding(ids, digits, shortest):
            rounded = pc.greater_equal(pc.binary_length(ids), shortest)
    if rounded.true_count:
        first = pc.index(rounded, True).as_py()
        raise mistake(
            first,
            f"the id {quoted(ids[first])} was rounded, as spreadsheets round long numbers, so "
            "different people may share one. Use the original file, and open its ids as text.",
        )
    return ids


def distinct_ids(table: Table, column: pd.Series) -> pd.Index:
    """The id that each category of a loaded column stands for."""

    def mistake(category: int, problem: str) -> InputError:
        row = column.index[(column.cat.codes == category).argmax()]
        return table.mistake(row, column.name, problem)

    texts = pa.array(column.cat.categories.to_numpy(object), pa.string())
    return pd.Index(as_ids(texts, mistake).to_pandas())


def column_ids(table: Table, column: pd.Series) -> pd.Index:
    """The id in each row of a loaded column."""
    column = column.cat.remove_unused_categories()
    return distinct_ids(table, column).take(column.cat.codes.to_numpy())


def unique_ids(table: Table, column: pd.Series) -> pd.Index:
    """Like ``column_ids``, where each row must have an id of its own."""
    ids = column_ids(table, column)
    if (blank := ids == "").any():
        row = column.index[blank.argmax()]
        raise table.mistake(row, column.name, "the id is empty. Fill it in.")
    if (repeated := ids.duplicated()).any():
        again = repeated.argmax()
        first = column.index[(ids == ids[again]).argmax()]
        raise table.mistake(
            column.index[again],
            column.name,
            f"the id {quoted(ids[again])} is also in row {first}. Remove one of the rows, or "
            "correct the id.",
        )
    return ids


def _rewritten(ids: pa.Array, pattern: str, rewrite: Callable[[str], str]) -> pa.Array:
    matching = pc.match_substring_regex(ids, pattern)
    if not matching.true_count:
        return ids
    new = [rewrite(text) for text in ids.filter(matching).to_pylist()]
    return pc.replace_with_mask(ids, matching, pa.array(new))


def _in_full(text: str) -> str:
    """R writes 100000 as 1e+05 where that is shorter, and loses nothing."""
    full = f"{float(text):.0f}"
    return full if len(text) < len(full) else text


def _has_padding(ids: pa.Array, digits: int, shortest: int) -> bool:
    """Whether the long ids have this many digits, and then only zeros."""
    long = ids.filter(pc.greater_equal(pc.binary_length(ids), shortest))
    if not pc.all(pc.ends_with(long, "0")).as_py():
        return False
    long = pc.unique(long)
    padded = pc.match_substring_regex(long, rf"^\d{{{digits}}}0+$")
    uses_the_last_digit = pc.match_substring_regex(long, rf"^\d{{{digits - 1}}}[1-9]")
    all_padded = padded.true_count == len(long) >= FEWEST_PADDED
    return all_padded and uses_the_last_digit.true_count > len(long) / 2
