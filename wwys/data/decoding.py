"""From a column of text to a variable of the analysis: numbers, or else categories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, match_key, number, quoted
from wwys.data.cells import decode_choices, value_key
from wwys.data.no_answer import NO_VALUE, is_no_answer, suspect_codes
from wwys.data.variables import Labels
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study, naming
from wwys.study.survey import Question
from wwys.tables import Table
from wwys.tables.ids import column_ids
from wwys.tables.numbers import read_numbers, two_ways

_UNSURE = {match_key(label) for label in ("not sure", "unsure", "no opinion", "other")}


def decode_variable(
    table: Table, column: pd.Series, study: Study, name: str, own_survey: bool
) -> tuple[pd.Series, Labels]:
    """Numbers if the column holds plain numbers, and otherwise categories; and their labels.

    Numbers that all have value labels are categories, unless ``analysis.numeric`` lists them.
    """
    asked = {match_key(known): question for known, question in study.survey.asked.items()}
    question = asked.get(match_key(name)) if own_survey else None
    if question and question.choices:
        return _from_own_question(_Column(table, column, study, name), question)
    found = _Column(table, column.cat.remove_unused_categories(), study, name)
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
        return list(self.cells.cat.categories)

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
    def own_codes(self) -> tuple[str, ...] | None:
        """This column's codes for no answer, if the study file lists them."""
        listed = {match_key(key): codes for key, codes in self.study.data.missing_in.items()}
        return listed.get(match_key(self.name))

    @property
    def is_regressor(self) -> bool:
        analysis = self.study.analysis
        return self.name in analysis.regressors and self.name not in analysis.categorical

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return values[self.cells.cat.codes.to_numpy()]

    def among(self, values: tuple[str, ...]) -> Bools:
        """The texts that are one of ``values``, as written or by their label."""
        keys = {value_key(value) for value in values}
        pairs = zip(self.keys, self.shown, strict=True)
        return np.array(
            [key in keys or bool(self.labels and value_key(label) in keys) for key, label in pairs],
            dtype=bool,
        )

    @cached_property
    def keys(self) -> list[str]:
        return [value_key(text) for text in self.texts]

    def mistake(self, wrong: Bools, problem: str) -> InputError:
        """About the first cell that is ``wrong``, whose text stands for ``{}``."""
        first = self.by_row(wrong).argmax()
        said = problem.replace("{}", quoted(self.cells.iloc[first]), 1)
        return self.table.mistake(self.cells.index[first], self.cells.name, said)

    def count_as_missing(self, labels: list[str], n: int) -> None:
        if n:
            kinds = f" ({listing(dict.fromkeys(labels), 4)})" if labels else ""
            self.table.say(
                f"in {quoted(self.name)}, {counted(n, 'value')}{kinds} counted as missing."
            )


def _from_own_question(column: _Column, question: Question) -> tuple[pd.Series, Labels]:
    analysis, name = column.study.analysis, column.name
    chosen = decode_choices(column.table, column.cells, question)
    values = np.array(naming.values(question.choices), dtype=float)
    labels = {f"{value:.0f}": label for value, label in zip(values, question.choices, strict=True)}
    is_number = name in analysis.numbers or (question.ordered and name not in analysis.categorical)
    wanted = () if is_number else _values_named(column)
    declined = [
        label
        for label in question.choices
        if is_no_answer(column.table, -1, label)
        and label not in NO_VALUE
        and match_key(label) not in map(match_key, wanted)
    ]
    absent = np.isin(chosen, [question.choices.index(label) for label in declined])
    column.count_as_missing(declined, int(absent.sum()))
    chosen = np.where(absent, -1, chosen)
    if is_number:
        return pd.Series(np.append(values, np.nan)[chosen]), labels
    levels = pd.Categorical.from_codes(chosen, question.choices).remove_categories(declined)
    return pd.Series(levels), labels


def _from_any_file(column: _Column) -> pd.Series:
    analysis, name = column.study.analysis, column.name
    must_be_number = name in analysis.numbers
    is_id = name == analysis.clusters or name in analysis.blocks
    if is_id:
        column_ids(column.table, column.cells)  # refuses those that were rounded

    listed = column.among((*NO_VALUE, *_listed_codes(column)))
    declined = np.array([is_no_answer(column.table, column.cells.name, t) for t in column.texts])
    declined = declined.astype(bool) & ~listed
    absent = listed | declined
    is_labelled = bool(column.labels) and all(
        text in column.labels for text in np.array(column.texts, object)[~absent]
    )
    could_be_number = must_be_number or not (is_labelled or name in analysis.categorical)
    enters_as_number = must_be_number or (could_be_number and column.is_regressor)

    numbers = np.array([number(text) for text in column.texts], dtype=float)
    if enters_as_number:
        numbers = _checked_numbers(column, absent)
    is_plain = not np.isnan(numbers[~absent]).any()
    is_number = is_plain and (enters_as_number or (could_be_number and not is_id))
    if is_number and enters_as_number:
        declined |= _unsure_off_the_scale(column, numbers, absent)
        _refuse_suspect_codes(column, numbers, listed | declined)
    else:
        declined &= ~column.among(_values_named(column))
    named = [
        column.labels[t] for t in np.array(column.texts, object)[declined] if t in column.labels
    ]
    column.count_as_missing(named, int(column.counts[declined].sum()))
    absent = listed | declined
    if is_number and not np.isnan(numbers[~absent]).any():
        return pd.Series(column.by_row(np.where(absent, np.nan, numbers)))
    return pd.Series(_categories(column, numbers, absent))


def _listed_codes(column: _Column) -> tuple[str, ...]:
    """The study file's codes. A vendor's 77 means "don't know" for a phrase, but not for age."""
    if column.own_codes is not None:
        return column.own_codes
    missing = column.study.data.missing
    could_be_real = tuple(code for code in missing if (n := number(code)) is not None and n >= 0)
    unlabelled = np.array([text not in column.labels for text in column.texts], dtype=bool)
    doubtful = column.among(could_be_real) & unlabelled
    if doubtful.any():
        raise column.mistake(
            doubtful,
            "{} is under data.missing, but may be a real value here. List this column's own "
            f"codes, if any, as `missing_in: {{{column.name}: []}}` under data.",
        )
    return missing


def _values_named(column: _Column) -> tuple[str, ...]:
    """Values that the study file keeps or groups. Those are answers, whatever they are called."""
    analysis = column.study.analysis
    named = list(analysis.keep.get(column.name, ()))
    for grouping in analysis.groups.values():
        if grouping.column == column.name:
            named += [value for values in grouping.levels.values() for value in values]
    return tuple(named)


def _checked_numbers(column: _Column, absent: Bools) -> Floats:
    """The numbers, with NaN for words. A few words among numbers must not make categories."""
    analysis, name = column.study.analysis, column.name
    surely_numbers = name in analysis.numeric or name == analysis.weights
    numbers, doubtful = read_numbers(column.table, column.cells, absent, surely_numbers)
    like_a_number = column.cells.cat.categories.str.fullmatch(r"\W*\d[\d\s.,]*\W*") & ~absent
    mostly_numbers = column.counts[like_a_number].sum() > column.counts[~absent].sum() / 2
    words = np.isnan(numbers) & ~absent
    if words.any() and (name in analysis.numbers or mostly_numbers):
        other_mend = (
            "" if name in analysis.numbers else ", or the column under analysis.categorical"
        )
        raise column.mistake(
            words,
            "{} is not a plain number, in a column of numbers. Write it as in 1234.5, or list it "
            f"under data.missing{other_mend}.",
        )
    if doubtful is not None and not words.any():
        raise column.mistake(np.arange(len(numbers)) == doubtful, two_ways(column.texts[doubtful]))
    return numbers


def _unsure_off_the_scale(column: _Column, numbers: Floats, absent: Bools) -> Bools:
    """ "Not sure" is a point of a rating if it lies among the others, and no answer beyond them."""
    unsure = np.array([match_key(label) in _UNSURE for label in column.shown], dtype=bool) & ~absent
    points = numbers[~absent & ~unsure]
    if not len(points):
        return np.zeros_like(unsure)
    return unsure & ((numbers < points.min()) | (numbers > points.max()))


def _refuse_suspect_codes(column: _Column, numbers: Floats, absent: Bools) -> None:
    is_weight = column.name == column.study.analysis.weights
    if column.own_codes is not None or is_weight:
        return
    codes = suspect_codes(numbers[~absent])
    if len(codes):
        written = ", ".join(f"{code:.0f}" for code in codes)
        raise column.mistake(
            np.isin(numbers, codes) & ~absent,
            "{} lies far outside the column's other values, and may be a code for no answer. If it "
            f"is, put `missing_in: {{{column.name}: [{written}]}}` under data in the study file. "
            f"If it is real, put `missing_in: {{{column.name}: []}}`.",
        )


def _categories(column: _Column, numbers: Floats, absent: Bools) -> pd.Categorical:
    """One level for all spellings of a value, shown in the commonest. Numbers are in order."""
    spelling: dict[str, str] = {}
    for i in np.argsort(-column.counts, kind="stable"):
        is_worded = column.labels or number(column.keys[i]) is None
        shown = " ".join(column.shown[i].split()) if is_worded else column.keys[i]
        spelling.setdefault(column.keys[i], shown)
    levels = np.array([spelling[key] for key in column.keys], dtype=object)
    levels[absent] = None
    rank = np.nan_to_num(numbers, nan=np.inf)
    order = sorted(np.flatnonzero(~absent), key=lambda i: (rank[i], levels[i]))
    return pd.Categorical(column.by_row(levels), list(dict.fromkeys(levels[order])))
