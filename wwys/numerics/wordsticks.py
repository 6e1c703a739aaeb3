"""The Wordsticks response model: ``P(y >= k) = logistic(gamma * alpha + beta - tau_k)``."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from wwys.numerics.arrays import Floats, Ints

MISSING = -1


def threshold_logits(phrases: Floats, traits: Floats) -> Floats:
    """Log odds of passing each threshold: (phrases, thresholds, points in ``traits``)."""
    willingness = phrases[:, :1] * traits[:, 0] + traits[:, 1]
    return willingness[:, None, :] - phrases[:, 1:, None]


def log_probabilities(phrases: Floats, traits: Floats) -> Floats:
    """Log probability of each answer: (phrases, scale points, points in ``traits``).

    A difference of two logistic curves is their product times a factor that depends on the
    thresholds alone, so nothing cancels in the tails.
    """
    logits = threshold_logits(phrases, traits)
    log_below = -np.maximum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))
    table = np.zeros((*phrases.shape, len(traits)))
    table[:, :-1] = log_below
    table[:, 1:] += log_below + logits
    table[:, 1:-1] += np.log(-np.expm1(-np.diff(phrases[:, 1:])))[:, :, None]
    return table


def derivatives(phrases: Floats, traits: Floats) -> Floats:
    """Gradient of :func:`log_probabilities` in each phrase's own parameters.

    The shape is (phrases, scale points, parameters, points in ``traits``).
    """
    above = expit(threshold_logits(phrases, traits))
    gap_term = 1 / np.expm1(np.diff(phrases[:, 1:]))[:, :, None]
    table = np.zeros((*phrases.shape, phrases.shape[1], len(traits)))
    k = np.arange(1, phrases.shape[1])
    table[:, k - 1, k] = above
    table[:, k, k] = above - 1
    table[:, :, 0] = -table[:, :, 1:].sum(axis=2) * traits[:, 0]
    table[:, k[:-1], k[:-1]] -= gap_term
    table[:, k[:-1], k[1:]] += gap_term
    return table


def one_hot(answers: Ints, points: int) -> sparse.csr_array:
    """Answers as a sparse (respondents, phrases x scale points) matrix of ones."""
    given = answers != MISSING
    columns = (answers + points * np.arange(answers.shape[1], dtype=np.int32))[given]
    starts = np.concatenate([[0], np.cumsum(given.sum(axis=1))]).astype(np.int32)
    shape = (len(answers), answers.shape[1] * points)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)


def answer_counts(answers: Ints, points: int) -> Ints:
    """How often each phrase got each answer: (phrases, scale points)."""
    return np.stack([(answers == k).sum(axis=0) for k in range(points)], axis=1)


def draw_answers(phrases: Floats, traits: Floats, rng: np.random.Generator) -> Ints:
    """Simulate every respondent's answer to every phrase."""
    willingness = traits[:, :1] * phrases[:, 0] + traits[:, 1:]
    willingness += rng.logistic(size=willingness.shape)
    return np.sum([willingness > threshold for threshold in phrases.T[1:]], axis=0, dtype=np.int8)


def modal_answer_shares(
    phrases: Floats, covariance: Floats, alpha: Floats, draws: int = 200
) -> Floats:
    """How often each answer is the likeliest at ``beta = 0``, over draws of each phrase.

    ``covariance`` is that of ``phrases.ravel()``. The shape is (phrases, alpha, scale points).
    """
    rng, points = np.random.default_rng(0), phrases.shape[1]
    traits = np.column_stack([alpha, np.zeros_like(alpha)])
    shares = []
    for j, centre in enumerate(phrases):
        own = slice(j * points, (j + 1) * points)
        drawn = rng.multivariate_normal(centre, covariance[own, own], draws, check_valid="ignore")
        drawn[:, 1:] = np.sort(drawn[:, 1:]) + 1e-9 * np.arange(points - 1)
        shares.append(np.eye(points)[log_probabilities(drawn, traits).argmax(axis=1)].mean(axis=0))
    return np.array(shares)
