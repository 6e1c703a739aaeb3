"""The right-hand side of a regression: arms, blocks and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, quoted
from wwys.effects.design import Design
from wwys.numerics.arrays import Floats, Ints

MAX_LEVELS = 100
MIN_BLOCK = 12  # on average, for blocks to get a fixed effect each


@dataclass(frozen=True)
class Predictors:
    """Columns of full rank: one for each arm, and then the rest, centred and scaled."""

    matrix: Floats
    arms: list[int]
    names: list[tuple[str, str]]  #: of the rest: each one's variable, and its term

    def contrast(self, pair: tuple[int, int]) -> Floats:
        contrast = np.zeros(self.matrix.shape[1])
        contrast[[self.arms.index(arm) for arm in pair]] = 1, -1
        return contrast

    def term(self, name: tuple[str, str]) -> Floats:
        """The contrast that picks one column, or nothing if it was left out."""
        return np.array([0.0] * len(self.arms) + [known == name for known in self.names])


def make_predictors(
    design: Design, rows: Ints, covariates: pd.DataFrame, interacted: Sequence[str] = ()
) -> Predictors:
    """``covariates`` are for ``rows``. The ``interacted`` ones get a slope in each arm (Lin 2013).

    A missing number takes the mean and gets an indicator; a missing category is a level. A column
    that repeats earlier ones is left out.
    """
    arms, weights = np.unique(design.arms[rows]), design.weights[rows]
    member = np.equal.outer(design.arms[rows], arms).astype(float)
    candidates = {
        ("", f"block {i}"): column for i, column in enumerate(block_columns(design, rows).T)
    }
    for name, values in covariates.items():
        candidates |= {
            (str(name), term): column for term, column in terms(str(name), values).items()
        }
    size = len(arms) + len(candidates) * (len(arms) if interacted else 1)
    matrix, basis = np.zeros((2, len(rows), size), order="F")
    matrix[:, : len(arms)], basis[:, : len(arms)] = member, member / np.sqrt(member.sum(axis=0))
    names: list[tuple[str, str]] = []

    def offer(name: tuple[str, str], column: Floats) -> bool:
        width = len(arms) + len(names)
        new = column - basis[:, :width] @ (basis[:, :width].T @ column)
        if kept := bool(new.std() > 1e-6):
            matrix[:, width], basis[:, width] = column, new / np.linalg.norm(new)
            names.append(name)
        return kept

    for name, column in candidates.items():
        if np.ptp(column) > 0:
            centred = column - np.average(column, weights=weights)
            scale = float(np.sqrt(np.average(centred**2, weights=weights)))
            if not offer(name, centred / scale):
                _refuse_if_an_arm(
                    name[0], centred / scale, matrix[:, len(arms) : len(arms) + len(names)]
                )
    for i, name in enumerate(list(names)):
        for position, arm in enumerate(arms[1:] if name[0] in interacted else [], start=1):
            offer(slope_name(name[1], arm), matrix[:, len(arms) + i] * member[:, position])
    if len(names) > len(rows) / 4:
        raise InputError(
            f"The covariates take {len(names)} columns, too many for "
            f"{counted(len(rows), 'respondent')}. List fewer under analysis.covariates."
        )
    return Predictors(
        np.ascontiguousarray(matrix[:, : len(arms) + len(names)]), arms.tolist(), names
    )


def slope_name(term: str, arm: int) -> tuple[str, str]:
    return "", f"{term} in arm {arm}"


def _refuse_if_an_arm(name: str, column: Floats, others: Floats) -> None:
    """A column that repeats earlier ones only with the arms' help stands in for an arm."""
    if (column - others @ np.linalg.lstsq(others, column)[0]).std() > 1e-5:
        raise InputError(
            f"{f'The covariate {quoted(name)}' if name else 'analysis.blocks'} gives away the "
            "context, so their effects cannot be told apart. Take it out of the analysis."
        )


def terms(name: str, values: pd.Series) -> dict[str, Floats]:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        columns = {name: values.fillna(values.mean()).fillna(0)}
    elif values.nunique() > MAX_LEVELS:
        raise InputError(
            f"The covariate {quoted(name)} has {values.nunique():,} categories, over the limit of "
            f"{MAX_LEVELS}. Group them, or write the column as plain numbers."
        )
    else:
        levels = values.cat.remove_unused_categories().cat.categories
        columns = {f"{name}: {level}": values == level for level in levels[1:]}
    columns[f"{name} (missing)"] = values.isna()
    return {term: column.to_numpy(float) for term, column in columns.items()}


def has_small_blocks(design: Design, rows: Ints, least: int = MIN_BLOCK) -> bool:
    count = 0 if design.blocks is None else len(np.unique(design.blocks[rows]))
    return count > min(MAX_LEVELS, len(rows) / least)


def block_columns(design: Design, rows: Ints, least: int = MIN_BLOCK) -> Floats:
    """A fixed effect for each block.

    Many small blocks would bias a likelihood, so each arm's share of the block stands in for them.
    That removes the same confounding (Mundlak 1978), at some cost in precision.
    """
    if design.blocks is None:
        return np.empty((len(rows), 0))
    block, weights = np.unique(design.blocks[rows], return_inverse=True)[1], design.weights[rows]
    if not has_small_blocks(design, rows, least):
        return np.equal.outer(block, np.arange(1, block.max() + 1)).astype(float)
    shares = [
        np.bincount(block, weights * (design.arms[rows] == arm))
        for arm in np.unique(design.arms[rows])[1:]
    ]
    return (
        (np.array(shares).reshape(-1, block.max() + 1) / np.bincount(block, weights))
        .T[block]
        .round(12)
    )


def covariate_notes(design: Design) -> list[str]:
    """What a reader should know of the adjustment.

    It also refuses covariates that cannot be used.
    """
    rows, analysis = design.rows, design.analysis
    covariates = design.responses.variables.iloc[rows][list(analysis.covariates)]
    used = {name for name, _ in make_predictors(design, rows, covariates).names}
    notes = [
        f"The covariate {quoted(name)} is constant or repeats others, and was left out."
        for name in analysis.covariates
        if name not in used
    ]
    if lacking := int(covariates.isna().any(axis=1).sum()):
        notes.append(
            f"A covariate is missing for {counted(lacking, 'respondent')}. The headline estimates "
            "keep them; the two-step estimates leave them out."
        )
    if has_small_blocks(design, rows):
        notes.append(
            "The blocks are too small for a fixed effect each, so the intervals are a little wider "
            "than they need be."
        )
    return notes
