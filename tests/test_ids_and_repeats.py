"""One rule for ids, and which of a person's attempts counts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import wwys
from tests.studies import make_study
from wwys.corpus.authors import Authors
from wwys.corpus.matrices import read_pairs
from wwys.tables.dates import readings
from wwys.tables.ids import as_ids

LONG = [1_100_003_000_700_000_000 + 1_234_567 * i for i in range(1, 41)]
ROUNDINGS = {
    "shown by Excel": [f"{n:.5E}" for n in LONG],
    "with a decimal comma": [f"{n:.5E}".replace(".", ",") for n in LONG],
    "in lower case": [f"{n // 10**7:.5e}" for n in LONG],
    "written out again": [f"{114_501 + i // 4}000000" for i in range(40)],
    "floats": [float(n) for n in LONG],
    "padded with zeros": [str(n // 10_000 * 10_000) for n in LONG],
}
USES = {
    "respondent": lambda f, ids: wwys.read_responses(make_study(), f.assign(respondent=ids)),
    "panel": lambda f, ids: wwys.read_responses(make_study(), f.assign(workerId=ids)),
    "cluster": lambda f, ids: wwys.read_responses(
        make_study(analysis={"clusters": "home"}), f.assign(home=ids)
    ),
    "author": lambda f, ids: Authors.read(f.assign(author_id=ids), None),
    "follower": lambda f, ids: read_pairs(f.assign(user=ids, account="a"), "follows", None, None),
    "followed": lambda f, ids: read_pairs(f.assign(user="a", account=ids), "follows", None, None),
    "post": lambda f, ids: wwys.scale("ca", posts=f.assign(author_id=ids, text="some words")),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_ids_are_refused_everywhere(frame, use, rounding):
    with pytest.raises(wwys.InputError, match=r"row 0, column .* was rounded"):
        USES[use](frame[:40], ROUNDINGS[rounding])


def test_long_ids_stay_apart(frame):
    ids = [str(10**18 + i) for i in range(40)]
    assert list(USES["respondent"](frame[:40], ids).ids) == ids
    assert USES["cluster"](frame[:40], ids).variables.home.nunique() == 40
    assert list(USES["follower"](frame[:40], ids).matrix.authors) == ids


def test_counted_words_are_spelt_as_the_words_of_posts_are():
    counts = pd.DataFrame({"Author ID": "a", "word": ["Über", "u\u0308ber", "ｕｂｅｒ"], "n": 2})
    matrix = read_pairs(counts, "words", None, None).matrix
    totals = dict(zip(matrix.items, matrix.values.toarray()[0], strict=True))
    assert totals == {"über": 4, "uber": 2}


def test_spellings_of_an_id():
    written = [" 7", "7.0", "7\u200b", "007", "1e+05", "'@name", "5e12ab", "Mu\u0308ller", None]
    ids = as_ids(pa.array(written), lambda *_: wwys.InputError())
    assert ids.to_pylist() == ["7", "7", "7", "007", "100000", "@name", "5e12ab", "Müller", ""]


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_repeats_are_found_outside_qualtrics(frame, study, layout):
    people = frame[:60].assign(PROLIFIC_PID=[f"p{i % 50}" for i in range(60)])
    if layout == "long":
        people = people.melt(["respondent", "context", "PROLIFIC_PID"], None, "phrase", "answer")
    found = wwys.read_responses(study, people)
    assert list(found.ids) == [str(n) for n in frame.respondent[:50]]
    assert found.exclusions.groupby("reason").n.sum().to_dict() == {"repeat id": 10}


def test_rows_that_are_clustered_by_person_are_no_repeats(frame):
    people = frame[:60].assign(participantId=np.arange(60) // 2)
    assert (
        len(wwys.read_responses(make_study(analysis={"clusters": "participantId"}), people)) == 60
    )


def test_a_labs_own_numbers_and_placeholders_are_no_panel_ids(frame, study):
    typed = ["null", "null", "0", "0", "undefined", "undefined", *map(str, range(1, 55))]
    people = frame[:60].assign(participant_id=np.arange(60) % 20, workerId=typed)
    assert len(wwys.read_responses(study, people)) == 60


def test_a_typed_panel_id_repeats_in_either_case(frame, study):
    found = wwys.read_responses(study, frame[:3].assign(**{"Prolific ID": ["5aB", "6c", "5Ab"]}))
    assert len(found) == 2 and "upper row counts as first" in found.notes[1]


def test_each_answer_of_a_long_file_may_have_its_own_time(frame, study):
    people = frame[:20].assign(workerId=np.arange(20) % 19 + 1)
    long = people.melt(["respondent", "context", "workerId"], None, "phrase", "answer")
    long["timestamp"] = pd.date_range("2025-03-01", periods=len(long), freq="min")
    assert list(wwys.read_responses(study, long).ids) == [str(n) for n in frame.respondent[:19]]


def test_clusters_that_are_equal_as_numbers_stay_apart(frame):
    found = USES["cluster"](frame[:4], ["1.1", "1.10", "007", "7"])
    assert found.variables.home.nunique() == 4


def test_a_repeaters_date_that_cannot_be_read_is_refused(frame, study):
    with pytest.raises(wwys.InputError, match=r'"30:00\.0" is no date'):
        wwys.read_responses(study, attempts(frame, ["2025-01-02 10:30"] * 3, "%M:%S.0"))


def test_afternoons_in_other_languages():
    (found,) = readings(pd.Index(["2024. 1. 13. 오후 2:00", "13/1/2024 2:00 μμ", "1705154400"]))
    assert set(found) == {pd.Timestamp("2024-01-13 14:00", tz="UTC")}


def excel_days(times):
    return ((times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).astype(str)


SPELLINGS = [
    *("%Y-%m-%d %H:%M:%S", "%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%Y %H:%M", "%d-%m-%y %H:%M"),
    *("%m/%d/%y %I:%M %p", "%Y/%m/%d %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %I:%M:%S %p"),
    *("%m/%d/%Y %I:%M\u202f%p", "%Y/%m/%d %I:%M:%S %p GMT+1", "%a %b %d %H:%M:%S +0000 %Y"),
]


def attempts(frame, starts, spelling):
    """One person's attempts, and then others'."""
    times = pd.to_datetime(starts)
    return frame[: len(starts)].assign(
        ResponseId=[f"R_{i}" for i in range(len(starts))],
        StartDate=times.strftime(spelling) if spelling else excel_days(times),
        workerId=["twice", "twice", *map(str, range(len(starts) - 2))],
    )


@pytest.mark.parametrize("spelling", [*SPELLINGS, None])
@pytest.mark.parametrize("first", ["2025-01-02 09:30", "2024-12-31 23:00"])
def test_the_first_attempt_is_kept_however_dates_are_spelt(frame, study, spelling, first):
    people = attempts(frame, ["2025-01-02 13:05", first, "2025-01-03 10:00"], spelling)
    assert list(wwys.read_responses(study, people).ids) == ["R_1", "R_2"]


def test_dates_that_could_give_either_order_are_refused(frame, study):
    people = attempts(frame, ["2025-04-03 10:00", "2025-03-04 10:00"], "%d/%m/%Y %H:%M")
    with pytest.raises(wwys.InputError, match="the day or the month first"):
        wwys.read_responses(study, people)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_times_come_back_as_they_were(spelling):
    times = pd.date_range("2024-12-25 00:10", periods=40, freq="11h", tz="UTC")
    (found,) = readings(pd.Index([*times.strftime(spelling), "", "soon"]))
    assert list(found[:40]) == list(times) and found[40:].isna().all()


@pytest.mark.parametrize(
    "text",
    [
        "20230105T101500Z",
        "2023-1-5 10:15:00+00:00",
        "2023/01/05 11:15:00 +0100",
        "Thu, 05 Jan 2023 10:15:00 GMT",
        "Thu, 05 Jan 2023 10:15:00 +0000",
        "Thursday, January 5, 2023 10:15 AM",
        "05jan2023 10:15:00",
    ],
)
def test_the_spellings_of_programs(text):
    (found,) = readings(pd.Index([text, "20230106"]))
    assert list(found) == list(pd.to_datetime(["2023-01-05 10:15", "2023-01-06 00:00"], utc=True))


def test_whether_someone_started_is_no_time(frame, study):
    people = frame[:3].assign(PROLIFIC_PID=["a", "b", "a"], started=[1, 1, 0])
    assert list(wwys.read_responses(study, people).ids) == ["1", "2"]
