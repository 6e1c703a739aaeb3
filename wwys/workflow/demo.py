"""A whole study on simulated people, so that the answer can be set beside the truth."""

import shutil
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.files import PathLike, staged_folder
from wwys.base.resources import TEMPLATES
from wwys.base.spreadsheets import write_csv
from wwys.measurement.storage import BANK, load_calibration
from wwys.simulation.truth import Truth, draw_responses
from wwys.study import load_study
from wwys.study.schema import TRAITS
from wwys.workflow.analysis import Analysis, analyze

RESPONDENTS = 900
PLANTED = {"friend": (0.0, 0.0), "stranger": (0.0, -0.8), "liberal": (-0.35, 0.0)}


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
    """Simulate a three-context study, analyse it, and write all its files to ``out``."""
    with staged_folder(out) as folder:
        study = load_study(shutil.copyfile(TEMPLATES / "demo/study.yaml", folder / "study.yaml"))
        bank = load_calibration(BANK)
        phrases = bank.parameters[[bank.names.index(name) for name in study.phrases.all]]
        truth = Truth(phrases, bank.outspokenness_sd, np.array(list(PLANTED.values())))
        responses = draw_responses(study, truth, RESPONDENTS, np.random.default_rng(seed))
        write_csv(responses.to_frame(), folder / "responses.csv")
        analysis = analyze(study, folder / "responses.csv", method=method, engine=engine, seed=seed)
        analysis.write(folder)
    latent = analysis.effects.query("estimator == 'latent'")
    planted = [PLANTED[row.context][TRAITS.index(row.trait)] for row in latent.itertuples()]
    columns = ["context", "trait", "planted", "estimate", "conf_low", "conf_high"]
    return Demo(analysis, latent.assign(planted=planted)[columns])
