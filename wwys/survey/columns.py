"""The columns that a survey's export will have, worked out from its QSF."""

import re
from dataclasses import dataclass, field

import pandas as pd

from wwys.base.markup import plain
from wwys.study import naming
from wwys.survey.payloads import Json
from wwys.survey.qsf import fields_of, questions_of

PIPE = re.compile(r"\$\{(e://Field|q://QID\d+)/([^{}]+)\}")

_MEANINGS = {
    naming.CONTEXT: "The context assigned",
    naming.WORDING: "The context's wording as shown. It may hold a name that was typed",
    naming.RANDOMIZED: "1 if assigned at random; 0 if not eligible, and so given the control",
    naming.STRATUM: "The stratum, as the number of each choice that defines it",
    naming.EXIT: "Why the survey ended early",
    naming.SCALE: "A digest of the answer scale, by which wwys knows the survey",
}


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    import_id: str
    #: For a question with choices: each choice's id, with its exported number and its text.
    options: dict[str, tuple[str, str]] = field(default_factory=dict)
    row: str = ""  #: of a matrix


def question_columns(qsf: Json) -> list[Column]:
    columns = []
    for qid, question in questions_of(qsf).items():
        tag, kind = question["DataExportTag"], question["QuestionType"]
        prompt = plain(PIPE.sub(_unfilled, question["QuestionText"]))
        listed = question.get("Answers") or question.get("Choices", {})
        codes = question.get("RecodeValues", {})
        options = {i: (codes.get(i, i), plain(item["Display"])) for i, item in listed.items()}
        if kind == "MC":
            columns.append(Column(tag, prompt, qid, options))
        elif kind == "TE":
            columns.append(Column(tag, prompt, f"{qid}_TEXT"))
        elif kind == "Timing":
            for _, clock in options.values():
                suffix = clock.upper().replace(" ", "_")
                columns.append(Column(f"{tag}_{clock}", f"Timing - {clock}", f"{qid}_{suffix}"))
        elif kind == "Matrix":
            for i, row in question["Choices"].items():
                name, label = question["ChoiceDataExportTags"][i], plain(row["Display"])
                columns.append(Column(name, f"{prompt} - {label}", f"{qid}_{i}", options, label))
    return columns


def _unfilled(pipe: re.Match[str]) -> str:
    return f"[{pipe[1][4:]}-{pipe[2].replace('/', '-')}]"


def codebook(qsf: Json, pool: tuple[str, ...]) -> pd.DataFrame:
    """A row for each column, and within it for each value."""
    rows = [
        (column.name, column.import_id, column.row or " ".join(column.label.split()), *option)
        for column in question_columns(qsf)
        for option in column.options.values() or [("", "")]
    ]
    meanings = _MEANINGS | {naming.shown_tag(p): f"1 if this phrase was drawn: {p}" for p in pool}
    rows += [
        (name, name, meanings.get(name, "The panel's id, from the link"), plain(value), "")
        for name, values in fields_of(qsf).items()
        for value in [PIPE.sub(_unfilled, value) for value in values] or [""]
    ]
    return pd.DataFrame(rows, columns=["column", "import_id", "question", "value", "label"])
