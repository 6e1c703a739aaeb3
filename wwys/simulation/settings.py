"""What the user says is true of a simulated study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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


def position_of(name: str, choices: Sequence[str], what: str) -> int:
    try:
        return choices.index(one_of(name, choices, "", what))
    except ValueError as error:
        raise InputError(str(error)) from None


@dataclass(frozen=True)
class Effect:
    context: str
    trait: str
    size: float
    spread: bool = False  #: whether ``size`` multiplies the trait's s.d., or moves its mean
    subgroup: str = "all"


def parse_effects(study: Study, effects: Effects) -> list[Effect]:
    """``[CONTEXT:]TRAIT[_spread][@COLUMN=VALUE]=SIZE``, with an entry for each context that it
    names.
    """
    contexts, found = list(study.contexts), []
    for key, size in _pairs(effects, "effect", "[CONTEXT:]TRAIT=SIZE, such as outspokenness=-0.5"):
        key, subgroup = (
            key.rsplit("@", 1) if "=" in key.rpartition("@")[2] and "@" in key else (key, "all")
        )
        context, _, trait = key.rpartition(":")
        trait = trait.strip().lower().replace(" ", "_").replace("-", "_")
        spread, trait = trait.endswith("_spread"), trait.removesuffix("_spread")
        named = [contexts[position_of(context, contexts, "contexts")]] if context else contexts
        if not (named := [name for name in named if name != study.control]):
            raise InputError(
                f"{quoted(study.control)} is the control, against which effects are measured."
            )
        if abs(size) > MAX_EFFECT or (spread and size <= 0):
            raise InputError(
                f"An effect is in model units and at most {MAX_EFFECT}, and a spread is a ratio "
                f"over 0: not {size:g}."
            )
        found += [
            Effect(name, TRAITS[position_of(trait, TRAITS, "traits")], size, spread, subgroup)
            for name in named
        ]
    return found


def effect_table(study: Study, effects: Effects) -> Floats:
    """(contexts, traits), in model units."""
    table = np.zeros((len(study.contexts), 2))
    for effect in parse_effects(study, effects):
        if effect.spread or effect.subgroup != "all":
            raise InputError("Effects on spread and in subgroups are for wwys power only.")
        table[list(study.contexts).index(effect.context), TRAITS.index(effect.trait)] = effect.size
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
        where = position_of(context, contexts, "contexts") if context else slice(None)
        table[where] = check_rate(rate, "drop-out rate")
    return table
