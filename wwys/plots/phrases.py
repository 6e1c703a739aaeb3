"""What a calibration says about the phrases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wwys.numerics.arrays import Floats
from wwys.plots import style


@style.styled
def slants(phrases: pd.DataFrame) -> Figure:
    """Each phrase's slant, with its 95% interval, from left to right."""
    table = phrases.sort_values("slant")
    figure = style.new_figure(style.rows_height(len(table)))
    axes, rows = figure.subplots(), np.arange(len(table))
    colours = np.where(table["slant"] < 0, style.LEFT, style.RIGHT).tolist()
    margin = 1.96 * table["slant_sd"]
    axes.hlines(rows, table["slant"] - margin, table["slant"] + margin, colours, linewidth=1.1)
    axes.scatter(table["slant"], rows, s=18, c=colours, zorder=3)
    axes.axvline(0, color=style.GREY, linewidth=0.6)
    axes.set_xlabel("← left\u2003\u2003Slant\u2003\u2003right →")
    style.label_rows(axes, list(table["phrase"]))
    return figure


@style.styled
def sticks(
    phrases: pd.DataFrame,
    scale: Sequence[str],
    ideology: Floats,
    shares: Floats,
    respondents: Floats | None = None,
) -> Figure:
    """The likeliest answer along lexical ideology; uncertain boundaries come out blurred.

    ``shares`` is (phrases, ideology, scale points): how often each answer was the likeliest.
    Phrases are ordered by side, and then by how far out one must be to say them.
    """
    middle = phrases.filter(regex=r"^threshold_\d$").mean(axis=1)
    side = np.where(phrases["slant"] < 0, -1, 1)
    order = np.lexsort([side * middle / phrases["slant"].abs().clip(0.2), side])
    colours = style.answer_colours(len(scale))
    figure = style.new_figure(style.rows_height(len(order)) + 0.5)
    axes = figure.subplots()
    extent = (ideology[0], ideology[-1])
    pixels = (shares[order] @ colours).clip(0, 1)
    # A mesh, because resampling an image of hundreds of phrases takes a gigabyte.
    edges = np.linspace(*extent, len(ideology) + 1), np.arange(len(order) + 1) - 0.5
    axes.pcolormesh(*edges, pixels, rasterized=True)
    axes.hlines(np.arange(len(order) + 1) - 0.5, *extent, "white", linewidth=2.2)
    axes.set_xlabel(style.IDEOLOGY_AXIS)
    style.label_rows(axes, list(phrases["phrase"].iloc[order]), ruled=False)
    if respondents is not None:  # a rug
        shown = np.quantile(respondents, np.linspace(0, 1, 300))
        axes.plot(
            shown,
            np.full(len(shown), len(order) + 0.1),
            "|",
            color=style.INK,
            alpha=0.3,
            markersize=7,
        )
        axes.set(xlim=extent, ylim=(len(order) + 0.7, -0.6))
    handles = [
        Patch(facecolor=colour, edgecolor=style.GREY, linewidth=0.4, label=style.wrapped(label, 24))
        for colour, label in zip(colours, scale, strict=True)
    ]
    style.legend_above(figure, handles)
    return figure
