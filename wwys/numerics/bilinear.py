"""The fast fit of the models in which author i meets item j at ``a_j + b_i + u_i * v_j``.

Outcomes are Bernoulli or Poisson, and each source has its own ``b``. The spatial model is one of
these: expanding ``-gamma * (u - phi)^2`` gives ``v = 2 * gamma * phi``, and leaves squares that
only bend the priors of the intercepts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from wwys.base.errors import FitError
from wwys.numerics.arrays import Floats, Ints, row_blocks

FLAT = 1e4  # a prior s.d. that says nothing


@dataclass
class Items:
    """One source's items, and the priors that go with it."""

    a: Floats
    v: Floats
    weights: Floats  #: of each item's likelihood
    poisson: bool = False
    gamma: float = 0.0
    u_precision: float = 1.0
    b_sd: float = 2.0
    a_mean: float = 0.0
    a_sd: float = 3.0
    v_mean: float = 0.0
    v_sd: float = 1.0
    covariance: Floats = field(default_factory=lambda: np.empty(0))  #: (items, 2, 2), of a and v


@dataclass
class People:
    u: Floats
    b: Floats  #: (authors, sources)
    covariance: Floats  #: (authors, 1 + sources, 1 + sources)


def _fitted(
    items: Items, u: Floats, b: Floats, rows: Ints
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Blocks of rows, with each cell's mean and variance."""
    kind: type[np.floating[Any]] = np.float64 if items.poisson else np.float32
    right = np.stack([items.a, np.ones(len(items.a)), items.v]).astype(kind)
    for block in row_blocks(len(rows), len(items.a), 2**16):
        who = rows[block]
        logits = np.column_stack([np.ones(len(who)), b[who], u[who]]).astype(kind) @ right
        if items.poisson:
            yield who, (mean := np.exp(logits.clip(None, 40))), mean
            continue
        mean = 1 / (1 + np.exp(-logits.clip(-30, 30)))
        yield who, mean, mean * (1 - mean)


def _damped(step: Floats, most: float = 1.0) -> Floats:
    return step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / most)


def step_people(
    outcomes: Sequence[sparse.csr_array],
    sources: Sequence[Items],
    people: People,
) -> float:
    """One Newton step for every author. Returns the largest, in standard errors."""
    u, size = people.u, 1 + len(sources)
    gradient, information = np.zeros((len(u), size)), np.zeros((len(u), size, size))
    gradient[:, 0], information[:, 0, 0] = -sources[0].u_precision * u, sources[0].u_precision
    for s, (y, items) in enumerate(zip(outcomes, sources, strict=True), start=1):
        powers = items.weights[:, None] * np.vander(items.v, 3, increasing=True)
        gradient[:, [s, 0]] += y @ powers[:, :2]
        for who, mean, variance in _fitted(
            items, u, people.b[:, s - 1], np.flatnonzero(np.diff(y.indptr))
        ):
            first, second = (
                mean @ powers[:, :2].astype(mean.dtype),
                variance @ powers.astype(mean.dtype),
            )
            gradient[who[:, None], [s, 0]] -= first
            information[who[:, None], [s, s, 0, 0], [s, 0, s, 0]] += second[:, [0, 1, 1, 2]]
        slope = np.zeros((len(u), size))
        slope[:, 0], slope[:, s] = 2 * items.gamma * u / items.b_sd, 1 / items.b_sd
        gradient -= slope * ((people.b[:, s - 1] + items.gamma * u**2) / items.b_sd)[:, None]
        information += slope[:, :, None] * slope[:, None]
        # The bend of that prior, without which the steps overshoot and circle the mode.
        off = np.maximum(people.b[:, s - 1] + items.gamma * u**2, 0)
        information[:, 0, 0] += 2 * items.gamma * off / items.b_sd**2
    people.covariance = np.linalg.inv(information).astype(float)
    step = np.einsum("nab,nb->na", people.covariance, gradient)
    moved = _damped(step, max(1, u.std() / 2))
    people.u, people.b = u + moved[:, 0], people.b + moved[:, 1:]
    return float(np.sqrt((step * gradient).sum(axis=1).max()))


def _step_items(y: sparse.csr_array, items: Items, people: People, s: int, blurred: bool) -> None:
    powers, first, second = (
        np.vander(people.u, 3, increasing=True),
        np.zeros((2, len(items.a))),
        np.zeros((3, len(items.a))),
    )
    spread = people.covariance[:, [[s + 1], [0]], [s + 1, 0]]
    smear = np.zeros((2, len(items.a)))
    for who, mean, variance in _fitted(
        items, people.u, people.b[:, s], np.flatnonzero(np.diff(y.indptr))
    ):
        first += powers[who, :2].T.astype(mean.dtype) @ mean
        second += powers[who].T.astype(mean.dtype) @ variance
        smear += spread[who, 1].T.astype(mean.dtype) @ variance
    gradient = (y.T @ powers[:, :2] - first.T) * items.weights[:, None]
    information = second.T[:, [[0, 1], [1, 2]]] * items.weights[:, None, None]
    if blurred:  # authors' positions are uncertain, and ignoring that would inflate every slope
        gradient[:, 1] -= (smear[0] + smear[1] * items.v) * items.weights
        information[:, 1, 1] += smear[1] * items.weights
    bend = 1 / (4 * items.gamma) if items.gamma else 0
    slope = np.column_stack([np.ones(len(items.a)), 2 * bend * items.v]) / items.a_sd
    gradient -= slope * ((items.a + bend * items.v**2 - items.a_mean) / items.a_sd)[:, None]
    gradient[:, 1] -= (items.v - items.v_mean) / items.v_sd**2
    information += slope[:, :, None] * slope[:, None] + np.diag([0, items.v_sd**-2])
    off = np.maximum(items.a + bend * items.v**2 - items.a_mean, 0)
    information[:, 1, 1] += 2 * bend * off / items.a_sd**2
    items.covariance = np.linalg.inv(information).astype(float)
    step = _damped(np.einsum("nab,nb->na", items.covariance, gradient) * [1, people.u.std()], 2) / [
        1,
        people.u.std(),
    ]
    items.a, items.v = items.a + step[:, 0], items.v + step[:, 1]


def move(sources: Sequence[Items], people: People, centre: float, scale: float) -> None:
    """Change the origin and unit of ``u``, leaving every cell's mean as it is."""
    people.u = (people.u - centre) / scale
    people.covariance[:, 0] /= scale
    people.covariance[:, :, 0] /= scale
    turn = np.array([[1, centre], [0, scale]])
    for items in sources:
        items.a, items.v, items.covariance = (
            items.a + centre * items.v,
            items.v * scale,
            turn @ items.covariance @ turn.T,
        )


def _learn_priors(y: sparse.csr_array, items: Items, people: People, s: int, spatial: bool) -> None:
    """Empirical Bayes, and the moves along which the likelihood is flat."""
    has, u = np.diff(y.indptr) > 0, people.u
    terms = np.column_stack([np.ones(len(u)), u, -(u**2)])[:, : 2 + spatial]
    level, tilt, *curve = np.linalg.lstsq(terms[has], people.b[has, s])[0]
    tilt = tilt if spatial else -items.v.mean()
    people.b[:, s] -= level + tilt * u
    items.a, items.v = items.a + level, items.v + tilt
    items.gamma = float(np.clip(curve[0], 0.02, 10)) if spatial else 0.0
    bend = 1 / (4 * items.gamma) if spatial else 0
    slope = np.column_stack([2 * items.gamma * u, np.ones(len(u))])[has]
    unsure = np.einsum(
        "na,nab,nb->n", slope, people.covariance[has][:, [[0], [s + 1]], [0, s + 1]], slope
    )
    items.b_sd = max(
        0.1, float(np.sqrt(np.mean((people.b[has, s] + items.gamma * u[has] ** 2) ** 2 + unsure)))
    )
    items.a_mean, items.v_mean = float(np.mean(items.a + bend * items.v**2)), float(items.v.mean())
    items.a_sd = float(
        np.sqrt(np.var(items.a + bend * items.v**2) + items.covariance[:, 0, 0].mean())
    )
    items.v_sd = max(0.02, float(np.sqrt(items.v.var() + items.covariance[:, 1, 1].mean())))


def fit_bilinear(
    outcomes: Sequence[sparse.csr_array],
    sources: Sequence[Items],
    start: Floats,
    spatial: bool = False,
) -> People:
    """Alternate between items and authors. ``sources`` are updated in place.

    A Poisson model keeps the priors that it is given, and is taken to its mode. The others learn
    theirs.
    """
    n, fixed = len(start), sources[0].poisson
    sizes = np.column_stack([y.sum(axis=1) for y in outcomes])
    means = np.average(sizes, axis=0, weights=sizes > 0)
    people = People(
        start.copy(),
        np.log(np.where(sizes > 0, sizes, means) / means),
        np.zeros((n, *[1 + len(sources)] * 2)),
    )
    for sweep in range(3000):
        before = people.u / people.u.std()
        for s, (y, items) in enumerate(zip(outcomes, sources, strict=True)):
            for _ in range(4 if sweep == 0 else 1):
                _step_items(y, items, people, s, not fixed)
        if fixed:  # the Lagrange multiplier that holds the authors to unit s.d.
            sources[0].u_precision = float(
                sources[0].v @ sources[0].v / sources[0].v_sd ** 2 / (n - 1)
            )
        step_people(outcomes, sources, people)
        if fixed:
            items, shift = sources[0], sources[0].v.mean()
            items.v, people.b[:, 0] = items.v - shift, people.b[:, 0] + shift * people.u
            scale = people.u.std(ddof=1)
        else:
            scale = np.sqrt(people.u.var() + people.covariance[:, 0, 0].mean())
        move(sources, people, people.u.mean(), scale)
        for s, (y, items) in enumerate(zip(outcomes, sources, strict=True) if not fixed else ()):
            _learn_priors(y, items, people, s, spatial)
        change = np.sqrt(np.mean((people.u / people.u.std() - before) ** 2))
        if not np.isfinite(change):
            break
        if sweep > 10 and change < ((1e-7 if n < 100 else 2e-5) if fixed else 1e-4):
            return people
    raise FitError("The fit did not settle. Try a higher --min-authors.")


def place_people(outcomes: Sequence[sparse.csr_array], sources: Sequence[Items]) -> People:
    """Stage two: each author's mode, with the items fixed."""
    n = outcomes[0].shape[0]
    expected = [
        np.exp(np.minimum(items.a, np.inf if items.poisson else 0)).sum() for items in sources
    ]
    sizes = np.column_stack([y.sum(axis=1) for y in outcomes])
    people = People(
        np.zeros(n), np.where(sizes > 0, np.log((sizes + 0.1) / expected), 0), np.empty(0)
    )
    for _ in range(200 * (n > 0)):
        if step_people(outcomes, sources, people) < 0.02:
            break
    return people


def robust_variance(
    outcomes: Sequence[sparse.csr_array], sources: Sequence[Items], people: People
) -> Floats:
    """Of ``u``: the model's, or the sandwich's where an author is noisier than it allows."""
    model = people.covariance[:, 0, 0]
    meat = sources[0].u_precision * model**2
    for s, (y, items) in enumerate(zip(outcomes, sources, strict=True)):
        for who, mean, _ in _fitted(
            items, people.u, people.b[:, s], np.flatnonzero(np.diff(y.indptr))
        ):
            first, second, third = (
                (y[who] - mean) ** 2 @ (items.weights[:, None] ** 2 * np.vander(items.v, 3))
            ).T
            uu, ub = people.covariance[who, 0, 0], people.covariance[who, 0, s + 1]
            meat[who] += uu**2 * first + 2 * uu * ub * second + ub**2 * third
    return np.maximum(model, meat)


def dispersion(y: sparse.csr_array, items: Items, positions: Floats) -> Floats:
    """How much noisier than Poisson each item is, given rough positions; and at least 1."""
    sizes = y.sum(axis=1)
    people = People(positions, np.log(sizes / sizes.mean())[:, None], np.zeros((len(sizes), 2, 2)))
    for _ in range(8):
        _step_items(y, items, people, 0, False)
    squares, expected = np.zeros((2, len(items.a)))
    for who, mean, _ in _fitted(items, people.u, people.b[:, 0], np.arange(y.shape[0])):
        squares += ((y[who] - mean) ** 2).sum(axis=0)
        expected += mean.sum(axis=0)
    return np.maximum(squares / expected, 1)
