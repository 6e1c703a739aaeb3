"""Both stages in Stan: the data that the programs take, and what comes back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wwys import stan
from wwys.base.progress import progress_bar
from wwys.base.resources import STAN
from wwys.numerics.arrays import Floats, Ints, row_blocks
from wwys.numerics.laplace import LaplaceFit
from wwys.numerics.parameters import Structure
from wwys.numerics.scoring import TraitPosteriors, score_respondents
from wwys.numerics.whitening import Whitening, whiten
from wwys.numerics.wordsticks import one_hot

CHAINS = 4
RESPONDENTS_PER_RUN = 500  # in stage two, where respondents are independent


def answer_data(answers: Ints, points: int) -> dict[str, Any]:
    """The variables of ``stan/include/answers.stan``."""
    by_cell = one_hot(answers, points).tocsc()
    n, j = answers.shape
    return {"N": n, "J": j, "K": points, "first": by_cell.indptr + 1, "who": by_cell.indices + 1}


def calibration_data(answers: Ints, structure: Structure, whitening: Whitening) -> dict[str, Any]:
    """The data of ``stan/calibrate.stan``."""
    free = len(structure.estimated)
    return (
        answer_data(answers, structure.points)
        | vars(whitening)
        | {
            "P": free,
            "Q": len(structure.held),
            "held": np.nan_to_num(structure.held),
            "terms": np.where(structure.terms < 0, free, structure.terms) + 1,
            "estimated": structure.estimated + 1,
            "prior_sd": structure.prior_sd[structure.estimated],
            "slots": structure.slots.T + 1,
            "frames": structure.frames.T + 1,
            "logged": structure.logged,
            "R": whitening.alpha_follows.shape[1],
        }
    )


def sample_phrases(
    answers: Ints,
    structure: Structure,
    start: LaplaceFit,
    engine: str,
    seed: int,
    until: stan.Convergence,
) -> tuple[stan.Program, stan.Draws, stan.Diagnostics]:
    """Stage one by NUTS, giving draws of the natural vector's ``estimated`` entries."""
    whitening = whiten(answers, structure, start)
    program = stan.load(
        STAN / "calibrate.stan", calibration_data(answers, structure, whitening), engine
    )
    rng = np.random.default_rng(seed)
    sizes = {"z": len(whitening.mode), "u": len(answers), "v": len(answers)}
    inits = [{name: rng.normal(size=n) for name, n in sizes.items()} for _ in range(CHAINS)]

    def keep(draws: stan.Draws) -> dict[str, Floats]:
        natural = structure.to_natural(whitening.mode + draws["z"] @ whitening.root.T)
        return {"estimated": natural[..., structure.estimated]}

    with progress_bar("Calibrating", 2 * until.min_draws * CHAINS, "draws") as advance:
        return program, *stan.sample_until_converged(program, inits, keep, seed, until, advance)


def sample_respondents(
    answers: Ints,
    phrases: Floats,
    sigma: float,
    advance: Callable[[int], object],
    engine: str,
    seed: int,
) -> TraitPosteriors:
    """Stage two by NUTS, a few hundred respondents at a time."""
    rng = np.random.default_rng(seed)
    rough = score_respondents(answers, phrases, sigma)
    mean, sd, correlation = (
        np.empty_like(rough.mean),
        np.empty_like(rough.sd),
        np.empty(len(answers)),
    )
    for rows in row_blocks(len(answers), 1, RESPONDENTS_PER_RUN):
        data = answer_data(answers[rows], phrases.shape[1]) | {"phrases": phrases, "sigma": sigma}
        data["alpha_mean"], data["beta_mean"] = rough.mean[rows].T
        data["alpha_scale"], data["beta_scale"] = rough.sd[rows].T
        starts = [rng.normal(rough.mean[rows], rough.sd[rows]).T for _ in range(CHAINS)]
        draws, _ = stan.sample_until_converged(
            stan.load(STAN / "score.stan", data, engine),
            [{"alpha": alpha, "beta": beta} for alpha, beta in starts],
            lambda draws: draws.variables,
            int(rng.integers(2**31 - 1)),
            stan.Convergence(min_draws=1000),
        )
        traits = np.stack([draws["alpha"], draws["beta"]], axis=-1)
        mean[rows], sd[rows] = traits.mean(axis=(0, 1)), traits.std(axis=(0, 1))
        correlation[rows] = ((traits - mean[rows]) / sd[rows]).prod(axis=-1).mean(axis=(0, 1))
        advance(len(mean[rows]))
    return TraitPosteriors(mean, sd, correlation)
