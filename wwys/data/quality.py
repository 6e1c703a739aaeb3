"""How fieldwork went in each arm: attrition and flags, with tests of whether the arms differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from wwys.data.responses import Roster, UnseenDropouts
from wwys.numerics.arrays import Bools, Ints

ATTRITION = "lost after assignment"
KNOWN_ATTRITION = "lost after assignment, at least"
UNFINISHED = "unfinished"
COLUMNS = ["measure", "context", "n", "total", "p_value"]


def quality_table(
    everyone: Roster, lost: Bools, strata: Ints, contexts: Sequence[str], all_recorded: bool
) -> pd.DataFrame:
    """Counts among the randomized.

    ``p_value`` tests whether a rate differs by arm, within strata. Unless the drop-outs are
    ``all_recorded``, their count is marked as a least one, and a count of none is not given.
    """
    measures = {ATTRITION if all_recorded else KNOWN_ATTRITION: lost}
    measures |= {str(name): flag.to_numpy() for name, flag in everyone.flags.items()}
    arms = everyone.context.set_categories(contexts).codes
    counted = everyone.randomized & (arms >= 0)
    cells = strata * len(contexts) + arms
    shape = (strata.max(initial=0) + 1, len(contexts))

    def by_stratum_and_arm(who: Bools) -> Ints:
        return np.bincount(cells[who], minlength=shape[0] * shape[1]).reshape(shape)

    total = by_stratum_and_arm(counted)
    rows = []
    for measure, met in measures.items():
        n = by_stratum_and_arm(counted & met)
        about_leaving = measure in (KNOWN_ATTRITION, UNFINISHED)
        if about_leaving and not all_recorded and not n.any():
            continue
        p_value = _p_value(n, total)
        for arm in np.flatnonzero(total.any(axis=0)).tolist():
            rows.append((measure, contexts[arm], n[:, arm].sum(), total[:, arm].sum(), p_value))
    return pd.DataFrame(rows, columns=COLUMNS)


def unseen_note(unseen: UnseenDropouts, data: str = "The data") -> str:
    """The warning that goes with any figure from a file that may lack its drop-outs."""
    return f"{data} cannot show how many left after assignment. {unseen.reason}"


def attrition_notes(quality: pd.DataFrame) -> list[str]:
    """A warning, if the arms lost different shares."""
    attrition = quality[quality["measure"].isin([ATTRITION, KNOWN_ATTRITION])]
    rows = attrition[attrition["p_value"] < 0.05]
    if rows.empty:
        return []
    rates = ", ".join(f"{row.n / row.total:.1%} in “{row.context}”" for row in rows.itertuples())
    if (rows["measure"] == KNOWN_ATTRITION).any():
        rates = f"at least {rates}"
    return [
        f"The contexts lost different shares of their respondents after assignment: {rates} "
        f"(p = {rows['p_value'].iloc[0]:.2g}). Those who stayed may not be comparable."
    ]


def _p_value(n: Ints, total: Ints) -> float:
    """The Cochran-Mantel-Haenszel test of (strata, arms) counts.

    With one stratum it is chi-squared. It is NaN where nothing varies, as there is then no test.
    """
    n, total = n[total.sum(axis=1) > 1], total[total.sum(axis=1) > 1]
    size, rate = total.sum(axis=1), n.sum(axis=1) / total.sum(axis=1)
    excess, scale = (n - total * rate[:, None]).sum(axis=0), rate * (1 - rate) * size / (size - 1)
    covariance = np.diag(scale @ total) - (total.T * scale / size) @ total
    df = np.linalg.matrix_rank(covariance, 1e-9)
    return float(chdtrc(df, excess @ np.linalg.pinv(covariance, 1e-9) @ excess)) if df else np.nan
