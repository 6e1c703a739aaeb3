"""Calibration and scoring, through the public functions."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wwys
from tests.studies import SCALE, make_study, simulate, study_content, true_phrases


def laplace(study, *data):
    return wwys.calibrate(study, *data, method="laplace")


def with_phrases(**changes):
    return make_study(**{"title": "Changed"}).model_dump(exclude_unset=True) | {
        "phrases": study_content()["phrases"] | changes
    }


def test_a_score_does_not_depend_on_who_else_is_in_the_file(study, frame, calibration):
    frame.iloc[5:200, 2:7] = None  # short forms take a coarser grid than long ones
    everyone = wwys.score(study, frame, calibration).table.set_index("respondent")
    swapped = frame.assign(context=frame.context[::-1].to_numpy())
    for others in [frame[7:8], frame[5:200], frame[::-3], swapped]:
        found = wwys.score(study, others, calibration).table.set_index("respondent")
        numbers = everyone.loc[found.index].drop(columns="context")
        assert_allclose(
            found[list(numbers)].astype(float), numbers.astype(float), rtol=0, atol=1e-12
        )


def test_the_anchor_sets_the_sign(study, frame):
    mirrored = laplace(with_phrases(right_anchor="left 2"), frame)
    assert_allclose(mirrored.parameters * [-1, 1, 1], laplace(study, frame).parameters)
    assert (
        np.sign(laplace(study, frame).phrases.slant) == np.sign(true_phrases(study)[:, 0])
    ).all()


def test_an_unclear_anchor_is_refused(study):
    phrases = true_phrases(study)
    phrases[0, 0] = 0
    with pytest.raises(
        wwys.FitError, match=r'right_anchor, "right 1", has no clear slant.*"left 2"'
    ):
        laplace(study, simulate(study, 400, phrases=phrases))


def test_an_answer_that_nobody_chose_stays_finite(study, frame):
    frame["left 2"] = frame["left 2"].replace(SCALE[1], SCALE[0])
    frame["left 4"], frame["left 6"] = SCALE[0], None
    fitted = laplace(study, frame)
    assert np.isfinite(fitted.parameters).all() and np.isfinite(fitted.covariance).all()
    assert fitted.parameters.shape == (7, 3) and fitted.parameters[3, 1] > 5
    assert 'Nobody answered "left 6"' in fitted.notes[0] and '"left 2", "left 4"' in fitted.notes[1]
    assert len(wwys.score(study, frame, fitted).table) == 400


def test_phrases_missing_by_design():
    names = study_content(phrases=16)["phrases"]["fixed"]
    design = {"fixed": names[:2], "pool": names[2:], "sample": 5, "right_anchor": names[0]}
    study = wwys.load_study(study_content() | {"phrases": design})
    responses = simulate(study, 2000)
    assert (responses.n_answered == 7).all()
    found = laplace(study, responses).phrases
    assert abs((found.slant - true_phrases(study)[:, 0]) / found.slant_sd).max() < 3.5


def test_several_files_calibrate_together(study, frame):
    apart = laplace(study, frame[:150], frame[150:].drop(columns="left 8")).phrases
    whole = laplace(study, frame).phrases
    assert list(apart.n) == [400] * 7 + [150]
    assert (abs(apart.slant - whole.slant) < [*whole.slant_sd[:7], 3 * apart.slant_sd[7]]).all()
    with pytest.raises(wwys.InputError, match="same answers"):
        laplace(study, frame, frame[::-1])


def test_phrases_that_do_not_connect_are_refused(study, frame):
    frame.iloc[:200, 2:6], frame.iloc[200:, 6:] = None, None
    with pytest.raises(wwys.InputError, match=r'"right 5".*cannot be put on one scale'):
        laplace(study, frame)


def test_phrases_are_matched_by_name(study, frame, calibration):
    reordered = with_phrases(fixed=[name.upper() for name in study.phrases.all[::-1]])
    expected = wwys.score(study, frame, calibration).table
    pd.testing.assert_frame_equal(wwys.score(reordered, frame, calibration).table, expected)


def test_mismatches_are_refused(study, frame, calibration):
    longer = make_study(phrases=9)
    with pytest.raises(wwys.InputError, match=r'lacks 1 phrase.*"right 9"'):
        wwys.score(longer, simulate(longer, 30), calibration)
    for other in (make_study(points=4), make_study(scale=SCALE[::-1])):
        with pytest.raises(wwys.InputError, match="made on the scale"):
            wwys.score(other, simulate(other, 30), calibration)
    with pytest.raises(wwys.InputError, match="leans left"):
        wwys.score(with_phrases(right_anchor="left 2"), frame, calibration)


def test_a_saved_calibration_is_the_same_and_holds_no_respondent(study, frame, tmp_path):
    frame["respondent"] = [f"person-{i}" for i in range(400)]
    fitted = wwys.calibrate(study, frame, method="laplace", out=tmp_path / "c.json")
    loaded = wwys.load_calibration(tmp_path / "c.json")
    assert_array_equal(loaded.parameters, fitted.parameters)
    assert_array_equal(loaded.covariance, fitted.covariance)
    assert "person-" not in (tmp_path / "c.json").read_text()
    assert loaded.was_fitted_to(wwys.read_responses(study, frame[::-1]))
    assert not loaded.was_fitted_to(simulate(study, 400, seed=5))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.update(version=99), "later wwys"),
        (lambda c: c.pop("format"), "not a wwys calibration"),
        (lambda c: c["phrases"][0]["thresholds"][0].reverse(), "rising thresholds"),
        (lambda c: c["phrases"].pop(), "lower triangle"),
        (lambda c: c["phrases"][1].update(slant=float("nan")), "slant"),
        (lambda c: c.update(outspokenness_sd=-1), "outspokenness_sd"),
    ],
)
def test_an_edited_calibration_is_refused(calibration, tmp_path, edit, message):
    content = json.loads(calibration.to_json())
    edit(content)
    (tmp_path / "c.json").write_text(json.dumps(content))
    with pytest.raises(wwys.InputError, match=message):
        wwys.load_calibration(tmp_path / "c.json")


def test_a_truncated_calibration_is_refused(calibration, tmp_path):
    (tmp_path / "c.json").write_text(calibration.to_json()[:-500])
    with pytest.raises(wwys.InputError, match="cut short"):
        wwys.load_calibration(tmp_path / "c.json")
