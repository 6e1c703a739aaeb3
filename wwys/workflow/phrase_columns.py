"""Which columns of an unknown export are likeliest to hold the answers about phrases."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import match_key
from wwys.data.layouts import quotations
from wwys.data.matrices import Matrix, find_matrices, stem
from wwys.data.no_answer import is_no_answer
from wwys.data.qualtrics import about_columns
from wwys.numerics.arrays import Bools
from wwys.tables import Table
from wwys.tables.table import is_blank

FEWEST_ROWS = 3
MOST_ANSWERS = 11
UNMARKED = ""  #: the id of columns that belong together, though the file marks them as no matrix


@dataclass(frozen=True)
class PhraseMatrices:
    chosen: list[Matrix]
    is_one_an_arm: bool  #: or else all of them were put to the same people
    alike: list[Matrix]  #: others with the same answers, which may hold more phrases


def phrase_matrices(table: Table, frame: pd.DataFrame, known: Collection[str]) -> PhraseMatrices:
    """The likeliest matrix, with its twin in each other arm or else its further pages.

    ``known`` has the ``match_key`` of phrases that other studies asked.
    """
    marked = find_matrices(table)
    answers = {
        matrix: answers_in(table, frame, matrix.columns)
        for matrix in [*marked, *_unmarked_matrices(table, frame, marked)]
        if len(matrix.rows) >= FEWEST_ROWS
    }
    candidates = [matrix for matrix, given in answers.items() if 2 <= len(given) <= MOST_ANSWERS]
    if not candidates:
        raise InputError(
            f"{table.source} has no three columns side by side that were answered on one scale, so "
            "there are no phrases to draft from. Run wwys init without --from, and describe the "
            "file under data: in the study file."
        )

    def is_about_saying(matrix: Matrix) -> bool:
        return bool(re.search(r"\b(say|use)\b", " ".join(answers[matrix]), re.IGNORECASE))

    def merit(matrix: Matrix) -> tuple[bool, int, bool, bool, int]:
        known_phrases = sum(match_key(row) in known for row in matrix.rows)
        is_graded = len(answers[matrix]) > 2
        is_marked = matrix.id != UNMARKED
        return is_about_saying(matrix), known_phrases, is_graded, is_marked, len(matrix.rows)

    best = max(candidates, key=merit)
    _refuse_a_column_an_answer(table, best, answers[best])
    chosen = [best]
    if best.id != UNMARKED:
        chosen += _in_other_arms(frame, best, [m for m in candidates if m.id != UNMARKED])
    is_one_an_arm = len(chosen) > 1
    alike = [
        matrix
        for matrix in candidates
        if matrix not in chosen and len(answers[matrix] & answers[best]) > len(answers[best]) / 2
    ]
    if is_about_saying(best) and best.id != UNMARKED and not is_one_an_arm:
        chosen += [m for m in alike if m.id != UNMARKED and set(m.rows).isdisjoint(best.rows)]
    chosen.sort(key=lambda matrix: matrix.columns)
    return PhraseMatrices(chosen, is_one_an_arm, [m for m in alike if m not in chosen])


def _in_other_arms(frame: pd.DataFrame, best: Matrix, candidates: list[Matrix]) -> list[Matrix]:
    """Matrices with its rows that other respondents answered."""
    found, taken = [], who_answered(frame, best.columns)
    for matrix in candidates:
        who = who_answered(frame, matrix.columns)
        has_its_rows = len(set(matrix.rows) & set(best.rows)) > len(best.rows) / 2
        if has_its_rows and not (who & taken).any():
            found.append(matrix)
            taken = taken | who
    return found


def _refuse_a_column_an_answer(table: Table, matrix: Matrix, answers: set[str]) -> None:
    endings = tuple(f" - {answer}" for answer in answers)
    if sum(row.endswith(endings) for row in matrix.rows) > len(matrix.rows) / 2:
        raise InputError(
            f"{table.source} has a column for each answer to each row, as SurveyMonkey writes when "
            "Columns is set to Expanded. Export it again with Columns set to Condensed."
        )


def answers_in(table: Table, frame: pd.DataFrame, columns: Collection[int]) -> set[str]:
    """The distinct answers, by their labels, less those that mean no answer."""
    return {
        table.value_labels.get(column, {}).get(text, text).strip()
        for column in columns
        for text in frame[column].unique()
        if not is_no_answer(table, column, text)
    }


def who_answered(frame: pd.DataFrame, columns: Collection[int]) -> Bools:
    return ~np.logical_and.reduce([is_blank(frame[column]) for column in columns])


def _unmarked_matrices(table: Table, frame: pd.DataFrame, marked: list[Matrix]) -> Iterator[Matrix]:
    """Neighbouring columns with the same few answers, as in a file with one header row."""
    spoken_for = {column for matrix in marked for column in matrix.columns}
    spoken_for |= set(about_columns(table).values())
    runs: list[list[int]] = [[]]
    shared: set[str] = set()
    for column, name in enumerate(table.names):
        is_free = bool(name) and column not in spoken_for
        has_few_values = frame[column].nunique() <= 2 * MOST_ANSWERS
        if not (is_free and has_few_values):
            # SoSci can put each row's reaction time between the rows of a question.
            is_within_question = bool(runs[-1] and _question_code(table.names[runs[-1][-1]]))
            if not is_within_question:
                runs.append([])
            continue
        own = {match_key(answer) for answer in answers_in(table, frame, [column])}
        if runs[-1] and not _continues(table.names[runs[-1][-1]], shared, name, own):
            runs.append([])
        shared = shared | own if runs[-1] else own
        runs[-1].append(column)
    for run in filter(None, runs):
        yield Matrix(UNMARKED, UNMARKED, "", _row_names(table, run), tuple(run))


def _continues(last_name: str, shared: set[str], name: str, own: set[str]) -> bool:
    """Columns such as ``Q1_1`` and ``Q1_2`` go by their names, and others by their answers."""
    if _question_code(last_name) or _question_code(name):
        return _question_code(last_name) == _question_code(name)
    return bool(own & shared) and len(own | shared) <= MOST_ANSWERS


def _question_code(name: str) -> str | None:
    """The ``Q1`` of ``Q1_2``, but nothing of ``phrase_2``."""
    question = stem(name)
    return question if question and re.search(r"\d", question) else None


def _row_names(table: Table, run: list[int]) -> tuple[str, ...]:
    """The phrase that each question quotes, or else its label, or else its column's name."""
    names = [table.names[column] for column in run]
    labels = [table.labels[column].strip() for column in run] if table.labels else names
    quoted_phrases = [next(iter(quotations(label)), "") for label in labels]
    for rows in (quoted_phrases, labels):
        if all(rows) and len({match_key(row) for row in rows}) == len(run):
            return tuple(rows)
    return tuple(names)
