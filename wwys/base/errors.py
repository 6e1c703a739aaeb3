"""The errors that wwys raises on purpose."""


class WwysError(Exception):
    """Base of every deliberate error. Its message says what is wrong and how to mend it."""


class InputError(WwysError, ValueError):
    """A study file, data file, calibration or option cannot be used as given."""


class FitError(WwysError):
    """A model could not be fitted well enough for its numbers to be reported."""


class EngineError(WwysError):
    """Stan could not be found, or could not compile or run a program."""


def missing_extra(package: str, extra: str) -> InputError:
    clone = f'in a clone of wwys, pip install ".[{extra}]"'
    return InputError(f"This needs {package}. Install it with: pip install {package} ({clone}).")
