"""The methods. Each has ``fit(sources, options)`` and ``apply(model, sources)``."""

from dataclasses import dataclass
from importlib import import_module
from typing import Literal, Protocol, cast

from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources


class Scaler(Protocol):
    def fit(self, sources: Sources, options: Options) -> Outcome: ...
    def apply(self, model: Model, sources: Sources) -> Outcome: ...


@dataclass(frozen=True)
class Method:
    module: str
    takes: Literal["text", "follows", "either"]
    options: str  #: those that it uses, besides ``seed``
    supervised: bool = False  #: whether labels or known scores already fix which side is right
    timelines: bool = (
        False  #: whether reposts and mentions count by default, as ties between people
    )

    tables: str = ""  #: the side tables that a fit may give

    def load(self) -> Scaler:
        module, _, name = self.module.partition(".")
        found = import_module(f"wwys.scaling.{module}")
        return cast(Scaler, getattr(found, name) if name else found)


_FREE = "as_published min_authors dimension"
METHODS = {
    "ca": Method("correspondence", "either", f"{_FREE} dimensions", tables="dimensions"),
    "spectral": Method(
        "spectral",
        "either",
        f"{_FREE} dimensions weights tfidf",
        timelines=True,
        tables="lexical_polarization",
    ),
    "embedding": Method("embedding", "text", _FREE),
    "classifier": Method(
        "classifier",
        "text",
        "as_published min_authors splits curves",
        True,
        tables="posts learning decay",
    ),
    "anchored": Method(
        "anchored", "text", "as_published min_authors scores", True, tables="accuracy"
    ),
    "log-odds": Method(
        "log_odds", "text", "as_published min_authors terms", True, tables="regression"
    ),
    "wordscores": Method("wordscores", "text", "as_published min_authors scores", True),
    "wordfish": Method("latent.wordfish", "text", f"{_FREE} fitting engine", tables="parameters"),
    "spatial": Method("latent.spatial", "follows", f"{_FREE} fitting engine", tables="parameters"),
    "joint": Method(
        "latent.joint", "either", f"{_FREE} fitting engine", timelines=True, tables="parameters"
    ),
}
