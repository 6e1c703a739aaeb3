"""``pilot``: how many respondents it would take to calibrate a study's new phrases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import match_key, quoted
from wwys.measurement import CalibrationLike, calibrate, load_calibration
from wwys.measurement.pooling import MIN_LINKS
from wwys.measurement.storage import BANK, calibration_for
from wwys.simulation.phrases import exact, true_phrases
from wwys.simulation.truth import Truth, draw_responses
from wwys.study import StudyLike, load_study

SIMULATED = 6000


@dataclass(frozen=True, repr=False)
class Pilot:
    phrases: pd.DataFrame  #: each new ``phrase``, its ``assumed_slant``, and the ``n`` it needs
    extends: bool  #: whether enough old phrases are asked to extend the calibration
    notes: tuple[str, ...]

    @property
    def n(self) -> int:
        return int(self.phrases["n"].max())

    def __repr__(self) -> str:
        hardest = self.phrases.loc[self.phrases["n"].idxmax(), "phrase"]
        how = (
            "with wwys calibrate --extend"
            if self.extends
            else "afresh, as it has too few calibrated ones to extend"
        )
        head = (
            f"A pilot of {self.n:,} would calibrate the study's {len(self.phrases)} new phrases "
            f"{how}. {quoted(hardest)} needs the most."
        )
        return "\n".join(
            [
                head,
                self.phrases.to_string(index=False, float_format="{:.2f}".format),
                *(f"Note: {note}" for note in self.notes),
            ]
        )


def size_pilot(
    study: StudyLike, *, precision: float = 0.15, calibration: CalibrationLike | None = None
) -> Pilot:
    """The sample at which each new slant would have a standard error of ``precision``.

    One large pilot is simulated and calibrated, and its errors scaled by the square root of n.
    """
    study = load_study(study)
    source = calibration_for(study, calibration) or load_calibration(BANK)
    phrases, notes = true_phrases(study, source)
    old = [j for j, phrase in enumerate(study.phrases.all) if match_key(phrase) in source.slants]
    if not precision > 0 or len(old) == len(phrases):
        raise InputError(
            "There is no pilot to size: it takes a phrase that is new, and a precision over 0."
        )
    truth = Truth(phrases, source.outspokenness_sd, np.zeros((len(study.contexts), 2)))
    sample = draw_responses(study, truth, SIMULATED, np.random.default_rng(0))
    base = exact(study, phrases, truth.sigma, old) if len(old) >= MIN_LINKS else None
    fitted = calibrate(study, sample, extend=base, method="laplace").phrases.set_index("phrase")
    new = pd.DataFrame({"phrase": study.phrases.all, "assumed_slant": phrases[:, 0]}).drop(old)
    needed = SIMULATED * (fitted.loc[new["phrase"], "slant_sd"].to_numpy() / precision) ** 2
    return Pilot(
        new.assign(n=10 * np.ceil(needed / 10).astype(int)), base is not None, tuple(notes)
    )
