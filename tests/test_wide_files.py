"""Files and frames with one column a phrase."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import wwys
from tests.studies import SCALE, make_study

STUDY = make_study(analysis={"covariates": ["age", "region"]})


@pytest.fixture
def people(frame):
    rows = np.arange(40)
    return frame[:40].assign(age=20.5 + rows, region=np.array(["Nord", "Süd"])[rows % 2])


@pytest.fixture
def read(tmp_path):
    def read(content, study=STUDY, encoding="utf-8"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return wwys.read_responses(study, tmp_path / "data.csv")

    return read


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


SAVINGS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "excel hint": lambda f: "sep=;\n" + text(f, sep=";"),
    "title and notes": lambda f: 'My study\n"Exported by us,\nlast week",\n\n' + text(f),
    "padded title": lambda f: "My study" + "," * 11 + "\n" + text(f),
    "empty rows": lambda f: text(f).replace("\n", "\n\n,,,\n", 5) + "," * 11 + "\n\n",
    "trailing separators": lambda f: text(f).replace("\n", ",,\n").replace(",,\n", "\n", 1),
    "windows lines": lambda f: text(f).replace("\n", "\r\n"),
    "upper case": lambda f: text(f).upper().replace("NORD", "Nord").replace("SÜD", "Süd"),
    "curly apostrophes": lambda f: text(f).replace("'", "’"),
    "no apostrophes": lambda f: text(f).replace("'", ""),
    "stray spaces": lambda f: text(f).replace(",", " , ").replace("t say", "t\u00a0 say"),
    "shuffled columns": lambda f: text(f[f.columns[::-1]]),
    "names from R": lambda f: text(f.rename(columns=lambda name: name.replace(" ", "."))),
    "index from pandas": lambda f: f.to_csv(),
    "context wording": lambda f: text(f).replace(",friend,", ",with a friend,"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(people, read, saving):
    pd.testing.assert_frame_equal(read(SAVINGS[saving](people)).to_frame(), read(people).to_frame())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(people, read, encoding):
    saved = read(text(people).replace("'", "’"), encoding=encoding)
    pd.testing.assert_frame_equal(saved.to_frame(), read(people).to_frame())


def test_a_frame_reads_like_its_file_and_is_left_alone(people, read):
    before = people.copy()
    from_frame = wwys.read_responses(STUDY, people)
    pd.testing.assert_frame_equal(from_frame.to_frame(), read(people).to_frame())
    pd.testing.assert_frame_equal(people, before)
    assert_array_equal(from_frame.answers[:, 0], people["right 1"].map(SCALE.index))
    assert list(wwys.read_responses(STUDY, people.set_index("respondent")).ids) == list(
        from_frame.ids
    )


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("left 2", "Wuold say", r'row 7, column "left 2": "Wuold say" .*Did you mean "Would say"'),
        ("left 2", 2, r'row 7, column "left 2": "2" is a bare number.*data.codes'),
        ("context", "boss", r'row 7, column "context": "boss" is not a context'),
        ("respondent", 2, r'row 7, column "respondent": the id "2" is also in row 3'),
        ("respondent", "", r"row 7.*the id is empty"),
        ("age", "forty", r'row 7, column "age": "forty" is not a plain number'),
        ("age", "1,200", r'row 7, column "age": "1,200" may be 1200 or 1.2'),
    ],
)
def test_bad_cells_name_their_row(people, read, column, value, message):
    people = people.astype(object)
    people.loc[5, column] = value
    with pytest.raises(wwys.InputError, match=message):
        read(people)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.replace("left 2", "lfet 2"), r'no column for 1 phrase: "left 2".*"lfet 2"'),
        (lambda t: t.replace("region", "left 2", 1), r'both called "left 2"'),
        (lambda t: t.replace(",age", ",years"), r'no column "age"'),
        (lambda t: t.replace("\n3,", "\n3,extra,"), r"row 4 has 13 cells under a header of 12"),
        (lambda t: t.replace("\n3,", '\n3,"'), r"quotation mark"),
        (lambda t: t.replace(",Nord", ',"Nord', 1), r"quotation mark"),
        (lambda t: t.split("\n")[0], r"holds no answers|could not be read"),
        (lambda t: "", r"holds no table"),
    ],
)
def test_bad_files_name_the_cause(people, read, change, message):
    with pytest.raises(wwys.InputError, match=message):
        read(change(text(people)))


def test_numbers_mean_what_the_study_file_says(people, read):
    codes = {3: SCALE[0], 2: SCALE[1], 1: SCALE[2]}
    study = make_study(data={"codes": codes, "missing": [98], "context_codes": {0: "friend"}})
    coded = people.replace({label: float(code) for code, label in codes.items()} | {"friend": 0})
    coded.loc[0, "left 2"], people.loc[0, "left 2"] = 98, None
    assert_array_equal(read(coded, study).answers, read(people).answers)
    assert_array_equal(read(coded, study).context, read(people).context)


def test_na_is_an_answer_only_if_the_scale_says_so(people, read):
    written = text(people).replace(SCALE[1], "NA")
    as_label = read(written, make_study(scale=[SCALE[0], "NA", SCALE[2]])).answers
    assert_array_equal(as_label, read(people).answers)
    assert_array_equal(read(written).answers, np.where(as_label == 1, -1, as_label))


def test_ids_stay_as_written_and_silent_rows_are_counted(people, read):
    people["respondent"] = [f"{i:03}" for i in range(40)]
    people.loc[3, list(STUDY.phrases.all)] = None
    responses = read(people)
    assert list(responses.ids[:4]) == ["000", "001", "002", "004"]
    assert responses.exclusions.values.tolist() == [["answered no phrase", people.context[3], 1]]


def test_spellings_of_a_category_are_one_level(people, read):
    people.loc[[0, 2], "region"] = [" NORD", "nord "]
    assert list(read(people).variables.region.cat.categories) == ["Nord", "Süd"]


def test_a_phrase_cannot_be_a_covariate(people):
    with pytest.raises(wwys.InputError, match="after the context is assigned"):
        wwys.read_responses(make_study(analysis={"covariates": "Left 2"}), people)


def test_a_code_for_no_answer_is_not_taken_out_of_a_covariate(people):
    people.loc[0, "age"] = 77
    content = {"analysis": {"covariates": "age"}, "data": {"missing": [77]}}
    with pytest.raises(wwys.InputError, match="may be a real value"):
        wwys.read_responses(make_study(**content), people)
    content["data"]["missing_in"] = {"age": []}
    assert wwys.read_responses(make_study(**content), people).variables.age[0] == 77
