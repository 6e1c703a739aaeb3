"""Effects of contexts on the traits and on single phrases."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wwys.plots import style

_WILLING = "← less willing\u2003\u2003Log odds ratio against the control\u2003\u2003more willing →"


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


@style.styled
def subgroup_maps(effects: pd.DataFrame) -> Figure:
    """An effect map for each subgroup, on common axes (the paper's figure 5)."""
    groups, contexts = effects.groupby("subgroup", sort=False), list(effects["context"].unique())
    figure, panels = style.panels(
        len(groups), 3.0 if len(groups) < 4 else 2.4, sharex=True, sharey=True
    )
    handles: dict[object, Line2D] = {}
    for axes, (name, rows) in zip(panels, groups, strict=True):
        handles |= {handle.get_label(): handle for handle in _draw_effects(axes, rows, contexts)}
        _limit(axes, effects)
        axes.set(title=style.wrapped(name, 24), aspect="auto")
    figure.supxlabel(f"{style.IDEOLOGY_AXIS}\neffect, in s.d.", fontsize=9)
    figure.supylabel(
        f"{style.OUTSPOKENNESS_AXIS}\neffect, in s.d.", fontsize=9, multialignment="center"
    )
    style.legend_above(figure, list(handles.values()))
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
    axes.locator_params(nbins=5)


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
        axes.set_title(style.wrapped(context, 22))
        style.label_rows(axes, order)
    figure.supxlabel(_WILLING, fontsize=9, x=0.58)
    return figure


@style.styled
def barbs(effects: pd.DataFrame, order: list[str]) -> Figure:
    """An arrow for each phrase effect that passes its false discovery rate (figure 6)."""
    groups = effects.groupby(["context", "subgroup"], sort=False)
    keys = sorted(
        groups.groups,
        key=lambda key: (
            list(effects["context"]).index(key[0]),
            list(effects["subgroup"]).index(key[1]),
        ),
    )
    across = min(effects["subgroup"].nunique(), 6) if len(keys) > 6 else len(keys)
    figure, panels = style.panels(
        len(keys), style.rows_height(len(order)) + 0.2, across, sharex=True, sharey=True
    )
    row_of = {phrase: row for row, phrase in enumerate(order)}
    reach = 1.25 * max([1, *effects.loc[effects["p_adjusted"] < 0.05, "estimate"].abs()])
    for axes, key in zip(panels, keys, strict=True):
        passed = groups.get_group(key).query("p_adjusted < 0.05")
        for more, rows in passed.groupby(passed["estimate"] > 0):
            y, colour = rows["phrase"].map(row_of), style.MORE if more else style.LESS
            axes.hlines(y, 0, rows["estimate"], colour, linewidth=1.4)
            axes.plot(rows["estimate"], y, ">" if more else "<", color=colour, markersize=4.5)
        axes.axvline(0, color=style.GREY, linewidth=0.6)
        axes.set_xlim(-reach, reach)
        axes.set_title(
            "\n".join(style.short(part, 16) for part in (key[0], *key[1].split("=", 1))),
            fontsize=8,
            loc="center",
        )
        style.label_rows(axes, order)
    figure.supxlabel(_WILLING, fontsize=9, x=0.58)
    return figure
