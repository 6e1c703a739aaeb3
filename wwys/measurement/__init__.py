"""The two stages of Wordsticks: calibrate the phrases, then score respondents against them."""

from wwys.measurement.calibration import Calibration
from wwys.measurement.stage_one import calibrate
from wwys.measurement.stage_two import Scores, score
from wwys.measurement.storage import CalibrationLike, load_calibration

__all__ = ["Calibration", "CalibrationLike", "Scores", "calibrate", "load_calibration", "score"]
