"""People who took the survey more than once, and which of their attempts came first."""

import numpy as np
import pandas as pd

from wwys.base.text import counted, letters, quoted
from wwys.data.no_answer import means_no_answer
from wwys.data.qualtrics import about_columns
from wwys.numerics.arrays import Bools, Ints
from wwys.study import Study
from wwys.tables import Table
from wwys.tables.dates import readings
from wwys.tables.ids import column_ids

_START_NAMES = (
    *("startdate", "starttime", "started", "datestarted", "timestamp", "datumgestartet"),
    *("zeitstempel", "marcatemporal", "horodateur", "carimbodedatahora", "tijdstempel"),
)
_NOBODY = r"(?i)^(\*+|0|null|none|nan|undefined|n/?a|#n/a|<na>|-99|[.\-]|)$|\{\{|\$\{|\[%|%\]"


class Repeats:
    """The columns by which a person is known again."""

    def __init__(self, table: Table, study: Study) -> None:
        self.table, self.study, self.notes = table, study, list[str]()
        self.about = about_columns(table)
        self.panels = _panel_columns(table, study)
        starts = [i for i, name in enumerate(table.names) if is_start_time(name)]
        start = self.about.get("start", starts[0] if starts else None)
        #: The end tells two attempts apart where a spreadsheet dropped the seconds.
        self.clocks = [column for column in (start, self.about.get("end")) if column is not None]

    @property
    def columns(self) -> list[int]:
        return [*self.panels, *self.clocks] if self.panels or self.about else []

    def later_attempts(self, frame: pd.DataFrame, id_column: int | None, exposed: Bools) -> Bools:
        """Every attempt but a person's first to reach the experiment."""
        loaded = [column for column in self.clocks if column in frame]
        self.clocks = [column for column in loaded if not _is_yes_or_no(frame[column])]
        export_ids = [id_column, self.about.get("id")] if self.about else []
        columns = [c for c in dict.fromkeys([*self.panels, *export_ids]) if c is not None]
        again = np.zeros(len(frame), dtype=bool)
        has_panel_ids = False
        for column in columns:
            ids = column_ids(self.table, frame[column])
            if column in self.panels:  # people type these, in either case
                ids = ids.str.lower()
            real = np.asarray(ids.str.count(_NOBODY) == 0)
            has_panel_ids |= column in self.panels and bool(real.any())
            rows = np.flatnonzero(real & ids.duplicated(keep=False) & ~again)
            rows = rows[~self._shared_by_a_crowd(ids[rows], column, len(frame))]
            if len(rows):
                again[self._after_the_first(frame, rows, ids, exposed)] = True
                self._say_what_was_assumed(column)
        named = self.study.data.panel_id or self.study.survey.panel.id
        if named and not has_panel_ids:
            self.notes.append(
                f"No row has a panel id in {quoted(named)}, so repeat visits cannot be found."
            )
        return again

    def _say_what_was_assumed(self, column: int) -> None:
        if not (self.about or self.study.data.panel_id):
            self.table.say(
                f"{quoted(self.table.names[column])} was taken for a panel id, to find repeat "
                "visits. If its repeats are meant, name a unique column under data.panel_id."
            )
        if not self.clocks:
            self.table.say("it has no column StartDate, so a person's upper row counts as first.")

    def _shared_by_a_crowd(self, ids: pd.Index, column: int, rows: int) -> Bools:
        crowd = np.asarray(ids.map(ids.value_counts()) > max(5, rows / 10))
        if crowd.any():
            self.notes.append(
                f"{counted(int(crowd.sum()), 'row')} share an id in "
                f"{quoted(self.table.names[column])}. It was taken for a placeholder, so they are "
                "not checked for repeats."
            )
        return crowd

    def _after_the_first(
        self, frame: pd.DataFrame, rows: Ints, ids: pd.Index, exposed: Bools
    ) -> Ints:
        """Those of ``rows`` that come later, however the dates are read."""
        clocks = {column: time_readings(frame[column]) for column in self.clocks}
        if self.clocks:
            start = self.clocks[0]
            self._refuse_unread(frame[start].iloc[rows], clocks[start][0][rows])
        verdicts = []
        for reading in (0, -1):
            order = pd.DataFrame({"unexposed": ~exposed[rows]}, index=rows)
            for column, times in clocks.items():
                order[column] = times[reading][rows]
            in_order = order.sort_values(list(order), kind="stable").index.to_numpy()
            verdicts.append(in_order[ids[in_order].duplicated()])
        disputed = np.setxor1d(*verdicts)
        if len(disputed):
            dates = frame[self.clocks[0]]
            raise self.table.mistake(
                dates.index[disputed[0]],
                dates.name,
                f"{quoted(dates.iloc[disputed[0]])} may have the day or the month first, and that "
                "decides which of this person's attempts came first. Write the dates year first.",
            )
        return verdicts[0]

    def _refuse_unread(self, dates: pd.Series, times: pd.DatetimeIndex) -> None:
        for row, text in dates[times.isna()].items():
            if not means_no_answer(text):
                raise self.table.mistake(
                    row,
                    dates.name,
                    f"{quoted(text)} is no date and time that wwys can read, so this person's "
                    "first attempt cannot be told. Write it as in 2025-03-31 14:05.",
                )


def is_start_time(name: str) -> bool:
    return letters(name) in _START_NAMES


def time_readings(column: pd.Series) -> list[pd.DatetimeIndex]:
    """Each row's time, by each way of reading the column's dates. The likeliest is first."""
    codes = column.cat.codes.to_numpy()
    return [times.take(codes) for times in readings(column.cat.categories)]


def _is_yes_or_no(column: pd.Series) -> bool:
    """A column called "started" may say whether, and not when."""
    answers = {text.strip().lower() for text in column.cat.categories} - {""}
    return bool(answers) and answers <= {"0", "1", "true", "false", "yes", "no"}


def _panel_columns(table: Table, study: Study) -> list[int]:
    if study.data.panel_id:
        return [table.require(study.data.panel_id, "data.panel_id")]
    found = [table.find_usual([name]) for name in ("PROLIFIC_PID", "Prolific ID", "workerId")]
    # CloudResearch's name is taken only as it spells it: a participant_id is often a lab's own.
    found += [table.find(name) for name in (study.survey.panel.id, "participantId") if name]
    # Where the study clusters by a person's id, that person's several rows are meant.
    meant = table.find(study.analysis.clusters) if study.analysis.clusters else None
    return [column for column in dict.fromkeys(found) if column is not None and column != meant]
