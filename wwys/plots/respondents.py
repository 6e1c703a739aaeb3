"""Where respondents lie on the two traits."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wwys.plots import style

MAX_POINTS = 5000  # in a panel; more only hide each other


@style.styled
def respondent_map(scores: pd.DataFrame, control: str | None = None) -> Figure:
    """A panel for each context: its respondents, and a marker at their mean."""
    groups = dict(list(scores.groupby("context", observed=True))) or {"Everyone": scores}
    names = sorted(groups, key=lambda name: name != control)
    figure, panels = style.panels(
        len(names), 3.0 if len(names) < 3 else 2.5, sharex=True, sharey=True
    )
    for index, (axes, name) in enumerate(zip(panels, names, strict=True)):
        traits, look = groups[name][["lexical_ideology", "outspokenness"]], style.series(index)
        x, y = traits.sample(min(len(traits), MAX_POINTS), random_state=0).to_numpy().T
        opacity = float(np.clip(10 / np.sqrt(len(x)), 0.12, 0.7))
        axes.scatter(x, y, s=8, color=look["color"], alpha=opacity, linewidths=0, rasterized=True)
        axes.plot(
            *traits.mean(), **look, markersize=8, markeredgecolor="white", markeredgewidth=1.5
        )
        axes.set_title(f"{style.short(name, 18)} (n = {len(traits):,})")
        style.zero_lines(axes)
    figure.supxlabel(style.IDEOLOGY_AXIS, fontsize=9)
    figure.supylabel(style.OUTSPOKENNESS_AXIS, fontsize=9)
    return figure
