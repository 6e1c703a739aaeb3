"""Authors' words as PPMI, reduced by SVD, and mapped onto known scores by an additive model."""

import math

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from wwys.base.errors import FitError, InputError
from wwys.numerics.additive import SMOOTH, Additive, fit_additive
from wwys.numerics.arrays import Floats
from wwys.numerics.term_weights import Features, cell_products, ppmi
from wwys.scaling import terms
from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources

MIN_ANCHORS = 20
ANCHORS_A_DIMENSION = 10
MAX_DIMENSIONS = 50


def fit(sources: Sources, options: Options) -> Outcome:
    published = options.as_published
    least = math.floor(0.02 * terms.text_authors(sources)) + 1 if published else None
    matrix = terms.shared_terms(sources, options, least=least)
    known = sources.known_scores(options.scores, matrix.authors).to_numpy(float)
    anchors = ~np.isnan(known)
    if (n := int(anchors.sum())) < MIN_ANCHORS:
        raise InputError(
            f"This method needs {MIN_ANCHORS} authors with text and a known score, and there are "
            f"{n}. With a few reference texts, use wordscores."
        )
    shares = matrix.values.sum(axis=0) / matrix.values.sum()
    features = ppmi(matrix.values, shares, not published)
    k = SMOOTH if published else int(np.clip(n // ANCHORS_A_DIMENSION, SMOOTH, MAX_DIMENSIONS))
    axes = _axes(features, k, options.seed)
    coordinates = features.values @ axes
    centre = coordinates.mean(axis=0)
    coordinates -= centre
    gam = fit_additive(coordinates[anchors], known[anchors])
    value, variance, slopes = gam.predict(coordinates)
    for fitted, held in [] if published else terms.folds(known, options.seed):
        others = fit_additive(coordinates[fitted], known[fitted])
        value[held], variance[held], slopes[held] = others.predict(coordinates[held])
    authors = _authors(matrix.authors, features, axes, value, variance, slopes)

    slope, covariance = gam.mean_slopes(coordinates)
    errors = np.sqrt((axes @ covariance * axes).sum(axis=1).clip(0))
    settings = {"unit": features.unit, "centre": centre.tolist(), "penalty": gam.penalty}
    settings |= {"coefficients": gam.coefficients.tolist(), "covariance": gam.covariance.tolist()}
    tables = {
        "words": pd.DataFrame({"id": matrix.items, "share": shares}),
        "axes": pd.DataFrame(axes).add_prefix("axis_"),
    }
    misses = (value - known)[anchors]
    accuracy = {"n": n, "dimensions": axes.shape[1], "out_of_sample": not published}
    accuracy |= {"rmse": np.sqrt(np.mean(misses**2))}
    accuracy |= {"r_squared": 1 - np.mean(misses**2) / known[anchors].var()}
    return Outcome(
        authors,
        terms.wordless(sources, authors),
        terms.estimates(matrix.items, axes @ slope, errors),
        Model(settings, tables),
        {"accuracy": pd.DataFrame([accuracy])},
        (terms.IN_SAMPLE,) * published,
    )


def apply(model: Model, sources: Sources) -> Outcome:
    words, axes, saved = model.tables["words"], model.tables["axes"].to_numpy(float), model.settings
    matrix = terms.saved_terms(sources, words)
    features = ppmi(matrix.values, words["share"].to_numpy(float), saved["unit"])
    gam = Additive(np.array(saved["coefficients"]), np.array(saved["covariance"]), saved["penalty"])
    found = gam.predict(features.values @ axes - saved["centre"])
    authors = _authors(matrix.authors, features, axes, *found)
    return Outcome(authors, terms.wordless(sources, authors))


def _axes(features: Features, k: int, seed: int) -> Floats:
    """The leading right singular vectors, scaled to give coordinates of variance 1."""
    values = features.values
    if values.max() > 1e-9:
        _, sizes, axes = svds(values, min(k, min(values.shape) - 1), rng=seed)
        axes = axes[np.argsort(-sizes)].T
        spread = (values @ axes).std(axis=0)
        if (varied := spread > 1e-6 * sizes.max()).any():
            return axes[:, varied] / spread[varied]
    raise FitError("These authors' words do not differ, so there is nothing to scale.")


def _authors(
    ids: pd.Index, features: Features, axes: Floats, value: Floats, variance: Floats, slopes: Floats
) -> pd.DataFrame:
    wording = features.variance(cell_products(features.values, slopes, axes))
    return terms.estimates(ids, value, np.sqrt(variance + wording))
