"""Posterior draws as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wwys.base.errors import missing_extra

Arrays = dict[str, NDArray[Any]]

#: The sampler's statistics: Stan's column names, and ArviZ's.
STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


@dataclass(frozen=True)
class Draws:
    """Draws of each variable and sampler statistic, shaped (chains, draws, ...)."""

    variables: Arrays
    statistics: Arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.variables[name]

    @property
    def divergences(self) -> int:
        return int(self.statistics["diverging"].sum())

    def last(self) -> list[Arrays]:
        """Where each chain ended."""
        chains = range(len(self.statistics["lp"]))
        return [{name: v[chain, -1] for name, v in self.variables.items()} for chain in chains]

    def to_arviz(
        self,
        coords: Mapping[str, Sequence[Any]] | None = None,
        dims: Mapping[str, Sequence[str]] | None = None,
    ) -> Any:
        """The draws in ArviZ's container. Needs the ``arviz`` extra."""
        try:
            import arviz
        except ModuleNotFoundError:
            raise missing_extra("arviz", "arviz") from None
        statistics = self.statistics | {"diverging": self.statistics["diverging"].astype(bool)}
        groups = {"posterior": self.variables, "sample_stats": statistics}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups, coords=coords, dims=dims)
        return arviz.from_dict(groups, coords=coords, dims=dims)


def join(parts: Sequence[Draws]) -> Draws:
    """Consecutive stretches of the same chains, end to end."""

    def along(groups: list[Arrays]) -> Arrays:
        return {name: np.concatenate([g[name] for g in groups], axis=1) for name in groups[0]}

    return Draws(along([p.variables for p in parts]), along([p.statistics for p in parts]))
