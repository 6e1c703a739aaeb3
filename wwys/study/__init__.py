"""The study file: one YAML file that drives the survey, the simulation and the analysis."""

from wwys.study.loading import StudyLike, load_study
from wwys.study.schema import Study

__all__ = ["Study", "StudyLike", "load_study"]
