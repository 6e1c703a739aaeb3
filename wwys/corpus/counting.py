"""Counting phrases of one or more words.

A phrase is frequent only if its parts are, so each length is counted only where the last was found.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.corpus.store import Corpus, Shard
from wwys.numerics.arrays import Bools, Ints

MAX_TERMS = 300_000  # of each length


@dataclass(frozen=True)
class Vocabulary:
    """Terms are numbered by length. A longer one is a term one word shorter, and a word."""

    word_ids: Ints  #: of the one-word terms, among the corpus's words
    keys: list[
        Ints
        #: by length: ``shorter * len(word_ids) + word``, each by its place in its own length
    ]

    @property
    def sizes(self) -> list[int]:
        return [len(self.word_ids), *map(len, self.keys)]

    def parts(self) -> list[tuple[int, ...]]:
        """Each term as corpus word ids."""
        level: list[tuple[int, ...]] = [(int(word),) for word in self.word_ids]
        terms = list(level)
        for keys in self.keys:
            shorter, last = np.divmod(keys, len(self.word_ids))
            level = [
                (*level[i], word)
                for i, word in zip(shorter.tolist(), self.word_ids[last].tolist(), strict=True)
            ]
            terms += level
        return terms

    def texts(self, corpus: Corpus) -> pd.Index:
        words = corpus.words.to_list()
        return pd.Index([" ".join([words[i] for i in term]) for term in self.parts()])

    def find(self, ids: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each length, where terms start and which they are; last, the keys one word longer."""
        lookup = np.full(max(ids.max(initial=0), self.word_ids.max(initial=0)) + 1, -1, np.int32)
        lookup[self.word_ids] = np.arange(len(self.word_ids))
        word = lookup[ids]
        at = np.flatnonzero(word >= 0)
        term = word[at]
        for length, known in enumerate([*self.keys, None], start=1):
            yield at, term
            both = np.flatnonzero(at[1:] == at[:-1] + 1)
            at = at[both]
            keys = term[both].astype(np.int64) * len(self.word_ids) + word[at + length]
            if known is None:
                yield at, keys
            else:
                term = pd.Index(known).get_indexer(keys)
                at, term = at[term >= 0], term[term >= 0]


def frequent_terms(
    corpus: Corpus, longest: int, min_count: int, kept: Bools | None = None
) -> Vocabulary:
    """Every phrase of up to ``longest`` words that occurs ``min_count`` times in the ``kept``
    posts.
    """
    counts = sum(
        np.bincount(shard.ids, minlength=len(corpus.words)) for shard in corpus.shards(kept)
    )
    vocabulary = Vocabulary(1 + _commonest(np.asarray(counts)[1:], min_count), [])
    for _ in range(longest - 1):
        keys, totals = _merged(corpus.pool.map(partial(_longer, vocabulary), corpus.shards(kept)))
        vocabulary = Vocabulary(
            vocabulary.word_ids, [*vocabulary.keys, keys[_commonest(totals, min_count)]]
        )
    return vocabulary


def known_terms(corpus: Corpus, terms: Sequence[str]) -> tuple[Vocabulary, Ints]:
    """A vocabulary that holds these terms, and the number of each in it, or -1."""
    number = dict(zip(corpus.words.to_list(), range(len(corpus.words)), strict=True))
    wanted = [tuple(number.get(word, 0) for word in term.split()) for term in terms]
    pieces = {
        t[i:j] for t in wanted if all(t) for i in range(len(t)) for j in range(i + 1, len(t) + 1)
    }
    levels = [
        sorted(p for p in pieces if len(p) == n)
        for n in range(1, max(map(len, pieces), default=1) + 1)
    ]
    place = {piece: i for level in levels for i, piece in enumerate(level)}
    keys: list[Ints] = [
        np.array([place[p[:-1]] * len(levels[0]) + place[p[-1:]] for p in level], np.int64)
        for level in levels[1:]
    ]
    vocabulary = Vocabulary(np.array([word for (word,) in levels[0]], int), keys)
    overall = {piece: i for i, piece in enumerate(vocabulary.parts())}
    return vocabulary, np.array([overall.get(term, -1) for term in wanted], int)


def _commonest(counts: Ints, least: int) -> Ints:
    if (counts >= least).sum() > MAX_TERMS:
        least = np.partition(counts, -MAX_TERMS)[-MAX_TERMS] + 1
    return np.flatnonzero(counts >= least)


def _longer(vocabulary: Vocabulary, shard: Shard) -> tuple[Ints, Ints]:
    *_, (_, keys) = vocabulary.find(shard.ids)
    keys.sort()
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.diff(starts, append=len(keys)).astype(np.int32)


def _merged(parts: Iterable[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Totals of sorted counts. They are merged whenever those waiting outweigh those merged."""

    def merge(waiting: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
        keys, counts = map(np.concatenate, zip(*waiting, strict=True))
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys := keys[order], prepend=-1))
        return keys[starts], np.add.reduceat(counts[order], starts) if len(keys) else counts

    waiting: list[tuple[Ints, Ints]] = []
    for part in parts:
        waiting.append(part)
        if sum(len(keys) for keys, _ in waiting[1:]) > max(2**22, len(waiting[0][0]) / 2):
            waiting = [merge(waiting)]
    return merge(waiting)


def _by_post(vocabulary: Vocabulary, columns: Ints, shard: Shard) -> tuple[int, sparse.csr_array]:
    post = np.repeat(np.arange(len(shard.lengths), dtype=np.int32), shard.lengths)
    found = list(
        zip(vocabulary.find(shard.ids), np.cumsum([0, *vocabulary.sizes[:-1]]), strict=False)
    )
    rows = np.concatenate([post[at] for (at, _), _ in found])
    terms = np.concatenate([columns[term + offset] for (_, term), offset in found])
    cells = (np.ones((terms >= 0).sum(), np.int32), (rows[terms >= 0], terms[terms >= 0]))
    return shard.first, sparse.csr_array(
        cells, shape=(len(shard.lengths), columns.max(initial=-1) + 1)
    )


def post_counts(
    corpus: Corpus, vocabulary: Vocabulary, kept: Bools | None = None, columns: Ints | None = None
) -> Iterator[tuple[int, sparse.csr_array]]:
    """For each shard, its first post's number and (posts, terms) counts.

    ``columns`` sends each term to a column, or with -1 to none.
    """
    columns = np.arange(sum(vocabulary.sizes)) if columns is None else columns
    return corpus.pool.map(
        partial(_by_post, vocabulary, columns.astype(np.int32)), corpus.shards(kept)
    )


def group_counts(
    corpus: Corpus,
    vocabulary: Vocabulary,
    groups: Ints,
    kept: Bools | None = None,
    columns: Ints | None = None,
    posts: bool = False,
) -> sparse.csr_array:
    """(groups, terms), where ``groups`` has each post's author, say.

    Counts uses, or else ``posts``.
    """
    sums: list[sparse.csr_array] = []
    for first, counts in post_counts(corpus, vocabulary, kept, columns):
        n = counts.shape[0]
        member = sparse.csr_array(
            (np.ones(n, np.int32), (groups[first : first + n], np.arange(n))),
            shape=(groups.max() + 1, n),
        )
        sums.append(member @ (counts.sign() if posts else counts))
        while len(sums) > 1 and 2 * sums[-1].nnz >= sums[-2].nnz:  # keeps the adding near linear
            sums.append(sums.pop() + sums.pop())
    return sum(sums[1:], sums[0])
