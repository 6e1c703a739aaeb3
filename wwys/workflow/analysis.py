"""The main job: from a study file and responses to effects and a report."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wwys import stan
from wwys.base.files import PathLike, check_folder, staged_folder
from wwys.base.progress import log
from wwys.base.spreadsheets import write_csv
from wwys.base.text import check_choice
from wwys.data import DataLike, read_responses
from wwys.effects.design import covariate_matrix, make_design
from wwys.effects.phrases import phrase_effects
from wwys.effects.results import Results
from wwys.effects.traits import trait_effects
from wwys.measurement import CalibrationLike, calibrate, load_calibration, score
from wwys.measurement.stage_two import SCORINGS
from wwys.report.findings import summary
from wwys.report.page import render_report
from wwys.study import StudyLike, load_study
from wwys.workflow.provenance import Stopwatch, describe_input, versions

TABLES = (
    "effects",
    "phrase_effects",
    "scores",
    "phrases",
    "exclusions",
    "quality",
    "unknown_phrases",
)


@dataclass(frozen=True, repr=False)
class Analysis(Results):
    """The results of :func:`analyze`. Printing it gives the findings in words."""

    def report(self) -> str:
        """The report, as self-contained HTML."""
        return render_report(self)

    def save(self, folder: PathLike) -> Path:
        """Write every table, the calibration, ``run.json`` and the report: all of them or none."""
        calibration_file = Path(folder).expanduser().resolve() / "calibration.json"
        # Writing a calibration over the file that it came from loses nothing.
        inputs = [path for path in self.scoring.inputs if path.resolve() != calibration_file]
        with staged_folder(folder, inputs) as staged:
            self.write(staged)
        return Path(folder)

    def write(self, folder: Path) -> None:
        """Like :meth:`save`, but straight into a folder that exists."""
        log.info("Writing the report.")
        for name in TABLES:
            if (table := getattr(self, name)) is not None:
                write_csv(table, folder / f"{name}.csv")
        for name, text in {
            "calibration.json": self.calibration.to_json(),
            "run.json": json.dumps(self.run, indent=2, ensure_ascii=False) + "\n",
            "report.html": self.report(),
        }.items():
            (folder / name).write_text(text, encoding="utf-8")

    def __repr__(self) -> str:
        return summary(self)


def analyze(
    study: StudyLike,
    data: DataLike,
    *,
    out: PathLike | None = None,
    calibration: CalibrationLike | None = None,
    method: str = "stan",
    scoring: str = "quadrature",
    engine: str = "auto",
    seed: int = 1,
) -> Analysis:
    """Estimate what each context did to lexical ideology, outspokenness and every phrase.

    Parameters
    ----------
    study
        A study file, or a mapping of the same keys.
    data
        A file or frame of responses.
    out
        A folder to save the results in.
    calibration
        A calibration or its file. Without one, the phrases are calibrated on ``data``, blind to
        context, by ``method``.
    method, engine, seed
        As in :func:`wwys.calibrate`.
    scoring
        As in :func:`wwys.score`.
    """
    check_choice(scoring, SCORINGS, "scoring")
    stan.check_seed(seed)
    if out is not None:
        check_folder(out)
    clock = Stopwatch()
    with clock.step("read"):
        study = load_study(study)
        given = None if calibration is None else load_calibration(calibration)
        responses = read_responses(study, data)
        design = make_design(study, responses)
        covariate_matrix(design.covariates, design.arms)  # refuses before the long step, not after
    with clock.step("calibrate"):
        fitted = given or calibrate(study, responses, method=method, engine=engine, seed=seed)
    with clock.step("score"):
        scores = score(study, responses, fitted, scoring=scoring, engine=engine, seed=seed)
    log.info("Estimating effects.")
    with clock.step("effects"):
        traits = trait_effects(design, responses, fitted, fitted.align(study, responses), scores)
        by_phrase = phrase_effects(design, responses)

    notes = (*responses.notes, *design.notes, *fitted.notes, *traits.notes)
    self_calibrated = fitted.was_fitted_to(responses)
    inputs = {
        "study": describe_input(study.path, _digest(study.model_dump_json())),
        "data": describe_input(responses.path, responses.fingerprint()),
    }
    if given:
        inputs["calibration"] = describe_input(given.path, _digest(given.to_json()))
    run = {
        "versions": versions(),
        **fitted.fit.model_dump(exclude={"wwys_version"}),
        "seed": seed,
        "scoring": scoring,
        "self_calibrated": self_calibrated,
        "inputs": inputs,
        "timings": clock.seconds,
        "notes": notes,
    }
    analysis = Analysis(
        study=study,
        calibration=fitted,
        scoring=scores,
        effects=traits.table,
        phrase_effects=by_phrase,
        exclusions=pd.concat([responses.exclusions, design.exclusions], ignore_index=True),
        quality=design.quality,
        unknown_phrases=responses.unknown_phrases,
        arm_sizes=pd.Series(np.bincount(design.arms, minlength=1), index=design.contexts),
        self_calibrated=self_calibrated,
        notes=notes,
        run=run,
    )
    if out is not None:
        analysis.save(out)
    return analysis


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
