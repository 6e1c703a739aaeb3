"""Authors by items, sparse: who follows whom, and who used which words."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.base.errors import InputError
from wwys.base.text import quoted
from wwys.corpus.characters import as_seen
from wwys.corpus.columns import find_column, open_with_roles
from wwys.corpus.posts import ID_NAMES
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.tables import ReadOptions, Table, TableLike
from wwys.tables.ids import distinct_ids
from wwys.tables.numbers import checked_numbers

FOLLOWED_NAMES = ("followed", "followed_id", "account_id", "elite_id", "account", "target")
_FOLLOWER_NAMES = ("follower", "follower_id", "source", *ID_NAMES)
_COUNT_NAMES = ("count", "n", "frequency")


@dataclass(frozen=True)
class Matrix:
    kind: Literal["follows", "words"]
    values: sparse.csr_array  #: (authors, items), float
    authors: pd.Index
    items: pd.Index

    def select(self, authors: Bools | None = None, items: Bools | None = None) -> "Matrix":
        found = self
        if authors is not None and not authors.all():
            found = replace(found, values=found.values[authors], authors=found.authors[authors])
        if items is not None and not items.all():
            found = replace(found, values=found.values[:, items], items=found.items[items])
        return found

    def aligned(self, authors: pd.Index | None = None, items: pd.Index | None = None) -> "Matrix":
        """With exactly these authors and items, in this order. Those that it lacks are empty."""
        found = self
        if authors is not None and not authors.equals(self.authors):
            found = replace(
                found, values=_picker(self.authors, authors) @ found.values, authors=authors
            )
        if items is not None and not items.equals(self.items):
            found = replace(
                found,
                values=sparse.csr_array(found.values @ _picker(self.items, items).T),
                items=items,
            )
        return found

    def binary(self) -> "Matrix":
        return replace(self, values=self.values.sign()) if (self.values.data != 1).any() else self

    @property
    def users(self) -> np.ndarray:
        """How many authors have each item."""
        return np.bincount(self.values.indices, minlength=len(self.items))


def _picker(have: pd.Index, want: pd.Index) -> sparse.csr_array:
    where = have.get_indexer(want)
    cells = (np.ones((where >= 0).sum()), (np.flatnonzero(where >= 0), where[where >= 0]))
    return sparse.csr_array(cells, shape=(len(want), len(have)))


@dataclass(frozen=True)
class Pairs:
    """A file with a row for each follow, or for each author's count of a word."""

    matrix: Matrix
    waves: dict[str, Matrix]


def read_pairs(
    source: TableLike,
    kind: Literal["follows", "words"],
    id: str | None,
    item: str | None,
    wave: str | None = None,
    options: ReadOptions | None = None,
) -> Pairs:
    """A follow that is listed twice counts once."""

    def roles(table: Table) -> dict[str, int]:
        found = {"author": find_column(table, id, _FOLLOWER_NAMES, "--id")}
        if kind == "follows":
            found["item"] = find_column(table, item, FOLLOWED_NAMES, "--followed")
        else:
            found["item"] = find_column(table, item, ("word", "term", "feature"), "--text")
            found["count"] = find_column(table, None, _COUNT_NAMES, "a heading of count")
        if wave and (column := table.find(wave)) is not None:
            found["wave"] = column
        return found

    with open_with_roles(source, roles, options, f"file of {kind}") as table:
        positions = roles(table)
        frame = table.load(list(positions.values()))
    cells = {role: frame[position] for role, position in positions.items()}
    rows, authors = _coded(cells["author"], distinct_ids(table, cells["author"]))
    if kind == "follows":
        columns, items = _coded(cells["item"], distinct_ids(table, cells["item"]))
        counts = np.ones(len(frame))
    else:
        words = pd.Index([as_seen(word).strip().lower() for word in cells["item"].cat.categories])
        columns, items = _coded(cells["item"], words)
        counts = _counts(table, cells["count"])
    known = (rows >= 0) & (columns >= 0) & (counts > 0)
    if not known.any():
        raise InputError(f"{table.source} has no row with both an author and one of their {kind}.")

    def matrix(kept: Bools) -> Matrix:
        chosen = slice(None) if kept.all() else kept
        places = (rows[chosen], columns[chosen])
        values = sparse.csr_array((counts[chosen], places), shape=(len(authors), len(items)))
        found = Matrix(kind, values, authors, items)
        return found.binary() if kind == "follows" else found

    if "wave" not in cells:
        return Pairs(matrix(known), {})
    waves, names = _coded(cells["wave"], distinct_ids(table, cells["wave"]))
    return Pairs(
        matrix(known), {name: matrix(known & (waves == i)) for i, name in enumerate(names)}
    )


def _coded(column: pd.Series, names: pd.Index) -> tuple[Ints, pd.Index]:
    """Each row's code, with -1 for an empty cell; and the names, given one for each category."""
    codes, distinct = pd.factorize(names.where(names != ""))
    return codes.astype(np.int32)[column.cat.codes.to_numpy()], pd.Index(distinct)


def _counts(table: Table, column: pd.Series) -> Floats:
    blank = np.asarray(column.cat.categories.str.strip() == "")
    counts = np.nan_to_num(checked_numbers(table, column, blank))
    if (counts < 0).any():
        first = counts.argmin()
        problem = f"{quoted(column.iloc[first])} is negative, which no count is."
        raise table.mistake(column.index[first], column.name, problem)
    return counts
