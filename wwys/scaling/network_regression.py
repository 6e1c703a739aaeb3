"""Whether authors who follow more of the right also write more like it, within their groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from wwys.base.errors import InputError
from wwys.numerics.sides import split_of
from wwys.scaling import correspondence
from wwys.scaling.options import Options
from wwys.scaling.sources import Sources

MIN_GROUP = 10  # authors, for a group to have a row of its own
WITHIN = "within groups"


def text_on_network(sources: Sources, text: pd.DataFrame) -> pd.DataFrame:
    """The slope of text scores on two standard deviations of network ideology, with HC2 errors."""
    found = correspondence.fit(replace(sources, corpus=None, counts=None), Options()).authors
    network = found.set_index("id")["estimate"]
    sides = sources.sides(network.index)
    network = network * (1 if network.corr(sides) >= 0 else -1)
    named = sources.authors.column("group", "outlet") if sources.authors else None
    assert sources.leaning is not None  # there are sides
    lower, higher = split_of(sources.leaning).names
    groups = sides.map({-1: lower, 1: higher}) if named is None else named[named != ""]
    data = pd.DataFrame(
        {"text": text.set_index("id")["estimate"], "network": network, "group": groups}
    ).dropna()
    data = data[data.groupby("group")["network"].transform("nunique") > 2]
    if len(data) < MIN_GROUP:
        raise InputError(f"Fewer than {MIN_GROUP} authors have text, follows and a group.")
    data["network"] /= 2 * data["network"].std()
    parts = [(WITHIN, data), *(part for part in data.groupby("group") if len(part[1]) >= MIN_GROUP)]
    return pd.DataFrame([{"group": name} | _slope(part) for name, part in parts])


def _slope(data: pd.DataFrame) -> dict[str, float]:
    x = np.column_stack([data["network"], pd.get_dummies(data["group"], dtype=float)])
    fit = OLS(data["text"].to_numpy(), x).fit(cov_type="HC2", use_t=True)
    low, high = fit.conf_int()[0]
    row = {"n": len(data), "estimate": fit.params[0], "std_error": fit.bse[0]}
    return row | {"ci_low": low, "ci_high": high, "p_value": fit.pvalues[0]}
