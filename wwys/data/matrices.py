"""Finding the matrix questions in an export, and the label of each row."""

import os
import re
from dataclasses import dataclass

from wwys.data.table import Table

_ROW_ID = re.compile(r"((?:\d+_)?QID\d+(?:#\d+)?)[_-]x?\d+")
_NUMBERED = re.compile(r"(.+)_\d+(?:\.\d+)?")  # pandas adds .1 to a repeated name
_NOT_A_ROW = re.compile(r"[ -]Text$|-TEXT$| - Display Order|- Selected Choice|^Timing\b")


@dataclass(frozen=True)
class Matrix:
    """Columns that share a prompt. Sliders, rankings and forms are exported the same way."""

    id: str  #: the QID, or without ImportIds the export tag
    tag: str
    prompt: str
    rows: tuple[str, ...]
    columns: tuple[int, ...]


def find_matrices(table: Table) -> list[Matrix]:
    """A row is known by its ImportId and label alone: its column's name can be anything."""
    if not table.labels:
        return []
    legacy = "ResponseSet" in table.names or any(re.match(r"QID\d+-", i) for i in table.import_ids)
    joint = "-" if legacy else " - "
    runs: list[tuple[str | None, list[int]]] = []
    if table.import_ids:
        by_id: dict[str | None, list[int]] = {}
        for i, known in enumerate(table.import_ids):
            if match := _ROW_ID.fullmatch(known):
                by_id.setdefault(match[1], []).append(i)
        runs += by_id.items()
    else:
        runs += [(None, run) for run in _runs(table, joint) if len(run) > 1]
    matrices: list[Matrix] = []
    for qid, run in runs:
        labels = [table.labels[i] for i in run]
        cut = _prompt_length(labels, joint)
        rows = tuple(label[cut:].strip() for label in labels)
        stems = {_stem(table.names[i]) or table.names[i] for i in run}
        tag = stems.pop() if len(stems) == 1 else table.names[run[0]]
        # Two questions may share a tag.
        twins = sum(other.tag == tag for other in matrices)
        name = qid or (f"{tag} ({twins + 1})" if twins else tag)
        prompt = labels[0][:cut].removesuffix(joint).strip()
        matrices.append(Matrix(name, tag, prompt, rows, tuple(run)))
    return matrices


def _stem(name: str) -> str | None:
    match = _NUMBERED.fullmatch(name)
    return match[1] if match else None


def _prompt_length(labels: list[str], joint: str) -> int:
    """How much the labels share, up to a joint. Prompts and rows may hold joints of their own."""
    shared = os.path.commonprefix(labels)  # noqa: RUF071
    return shared.rfind(joint) + len(joint) if joint in shared else 0


def _runs(table: Table, joint: str) -> list[list[int]]:
    """Neighbouring columns that share a prompt, for files without ImportIds."""
    names, labels = table.names, table.labels

    def continues(run: list[int], i: int) -> bool:
        if not _prompt_length([labels[run[0]], labels[i]], joint) or names[i] in {
            names[j] for j in run
        }:
            return False
        stems = [_stem(names[j]) for j in (*run[-2:], i)]
        if stems[-1] and stems[-1] == stems[-2]:
            return True
        if stems[-1] and len(stems) == 3 and stems[0] and stems[0] == stems[1]:
            return False  # one numbered question has given way to another
        return labels[i].rpartition(joint)[2] != labels[run[0]].rpartition(joint)[2]

    runs: list[list[int]] = []
    for i, label in enumerate(labels):
        if joint in label and not _NOT_A_ROW.search(label):
            if not runs or not continues(runs[-1], i):
                runs.append([])
            runs[-1].append(i)
    return runs
