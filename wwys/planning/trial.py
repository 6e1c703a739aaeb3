"""One replication of a planned study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from wwys.base.errors import WwysError
from wwys.base.text import match_key
from wwys.data.variables import holds, with_groups
from wwys.effects.phrases import phrase_effects
from wwys.effects.spread import spread_table
from wwys.effects.traits import difference, estimate_effects
from wwys.measurement import Calibration, calibrate
from wwys.numerics.arrays import Floats, one_thread
from wwys.simulation.people import choose
from wwys.simulation.settings import Effect
from wwys.simulation.trials import latent_estimator
from wwys.simulation.truth import Truth, draw_responses
from wwys.study import Study, naming
from wwys.study.analysis import TRAITS
from wwys.study.survey import Question


@dataclass(frozen=True)
class Test:
    kind: str  #: ``effect``, ``spread``, ``difference`` or ``phrases``
    context: str
    trait: str
    subgroup: str
    size: float
    against: str = ""  #: the other subgroup of a difference


@dataclass(frozen=True)
class Trial:
    study: Study
    truth: Truth
    calibration: Calibration | None  #: ``None`` to calibrate each study on itself
    questions: Sequence[Question]  #: those that the analysis uses
    effects: Sequence[Effect]
    tests: Sequence[Test]
    n: int

    @one_thread
    def __call__(self, seed: Sequence[int]) -> Floats:
        """For each test, whether it rejected, and its standard error. NaN if the fit failed."""
        try:
            return self._run(np.random.default_rng(seed))
        except WwysError:
            return np.full((len(self.tests), 2), np.nan)

    def _run(self, rng: np.random.Generator) -> Floats:
        study, traits = self.study, rng.normal(size=(self.n, 2))
        people = pd.DataFrame(
            {q.name: _answers(q, traits, rng) for q in self.questions}, index=range(self.n)
        )
        labels = {
            q.name: dict(zip(map(str, naming.values(q.choices)), q.choices, strict=True))
            for q in self.questions
        }
        people, arms = (
            with_groups(people, labels, study),
            rng.permutation(self.n) % len(study.contexts),
        )
        traits *= [1, self.truth.sigma]
        for effect in sorted(self.effects, key=lambda effect: not effect.spread):
            who, t = arms == list(study.contexts).index(effect.context), TRAITS.index(effect.trait)
            if effect.subgroup != "all":
                column, level = effect.subgroup.split("=", 1)
                who &= holds(people[column], labels.get(column, {}), [level])
            centre = traits[who, t].mean() if effect.subgroup != "all" and who.any() else 0
            traits[who, t] += (
                (effect.size - 1) * (traits[who, t] - centre) if effect.spread else effect.size
            )
        sample = replace(
            draw_responses(
                study, self.truth, self.n, rng, traits=traits, arms=arms, variables=people
            ),
            labels=labels,
        )
        latent = latent_estimator(
            study,
            sample,
            self.calibration or calibrate(study, sample, method="laplace"),
            rough=True,
        )
        kinds, contexts = {test.kind for test in self.tests}, latent.design.contexts
        effects = {
            (match_key(s), contexts[a]): e
            for (s, (a, b)), e in estimate_effects(latent, []).items()
            if b == 0
        }
        spread = spread_table(latent, []) if "spread" in kinds else None
        by_phrase = phrase_effects(latent.design) if "phrases" in kinds else None
        results = np.full((len(self.tests), 2), np.nan)
        for i, test in enumerate(self.tests):
            own, other = (
                effects.get((match_key(s), test.context)) for s in (test.subgroup, test.against)
            )
            if test.kind == "phrases" and by_phrase is not None:
                rows = by_phrase[
                    (by_phrase["context"] == test.context) & (by_phrase["subgroup"] == "all")
                ]
                results[i, 0] = (rows["p_adjusted"] < 0.05).sum() / len(study.phrases.all)
            elif test.kind == "spread" and spread is not None:
                same = (spread["context"] == test.context) & (spread["trait"] == test.trait)
                for row in spread[
                    same & (spread["subgroup"].map(match_key) == match_key(test.subgroup))
                ].itertuples():
                    results[i] = (
                        self._rejects(test, row.statistic, row.df),
                        row.std_error / row.estimate,
                    )
            elif own and (other or test.kind == "effect"):
                estimate, t = (
                    difference(latent, own, other) if other else own,
                    TRAITS.index(test.trait),
                )
                std_error = np.sqrt(latent.covariance(estimate.linear)[t, t])
                results[i] = (
                    self._rejects(test, estimate.linear.value[t] / std_error, estimate.df),
                    std_error,
                )
        return results

    def _rejects(self, test: Test, statistic: float, df: float) -> bool:
        side = expected_side(self.study, test)
        return bool(
            stdtr(df, -side * statistic) < 0.05 if side else stdtr(df, -abs(statistic)) < 0.025
        )


def expected_side(study: Study, test: Test) -> int:
    """-1 or 1 if the study declares a one-sided hypothesis for this test, and otherwise 0."""
    key = (
        {"effect": "mean"}.get(test.kind, test.kind),
        test.trait,
        test.context,
        study.control,
        match_key(test.subgroup),
    )
    for h in study.analysis.hypotheses:
        if (h.of, h.trait, h.context, h.control, match_key(h.subgroup)) == key:
            return {"lower": -1, "higher": 1}.get(h.expect, 0)
    return 0


def _answers(question: Question, traits: Floats, rng: np.random.Generator) -> object:
    chosen = choose(question, traits, rng)
    if not question.choices:
        return chosen.astype(float)
    if question.ordered:
        return np.array(naming.values(question.choices), float)[chosen - 1]
    return pd.Categorical.from_codes(chosen - 1, question.choices)
