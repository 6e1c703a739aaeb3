"""Finding the matrix questions in an export, and the label of each row."""

import html
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from wwys.tables import Table

_ROW_ID = re.compile(r"((?:\d+_)?QID\d+(?:#\d+)?)[_-]x?\d+")
_LOOPED = re.compile(r"[AX]?\d+_(QID\d+|[A-Za-z][\w.]*)")  # SPSS and R put a letter first
_NUMBERED = re.compile(r"(.+)_\d+(?:\.\d+)?")  # pandas adds .1 to a repeated name
_NOT_A_ROW = re.compile(r"[ -]Text$|-TEXT$| - Display Order|- Selected Choice|^Timing\b")
# How other tools label a row of a matrix.
_ROW = r"(?P<row>(?:[^\[\]]|\[[^\[\]]*\])+)"
_IN_BRACKETS = (
    # Google Forms and LimeSurvey, which may put the column's code first
    re.compile(rf"(?:\w+\[\w+\]\. )?(?P<prompt>.*?)\s*\[{_ROW}\]", re.DOTALL),
    re.compile(rf"\[{_ROW}\] (?P<prompt>.+)", re.DOTALL),  # LimeSurvey, for SPSS
)
_AFTER_A_COLON = (re.compile(r"(?P<prompt>.+?)(?::| >>) (?P<row>.+)", re.DOTALL),)  # SoSci, Jotform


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
        if table.import_ids:
            return []
        table = replace(table, labels=table.names)  # one header row, which may hold the questions
    found: list[Matrix] = []
    taken: set[int] = set()
    # A prompt may hold a dash or a colon of its own, so the surer marks are sought first.
    candidates = [
        *_loops(table),
        *_of_other_tools(table, _IN_BRACKETS),
        *_of_qualtrics(table),
        *_of_other_tools(table, _AFTER_A_COLON),
    ]
    for matrix in candidates:
        if taken.isdisjoint(matrix.columns):
            found.append(matrix)
            taken.update(matrix.columns)
    return _with_distinct_ids(sorted(found, key=lambda matrix: matrix.columns))


def _with_distinct_ids(matrices: list[Matrix]) -> list[Matrix]:
    """Two questions may share a tag."""
    named = []
    for i, matrix in enumerate(matrices):
        twins = sum(other.id == matrix.id for other in matrices[:i])
        named.append(replace(matrix, id=f"{matrix.id} ({twins + 1})") if twins else matrix)
    return named


def _of_qualtrics(table: Table) -> Iterator[Matrix]:
    legacy = "ResponseSet" in table.names or any(re.match(r"QID\d+-", i) for i in table.import_ids)
    joint = "-" if legacy else " - "
    runs: list[tuple[str | None, list[int]]]
    if table.import_ids:
        runs = list(_grouped(table.import_ids, _ROW_ID).items())
    else:
        runs = [(None, run) for run in _runs(table, joint) if len(run) > 1]
    for qid, run in runs:
        labels = [table.labels[i] for i in run]
        cut = _prompt_length(labels, joint)
        rows = tuple(label[cut:].strip() for label in labels)
        prompt = labels[0][:cut].removesuffix(joint).strip()
        tag = _shared_stem(table, run) or table.names[run[0]]
        yield Matrix(qid or tag, tag, prompt, rows, tuple(run))


def _loops(table: Table) -> Iterator[Matrix]:
    """Loop and merge asks one question of each item, and labels each column with its item."""
    for question, run in _grouped(table.import_ids or table.names, _LOOPED).items():
        parts = [table.labels[i].split(" - ") for i in run]
        before = len(os.path.commonprefix(parts))  # noqa: RUF071
        after = len(os.path.commonprefix([each[::-1] for each in parts]))  # noqa: RUF071
        rows = tuple(" - ".join(each[before : len(each) - after]).strip() for each in parts)
        is_looped_matrix = _ROW_ID.fullmatch(question) or _NUMBERED.fullmatch(question)
        if len(set(rows)) == len(run) > 1 and before + after and not is_looped_matrix:
            prompt = " - ".join([*parts[0][:before], *parts[0][len(parts[0]) - after :]])
            tag = table.names[run[0]].partition("_")[2]
            yield Matrix(question, tag, prompt, rows, tuple(run))


def _of_other_tools(table: Table, forms: Sequence[re.Pattern[str]]) -> Iterator[Matrix]:
    if table.import_ids:
        return
    labels = ["" if _NOT_A_ROW.search(label) else label.strip() for label in table.labels]
    for form in forms:
        matches = {i: match for i, label in enumerate(labels) if (match := form.fullmatch(label))}
        prompts = {i: match["prompt"] for i, match in matches.items()}
        for prompt, neighbours in groupby(range(len(labels)), prompts.get):
            run = list(neighbours)
            if prompt is None or len(run) < 2:
                continue
            rows = [html.unescape(matches[i]["row"]).strip() for i in run]
            rest_of_prompt = _prompt_length(rows, ": ")
            rows = [row[rest_of_prompt:] for row in rows]
            for part in _until_a_row_repeats(rows):
                tag = _shared_stem(table, run[part]) or prompt or "untitled"
                if len(run[part]) > 1:
                    yield Matrix(tag, tag, prompt, tuple(rows[part]), tuple(run[part]))


def _until_a_row_repeats(rows: list[str]) -> list[slice]:
    """Each arm's matrix may have the same prompt as the last."""
    starts = [0]
    for i, row in enumerate(rows):
        if row in rows[starts[-1] : i]:
            starts.append(i)
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _grouped(names: Sequence[str], pattern: re.Pattern[str]) -> dict[str, list[int]]:
    """Columns by the question that the pattern finds in their names."""
    columns: dict[str, list[int]] = {}
    for i, name in enumerate(names):
        if match := pattern.fullmatch(name):
            columns.setdefault(match[1], []).append(i)
    return columns


def _shared_stem(table: Table, columns: list[int]) -> str | None:
    stems = {stem(table.names[i]) for i in columns}
    return stems.pop() if len(stems) == 1 else None


def stem(name: str) -> str | None:
    """The ``Q1`` of ``Q1_2``."""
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
        stems = [stem(names[j]) for j in (*run[-2:], i)]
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
