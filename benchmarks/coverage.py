"""Bias and 95% coverage of both estimators, by form length and source of the calibration.

    python benchmarks/coverage.py [--runs 2000] [--people 1500] [--phrases 11 20] [--workers N]

Each run is a three-arm study, with phrases from the bank. One arm lowers outspokenness by 1; the
other also moves lexical ideology right by 1. A separate calibration is fitted afresh in each run,
to other people, two thirds as many.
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
from wwys.study.analysis import TRAITS

EFFECTS = {"control": (0, 0), "quieter": (0, -1), "both": (1, -1)}
bank = wwys.load_calibration(BANK)


def one_run(people, lengths, seed):
    rng, tables = np.random.default_rng([2, seed]), []
    for length in lengths:
        # The six phrases that everyone in the bank's study saw, then both ends of its pool.
        rows = [*range(6), *(6 + i // 2 if i % 2 else 39 - i // 2 for i in range(length - 6))]
        phrases = {"fixed": [bank.names[j] for j in rows], "right_anchor": "America first"}
        contexts = {name: name for name in EFFECTS}
        study = wwys.load_study(
            {"scale": bank.scale, "phrases": phrases, "contexts": contexts, "control": "control"}
        )
        truth = Truth(bank.parameters[rows], bank.outspokenness_sd, np.array([*EFFECTS.values()]))
        sample = draw_responses(study, truth, people, rng)
        in_control = np.zeros(2 * people // 3, dtype=int)
        others = draw_responses(study, truth, len(in_control), rng, arms=in_control)
        for source, data in {"own": sample, "separate": others}.items():
            fitted = wwys.calibrate(study, data, method="laplace")
            table = estimate_tables(study, sample, fitted)["effects"]
            tables.append(table.assign(phrases=length, calibration=source))
    return pd.concat(tables)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--people", type=int, default=1500)
    parser.add_argument("--phrases", type=int, nargs="+", default=[11, 20])
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    job = partial(one_run, options.people, options.phrases)
    runs = pd.concat(replicate(job, range(options.runs), "Simulating", options.workers))
    runs["truth"] = [
        EFFECTS[c][TRAITS.index(t)] for c, t in zip(runs.context, runs.trait, strict=True)
    ]
    runs["covered"] = 100.0 * runs.truth.between(runs.conf_low, runs.conf_high)
    cells = runs.groupby(["phrases", "calibration", "context", "trait", "truth", "estimator"])
    table = cells[["estimate", "covered"]].agg(["mean", "sem"]).unstack("estimator")
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
