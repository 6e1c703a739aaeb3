"""Where respondents lie on the two traits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.wordsticks import log_probabilities
from wwys.plots import style


@style.styled
def respondent_map(scores: pd.DataFrame, control: str | None = None) -> Figure:
    """A panel for each context: its respondents, and a marker at their mean.

    Those whose ``in_effects`` is false belong to no arm, and get a last panel in grey.
    """
    counts = scores.get("in_effects", pd.Series(True, scores.index))
    by_context = dict(list(scores[counts].groupby("context", observed=True)))
    names = sorted(by_context, key=lambda name: name != control)
    groups = [(name, by_context[name], style.series(i)) for i, name in enumerate(names)]
    if not groups:
        groups.append(("Everyone", scores, style.series(0)))
    elif not counts.all():
        groups.append(("Not in the effects", scores[~counts], {"color": style.GREY, "marker": "X"}))
    height = 3.0 if len(groups) < 3 else 2.5
    figure, panels = style.panels(len(groups), height, sharex=True, sharey=True)
    for axes, (name, rows, look) in zip(panels, groups, strict=True):
        traits = rows[["lexical_ideology", "outspokenness"]]
        style.cloud(axes, traits.to_numpy(), look["color"])
        axes.plot(
            *traits.mean(), **look, markersize=8, markeredgecolor="white", markeredgewidth=1.5
        )
        axes.set_title(f"{style.short(name, 18)} (n = {len(traits):,})")
        style.zero_lines(axes)
    figure.supxlabel(style.IDEOLOGY_AXIS, fontsize=9)
    figure.supylabel(style.OUTSPOKENNESS_AXIS, fontsize=9)
    return figure


@style.styled
def answer_map(
    phrase: str, scale: Sequence[str], parameters: Floats, traits: Floats, answers: Ints
) -> Figure:
    """Respondents by their answer, with dashed lines where the likeliest answer changes."""
    figure = style.new_figure(3.9)
    axes, colours = figure.subplots(), style.answer_colours(len(scale))
    share = min(1, style.MAX_POINTS / len(traits))
    for k, label in enumerate(scale):
        own = traits[answers == k]
        look = {
            "alpha": 0.8,
            "markeredgewidth": 0.25,
            "markeredgecolor": style.GREY,
            "markersize": 3.4,
        }
        style.cloud(
            axes,
            own[: int(np.ceil(share * len(own)))],
            colours[k],
            marker=style.series(k)["marker"],
            label=style.wrapped(label),
            **look,
        )
    # Answers depend on slant * alpha + beta alone, so each boundary is a straight line.
    willingness = np.linspace(parameters[1] - 10, parameters[-1] + 10, 4001)
    along = np.column_stack([np.zeros_like(willingness), willingness])
    likeliest = log_probabilities(parameters[None], along)[0].argmax(axis=0)
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    for level in willingness[1:][np.diff(likeliest) != 0]:
        axes.axline(
            (0, level), slope=-parameters[0], color=style.INK, linestyle="--", linewidth=0.9
        )
    axes.set(
        xlabel=style.IDEOLOGY_AXIS,
        ylabel=style.OUTSPOKENNESS_AXIS,
        title=f"“{style.short(phrase, 60)}”",
        **limits,
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), markerscale=2, reverse=True)
    return figure
