"""Respondents' lexical ideology beside ideal points from their own posts and follows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wwys.base.errors import WwysError
from wwys.base.files import PathLike, existing_file
from wwys.base.text import check_choice, listing
from wwys.corpus.posts import MAX_BYTES
from wwys.data import Responses
from wwys.data.variables import as_levels
from wwys.measurement import Scores
from wwys.scaling.comparison import Comparison
from wwys.scaling.methods import METHODS
from wwys.study import Study


def with_observed(study: Study, posts: Sequence[PathLike], follows: Sequence[PathLike]) -> Study:
    """The study with these files in place of its own. What would stop a comparison is found now."""
    observed, files = study.observed, {}
    for key, given in {"posts": posts, "follows": follows}.items():
        paths = (
            [given]
            if isinstance(given, str | Path)
            else given or map(study.beside, getattr(observed, key))
        )
        files[key] = tuple(
            str(existing_file(path, f"file of {key}", MAX_BYTES).resolve()) for path in paths
        )
    for method in observed.methods:
        check_choice(
            method,
            [name for name in METHODS if observed.fit or not METHODS[name].supervised],
            "observed method",
        )
    return study.model_copy(update={"observed": observed.model_copy(update=files)})


def compare_observed(
    study: Study, responses: Responses, scores: Scores, seed: int, notes: list[str]
) -> Comparison | None:
    """A method that finds no ideology in these data gets a note, and does not stop the analysis."""
    observed = study.observed
    if not (observed.posts or observed.follows):
        return None
    from wwys.scaling.running import scale

    def keys(ids: pd.Index) -> pd.Index:
        return (
            ids.astype(str).str.removeprefix("@").str.lower()
            if observed.handle
            else ids.astype(str)
        )

    lexical = pd.Series(scores.posteriors.mean[:, 0], responses.ids)
    own, columns = keys(responses.ids if responses.handles is None else responses.handles), {}
    for method in observed.methods:
        try:
            found = scale(
                method,
                posts=list(observed.posts) or None,
                follows=list(observed.follows) or None,
                fit=observed.fit and study.beside(observed.fit),
                seed=seed,
                **observed.model_dump(include={"id", "text", "followed"}),
            ).authors
        except WwysError as error:
            notes.append(f"There is no comparison with {method}. {error}")
            continue
        estimates = (
            found["estimate"]
            .groupby(keys(pd.Index(found["id"])))
            .first()
            .reindex(own)
            .set_axis(lexical.index)
        )
        if estimates.count() < 4:
            notes.append(
                f"There is no comparison with {method}: too few of its ids are respondents'. See "
                "observed.handle."
            )
        else:
            columns[method] = estimates * (
                -1 if not observed.fit and estimates.corr(lexical) < 0 else 1
            )
    if not columns:
        return None
    if not observed.fit:
        notes.append(f"The sign of {listing(columns)} was chosen to agree with lexical ideology.")
    return Comparison(pd.DataFrame(columns | {"lexical ideology": lexical}), _party(responses))


def _party(responses: Responses) -> pd.Series | None:
    """Sides, if the analysis reads a column called party: by its labels, or else its middle."""
    if "party" not in responses.variables:
        return None
    values = responses.variables["party"]
    labels = pd.Series(
        as_levels(values, responses.labels.get("party", {})) if values.nunique() < 13 else values
    ).astype(str)
    sides = labels.str.contains(r"^r$|republican|right", case=False).astype(
        float
    ) - labels.str.contains(r"^d$|democrat|left", case=False)
    if not sides.any() and values.dtype == float:
        sides = (values - (values.min() + values.max()) / 2).apply(
            lambda gap: (gap > 0) - (gap < 0)
        )
    return sides.mask(sides == 0).set_axis(responses.ids)
