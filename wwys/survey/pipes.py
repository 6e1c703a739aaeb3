"""Refusing templates that look into piped text.

A template runs once, when the survey is built. At that time ``wording`` and each earlier answer
are only codes, which Qualtrics later fills in for each respondent. A template that tests such a
code takes the same branch in every arm, and one that changes it breaks it.

So every value that a template looks into passes a guard first. The guard goes by what the value
holds and not by its name, which lets it follow the text through ``set``, macros and includes.
"""

import re
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from markupsafe import Markup

from wwys.base.errors import InputError
from wwys.study import naming

_PIPED = re.compile(rf"\$\{{(e://Field/{naming.WORDING}\}}|q://QID\d+/)")
#: The filters that pass text on whole, each with how many arguments it can then have.
_SHOWING = {"safe": 0, "e": 0, "escape": 0, "string": 0, "trim": 0, "default": 1, "d": 1, "join": 1}
_METHODS = {name for kind in (Markup, dict) for name in dir(kind)}  # those that read arguments

# How far a guard looks: also inside lists and mappings, at the value alone, or only at text
# that a template made. The study file's own text may spell a code, and stays text.
_CONTENTS, _ITSELF, _MARKUP = "contents", "itself", "markup"


def guard_piped_text(templates: jinja2.Environment) -> None:
    """Make these templates raise ``InputError`` when they do more with piped text than show it."""
    templates.filters["_guard"] = _guard
    templates.code_generator_class = _GuardingGenerator


def _guard(value: Any, depth: str, template: str, line: int) -> Any:
    if _holds_piped_text(value, depth):
        raise InputError(
            f"The template {template}, line {line}, tests or changes `wording` or a piped answer. "
            "Qualtrics fills those in only when someone takes the survey, so every arm would get "
            "the same text. A template can only show them, as in {{ wording }}. Put the words "
            "that differ between arms under contexts in the study file."
        )
    return value


def _holds_piped_text(value: Any, depth: str) -> bool:
    if isinstance(value, str):
        counts = depth != _MARKUP or isinstance(value, Markup)
        return counts and bool(_PIPED.search(value))
    if depth == _CONTENTS and isinstance(value, Mapping):
        return _holds_piped_text([*value.items()], depth)
    if depth == _CONTENTS and isinstance(value, list | tuple):
        return any(_holds_piped_text(item, depth) for item in value)
    return False


class _GuardingGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for each in list(node.find_all(nodes.Node)):
            for field, depth in _looked_into(each).items():
                setattr(each, field, self._guarded(getattr(each, field), depth, each.lineno))
        node.set_environment(self.environment)
        super().visit_Template(node, frame)

    def _guarded(self, operand: Any, depth: str, line: int) -> Any:
        """``operand`` is ``None`` for the body of a ``{% filter %}`` block."""
        if isinstance(operand, list):
            return [self._guarded(each, depth, line) for each in operand]
        if isinstance(operand, nodes.Keyword):
            return nodes.Keyword(operand.key, self._guarded(operand.value, depth, line))
        line = getattr(operand, "lineno", None) or line
        arguments = [nodes.Const(value) for value in (depth, self.name, line)]
        return nodes.Filter(operand, "_guard", arguments, [], None, None, lineno=line)


def _looked_into(node: nodes.Node) -> dict[str, str]:
    """The fields of a node whose values it tests or changes, and how far it looks into each."""
    match node:
        case nodes.If() | nodes.CondExpr():
            return {"test": _ITSELF}
        case nodes.For():
            return {"iter": _ITSELF} | ({"test": _ITSELF} if node.test else {})
        case nodes.And() | nodes.Or():
            return {"left": _ITSELF}
        case nodes.Compare() | nodes.Operand():
            return {"expr": _CONTENTS}
        case nodes.Mod():
            return {"left": _CONTENTS, "right": _CONTENTS}
        case nodes.Pair():
            return {"key": _CONTENTS}
        case nodes.Getitem() if not isinstance(node.arg, nodes.Slice):
            return {"node": _ITSELF, "arg": _CONTENTS}
        case nodes.Getitem() | nodes.Getattr() | nodes.Not():
            return {"node": _ITSELF}
        case nodes.Test() if node.name not in ("defined", "undefined", "none"):
            return {"node": _CONTENTS, "args": _CONTENTS, "kwargs": _CONTENTS}
        case nodes.Filter():
            return _looked_into_by_filter(node)
        case nodes.Call(node=nodes.Getattr(attr=method)) if method in _METHODS:
            return {"args": _CONTENTS, "kwargs": _CONTENTS}
        case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends():
            return {"template": _CONTENTS}
    return {}


def _looked_into_by_filter(node: nodes.Filter) -> dict[str, str]:
    if node.name == "piped":
        return {"node": _MARKUP}
    if node.name == "replace" and len(node.args) == 2 and isinstance(node.args[0], nodes.Const):
        return {"node": _CONTENTS}  # piped text may take the place of a fixed word
    if node.name in _SHOWING and len(node.args) <= _SHOWING[node.name] and not node.kwargs:
        return {"node": _ITSELF} if node.name == "join" else {}
    return {"node": _CONTENTS, "args": _CONTENTS, "kwargs": _CONTENTS}
