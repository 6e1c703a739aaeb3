"""Wordscores (Laver, Benoit and Garry 2003), with their rescaling and Martin and Vanberg's."""

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats
from wwys.numerics.term_weights import frequencies, mean_scores
from wwys.scaling import terms
from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources

MANY = 20  # reference texts: with fewer, none can be spared for holding out


def fit(sources: Sources, options: Options) -> Outcome:
    matrix = terms.shared_terms(sources, options, least=1)
    given = sources.known_scores(options.scores, matrix.authors)
    classic = options.as_published or int(given.count()) < MANY
    if not classic:
        matrix = terms.shared_terms(sources, options)
    counts, known = matrix.values, sources.matched(given, matrix.authors).to_numpy(float)
    reference = ~np.isnan(known)
    scores, errors = _word_scores(counts[reference], known[reference], classic)
    raw, error = _text_scores(counts, scores)
    for fitted, held in [] if classic else terms.folds(known, options.seed):
        # A neutral word scores the mean of the references, which must not differ by fold.
        shift = known[reference].mean() - known[fitted].mean()
        others, _ = _word_scores(counts[fitted], known[fitted], classic)
        raw[held], error[held] = _text_scores(counts[held], others + shift)
    words = terms.estimates(matrix.items, scores, errors)
    lines = _rescalings(raw, known, classic)
    authors = _authors(matrix.authors, raw, error, lines)
    model = Model({"rescalings": lines}, {"words": words[["id", "estimate"]]})
    notes = (terms.IN_SAMPLE,) * classic
    return Outcome(authors, terms.wordless(sources, authors), words, model, notes=notes)


def apply(model: Model, sources: Sources) -> Outcome:
    words = model.tables["words"]
    matrix = terms.saved_terms(sources, words)
    raw, error = _text_scores(matrix.values, words["estimate"].to_numpy(float))
    authors = _authors(matrix.authors, raw, error, model.settings["rescalings"])
    return Outcome(authors, terms.wordless(sources, authors))


def _word_scores(counts: sparse.csr_array, known: Floats, classic: bool) -> tuple[Floats, Floats]:
    """NaN for a word in no reference text. Texts count equally, except short ones among many."""
    lengths = counts.sum(axis=1)
    lengths = lengths if classic else np.maximum(lengths, np.median(lengths))
    shares = sparse.csr_array((sparse.diags_array(1 / lengths) @ counts).T)
    totals, squares = shares.sum(axis=1), shares.power(2)
    totals = np.where(totals > 0, totals, np.nan)
    scores, centre = shares @ known / totals, known.mean()
    known, gaps = known - centre, scores - centre
    spread = squares @ known**2 - 2 * gaps * (squares @ known) + gaps**2 * squares.sum(axis=1)
    return scores, np.sqrt(spread.clip(0)) / totals


def _text_scores(counts: sparse.csr_array, scores: Floats) -> tuple[Floats, Floats]:
    scored = np.isfinite(scores).astype(float)
    return mean_scores(frequencies(counts, False), np.nan_to_num(scores), scored)


def _rescalings(raw: Floats, known: Floats, classic: bool) -> dict[str, list[float]]:
    """The intercept and slope of each, as a function of the raw score."""
    raw, known = raw[~np.isnan(raw)], known[~np.isnan(raw)]
    new, given, tiny = (
        raw[np.isnan(known)],
        known[~np.isnan(known)],
        1e-10 * np.abs(np.nan_to_num(known)).max(initial=0),
    )
    ends = [given.min(), given.max()] if len(given) else []
    anchors = [raw[known == end].mean() for end in ends]
    if not anchors or abs(anchors[1] - anchors[0]) <= tiny:
        raise FitError("The reference texts do not differ in their words, so they fix no scale.")
    if not classic or len(new) < 2 or new.std() <= tiny:
        new = raw
    stretch = given.std(ddof=1) / new.std(ddof=1)
    lines = {"lbg": [new.mean() * (1 - stretch), stretch]}
    if classic:
        stretch = (ends[1] - ends[0]) / (anchors[1] - anchors[0])
        return lines | {"martin_vanberg": [ends[0] - stretch * anchors[0], stretch]}
    # One text at each end is a shaky anchor, so each end is the outer tenth of the references.
    outer = [known <= np.quantile(given, 0.1), known >= np.quantile(given, 0.9)]
    if (outer[0] & outer[1]).any():
        outer = [known == end for end in ends]
    low, high = (np.array([known[end].mean(), raw[end].mean()]) for end in outer)
    if high[1] <= low[1]:
        raise FitError("These texts' words do not predict the known scores out of sample.")
    stretch = (high[0] - low[0]) / (high[1] - low[1])
    return lines | {"martin_vanberg": [low[0] - stretch * low[1], stretch]}


def _authors(
    ids: pd.Index, raw: Floats, error: Floats, lines: dict[str, list[float]]
) -> pd.DataFrame:
    columns = {"raw": raw}
    for name, (intercept, slope) in lines.items():
        columns |= {name: intercept + slope * raw, f"{name}_std_error": abs(slope) * error}
    return terms.estimates(ids, raw, error, **columns)
