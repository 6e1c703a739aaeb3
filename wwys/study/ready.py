"""The questions, contexts and wording that ship with wwys."""

import functools
from typing import Any

import yaml

from wwys.base.resources import TEMPLATES


@functools.cache
def ready(kind: str) -> dict[str, Any]:
    """The ``questions``, ``contexts`` or ``text`` of ``templates/survey``, by name."""
    return yaml.safe_load((TEMPLATES / "survey" / f"{kind}.yaml").read_text(encoding="utf-8"))
