"""How fieldwork went in each arm: attrition and flags, with tests of whether the arms differ."""

import numpy as np
import pandas as pd

from wwys.data.responses import Roster
from wwys.numerics.arrays import Ints

ATTRITION = "lost after assignment"
COLUMNS = ["measure", "context", "n", "total", "p_value"]


def quality_table(kept: Roster, lost: Roster) -> pd.DataFrame:
    """Counts among the randomized. ``p_value`` tests whether a measure's rate differs by arm."""
    contexts = kept.context.categories

    def by_arm(roster: Roster, who: object = True) -> Ints:
        counted = roster.randomized & pd.notna(roster.context) & who
        return np.bincount(roster.context.codes[counted], minlength=len(contexts))

    total = by_arm(kept) + by_arm(lost)
    counts = {ATTRITION: by_arm(lost)}
    for flag in kept.flags:
        counts[flag] = np.add(*(by_arm(r, r.flags[flag].to_numpy()) for r in (kept, lost)))
    tables = [
        pd.DataFrame(
            dict(zip(COLUMNS, (measure, contexts, n, total, _p_value(n, total)), strict=True))
        )
        for measure, n in counts.items()
    ]
    return pd.concat(tables, ignore_index=True).query("total > 0").reset_index(drop=True)


def attrition_notes(quality: pd.DataFrame) -> list[str]:
    rows = quality[(quality["measure"] == ATTRITION) & (quality["p_value"] < 0.05)]
    if rows.empty:
        return []
    rates = ", ".join(f"{row.n / row.total:.1%} in “{row.context}”" for row in rows.itertuples())
    return [
        f"The contexts lost different shares of their respondents after assignment: {rates} "
        f"(p = {rows['p_value'].iloc[0]:.2g}). Those who stayed may not be comparable."
    ]


def _p_value(n: Ints, total: Ints) -> float:
    """Fisher's exact test, or chi-squared where there are many arms and no small counts."""
    from scipy import stats

    table = np.stack([n, total - n])[:, total > 0]
    if table.shape[1] < 2 or not table.any(axis=1).all():
        return 1.0
    if table.shape[1] == 2:
        return float(stats.fisher_exact(table).pvalue)
    if stats.contingency.expected_freq(table).min() >= 5:
        return float(stats.chi2_contingency(table).pvalue)
    return float(stats.fisher_exact(table, method=stats.MonteCarloMethod(rng=0)).pvalue)
