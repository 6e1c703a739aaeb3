"""What is known of the authors: a side or a score for each, and any other columns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wwys.base.errors import InputError
from wwys.base.text import listing, quoted
from wwys.corpus.columns import as_ids, find_column
from wwys.corpus.posts import ID_NAMES
from wwys.data import cells
from wwys.data.containers import TableLike, open_table
from wwys.data.inspection import filled_rows
from wwys.data.table import Table
from wwys.data.variables import holds

_LABELS = ("party", "side")
_LEFT = ("D", "Dem", "Democrat", "Democratic", "left", "liberal")
_RIGHT = ("R", "Rep", "Republican", "right", "conservative")


@dataclass(frozen=True)
class Authors:
    table: Table
    frame: pd.DataFrame  #: text cells, by column position
    ids: pd.Index

    @classmethod
    def read(
        cls, source: TableLike, id: str | None, usual: tuple[str, ...] = ID_NAMES
    ) -> "Authors":
        with open_table(source, "file of authors") as table:
            frame = filled_rows(table)
        ids = cells.decode_ids(table, frame[find_column(table, id, usual, "--id")])
        return cls(
            table, frame, pd.Index(as_ids(pa.array(ids, pa.string())).to_pandas(), name=ids.name)
        )

    @property
    def path(self) -> Path | None:
        return self.table.path

    def column(self, *names: str) -> pd.Series | None:
        """The first of these that the file has, as text by id."""
        found = [column for name in names if (column := self.table.find(name)) is not None]
        return pd.Series(cells.stripped(self.frame[found[0]]), self.ids) if found else None

    def numbers(self, name: str, option: str) -> pd.Series:
        column = self.frame[find_column(self.table, name, (), option)]
        values = cells.numbers(self.table, column)
        empty = holds(column, {}, cells.NO_VALUE)
        if (words := np.isnan(values) & ~empty).any():
            problem = f"{quoted(column.iloc[words.argmax()])} is not a number."
            mend = " Say which values are the sides, with --left and --right." * (
                option == "--label"
            )
            raise self.table.mistake(column.index[words.argmax()], column.name, problem + mend)
        return pd.Series(np.where(empty, np.nan, values), self.ids)

    def leaning_if_any(
        self, label: str | None, left: str | None, right: str | None
    ) -> pd.Series | None:
        usual = any(self.table.find(name) is not None for name in _LABELS)
        return self.leaning(label, left, right) if label or left or right or usual else None

    def leaning(
        self, label: str | None, left: str | None = None, right: str | None = None
    ) -> pd.Series:
        """By id: -1 for ``left`` and 1 for ``right``, or else the label's own numbers. NaN is
        unknown.

        Each side may be several values, with commas between them.
        """
        position = find_column(self.table, label, _LABELS, "--label")
        column, labels = self.frame[position], self.table.value_labels.get(position, {})
        if (left is None) != (right is None):
            raise InputError("Give both --left and --right, or neither.")
        sides = [
            holds(column, labels, [given, *given.split(",")] if given else usual)
            for given, usual in [(left, _LEFT), (right, _RIGHT)]
        ]
        if left is None and not all(side.any() for side in sides):
            return self.numbers(self.table.names[position], "--label")
        if not all(side.any() for side in sides) or (sides[0] & sides[1]).any():
            raise InputError(
                f"{self.table.source}: --left {left} and --right {right} must each pick out its "
                "own "
                f"authors, but {quoted(self.table.names[position])} holds "
                f"{listing(column.unique())}."
            )
        return pd.Series(np.select(sides, [-1.0, 1.0], np.nan), self.ids)
