"""What the user says is true of a simulated study."""

from collections.abc import Mapping, Sequence

import numpy as np

from wwys.base.errors import InputError
from wwys.base.text import number, quoted
from wwys.numerics.arrays import Floats
from wwys.study import Study
from wwys.study.analysis import TRAITS
from wwys.study.fields import one_of

#: ``["stranger:outspokenness=-0.5"]``, or ``{"stranger:outspokenness": -0.5}``. Without its
#: context, an effect applies to every context but the control.
Effects = Sequence[str] | Mapping[str, float]
#: One rate, or ``["0.02", "stranger=0.1"]``, or ``{"stranger": 0.1}``.
Rates = float | Sequence[str] | Mapping[str, float]

MAX_EFFECT = 10


def _pairs(given: Effects, what: str, form: str) -> list[tuple[str, float]]:
    texts = [given] if isinstance(given, str) else given
    texts = [f"{k}={v}" for k, v in texts.items()] if isinstance(texts, Mapping) else texts
    pairs = []
    for text in texts:
        key, _, value = text.rpartition("=")
        if (size := number(value)) is None:
            raise InputError(f"The {what} {quoted(text)} must be written as {form}.")
        pairs.append((key, size))
    return pairs


def _position(name: str, choices: Sequence[str], what: str) -> int:
    try:
        return choices.index(one_of(name, choices, "", what))
    except ValueError as error:
        raise InputError(str(error)) from None


def effect_table(study: Study, effects: Effects) -> Floats:
    """(contexts, traits), in model units."""
    contexts = list(study.contexts)
    table = np.zeros((len(contexts), 2))
    for key, size in _pairs(effects, "effect", "[CONTEXT:]TRAIT=SIZE, such as outspokenness=-0.5"):
        context, _, trait = key.rpartition(":")
        rows = [i for i, name in enumerate(contexts) if name != study.control]
        if context and (rows := [_position(context, contexts, "contexts")]) == [
            contexts.index(study.control)
        ]:
            raise InputError(
                f"{quoted(context)} is the control, against which effects are measured."
            )
        if abs(size) > MAX_EFFECT:
            raise InputError(f"Effects are in model units, and at most {MAX_EFFECT}: not {size:g}.")
        table[rows, _position(trait.replace(" ", "_").replace("-", "_"), TRAITS, "traits")] = size
    return table


def check_rate(rate: float, what: str) -> float:
    if not 0 <= rate < 1:
        raise InputError(f"The {what} is a share, from 0 to under 1: not {rate:g}.")
    return rate


def dropout_rates(study: Study, rates: Rates, usual: float) -> Floats:
    """By context. A rate for one context outranks a rate for all."""
    contexts = list(study.contexts)
    table = np.full(len(contexts), usual)
    given = [str(rates)] if isinstance(rates, int | float) else rates
    for context, rate in sorted(_pairs(given, "drop-out rate", "[CONTEXT=]RATE")):
        where = _position(context, contexts, "contexts") if context else slice(None)
        table[where] = check_rate(rate, "drop-out rate")
    return table
