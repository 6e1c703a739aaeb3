"""Respondents drawn from the Wordsticks model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.data import Responses
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.wordsticks import MISSING, draw_answers
from wwys.study import Study


@dataclass(frozen=True)
class Truth:
    phrases: Floats  #: a row for each of the study's phrases: slant, then thresholds
    sigma: float  #: the s.d. of outspokenness
    effects: Floats  #: (contexts, traits), in model units and the study's order


def draw_responses(
    study: Study,
    truth: Truth,
    n: int,
    rng: np.random.Generator,
    *,
    traits: Floats | None = None,
    arms: Ints | None = None,
    variables: pd.DataFrame | None = None,
) -> Responses:
    """A clean sample: even arms, the fixed phrases and a draw from the pool, and no skips.

    ``traits`` are what respondents would have in the control; by default they are normal.
    """
    arms = rng.permutation(n) % len(study.contexts) if arms is None else arms
    traits = rng.normal(size=(n, 2)) * [1, truth.sigma] if traits is None else traits
    answers = draw_answers(truth.phrases, traits + truth.effects[arms], rng)
    pool = answers[:, len(study.phrases.fixed) :]
    shown = np.broadcast_to(np.arange(pool.shape[1]) < study.phrases.drawn, pool.shape)
    pool[~rng.permuted(shown, axis=1)] = MISSING
    return Responses(
        ids=pd.RangeIndex(1, n + 1),
        context=pd.Categorical.from_codes(arms, list(study.contexts)),
        answers=answers,
        phrases=study.phrases.all,
        scale=study.scale,
        variables=pd.DataFrame(index=range(n)) if variables is None else variables,
        exclusions=pd.DataFrame({"reason": [], "context": [], "n": np.array([], dtype=int)}),
        source="The simulated data",
    )
