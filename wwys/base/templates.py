"""The Jinja environment. Whatever a template is given stays text."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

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


def inline_script(name: str) -> dict[str, str]:
    """A script to put in a page, and the hash by which the page allows it and no other."""
    script = (TEMPLATES / name).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": digest}
