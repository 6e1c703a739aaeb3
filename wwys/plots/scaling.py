"""Ideal points: where they lie, and how they agree."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wwys.base.errors import InputError
from wwys.plots import style

_LOOKS = {"left": (style.LEFT, "o"), "right": (style.RIGHT, "^"), "": (style.GREY, "s")}
MAX_PANELS = 12


def _side_names(ids: pd.Index, leaning: pd.Series | None) -> pd.Series:
    known = pd.Series(np.nan, ids) if leaning is None else leaning.reindex(ids)
    return pd.Series(np.select([known > known.mean(), known.notna()], ["right", "left"], ""), ids)


def _clouds(axes: Axes, points: pd.DataFrame, leaning: pd.Series | None) -> None:
    for side, own in points.groupby(_side_names(points.index, leaning)):
        style.cloud(
            axes,
            own.to_numpy(float),
            _LOOKS[side][0],
            marker=_LOOKS[side][1],
            label=side or None,
            markersize=3.5,
        )


@style.styled
def distribution(authors: pd.DataFrame, leaning: pd.Series | None) -> Figure:
    figure, estimates = style.new_figure(3), authors.set_index("id")["estimate"]
    axes, bins = figure.subplots(), np.histogram_bin_edges(estimates, 50).tolist()
    for side, own in estimates.groupby(_side_names(estimates.index, leaning)):
        axes.hist(
            own,
            bins,
            color=_LOOKS[side][0],
            alpha=0.55,
            label=side or "unlabelled",
            hatch="///" * (side == "right"),
        )
    axes.set(xlabel="← left\u2003\u2003Estimate\u2003\u2003right →", ylabel="Authors")
    axes.legend()
    return figure


@style.styled
def author_map(authors: pd.DataFrame, leaning: pd.Series | None) -> Figure:
    columns = ["map_x", "map_y"] if "map_x" in authors else ["dimension_1", "dimension_2"]
    if columns[1] not in authors:
        raise InputError("A map needs dimensions=2, or tfidf=True.")
    figure = style.new_figure(5)
    _clouds(axes := figure.subplots(), authors.set_index("id")[columns].dropna(), leaning)
    axes.set(xlabel=columns[0].replace("_", " "), ylabel=columns[1].replace("_", " "))
    if leaning is not None:
        axes.legend(markerscale=2)
    return figure


@style.styled
def agreement(estimates: pd.DataFrame, leaning: pd.Series | None) -> Figure:
    """Each pair of measures; or where those are too many, each against the last."""
    names = list(estimates)
    pairs = (
        [*combinations(names, 2)] if len(names) <= 4 else [(name, names[-1]) for name in names[:-1]]
    )
    figure, panels = style.panels(min(len(pairs), MAX_PANELS), 2.4 if len(pairs) > 1 else 4)
    for axes, pair in zip(panels, pairs, strict=False):
        points = estimates[list(pair)].dropna()
        _clouds(axes, points, leaning)
        title = f"r = {points.corr().iloc[0, 1]:z.2f} (n = {len(points):,})".replace("-", "−")
        axes.set(xlabel=style.short(pair[0], 28), ylabel=style.short(pair[1], 28), title=title)
    if leaning is not None:
        style.legend_above(
            figure, [line for line in panels[0].get_lines() if line.get_label() in _LOOKS]
        )
    return figure
