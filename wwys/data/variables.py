"""The columns that the analysis uses: covariates, groups and the like."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from wwys.base.text import listing, match_key, number, quoted
from wwys.data import cells
from wwys.data.cells import NO_VALUE, value_key
from wwys.data.responses import first_reason
from wwys.data.table import Table, as_text, cell_text
from wwys.numerics.arrays import Bools, Ints
from wwys.study import Study, naming
from wwys.study.survey import Question

#: The label of each number, for a column that has both.
Labels = Mapping[str, str]


def decode_variable(
    table: Table, column: pd.Series, study: Study, name: str, own_survey: bool
) -> tuple[pd.Series, Labels]:
    """Numbers if the column holds plain numbers, and otherwise categories.

    Numbers that all have value labels are categories, unless ``analysis.numeric`` lists them.
    """
    analysis = study.analysis
    question = next(
        (q for n, q in study.survey.asked.items() if match_key(n) == match_key(name)), None
    )
    if own_survey and question and question.choices:
        chosen = decode_choices(table, column, question)
        values = naming.values(question.choices)
        labels = dict(zip(map(str, values), question.choices, strict=True))
        if name in analysis.numeric or (question.ordered and name not in analysis.categorical):
            return pd.Series(np.append(values, np.nan)[chosen]), labels
        return pd.Series(pd.Categorical.from_codes(chosen, question.choices)), labels

    column = column.cat.remove_unused_categories()
    texts, codes = list(column.cat.categories), column.cat.codes.to_numpy()
    labels = dict(table.value_labels.get(column.name, {}))
    keys = np.array([value_key(text, table.decimal_comma) for text in texts], dtype=object)
    shown = [labels.get(text, text) for text in texts]
    numbers = np.array([number(text, table.decimal_comma) for text in texts], dtype=float)
    nothing = [value_key(text) for text in (*NO_VALUE, *_missing(table, column, study, name))]
    absent = np.isin(keys, nothing) | np.isin([*map(value_key, shown)], nothing)
    words = np.isnan(numbers) & ~absent
    labelled = bool(labels) and all(text in labels for text in np.array(texts)[~absent])
    if name in analysis.numbers and words.any():
        _refuse_words(table, column, words[codes], "")
    if name in analysis.numbers or not (name in analysis.categorical or labelled or words.any()):
        return pd.Series(np.where(absent, np.nan, numbers)[codes]), labels
    if name in analysis.regressors and name not in analysis.categorical and not labelled:
        # A column of numbers with a few words in it must not pass for categories.
        numeric = np.asarray(column.cat.categories.str.fullmatch(r"\W*\d[\d\s.,]*\W*")) & ~absent
        if numeric[codes].sum() > (~absent)[codes].sum() / 2:
            _refuse_words(
                table, column, words[codes], ", or list the column under analysis.categorical"
            )
    # One level for all spellings of a value, shown in the commonest.
    spelling: dict[str, str] = {}
    for i in np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable"):
        spelling.setdefault(keys[i], " ".join(shown[i].split()) if words[i] or labels else keys[i])
    levels = np.array([spelling[key] for key in keys], dtype=object)
    levels[absent] = None
    order = sorted(
        np.flatnonzero(~absent), key=lambda i: (np.nan_to_num(numbers[i], nan=np.inf), levels[i])
    )
    return pd.Series(pd.Categorical(levels[codes], list(dict.fromkeys(levels[order])))), labels


def _missing(table: Table, column: pd.Series, study: Study, name: str) -> tuple[str, ...]:
    """The codes for no answer. A vendor's 77 means "don't know" for a phrase, but not for age."""
    for key, codes in study.data.missing_in.items():
        if match_key(key) == match_key(name):
            return codes
    doubtful = [code for code in study.data.missing if (number(code) or 0) > 0 or number(code) == 0]
    labelled = {*map(value_key, table.value_labels.get(column.name, {}))}
    if (
        met := holds(column, {}, [code for code in doubtful if value_key(code) not in labelled])
    ).any():
        raise table.mistake(
            column.index[met.argmax()],
            column.name,
            f"{quoted(column.iloc[met.argmax()])} is under data.missing, but may be a real value "
            f"here. List this column's own codes, if any, as `missing_in: {{{name}: []}}` under "
            "data.",
        )
    return study.data.missing


def decode_choices(table: Table, column: pd.Series, question: Question) -> Ints:
    """Positions in the choices of one of the study's own questions, from its text or numbers."""
    codes = {str(code): label for label, code in naming.recodes(question.choices).items()}
    return cells.decode(
        table,
        column,
        cells.meanings_of(question.choices, codes),
        lambda text: (
            f"{quoted(text)} is not one of the choices in the study file, which are "
            f"{listing(question.choices)}. Make the study file match the survey."
        ),
    )


def _refuse_words(table: Table, column: pd.Series, words: Bools, other_mend: str) -> None:
    first = int(words.argmax())
    raise table.mistake(
        column.index[first],
        column.name,
        f"{quoted(column.iloc[first])} is not a plain number, in a column of numbers. Write it as "
        f"in 1234.5, or list it under data.missing{other_mend}.",
    )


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
