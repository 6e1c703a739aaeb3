"""Checked, coded responses: what every later step works on."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from wwys.base.text import match_key
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING


@dataclass(frozen=True)
class Roster:
    """What is known of some respondents, other than their answers."""

    context: pd.Categorical
    variables: pd.DataFrame
    randomized: Bools
    flags: pd.DataFrame

    def __getitem__(self, who: Bools | Ints) -> "Roster":
        frames = (frame.iloc[who].reset_index(drop=True) for frame in (self.variables, self.flags))
        return Roster(self.context[who], next(frames), self.randomized[who], next(frames))


@dataclass(frozen=True)
class UnseenDropouts:
    """Why a file may lack some of those who left after assignment."""

    reason: str
    differs_by_arm: bool = False  #: whether one arm clearly lacks more than another


@dataclass(frozen=True)
class Responses:
    """One row for each respondent who answered a phrase."""

    ids: pd.Index
    context: pd.Categorical  #: missing where none was assigned
    answers: Ints  #: (respondents, phrases): scale positions from 0, or -1
    phrases: tuple[str, ...]
    scale: tuple[str, ...]
    variables: pd.DataFrame  #: the columns that the study's ``analysis`` section names
    exclusions: pd.DataFrame  #: the rows left out: ``reason``, ``context``, ``n``
    source: str
    path: Path | None = None
    notes: tuple[str, ...] = field(default=())  #: what a reader of the results should know
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  #: of variables' numbers
    randomized: Bools | None = None  #: false for the ineligible, who all got the control
    flags: pd.DataFrame | None = None  #: true for each speeder, straight-liner and so on
    lost: Roster | None = None  #: those who were assigned a context, but are not here
    unseen: UnseenDropouts | None = None  #: set when ``lost`` cannot be taken as all of them
    unknown_phrases: pd.DataFrame | None = None  #: "don't know" answers, by phrase and context
    #: Where several studies are joined: each column's scale, and each respondent's study.
    column_scales: tuple[tuple[str, ...], ...] | None = None
    study: pd.Categorical | None = None
    handles: pd.Index | None = None  #: their ids in ``observed`` data. These reach no output

    def __len__(self) -> int:
        return len(self.answers)

    def __repr__(self) -> str:
        return f"<Responses: {len(self):,} respondents, {len(self.phrases)} phrases>"

    @property
    def name(self) -> str:
        """What to call these data in an output that will be shared. ``source`` has the folder."""
        return self.path.name if self.path else "One data set"

    @property
    def n_answered(self) -> Ints:
        return (self.answers != MISSING).sum(axis=1)

    @property
    def study_codes(self) -> Ints:
        """Each respondent's study, numbered from 0."""
        return np.zeros(len(self), int) if self.study is None else self.study.codes.astype(int)

    @property
    def roster(self) -> Roster:
        randomized = np.ones(len(self), dtype=bool) if self.randomized is None else self.randomized
        flags = pd.DataFrame(index=range(len(self))) if self.flags is None else self.flags
        return Roster(self.context, self.variables, randomized, flags)

    def fingerprint(self) -> str:
        """A digest of all the answers together, whatever the order of rows and columns."""
        used = np.flatnonzero((self.answers != MISSING).any(axis=0))
        keys = sorted((match_key(self.phrases[j]), j) for j in used)
        answers = np.ascontiguousarray(self.answers[:, [j for _, j in keys]], dtype=np.int8)
        rows = np.sort(answers.view(f"S{len(keys)}").ravel())
        return hashlib.sha256(repr([key for key, _ in keys]).encode() + rows.tobytes()).hexdigest()

    def to_frame(self) -> pd.DataFrame:
        """One row a respondent and one column a phrase, with the scale's labels."""
        answers = {
            phrase: pd.Categorical.from_codes(column, self.scale, ordered=True)
            for phrase, column in zip(self.phrases, self.answers.T, strict=True)
        }
        who = pd.DataFrame({"respondent": self.ids, "context": self.context})
        return pd.concat([who, self.variables, pd.DataFrame(answers)], axis=1)


def first_reason(rules: Mapping[str, Bools], rows: int) -> pd.Categorical:
    """For each row, the first rule that it meets, if any."""
    codes = np.full(rows, -1)
    for code, met in reversed(list(enumerate(rules.values()))):
        codes[met] = code
    return pd.Categorical.from_codes(codes, list(rules))


def count_exclusions(reasons: pd.Categorical, context: pd.Categorical) -> pd.DataFrame:
    """Rows by reason and context. Those with no reason are not counted."""
    frame = pd.DataFrame({"reason": reasons, "context": context})[pd.notna(reasons)]
    counts = frame.groupby(["reason", "context"], observed=True, dropna=False).size()
    table = counts.reset_index(name="n").astype({"reason": object, "context": object})
    return table.fillna({"context": ""})
