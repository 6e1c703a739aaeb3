"""Awkward data get the right answer, or a refusal that names the cause."""

import numpy as np
import pandas as pd
import pytest

import wwys
from tests.studies import (
    SCALE,
    SIGMA,
    effect,
    exact_calibration,
    make_study,
    simulate,
    study_content,
    true_phrases,
)
from wwys.base.errors import FitError, InputError
from wwys.simulation.phrases import exact

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTH = {"lexical_ideology": 0, "outspokenness": -0.8}
EFFECTS = [(0, 0), tuple(TRUTH.values())]
NUMBERS = ["estimate", "std_error", "conf_low", "conf_high", "p_value"]
PHRASES = list(make_study().phrases.all)
NEVER, MAYBE, ALWAYS = SCALE


def self_calibrated(study, data):
    return wwys.analyze(study, data, method="laplace")


def calibrated(data, **analysis):
    study = make_study(analysis=analysis)
    return wwys.analyze(study, data, calibration=exact_calibration(study))


def headline(analysis):
    return analysis.effects.query("estimator == 'latent' and subgroup == 'all'")[NUMBERS]


def assert_same(analysis, clean):
    assert np.isfinite(headline(analysis)).all(axis=None)
    np.testing.assert_allclose(headline(analysis), headline(clean), atol=1e-3)


def assert_true(analysis, max_error):
    """Both intervals hold the truth, and are not so wide as to hold anything."""
    for table in (analysis.effects, analysis.spread):
        assert np.isfinite(table[NUMBERS].astype(float)).all(axis=None)
    for trait, truth in TRUTH.items():
        row = effect(analysis, trait)
        assert row.conf_low < truth < row.conf_high and row.std_error < max_error


def assert_saves(analysis, folder):
    analysis.save(folder)
    saved = pd.read_csv(folder / "effects.csv")
    np.testing.assert_allclose(saved[NUMBERS], analysis.effects[NUMBERS], atol=1e-4)
    for name in ("report.html", "methods.txt"):
        words = (folder / name).read_text(encoding="utf-8").replace(">", " ").replace("<", " ")
        assert not {"nan", "NaN", "inf"} & {word.strip("().,;−-") for word in words.split()}


def noted(analysis, text):
    return any(text in note for note in analysis.notes)


@pytest.fixture(scope="module")
def clean(_frame):
    return calibrated(_frame)


def test_thirty_respondents_get_wide_intervals_from_a_calibration(study, tmp_path):
    analysis = calibrated(simulate(study, 30, EFFECTS).to_frame())
    assert_true(analysis, 0.8)
    assert headline(analysis)["std_error"].min() > 0.3
    assert_saves(analysis, tmp_path)


def test_thirty_respondents_cannot_calibrate_themselves(study):
    with pytest.raises(FitError, match=r"no clear slant.*collect more answers"):
        self_calibrated(study, simulate(study, 30, EFFECTS).to_frame())


def test_a_hundred_thousand_respondents(tmp_path):
    study = make_study(6)
    analysis = self_calibrated(study, simulate(study, 100_000, EFFECTS).to_frame())
    assert_true(analysis, 0.015)
    np.testing.assert_allclose(
        analysis.calibration.phrases["slant"], true_phrases(study)[:, 0], atol=0.05
    )
    assert_saves(analysis, tmp_path)
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 100_000
    assert (tmp_path / "report.html").stat().st_size < 3e6


def test_three_hundred_phrases_with_twenty_asked_of_each(tmp_path):
    names = make_study(300).phrases.all
    study = wwys.load_study(
        study_content() | {"phrases": {"pool": names, "sample": 20, "right_anchor": names[0]}}
    )
    analysis = self_calibrated(study, simulate(study, 1500, EFFECTS).to_frame())
    assert_true(analysis, 0.12)
    assert (analysis.scores["n_answered"] == 20).all()
    phrases = analysis.calibration.phrases
    errors = (phrases["slant"] - true_phrases(study)[:, 0]) / phrases["slant_sd"]
    assert (errors.abs() < 1.96).mean() > 0.9
    assert_saves(analysis, tmp_path)


def test_a_third_arm_of_two_is_left_out(frame, clean, tmp_path):
    study = make_study(contexts={"friend": "a friend", "stranger": "a stranger", "boss": "a boss"})
    pair = frame[:2].assign(context="boss", respondent=[9001, 9002])
    analysis = wwys.analyze(study, pd.concat([frame, pair]), calibration=exact_calibration(study))
    assert_same(analysis, clean)
    assert noted(analysis, '"boss" has 2 respondents, too few')
    assert_saves(analysis, tmp_path)


@pytest.mark.parametrize("arm", ["friend", "stranger"])
def test_one_of_two_arms_having_two_is_refused(frame, arm):
    with pytest.raises(InputError, match=rf'at least 10 respondents.*"{arm}" has 2\b(?!\d)'):
        calibrated(frame.drop(frame.index[frame["context"] == arm][2:]))


def test_a_subgroup_of_two_is_left_out_and_the_rest_stand(frame, clean, tmp_path):
    frame["party"] = ["Green"] * 2 + ["Red", "Blue"] * 199
    analysis = calibrated(frame, by=["party"])
    assert_same(analysis, clean)
    assert {*analysis.effects["subgroup"]} == {"all", "party=Red", "party=Blue"}
    assert noted(analysis, 'no latent estimate for "party=Green". It has too few respondents')
    alone = calibrated(frame[frame["party"] == "Red"])
    assert effect(analysis, "outspokenness", subgroup="party=Red").estimate == pytest.approx(
        effect(alone, "outspokenness").estimate, abs=1e-3
    )
    assert_saves(analysis, tmp_path)


@pytest.mark.parametrize(
    ("unchosen", "instead"), [(NEVER, MAYBE), (MAYBE, ALWAYS), (ALWAYS, MAYBE)]
)
class TestAnAnswerThatNobodyChose:
    def test_leaves_the_effect_true(self, study, frame, unchosen, instead):
        analysis = self_calibrated(study, frame.replace(unchosen, instead))
        assert_true(analysis, 0.25)
        assert noted(analysis, "Some answer was never chosen")

    def test_is_like_a_shorter_scale(self, study, frame, unchosen, instead, request):
        if unchosen == NEVER:
            reason = "the prior on the unreached thresholds shrinks the effect by 0.21 s.e."
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        frame = frame.replace(unchosen, instead)
        analysis = self_calibrated(study, frame)
        shorter = self_calibrated(make_study(scale=[s for s in SCALE if s != unchosen]), frame)
        gap = (headline(analysis) - headline(shorter))[["estimate", "std_error"]].abs()
        assert gap.div(headline(shorter)["std_error"], axis=0).max(axis=None) < 0.2

    def test_is_refused_by_a_calibration_that_expects_it(self, frame, unchosen, instead):
        with pytest.raises(InputError, match=f'Nobody chose "{unchosen}", which the calibration'):
            calibrated(frame.replace(unchosen, instead))


@pytest.fixture(scope="module")
def without_left_4(_frame):
    fixed = [name for name in PHRASES if name != "left 4"]
    study = wwys.load_study(
        study_content() | {"phrases": {"fixed": fixed, "right_anchor": fixed[0]}}
    )
    return study, _frame.drop(columns="left 4")


def test_a_phrase_that_nobody_would_say_adds_nothing(study, frame, without_left_4, tmp_path):
    analysis = self_calibrated(study, frame.assign(**{"left 4": NEVER}))
    np.testing.assert_allclose(
        headline(analysis), headline(self_calibrated(*without_left_4)), atol=0.02
    )
    assert noted(analysis, 'never chosen for "left 4"')
    assert "left 4" not in {*analysis.differential["phrase"]}
    assert_saves(analysis, tmp_path)


def test_a_phrase_that_nobody_would_say_is_refused_if_calibrated_as_common(frame):
    with pytest.raises(InputError, match='For "left 4", nobody chose an answer'):
        calibrated(frame.assign(**{"left 4": NEVER}))


def test_a_phrase_that_nobody_would_say_is_kept_if_calibrated_as_rare(study):
    phrases = true_phrases(study)
    phrases[3, 1:] += 20
    frame = simulate(study, 400, EFFECTS, phrases=phrases).to_frame()
    assert (frame["left 4"] == NEVER).all()
    assert_true(wwys.analyze(study, frame, calibration=exact(study, phrases, SIGMA)), 0.25)


def test_a_phrase_that_nobody_answered_is_left_out(study, frame, without_left_4):
    frame["left 4"] = None
    analysis = self_calibrated(study, frame)
    assert_same(analysis, self_calibrated(*without_left_4))
    assert noted(analysis, 'Nobody answered "left 4"')
    known = exact_calibration(study)
    assert_same(calibrated(frame), wwys.analyze(*without_left_4, calibration=known))


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([NEVER] * 8, "the same extreme answer"),
        ([ALWAYS] * 8, "the same extreme answer"),
        ([MAYBE] * 8, "the same answers"),
        ((SCALE * 3)[:8], "the same answers"),
    ],
)
def test_everyone_answering_alike_is_scored_but_gives_no_effect(study, frame, answers, cause):
    frame[PHRASES] = answers
    with pytest.raises(InputError, match="3 phrases on which respondents differ"):
        wwys.calibrate(study, frame, method="laplace")
    with pytest.raises(InputError, match=f'Everyone in "friend" gave {cause}'):
        calibrated(frame)
    scores = wwys.score(study, frame, exact_calibration(study)).table[[*TRUTH]]
    alone = wwys.score(study, frame[:1], exact_calibration(study)).table[[*TRUTH]]
    assert np.isfinite(alone).all(axis=None) and np.allclose(scores, alone)


def test_one_arm_answering_alike_is_refused(frame):
    frame.loc[frame["context"] == "stranger", PHRASES] = MAYBE
    with pytest.raises(InputError, match='Everyone in "stranger" gave the same answers'):
        calibrated(frame)


def test_nearly_everyone_answering_alike_is_refused(frame):
    frame.loc[frame.index[6:], PHRASES] = MAYBE
    with pytest.raises(FitError, match="differ far less than chance"):
        calibrated(frame)


def test_everyone_straight_lining_is_refused(frame):
    frame = frame[:120].assign(**dict.fromkeys(PHRASES, frame["right 1"]))
    with pytest.raises(FitError, match="straight-liners"):
        calibrated(frame)


@pytest.mark.parametrize("value", [3, "yes"])
def test_a_constant_covariate_is_left_out(frame, clean, value):
    analysis = calibrated(frame.assign(same=value), covariates=["same"], interact=True)
    assert_same(analysis, clean)
    assert noted(analysis, '"same" is constant or repeats others')


def test_collinear_covariates_count_once(frame):
    age, income = np.random.default_rng(0).normal(size=(2, len(frame)))
    frame = frame.assign(age=age, income=income, born=2020 - age, both=1e9 * (age + income))
    analysis = calibrated(frame, covariates=["age", "income", "born", "both"], interact=True)
    assert_same(analysis, calibrated(frame, covariates=["age", "income"], interact=True))
    assert noted(analysis, '"born" is constant or') and noted(analysis, '"both" is constant or')


def test_a_covariate_collinear_with_the_context_is_refused(frame):
    with pytest.raises(InputError, match='"wave" gives away the context'):
        calibrated(frame.assign(wave=(frame["context"] == "friend") * 1), covariates=["wave"])


def test_one_huge_weight_is_refused(frame):
    with pytest.raises(InputError, match=r"one has 100%.*analysis\.weights"):
        calibrated(frame.assign(w=[1e6] + [1] * 399), weights="w")


def test_one_large_weight_widens_the_intervals(frame, clean):
    analysis = calibrated(frame.assign(w=[100] + [1] * 399), weights="w")
    assert_true(analysis, 1)
    wide, plain = (headline(a).eval("conf_high - conf_low") for a in (analysis, clean))
    assert (wide > 2 * plain).all() and noted(analysis, "degrees of freedom")


def test_zero_weights_leave_people_out_and_the_scale_of_weights_is_nothing(frame, tmp_path):
    analysis = calibrated(frame.assign(w=[0] * 100 + [1e6] * 300), weights="w")
    assert_same(analysis, calibrated(frame[100:]))
    assert noted(analysis, "missing or zero for 100 respondents")
    assert_saves(analysis, tmp_path)


def test_all_zero_weights_are_refused(frame):
    with pytest.raises(InputError, match='weights in "w" must be positive'):
        calibrated(frame.assign(w=0), weights="w")


def one_side(study, n, slants=None, seed=1):
    phrases = true_phrases(study)
    phrases[:, 0] = np.abs(phrases[:, 0]) if slants is None else slants
    return simulate(study, n, EFFECTS, seed, phrases).to_frame(), exact(study, phrases, SIGMA)


def test_one_side_with_a_calibration_is_noisier_and_says_so(study, clean):
    frame, known = one_side(study, 400)
    analysis = wwys.analyze(study, frame, calibration=known)
    assert_true(analysis, 0.4)
    assert (headline(analysis)["std_error"] > headline(clean)["std_error"]).all()
    assert noted(analysis, "Every phrase leans the same way")


def test_one_side_calibrates_itself_when_its_slants_clearly_differ(study):
    analysis = self_calibrated(study, one_side(study, 3000)[0])
    assert_true(analysis, 0.15)
    assert sum("leans the same way" in note for note in analysis.notes) == 1


def test_one_side_with_like_slants_never_calibrates_itself(study):
    causes = []
    for seed in range(20):
        with pytest.raises(FitError, match=r"no clear slant|differ too little") as refusal:
            wwys.calibrate(study, one_side(study, 600, 1.4, seed)[0], method="laplace")
        causes.append(str(refusal.value))
    assert any("Add phrases from the other side" in cause for cause in causes)


def test_one_side_with_the_same_slants_cannot_part_the_traits(study):
    frame, known = one_side(study, 400, 1.4)
    with pytest.raises(FitError, match="phrases from both sides"):
        wwys.analyze(study, frame, calibration=known)


def test_left_phrases_alone_are_refused_by_their_calibration(study):
    frame, known = one_side(study, 400, -np.abs(true_phrases(study)[:, 0]))
    with pytest.raises(InputError, match="right_anchor, but it leans left"):
        wwys.analyze(study, frame, calibration=known)
