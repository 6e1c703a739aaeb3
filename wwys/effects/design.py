"""Who counts toward effects, in which arm, and with which covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, near_miss, quoted
from wwys.data import Responses
from wwys.data.quality import attrition_notes, quality_table
from wwys.data.responses import Roster, count_exclusions, first_reason
from wwys.data.table import as_text
from wwys.data.variables import holds
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study

MIN_ARM = 10
MAX_LEVELS = 100


@dataclass(frozen=True)
class Design:
    rows: Ints  #: positions in the responses
    contexts: list[str]  #: the control first
    arms: Ints  #: for each of ``rows``, its position in ``contexts``
    covariates: pd.DataFrame  #: for ``rows``; numeric or categorical, with gaps
    exclusions: pd.DataFrame
    quality: pd.DataFrame  #: attrition and flags, by arm
    notes: tuple[str, ...]


def make_design(study: Study, responses: Responses) -> Design:
    """Apply ``analysis.keep``, and set aside arms that are too small to estimate."""
    roster = responses.roster
    notes = _check_keep(study, responses)
    rules = _rules(study, roster, responses)
    sizes = pd.Series(roster.context[pd.isna(first_reason(rules, len(responses)))]).value_counts()
    contexts = [name for name in study.contexts if sizes[name] >= MIN_ARM]
    if len(study.contexts) > 1 and (study.control not in contexts or len(contexts) < 2):
        found = ", ".join(f"{quoted(name)} has {sizes[name]}" for name in study.contexts)
        raise InputError(
            f"{responses.source}: effects need at least {MIN_ARM} respondents in the control and "
            f"in another context, but {found}. Check the context column, and analysis.keep."
        )
    contexts = list(dict.fromkeys([study.control, *contexts]))
    small = [name for name in study.contexts if name not in contexts]
    notes += [
        f"{quoted(n)} has {counted(sizes[n], 'respondent')}, too few for an effect." for n in small
    ]
    rules[f"context has under {MIN_ARM} respondents"] = responses.context.isin(small)
    reasons = first_reason({f"effects only: {r}": met for r, met in rules.items()}, len(responses))
    rows = np.flatnonzero(pd.isna(reasons))
    lost = responses.lost or roster[rows[:0]]
    lost = lost[pd.isna(first_reason(_rules(study, lost, responses), len(lost.context)))]
    lost = lost[lost.context.isin(contexts)]
    quality = quality_table(roster[rows], lost)
    covariates = responses.variables.iloc[rows][list(study.analysis.covariates)]
    return Design(
        rows=rows,
        contexts=contexts,
        arms=responses.context[rows].set_categories(contexts).codes.astype(int),
        covariates=covariates.reset_index(drop=True),
        exclusions=count_exclusions(reasons, responses.context),
        quality=quality,
        notes=(*notes, *attrition_notes(quality)),
    )


def _rules(study: Study, roster: Roster, responses: Responses) -> dict[str, Bools]:
    rules = {
        "no context assigned": pd.isna(roster.context),
        "not eligible, so not randomized": ~roster.randomized,
    }
    for column, allowed in study.analysis.keep.items():
        kept = holds(roster.variables[column], responses.labels.get(column, {}), allowed)
        rules[f"{column} is not {' or '.join(allowed)}"] = ~kept
    return rules


def _check_keep(study: Study, responses: Responses) -> list[str]:
    notes = []
    for column, allowed in study.analysis.keep.items():
        values, labels = responses.variables[column], responses.labels.get(column, {})
        present = list(as_text(values).remove_unused_categories().categories)
        absent = [value for value in allowed if not holds(values, labels, [value]).any()]
        if len(absent) == len(allowed):
            raise InputError(
                f"{study.source}: analysis.keep would keep nobody. The column {quoted(column)} "
                f"holds {listing(present)}, and none of {listing(allowed)}."
            )
        notes += [
            f"analysis.keep lists {quoted(value)} for {quoted(column)}, which nobody has."
            + near_miss(value, present)
            for value in absent
        ]
    return notes


def covariate_matrix(covariates: pd.DataFrame, arms: Ints) -> tuple[Floats, list[str]]:
    """Standardised columns that add something to the arms, and notes on those that do not.

    A missing number takes the mean and gets an indicator; a missing category is a level.
    """
    member = pd.get_dummies(arms).to_numpy(float)
    basis = member / np.sqrt(member.sum(axis=0))
    kept, notes = np.empty((len(arms), 0)), []
    for name, values in covariates.items():
        before = kept.shape[1]
        for column in _columns(str(name), values).T:
            centred = column - column.mean()
            if np.ptp(column) == 0:
                continue
            centred /= centred.std()
            new = centred - basis @ (basis.T @ centred)
            if new.std() > 1e-6:
                basis = np.column_stack([basis, new / np.linalg.norm(new)])
                kept = np.column_stack([kept, centred])
            elif np.linalg.matrix_rank(np.column_stack([kept, centred]), 1e-5) > kept.shape[1]:
                raise InputError(
                    f"The covariate {quoted(name)} gives away the context, so their effects cannot "
                    "be told apart. Take it out of analysis.covariates."
                )
        if kept.shape[1] == before:
            notes.append(
                f"The covariate {quoted(name)} is constant or repeats others, and was left out."
            )
    if kept.shape[1] > len(arms) / 4:
        raise InputError(
            f"The covariates take {kept.shape[1]} columns, too many for "
            f"{counted(len(arms), 'respondent')}. List fewer under analysis.covariates."
        )
    return kept, notes


def _columns(name: str, values: pd.Series) -> Floats:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return np.column_stack([values.fillna(values.mean()).fillna(0), values.isna()])
    if values.nunique() > MAX_LEVELS:
        raise InputError(
            f"The covariate {quoted(name)} has {values.nunique():,} categories, over the limit of "
            f"{MAX_LEVELS}. Group them, or write the column as plain numbers."
        )
    return pd.get_dummies(values.cat.remove_unused_categories(), dummy_na=True).to_numpy(float)
