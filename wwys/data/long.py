"""Files with one row an answer, presented as if they had one row a respondent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import quoted
from wwys.data import cells
from wwys.data.layouts import Place
from wwys.data.repeats import is_start_time
from wwys.numerics.arrays import Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, naming
from wwys.tables import Table
from wwys.tables.frames import in_batches
from wwys.tables.ids import column_ids
from wwys.tables.table import Batch, is_blank


def widened(table: Table, study: Study) -> tuple[Table, list[Place]] | None:
    """A long table with a column added for each phrase, and those columns. Otherwise nothing."""
    data = study.data
    if table.find(naming.SCALE) is not None:
        return None
    if data.phrase or data.answer:
        phrase = table.require(data.phrase or "phrase", "data.phrase")
        answer = table.require(data.answer or "answer", "data.answer")
    else:
        found = table.find("phrase"), table.find("answer")
        if (
            found[0] is None
            or found[1] is None
            or table.find(study.phrases.right_anchor) is not None
        ):
            return None
        phrase, answer = found[0], found[1]
    who = table.require(data.id or "respondent", "data.id")

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        own = [i for i in positions if i < len(table.names) and i not in (phrase, answer)]
        long = table.filled_rows([who, phrase, answer, *own])
        if (blank := is_blank(long[who])).any():
            raise table.mistake(long.index[blank.argmax()], who, "the id is empty. Fill it in.")
        person = pd.factorize(column_ids(table, long[who]))[0]
        first = np.unique(person, return_index=True)[1]
        # Each answer may have its own time, and the first stands for the respondent's.
        varying = [who, phrase, answer, *(i for i in own if is_start_time(table.names[i]))]
        wide = {i: _constant(table, long[i], person, first) for i in own if i not in varying}
        wide |= {i: long[i].array[first] for i in varying}
        meanings = cells.answer_meanings(study, False)
        given = cells.decode_answers(table, long[answer], study, meanings)
        cells.count_declined(table, [long[answer]], meanings)
        item = cells.decode_phrases(table, long[phrase], study, given != MISSING)
        rows = np.flatnonzero((given != MISSING) & (item != MISSING))
        if (
            again := pd.Index(person[rows] * len(study.phrases.all) + item[rows]).duplicated()
        ).any():
            raise table.mistake(
                long.index[rows[again.argmax()]],
                phrase,
                "this respondent has answered it before. Keep one.",
            )
        # Each cell keeps its first spelling, to be read as a wide file's would be. The space
        # before it keeps it apart from the empty text of a phrase that has no row.
        texts = [*long[answer].cat.categories.map(lambda t: f" {t}"), ""]
        grid = np.full((len(first), len(study.phrases.all)), len(texts) - 1, np.int32)
        grid[person[rows], item[rows]] = long[answer].cat.codes.to_numpy()[rows]
        for j, codes in enumerate(grid.T, start=len(table.names)):
            wide[j] = pd.Categorical.from_codes(codes, texts)
        return in_batches(pd.DataFrame(wide, index=long.index[first])[positions])

    labels = {f" {code}": label for code, label in table.value_labels.get(answer, {}).items()}
    added = range(len(table.names), len(table.names) + len(study.phrases.all))
    wide = replace(
        table,
        names=[*table.names, *[""] * len(added)],
        read=read,
        header_rows_below=0,
        labels=(),
        import_ids=(),
        value_labels={**table.value_labels, **dict.fromkeys(added, labels)},
        declares_missing=lambda column, text: table.declares_missing(
            answer if column in added else column, text.strip()
        ),
    )
    return wide, [Place(column, j) for j, column in enumerate(added)]


def _constant(table: Table, column: pd.Series, person: Ints, first: Ints) -> pd.Categorical:
    """A respondent's one value. It may be given on only some of their rows."""
    keys = pd.factorize(column.cat.categories.map(cells.value_key))[0][column.cat.codes.to_numpy()]
    filled = np.flatnonzero(~is_blank(column))
    chosen = first.copy()
    chosen[person[filled[::-1]]] = filled[::-1]
    if (differs := keys[filled] != keys[chosen[person[filled]]]).any():
        row = filled[differs.argmax()]
        raise InputError(
            f"{table.source}, row {column.index[row]}: {quoted(table.names[column.name])} differs "
            f"from the same respondent's row {column.index[chosen[person[row]]]}. It must be the "
            "same on all of a respondent's rows."
        )
    return column.array[chosen]
