"""``ca``: correspondence analysis, in standard coordinates (Barberá and others 2015)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.corpus.matrices import Matrix
from wwys.numerics.dimensions import MIN_AUTHORS, Block, leading_axes
from wwys.scaling import profiles
from wwys.scaling.options import Options
from wwys.scaling.pruning import Pruned, prune, saved_matrices
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources


def fit(sources: Sources, options: Options) -> Outcome:
    """Of the follows, side by side if there are several files; or else of the words."""
    if sources.networks:
        return analyse(prune(sources.follows, options), options)
    words = sources.words()
    # An author's pet words swamp raw counts, so with many authors only a word's presence counts.
    presence = not options.as_published and len(words.authors) >= MIN_AUTHORS
    outcome = analyse(prune([words.binary() if presence else words], options), options)
    assert outcome.model
    return replace(
        outcome,
        model=replace(outcome.model, settings=outcome.model.settings | {"presence": presence}),
    )


def analyse(pruned: Pruned, options: Options) -> Outcome:
    matrices = pruned.matrices
    if len(matrices) > 1:
        raise InputError("ca takes one file of follows. Use spectral or joint for several.")
    values = matrices[0].values
    rows, columns = values.sum(axis=1), values.sum(axis=0)
    block = Block(values, rows**-0.5, columns**-0.5, np.sqrt(columns / columns.sum()))
    strengths, (vectors,) = leading_axes([block], profiles.axes_wanted(options))
    items = block.item_weights(vectors) * np.sqrt(columns.sum())
    authors = values @ items / rows[:, None] / np.sqrt(strengths)
    turn, notes = profiles.directions(authors, strengths, pruned, rows, options)
    table = profiles.item_table(
        matrices[0], np.ones(len(columns)), items / np.sqrt(strengths) @ turn
    )
    model = profiles.make_model(
        matrices, [table], lenient=options.as_published or len(rows) < MIN_AUTHORS, presence=False
    )
    placed = profiles.place(model, matrices)
    _, errors = profiles.item_errors(matrices[0], placed["estimate"].to_numpy())
    positions = items @ turn
    listed = {
        "id": matrices[0].items,
        "estimate": positions[:, 0],
        "std_error": errors / np.sqrt(strengths @ turn[:, 0] ** 2),
    }
    listed |= {f"dimension_{k}": positions[:, k] for k in range(1, turn.shape[1])}
    values_table = pd.DataFrame(
        {"dimension": np.arange(len(strengths)) + 1, "singular_value": np.sqrt(strengths)}
    )
    return Outcome(
        placed, pruned.unscored, pd.DataFrame(listed), model, {"dimensions": values_table}, notes
    )


def apply(model: Model, sources: Sources) -> Outcome:
    """Project new authors onto the reference set's items."""
    matrices = saved_matrices(model, sources)
    return profiles.project(
        model, [*map(Matrix.binary, matrices)] if model.settings["presence"] else matrices
    )
