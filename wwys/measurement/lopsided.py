"""Whether a study's phrases lean too much one way."""

from wwys.base.text import match_key
from wwys.measurement.calibration import Calibration
from wwys.numerics.arrays import Floats
from wwys.study import Study

MAX_SHARE = 2 / 3


def one_sided(slants: Floats) -> list[str]:
    """A note, if no phrase leans against the rest."""
    if slants.min() < 0 < slants.max():
        return []
    return [
        "Every phrase leans the same way, so lexical ideology and outspokenness are hard to tell "
        "apart. Add phrases from the other side."
    ]


def lopsided(study: Study, calibration: Calibration) -> list[str]:
    """A warning, if most slants are known and one side has over two thirds of what people see."""
    phrases = study.phrases
    slants = calibration.slants | {match_key(p): own.slant for p, own in phrases.assume.items()}
    chances = [1.0] * len(phrases.fixed) + [phrases.drawn / max(1, len(phrases.pool))] * len(
        phrases.pool
    )
    known = [
        (slants[match_key(p)], c)
        for p, c in zip(phrases.all, chances, strict=True)
        if match_key(p) in slants
    ]
    left, right = (sum(c for slant, c in known if (slant > 0) == side) for side in (False, True))
    if max(left, right) <= MAX_SHARE * sum(chances) + 1e-9:
        return []
    return [
        f"The phrases are lopsided: respondents see {left:.0f} known to lean left, and {right:.0f} "
        "known to lean right. With one side alone, ideology and outspokenness look alike. Add "
        f"phrases from the {'left' if left < right else 'right'}."
    ]
