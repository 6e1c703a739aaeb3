"""What a comma means, and which values are no answer."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import wwys
from tests.studies import SCALE, make_study
from wwys.corpus.authors import Authors
from wwys.data.no_answer import suspect_codes


@pytest.fixture
def read(frame, tmp_path):
    """The covariate ``x``, from a file in which it has these cells."""

    def read(cells, separator=",", data=None, **analysis):
        people = frame[: len(cells)].assign(x=cells)
        people.to_csv(tmp_path / "a.csv", sep=separator, index=False)
        study = make_study(data=data or {}, analysis={"covariates": "x"} | analysis)
        return wwys.read_responses(study, tmp_path / "a.csv")

    return read


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["20,5", "1,05", "7"], [20.5, 1.05, 7]),
        (["0,875", "1,250", "2"], [0.875, 1.25, 2]),
        (["0.875", "1.250", "2"], [0.875, 1.25, 2]),
        (["45,000", "1,200,000", "900"], [45_000, 1_200_000, 900]),
        (["45.000", "1.200.000", "900"], [45_000, 1_200_000, 900]),
        (["1,234.50", "45,000"], [1234.5, 45_000]),
        (["1.234,50", "45.000"], [1234.5, 45_000]),
        (["45 000", "1'200", "30"], [45_000, 1200, 30]),
        (["1,0", "2,0", "3,0"], [1, 2, 3]),
    ],
)
def test_the_column_says_what_its_marks_mean(read, separator, cells, numbers):
    assert list(read(cells, separator).variables.x) == numbers


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["900", "45,000", "52,500"], '"45,000" may be 45000 or 45'),
        (["900", "45.000", "52.500"], '"45.000" may be 45000 or 45'),
        (["1", "1,2", "2,3"], '"1,2" may be 1.2, or a list of choices'),
        (["1", "4,1", "2"], '"4,1" may be 4.1, or a list of choices'),
        (["1", "1,2,3", "2"], '"1,2,3" is not a plain number'),
        (["1.5", "2,5", "3.25"], '"2,5" is not a plain number'),
    ],
)
def test_a_column_that_reads_two_ways_is_refused_with_the_cell(read, separator, cells, message):
    with pytest.raises(wwys.InputError, match=f'row 3, column "x": {message}'):
        read(cells, separator)


def test_the_study_file_settles_it(read):
    assert list(read(["45,000", "900"], data={"decimal": "point"}).variables.x) == [45_000, 900]
    assert list(read(["45,000", "900"], data={"decimal": ","}).variables.x) == [45, 900]
    assert list(read(["1,2", "1"], "\t", categorical="x").variables.x) == ["1,2", "1"]
    assert list(read(["1,2", "1"], "\t", covariates=[], by="x").variables.x) == ["1,2", "1"]
    assert list(read(["1,2", "0,8"], ";", covariates=[], weights="x").variables.x) == [1.2, 0.8]


def test_the_choice_of_mark_is_said(read):
    assert read(["20,5", "1,05"]).notes == ('a.csv: in "x", a comma was read as the decimal mark.',)
    assert not read(["20.5", "1.05"]).notes


@given(st.lists(st.integers(100, 9_999_999), min_size=1, max_size=5), st.sampled_from([None, ","]))
def test_numbers_that_are_stored_as_numbers_are_never_in_doubt(_frame, thousandths, decimal):
    values = [n / 1000 for n in thousandths]
    content = {"analysis": {"weights": "x"}, "data": {"decimal": decimal}}
    found = wwys.read_responses(make_study(**content), _frame[: len(values)].assign(x=values))
    assert list(found.variables.x) == values


def save_labelled(people, path, labels, **settings):
    write = pyreadstat.write_sav if path.suffix == ".sav" else pyreadstat.write_dta
    people = people.rename(columns=lambda name: name.replace(" ", "_")).infer_objects()
    write(people, str(path), variable_value_labels=labels, **settings)
    return path


@pytest.mark.parametrize("name", ["a.sav", "a.dta"])
@pytest.mark.parametrize(
    "label", ["Refused", "UNKNOWN", "Don’t know", "-9. Refused", "DK/NA", "keine Angabe"]
)
def test_a_labelled_code_is_missing_and_counted(frame, tmp_path, name, label):
    people = frame[:5].assign(x=[1, 2, 8, 3, 8])
    labels = {"x": {1: "low", 2: "middle", 3: "high", 8: label}}
    file = save_labelled(people, tmp_path / name, labels)
    as_number = wwys.read_responses(make_study(analysis={"moderators": "x"}), file)
    assert_array_equal(as_number.variables.x, [1, 2, np.nan, 3, np.nan])
    assert f'in "x", 2 values ("{label}") counted as missing' in as_number.notes[0]
    as_groups = wwys.read_responses(make_study(analysis={"by": "x"}), file)
    assert list(as_groups.variables.x.cat.categories) == ["low", "middle", "high"]


def test_such_words_in_a_text_file_are_missing_too(read):
    found = read(["20", "Prefer not to say", "30"])
    assert_array_equal(found.variables.x, [20, np.nan, 30])
    assert '1 value ("Prefer not to say") counted as missing' in found.notes[0]


def test_abbreviations_are_no_answer_only_among_numbers(read):
    places = ["NC", "DK", "NS", "Ref", "Other"]
    assert list(read(places).variables.x) == places
    assert_array_equal(read(["20", "DK", "30", "40"]).variables.x, [20, np.nan, 30, 40])


def test_an_empty_list_of_codes_keeps_such_words_as_categories(read):
    found = read(["Yes", "Unknown"], data={"missing_in": {"x": []}})
    assert list(found.variables.x) == ["Yes", "Unknown"]


@pytest.mark.parametrize("more", [{}, {4: "centre"}, {-1: "not in this wave"}])
def test_a_label_past_the_end_of_a_rating_needs_the_users_word(frame, tmp_path, more):
    labels = {"x": {1: "left", 7: "right", 8: "none of these"} | more}
    file = save_labelled(frame[:5].assign(x=[1, 2, 6, 7, 8]), tmp_path / "a.sav", labels)
    with pytest.raises(wwys.InputError, match=r"missing_in: \{x: \[8\]\}"):
        wwys.read_responses(make_study(analysis={"covariates": "x"}), file)


def test_a_long_file_counts_its_refusals(frame, study):
    long = frame.melt(["respondent", "context"], None, "phrase", "answer")
    long.loc[:9, "answer"] = "Refused"
    assert "10 answers to the phrases" in wwys.read_responses(study, long).notes[0]


def test_not_knowing_fails_an_attention_check(frame):
    people = frame[:3].assign(check=["Blue", "Don't know", ""])
    found = wwys.read_responses(make_study(data={"checks": {"check": "Blue"}}), people)
    assert list(found.flags["failed a check"]) == [False, True, False]


def test_a_duration_in_thousands_is_no_speeder(study):
    export = wwys.simulate(study, 60).export
    export.loc[2:, "Duration (in seconds)"] = ["600", "700", "1,200"] * 20
    assert not wwys.read_responses(study, export).flags.speeder.any()


def test_a_code_among_authors_scores_is_refused():
    authors = Authors.read(pd.DataFrame({"id": list("abcd"), "score": [1, 3, 7, 99]}), None)
    with pytest.raises(wwys.InputError, match='"99" lies far outside'):
        authors.numbers("score", "--scores")


def test_a_value_that_the_study_file_groups_is_an_answer(read):
    levels = {"decided": ["Yes", "No"], "undecided": ["Don't know"]}
    groups = {"mind": {"column": "x", "levels": levels}}
    found = read(["Yes", "Don't know", "No", "Refused"], covariates=[], by="mind", groups=groups)
    assert list(found.variables.mind.cat.codes) == [0, 1, 0, -1]


@pytest.mark.parametrize(("code", "expected"), [(2, 2), (4, np.nan)])
def test_not_sure_is_a_point_of_a_rating_only_between_its_ends(frame, tmp_path, code, expected):
    labels = {"x": {1: "left", 3: "right", code: "Not sure"}}
    file = save_labelled(frame[:3].assign(x=[1, 3, code]), tmp_path / "a.sav", labels)
    found = wwys.read_responses(make_study(analysis={"moderators": "x"}), file)
    assert_array_equal(found.variables.x, [1, 3, expected])


def test_a_refusal_among_our_own_ordered_choices_is_no_number():
    choices = ["Low", "Middle", "High", "Prefer not to say"]
    question = {"name": "income", "text": "Income?", "choices": choices, "ordered": True}
    study = make_study(survey={"questions": [question]}, analysis={"covariates": "income"})
    income = wwys.read_responses(study, wwys.simulate(study, 200, skip=0).export).variables.income
    assert set(income.dropna()) == {1, 2, 3} and income.isna().sum() > 10


@pytest.mark.parametrize("code", ["99", "999", "-1", "-77", "9"])
def test_an_unlabelled_code_needs_the_users_word(read, code):
    cells = ["1", "2", code, "4", "5"]
    with pytest.raises(wwys.InputError, match=rf'row 4, column "x": "{code}" lies far outside'):
        read(cells)
    assert np.isnan(read(cells, data={"missing_in": {"x": [code]}}).variables.x[2])
    assert read(cells, data={"missing_in": {"x": []}}).variables.x[2] == int(code)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(18, 100), []),
        ([*range(18, 80), 99], []),
        ([*range(18, 80), 999], [999]),
        (range(0, 101), []),
        ([-1, *range(0, 101)], [-1]),
        (range(-3, 4), []),
        ([*range(-3, 4), -77, 99], [-77, 99]),
        ([-1, 1], []),
        ([-2, -1, 1, 2], []),
        ([-1, 0, 1, 2], []),
        ([-1, 1, 2], [-1]),
        ([-7, -1, *range(1, 8)], [-7, -1]),
        ([-10, -1, *range(1, 8)], [-10, -1]),
        ([*range(1, 8), 94, 99, 990], [94, 99, 990]),
        ([*range(1, 6), 8, 9], [8, 9]),
        ([-9, -8, *range(1, 8)], [-9, -8]),
        ([*range(1, 8), 98, 99], [98, 99]),
        (range(1, 10), []),
        ([-1.5, -1, 0.3, 2.2], []),
        ([1950, 1999, 2004, 9999], [9999]),
    ],
    ids=str,
)
def test_which_numbers_are_suspect(values, codes):
    assert list(suspect_codes(np.array(values, float))) == codes


@pytest.mark.parametrize("label", ["Don't know", "Never heard it", None])
def test_a_declared_dont_know_is_not_a_skip(frame, tmp_path, label):
    people = frame[:20].replace({text: code for code, text in enumerate(SCALE, start=1)})
    people.loc[:4, "left 2"], people.loc[5:7, "left 2"] = 8, 9
    labels = dict(enumerate(SCALE, start=1)) | ({8: label} if label else {})
    names = [name.replace(" ", "_") for name in people.columns[2:]]
    file = save_labelled(
        people,
        tmp_path / "a.sav",
        dict.fromkeys(names, labels),
        missing_ranges={"left_2": [{"lo": 8, "hi": 9}]},
    )
    study = make_study(data={} if label == "Don't know" else {"dont_know": [8]})
    found = wwys.read_responses(study, file)
    assert (found.answers[:8, 1] == -1).all() and (found.answers[8:] >= 0).all()
    assert found.unknown_phrases.groupby("phrase").n.sum()["left 2"] == 5


def test_statas_missing_letters(frame, tmp_path):
    people = frame[:3].assign(x=pd.Series([20, "a", 30], dtype=object))
    file = save_labelled(people, tmp_path / "a.dta", {}, missing_user_values={"x": ["a"]})
    found = wwys.read_responses(make_study(analysis={"covariates": "x"}), file)
    assert_array_equal(found.variables.x, [20, np.nan, 30])


@pytest.mark.parametrize(
    ("labels", "values", "read_as"),
    [
        ({3: "Not sure / No opinion"}, [1, 2, 3, 4, 5], [1, 2, 3, 4, 5]),
        ({6: "Does not apply"}, [1, 2, 3, 5, 6], [1, 2, 3, 5, np.nan]),
        ({1: "a", 2: "b", 6: "c", 7: "d"}, [1, 3, 5, 6, 7], [1, 3, 5, 6, 7]),
        ({0: "a", 15: "b", 85: "c", 100: "d"}, [0, 25, 75, 85, 100], [0, 25, 75, 85, 100]),
    ],
)
def test_a_ratings_own_points_are_kept_and_no_others(frame, tmp_path, labels, values, read_as):
    file = save_labelled(frame[:5].assign(x=values), tmp_path / "a.sav", {"x": labels})
    found = wwys.read_responses(make_study(analysis={"covariates": "x", "numeric": "x"}), file)
    np.testing.assert_array_equal(found.variables.x, read_as)
