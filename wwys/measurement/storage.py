"""Opening a stored calibration."""

import json
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.text import match_key
from wwys.measurement.calibration import Calibration
from wwys.measurement.document import FORMAT, VERSION, Document
from wwys.study import Study

CalibrationLike = Calibration | PathLike

MAX_BYTES = 2**30
BANK = Path(__file__).with_name("us-2023.json")
BANK_NAMES = ("us-2023", "bank")
_ROUNDING = 1e-6  # lets a singular covariance pass, as from fewer draws than parameters


def calibration_for(study: Study, given: CalibrationLike | None) -> Calibration | None:
    """The one given, or else the one that the study file names."""
    if given is None and study.calibration:
        given = (
            BANK if match_key(study.calibration) in BANK_NAMES else study.beside(study.calibration)
        )
    return None if given is None else load_calibration(given)


def load_calibration(calibration: CalibrationLike) -> Calibration:
    """Read and check a file that wwys wrote, or the phrase bank, ``"us-2023"``."""
    if isinstance(calibration, Calibration):
        return calibration
    if isinstance(calibration, str) and match_key(calibration) in BANK_NAMES:
        calibration = BANK
    mend = "Use the file as wwys wrote it, or calibrate again."
    text = read_text(calibration, "calibration", MAX_BYTES)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{calibration} is cut short or is not JSON ({error}). {mend}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{calibration} is not a wwys calibration. Make one with wwys calibrate.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(f"{calibration} is of format {version}, from a later wwys. Upgrade wwys.")
    try:
        loaded = Calibration(Document.model_validate(content), path=Path(calibration).expanduser())
    except ValidationError as failure:
        first = failure.errors(include_input=False)[0]
        where = "".join(f"{part}: " for part in first["loc"])
        problem = first["msg"].removeprefix("Value error, ").split(". ")[0]
        raise InputError(f"{calibration} is damaged ({where}{problem}). {mend}") from None
    covariance = loaded.natural_covariance
    try:
        np.linalg.cholesky(covariance + _ROUNDING * np.eye(len(covariance)))
    except np.linalg.LinAlgError:
        raise InputError(
            f"{calibration} is damaged (covariance is not positive semidefinite). {mend}"
        ) from None
    return loaded
