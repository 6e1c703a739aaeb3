"""``simulate``: field the study's own survey to simulated people."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from wwys import stan
from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.spreadsheets import write_csv
from wwys.base.text import counted
from wwys.measurement import CalibrationLike, load_calibration
from wwys.measurement.storage import BANK, calibration_for
from wwys.numerics.arrays import Ints
from wwys.simulation.export import HEADER_ROWS, export_table, recorded_within
from wwys.simulation.people import People
from wwys.simulation.phrases import true_phrases
from wwys.simulation.settings import Effects, Rates, check_rate, dropout_rates, effect_table
from wwys.simulation.truth import Truth
from wwys.simulation.walking import Walk
from wwys.study import StudyLike, load_study
from wwys.study.analysis import TRAITS
from wwys.survey import build

MAX_CELLS = 10**8  # respondents times phrases
DROPOUT = 0.03
DONT_KNOW = 0.03
STRAY = 0.004  # the share of rows that are previews; likewise spam, and repeat visits


@dataclass(frozen=True, repr=False)
class Simulation:
    export: pd.DataFrame  #: with Qualtrics's two further header rows on top; any reader takes it
    truth: pd.DataFrame  #: each ``respondent``'s traits, under the context that they got
    answers: Ints  #: what each said: scale positions from 0, or -1
    notes: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the export as CSV. Without ``overwrite``, only wwys's own file is replaced."""
        with _outputs(path, self.inputs, overwrite).staged() as staged:
            write_csv(self.export, staged.file)

    def __repr__(self) -> str:
        return f"<Simulation: {counted(len(self.truth), 'response')}>"


def simulate(
    study: StudyLike,
    n: int,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    effects: Effects = (),
    calibration: CalibrationLike | None = None,
    dropout: Rates = DROPOUT,
    skip: float = 0.01,
    dont_know: float | None = None,
    numeric: bool = False,
    export_after: float | None = None,
    seed: int = 1,
) -> Simulation:
    """Make an export by walking the study's QSF with ``n`` simulated visitors.

    As in a real export, a few rows are previews, spam, refusals, screen-outs and repeat visits.

    Parameters
    ----------
    out
        A CSV file to save the export in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    effects
        Such as ``{"stranger:outspokenness": -0.5}``, in model units. Leave the context out to
        give every context but the control the effect.
    calibration
        The true phrases. By default, the study file's calibration or else the bank.
    dropout
        The share who leave on seeing the phrases: one number, or one for each context.
    skip, dont_know
        The chance of skipping a question, and of not knowing a phrase. The second is for a
        survey that offers that answer, and is 0.03 by default.
    numeric
        Export numbers in place of choice text.
    export_after
        Export this many hours after fielding ends. Drop-outs whose responses have not expired by
        then are absent, as in Qualtrics. By default all have expired, and there are ``n`` rows.
    """
    study = load_study(study)
    source = calibration_for(study, calibration) or load_calibration(BANK)
    stan.check_seed(seed)
    if not 1 <= n <= (most := min(10**6, MAX_CELLS // len(study.phrases.all))):
        raise InputError(f"n must be from 1 to {most:,}, not {n:,}.")
    if dont_know and not study.survey.dont_know:
        raise InputError(
            f'The survey of {study.source} does not offer "don\'t know", so --dont-know has no '
            "use. Set survey.dont_know to true, or leave the option out."
        )
    if export_after is not None and not export_after >= 0:
        raise InputError(f"--export-after is a number of hours, 0 or more: not {export_after:g}.")
    dont_know = DONT_KNOW if dont_know is None else dont_know
    inputs = tuple(path for path in (study.path, source.path) if path)
    check_overwrite(out, overwrite)
    if out is not None:
        _outputs(out, inputs, overwrite).check()
    phrases, notes = true_phrases(study, source)
    truth = Truth(phrases, source.outspokenness_sd, effect_table(study, effects))
    rates = check_rate(skip, "skip rate"), check_rate(dont_know, "rate of not knowing")
    built, rng = build(study), np.random.default_rng(seed)
    qsf, notes = built.qsf, notes + [note for note in built.notes if "does not ask" in note]
    people = People(study, truth, n, rng, *rates, dropout_rates(study, dropout, DROPOUT))
    status = np.where(rng.random(n) < STRAY, 8, 0)
    status[: min(3, int(STRAY * n))] = 1
    link = {}
    if study.survey.panel.id:
        person = np.where(rng.random(n) < STRAY, rng.integers(n, size=n), np.arange(n))
        link[study.survey.panel.id] = np.char.add("panelist", person.astype(str)).astype(object)
    walk = Walk(qsf, n, rng, people.respond, people.leaves, link).run()
    export = export_table(qsf, walk, status, numeric, rng)
    traits = pd.DataFrame(people.traits, columns=TRAITS)
    traits.insert(0, "respondent", export["ResponseId"].to_numpy()[HEADER_ROWS:])
    simulation = Simulation(export, traits, people.answers, tuple(notes), inputs)
    if export_after is not None:
        simulation = _exported_early(simulation, export_after)
    if out is not None:
        simulation.save(out, overwrite=overwrite)
    return simulation


def _exported_early(whole: Simulation, hours: float) -> Simulation:
    recorded = recorded_within(whole.export, hours)
    if recorded.all():
        return whole
    with_headers = np.append([True] * HEADER_ROWS, recorded)
    note = f"The export lacks {counted(int((~recorded).sum()), 'drop-out')}, not yet recorded."
    return replace(
        whole,
        export=whole.export[with_headers].reset_index(drop=True),
        truth=whole.truth[recorded].reset_index(drop=True),
        answers=whole.answers[recorded],
        notes=(*whole.notes, note),
    )


def _outputs(path: PathLike, inputs: tuple[Path, ...], overwrite: bool) -> Outputs:
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"A simulated export is CSV, so {path} must end in .csv.")
    return Outputs.of_file("simulate", path, inputs=inputs, overwrite=overwrite)
