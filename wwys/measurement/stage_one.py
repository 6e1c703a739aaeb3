"""Stage one: estimate the phrases, blind to the context that each respondent was given."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from wwys import stan
from wwys.base.errors import FitError, InputError
from wwys.base.files import PathLike, check_file
from wwys.base.progress import log
from wwys.base.text import check_choice, counted, listing, quoted
from wwys.base.version import __version__
from wwys.data import DataLike, read_responses
from wwys.measurement.calibration import Calibration
from wwys.measurement.document import Document, Fit, PhraseRecord, Sample
from wwys.measurement.sampling import sample_phrases
from wwys.numerics import parameters
from wwys.numerics.arrays import Floats, Ints, one_thread
from wwys.numerics.laplace import LaplaceFit, fit_laplace
from wwys.numerics.wordsticks import MISSING, answer_counts, one_hot
from wwys.study import Study, StudyLike, load_study

METHODS = ("stan", "laplace")
MIN_RESPONDENTS = 20
FEW_ANSWERS = 50  # to one phrase
CLEAR_SLANT = 2.58  # s.d. from zero: its 99% interval excludes zero


@one_thread
def calibrate(
    study: StudyLike,
    *data: DataLike,
    out: PathLike | None = None,
    method: str = "stan",
    engine: str = "auto",
    seed: int = 1,
    convergence: stan.Convergence | None = None,
) -> Calibration:
    """Estimate each phrase's slant and thresholds from one or more data sets.

    Parameters
    ----------
    study
        A study file, or a mapping of the same keys.
    data
        Files or frames of responses. Everyone in them counts, whatever ``analysis.keep`` says.
    out
        A file to save the calibration in.
    method
        ``"stan"`` samples the posterior by NUTS and reports its means. ``"laplace"`` reports the
        marginal mode and the curvature there, in a small fraction of the time.
    engine
        ``"auto"``, ``"cmdstan"`` or ``"embedded"``.
    seed
        The same seed, engine and data give the same numbers.
    convergence
        When Stan may stop, if not at bulk ESS 400 and R-hat 1.01.

    Raises
    ------
    FitError
        If Stan never converges, or the anchor's side is unclear.
    """
    study = load_study(study)
    check_choice(method, METHODS, "method")
    check_choice(engine, stan.ENGINES, "engine")
    stan.check_seed(seed)
    sets = [read_responses(study, source, for_effects=False) for source in data]
    samples = [Sample(respondents=len(s), fingerprint=s.fingerprint()) for s in sets]
    if not sets:
        raise InputError("Give at least one data set to calibrate on.")
    if len(set(samples)) < len(samples):
        raise InputError("Two of the data sets hold the same answers. Give each one once.")
    inputs = tuple(path for path in [study.path, *(s.path for s in sets)] if path)
    if out is not None:
        check_file(out, inputs)
    points = len(study.scale)
    answers = np.concatenate([responses.answers for responses in sets])
    used = (answers != MISSING).any(axis=0)
    names = [name for name, kept in zip(study.phrases.all, used, strict=True) if kept]
    answers = answers.compress(used, axis=1)
    counts = answer_counts(answers, points)
    _check_design(study, names, answers, counts)

    log.info(
        "Calibrating %s on %s.", counted(len(names), "phrase"), counted(len(answers), "respondent")
    )
    start = _oriented(fit_laplace(answers, points), names, study)
    estimate, covariance, draws = start.mode, start.covariance, None
    fit = Fit(wwys_version=__version__, method="laplace")
    mixing: list[dict[str, Any]] = [{}] * len(names)
    if method == "stan":
        until = convergence or stan.Convergence()
        program, draws, found = sample_phrases(answers, points, start, engine, seed, until)
        natural = _natural(draws.variables).reshape(-1, len(estimate))
        estimate, covariance = natural.mean(axis=0), np.cov(natural, rowvar=False)
        _check_anchor(estimate, covariance, names, study)
        ess, r_hat = (
            parameters.split(_natural(d), points)[0] for d in (found.ess_bulk, found.r_hat)
        )
        mixing = [{"ess_bulk": e.min(), "r_hat": r.max()} for e, r in zip(ess, r_hat, strict=True)]
        fit = Fit(
            wwys_version=__version__,
            method="stan",
            engine=program.engine,
            engine_version=program.version,
            seed=seed,
            draws=len(natural),
            min_ess_bulk=found.min_ess_bulk,
            max_r_hat=found.max_r_hat,
            divergences=draws.divergences,
        )
    table, sigma = parameters.split(estimate, points)
    document = Document(
        title=study.title,
        scale=study.scale,
        right_anchor=study.phrases.right_anchor,
        outspokenness_sd=sigma,
        fit=fit,
        samples=tuple(samples),
        phrases=tuple(
            PhraseRecord(
                phrase=name,
                slant=row[0],
                thresholds=row[1:].tolist(),
                answers=int(n.sum()),
                **mixed,
            )
            for name, row, n, mixed in zip(names, table, counts, mixing, strict=True)
        ),
        covariance=tuple(row[: i + 1].tolist() for i, row in enumerate(covariance)),
    )
    notes = _notes(study, names, counts, table, fit)
    calibration = Calibration(document, draws, inputs=inputs, notes=notes)
    if out is not None:
        calibration.save(out)
    return calibration


def _natural(variables: dict[str, Floats]) -> Floats:
    table = np.concatenate([variables["slant"][..., None], variables["threshold"]], axis=-1)
    sigma = variables["outspokenness_sd"][..., None]
    return np.concatenate([table.reshape(*sigma.shape[:-1], -1), sigma], axis=-1)


def _check_design(study: Study, names: list[str], answers: Ints, counts: Ints) -> None:
    if len(answers) < MIN_RESPONDENTS:
        raise InputError(
            f"A calibration needs at least {MIN_RESPONDENTS} respondents, and the data have "
            f"{len(answers)}. Use a calibration from another study, with --calibration."
        )
    if study.phrases.right_anchor not in names:
        raise InputError(
            f"Nobody answered {quoted(study.phrases.right_anchor)}, which is "
            f"phrases.right_anchor in {study.source}. Name another right-slanted phrase."
        )
    if ((counts > 0).sum(axis=1) > 1).sum() < 3:
        raise InputError(
            "A calibration needs at least 3 phrases on which respondents differ. Check the data, "
            "and any data.codes in the study file."
        )
    asked = one_hot(np.minimum(answers, 0), 1)
    _, piece = connected_components(asked.T @ asked)
    if piece.any():
        apart = piece != piece[names.index(study.phrases.right_anchor)]
        raise InputError(
            f"Nobody answered {listing(np.array(names)[apart])} together with the other phrases, "
            "so the two sets cannot be put on one scale. Calibrate them apart, or add data that "
            "link them."
        )


def _oriented(fit: LaplaceFit, names: list[str], study: Study) -> LaplaceFit:
    """The fit, mirrored if need be so that the anchor leans right."""
    points = len(study.scale)
    if fit.mode[points * names.index(study.phrases.right_anchor)] < 0:
        signs = parameters.mirror(len(fit.mode), points)
        both = np.outer(signs, signs)
        fit = replace(
            fit,
            mode=fit.mode * signs,
            covariance=fit.covariance * both,
            free_covariance=fit.free_covariance * both,
        )
    _check_anchor(fit.mode, fit.covariance, names, study)
    return fit


def _check_anchor(estimate: Floats, covariance: Floats, names: list[str], study: Study) -> None:
    points, anchor = len(study.scale), names.index(study.phrases.right_anchor)
    slant, sd = estimate[:-1:points], np.sqrt(np.diag(covariance))[:-1:points]
    clarity = slant / sd
    if clarity[anchor] >= CLEAR_SLANT:
        return
    order = np.argsort(clarity)
    ends = [names[j] for j in (order[0], order[-1]) if abs(clarity[j]) >= CLEAR_SLANT]
    raise FitError(
        f"{study.source}: phrases.right_anchor, {quoted(names[anchor])}, has no clear slant "
        f"({abs(slant[anchor]):.2f}, s.d. {sd[anchor]:.2f}), so left cannot be told from right. "
        + (
            f"Name a plainly right-wing phrase. The clearest slants belong to {listing(ends)}."
            if ends
            else "No phrase has one: collect more answers, or use a calibration from another study."
        )
    )


def _notes(
    study: Study, names: list[str], counts: Ints, table: Floats, fit: Fit
) -> tuple[str, ...]:
    notes = []
    if unused := [name for name in study.phrases.all if name not in names]:
        notes.append(f"Nobody answered {listing(unused)}, so the calibration leaves that out.")
    if thin := [n for n, row in zip(names, counts, strict=True) if row.sum() < FEW_ANSWERS]:
        notes.append(
            f"Under {FEW_ANSWERS} people answered {listing(thin)}: those estimates are rough."
        )
    if gapped := [name for name, row in zip(names, counts, strict=True) if not row.all()]:
        notes.append(
            f"Some answer was never chosen for {listing(gapped)}. The thresholds around such an "
            "answer rest on the prior."
        )
    if (table[:, 0] > 0).all():
        notes.append(
            "Every phrase leans the same way, so lexical ideology and outspokenness are hard to "
            "tell apart. Add phrases from the other side."
        )
    if fit.divergences:
        notes.append(
            f"Stan had {counted(fit.divergences, 'divergent transition')} in {fit.draws:,} draws."
        )
    return tuple(notes)
