"""Classifiers trained on random halves of the authors, and scored on the other halves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import FitError, InputError
from wwys.numerics import split_halves
from wwys.numerics.arrays import Bools, Floats
from wwys.numerics.term_weights import Features, inverse_frequency, tfidf
from wwys.scaling import terms
from wwys.scaling.classifier_posts import PostTerms
from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources

MIN_SIDE = 4  # authors
MIN_SPLITS = 4  # holds each author out twice, for a variance
POST_SPLITS = 200  # of the splits also score the posts


@dataclass(frozen=True)
class _Standardised:
    """One classifier's splits, each as z-scores among the labelled authors that it held out."""

    mean: Floats  #: by author
    variance: Floats  #: by author
    centres: Floats  #: by split
    spreads: Floats  #: by split

    @classmethod
    def of(cls, scores: Floats, sides: Floats, training: Bools) -> "_Standardised":
        tested = ~training & (sides != 0)[:, None]
        centres, variances = split_halves.held_out_moments(scores.T, tested.T)
        if variances.min() < 1e-20:
            raise FitError("These authors' words differ too little for a classifier to learn from.")
        spreads = np.sqrt(variances)
        moments = split_halves.held_out_moments((scores - centres) / spreads, ~training)
        return cls(*moments, centres, spreads)


def fit(sources: Sources, options: Options) -> Outcome:
    if options.splits < MIN_SPLITS:
        raise InputError(f"splits must be at least {MIN_SPLITS}, not {options.splits}.")
    published = options.as_published
    matrix = terms.shared_terms(
        sources, options, 2, 1 if published else None, terms.FUNCTION_WORDS.isdisjoint
    )
    sides = terms.labelled_sides(sources, matrix.authors, MIN_SIDE)
    idf = inverse_frequency(matrix.users, len(matrix.authors))
    features, rng = tfidf(matrix.values, idf, not published), np.random.default_rng(options.seed)
    values, training = features.values, split_halves.subsets(sides, options.splits, rng)
    svm_scores, duals = split_halves.svm(values, sides, training)

    # By split, scores are intercept + values @ weights. Their averages are the saved fit.
    bayes_scores, intercepts = split_halves.naive_bayes(values, sides, training)
    if not published:
        bayes_scores, intercepts = (
            (bayes_scores - intercepts) / _mass(features)[:, None],
            0 * intercepts,
        )
    bayes = _Standardised.of(bayes_scores, sides, training)
    svm = _Standardised.of(svm_scores, sides, training)
    svm_intercept = np.mean((duals.sum(axis=0) - svm.centres) / svm.spreads)
    duals /= svm.spreads
    weights, bayes_weights = values.T @ duals.mean(axis=1), np.zeros(len(idf))
    squares = np.zeros(len(idf))
    for block in split_halves.split_blocks(options.splits, len(idf)):
        squares += ((values.T @ duals[:, block] - weights[:, None]) ** 2).sum(axis=1)
        odds, _ = split_halves.naive_bayes_weights(values, sides, training[:, block])
        bayes_weights += odds @ (1 / bayes.spreads[block]) / options.splits

    authors = _authors(matrix.authors, features, weights, svm.mean, svm.variance, bayes.mean)
    authors = authors.assign(ambiguity=svm.variance, naive_bayes_ambiguity=bayes.variance)
    tables = {}
    if sources.corpus is not None:
        posts = PostTerms.of(sources, matrix, idf, not published)
        some = slice(POST_SPLITS)
        tables["posts"], authors["nonpartisan_share"] = posts.scores(
            values.T @ duals[:, some], ~training[:, some], sides, svm.mean
        )
        if options.curves:
            tables |= {"learning": posts.learning(sides, rng), "decay": posts.decay(sides, rng)}
    elif options.curves:
        raise InputError("Curves need the posts themselves. Give them with --posts.")
    notes: tuple[str, ...] = ()
    if "decay" in tables and tables["decay"].empty:
        del tables["decay"]
        notes = ("There is no table of decay: it needs dated posts from both sides in two months.",)

    settings = {
        "as_published": published,
        "svm_intercept": svm_intercept,
        "naive_bayes_intercept": np.mean((intercepts - bayes.centres) / bayes.spreads),
        "split_variance": svm.variance.mean(),
    }
    words = terms.estimates(
        matrix.items, weights, np.sqrt(squares / (options.splits - 1)), naive_bayes=bayes_weights
    )
    model = Model(settings, {"words": words.drop(columns="std_error").assign(idf=idf)})
    return Outcome(authors, terms.wordless(sources, authors), words, model, tables, notes)


def apply(model: Model, sources: Sources) -> Outcome:
    words, saved = model.tables["words"], model.settings
    matrix = terms.saved_terms(sources, words)
    idf, weights, odds = words[["idf", "estimate", "naive_bayes"]].to_numpy(float).T
    features = tfidf(matrix.values, idf, not saved["as_published"])
    svm = features.values @ weights + saved["svm_intercept"]
    bayes = features.values @ odds / (1 if saved["as_published"] else _mass(features))
    bayes += saved["naive_bayes_intercept"]
    authors = _authors(matrix.authors, features, weights, svm, saved["split_variance"], bayes)
    return Outcome(authors, terms.wordless(sources, authors))


def _mass(features: Features) -> Floats:
    """Naive Bayes log odds grow with this, and so with how much an author writes."""
    return features.values.sum(axis=1)


def _authors(
    ids: pd.Index, features: Features, weights: Floats, svm: Floats, variance: Floats, bayes: Floats
) -> pd.DataFrame:
    error = np.sqrt(variance + features.variance(weights[features.values.indices]))
    return terms.estimates(ids, svm, error, svm=svm, naive_bayes=bayes)
