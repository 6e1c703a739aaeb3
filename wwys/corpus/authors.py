"""What is known of the authors: a side or a score for each, and any other columns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing, quoted
from wwys.corpus.columns import find_column, open_with_roles
from wwys.corpus.posts import ID_NAMES
from wwys.data import cells
from wwys.data.no_answer import is_no_answer, suspect_codes
from wwys.data.variables import holds
from wwys.tables import ReadOptions, Table, TableLike
from wwys.tables.ids import unique_ids
from wwys.tables.numbers import checked_numbers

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
        cls,
        source: TableLike,
        id: str | None,
        usual: tuple[str, ...] = ID_NAMES,
        options: ReadOptions | None = None,
    ) -> "Authors":
        def roles(table: Table) -> dict[str, int]:
            return {"author": find_column(table, id, usual, "--id")}

        with open_with_roles(source, roles, options, "file of authors") as table:
            frame = table.filled_rows()
        return cls(table, frame, unique_ids(table, frame[roles(table)["author"]]))

    @property
    def path(self) -> Path | None:
        return self.table.path

    def column(self, *names: str) -> pd.Series | None:
        """The first of these that the file has, as text by id."""
        found = [column for name in names if (column := self.table.find(name)) is not None]
        return pd.Series(cells.stripped(self.frame[found[0]]), self.ids) if found else None

    def numbers(self, name: str, option: str) -> pd.Series:
        column = self.frame[find_column(self.table, name, (), option)]
        texts = column.cat.categories
        absent = np.array([is_no_answer(self.table, column.name, text) for text in texts])
        mend = " Say which values are the sides, with --left and --right."
        values = checked_numbers(self.table, column, absent, mend if option == "--label" else "")
        codes = suspect_codes(values[~np.isnan(values)])
        suspect = np.isin(values, codes[np.abs(codes) > 50])  # 9 or -1 may well be a party's code
        if suspect.any():
            problem = (
                f"{quoted(column.iloc[suspect.argmax()])} lies far outside the other scores, like "
                "a code for no answer. Empty the cell, or put the scores on another scale."
            )
            raise self.table.mistake(column.index[suspect.argmax()], column.name, problem)
        return pd.Series(values, self.ids)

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
