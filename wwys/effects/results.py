"""Everything that one analysis found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import check_choice
from wwys.measurement import Calibration, Scores
from wwys.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Results:
    """Tidy tables, each the same as the CSV file of its name, and the figures drawn from them."""

    study: Study
    calibration: Calibration
    scoring: Scores
    effects: pd.DataFrame
    phrase_effects: pd.DataFrame
    exclusions: pd.DataFrame
    quality: pd.DataFrame
    unknown_phrases: pd.DataFrame | None
    arm_sizes: pd.Series  #: respondents who count toward effects, by context
    self_calibrated: bool  #: whether the calibration was fitted to these respondents
    notes: tuple[str, ...]  #: what a reader of the results should know
    run: dict[str, Any]

    @property
    def scores(self) -> pd.DataFrame:
        return self.scoring.table

    @property
    def phrases(self) -> pd.DataFrame:
        return self.calibration.phrases

    @property
    def reliability(self) -> pd.Series:
        return self.scoring.reliability

    def plot_effects(self, estimator: str = "latent") -> "Figure":
        """Both effects of each context at once (the paper's figure 4c)."""
        from wwys.plots.effects import effect_map

        self._require_effects()
        check_choice(estimator, list(self.effects["estimator"].unique()), "estimator")
        return effect_map(self.effects[self.effects["estimator"] == estimator])

    def plot_respondents(self) -> "Figure":
        """Every respondent's scores, by context."""
        from wwys.plots.respondents import respondent_map

        return respondent_map(self.scores, self.study.control)

    def plot_slants(self) -> "Figure":
        """Each phrase's slant."""
        return self.calibration.plot_slants()

    def plot_sticks(self) -> "Figure":
        """The likeliest answer to each phrase along lexical ideology (the paper's figure 1c)."""
        return self.calibration.plot_sticks()

    def plot_phrase_effects(self) -> "Figure":
        """Each context's effect on each phrase, with phrases in order of slant."""
        from wwys.plots.effects import phrase_effects

        self._require_effects()
        order = sorted(self.phrase_effects["phrase"].unique(), key=self.calibration.slant_of)
        return phrase_effects(self.phrase_effects, order)

    def _require_effects(self) -> None:
        if self.effects.empty:
            raise InputError("This study has one context, so there are no effects to plot.")
