"""Sampling that goes on until the chains have converged, or fails plainly."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wwys.base.errors import FitError
from wwys.base.progress import log
from wwys.stan.draws import Arrays, Draws, join
from wwys.stan.interface import MAX_SEED, Program, Settings, Values

VALUES_PER_STRETCH = 5_000_000  # held in memory at once
CAREFUL_ACCEPT = 0.97


@dataclass(frozen=True)
class Convergence:
    """When to stop. The defaults follow Vehtari and others (2021). Draws are for each chain."""

    min_ess: float = 400
    max_r_hat: float = 1.01
    max_divergent_share: float = 0.01
    min_draws: int = 400
    max_draws: int = 10_000


@dataclass(frozen=True)
class Diagnostics:
    """Bulk effective sample size and rank-normalised split R-hat, shaped like each variable."""

    ess_bulk: Arrays
    r_hat: Arrays

    @property
    def min_ess_bulk(self) -> float:
        return float(np.min([values.min() for values in self.ess_bulk.values()]))

    @property
    def max_r_hat(self) -> float:
        return float(np.max([values.max() for values in self.r_hat.values()]))


def diagnose(draws: Draws) -> Diagnostics:
    """ESS and R-hat of every variable."""
    from arviz_stats.base import array_stats

    def each(statistic: Callable[..., NDArray[Any]]) -> Arrays:
        return {
            name: np.asarray(statistic(values, chain_axis=0, draw_axis=1))
            for name, values in draws.variables.items()
        }

    return Diagnostics(each(array_stats.ess), each(array_stats.rhat))


def sample_until_converged(
    program: Program,
    inits: Sequence[Values],
    keep: Callable[[Draws], Arrays],
    seed: int,
    until: Convergence,
    advance: Callable[[int], object] = int,
) -> tuple[Draws, Diagnostics]:
    """Sample a whitened program in stretches, until all that ``keep`` returns has converged.

    The program's parameters must be roughly standard normal, and ``inits`` (one for each chain)
    draws from about there, so that warm-up has only a step size to find. The first attempt stops
    trajectories at half an orbit of that normal, past which they only swing back. If it diverges
    or is slow to converge, a second starts afresh with small steps and no such cap.
    ``advance`` is told of each stretch's draws.
    """
    seeds = iter(np.random.default_rng(seed).integers(MAX_SEED, size=2 * until.max_draws).tolist())
    for careful in (False, True):
        limit = until.max_draws if careful else min(until.max_draws, 5 * until.min_draws)
        parts: list[Draws] = []
        length, next_check = 0, min(until.min_draws, limit)
        for stretch in _stretches(program, inits, seeds, careful):
            parts.append(Draws(keep(stretch), stretch.statistics))
            length += stretch.statistics["lp"].shape[1]
            advance(stretch.statistics["lp"].size)
            if stretch.divergences and not careful:
                break
            if length < next_check:
                continue
            draws = join(parts)
            found = diagnose(draws)
            problems = _problems(draws, found, until)
            if not problems:
                return draws, found
            if length >= limit:
                break
            next_check = min(int(1.1 * length), limit)
        if not careful:
            log.info("The sampler met a hard posterior. Starting again with smaller steps.")
    raise FitError(
        f"Stan did not converge in {length:,} draws a chain: {'; '.join(problems)}. Nothing is "
        "reported from such a run. Too few respondents for the number of phrases is the usual "
        "cause: collect more, or use a calibration from a larger study."
    )


def _problems(draws: Draws, found: Diagnostics, until: Convergence) -> list[str]:
    """What stands in the way of stopping. The comparisons are written so that NaN fails."""
    share = draws.statistics["diverging"].mean()
    checks = {
        f"the lowest bulk ESS is {found.min_ess_bulk:.0f}, under {until.min_ess:g}": (
            found.min_ess_bulk >= until.min_ess
        ),
        f"the highest R-hat is {found.max_r_hat:.3f}, over {until.max_r_hat:g}": (
            found.max_r_hat <= until.max_r_hat
        ),
        f"{share:.1%} of transitions diverged": share <= until.max_divergent_share,
    }
    return [problem for problem, passed in checks.items() if not passed]


def _stretches(
    program: Program, inits: Sequence[Values], seeds: Iterator[int], careful: bool
) -> Iterator[Draws]:
    """Warm up, then continue the same chains for as long as the caller asks."""
    size = sum(np.size(value) for value in inits[0].values())
    settings = Settings(
        seed=next(seeds),
        chains=len(inits),
        warmup=150 if careful else 30,
        draws=1,
        target_accept=CAREFUL_ACCEPT if careful else 0.7,
        max_depth=10 if careful else 7,
        metric="unit_e",
        step_size=size**-0.25,
        inits=inits,
    )
    draws = program.sample(settings)
    step = float(np.median(draws.statistics["step_size"]))
    settings = replace(
        settings,
        warmup=0,
        draws=int(np.clip(VALUES_PER_STRETCH // (size * len(inits)), 5, 100)),
        step_size=step,
        max_depth=10 if careful else int(np.clip(np.ceil(np.log2(2.4 / step + 1)), 3, 10)),
    )
    while True:
        draws = program.sample(replace(settings, seed=next(seeds), inits=draws.last()))
        yield draws
