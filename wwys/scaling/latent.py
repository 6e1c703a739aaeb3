"""``wordfish``, ``spatial`` and ``joint``: latent models, each with a fast mode and NUTS."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from wwys.base.errors import FitError, InputError
from wwys.corpus.matrices import Matrix
from wwys.numerics import bilinear
from wwys.numerics.arrays import Floats, Ints, one_thread
from wwys.numerics.bilinear import FLAT, Items, People
from wwys.numerics.dimensions import MIN_AUTHORS, flaw
from wwys.scaling import correspondence, spectral
from wwys.scaling.options import Options
from wwys.scaling.pruning import TOO_FEW, Pruned, enough, prune, raw_matrices, saved_matrices
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sampling import MAX_SAMPLED_CELLS, sample_positions
from wwys.scaling.sources import Sources

MAX_CELLS = 3 * 10**7  # in stage one
MAX_FIRST = 10_000  # authors in stage one
_PRIORS = ("poisson", "gamma", "b_sd", "u_precision")


@dataclass(frozen=True)
class LatentScaler:
    name: str

    def fit(self, sources: Sources, options: Options) -> Outcome:
        matrices = [sources.words()] if self.name == "wordfish" else raw_matrices(sources)
        if self.name == "spatial" and len(matrices) > 1:
            raise InputError("spatial takes one file of follows. Use joint for several.")
        return _fit(self.name, prune(matrices, options), options)

    def apply(self, model: Model, sources: Sources) -> Outcome:
        matrices, kept = enough(
            saved_matrices(model, sources), 1 if model.settings["lenient"] else None
        )
        placed = _second_stage(
            model, [(m if self.name == "wordfish" else m.binary()).values[kept] for m in matrices]
        )
        placed.insert(0, "id", matrices[0].authors[kept])
        return Outcome(placed, {TOO_FEW: matrices[0].authors[~kept]})


wordfish, spatial, joint = map(LatentScaler, ("wordfish", "spatial", "joint"))


@one_thread
def _fit(name: str, pruned: Pruned, options: Options) -> Outcome:
    """Stage one fits the items, on a sample if there are very many authors; stage two places
    everyone.
    """
    poisson, is_spatial = name == "wordfish", name == "spatial"
    matrices = [matrix if poisson else matrix.binary() for matrix in pruned.matrices]
    first = _first_stage(matrices, options)
    # Presence is blind to a few documents that use every word; and counts, to pet words.
    counted = poisson and (options.as_published or len(pruned.authors) < MIN_AUTHORS)
    guide = (correspondence.analyse if counted else spectral.analyse)(pruned, options)
    start = guide.authors["estimate"].to_numpy()[first]
    start, outcomes = (
        (start - start.mean()) / start.std(),
        [matrix.values[first] for matrix in matrices],
    )
    sources = [_blank(y, poisson) for y in outcomes]
    if poisson and not counted:
        sources[0].weights = 1 / bilinear.dispersion(outcomes[0], sources[0], start)
    people = bilinear.fit_bilinear(outcomes, sources, start, is_spatial)
    if not (options.as_published or options.dimension) and (
        what := flaw(people.u, pruned.activity[first], np.ones(len(first)))
    ):
        raise FitError(
            f"The dimension that {name} settles on is {what}, not ideology. Try spectral, which "
            "can set that aside."
        )
    centre, scale = float(people.u.mean()), float(people.u.std(ddof=1))
    settings: dict[str, Any] = {
        "kinds": [m.kind for m in matrices],
        "lenient": options.as_published or len(pruned.authors) < MIN_AUTHORS,
    }
    notes, tables = list(guide.notes), {}
    if options.fitting == "stan":
        sampled = sample_positions(name, outcomes, sources, people, options)
        placed, items, centre, scale = sampled.authors, sampled.items, 0.0, 1.0
        notes.append(sampled.note)
        tables["parameters"] = sampled.parameters
    else:
        placed = _author_table(people, outcomes, sources, centre, scale)
        items = pd.concat([_item_table(own, centre, scale) for own in sources], ignore_index=True)
        if is_spatial:
            tables["parameters"] = pd.DataFrame(
                {"parameter": ["gamma"], "estimate": sources[0].gamma * scale**2}
            )
    settings |= {
        "centre": centre,
        "scale": scale,
        "priors": [{key: getattr(own, key) for key in _PRIORS} for own in sources],
    }
    stored = {
        f"source_{s}": pd.DataFrame({"id": m.items, "a": own.a, "v": own.v, "weight": own.weights})
        for s, (m, own) in enumerate(zip(matrices, sources, strict=True))
    }
    model = Model(settings, stored)
    placed.index = first
    if len(rest := np.setdiff1d(np.arange(len(pruned.authors)), first)):
        placed = pd.concat(
            [placed, _second_stage(model, [m.values[rest] for m in matrices]).set_axis(rest)]
        ).sort_index()
        notes.append(
            f"Stage one used {len(first):,} authors, and the rest were placed with its items fixed."
        )
    placed.insert(0, "id", pruned.authors)
    items.insert(0, "id", np.concatenate([matrix.items for matrix in matrices]))
    items["kind"] = np.repeat([m.kind for m in matrices], [len(m.items) for m in matrices])
    return Outcome(placed, pruned.unscored, items, model, tables, tuple(notes))


def _first_stage(matrices: Sequence[Matrix], options: Options) -> Ints:
    """Everyone, or a random sample of the better-connected half."""
    sizes, items = (
        sum(np.diff(m.values.indptr) for m in matrices),
        sum(len(m.items) for m in matrices),
    )
    room = min(MAX_FIRST, (MAX_SAMPLED_CELLS if options.fitting == "stan" else MAX_CELLS) // items)
    if room < min(len(matrices[0].authors), 200):
        raise InputError(
            f"Stan can take {MAX_SAMPLED_CELLS:,} cells, and {items:,} accounts and words leave "
            "room for too few "
            "authors. Raise --min-authors, or use the fast mode, --method laplace."
        )
    order = np.random.default_rng(options.seed).permutation(len(matrices[0].authors))
    return np.sort(
        order[np.argsort(np.asarray(sizes)[order] < np.median(sizes), kind="stable")][:room]
    )


def _blank(y: Any, poisson: bool) -> Items:
    rates, count = (y.sum(axis=0) + 0.1) / ((np.diff(y.indptr) > 0).sum() + 0.2), y.shape[1]
    if poisson:  # quanteda's priors
        return Items(
            np.log(rates), np.zeros(count), np.ones(count), True, b_sd=FLAT, a_sd=FLAT, v_sd=3.0
        )
    return Items(logit(rates), np.zeros(count), np.ones(count), a_mean=float(logit(rates).mean()))


@one_thread
def _second_stage(model: Model, outcomes: Sequence[Any]) -> pd.DataFrame:
    sources = [
        Items(
            *(
                model.tables[f"source_{s}"][column].to_numpy(float)
                for column in ("a", "v", "weight")
            ),
            **{key: prior[key] for key in _PRIORS},
        )
        for s, prior in enumerate(model.settings["priors"])
    ]
    if not outcomes[0].shape[0]:
        return pd.DataFrame({"estimate": [], "std_error": []})
    return _author_table(
        bilinear.place_people(outcomes, sources),
        outcomes,
        sources,
        model.settings["centre"],
        model.settings["scale"],
    )


def _author_table(
    people: People, outcomes: Sequence[Any], sources: Sequence[Items], centre: float, scale: float
) -> pd.DataFrame:
    errors: Floats = np.sqrt(bilinear.robust_variance(outcomes, sources, people))
    return pd.DataFrame({"estimate": (people.u - centre) / scale, "std_error": errors / scale})


def _item_table(items: Items, centre: float, scale: float) -> pd.DataFrame:
    error = np.sqrt(items.covariance[:, 1, 1])
    if items.gamma:
        position = items.v / (2 * items.gamma)
        values = (
            (position - centre) / scale,
            error / (2 * items.gamma * scale),
            items.a + items.gamma * position**2,
        )
    else:
        values = (items.v * scale, error * scale, items.a + centre * items.v)
    return pd.DataFrame(dict(zip(("estimate", "std_error", "intercept"), values, strict=True)))
