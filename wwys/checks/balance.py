"""Whether the arms were alike before treatment, and what their losses could have done."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from wwys.effects.design import Design
from wwys.effects.estimators import LEVEL
from wwys.effects.predictors import make_predictors
from wwys.effects.traits import tidy
from wwys.numerics.arrays import Floats
from wwys.numerics.multiplicity import adjusted_p
from wwys.numerics.sandwich import LinearDesign, summing
from wwys.study.analysis import TRAITS

BALANCE = [
    "term",
    "context",
    "control",
    "mean",
    "control_mean",
    "difference_sd",
    "p_value",
    "p_holm",
]
BOUNDS = [
    "trait",
    "context",
    "control",
    "estimate",
    "low",
    "high",
    "conf_low",
    "conf_high",
    "trimmed",
    "trait_sd",
    "all_recorded",
]


def balance_table(design: Design) -> pd.DataFrame:
    """Each context against the control, within blocks, on what was measured beforehand."""
    analysis, rows = design.analysis, design.rows
    columns: dict[str, pd.Series] = {}
    for name in dict.fromkeys([*analysis.covariates, *analysis.by, *analysis.moderators]):
        values = design.responses.variables[name].iloc[rows]
        if isinstance(values.dtype, pd.CategoricalDtype):
            columns |= {f"{name}: {level}": values == level for level in values.cat.categories}
        else:
            columns[name] = values.fillna(values.mean())
        columns[f"{name} (missing)"] = values.isna()
    terms = pd.DataFrame(columns).astype(float)
    terms = terms.loc[:, terms.std() > 0]
    pairs = [pair for pair in design.contrasts if pair[1] == 0]
    if terms.empty or not pairs:
        return tidy([], BALANCE)
    predictors, weights = make_predictors(design, rows, terms.iloc[:, :0]), design.weights[rows]
    linear = LinearDesign(
        predictors.matrix, weights, None if design.clusters is None else design.clusters[rows]
    )
    gaps, influence, df = linear.least_squares(
        terms.to_numpy(), np.array([*map(predictors.contrast, pairs)])
    )
    means = [
        np.average(terms, axis=0, weights=weights * (design.arms[rows] == arm))
        for arm in predictors.arms
    ]
    tables = []
    for i, (arm, _) in enumerate(pairs):
        std_error = np.linalg.norm(summing(linear.clusters) @ influence[:, i], axis=0)
        gap_sd = gaps[i] / terms.std().to_numpy()
        # A variable that defines the blocks has neither a gap nor an error within them.
        untestable = np.hypot(gap_sd, std_error / terms.std().to_numpy()) < 1e-9
        p_value = 2 * stdtr(df[i], -np.abs(gaps[i]) / np.maximum(std_error, 1e-12))
        values = (
            terms.columns,
            design.contexts[arm],
            design.contexts[0],
            means[arm],
            means[0],
            gap_sd,
            np.where(untestable, np.nan, p_value),
        )
        tables.append(pd.DataFrame(dict(zip(BALANCE, values, strict=False))))
    table = tidy(tables, BALANCE)
    return table.assign(p_holm=adjusted_p(table["p_value"], "holm"))


def attrition_bounds(design: Design, effects: pd.DataFrame, traits: Floats) -> pd.DataFrame:
    """Lee's (2009) bounds, on the effect among those who would answer in either context.

    The arm that kept more is trimmed by its excess, from each end in turn. ``traits`` are plausible
    values for ``design.rows``, on the axes of ``effects``. Where drop-outs may be absent from the
    data, ``all_recorded`` is false, and a contrast that shows none of them gets no bounds.
    """
    rows, assigned = [], design.assigned
    if not assigned["lost"].any():
        return tidy([], BOUNDS)
    for row in effects.query("estimator == 'latent' and subgroup == 'all'").itertuples():
        # Rates are compared within strata, which are weighted as fixed effects weight them.
        pair = assigned[assigned["context"].isin([row.context, row.control])]
        cells = (
            pair.groupby(["stratum", "context"], observed=True)["lost"]
            .agg(["mean", "size"])
            .unstack()
            .dropna()
        )
        compared = pair[pair["stratum"].isin(cells.index)]
        all_recorded = design.all_recorded[compared["study"]].all()
        if compared.empty or not (all_recorded or compared["lost"].any()):
            continue
        shares = 1 / (1 / cells["size"]).sum(axis=1)
        kept, sizes = 1 - shares @ cells["mean"] / shares.sum(), cells["size"].sum()
        fuller, emptier = sorted([row.context, row.control], key=lambda name: -kept[name])
        ratio = kept[emptier] / kept[fuller]
        ratio_sd = ratio * np.sqrt(((1 / kept - 1) / sizes).sum())
        who = ((assigned["context"] == fuller) & assigned["stratum"].isin(cells.index)).to_numpy()[
            : len(design.rows)
        ]
        values = traits[:, who, TRAITS.index(row.trait)] * (1 if fuller == row.context else -1)
        weights = np.broadcast_to(design.weights[design.rows][who], values.shape).ravel()
        ends = {"trimmed": 1 - ratio, "all_recorded": all_recorded}
        for end, sign in {"low": -1, "high": 1}.items():
            shift, further = (
                _trimmed(sign * values.ravel(), weights, max(r, 0.01))
                for r in (ratio, ratio - ratio_sd)
            )
            margin = ndtri((1 + LEVEL) / 2) * np.hypot(
                row.std_error / np.sqrt(ratio), further - shift
            )
            ends |= {
                end: row.estimate + sign * shift,
                f"conf_{end}": row.estimate + sign * (shift + margin),
            }
        rows.append(row._asdict() | ends)
    return tidy([pd.DataFrame(rows)] if rows else [], BOUNDS)


def _trimmed(values: Floats, weights: Floats, share: float) -> float:
    """How much the mean rises when only the top ``share`` is kept."""
    order = np.argsort(-values)
    kept = np.diff(np.minimum(np.cumsum(weights[order]), share * weights.sum()), prepend=0)
    return float(np.average(values[order], weights=kept) - np.average(values, weights=weights))
