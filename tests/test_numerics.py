"""The array code, against direct formulas, numerical derivatives and other libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import wwys
from tests.studies import SIGMA, exact_calibration, make_study, simulate, true_phrases
from wwys.measurement.pooling import make_pool
from wwys.numerics import wordsticks
from wwys.numerics.laplace import fit_laplace
from wwys.numerics.latent import fit_latent
from wwys.numerics.marginal import MarginalLikelihood
from wwys.numerics.ordinal import ordinal_effect
from wwys.numerics.scoring import score_respondents
from wwys.numerics.shape import flexible_covariance


def direct_probabilities(phrase, alpha, beta):
    """Equation 1 of the paper, as written."""
    at_least = expit(phrase[0] * alpha + beta - phrase[1:])
    return -np.diff(np.concatenate([[1], at_least, [0]]))


def with_gaps(points, n=150):
    study = make_study(points=points)
    answers = simulate(study, n).answers
    answers[np.random.default_rng(0).random(answers.shape) < 0.25] = -1
    return answers, true_phrases(study)


def slope(function, at, direction, step=1e-5):
    return (function(at + step * direction) - function(at - step * direction)) / (2 * step)


@given(
    st.floats(-4, 4),
    st.lists(st.floats(0.01, 3), min_size=1, max_size=6),
    st.floats(-30, 30),
    st.floats(-30, 30),
)
def test_probabilities_follow_equation_one(slant, steps, alpha, beta):
    phrase = np.append(slant, np.cumsum(steps) - 3)
    logs = wordsticks.log_probabilities(phrase[None], np.array([[alpha, beta]]))[0, :, 0]
    assert np.isfinite(logs).all()
    assert_allclose(np.exp(logs), direct_probabilities(phrase, alpha, beta), atol=1e-12)


def test_simulated_answers_follow_equation_one():
    phrase, traits = np.array([-1.2, -1, 0.3, 2]), np.tile([0.7, 1.1], (200_000, 1))
    answers = wordsticks.draw_answers(phrase[None], traits, np.random.default_rng(1))
    shares = np.bincount(answers[:, 0]) / len(traits)
    assert_allclose(shares, direct_probabilities(phrase, 0.7, 1.1), atol=0.004)


@pytest.mark.parametrize("points", [2, 3, 7])
def test_marginal_derivatives(points):
    answers, phrases = with_gaps(points)
    likelihood, at = MarginalLikelihood(answers, points, 0.5), np.append(phrases, SIGMA)
    direction = np.random.default_rng(1).normal(size=len(at))
    _, gradient = likelihood.value_and_gradient(at)
    change = slope(lambda x: likelihood.value_and_gradient(x)[0], at, direction)
    bend = slope(lambda x: likelihood.value_and_gradient(x)[1], at, direction)
    assert_allclose(gradient @ direction, change, rtol=1e-6)
    assert_allclose(likelihood.scores(at).sum(axis=0), gradient, atol=1e-8)
    assert_allclose(-likelihood.information(at) @ direction, bend, atol=1e-3 * abs(bend).max())


def pooled(n=60):
    """Two samples on different scales, that extend a calibration: every kind of parameter."""
    short, long = make_study(phrases=4), make_study(phrases=5, points=4)
    base = exact_calibration(make_study(phrases=3))
    pool = make_pool([simulate(short, n), simulate(long, n)], base)
    return pool.answers, pool.structure


def test_derivatives_through_shared_parameters(monkeypatch):
    monkeypatch.setattr("wwys.numerics.marginal.NEGLIGIBLE_WEIGHT", 0)
    answers, structure = pooled()
    likelihood = MarginalLikelihood(answers, 4, 0.5)
    free = structure.to_free(fit_laplace(answers, structure).mode) + np.cos(structure.estimated) / 5
    natural, direction = structure.to_natural(free), np.sin(np.arange(len(free)))
    assert_allclose(structure.to_free(natural), free, atol=1e-12)
    moved = structure.jacobian(free) @ direction
    assert_allclose(moved, slope(structure.to_natural, free, direction), atol=1e-7)

    def gradient(at):
        return likelihood.value_and_gradient(structure.to_full(at))[1] @ structure.full_jacobian(at)

    full = structure.to_full(natural)
    assert_allclose(
        structure.full_jacobian(natural) @ moved,
        slope(structure.to_full, natural, moved),
        atol=1e-7,
    )
    information = structure.information(
        natural, likelihood.value_and_gradient(full)[1], likelihood.information(full)
    )
    bend = slope(gradient, natural, moved)
    assert_allclose(-information @ moved, bend, atol=1e-5)


@pytest.mark.parametrize(
    "pattern", [[2] * 8, [0, 2] * 4, [1] + [-1] * 7, [2, 0, 1, 1, -1, 0, 2, 1]]
)
def test_scores_equal_adaptive_integration(pattern):
    phrases = true_phrases(make_study())

    def integrand(traits):
        alpha, beta = traits.T
        weight = stats.norm.pdf(alpha) * stats.norm.pdf(beta, scale=SIGMA) * 1e4
        for phrase, answer in zip(phrases, pattern, strict=True):
            cuts = np.concatenate([[-np.inf], phrase[1:], [np.inf]])
            if answer >= 0:
                eta = phrase[0] * alpha + beta
                weight = weight * (expit(eta - cuts[answer]) - expit(eta - cuts[answer + 1]))
        return weight[:, None] * np.column_stack([np.ones_like(alpha), traits, traits**2])

    total = integrate.cubature(integrand, [-8, -12], [8, 12], rtol=1e-7, atol=1e-9).estimate
    mean = total[1:3] / total[0]
    found = score_respondents(np.array([pattern], dtype=np.int8), phrases, SIGMA)
    assert_allclose(found.mean[0], mean, atol=1e-3)
    assert_allclose(found.sd[0], np.sqrt(total[3:] / total[0] - mean**2), atol=1e-3)


def test_scores_of_a_long_form_are_calibrated():
    study = make_study(phrases=200)
    traits = np.random.default_rng(0).normal(size=(600, 2)) * [1, SIGMA]
    found = score_respondents(
        simulate(study, 600, traits=traits).answers, true_phrases(study), SIGMA
    )
    assert_allclose(((found.mean - traits) / found.sd).std(axis=0), 1, atol=0.1)


@pytest.mark.parametrize("points", [2, 3, 4, 7])
def test_laplace_recovers_the_phrases(points):
    study = make_study(phrases=12, points=points)
    fit = wwys.calibrate(study, simulate(study, 1500), method="laplace")
    errors = (fit.natural - np.append(true_phrases(study), SIGMA)) / np.sqrt(
        np.diag(fit.covariance)
    )
    assert abs(errors).max() < 4
    assert 0.55 < errors.std() < 1.45


def test_latent_derivatives_and_sensitivity():
    answers, phrases = with_gaps(4, n=300)
    rng, groups = np.random.default_rng(3), np.arange(300) % 2
    predictors = np.column_stack([np.eye(2)[groups], rng.normal(size=300)])
    scores = score_respondents(answers, phrases, SIGMA)
    weights = rng.lognormal(0, 0.5, 300)
    fit = fit_latent(answers, phrases, SIGMA, predictors, groups, scores, weights)
    evaluate, at = fit._problem.evaluate, fit.parameters + 0.02
    direction = rng.normal(size=len(at))
    assert_allclose(
        evaluate(at).gradient @ direction,
        slope(lambda x: evaluate(x).value, at, direction),
        rtol=1e-6,
    )
    bend = slope(lambda x: evaluate(x).gradient, at, direction)
    assert_allclose(-evaluate(at).information @ direction, bend, atol=1e-4)

    def coefficients(moved):
        return fit_latent(answers, moved, SIGMA, predictors, groups, scores, weights).contrasts(
            np.eye(3)
        )

    def alone(moved):
        return fit_latent(answers, moved, SIGMA, np.ones((300, 1)), 0 * groups, scores, weights)

    nudge = rng.normal(size=phrases.shape)
    for estimate in (
        coefficients,
        lambda m: alone(m).covariance(0),
        lambda m: flexible_covariance(alone(m)),
    ):
        expected = slope(lambda moved, f=estimate: f(moved).value, phrases, nudge, 0.02)
        assert_allclose(
            estimate(phrases).sensitivity @ np.append(nudge, 0), expected, atol=0.01, rtol=0.02
        )


def test_ordinal_effect_equals_statsmodels():
    rng = np.random.default_rng(5)
    treated = (rng.random(300) < 0.4).astype(float)
    answers = np.array([0, 1, 3, 4])[np.digitize(rng.logistic(0.6 * treated), [-1, 0, 1.5])]
    reference = OrderedModel(answers, treated, distr="logit").fit(method="newton", disp=False)
    found = ordinal_effect(answers, treated)
    assert not found.separated
    expected = [reference.params[0], reference.bse[0], reference.pvalues[0]]
    assert_allclose([found.estimate, found.std_error, found.p_value], expected, rtol=1e-3)


def test_separation_is_finite_and_flagged():
    treated = np.repeat([0.0, 1.0], 30)
    found = ordinal_effect(np.repeat([2, 1, 0], [15, 15, 30]), treated)
    assert found.separated and -10 < found.estimate < -3 and found.p_value < 1e-6
    constant = ordinal_effect(np.zeros(60, dtype=int), treated)
    assert np.isnan([constant.estimate, constant.std_error, constant.p_value]).all()
