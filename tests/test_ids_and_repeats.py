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
    assert dict(zip(matrix.items, matrix.values.toarray()[0], strict=True)) == {
        "über": 4,
        "uber": 2,
    }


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


def excel_days(times):
    return ((times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).astype(str)


SPELLINGS = [
    *("%Y-%m-%d %H:%M:%S", "%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%Y %H:%M", "%d-%m-%y %H:%M"),
    *("%m/%d/%y %I:%M %p", "%Y/%m/%d %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %I:%M:%S %p"),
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
