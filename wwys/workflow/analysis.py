"""The main job: from a study file and responses to effects and a report."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import escape

from wwys import stan
from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite, full_path, restore_folder
from wwys.base.progress import log
from wwys.base.spreadsheets import write_csv
from wwys.base.text import check_choice, match_key, quoted
from wwys.data import DataLike, Responses, read_responses
from wwys.data.inclusion import marked
from wwys.effects.design import make_design
from wwys.effects.estimators import Latent
from wwys.effects.predictors import covariate_notes
from wwys.measurement import (
    Calibration,
    CalibrationLike,
    Scores,
    calibrate,
    load_calibration,
    score,
)
from wwys.measurement.inputs import files_of
from wwys.measurement.stage_two import SCORINGS
from wwys.measurement.storage import calibration_for
from wwys.numerics.scoring import TraitPosteriors
from wwys.planning.plan import departures, read_plan
from wwys.report.findings import summary
from wwys.report.page import methods_paragraph, render_report
from wwys.report.results import PROMISED, TABLES, Results
from wwys.report.tables import Display, displays
from wwys.report.threats import threats
from wwys.study import Study, StudyLike, load_study
from wwys.study.analysis import TRAITS
from wwys.workflow.estimation import estimate_everything
from wwys.workflow.observed import compare_observed, with_observed
from wwys.workflow.provenance import Stopwatch, describe_input, versions

# Every figure and display that an analysis may save, so that a clash is found before the work.
FIGURES = (
    *("effects", "subgroups", "respondents", "phrase", "slants", "sticks", "phrase_effects"),
    *("barbs", "ideology", "measures", "predictors", "observed"),
)
DISPLAYS = (
    *("effects", "hypotheses", "other_tests", "subgroups", "interactions", "spread", "balance"),
    *("bounds", "robustness", "reliability", "differential", "phrase_fit", "predictive"),
    *("correlations", "observed", "departures"),
    *(f"predictors_of_{trait}" for trait in TRAITS),
)
CALIBRATION_FILE = "calibration.json"


@dataclass(frozen=True, repr=False)
class Analysis(Results):
    """The results of :func:`analyze`. Printing it gives the findings in words."""

    @property
    def tables(self) -> dict[str, Display]:
        """Tables for a paper, by name. Each has ``to_latex()`` and ``to_markdown()``."""
        return displays(self)

    @property
    def methods(self) -> str:
        """A methods paragraph, filled in from this run."""
        return methods_paragraph(self)

    def report(self, figures: Path | None = None) -> str:
        """The report, as self-contained HTML. Its ``figures`` can be saved in a folder too."""
        from wwys.plots.saving import publish

        drawn = self.figures().items()
        return render_report(
            self, {name: publish(draw(), figures and figures / name) for name, draw in drawn}
        )

    def save(self, folder: PathLike, *, overwrite: bool = False) -> Path:
        """Write the tables, figures, calibration, ``run.json`` and report: all, or none.

        Returns the folder. Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        outputs = analysis_outputs(
            folder, self.study, self.calibration, self.scoring.inputs, overwrite
        )
        with outputs.staged() as staged:
            self.write(staged.folder)
            if _came_from(folder, self.calibration):
                (staged.folder / CALIBRATION_FILE).unlink()
        return Path(folder)

    def write(self, folder: Path) -> None:
        """Like :meth:`save`, but straight into an empty folder."""
        log.info("Writing the report.")
        for name in TABLES:
            if (table := getattr(self, name)) is not None and (len(table) or name in PROMISED):
                write_csv(table, folder / f"{name}.csv")
        for name in ("figures", "tables"):
            (folder / name).mkdir()
        texts = {
            CALIBRATION_FILE: self.calibration.to_json(),
            "methods.txt": self.methods + "\n",
            "report.html": self.report(folder / "figures"),
        }
        for name, display in self.tables.items():
            texts |= {
                f"tables/{name}.md": display.to_markdown(),
                f"tables/{name}.tex": display.to_latex(),
            }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
        files = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
        record = json.dumps(self.run | {"files": files}, indent=2, ensure_ascii=False)
        (folder / "run.json").write_text(record + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return summary(self)

    def _repr_html_(self) -> str:
        """The report, in a frame so that its styles leave the notebook's alone."""
        style, page = "width: 100%; height: 44rem; border: 0", escape(self.report())
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{page}"></iframe>'


def analysis_outputs(
    folder: PathLike,
    study: Study,
    calibration: Calibration | None,
    inputs: Iterable[Path | None],
    overwrite: bool,
    command: str = "analyze",
    others: Sequence[str] = (),
) -> Outputs:
    """Every file that an analysis of ``study`` may write in ``folder``."""
    observed = study.observed
    is_possible = {
        "hypotheses": bool(study.analysis.hypotheses),
        "departures": bool(study.plan),
        "observed": bool(observed.posts or observed.follows),
    }
    optional = [
        *(f"{name}.csv" for name in TABLES),
        *(f"figures/{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")),
        *(f"tables/{name}.{kind}" for name in DISPLAYS for kind in ("md", "tex")),
    ]
    names = ["run.json", "report.html", "methods.txt"]
    if not _came_from(folder, calibration):
        names.append(CALIBRATION_FILE)
    names += [name for name in optional if is_possible.get(Path(name).stem, True)]
    named_in_study = [study.plan, observed.fit, *observed.posts, *observed.follows]
    return Outputs.of_folder(
        command,
        folder,
        names,
        others=others,
        earlier=optional,
        inputs=[*inputs, *(study.beside(path) for path in named_in_study if path)],
        overwrite=overwrite,
    )


def _came_from(folder: PathLike, calibration: Calibration | None) -> bool:
    """Whether the folder's own calibration file is the one in use, and so stays as it is."""
    if calibration is None or calibration.path is None:
        return False
    file = full_path(folder) / CALIBRATION_FILE
    with suppress(OSError, InputError):
        is_source = file.samefile(calibration.path)
        return is_source and load_calibration(file).document == calibration.document
    return False


def analyze(
    study: StudyLike,
    data: DataLike,
    *,
    others: Sequence[tuple[StudyLike, DataLike]] = (),
    out: PathLike | None = None,
    overwrite: bool = False,
    calibration: CalibrationLike | None = None,
    posts: Sequence[PathLike] = (),
    follows: Sequence[PathLike] = (),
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
    others
        More experiments with the same control, as (study, data) pairs. Each study is a block. The
        first study's ``analysis`` applies to all, but for each one's own ``keep`` and ``drop``.
    out
        A folder to save the results in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    calibration
        A calibration or its file. Without one here or in the study file, the phrases are calibrated
        on ``data``, blind to context, by ``method``.
    posts, follows
        Files of the respondents' own, in place of those under ``observed`` in the study file.
    method, engine, seed
        As in :func:`wwys.calibrate`.
    scoring
        As in :func:`wwys.score`.
    """
    check_choice(scoring, SCORINGS, "scoring")
    stan.check_seed(seed)
    check_overwrite(out, overwrite)
    if out is not None:
        restore_folder(out)  # the calibration to use may be among its files
    clock = Stopwatch()
    with clock.step("read"):
        study = load_study(study)
        study = with_observed(study, posts, follows)
        given = calibration_for(study, calibration)
        plan = read_plan(study.beside(study.plan)) if study.plan else None
        pairs = [(study, data), *((_beside(study, load_study(s)), d) for s, d in others)]
        if out is not None:
            files = [*files_of(pairs), given.path if given else None]
            analysis_outputs(out, study, given, files, overwrite).check()
        experiments = [(s, read_responses(s, d)) for s, d in pairs]
        sets = [responses for _, responses in experiments]
        if len({responses.fingerprint() for responses in sets}) < len(sets):
            raise InputError("Two of the experiments hold the same answers. Give each one once.")
        design = make_design(experiments)
        notes = [*design.responses.notes, *design.notes, *covariate_notes(design)]
    with clock.step("calibrate"):
        fitted = given or calibrate(
            study, sets[0], others=experiments[1:], method=method, engine=engine, seed=seed
        )
    with clock.step("score"):
        parts = [
            score(*pair, fitted, scoring=scoring, engine=engine, seed=seed) for pair in experiments
        ]
        scores = _joined(parts, design.responses)
        scores = replace(scores, table=marked(scores.table, design.rules))
    log.info("Estimating effects.")
    with clock.step("effects"):
        latent = Latent(design, scores.posteriors, fitted.align(study, design.responses))
        notes += fitted.notes
        comparison = compare_observed(study, sets[0], parts[0], seed, notes)
        tables = estimate_everything(latent, seed, notes)

    inputs = {}
    for number, (each, responses) in enumerate(experiments, start=1):
        suffix = f"_{number}" if number > 1 else ""
        inputs[f"study{suffix}"] = describe_input(each.path, _digest(each.model_dump_json()))
        inputs[f"data{suffix}"] = describe_input(responses.path, responses.fingerprint())
    if given:
        inputs["calibration"] = describe_input(given.path, _digest(given.to_json()))
    self_calibrated = any(fitted.was_fitted_to(responses) for responses in sets)
    run = {
        "versions": versions(),
        **fitted.fit.model_dump(exclude={"wwys_version"}),
        "seed": seed,
        "scoring": scoring,
        "self_calibrated": self_calibrated,
        "inputs": inputs,
        "timings": clock.seconds,
    }
    analysis = Analysis(
        design=design,
        calibration=fitted.on_scale(study.scale),
        aligned=latent.aligned,
        scoring=scores,
        self_calibrated=self_calibrated,
        notes=(),
        comparison=comparison,
        departures=plan and departures(plan, study, given, len(design.rows)),
        run=run,
        **tables,
    )
    run["notes"] = remarks = tuple(dict.fromkeys([*threats(analysis), *notes]))
    analysis = replace(analysis, notes=remarks)
    if out is not None:
        analysis.save(out, overwrite=overwrite)
    return analysis


def _beside(first: Study, other: Study) -> Study:
    """``other``, as it is analysed together with ``first``."""
    if match_key(other.control) != match_key(first.control):
        raise InputError(
            f"Experiments are joined through their control, but {first.source} has "
            f"{quoted(first.control)} and {other.source} has {quoted(other.control)}. If they are "
            "the same context, give them one name."
        )
    own = other.analysis.model_dump(include={"keep", "drop", "speeder_seconds"})
    return other.model_copy(update={"analysis": first.analysis.model_copy(update=own)})


def _joined(parts: list[Scores], responses: Responses) -> Scores:
    if len(parts) == 1:
        return parts[0]
    table = pd.concat([part.table for part in parts], ignore_index=True).assign(
        context=responses.context
    )
    table.insert(0, "study", responses.study)
    moments = zip(*(vars(part.posteriors).values() for part in parts), strict=True)
    inputs = tuple(path for part in parts for path in part.inputs)
    return Scores(
        table, responses.exclusions, TraitPosteriors(*map(np.concatenate, moments)), inputs
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
