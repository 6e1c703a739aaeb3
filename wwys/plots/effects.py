"""Effects of contexts on the traits and on single phrases."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wwys.plots import style


@style.styled
def effect_map(effects: pd.DataFrame) -> Figure:
    """Both effects of each context at once, in s.d., with 95% intervals (the paper's figure 4c).

    ``effects`` holds one estimator's rows of the effects table, for one subgroup and one control.
    """
    figure = style.new_figure(4.2)
    axes = figure.subplots()
    handles = _draw_effects(axes, effects, list(effects["context"].unique()))
    _limit(axes, effects)
    axes.set_xlabel(f"{style.IDEOLOGY_AXIS}\neffect, in s.d.")
    axes.set_ylabel(f"{style.OUTSPOKENNESS_AXIS}\neffect, in s.d.")
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.03, 1), labelspacing=0.9)
    return figure


def _draw_effects(axes: Axes, effects: pd.DataFrame, contexts: list[str]) -> list[Line2D]:
    style.zero_lines(axes)
    control = style.wrapped(f"{effects['control'].iloc[0]} (control)")
    handles = axes.plot(
        0, 0, "o", color=style.INK, markerfacecolor="white", label=control, zorder=4
    )
    for context, rows in effects.groupby("context", sort=False):
        look = style.series(contexts.index(context) + 1)
        by_trait = rows.set_index("trait").loc[["lexical_ideology", "outspokenness"]]
        (x, low_x, high_x), (y, low_y, high_y) = _in_sd(by_trait)
        axes.plot([0, x], [0, y], color=look["color"], linewidth=0.8, linestyle=":")
        axes.plot([low_x, high_x, np.nan, x, x], [y, y, np.nan, low_y, high_y], color=look["color"])
        handles += axes.plot(x, y, linestyle="", markersize=7, label=style.wrapped(context), **look)
    return handles


def _in_sd(effects: pd.DataFrame) -> np.ndarray:
    return (
        effects[["estimate", "conf_low", "conf_high"]].div(effects["trait_sd"], axis=0).to_numpy()
    )


def _limit(axes: Axes, effects: pd.DataFrame) -> None:
    reach = 1.15 * max(0.2, np.abs(_in_sd(effects)).max())
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.locator_params(nbins=6)


@style.styled
def phrase_effects(effects: pd.DataFrame, order: list[str]) -> Figure:
    """Each phrase's log odds ratio in each context. ``order`` lists the phrases, left to right."""
    contexts = list(effects["context"].unique())
    figure, panels = style.panels(
        len(contexts), style.rows_height(len(order)), sharex=True, sharey=True
    )
    row_of = {phrase: row for row, phrase in enumerate(order)}
    for index, (axes, context) in enumerate(zip(panels, contexts, strict=True), start=1):
        rows, look = effects[effects["context"] == context], style.series(index)
        for passed, part in rows.groupby(rows["p_adjusted"] < 0.05):
            y, margin = part["phrase"].map(row_of), 1.96 * part["std_error"]
            colour = look["color"] if passed else style.GREY
            axes.hlines(
                y, part["estimate"] - margin, part["estimate"] + margin, colour, linewidth=0.9
            )
            fill = colour if passed else "white"
            axes.plot(
                part["estimate"],
                y,
                look["marker"],
                color=colour,
                markerfacecolor=fill,
                markersize=4.5,
            )
        axes.axvline(0, color=style.GREY, linewidth=0.6)
        axes.grid(axis="y", linewidth=0.5)
        axes.set_title(style.wrapped(context, 22))
        style.label_rows(axes, order)
    figure.supxlabel(
        "← less willing\u2003\u2003Log odds ratio against the control\u2003\u2003more willing →",
        fontsize=9,
        x=0.58,
    )
    return figure
