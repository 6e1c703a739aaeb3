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
_SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+\d\d$"
_SHORTENED_BY_R = r"^\d(\.\d+)?e\+(0\d|1[0-4])$"  # R writes 100000 as 1e+05, and loses nothing


def as_ids(cells: pa.Array, mistake: Callable[[int, str], InputError]) -> pa.Array:
    """Ids as text: alike for ``7``, ``7.0`` and ``" 7"``, and empty for an empty cell.

    Ids that a spreadsheet rounded are refused, through ``mistake(position, problem)``.
    """
    ids = pc.utf8_trim(as_strings(cells), _INVISIBLE)
    ids = pc.replace_substring_regex(ids, r"^(\d+)[.,]0$|^'([=+\-@].*)", r"\1\2")
    ids = _rewritten(ids, _SHORTENED_BY_R, lambda text: f"{float(text):.0f}")
    ids = _rewritten(
        ids, r"\pM", lambda text: unicodedata.normalize("NFC", text)
    )  # a Mac's accents
    rounded = pc.match_substring_regex(ids, _SCIENTIFIC)
    if _has_padding(ids):
        rounded = pc.match_substring_regex(ids, r"^\d{17,}$")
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


def _has_padding(ids: pa.Array) -> bool:
    """Whether long ids have 15 digits and then only zeros, as Excel's number format gives."""
    long = pc.unique(ids.filter(pc.greater_equal(pc.binary_length(ids), 17)))
    if len(long) < FEWEST_PADDED:
        return False
    padded = pc.match_substring_regex(long, r"^\d{15}0+$")
    uses_all_fifteen = pc.match_substring_regex(long, r"^\d{14}[1-9]")
    return padded.true_count == len(long) and uses_all_fifteen.true_count > len(long) / 2
