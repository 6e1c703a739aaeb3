"""Tests beyond the usual one: by randomization, and of the hypotheses that were declared."""

import numpy as np
import pandas as pd
from scipy.special import stdtr
from statsmodels.stats.multitest import multipletests

from wwys.base.text import match_key
from wwys.effects.design import Design
from wwys.effects.estimators import Estimator
from wwys.effects.traits import KEYS, Effects, Pair, main_regression, tidy
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.permutation import randomization_p
from wwys.numerics.sandwich import summing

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
    first = unit = np.arange(len(rows))
    if design.clusters is not None:
        _, leaders, cluster = np.unique(
            design.clusters[rows], return_index=True, return_inverse=True
        )
        if (treated == treated[leaders][cluster]).all():  # whole clusters were assigned
            first, unit = leaders, cluster
    total = summing(unit)
    return randomization_p(
        total @ (outcomes * weights[:, None]),
        total @ weights,
        treated[first],
        blocks[first],
        REASSIGNMENTS,
        rng,
    )


def hypothesis_table(design: Design, effects: pd.DataFrame, spread: pd.DataFrame) -> pd.DataFrame:
    """Each declared hypothesis on the latent estimate, with Holm's correction over all of them.

    One that could not be estimated stays in the family, with a p-value of 1.
    """
    rows = []
    for h in design.analysis.hypotheses:
        table = effects if h.of == "mean" else spread
        same = (
            table[["trait", "context", "control", "estimator"]]
            == [h.trait, h.context, h.control, "latent"]
        ).all(axis=1)
        row = h.model_dump() | {"p_value": 1.0}
        for found in table[
            same & (table["subgroup"].map(match_key) == match_key(h.subgroup))
        ].to_dict("records"):
            lower = stdtr(found["df"], found["statistic"])
            higher = stdtr(found["df"], -found["statistic"])
            tests = {
                "lower": lower,
                "higher": higher,
                "different": found["p_value"],
                "equivalent": found.get("p_equivalence"),
            }
            row |= found | {"p_value": tests[h.expect]}
        rows.append(row)
    if not rows:
        return tidy([], HYPOTHESIS_COLUMNS)
    holm = multipletests([row["p_value"] for row in rows], method="holm")[1]
    return tidy([pd.DataFrame(rows).assign(p_holm=holm, supported=holm < 0.05)], HYPOTHESIS_COLUMNS)
