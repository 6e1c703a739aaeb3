"""What the text methods share: which terms count, folds of authors, and tables of estimates."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.corpus.matrices import Matrix
from wwys.numerics.arrays import Bools, Floats
from wwys.scaling.options import Options
from wwys.scaling.pruning import usual_minimum
from wwys.scaling.sources import Sources

FOLDS = 10
NO_TERMS = "uses none of the words that were scored"
IN_SAMPLE = "Authors with a known score or label helped to fit their own estimates."

_FUNCTION_WORDS = (
    "a about after again all also am an and any are as at be because been before being between "
    "both but by can can't could did didn't do does doesn't don't during each for from had has "
    "have he her here hers him his how i i'd i'll i'm i've if in into is isn't it it's its just "
    "let's me more most much must my no nor not of off on once only or other our ours out over "
    "she should so some such than that that's the their them then there these they this those "
    "through to too until up very via was we we'll we're we've were what when where which while "
    "who whom why will with won't would you you're your yours"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def shared_terms(
    sources: Sources,
    options: Options,
    longest: int = 1,
    least: int | None = None,
    allowed: Callable[[list[str]], bool] | None = None,
) -> Matrix:
    """Counts of the terms that enough authors use, for the authors who use any.

    ``least`` is the method's own number of authors, and ``allowed`` judges a term's words.
    """
    least = options.min_authors or least or usual_minimum(text_authors(sources))
    matrix = sources.words(longest, least if sources.counts is None else 0)
    matrix = matrix.select(items=matrix.users >= least)
    if allowed and sources.counts is None:
        matrix = matrix.select(items=np.array([allowed(t.split()) for t in matrix.items], bool))
    if len(matrix.items) < 2:
        raise InputError(
            f"Fewer than two words are used by {least} or more authors. Give more text, or lower "
            "--min-authors."
        )
    return speakers(matrix)


def text_authors(sources: Sources) -> int:
    return len(sources.counts.matrix.authors if sources.counts else sources.posts().authors)


def speakers(matrix: Matrix) -> Matrix:
    return matrix.select(authors=matrix.values.sum(axis=1) > 0)


def saved_terms(sources: Sources, table: pd.DataFrame) -> Matrix:
    """Counts of the terms in a saved table, for the authors who use any."""
    return speakers(sources.these_words(pd.Index(table["id"])))


def wordless(sources: Sources, scored: pd.DataFrame) -> dict[str, pd.Index]:
    """The authors who have text but no estimate."""
    everyone = sources.counts.matrix.authors if sources.counts else sources.posts().authors
    return {NO_TERMS: everyone.difference(pd.Index(scored["id"]), sort=False)}


def labelled_sides(sources: Sources, ids: pd.Index, least: int) -> Floats:
    """-1, 1, or 0 for unknown."""
    sides = sources.sides(ids).fillna(0).to_numpy(float)
    left, right = (sides < 0).sum(), (sides > 0).sum()
    if min(left, right) < least:
        raise InputError(
            f"This method needs {least} authors with text on each side, and there are {left} on "
            f"the left and {right} on the right. With a few reference texts, use wordscores."
        )
    return sides


def folds(known: Floats, seed: int) -> Iterator[tuple[Bools, Bools]]:
    """Who is fitted and who is held out, of those not NaN. Each fold spans the known values."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(known)))
    fold = np.full(len(known), -1)
    fold[rows[np.argsort(known[rows], kind="stable")]] = np.arange(len(rows)) % FOLDS
    for number in range(fold.max() + 1):
        yield (fold >= 0) & (fold != number), fold == number


def estimates(ids: pd.Index, estimate: Floats, error: Floats, **more: object) -> pd.DataFrame:
    """A table of those whose estimate is not NaN."""
    table = pd.DataFrame({"id": ids, "estimate": estimate, "std_error": error} | more)
    return table[table["estimate"].notna()].reset_index(drop=True)
