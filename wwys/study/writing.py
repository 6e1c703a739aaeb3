"""Writing study files, and adding to one without disturbing the rest."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from wwys.base.errors import InputError
from wwys.study.loading import parse_study


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(type(None), lambda d, _: d.represent_scalar("tag:yaml.org,2002:null", ""))


def to_yaml(content: object, indent: str = "") -> str:
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=88)
    return textwrap.indent(text, indent).rstrip()


def with_phrases(text: str, source: str, key: str, phrases: Sequence[str]) -> str:
    """A study file's text, with more phrases at the end of its ``fixed`` or ``pool``."""

    def child(node: Any, name: str) -> Any:
        return next((pair for pair in node.value if pair[0].value.strip().lower() == name), None)

    before, newline = (
        getattr(parse_study(text, source).phrases, key),
        "\r\n" if "\r\n" in text else "\n",
    )
    items = [
        p if re.fullmatch(r"\w[\w '\-]*", p) else json.dumps(p, ensure_ascii=False) for p in phrases
    ]
    section = child(yaml.compose(text, yaml.BaseLoader), "phrases")[1]
    name, listed = child(section, key) or [None, section]
    if name is None:
        first = section.value[0][0].start_mark
        at, new = (
            first.index,
            f"{key}: [{', '.join(items)}]"
            + (", " if section.flow_style else newline + " " * first.column),
        )
    elif isinstance(listed, yaml.ScalarNode):  # the key is there, with nothing after it
        at, new = text.index(":", name.end_mark.index) + 1, f" [{', '.join(items)}]"
    elif listed.flow_style:
        at = listed.value[-1].end_mark.index if listed.value else listed.start_mark.index + 1
        new = ", " * bool(listed.value) + ", ".join(items)
    else:
        end = listed.value[-1].end_mark.index
        at = end + len(re.split(r"[\r\n]", text[end:])[0])
        indent = " " * text.splitlines()[listed.value[0].start_mark.line].index("-")
        new = "".join(f"{newline}{indent}- {item}" for item in items)
    edited = text[:at] + new + text[at:]
    if getattr(parse_study(edited, source).phrases, key) != (*before, *phrases):
        raise InputError(
            f"{source} is laid out in a way that wwys cannot add to. Add them by hand."
        )
    return edited
