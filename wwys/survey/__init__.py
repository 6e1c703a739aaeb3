"""From a study file to a Qualtrics survey that runs the experiment."""

from wwys.survey.building import BuiltSurvey, build

__all__ = ["BuiltSurvey", "build"]
