"""What cells mean: answers, contexts, ids and covariates. Each distinct text is judged once."""

import re
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from wwys.base.text import listing, match_key, near_miss, quoted
from wwys.data.table import Table, cell_text
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study

#: How Qualtrics, R, Stata, pandas and Excel write "nothing here".
NO_VALUE = ("", "-99", "NA", "N/A", "NaN", "<NA>", "#N/A", "NULL", ".")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_UNKNOWN = -2


def number(text: str, decimal_comma: bool = False) -> float | None:
    """The finite number that ``text`` spells, if it spells one."""
    plain = text.strip().lower().replace("−", "-")
    plain = plain.replace(",", ".") if decimal_comma else plain
    return float(plain) if _NUMBER.fullmatch(plain) and np.isfinite(float(plain)) else None


def value_key(text: str, decimal_comma: bool = False) -> str:
    """Like ``match_key``, and also equal for spellings of one number: 1, 1.0 and 01."""
    value = number(text, decimal_comma)
    return match_key(text) if value is None else cell_text(value)


def is_blank(column: pd.Series) -> Bools:
    return np.asarray(column.cat.categories.str.strip() == "")[column.cat.codes.to_numpy()]


def decode(
    table: Table, column: pd.Series, meanings: Mapping[str, int], problem: Callable[[str], str]
) -> Ints:
    """Look each cell up in ``meanings``, by ``value_key``. Stop at the first that is not there."""
    keys = (value_key(text, table.decimal_comma) for text in column.cat.categories)
    lookup = np.array([meanings.get(key, _UNKNOWN) for key in keys], dtype=np.int16)
    codes = lookup[column.cat.codes.to_numpy()]
    if (codes == _UNKNOWN).any():
        first = int(np.argmax(codes == _UNKNOWN))
        raise table.mistake(column.index[first], column.name, problem(column.iloc[first]))
    return codes


def _meanings(
    names: list[str], codes: Mapping[str, str], missing: Collection[str]
) -> dict[str, int]:
    position = {match_key(name): i for i, name in enumerate(names)}
    return (
        {value_key(text): MISSING for text in missing}
        | {value_key(name): i for i, name in enumerate(names)}
        | {value_key(code): position[match_key(name)] for code, name in codes.items()}
    )


def decode_answers(table: Table, column: pd.Series, study: Study) -> Ints:
    """Scale positions from 0, and ``MISSING``."""

    def problem(text: str) -> str:
        if number(text, table.decimal_comma) is not None:
            return (
                f"{quoted(text)} is a bare number, and vendors number scales in both directions. "
                f"Say what each number means under data.codes in the study file, as in "
                f"`codes: {{{text.strip()}: {study.scale[0]}}}`, or list it under data.missing."
            )
        hint = near_miss(text, study.scale) or f" The scale is {listing(study.scale)}."
        return (
            f"{quoted(text)} is not an answer on the scale.{hint} Correct the cell, or list it "
            "under data.codes or data.missing in the study file."
        )

    meanings = _meanings(list(study.scale), study.data.codes, (*NO_VALUE, *study.data.missing))
    return decode(table, column, meanings, problem).astype(np.int8)


def decode_contexts(table: Table, column: pd.Series, study: Study) -> Ints:
    """Positions in ``study.contexts``, and ``MISSING`` where none was assigned."""

    def problem(text: str) -> str:
        hint = near_miss(text, study.contexts) or f" The contexts are {listing(study.contexts)}."
        return (
            f"{quoted(text)} is not a context of the study.{hint} Correct the cell, or say what "
            "it means under data.context_codes in the study file."
        )

    wordings = [match_key(context.wording) for context in study.contexts.values()]
    meanings = {key: i for i, key in enumerate(wordings) if wordings.count(key) == 1}
    meanings |= _meanings(list(study.contexts), study.data.context_codes, NO_VALUE)
    return decode(table, column, meanings, problem)


def decode_ids(table: Table, column: pd.Series) -> pd.Index:
    ids = column.cat.categories.str.strip().take(column.cat.codes.to_numpy())
    if (blank := ids == "").any():
        raise table.mistake(
            column.index[blank.argmax()], column.name, "the id is empty. Fill it in."
        )
    if (repeated := ids.duplicated()).any():
        again = repeated.argmax()
        first = column.index[(ids == ids[again]).argmax()]
        raise table.mistake(
            column.index[again],
            column.name,
            f"the id {quoted(ids[again])} is also in row {first}. "
            "Remove one of the rows, or correct the id.",
        )
    return ids


def decode_variable(table: Table, column: pd.Series, study: Study, name: str) -> pd.Series:
    """A column that the analysis uses: numbers if it holds numbers, and otherwise categories."""
    column = column.cat.remove_unused_categories()
    texts, codes = list(column.cat.categories), column.cat.codes.to_numpy()
    keys = np.array([value_key(text, table.decimal_comma) for text in texts], dtype=object)
    numbers = np.array([number(text, table.decimal_comma) for text in texts], dtype=float)
    absent = np.isin(keys, [value_key(text) for text in (*NO_VALUE, *study.data.missing)])
    words = np.isnan(numbers) & ~absent
    if name not in study.analysis.categorical and not words.any():
        return pd.Series(np.where(absent, np.nan, numbers)[codes])
    if name in study.analysis.covariates and name not in study.analysis.categorical:
        _refuse_stray_words(table, column, words[codes], ~absent[codes])
    # One level for all spellings of a value, shown in the commonest.
    spelling: dict[str, str] = {}
    for i in np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable"):
        spelling.setdefault(keys[i], " ".join(texts[i].split()) if words[i] else keys[i])
    levels = np.array([spelling[key] for key in keys], dtype=object)
    levels[absent] = None
    return pd.Series(pd.Categorical(levels[codes]))


def _refuse_stray_words(table: Table, column: pd.Series, words: Bools, given: Bools) -> None:
    """A column of numbers with a few words in it must not pass for categories."""
    looks_numeric = column.cat.categories.str.fullmatch(r"\W*\d[\d\s.,]*\W*")
    if (np.asarray(looks_numeric)[column.cat.codes.to_numpy()] & given).sum() > given.sum() / 2:
        first = int(words.argmax())
        raise table.mistake(
            column.index[first],
            column.name,
            f"{quoted(column.iloc[first])} is not a plain number, in a column of numbers. Write "
            "it as in 1234.5, or list it under data.missing, or list the column under "
            "analysis.categorical.",
        )
