"""200 splits of both classifiers on the tweets of Congress, beside a plain scikit-learn loop.

python benchmarks/classifiers.py [SPLITS]

Both start from the same tf-idf matrix and the same halves. scikit-learn runs the first SPLITS of
them (20 unless given), and its time is scaled up to 200.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from wwys.corpus.authors import Authors
from wwys.corpus.posts import PostFiles
from wwys.corpus.store import open_corpus
from wwys.numerics import split_halves
from wwys.numerics.term_weights import inverse_frequency, tfidf
from wwys.scaling import terms
from wwys.scaling.options import Options
from wwys.scaling.sources import Sources

CONGRESS = Path(__file__).resolve().parents[2] / "shared" / "data" / "congress"
SPLITS = 200


def congress():
    files = PostFiles.of(sorted(CONGRESS.glob("tweets_*.parquet")), "author_id", None, None)
    leaning = Authors.read(CONGRESS / "authors.parquet", "author_id").leaning("party", "D", "R")
    with open_corpus(files) as corpus:
        sources = Sources(corpus, leaning=leaning)
        matrix = terms.shared_terms(sources, Options(), 2, None, terms.FUNCTION_WORDS.isdisjoint)
    values = tfidf(matrix.values, inverse_frequency(matrix.users, len(matrix.authors)), True).values
    indices = (values.indices.astype(np.int32), values.indptr.astype(np.int32))
    return sparse.csr_array((values.data, *indices)), terms.labelled_sides(
        sources, matrix.authors, 2
    )


def ours(values, sides, training):
    return [fit(values, sides, training)[0] for fit in (split_halves.svm, split_halves.naive_bayes)]


def plain(values, sides, training):
    svm, bayes = np.zeros((2, *training.shape))
    for split, fitted in enumerate(training.T):
        x, y, new = values[fitted], sides[fitted], values[~fitted]
        svm[~fitted, split] = LinearSVC(random_state=0).fit(x, y).decision_function(new)
        bayes[~fitted, split] = MultinomialNB().fit(x, y).predict_log_proba(new) @ [-1, 1]
    return svm, bayes


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def main(splits=20):
    values, sides = congress()
    training = split_halves.subsets(sides, SPLITS, np.random.default_rng(1))
    mine, fast = timed(ours, values, sides, training)
    theirs, slow = timed(plain, values, sides, training[:, :splits])
    slow, held = slow * SPLITS / splits, ~training[:, :splits]
    print(f"{values.shape[0]} authors, {values.shape[1]:,} terms, {SPLITS} splits")
    print(f"wwys          {fast:6.1f} CPU s")
    print(f"scikit-learn  {slow:6.1f} CPU s, from {splits} splits: {slow / fast:.1f} times as long")
    for name, a, b in zip(("SVM", "naive Bayes"), mine, theirs, strict=True):
        a, b = a[:, :splits][held], b[held]
        print(f"{name}: r = {np.corrcoef(a, b)[0, 1]:.6f}, largest gap {np.abs(a - b).max():.1e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
