"""What a study file may say. ``docs/study-file.md`` describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from wwys.base.text import match_key, quoted
from wwys.study.analysis import AFTER_TREATMENT, Analysis
from wwys.study.fields import Section, Several, Text, one_of, refuse_repeats, settle
from wwys.study.survey import Context, Survey, expand_contexts
from wwys.tables.options import ReadOptions

MAX_PHRASES = 1000
MAX_CONTEXTS = 100


class Assumed(Section):
    slant: float = Field(ge=-6, le=6)
    thresholds: Several[Annotated[float, Field(ge=-15, le=15)]] = ()


class Phrases(Section):
    fixed: tuple[Text, ...] = ()
    pool: tuple[Text, ...] = ()
    sample: int | None = Field(default=None, ge=0)
    right_anchor: Text
    topics: dict[Text, Several[Text]] = {}
    assume: dict[
        Text,
        Annotated[
            Assumed, BeforeValidator(lambda v: v if isinstance(v, dict | Assumed) else {"slant": v})
        ],
    ] = {}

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
        topics = {
            t: tuple(one_of(p, self.all, "topics", "phrases") for p in own)
            for t, own in self.topics.items()
        }
        assume = {one_of(p, self.all, "assume", "phrases"): own for p, own in self.assume.items()}
        settle(self, topics=topics, assume=assume)
        settle(self, right_anchor=one_of(self.right_anchor, self.all, "right_anchor", "phrases"))
        return self


def _keys_alone(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(names, "") if isinstance(names, list | tuple) else given


class Data(Section):
    id: Text | None = None
    context: Text | None = None
    context_codes: dict[Text, Text] = {}
    codes: dict[Text, Text] = {}
    missing: Several[Text] = ()
    missing_in: dict[Text, Several[Text]] = {}
    dont_know: Several[Text] = ()
    columns: dict[Text, Text] = {}
    matrices: Annotated[dict[Text, str], BeforeValidator(_keys_alone)] = {}
    slots: dict[Text, Text] = {}
    phrase: Text | None = None
    answer: Text | None = None
    phrase_codes: dict[Text, Text] = {}
    other_phrases: Several[Text] = ()
    keep: dict[Text, Several[Text]] = {}
    panel_id: Text | None = None
    consent: dict[Text, Several[Text]] = {}
    checks: dict[Text, Several[Text]] = {}
    sheet: Text | None = None
    encoding: Text | None = None
    decimal: Text | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.sheet, self.encoding, self.decimal)

    @field_validator("encoding", "decimal")
    @classmethod
    def _check_option(cls, value: str | None, field: ValidationInfo) -> str | None:
        ReadOptions(**{str(field.field_name): value})
        return value


class Observed(Section):
    """Respondents' own posts and follows."""

    posts: Several[Text] = ()
    follows: Several[Text] = ()
    id: Text | None = None
    text: Text | None = None
    followed: Text | None = None
    handle: Text | None = None
    methods: Several[Text] = ("joint",)
    fit: Text | None = None


class Study(Section):
    """A validated study file. Make one with :func:`wwys.load_study`."""

    version: Annotated[Literal[1], BeforeValidator(lambda v: 1 if v == "1" else v)] = 1
    title: Text = "What Would You Say?"
    scale: tuple[Text, ...]
    phrases: Phrases
    contexts: Annotated[dict[Text, Context], BeforeValidator(expand_contexts)]
    control: Text
    calibration: Text | None = None
    plan: Text | None = None
    survey: Survey = Survey()
    data: Data = Data()
    analysis: Analysis = Analysis()
    observed: Observed = Observed()

    _path: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that this came from, if any."""
        return self._path

    @property
    def source(self) -> str:
        """What messages call this study."""
        return str(self._path or "the study")

    def beside(self, path: str) -> Path:
        """Where a path in the study file leads: a relative one starts from the file's folder."""
        return (self._path.parent if self._path else Path()) / Path(path).expanduser()

    @property
    def dont_know(self) -> str | None:
        """The label of the "don't know this phrase" answer, if the survey offers one."""
        return self.survey.strings["dont_know"] if self.survey.dont_know else None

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
            ("data.matrices", filter(None, self.data.matrices.values()), self.contexts, "contexts"),
            ("data.phrase_codes", self.data.phrase_codes.values(), self.phrases.all, "phrases"),
            ("data.columns", self.data.columns, self.phrases.all, "phrases"),
        ]:
            for name in names:
                one_of(name, choices, key, what)
        for phrase, assumed in self.phrases.assume.items():
            given = assumed.thresholds
            if len(given) not in (0, 1, len(self.scale) - 1) or list(given) != sorted({*given}):
                raise ValueError(
                    f"phrases.assume: {quoted(phrase)} needs {len(self.scale) - 1} rising "
                    "thresholds, or one for their middle."
                )
        answers = {match_key(text) for text in (*self.scale, *self.data.codes)}
        for key, texts in {
            "data.missing": self.data.missing,
            "data.dont_know": self.data.dont_know,
            "survey.text.dont_know": [self.dont_know] if self.dont_know else [],
        }.items():
            for text in texts:
                if match_key(text) in answers:
                    raise ValueError(f"{key}: {quoted(text)} is also an answer. Remove one.")
        analysis = self.analysis.for_design(list(self.contexts), self.control, self.survey)
        settle(self, analysis=analysis)
        late = {match_key(question.name) for question in self.survey.after}
        for column in self.analysis.before_treatment:
            if match_key(column) in late:
                raise ValueError(f"analysis: has {quoted(column)}. {AFTER_TREATMENT}")
        return self
