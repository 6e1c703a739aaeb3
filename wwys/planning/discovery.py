"""``discover``: candidate catchphrases, from posts whose authors' sides are known."""

import html
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.progress import log
from wwys.base.spreadsheets import write_csv
from wwys.base.templates import environment, inline_script
from wwys.base.text import counted, listing
from wwys.corpus.authors import Authors
from wwys.corpus.columns import find_column
from wwys.corpus.counting import frequent_terms, group_counts, post_counts
from wwys.corpus.posts import PostFiles, Posts
from wwys.corpus.store import Corpus, open_corpus
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.numerics.sandwich import summing
from wwys.planning.candidates import FRAGMENT, reasons_against
from wwys.planning.selection import Selection, select
from wwys.tables import ReadOptions, TableLike
from wwys.tables.opening import refuse_unused_options

MIN_SIDE = 5  # authors
MAX_POSTS = 1_000_000  # in the regression; all are counted
EXAMPLES = 3


@dataclass(frozen=True)
class Regression:
    """What the lasso is given: a row for each post, and a column for each candidate."""

    features: sparse.csr_array
    posts: Ints  #: their numbers in the corpus
    author: Ints
    weights: Floats
    outcomes: Floats  #: by author: 0 for left and 1 for right, or a score's rank between them
    counts: sparse.csr_array  #: posts, by author and candidate
    totals: Ints  #: posts, by author
    spellings: list[list[str]]  #: by candidate, the one to show first
    left_out: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Discovery:
    phrases: pd.DataFrame  #: best first
    left_out: (
        pd.DataFrame
    )  #: the commonest ``phrase``s that were kept out, each with its ``reason``
    path: pd.DataFrame  #: the cross-validation
    penalty: float
    notes: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    def page(self) -> str:
        """A self-contained page on which to review the candidates and tick those to keep."""
        template = environment().get_template("planning/candidates.html")
        return template.render(found=self, **inline_script("planning/candidates.js"))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the table as CSV, and the review page beside it.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        with _outputs(path, self.inputs, overwrite).staged() as staged:
            write_csv(self.phrases, staged.file)
            staged.beside(".html").write_text(self.page(), encoding="utf-8")

    def __repr__(self) -> str:
        sides = self.phrases.groupby("side")["phrase"]
        lines = [
            f"{counted(len(own), 'phrase')} on the {side}: {listing(own, 10)}."
            for side, own in sides
        ]
        return "\n".join(
            [
                *(lines or ["No phrase tells the sides apart in held-out authors."]),
                *(f"Note: {note}" for note in self.notes),
            ]
        )


def discover(
    posts: Posts,
    authors: TableLike,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    left: str | None = None,
    right: str | None = None,
    region: str | None = None,
    language: str | None = None,
    reposts: bool = False,
    top: int = 300,
    penalty: float | None = None,
    seed: int = 1,
    scheduler: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Discovery:
    """Find the phrases of one to four words that best tell the two sides' posts apart.

    Parameters
    ----------
    posts, authors
        Files or frames. ``id`` names the author's column in both, and ``text`` the post's.
    out
        A CSV file to save the phrases in, beside a page on which to review them.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    label, left, right
        The authors' column of parties, and its values for each side. Without ``left`` and
        ``right``, it is a score that is higher on the right.
    region
        The authors' column of places. A phrase mostly used in one is kept out. Default: ``state``
        or ``region``, if there is one.
    language, reposts
        Keep only posts marked with this language; keep reposts.
    top
        The most phrases to report.
    penalty
        The lasso's, if cross-validation is not to choose it.
    sheet, encoding, decimal
        For files that could be read in two ways. See ``docs/files.md``.
    scheduler
        The address of a Dask scheduler to count on.
    """
    reading = ReadOptions(sheet, encoding, decimal)
    files = PostFiles.of(posts, id, text, options=reading)
    refuse_unused_options(reading, [*files.sources, authors])
    people = Authors.read(authors, id, options=reading)
    leaning = people.leaning(label, left, right)
    where = people.column(
        *(
            [people.table.names[find_column(people.table, region, (), "--region")]]
            if region
            else ["state", "region"]
        )
    )
    inputs = tuple(path for path in (*files.paths, people.path) if path)
    if top < 1 or (penalty is not None and penalty <= 0):
        raise InputError("top and penalty must be above zero.")
    check_overwrite(out, overwrite)
    if out is not None:
        _outputs(out, inputs, overwrite).check()
    with open_corpus(files, reposts=reposts, language=language, scheduler=scheduler) as corpus:
        data = regression(corpus, people, leaning, where, seed)
        log.info(
            "Fitting %s to %s.",
            counted(len(data.spellings), "phrase"),
            counted(len(data.posts), "post"),
        )
        selection = select(data.features, data.author, data.outcomes, data.weights, seed, penalty)
        table = _ranked(corpus, data, selection, top, seed)
        unknown = int(leaning.reindex(corpus.authors).isna().sum())
    left_out = {
        "by authors with no side": int(
            leaning.reindex(corpus.authors).isna().to_numpy()[corpus.author].sum()
        )
    } | corpus.dropped
    left_out["repeats of a text"] = (
        len(corpus.author) - int(data.totals.sum()) - left_out["by authors with no side"]
    )
    notes = [
        f"Used {counted(int(data.totals.sum()), 'post')} by {counted(len(data.totals), 'author')}"
        + (f"; {unknown:,} more had no side." if unknown else ".")
    ]
    if reasons := [f"{reason}: {n:,}" for reason, n in left_out.items() if n]:
        notes.append(f"Posts left out ({'; '.join(reasons)}).")
    discovery = Discovery(
        table, data.left_out, selection.path, selection.penalty, tuple(notes), inputs
    )
    if out is not None:
        discovery.save(out, overwrite=overwrite)
    return discovery


def _outputs(path: PathLike, inputs: tuple[Path, ...], overwrite: bool) -> Outputs:
    return Outputs.of_file("discover", path, [".html"], inputs=inputs, overwrite=overwrite)


def regression(
    corpus: Corpus, people: Authors, leaning: pd.Series, region: pd.Series | None, seed: int
) -> Regression:
    """Count the phrases, keep the candidates, and weight the posts."""
    known = leaning.reindex(corpus.authors)
    kept = known.notna().to_numpy()[corpus.author]
    kept[kept] = ~pd.Index(corpus.digest[kept]).duplicated()
    present, numbered = np.unique(corpus.author[kept], return_inverse=True)
    known, author, totals = (
        known.iloc[present],
        np.zeros(len(kept), np.int32),
        np.bincount(numbered),
    )
    author[kept] = numbered
    right = (known > known.mean()).to_numpy()
    if min(right.sum(), (~right).sum()) < MIN_SIDE:
        raise InputError(
            f"Discovery needs {MIN_SIDE} authors with posts on each side, and there are "
            f"{(~right).sum()} and "
            f"{right.sum()}. The posts' ids look like {listing(corpus.authors[:2])}, and the "
            "authors' like "
            f"{listing(people.ids[:2])}. Check --id and --label."
        )
    vocabulary = frequent_terms(
        corpus, 4, int(np.clip(kept.sum() // 10_000, 5, 50 + kept.sum() // 50_000)), kept
    )
    counts, texts = (
        group_counts(corpus, vocabulary, author, kept, posts=True),
        vocabulary.texts(corpus),
    )
    min_authors = int(np.clip(len(known) // 25, 3, 20))
    reasons = reasons_against(
        corpus,
        vocabulary.parts(),
        counts,
        totals,
        right,
        people,
        min_authors,
        None if region is None else region.reindex(known.index),
    )
    terms = pd.DataFrame(
        {"phrase": texts, "reason": reasons, "n_posts": counts.sum(axis=0)}
    ).sort_values("n_posts", ascending=False, kind="stable")
    candidates = terms[terms["reason"].isna()]
    if candidates.empty:
        raise InputError(
            f"No phrase is used widely enough in these {kept.sum():,} posts. Give more."
        )
    # A hashtag, a hyphenated form and the words written out are one phrase.
    columns = np.full(len(texts), -1)
    columns[candidates.index] = pd.factorize(
        candidates["phrase"].str.replace(r"'s$|[ '\-]", "", regex=True)
    )[0]
    spellings: list[list[str]] = [[] for _ in range(columns.max() + 1)]
    for column, phrase in zip(columns[candidates.index], candidates["phrase"], strict=True):
        spellings[column].append(phrase)
    used = _at_most(kept, author, totals, seed)
    parts = [
        rows[used[first : first + rows.shape[0]]].astype(bool)
        for first, rows in post_counts(corpus, vocabulary, used, columns)
    ]
    # Nobody counts for more than the median author.
    sampled = np.bincount(author[used], minlength=len(totals))
    weights = np.minimum(totals, np.median(totals)) / np.maximum(sampled, 1)
    outcomes = (
        right.astype(float)
        if known.nunique() == 2
        else ((known.rank() - 0.5) / len(known)).to_numpy()
    )
    return Regression(
        features=sparse.vstack(parts, format="csr"),
        posts=np.flatnonzero(used),
        author=author[used],
        weights=weights[author[used]],
        outcomes=outcomes,
        counts=sparse.csr_array(counts[:, candidates.index] @ summing(columns[candidates.index]).T),
        totals=totals,
        spellings=[
            sorted(forms, key=lambda form: (form.endswith("'s"), not {" ", "-"} & {*form}))
            for forms in spellings
        ],
        left_out=terms[terms["reason"].isin(["name or place", "local"])]
        .groupby("reason", observed=True)
        .head(100),
    )


def _at_most(kept: Bools, author: Ints, totals: Ints, seed: int) -> Bools:
    """A random ``MAX_POSTS`` or so, taken from the most prolific authors first."""
    cap = float(totals.max())
    while np.minimum(totals, cap).sum() > MAX_POSTS:
        cap *= 0.95
    return kept & (np.random.default_rng(seed).random(len(kept)) < (cap / totals)[author])


def _ranked(
    corpus: Corpus, data: Regression, selection: Selection, top: int, seed: int
) -> pd.DataFrame:
    """By coefficient, stability and reach: a catchphrase is one-sided, reliably so, and widely
    used.
    """
    coefficients, right = selection.solution.coefficients, data.outcomes > data.outcomes.mean()
    sides = np.array([~right, right], dtype=float)
    users, uses = sides @ data.counts.sign(), sides @ data.counts
    log_odds = np.diff(
        np.log((uses + 0.5) / (sides @ data.totals - uses.T + 0.5).T.clip(0.5)), axis=0
    )[0]
    reach = np.where(coefficients > 0, *(users / sides.sum(axis=1, keepdims=True))[::-1])
    # A term that only corrects another, against its own lean, is no marker of a side.
    merit = np.abs(coefficients) * selection.stability * reach * (coefficients * log_odds > 0)
    order = np.argsort(-merit, kind="stable")[: min(3 * top, (merit > 0).sum())]
    features = sparse.csc_array(data.features[:, order], dtype=np.int32)
    together, words = (
        (features.T @ features).toarray(),
        [set(data.spellings[t][0].split()) for t in order],
    )
    groups: dict[int, list[str]] = {}
    for i, term in enumerate(order):
        near = (
            j
            for j in groups
            if together[i, j] >= FRAGMENT * together[i, i]
            and words[i] & words[j]
            and coefficients[term] * coefficients[order[j]] > 0
        )
        groups.setdefault(next(near, i), []).extend(data.spellings[term])
    shown, rng, samples = list(groups)[:top], np.random.default_rng(seed), []
    for i in shown:
        rows = rng.permutation(features.indices[features.indptr[i] : features.indptr[i + 1]])
        rows = rows[right[data.author[rows]] == (coefficients[order[i]] > 0)]
        samples.append(data.posts[rows[~pd.Index(data.author[rows]).duplicated()][:EXAMPLES]])
    texts, terms = iter(corpus.texts(np.concatenate([np.empty(0, int), *samples]))), order[shown]
    examples = [
        [" ".join(html.unescape(next(texts)).split())[:400] for _ in posts] + [""] * EXAMPLES
        for posts in samples
    ]
    return pd.DataFrame(
        {
            "phrase": pd.Series([groups[i][0] for i in shown], dtype=str),
            "side": np.where(coefficients[terms] > 0, "right", "left"),
            "coefficient": coefficients[terms],
            "n_authors": users.sum(axis=0)[terms].astype(int),
            "stability": selection.stability[terms],
            "log_odds": log_odds[terms],
            "n_authors_left": users[0, terms].astype(int),
            "n_authors_right": users[1, terms].astype(int),
            "n_posts": uses.sum(axis=0)[terms].astype(int),
            "variants": ["; ".join(groups[i][1:]) for i in shown],
        }
        | {f"example_{k + 1}": [own[k] for own in examples] for k in range(EXAMPLES)}
    )
