"""A table of any origin, as columns of text that know their row numbers."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wwys.base.errors import InputError, WwysError
from wwys.base.progress import log
from wwys.base.text import letters, match_key, near_miss, quoted
from wwys.numerics.arrays import Bools
from wwys.tables.options import ReadOptions

#: Some rows, each named as the user would count it, and their cells by column position.
Batch = tuple[pd.Index, dict[int, pa.Array]]

BATCH_ROWS = 100_000
HEAD_ROWS = 40  # where a header is sought
EXACT_BELOW = 1e15  # spreadsheets keep 15 digits


@dataclass(frozen=True)
class Table:
    """A header, and a way to read just the columns that are needed."""

    source: str
    names: Sequence[str]
    #: Given column positions, their cells in the file's order. Use ``batches`` or ``load``.
    read: Callable[[Sequence[int]], Iterable[Batch]]
    path: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    typed: bool = False  #: whether the file holds numbers as numbers, and not as text
    labels: Sequence[str] = ()  #: each column's question text, where the file has it
    import_ids: Sequence[str] = ()  #: Qualtrics's own name for each column, where the file has it
    header_rows_below: int = 0  #: rows of labels under the names, which ``load`` passes over
    #: By column, the label of each number, as in SPSS and Stata files.
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    #: Whether the file itself declares that this text, in this column, is a code for no answer.
    declares_missing: Callable[[int, str], bool] = lambda column, text: False
    notes: list[str] = field(default_factory=list)  #: each choice that was made in reading it

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        """The cells of these columns, a batch of rows at a time, as the file types them."""
        with blaming(self.source):
            yield from self.read(list(dict.fromkeys(positions)))

    def load(self, positions: Sequence[int]) -> pd.DataFrame:
        """These columns as categorical text, with ``""`` for an empty cell, indexed by row."""
        rows: list[pd.Index] = []
        parts: dict[int, list[pa.Array]] = {position: [] for position in positions}
        for numbers, columns in self.batches(positions):
            rows.append(numbers)
            for position, cells in columns.items():
                flat = as_strings(cells) if pa.types.is_nested(cells.type) else cells
                parts[position].append(flat.dictionary_encode())
        index = rows[0].append(rows[1:]) if rows else pd.Index([], int)
        with blaming(self.source):
            texts = {position: as_categories(parts.pop(position)) for position in list(parts)}
        return pd.DataFrame(texts, index=index, copy=False).iloc[self.header_rows_below :]

    def filled_rows(self, positions: Sequence[int] | None = None) -> pd.DataFrame:
        """Like ``load``, without the rows in which every cell of the file is empty."""
        every_column = range(len(self.names))
        frame = self.load(every_column if positions is None else positions)
        empty = _all_blank(frame)
        if empty.any() and positions is not None:
            empty = _all_blank(self.load(every_column))
        return frame[~empty] if empty.any() else frame

    def top(self) -> list[list[str]]:
        """The first rows under the names, in full."""
        for _, columns in self.batches(range(len(self.names))):
            texts = [map(cell_text, cells[:HEAD_ROWS].to_pylist()) for cells in columns.values()]
            return [list(row) for row in zip(*texts, strict=True)]
        return []

    def find(self, name: str) -> int | None:
        """The position of the column ``name``, if there is one.

        Case and spacing do not count. Nor does the dot or underscore that R, SPSS and Stata put
        for a character that their names cannot hold.
        """
        matches = [i for i, candidate in enumerate(self.names) if candidate == name]
        matches = matches or self._positions.get(_name_key(name), [])
        matches = matches or [i for i, known in enumerate(self.import_ids) if known == name]
        matches = matches or self._renamed(name)
        if len(matches) > 1:
            ids = [self.import_ids[i] for i in matches[:2]] if self.import_ids else []
            mend = f" Or name one in the study file by its id: {' or '.join(ids)}." if ids else ""
            raise InputError(
                f"{self.source}: columns {matches[0] + 1} and {matches[1] + 1} are both called "
                f"{quoted(name)}. Rename or remove one.{mend}"
            )
        return matches[0] if matches else None

    def find_usual(self, names: Iterable[str]) -> int | None:
        """The first column that has one of the names that programs give it, however punctuated."""
        known = [letters(name) for name in self.names]
        for name in names:
            if (position := self.find(name)) is not None:
                return position
            has_a_lookalike = name in ("id", "username")  # a database's _id, a display user_name
            if letters(name) in known and not has_a_lookalike:
                return known.index(letters(name))
        return None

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

    def say(self, choice: str) -> None:
        """Tell the user of a choice. It reaches the report, so it holds no cell and no folder."""
        note = f"{self.path.name if self.path else self.source}: {choice}"
        if note not in self.notes:
            self.notes.append(note)
            log.warning("%s", note)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            if name:
                positions.setdefault(_name_key(name), []).append(position)
        return positions

    def _renamed(self, name: str) -> list[int]:
        parts = re.split(r"[^\w.]+", name)
        if not any(parts):
            return []
        stand_in = r"(?:[._ ]+|(?<!\d)|(?!\d))"  # or nothing, unless that would join two numbers
        if re.search(r"[+%$€£<>=]", name):  # income% is not income
            stand_in = "[._]+"
        pattern = stand_in.join(re.escape(part).replace("_", "[_ ]") for part in parts)
        return [i for i, known in enumerate(self.names) if re.fullmatch(pattern, known, re.I)]


def _name_key(name: str) -> str:
    """``Q1 1`` is not ``Q11``."""
    return match_key(re.sub(r"(?<=\d)\s+(?=\d)", "\0", name))


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
    try:
        yield
    except (WwysError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{source} could not be read ({str(error)[:150]}). It may be cut short, protected by "
            "a password, or named with the wrong ending. Download or save it again."
        ) from None


def is_blank(column: pd.Series) -> Bools:
    return np.asarray(column.cat.categories.str.strip() == "")[column.cat.codes.to_numpy()]


def _all_blank(frame: pd.DataFrame) -> Bools:
    blank = np.ones(len(frame), dtype=bool)
    for position in frame:
        blank &= is_blank(frame[position])
    return blank


def as_categories(parts: Sequence[pa.DictionaryArray]) -> pd.Categorical:
    """The text of a column that was read in parts. Each distinct cell is converted once."""
    if not parts:
        return pd.Categorical([], categories=[""])
    whole = pa.concat_arrays(parts)
    texts = pa.concat_arrays([as_strings(whole.dictionary), pa.array([""])]).dictionary_encode()
    places = whole.indices.cast(pa.int32()).fill_null(len(whole.dictionary))
    codes = texts.indices.take(places).to_numpy()
    return pd.Categorical.from_codes(codes, pd.Index(texts.dictionary.to_pandas()))


def as_strings(cells: pa.Array) -> pa.Array:
    """Cells of any type as text, with ``""`` for an empty one."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_strings(cells.dictionary).take(cells.indices).fill_null("")
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or pa.types.is_duration(kind):
        return _as_python_writes(cells)
    if pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        distinct = cells.dictionary_encode()
        return _as_python_writes(distinct.dictionary).take(distinct.indices).fill_null("")
    if pa.types.is_timestamp(kind):
        cells = cells.cast(pa.timestamp(kind.unit))  # in UTC, which is far quicker to write
    return cells.cast(pa.string()).fill_null("")


def _as_python_writes(cells: pa.Array) -> pa.Array:
    return pa.array([cell_text(value) for value in cells.to_pylist()], pa.string())


def as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    merged, categories = pd.factorize(pd.Index([*map(cell_text, values), ""]))
    return pd.Categorical.from_codes(merged[codes], categories)


def cell_text(value: object) -> str:
    """A cell as a CSV file would hold it: 3.0 is ``3``, and a number too long to be exact shows it.

    >>> cell_text(3.0), cell_text(1.1e18)
    ('3', '1.1e+18')
    """
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, Decimal):
        return format(value.normalize(), "f")
    if not isinstance(value, float | np.floating):
        return str(value)
    if np.isnan(value):
        return ""
    if abs(float(value)) >= EXACT_BELOW:
        return np.format_float_scientific(value, trim="0")
    return str(int(value) if float(value).is_integer() else value)
