"""Polarization: ratios of total s.d., between contexts and between observed groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtr, fdtri

from wwys.base.errors import WwysError
from wwys.base.text import listing, quoted
from wwys.effects.design import keep_reason
from wwys.effects.estimators import LEVEL, Estimator
from wwys.effects.traits import COLUMNS, difference, tidy
from wwys.numerics.arrays import Floats, Ints

Side = tuple[Ints, Floats]  #: rows, and their weights


def spread_table(estimator: Estimator, notes: list[str]) -> pd.DataFrame:
    tables = []
    for names, sides in _comparisons(estimator, notes):
        if all(estimator.design.enough(rows) for rows, _ in sides):
            try:
                tables.append(_ratio(estimator, *sides).assign(**names))
            except WwysError as error:
                notes.append(
                    f"The spread in {quoted(names['context'])} ({names['subgroup']}) has no "
                    f"estimate. {error}"
                )
    return tidy(tables, [*COLUMNS, "variance_ratio"])


def _comparisons(
    estimator: Estimator, notes: list[str]
) -> Iterator[tuple[dict[str, str], list[Side]]]:
    design = estimator.design
    for subgroup, members in design.subgroups.items():
        for pair in design.contrasts:
            if len(rows := design.sharing_blocks(members, pair)):
                weights = design.balancing_weights(rows)
                sides = [
                    (rows[own], weights[own]) for own in (design.arms[rows] == arm for arm in pair)
                ]
                context, control = (design.contexts[arm] for arm in pair)
                yield {"context": context, "control": control, "subgroup": subgroup}, sides
    # Observed groups are compared in the control, whether or not they were randomized.
    for column in design.analysis.compare:
        waived = (keep_reason(design.study, column), "not eligible, so not randomized")
        out = np.logical_or.reduce(
            [met for reason, met in design.rules.items() if reason not in waived]
        )
        levels, there = (
            design.levels(column),
            ~out & (design.responses.context == design.study.control),
        )
        groups = {
            f"{column}={level}": np.flatnonzero(there & (levels == level))
            for level in levels.categories
        }
        first, *rest = [name for name, rows in groups.items() if design.enough(rows)] or [""]
        if small := [name for name in groups if name not in (first, *rest)] or [column] * (
            not rest
        ):
            notes.append(
                f"Too few in the control are in {listing(small)} for its spread to be compared."
            )
        for name in rest:
            names = {
                "context": name,
                "control": first,
                "subgroup": f"context={design.study.control}",
            }
            yield names, [(groups[key], design.weights[groups[key]]) for key in (name, first)]


def _ratio(estimator: Estimator, top: Side, bottom: Side) -> pd.DataFrame:
    table = estimator.summary(
        difference(estimator, estimator.log_sd(*top), estimator.log_sd(*bottom))
    )
    table[["estimate", "conf_low", "conf_high"]] = np.exp(
        table[["estimate", "conf_low", "conf_high"]]
    )
    table["std_error"] *= table["estimate"]
    table["estimate_sd"], table["variance_ratio"] = table["estimate"] - 1, table["estimate"] ** 2
    plain = estimator.design.clusters is None and all(
        np.ptp(weights) == 0 for _, weights in (top, bottom)
    )
    if estimator.name == "two_step" and plain:  # the F test of published work
        df = len(top[0]) - 1, len(bottom[0]) - 1
        below = fdtr(*df, table["variance_ratio"])
        table["p_value"] = 2 * np.minimum(below, fdtr(*df[::-1], 1 / table["variance_ratio"]))
        for end, tail in {"conf_low": (1 + LEVEL) / 2, "conf_high": (1 - LEVEL) / 2}.items():
            table[end] = np.sqrt(table["variance_ratio"] / fdtri(*df, tail))
    return table
