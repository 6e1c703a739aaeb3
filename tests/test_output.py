"""The command line, the files that it writes, and what happens when writing fails."""

import base64
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import wwys
from tests.studies import make_study, simulate, study_content, write_study
from wwys.base.output import Outputs
from wwys.cli import main

EFFECT = (
    "trait context control subgroup estimator estimate estimate_sd "
    "std_error conf_low conf_high p_value n"
)
PROMISED = {
    "effects": EFFECT,
    "spread": EFFECT,
    "phrase_effects": "phrase context control subgroup estimate std_error p_value p_adjusted n",
    "scores": "respondent context lexical_ideology lexical_ideology_sd "
    "outspokenness outspokenness_sd n_answered",
    "phrases": "phrase slant slant_sd threshold_1 threshold_2 ess_bulk r_hat",
    "exclusions": "reason context n",
}


@pytest.fixture
def folder(tmp_path, frame, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path / "study.yaml")
    frame.to_csv("data.csv", index=False)
    return tmp_path


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def run(line):
    return main(line.split())


def test_analyze_writes_the_promised_files(folder, capsys):
    assert run("analyze study.yaml data.csv --out out --engine embedded --seed 3") == 0
    assert "people held back" in capsys.readouterr().out
    for name, columns in PROMISED.items():
        assert set(columns.split()) <= set(pd.read_csv(f"out/{name}.csv"))
    record = json.loads(Path("out/run.json").read_text())
    assert (record["engine"], record["seed"], record["divergences"]) == ("embedded", 3, 0)
    assert record["min_ess_bulk"] >= 400 and record["max_r_hat"] <= 1.01
    assert len(record["inputs"]["data"]["sha256"]) == 64 and record["timings"]["calibrate"] > 0
    assert not any(
        str(folder).encode() in (data or b"") for data in contents(folder / "out").values()
    )


def test_the_stages_give_what_analyze_gives(folder):
    assert run("calibrate study.yaml data.csv --out c.json --method laplace") == 0
    assert run("score study.yaml data.csv --calibration c.json --out scores.csv") == 0
    assert run("analyze study.yaml data.csv --out out --method laplace") == 0
    assert Path("scores.csv").read_bytes() == Path("out/scores.csv").read_bytes()
    assert run("analyze study.yaml data.csv --out out --calibration out/calibration.json") == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze study.yaml none.csv --out out", "none.csv does not exist"),
        ("analyze data.csv study.yaml --out out", "data.csv is not a study file"),
        ("analyze study.yaml data.csv --out data.csv", "data.csv is a file"),
        ("analyze study.yaml data.csv --out out --seed -1", "seed must be"),
        ("calibrate study.yaml data.csv --out data.csv", "is an input of this run"),
        ("calibrate study.yaml data.csv --out .", "not a plain file"),
        ("score study.yaml data.csv --calibration study.yaml --out s.csv", "is not JSON"),
    ],
)
def test_mistakes_exit_with_2_and_change_nothing(folder, capsys, line, message):
    before = contents(folder)
    assert run(line) == 2
    assert message in capsys.readouterr().err
    assert contents(folder) == before


def test_data_named_like_an_output_is_never_replaced(folder, capsys):
    Path("data.csv").rename("scores.csv")
    before = contents(folder)
    assert run("analyze study.yaml scores.csv --out . --method laplace") == 2
    assert "is an input" in capsys.readouterr().err and contents(folder) == before


@pytest.mark.parametrize("failing_move", range(5))
def test_a_failed_move_restores_the_earlier_files(tmp_path, monkeypatch, failing_move):
    for name in ("a", "b", "mine"):
        (tmp_path / name).write_text("old")
    before, real, calls = contents(tmp_path), Path.replace, iter(range(99))

    def replace(source, target):
        if next(calls) == failing_move:
            raise PermissionError("open in a spreadsheet")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    outputs = Outputs.of_folder("test", tmp_path, ["a", "b"], overwrite=True)
    with pytest.raises(PermissionError), outputs.staged() as staged:
        for name in ("a", "b"):
            (staged.folder / name).write_text("new")
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_earlier_results(folder, stop):
    (folder / "out").mkdir()
    (folder / "out" / "effects.csv").write_text("earlier")
    simulate(make_study(), 20_000).to_frame().to_csv("data.csv", index=False)
    before = contents(folder)
    command = [sys.executable, "-m", "wwys", "analyze", "study.yaml", "data.csv", "--out", "out"]
    with subprocess.Popen(
        [*command, "--overwrite", "--engine", "embedded"], stderr=subprocess.PIPE, text=True
    ) as job:
        assert "Calibrating" in job.stderr.readline()
        job.send_signal(stop)
        assert "Traceback" not in job.stderr.read()
    assert job.returncode == 130 and contents(folder) == before


def test_users_text_stays_text(tmp_path):
    names = [
        "<script>alert(1)</script>",
        "=1+1",
        "$5 or $\\frac{",
        "{{ 7 * 7 }}",
        "@SUM(A1)",
        "مرحبا 😀",
    ]
    content = study_content(title="<b>T</b>", contexts={"friend": "a", "<i>x": "<img src=x>"})
    study = wwys.load_study(content | {"phrases": {"fixed": names, "right_anchor": names[0]}})
    wwys.analyze(study, simulate(study, 300, [(0, 0), (0, -2)]), method="laplace", out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<b>T|<i>x|<img src=x", page)
    assert "&lt;script&gt;" in page and "{{ 7 * 7 }}" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    figures = [base64.b64decode(f).decode() for f in re.findall(r'base64,([^"]+)', page)]
    assert any("$5 or $\\frac{" in svg for svg in figures)
    written = pd.read_csv(tmp_path / "phrases.csv").phrase
    assert list(written) == [f"'{name}" if name[0] in "=@" else name for name in names]


def test_demo_recovers_what_it_planted(tmp_path):
    rows = wwys.demo(tmp_path, engine="embedded").recovery
    assert (abs(rows.estimate - rows.planted) < 0.75 * (rows.conf_high - rows.conf_low)).all()
    assert ((rows.conf_high < 0) == (rows.planted < 0)).all()
    assert (tmp_path / "report.html").exists()
