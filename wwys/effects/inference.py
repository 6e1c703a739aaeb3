"""Tests beyond the usual one: by randomization, and of the hypotheses that were declared."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from wwys.base.text import match_key
from wwys.effects.design import Design
from wwys.effects.estimators import Estimator
from wwys.effects.traits import KEYS, Effects, Pair, main_regression, tidy
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.numerics.multiplicity import adjusted_p
from wwys.numerics.permutation import randomization_p
from wwys.numerics.sandwich import summing
from wwys.study.analysis import Hypothesis

REASSIGNMENTS = 2000
HYPOTHESIS_COLUMNS = [
    *KEYS[:4],
    "of",
    "expect",
    "estimate",
    "estimate_sd",
    "p_value",
    "p_holm",
    "supported",
]


def randomization_tests(two_step: Estimator, effects: Effects, seed: int) -> Floats:
    """A p-value for each row of the two-step table, of the null that context changed nothing."""
    rng, found = np.random.default_rng(seed), [np.empty(0)]
    for subgroup, pair in effects:
        rows, predictors, _ = main_regression(two_step, two_step.design.subgroups[subgroup])
        # Adjusting without regard to the arm keeps the outcomes fixed under reassignment.
        kept = [
            i
            for i, (name, term) in enumerate(predictors.names, len(predictors.arms))
            if name or term.startswith("block")
        ]
        fixed = np.column_stack([np.ones(len(rows)), predictors.matrix[:, kept]])
        scores = two_step.posteriors.mean[rows]
        found.append(
            _p_values(
                two_step.design, rows, scores - fixed @ np.linalg.lstsq(fixed, scores)[0], pair, rng
            )
        )
    return np.concatenate(found)


def _p_values(
    design: Design, rows: Ints, outcomes: Floats, pair: Pair, rng: np.random.Generator
) -> Floats:
    compared = np.isin(rows, design.sharing_blocks(rows, pair))
    if not compared.any():
        return np.full(2, np.nan)
    rows, outcomes = rows[compared], outcomes[compared]
    treated, weights = design.arms[rows] == pair[0], design.weights[rows]
    blocks = np.zeros(len(rows), int) if design.blocks is None else design.blocks[rows]
    first, unit = _assigned_together(design, rows, treated)
    total = summing(unit)
    return randomization_p(
        total @ (outcomes * weights[:, None]),
        total @ weights,
        treated[first],
        blocks[first],
        REASSIGNMENTS,
        rng,
    )


def _assigned_together(design: Design, rows: Ints, treated: Bools) -> tuple[Ints, Ints]:
    """The units that were assigned whole: the first row of each, and each row's unit.

    They are the largest that lie within one arm: clusters, clusters within a study, or people.
    """
    if design.clusters is not None:
        clusters = design.clusters[rows]
        within_study = clusters * len(design.experiments) + design.studies[rows]
        for units in (clusters, within_study):
            _, first, unit = np.unique(units, return_index=True, return_inverse=True)
            if (treated == treated[first][unit]).all():
                return first, unit
    return np.arange(len(rows)), np.arange(len(rows))


def hypothesis_table(design: Design, effects: pd.DataFrame, spread: pd.DataFrame) -> pd.DataFrame:
    """Each declared hypothesis on the latent estimate, with Holm's correction over all of them.

    One that could not be estimated has no p-value, but still counts in the correction.
    """
    rows = [
        _tested(hypothesis, effects if hypothesis.of == "mean" else spread)
        for hypothesis in design.analysis.hypotheses
    ]
    if not rows:
        return tidy([], HYPOTHESIS_COLUMNS)
    table = pd.DataFrame(rows)
    holm = adjusted_p(table["p_value"].fillna(1), "holm")
    table["p_holm"] = np.where(table["p_value"].isna(), np.nan, holm)
    table["supported"] = table["p_holm"] < 0.05
    return tidy([table], HYPOTHESIS_COLUMNS)


def _tested(hypothesis: Hypothesis, estimates: pd.DataFrame) -> dict[str, object]:
    """The hypothesis with its estimate and p-value. Names match in any spelling."""
    declared = hypothesis.model_dump()
    matches = estimates[estimates["estimator"] == "latent"]
    for key in ("trait", "context", "control", "subgroup"):
        matches = matches.loc[matches[key].map(match_key) == match_key(declared[key])]
    if matches.empty:
        return declared | {"p_value": np.nan}
    found = matches.iloc[0].to_dict()
    p_values = {
        "lower": stdtr(found["df"], found["statistic"]),
        "higher": stdtr(found["df"], -found["statistic"]),
        "different": found["p_value"],
        "equivalent": found.get("p_equivalence"),
    }
    return declared | found | {"p_value": p_values[hypothesis.expect]}
