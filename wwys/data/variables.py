"""The columns that the analysis uses: covariates, groups and the like."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from wwys.data.cells import value_key
from wwys.data.responses import first_reason
from wwys.numerics.arrays import Bools
from wwys.study import Study
from wwys.tables.table import as_text, cell_text

#: The label of each number, for a column that has both.
Labels = Mapping[str, str]


def holds(values: pd.Series, labels: Labels, wanted: Collection[str]) -> Bools:
    """Where a variable has one of ``wanted``, each given as a value or as its label."""
    keys = {*map(value_key, wanted)}
    pairs = [{value_key(code), value_key(label)} for code, label in labels.items()]
    keys = keys.union(*(pair for pair in pairs if pair & keys))
    text = as_text(values)
    return np.array([value_key(level) in keys for level in text.categories], dtype=bool)[text.codes]


def with_groups(
    variables: pd.DataFrame, labels: Mapping[str, Labels], study: Study
) -> pd.DataFrame:
    """Add the columns that ``analysis.groups`` makes. A value in no level is missing."""
    made = {}
    for name, grouping in study.analysis.groups.items():
        if grouping.column in variables:
            values, known = variables[grouping.column], labels.get(grouping.column, {})
            levels = {
                level: holds(values, known, wanted) for level, wanted in grouping.levels.items()
            }
            made[name] = first_reason(levels, len(values))
    return variables.assign(**made)


def as_levels(values: pd.Series, labels: Labels) -> pd.Categorical:
    """Any variable as categories: numbers in order, each under its label if it has one."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array
    levels = pd.Categorical(values)
    names = [labels.get(cell_text(value), cell_text(value)) for value in levels.categories]
    return levels.rename_categories(
        names if len({*names}) == len(names) else [*map(cell_text, levels.categories)]
    )
