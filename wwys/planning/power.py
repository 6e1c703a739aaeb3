"""``power``: by simulating whole studies, and putting each through the real estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wwys import stan
from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.parallel import replicate
from wwys.base.spreadsheets import write_csv
from wwys.base.text import listing, match_key, quoted
from wwys.data.inclusion import MIN_ARM
from wwys.measurement import CalibrationLike, load_calibration
from wwys.measurement.lopsided import lopsided
from wwys.measurement.storage import BANK, calibration_for
from wwys.numerics.arrays import Floats
from wwys.planning.trial import Test, Trial, expected_side
from wwys.simulation.phrases import as_calibration, true_phrases
from wwys.simulation.settings import Effect, Effects, parse_effects, position_of
from wwys.simulation.truth import Truth
from wwys.study import Study, StudyLike, load_study
from wwys.study.analysis import Analysis
from wwys.study.survey import Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TARGET = 0.8
MAX_N = 100_000


@dataclass(frozen=True, repr=False)
class Power:
    table: pd.DataFrame
    notes: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    def plot(self) -> "Figure":
        """Power curves."""
        from wwys.plots.planning import power_curves

        return power_curves(self.table)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the table as CSV, and the curves beside it as PNG.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        with _outputs(path, self.inputs, overwrite).staged() as staged:
            write_csv(self.table, staged.file)
            self.plot().savefig(staged.beside(".png"))

    def __repr__(self) -> str:
        constant = [
            c for c in ("test", "subgroup", "phrases", "failed") if self.table[c].nunique() == 1
        ]
        table = self.table.drop(columns=constant).to_string(
            index=False, float_format="{:.3f}".format, na_rep=""
        )
        return "\n".join([table, *(f"Note: {note}" for note in self.notes)])


def power(
    study: StudyLike,
    n: int | Sequence[int],
    effects: Effects,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    calibration: CalibrationLike | None = None,
    lengths: Sequence[int] = (),
    phrase_tests: bool = False,
    recalibrate: bool = False,
    replications: int = 1000,
    seed: int = 1,
    scheduler: str | None = None,
) -> Power:
    """Estimate power, the smallest detectable effect and the sample needed, at 5% and 80%.

    Parameters
    ----------
    n
        Respondents who count toward effects, over all arms.
    effects
        Such as ``"stranger:outspokenness=-0.5"``, ``"lexical_ideology_spread=1.2"`` or
        ``"lexical_ideology@camp=liberal=0.3"``. Different effects act together. The same one
        given again, in another size, is simulated apart.
    out
        A CSV file to save the table in, beside its plot.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    calibration
        The true phrases, by default the study's calibration or the bank. Each study is analysed
        with it, unless ``recalibrate`` has each calibrate itself.
    lengths
        Numbers of phrases for each respondent, to compare by drawing more or fewer from the pool.
    phrase_tests
        Also give the share of phrases that pass their false discovery rate.
    """
    study, sizes = load_study(study), [int(size) for size in np.atleast_1d(n)]
    source = calibration_for(study, calibration) or load_calibration(BANK)
    inputs = tuple(path for path in (study.path, source.path) if path)
    stan.check_seed(seed)
    if not (parsed := parse_effects(study, effects)):
        raise InputError("Give at least one effect, such as --effect outspokenness=-0.5.")
    if (
        not (least := 2 * MIN_ARM * len(study.contexts)) <= min(sizes) <= max(sizes) <= MAX_N
        or not 2 <= replications <= MAX_N
    ):
        raise InputError(
            f"Each n must be from {least} to {MAX_N:,}, and replications from 2 to {MAX_N:,}."
        )
    check_overwrite(out, overwrite)
    if out is not None:
        _outputs(out, inputs, overwrite).check()
    phrases, notes = true_phrases(study, source)
    notes += lopsided(study, source)
    fixed = None if recalibrate else as_calibration(study, phrases, source, notes)
    truth = Truth(phrases, source.outspokenness_sd, np.zeros((len(study.contexts), 2)))
    study, questions = _as_simulated(study, parsed, notes)
    trials = [
        Trial(form, truth, fixed, questions, scenario, _tests(study, scenario, phrase_tests), size)
        for scenario, form, size in product(_scenarios(parsed), _forms(study, lengths), sizes)
    ]
    jobs = [(i, (seed, trial.n, r)) for i, trial in enumerate(trials) for r in range(replications)]
    results = replicate(partial(_run, trials), jobs, "Simulating", scheduler=scheduler)
    rows = [
        row
        for i, trial in enumerate(trials)
        for row in _summary(trial, np.array(results[i * replications : (i + 1) * replications]))
    ]
    table = pd.DataFrame(rows).astype({"n_needed": "Int64"})
    if table["failed"].any():
        notes.append(
            "Some studies gave no estimate, as a rule for want of respondents. They count as not "
            "rejecting."
        )
    found = Power(table, tuple(notes), inputs)
    if out is not None:
        found.save(out, overwrite=overwrite)
    return found


def _outputs(path: PathLike, inputs: tuple[Path, ...], overwrite: bool) -> Outputs:
    return Outputs.of_file("power", path, [".png"], inputs=inputs, overwrite=overwrite)


def _run(trials: Sequence[Trial], job: tuple[int, Sequence[int]]) -> Floats:
    return trials[job[0]](job[1])


def _scenarios(effects: Sequence[Effect]) -> list[list[Effect]]:
    """The first size of every effect together, then the second, and so on."""
    sizes: dict[Effect, list[Effect]] = {}
    for effect in effects:
        sizes.setdefault(replace(effect, size=0), []).append(effect)
    return [
        [own[min(i, len(own) - 1)] for own in sizes.values()]
        for i in range(max(map(len, sizes.values())))
    ]


def _forms(study: Study, lengths: Sequence[int]) -> list[Study]:
    phrases, forms = study.phrases, []
    for length in lengths:
        if not 2 <= length <= len(phrases.all):
            raise InputError(
                f"A length must be from 2 to the study's {len(phrases.all)} phrases, not {length}."
            )
        fixed = phrases.fixed if length > len(phrases.fixed) else ()
        changed = {"fixed": fixed, "pool": phrases.all[len(fixed) :], "sample": length - len(fixed)}
        forms.append(study.model_copy(update={"phrases": phrases.model_copy(update=changed)}))
    return forms or [study]


def _as_simulated(
    study: Study, effects: list[Effect], notes: list[str]
) -> tuple[Study, list[Question]]:
    """The study with just the analysis that can be simulated, and the questions that it takes."""
    analysis, asked = (
        study.analysis,
        {q.name: q for q in study.survey.questions if q.choices or q.number},
    )
    groups = {
        name: grouping for name, grouping in analysis.groups.items() if grouping.column in asked
    }
    levels: dict[str, list[str]] = {}
    for effect in effects:
        if effect.subgroup != "all":
            column, level = effect.subgroup.split("=", 1)
            levels.setdefault(column, []).append(level)
    for column, named in levels.items():
        if column in groups or column in asked:
            for level in named:
                position_of(
                    level,
                    list(groups[column].levels if column in groups else asked[column].choices),
                    f"values of {column}",
                )
        else:
            choices = list(dict.fromkeys([*named, *["other"] * (len({*named}) == 1)]))
            asked[column] = Question.model_construct(
                name=column, text=column, choices=tuple(choices)
            )
            notes.append(
                f"The survey does not ask {quoted(column)}, so its groups were made equal in size, "
                "and unrelated to the traits."
            )
    covariates = tuple(name for name in analysis.covariates if name in asked or name in groups)
    if ignored := [
        *(c for c in analysis.covariates if c not in covariates),
        *filter(None, [analysis.weights, analysis.clusters]),
    ]:
        notes.append(
            f"{listing(ignored)} cannot be simulated from the survey's questions, and was left out."
        )
    kept = Analysis(
        covariates=covariates,
        interact=analysis.interact,
        by=tuple(levels),
        groups=groups,
        hypotheses=(),
    )
    known = {
        match_key(f"{column}={level}") for column, named in levels.items() for level in named
    } | {"all"}
    kept = kept.model_copy(
        update={
            "hypotheses": tuple(h for h in analysis.hypotheses if match_key(h.subgroup) in known)
        }
    )
    return study.model_copy(update={"analysis": kept}), [asked[name] for name in kept.columns]


def _tests(study: Study, effects: Sequence[Effect], phrase_tests: bool) -> list[Test]:
    def total(effect: Effect) -> float:
        """A subgroup's effect adds to everyone's."""
        common = [
            e.size
            for e in effects
            if replace(e, size=0) == replace(effect, size=0, subgroup="all") and e != effect
        ]
        return effect.size * float(np.prod(common)) if effect.spread else effect.size + sum(common)

    tests = [
        Test("spread" if e.spread else "effect", e.context, e.trait, e.subgroup, total(e))
        for e in effects
    ]
    for a, b in combinations(
        [test for test in tests if test.kind == "effect" and test.subgroup != "all"], 2
    ):
        if (a.context, a.trait, a.subgroup.split("=")[0]) == (
            b.context,
            b.trait,
            b.subgroup.split("=")[0],
        ):
            tests.append(
                Test("difference", a.context, a.trait, b.subgroup, b.size - a.size, a.subgroup)
            )
    contexts = dict.fromkeys(effect.context for effect in effects)
    return tests + [
        Test("phrases", context, "", "all", np.nan) for context in contexts if phrase_tests
    ]


def _summary(trial: Trial, results: Floats) -> list[dict[str, object]]:
    rows, phrases = [], trial.study.phrases
    for test, (rejected, errors) in zip(trial.tests, results.transpose(1, 2, 0), strict=True):
        critical = ndtri(0.95 if expected_side(trial.study, test) else 0.975)
        std_error = np.nanmean(errors) if np.isfinite(errors).any() else np.nan
        detectable = (critical + ndtri(TARGET)) * std_error
        size = abs(np.log(test.size) if test.kind == "spread" else test.size)
        hits, runs = np.nan_to_num(rejected), len(rejected)
        rows.append(
            {
                "n": trial.n,
                "trait": test.trait,
                "context": test.context,
                "effect": test.size,
                "power": hits.mean(),
                "mc_error": max(hits.std() / np.sqrt(runs), 1 / runs),
                "test": test.kind,
                "subgroup": f"{test.subgroup} minus {test.against}"
                if test.against
                else test.subgroup,
                "phrases": len(phrases.fixed) + phrases.drawn,
                "std_error": std_error,
                "detectable": np.exp(detectable) if test.kind == "spread" else detectable,
                "n_needed": np.ceil(min(trial.n * (detectable / size) ** 2, 1e9))
                if size > 0 and detectable > 0
                else np.nan,
                "failed": int(np.isnan(rejected).sum()),
            }
        )
    return rows
