"""True phrase parameters for a simulated study."""

from collections.abc import Sequence

import numpy as np

from wwys.base.text import counted, listing, match_key
from wwys.base.version import __version__
from wwys.measurement import Calibration
from wwys.measurement.document import Document, Fit, PhraseRecord
from wwys.numerics.arrays import Floats
from wwys.study import Study

USUAL_SLANT = 1.4
USUAL_SPAN = 1.6  # between thresholds


def true_phrases(study: Study, calibration: Calibration) -> tuple[Floats, list[str]]:
    """A row for each phrase, from the calibration where it has one, and notes on the rest."""
    # Of a phrase's scales, one with as many points as the study's is preferred.
    by_fit = sorted(calibration.slots.items(), key=lambda item: len(item[1]) == len(study.scale))
    known = {key: calibration.natural[slots] for (key, _), slots in by_fit}
    points, notes, rows = len(study.scale), [], []
    for phrase, assumed in study.phrases.assume.items():
        known[match_key(phrase)] = np.array([assumed.slant, *(assumed.thresholds or [0])])
    new = [phrase for phrase in study.phrases.all if match_key(phrase) not in known]
    for phrase in study.phrases.all:
        if phrase in new:
            # Sides alternate, counting from the anchor, and difficulty varies a little.
            anchor = study.phrases.right_anchor
            turn = new.index(phrase) - (new.index(anchor) if anchor in new else 0)
            row = np.array([USUAL_SLANT * (-1) ** abs(turn), np.sin(2.0 * turn)])
        else:
            row = known[match_key(phrase)]
        rows.append(np.append(row[0], on_scale(row[1:], points)))
    if new:
        notes.append(
            f"{counted(len(new), 'phrase')} not in the calibration got made-up slants, on "
            f"alternate sides: {listing(new)}. Give your own under phrases.assume."
        )
    if any(
        len(known.get(match_key(p), study.scale)) != points
        for p in {*study.phrases.all} - {*study.phrases.assume}
    ):
        notes.append(f"The calibration's thresholds were spread over a {points}-point scale.")
    return np.array(rows), notes


def on_scale(thresholds: Floats, points: int) -> Floats:
    """Thresholds for a scale of ``points``, over the same stretch of willingness."""
    if len(thresholds) == points - 1:
        return thresholds
    gap = np.diff(thresholds).mean() if len(thresholds) > 1 else USUAL_SPAN
    width = gap * max(len(thresholds) + 1, 4)
    return thresholds.mean() + width * (np.arange(1, points) / points - 0.5)


def as_calibration(
    study: Study, phrases: Floats, source: Calibration, notes: list[str]
) -> Calibration:
    """``source``, if it can score this study as it is, and otherwise the true phrases."""
    scales = [[*map(match_key, scale)] for scale in source.document.scales]
    own = scales.index(keys) if (keys := [*map(match_key, study.scale)]) in scales else -1
    if (
        all((match_key(p), own) in source.slots for p in study.phrases.all)
        and not study.phrases.assume
    ):
        return source
    notes.append(
        "The phrases were taken as known exactly. To allow for calibrating them, use --recalibrate."
    )
    return exact(study, phrases, source.outspokenness_sd)


def exact(
    study: Study, phrases: Floats, sigma: float, rows: Sequence[int] | None = None
) -> Calibration:
    """A calibration of the study's phrases, or of some, that has no uncertainty."""
    records = tuple(
        PhraseRecord(
            phrase=study.phrases.all[j],
            slant=phrases[j, 0],
            thresholds=(tuple(phrases[j, 1:]),),
            answers=0,
        )
        for j in (range(len(phrases)) if rows is None else rows)
    )
    document = Document(
        title="The true phrases",
        scales=(study.scale,),
        right_anchor=study.phrases.right_anchor,
        outspokenness_sd=sigma,
        fit=Fit(wwys_version=__version__, method="laplace"),
        samples=(),
        phrases=records,
        covariance=tuple((0.0,) * (i + 1) for i in range(len(records) * len(study.scale) + 1)),
    )
    return Calibration(document)
