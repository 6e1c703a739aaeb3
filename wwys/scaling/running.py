"""``scale``: read the sources, run a method, and put the right on the right."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wwys import stan
from wwys.base.errors import FitError, InputError
from wwys.base.files import PathLike
from wwys.base.output import check_overwrite
from wwys.base.text import check_choice, listing, quoted
from wwys.corpus.authors import Authors
from wwys.corpus.matrices import read_pairs
from wwys.corpus.posts import PostFiles, Posts
from wwys.corpus.store import Corpus, open_corpus
from wwys.scaling.methods import METHODS
from wwys.scaling.options import Options
from wwys.scaling.result import Outcome, SavedFit, Scaling, load_fit, scaling_outputs
from wwys.scaling.sources import Sources
from wwys.scaling.unused import refuse_unused_arguments
from wwys.tables import ReadOptions, TableLike
from wwys.tables.opening import refuse_unused_options

UNRELATED = 0.3  # a correlation with the authors' sides that is clearly under this is not ideology
COLUMNS = ["id", "estimate", "std_error"]


def scale(
    method: str,
    *,
    posts: Posts | None = None,
    counts: TableLike | None = None,
    follows: TableLike | Sequence[TableLike] | None = None,
    authors: TableLike | None = None,
    out: PathLike | None = None,
    items_out: PathLike | None = None,
    fit_out: PathLike | None = None,
    overwrite: bool = False,
    fit: SavedFit | Scaling | PathLike | None = None,
    id: str | None = None,
    text: str | None = None,
    followed: str | None = None,
    label: str | None = None,
    left: str | None = None,
    right: str | None = None,
    right_anchor: str | None = None,
    wave: str | None = None,
    language: str | None = None,
    reposts: bool | None = None,
    scheduler: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **settings: Any,
) -> Scaling:
    """Estimate ideal points from posts, follows or both.

    An input or option that the method would not use is refused.

    Parameters
    ----------
    posts, counts, follows, authors
        Files or frames. ``counts`` has a row for each author and word, in place of ``posts``.
        ``id`` names the author in all of them.
    out, items_out, fit_out
        Files to save the authors' estimates, the items' estimates and the fit in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    label, left, right
        The authors' column of parties, and its values for each side; or a score alone.
    right_anchor
        Without labels: the id of an author, account or word that is on the right.
    fit
        An earlier result, or its saved fit. These authors are scored on its scale.
    wave
        A column of the posts or follows, or ``"year"``. Each wave is also scored, on the one scale.
    reposts
        Whether they count. By default they do in ``joint`` and ``spectral``.
    sheet, encoding, decimal
        For files that could be read in two ways. See ``docs/files.md``.
    settings
        The fields of :class:`wwys.scaling.options.Options`.
    """
    check_choice(method, METHODS, "method")
    options, saved = checked_options(method, settings), None if fit is None else load_fit(fit)
    networks = (
        [] if follows is None else list(follows) if isinstance(follows, list | tuple) else [follows]
    )
    given = [
        *(posts if isinstance(posts, list | tuple) else [posts]),
        counts,
        *networks,
        authors,
        fit,
        options.terms,
    ]
    inputs = tuple(Path(path).expanduser() for path in given if isinstance(path, str | Path))
    reading = ReadOptions(sheet, encoding, decimal)
    refuse_unused_options(reading, [source for source in given if source is not fit])
    check_overwrite(out, overwrite)
    if (items_out or fit_out) and not out:
        raise InputError("items_out and fit_out go with out. Give that too.")
    if saved and saved.method != method:
        raise InputError(f"That fit is of the method {saved.method}, not {method}.")
    takes, has_text = METHODS[method].takes, posts is not None or counts is not None
    if not {"text": has_text, "follows": bool(networks), "either": has_text or bool(networks)}[
        takes
    ]:
        needs = {"follows": "--follows", "text": "--posts"}.get(takes, "--posts or --follows")
        raise InputError(f"{method} needs {needs}.")
    if posts is not None and counts is not None:
        raise InputError("Give --posts or --counts, not both.")
    arguments = {
        "posts": posts,
        "counts": counts,
        "follows": networks or None,
        "authors": authors,
        "items_out": items_out,
        "text": text,
        "followed": followed,
        "label": label,
        "left": left,
        "right": right,
        "right_anchor": right_anchor,
        "language": language,
        "reposts": reposts,
        "scheduler": scheduler,
    }
    refuse_unused_arguments(method, arguments | _changed(settings), saved)
    if out is not None:
        tables = [] if saved else METHODS[method].tables.split()
        tables += ["waves"] if wave else []
        scaling_outputs(out, tables, [items_out, fit_out], inputs, overwrite).check()
    files = None if posts is None else PostFiles.of(posts, id, text, wave, reading)
    people = None if authors is None else Authors.read(authors, id, options=reading)
    leaning = people.leaning_if_any(label, left, right) if people else None
    with opened(
        method, files, reposts, language=language, dates=options.curves, scheduler=scheduler
    ) as corpus:
        sources = Sources(
            corpus,
            None if counts is None else read_pairs(counts, "words", id, text, wave, reading),
            [read_pairs(source, "follows", id, followed, wave, reading) for source in networks],
            people,
            leaning,
            reading=reading,
        )
        if wave and not sources.waves:
            raise InputError(f"No file has a column {quoted(wave)} with waves in it.")
        result = replace(run(method, sources, options, saved, right_anchor), inputs=inputs)
    if out is not None:
        result.save(out, items_out, fit_out, overwrite=overwrite)
    return result


@contextmanager
def opened(
    method: str, files: PostFiles | None, reposts: bool | None = None, **more: Any
) -> Iterator[Corpus | None]:
    whole = METHODS[method].timelines
    if files is None:
        yield None
        return
    with open_corpus(
        files, reposts=whole if reposts is None else reposts, mentions=whole, **more
    ) as corpus:
        yield corpus


def checked_options(method: str, settings: dict[str, Any]) -> Options:
    """An option that the method would ignore is refused."""
    for name in settings:
        check_choice(name, [field.name for field in fields(Options)], "option")
    options = Options(**settings)
    usable = (*METHODS[method].options.split(), "seed", "engine")
    idle = [name for name in _changed(settings) if name not in usable]
    if idle:
        raise InputError(f"{method} has no use for {listing(idle)}.")
    check_choice(options.fitting, ("laplace", "stan"), "way of fitting")
    stan.check_seed(options.seed)
    for name, most in {
        "min_authors": 10**9,
        "dimensions": 50,
        "dimension": 50,
        "splits": 10_000,
    }.items():
        if (value := getattr(options, name)) is not None and not 1 <= value <= most:
            raise InputError(f"{name} must be from 1 to {most:,}, not {value}.")
    return options


def _changed(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that are not at their defaults."""
    usual = Options()
    return {
        name: value
        for name, value in settings.items()
        if (value is not None if name == "terms" else value not in (getattr(usual, name), []))
    }


def run(
    method: str,
    sources: Sources,
    options: Options,
    saved: SavedFit | None = None,
    right_anchor: str | None = None,
) -> Scaling:
    scaler = METHODS[method].load()
    notes: list[str] = []
    if saved is None:
        outcome = scaler.fit(sources, options)
        assert outcome.model
        sign = (
            1
            if METHODS[method].supervised
            else _orientation(outcome, sources, options, right_anchor, notes)
        )
        saved = SavedFit(method, sign, outcome.model)
    else:
        try:
            outcome = scaler.apply(saved.model, sources)
        except InputError:
            raise
        except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
            raise InputError(
                f"The saved fit is damaged ({error!r}). Use it as wwys wrote it."
            ) from None
    authors, items = (_turned(t, saved.sign) for t in (outcome.authors, outcome.items))
    if authors.empty:
        raise InputError(
            "Nobody could be scored: these authors share too few words or accounts with the fit."
        )
    tables = dict(outcome.tables)
    if sources.waves:
        parts = [
            _turned(scaler.apply(saved.model, sources.during(w)).authors, saved.sign)[
                COLUMNS
            ].assign(wave=w)
            for w in sources.waves
        ]
        if METHODS[method].supervised:
            notes.append(
                "Waves are scored by the fit to all labelled authors, so theirs are not out of "
                "sample."
            )
        tables["waves"] = pd.concat(parts, ignore_index=True)
    if sources.corpus and sources.corpus.dropped:
        notes.append(
            "Posts left out "
            f"({'; '.join(f'{r}: {n:,}' for r, n in sources.corpus.dropped.items())})."
        )
    left_out = sources.ids[pd.Index(authors["id"]).get_indexer(sources.ids) < 0]
    reasons = np.full(len(left_out), "has no posts or follows that this method uses", dtype=object)
    for reason, ids in reversed(outcome.unscored.items()):
        reasons[ids.unique().get_indexer(left_out) >= 0] = reason
    unscored = pd.DataFrame({"id": left_out, "reason": reasons})
    return Scaling(
        authors, items, unscored, saved, tables, (*outcome.notes, *notes), sources.leaning
    )


def _turned(table: pd.DataFrame | None, sign: int) -> pd.DataFrame:
    table = pd.DataFrame(columns=COLUMNS) if table is None else table.reset_index(drop=True)
    return table.assign(estimate=sign * table["estimate"])


def _orientation(
    outcome: Outcome, sources: Sources, options: Options, anchor: str | None, notes: list[str]
) -> int:
    """The one rule: the anchor is right of centre, or else the authors labelled right are."""
    estimates = outcome.authors.set_index("id")["estimate"]
    if anchor is not None:
        for table in (outcome.authors, outcome.items):
            if table is not None and len(own := table[table["id"].isin([anchor, anchor.lower()])]):
                return 1 if own["estimate"].iloc[0] >= table["estimate"].mean() else -1
        raise InputError(
            f"The right anchor {quoted(anchor)} is not among the authors, accounts or words that "
            "were scored."
        )
    if sources.leaning is None:
        notes.append(
            "Nothing says which end is the right, so the sign is arbitrary. Give --authors with "
            "--label, or --right-anchor."
        )
        return 1 if estimates.iloc[np.argmax(estimates.abs())] > 0 else -1
    known = sources.matched(sources.leaning, estimates.index)
    r, n = estimates.corr(known), known.count()
    if abs(r) < UNRELATED and n >= 30 and not (options.as_published or options.dimension):
        raise FitError(
            "The main dimension of these data is not the one between left and right: it "
            f"correlates {abs(r):.2f} "
            "with the authors' labels. Look at others with `wwys scale ca --as-published "
            "--dimensions 5`, and pick one "
            "with --dimension; or use a method that learns from the labels, such as classifier."
        )
    return 1 if r >= 0 else -1
