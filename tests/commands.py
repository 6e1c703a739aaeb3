"""A quick run of every command that writes, on small inputs in the folder ``../in``."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tests.corpora import make_corpus
from tests.studies import make_study, simulate, write_study
from wwys.cli import main

STUDY, DATA = "../in/study.yaml", "../in/data.csv"
CORPUS = "--posts ../in/posts.csv --authors ../in/authors.csv"


@dataclass(frozen=True)
class Command:
    line: str
    work: str | None = None  #: the function that begins its slow part, if it has one


COMMANDS = {
    "demo": Command("demo --out results --method laplace", "wwys.workflow.demo.build"),
    "init": Command("init init --templates"),
    "discover": Command(
        f"discover {CORPUS} --penalty 0.001 --out candidates.csv",
        "wwys.planning.discovery.open_corpus",
    ),
    "form": Command("form --length 6 --out form", "wwys.planning.form.true_phrases"),
    "power": Command(
        f"power {STUDY} --n 200 --effect outspokenness=-1 --replications 2 --out power.csv "
        "--calibration ../in/phrases.json",
        "wwys.planning.power.true_phrases",
    ),
    "plan": Command(f"plan {STUDY} --out plan.md"),
    "build": Command(f"build {STUDY} --out survey"),
    "simulate": Command(
        f"simulate {STUDY} --n 30 --calibration ../in/phrases.json --out simulated.csv",
        "wwys.simulation.fielding.true_phrases",
    ),
    "calibrate": Command(
        f"calibrate {STUDY} {DATA} --method laplace --out phrases.json",
        "wwys.measurement.stage_one.read_responses",
    ),
    "score": Command(
        f"score {STUDY} {DATA} --calibration ../in/phrases.json --out scores.csv",
        "wwys.measurement.stage_two.read_responses",
    ),
    "analyze": Command(
        f"analyze {STUDY} {DATA} --method laplace --out results",
        "wwys.workflow.analysis.read_responses",
    ),
    "scale": Command(
        "scale ca --follows ../in/follows.csv --as-published --out ca.csv --items-out items.csv "
        "--fit-out fit.json",
        "wwys.scaling.running.opened",
    ),
    "compare": Command(
        "compare ../in/first.csv ../in/second.csv --out agreement.csv",
        "wwys.scaling.comparison.Authors.read",
    ),
}


def run(name, more=""):
    """The exit status of one of ``COMMANDS``, with ``more`` options."""
    return main(f"{COMMANDS[name].line} {more}".split())


def write_inputs(folder, calibration):
    folder.mkdir()
    write_study(folder / "study.yaml")
    calibration.save(folder / "phrases.json")
    posts, authors = make_corpus(authors=24, posts=40)
    rng = np.random.default_rng(0)
    follows = np.argwhere(rng.random((20, 12)) < 0.5)
    tables = {
        "data": simulate(make_study(), 200).to_frame(),
        "posts": posts,
        "authors": authors,
        "follows": pd.DataFrame(follows, columns=["id", "followed"]),
        "first": pd.DataFrame({"id": range(9), "estimate": rng.normal(size=9)}),
        "second": pd.DataFrame({"id": range(9), "estimate": rng.normal(size=9)}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)


def visible_files(folder="."):
    """By name, the bytes of each file but the hidden ones."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.as_posix(): path.read_bytes() for path in files if not path.name.startswith(".")}


def plant(name, text="my own work"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
