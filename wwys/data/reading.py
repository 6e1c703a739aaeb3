"""Reading responses that have one row a respondent and one column a phrase."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike, existing_file
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import cells
from wwys.data.delimited import read_delimited
from wwys.data.responses import Responses, count_exclusions
from wwys.data.table import Table, from_frame
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, StudyLike, load_study
from wwys.study.schema import AFTER_TREATMENT

DataLike: TypeAlias = Responses | pd.DataFrame | PathLike

MAX_BYTES = 2**32


def read_responses(study: StudyLike, data: DataLike, *, for_effects: bool = True) -> Responses:
    """Read and check responses, from a file or a frame.

    With ``for_effects`` off, as for calibration and scoring, the context column is optional and
    the columns under ``analysis`` are not read.
    """
    study = load_study(study)
    if isinstance(data, Responses):
        return _checked(data, study, for_effects)
    if isinstance(data, pd.DataFrame):
        table = from_frame(data)
    else:
        table = read_delimited(existing_file(data, "data file", MAX_BYTES))
    phrase_columns = _phrase_columns(table, study)
    id_column = table.find("respondent")
    if study.data.id:
        id_column = table.require(study.data.id, "data.id")
    context_column = table.find(study.data.context or "context")
    if for_effects and len(study.contexts) > 1:
        context_column = table.require(study.data.context or "context", "data.context")
    names = study.analysis.columns if for_effects else ()
    variables = {name: table.require(name, "analysis") for name in names}
    for name, column in variables.items():
        if column in phrase_columns:
            raise InputError(
                f"{study.source}: analysis has {quoted(name)}, a phrase. {AFTER_TREATMENT}"
            )
    optional = [column for column in (id_column, context_column) if column is not None]
    frame = table.load([*optional, *phrase_columns, *variables.values()])

    answers = np.empty((len(frame), len(phrase_columns)), dtype=np.int8)
    for j, column in enumerate(phrase_columns):
        answers[:, j] = cells.decode_answers(table, frame[column], study)
    answered = (answers != MISSING).any(axis=1)
    if not answered.any():
        raise InputError(f"{table.source} holds no answers: its phrase columns are empty.")
    present = ~np.logical_and.reduce([cells.is_blank(frame[column]) for column in frame])
    if context_column is None:
        codes = np.full(len(frame), 0 if len(study.contexts) == 1 else MISSING)
    else:
        codes = cells.decode_contexts(table, frame[context_column], study)
    context = pd.Categorical.from_codes(codes, list(study.contexts))
    reasons = pd.Categorical.from_codes((present & ~answered) - 1, ["answered no phrase"])
    frame = frame[answered]
    return Responses(
        ids=frame.index if id_column is None else cells.decode_ids(table, frame[id_column]),
        context=context[answered],
        answers=answers[answered],
        phrases=study.phrases.all,
        scale=study.scale,
        variables=pd.DataFrame(
            {
                name: cells.decode_variable(table, frame[c], study, name)
                for name, c in variables.items()
            },
            index=pd.RangeIndex(len(frame)),
        ),
        exclusions=count_exclusions(reasons, context),
        source=table.source,
        path=table.path,
    )


def _phrase_columns(table: Table, study: Study) -> list[int]:
    renamed = {match_key(phrase): column for phrase, column in study.data.columns.items()}
    names = [renamed.get(match_key(phrase), phrase) for phrase in study.phrases.all]
    found = [table.find(name) for name in names]
    absent = [name for name, position in zip(names, found, strict=True) if position is None]
    if absent:
        others = [name for i, name in enumerate(table.names) if i not in found]
        raise InputError(
            f"{table.source} has no column for {counted(len(absent), 'phrase')}: "
            f"{listing(absent)}.{near_miss(absent[0], others)} Name each column after its phrase, "
            "or list it under data.columns in the study file."
        )
    positions = [position for position in found if position is not None]
    if len(set(positions)) < len(positions):
        twice = next(p for p in positions if positions.count(p) > 1)
        raise InputError(
            f"{table.source}: two phrases both match the column {quoted(table.names[twice])}. "
            "Give each its own column, under data.columns in the study file."
        )
    return positions


def _checked(responses: Responses, study: Study, for_effects: bool) -> Responses:
    needed = set(study.analysis.columns if for_effects else ())
    design = (responses.phrases, responses.scale, list(responses.context.categories))
    if design != (study.phrases.all, study.scale, list(study.contexts)) or needed - {
        *responses.variables
    }:
        raise InputError("These responses were read with another study file. Read them again.")
    return responses
