"""Effects on each phrase's raw answers, which do not depend on the Wordsticks model."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from wwys.effects.design import Design
from wwys.effects.predictors import block_columns, terms
from wwys.effects.traits import Pair, tidy
from wwys.numerics.arrays import Ints
from wwys.numerics.multiplicity import adjusted_p
from wwys.numerics.ordinal import ordinal_effect

MIN_ANSWERS = 50  # to a block, for it to get a fixed effect: a logit is biased by many small ones
COLUMNS = [
    *("phrase", "context", "control", "subgroup", "estimate", "std_error", "p_value"),
    *("p_adjusted", "n", "separated"),
]


def phrase_effects(design: Design) -> pd.DataFrame:
    """Ordinal logits of each answer on the arm.

    Benjamini-Hochberg runs within a contrast and subgroup. A phrase to which everyone gave one
    answer has a row without numbers, and is no part of the correction.
    """
    tables = []
    for subgroup, members in design.subgroups.items():
        for pair in design.contrasts:
            rows = design.sharing_blocks(members, pair)
            if not all(design.enough(rows[design.arms[rows] == arm]) for arm in pair):
                continue
            table = _tests(design, rows, pair)
            if len(table):
                context, control = (design.contexts[arm] for arm in pair)
                table["p_adjusted"] = adjusted_p(table["p_value"], "fdr_bh")
                tables.append(table.assign(context=context, control=control, subgroup=subgroup))
    return tidy(tables, COLUMNS)


def _tests(design: Design, rows: Ints, pair: Pair) -> pd.DataFrame:
    """A row for each phrase with two units in each arm, and ten answers to a covariate."""
    analysis, responses = design.analysis, design.responses
    adjusted = responses.variables.iloc[rows][list(analysis.covariates) * analysis.adjust_phrases]
    columns = [
        c
        for name, values in adjusted.items()
        for c in terms(str(name), values).values()
        if np.ptp(c)
    ]
    covariates = np.array([(c - c.mean()) / c.std() for c in columns]).reshape(-1, len(rows)).T
    treated, tests, names = (
        design.arms[rows] == pair[0],
        [],
        np.array(responses.phrases, dtype=object),
    )
    units = rows if design.clusters is None else design.clusters[rows]
    answers = responses.answers[rows]
    for phrase in dict.fromkeys(responses.phrases):
        own = answers[:, names == phrase]  # a column for each scale that it was asked on
        asked = own.max(axis=1) >= 0
        if (
            asked.sum() >= MIN_ANSWERS / 5 * covariates.shape[1]
            and min(len(np.unique(units[asked & (treated == side)])) for side in (True, False)) >= 2
        ):
            effect = ordinal_effect(
                own[asked].max(axis=1),
                treated[asked].astype(float),
                np.hstack([block_columns(design, rows[asked], MIN_ANSWERS), covariates[asked]]),
                design.weights[rows][asked] if analysis.weights else None,
                None if design.clusters is None else units[asked],
                own[asked].argmax(axis=1),
            )
            tests.append({"phrase": phrase, **asdict(effect), "n": int(asked.sum())})
    return pd.DataFrame(tests)
