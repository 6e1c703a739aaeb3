"""Stage one: estimate the phrases, blind to the context that each respondent was given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wwys import stan
from wwys.base.errors import FitError, InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.progress import log
from wwys.base.text import check_choice, counted, listing, match_key, quoted
from wwys.base.version import __version__
from wwys.data import DataLike, Responses, read_responses
from wwys.measurement.calibration import Calibration
from wwys.measurement.document import Document, Fit, PhraseRecord, Sample
from wwys.measurement.inputs import files_of
from wwys.measurement.lopsided import one_sided
from wwys.measurement.pooling import Pool, make_pool
from wwys.measurement.sampling import sample_phrases
from wwys.measurement.storage import CalibrationLike, load_calibration
from wwys.numerics.arrays import Floats, Ints, one_thread
from wwys.numerics.laplace import LaplaceFit, fit_laplace
from wwys.numerics.wordsticks import answer_counts
from wwys.study import Study, StudyLike, load_study

METHODS = ("stan", "laplace")
MIN_RESPONDENTS = 20
FEW_ANSWERS = 50  # to one phrase
CLEAR_SLANT = 2.58  # s.d. from zero: its 99% interval excludes zero
CLEAR_SPREAD = 6  # the slants' variance over their error's; equal slants reach about 5 by chance


@one_thread
def calibrate(
    study: StudyLike,
    *data: DataLike,
    others: Sequence[tuple[StudyLike, DataLike]] = (),
    extend: CalibrationLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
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
        Each has its own trait means, and among several, one may lack some of the phrases.
    others
        More studies for the pool, as (study, data) pairs. Their phrases and scales may differ.
    extend
        A calibration to add these phrases and scales to. Its own stay exactly as they are.
    out
        A file to save the calibration in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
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
        If Stan never converges, the anchor's side is unclear, or the slants hardly differ.
    """
    study = load_study(study)
    check_choice(method, METHODS, "method")
    check_choice(engine, stan.ENGINES, "engine")
    stan.check_seed(seed)
    check_overwrite(out, overwrite)
    if convergence is not None and method != "stan":
        raise InputError(f"convergence says when Stan may stop, so {method} has no use for it.")
    base = None if extend is None else load_calibration(extend)
    pairs = [*((study, source) for source in data), *((load_study(s), d) for s, d in others)]
    inputs = tuple(files_of(pairs))
    if base and base.path:
        inputs += (base.path,)
    if out is not None:
        Outputs.of_file("calibrate", out, inputs=inputs, overwrite=overwrite).check()
    sets = [read_responses(s, d, for_effects=False, partial=len(data) > 1) for s, d in pairs]
    if not data:
        raise InputError("Give at least one data set to calibrate on.")
    prints = [responses.fingerprint() for responses in sets]
    if len({*prints}) < len(prints):
        raise InputError("Two of the data sets hold the same answers. Give each one once.")
    pool = make_pool(sets, base)
    structure, counts = pool.structure, answer_counts(pool.answers, pool.structure.points)
    _check_design(study, pool, counts, base)

    log.info(
        "Calibrating %s on %s.",
        counted(len({*pool.phrase_of}), "phrase"),
        counted(len(pool.answers), "respondent"),
    )
    start = fit_laplace(pool.answers, structure)
    start = start if base else _oriented(start, pool, study)
    estimate, covariance, draws = start.mode, start.covariance, None
    fit = Fit(wwys_version=__version__, method="laplace")
    mixing = np.full((2, len(estimate)), np.nan)
    if method == "stan":
        until = convergence or stan.Convergence()
        program, draws, found = sample_phrases(pool.answers, structure, start, engine, seed, until)
        natural = np.tile(estimate, (*draws["estimated"].shape[:2], 1))
        natural[..., structure.estimated] = draws["estimated"]
        flat = natural.reshape(-1, len(estimate))
        estimate = np.where(np.isnan(structure.held), flat.mean(axis=0), structure.held)
        covariance = np.cov(flat - estimate, rowvar=False)
        natural[..., -1] = base.outspokenness_sd if base else natural[..., -1]
        draws = stan.Draws({"natural": natural[..., [*range(pool.stored), -1]]}, draws.statistics)
        mixing[:, structure.estimated] = found.ess_bulk["estimated"], found.r_hat["estimated"]
        fit = Fit(
            wwys_version=__version__,
            method="stan",
            engine=program.engine,
            engine_version=program.version,
            seed=seed,
            draws=len(flat),
            min_ess_bulk=found.min_ess_bulk,
            max_r_hat=found.max_r_hat,
            divergences=draws.divergences,
        )
    if base:
        covariance = _with_old_uncertainty(covariance, start, pool, base)
    else:
        _check_anchor(estimate, covariance, pool, study)
    samples = [
        Sample(
            title=s.title,
            respondents=len(responses),
            fingerprint=digest,
            means=tuple(estimate[means]),
        )
        for (s, _), responses, digest, means in zip(pairs, sets, prints, pool.means, strict=True)
    ]
    stored = [*range(pool.stored), -1]
    document = Document(
        title=f"{base.document.title}, extended by {study.title}" if base else study.title,
        scales=tuple(pool.scales),
        right_anchor=base.document.right_anchor if base else study.phrases.right_anchor,
        outspokenness_sd=base.outspokenness_sd if base else estimate[-1],
        fit=fit,
        samples=(*(base.document.samples if base else ()), *samples),
        phrases=_records(pool, estimate, mixing, counts, base),
        covariance=tuple(
            row[: i + 1].tolist() for i, row in enumerate(covariance[np.ix_(stored, stored)])
        ),
    )
    notes = _notes(sets, pool, counts, estimate, fit)
    calibration = Calibration(document, draws, inputs=inputs, notes=notes).on_scale(study.scale)
    for each, _ in pairs:
        calibration.check_anchor(each)
    if out is not None:
        calibration.save(out, overwrite=overwrite)
    return calibration


def _with_old_uncertainty(
    covariance: Floats, start: LaplaceFit, pool: Pool, base: Calibration
) -> Floats:
    """Had the old phrases been a little different, the new estimates would have followed."""
    follows = np.zeros((len(covariance), len(base.natural)))
    follows[:, :-1] = -start.covariance @ start.information[:, pool.old]
    follows[-1] = 0  # the stored sigma is the old one
    follows[np.append(pool.old, -1), np.arange(len(base.natural))] = 1
    return np.pad(covariance[:-1, :-1], (0, 1)) + follows @ base.natural_covariance @ follows.T


def _records(
    pool: Pool, estimate: Floats, mixing: Floats, counts: Ints, base: Calibration | None
) -> tuple[PhraseRecord, ...]:
    old = {record.phrase: record for record in base.document.phrases} if base else {}
    records = []
    for j, name in enumerate(pool.names):
        places = [pool.thresholds.get((j, s), []) for s in range(len(pool.scales))]
        ess, r_hat = mixing[:, [pool.slants[j], *(i for place in places for i in place)]]
        sampled, before = np.isfinite(ess).any(), old.get(name)
        records.append(
            PhraseRecord(
                phrase=name,
                slant=estimate[pool.slants[j]],
                thresholds=tuple(tuple(estimate[place]) for place in places),
                answers=before.answers if before else int(counts[pool.phrase_of == j].sum()),
                ess_bulk=np.nanmin(ess) if sampled else before.ess_bulk if before else None,
                r_hat=np.nanmax(r_hat) if sampled else before.r_hat if before else None,
            )
        )
    return tuple(records)


def _check_design(study: Study, pool: Pool, counts: Ints, base: Calibration | None) -> None:
    if len(pool.answers) < MIN_RESPONDENTS:
        raise InputError(
            f"A calibration needs at least {MIN_RESPONDENTS} respondents, and the data have "
            f"{len(pool.answers)}. Use a calibration from another study, with --calibration."
        )
    if base and len(pool.old) == pool.stored:
        raise InputError("The calibration has all of these phrases on this scale already.")
    if not base and study.phrases.right_anchor not in pool.names:
        raise InputError(
            f"Nobody answered {quoted(study.phrases.right_anchor)}, which is "
            f"phrases.right_anchor in {study.source}. Name another right-slanted phrase."
        )
    if ((counts > 0).sum(axis=1) > 1).sum() < 3:
        raise InputError(
            "A calibration needs at least 3 phrases on which respondents differ. Check the data, "
            "and any data.codes in the study file."
        )


def _oriented(fit: LaplaceFit, pool: Pool, study: Study) -> LaplaceFit:
    """The fit, mirrored if need be so that the anchor leans right."""
    if fit.mode[pool.slants[pool.names.index(study.phrases.right_anchor)]] < 0:
        signs = pool.structure.mirror
        free = signs[pool.structure.estimated]
        fit = replace(
            fit,
            mode=fit.mode * signs,
            covariance=fit.covariance * np.outer(signs, signs),
            information=fit.information * np.outer(signs, signs),
            free_covariance=fit.free_covariance * np.outer(free, free),
        )
    _check_anchor(fit.mode, fit.covariance, pool, study)
    _check_spread(fit.mode[pool.slants], fit.covariance[np.ix_(pool.slants, pool.slants)], study)
    return fit


def _check_spread(slants: Floats, covariance: Floats, study: Study) -> None:
    """Only differences between slants tell the traits apart, and one side alone may have none."""
    if (slants <= -CLEAR_SLANT * np.sqrt(np.diag(covariance))).any():
        return
    if slants.var() < CLEAR_SPREAD * (np.diag(covariance).mean() - covariance.mean()):
        raise FitError(
            f"{study.source}: no phrase clearly leans left, and the slants differ too little to "
            "tell lexical ideology from outspokenness. Add phrases from the other side, collect "
            "more answers, or use a calibration from another study."
        )


def _check_anchor(estimate: Floats, covariance: Floats, pool: Pool, study: Study) -> None:
    names, anchor = pool.names, pool.names.index(study.phrases.right_anchor)
    slant, sd = estimate[pool.slants], np.sqrt(np.diag(covariance)[pool.slants])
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
            else "No phrase has one: collect more answers, on phrases from both sides, or use a "
            "calibration from another study."
        )
    )


def _notes(
    sets: list[Responses], pool: Pool, counts: Ints, estimate: Floats, fit: Fit
) -> tuple[str, ...]:
    notes, known = list(pool.notes), {*map(match_key, pool.names)}
    for responses in sets:
        unused = [
            name
            for name, n in zip(responses.phrases, responses.answers.max(axis=0), strict=True)
            if n < 0
        ]
        if unknown := [name for name in unused if match_key(name) not in known]:
            notes.append(f"Nobody answered {listing(unknown)}, so the calibration leaves that out.")
        elif unused:
            notes.append(f"{responses.name} has no answers to {listing(unused)}.")
    thin, gapped = [], []
    for (j, _), place in pool.thresholds.items():
        if place[0] not in pool.old:
            chosen = counts[pool.structure.slots[:, 1] == place[0]].sum(axis=0)[: len(place) + 1]
            thin += [pool.names[j]] * bool(chosen.sum() < FEW_ANSWERS)
            gapped += [pool.names[j]] * (not chosen.all())
    if thin:
        notes.append(
            f"Under {FEW_ANSWERS} people answered {listing(thin)}: those estimates are rough."
        )
    if gapped:
        notes.append(
            f"Some answer was never chosen for {listing(gapped)}. The thresholds around such an "
            "answer rest on the prior."
        )
    notes += one_sided(estimate[pool.slants])
    if fit.divergences:
        notes.append(
            f"Stan had {counted(fit.divergences, 'divergent transition')} in {fit.draws:,} draws."
        )
    return tuple(dict.fromkeys(notes))
