"""Pooled and extended calibrations, and experiments that share a control."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wwys
from tests.studies import (
    SIGMA,
    effect,
    exact_calibration,
    make_study,
    simulate,
    study_content,
    true_phrases,
)

NAMES = make_study(phrases=14).phrases.all


def part(
    first, last, points=3, means=(0, 0), n=1200, seed=1, sd=1, treated="stranger", move=(0, 0)
):
    """A study of some of 14 phrases, its data, and their true parameters."""
    phrases = {"fixed": NAMES[first:last], "right_anchor": NAMES[first]}
    contexts = {"friend": "a", treated: "b"}
    study = wwys.load_study(
        study_content(points=points, title=treated, contexts=contexts) | {"phrases": phrases}
    )
    truth = true_phrases(make_study(14, points))[first:last]
    traits = np.random.default_rng(seed).normal(size=(n, 2)) * [sd, SIGMA] + means
    return study, simulate(study, n, [(0, 0), move], seed + 50, truth, traits=traits), truth


def errors(calibration, truth):
    sd = np.sqrt(np.diag(calibration.covariance))[:-1].reshape(truth.shape)
    return (calibration.parameters - truth) / sd


@pytest.mark.parametrize("method", ["laplace", "stan"])
def test_a_pool_of_different_phrases_scales_and_people(method, tmp_path):
    n = 1200 if method == "laplace" else 300
    a, b, c = (
        part(0, 8, n=n),
        part(4, 14, means=(0.7, -1), seed=2, n=n),
        part(2, 10, 5, seed=3, n=n),
    )
    fitted = wwys.calibrate(
        *a[:2], others=[b[:2], c[:2]], method=method, engine="embedded", out=tmp_path / "c.json"
    )
    pooled = wwys.load_calibration(tmp_path / "c.json")
    assert pooled.names == list(NAMES) and "same trait means" in fitted.notes[0]
    assert abs(errors(pooled, true_phrases(make_study(14)))).max() < 3.5
    assert abs(errors(pooled.on_scale(c[0].scale), c[2])).max() < 3.5
    assert_allclose(pooled.document.samples[1].means, (0.7, -1), atol=8 / np.sqrt(n))
    assert pooled.on_scale(c[0].scale).slant_of(NAMES[3]) == pooled.slant_of(NAMES[3])


@pytest.mark.parametrize("method", ["laplace", "stan"])
def test_extending_holds_the_old_phrases_fixed(method):
    old = wwys.calibrate(*part(0, 8)[:2], method="laplace")
    study, data, _ = part(2, 14, means=(0.6, 0.8), sd=1.4, seed=2, n=600)
    new = wwys.calibrate(study, data, extend=old, method=method, engine="embedded")
    assert_array_equal(new.parameters[:8], old.parameters)
    assert_allclose(new.covariance[:24, :24], old.covariance[:24, :24])
    assert new.outspokenness_sd == old.outspokenness_sd
    assert abs(errors(new, true_phrases(make_study(14)))[8:]).max() < 3.5


def test_an_extension_inherits_the_old_uncertainty():
    study, data, _ = part(2, 14, seed=2, n=5000)
    rough, good = (wwys.calibrate(*part(0, 8, n=n)[:2], method="laplace") for n in (150, 5000))
    wide, narrow = (
        wwys.calibrate(study, data, extend=c, method="laplace").phrases.slant_sd[8:]
        for c in (rough, good)
    )
    assert (wide > 2 * narrow).all()


def test_phrase_sets_that_do_not_connect():
    first, second = part(0, 6, n=200)[:2], part(6, 14, n=200)[:2]
    with pytest.raises(wwys.InputError, match="cannot be put on one scale"):
        wwys.calibrate(*first, others=[second], method="laplace")
    with pytest.raises(wwys.InputError, match="at least 3 of the calibration's phrases"):
        wwys.calibrate(*second, extend=wwys.calibrate(*first, method="laplace"))


def test_experiments_are_compared_within_study(tmp_path):
    one = part(0, 10, move=(0, -1), n=1500)
    two = part(4, 14, 4, means=(0.8, 1), seed=2, treated="boss", move=(0.5, 0), n=1500)
    pilots = [part(0, 14, points, seed=points + 5, n=3000)[:2] for points in (3, 4)]
    calibration = wwys.calibrate(*pilots[0], others=pilots[1:], method="laplace")
    found = wwys.analyze(*one[:2], others=[two[:2]], calibration=calibration, out=tmp_path)
    for context, truth in {"stranger": (0, -1), "boss": (0.5, 0)}.items():
        for trait, size in zip(("lexical_ideology", "outspokenness"), truth, strict=True):
            row, spread = (
                effect(found, trait, table=t, context=context) for t in ("effects", "spread")
            )
            assert (
                abs(row.estimate - size) < 3 * row.std_error
                and abs(spread.estimate - 1) < 3 * spread.std_error
            )
    assert set(found.phrase_effects.n) == {1500} and list(found.scores.study.unique()) == [
        "stranger",
        "boss",
    ]
    assert wwys.analyze(*one[:2], others=[two[:2]], method="laplace").self_calibrated
    with pytest.raises(wwys.InputError, match="joined through their control"):
        wwys.analyze(*one[:2], others=[(two[0].model_dump() | {"control": "boss"}, two[1])])


def test_what_differs_between_studies_is_no_part_of_a_contrast():
    one, two = (
        part(0, 14, means=(-1, 0), n=600),
        part(0, 14, means=(1, 0), seed=2, treated="boss", n=1000),
    )
    first = one[0].model_dump() | {"analysis": {"weights": "w", "contrasts": "all"}}
    frames = [one[1].to_frame().assign(w=1), two[1].to_frame().assign(w=1000)]
    frames[1].iloc[np.flatnonzero(frames[1].groupby("context").cumcount() < 200), 2:-1] = (
        None  # attrition, alike in both arms
    )
    found = wwys.analyze(
        first,
        frames[0],
        others=[(two[0], frames[1])],
        calibration=exact_calibration(make_study(14)),
    )
    assert effect(
        found, "lexical_ideology", context="boss", control="stranger"
    ).trait_sd == pytest.approx(1, abs=0.12)
    assert set(found.design.weights) == {1} and found.quality.p_value[0] > 0.05
    assert found.bounds.set_index("context").trimmed["boss"].max() == 0
    assert "stranger" not in {*found.bounds.context}  # its file holds only those who stayed
