"""What a scaling method is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd
from scipy import sparse

from wwys.base.errors import InputError
from wwys.base.text import listing
from wwys.corpus.authors import Authors
from wwys.corpus.counting import frequent_terms, group_counts, known_terms
from wwys.corpus.matrices import Matrix, Pairs
from wwys.corpus.store import Corpus
from wwys.numerics.arrays import Bools
from wwys.numerics.sides import split_of
from wwys.tables import ReadOptions


@dataclass(frozen=True)
class Sources:
    corpus: Corpus | None = None
    counts: Pairs | None = None  #: words already counted, in place of a corpus
    networks: list[Pairs] = field(default_factory=list)
    authors: Authors | None = None
    #: By id: -1 for left and 1 for right, or a score; NaN if unknown.
    leaning: pd.Series | None = None
    wave: str | None = None  #: the one wave that these are restricted to
    reading: ReadOptions = field(default_factory=ReadOptions)  #: for any further file

    @property
    def has_text(self) -> bool:
        return self.corpus is not None or self.counts is not None

    @property
    def follows(self) -> list[Matrix]:
        return [self._in_wave(pairs) for pairs in self.networks]

    @cached_property
    def kept(self) -> Bools:
        """The posts that count: an author's repeats of one text count once."""
        corpus = self.posts()
        kept = corpus.originals(by_author=True)
        return kept if self.wave is None else kept & (corpus.wave == self.wave)

    @cached_property
    def ids(self) -> pd.Index:
        """Everyone in any file."""
        parts = [matrix.authors for matrix in self.follows]
        parts += [self.corpus.authors] if self.corpus else []
        parts += [self.counts.matrix.authors] if self.counts else []
        parts += [self.authors.ids] if self.authors else []
        return parts[0].append(parts[1:]).unique()

    @property
    def waves(self) -> list[str]:
        named = {
            wave for pairs in [*self.networks, *filter(None, [self.counts])] for wave in pairs.waves
        }
        named |= (
            set(self.corpus.wave.categories)
            if self.corpus and self.corpus.wave is not None
            else set()
        )
        return sorted(named - {""})

    def during(self, wave: str) -> "Sources":
        return replace(self, wave=wave)

    def posts(self) -> Corpus:
        if self.corpus is None:
            raise InputError("This method needs the posts themselves. Give them with --posts.")
        return self.corpus

    def words(self, longest: int = 1, min_count: int = 1) -> Matrix:
        """Counts of every term of up to ``longest`` words that occurs ``min_count`` times."""
        if self.counts is not None:
            matrix = self._in_wave(self.counts)
            return matrix.select(items=matrix.values.sum(axis=0) >= min_count)
        corpus = self.posts()
        vocabulary = frequent_terms(corpus, longest, min_count, self.kept)
        return self._by_author(
            group_counts(corpus, vocabulary, corpus.author, self.kept), vocabulary.texts(corpus)
        )

    def these_words(self, terms: pd.Index) -> Matrix:
        """Counts of exactly these terms, as a saved fit needs."""
        if self.counts is not None:
            return self._in_wave(self.counts).aligned(items=terms)
        corpus = self.posts()
        vocabulary, _ = known_terms(corpus, list(terms))
        counts = group_counts(corpus, vocabulary, corpus.author, self.kept)
        return self._by_author(counts, vocabulary.texts(corpus)).aligned(items=terms)

    def sides(self, ids: pd.Index) -> pd.Series:
        """-1, 1 or NaN for each of ``ids``, by the rule of ``split_of``."""
        if self.leaning is None:
            raise InputError(
                "This method needs the authors' sides. Give --authors, with --label, --left and "
                "--right."
            )
        known = self.matched(self.leaning, ids)
        return pd.Series(split_of(self.leaning).signs(known), known.index)

    def known_scores(self, column: str | None, ids: pd.Index) -> pd.Series:
        """The authors' ``column`` for each of ``ids``, or else their label as a number."""
        if column and self.authors:
            return self.matched(self.authors.numbers(column, "--scores"), ids)
        if self.leaning is None:
            raise InputError(
                "This method needs some known scores. Give --authors, and their column with "
                "--scores."
            )
        return self.matched(self.leaning, ids)

    @staticmethod
    def matched(values: pd.Series, ids: pd.Index) -> pd.Series:
        found = values.reindex(ids)
        if found.nunique() < 2:
            raise InputError(
                "The authors' labels or scores match too few ids. Theirs look like "
                f"{listing(values.index[:2])}, "
                f"and the data's like {listing(ids[:2])}. Check --id."
            )
        return found

    def _by_author(self, counts: sparse.csr_array, terms: pd.Index) -> Matrix:
        authors = self.posts().authors
        values = sparse.csr_array(counts, dtype=float)
        values.resize((len(authors), len(terms)))
        return Matrix("words", values, authors, terms)

    def _in_wave(self, pairs: Pairs) -> Matrix:
        if self.wave is None:
            return pairs.matrix
        return pairs.waves.get(self.wave) or replace(
            pairs.matrix, values=sparse.csr_array(pairs.matrix.values.shape)
        )
