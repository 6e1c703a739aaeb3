"""Exclusions, flags, privacy and ``check``."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wwys
from tests.studies import SCALE
from tests.test_survey import full_study
from wwys.cli import main

STUDY = full_study()


def changed(**analysis):
    return wwys.load_study(STUDY.model_dump() | {"analysis": analysis})


@pytest.fixture(scope="module")
def _export():
    return wwys.simulate(STUDY, 1200, dropout={"online": 0.3}, seed=4).export


@pytest.fixture
def export(_export):
    return _export.copy()


def respondents(export):
    """Rows that count under the default rules."""
    ids = wwys.read_responses(changed(), export).ids
    return export.index[export.ResponseId.isin(ids)]


def test_every_row_is_accounted_for_and_nothing_personal_gets_out(export, tmp_path):
    secrets = {
        "IPAddress": "192.0.2.7",
        "RecipientEmail": "a@example.org",
        "LocationLatitude": "40.3573",
    }
    for column, secret in secrets.items():
        export.loc[2:, column] = secret
    analysis = wwys.analyze(STUDY, export, method="laplace", out=tmp_path)
    assert analysis.exclusions.n.sum() + analysis.arm_sizes.sum() == 1200
    assert set(analysis.exclusions.reason) == {
        *("preview", "spam", "refused consent", "screened out", "repeat id", "answered no phrase"),
        *("dropped: failed a check", "effects only: not eligible, so not randomized"),
    }
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    written += [
        str(x).encode()
        for x in (analysis, wwys.check(STUDY, export), wwys.inspect(export).to_json())
    ]
    for secret in [*secrets.values(), "panelist", "with typed"]:
        assert export.stack().str.contains(secret).any()
        assert not any(secret.encode() in content for content in written)

    lost = analysis.quality.query("measure == 'lost after assignment'")
    expected = stats.chi2_contingency([lost.n, lost.total - lost.n], correction=False).pvalue
    assert lost.p_value.iloc[0] == pytest.approx(expected, abs=2e-4) and expected < 1e-6
    assert any("lost different shares" in note for note in analysis.notes)
    unknown = analysis.unknown_phrases
    assert unknown.n.sum() / unknown.total.sum() == pytest.approx(0.03, abs=0.01)


def test_the_first_attempt_to_reach_the_experiment_counts(export):
    first, second, third = respondents(export)[[5, 9, 20]]
    refusal = export.index[export.wwys_exit == "no_consent"][0]
    export.loc[[refusal, first, second, third], "PROLIFIC_PID"] = "same"
    export.loc[second, "StartDate"] = "2020-01-01 00:00:00"
    assert set(respondents(export)) & {first, second, third} == {second}
    export.loc[2:, "PROLIFIC_PID"] = "{{%PROLIFIC_PID%}}"
    assert {first, second, third} <= set(respondents(export))


def test_flags_drop_nobody_until_the_study_file_says_so(export):
    quick, flat, unfinished = rows = respondents(export)[:3]
    export.loc[quick, "Duration (in seconds)"] = "3"
    said = export.filter(regex="^say_").loc[flat]
    export.loc[flat, said.index[said != ""]] = SCALE[1]
    export.loc[unfinished, "Finished"] = "False"
    flags = wwys.read_responses(changed(), export).flags
    assert flags.speeder[0] and flags["straight-liner"][1] and flags.unfinished[2]
    assert 0.02 < flags["failed a check"].mean() < 0.07
    strict = wwys.read_responses(
        changed(drop=["speeders", "Straight-liners", "unfinished"]), export
    )
    assert not set(export.ResponseId[rows]) & set(strict.ids)
    assert "after assignment (speeder, straight-liner, unfinished)" in strict.notes[0]
    assert not wwys.read_responses(changed(drop="failed_checks"), export).notes


def test_consent_and_checks_in_a_survey_built_by_hand(frame, study):
    frame.insert(1, "agree", ["No"] + ["Yes"] * 399)
    frame["colour"] = ["Blue"] * 398 + ["Red", ""]
    data = {"consent": {"agree": "yes"}, "checks": {"colour": "blue"}}
    found = wwys.read_responses(
        study.model_dump() | {"data": data, "analysis": {"drop": "failed_checks"}}, frame
    )
    assert list(found.exclusions.reason) == ["refused consent", "dropped: failed a check"]
    assert len(found) == 398 and "after assignment" in found.notes[0]


@pytest.mark.parametrize("n", [25, 200, 5000])
@pytest.mark.parametrize("layout", ["matrix", "single"])
def test_a_working_design_passes(layout, n):
    study = full_study(layout)
    assert wwys.check(study, wwys.simulate(study, n, skip=0.05).export).problems == ()


def test_check_reads_test_responses_but_analyze_does_not(export):
    export.loc[2:, "Status"] = "Survey Test"
    assert wwys.check(STUDY, export).passed and "test responses were used" in str(
        wwys.check(STUDY, export)
    )
    with pytest.raises(wwys.InputError, match="use wwys check"):
        wwys.read_responses(STUDY, export)


def test_check_does_not_depend_on_what_was_said(export):
    before = str(wwys.check(STUDY, export))
    online = export.context == "online"
    export[online] = export[online].replace({SCALE[0]: SCALE[2], SCALE[2]: SCALE[0]})
    assert str(wwys.check(STUDY, export)) == before


def put(export, rows, column, value):
    export.loc[rows & (export.index > 1), column] = value
    return export


FAULTS = {
    "not balanced": lambda e: e[(e.context != "online") | (e.index % 2 == 0)],
    "no context recorded": lambda e: put(e, e.index < 99, "context", ""),
    'fixed phrases "human rights"': lambda e: put(e, e.index > 0, "say_human_rights", ""),
    'fixed phrases "human rights".* in online': lambda e: put(
        e, e.context == "online", "say_human_rights", ""
    ),
    'not drawn for them: "patriot"': lambda e: put(
        e, e.say_human_rights != "", "say_patriot", SCALE[0]
    ),
    '"patriot" went unanswered': lambda e: put(e, e.index > 0, "say_patriot", ""),
    "exactly 6": lambda e: put(e, e.index < 50, "show_maga", ""),
    "more than 6": lambda e: put(
        e.filter(regex="^(?!show_)"), e.context != "", ["say_maga", "say_thug"], SCALE[0]
    ),
    "not eligible": lambda e: put(e, e.posts == "No", "context", "online"),
    "wording other than": lambda e: put(e, e.context == "most_liberal", "wwys_wording", "with "),
}


@pytest.mark.parametrize("message", FAULTS)
def test_check_names_what_is_wrong(export, message):
    assert (
        pd.Series(wwys.check(STUDY, FAULTS[message](export)).problems, dtype=str)
        .str.contains(message)
        .any()
    )


def test_simulate_and_check_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wwys.init(".")
    line = (
        "simulate study.yaml --n 3000 --out e.csv --effect outspokenness=-1 --dropout stranger=0.2"
    )
    assert main(line.split()) == 0 and main(["check", "study.yaml", "e.csv"]) == 0
    export = pd.read_csv("e.csv", dtype=str)
    assert (export.Finished[export.context == "stranger"] == "False").mean() == pytest.approx(
        0.2, abs=0.04
    )
    effects = wwys.analyze("study.yaml", export, method="laplace").effects.query(
        "estimator == 'latent'"
    )
    assert (np.abs(effects.estimate - [0, -1]) < 3 * effects.std_error).all()
    export[export.context != "friend"].to_csv("e.csv", index=False)
    assert main(["check", "study.yaml", "e.csv"]) == 1
    assert main([*line.split(), "--effect", "boss:outspokenness=1"]) == 2


def test_eligibility_survives_the_loss_of_its_column(export):
    whole, tidied = (
        wwys.read_responses(STUDY, e) for e in (export, export.drop(columns="wwys_randomized"))
    )
    assert list(tidied.randomized) == list(whole.randomized) and not whole.randomized.all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"analysis": {"keep": {"Finished": "True"}}}, "use analysis.drop"),
        ({"analysis": {"covariates": "wwys_time_Page Submit"}}, "after the context"),
        ({"data": {"keep": {"Finished": "True"}}}, "use analysis.drop"),
        ({"data": {"checks": {"atention": "Rarely"}}}, 'Did you mean "attention"'),
    ],
)
def test_rules_that_would_mislead_are_refused(export, change, message):
    with pytest.raises(wwys.InputError, match=message):
        wwys.read_responses(STUDY.model_dump() | change, export)
