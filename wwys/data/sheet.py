"""Every row of a data file, decoded, before anyone is left out for what they answered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing, quoted
from wwys.data import cells, screening
from wwys.data.decoding import decode_variable
from wwys.data.layouts import Place, find_places, gather_answers, is_own_survey
from wwys.data.long import widened
from wwys.data.qualtrics import PREVIEW, TEST
from wwys.data.repeats import Repeats
from wwys.data.responses import count_exclusions, first_reason
from wwys.data.screening import refuse_if_late
from wwys.data.variables import Labels, holds
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, naming
from wwys.study.analysis import AFTER_TREATMENT
from wwys.tables import Table
from wwys.tables.ids import column_ids


@dataclass(frozen=True)
class Sheet:
    """The rows of real, consenting, first-time respondents, and a count of the rest."""

    table: Table
    frame: pd.DataFrame  #: their cells, by column position
    answers: Ints  #: as in ``Responses``, but with ``DONT_KNOW`` as well
    context: pd.Categorical
    randomized: Bools  #: false for those who got the control because they were not eligible
    variables: pd.DataFrame
    labels: dict[str, Labels]
    flags: pd.DataFrame
    failed_early: Bools  #: failed a check before assignment
    late_checks: bool  #: whether any check comes after assignment
    id_column: int | None
    handles: pd.Index | None
    is_export: bool
    exclusions: pd.DataFrame
    notes: tuple[str, ...]


def read_sheet(
    table: Table,
    study: Study,
    *,
    for_effects: bool,
    tests: bool = False,
    partial: bool = False,
    extra: Sequence[int] = (),
) -> Sheet:
    """With ``tests``, previews and test responses count as real.

    ``extra`` columns are loaded too.
    """
    wide = widened(table, study)
    table, places = wide or (table, find_places(table, study, partial))
    own = is_own_survey(table, study)
    screen = screening.Screen(table, study, own)
    repeats = Repeats(table, study)
    id_column = _column(table, own, study.data.id, "data.id", screen.about.get("id", "respondent"))
    context_column = _column(table, own, study.data.context, "data.context", naming.CONTEXT)
    by_matrix = {place.context for place in places} - {MISSING}
    if for_effects and len(study.contexts) > 1 and context_column is None and len(by_matrix) < 2:
        raise InputError(
            f'{table.source} has no column "context". Name the column that holds the arm under '
            "data.context, or give each matrix its context under data.matrices."
        )
    variables = _variable_columns(table, study, places) if for_effects else {}
    marks = [table.find(naming.SCALE), table.find(naming.RANDOMIZED)]
    eligibility = {
        n: table.require(n, "survey.eligible")
        for n in study.survey.eligible
        if for_effects and marks[1] is None
    }
    handle = (
        table.require(study.observed.handle, "observed.handle")
        if for_effects and study.observed.handle
        else None
    )
    wanted = [
        handle,
        id_column,
        context_column,
        *marks,
        *eligibility.values(),
        *screen.columns,
        *repeats.columns,
        *variables.values(),
        *extra,
    ]
    wanted += [column for place in places for column in (place.column, place.named_by)]
    frame = table.filled_rows([column for column in wanted if column is not None])

    invalid = screen.invalid(frame)
    if tests:
        del invalid[PREVIEW], invalid[TEST]
    reasons = first_reason(invalid, len(frame))
    valid = pd.isna(reasons)
    arms = np.full(len(frame), MISSING)
    if context_column is not None:
        arms = cells.decode_contexts(table, frame[context_column], study, valid)
    exclusions = [count_exclusions(reasons, _named(arms, study))]
    frame, arms = _rows(frame, valid), arms[valid]

    meanings = cells.answer_meanings(study, _has_own_codes(table, frame, marks[0], study))
    _refuse_contradicted_codes(table, study, places)
    answers, implied = gather_answers(table, frame, places, study, meanings)
    exposed = (answers != MISSING).any(axis=1)
    notes = [] if own else _order_notes(table, study, variables, places)
    if context_column is None and len(by_matrix) > 1:
        arms = implied
    elif context_column is None and len(study.contexts) == 1:
        arms = np.where(exposed, 0, MISSING)
    elif len(by_matrix) > 1 and (odd := (implied != MISSING) & (arms != implied)).any():
        problem = (
            "this is not the context of the matrix that was answered. Check data.context_codes."
        )
        raise table.mistake(frame.index[odd.argmax()], context_column or 0, problem)
    again = repeats.later_attempts(frame, id_column, exposed | (arms != MISSING))
    exclusions.append(
        count_exclusions(first_reason({screening.REPEAT: again}, len(frame)), _named(arms, study))
    )
    if again.any():
        frame, arms, answers = frame[~again], arms[~again], answers[~again]

    if wide is None:  # a long file has counted its own
        cells.count_declined(table, [frame[place.column] for place in places], meanings)
    decoded = {
        name: decode_variable(table, frame[c], study, name, own) for name, c in variables.items()
    }
    first_answer = min(place.column for place in places)
    flags, failed_early = screen.flags(frame, answers, first_answer)
    return Sheet(
        table=table,
        frame=frame,
        answers=answers,
        context=_named(arms, study),
        randomized=_randomized(table, frame, study, marks[1], eligibility),
        variables=pd.DataFrame(
            {n: values for n, (values, _) in decoded.items()}, index=range(len(frame))
        ),
        labels={name: labels for name, (_, labels) in decoded.items()},
        flags=flags,
        failed_early=failed_early,
        late_checks=screen.has_late_checks(first_answer),
        id_column=id_column,
        handles=None if handle is None else column_ids(table, frame[handle]),
        is_export=bool(screen.about),
        exclusions=pd.concat(exclusions, ignore_index=True),
        notes=(*table.notes, *notes, *repeats.notes),
    )


def _randomized(
    table: Table, frame: pd.DataFrame, study: Study, mark: int | None, eligibility: dict[str, int]
) -> Bools:
    """By the survey's own mark, or if that was tidied away, by the answers that set it."""
    randomized = np.ones(len(frame), bool) if mark is None else ~holds(frame[mark], {}, ["0"])
    for name, column in eligibility.items():
        question = study.survey.asked[name]
        allowed = [question.choices.index(label) for label in study.survey.eligible[name]]
        randomized &= np.isin(cells.decode_choices(table, frame[column], question), allowed)
    return randomized


def _rows(frame: pd.DataFrame, kept: Bools) -> pd.DataFrame:
    return frame if kept.all() else frame[kept]


def _named(arms: Ints, study: Study) -> pd.Categorical:
    return pd.Categorical.from_codes(arms, list(study.contexts))


def _column(table: Table, own: bool, given: str | None, key: str, usual: str | int) -> int | None:
    """The column that the study file names, or else the usual one. Our own surveys have that."""
    if given and not (own and table.find(given) is None):
        return table.require(given, key)
    return table.find(usual) if isinstance(usual, str) else usual


def _variable_columns(table: Table, study: Study, places: list[Place]) -> dict[str, int]:
    variables = {name: table.require(name, "analysis") for name in study.analysis.columns}
    for name, column in variables.items():
        if name in study.analysis.before_treatment:
            refuse_if_late(table, study, column, "analysis")
        if any(column == place.column for place in places):
            raise InputError(
                f"{study.source}: analysis has {quoted(name)}, a phrase. {AFTER_TREATMENT}"
            )
    return variables


def _order_notes(
    table: Table, study: Study, variables: dict[str, int], places: list[Place]
) -> list[str]:
    first = min(place.column for place in places)
    ids = table.import_ids
    late = [
        name
        for name, c in variables.items()
        if ids
        and c > first
        and ids[c].startswith("QID")
        and name in study.analysis.before_treatment
    ]
    note = (
        f"The export has {listing(late)} after the phrases. If that was also asked after them, the "
        "context could have changed it, and using it may bias the effects."
    )
    return [note] if late else []


def _has_own_codes(table: Table, frame: pd.DataFrame, column: int | None, study: Study) -> bool:
    """Whether the survey was built with the very scale that the study file has now."""
    if column is None:
        return False
    return bool(holds(frame[column], {}, [naming.scale_digest(study.scale), ""]).all())


def _refuse_contradicted_codes(table: Table, study: Study, places: list[Place]) -> None:
    on_scale = cells.meanings_of(study.scale, {}, ())
    claimed = {cells.value_key(code): label for code, label in study.data.codes.items()}
    for place in places:
        for code, label in table.value_labels.get(place.column, {}).items():
            theirs, ours = cells.value_key(label), claimed.get(cells.value_key(code))
            if ours and theirs in on_scale and theirs != cells.value_key(ours):
                raise InputError(
                    f"{table.source} labels {code.strip()} as {quoted(label)}, but data.codes has "
                    f"it as {quoted(ours)}. Correct data.codes, or remove it: the labels are "
                    "enough."
                )
