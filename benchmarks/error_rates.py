"""Bias, coverage and false positives of both estimators, as the tables of docs/evidence.md.

    python benchmarks/error_rates.py [--runs 2000] [--workers N] [--only designs|censorship]

Every study has the bank's first 6 phrases and 14 of its other 34, and is scored with the true
phrase parameters. benchmarks/coverage.py adds the error of calibrating them.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import wwys
from wwys.base.parallel import replicate
from wwys.measurement.storage import BANK
from wwys.simulation.trials import estimate_tables
from wwys.simulation.truth import Truth, draw_responses

bank = wwys.load_calibration(BANK)
no_error = tuple((0.0,) * len(row) for row in bank.document.covariance)
EXACT = wwys.Calibration(bank.document.model_copy(update={"covariance": no_error}))
UNITS = np.array([1, bank.outspokenness_sd])
DESIGNS = ("normal", "skewed", "two-humped", "weights", "clusters")
TRUTH = {"quieter": (0, -1), "rightward": (0.5, 0)}


def make_study(contexts, **analysis):
    phrases = {"fixed": bank.names[:6], "pool": bank.names[6:], "sample": 14}
    return wwys.load_study(
        {"scale": bank.scale, "phrases": phrases | {"right_anchor": "America first"}}
        | {"contexts": {name: name for name in contexts}, "control": "control"}
        | {"analysis": analysis}
    )


def one_design(design, n, seed):
    rng = np.random.default_rng([4, DESIGNS.index(design), n, seed])
    traits, arms, column = rng.normal(size=(n, 2)), rng.permutation(n) % 3, {}
    if design == "skewed":
        traits = (rng.gamma(2, size=(n, 2)) - 2) / np.sqrt(2)
    elif design == "two-humped":
        traits = rng.choice([-0.85, 0.85], (n, 2)) + np.sqrt(1 - 0.85**2) * traits
    elif design == "weights":  # the outspoken are oversampled, and weighted back down
        weights = np.exp(0.7 * (odds := rng.normal(size=n)))
        traits[:, 1], column = 0.8 * traits[:, 1] - 0.6 * (odds - 0.7), {"weights": weights}
    elif design == "clusters":  # of uneven size, assigned whole, with a fifth of the variance
        count = 30 if n < 1000 else 60
        cluster = np.r_[
            np.arange(count), rng.choice(count, n - count, p=rng.dirichlet([3] * count))
        ]
        traits = np.sqrt(0.8) * traits + np.sqrt(0.2) * rng.normal(size=(count, 2))[cluster]
        arms, column = cluster % 3, {"clusters": cluster}
    study = make_study(["control", *TRUTH], **{name: name for name in column})
    truth = Truth(bank.parameters, UNITS[1], np.array([(0, 0), *TRUTH.values()]))
    people = pd.DataFrame(column, index=range(n))
    sample = draw_responses(
        study, truth, n, rng, traits=traits * UNITS, arms=arms, variables=people
    )
    table = estimate_tables(study, sample, EXACT)["effects"]
    true = np.tile(np.ravel([*TRUTH.values()]), 2)
    return np.array([table.estimate - true, (table.conf_low <= true) & (true <= table.conf_high)])


def designs(runs, workers):
    print("| n | Design | Estimator | Bias, -1 | Covered | Bias, 0.5 | Covered | False positives |")
    print("|--:|:--|:--|--:|--:|--:|--:|--:|")
    for n in (300, 2000):
        for design in DESIGNS:
            found = replicate(partial(one_design, design, n), range(runs), design, workers)
            bias, covered = np.mean(found, axis=0).reshape(2, 2, 4)
            for name, b, c in zip(("latent", "two_step"), bias, 100 * covered, strict=True):
                cells = f"{b[1]:z.3f} | {c[1]:.1f} | {b[2]:z.3f} | {c[2]:.1f}"
                print(
                    f"| {n:,} | {design} | {name} | {cells} | {100 - c[0]:.1f}, {100 - c[3]:.1f} |",
                    flush=True,
                )


def one_censorship(seed, n=1200):
    """Everyone in the treated arm is 1.5 quieter, and nobody's ideology moves."""
    rng = np.random.default_rng([5, seed])
    traits = rng.normal(size=(n, 2)) * UNITS
    said = 0.8 * traits[:, 0] + 0.6 * rng.normal(size=n)
    camp = pd.DataFrame({"camp": pd.Categorical(np.where(said < 0, "liberal", "conservative"))})
    study = make_study(["control", "quieter"], by="camp")
    truth = Truth(bank.parameters, UNITS[1], np.array([(0, 0), (0, -1.5)]))
    sample = draw_responses(study, truth, n, rng, traits=traits, variables=camp)
    tables = estimate_tables(study, sample, EXACT, ["spread", "interactions"])
    found = {}
    for name, rows in {
        "Polarization": tables["spread"].query("subgroup == 'all'"),
        "Liberals' ideology": tables["effects"].query("subgroup == 'camp=liberal'"),
        "Conservatives' ideology": tables["effects"].query("subgroup == 'camp=conservative'"),
        "The difference between them": tables["interactions"],
    }.items():
        for row in rows.query("trait == 'lexical_ideology'").itertuples():
            found[name, row.estimator] = row.p_value < 0.05
    return found


def one_phrase_test(seed, n=600):
    """The first 10 phrases get 0.7 harder to say. The share of discoveries that are false."""
    from wwys.effects.design import make_design
    from wwys.effects.phrases import phrase_effects

    rng, study = np.random.default_rng([6, seed]), make_study(["control", "treated"])
    harder = bank.parameters + np.outer(np.arange(40) < 10, [0, 0.7, 0.7, 0.7])
    sample, other = (
        draw_responses(study, Truth(p, UNITS[1], np.zeros((2, 2))), n, rng)
        for p in (bank.parameters, harder)
    )
    sample.answers[sample.context == "treated"] = other.answers[sample.context == "treated"]
    passed = phrase_effects(make_design([(study, sample)])).p_adjusted.to_numpy() < 0.05
    return passed[10:].sum() / max(1, passed.sum())


def censorship(runs, workers):
    rates = 100 * pd.DataFrame(replicate(one_censorship, range(runs), "censorship", workers)).mean()
    print("\n| Rejects at 5% | latent | two_step |\n|:--|--:|--:|")
    for name in dict.fromkeys(name for name, _ in rates.index):
        print(
            f"| {name} | {rates[name, 'latent']:.1f} | {rates[name, 'two_step']:.1f} |", flush=True
        )
    false = pd.Series(replicate(one_phrase_test, range(runs), "phrases", workers))
    print(f"\nFalse discovery rate of the phrase tests: {false.mean():.1%} ({false.sem():.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--only", choices=["designs", "censorship"])
    options = parser.parse_args()
    for part in (designs, censorship):
        if options.only in (None, part.__name__):
            part(options.runs, options.workers)
