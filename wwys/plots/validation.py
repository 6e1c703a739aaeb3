"""The traits against other things that are known of respondents."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wwys.plots import style

_NAMES = {"lexical_ideology": "Lexical ideology", "outspokenness": "Outspokenness"}


@style.styled
def ideology_panels(
    scores: pd.DataFrame, measures: pd.DataFrame, correlations: pd.DataFrame, joint: pd.DataFrame
) -> Figure:
    """A scatter for each row of ``correlations``, and then their coefficients in one regression."""
    figure, panels = style.panels(len(correlations) + 1, 2.3)
    for axes, row in zip(panels, correlations.itertuples(), strict=False):
        _scatter(axes, scores, measures, row)
    _coefficients(panels[-1], joint, stacked=True)
    panels[-1].set(title="Together", xlabel="Coefficient, in s.d.")
    return figure


@style.styled
def measure_panels(
    scores: pd.DataFrame, measures: pd.DataFrame, correlations: pd.DataFrame
) -> Figure:
    figure, panels = style.panels(len(correlations), 2.6)
    for axes, row in zip(panels, correlations.itertuples(), strict=True):
        _scatter(axes, scores, measures, row)
    return figure


@style.styled
def predictors(table: pd.DataFrame) -> Figure:
    figure, panels = style.panels(2, 0.5 + 0.22 * max(4, len(table) // 2), sharey=True)
    for axes, (trait, name) in zip(panels, _NAMES.items(), strict=True):
        _coefficients(axes, table[table["trait"] == trait])
        axes.set(title=name, xlabel="Coefficient, in s.d.")
    return figure


def _scatter(axes: Axes, scores: pd.DataFrame, measures: pd.DataFrame, row: Any) -> None:
    points = pd.DataFrame({"x": measures[row.measure], "y": scores[row.trait]}).dropna()
    x, steps = points["x"].to_numpy(), np.diff(np.unique(points["x"]))
    line = np.polynomial.Polynomial.fit(x, points["y"], 1).linspace(2)
    jitter = (
        np.random.default_rng(0).uniform(-0.3, 0.3, len(x)) * np.median(steps) * (len(steps) < 12)
    )
    style.cloud(axes, np.column_stack([x + jitter, points["y"]]), style.GREY)
    axes.plot(*line, color=style.LEFT)
    title = f"r = {row.correlation:z.2f} (n = {row.n:,})".replace("-", "−")
    axes.set(title=title, xlabel=style.short(row.measure), ylabel=_NAMES[row.trait])


def _coefficients(axes: Axes, table: pd.DataFrame, stacked: bool = False) -> None:
    rows = np.arange(len(table))
    axes.hlines(rows, table["conf_low"], table["conf_high"], style.INK, linewidth=1.1)
    axes.plot(table["estimate"], rows, "o", color=style.INK, markersize=4)
    axes.axvline(0, color=style.GREY, linewidth=0.6)
    style.label_rows(axes, [""] * len(table) if stacked else list(table["term"]))
    if stacked:
        axes.set_yticks(rows, [term.replace(" ", "\n") for term in table["term"]])
