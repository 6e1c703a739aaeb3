"""Word vectors from word2vec, averaged with SIF weights, and the main way that authors differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError, missing_extra
from wwys.corpus.matrices import Matrix
from wwys.numerics import word_vectors
from wwys.numerics.arrays import Floats, Ints, one_thread
from wwys.numerics.dimensions import choose_dimension, set_aside
from wwys.numerics.term_weights import frequencies, mean_scores
from wwys.scaling import terms
from wwys.scaling.options import Options
from wwys.scaling.result import Model, Outcome
from wwys.scaling.sources import Sources

PUBLISHED = {"vector_size": 200, "negative": 10, "epochs": 10}
PUBLISHED_MIN_COUNT = 5
USUAL = {"vector_size": 100, "negative": 5, "sample": 1e-4}
TRAINING_WORDS = 30_000_000  # over all the epochs, unless that would be more than MAX_EPOCHS
MAX_EPOCHS = 20
LONGEST = 10_000  # words that gensim reads of one text
CANDIDATES = 10  # dimensions
MIN_AUTHORS = 5


@dataclass(frozen=True)
class _Texts:
    """Can be read once for each epoch."""

    words: Ints
    starts: Ints
    ends: Ints

    def __iter__(self) -> Iterator[list[int]]:
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            for at in range(start, end, LONGEST):
                yield self.words[at : min(at + LONGEST, end)].tolist()


@one_thread
def fit(sources: Sources, options: Options) -> Outcome:
    sources.posts()
    published = options.as_published
    matrix = terms.shared_terms(sources, options, least=1 if published else None)
    if published:
        plain = np.array([word.isalpha() for word in matrix.items])
        common = matrix.values.sum(axis=0) >= PUBLISHED_MIN_COUNT
        matrix = terms.speakers(matrix.select(items=plain & common))
    if len(matrix.authors) < MIN_AUTHORS:
        raise InputError(
            f"This method needs {MIN_AUTHORS} authors with text, and has {len(matrix.authors)}."
        )
    counts, totals = matrix.values, matrix.values.sum(axis=0)
    vectors, weights = _train(sources, matrix, options), word_vectors.sif_weights(totals)
    words, notes = pd.DataFrame({"id": matrix.items, "weight": weights}), list[str]()
    if published:
        means, masses = (
            word_vectors.mean_vectors(counts, weights, vectors),
            np.ones(counts.shape[0]),
        )
        total, axes = word_vectors.laplacian_axes(means)
        axis = _numbered(axes[:, 1:], options.dimension or 1)
        scores, _ = word_vectors.laplacian_scores(counts, weights, vectors, total, axis)
        spread = scores.std(ddof=1)
        settings = {"total": total.tolist(), "axis": (axis / spread).tolist()}
        tables = {"words": words, "vectors": pd.DataFrame(vectors).add_prefix("axis_")}
        model = Model(settings | {"centre": scores.mean() / spread}, tables)
    else:
        # Whitened, a direction is strong if authors differ along it more than their words do.
        damped, lengths = frequencies(counts, True).values, counts.sum(axis=1)
        centre, _, axes = word_vectors.principal_axes(vectors, damped.sum(axis=0) * weights)
        vectors = (vectors - centre) @ axes
        means = word_vectors.mean_vectors(damped, weights, vectors)
        masses = word_vectors.robust_masses(means, lengths)
        centre, strengths, axes = word_vectors.principal_axes(means, masses)
        if options.dimension:
            axis = _numbered(axes, options.dimension)
        else:
            axes, strengths = axes[:, :CANDIDATES], strengths[:CANDIDATES]
            direction, skipped = choose_dimension(
                (means - centre) @ axes, strengths, np.log(lengths)[:, None], masses
            )
            axis = axes @ direction
            notes = list(set_aside(skipped))
        model = Model({}, {"words": words.assign(score=(vectors - centre) @ axis)})
    authors = _authors(model, matrix)
    slopes = word_vectors.word_slopes(means, authors["estimate"].to_numpy(), masses, vectors)
    items = terms.estimates(matrix.items, *slopes)
    return Outcome(authors, terms.wordless(sources, authors), items, model, notes=tuple(notes))


def apply(model: Model, sources: Sources) -> Outcome:
    authors = _authors(model, terms.saved_terms(sources, model.tables["words"]))
    return Outcome(authors, terms.wordless(sources, authors))


def _authors(model: Model, matrix: Matrix) -> pd.DataFrame:
    words, saved = model.tables["words"], model.settings
    weights = words["weight"].to_numpy(float)
    if "vectors" not in model.tables:
        found = mean_scores(
            frequencies(matrix.values, True), words["score"].to_numpy(float), weights
        )
        return terms.estimates(matrix.authors, *found)
    scores, errors = word_vectors.laplacian_scores(
        matrix.values,
        weights,
        model.tables["vectors"].to_numpy(float),
        np.array(saved["total"]),
        np.array(saved["axis"]),
    )
    return terms.estimates(matrix.authors, scores - saved["centre"], errors)


def _numbered(axes: Floats, number: int) -> Floats:
    if number > axes.shape[1]:
        raise InputError(f"There is no dimension {number}: these data have {axes.shape[1]}.")
    return axes[:, number - 1]


def _train(sources: Sources, matrix: Matrix, options: Options) -> Floats:
    """Skip-gram vectors for the matrix's words. One worker, so that a seed fixes the result."""
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise missing_extra("gensim", "text") from None
    texts, totals = _texts(sources, matrix, options), matrix.values.sum(axis=0)
    epochs = int(np.clip(round(TRAINING_WORDS / totals.sum()), 1, MAX_EPOCHS))
    settings = PUBLISHED if options.as_published else USUAL | {"epochs": epochs}
    model = Word2Vec(sg=1, window=5, min_count=1, workers=1, seed=options.seed, **settings)
    model.build_vocab_from_freq(dict(enumerate(totals.astype(int).tolist())))
    model.train(texts, total_words=len(texts.words), epochs=model.epochs)
    return model.wv.vectors[[model.wv.key_to_index[i] for i in range(len(totals))]].astype(float)


def _texts(sources: Sources, matrix: Matrix, options: Options) -> _Texts:
    """Posts in random order, or as published, each author's joined into one text."""
    corpus, rng = sources.posts(), np.random.default_rng(options.seed)
    column = matrix.items.get_indexer(corpus.words).astype(np.int32)
    kept = sources.kept
    if not options.as_published:
        kept = kept & (rng.random(len(kept)) < TRAINING_WORDS / matrix.values.sum())
    parts = []
    for shard in corpus.shards(kept):
        post = np.repeat(np.arange(len(shard.lengths), dtype=np.int32), shard.lengths) + shard.first
        found = column[shard.ids]
        parts.append((found[found >= 0], post[found >= 0]))
    words, text = map(np.concatenate, zip(*parts, strict=True))
    if options.as_published:
        order = np.argsort(corpus.author[text], kind="stable")
        words, text = words[order], corpus.author[text[order]]
    starts = np.flatnonzero(np.diff(text, prepend=-1))
    order = rng.permutation(len(starts))
    return _Texts(words, starts[order], np.append(starts[1:], len(words))[order])
