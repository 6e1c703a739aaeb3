"""Where a table keeps each phrase's answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.markup import plain
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import cells
from wwys.data.matrices import Matrix, find_matrices
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, naming
from wwys.tables import Table

_QUOTES = "\"“”„«»'‘’ "
_QUOTED = re.compile('["“”„«]([^"“”„«»]+)["“”»]')
_SINGLY = re.compile(r"(?<!\w)['‘](.+?)['’](?!\w)")


@dataclass(frozen=True)
class Place:
    """A column of answers."""

    column: int
    phrase: int | None = None  #: its position in the study; or else
    named_by: int | None = None  #: the column that says, row by row, which phrase it is
    matrix: Matrix | None = None
    context: int = MISSING  #: the context that this matrix belongs to, where there is one an arm


def find_places(table: Table, study: Study, partial: bool = False) -> list[Place]:
    """Look for each phrase by ``data.columns``, wwys's tag, its name, and then its label."""
    data, phrases = study.data, study.phrases.all
    renamed = {match_key(phrase): column for phrase, column in data.columns.items()}
    own = is_own_survey(table, study)
    labelled = _labelled(table, study)
    places = [
        Place(table.require(answer, "data.slots"), named_by=table.require(phrase, "data.slots"))
        for answer, phrase in ({} if own else data.slots).items()
    ]
    in_slots, absent = bool(places), []
    for j, phrase in enumerate(phrases):
        column = _tagged(table, phrase)
        if column is None and match_key(phrase) in renamed:
            column = table.require(renamed[match_key(phrase)], "data.columns")
        # A column's own name outranks a mention of the phrase in another's.
        is_named = not table.labels and table.find(phrase) is not None
        if column is None and j in labelled and not is_named:
            places += labelled[j]
        elif column is not None or (column := table.find(phrase)) is not None:
            places.append(Place(column, j))
        elif not in_slots:
            absent.append(phrase)
    if absent and not (partial and places):
        rows = [row for matrix in find_matrices(table) for row in matrix.rows]
        used = {place.column for place in places}
        others = [name for i, name in enumerate(table.names) if i not in used]
        known = {match_key(phrase) for phrase in phrases}
        hint = near_miss(absent[0], [row for row in rows if match_key(row) not in known] + others)
        raise InputError(
            f"{table.source} has no column for {counted(len(absent), 'phrase')}: "
            f"{listing(absent)}.{hint} Spell each phrase as its column or matrix row is spelt, or "
            "name its column under data.columns in the study file."
        )
    columns = [place.column for place in places]
    if len(set(columns)) < len(columns):
        twice = next(column for column in columns if columns.count(column) > 1)
        raise InputError(
            f"{table.source}: two phrases both match the column {quoted(table.names[twice])}. "
            "Give each its own column, under data.columns in the study file."
        )
    return places


def is_own_survey(table: Table, study: Study) -> bool:
    """Whether ``wwys build`` made the survey."""
    marked = table.find(naming.SCALE) is not None
    return marked or _tagged(table, study.phrases.right_anchor) is not None


def _tagged(table: Table, phrase: str) -> int | None:
    tag = naming.answer_tag(phrase)
    # The legacy layout puts the question's tag before the row's.
    names = [name for name in table.names if name.lower() in (tag, f"wwys_{tag}")]
    return table.find(names[0]) if names else None


def _labelled(table: Table, study: Study) -> dict[int, list[Place]]:
    """By phrase, the matrix rows that are labelled with it, or else the questions that quote it."""
    position = {match_key(phrase): j for j, phrase in enumerate(study.phrases.all)}

    def phrase_of(text: str) -> int | None:
        forms = (text, plain(text), plain(text).strip(_QUOTES))
        return next((position[key] for key in map(match_key, forms) if key in position), None)

    found: dict[int, list[Place]] = {}
    matrices = find_matrices(table)
    for matrix, context in _chosen_matrices(table, study, matrices).items():
        for column, row in zip(matrix.columns, matrix.rows, strict=True):
            if (j := phrase_of(row)) is not None:
                found.setdefault(j, []).append(Place(column, j, matrix=matrix, context=context))
    _refuse_misspelt_rows(table, study, found)
    in_matrices = set(found)
    for column, label in enumerate(table.labels or table.names):
        texts = [label, *quotations(label)] if table.labels else quotations(label)
        named = {phrase_of(text) for text in texts} - {None}
        if len(named) == 1 and (j := named.pop()) is not None and j not in in_matrices:
            found.setdefault(j, []).append(Place(column, j))
    return found


def quotations(question: str) -> list[str]:
    """Whatever stands between quotation marks in a question's text."""
    return [*_QUOTED.findall(question), *_SINGLY.findall(question)]


def _refuse_misspelt_rows(table: Table, study: Study, found: dict[int, list[Place]]) -> None:
    """A phrase that one arm's matrix has, and another's nearly has, would be lost to that arm."""
    used = {place.column for places in found.values() for place in places}
    matrices = [place.matrix for places in found.values() for place in places if place.matrix]
    for matrix in dict.fromkeys(matrices):
        rows = zip(matrix.rows, matrix.columns, strict=True)
        spare = [row for row, column in rows if column not in used]
        for j, places in found.items():
            phrase = study.phrases.all[j]
            lacks_it = all(place.matrix != matrix for place in places)
            if lacks_it and (hint := near_miss(phrase, spare, 0.85)):
                raise InputError(
                    f"{table.source}: the matrix {matrix.id} has no row {quoted(phrase)}, as "
                    f"another does.{hint} Spell it alike in the export's row of labels."
                )


def _chosen_matrices(table: Table, study: Study, matrices: list[Matrix]) -> dict[Matrix, int]:
    """The matrices to read, each with its context if the study file or its prompt names one."""
    contexts = {match_key(name): i for i, name in enumerate(study.contexts)}
    wordings = [match_key(context.wording) for context in study.contexts.values()]

    def in_prompt(matrix: Matrix) -> int:
        named = [i for i, wording in enumerate(wordings) if wording in match_key(matrix.prompt)]
        return named[0] if len(named) == 1 else MISSING

    if not study.data.matrices or is_own_survey(table, study):
        return {matrix: in_prompt(matrix) for matrix in matrices}
    chosen = {}
    for name, context in study.data.matrices.items():
        matches = [m for m in matrices if match_key(m.id) == match_key(name)]
        matches = matches or [m for m in matrices if match_key(m.tag) == match_key(name)]
        if len(matches) != 1:
            raise InputError(
                f"{table.source} has {len(matches) or 'no'} matrices called {quoted(name)}, which "
                f"data.matrices lists. Its matrices are {listing((m.id for m in matrices), 20)}."
            )
        chosen[matches[0]] = contexts[match_key(context)] if context else in_prompt(matches[0])
    return chosen


def gather_answers(
    table: Table,
    frame: pd.DataFrame,
    places: list[Place],
    study: Study,
    meanings: Mapping[str, int],
) -> tuple[Ints, Ints]:
    """Answers (rows, phrases), and the context that each row's matrix implies."""
    answers = np.full((len(frame), len(study.phrases.all)), MISSING, dtype=np.int8, order="F")
    implied = np.full(len(frame), MISSING)
    for place in _on_this_scale(table, frame, places, meanings):
        codes = cells.decode_answers(table, frame[place.column], study, meanings)
        given = codes != MISSING
        if place.named_by is None:
            where: tuple[slice | Ints, Ints | int | None] = (slice(None), place.phrase)
        else:
            phrase = cells.decode_phrases(table, frame[place.named_by], study, given)
            given &= phrase != MISSING
            where = (np.arange(len(frame)), phrase)
        clash = given & (answers[where] != MISSING)
        if place.context != MISSING:
            clash |= given & (implied != MISSING) & (implied != place.context)
            implied[given] = place.context
        if clash.any():
            raise table.mistake(
                frame.index[clash.argmax()],
                place.column,
                "this respondent also answered the phrase in another question or context, and "
                "wwys takes one answer a phrase. Say which to read, under data.matrices or "
                "data.columns in the study file.",
            )
        answers[where] = np.where(given, codes, answers[where])
    return np.ascontiguousarray(answers), implied


def _on_this_scale(
    table: Table, frame: pd.DataFrame, places: list[Place], meanings: Mapping[str, int]
) -> list[Place]:
    """Leave out a question that asks the same people something else about the same phrases."""
    if len({place.phrase for place in places}) == len(places):
        return places
    fits: dict[Matrix | int, bool] = {}
    who: dict[Matrix | int, Bools] = {}
    for place in places:
        codes, key = (
            cells.look_up(table, frame[place.column], meanings),
            place.matrix or place.column,
        )
        fits[key] = fits.get(key, place.named_by is not None) or bool((codes >= 0).any())
        who[key] = who.get(key, False) | (codes != MISSING)
    on_scale = np.logical_or.reduce(
        [who[key] for key in fits if fits[key]] or [np.zeros(len(frame), bool)]
    )
    covered = {place.phrase for place in places if fits[place.matrix or place.column]}
    # One that mostly other people answered is another arm's, and its values are an error.
    aside = {
        key for key in fits if not fits[key] and (who[key] & ~on_scale).sum() <= who[key].sum() / 2
    }
    return [p for p in places if (p.matrix or p.column) not in aside or p.phrase not in covered]
