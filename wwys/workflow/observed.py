"""Respondents' lexical ideology beside ideal points from their own posts and follows."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wwys.base.errors import InputError, WwysError
from wwys.base.files import PathLike, existing_file
from wwys.base.progress import log
from wwys.base.text import check_choice, listing, quoted
from wwys.corpus.posts import files_at
from wwys.data import Responses
from wwys.data.variables import as_levels
from wwys.measurement import Scores
from wwys.scaling.comparison import Comparison
from wwys.scaling.methods import METHODS
from wwys.study import Study
from wwys.study.schema import Observed
from wwys.tables.limits import MAX_CORPUS_BYTES

LEXICAL = "lexical ideology"
MIN_MATCHES = 4  # respondents with an ideal point

#: By kind of file, the setting that names its own column.
_COLUMN_OPTIONS = {"posts": "text", "follows": "followed"}
_SIDE_COLUMNS = ("side", "party")
_SIDE_WORDS = {
    **dict.fromkeys(["d", "dem", "democrat", "democrats", "democratic", "left"], -1.0),
    **dict.fromkeys(["r", "rep", "republican", "republicans", "gop", "right"], 1.0),
}
#: What else a label may say. Any other word may name another party, as in "Sweden Democrats".
_QUALIFIERS = re.compile(
    r"\b(not (so |very )?strong|strong|weak|moderate|lean(s|ing|er)?|closer?|near|independent"
    r"|far|centre|center|wing|party|to|the|a)\b"
)


def with_observed(study: Study, posts: Sequence[PathLike], follows: Sequence[PathLike]) -> Study:
    """The study with these files in place of its own. Those that cannot be used are refused now."""
    files = {}
    for kind, given in {"posts": posts, "follows": follows}.items():
        paths: list[PathLike] = [given] if isinstance(given, str | Path) else list(given)
        if not paths:
            paths = [study.beside(name) for name in getattr(study.observed, kind)]
        if kind == "posts":
            found = [file for path in paths for file in files_at(path)]
        else:
            found = [existing_file(path, "file of follows", MAX_CORPUS_BYTES) for path in paths]
        files[kind] = tuple(str(path.resolve()) for path in found)
    observed = study.observed.model_copy(update=files)

    possible = [name for name in METHODS if observed.fit or not METHODS[name].supervised]
    for method in observed.methods:
        check_choice(method, possible, "observed method")
    used = {kind for method in observed.methods for kind in _files_used(method, observed)}
    for kind, names in files.items():
        if names and kind not in used:
            raise InputError(
                f"The {kind} in {names[0]} would not be used: observed.methods has only "
                f"{listing(observed.methods)}. Add a method that reads them, such as joint, or "
                f"leave the {kind} out."
            )
    return study.model_copy(update={"observed": observed})


def _files_used(method: str, observed: Observed) -> list[str]:
    """The kinds of file that were given, and that this method reads."""
    takes = METHODS[method].takes
    if takes == "follows" or (method == "ca" and observed.follows):
        kinds = ["follows"]
    elif takes == "text":
        kinds = ["posts"]
    else:
        kinds = ["posts", "follows"]
    return [kind for kind in kinds if getattr(observed, kind)]


def compare_observed(
    study: Study, responses: Responses, scores: Scores, seed: int, notes: list[str]
) -> Comparison | None:
    """Each method's ideal points for the respondents, or ``None`` if no method gave any.

    A method that fails gets a note, and does not stop the analysis. The cause goes to the log
    alone: it may quote the files, and notes are shared.
    """
    observed = study.observed
    if not (observed.posts or observed.follows):
        return None
    columns = {}
    for method in observed.methods:
        failure = f"There is no comparison with {method}"
        if not _files_used(method, observed):
            notes.append(f"{failure}: the kind of file that it reads was not given.")
            continue
        try:
            estimates = _ideal_points(method, study, responses, seed)
        except WwysError as error:
            log.warning("%s. %s", failure, error)
            notes.append(f"{failure}: it failed on these files, for a reason that the run printed.")
            continue
        if estimates.count() < MIN_MATCHES:
            notes.append(f"{failure}: too few of its ids are respondents'. See observed.handle.")
        else:
            columns[method] = estimates
    if not columns:
        return None

    table = pd.DataFrame(columns, responses.ids)
    table[LEXICAL] = scores.posteriors.mean[:, 0]
    if not observed.fit:
        table = _oriented(table)
        notes.append(_sign_note(list(columns)))
    return Comparison(table, _sides(responses, notes))


def _ideal_points(method: str, study: Study, responses: Responses, seed: int) -> pd.Series:
    """By respondent. NaN for those who are not in the files."""
    from wwys.scaling.running import scale

    observed = study.observed
    inputs: dict[str, Any] = {}
    for kind in _files_used(method, observed):
        inputs[kind] = list(getattr(observed, kind))
        inputs[_COLUMN_OPTIONS[kind]] = getattr(observed, _COLUMN_OPTIONS[kind])
    fit = study.beside(observed.fit) if observed.fit else None
    authors = scale(method, id=observed.id, fit=fit, seed=seed, **inputs).authors

    def keys(ids: pd.Index) -> pd.Index:
        texts = ids.astype(str)
        return texts.str.removeprefix("@").str.lower() if observed.handle else texts

    by_key = authors["estimate"].groupby(keys(pd.Index(authors["id"]))).first()
    accounts = responses.ids if responses.handles is None else responses.handles
    return by_key.reindex(keys(accounts)).set_axis(responses.ids)


def _oriented(table: pd.DataFrame) -> pd.DataFrame:
    """Each method turned to follow what all the measures share, with lexical ideology as it is.

    Turned one by one toward lexical ideology, two methods that agree with each other and hardly
    with it could end up opposed.
    """
    correlations = table.corr(min_periods=MIN_MATCHES).fillna(0)
    _, components = np.linalg.eigh(correlations)
    signs = pd.Series(np.where(components[:, -1] < 0, -1, 1), table.columns)
    return table * (signs * signs[LEXICAL])


def _sign_note(methods: list[str]) -> str:
    if len(methods) == 1:
        return f"The sign of {listing(methods)} was chosen to agree with lexical ideology."
    return (
        f"The signs of {listing(methods)} were chosen to agree with each other, and together with "
        "lexical ideology."
    )


def _sides(responses: Responses, notes: list[str]) -> pd.Series | None:
    """-1 for left and 1 for right, by the labels of a column called side or party."""
    name = next((name for name in _SIDE_COLUMNS if name in responses.variables), None)
    if name is None:
        return None
    levels = as_levels(responses.variables[name], responses.labels.get(name, {}))
    by_level = {level: _side_named(str(level)) for level in levels.categories}
    sides = pd.Series(levels, responses.ids).astype(object).map(by_level).astype(float)
    if sides.notna().any():
        return sides
    notes.append(
        f"The values of {quoted(name)} do not say which side is which, so ideal points are not "
        "compared within sides. Gather them under analysis.groups, as a column called side with "
        "the levels left and right."
    )
    return None


def _side_named(label: str) -> float:
    """-1 or 1 if a label plainly names one side, and otherwise NaN."""
    words = re.findall(r"[^\W\d_]+", _QUALIFIERS.sub("", label.casefold()))
    sides = {_SIDE_WORDS.get(word, 0.0) for word in words}
    return sides.pop() if sides in ({-1.0}, {1.0}) else np.nan
