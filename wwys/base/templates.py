"""The Jinja environment. Whatever a template is given stays text."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from wwys.base.resources import TEMPLATES


def environment(overrides: Sequence[Path] = (), within: str = "") -> jinja2.Environment:
    """Templates from ``overrides`` first, and then wwys's own. None can reach Python."""
    return SandboxedEnvironment(
        loader=jinja2.FileSystemLoader([*overrides, TEMPLATES / within]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
