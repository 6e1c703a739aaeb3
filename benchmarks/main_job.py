"""The main job on the reference study, and scoring, reading and power at size.

python benchmarks/main_job.py
"""

import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from timing import SHARED, command

import wwys

STUDY, DATA = (SHARED / "data/tess" / name for name in ("study.yaml", "responses.csv"))


def write_inputs():
    study = yaml.safe_load(STUDY.read_text())
    Path("camps.yaml").write_text(
        yaml.safe_dump(study | {"analysis": study["analysis"] | {"by": ["camp"]}}, sort_keys=False)
    )
    del study["data"], study["analysis"]
    Path("own.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    wwys.simulate("own.yaml", 100_000, out="export.csv", calibration="bank")
    people = pd.read_csv(DATA).sample(1_000_000, replace=True, random_state=0)
    people.assign(respondent=np.arange(len(people))).to_csv("million.csv", index=False)


FIXED = ("--calibration", "stan/calibration.json")
JOBS = {
    "`analyze`, embedded Stan": ("analyze", STUDY, DATA, "--engine", "embedded", "--out", "stan"),
    "`analyze --method laplace`": ("analyze", STUDY, DATA, "--method", "laplace", "--out", "fast"),
    "`analyze` by camp, after calibration": ("analyze", "camps.yaml", DATA, *FIXED, "--out", "by"),
    "`score`, 1,000,000 respondents": ("score", STUDY, "million.csv", *FIXED, "--out", "s.csv"),
    "`inspect`, an export of 100,000": ("inspect", "export.csv"),
    "`power`, 1,000 runs at n = 1,000": (
        *("power", "own.yaml", "--n", 1000, "--effect", "outspokenness=-0.3"),
        *(*FIXED, "--out", "p.csv"),
    ),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, chdir(work):
        write_inputs()
        print("| Command | Seconds | MB |\n|:--|--:|--:|")
        for name, arguments in JOBS.items():
            took = command(*arguments)
            print(f"| {name} | {took.elapsed:.1f} | {took.megabytes:.0f} |", flush=True)
