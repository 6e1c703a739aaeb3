"""The bank, form selection, power, pilots and plans."""

import numpy as np
import pandas as pd
import pytest
import yaml

import wwys
from tests.studies import study_content, write_study
from wwys.cli import main
from wwys.numerics.scoring import score_respondents
from wwys.numerics.wordsticks import draw_answers

BANK = wwys.load_calibration("us-2023")


def from_bank(**changes):
    phrases = {
        "fixed": BANK.names[:6],
        "pool": BANK.names[6::2],
        "sample": 6,
        "right_anchor": "America first",
    }
    return {
        "scale": BANK.scale,
        "phrases": phrases,
        "contexts": ["friend", "stranger"],
        "control": "friend",
        "calibration": "us-2023",
    } | changes


def test_the_bank_is_our_calibration_of_the_reference_study(tess_analysis):
    np.testing.assert_allclose(BANK.parameters, tess_analysis.calibration.parameters, atol=0.06)


def test_a_chosen_form_beats_random_ones():
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(2000, 2)) * [1, BANK.outspokenness_sd]
    answers = draw_answers(BANK.parameters, traits, rng)

    def reliability(rows):
        mean = score_respondents(
            answers[:, rows], BANK.parameters[rows], BANK.outspokenness_sd
        ).mean
        return np.mean([np.corrcoef(mean[:, t], traits[:, t])[0, 1] ** 2 for t in (0, 1)])

    form = wwys.choose_form(length=12)
    chosen = reliability([BANK.names.index(name) for name in form.phrases.phrase])
    assert np.mean([chosen > reliability(rng.permutation(40)[:12]) for _ in range(200)]) >= 0.95
    assert (
        form.reliability.mean() == pytest.approx(chosen, abs=0.02)
        and (form.phrases.slant > 0).sum() == 6
    )


def test_forms_respect_constraints(tmp_path):
    form = wwys.choose_form(
        length=10,
        fixed=4,
        pool=12,
        must=["Empathy"],
        topics=["elections", "abortion"],
        out=tmp_path,
    )
    phrases = wwys.load_study(tmp_path / "form.yaml").phrases
    assert (len(phrases.fixed), len(phrases.pool), phrases.sample) == (
        4,
        12,
        6,
    ) and "empathy" in phrases.fixed
    assert {"elections", "abortion"} <= set(form.phrases.topic)
    assert list((form.phrases.slant > 0).groupby(form.phrases.role).mean()) == [0.5, 0.5]
    with pytest.raises(wwys.InputError, match="No form of this size"):
        wwys.choose_form(length=4, must=["equity", "empathy", "privilege"])


def test_a_lopsided_list_is_named():
    phrases = {
        "fixed": ["patriot", "MAGA", "thug", "voter fraud", "equity"],
        "right_anchor": "MAGA",
    }
    assert "lopsided" in str(wwys.build(from_bank(phrases=phrases))) and "lopsided" not in str(
        wwys.build(from_bank())
    )


def test_power_agrees_with_simulate_and_analyze():
    study, effects = from_bank(survey={"consent": False}), {"outspokenness": -0.5}
    (row,) = wwys.power(study, 200, effects, replications=300).table.itertuples()
    found = []
    for seed in range(40):
        export = wwys.simulate(study, 200, effects=effects, dropout=0, skip=0, seed=seed).export
        found.append(wwys.analyze(study, export).effects.iloc[1])
    found = pd.DataFrame(found)
    assert abs((found.p_value < 0.05).mean() - row.power) < 3 * np.sqrt(0.25 / 40 + row.mc_error**2)
    assert found.std_error.mean() == pytest.approx(row.std_error, rel=0.04)
    assert row.n_needed == pytest.approx(200 * (2.8 * row.std_error / 0.5) ** 2, rel=0.01)


def test_power_of_every_kind_of_test(tmp_path):
    effects = [
        "lexical_ideology@camp=left=0.6",
        "lexical_ideology@camp=right=0",
        "outspokenness_spread=1.6",
        "outspokenness=0",
    ]
    table = wwys.power(
        from_bank(), 500, effects, phrase_tests=True, replications=12, out=tmp_path / "p.csv"
    ).table
    assert list(table.test) == ["effect", "effect", "spread", "effect", "difference", "phrases"]
    assert (
        list(table.power[:5] > 0.5) == [True, False, True, False, True] and 0 < table.power[5] < 1
    )
    assert (tmp_path / "p.png").exists()


def test_more_phrases_and_covariates_give_precision():
    plain = wwys.power(
        from_bank(), 300, ["lexical_ideology=0.2"], lengths=[4, 20], replications=8
    ).table
    asked = from_bank(survey={"questions": ["ideology"]}, analysis={"covariates": ["ideology"]})
    adjusted = wwys.power(
        asked, 300, ["lexical_ideology=0.2", "lexical_ideology=0.4"], lengths=[20], replications=8
    ).table
    assert plain.std_error[0] > 1.1 * plain.std_error[1] > 1.25 * adjusted.std_error[0] and list(
        adjusted.effect
    ) == [0.2, 0.4]


def test_a_pilot_of_the_advised_size_gives_the_precision():
    study = from_bank()
    study["phrases"] |= {
        "fixed": [*BANK.names[:6], "woke"],
        "assume": {"woke": {"slant": 1.5, "thresholds": [-1, 0, 1]}},
    }
    n = wwys.size_pilot(study, precision=0.1).n
    export = wwys.simulate(study, n, dropout=0).export
    assert wwys.calibrate(study, export, extend=BANK, method="laplace").phrases.slant_sd.iloc[
        -1
    ] == pytest.approx(0.1, rel=0.2)


def test_the_report_lists_departures_from_the_plan(tmp_path, monkeypatch, frame):
    monkeypatch.chdir(tmp_path)
    analysis = {
        "hypotheses": [{"trait": "outspokenness", "expect": "lower"}],
        "covariates": ["age"],
    }
    write_study(tmp_path / "study.yaml", analysis=analysis, plan="plan.md")
    line = ["plan", "study.yaml", "--n", "400", "--out", "plan.md"]
    assert main(line) == 0 and main([*line, "--n", "500"]) == 2
    assert (
        "outspokenness in stranger is lower than that in friend"
        in (tmp_path / "plan.md").read_text()
    )
    frame["age"] = np.arange(400) % 50
    assert wwys.analyze("study.yaml", frame, method="laplace").departures.empty
    write_study(
        tmp_path / "study.yaml",
        analysis=analysis | {"covariates": [], "drop": "straight_liners"},
        plan="plan.md",
    )
    changed = wwys.analyze("study.yaml", frame[:300], method="laplace")
    assert list(changed.departures.key) == ["analysis.covariates", "analysis.drop", "respondents"]
    assert "Departures from the analysis plan" in changed.report()


@pytest.mark.parametrize("flow", [False, True, None])
@pytest.mark.parametrize("fixed", [False, True])
def test_adding_phrases_to_any_layout(tmp_path, flow, fixed):
    (path := tmp_path / "s.yaml").write_text(
        yaml.safe_dump(study_content(), default_flow_style=flow) + "# mine\n", newline="\r\n"
    )
    assert wwys.add_phrases(path, ["a, b]", "LEFT 2", "null"], fixed=fixed) == ["a, b]", "null"]
    assert wwys.load_study(path).phrases.all[-2:] == (
        "a, b]",
        "null",
    ) and path.read_bytes().endswith(b"# mine\r\n")
