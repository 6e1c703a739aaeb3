"""``init``: a study file to start from, either new or drafted from an export."""

import os
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs
from wwys.base.resources import TEMPLATES
from wwys.base.templates import environment
from wwys.study.loading import parse_study
from wwys.study.ready import ready
from wwys.study.writing import to_yaml
from wwys.survey.blocks import TEMPLATE_NAMES
from wwys.tables import ReadOptions, TableLike
from wwys.workflow.guessing import guess_study

_SETS = ["ideology", "party", "attention", "demographics"]


@dataclass(frozen=True)
class Draft:
    path: Path
    to_check: tuple[str, ...]  #: what was guessed or left open; the file says so too


def init(
    folder: PathLike,
    *,
    from_export: TableLike | None = None,
    language: str | None = None,
    templates: bool = False,
    overwrite: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Draft:
    """Write ``study.yaml`` in ``folder``, and return its path with whatever is left to check.

    Parameters
    ----------
    from_export
        Draft it from the export of a survey that was built by hand.
    language
        A Qualtrics language code. Every text that respondents see is written out to translate.
    templates
        Also write out the question templates, to edit.
    sheet, encoding, decimal
        For files that could be read in two ways. See ``docs/files.md``.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    """
    options = ReadOptions(sheet, encoding, decimal)
    if from_export is None and options != ReadOptions():
        raise InputError("A sheet, an encoding or a decimal mark is of an export. Give --from.")
    template_files = [f"templates/{name}" for name in TEMPLATE_NAMES]
    outputs = Outputs.of_folder(
        "init",
        folder,
        ["study.yaml", *(template_files if templates else [])],
        earlier=template_files,
        inputs=[Path(from_export)] if isinstance(from_export, str | os.PathLike) else [],
        overwrite=overwrite,
    )
    to_check: list[str] = []
    if from_export is None:
        text = _new_study(language, templates)
    elif language or templates:
        raise InputError("A study drafted from an export has no survey to translate or lay out.")
    else:
        content, to_check = guess_study(from_export, options)
        remarks = [
            textwrap.fill(r, 96, initial_indent="# CHECK: ", subsequent_indent="#   ")
            for r in to_check
        ]
        text = "\n".join([*remarks, to_yaml(content), ""])
    with outputs.staged() as staged:
        staged.file.write_text(text, encoding="utf-8")
        if templates:
            (staged.folder / "templates").mkdir()
            for name in TEMPLATE_NAMES:
                shutil.copyfile(TEMPLATES / "survey" / name, staged.folder / "templates" / name)
    return Draft(Path(folder).expanduser() / "study.yaml", tuple(to_check))


def _new_study(language: str | None, templates: bool) -> str:
    survey = to_yaml({"templates": "templates"}, "  ") + "\n" if templates else ""
    if language:
        questions = [question for name in _SETS for question in ready("questions")[name]]
        survey += to_yaml(
            {"language": language, "text": ready("text"), "questions": questions}, "  "
        )
    else:
        survey += (
            f"  questions: [{', '.join(_SETS)}]  # also: issues, identity, interest\n"
            "  text:\n    consent: |                # replace this with your approved text\n"
            + textwrap.indent(ready("text")["consent"], " " * 6)
        )
    contexts = {name: ready("contexts")[name]["wording"] for name in ("friend", "stranger")}
    text = (
        environment()
        .get_template("init/study.yaml")
        .render(survey=survey, contexts=to_yaml(contexts, "  "))
    )
    parse_study(text, "The new study file")
    return text
