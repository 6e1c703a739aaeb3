"""The ``survey`` and ``contexts`` sections: what respondents are asked, and who is assigned."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from wwys.base.text import listing, quoted
from wwys.study.fields import (
    Section,
    Several,
    Text,
    Word,
    one_of,
    refuse_repeats,
    settle,
)
from wwys.study.ready import ready

MAX_STRATA = 100
#: ``{name}`` in a prompt, question or context stands for an earlier answer.
PLACEHOLDER = re.compile(r"(?<![${])\{([A-Za-z][A-Za-z0-9_]*)\}(?!\})")
_RIGHT_TO_LEFT = ("AR", "CKB", "DV", "FA", "HE", "PS", "UR", "YI")
_TAKEN = re.compile(
    r"(wwys|say|show)_.*|name|phrase|context|consent|respondent|status|progress|finished"
    r"|(start|end|recorded)date|responseid|duration",
    re.IGNORECASE,
)


def _column_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
        raise ValueError(
            "must start with a letter and hold at most 32 letters (A to Z), digits and "
            "underscores, because it names a column of the export."
        )
    if _TAKEN.fullmatch(name):
        raise ValueError(f"is {quoted(name)}, which wwys or Qualtrics uses. Choose another.")
    return name


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>\"'{}\[\]\\]+", url.replace("{id}", "x")):
        raise ValueError("must be a web address that starts with https://. It may hold {id}.")
    return url


ColumnName = Annotated[Text, AfterValidator(_column_name)]
Address = Annotated[Text, AfterValidator(_address)]


class Context(Section):
    wording: Text
    ask_name: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ask_name and "{name}" not in self.wording:
            raise ValueError("wording: needs {name} where the name goes, as in `with {name}`.")
        return self


def expand_contexts(given: Any) -> Any:
    """Wording may stand alone, and a name alone takes the ready context of that name."""
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        refuse_repeats(given, "context")
        given = dict.fromkeys(given)
    if not isinstance(given, dict):
        return given
    shipped, what = ready("contexts"), "ready contexts, so it needs a wording"
    return {
        name: ({"wording": value} if isinstance(value, str) else value)
        if value
        else shipped[one_of(str(name), shipped, str(name).replace(" ", "_"), what)]
        for name, value in given.items()
    }


class Question(Section):
    name: ColumnName
    text: Text
    choices: tuple[Text, ...] = Field((), max_length=500)
    ordered: bool = False
    number: tuple[int, int] | None = None
    required: bool = False
    same_page: bool = False
    continue_if: Several[Text] = ()
    at_least: int | None = None
    correct: Several[Text] = ()
    rises_with: Annotated[Literal["left", "right", "outspokenness"], Word] | None = None

    @property
    def screens(self) -> bool:
        return bool(self.continue_if) or self.at_least is not None

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats(self.choices, "choice")
        if len(self.choices) == 1 or (self.choices and self.number):
            raise ValueError("needs two or more choices, or a number range, or neither.")
        if self.number and self.number[0] >= self.number[1]:
            raise ValueError("number: must be [lowest, highest].")
        if self.at_least is not None and not self.number:
            raise ValueError("at_least: needs `number: [lowest, highest]` beside it.")
        for key in ("continue_if", "correct"):
            named = [one_of(text, self.choices, key, "choices") for text in getattr(self, key)]
            settle(self, **{key: tuple(named)})
        return self


def _expand_questions(given: Any) -> Any:
    """A name alone stands for a ready set of questions, or for one of them."""
    given = [given] if isinstance(given, str) else given
    if not isinstance(given, list | tuple):
        return given
    sets = ready("questions")
    known = sets | {
        q["name"]: [q | {"same_page": False}]
        for questions in sets.values()
        for q in questions
        if q["name"] not in sets
    }
    return [
        question
        for item in given
        for question in (
            known[one_of(item, known, "", "ready questions")] if isinstance(item, str) else [item]
        )
    ]


Questions = Annotated[tuple[Question, ...], BeforeValidator(_expand_questions)]


class Panel(Section):
    id: ColumnName | None = None
    complete: Address | None = None
    screened_out: Address | None = None
    no_consent: Address | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.id and "{id}" in f"{self.complete}{self.screened_out}{self.no_consent}":
            raise ValueError("id: is missing, and an address holds {id}. Add it.")
        return self


class Survey(Section):
    language: Annotated[Text, AfterValidator(str.upper)] = "EN"
    direction: Annotated[Literal["ltr", "rtl"], Word] | None = None
    layout: Annotated[Literal["matrix", "single"], Word] = "matrix"
    consent: bool = True
    sincerely: bool = True
    dont_know: bool = False
    questions: Questions = ()
    after: Questions = ()
    eligible: dict[Text, Several[Text]] = {}
    strata: Several[Text] = ()
    panel: Panel = Panel()
    text: dict[Text, Text] = {}
    templates: Text | None = None

    @property
    def strings(self) -> dict[str, str]:
        """The survey's own wording, with the study's in place of the default."""
        return ready("text") | self.text

    @property
    def right_to_left(self) -> bool:
        usual = "rtl" if self.language.split("-")[0] in _RIGHT_TO_LEFT else "ltr"
        return (self.direction or usual) == "rtl"

    @property
    def asked(self) -> dict[str, Question]:
        """Every question by name, in the order asked."""
        return {question.name: question for question in (*self.questions, *self.after)}

    @field_validator("language")
    @classmethod
    def _check_language(cls, language: str) -> str:
        if not re.fullmatch(r"[A-Z]{2,3}(-[A-Z0-9]{1,4})?", language):
            raise ValueError("must be one of Qualtrics's language codes, such as EN, DE or AR.")
        return language

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [question.name for question in (*self.questions, *self.after)]
        refuse_repeats([*names, *filter(None, [self.panel.id])], "question")
        if late := [question.name for question in self.after if question.screens]:
            raise ValueError(
                f"after: has the screener {listing(late)}. Screen before assignment, under "
                "survey.questions."
            )
        choices = {q.name: q.choices for q in self.questions if q.choices}
        what = "questions with choices under survey.questions"
        eligible = {}
        for key, allowed in self.eligible.items():
            name = one_of(key, choices, "eligible", what)
            eligible[name] = tuple(one_of(a, choices[name], "eligible", "choices") for a in allowed)
            if not allowed:
                raise ValueError(f"eligible: needs at least one choice for {quoted(name)}.")
        strata = tuple(dict.fromkeys(one_of(s, choices, "strata", what) for s in self.strata))
        if (cells := math.prod(len(choices[name]) for name in strata)) > MAX_STRATA:
            raise ValueError(
                f"strata: these make {cells:,} strata, over the limit of {MAX_STRATA}."
            )
        text = {one_of(key, ready("text"), "text", "texts"): v for key, v in self.text.items()}
        for key, name in {"prompt": "context", "phrase_question": "phrase"}.items():
            if key in text and f"{{{name}}}" not in text[key]:
                raise ValueError(f"text.{key}: needs {{{name}}} where the {name} goes.")
        settle(self, eligible=eligible, strata=strata, text=text)
        return self
