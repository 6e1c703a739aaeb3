"""What correspondence analysis and the spectral estimator share.

In both, an author's position is a weighted mean of their items' positions. A saved fit holds, for
each item, its ``mass`` in that mean, and its weight on each dimension (mass times position).
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.corpus.matrices import Matrix
from wwys.numerics.arrays import Floats
from wwys.numerics.dimensions import choose_dimension, set_aside
from wwys.scaling.options import Options
from wwys.scaling.pruning import TOO_FEW, Pruned, enough
from wwys.scaling.result import Model, Outcome

SEARCHED = 8  # dimensions


def inverse(values: Floats, power: float = 1) -> Floats:
    return np.where(values > 0, values, np.inf) ** -float(power)


def axes_wanted(options: Options) -> int:
    asked = max(options.dimensions, options.dimension or 1)
    return asked if options.as_published or options.dimension else max(asked, SEARCHED)


def directions(
    coordinates: Floats, strengths: Floats, pruned: Pruned, masses: Floats, options: Options
) -> tuple[Floats, tuple[str, ...]]:
    """The estimate's direction among the axes, then the axes to report; and notes on the choice."""
    axes = np.eye(len(strengths))
    if max(options.dimensions, options.dimension or 1) > len(strengths):
        raise InputError(f"These data have only {len(strengths)} dimensions.")
    chosen, skipped = axes[(options.dimension or 1) - 1], list[str]()
    if not (options.as_published or options.dimension):
        chosen, skipped = choose_dimension(coordinates, strengths, pruned.activity, masses)
    return np.column_stack(
        [chosen, axes[:, : options.dimensions * (options.dimensions > 1)]]
    ), set_aside(skipped)


def item_table(matrix: Matrix, mass: Floats, weights: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {"id": matrix.items, "mass": mass}
        | {f"weight_{k}": column for k, column in enumerate(weights.T)}
    )


def place(model: Model, matrices: Sequence[Matrix]) -> pd.DataFrame:
    """Authors' positions. The error is that of a mean, were their items drawn afresh."""
    settings = model.settings
    total, variance, shares = (
        np.zeros((len(matrices[0].authors), len(settings["centre"]))),
        0.0,
        0.0,
    )
    for number, matrix in enumerate(matrices):
        table, values = model.tables[f"source_{number}"], matrix.values
        mass, weights = table["mass"].to_numpy(float), table.filter(like="weight_").to_numpy(float)
        own = weights[:, 0]
        sums = values @ np.column_stack([mass, weights])
        size, mean = sums[:, 0], sums[:, 1] * inverse(sums[:, 0])
        total += sums[:, 1:] * inverse(size, settings["power"])[:, None]
        moments = (
            values.power(2) if settings.get("tfidf") and matrix.kind == "words" else values
        ) @ np.column_stack([own**2, own * mass, mass**2])
        scatter = np.maximum(moments[:, 0] - 2 * mean * moments[:, 1] + mean**2 * moments[:, 2], 0)
        # One typical item's worth more keeps an author with few, like items from seeming exact.
        usual = settings["scatter"][number] * moments[:, 2] * inverse(np.diff(values.indptr))
        variance += (scatter + usual) * inverse(size, 2 * settings["power"])
        shares += settings["shares"][number] * (size > 0)
    share = (
        inverse(np.asarray(shares) / sum(settings["shares"]))
        if settings["power"] == 1
        else np.ones(len(total))
    )
    positions = (total * share[:, None] - settings["centre"]) / settings["scale"]
    placed = {
        "id": matrices[0].authors,
        "estimate": positions[:, 0],
        "std_error": np.sqrt(variance) * share / settings["scale"][0],
    }
    return pd.DataFrame(
        placed | {f"dimension_{k}": positions[:, k] for k in range(1, positions.shape[1])}
    )


def make_model(
    matrices: Sequence[Matrix], tables: Sequence[pd.DataFrame], **settings: object
) -> Model:
    dimensions = tables[0].filter(like="weight_").shape[1]
    scatter = [
        float(np.average((t["weight_0"] / t["mass"]) ** 2, weights=m.users * t["mass"] ** 2))
        for m, t in zip(matrices, tables, strict=True)
    ]
    usual = {
        "kinds": [matrix.kind for matrix in matrices],
        "power": 1,
        "shares": [1] * len(tables),
        "scatter": scatter,
    }
    usual |= {"centre": [0] * dimensions, "scale": [1] * dimensions}
    return Model(
        usual | settings, {f"source_{number}": table for number, table in enumerate(tables)}
    )


def item_errors(matrix: Matrix, positions: Floats) -> tuple[Floats, Floats]:
    """The mean position of each item's authors, and its standard error."""
    count, first, second = (
        matrix.values.T @ np.column_stack([np.ones(len(positions)), positions, positions**2])
    ).T
    mean = first / count
    return mean, np.sqrt(np.maximum(second - count * mean**2, 0) + positions.var()) / count


def project(model: Model, matrices: Sequence[Matrix]) -> Outcome:
    matrices, kept = enough(matrices, 1 if model.settings["lenient"] else None)
    return Outcome(place(model, matrices)[kept], {TOO_FEW: matrices[0].authors[~kept]})
