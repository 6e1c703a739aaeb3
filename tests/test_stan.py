"""The Stan layer on both engines, and the programs against an independent density."""

import os
import subprocess
import sys

import numpy as np
import pytest
import stanli
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import wwys
from tests.conftest import unavailable
from tests.studies import SIGMA, make_study, simulate, true_phrases
from tests.test_numerics import direct_probabilities, pooled, with_gaps
from wwys import stan
from wwys.base.resources import STAN
from wwys.measurement.pooling import make_pool
from wwys.measurement.sampling import calibration_data
from wwys.numerics import parameters
from wwys.numerics.laplace import fit_laplace
from wwys.numerics.whitening import whiten
from wwys.stan.interface import read_program

PROGRAM = """
functions {
  #include twice.stan
}
data { matrix[2, 3] centre; }
parameters { matrix[2, 3] m; }
model { to_vector(m) ~ normal(to_vector(centre), 0.1); }
generated quantities { real doubled = twice(m[1, 2]); }
"""
CENTRE = np.arange(6.0).reshape(2, 3)


@pytest.fixture
def program(tmp_path):
    (tmp_path / "twice.stan").write_text("real twice(real x) { return 2 * x; }")
    (tmp_path / "own model.stan").write_text(PROGRAM)
    return tmp_path / "own model.stan"


def test_a_users_own_program_runs(program, engine):
    draws = stan.sample(program, {"centre": CENTRE}, engine=engine, chains=2, warmup=300, draws=400)
    assert draws["m"].shape == (2, 400, 2, 3)
    assert_allclose(draws["m"].mean(axis=(0, 1)), CENTRE, atol=0.03)
    assert_allclose(draws["doubled"], 2 * draws["m"][:, :, 0, 1], rtol=1e-5)
    assert stan.diagnose(draws).max_r_hat < 1.05


def test_chains_start_where_they_are_told(program, engine):
    starts = [{"m": CENTRE + 0.01}, {"m": CENTRE - 0.01}]
    settings = {"chains": 2, "warmup": 0, "draws": 1, "step_size": 1e-7, "max_depth": 1}
    draws = stan.sample(program, {"centre": CENTRE}, engine=engine, inits=starts, **settings)
    assert_allclose([end["m"] for end in draws.last()], [s["m"] for s in starts], atol=1e-4)


def test_a_broken_program_is_reported(tmp_path, engine):
    (tmp_path / "bad.stan").write_text("parameters { real x; } model { x ~ normol(0, 1); }")
    with pytest.raises(wwys.EngineError, match=r"(?s)bad\.stan.*normol"):
        stan.sample(tmp_path / "bad.stan", {}, engine=engine)


def test_missing_data_is_reported(program, engine):
    with pytest.raises(wwys.EngineError, match="centre"):
        stan.sample(program, {}, engine=engine)


def test_without_cmdstan_auto_is_embedded(monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "nowhere"))
    assert stan.choose_engine() == "embedded"
    with pytest.raises(wwys.EngineError, match="--engine embedded"):
        stan.choose_engine("cmdstan")


def test_two_processes_compile_once(cmdstan, program, tmp_path):
    code = (
        "import logging, sys, wwys; logging.basicConfig(level='INFO');"
        "wwys.stan.sample(sys.argv[1], {'centre': [[0] * 3] * 2}, engine='cmdstan', draws=5)"
    )
    cache = tmp_path / "a cäche"
    environment = os.environ | {"WWYS_CACHE": str(cache)}
    command = [sys.executable, "-c", code, program]
    runs = [subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) for _ in range(2)]
    logs = b"".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0], logs
    assert logs.count(b"Compiling") == 1
    assert len(list(cache.glob("program-*"))) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        cache.name,
        program.name,
        "twice.stan",
    ]


@pytest.mark.parametrize("points", [2, 3, 5, "mixed"])
def test_calibration_program_has_the_models_density(points):
    if points == "mixed":
        answers, structure = pooled(25)
    else:
        answers, _ = with_gaps(points, n=40)
        structure = make_pool([simulate(make_study(points=points), 40)], None).structure
    w = whiten(answers, structure, fit_laplace(answers, structure))
    source = read_program(STAN / "calibrate.stan")
    model = stanli.Model(stan_code=source, data=calibration_data(answers, structure, w))

    def to_model(position):
        z, u, v = np.split(position, [len(w.mode), len(w.mode) + len(answers)])
        log_across, lean, log_up = w.shape_follows @ z
        across, up, lead = np.exp(log_across) * u, lean * u + np.exp(log_up) * v, z[:6]
        alpha = w.alpha_mean + w.alpha_scale * across + w.alpha_follows @ lead
        beta = w.beta_mean + w.beta_lean * across + w.beta_scale * up + w.beta_follows @ lead
        estimated = structure.to_natural(w.mode + w.root @ z)[structure.estimated]
        return np.concatenate([estimated, alpha, beta])

    def density(position):
        estimated, alpha, beta = np.split(
            to_model(position), [len(w.mode), len(w.mode) + len(answers)]
        )
        natural = structure.held.copy()
        natural[structure.estimated] = estimated
        phrases, sigma = parameters.split(structure.to_full(natural), structure.points)
        total = stats.norm.logpdf(estimated, scale=structure.prior_sd[structure.estimated]).sum()
        total += stats.norm.logpdf(alpha).sum() + stats.norm.logpdf(beta, scale=sigma).sum()
        for i, j in np.argwhere(answers >= 0):
            total += np.log(direct_probabilities(phrases[j], alpha[i], beta[i])[answers[i, j]])
        steps = 1e-5 * np.eye(len(position))
        jacobian = [(to_model(position + s) - to_model(position - s)) / 2e-5 for s in steps]
        return total + np.linalg.slogdet(jacobian).logabsdet

    positions = np.random.default_rng(0).normal(size=(3, model.n_unconstrained))
    constants = [model.log_prob_grad(position)[0] - density(position) for position in positions]
    assert np.ptp(constants) < 1e-5


@pytest.fixture(scope="module")
def small():
    study = make_study()
    return study, simulate(study, 250)


def test_the_same_seed_gives_the_same_numbers(small, engine):
    first, again, other = (wwys.calibrate(*small, engine=engine, seed=s) for s in (7, 7, 8))
    assert first.to_json() == again.to_json()
    assert (first.parameters != other.parameters).all()
    assert first.fit.engine == engine
    assert first.phrases.ess_bulk.min() >= 400 and first.phrases.r_hat.max() <= 1.01
    truth = np.append(true_phrases(small[0]), SIGMA)
    errors = np.append(first.parameters, first.outspokenness_sd) - truth
    assert abs(errors / np.sqrt(np.diag(first.covariance))).max() < 4


def test_sampling_goes_on_until_the_target_is_met(small):
    demanding = stan.Convergence(min_ess=1500, min_draws=100)
    fit = wwys.calibrate(*small, engine="embedded", convergence=demanding).fit
    assert fit.min_ess_bulk >= 1500 and fit.draws > 400


def test_a_run_that_never_converges_fails(small):
    hopeless = stan.Convergence(min_ess=1e6, min_draws=100, max_draws=100)
    with pytest.raises(wwys.FitError, match=r"did not converge.*bulk ESS"):
        wwys.calibrate(*small, engine="embedded", convergence=hopeless)


def test_stan_and_quadrature_give_the_same_scores(study, frame, calibration, engine):
    exact = wwys.score(study, frame[:60], calibration).posteriors
    sampled = wwys.score(study, frame[:60], calibration, scoring="stan", engine=engine).posteriors
    assert abs((sampled.mean - exact.mean) / exact.sd).max() < 0.1
    assert_allclose(sampled.sd, exact.sd, rtol=0.08)
    assert_allclose(sampled.correlation, exact.correlation, atol=0.1)


def test_draws_reach_arviz(small):
    try:
        import arviz
    except ModuleNotFoundError:
        unavailable("ArviZ is not installed")
    fitted = wwys.calibrate(*small, engine="embedded")
    posterior = fitted.to_arviz().posterior
    assert_array_equal(posterior["phrase"], fitted.names)
    assert_allclose(posterior["slant"].mean(["chain", "draw"]), fitted.phrases.slant)
    assert float(arviz.ess(fitted.to_arviz())["slant"].min()) >= 400
