"""Stage two: place each respondent, with the phrases held fixed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from wwys import stan
from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.progress import log, progress_bar
from wwys.base.spreadsheets import write_csv
from wwys.base.text import check_choice, counted
from wwys.data import DataLike, Responses, read_responses
from wwys.data.inclusion import SMALL_CONTEXT, Rules, left_out, marked
from wwys.measurement.inputs import files_of
from wwys.measurement.sampling import sample_respondents
from wwys.measurement.storage import CalibrationLike, calibration_for
from wwys.numerics.arrays import one_thread
from wwys.numerics.scoring import TraitPosteriors, reliability, score_respondents
from wwys.study import Study, StudyLike, load_study
from wwys.study.analysis import TRAITS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCORINGS = ("quadrature", "stan")


@dataclass(frozen=True, repr=False)
class Scores:
    """Each respondent's posterior mean and s.d. on both traits, in the calibration's units."""

    table: pd.DataFrame  #: what ``scores.csv`` holds
    exclusions: pd.DataFrame  #: the rows that could not be scored
    posteriors: TraitPosteriors
    inputs: tuple[Path, ...] = ()

    @property
    def reliability(self) -> pd.Series:
        """The share of each trait's variance that the scores carry."""
        return pd.Series(reliability(self.posteriors.mean, self.posteriors.sd), index=TRAITS)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the table as CSV. Without ``overwrite``, only wwys's own file is replaced."""
        outputs = Outputs.of_file("score", path, inputs=self.inputs, overwrite=overwrite)
        with outputs.staged() as staged:
            write_csv(self.table, staged.file)

    def plot(self) -> "Figure":
        """The respondent map: lexical ideology against outspokenness, by context."""
        from wwys.plots.respondents import respondent_map

        return respondent_map(self.table)

    def __repr__(self) -> str:
        return f"<Scores: {counted(len(self.table), 'respondent')}>"

    def _repr_html_(self) -> str:
        return self.table.to_html(index=False, float_format="{:.2f}".format, max_rows=12)


@one_thread
def score(
    study: StudyLike,
    data: DataLike,
    calibration: CalibrationLike | None = None,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    scoring: str = "quadrature",
    engine: str = "auto",
    seed: int = 1,
) -> Scores:
    """Score respondents against a calibration. No score depends on anyone else's answers.

    Parameters
    ----------
    calibration
        By default, the one that the study file names.
    out
        A CSV file to save the scores in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    scoring
        ``"quadrature"`` integrates each posterior exactly. ``"stan"`` samples it, as the paper
        does, with ``engine`` and ``seed``; that is far slower, and serves as a check.
    """
    check_choice(scoring, SCORINGS, "scoring")
    stan.check_seed(seed)
    check_overwrite(out, overwrite)
    study = load_study(study)
    if (calibration := calibration_for(study, calibration)) is None:
        raise InputError(
            "Scoring needs a calibration: give --calibration, or name one in the study file."
        )
    inputs = tuple(files_of([(study, data)]))
    if calibration.path:
        inputs += (calibration.path,)
    if out is not None:
        Outputs.of_file("score", out, inputs=inputs, overwrite=overwrite).check()
    responses, rules = _read(study, data)
    aligned = calibration.align(study, responses)
    with progress_bar("Scoring", len(responses), "respondents") as advance:
        arguments = (aligned.answers, aligned.phrases, aligned.sigma, advance)
        if scoring == "stan":
            posteriors = sample_respondents(*arguments, engine, seed)
        else:
            posteriors = score_respondents(*arguments)
    table = pd.DataFrame({"respondent": responses.ids, "context": responses.context})
    for i, trait in enumerate(TRAITS):
        table[trait], table[f"{trait}_sd"] = posteriors.mean[:, i], posteriors.sd[:, i]
    table["n_answered"] = responses.n_answered
    for flag, values in responses.roster.flags.items():
        table[re.sub(r"\W", "_", str(flag))] = values
    if rules is not None:
        table = marked(table, rules)
    scores = Scores(table, responses.exclusions, posteriors, inputs)
    if out is not None:
        scores.save(out, overwrite=overwrite)
    return scores


def _read(study: Study, data: DataLike) -> tuple[Responses, Rules | None]:
    """The responses, and who would be left out of the effects, if the data can tell.

    Scoring needs only the answers, so data without a context or a ``keep`` column will do.
    """
    without_handle = study.observed.model_copy(update={"handle": None})
    lean = study.model_copy(
        update={"analysis": study.analysis.inclusion_only(), "observed": without_handle}
    )
    try:
        responses = read_responses(lean, data)
    except InputError as error:
        responses = read_responses(study, data, for_effects=False)
        log.info("The scores do not say who counts toward the effects. %s", error)
        return responses, None
    rules = left_out([(lean, responses)], responses)
    del rules[SMALL_CONTEXT]  # no row may depend on who else is in the file
    return responses, rules
