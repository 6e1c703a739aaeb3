"""Effects on each phrase's raw answers, which do not depend on the Wordsticks model."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from wwys.data import Responses
from wwys.effects.design import Design
from wwys.numerics.ordinal import ordinal_effect
from wwys.numerics.wordsticks import MISSING

COLUMNS = [
    *("phrase", "context", "control", "subgroup", "estimate", "std_error", "p_value"),
    *("p_adjusted", "n", "separated"),
]


def phrase_effects(design: Design, responses: Responses) -> pd.DataFrame:
    """Ordinal logits of each answer on the arm, with Benjamini-Hochberg within each contrast.

    A phrase has a row wherever someone in each of the two arms answered it.
    """
    answers, tables = responses.answers[design.rows], []
    for arm, context in enumerate(design.contexts[1:], start=1):
        compared, rows = np.isin(design.arms, [0, arm]), []
        for phrase, column in zip(responses.phrases, answers.T, strict=True):
            asked = compared & (column != MISSING)
            treated = (design.arms[asked] == arm).astype(float)
            if 0 < treated.sum() < len(treated):
                effect = ordinal_effect(column[asked], treated)
                rows.append({"phrase": phrase, **asdict(effect), "n": len(treated)})
        if rows:
            table = pd.DataFrame(rows).assign(
                context=context, control=design.contexts[0], subgroup="all"
            )
            tables.append(
                table.assign(p_adjusted=multipletests(table["p_value"], method="fdr_bh")[1])
            )
    return (
        pd.concat(tables, ignore_index=True)[COLUMNS] if tables else pd.DataFrame(columns=COLUMNS)
    )
