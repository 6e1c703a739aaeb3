"""Polarization: ratios of total s.d., between contexts and between observed groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtr, fdtri, polygamma

from wwys.base.errors import WwysError
from wwys.base.text import listing, quoted
from wwys.effects.design import Design
from wwys.effects.estimators import LEVEL, Estimator
from wwys.effects.traits import COLUMNS, difference, tidy
from wwys.numerics.arrays import Floats, Ints

Side = tuple[Ints, Floats]  #: rows, and their weights
Comparison = tuple[dict[str, str], list[Side]]  #: the names in its rows, and its two sides


def spread_table(estimator: Estimator, notes: list[str]) -> pd.DataFrame:
    tables = []
    design = estimator.design
    for names, sides in [*_between_contexts(design), *_between_groups(design, notes)]:
        if all(design.enough(rows) for rows, _ in sides):
            try:
                tables.append(_ratio(estimator, *sides).assign(**names))
            except WwysError as error:
                notes.append(
                    f"The spread in {quoted(names['context'])} ({names['subgroup']}) has no "
                    f"estimate. {error}"
                )
    return tidy(tables, [*COLUMNS, "df_denominator", "variance_ratio"])


def _between_contexts(design: Design) -> Iterator[Comparison]:
    for subgroup, members in design.subgroups.items():
        for pair in design.contrasts:
            if len(rows := design.sharing_blocks(members, pair)):
                weights = design.balancing_weights(rows)
                sides = [
                    (rows[own], weights[own]) for own in (design.arms[rows] == arm for arm in pair)
                ]
                context, control = (design.contexts[arm] for arm in pair)
                yield {"context": context, "control": control, "subgroup": subgroup}, sides


def _between_groups(design: Design, notes: list[str]) -> Iterator[Comparison]:
    """Observed groups are compared in the control, each with the first that is large enough."""
    subgroup = f"context={design.study.control}"
    for column in design.analysis.compare:
        levels = design.levels(column)
        comparable = design.comparable(column)
        sides: dict[str, Side] = {}
        small = []
        for level in levels.categories:
            rows = np.flatnonzero(comparable & (levels == level))
            if design.enough(rows):
                sides[f"{column}={level}"] = rows, design.weights[rows]
            else:
                small.append(f"{column}={level}")
        if small:
            notes.append(
                f"Too few in the control are in {listing(small)} for its spread to be compared."
            )
        elif len(sides) < 2:
            notes.append(f"{quoted(column)} has under two groups, so no spreads are compared.")
        names = list(sides)
        for name in names[1:]:
            about = {"context": name, "control": names[0], "subgroup": subgroup}
            yield about, [sides[name], sides[names[0]]]


def _ratio(estimator: Estimator, top: Side, bottom: Side) -> pd.DataFrame:
    log_ratio = difference(estimator, estimator.log_sd(*top), estimator.log_sd(*bottom))
    table = estimator.summary(log_ratio)
    logged = ["estimate", "conf_low", "conf_high"]
    table[logged] = np.exp(table[logged])
    table["std_error"] *= table["estimate"]
    table["estimate_sd"] = table["estimate"] - 1
    table["variance_ratio"] = table["estimate"] ** 2
    unweighted = all(np.ptp(weights) == 0 for _, weights in (top, bottom))
    if estimator.name == "two_step" and unweighted and estimator.design.clusters is None:
        return _with_f_test(table, len(top[0]) - 1, len(bottom[0]) - 1)
    return table


def _with_f_test(table: pd.DataFrame, df_top: int, df_bottom: int) -> pd.DataFrame:
    """The test of published work, in every column that belongs to a test."""
    f = table["variance_ratio"]
    below = fdtr(df_top, df_bottom, f)
    above = fdtr(df_bottom, df_top, 1 / f)
    sd_of_log_f = np.sqrt(polygamma(1, df_top / 2) + polygamma(1, df_bottom / 2))
    return table.assign(
        statistic=f,
        df=df_top,
        df_denominator=df_bottom,
        p_value=2 * np.minimum(below, above),
        std_error=table["estimate"] * sd_of_log_f / 2,
        conf_low=np.sqrt(f / fdtri(df_top, df_bottom, (1 + LEVEL) / 2)),
        conf_high=np.sqrt(f / fdtri(df_top, df_bottom, (1 - LEVEL) / 2)),
    )
