"""What a study file may say. ``docs/study-file.md`` describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from wwys.base.text import match_key, quoted
from wwys.study.fields import Section, Several, Text, one_of, refuse_repeats, settle

TRAITS = ("lexical_ideology", "outspokenness")
MAX_PHRASES = 1000
MAX_CONTEXTS = 100
AFTER_TREATMENT = (
    "That is measured after the context is assigned, so grouping by it or adjusting for it would "
    "bias the effects. Use something asked beforehand, such as self-described ideology."
)


class Phrases(Section):
    fixed: tuple[Text, ...] = ()
    pool: tuple[Text, ...] = ()
    sample: int | None = Field(None, ge=0)
    right_anchor: Text

    @property
    def all(self) -> tuple[str, ...]:
        return self.fixed + self.pool

    @property
    def drawn(self) -> int:
        """How many of the pool each respondent sees."""
        return len(self.pool) if self.sample is None else self.sample

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 3 <= len(self.all) <= MAX_PHRASES:
            raise ValueError(f"needs 3 to {MAX_PHRASES} phrases in all, and has {len(self.all)}.")
        refuse_repeats(self.all, "phrase")
        if self.drawn > len(self.pool):
            raise ValueError(f"sample: {self.drawn} is more than the {len(self.pool)} in the pool.")
        if len(self.fixed) + self.drawn < 2:
            raise ValueError("sample: each respondent must see at least 2 phrases.")
        settle(self, right_anchor=one_of(self.right_anchor, self.all, "right_anchor", "phrases"))
        return self


class Context(Section):
    wording: Text


def _wording_alone(value: Any) -> Any:
    return {"wording": value} if isinstance(value, str) else value


class Data(Section):
    id: Text | None = None
    context: Text | None = None
    context_codes: dict[Text, Text] = {}
    codes: dict[Text, Text] = {}
    missing: Several[Text] = ()
    columns: dict[Text, Text] = {}


class Analysis(Section):
    keep: dict[Text, Several[str]] = {}
    covariates: Several[Text] = ()
    categorical: Several[Text] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Every data column that the analysis reads."""
        return tuple(dict.fromkeys([*self.keep, *self.covariates]))

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats(self.covariates, "covariate")
        for column in self.columns:
            if match_key(column).replace("_", "") in ("lexicalideology", "outspokenness"):
                raise ValueError(f"has {quoted(column)}, an estimated trait. {AFTER_TREATMENT}")
        named = [one_of(c, self.covariates, "categorical", "covariates") for c in self.categorical]
        settle(self, categorical=tuple(named))
        return self


class Study(Section):
    """A validated study file. Make one with :func:`wwys.load_study`."""

    version: Annotated[Literal[1], BeforeValidator(lambda v: 1 if v == "1" else v)] = 1
    title: Text = "What Would You Say?"
    scale: tuple[Text, ...]
    phrases: Phrases
    contexts: dict[Text, Annotated[Context, BeforeValidator(_wording_alone)]]
    control: Text
    data: Data = Data()
    analysis: Analysis = Analysis()

    _path: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that this came from, if any."""
        return self._path

    @property
    def source(self) -> str:
        """What messages call this study."""
        return str(self._path or "the study")

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, scale: tuple[str, ...]) -> tuple[str, ...]:
        if not 2 <= len(scale) <= 7:
            raise ValueError(f"needs 2 to 7 answer labels, and has {len(scale)}.")
        refuse_repeats(scale, "label")
        return scale

    @field_validator("contexts")
    @classmethod
    def _check_contexts(cls, contexts: dict[str, Context]) -> dict[str, Context]:
        if not 1 <= len(contexts) <= MAX_CONTEXTS:
            raise ValueError(f"needs 1 to {MAX_CONTEXTS} contexts, and has {len(contexts)}.")
        refuse_repeats(contexts, "context")
        return contexts

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        settle(self, control=one_of(self.control, self.contexts, "control", "contexts"))
        for key, names, choices, what in [
            ("data.codes", self.data.codes.values(), self.scale, "scale's labels"),
            ("data.context_codes", self.data.context_codes.values(), self.contexts, "contexts"),
            ("data.columns", self.data.columns, self.phrases.all, "phrases"),
        ]:
            for name in names:
                one_of(name, choices, key, what)
        answers = {match_key(text) for text in (*self.scale, *self.data.codes)}
        for text in self.data.missing:
            if match_key(text) in answers:
                raise ValueError(f"data.missing: {quoted(text)} is also an answer. Remove one.")
        return self
