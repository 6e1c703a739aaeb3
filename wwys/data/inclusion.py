"""Who counts toward the effects, and why each of the others does not."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wwys.data.responses import Responses, Roster, first_reason
from wwys.data.variables import Labels, holds
from wwys.numerics.arrays import Bools
from wwys.study import Study

MIN_ARM = 10
NOT_RANDOMIZED = "not eligible, so not randomized"
SMALL_CONTEXT = f"context has under {MIN_ARM} respondents"

#: By reason, in order of precedence: who is left out for it.
Rules = dict[str, Bools]


def meets_any(rules: Rules) -> Bools:
    """Who is left out, for whatever reason."""
    return np.logical_or.reduce([*rules.values()])


def keep_reason(study: Study, column: str) -> str:
    """The reason given to those whom one entry of ``analysis.keep`` leaves out."""
    return f"{column} is not {' or '.join(study.analysis.keep[column])}"


def lacking_reason(column: str) -> str:
    """The reason given to those who have no weight, or no cluster."""
    return f"no value of {column}"


def outside_experiment(study: Study, roster: Roster, labels: Mapping[str, Labels]) -> Rules:
    """Those whom the experiment is not about, whether or not they answered.

    ``analysis.keep`` applies as far as its columns were read.
    """
    rules = {"no context assigned": pd.isna(roster.context), NOT_RANDOMIZED: ~roster.randomized}
    for column, allowed in study.analysis.keep.items():
        if column in roster.variables:
            kept = holds(roster.variables[column], labels.get(column, {}), allowed)
            rules[keep_reason(study, column)] = ~kept
    return rules


def left_out(experiments: Sequence[tuple[Study, Responses]], joined: Responses) -> Rules:
    """Every rule that keeps some of the ``joined`` respondents out of the effects.

    Each experiment has its own ``keep``, and the first has the say on all else.
    """
    rules: Rules = {}
    for number, (study, responses) in enumerate(experiments):
        for reason, met in outside_experiment(study, responses.roster, responses.labels).items():
            everyone = rules.setdefault(reason, np.zeros(len(joined), bool))
            everyone[joined.study_codes == number] = met

    first = experiments[0][0]
    weights, clusters = first.analysis.weights, first.analysis.clusters
    if weights:
        rules[lacking_reason(weights)] = ~(joined.variables[weights].to_numpy(float) > 0)
    if clusters:
        rules[lacking_reason(clusters)] = joined.variables[clusters].isna().to_numpy()

    sizes = joined.context[~meets_any(rules)].value_counts()
    small = [name for name, n in sizes.items() if n < MIN_ARM and name != first.control]
    rules[SMALL_CONTEXT] = joined.context.isin(small)
    return rules


def marked(scores: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """A table of scores with the columns ``in_effects``, and ``reason`` where that is false."""
    reasons = first_reason(rules, len(scores))
    return scores.assign(in_effects=pd.isna(reasons), reason=reasons.remove_unused_categories())
