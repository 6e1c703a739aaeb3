"""What the classifier does with single posts: their scores, learning curves and decay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from wwys.corpus.counting import Vocabulary, group_counts, known_terms, post_counts
from wwys.corpus.matrices import Matrix
from wwys.corpus.store import Corpus
from wwys.numerics import split_halves
from wwys.numerics.arrays import Bools, Floats, Ints, row_blocks
from wwys.numerics.term_weights import tfidf
from wwys.scaling.sources import Sources

SHARES = (0.05, 0.1, 0.2, 0.5, 0.8)  # of the labelled authors, to train on
POSTS = (10, 30, 100, 300)  # at most, from each author; and then all
REPEATS = 10
MIN_SIDE = 2  # authors, for a subset of the posts to be trained on
CLASSIFIERS = ("svm", "naive_bayes")


@dataclass(frozen=True)
class PostTerms:
    corpus: Corpus
    kept: Bools
    ids: pd.Index  #: of the scored authors
    author: Ints  #: by post: its place in ``ids``, or 0 if it is not kept
    vocabulary: Vocabulary
    columns: Ints
    idf: Floats
    sublinear: bool

    @classmethod
    def of(cls, sources: Sources, matrix: Matrix, idf: Floats, sublinear: bool) -> "PostTerms":
        corpus = sources.posts()
        vocabulary, numbers = known_terms(corpus, matrix.items.to_list())
        columns = np.full(sum(vocabulary.sizes), -1)
        columns[numbers] = np.arange(len(numbers))
        author = matrix.authors.get_indexer(corpus.authors)[corpus.author]
        kept = sources.kept & (author >= 0)
        return cls(corpus, kept, matrix.authors, author * kept, vocabulary, columns, idf, sublinear)

    def scores(
        self, weights: Floats, held: Bools, sides: Floats, estimates: Floats
    ) -> tuple[pd.DataFrame, Floats]:
        """The table of posts, and each author's share of non-partisan ones.

        ``weights`` is (terms, splits), and ``held`` (authors, splits).
        """
        mean, variance = np.full((2, len(self.kept)), np.nan)
        weights = weights.astype(np.float32)
        for first, counts in post_counts(self.corpus, self.vocabulary, self.kept, self.columns):
            worded = np.flatnonzero(np.diff(counts.indptr))
            values = tfidf(counts[worded], self.idf, self.sublinear).values.astype(np.float32)
            for block in row_blocks(len(worded), weights.shape[1], 2**18):
                posts = first + worded[block]
                mean[posts], variance[posts] = split_halves.held_out_moments(
                    values[block] @ weights, held[self.author[posts]]
                )
        posts = np.flatnonzero(~np.isnan(mean))
        author, mean, error = self.author[posts], mean[posts], np.sqrt(variance[posts])
        mean -= np.mean([mean[sides[author] == side].mean() for side in (-1, 1)])
        own = np.where(sides == 0, np.sign(estimates), sides)[author]
        partisan = own * mean > 1.96 * error
        table = pd.DataFrame(
            {
                "id": self.ids[author],
                "row": self.corpus.row[posts] + 1,
                "estimate": mean / mean.std(),
                "std_error": error / mean.std(),
                "partisan": partisan,
            }
        )
        n = len(self.ids)
        totals = np.bincount(self.author[self.kept], minlength=n)
        return table, 1 - np.bincount(author, partisan, n) / totals

    def learning(self, sides: Floats, rng: np.random.Generator) -> pd.DataFrame:
        """Held-out accuracy, by the number of authors trained on and of posts from each author."""
        order = rng.permutation(np.flatnonzero(self.kept))
        rank = np.zeros(len(self.kept), int)
        rank[order] = pd.Series(order).groupby(self.author[order]).cumcount()
        rows, most = [], int(rank.max()) + 1
        for limit in [*(n for n in POSTS if n < most), most]:
            values = self._features(self.author, self.kept & (rank < limit), len(sides))
            known = _known(values, sides)
            for share in SHARES if _trainable(known) else ():
                training = split_halves.subsets(known, REPEATS, rng, share)
                tested = ~training & (known != 0)[:, None]
                row = {"posts_per_author": limit, "share": share, "authors": training[:, 0].sum()}
                for name, right in _correct(values, known, training, values, known).items():
                    rows.append(row | {"classifier": name, "accuracy": right[tested].mean()})
        return pd.DataFrame(rows)

    def decay(self, sides: Floats, rng: np.random.Generator) -> pd.DataFrame:
        """Accuracy on other authors' posts, by months since the month that was trained on."""
        date, n = self.corpus.date, len(sides)
        if date is None or not (dated := self.kept & ~date.isna()).any():
            return pd.DataFrame()
        month = (12 * date.year + date.month).to_numpy()[dated].astype(int)
        keys, group = np.unique(month * n + self.author[dated], return_inverse=True)
        groups = np.zeros(len(dated), int)
        groups[dated] = group
        values, (month, author) = self._features(groups, dated, len(keys)), np.divmod(keys, n)
        known = _known(values, sides[author])
        tallies = np.zeros((1 + len(CLASSIFIERS), np.ptp(month) + 1))
        for now in np.unique(month):
            here, later = month == now, (month >= now) & (known != 0)
            if not _trainable(known[here]):
                continue
            training = np.zeros((n, 2), dtype=bool)
            training[author[here]] = split_halves.subsets(known[here], 2, rng)
            correct = _correct(
                values[here], known[here], training[author[here]], values[later], known[later]
            )
            tested = ~training[author[later]]
            for tally, hits in zip(tallies, [True, *correct.values()], strict=True):
                tally += np.bincount(month[later] - now, (tested & hits).sum(axis=1), len(tally))
        lags = np.flatnonzero(tallies[0])
        rows = [
            {"months_later": lag, "n": int(tallies[0, lag]), "classifier": name}
            | {"accuracy": hits[lag] / tallies[0, lag]}
            for lag in lags
            for name, hits in zip(CLASSIFIERS, tallies[1:], strict=True)
        ]
        return pd.DataFrame(rows if lags.any() else [])

    def _features(self, groups: Ints, kept: Bools, n: int) -> sparse.csr_array:
        counts = group_counts(self.corpus, self.vocabulary, groups, kept, self.columns)
        counts.resize((n, len(self.idf)))
        return tfidf(counts, self.idf, self.sublinear).values


def _known(values: sparse.csr_array, sides: Floats) -> Floats:
    return sides * (np.diff(values.indptr) > 0)


def _trainable(sides: Floats) -> bool:
    return bool(min((sides < 0).sum(), (sides > 0).sum()) >= MIN_SIDE)


def _correct(
    values: sparse.csr_array, sides: Floats, training: Bools, new: sparse.csr_array, truth: Floats
) -> dict[str, Bools]:
    """By classifier, (new rows, splits): whether each is put on its own side."""
    _, duals = split_halves.svm(values, sides, training)
    lines = [
        (values.T @ duals, duals.sum(axis=0)),
        split_halves.naive_bayes_weights(values, sides, training),
    ]
    return {
        name: (new @ weights + intercepts) * truth[:, None] > 0
        for name, (weights, intercepts) in zip(CLASSIFIERS, lines, strict=True)
    }
