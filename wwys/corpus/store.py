"""A corpus as word ids, kept on disk in shards so that memory holds only a few at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from wwys.base.errors import InputError
from wwys.base.output import needing_temporary_room
from wwys.base.parallel import Workers, workers
from wwys.base.progress import progress_bar
from wwys.base.temporary import temporary_folder
from wwys.base.text import quoted
from wwys.corpus.posts import PostFiles
from wwys.corpus.reposts import TYPED_REPOST
from wwys.corpus.tokens import BREAK, USES, Tokenized, tokenize
from wwys.numerics.arrays import Bools, Ints
from wwys.tables.dates import readings
from wwys.tables.ids import as_ids


@dataclass(frozen=True)
class Shard:
    ids: Ints  #: word ids, post after post; 0 is a break
    lengths: Ints
    first: int  #: the number of its first post


@dataclass(frozen=True)
class Corpus:
    words: pd.Index
    uses: pd.DataFrame  #: by word, the counts of ``tokens.USES``
    authors: pd.Index  #: everyone in the files, whether or not a post of theirs was kept
    author: Ints  #: by post
    row: Ints  #: by post: its place among all the rows of the files
    digest: Ints  #: by post: equal for posts with the same words
    date: pd.DatetimeIndex | None
    wave: pd.Categorical | None
    dropped: dict[str, int]  #: rows, by reason
    pool: Workers
    files: PostFiles
    _shards: list[Path]

    def shards(self, kept: Bools | None = None) -> Iterator[Shard]:
        """The posts outside ``kept`` come as breaks alone."""
        first = 0
        for path in self._shards:
            with np.load(path) as stored:
                ids, lengths = stored["ids"], stored["lengths"]
            if kept is not None:
                ids *= np.repeat(kept[first : first + len(lengths)], lengths)
            yield Shard(ids, lengths, first)
            first += len(lengths)

    def originals(self, by_author: bool) -> Bools:
        """The first post with each text: in the whole corpus, or of each author."""
        return ~pd.Index(self.digest + self.author * by_author).duplicated()

    def texts(self, posts: Ints) -> list[str]:
        """Some posts as they were written, from a second look at the files."""
        rows, found, start = self.row[posts], dict[int, str](), 0
        for batch in self.files:
            here = rows[(start <= rows) & (rows < start + len(batch))]
            found |= dict(zip(here, batch["text"].take(here - start).to_pylist(), strict=True))
            start += len(batch)
        return [found[row] for row in rows]


@dataclass(frozen=True)
class _Batch:
    tokens: Tokenized
    authors: pa.DictionaryArray
    kept: Bools
    when: pa.RecordBatch
    dropped: dict[str, int]


def _prepare(reposts: bool, mentions: bool, language: str | None, batch: pa.RecordBatch) -> _Batch:
    text = pc.fill_null(batch["text"], "")
    kept = np.ones(len(batch), dtype=bool)
    dropped = {}
    for reason, applies in _reasons_to_drop(batch, text, reposts, language).items():
        met = pc.fill_null(applies, False).to_numpy(False) & kept
        dropped[reason] = int(met.sum())
        kept &= ~met
    mask = pa.array(kept)
    return _Batch(
        tokens=tokenize(text.filter(mask), mentions),
        authors=batch["author"].dictionary_encode(),
        kept=kept,
        when=batch.select(["date", "wave"]).filter(mask),
        dropped=dropped,
    )


def _reasons_to_drop(
    batch: pa.RecordBatch, text: pa.Array, reposts: bool, language: str | None
) -> dict[str, pa.Array]:
    """The rows to which each reason applies. A row is counted under the first."""
    no_text = pc.equal(pc.utf8_trim_whitespace(text), "")
    reasons = {
        "not a post": pc.invert(batch["is_post"]),
        "no author": pc.equal(batch["author"], ""),
    }
    if reposts:
        reasons["repost without its text"] = pc.and_(batch["repost"], no_text)
    else:
        reasons["repost"] = pc.or_(batch["repost"], pc.match_substring_regex(text, TYPED_REPOST))
    reasons["no text"] = no_text
    if language:
        unmarked_or_wanted = pc.match_substring_regex(batch["language"], f"(?i)^$|^{language}(-|$)")
        reasons["another language"] = pc.invert(unmarked_or_wanted)
    return reasons


def _numbers(known: dict[str, int], names: pa.Array) -> Ints:
    return np.array([known.setdefault(name, len(known)) for name in names.to_pylist()], np.int32)


@contextmanager
def open_corpus(
    files: PostFiles,
    *,
    reposts: bool = False,
    mentions: bool = False,
    language: str | None = None,
    dates: bool = False,
    scheduler: str | None = None,
) -> Iterator[Corpus]:
    """Read and tokenize the posts. ``language`` keeps those so marked, and those with no mark."""
    if language and not language.isalpha():
        raise InputError(f"The language must be a code such as en or de, not {language!r}.")
    files = replace(files, find_reposted=reposts)
    words, authors = {BREAK: 0}, {"": 0}
    uses, dropped, rows = np.zeros((1, len(USES)), int), Counter[str](), 0
    parts: list[tuple[Ints, Ints, Ints]] = []
    times, waves, shards = [], [], list[Path]()
    with temporary_folder() as folder, workers(scheduler) as pool:
        with progress_bar("Reading", 0, "posts") as advance:
            for batch in pool.map(
                partial(_prepare, reposts, mentions, language), filter(len, files)
            ):
                tokens, number = batch.tokens, _numbers(words, batch.tokens.words)
                uses = np.pad(uses, [(0, len(words) - len(uses)), (0, 0)])
                uses[number] += tokens.uses
                author = _numbers(authors, batch.authors.dictionary)[
                    batch.authors.indices.to_numpy()
                ]
                if batch.kept.any():
                    shards.append(Path(folder) / f"{len(shards)}.npz")
                    ids = number[tokens.ids]
                    with needing_temporary_room():
                        np.savez(shards[-1], ids=ids, lengths=tokens.lengths)
                    parts.append(
                        (
                            author[batch.kept] - 1,
                            rows + np.flatnonzero(batch.kept),
                            _digests(ids, tokens.lengths),
                        )
                    )
                    times += [_dates(batch.when["date"])] if dates or files.wave else []
                    waves += [_waves(batch.when, times[-1])] if files.wave else []
                rows += len(batch.kept)
                dropped.update(batch.dropped)
                advance(len(batch.kept))
        if not parts:
            why = ", ".join(f"{reason}: {n:,}" for reason, n in dropped.items() if n) or "no rows"
            raise InputError(f"There are no posts to use ({why}). Check --id and --text.")
        author, row, digest = map(np.concatenate, zip(*parts, strict=True))
        yield Corpus(
            words=pd.Index(list(words)),
            uses=pd.DataFrame(uses, columns=USES),
            authors=pd.Index(list(authors)[1:]),
            author=author,
            row=row,
            digest=digest,
            date=times[0].append(times[1:]) if times else None,
            wave=union_categoricals(waves, sort_categories=True) if waves else None,
            dropped={reason: n for reason, n in dropped.items() if n},
            pool=pool,
            files=files,
            _shards=shards,
        )


def _digests(ids: Ints, lengths: Ints) -> Ints:
    """A hash of each post's pairs of neighbouring words."""
    pairs = ids.astype(np.int64) << 32 | np.append(ids[1:], 0)
    return np.add.reduceat(
        pd.util.hash_array(pairs).view(np.int64) * (pairs > 0), np.cumsum(lengths) - lengths
    )


def _dates(texts: pa.Array) -> pd.DatetimeIndex:
    distinct = texts.fill_null("").dictionary_encode()
    likeliest = readings(pd.Index(distinct.dictionary.to_pandas()))[0]
    return likeliest.take(distinct.indices.to_numpy())


def _years(texts: pa.Array, dates: pd.DatetimeIndex) -> pa.Array:
    has_a_digit = pc.match_substring_regex(texts.fill_null(""), r"\d").to_numpy(False)
    unread = has_a_digit & dates.isna()
    if unread.any():
        raise InputError(
            f"A post's date, {quoted(texts[unread.argmax()].as_py())}, cannot be read, so it has "
            "no year. Write dates as in 2025-03-31, or name another column with --wave."
        )
    return pa.array(dates.year.astype("Int64"))


def _waves(when: pa.RecordBatch, dates: pd.DatetimeIndex) -> pd.Categorical:
    given = when["wave"]
    named = _years(when["date"], dates) if given.null_count == len(given) else given
    waves = as_ids(named, lambda _, problem: InputError(f"Among the waves, {problem}"))
    return pd.Categorical(waves.to_pandas().astype(str))
