"""The one place that talks to Stan: the same programs through CmdStan or the embedded engine.

>>> from wwys import stan
>>> draws = stan.sample("model.stan", {"N": 3, "y": [0.1, 0.5, 0.3]}, seed=1)  # doctest: +SKIP
>>> draws["mu"].shape  # doctest: +SKIP
(4, 1000)
"""

from wwys.stan.convergence import Convergence, Diagnostics, diagnose, sample_until_converged
from wwys.stan.draws import Draws
from wwys.stan.engines import ENGINES, choose_engine, load, sample
from wwys.stan.interface import Program, Settings, check_seed

__all__ = [
    "ENGINES",
    "Convergence",
    "Diagnostics",
    "Draws",
    "Program",
    "Settings",
    "check_seed",
    "choose_engine",
    "diagnose",
    "load",
    "sample",
    "sample_until_converged",
]
