"""Several studies' answers side by side, and which parameters they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from wwys.base.errors import InputError
from wwys.base.text import listing, match_key, quoted
from wwys.data import Responses
from wwys.measurement.calibration import Calibration
from wwys.numerics.arrays import Ints
from wwys.numerics.parameters import UNREACHED, Kind, Structure
from wwys.numerics.wordsticks import MISSING, one_hot

MIN_LINKS = 3  # phrases that a calibration must share with the data that extend it


@dataclass(frozen=True)
class Pool:
    """The natural vector begins with what a calibration stores, and ends with sigma."""

    answers: Ints  #: (respondents, items)
    structure: Structure
    names: list[str]  #: the phrases
    scales: list[tuple[str, ...]]
    slants: Ints  #: by phrase, where its slant is
    thresholds: dict[tuple[int, int], list[int]]  #: by phrase and scale, where they are
    phrase_of: Ints  #: by item
    means: Ints  #: (data sets, 2): where each one's trait means are
    stored: int  #: how many entries belong to phrases
    old: Ints  #: where the entries of the extended calibration are, but for its sigma
    notes: tuple[str, ...]


def make_pool(sets: Sequence[Responses], base: Calibration | None) -> Pool:
    """A phrase has one slant, and thresholds for each scale. Each data set has its own means."""
    names = {match_key(r.phrase): r.phrase for r in base.document.phrases} if base else {}
    scales = {
        tuple(map(match_key, scale)): scale for scale in (base.document.scales if base else ())
    }
    items = []  # data set, column, phrase, scale
    for number, responses in enumerate(sets):
        scales.setdefault(key := tuple(map(match_key, responses.scale)), responses.scale)
        for j in np.flatnonzero((responses.answers != MISSING).any(axis=0)).tolist():
            names.setdefault(match_key(responses.phrases[j]), responses.phrases[j])
            items.append((number, j, match_key(responses.phrases[j]), list(scales).index(key)))
    known = base.slots if base else {}
    asked = {(phrase, scale) for _, _, phrase, scale in items} | set(known)

    kinds: list[Kind] = []
    held: list[float] = []

    def new(kind: Kind, value: float = np.nan) -> int:
        kinds.append(kind)
        held.append(value)
        return len(held) - 1

    slants, thresholds, old = {}, {}, []
    for phrase in names:
        slants[phrase] = new("slant", base.slants.get(phrase, np.nan) if base else np.nan)
        old += [slants[phrase]] * bool(base and phrase in base.slants)
        for s, labels in enumerate(scales):
            if (phrase, s) in asked:
                fixed = (
                    base.natural[known[phrase, s][1:]] if base and (phrase, s) in known else None
                )
                values = np.full(len(labels) - 1, np.nan) if fixed is None else fixed
                thresholds[phrase, s] = [
                    new("later" if k else "first", v) for k, v in enumerate(values)
                ]
                old += thresholds[phrase, s] * (fixed is not None)
    stored = len(held)
    zero, filler = new("shear", 0), [new("first", value) for value in UNREACHED]
    # Old phrases fix the axes, so the new respondents' spread and correlation can be estimated.
    frame = [new("scale"), new("shear")] if base else [new("scale", 1), zero]
    origins, notes = _origins(sets, items, set(known))
    means = [
        [zero, zero] if i in origins else [new("mean_alpha"), new("mean_beta")]
        for i in range(len(sets))
    ]
    new("scale")

    points = max(len(responses.scale) for responses in sets)
    slots = np.array([[slants[p], *thresholds[p, s], *filler][:points] for _, _, p, s in items])
    frames = np.array([[*means[number], *frame] for number, *_ in items])
    starts = np.cumsum([0, *map(len, sets)])
    answers = np.full((starts[-1], len(items)), MISSING, dtype=np.int8)
    for item, (number, j, _, _) in enumerate(items):
        answers[starts[number] : starts[number + 1], item] = sets[number].answers[:, j]
    position = {phrase: i for i, phrase in enumerate(names)}
    pool = Pool(
        answers=answers,
        structure=Structure(kinds, np.array(held), slots, frames),
        names=list(names.values()),
        scales=list(scales.values()),
        slants=np.array(list(slants.values())),
        thresholds={(position[p], s): where for (p, s), where in thresholds.items()},
        phrase_of=np.array([position[phrase] for _, _, phrase, _ in items]),
        means=np.array(means),
        stored=stored,
        old=np.array(old, dtype=int),
        notes=notes,
    )
    _refuse_disconnected(pool, base)
    return pool


def _origins(
    sets: Sequence[Responses], items: list[tuple[int, int, str, int]], known: set[tuple[str, int]]
) -> tuple[set[int], tuple[str, ...]]:
    """The data sets whose means are zero: the first of each group that shares thresholds."""
    own = [known, *({(p, s) for i, _, p, s in items if i == n} for n in range(len(sets)))]
    _, piece = connected_components(np.array([[bool(a & b) for b in own] for a in own]))
    origins = {int(first) - 1 for first in np.unique(piece, return_index=True)[1]} - {-1}
    notes = tuple(
        f"{sets[i].name} shares no phrase with the rest on the same scale, so its respondents "
        "were taken to have the same trait means as the calibration's first sample."
        for i in sorted(origins)
        if i or known
    )
    return origins, notes


def _refuse_disconnected(pool: Pool, base: Calibration | None) -> None:
    used = np.unique(pool.phrase_of)
    asked = one_hot(np.minimum(pool.answers, 0), 1) @ np.equal.outer(pool.phrase_of, used)
    pieces, piece = connected_components(asked.T @ asked > 0)
    names, is_old = np.array(pool.names)[used], np.isin(pool.slants[used], pool.old)
    for apart in (piece == number for number in range(pieces)):
        if base and (is_old & apart).sum() < MIN_LINKS:
            raise InputError(
                f"{listing(names[apart & ~is_old])} must be asked together with at least "
                f"{MIN_LINKS} of the calibration's phrases to be put on its scale, and "
                f"{(is_old & apart).sum()} were. Add data that link them."
            )
        if not base and not apart[0]:
            raise InputError(
                f"Nobody answered {listing(names[apart])} together with {quoted(names[0])} or any "
                "phrase linked to it, so the two sets cannot be put on one scale. Calibrate them "
                "apart, or add data that link them."
            )
