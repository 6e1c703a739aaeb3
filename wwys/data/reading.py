"""Reading responses: from a file or frame to the respondents who count."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing
from wwys.data import cells
from wwys.data.dropouts import unseen_dropouts
from wwys.data.inclusion import meets_any, outside_experiment
from wwys.data.opening import open_responses
from wwys.data.responses import Responses, Roster, count_exclusions, first_reason
from wwys.data.sheet import Sheet, read_sheet
from wwys.data.variables import with_groups
from wwys.numerics.arrays import Bools
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, StudyLike, load_study
from wwys.tables import TableLike
from wwys.tables.ids import column_ids, unique_ids

DataLike: TypeAlias = Responses | TableLike

FLAG_NAMES = {
    "unfinished": "unfinished",
    "speeders": "speeder",
    "straight_liners": "straight-liner",
    "failed_checks": "failed a check",
}


def read_responses(
    study: StudyLike, data: DataLike, *, for_effects: bool = True, partial: bool = False
) -> Responses:
    """Read and check responses, from a file or a frame.

    With ``for_effects`` off, as for calibration and scoring, the context column is optional and
    the columns under ``analysis`` are not read. With ``partial``, it may lack some phrases.
    """
    study = load_study(study)
    if isinstance(data, Responses):
        return _checked(data, study, for_effects)
    with open_responses(data, study) as table:
        sheet = read_sheet(table, study, for_effects=for_effects, partial=partial)
    responses = select(sheet, study)
    if not len(responses):
        counts = responses.exclusions.groupby("reason", sort=False)["n"].sum()
        found = ", ".join(f"{reason}: {n:,}" for reason, n in counts.items()) or "no rows"
        raise InputError(
            f"{table.source} holds no answers from real respondents ({found}). To look at test "
            "responses, use wwys check."
        )
    return responses


def select(sheet: Sheet, study: Study) -> Responses:
    """Keep those who answered a phrase, less any that ``analysis.drop`` names."""
    table, drop = sheet.table, study.analysis.drop
    if absent := [flag for flag in drop if flag not in sheet.flags]:
        raise InputError(
            f"{study.source}: analysis.drop has {listing(absent)}, but {table.source} has nothing "
            "to tell that from. It takes Qualtrics's Finished and Duration columns, or a question "
            "with a correct answer."
        )
    rules = {"answered no phrase": sheet.answers.max(axis=1) < 0}
    rules |= {f"dropped: {FLAG_NAMES[flag]}": sheet.flags[flag].to_numpy() for flag in drop}
    reasons = first_reason(rules, len(sheet.answers))
    kept = pd.isna(reasons)
    lost = ~kept & pd.notna(sheet.context)
    if "failed_checks" in drop:
        lost &= ~sheet.failed_early
    notes = list(sheet.notes)
    if late := [FLAG_NAMES[f] for f in drop if f != "failed_checks" or sheet.late_checks]:
        notes.append(
            f"Respondents were dropped for what they did after assignment ({', '.join(late)}). A "
            "context can change that, so this may bias the effects. Compare a run without "
            "analysis.drop."
        )
    answers = sheet.answers if kept.all() else sheet.answers[kept]
    unknown = sheet.answers == cells.DONT_KNOW
    offered = study.survey.dont_know or unknown.any()
    flags = sheet.flags.rename(columns=FLAG_NAMES)
    flags = flags.assign(**{"did not know a phrase": unknown.any(axis=1)}) if offered else flags

    everyone = Roster(
        sheet.context, with_groups(sheet.variables, sheet.labels, study), sheet.randomized, flags
    )
    counted = everyone[kept]
    in_experiment = ~meets_any(outside_experiment(study, everyone, sheet.labels))
    return Responses(
        ids=_ids(sheet, kept),
        context=counted.context,
        answers=np.maximum(answers, MISSING) if offered else answers,
        phrases=study.phrases.all,
        scale=study.scale,
        variables=counted.variables,
        exclusions=pd.concat(
            [sheet.exclusions, count_exclusions(reasons, sheet.context)], ignore_index=True
        ),
        source=table.source,
        path=table.path,
        notes=tuple(notes),
        labels=sheet.labels,
        handles=None if sheet.handles is None else sheet.handles[kept],
        randomized=counted.randomized,
        flags=counted.flags,
        lost=everyone[lost],
        unseen=unseen_dropouts(sheet, study),
        unknown_phrases=_unknown_phrases(sheet, study, in_experiment) if offered else None,
    )


def _ids(sheet: Sheet, kept: Bools) -> pd.Index:
    if sheet.id_column is None:
        return sheet.frame.index[kept]
    column = sheet.frame[sheet.id_column][kept]
    if not sheet.is_export:
        return unique_ids(sheet.table, column)
    # An export's ids are sometimes blanked or masked before it is shared.
    ids = column_ids(sheet.table, column)
    unnamed = (ids == "") | ids.duplicated(keep=False)
    return ids.where(~unnamed, "row " + column.index.astype(str)) if unnamed.any() else ids


def _unknown_phrases(sheet: Sheet, study: Study, who: Bools) -> pd.DataFrame:
    tables = []
    for context in study.contexts:
        answers = sheet.answers[who & (sheet.context == context)]
        counts = {
            "n": (answers == cells.DONT_KNOW).sum(axis=0),
            "total": (answers != MISSING).sum(axis=0),
        }
        tables.append(pd.DataFrame({"phrase": study.phrases.all, "context": context} | counts))
    return pd.concat(tables, ignore_index=True)


def _checked(responses: Responses, study: Study, for_effects: bool) -> Responses:
    needed = set(study.analysis.columns if for_effects else ())
    design = (responses.phrases, responses.scale, list(responses.context.categories))
    if design != (study.phrases.all, study.scale, list(study.contexts)) or needed - {
        *responses.variables
    }:
        raise InputError("These responses were read with another study file. Read them again.")
    return responses
