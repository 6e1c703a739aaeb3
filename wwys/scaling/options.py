"""Settings of the scaling methods. Each method says which of them it uses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wwys.base.errors import InputError
from wwys.tables import TableLike


@dataclass(frozen=True)
class Options:
    #: Follow the published recipe, without pruning or any check on what the dimension is.
    as_published: bool = False
    #: An account or word needs this many authors. By default 10, or fewer in a small corpus.
    min_authors: int | None = None
    #: How many dimensions to report; and which is the estimate, if not the first usable one.
    dimensions: int = 1
    dimension: int | None = None
    #: One for each file of follows, and then one for the text.
    weights: Sequence[float] = ()
    tfidf: bool = False  #: weight words by tf-idf, and draw a t-SNE map
    #: ``"laplace"``, the fast mode, or ``"stan"``.
    fitting: str = "laplace"
    engine: str = "auto"
    scores: str | None = None  #: the authors' column of known scores
    splits: int = 200  #: of the authors, in halves
    curves: bool = False  #: also give learning curves, and accuracy over time
    terms: TableLike | None = (
        None  #: a list of partisan terms, as edited from an earlier run's items
    )
    seed: int = 1


def refuse_unused(options: Mapping[str, object], when: str) -> None:
    """Stop if any of these options was given, since ``when`` says that it would be ignored."""
    given = [name for name, value in options.items() if value is not None]
    if given:
        flags = " or ".join(f"--{name.replace('_', '-')}" for name in given)
        them = "it" if len(given) == 1 else "them"
        raise InputError(f"There is no use for {flags} {when}. Leave {them} out.")
