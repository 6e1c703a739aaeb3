"""Refusing text that a survey could not show, or that its export could not give back."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from wwys.base.errors import InputError
from wwys.base.markup import escape, plain
from wwys.base.text import match_key, number, quoted
from wwys.study import Study, naming

MAX_CONTEXT_NAME = 100  # Qualtrics's limit on an embedded value


def refuse_unsafe(study: Study) -> None:
    def refuse(problem: str) -> InputError:
        return InputError(f"{study.source}: {problem}")

    shown = study.model_dump(include={"title", "scale", "phrases", "contexts", "survey"})
    for text in _texts(shown):
        for character in text:
            if unicodedata.category(character) in ("Cc", "Cs") and character not in "\n\r\t":
                raise refuse(
                    f"{text[:60]!a} holds the control character U+{ord(character):04X}, "
                    "which a survey cannot show. Remove it."
                )
    for name in study.contexts:
        if len(escape(name)) > MAX_CONTEXT_NAME:
            raise refuse(f"the context name {quoted(name)} is too long for Qualtrics. Shorten it.")
    lists = [[*study.scale, *filter(None, [study.dont_know])], list(study.contexts)]
    lists += [list(question.choices) for question in study.survey.asked.values()]
    lists.append([study.survey.strings[key] for key in ("agree", "decline")])
    for labels in lists:
        if problem := _confusable(labels):
            raise refuse(problem)
    by_tag: dict[str, str] = {}
    for phrase in study.phrases.all:
        if (other := by_tag.setdefault(naming.answer_tag(phrase), phrase)) != phrase:
            raise refuse(f"{quoted(phrase)} and {quoted(other)} would share a column. Reword one.")
    for question in study.survey.questions:
        if question.choices and set(question.continue_if) == set(question.choices):
            raise refuse(f"continue_if of {quoted(question.name)} lets everyone through.")


def _confusable(labels: Sequence[str]) -> str | None:
    """An export may hold a label as text, as HTML or as a number, and has -99 for a skip."""
    owner: dict[object, int] = {}
    for i, label in enumerate(labels):
        if number(label) == -99:
            return "Qualtrics exports a skipped question as -99, so no label can be that."
        for form in (label, escape(label), plain(escape(label))):
            key = match_key(form) if number(form, True) is None else number(form, True)
            if owner.setdefault(key, i) != i:
                other = labels[owner[key]]
                return f"an export could not tell {quoted(label)} from {quoted(other)}. Reword one."
    return None


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | tuple | list):
        for item in content.items() if isinstance(content, dict) else content:
            yield from _texts(item)
