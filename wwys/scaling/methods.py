"""The methods. Each is a module with ``fit(sources, options)`` and ``apply(model, sources)``."""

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

    def load(self) -> Scaler:
        return cast(Scaler, import_module(f"wwys.scaling.{self.module}"))


_FREE = "as_published min_authors dimension"
METHODS = {
    "ca": Method("correspondence", "either", f"{_FREE} dimensions"),
    "spectral": Method("spectral", "either", f"{_FREE} dimensions weights tfidf"),
    "embedding": Method("embedding", "text", _FREE),
    "classifier": Method("classifier", "text", "as_published min_authors splits curves", True),
    "anchored": Method("anchored", "text", "as_published min_authors scores", True),
    "log-odds": Method("log_odds", "text", "as_published min_authors terms", True),
    "wordscores": Method("wordscores", "text", "as_published min_authors scores", True),
    "wordfish": Method("wordfish", "text", f"{_FREE} fitting engine"),
    "spatial": Method("spatial", "follows", f"{_FREE} fitting engine"),
    "joint": Method("joint", "either", f"{_FREE} fitting engine"),
}
