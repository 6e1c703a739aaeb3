"""Authors by items, sparse: who follows whom, and who used which words."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from wwys.base.errors import InputError
from wwys.base.files import existing_file
from wwys.corpus.columns import as_ids, column_batches, find_column
from wwys.corpus.posts import ID_NAMES, MAX_BYTES
from wwys.data.containers import TableLike, blaming
from wwys.data.table import Table
from wwys.numerics.arrays import Bools

FOLLOWED_NAMES = ("followed", "followed_id", "account_id", "elite_id", "account", "target")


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
) -> Pairs:
    """A follow that is listed twice counts once."""
    name = (
        "The data frame"
        if isinstance(source, pd.DataFrame)
        else str(existing_file(source, f"file of {kind}", MAX_BYTES))
    )

    def roles(table: Table) -> dict[str, int]:
        found = {
            "author": find_column(
                table, id, ("follower", "follower_id", "source", *ID_NAMES), "--id"
            )
        }
        if kind == "follows":
            found["item"] = find_column(table, item, FOLLOWED_NAMES, "--followed")
        else:
            found["item"] = find_column(table, item, ("word", "term", "feature"), "--text")
            found["count"] = find_column(
                table, None, ("count", "n", "frequency"), "a heading of count"
            )
        return found | (
            {"wave": column} if wave and (column := table.find(wave)) is not None else {}
        )

    with blaming(name):
        batches = [batch for batch in column_batches(source, roles, 2**22) if len(batch["author"])]
        if not batches:
            raise InputError(f"{name} has no rows.")
        counts = np.ones(sum(len(batch["author"]) for batch in batches))
        if kind == "words":
            counts = np.concatenate(
                [pd.to_numeric(b.pop("count").to_pandas().replace("", "0")) for b in batches]
            ).astype(float)
    if not (counts >= 0).all():
        raise InputError(f"{name} has a count that is missing or negative.")
    coded = {
        role: _coded(pa.chunked_array([batch.pop(role) for batch in batches]))
        for role in list(batches[0])
    }
    (rows, authors), (columns, items) = coded["author"], coded["item"]
    items = items.str.lower() if kind == "words" else items
    merged, items = pd.factorize(items)
    known = (rows >= 0) & (columns >= 0) & (counts > 0)
    if not known.any():
        raise InputError(f"{name} has no row with both an author and one of their {kind}.")

    def matrix(kept: Bools) -> Matrix:
        cells = (counts, rows, merged.astype(np.int32)[columns])
        values, *place = cells if kept.all() else (part[kept] for part in cells)
        found = Matrix(
            kind,
            sparse.csr_array((values, tuple(place)), shape=(len(authors), len(items))),
            authors,
            items,
        )
        return found.binary() if kind == "follows" else found

    codes, names = coded.get("wave", (rows, []))
    return Pairs(
        matrix(known), {name: matrix(known & (codes == i)) for i, name in enumerate(names)}
    )


def _coded(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Codes, with -1 for an empty cell, and their ids."""
    column = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    texts = as_ids(encoded.dictionary).to_pandas()
    codes, ids = pd.factorize(texts.mask(texts == ""))
    return codes.astype(np.int32)[encoded.indices.to_numpy()], pd.Index(ids)
