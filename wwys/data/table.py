"""A data table of any origin, as columns of text that know their row numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import match_key, near_miss, quoted

HEAD_ROWS = 40  # where a header is sought


@dataclass(frozen=True)
class Table:
    """A header, and a way to load just the columns that are needed.

    ``load`` takes column positions. It returns a frame with those positions as its columns, each
    categorical text with ``""`` for an empty cell, indexed by the row as the user would count it.
    """

    source: str
    names: Sequence[str]
    load: Callable[[Sequence[int]], pd.DataFrame]
    top: Sequence[Sequence[str]] = ()  #: the first rows that ``load`` would give, in full
    path: Path | None = None
    decimal_comma: bool = False  #: whether 1,5 may be a number
    labels: Sequence[str] = ()  #: each column's question text, where the file has it
    import_ids: Sequence[str] = ()  #: Qualtrics's own name for each column, where the file has it
    #: By column, the label of each number, as in SPSS and Stata files.
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)

    def find(self, name: str) -> int | None:
        """The position of the column ``name``, if there is one.

        R and Stata turn spaces and hyphens in names into dots or underscores, so a name that is
        not found as it is written is sought by its letters and digits.
        """
        exact = [i for i, candidate in enumerate(self.names) if candidate == name]
        key = match_key(name)
        matches = exact or self._positions.get(key) or self._loose_positions.get(letters(key))
        matches = matches or [i for i, known in enumerate(self.import_ids) if known == name]
        if len(matches) > 1:
            ids = [self.import_ids[i] for i in matches[:2]] if self.import_ids else []
            mend = f" Or name one in the study file by its id: {' or '.join(ids)}." if ids else ""
            raise InputError(
                f"{self.source}: columns {matches[0] + 1} and {matches[1] + 1} are both called "
                f"{quoted(name)}. Rename or remove one.{mend}"
            )
        return matches[0] if matches else None

    def require(self, name: str, key: str) -> int:
        """The position of the column ``name``, which the study file asks for under ``key``."""
        position = self.find(name)
        if position is None:
            raise InputError(
                f"{self.source} has no column {quoted(name)}, which the study file needs for "
                f"{key}.{near_miss(name, self.names)}"
            )
        return position

    def mistake(self, row: object, column: int, problem: str) -> InputError:
        return InputError(
            f"{self.source}, row {row}, column {quoted(self.names[column])}: {problem}"
        )

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        return _index([match_key(name) for name in self.names])

    @cached_property
    def _loose_positions(self) -> dict[str, list[int]]:
        return _index([letters(match_key(name)) for name in self.names])


def _index(keys: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        if key:
            positions.setdefault(key, []).append(position)
    return positions


def letters(key: str) -> str:
    return "".join(character for character in key if character.isalnum())


def from_frame(frame: pd.DataFrame, source: str = "The data frame") -> Table:
    """A table over a pandas frame. Rows go by its index, and a named index counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named).set_axis(frame.index)

    def load(positions: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame({i: as_text(frame.iloc[:, i]) for i in positions}, index=frame.index)

    top = [[cell_text(value) for value in row] for row in frame[:HEAD_ROWS].to_numpy(object)]
    return Table(source, [cell_text(name) for name in frame.columns], load, top)


def header_row(head: Sequence[Sequence[str]], source: str) -> int:
    """The first row that is about as full as any: titles and notes above it are not."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if max(filled, default=0) < 2:
        raise InputError(f"{source} holds no table: no row near its top has two filled cells.")
    return next(i for i, count in enumerate(filled) if count >= max(2, 0.7 * max(filled)))


def as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    if isinstance(values.dtype, pd.StringDtype) or pd.api.types.is_integer_dtype(values.dtype):
        texts = values.astype(str).append(pd.Index([""]))
    else:
        texts = pd.Index([*map(cell_text, values), ""])
    merged, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(merged[codes], categories)


def cell_text(value: object) -> str:
    """A cell as a CSV file would hold it: 3.0 is ``3``."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if float(value).is_integer() else value)
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)
