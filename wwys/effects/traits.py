"""Effects on the means of lexical ideology and outspokenness, and how they vary."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from wwys.base.errors import WwysError
from wwys.base.text import listing, quoted
from wwys.effects.design import EVERYONE
from wwys.effects.estimators import Estimate, Estimator
from wwys.effects.predictors import Predictors, slope_name
from wwys.numerics.arrays import Ints
from wwys.numerics.linear import combine
from wwys.numerics.sandwich import welch_df
from wwys.study.analysis import TRAITS

Pair = tuple[int, int]
#: By subgroup and pair of arms.
Effects = dict[tuple[str, Pair], Estimate]

KEYS = ["trait", "context", "control", "subgroup", "estimator"]
NUMBERS = ["estimate", "estimate_sd", "std_error", "conf_low", "conf_high", "p_value", "n"]
COLUMNS = [*KEYS, *NUMBERS, "trait_sd", "statistic", "df"]
INTERACTION_COLUMNS = [
    "trait",
    "context",
    "control",
    "moderator",
    "comparison",
    "estimator",
    *NUMBERS,
]


def tidy(tables: Sequence[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    return (
        pd.concat(tables, ignore_index=True).reindex(columns=columns)
        if tables
        else pd.DataFrame(columns=columns)
    )


def main_regression(
    estimator: Estimator, rows: Ints, moderator: Sequence[str] = ()
) -> tuple[Ints, Predictors, list[Pair]]:
    """The rows that can be used, their predictors, and the contrasts that they allow."""
    design, analysis = estimator.design, estimator.design.analysis
    rows = design.estimable(estimator.usable(rows, analysis.covariates))
    pairs = [pair for pair in design.contrasts if np.isin(pair, design.arms[rows]).all()]
    if not pairs and len(design.contexts) > 1:
        raise WwysError("It has too few respondents in each context.")
    interacted = [*moderator, *(analysis.covariates if analysis.interact else ())]
    return rows, estimator.predictors(rows, [*moderator, *analysis.covariates], interacted), pairs


def estimate_effects(estimator: Estimator, notes: list[str]) -> Effects:
    """A subgroup that cannot be estimated gets a note, and does not stop the rest."""
    found: Effects = {}
    for subgroup, members in (
        estimator.design.subgroups.items() if estimator.design.contrasts else ()
    ):
        try:
            rows, predictors, pairs = main_regression(estimator, members)
            estimates = estimator.regress(
                rows, predictors, np.array([*map(predictors.contrast, pairs)])
            )
        except WwysError as error:
            if subgroup == EVERYONE and estimator.name == "latent":
                raise
            if estimator.name == "latent" or subgroup == EVERYONE:
                notes.append(
                    f"There is no {estimator.name.replace('_', '-')} estimate for "
                    f"{quoted(subgroup)}. {error}"
                )
            continue
        found |= {(subgroup, pair): e for pair, e in zip(pairs, estimates, strict=True)}
        if estimator.name == "latent" and (
            lacking := {*estimator.design.arms[members]} - {*predictors.arms}
        ):
            names = listing(estimator.design.contexts[arm] for arm in lacking)
            notes.append(f"{quoted(subgroup)} has too few respondents in {names} for an effect.")
    return found


def labelled(estimator: Estimator, estimate: Estimate, pair: Pair, **more: str) -> pd.DataFrame:
    context, control = (estimator.design.contexts[arm] for arm in pair)
    return estimator.summary(estimate).assign(context=context, control=control, **more)


def effects_table(estimator: Estimator, effects: Effects) -> pd.DataFrame:
    """With the two one-sided tests of each effect's lying within ``analysis.equivalence``."""
    table = tidy(
        [labelled(estimator, e, pair, subgroup=s) for (s, pair), e in effects.items()], COLUMNS
    )
    room = estimator.design.analysis.equivalence * table["trait_sd"] - table["estimate"].abs()
    table["p_equivalence"] = stdtr(
        table["df"].astype(float), (-room / table["std_error"]).astype(float)
    )
    return table


def difference(estimator: Estimator, first: Estimate, second: Estimate) -> Estimate:
    """Of estimates from different respondents."""
    variances = np.array([np.trace(estimator.covariance(e.linear)) for e in (first, second)])
    df = float(welch_df(variances + 1e-300, np.array([first.df, second.df])))
    return Estimate(combine(np.subtract, first.linear, second.linear), df, first.n + second.n)


def interactions(estimator: Estimator, effects: Effects, notes: list[str]) -> pd.DataFrame:
    """Differences between subgroups' effects, and how effects change along moderators."""
    tables = [*_subgroup_differences(estimator, effects), *_moderators(estimator, notes)]
    return tidy(tables, INTERACTION_COLUMNS)


def _subgroup_differences(estimator: Estimator, effects: Effects) -> Iterator[pd.DataFrame]:
    design = estimator.design
    for column in design.analysis.by:
        for pair in design.contrasts:
            levels = design.levels(column).categories
            own = {
                level: effects[key]
                for level in levels
                if (key := (f"{column}={level}", pair)) in effects
            }
            gaps = {(b, a): difference(estimator, own[b], own[a]) for a, b in combinations(own, 2)}
            for (b, a), gap in gaps.items():
                yield labelled(estimator, gap, pair, moderator=column, comparison=f"{b} minus {a}")
            if len(own) > 2:
                independent = list(gaps.values())[: len(own) - 1]
                joint = combine(
                    lambda *parts: np.column_stack(parts), *(gap.linear for gap in independent)
                )
                size, df = len(independent), min(gap.df for gap in independent)
                covariance = estimator.covariance(joint).reshape(2, size, 2, size)
                wald = [
                    v @ np.linalg.pinv(covariance[t, :, t]) @ v
                    for t, v in enumerate(joint.value.reshape(2, -1))
                ]
                yield pd.DataFrame(
                    {"trait": TRAITS, "p_value": fdtrc(size, df, np.array(wald) / size)}
                ).assign(
                    context=design.contexts[pair[0]],
                    control=design.contexts[pair[1]],
                    moderator=column,
                    comparison="any difference",
                    estimator=estimator.name,
                    n=sum(estimate.n for estimate in own.values()),
                )


def _moderators(estimator: Estimator, notes: list[str]) -> Iterator[pd.DataFrame]:
    design = estimator.design
    for column in design.analysis.moderators if design.contrasts else ():
        known = design.rows[design.responses.variables[column].notna().to_numpy()[design.rows]]
        try:
            rows, predictors, pairs = main_regression(estimator, known, [column])
            slopes = {arm: predictors.term(slope_name(column, arm)) for arm in predictors.arms}
            if not all(slopes[arm].any() for arm in predictors.arms[1:]):
                raise WwysError("It does not vary within each context.")
            estimates = estimator.regress(
                rows, predictors, np.array([slopes[a] - slopes[b] for a, b in pairs])
            )
        except WwysError as error:
            notes.append(f"There is no estimate for the moderator {quoted(column)}. {error}")
            continue
        for pair, estimate in zip(pairs, estimates, strict=True):
            yield labelled(estimator, estimate, pair, moderator=column, comparison="for each s.d.")
