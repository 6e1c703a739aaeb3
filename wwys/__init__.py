"""Design, field and analyse "What Would You Say?" survey experiments.

>>> import wwys
>>> analysis = wwys.analyze("study.yaml", "responses.csv", out="results")  # doctest: +SKIP
>>> analysis.effects  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wwys.base.errors import EngineError, FitError, InputError, WwysError
from wwys.base.version import __version__

# The rest loads on first use, so that importing wwys is quick.
_HOMES = {
    "wwys.study": ["Study", "load_study"],
    "wwys.data": ["Inspection", "Responses", "inspect", "read_responses"],
    "wwys.measurement": ["Calibration", "Scores", "calibrate", "load_calibration", "score"],
    "wwys.workflow.analysis": ["Analysis", "analyze"],
    "wwys.workflow.demo": ["Demo", "demo"],
    "wwys.survey": ["BuiltSurvey", "build"],
    "wwys.simulation.fielding": ["Simulation", "simulate"],
    "wwys.workflow.checking": ["Check", "check"],
    "wwys.workflow.drafting": ["Draft", "init"],
    "wwys.planning.discovery": ["Discovery", "discover"],
    "wwys.planning.adding": ["add_phrases"],
    "wwys.planning.form": ["Form", "choose_form"],
    "wwys.planning.power": ["Power", "power"],
    "wwys.planning.pilot": ["Pilot", "size_pilot"],
    "wwys.planning.plan": ["plan"],
    "wwys.scaling.running": ["scale"],
    "wwys.scaling.result": ["Scaling"],
    "wwys.scaling.comparison": ["Comparison", "compare"],
}

if TYPE_CHECKING:
    from wwys import stan as stan
    from wwys.data import Inspection as Inspection
    from wwys.data import Responses as Responses
    from wwys.data import inspect as inspect
    from wwys.data import read_responses as read_responses
    from wwys.measurement import Calibration as Calibration
    from wwys.measurement import Scores as Scores
    from wwys.measurement import calibrate as calibrate
    from wwys.measurement import load_calibration as load_calibration
    from wwys.measurement import score as score
    from wwys.planning.adding import add_phrases as add_phrases
    from wwys.planning.discovery import Discovery as Discovery
    from wwys.planning.discovery import discover as discover
    from wwys.planning.form import Form as Form
    from wwys.planning.form import choose_form as choose_form
    from wwys.planning.pilot import Pilot as Pilot
    from wwys.planning.pilot import size_pilot as size_pilot
    from wwys.planning.plan import plan as plan
    from wwys.planning.power import Power as Power
    from wwys.planning.power import power as power
    from wwys.scaling.comparison import Comparison as Comparison
    from wwys.scaling.comparison import compare as compare
    from wwys.scaling.result import Scaling as Scaling
    from wwys.scaling.running import scale as scale
    from wwys.simulation.fielding import Simulation as Simulation
    from wwys.simulation.fielding import simulate as simulate
    from wwys.study import Study as Study
    from wwys.study import load_study as load_study
    from wwys.survey import BuiltSurvey as BuiltSurvey
    from wwys.survey import build as build
    from wwys.workflow.analysis import Analysis as Analysis
    from wwys.workflow.analysis import analyze as analyze
    from wwys.workflow.checking import Check as Check
    from wwys.workflow.checking import check as check
    from wwys.workflow.demo import Demo as Demo
    from wwys.workflow.demo import demo as demo
    from wwys.workflow.drafting import Draft as Draft
    from wwys.workflow.drafting import init as init

__all__ = ["EngineError", "FitError", "InputError", "WwysError", "__version__"]
__all__ += [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    if name == "stan":
        return import_module("wwys.stan")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'wwys' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "stan"]
