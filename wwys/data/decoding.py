"""From a column of text to a variable of the analysis: numbers, or else categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, match_key, number, quoted
from wwys.data.cells import decode_choices, value_key
from wwys.data.no_answer import (
    NO_VALUE,
    is_no_answer,
    may_mean_no_answer,
    means_no_answer,
    suspect_codes,
)
from wwys.data.variables import Labels
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study, naming
from wwys.study.survey import Question
from wwys.tables import Table
from wwys.tables.ids import distinct_ids
from wwys.tables.numbers import plain_numbers, read_numbers, two_ways


def decode_variable(
    table: Table, column: pd.Series, study: Study, name: str, own_survey: bool
) -> tuple[pd.Series, Labels]:
    """Numbers if the column holds plain numbers, and otherwise categories; and their labels.

    Numbers that all have value labels are categories, unless ``analysis.numeric`` lists them.
    """
    found = _Column(table, column.cat.remove_unused_categories(), study, name)
    asked = {match_key(known): question for known, question in study.survey.asked.items()}
    question = asked.get(match_key(name)) if own_survey else None
    if question and question.choices:
        return _from_own_question(found, question)
    return _from_any_file(found), found.labels


@dataclass(frozen=True)
class _Column:
    """Arrays have an entry for each distinct text, so that each is judged once."""

    table: Table
    cells: pd.Series
    study: Study
    name: str

    @cached_property
    def texts(self) -> list[str]:
        return self.cells.cat.categories.tolist()

    @cached_property
    def labels(self) -> Labels:
        return dict(self.table.value_labels.get(self.cells.name, {}))

    @cached_property
    def shown(self) -> list[str]:
        return [self.labels.get(text, text) for text in self.texts]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.cells.cat.codes, minlength=len(self.texts))

    @cached_property
    def numbers(self) -> Floats:
        """Those written with nothing but digits, a sign and a point, and NaN for the rest."""
        return plain_numbers(self.cells.cat.categories)

    @cached_property
    def has_label(self) -> Bools:
        return np.asarray(self.cells.cat.categories.isin(list(self.labels)))

    @cached_property
    def worded(self) -> list[int]:
        """The texts that are more than a bare number."""
        return np.flatnonzero(np.isnan(self.numbers) | self.has_label).tolist()

    @cached_property
    def codes_in_study(self) -> tuple[str, ...] | None:
        """This column's own codes for no answer, if the study file lists them."""
        listed = {match_key(key): codes for key, codes in self.study.data.missing_in.items()}
        return listed.get(match_key(self.name))

    @property
    def is_id(self) -> bool:
        return self.name == self.study.analysis.clusters or self.name in self.study.analysis.blocks

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return values[self.cells.cat.codes.to_numpy()]

    def among(self, values: Sequence[str]) -> Bools:
        """The texts that are one of ``values``, as written or by their label."""
        found = np.isin(self.numbers, [n for n in map(number, values) if n is not None])
        keys = {value_key(value) for value in values}
        for i in self.worded:
            found[i] = value_key(self.texts[i]) in keys or value_key(self.shown[i]) in keys
        return found

    def mistake(self, wrong: Bools, problem: str) -> InputError:
        """About the first cell that is ``wrong``, whose text stands for ``{}``."""
        first = self.by_row(wrong).argmax()
        said = problem.replace("{}", quoted(self.cells.iloc[first]), 1)
        return self.table.mistake(self.cells.index[first], self.cells.name, said)

    def count_as_missing(self, words: Sequence[str], n: int) -> None:
        if n:
            kinds = f" ({listing(dict.fromkeys(words), 4)})" if words else ""
            self.table.say(
                f"in {quoted(self.name)}, {counted(n, 'value')}{kinds} counted as missing."
            )


def _from_own_question(column: _Column, question: Question) -> tuple[pd.Series, Labels]:
    analysis, name = column.study.analysis, column.name
    chosen = decode_choices(column.table, column.cells, question)
    values = np.array(naming.values(question.choices), dtype=float)
    labels = {f"{value:.0f}": label for value, label in zip(values, question.choices, strict=True)}
    is_number = name in analysis.numbers or (question.ordered and name not in analysis.categorical)

    declined = [c for c in question.choices if means_no_answer(c) and c not in NO_VALUE]
    if is_number:
        ends = {question.choices[0], question.choices[-1]} - set(declined)
        declined += [choice for choice in sorted(ends) if may_mean_no_answer(choice)]
    elif column.codes_in_study == ():
        declined = []
    else:
        named = {match_key(value) for value in _values_named(column)}
        declined = [choice for choice in declined if match_key(choice) not in named]
    absent = np.isin(chosen, [question.choices.index(choice) for choice in declined])
    column.count_as_missing(declined, int(absent.sum()))
    chosen = np.where(absent, -1, chosen)

    if is_number:
        return pd.Series(np.append(values, np.nan)[chosen]), labels
    levels = pd.Categorical.from_codes(chosen, question.choices).remove_categories(declined)
    return pd.Series(levels), labels


def _from_any_file(column: _Column) -> pd.Series:
    analysis, name = column.study.analysis, column.name
    listed = column.among((*NO_VALUE, *_listed_codes(column)))
    declined = _declined(column) & ~listed
    answered = ~listed & ~declined

    all_labelled = bool(column.labels) and column.has_label[answered].all()
    is_categorical = all_labelled or name in analysis.categorical
    if name in analysis.numbers or (name in analysis.regressors and not is_categorical):
        found = _as_numbers(column, answered)
        if found is not None:
            _count_missing(column, np.isnan(found) & ~listed)
            return pd.Series(column.by_row(found))

    declined = _still_declined_as_categories(column, declined)
    _count_missing(column, declined)
    absent = listed | declined
    all_plain = not np.isnan(column.numbers[~absent]).any()
    if all_plain and not (is_categorical or column.is_id):
        return pd.Series(column.by_row(np.where(absent, np.nan, column.numbers)))
    return pd.Series(_categories(column, absent))


# Which cells are missing


def _listed_codes(column: _Column) -> tuple[str, ...]:
    """The study file's codes. A vendor's 77 means "don't know" for a phrase, but not for age."""
    if column.codes_in_study is not None:
        return column.codes_in_study
    missing = column.study.data.missing
    could_be_real = [code for code in missing if (n := number(code)) is not None and n >= 0]
    doubtful = column.among(could_be_real) & ~column.has_label
    if doubtful.any():
        raise column.mistake(
            doubtful,
            "{} is under data.missing, but may be a real value here. List this column's own "
            f"codes, if any, as `missing_in: {{{column.name}: []}}` under data.",
        )
    return missing


def _declared(column: _Column) -> Bools:
    declares = column.table.declares_missing
    return np.array([declares(column.cells.name, text) for text in column.texts], dtype=bool)


def _declined(column: _Column) -> Bools:
    """What the file declares missing, and what says "refused" or the like."""
    declined = _declared(column)
    for i in column.worded:
        declined[i] = is_no_answer(column.table, column.cells.name, column.texts[i])
    return declined


def _still_declined_as_categories(column: _Column, declined: Bools) -> Bools:
    """The study file can make "Don't know" a category like any other."""
    if column.codes_in_study == ():
        declined = declined & _declared(column)
    return declined & ~column.among(_values_named(column))


def _values_named(column: _Column) -> list[str]:
    """The values that the study file keeps or groups."""
    analysis = column.study.analysis
    named = list(analysis.keep.get(column.name, ()))
    for grouping in analysis.groups.values():
        if grouping.column == column.name:
            named += [value for values in grouping.levels.values() for value in values]
    return named


def _count_missing(column: _Column, missing: Bools) -> None:
    words = [column.shown[i] for i in column.worded if missing[i]]
    column.count_as_missing(words, int(column.counts[missing].sum()))


# Numbers


def _as_numbers(column: _Column, answered: Bools) -> Floats | None:
    """Each text's number, or NaN for no answer. ``None`` for a covariate that holds words."""
    analysis, name = column.study.analysis, column.name
    surely_numbers = name in analysis.numeric or name == analysis.weights
    numbers, doubtful = read_numbers(column.table, column.cells, ~answered, surely_numbers)
    like_a_number = column.cells.cat.categories.str.fullmatch(r"\W*\d[\d\s.,]*\W*") & answered
    mostly_numbers = column.counts[like_a_number].sum() > column.counts[answered].sum() / 2
    must_be_numbers = name in analysis.numbers or mostly_numbers
    if not must_be_numbers and np.isnan(numbers[answered]).any():
        return None

    answered = answered & ~_beside_the_scale(column, numbers, answered)
    words = np.isnan(numbers) & answered
    if words.any():
        other = "" if name in analysis.numbers else ", or the column under analysis.categorical"
        raise column.mistake(
            words,
            "{} is not a plain number, in a column of numbers. Write it as in 1234.5, or list it "
            f"under data.missing{other}.",
        )
    if doubtful is not None:
        raise column.mistake(np.arange(len(numbers)) == doubtful, two_ways(column.texts[doubtful]))
    numbers = np.where(answered, numbers, np.nan)
    _refuse_suspect_codes(column, numbers)
    return numbers


def _beside_the_scale(column: _Column, numbers: Floats, answered: Bools) -> Bools:
    """A value such as "Not sure" is a point of a rating only if it lies among the others."""
    unsure = np.zeros(len(numbers), dtype=bool)
    for i in column.worded:
        unsure[i] = answered[i] and may_mean_no_answer(column.shown[i])
    points = numbers[answered & ~unsure & ~np.isnan(numbers)]
    lies_among = (numbers >= points.min(initial=np.inf)) & (numbers <= points.max(initial=-np.inf))
    return unsure & ~lies_among


def _past_the_end(column: _Column, numbers: Floats) -> Floats:
    """Where not every point of a rating has a label, the labelled numbers beyond its upper end."""
    inner = numbers[~column.has_label & ~np.isnan(numbers)]
    if not len(inner):
        return inner
    codes = [number(code) for code, label in column.labels.items() if not means_no_answer(label)]
    labelled = np.sort([code for code in codes if code is not None])
    is_symmetric = len(np.unique(labelled + labelled[::-1])) == 1  # as are 1, 2, 6 and 7
    if is_symmetric:
        return labelled[:0]
    above = labelled[labelled > inner.max()]
    return np.intersect1d(above[1:], numbers)


def _refuse_suspect_codes(column: _Column, numbers: Floats) -> None:
    is_weight = column.name == column.study.analysis.weights
    if column.codes_in_study is not None or is_weight:
        return
    codes = np.union1d(suspect_codes(numbers[~np.isnan(numbers)]), _past_the_end(column, numbers))
    if len(codes):
        written = ", ".join(f"{code:.0f}" for code in codes)
        raise column.mistake(
            np.isin(numbers, codes),
            "{} lies far outside the column's other values, and may be a code for no answer. If it "
            f"is, put `missing_in: {{{column.name}: [{written}]}}` under data in the study file. "
            f"If it is real, put `missing_in: {{{column.name}: []}}`.",
        )


# Categories


def _categories(column: _Column, absent: Bools) -> pd.Categorical:
    """One level for all spellings of a value, shown in the commonest. Numbers are in order."""
    if column.is_id:
        ids = distinct_ids(column.table, column.cells).tolist()
        keys = [match_key(each) for each in ids]
        names = [column.labels.get(each, each) for each in ids]
    else:
        keys = [value_key(text) for text in column.texts]
        names = [
            shown if has_label or number(key) is None else key
            for key, shown, has_label in zip(keys, column.shown, column.has_label, strict=True)
        ]
    spelling: dict[str, str] = {}
    for i in np.argsort(-column.counts, kind="stable").tolist():
        spelling.setdefault(keys[i], " ".join(names[i].split()))
    levels = np.array([spelling[key] for key in keys], dtype=object)
    levels[absent] = None
    rank = np.nan_to_num(column.numbers, nan=np.inf).tolist()
    order = sorted(np.flatnonzero(~absent).tolist(), key=lambda i: (rank[i], levels[i]))
    return pd.Categorical(column.by_row(levels), list(dict.fromkeys(levels[order])))
