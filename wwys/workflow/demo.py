"""A whole study on simulated people, so that the answer can be set beside the truth."""

import shutil
from dataclasses import dataclass

import pandas as pd

from wwys.base.files import PathLike
from wwys.base.resources import TEMPLATES
from wwys.base.spreadsheets import write_csv
from wwys.simulation.fielding import simulate
from wwys.study import load_study
from wwys.survey import build
from wwys.survey.building import SURVEY_FILES
from wwys.workflow.analysis import Analysis, analysis_outputs, analyze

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
    out: PathLike = "wwys-demo",
    *,
    overwrite: bool = False,
    method: str = "stan",
    engine: str = "auto",
    seed: int = 1,
) -> Demo:
    """Build a three-context survey, field it to simulated people and analyse it, all in ``out``.

    Without ``overwrite``, only wwys's own unchanged files are replaced.
    """
    template = TEMPLATES / "demo/study.yaml"
    fielded = ["study.yaml", "export.csv", *(f"survey/{name}" for name in SURVEY_FILES)]
    outputs = analysis_outputs(
        out, load_study(template), None, [template], overwrite, "demo", fielded
    )
    outputs.check()
    with outputs.staged() as staged:
        folder = staged.folder
        study = load_study(shutil.copyfile(template, folder / "study.yaml"))
        (folder / "survey").mkdir()
        build(study).write(folder / "survey")
        simulation = simulate(study, RESPONDENTS, effects=PLANTED, seed=seed)
        write_csv(simulation.export, folder / "export.csv")
        analysis = analyze(study, folder / "export.csv", method=method, engine=engine, seed=seed)
        analysis.write(folder)
    latent = analysis.effects.query("estimator == 'latent' and subgroup == 'all'")
    planted = [PLANTED.get(f"{row.context}:{row.trait}", 0.0) for row in latent.itertuples()]
    columns = ["context", "trait", "planted", "estimate", "conf_low", "conf_high"]
    return Demo(analysis, latent.assign(planted=planted)[columns])
