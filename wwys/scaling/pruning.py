"""From raw sources to matrices that can be scaled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wwys.base.errors import FitError, InputError
from wwys.corpus.matrices import Matrix
from wwys.numerics.arrays import Bools, Floats
from wwys.numerics.dimensions import MIN_AUTHORS
from wwys.scaling.options import Options
from wwys.scaling.result import Model
from wwys.scaling.sources import Sources

LEAST = {"follows": 3, "words": 10}  # distinct items, for a source to count for an author
MAX_ITEMS = 30_000
TOO_FEW = "too few follows or words that others share"
DISCONNECTED = "shares nothing with the main group"


@dataclass(frozen=True)
class Pruned:
    matrices: list[Matrix]  #: all with the same authors
    unscored: dict[str, pd.Index]

    @property
    def authors(self) -> pd.Index:
        return self.matrices[0].authors

    @property
    def activity(self) -> Floats:
        """(authors, sources): log size. A source that an author lacks has its mean."""
        sizes = np.column_stack([matrix.values.sum(axis=1) for matrix in self.matrices])
        logs = np.log(np.maximum(sizes, 1e-9))
        return np.where(sizes > 0, logs, np.average(logs, axis=0, weights=sizes > 0))


def raw_matrices(sources: Sources, text: bool = True) -> list[Matrix]:
    """Each network, and then the words."""
    return [*sources.follows, *([sources.words()] if text and sources.has_text else [])]


def saved_matrices(model: Model, sources: Sources) -> list[Matrix]:
    """New authors, on the items of a saved fit. A source that was not given is empty."""
    networks, found = iter(sources.follows), []
    for number, kind in enumerate(model.settings["kinds"]):
        items = pd.Index(model.tables[f"source_{number}"]["id"].astype(str))
        given = (
            next(networks, None)
            if kind == "follows"
            else sources.these_words(items)
            if sources.has_text
            else None
        )
        empty = Matrix(kind, sparse.csr_array((0, len(items))), pd.Index([], dtype=str), items)
        found.append(given.aligned(items=items) if given else empty)
    return _with_same_authors(found)


def _with_same_authors(matrices: Sequence[Matrix]) -> list[Matrix]:
    authors = (
        matrices[0].authors.append([matrix.authors for matrix in matrices[1:]]).unique()
        if matrices[1:]
        else matrices[0].authors
    )
    return [matrix.aligned(authors) for matrix in matrices]


def enough(matrices: Sequence[Matrix], least: int | None = None) -> tuple[list[Matrix], Bools]:
    """The matrices with each author's thin sources emptied, and who has any source left."""
    rich = [
        np.diff(matrix.values.indptr)
        >= (least or min(LEAST[matrix.kind], len(matrix.items) // 3 + 1))
        for matrix in matrices
    ]
    emptied = [
        m if kept.all() else m.select(authors=kept).aligned(m.authors)
        for m, kept in zip(matrices, rich, strict=True)
    ]
    return emptied, np.logical_or.reduce(rich)


def prune(matrices: Sequence[Matrix], options: Options) -> Pruned:
    """Drop rare items and thin authors in turn, and keep the main connected group."""
    matrices = _with_same_authors(matrices)
    everyone = matrices[0].authors
    active = int(enough(matrices, 1)[1].sum())
    gentle = options.as_published or active < MIN_AUTHORS
    least = options.min_authors or (1 if gentle else usual_minimum(active))
    while True:
        size = sum(matrix.values.nnz for matrix in matrices)
        matrices = [matrix.select(items=_common(matrix, least, gentle)) for matrix in matrices]
        matrices, kept = enough(matrices, 1 if gentle else None)
        matrices = [matrix.select(authors=kept) for matrix in matrices]
        if sum(matrix.values.nnz for matrix in matrices) == size:
            break
    if len(matrices[0].authors) < 3 or any(len(matrix.items) < 2 for matrix in matrices):
        raise InputError(
            f"Too little is left once accounts and words with under {least} authors are set aside. "
            "Give more data, or a lower --min-authors."
        )
    unscored = {
        TOO_FEW: everyone[matrices[0].authors.get_indexer(everyone) < 0]
        if len(everyone) > len(matrices[0].authors)
        else everyone[:0]
    }
    if not options.as_published and not (main := _main_piece(matrices)).all():
        if main.mean() < 0.9:
            raise FitError(
                "The authors fall into groups that share no account or word; the largest has "
                f"{main.mean():.0%} of them. They cannot be put on one scale."
            )
        unscored[DISCONNECTED] = matrices[0].authors[~main]
        matrices = [
            (own := matrix.select(authors=main)).select(items=own.users > 0) for matrix in matrices
        ]
    return Pruned(matrices, unscored)


def usual_minimum(authors: int) -> int:
    """How many authors an account or word needs: 10, or fewer in a small corpus."""
    return int(np.clip(authors // 15, 2, 10))


def _common(matrix: Matrix, least: int, gentle: bool) -> Bools:
    users = matrix.users
    if not gentle and (users >= least).sum() > MAX_ITEMS:
        least = np.partition(users, -MAX_ITEMS)[-MAX_ITEMS] + 1
    return users >= least


def _main_piece(matrices: Sequence[Matrix]) -> Bools:
    """Items are linked when one author has both; a chain through each author's items is enough."""
    joined = (
        matrices[0].values
        if len(matrices) == 1
        else sparse.hstack([m.values for m in matrices], format="csr")
    )
    first = joined.indices[joined.indptr[:-1]]
    links = (
        np.ones(joined.nnz, dtype=bool),
        (np.repeat(first, np.diff(joined.indptr)), joined.indices),
    )
    piece = connected_components(
        sparse.csr_array(links, shape=(joined.shape[1],) * 2), directed=False
    )[1][first]
    return piece == np.bincount(piece).argmax()
