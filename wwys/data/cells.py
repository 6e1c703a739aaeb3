"""What cells mean: answers, contexts, phrases and choices. Each distinct text is judged once."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from wwys.base.markup import plain
from wwys.base.text import counted, listing, match_key, near_miss, number, quoted
from wwys.data.no_answer import NO_VALUE, is_no_answer, means_dont_know
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, naming
from wwys.study.survey import Question
from wwys.tables import Table
from wwys.tables.table import cell_text

DONT_KNOW = -2
UNKNOWN = -3


_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,100})(\.0*|,00?)?")


def value_key(text: str) -> str:
    """Like ``match_key``, and also equal for spellings of one number: 1, 1.0, 1,0 and 01."""
    bare = text.strip().removeprefix("'")
    if whole := _WHOLE_NUMBER.fullmatch(bare):
        return str(int(whole[1]))  # exact, however long
    value = number(bare)
    return match_key(text) if value is None else cell_text(value)


def look_up(table: Table, column: pd.Series, meanings: Mapping[str, int]) -> Ints:
    """Each cell's meaning, or ``UNKNOWN``. A value label speaks before its number."""
    labels = table.value_labels.get(column.name, {})

    def meaning(text: str) -> int:
        forms = [labels[text], text] if text in labels else [text, plain(text) or text]
        for key in map(value_key, forms):
            if key in meanings:
                return meanings[key]
        if means_dont_know(labels.get(text, text)) and DONT_KNOW in meanings.values():
            return DONT_KNOW
        return MISSING if is_no_answer(table, column.name, text) else UNKNOWN

    return np.array([*map(meaning, column.cat.categories)], np.int16)[column.cat.codes.to_numpy()]


def decode(
    table: Table,
    column: pd.Series,
    meanings: Mapping[str, int],
    problem: Callable[[str], str],
    strict: Bools | bool = True,
) -> Ints:
    """``look_up``, stopping at the first unknown cell. Outside ``strict``, that is ``MISSING``."""
    codes = look_up(table, column, meanings)
    if (wrong := (codes == UNKNOWN) & strict).any():
        first = int(wrong.argmax())
        text = column.iloc[first]
        label = table.value_labels.get(column.name, {}).get(text, text)
        raise table.mistake(column.index[first], column.name, problem(label))
    return np.where(codes == UNKNOWN, MISSING, codes)


def meanings_of(
    names: Sequence[str], codes: Mapping[str, str], missing: Collection[str] = NO_VALUE
) -> dict[str, int]:
    """The position in ``names`` of each name, and of each code for one."""
    position = {match_key(name): i for i, name in enumerate(names)}
    return (
        {value_key(text): MISSING for text in missing}
        | {value_key(name): i for i, name in enumerate(names)}
        | {value_key(code): position[match_key(name)] for code, name in codes.items()}
    )


def answer_meanings(study: Study, own_codes: bool) -> dict[str, int]:
    """``own_codes`` adds the numbers that a wwys survey on this scale exports."""
    data = study.data
    unknown = [study.survey.strings["dont_know"], *data.dont_know]
    codes = dict(data.codes)
    if own_codes:
        recodes = naming.recodes(study.scale, study.dont_know)
        unknown += [str(recodes.pop(study.dont_know))] if study.dont_know else []
        codes = {str(code): label for label, code in recodes.items()}
    absent = meanings_of((), {}, (*NO_VALUE, *data.missing))
    return (
        absent
        | dict.fromkeys(map(value_key, unknown), DONT_KNOW)
        | meanings_of(study.scale, codes, ())
    )


def decode_answers(
    table: Table, column: pd.Series, study: Study, meanings: Mapping[str, int]
) -> Ints:
    """Scale positions from 0, ``MISSING`` and ``DONT_KNOW``."""

    def problem(text: str) -> str:
        if number(text, decimal_comma=True) is not None:
            return (
                f"{quoted(text)} is a bare number, which may be an answer's id and not its place "
                "on the scale. Export choice text, or say what each number means under data.codes "
                f"in the study file, as in `codes: {{{text.strip()}: {study.scale[0]}}}`, or list "
                "it under data.missing."
            )
        hint = near_miss(text, study.scale) or f" The scale is {listing(study.scale)}."
        return (
            f"{quoted(text)} is not an answer on the scale.{hint} Correct the cell, or list it "
            "under data.codes, data.missing or data.dont_know in the study file. If this is the "
            "wrong column, name the right one under data.columns."
        )

    return decode(table, column, meanings, problem).astype(np.int8)


def count_declined(table: Table, columns: Sequence[pd.Series], meanings: Mapping[str, int]) -> None:
    """Say how many answers such as "Refused" are missing without the study file's saying so."""
    n = 0
    for column in columns:
        labels = table.value_labels.get(column.name, {})
        for code, text in enumerate(column.cat.categories):
            is_listed = value_key(text) in meanings or value_key(labels.get(text, text)) in meanings
            if not is_listed and is_no_answer(table, column.name, text):
                n += int((column.cat.codes == code).sum())
    if n:
        table.say(f"{counted(n, 'answer')} to the phrases, such as “refused”, counted as missing.")


def decode_contexts(table: Table, column: pd.Series, study: Study, strict: Bools) -> Ints:
    """Positions in ``study.contexts``, and ``MISSING`` where none was assigned."""

    def problem(text: str) -> str:
        hint = near_miss(text, study.contexts) or f" The contexts are {listing(study.contexts)}."
        return (
            f"{quoted(text)} is not a context of the study.{hint} Correct the cell, or say what "
            "it means under data.context_codes in the study file."
        )

    wordings = [match_key(context.wording) for context in study.contexts.values()]
    meanings = {key: i for i, key in enumerate(wordings) if wordings.count(key) == 1}
    meanings |= meanings_of(list(study.contexts), study.data.context_codes)
    return decode(table, column, meanings, problem, strict)


def decode_phrases(table: Table, column: pd.Series, study: Study, strict: Bools) -> Ints:
    """Positions in ``study.phrases.all``, and ``MISSING`` for ``data.other_phrases``."""

    def problem(text: str) -> str:
        if not text.strip():
            return "there is an answer, but no phrase. Fill it in."
        return (
            f"{quoted(text)} is not a phrase of the study.{near_miss(text, study.phrases.all)} "
            "Correct the cell, or list it under data.phrase_codes or data.other_phrases."
        )

    meanings = meanings_of(study.phrases.all, study.data.phrase_codes, study.data.other_phrases)
    return decode(table, column, meanings, problem, strict)


def decode_choices(table: Table, column: pd.Series, question: Question) -> Ints:
    """Positions in the choices of one of the study's own questions, from its text or numbers."""

    def problem(text: str) -> str:
        return (
            f"{quoted(text)} is not one of the choices in the study file, which are "
            f"{listing(question.choices)}. Make the study file match the survey."
        )

    codes = {str(code): label for label, code in naming.recodes(question.choices).items()}
    return decode(table, column, meanings_of(question.choices, codes), problem)


def stripped(column: pd.Series) -> pd.Index:
    return column.cat.categories.str.strip().take(column.cat.codes.to_numpy())
