"""NUTS for ``wordfish``, ``spatial`` and ``joint``, started from the fast fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wwys import stan
from wwys.base.progress import progress_bar
from wwys.base.resources import STAN
from wwys.numerics.arrays import Floats
from wwys.numerics.bilinear import Items, People
from wwys.scaling.options import Options

MAX_SAMPLED_CELLS = 200_000
CHAINS = 4
CONVERGED = stan.Convergence(min_ess=200, max_r_hat=1.02, min_draws=300)


@dataclass(frozen=True)
class Sampled:
    authors: pd.DataFrame
    items: pd.DataFrame
    parameters: pd.DataFrame
    note: str


def sample_positions(
    name: str,
    outcomes: Sequence[sparse.csr_array],
    sources: Sequence[Items],
    people: People,
    options: Options,
) -> Sampled:
    """Posterior means and s.d., with the authors standardised in each draw.

    ``sources`` take the means.
    """
    spatial, source = (
        name == "spatial",
        np.repeat(range(len(sources)), [len(own.a) for own in sources]),
    )
    present = np.column_stack([np.diff(y.indptr) > 0 for y in outcomes])
    units = _units(name, sources, people)
    data: dict[str, Any] = {
        "N": len(people.u),
        "J": len(source),
        "S": len(sources),
        "source": source + 1,
    }
    data["y"], data["weight"] = (
        sparse.hstack(outcomes).toarray(),
        present[:, source] * np.concatenate([own.weights for own in sources]),
    )
    for key, (centre, scale) in units.items():
        data[f"{key}_centre"], data[f"{key}_scale"] = centre, scale
    rng, member = np.random.default_rng(options.seed), np.eye(len(sources))[source]

    def keep(draws: stan.Draws) -> dict[str, Floats]:
        """Only what the likelihood identifies: origins and units are fixed draw by draw."""
        u, a, v = draws["u"], draws["a"], draws["v"]
        b = draws["b"].reshape(*u.shape[:2], len(sources), -1)
        centre, scale = u.mean(axis=-1, keepdims=True), u.std(axis=-1, keepdims=True, ddof=1)
        u, more = (u - centre) / scale, {}
        if spatial:
            v, more["gamma"] = (v - centre) / scale, np.exp(draws["prior"][..., 5:]) * scale**2
        else:
            a, v = a + centre * v, v * scale
            tilt = v @ member / member.sum(axis=0)
            v, b = v - tilt[..., source], b + tilt[..., None] * u[..., None, :]
        level = (b * present.T).sum(axis=-1) / present.sum(axis=0)
        return {"u": u, "a": a + level[..., source], "v": v, "b": b - level[..., None]} | more

    program = stan.load(STAN / f"{name}.stan", data, options.engine)
    inits = [
        {key: rng.normal(centre, scale / 2) for key, (centre, scale) in units.items()}
        for _ in range(CHAINS)
    ]
    with progress_bar("Sampling", CHAINS * CONVERGED.min_draws, "draws") as advance:
        draws, found = stan.sample_until_converged(
            program, inits, keep, options.seed, CONVERGED, advance
        )
    mean, sd = (
        {key: f(values, axis=(0, 1)) for key, values in draws.variables.items()}
        for f in (np.mean, np.std)
    )
    for s, own in enumerate(sources):
        own.a, own.v, own.gamma = (
            mean["a"][source == s],
            mean["v"][source == s],
            float(mean["gamma"][0]) if spatial else 0.0,
        )
        if spatial:
            own.a, own.v = own.a - own.gamma * own.v**2, 2 * own.gamma * own.v
    authors = {"estimate": mean["u"], "std_error": sd["u"]}
    for s in range(len(sources)):
        authors |= {f"activity_{s + 1}": mean["b"][s], f"activity_{s + 1}_sd": sd["b"][s]}
    rows = [("gamma", mean["gamma"][0], sd["gamma"][0])] if spatial else []
    rows += [
        ("min_ess_bulk", found.min_ess_bulk, np.nan),
        ("max_r_hat", found.max_r_hat, np.nan),
        ("divergences", draws.divergences, np.nan),
    ]
    return Sampled(
        pd.DataFrame(authors),
        pd.DataFrame(
            {
                "estimate": mean["v"],
                "std_error": sd["v"],
                "intercept": mean["a"],
                "intercept_sd": sd["a"],
            }
        ),
        pd.DataFrame(rows, columns=["parameter", "estimate", "std_error"]),
        f"{program.version}: lowest bulk ESS {found.min_ess_bulk:.0f}, highest R-hat "
        f"{found.max_r_hat:.3f}.",
    )


def _units(name: str, sources: Sequence[Items], people: People) -> dict[str, tuple[Floats, Floats]]:
    """Each parameter's rough centre and scale, as the Stan program names and orders them."""
    n, spread = len(people.u), np.sqrt(np.einsum("naa->an", people.covariance))
    a, v = (np.concatenate([getattr(own, key) for own in sources]) for key in "av")
    errors = np.sqrt(np.einsum("naa->an", np.concatenate([own.covariance for own in sources])))
    b, counts = people.b.T.ravel(), np.array([len(own.a) for own in sources])
    priors = np.array([[own.a_mean, *np.log([own.a_sd, own.b_sd, own.v_sd])] for own in sources]).T
    widths = np.array([np.exp(priors[1]), *np.full((3, len(sources)), 0.7)]) / np.sqrt(
        [counts, counts, np.full(len(sources), n), counts]
    )
    if name == "spatial":
        gamma = sources[0].gamma
        v, errors[1], b = v / (2 * gamma), errors[1] / (2 * gamma), b + gamma * people.u**2
        a, spread[1] = a + gamma * v**2, np.minimum(spread[1], sources[0].b_sd)
        priors[3] -= np.log(2 * gamma)
        priors, widths = (
            np.append(priors, [v.mean(), np.log(gamma)]),
            np.append(widths, [v.std() / np.sqrt(len(v)), 0.3 / np.sqrt(n)]),
        )
    units = {
        "u": (people.u, spread[0]),
        "b": (b, spread[1:].ravel()),
        "a": (a, errors[0]),
        "v": (v, errors[1]),
    }
    return units if name == "wordfish" else units | {"prior": (priors.ravel(), widths.ravel())}
