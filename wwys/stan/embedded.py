"""The embedded engine: stanli, which interprets Stan and needs no compiler."""

import numpy as np
import stanli

from wwys.base.errors import EngineError
from wwys.stan.draws import STATISTICS, Draws
from wwys.stan.interface import Settings, Values


class EmbeddedProgram:
    engine = "embedded"
    version = f"stanli {stanli.__version__}"

    def __init__(self, name: str, source: str, data: Values) -> None:
        self._name = name
        try:
            self._model = stanli.Model(stan_code=source, data=dict(data))
        except RuntimeError as error:
            raise EngineError(f"Stan could not load {name}:\n{error}") from None

    def sample(self, settings: Settings) -> Draws:
        try:
            fit = self._model.sample(
                seed=settings.seed,
                chains=settings.chains,
                warmup=settings.warmup,
                samples=settings.draws,
                delta=settings.target_accept,
                max_depth=settings.max_depth,
                metric=settings.metric,
                step_size=settings.step_size,
                adapt_engaged=settings.warmup > 0,
                inits=[*map(self._unconstrained, settings.inits)] if settings.inits else None,
                refresh=0,
            )
        except (RuntimeError, ValueError) as error:
            raise EngineError(f"Stan could not sample {self._name}:\n{error}") from None
        return Draws(
            {name: fit.draws(name) for name in fit.variables},
            {ours: fit[stan].reshape(settings.chains, -1) for stan, ours in STATISTICS.items()},
        )

    def _unconstrained(self, values: Values) -> object:
        # stanli refuses names that are not parameters, and wants the first index fastest.
        names = {column.partition("[")[0] for column in self._model.constrained_names}
        given = {name: np.asarray(value) for name, value in values.items() if name in names}
        flat = {name: v.ravel(order="F") if v.ndim else v for name, v in given.items()}
        return self._model.unconstrain(flat)
