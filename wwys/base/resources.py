"""Where the Stan programs and templates are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A checkout keeps them beside the package, and a wheel inside it.
_ROOT = (
    _PACKAGE.parent if (_PACKAGE.parent / "stan/calibrate.stan").exists() else _PACKAGE / "_shipped"
)

STAN = _ROOT / "stan"
TEMPLATES = _ROOT / "templates"
