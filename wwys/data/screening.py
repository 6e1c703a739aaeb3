"""Rows that are not real, consenting respondents, and flags on those that are."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing, number, quoted
from wwys.data import cells
from wwys.data.no_answer import NO_VALUE
from wwys.data.qualtrics import about_columns, unfinished_rows, unreal_rows
from wwys.data.repeats import time_readings
from wwys.data.variables import holds
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study, naming
from wwys.tables import Table

NO_CONSENT, SCREENED_OUT, REPEAT = "refused consent", "screened out", "repeat id"
SPEEDER_SHARE = 1 / 3  # of the median time
STRAIGHT_LINE = 5  # answers, at least


def refuse_if_late(table: Table, study: Study, column: int, key: str) -> None:
    """Refuse a record of how a response went, or of what followed assignment."""
    about, name = about_columns(table), table.names[column]
    late = [about.get(role) for role in ("finished", "progress", "duration", "end")]
    if column in late or name.lower().startswith(("wwys_time", "wwys_name", naming.WORDING)):
        raise InputError(
            f"{study.source}: {key} has {quoted(name)}, which depends on what happened after the "
            "context was assigned. To leave out unfinished responses or speeders, use "
            "analysis.drop, which counts them by arm."
        )


class Screen:
    """The columns that say whether a row counts, and what they say."""

    def __init__(self, table: Table, study: Study, own_survey: bool) -> None:
        self.table, self.study = table, study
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
        for column in self._keep:
            refuse_if_late(table, study, column, "data.keep")

    @property
    def columns(self) -> list[int]:
        about = [column for role, column in self.about.items() if role != "address"]
        others = [] if self._exit is None else [self._exit]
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

    def flags(
        self, frame: pd.DataFrame, answers: Ints, first_answer: int
    ) -> tuple[pd.DataFrame, Bools]:
        """A column for each flag that the data allow, and who failed a check before assignment."""
        given = (answers >= 0).sum(axis=1)
        alike = answers.max(axis=1) == answers.view(np.uint8).min(axis=1)  # gaps wrap to the top
        flags = {"straight_liners": alike & (given >= STRAIGHT_LINE)}
        finished = np.ones(len(frame), dtype=bool)
        if (unfinished := unfinished_rows(self.table, frame)) is not None:
            finished = ~unfinished
            flags["unfinished"] = unfinished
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
            chosen = cells.decode_choices(self.table, frame[column], question)
            right = [question.choices.index(label) for label in question.correct]
            wrong[column] = (chosen >= 0) & ~np.isin(chosen, right)
        for column, correct in self._checks.items():
            passed = self._matches(frame, column, correct, "data.checks")
            texts = frame[column].cat.categories
            no_answer = [text for text in texts if self.table.declares_missing(column, text)]
            wrong[column] = ~passed & ~self._is(frame, column, [*NO_VALUE, *no_answer])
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
            column = frame[self.about["duration"]]
            # Durations are whole seconds, so a mark before three digits groups thousands.
            texts = [re.sub(r"[.,\s'](?=\d{3}\b)", "", text) for text in column.cat.categories]
            by_text = [number(text, decimal_comma=True) for text in texts]
            return np.array(by_text, dtype=float)[column.cat.codes.to_numpy()]
        start, end = times(self.table, frame, "start"), times(self.table, frame, "end")
        if not (start.second > 0).any():  # a spreadsheet dropped the seconds
            return np.full(len(frame), np.nan)
        return np.asarray((end - start).total_seconds())


def times(table: Table, frame: pd.DataFrame, role: str) -> pd.DatetimeIndex:
    """Each row's ``start``, ``end`` or ``recorded`` time, or NaT where it is not known."""
    about = about_columns(table)
    if role not in about:
        return pd.DatetimeIndex([pd.NaT] * len(frame), dtype="datetime64[s, UTC]")
    return time_readings(frame[about[role]])[0]
