"""Figures for designing a study."""

import pandas as pd
from matplotlib.figure import Figure

from wwys.plots import style


@style.styled
def precision(table: pd.DataFrame) -> Figure:
    figure, panels = style.panels(2, 2.6, sharey=True)
    for axes, label, (_, rows) in zip(
        panels, [style.IDEOLOGY_AXIS, style.OUTSPOKENNESS_AXIS], table.groupby("trait"), strict=True
    ):
        for i, (name, own) in enumerate(rows.groupby("form", sort=False)):
            axes.plot(
                own["value"],
                own["std_error"],
                ["-", "--"][i],
                color=[style.LEFT, style.GREY][i],
                label=name,
            )
        axes.set(xlabel=f"{label}\nin s.d.", ylim=(0, 1.05 * table["std_error"].max()))
    panels[0].set_ylabel("Error of a score, in s.d.")
    style.legend_above(figure, panels[0].get_lines())
    return figure


@style.styled
def power_curves(table: pd.DataFrame) -> Figure:
    """Power against n, with 95% Monte Carlo intervals."""
    figure = style.new_figure(3.8)
    axes = figure.subplots()
    keys = ["test", "trait", "context", "subgroup", "effect", "phrases"]
    varying = [key for key in keys if table[key].nunique(dropna=False) > 1] or ["trait", "effect"]
    for i, (values, rows) in enumerate(
        table.sort_values("n").groupby(varying, sort=False, dropna=False)
    ):
        words = [
            f"{v} phrases" if key == "phrases" else str(v).replace("_", " ")
            for key, v in zip(varying, values, strict=True)
            if pd.notna(v)
        ]
        label = style.wrapped(", ".join(filter(None, words)), 36)
        axes.errorbar(
            rows["n"],
            rows["power"],
            1.96 * rows["mc_error"],
            label=label,
            markersize=4,
            **style.series(i + 1),
        )
    axes.axhline(0.8, color=style.GREY, linewidth=0.6, linestyle="--")
    axes.set(xlabel="Respondents, over all arms", ylabel="Power, at 5%", ylim=(0, 1.02))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8)
    return figure
