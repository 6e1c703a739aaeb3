"""A whole study on simulated people, so that the answer can be set beside the truth."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import staged_folder
from wwys.base.resources import TEMPLATES
from wwys.simulation.fielding import simulate
from wwys.study import load_study
from wwys.survey import build
from wwys.workflow.analysis import Analysis, analyze, earlier_results

RESPONDENTS = 1000
PLANTED = {"stranger:outspokenness": -0.8, "liberal:lexical_ideology": -0.35}


@dataclass(frozen=True, repr=False)
class Demo:
    analysis: Analysis
    recovery: pd.DataFrame  #: the latent estimates, with a column of the ``planted`` effects

    def __repr__(self) -> str:
        table = self.recovery.to_string(index=False, float_format="{:.2f}".format)
        return f"{self.analysis}\n\nPlanted and estimated effects, in model units:\n{table}"


def demo(
    out: PathLike = "wwys-demo", *, method: str = "stan", engine: str = "auto", seed: int = 1
) -> Demo:
    """Build a three-context survey, field it to simulated people and analyse it, all in ``out``."""
    mine = Path(out).expanduser() / "study.yaml"
    if mine.is_file() and mine.read_bytes() != (TEMPLATES / "demo/study.yaml").read_bytes():
        raise InputError(f"{mine} is not the demo's own, and would be lost. Give another folder.")
    with staged_folder(out, outdated=earlier_results(out)) as folder:
        study = load_study(shutil.copyfile(TEMPLATES / "demo/study.yaml", folder / "study.yaml"))
        (folder / "survey").mkdir()
        build(study).write(folder / "survey")
        simulate(study, RESPONDENTS, out=folder / "export.csv", effects=PLANTED, seed=seed)
        analysis = analyze(study, folder / "export.csv", method=method, engine=engine, seed=seed)
        analysis.write(folder)
    latent = analysis.effects.query("estimator == 'latent' and subgroup == 'all'")
    planted = [PLANTED.get(f"{row.context}:{row.trait}", 0.0) for row in latent.itertuples()]
    columns = ["context", "trait", "planted", "estimate", "conf_low", "conf_high"]
    return Demo(analysis, latent.assign(planted=planted)[columns])
