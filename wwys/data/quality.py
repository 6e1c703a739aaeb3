"""How fieldwork went in each arm: attrition and flags, with tests of whether the arms differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from wwys.data.responses import Roster
from wwys.numerics.arrays import Bools, Ints

ATTRITION = "lost after assignment"
COLUMNS = ["measure", "context", "n", "total", "p_value"]


def quality_table(
    everyone: Roster, lost: Bools, strata: Ints, contexts: Sequence[str]
) -> pd.DataFrame:
    """Counts among the randomized.

    ``p_value`` tests whether a rate differs by arm, within strata.
    """
    arms = everyone.context.set_categories(contexts).codes
    counted = everyone.randomized & (arms >= 0)
    cells, size = (
        (strata * len(contexts) + arms)[counted],
        (strata.max(initial=0) + 1) * len(contexts),
    )
    total, tables = np.bincount(cells, minlength=size).reshape(-1, len(contexts)), []
    for measure, met in ({ATTRITION: lost} | dict(everyone.flags.items())).items():
        n = np.bincount(cells[np.asarray(met)[counted]], minlength=size).reshape(total.shape)
        values = (measure, contexts, n.sum(axis=0), total.sum(axis=0), _p_value(n, total))
        tables.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    table = pd.concat(tables, ignore_index=True)
    return table[table["total"] > 0].reset_index(drop=True)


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
    """The Cochran-Mantel-Haenszel test of (strata, arms) counts.

    With one stratum it is chi-squared.
    """
    n, total = n[total.sum(axis=1) > 1], total[total.sum(axis=1) > 1]
    size, rate = total.sum(axis=1), n.sum(axis=1) / total.sum(axis=1)
    excess, scale = (n - total * rate[:, None]).sum(axis=0), rate * (1 - rate) * size / (size - 1)
    covariance = np.diag(scale @ total) - (total.T * scale / size) @ total
    df = np.linalg.matrix_rank(covariance, 1e-9)
    return float(chdtrc(df, excess @ np.linalg.pinv(covariance, 1e-9) @ excess)) if df else 1.0
