"""Working out a study file from the export of a survey that was built by hand."""

import os
import re
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wwys.base.text import letters, listing, match_key, number, quoted
from wwys.data.matrices import Matrix, stem
from wwys.data.no_answer import NO_VALUE, means_dont_know
from wwys.data.opening import open_export
from wwys.data.qualtrics import about_columns, unreal_rows
from wwys.measurement import load_calibration
from wwys.measurement.storage import BANK
from wwys.tables import ReadOptions, Table, TableLike
from wwys.tables.ids import column_ids
from wwys.tables.opening import refuse_unused_options
from wwys.workflow.phrase_columns import (
    MOST_ANSWERS,
    UNMARKED,
    answers_in,
    phrase_matrices,
    who_answered,
)

OPEN = "EDIT"
NEARLY_EVERYONE = 0.85  # answered a fixed phrase
MOST_ARMS = 12

_ID_NAMES = ("respondentid", "responseid", "case", "caseid", "id")
_ARM_NAMES = re.compile(r"context|cond|treat|arm\b|group|gruppe|FL_\d+_DO$", re.IGNORECASE)
_NEGATIVE = re.compile(r"n['’]t\b|\bnot\b", re.IGNORECASE)
_STRENGTH = {"definitely": 3, "probably": 1}
_MIDDLE = re.compile(r"\b(might|maybe|neither|unsure|sometimes)\b", re.IGNORECASE)
_UNKNOWN = re.compile(r"\b(don['’]?t|do not) know|never heard|unfamiliar", re.IGNORECASE)
_WOULD_SAY = re.compile(r"(i )?((definitely|probably) )?would(n['’]t| not)? (say|use)( it| this)?")
_CODE = re.compile(r"(AO?)?-?\d+([.,]0)?")  # LimeSurvey's are A1 and AO01
_ROW_CODE = re.compile(r"[A-Za-z]*\d\w*")  # such as SQ001
_NO_ARM = re.compile(r"(?<![a-z])(age|ethnic|income|race|occupation|alter)", re.IGNORECASE)


def guess_study(export: TableLike, options: ReadOptions) -> tuple[dict[str, Any], list[str]]:
    """The study's keys, and what the researcher must check. Nothing doubtful is left runnable."""
    refuse_unused_options(options, [export])
    with open_export(export, options) as table:
        frame = table.filled_rows()
    real = ~np.logical_or.reduce(list(unreal_rows(table, frame).values()))
    frame = frame[real] if real.any() else frame
    slants = load_calibration(BANK).slants
    found = phrase_matrices(table, frame, slants)
    guess = _Guess(table, frame, found.chosen, found.is_one_an_arm)
    guess.data |= {key: value for key, value in asdict(options).items() if value}
    guess.find_respondents()
    phrases = guess.phrases(slants)
    if found.alike:
        starts = listing(table.names[matrix.columns[0]] for matrix in found.alike)
        guess.to_check.append(
            f"Other questions have the same answers, in the columns that start at {starts}. If "
            "they hold phrases too, add their rows under phrases, and remove data.matrices."
        )
    scale = guess.scale()
    contexts = guess.contexts()
    friends = [name for name, text in contexts.items() if "friend" in f"{name} {text}".lower()]
    guess.to_check.append("control must be the context that the others are compared with.")
    content = {
        "title": table.path.stem if table.path else "My study",
        "scale": scale,
        "phrases": phrases,
        "contexts": contexts,
        "control": [*friends, *contexts][0],
        "data": guess.data,
    }
    return content, guess.to_check


@dataclass
class _Guess:
    """Each method gives a key of the study, and adds what goes with it under ``data``."""

    table: Table
    frame: pd.DataFrame
    matrices: list[Matrix]
    is_one_an_arm: bool
    data: dict[str, Any] = field(default_factory=dict)
    to_check: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[int]:
        return [column for matrix in self.matrices for column in matrix.columns]

    def find_respondents(self) -> None:
        """Their ids, and SoSci's mark on interviews that were no pretest."""
        names = self.table.names
        if "MODE" in names and "interview" in set(self.frame[names.index("MODE")]):
            self.data["keep"] = {"MODE": "interview"}
        if "id" in about_columns(self.table) or "respondent" in names:
            return
        for column, name in enumerate(names):
            is_id = letters(name) in _ID_NAMES and names.count(name) == 1
            if is_id and self.frame[column].is_unique and "" not in set(self.frame[column]):
                self.data["id"] = name
                return

    def phrases(self, slants: dict[str, float]) -> dict[str, Any]:
        answered: dict[str, Any] = {}
        spelling: dict[str, str] = {}
        for matrix in self.matrices:
            for row, column in zip(self._phrases_of(matrix), matrix.columns, strict=True):
                row = spelling.setdefault(match_key(row), row)
                answered[row] = answered.get(row, False) | who_answered(self.frame, [column])
        given = pd.DataFrame(answered)
        given = given[given.any(axis=1)]
        most_saw_all = given.sum(axis=1).mode().max() == given.shape[1]
        fixed = [row for row in given if most_saw_all or given[row].mean() > NEARLY_EVERYONE]
        most_drew_none = given.drop(columns=fixed).sum(axis=1).mode().max() == 0
        if most_drew_none:
            fixed = list(given)
        phrases: dict[str, Any] = {"fixed": fixed}
        if pool := [row for row in given if row not in fixed]:
            phrases |= {"pool": pool, "sample": int(given[pool].sum(axis=1).mode().max())}
        anchor = max(given, key=lambda row: slants.get(match_key(row), 0))
        phrases["right_anchor"] = anchor if slants.get(match_key(anchor), 0) > 1 else None
        if not phrases["right_anchor"]:
            self.to_check.append("Fill in phrases.right_anchor with a plainly right-wing phrase.")
        return phrases

    def _phrases_of(self, matrix: Matrix) -> tuple[str, ...]:
        """The matrix's rows. Where the reader is to find them goes under ``data``."""
        names = [self.table.names[column] for column in matrix.columns]
        rows_are_codes = all(stem(row) or _ROW_CODE.fullmatch(row) for row in matrix.rows)
        is_worded_alone = matrix.id != UNMARKED and not rows_are_codes
        if is_worded_alone or len(self.matrices) > 1:
            self.data.setdefault("matrices", []).append(matrix.id)
            self.to_check.append(f"The phrases are the rows of {quoted(matrix.id)}.")
            return matrix.rows
        self.to_check.append(
            f"The phrases are the columns from {quoted(names[0])} to {quoted(names[-1])}."
        )
        if rows_are_codes:
            self.data["columns"] = dict(zip(matrix.rows, names, strict=True))
            self.to_check.append(
                "The file does not hold the phrases' words. Write each phrase in place of its "
                "code, under phrases and on the left under data.columns."
            )
        return matrix.rows

    def scale(self) -> list[str] | None:
        spellings = sorted(answers_in(self.table, self.frame, self.columns))
        labels = list({match_key(label): label for label in spellings}.values())
        unknown = [label for label in labels if _UNKNOWN.search(label) or means_dont_know(label)]
        if unknown:
            self.data["dont_know"] = unknown
        labels = [label for label in labels if label not in unknown]
        if all(_CODE.fullmatch(label) for label in labels):
            in_order = sorted(labels, key=lambda code: (number(code) or 0, code))
            self.data["codes"] = dict.fromkeys(in_order, OPEN)
            self.to_check.append(
                "The export has codes, which need not follow the scale's order. Fill in scale, "
                "from least to most willing, and the label of each code under data.codes. Move a "
                "code for no answer to data.missing."
            )
            return None
        ranks = [_willingness(label) for label in labels]
        if None in ranks or len(set(ranks)) < len(ranks):
            listed = listing(labels, MOST_ANSWERS)
            self.to_check.append(f"Fill in scale with these, from least to most willing: {listed}.")
            return None
        self.to_check.append(
            "scale must run from least to most willing, and hold any answer that nobody chose."
        )
        return sorted(labels, key=lambda label: _willingness(label) or 0)

    def contexts(self) -> dict[str, str]:
        if self.is_one_an_arm:
            return self._context_of_each_matrix()
        for column in self._columns_named_like_arms():
            labels = self.table.value_labels.get(column, {})
            values = pd.Series(column_ids(self.table, self.frame[column]))
            counts = values.groupby(values.map(match_key)).transform("first").value_counts()
            counts = counts.drop([*NO_VALUE], errors="ignore")
            # Arms are few and large. Anything else might be what respondents typed.
            are_few = 2 <= len(counts) <= MOST_ARMS
            if are_few and counts.min() >= max(2, counts.max() / 5):
                name = self.table.names[column]
                self.data["context"] = name
                self.to_check.append(
                    f"The contexts are the values of {quoted(name)}. Make sure that it was "
                    "assigned at random, and give each context its wording."
                )
                arms = [labels.get(value, value) for value in sorted(counts.index)]
                return {arm: arm for arm in arms}
        self.to_check.append(
            "No column of arms was found. If there is one, name it under data.context, and list "
            "the contexts."
        )
        return {"everyone": "as asked"}

    def _context_of_each_matrix(self) -> dict[str, str]:
        prompts = [matrix.prompt for matrix in self.matrices]
        shared = os.path.commonprefix(prompts).rfind(" ") + 1  # noqa: RUF071
        contexts, self.data["matrices"] = {}, {}
        for position, matrix in enumerate(self.matrices, start=1):
            name = f"context {position}" if " " in matrix.id else matrix.id
            wording = " ".join(matrix.prompt[shared:].split())
            contexts[name] = wording if wording and len(set(prompts)) > 1 else name
            self.data["matrices"][matrix.id] = name
        self.to_check.append("Each matrix was taken for one context. You may rename the contexts.")
        return contexts

    def _columns_named_like_arms(self) -> list[int]:
        """Fields that the prompt pipes in, and then others that are no question."""
        names, import_ids = self.table.names, self.table.import_ids
        piped = re.findall(r"\[Field-([^\]]+)\]", self.matrices[0].prompt)
        asked = {names[i] for i, known in enumerate(import_ids) if known.startswith("QID")}
        alike = [name for name in names if _ARM_NAMES.search(name) and name not in asked]
        alike = [name for name in alike if not _NO_ARM.search(name)]
        columns = [names.index(name) for name in [*piped, *alike] if names.count(name) == 1]
        spoken_for = {*about_columns(self.table).values(), *self.columns}
        return [column for column in columns if column not in spoken_for]


def _willingness(label: str) -> int | None:
    """A rank for wording of the "probably would say" kind, and none for any other."""
    if _MIDDLE.search(label):
        return 0
    if not _WOULD_SAY.fullmatch(label.lower()):
        return None
    strength = next((n for word, n in _STRENGTH.items() if word in label.lower()), 2)
    return -strength if _NEGATIVE.search(label) else strength
