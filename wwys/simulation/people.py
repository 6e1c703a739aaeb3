"""How simulated people answer each kind of question."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from wwys.base.markup import escape
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.numerics.wordsticks import draw_answers
from wwys.simulation.truth import Truth
from wwys.simulation.walking import Texts, Walk
from wwys.study import Study, naming
from wwys.study.survey import Question
from wwys.survey.payloads import Json

DECLINE = 0.01
FAIL = 0.04  # a screener or an attention check
TRACKING = 0.7  # the correlation of a question with the trait that it rises with


class People:
    """Each has traits from the Wordsticks model, which the context that they get then moves."""

    def __init__(
        self,
        study: Study,
        truth: Truth,
        n: int,
        rng: np.random.Generator,
        skip: float,
        dont_know: float,
        dropout: Floats,
    ) -> None:
        self._study, self._truth, self._rng = study, truth, rng
        self._skip, self._dont_know, self._dropout = skip, dont_know, dropout
        self._phrase_of = {naming.answer_tag(p): j for j, p in enumerate(study.phrases.all)}
        self._arms = np.full(n, -1)
        self.baseline = rng.normal(size=(n, 2)) * [1, truth.sigma]
        self.answers = np.full((n, len(study.phrases.all)), -1, dtype=np.int8)  #: as given

    @property
    def traits(self) -> Floats:
        """Under the context assigned."""
        return self.baseline + np.vstack([self._truth.effects, np.zeros(2)])[self._arms]

    def leaves(self, walk: Walk, page: Sequence[Json]) -> Bools:
        """Drop-out happens on seeing the phrases."""
        tags = [question["DataExportTag"] for question in page]
        if not any(tag == "wwys" or tag in self._phrase_of for tag in tags):
            return np.zeros(walk.n, dtype=bool)
        for arm, name in enumerate(self._study.contexts):
            self._arms[walk.field(naming.CONTEXT) == escape(name)] = arm
        return self._rng.random(walk.n) < self._dropout[self._arms]

    def respond(self, _: Walk, question: Json, row: str | None, who: Ints) -> Texts:
        tag = question["ChoiceDataExportTags"][row] if row else question["DataExportTag"]
        optional = (
            question.get("Validation", {}).get("Settings", {}).get("ForceResponse", "ON") != "ON"
        )
        skips = self._rng.random(len(who)) < self._skip * optional
        given: NDArray[Any]
        if tag in self._phrase_of:
            given = self._say(self._phrase_of[tag], who, skips)
        elif tag == naming.CONSENT:
            given = 1 + (self._rng.random(len(who)) < DECLINE)
        elif question["QuestionType"] == "Timing":
            given = self._rng.lognormal(4, 0.4, len(who)).round(3)
        elif (asked := self._study.survey.asked.get(tag)) and (asked.choices or asked.number):
            given = choose(asked, self.baseline[who] / [1, self._truth.sigma], self._rng)
        else:
            given = np.char.add("typed", who.astype(str))
        texts = given.astype(str).astype(object)
        texts[skips] = ""
        return texts

    def _say(self, j: int, who: Ints, skips: Bools) -> Ints:
        said = draw_answers(self._truth.phrases[[j]], self.traits[who], self._rng)[:, 0]
        unknown = self._rng.random(len(who)) < self._dont_know * self._study.survey.dont_know
        self.answers[who, j] = np.where(skips | unknown, -1, said)
        return 1 + np.where(unknown, len(self._study.scale), said)


def choose(question: Question, traits: Floats, rng: np.random.Generator) -> Ints:
    """A choice's id, or a number. ``traits`` are in s.d."""
    alpha, beta = traits.T
    trait = {"right": alpha, "left": -alpha, "outspokenness": beta}.get(question.rises_with or "")
    noise = rng.normal(size=len(traits))
    rank = ndtr(noise if trait is None else TRACKING * trait + np.sqrt(1 - TRACKING**2) * noise)
    low, high = question.number or (1, len(question.choices))
    wanted = [1 + question.choices.index(c) for c in question.continue_if or question.correct]
    fails = rng.random(len(traits)) < FAIL
    if wanted:
        others = np.setdiff1d(np.arange(low, high + 1), wanted)
        right = np.array(wanted)[(rank * len(wanted)).astype(int)]
        return np.where(fails, rng.choice(others, len(traits)), right) if len(others) else right
    floor = low if question.at_least is None else min(max(low, question.at_least), high)
    return np.where(
        fails & (floor > low), floor - 1, floor + (rank * (high - floor + 1)).astype(int)
    )
