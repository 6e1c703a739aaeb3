"""Which frequent phrases could be catchphrases at all, before any is judged by its side."""

import functools
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.corpus.authors import Authors
from wwys.corpus.store import Corpus
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.numerics.sandwich import summing

FILLERS = 60  # the commonest words that favour neither side
MIN_SPREAD = 0.35  # authors who use a term, over those who would if its uses fell at random
FRAGMENT = 0.7  # of a term's uses lie inside one longer term
PROPER = 0.9  # of a word's uses inside a sentence are capitalised


def reasons_against(
    corpus: Corpus,
    terms: Sequence[tuple[int, ...]],
    counts: sparse.csr_array,
    posts: Ints,
    right: Bools,
    authors: Authors,
    min_authors: int,
    region: pd.Series | None,
) -> pd.Categorical:
    """Why each term is no candidate, if it is none. ``counts`` are posts, by author and term."""
    totals, users = counts.sum(axis=0), counts.sign().sum(axis=0)
    by_side = np.array([side.astype(float) @ counts for side in (~right, right)])
    rates = (by_side + 0.5) / np.array([[posts[~right].sum()], [posts[right].sum()]])
    words = corpus.words.to_list()
    neutral = [
        t
        for t in np.argsort(-totals)
        if len(terms[t]) == 1 and abs(np.log(rates[1, t] / rates[0, t])) < 0.5
    ]
    # Function words are far commoner than the run of words, in any language.
    fillers = {terms[t][0] for t in neutral[:FILLERS] if totals[t] > 0.01 * posts.sum()}
    # But a word of a phrase that holds a good part of its uses is not one, however neutral.
    own = {terms[t][0]: totals[t] for t in neutral[:FILLERS]}
    fillers -= {
        word
        for term, total in zip(terms, totals, strict=True)
        if len(term) > 1
        for word in term
        if word in own and total >= 0.3 * own[word]
    }
    fillers |= {
        word
        for term in terms
        for word in term
        if not re.search(r"[^\W\d]", words[word])
        or (len(words[word]) == 1 and words[word].isascii())
    }
    names, people = _names(corpus, {word for term in terms for word in term}, authors)
    texts = [" ".join(words[word] for word in term) for term in terms]
    capitalised = _capitalised(corpus)
    rules = {
        "few authors": users < min_authors,
        "filler": np.array([term[0] in fillers or term[-1] in fillers for term in terms]),
        "name or place": np.array(
            [
                _is_a_name(term, names, people)
                or (text in places() and capitalised[term[-1]] > 0.5)
                for term, text in zip(terms, texts, strict=True)
            ]
        ),
        "local": (users < MIN_SPREAD * _expected_users(by_side, posts, right))
        | _regional(counts, region),
    }
    usable = ~np.logical_or.reduce([*rules.values()])
    rules["fragment"] = _fragments(terms, totals, usable | rules["name or place"])
    return pd.Categorical(
        np.select([*rules.values()], list(rules), ""), [*rules, ""]
    ).remove_categories("")


def _expected_users(by_side: Floats, posts: Ints, right: Bools) -> Floats:
    expected = np.zeros(by_side.shape[1])
    for uses, side in zip(by_side, (~right, right), strict=True):
        levels = np.geomspace(1, uses.max() + 2, 60) - 1
        curve = [-np.expm1(-level * posts[side] / posts[side].sum()).sum() for level in levels]
        expected += np.interp(uses, levels, curve)
    return expected


def _regional(counts: sparse.csr_array, region: pd.Series | None) -> Bools:
    """Terms of which one region has over half the uses, and over twice its share of all words."""
    if region is None or region.nunique() < 3:
        return np.zeros(counts.shape[1], dtype=bool)
    codes, names = pd.factorize(region.fillna(""))
    by_region = summing(codes) @ counts
    top = by_region.argmax(axis=0)
    share, usual = (
        by_region.max(axis=0).toarray() / np.maximum(counts.sum(axis=0), 1),
        by_region.sum(axis=1) / counts.sum(),
    )
    return (share > np.maximum(0.5, 2 * usual[top])) & (names[top] != "")


def _fragments(terms: Sequence[tuple[int, ...]], totals: Ints, wholes: Bools) -> Bools:
    number, found = {term: t for t, term in enumerate(terms)}, np.zeros(len(terms), dtype=bool)
    for t in np.flatnonzero(wholes).tolist():
        term = terms[t]
        for part in {term[i:j] for i in range(len(term)) for j in range(i + 1, len(term) + 1)} - {
            term
        }:
            found[number[part]] |= totals[t] >= FRAGMENT * totals[number[part]]
    return found


def _capitalised(corpus: Corpus) -> Floats:
    return (corpus.uses["capitalised"] / corpus.uses["inside"].clip(lower=3)).to_numpy()


def _names(corpus: Corpus, among: set[int], authors: Authors) -> tuple[set[int], set[int]]:
    """Words that are nearly always capitalised, and are used or listed as names are.

    Those of people come again, second.
    """
    uses, words = corpus.uses.iloc[sorted(among)], corpus.words[sorted(among)]
    proper = _capitalised(corpus)[uses.index] >= PROPER
    cued = (
        uses[["after_title", "after_place_word", "after_capital"]].div(uses["all"], axis=0)
        >= [0.05, 0.15, 0.4]
    ).any(axis=1)
    columns = [
        column
        for name in ("name", "handle", "screen_name")
        if (column := authors.column(name)) is not None
    ]
    listed = {word for column in columns for word in re.findall(r"\w+", " ".join(column).lower())}
    known = words.isin(listed | places())
    # A word that appears only in hashtags has no case to go by.
    found = set(
        words[
            (proper & (cued | known))
            | (known & (uses["inside"] < 3))
            | (known & (corpus.uses["capitalised"].sum() == 0) & words.isin(listed))
        ]
    )
    named = words.str.removesuffix("'s").isin(found)
    personal = set(words[words.isin(listed) | (uses["after_title"] >= 0.05 * uses["all"])])
    return set(uses.index[named]), set(
        uses.index[named & words.str.removesuffix("'s").isin(personal)]
    )


def _is_a_name(term: tuple[int, ...], names: set[int], people: set[int]) -> bool:
    """One place among other words may be a slogan, as in "America first"."""
    return bool(people.intersection(term)) or len(names.intersection(term)) >= min(2, len(term))


@functools.cache
def places() -> frozenset[str]:
    """Countries and their states (ISO 3166), in lower case, with and without spaces."""
    import pycountry

    names = [getattr(c, "common_name", c.name) for c in pycountry.countries] + ["Russia", "Turkey"]
    names += [part.name for part in pycountry.subdivisions if part.parent_code is None]
    plain = {name.lower().split(",")[0] for name in names}
    return frozenset(plain | {name.replace(" ", "") for name in plain})
