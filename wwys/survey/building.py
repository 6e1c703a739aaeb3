"""``build``: every file that fielding needs."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.spreadsheets import write_csv
from wwys.base.text import counted, listing, match_key
from wwys.measurement.lopsided import lopsided
from wwys.measurement.storage import BANK, calibration_for, load_calibration
from wwys.study import Study, StudyLike, load_study
from wwys.study.ready import ready
from wwys.study.survey import Panel
from wwys.survey.advanced_format import LIMITS, advanced_format
from wwys.survey.blocks import design_questions
from wwys.survey.columns import codebook
from wwys.survey.payloads import Json
from wwys.survey.preview import preview
from wwys.survey.qsf import dumps, make_qsf, questions_of
from wwys.survey.safety import refuse_unsafe

SURVEY_FILES = ("survey.qsf", "survey.txt", "preview.html", "codebook.csv")


@dataclass(frozen=True, repr=False)
class BuiltSurvey:
    """A Qualtrics survey. Printing it says what to know before fielding."""

    study: Study
    qsf: Json
    notes: tuple[str, ...]

    @property
    def codebook(self) -> pd.DataFrame:
        """The export's columns, with each value and its label."""
        return codebook(self.qsf, self.study.phrases.pool)

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write ``survey.qsf``, ``survey.txt``, ``preview.html`` and ``codebook.csv``.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        outputs = Outputs.of_folder(
            "build", folder, SURVEY_FILES, inputs=[self.study.path], overwrite=overwrite
        )
        with outputs.staged() as staged:
            self.write(staged.folder)

    def write(self, folder: Path) -> None:
        """Like :meth:`save`, but straight into a folder that exists."""
        for name, text in {
            "survey.qsf": dumps(self.qsf),
            "survey.txt": advanced_format(self.qsf),
            "preview.html": preview(self.study, self.qsf),
        }.items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        write_csv(self.codebook, folder / "codebook.csv")

    def __repr__(self) -> str:
        phrases = self.study.phrases
        head = (
            f"{counted(len(questions_of(self.qsf)), 'question')} and "
            f"{counted(len(self.study.contexts), 'context')}. Each respondent sees "
            f"{len(phrases.fixed) + phrases.drawn} of {len(phrases.all)} phrases."
        )
        return "\n".join([head, *(f"Note: {note}" for note in self.notes)])


def build(
    study: StudyLike,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    block_only: bool = False,
) -> BuiltSurvey:
    """Make the Qualtrics survey that runs a study.

    Parameters
    ----------
    out
        A folder to save its files in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    block_only
        Give the assignment and the phrases alone, with only the questions that they depend on,
        for use in a survey of your own.
    """
    check_overwrite(out, overwrite)
    study = load_study(study)
    refuse_unsafe(study)
    study = _block_alone(study) if block_only else study
    built = BuiltSurvey(study, make_qsf(study), (*_notes(study, block_only), LIMITS))
    if out is not None:
        built.save(out, overwrite=overwrite)
    return built


def _block_alone(study: Study) -> Study:
    needed = design_questions(study)
    questions = tuple(
        question.model_copy(update={"continue_if": (), "at_least": None})
        for question in study.survey.questions
        if question.name in needed
    )
    changes = {"consent": False, "questions": questions, "after": (), "panel": Panel()}
    return study.model_copy(update={"survey": study.survey.model_copy(update=changes)})


def _notes(study: Study, block_only: bool) -> list[str]:
    survey, notes = study.survey, []
    if survey.consent and survey.strings["consent"].split() == ready("text")["consent"].split():
        notes.append("The consent page is generic. Put your approved text in survey.text.consent.")
    source = load_calibration(BANK)
    with suppress(InputError):  # the study may name a calibration that its pilot has yet to give
        source = calibration_for(study, None) or source
    notes += lopsided(study, source)
    wordings = {(match_key(c.wording), c.ask_name) for c in study.contexts.values()}
    if len(wordings) < len(study.contexts):
        notes.append(
            "Two contexts have the same wording, so respondents will see no difference between "
            "them."
        )
    asked = {match_key(name) for name in survey.asked}
    unasked = [name for name in study.analysis.columns if match_key(name) not in asked]
    if unasked and not block_only:
        notes.append(
            f"The analysis uses {listing(unasked)}, which the survey does not ask. Add that under "
            "survey.questions, unless it will come from elsewhere."
        )
    if not survey.language.startswith("EN"):
        unused = {"phrase_question": survey.layout == "matrix", "sincerely": not survey.sincerely}
        unused |= dict.fromkeys(["consent", "agree", "decline"], not survey.consent)
        unused["dont_know"] = not survey.dont_know
        english = [
            key
            for key in ready("text")
            if survey.strings[key] == ready("text")[key] and not unused.get(key)
        ]
        shipped = {q["text"] for questions in ready("questions").values() for q in questions}
        english += [name for name, question in survey.asked.items() if question.text in shipped]
        usual = {(c["wording"], c.get("ask_name")) for c in ready("contexts").values()}
        english += [n for n, c in study.contexts.items() if (c.wording, c.ask_name) in usual]
        english += ["scale"] * any(
            re.search(r"would(n't)? say", label, re.IGNORECASE) for label in study.scale
        )
        if english:
            notes.append(
                f"These are still in English: {listing(english, 40)}. `wwys init DIR --language "
                f"{survey.language}` writes out every text for translation."
            )
    return notes
