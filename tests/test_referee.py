"""Subgroups, polarization, inference, model checks and validation, against known truth."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.multivariate.pca import PCA

import wwys
from tests.studies import SIGMA, effect, exact_calibration, make_study, simulate, true_phrases
from wwys.numerics.permutation import randomization_p
from wwys.simulation.trials import estimate_tables

IDEOLOGY, OUTSPOKENNESS = "lexical_ideology", "outspokenness"


def run(n=2000, move=None, seed=1, phrases=12, arms=None, edit=None, **analysis):
    """``move`` gives what the treated arm adds to each person's traits."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, 2)) * [1, SIGMA]
    people = pd.DataFrame(
        {"said": 0.8 * traits[:, 0] + 0.6 * rng.normal(size=n), "age": rng.normal(45, 10, n)}
    )
    people["camp"], people["region"] = (
        np.where(people.said < 0, "left", "right"),
        rng.choice(list("NSW"), n),
    )
    people[["alpha", "beta"]] = traits
    arms = rng.permutation(n) % 2 if arms is None else arms(people, rng)
    traits = traits + (
        0 if move is None else np.column_stack(np.broadcast_arrays(*move(people))) * arms[:, None]
    )
    study = make_study(phrases, analysis=analysis)
    frame = (
        simulate(study, n, seed=seed + 1, traits=traits, arms=arms, variables=people)
        .to_frame()
        .astype(object)
    )
    return wwys.analyze(
        study, edit(frame, rng) if edit else frame, calibration=exact_calibration(study)
    )


def near(row, truth):
    return abs(row.estimate - truth) < 3 * row.std_error


@pytest.fixture(scope="module")
def apart():
    """Camps move apart by 0.4 each, and older people hold back more."""
    return run(
        move=lambda p: (0.4 * np.sign(p.said), -0.05 * (p.age - 35)),
        covariates=["said", "camp"],
        by=["camp", "region"],
        moderators="age",
        hypotheses=[
            {"trait": OUTSPOKENNESS, "expect": "lower"},
            {"trait": OUTSPOKENNESS, "expect": "higher"},
            {"trait": IDEOLOGY, "of": "spread", "expect": "higher"},
            {"trait": IDEOLOGY, "expect": "equivalent"},
            {"trait": IDEOLOGY, "subgroup": "Camp = left", "expect": "lower"},
        ],
        validation={"measures": ["said"], "predictors": ["beta", "camp"]},
    )


def test_subgroups_and_moderators(apart):
    for subgroup, truth in {"camp=left": -0.4, "camp=right": 0.4}.items():
        assert near(effect(apart, IDEOLOGY, subgroup=subgroup), truth)
    rows = apart.interactions.query("estimator == 'latent'").set_index(
        ["trait", "moderator", "comparison"]
    )
    assert near(rows.loc[IDEOLOGY, "camp", "right minus left"], 0.8)
    assert near(rows.loc[OUTSPOKENNESS, "age", "for each s.d."], -0.5)
    assert rows.loc[IDEOLOGY, "region", "any difference"].p_value > 0.01


def test_camps_that_move_apart_are_detected_with_covariates_listed(apart):
    row = effect(apart, IDEOLOGY, table="spread")
    assert row.p_value < 1e-4 and near(row, np.sqrt(1 + 0.16 + 2 * 0.4 * 0.8 * np.sqrt(2 / np.pi)))
    assert "widened (polarization)" in str(apart)


def test_hypotheses(apart):
    table, row = apart.hypotheses, effect(apart, OUTSPOKENNESS)
    assert list(table.supported) == [True, False, True, True, True]
    assert table.p_value[0] == pytest.approx(row.p_value / 2)
    assert table.p_holm.min() == pytest.approx(5 * table.p_value.min())
    null = effect(apart, IDEOLOGY)
    assert null.p_equivalence == pytest.approx(
        stats.t.sf((0.2 * null.trait_sd - abs(null.estimate)) / null.std_error, null.df)
    )


def test_plausible_values_give_the_latent_effect(apart):
    means = (
        apart.plausible_values.filter(regex="^outspokenness|context")
        .groupby("context")
        .mean()
        .mean(axis=1)
    )
    assert means["stranger"] - means["friend"] == pytest.approx(
        effect(apart, OUTSPOKENNESS).estimate, abs=0.04
    )


def test_self_censorship_does_not_pass_for_moderation():
    study, rejections = make_study(analysis={"by": "camp"}), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        traits = rng.normal(size=(1500, 2)) * [1, SIGMA]
        camp = pd.DataFrame(
            {"camp": pd.Categorical(np.where(traits[:, 0] + rng.normal(size=1500) < 0, "l", "r"))}
        )
        sample = simulate(
            study, 1500, [(0, 0), (0, -1.5)], seed + 99, traits=traits, variables=camp
        )
        tables = estimate_tables(study, sample, exact_calibration(study), ["spread"])
        rows = pd.concat(
            [
                tables["spread"].query("subgroup == 'all'"),
                tables["effects"].query("subgroup != 'all'"),
            ]
        )
        rejections.append(rows.query("trait == @IDEOLOGY"))
    rates = (
        pd.concat(rejections).eval("p_value < 0.05").groupby(pd.concat(rejections).estimator).mean()
    )
    assert rates["latent"] <= 0.11 < 0.18 <= rates["two_step"]  # 0.11 is 3 s.e. over 5%


def test_a_skewed_trait_that_only_shifts_keeps_its_spread():
    study, rng = make_study(phrases=12), np.random.default_rng(0)
    traits = (rng.gamma(2, size=(30_000, 2)) - 2) / np.sqrt(2) * [1, SIGMA]
    sample = simulate(study, 30_000, [(0, 0), (0, -1.5)], traits=traits)
    table = estimate_tables(study, sample, exact_calibration(study), ["spread"], two_step=False)[
        "spread"
    ]
    assert_allclose(table.estimate, 1, atol=0.04)


def test_the_variance_tests_of_the_reference_study(tess, tess_analysis):
    study = yaml.safe_load((tess / "study.yaml").read_text())
    study["analysis"] |= {"compare": "poster", "weights": None}
    found = wwys.analyze(study, tess / "responses.csv", calibration=tess_analysis.calibration)
    ratios = (
        found.spread.query("estimator == 'two_step' and trait == @IDEOLOGY")
        .set_index("context")
        .variance_ratio
    )
    assert_allclose(ratios[["poster=1", "platform"]], [1.58, 0.94], atol=0.02)
    study["analysis"] |= {"covariates": [], "weights": "weight"}
    weighted = effect(
        wwys.analyze(study, tess / "responses.csv", calibration=tess_analysis.calibration),
        OUTSPOKENNESS,
        "two_step",
    )
    assert_allclose([weighted.estimate, weighted.std_error], [-0.2627, 0.0915], atol=0.01)


@pytest.mark.parametrize("block", ["camp", "small"])
def test_blocks_remove_confounding_by_unequal_assignment(block):
    def arms(people, rng):
        people["small"] = people.said.rank().astype(int) // 6
        return (rng.random(len(people)) < np.where(people.said < 0, 0.2, 0.8)).astype(int)

    naive, blocked = run(arms=arms, covariates="region", by="camp"), run(arms=arms, blocks=block)
    assert not near(effect(naive, IDEOLOGY), 0) and "The arms differ on" in naive.notes[0]
    assert near(effect(blocked, IDEOLOGY), 0) and near(effect(blocked, IDEOLOGY, table="spread"), 1)
    assert effect(blocked, IDEOLOGY, "two_step").p_randomization > 0.01
    assert (blocked.phrase_effects.p_adjusted > 0.05).all() and (
        naive.phrase_effects.p_adjusted < 0.05
    ).any()


def test_randomization_equals_the_exact_test():
    y, treated = np.array([3.1, 0.2, 2.2, 1.9, 0.4, -1, 0.8, 0.1]), np.arange(8) % 4 < 2

    def welch(chosen):
        a, b = y[chosen], np.delete(y, chosen)
        return abs(a.mean() - b.mean()) / np.sqrt(a.var() / 4 + b.var() / 4)

    every = [
        welch([*a, *b]) for a in combinations(range(4), 2) for b in combinations(range(4, 8), 2)
    ]
    exact = np.mean(np.array(every) >= welch(np.flatnonzero(treated)) - 1e-12)
    found = randomization_p(
        y[:, None], np.ones(8), treated, np.arange(8) // 4, 20_000, np.random.default_rng(0)
    )
    assert found[0] == pytest.approx(exact, abs=0.012)


def test_any_contrast(calibration):
    study = make_study(
        contexts={name: name for name in ("friend", "a", "b")}, analysis={"contrasts": "all"}
    )
    found = wwys.analyze(study, simulate(study, 600), calibration=calibration)
    a, b, between = (
        effect(found, IDEOLOGY, context=c, control=k)
        for c, k in [("a", "friend"), ("b", "friend"), ("b", "a")]
    )
    assert between.estimate == pytest.approx(b.estimate - a.estimate)
    assert "b against a" in found.tables["effects"].to_markdown()


def test_bounds_hold_the_truth_when_the_quiet_leave():
    def leave(frame, rng):
        frame.iloc[np.flatnonzero((frame.context == "stranger") & (frame.beta < -1.5)), -12:] = None
        return frame

    found = run(4000, edit=leave)
    bounds = found.bounds.set_index("trait").loc[OUTSPOKENNESS]
    assert effect(found, OUTSPOKENNESS).conf_low > 0.2 and bounds.trimmed == pytest.approx(
        0.16, abs=0.02
    )
    assert bounds.conf_low < 0 and bounds.low == pytest.approx(0, abs=0.15) and bounds.high > 0.7


def test_checks_of_a_sound_study_are_calibrated(apart):
    assert (apart.differential.p_value < 0.05).mean() < 0.15 and (
        apart.phrase_fit.p_adjusted > 0.05
    ).all()
    assert 0.7 < (apart.differential.estimate / apart.differential.std_error).std() < 1.3
    assert (apart.person_fit.p_value < 0.05).mean() == pytest.approx(0.05, abs=0.025)
    assert apart.predictive.eval("low <= observed <= high").mean() > 0.9


def test_planted_faults_are_found():
    def spoil(frame, rng):
        study, treated = make_study(12), (frame.context == "stranger").to_numpy()
        traits = frame[["alpha", "beta"]].to_numpy(float) + np.outer(treated, [0, -1])
        harder = true_phrases(study) + np.outer(np.arange(12) == 2, [0, 1.2, 1.2])
        other = simulate(study, len(frame), seed=7, phrases=harder, traits=traits).to_frame()
        frame.loc[treated, "right 3"] = other["right 3"][treated]
        frame["left 8"] = rng.permutation(frame["left 8"])
        frame.iloc[:20, -12:] = np.tile(
            np.repeat(study.scale[::2], 2), (20, 3)
        )  # at odds with itself
        return frame

    found = run(move=lambda p: (0, np.full(len(p), -1)), edit=spoil)
    odd = found.differential.query("p_adjusted < 0.05").set_index("phrase")
    assert (
        odd.estimate["right 3"] == pytest.approx(-1.2, abs=0.4)
        and odd.p_value.idxmin() == "right 3"
        and len(odd) <= 3
    )
    assert found.phrase_fit.set_index("phrase").z.idxmax() == "left 8"
    assert (found.person_fit.p_value[:20] < 0.05).mean() > 0.7
    assert '"right 3"' in found.notes[0] and 'fits "left 8" poorly' in found.notes[1]
    assert found.predictive.loc[found.predictive.z.abs().idxmax(), "of"].count("left 8")


def test_effects_without_a_phrase_equal_a_fresh_run(study, frame, calibration):
    table = wwys.analyze(study, frame, calibration=calibration).robustness.query(
        "trait == @OUTSPOKENNESS"
    )
    for row in (table.iloc[0], table.iloc[-1]):
        fewer = wwys.analyze(
            study, frame.assign(**dict.fromkeys(row.without.split("; "))), calibration=calibration
        )
        assert row.estimate == pytest.approx(effect(fewer, OUTSPOKENNESS).estimate, abs=0.01)
    assert list(table.check.unique()) == ["one phrase out", "random half"]


def test_validation():
    def ask(frame, rng):
        for i in range(4):
            frame[f"issue{i}"] = (-1) ** i * frame.alpha.astype(float) + rng.normal(size=len(frame))
        return frame.assign(
            we=rng.integers(1, 5, len(frame)), side=np.sign(frame.said.astype(float)) + 2
        )

    issues = [f"issue{i}" for i in range(4)]
    found = run(
        edit=ask,
        validation={
            "issues": issues,
            "identity": "we",
            "ideology": "side",
            "measures": "said",
            "predictors": ["said", "age"],
        },
    )
    component = PCA(found.design.responses.variables[issues], ncomp=1).factors.iloc[:, 0]
    assert abs(component.corr(found.measures["issue ideology"])) == pytest.approx(1)
    rows = found.correlations.query("trait == @IDEOLOGY").set_index("measure")
    assert (
        rows.corrected["said"] == pytest.approx(0.8, abs=0.03) and rows.correlation["said"] < 0.77
    )
    assert rows.corrected["issue ideology"] == pytest.approx(1, abs=0.03)
    assert rows.correlation["signed identity strength"] > 0.3
    said = (
        found.descriptives.query("trait == @IDEOLOGY and term == 'said'")
        .set_index("estimator")
        .estimate
    )
    assert said["latent"] == pytest.approx(0.8, abs=0.05) and said["two_step"] < 0.72
    assert {"ideology", "measures", "predictors"} <= set(found.figures())


def test_files_and_their_removal_by_a_later_run(apart, frame, study, calibration, tmp_path):
    apart.save(tmp_path)
    for name in apart.figures():
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert r"said &" in (tmp_path / "tables/balance.tex").read_text(encoding="utf-8")
    assert "adjusting for said, camp" in (tmp_path / "methods.txt").read_text(encoding="utf-8")
    assert apart._repr_html_().startswith("<iframe sandbox")
    (tmp_path / "figures/mine.png").write_text("mine")
    wwys.analyze(study, frame, calibration=calibration, out=tmp_path)
    there = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    there = {name for name in there if not name.endswith(".wwys.json")}
    assert there == {
        *json.loads((tmp_path / "run.json").read_text())["files"],
        "run.json",
        "figures/mine.png",
    }


def test_tables_keep_text_as_text(calibration):
    study = make_study(contexts={"friend": "a", r"50% | <b>$x_1$ \input": "b"})
    table = wwys.analyze(study, simulate(study, 100), calibration=calibration).tables["effects"]
    assert (
        r"50\% \textbar{} \textless{}b\textgreater{}\$x\_1\$ \textbackslash{}input"
        in table.to_latex()
    )
    assert r"50% \| \<b\>\$x\_1\$ \\input" in table.to_markdown()


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"by": "lexical_ideology"}, "an estimated trait"),
        ({"by": "age"}, "analysis.groups"),
        ({"moderators": "camp"}, "not a plain number"),
        ({"weights": "said"}, "must be positive"),
        ({"clusters": "camp"}, "under 3 clusters"),
        ({"blocks": "context"}, "No block or study holds both"),
        ({"hypotheses": {"trait": IDEOLOGY, "subgroup": "camp=left"}}, "subgroups of analysis.by"),
    ],
)
def test_refusals(analysis, message):
    with pytest.raises(wwys.InputError, match=message):
        run(200, **analysis)
