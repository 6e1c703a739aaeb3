"""From YAML text to a validated study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.text import quoted
from wwys.study.schema import Study

StudyLike = Study | PathLike | Mapping[str, Any]

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 200_000  # once aliases are written out

_PLAIN_TAGS = {f"tag:yaml.org,2002:{t}" for t in ("str", "seq", "map", "int", "float", "bool")}

_EXPECTED = {
    "missing": "is missing. Add it.",
    "string_type": "must be text. Put quotes around text that holds a colon or starts with [ or {.",
    "tuple_type": "must be a list: [first, second], or one item a line after a dash.",
    "dict_type": "must be a mapping, with a `name: value` on each indented line.",
    "model_type": "must be a mapping, with a `key: value` on each indented line.",
    "int_parsing": "must be a whole number.",
    "float_parsing": "must be a number.",
    "bool_parsing": "must be true or false.",
}


def load_study(study: StudyLike) -> Study:
    """Read and check a study, given as a path or as a mapping of the same keys.

    Every plain value in the file is text until the schema says otherwise, so phrases such as
    ``no`` or ``1776`` need no quotes.
    """
    if isinstance(study, Study):
        return study
    if isinstance(study, Mapping):
        return _validate(dict(study), "The study", {})
    loaded = parse_study(read_text(study, "study file", MAX_BYTES), str(study))
    loaded._path = Path(study).expanduser()
    return loaded


def parse_study(text: str, source: str) -> Study:
    """A study from YAML text, which messages call ``source``."""
    lines: dict[tuple[Any, ...], int] = {}
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        content = _plain(root, (), lines, source) if root else None
    except RecursionError:
        raise InputError(f"{source} is nested more than {MAX_DEPTH} levels deep.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{source}, line {line}: this is not valid YAML ({error.problem}). Indent with "
            "spaces, not tabs, and put quotes around text that holds a colon, ?, # or brackets."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not a YAML text file: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{source} is not a study file: it needs keys such as scale and phrases.")
    return _validate(content, source, lines)


def _plain(
    node: yaml.Node, path: tuple[Any, ...], lines: dict[tuple[Any, ...], int], source: str
) -> Any:
    """Dicts, lists and strings from a YAML node, noting the line of each in ``lines``."""
    lines.setdefault(path, node.start_mark.line + 1)
    if len(path) > MAX_DEPTH or len(lines) > MAX_VALUES:
        raise InputError(
            f"{source} is past the limit of {MAX_DEPTH} levels and {MAX_VALUES:,} values."
        )
    _refuse_tag(node, path, source)
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*path, i), lines, source) for i, item in enumerate(node.value)]
    mapping = {}
    for key, value in node.value:
        where = f"{source}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{where}: put quotes around text that starts with a bracket.")
        _refuse_tag(key, (*path, key.value), source)
        if key.value in mapping:
            raise InputError(
                f"{where}: the key {quoted(key.value)} is already on line "
                f"{lines[*path, key.value]}. Keep one."
            )
        lines[*path, key.value] = key.start_mark.line + 1
        mapping[key.value] = _plain(value, (*path, key.value), lines, source)
    return mapping


def _refuse_tag(node: yaml.Node, path: tuple[Any, ...], source: str) -> None:
    if node.tag not in _PLAIN_TAGS:
        raise InputError(
            f"{source}, line {node.start_mark.line + 1}: {_name(path) or 'the file'} must be text, "
            "a list or a mapping, with no YAML tag. Put quotes around text that starts with !."
        )


def _name(path: tuple[Any, ...]) -> str:
    return "".join(f", item {p + 1}" if isinstance(p, int) else f".{p}" for p in path)[1:]


def _validate(content: dict[str, Any], source: str, lines: dict[tuple[Any, ...], int]) -> Study:
    try:
        return Study.model_validate(content)
    except ValidationError as failure:
        errors = failure.errors(include_input=False)[:10]
        raise InputError("\n".join(_message(error, source, lines) for error in errors)) from None


def _message(error: Mapping[str, Any], source: str, lines: dict[tuple[Any, ...], int]) -> str:
    path = tuple(error["loc"])
    problem = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    if problem.startswith("Input should"):
        problem = problem.replace("Input should", "must", 1) + "."
    # A check across keys begins with the key that it blames.
    key, colon, rest = problem.partition(": ")
    if error["type"] == "value_error" and colon and " " not in key:
        path, problem = (*path, *key.split(".")), rest
    name = _name(path)
    line = next((lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in lines), None)
    where = f"{source}, line {line}" if line else source
    if not name:
        return f"{where} {problem}"
    joint = " " if problem.split()[0] in ("is", "has", "must", "needs") else ": "
    return f"{where}: {name}{joint}{problem}"
