"""Question blocks, from their Jinja templates.

A template writes the HTML that respondents read, inside calls such as ``phrase_matrix``. The calls
supply the structure that the export's reader relies on.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from wwys.base.errors import InputError
from wwys.base.markup import escape
from wwys.base.templates import environment
from wwys.base.text import listing, near_miss, quoted
from wwys.study import Study, naming
from wwys.study.survey import PLACEHOLDER, Question
from wwys.survey import payloads
from wwys.survey.payloads import Json
from wwys.survey.pipes import guard_piped_text

TEMPLATE_NAMES = ("consent.html", "questions.html", "name.html", "matrix.html", "single.html")

Caller = Callable[[], str]


class Blocks:
    """The blocks and questions of one survey, as they are added."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.blocks: list[Json] = []
        self.questions: dict[str, Json] = {}  #: by export tag
        self._elements: list[Json] = []
        self._shuffled: list[str] = []
        self._pipes: dict[str, Markup] = {}  # answers on earlier pages
        self._on_page: dict[str, Markup] = {}
        self._templates = environment(_overrides(study), "survey")
        self._templates.finalize = lambda value: (
            value if isinstance(value, Markup) else Markup(escape(str(value)))
        )
        self._templates.filters["piped"] = self.piped
        guard_piped_text(self._templates)
        calls = "consent ask name_box phrase_matrix phrase_question description timing page_break"
        self._templates.globals.update(
            {name: getattr(self, f"_{name}") for name in calls.split()},
            text=study.survey.strings,
            title=study.title,
            sincerely=study.survey.sincerely,
            phrases=study.phrases.all,
            wording=Markup(f"${{e://Field/{naming.WORDING}}}"),
        )

    def add(self, name: str, template: str, **values: object) -> Json:
        """Render a template as the next block."""
        self._elements, self._shuffled = [], []
        try:
            left = self._templates.get_template(template).render(**values)
        except (jinja2.TemplateError, TypeError, UnicodeError) as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(f"The template {template}{line}: {error}") from None
        if left.strip():
            raise InputError(
                f"The template {template} has text outside any question: {quoted(left)}. Put it "
                'in {% call description("a_name") %} ... {% endcall %}.'
            )
        self._turn_page()
        options: Json = {"BlockLocking": "false", "RandomizeQuestions": "false"}
        if self._shuffled:
            ids = [item["QuestionID"] for item in self._elements if "QuestionID" in item]
            rule = payloads.shuffling(ids, self._shuffled) | {"QuestionsPerPage": 0}
            options["RandomizeQuestions"] = "Advanced"
            options["Randomization"] = {"Advanced": rule, "EvenPresentation": False}
        block = {"Type": "Standard", "SubType": ""} if self.blocks else {"Type": "Default"}
        self.blocks.append(
            block
            | {"Description": name, "ID": f"BL_{naming.digest(name, length=15)}"}
            | {
                "BlockElements": self._elements,
                "Options": options | {"BlockVisibility": "Expanded"},
            }
        )
        return self.blocks[-1]

    def question(self, tag: str) -> Json:
        """A question that the design depends on, and that a template must therefore have made."""
        if tag not in self.questions:
            raise InputError(
                f"The templates in survey.templates leave out {quoted(tag)}. Compare them with "
                "wwys's own, which `wwys init DIR --templates` writes out."
            )
        return self.questions[tag]

    def piped(self, text: str, **fills: str) -> Markup:
        """``text`` as HTML, with each ``{name}`` filled from ``fills`` or an earlier answer."""
        known = self._pipes | fills
        parts = PLACEHOLDER.split(text)
        for name in parts[1::2]:
            if name not in known:
                raise InputError(
                    f"{self.study.source}: {quoted(text)} has {{{name}}}, but no question on an "
                    f"earlier page is called that.{near_miss(name, known)}"
                )
        parts[1::2] = [known[name] for name in parts[1::2]]
        return Markup("".join(p if isinstance(p, Markup) else escape(p) for p in parts))

    def _add(self, make: Callable[..., Json], tag: str, caller: Caller | None, *more: Any) -> Json:
        if tag.lower() in map(str.lower, self.questions):
            raise InputError(f"The survey would have two questions called {quoted(tag)}.")
        qid, text = f"QID{len(self.questions) + 1}", []
        if caller:
            body = " ".join(line.strip() for line in str(caller()).splitlines()).strip()
            text = [f'<div dir="rtl">{body}</div>' if self.study.survey.right_to_left else body]
        self.questions[tag] = make(qid, tag, *text, *more)
        self._elements.append({"Type": "Question", "QuestionID": qid})
        return self.questions[tag]

    def _turn_page(self) -> None:
        self._pipes |= self._on_page

    def _page_break(self) -> str:
        self._elements.append({"Type": "Page Break"})
        self._turn_page()
        return ""

    def _description(self, tag: str, caller: Caller) -> str:
        self._add(payloads.description, tag, caller)
        return ""

    def _timing(self, tag: str) -> str:
        self._add(payloads.timing, tag, None)
        return ""

    def _consent(self, caller: Caller) -> str:
        labels = [self.study.survey.strings[key] for key in ("agree", "decline")]
        self._add(payloads.choice, naming.CONSENT, caller, naming.recodes(labels), "ON")
        return ""

    def _ask(self, question: Question, caller: Caller) -> str:
        needed = question.screens or question.name in design_questions(self.study)
        force = "ON" if question.required or needed else "OFF"
        if question.choices:
            codes = naming.recodes(question.choices)
            made = self._add(payloads.choice, question.name, caller, codes, force)
        else:
            made = self._add(payloads.text_entry, question.name, caller, force, question.number)
        self._on_page[question.name] = pipe(made)
        return ""

    def _name_box(self, caller: Caller) -> str:
        self._add(payloads.text_entry, f"wwys_name_{len(self.blocks) + 1}", caller, "ON")
        return ""

    def _phrase_matrix(self, caller: Caller) -> str:
        phrases = self.study.phrases
        rows = {phrase: naming.answer_tag(phrase) for phrase in phrases.all}
        made = self._add(payloads.matrix, "wwys", caller, rows, answer_codes(self.study))
        pool = made["ChoiceOrder"][len(phrases.fixed) :]
        for row, phrase in zip(pool, phrases.pool, strict=True):
            made["Choices"][row] |= self._condition(phrase)
        if pool:
            made["Randomization"] = {
                "Type": "Advanced",
                "Advanced": payloads.shuffling(made["ChoiceOrder"], pool) | {"ScaleReversal": []},
                "ConsistentScaleReversal": False,
                "EvenPresentation": False,
                "TotalRandSubset": "",
            }
        return ""

    def _phrase_question(self, phrase: str, caller: Caller) -> str:
        tag, codes = naming.answer_tag(phrase), answer_codes(self.study)
        made = self._add(payloads.choice, tag, caller, codes, "RequestResponse")
        if phrase in self.study.phrases.pool:
            made |= self._condition(phrase)
            self._shuffled.append(made["QuestionID"])
        return ""

    def _condition(self, phrase: str) -> Json:
        drawing = self.study.phrases.drawn < len(self.study.phrases.pool)
        return payloads.shown_if(naming.shown_tag(phrase)) if drawing else {}


def answer_codes(study: Study) -> dict[str, int]:
    return naming.recodes(study.scale, study.dont_know)


def pipe(question: Json) -> Markup:
    """The piped text that shows a question's answer."""
    field = "ChoiceGroup/SelectedChoices" if "Choices" in question else "ChoiceTextEntryValue"
    return Markup(f"${{q://{question['QuestionID']}/{field}}}")


def design_questions(study: Study) -> set[str]:
    """The questions that assignment or some wording depends on, which nobody may skip."""
    survey = study.survey
    texts = [survey.strings["prompt"], survey.strings["phrase_question"]]
    texts += [f"{context.wording} {context.ask_name}" for context in study.contexts.values()]
    texts += [question.text for question in survey.asked.values()]
    return {*survey.eligible, *survey.strata, *PLACEHOLDER.findall(" ".join(texts))}


def _overrides(study: Study) -> list[Path]:
    if not study.survey.templates:
        return []
    folder = study.beside(study.survey.templates)
    if not folder.is_dir():
        raise InputError(f"{study.source}: survey.templates names {folder}, which is no folder.")
    for file in folder.glob("*.html"):
        if file.name not in TEMPLATE_NAMES and not file.name.startswith("_"):
            raise InputError(
                f"{file} would never be used. The templates are {listing(TEMPLATE_NAMES)}; start "
                "the name of a file that they include with an underscore."
            )
    return [folder]
