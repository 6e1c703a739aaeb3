"""The ``analysis`` section: what is estimated, among whom, and what was predicted."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from wwys.base.text import match_key, quoted
from wwys.study.fields import Section, Several, Text, Word, one_of, refuse_repeats, settle
from wwys.study.survey import Survey

TRAITS = ("lexical_ideology", "outspokenness")
AFTER_TREATMENT = (
    "That is measured after the context is assigned, so grouping by it or adjusting for it would "
    "bias the effects. Use something asked beforehand, such as self-described ideology."
)

Trait = Annotated[Literal["lexical_ideology", "outspokenness"], Word]
Flag = Literal["unfinished", "speeders", "straight_liners", "failed_checks"]


class Grouping(Section):
    """A new column that gathers the values of another into levels."""

    column: Text
    levels: dict[Text, Several[Text]] = Field(min_length=2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats([value for values in self.levels.values() for value in values], "value")
        return self


class Hypothesis(Section):
    trait: Trait
    expect: Annotated[Literal["lower", "higher", "different", "equivalent"], Word] = "different"
    of: Annotated[Literal["mean", "spread"], Word] = "mean"
    context: Text | None = None
    control: Text | None = None
    subgroup: Text = "all"


class Measure(Section):
    trait: Trait | None = None
    reliability: float = Field(default=1, gt=0, le=1)


def _names_alone(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    named = dict.fromkeys(names) if isinstance(names, list | tuple) else names
    return (
        {name: value or {} for name, value in named.items()} if isinstance(named, dict) else named
    )


class Validation(Section):
    issues: Several[Text] = ()
    identity: Several[Text] = ()
    ideology: Text | None = None
    midpoint: float | None = None
    predictors: Several[Text] = ()
    measures: Annotated[dict[Text, Measure], BeforeValidator(_names_alone)] = {}

    @property
    def numbers(self) -> tuple[str, ...]:
        return (*self.issues, *self.identity, *filter(None, [self.ideology]), *self.measures)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.identity and not self.ideology:
            raise ValueError("ideology: is needed to give identity strength a side. Add it.")
        return self


class Analysis(Section):
    keep: dict[Text, Several[str]] = {}
    covariates: Several[Text] = ()
    interact: bool = False
    adjust_phrases: bool = False
    by: Several[Text] = ()
    moderators: Several[Text] = ()
    compare: Several[Text] = ()
    groups: dict[Text, Grouping] = {}
    weights: Text | None = None
    blocks: Several[Text] = ()
    clusters: Text | None = None
    contrasts: Annotated[Literal["all"], Word] | tuple[tuple[Text, Text], ...] = ()
    hypotheses: Annotated[
        tuple[Hypothesis, ...], BeforeValidator(lambda v: [v] if isinstance(v, dict) else v)
    ] = ()
    equivalence: float = Field(default=0.2, gt=0, le=5)
    validation: Validation = Validation()
    categorical: Several[Text] = ()
    numeric: Several[Text] = ()
    drop: Several[Annotated[Flag, Word]] = ()
    speeder_seconds: float | None = Field(default=None, gt=0)

    @property
    def before_treatment(self) -> tuple[str, ...]:
        """The data columns that define or adjust an effect."""
        design = filter(None, [self.weights, *self.blocks, self.clusters])
        names = [*self.keep, *self.covariates, *self.by, *self.moderators, *self.compare, *design]
        return self._sources(names)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every data column that the analysis reads."""
        described = [*self.validation.numbers, *self.validation.predictors, *self.groups]
        return self._sources([*self.before_treatment, *described])

    @property
    def regressors(self) -> tuple[str, ...]:
        """The columns for which numbers and categories give different models."""
        return (*self.covariates, *self.validation.predictors)

    @property
    def numbers(self) -> tuple[str, ...]:
        """The columns that must hold numbers."""
        weights = filter(None, [self.weights])
        return (*self.numeric, *self.moderators, *weights, *self.validation.numbers)

    def inclusion_only(self) -> "Analysis":
        """The same, with only the settings that decide who counts toward the effects."""
        keys = ("keep", "weights", "clusters", "drop", "speeder_seconds", "categorical")
        settings = {key: getattr(self, key) for key in keys}
        used = [*self.keep, self.clusters]
        settings["groups"] = {name: self.groups[name] for name in self.groups if name in used}
        return Analysis().model_copy(update=settings)

    def source(self, name: str) -> str:
        """The data column behind a name: its own, or the one that ``groups`` gathers."""
        return self.groups[name].column if name in self.groups else name

    def _sources(self, names: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.source, names)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("covariates", "by", "moderators", "compare", "blocks"):
            refuse_repeats(getattr(self, key), "covariate" if key == "covariates" else "column")
        for column in self.columns:
            if match_key(column).replace("_", "") in ("lexicalideology", "outspokenness"):
                raise ValueError(f"has {quoted(column)}, an estimated trait. {AFTER_TREATMENT}")
        for name, grouping in self.groups.items():
            if grouping.column in self.groups or name in self.numbers:
                raise ValueError(
                    f"groups: {quoted(name)} must be a new name, for categories made from a column "
                    "of the data."
                )
        for key in ("categorical", "numeric"):
            named = [one_of(c, self.columns, key, "analysis's columns") for c in getattr(self, key)]
            settle(self, **{key: tuple(named)})
        if both := set(self.categorical) & set(self.numbers):
            raise ValueError(
                f"categorical: {quoted(both.pop())} is also used as a number. Make its categories "
                "a new column, under groups."
            )
        return self

    def for_design(self, contexts: list[str], control: str, survey: Survey) -> "Analysis":
        """With the defaults that follow from the design. A context may be another study's."""
        treatments = [name for name in contexts if name != control]
        hypotheses, spelling = [], {match_key(name): name for name in contexts}
        for given in self.hypotheses:
            if not given.context and len(treatments) != 1:
                raise ValueError("analysis.hypotheses: each needs its context. Add it.")
            pair = (given.context or treatments[0], given.control or control)
            context, against = (spelling.get(match_key(name), name) for name in pair)
            if match_key(context) == match_key(against) or (given.of, given.expect) == (
                "spread",
                "equivalent",
            ):
                raise ValueError(
                    "analysis.hypotheses: each compares two contexts, and only means can be "
                    "equivalent."
                )
            hypotheses.append(given.model_copy(update={"context": context, "control": against}))
        if any(
            match_key(pair[0]) == match_key(pair[1])
            for pair in self.contrasts
            if self.contrasts != "all"
        ):
            raise ValueError("analysis.contrasts: each must name two different contexts.")
        validation = self.validation
        if not (validation.issues or validation.identity):
            ready = {
                key: tuple(
                    q.name for q in survey.questions if q.name.startswith(f"{key}_") and q.ordered
                )
                for key in ("issue", "identity")
            }
            sided = any(q.name == "ideology" and q.ordered for q in survey.questions)
            found = {"issues": ready["issue"], "identity": ready["identity"] if sided else ()}
            side = validation.ideology or ("ideology" if sided and any(ready.values()) else None)
            validation = validation.model_copy(update=found | {"ideology": side})
        return self.model_copy(
            update={
                "hypotheses": tuple(hypotheses),
                "blocks": self.blocks or survey.strata,
                "validation": validation,
            }
        )
