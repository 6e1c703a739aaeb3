"""``spectral``: the leading dimension of authors' similarity, summed over networks and text."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.base.errors import InputError, missing_extra
from wwys.corpus.matrices import Matrix
from wwys.numerics.arrays import Floats, row_blocks
from wwys.numerics.dimensions import MIN_AUTHORS, Block, leading_axes
from wwys.scaling import profiles
from wwys.scaling.options import Options
from wwys.scaling.profiles import inverse
from wwys.scaling.pruning import Pruned, prune, raw_matrices, saved_matrices
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources

MAP_DIMENSIONS = 50
MAX_MAPPED = 20_000
REFERENCES = 500  # authors, for coupling


def fit(sources: Sources, options: Options) -> Outcome:
    pruned = prune(raw_matrices(sources), options)
    outcome = analyse(pruned, options)
    authors, tables = outcome.authors, {}
    if sources.has_text:
        words = pruned.matrices[-1]
        tables["lexical_polarization"] = _polarization(words, authors["estimate"].to_numpy())
        if sources.networks:
            authors = authors.assign(coupling=_coupling(pruned.matrices[0], words, options.seed))
        if options.tfidf:
            authors = authors.join(_map(_valued(words, _idf(words)), options.seed))
    return replace(outcome, authors=authors, tables=tables)


def analyse(pruned: Pruned, options: Options) -> Outcome:
    """With Y a source and d the row sums of YY', its similarity is YY' / sqrt(dd').

    The default takes each source's trivial dimension out, gives the sources' leading dimensions
    equal strength, and divides each author's position by their activity.
    """
    weights = np.array(options.weights or [1.0] * len(pruned.matrices), dtype=float)
    if (
        len(weights) != len(pruned.matrices)
        or not (weights > 0).all()
        or not np.isfinite(weights).all()
    ):
        raise InputError(
            f"Give {len(pruned.matrices)} weights over zero: one for each file of follows, and "
            "then one for the text."
        )
    idf = (
        _idf(pruned.matrices[-1]) if options.tfidf and pruned.matrices[-1].kind == "words" else None
    )
    matrices = [_valued(matrix, idf) for matrix in pruned.matrices]
    masses = [matrix.values.sum(axis=0) for matrix in matrices]
    degrees = [matrix.values @ mass for matrix, mass in zip(matrices, masses, strict=True)]
    published, row_mass = options.as_published, np.mean([d / d.mean() for d in degrees], axis=0)
    blocks = []
    for matrix, mass, degree, weight in zip(matrices, masses, degrees, weights, strict=True):
        rows = (
            inverse(degree, 0.5)
            if published
            else np.sqrt(row_mass * degree.mean()) * inverse(degree)
        )
        block = Block(
            matrix.values, rows, np.ones(len(mass)), mass / np.linalg.norm(mass) * (not published)
        )
        if not published and len(matrices) > 1:
            weight /= leading_axes([block], 1, 1e-4)[0][0]
        blocks.append(replace(block, columns=np.sqrt(weight) * block.columns))
    strengths, vectors = leading_axes(
        blocks, profiles.axes_wanted(options) + published, 1e-10 if published else 1e-6
    )
    strengths, vectors = strengths[published:], [part[:, published:] for part in vectors]
    parts = [block.times(part) for block, part in zip(blocks, vectors, strict=True)]
    coordinates = np.sum(parts, axis=0) / np.sqrt(strengths * row_mass[:, None] / row_mass.sum())
    turn, notes = profiles.directions(coordinates, strengths, pruned, row_mass, options)
    turn = turn / np.sqrt(strengths)[:, None]
    tables = [
        profiles.item_table(
            matrix,
            mass,
            block.item_weights(part) @ turn * (1 if published else np.sqrt(degree.mean())),
        )
        for matrix, mass, degree, block, part in zip(
            matrices, masses, degrees, blocks, vectors, strict=True
        )
    ]
    whole = np.sum(parts, axis=0) @ turn[:, 0]
    shares = [max(float(part @ turn[:, 0] @ whole), 1e-9) for part in parts]
    if idf is not None:
        tables[-1]["idf"] = idf
    lenient = published or len(row_mass) < MIN_AUTHORS
    model = profiles.make_model(
        matrices,
        tables,
        power=0.5 if published else 1,
        shares=shares,
        lenient=lenient,
        tfidf=idf is not None,
    )
    placed = profiles.place(model, matrices)
    positions = placed.drop(columns=["id", "std_error"])
    centre, scale = positions.mean(), positions.std()
    model.settings.update(centre=centre.tolist(), scale=scale.tolist())
    placed[list(positions)], placed["std_error"] = (
        (positions - centre) / scale,
        placed["std_error"] / scale.iloc[0],
    )
    items = [
        pd.DataFrame(
            dict(
                zip(
                    ["id", "estimate", "std_error"],
                    [m.items, *profiles.item_errors(m.binary(), placed["estimate"].to_numpy())],
                    strict=True,
                )
            )
        ).assign(kind=m.kind)
        for m in matrices
    ]
    return Outcome(placed, pruned.unscored, pd.concat(items), model, notes=notes)


def apply(model: Model, sources: Sources) -> Outcome:
    matrices = saved_matrices(model, sources)
    idf = (
        model.tables[f"source_{len(matrices) - 1}"]["idf"].to_numpy(float)
        if model.settings["tfidf"]
        else None
    )
    return profiles.project(model, [_valued(matrix, idf) for matrix in matrices])


def _idf(words: Matrix) -> Floats:
    return np.log((1 + len(words.authors)) / (1 + words.users)) + 1


def _valued(matrix: Matrix, idf: Floats | None) -> Matrix:
    """Presence, or for words with an ``idf``, sublinear tf-idf with rows of unit length."""
    if idf is None or matrix.kind != "words":
        return matrix.binary()
    values = matrix.values.log1p() * idf
    return replace(
        matrix, values=sparse.csr_array(values * inverse(values.power(2).sum(axis=1), 0.5)[:, None])
    )


def _polarization(words: Matrix, positions: Floats) -> pd.DataFrame:
    """Each word's mean rate among the most extreme tenth of authors, less that among the moderate
    half.
    """
    totals = words.values.sum(axis=1)
    rank = pd.Series(np.where(totals > 0, np.abs(positions), np.nan)).rank(pct=True).to_numpy()
    extreme, moderate = (
        1000 * (group * inverse(totals)) @ words.values / max(group.sum(), 1)
        for group in (rank > 0.9, rank <= 0.5)
    )
    table = pd.DataFrame(
        {
            "word": words.items,
            "polarization": extreme - moderate,
            "extreme_per_1000": extreme,
            "moderate_per_1000": moderate,
        }
    )
    return table.sort_values("polarization", ascending=False)


def _coupling(follows: Matrix, words: Matrix, seed: int) -> Floats:
    """For each author, the correlation between whom they resemble in follows and in words."""
    units = [
        _valued(replace(matrix, kind="words"), _idf(matrix)).values for matrix in (follows, words)
    ]
    both = np.flatnonzero(np.diff(units[0].indptr) * np.diff(units[1].indptr))
    references, coupling = (
        np.random.default_rng(seed).permutation(both)[:REFERENCES],
        np.full(len(words.authors), np.nan),
    )
    dense = [values[references].T.toarray() for values in units]
    for rows in row_blocks(len(both) * (len(references) > 3), len(references), 2**22):
        others = both[rows, None] != references
        a, b = (
            (values[both[rows]] @ columns) for values, columns in zip(units, dense, strict=True)
        )
        a, b = ((s - s.mean(axis=1, where=others, keepdims=True)) * others for s in (a, b))
        coupling[both[rows]] = (a * b).sum(axis=1) * inverse(
            (a**2).sum(axis=1) * (b**2).sum(axis=1), 0.5
        )
    return coupling


def _map(words: Matrix, seed: int) -> pd.DataFrame:
    """t-SNE of the tf-idf rows' leading singular vectors."""
    try:
        from sklearn.manifold import TSNE
    except ModuleNotFoundError:
        raise missing_extra("scikit-learn", "text") from None
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(words.values.indptr)))[
        :MAX_MAPPED
    ]
    block = Block(
        words.values[rows],
        np.ones(len(rows)),
        np.ones(len(words.items)),
        np.zeros(len(words.items)),
    )
    reduced = block.times(leading_axes([block], MAP_DIMENSIONS, 1e-4)[1][0])
    mapped = TSNE(perplexity=min(30, (len(rows) - 1) / 3), random_state=seed).fit_transform(reduced)
    return pd.DataFrame(mapped, rows, ["map_x", "map_y"])
