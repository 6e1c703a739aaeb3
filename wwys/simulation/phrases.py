"""True phrase parameters for a simulated study."""

import numpy as np

from wwys.base.text import counted, listing, match_key
from wwys.measurement import Calibration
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
            f"alternate sides: {listing(new)}."
        )
    if any(len(known.get(match_key(p), study.scale)) != points for p in study.phrases.all):
        notes.append(f"The calibration's thresholds were spread over a {points}-point scale.")
    return np.array(rows), notes


def on_scale(thresholds: Floats, points: int) -> Floats:
    """Thresholds for a scale of ``points``, over the same stretch of willingness."""
    if len(thresholds) == points - 1:
        return thresholds
    gap = np.diff(thresholds).mean() if len(thresholds) > 1 else USUAL_SPAN
    width = gap * max(len(thresholds) + 1, 4)
    return thresholds.mean() + width * (np.arange(1, points) / points - 0.5)
