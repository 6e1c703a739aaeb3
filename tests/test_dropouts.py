"""No attrition is reported only from data that could have shown some."""

import pandas as pd
import pytest

import wwys
from tests.studies import exact_calibration, make_study, study_content, write_study
from tests.test_survey import full_study, mappings
from wwys.cli import main
from wwys.survey.qsf import payloads_of

STUDY = make_study()
KNOWN = exact_calibration(STUDY)
UNEQUAL = {"friend": 0.02, "stranger": 0.26}
CANNOT_SHOW = "cannot show how many left"


def fielded(n, study=STUDY, **options):
    return wwys.simulate(study, n, calibration=KNOWN, **options).export


def completers(export):
    return export[export.Finished != "False"]


def hours_to_record(export):
    rows = export[2:]
    return (pd.to_datetime(rows.RecordedDate) - pd.to_datetime(rows.EndDate)) / pd.Timedelta("1h")


def assert_qualified(data, study=STUDY):
    """Every account of these data says that drop-outs may be absent, and none counts zero."""
    checked = wwys.check(study, data)
    assert "The design is working" not in str(checked) and CANNOT_SHOW in str(checked)
    analysis = wwys.analyze(study, data, calibration=KNOWN)
    assert CANNOT_SHOW in str(analysis)
    assert "attrition could not be" in analysis.methods
    assert not analysis.bounds.all_recorded.any()
    for quality in (checked.quality, analysis.quality):
        totals = quality.groupby("measure").n.sum()
        assert "lost after assignment" not in totals
        assert totals.filter(regex="lost|unfinished").all()
    return analysis


def test_responses_expire_in_four_hours_and_every_ending_is_anonymous():
    qsf = wwys.build(full_study()).qsf
    (options,) = payloads_of(qsf, "SO")
    assert (options["PartialData"], options["PartialDataCloseAfter"]) == ("+4 hour", "LastActivity")
    endings = [node["Options"] for node in mappings(qsf) if node.get("EndingType") == "Advanced"]
    assert {ending.get("AnonymizeResponse") for ending in endings} == {"Yes"}


def test_a_simulated_drop_out_is_recorded_when_it_expires():
    export = fielded(500, dropout=0.2)
    hours = hours_to_record(export).groupby(export.Finished).unique().map(list)
    assert hours.to_dict() == {"False": [4], "True": [0]}
    assert len(export) == 502


def test_an_early_export_lacks_the_latest_drop_outs(tmp_path, capsys):
    whole = fielded(2000, dropout=0.2)
    early = wwys.simulate(STUDY, 2000, calibration=KNOWN, dropout=0.2, export_after=1)
    absent = whole[~whole.ResponseId.isin(early.export.ResponseId)]
    cutoff = pd.to_datetime(whole.EndDate[2:]).max() - pd.Timedelta("3h")
    assert set(absent.Finished) == {"False"} and (pd.to_datetime(absent.EndDate) > cutoff).all()
    assert list(early.truth.respondent) == list(early.export.ResponseId[2:])
    assert len(early.answers) == len(early.truth)
    assert len(fielded(2000, dropout=0.2, export_after=4)) == 2002

    out = tmp_path / "early.csv"
    command = ["simulate", str(write_study(tmp_path / "study.yaml")), "--out", str(out)]
    command += ["--n", "2000", "--dropout", "0.2", "--export-after"]
    assert main([*command, "0"]) == 0
    rows = len(pd.read_csv(out)) - 2
    assert rows < 2000 and f"{rows:,} responses" in capsys.readouterr().out
    assert main([*command, "-1"]) == 2


@pytest.mark.parametrize("n", [60, 100, 200, 400, 1000, 5000])
def test_a_one_day_study_with_unequal_attrition_does_not_pass(n):
    checked = wwys.check(STUDY, completers(fielded(n, dropout=UNEQUAL)))
    assert not checked.passed
    assert "deals the arms evenly" in checked.problems[-1]


def test_the_report_of_a_one_day_study_warns_of_the_missing():
    analysis = assert_qualified(completers(fielded(400, dropout=UNEQUAL)))
    assert analysis.bounds.empty
    assert "deals the arms evenly" in analysis.report()
    assert "lost after assignment" not in analysis.report()


def test_an_export_with_no_unfinished_response_is_qualified_but_passes():
    export = fielded(300, dropout=0)
    assert "no unfinished response" in str(assert_qualified(export))
    assert wwys.check(STUDY, export).passed


@pytest.mark.parametrize("recorded_column", [True, False])
def test_an_export_taken_before_the_latest_drop_outs_expired(recorded_column):
    """Twelve days in the field, a week to expire, and the same losses in both arms."""
    export = fielded(400, dropout=0).copy()
    rows = export.index[2:]
    start = pd.Series(pd.date_range("2025-03-01", "2025-03-13", len(rows)).floor("s"), rows)
    left = export.loc[rows].groupby("context").cumcount() % 8 == 7
    recorded = start.mask(left, start + pd.Timedelta("7D"))
    export.loc[rows, "StartDate"] = export.loc[rows, "EndDate"] = start.astype(str)
    export.loc[rows, "RecordedDate"] = recorded.astype(str)
    export.loc[rows[left], "Finished"] = "False"
    export.loc[rows[left], export.filter(like="say_").columns] = ""
    if not recorded_column:
        export = export.drop(columns="RecordedDate")
    assert "The design is working" in str(wwys.check(STUDY, export))

    analysis = assert_qualified(export.drop(rows[recorded > start.max()]))
    assert "began too late" in str(analysis)
    assert "there may be more" in analysis.tables["bounds"].caption


def test_a_file_of_completers_is_qualified(frame):
    assert "only those who stayed" in str(assert_qualified(frame))
    frame.loc[:9, list(STUDY.phrases.all)] = None
    analysis = wwys.analyze(STUDY, frame, calibration=KNOWN)
    assert CANNOT_SHOW not in str(analysis)
    assert analysis.quality.query("measure == 'lost after assignment'").n.sum() == 10


def test_a_context_known_only_from_the_matrix_is_qualified(frame):
    left = frame.index < 20
    columns = {"ResponseId": ["Response ID", "_recordId", *(f"R_{i}" for i in frame.index)]}
    columns["Finished"] = ["Finished", "finished", *(~left).astype(str)]
    for number, context in enumerate(STUDY.contexts, start=1):
        for row, phrase in enumerate(STUDY.phrases.all, start=1):
            answers = frame[phrase].where((frame.context == context) & ~left, "")
            header = [f"With a {context}? - {phrase}", f"QID{number}_{row}"]
            columns[f"Q{number}_{row}"] = [*header, *answers]
    export = pd.DataFrame(columns)
    export.loc[1] = '{"ImportId":"' + export.loc[1] + '"}'
    matrices = {"QID1": "friend", "QID2": "stranger"}
    assert_qualified(export, wwys.load_study(study_content(data={"matrices": matrices})))


@pytest.mark.parametrize("n", [300, 1000, 5000])
@pytest.mark.parametrize("stratified", [False, True])
def test_a_complete_export_needs_no_qualification(n, stratified):
    study = full_study() if stratified else STUDY
    export = wwys.simulate(study, n, dropout=0.1).export
    assert str(wwys.check(study, export)).startswith("The design is working")
