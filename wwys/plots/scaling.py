"""Ideal points: where they lie, and how they agree."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wwys.base.errors import InputError
from wwys.numerics.sides import split_of
from wwys.plots import style

MAX_PANELS = 12


@dataclass(frozen=True)
class _Side:
    name: str  #: empty for those on neither side
    colour: str
    marker: str
    hatch: str = ""


def _by_side(table: pd.DataFrame, leaning: pd.Series | None) -> list[tuple[_Side, pd.DataFrame]]:
    """The rows of each side that has any. ``table`` is indexed by id."""
    neither = _Side("", style.GREY, "s")
    if leaning is None:
        return [(neither, table)]
    split = split_of(leaning)
    names = split.groups(leaning.reindex(table.index))
    lower, higher = split.names
    sides = [neither, _Side(lower, style.LEFT, "o"), _Side(higher, style.RIGHT, "^", "///")]
    return [(side, table[names == side.name]) for side in sides if side.name in names]


def _clouds(axes: Axes, points: pd.DataFrame, leaning: pd.Series | None) -> None:
    for side, own in _by_side(points, leaning):
        style.cloud(
            axes,
            own.to_numpy(float),
            side.colour,
            marker=side.marker,
            label=side.name or None,
            markersize=3.5,
        )


@style.styled
def distribution(authors: pd.DataFrame, leaning: pd.Series | None) -> Figure:
    figure = style.new_figure(3)
    axes = figure.subplots()
    bins = np.histogram_bin_edges(authors["estimate"], 50).tolist()
    for side, own in _by_side(authors.set_index("id"), leaning):
        axes.hist(
            own["estimate"],
            bins,
            color=side.colour,
            alpha=0.55,
            label=side.name or "unlabelled",
            hatch=side.hatch,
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
        sides = split_of(leaning).names
        style.legend_above(
            figure, [line for line in panels[0].get_lines() if line.get_label() in sides]
        )
    return figure
