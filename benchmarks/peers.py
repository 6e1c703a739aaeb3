"""Stage one beside its peers, on the reference study, in one run.

    python benchmarks/peers.py [--rscript PATH]

Needs ../shared, the Python packages numpyro and mirt, and R with mirt. Ratios are of CPU seconds.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
from timing import SHARED, call, command, measure

import wwys

HERE = Path(__file__).resolve().parent
STUDY, DATA = (str(SHARED / "data/tess" / name) for name in ("study.yaml", "responses.csv"))


def full_bayes(folder):
    peer = float(measure(sys.executable, SHARED / "peers/numpyro_wordsticks.py").output)
    print(f"NumPyro: {peer:.1f} worst ESS a CPU second", flush=True)
    out = folder / "calibration.json"
    for engine in dict.fromkeys(["embedded", wwys.stan.choose_engine()]):
        rates = []
        for seed in (1, 2, 3):
            took = command(
                "calibrate", STUDY, DATA, "--out", out, "--engine", engine, "--seed", seed
            )
            rates.append(json.loads(out.read_text())["fit"]["min_ess_bulk"] / took.cpu)
        listed = ", ".join(f"{rate:.1f}" for rate in rates)
        print(f"wwys, {engine}: {listed}; median {median(rates) / peer:.1f} times", flush=True)


def marginal(folder, rscript):
    answers = folder / "answers.csv"
    codes = pd.DataFrame(wwys.read_responses(STUDY, DATA).answers)
    codes[codes >= 0].astype("Int64").add_prefix("item").to_csv(answers, index=False)
    ours = call(
        f"from wwys import calibrate, read_responses\ndata = read_responses({STUDY!r}, {DATA!r})",
        f"calibrate({STUDY!r}, data, method='laplace')",
    ).cpu
    in_r = float(measure(rscript, HERE / "wordsticks_mirt.R", answers).output.split()[-1])
    in_python = call(
        f"import mirt, pandas\ndata = pandas.read_csv({str(answers)!r}).fillna(-1).to_numpy(int)",
        "mirt.fit_mirt(data, 'GRM', n_factors=2, n_categories=4)",
    ).cpu
    print(f"wwys laplace: {ours:.2f} CPU s")
    for name, seconds in {"R mirt": in_r, "Python mirt": in_python}.items():
        print(f"{name}: {seconds:.1f} CPU s, {seconds / ours:.0f} times ours", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        full_bayes(Path(work))
        marginal(Path(work), options.rscript)
