"""Everything that one analysis found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import check_choice, match_key, near_miss, quoted
from wwys.checks.validation import IDENTITY, ISSUES
from wwys.effects.design import Design
from wwys.measurement import Calibration, Scores
from wwys.measurement.calibration import Aligned
from wwys.numerics.parameters import UNREACHED
from wwys.numerics.scoring import reliability
from wwys.scaling.comparison import Comparison
from wwys.study import Study
from wwys.study.analysis import TRAITS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Always written. The rest of ``TABLES`` are written when they have rows.
PROMISED = ("effects", "spread", "phrase_effects", "scores", "phrases", "exclusions")
TABLES = (
    *PROMISED,
    *("interactions", "hypotheses", "balance", "bounds", "quality", "unknown_phrases"),
    *(
        "reliability_by_context",
        "phrase_fit",
        "person_fit",
        "differential",
        "predictive",
        "robustness",
    ),
    *("descriptives", "correlations", "plausible_values", "departures", "observed"),
)


@dataclass(frozen=True, repr=False)
class Results:
    """Tidy tables, each the same as the CSV file of its name, and the figures drawn from them."""

    design: Design
    calibration: Calibration
    aligned: Aligned
    scoring: Scores
    effects: pd.DataFrame
    spread: pd.DataFrame
    phrase_effects: pd.DataFrame
    interactions: pd.DataFrame
    hypotheses: pd.DataFrame
    balance: pd.DataFrame
    bounds: pd.DataFrame
    phrase_fit: pd.DataFrame
    person_fit: pd.DataFrame
    differential: pd.DataFrame
    predictive: pd.DataFrame
    robustness: pd.DataFrame
    descriptives: pd.DataFrame
    correlations: pd.DataFrame
    plausible_values: pd.DataFrame
    measures: pd.DataFrame  #: the validation measures, a row for each row of ``scores``
    #: Whether the calibration is known to have been fitted to these very answers. It chooses a
    #: sentence in the report, and no number depends on it.
    self_calibrated: bool
    notes: tuple[str, ...]  #: what a reader of the results should know
    departures: pd.DataFrame | None  #: from the analysis plan, if the study file names one
    comparison: Comparison | None  #: with ideal points from respondents' own posts and follows
    run: dict[str, Any]

    @property
    def study(self) -> Study:
        return self.design.study

    @property
    def scores(self) -> pd.DataFrame:
        return self.scoring.table

    @property
    def phrases(self) -> pd.DataFrame:
        return self.calibration.phrases

    @property
    def exclusions(self) -> pd.DataFrame:
        return pd.concat(
            [self.design.responses.exclusions, self.design.exclusions], ignore_index=True
        )

    @property
    def quality(self) -> pd.DataFrame:
        return self.design.quality

    @property
    def unknown_phrases(self) -> pd.DataFrame:
        table = self.design.responses.unknown_phrases
        return pd.DataFrame(columns=["phrase", "context", "n", "total"]) if table is None else table

    @property
    def observed(self) -> pd.DataFrame | None:
        return self.comparison.correlations if self.comparison else None

    @property
    def arm_sizes(self) -> pd.Series:
        """Respondents who count toward effects, by context."""
        contexts = self.design.contexts
        return pd.Series(np.bincount(self.design.arms[self.design.rows], minlength=1), contexts)

    @property
    def reliability(self) -> pd.Series:
        return self.scoring.reliability

    @property
    def reliability_by_context(self) -> pd.DataFrame:
        """Among everyone who was scored, and among those in each context's effects."""
        counted = self.scores[self.scores["in_effects"]]
        groups = [("all", self.scores), *counted.groupby("context", observed=True)]
        rows = [
            (
                trait,
                name,
                reliability(own[trait].to_numpy(), own[f"{trait}_sd"].to_numpy()),
                own[f"{trait}_sd"].median(),
                len(own),
            )
            for trait in TRAITS
            for name, own in groups
        ]
        return pd.DataFrame(rows, columns=["trait", "context", "reliability", "typical_error", "n"])

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        """By file name, the function that draws each figure that these results allow."""
        subgroups = self.effects[self.effects["subgroup"] != "all"]
        offered: dict[str, tuple[Callable[[], Figure], object]] = {
            "effects": (self.plot_effects, len(self.effects)),
            "subgroups": (self.plot_subgroups, len(subgroups)),
            "respondents": (self.plot_respondents, True),
            "phrase": (self.plot_phrase, True),
            "slants": (self.plot_slants, True),
            "sticks": (self.plot_sticks, True),
            "phrase_effects": (self.plot_phrase_effects, len(self.phrase_effects)),
            "barbs": (self.plot_barbs, len(subgroups) and len(self.phrase_effects)),
            "ideology": (self.plot_ideology, {ISSUES, IDENTITY} & {*self.correlations["measure"]}),
            "measures": (self.plot_measures, {*self.correlations["measure"]} - {ISSUES, IDENTITY}),
            "predictors": (
                self.plot_predictors,
                (self.descriptives["model"] == "predictors").any(),
            ),
        }
        offered |= {"observed": (self.comparison.plot, True)} if self.comparison else {}
        return {name: draw for name, (draw, possible) in offered.items() if possible}

    def plot_effects(self, estimator: str = "latent") -> "Figure":
        """Both effects of each context at once (the paper's figure 4c)."""
        from wwys.plots.effects import effect_map

        return effect_map(self._against_control("effects", estimator).query("subgroup == 'all'"))

    def plot_subgroups(self, estimator: str = "latent") -> "Figure":
        """The same for each subgroup (figure 5)."""
        from wwys.plots.effects import subgroup_maps

        return subgroup_maps(
            self._against_control("subgroups", estimator).query("subgroup != 'all'")
        )

    def plot_respondents(self) -> "Figure":
        """Every respondent's scores, by context, with those left out of the effects apart."""
        from wwys.plots.respondents import respondent_map

        return respondent_map(self.scores, self.study.control)

    def plot_phrase(self, phrase: str | None = None) -> "Figure":
        """Respondents by their answer to one phrase, over the model's regions (figure 1b)."""
        from wwys.plots.respondents import answer_map

        aligned = self.aligned
        keys = [*map(match_key, aligned.names)]
        if phrase is not None and match_key(phrase) not in keys:
            raise InputError(f"Nobody answered {quoted(phrase)}.{near_miss(phrase, aligned.names)}")
        telling = (aligned.answers >= 0).sum(axis=0) * np.abs(aligned.phrases[:, 0])
        j = int(telling.argmax()) if phrase is None else keys.index(match_key(phrase))
        parameters, given = (
            aligned.phrases[j][aligned.phrases[j] < UNREACHED[0]],
            aligned.answers[:, j],
        )
        traits = self.scoring.posteriors.mean[given >= 0]
        return answer_map(
            aligned.names[j], aligned.scales[j], parameters, traits, given[given >= 0]
        )

    def plot_slants(self) -> "Figure":
        """Each phrase's slant."""
        return self.calibration.plot_slants()

    def plot_sticks(self) -> "Figure":
        """The likeliest answer to each phrase along lexical ideology (figure 1c)."""
        return self.calibration.plot_sticks(self.scoring.posteriors.mean[:, 0])

    def plot_phrase_effects(self) -> "Figure":
        """Each context's effect on each phrase, with phrases in order of slant."""
        from wwys.plots.effects import phrase_effects

        table = self._phrase_effects("phrase_effects")
        return phrase_effects(table.query("subgroup == 'all'"), self._by_slant(table))

    def plot_barbs(self) -> "Figure":
        """The phrases that each context changed in each subgroup (figure 6)."""
        from wwys.plots.effects import barbs

        table = self._phrase_effects("barbs")
        return barbs(table, self._by_slant(table))

    def plot_ideology(self) -> "Figure":
        """Lexical ideology against issue ideology and identity (figure 2)."""
        from wwys.plots.validation import ideology_panels

        self._require("ideology")
        table = self.correlations[
            self.correlations["measure"].isin([ISSUES, IDENTITY])
            & (self.correlations["trait"] == TRAITS[0])
        ]
        joint = self.descriptives.query("model == 'issues and identity' and estimator == 'latent'")
        return ideology_panels(self.scores, self.measures, table, joint)

    def plot_measures(self) -> "Figure":
        """Each outside measure against its trait, or the one that it follows most (figure 3)."""
        from wwys.plots.validation import measure_panels

        self._require("measures")
        rows = []
        for name, own in self.correlations.groupby("measure", sort=False):
            if measure := self.study.analysis.validation.measures.get(name):
                own = own[own["trait"] == measure.trait] if measure.trait else own
                rows.append(own["correlation"].abs().idxmax())
        return measure_panels(self.scores, self.measures, self.correlations.loc[rows])

    def plot_predictors(self, estimator: str = "latent") -> "Figure":
        """Who is right-wing in speech, and who is outspoken (figures 4a and 4b)."""
        from wwys.plots.validation import predictors

        self._require("predictors")
        check_choice(estimator, list(self.descriptives["estimator"].unique()), "estimator")
        table = self.descriptives
        return predictors(
            table[(table["model"] == "predictors") & (table["estimator"] == estimator)]
        )

    def _against_control(self, figure: str, estimator: str) -> pd.DataFrame:
        self._require(figure)
        check_choice(estimator, list(self.effects["estimator"].unique()), "estimator")
        return self.effects[
            (self.effects["estimator"] == estimator)
            & (self.effects["control"] == self.study.control)
        ]

    def _phrase_effects(self, figure: str) -> pd.DataFrame:
        self._require(figure)
        return self.phrase_effects[self.phrase_effects["control"] == self.study.control]

    def _by_slant(self, table: pd.DataFrame) -> list[str]:
        return sorted(table["phrase"].unique(), key=self.calibration.slant_of)

    def _require(self, figure: str) -> None:
        if figure not in self.figures():
            needs = {
                "subgroups": "analysis.by",
                "barbs": "analysis.by",
                "ideology": "issues or identity under analysis.validation",
                "measures": "analysis.validation.measures",
                "predictors": "analysis.covariates or analysis.validation.predictors",
            }
            raise InputError(f"This figure needs {needs.get(figure, 'two or more contexts')}.")
