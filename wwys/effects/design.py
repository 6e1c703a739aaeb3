"""Who counts toward effects, in which arm, and with which covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, near_miss, quoted
from wwys.data import Responses
from wwys.data.cells import value_key
from wwys.data.responses import count_exclusions
from wwys.data.table import as_text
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
    notes: tuple[str, ...]


def make_design(study: Study, responses: Responses) -> Design:
    """Apply ``analysis.keep``, and set aside arms that are too small to estimate."""
    notes: list[str] = []
    reasons = np.full(len(responses), None, dtype=object)

    def exclude(who: Bools, reason: str) -> None:
        reasons[who & pd.isna(reasons)] = f"effects only: {reason}"

    exclude(pd.isna(responses.context), "no context assigned")
    for column, allowed in study.analysis.keep.items():
        kept = _matches(study, responses.variables[column], column, allowed, notes)
        exclude(~kept, f"{column} is not {' or '.join(allowed)}")
    sizes = pd.Series(responses.context[pd.isna(reasons)]).value_counts()
    contexts = [name for name in study.contexts if sizes[name] >= MIN_ARM]
    if len(study.contexts) > 1 and (study.control not in contexts or len(contexts) < 2):
        found = ", ".join(f"{quoted(name)} has {sizes[name]}" for name in study.contexts)
        raise InputError(
            f"{responses.source}: effects need at least {MIN_ARM} respondents in the control and "
            f"in another context, but {found}. Check the context column, and analysis.keep."
        )
    contexts = list(dict.fromkeys([study.control, *contexts]))
    for name in study.contexts:
        if name not in contexts:
            exclude(responses.context == name, f"context has under {MIN_ARM} respondents")
            notes.append(
                f"{quoted(name)} has {counted(sizes[name], 'respondent')}, too few for an effect."
            )
    rows = np.flatnonzero(pd.isna(reasons))
    covariates = responses.variables.iloc[rows][list(study.analysis.covariates)]
    return Design(
        rows=rows,
        contexts=contexts,
        arms=responses.context[rows].set_categories(contexts).codes.astype(int),
        covariates=covariates.reset_index(drop=True),
        exclusions=count_exclusions(pd.Categorical(reasons), responses.context),
        notes=tuple(notes),
    )


def _matches(
    study: Study, values: pd.Series, column: str, allowed: tuple[str, ...], notes: list[str]
) -> Bools:
    text = as_text(values).remove_unused_categories()
    keys = [value_key(level) for level in text.categories]
    absent = [value for value in allowed if value_key(value) not in keys]
    if len(absent) == len(allowed):
        raise InputError(
            f"{study.source}: analysis.keep would keep nobody. The column {quoted(column)} holds "
            f"{listing(text.categories)}, and none of {listing(allowed)}."
        )
    notes += [
        f"analysis.keep lists {quoted(value)} for {quoted(column)}, which nobody has."
        + near_miss(value, text.categories)
        for value in absent
    ]
    return np.isin(keys, [value_key(value) for value in allowed])[text.codes]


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
