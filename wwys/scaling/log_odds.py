"""Lists of partisan terms, and each author's log odds of using the right's over the left's."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from wwys.base.errors import FitError, InputError
from wwys.base.text import counted, listing, quoted
from wwys.corpus.columns import find_column
from wwys.corpus.tokens import BREAK, tokenize
from wwys.data import cells
from wwys.numerics.arrays import Floats, Ints
from wwys.scaling import terms
from wwys.scaling.network_regression import text_on_network
from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources
from wwys.tables import ReadOptions, TableLike, open_table

LONGEST = 4  # words in a term
PUBLISHED_TERMS, MOST_TERMS = 100, 500  # on each side
LEAST_Z = 2.0
SMOOTHING = 0.5
MIN_SIDE = 5
_LINKS = frozenset(["of", "for", "on", "in", "with", "to", "the", "and"])
_SIGNS = {"left": -1.0, "right": 1.0}


def fit(sources: Sources, options: Options) -> Outcome:
    if options.terms is None:
        authors, items = _discover(sources, options)
        notes = [terms.IN_SAMPLE] * options.as_published
    else:
        items = _read_terms(options.terms, sources.counts is None, sources.reading)
        matrix = terms.saved_terms(sources, items)
        authors = _authors(
            matrix.authors, _uses(matrix.values, items["side"].map(_SIGNS).to_numpy())
        )
        notes = ["The list was used as given: authors whose labels chose it are not held out."]
        if len(unused := matrix.items[matrix.users == 0]):
            notes.append(f"Nobody uses {counted(len(unused), 'listed term')}: {listing(unused)}.")
    tables = {}
    if sources.follows and len(authors):
        try:
            tables["regression"] = text_on_network(sources, authors)
        except (FitError, InputError) as error:
            notes.append(f"There is no regression on network ideology. {error}")
    model = Model({}, {"terms": items[["id", "side"]]})
    return Outcome(authors, terms.wordless(sources, authors), items, model, tables, tuple(notes))


def apply(model: Model, sources: Sources) -> Outcome:
    listed = model.tables["terms"]
    matrix = terms.saved_terms(sources, listed)
    signs = np.array([_SIGNS[side] for side in listed["side"]])
    authors = _authors(matrix.authors, _uses(matrix.values, signs))
    return Outcome(authors, terms.wordless(sources, authors))


def _like_a_noun_phrase(words: list[str]) -> bool:
    """Content words at both ends, and between them only content words and links."""
    ends = (words[0], words[-1])
    return all(
        word not in terms.FUNCTION_WORDS and any(map(str.isalpha, word)) for word in ends
    ) and all(word in _LINKS or word not in terms.FUNCTION_WORDS for word in words[1:-1])


def _discover(sources: Sources, options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    matrix = terms.shared_terms(sources, options, LONGEST, allowed=_like_a_noun_phrase)
    sides = terms.labelled_sides(sources, matrix.authors, MIN_SIDE)
    used, published = matrix.binary().values, options.as_published
    table = _partisan_terms(used, matrix.items, sides, published)
    uses = _uses(matrix.values[:, table.index], table["side"].map(_SIGNS).to_numpy())
    known = np.where(sides == 0, np.nan, sides)
    for fitted, held in [] if published else terms.folds(known, options.seed):
        others = _partisan_terms(used, matrix.items, sides * fitted, published)
        signs = others["side"].map(_SIGNS).to_numpy()
        uses[held] = _uses(matrix.values[held][:, others.index], signs)
    return _authors(matrix.authors, uses), table.reset_index(drop=True)


def _partisan_terms(
    used: sparse.csr_array, names: pd.Index, sides: Floats, published: bool
) -> pd.DataFrame:
    """As many for each side, the strongest first, indexed by column."""
    members = np.array([sides < 0, sides > 0], dtype=float)
    users = members @ used
    rest = members.sum(axis=1, keepdims=True) - users
    # The published formula smooths as if an author chose just one of all the terms.
    odds = (users + SMOOTHING) / (rest + SMOOTHING * (len(names) - 1 if published else 1))
    estimate = np.log(odds[1] / odds[0])
    error = np.sqrt((1 / (users + SMOOTHING) + (not published) / (rest + SMOOTHING)).sum(axis=0))
    if published:
        lists = [_ranked(side * estimate, 0)[:PUBLISHED_TERMS] for side in (-1, 1)]
    else:
        estimate -= np.median(estimate)  # the side that writes more has used more of everything
        lists = [_unnested(_ranked(side * estimate / error, LEAST_Z), names) for side in (-1, 1)]
    if not (n := min(map(len, lists))):
        raise FitError(
            "No term is used by clearly more authors of one side, for one side or both. Give more "
            "authors or a list with --terms, or use wordscores, which counts every use."
        )
    chosen = np.concatenate([found[:n] for found in lists])
    table = terms.estimates(
        names[chosen],
        estimate[chosen],
        error[chosen],
        side=np.repeat(list(_SIGNS), n),
        n_authors_left=users[0, chosen].astype(int),
        n_authors_right=users[1, chosen].astype(int),
    )
    return table.set_index(chosen)


def _ranked(merit: Floats, least: float) -> Ints:
    return np.argsort(-merit, kind="stable")[: (merit > least).sum()]


def _unnested(ranked: Ints, names: pd.Index) -> Ints:
    """Without any term that holds a better one, or is held by it: a use would count twice."""
    chosen, wholes, parts = list[int](), set[tuple[str, ...]](), set[tuple[str, ...]]()
    for term, name in zip(ranked, names[ranked], strict=True):
        words = tuple(name.split())
        own = {words[i:j] for j in range(len(words) + 1) for i in range(j)}
        if words not in parts and not own & wholes:
            chosen.append(term)
            wholes.add(words)
            parts |= own
        if len(chosen) == MOST_TERMS:
            break
    return np.array(chosen, dtype=int)


def _uses(counts: sparse.csr_array, signs: Floats) -> Floats:
    return counts @ np.column_stack([signs < 0, signs > 0]).astype(float)


def _authors(ids: pd.Index, uses: Floats) -> pd.DataFrame:
    left, right = uses.T
    estimate = np.where(left + right > 0, np.log((right + 1) / (left + 1)), np.nan)
    error = np.sqrt(1 / (left + 1) + 1 / (right + 1))
    return terms.estimates(ids, estimate, error, n_left=left, n_right=right)


def _read_terms(source: TableLike, tokenized: bool, reading: ReadOptions) -> pd.DataFrame:
    """The terms of an edited list, as the corpus spells them, with -1 or 1 as the estimate."""
    with open_table(source, reading, what="list of terms") as table:
        frame = table.filled_rows()
    term = find_column(table, None, ("id", "term"), "a heading of term")
    side = find_column(table, None, ("side",), "a heading of side")
    listed: dict[str, str] = {}
    given = zip(cells.stripped(frame[term]), cells.stripped(frame[side]).str.lower(), strict=True)
    for row, (text, lean) in zip(frame.index, given, strict=True):
        name = _spelling(text) if tokenized else text.lower()
        if not name or BREAK in name.split():
            problem = f"{quoted(text)} is not a run of words. Remove punctuation, links and @names."
            raise table.mistake(row, term, problem)
        if lean not in _SIGNS:
            raise table.mistake(row, side, f"{quoted(lean)} is no side. Write left or right.")
        if listed.setdefault(name, lean) != lean:
            raise table.mistake(row, side, f"{quoted(text)} is on both sides. Remove one row.")
    if len(set(listed.values())) < 2:
        raise InputError(f"{table.source} must list a term for each side, left and right.")
    signs = np.array([_SIGNS[lean] for lean in listed.values()])
    return terms.estimates(pd.Index(listed), signs, 0 * np.abs(signs), side=[*listed.values()])


def _spelling(text: str) -> str:
    tokens = tokenize(pa.array([text], pa.string()))
    return " ".join(tokens.words.take(tokens.ids).to_pylist()).strip(f"{BREAK} ")
