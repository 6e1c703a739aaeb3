"""Rows that are not real, consenting, first-time respondents, and flags on those that are."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, match_key, quoted
from wwys.data import cells
from wwys.data.qualtrics import about_columns
from wwys.data.table import Table
from wwys.data.variables import decode_choices, holds
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study, naming

PREVIEW, TEST, SPAM = "preview", "test response", "spam"
NO_CONSENT, SCREENED_OUT, REPEAT = "refused consent", "screened out", "repeat id"
SPEEDER_SHARE = 1 / 3  # of the median time
STRAIGHT_LINE = 5  # answers, at least

# Qualtrics's codes: 1 marks a preview, 2 a test and 8 spam, and these add up.
_STATUS = {
    "IP Address": 0,
    "Normal": 0,
    "Survey Preview": 1,
    "Survey Test": 2,
    "Imported": 4,
    "Spam": 8,
    "Survey Preview Spam": 9,
    "Imported Spam": 12,
    "Offline": 16,
    "Offline Survey Preview": 17,
    "EX": 32,
    "EX Spam": 40,
    "EX Offline": 48,
}
_PANEL_IDS = ("PROLIFIC_PID", "workerId", "participantId")
_NO = ("0", "false", "falsch", "faux", "falso", "onwaar")  # as Qualtrics and Excel write it


def unreal_rows(table: Table, frame: pd.DataFrame) -> dict[str, Bools]:
    """Previews, test responses and spam."""
    about = about_columns(table)
    status = np.zeros(len(frame), dtype=int)
    if "status" in about:
        meanings = {cells.value_key(text): 0 for text in cells.NO_VALUE}
        meanings |= {match_key(word): code for word, code in _STATUS.items()}
        meanings |= {str(code): code for code in range(64)}
        status = cells.decode(table, frame[about["status"]], meanings, _odd_status)
    if "channel" in about:
        status |= cells.look_up(table, frame[about["channel"]], {"preview": 1, "test": 2}).clip(0)
    return {PREVIEW: status & 1 > 0, TEST: status & 3 == 2, SPAM: status & 11 == 8}


def refuse_if_late(table: Table, study: Study, column: int, key: str) -> None:
    """Refuse a record of how a response went, or of what followed assignment."""
    about, name = about_columns(table), table.names[column]
    late = [about.get(role) for role in ("finished", "progress", "duration", "end")]
    if column in late or name.lower().startswith(("wwys_time", "wwys_name", naming.WORDING)):
        raise InputError(
            f"{study.source}: {key} has {quoted(name)}, which depends on what happened after the "
            "context was "
            "assigned. To leave out unfinished responses or speeders, use analysis.drop, which "
            "counts them by arm."
        )


class Screen:
    """The columns that say whether a row counts, and what they say."""

    def __init__(self, table: Table, study: Study, own_survey: bool) -> None:
        self.table, self.study, self.notes = table, study, list[str]()
        self.about = about_columns(table)
        data = study.data

        def rules(key: str) -> dict[int, Sequence[str]]:
            """Columns of a file that wwys did not design, each with the values that pass."""
            given = getattr(data, key).items()
            return {table.require(column, f"data.{key}"): values for column, values in given}

        self._consent, self._checks, self._keep = map(rules, ("consent", "checks", "keep"))
        asked = study.survey.asked.values() if own_survey else ()
        self._own_checks = {
            column: q for q in asked if q.correct and (column := table.find(q.name)) is not None
        }
        self._exit = table.find(naming.EXIT)
        names = [study.survey.panel.id, *_PANEL_IDS] if self.about else []
        self._panels = [
            column for name in names if name and (column := table.find(name)) is not None
        ]
        if data.panel_id:
            self._panels = [table.require(data.panel_id, "data.panel_id")]
        for column in self._keep:
            refuse_if_late(table, study, column, "data.keep")

    @property
    def columns(self) -> list[int]:
        about = [
            column for role, column in self.about.items() if role not in ("address", "progress")
        ]
        others = [column for column in (self._exit, *self._panels) if column is not None]
        return [*about, *others, *self._consent, *self._keep, *self._checks, *self._own_checks]

    def invalid(self, frame: pd.DataFrame) -> dict[str, Bools]:
        """Who is left out whatever they answered, by reason, in order of precedence."""
        declined = self._is(frame, self._exit, [naming.NO_CONSENT])
        for column, agreeing in self._consent.items():
            declined = declined | ~self._matches(frame, column, agreeing, "data.consent")
        return unreal_rows(self.table, frame) | {
            NO_CONSENT: declined,
            SCREENED_OUT: self._is(frame, self._exit, [naming.SCREENED_OUT]),
            **{
                f"{self.table.names[c]} is not {' or '.join(values)}": ~self._matches(
                    frame, c, values, "data.keep"
                )
                for c, values in self._keep.items()
            },
        }

    def repeats(self, frame: pd.DataFrame, id_column: int | None, exposed: Bools) -> Bools:
        """Every attempt but a person's first to reach the experiment."""
        again = np.zeros(len(frame), dtype=bool)
        named = self.study.data.panel_id or self.study.survey.panel.id
        if named and all(
            self._placeholders(cells.stripped(frame[c]), c, np.inf).all() for c in self._panels
        ):
            self.notes.append(
                f"No row has a panel id in {quoted(named)}, so repeat visits cannot be found."
            )
        columns = [*self._panels, *([id_column, self.about.get("id")] if self.about else [])]
        for column in dict.fromkeys(column for column in columns if column is not None):
            ids = cells.stripped(frame[column])
            rows = np.flatnonzero(ids.duplicated(keep=False) & ~again)
            rows = rows[~self._placeholders(ids[rows], column, len(frame))]
            order = pd.DataFrame(
                {"late": ~exposed[rows], "start": times(self.table, frame.iloc[rows], "start")}
            )
            rows = rows[order.sort_values(["late", "start"], kind="stable").index]
            again[rows[ids[rows].duplicated()]] = True
        return again

    def _placeholders(self, ids: pd.Index, column: int, rows: float) -> Bools:
        """Ids that name nobody: blank, masked, never filled in, or shared by a crowd."""
        empty = ids.isin(cells.NO_VALUE) | ids.str.contains(r"^\*+$|\{\{|\$\{|\[%|%\]")
        crowd = (ids.map(ids.value_counts()) > max(5, rows / 10)) & ~empty
        if crowd.any():
            self.notes.append(
                f"{counted(int(crowd.sum()), 'row')} share an id in "
                f"{quoted(self.table.names[column])}. "
                "It was taken for a placeholder, so they are not checked for repeats."
            )
        return np.asarray(empty | crowd)

    def flags(
        self, frame: pd.DataFrame, answers: Ints, first_answer: int
    ) -> tuple[pd.DataFrame, Bools]:
        """A column for each flag that the data allow, and who failed a check before assignment."""
        given = (answers >= 0).sum(axis=1)
        alike = answers.max(axis=1) == answers.view(np.uint8).min(axis=1)  # gaps wrap to the top
        flags = {"straight_liners": alike & (given >= STRAIGHT_LINE)}
        finished = np.ones(len(frame), dtype=bool)
        if "finished" in self.about:
            finished = ~self._is(frame, self.about["finished"], _NO)
            flags["unfinished"] = ~finished
        seconds = self._seconds(frame)
        if (timed := finished & (given > 0) & (seconds >= 0)).any():
            limit = self.study.analysis.speeder_seconds or SPEEDER_SHARE * np.median(seconds[timed])
            flags["speeders"] = timed & (seconds < limit)
        wrong = pd.DataFrame(self._wrong(frame), index=range(len(frame)))
        if len(wrong.columns):
            flags["failed_checks"] = wrong.any(axis=1).to_numpy()
        early = [column for column in wrong if column < first_answer]
        return pd.DataFrame(flags), wrong[early].any(axis=1).to_numpy()

    def has_late_checks(self, first_answer: int) -> bool:
        return any(column > first_answer for column in [*self._checks, *self._own_checks])

    def _wrong(self, frame: pd.DataFrame) -> Mapping[int, Bools]:
        """Wrong answers to attention checks. A check that was skipped or never reached is not."""
        wrong = {}
        for column, question in self._own_checks.items():
            chosen = decode_choices(self.table, frame[column], question)
            right = [question.choices.index(label) for label in question.correct]
            wrong[column] = (chosen >= 0) & ~np.isin(chosen, right)
        for column, correct in self._checks.items():
            passed = self._matches(frame, column, correct, "data.checks")
            wrong[column] = ~passed & ~self._is(frame, column, cells.NO_VALUE)
        return wrong

    def _is(self, frame: pd.DataFrame, column: int | None, values: Sequence[str]) -> Bools:
        if column is None:
            return np.zeros(len(frame), dtype=bool)
        return holds(frame[column], self.table.value_labels.get(column, {}), values)

    def _matches(self, frame: pd.DataFrame, column: int, values: Sequence[str], key: str) -> Bools:
        found = self._is(frame, column, values)
        if len(frame) and not found.any():
            problem = f"no row has {listing(values)}, which {key} expects. Is it text or a number?"
            raise self.table.mistake(frame.index[0], column, problem)
        return found

    def _seconds(self, frame: pd.DataFrame) -> Floats:
        if "duration" in self.about:
            return cells.numbers(self.table, frame[self.about["duration"]])
        if not {"start", "end"} <= set(self.about):
            return np.full(len(frame), np.nan)
        taken = times(self.table, frame, "end") - times(self.table, frame, "start")
        return np.asarray(taken.total_seconds())


def times(table: Table, frame: pd.DataFrame, role: str) -> pd.DatetimeIndex:
    """Each row's ``start``, ``end`` or ``recorded`` time, or NaT where it is not known."""
    about = about_columns(table)
    texts = cells.stripped(frame[about[role]]) if role in about else [""] * len(frame)
    return pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)


def _odd_status(text: str) -> str:
    if re.search(r"(?i)status|response type|importid", text):
        return "this is a header row among the responses. Remove it."
    return (
        f"{quoted(text)} is not a response status that wwys knows, so previews cannot be told "
        "from respondents. Export in English, or as numeric values."
    )
