"""Working out a study file from the export of a survey that was built by hand."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import listing, match_key, number, quoted
from wwys.data import cells
from wwys.data.containers import TableLike, open_table
from wwys.data.inspection import filled_rows
from wwys.data.matrices import Matrix, find_matrices
from wwys.data.qualtrics import about_columns
from wwys.data.screening import unreal_rows
from wwys.data.table import Table
from wwys.measurement import load_calibration
from wwys.measurement.storage import BANK

_ARM_NAMES = re.compile(r"context|cond|treat|arm\b|group|FL_\d+_DO$", re.IGNORECASE)
_NEGATIVE = re.compile(r"n['’]t\b|\bnot\b", re.IGNORECASE)
_STRENGTH = {"definitely": 3, "probably": 1}
_MIDDLE = re.compile(r"\b(might|maybe|neither|unsure|sometimes)\b", re.IGNORECASE)
_UNKNOWN = re.compile(r"\b(don['’]?t|do not) know|never heard|unfamiliar", re.IGNORECASE)
OPEN = "EDIT"


def guess_study(export: TableLike) -> tuple[dict[str, Any], list[str]]:
    """The study's keys, and what the researcher must check. Nothing doubtful is left runnable."""
    with open_table(export) as table:
        frame = filled_rows(table)
    real = ~np.logical_or.reduce(list(unreal_rows(table, frame).values()))
    frame = frame[real] if real.any() else frame
    slants = load_calibration(BANK).slants
    matrices = _phrase_matrices(table, frame, slants)
    to_check = [f"The phrases are the rows of {listing(m.id for m in matrices)}."]
    data: dict[str, Any] = {"matrices": [matrix.id for matrix in matrices]}
    answered: dict[str, Any] = {}
    for matrix in matrices:
        for row, column in zip(matrix.rows, matrix.columns, strict=True):
            answered[row] = answered.get(row, False) | ~cells.is_blank(frame[column])
    given = pd.DataFrame(answered)
    given = given[given.any(axis=1)]
    usual = int(given.sum(axis=1).mode().max())
    fixed = [row for row in given if given[row].mean() > 0.85 or usual == given.shape[1]]
    phrases: dict[str, Any] = {"fixed": fixed}
    if pool := [row for row in given if row not in fixed]:
        phrases |= {"pool": pool, "sample": int(given[pool].sum(axis=1).mode().max())}
    anchor = max(given, key=lambda row: slants.get(match_key(row), 0))
    phrases["right_anchor"] = anchor if slants.get(match_key(anchor), 0) > 1 else None
    if not phrases["right_anchor"]:
        to_check.append("Fill in phrases.right_anchor with a plainly right-wing phrase.")
    scale = _scale(table, frame, matrices, data, to_check)
    contexts = _contexts(table, frame, matrices, data, to_check)
    title = table.path.stem if table.path else "My study"
    friend = next(
        (name for name, text in contexts.items() if "friend" in f"{name} {text}".lower()), None
    )
    to_check.append("control must be the context that the others are compared with.")
    content = {"title": title, "scale": scale, "phrases": phrases, "contexts": contexts}
    return content | {"control": friend or next(iter(contexts)), "data": data}, to_check


def _values(table: Table, frame: pd.DataFrame, matrix: Matrix) -> set[str]:
    nothing = {cells.value_key(text) for text in cells.NO_VALUE}
    return {
        table.value_labels.get(column, {}).get(text, text).strip()
        for column in matrix.columns
        for text in frame[column].unique()
        if cells.value_key(text) not in nothing
    }


def _phrase_matrices(table: Table, frame: pd.DataFrame, known: dict[str, float]) -> list[Matrix]:
    """The likeliest matrix, and any with its rows that other respondents answered."""
    candidates = [
        m
        for m in find_matrices(table)
        if len(m.rows) >= 3 and 2 <= len(_values(table, frame, m)) <= 9
    ]
    if not candidates:
        raise InputError(
            f"{table.source} has no answered matrix question of three rows or more to draft from. "
            "Run wwys init without --from, and describe the file under data: in the study file."
        )

    def merit(matrix: Matrix) -> tuple[bool, int, int]:
        about_saying = re.search(
            r"\b(say|use)\b", " ".join(_values(table, frame, matrix)), re.IGNORECASE
        )
        return (
            bool(about_saying),
            sum(match_key(row) in known for row in matrix.rows),
            len(matrix.rows),
        )

    chosen, taken = [], np.zeros(len(frame), dtype=bool)
    best = max(candidates, key=merit)
    for matrix in [best, *candidates]:
        who = ~np.logical_and.reduce([cells.is_blank(frame[column]) for column in matrix.columns])
        if len(set(matrix.rows) & set(best.rows)) > len(best.rows) / 2 and not (who & taken).any():
            chosen.append(matrix)
            taken |= who
    return sorted(chosen, key=lambda matrix: matrix.columns)


def _scale(
    table: Table,
    frame: pd.DataFrame,
    matrices: list[Matrix],
    data: dict[str, Any],
    to_check: list[str],
) -> list[str] | None:
    spellings = sorted(set().union(*(_values(table, frame, matrix) for matrix in matrices)))
    labels = list({match_key(label): label for label in spellings}.values())
    if unknown := [label for label in labels if _UNKNOWN.search(label)]:
        data["dont_know"], labels = unknown, [label for label in labels if label not in unknown]
    if all(number(label) is not None for label in labels):
        data["codes"] = dict.fromkeys(sorted(labels, key=float), OPEN)
        to_check.append(
            "The export has numbers, which need not follow the scale's order. Fill in scale, from "
            "least to most willing, and the label of each number under data.codes."
        )
        return None
    ranks = [*map(_willingness, labels)]
    if len(set(ranks)) < len(ranks) or any(
        not r and not _MIDDLE.search(x) for r, x in zip(ranks, labels, strict=True)
    ):
        to_check.append(
            f"Fill in scale with these, from least to most willing: {listing(labels, 9)}."
        )
        return None
    to_check.append(
        "scale must run from least to most willing, and hold any answer that nobody chose."
    )
    return sorted(labels, key=_willingness)


def _willingness(label: str) -> int:
    """A rank for wording of the "probably would say" kind.

    All other labels tie, and are left open.
    """
    if _MIDDLE.search(label) or not re.fullmatch(
        r"(i )?((definitely|probably) )?would(n['’]t| not)? (say|use)( it| this)?", label.lower()
    ):
        return 0
    strength = next((n for word, n in _STRENGTH.items() if word in label.lower()), 2)
    return strength * (-1 if _NEGATIVE.search(label) else 1)


def _contexts(
    table: Table,
    frame: pd.DataFrame,
    matrices: list[Matrix],
    data: dict[str, Any],
    to_check: list[str],
) -> dict[str, str]:
    if len(matrices) > 1:
        prompts = [matrix.prompt for matrix in matrices]
        shared = os.path.commonprefix(prompts).rfind(" ") + 1  # noqa: RUF071
        data["matrices"] = {matrix.id: matrix.id for matrix in matrices}
        to_check.append("Each matrix was taken for one context. You may rename the contexts.")
        return {m.id: " ".join(m.prompt[shared:].split()) or m.id for m in matrices}
    about = set(about_columns(table).values())
    piped = re.findall(r"\[Field-([^\]]+)\]", matrices[0].prompt)
    asked = {
        name
        for name, known in zip(table.names, table.import_ids, strict=False)
        if known.startswith("QID")
    }
    for name in [*piped, *(n for n in table.names if _ARM_NAMES.search(n) and n not in asked)]:
        if table.names.count(name) != 1 or (column := table.names.index(name)) in about:
            continue
        counts = (
            cells.stripped(frame[column]).value_counts().drop([*cells.NO_VALUE], errors="ignore")
        )
        # Arms are few and large. Anything else might be what respondents typed.
        if 2 <= len(counts) <= 12 and counts.min() >= max(2, counts.max() / 5):
            data["context"] = name
            to_check.append(
                f"The contexts are the values of {quoted(name)}. Give each its wording."
            )
            labels = table.value_labels.get(column, {})
            return {
                labels.get(value, value): labels.get(value, value) for value in sorted(counts.index)
            }
    to_check.append(
        "No column of arms was found. If there is one, name it under data.context, and list the "
        "contexts."
    )
    return {"everyone": "as asked"}
