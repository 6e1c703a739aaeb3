"""Output of wwys 0.1.0 has no record. It is replaced if it is untouched, and otherwise spared.

``stored/unrecorded`` holds what that release wrote. Git keeps no times, so the tests set them.
"""

import csv
import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from tests.commands import plant, run, visible_files
from tests.test_overwrite import SCALE, assert_refused
from wwys.cli import main

STORED = Path(__file__).with_name("stored") / "unrecorded"
THEN = 1_750_000_000
# Each command's files, and the seconds into the run at which they were written.
WRITTEN = {
    "init": {"init/study.yaml": 0},
    "discover": {"candidates.csv": 0, "candidates.html": 0.02},
    "form": {"form/form.yaml": 0, "form/precision.png": 0.3},
    "power": {"power.csv": 0, "power.png": 0.4},
    "compare": {"agreement.csv": 0, "agreement.png": 0.5},
    "build": {
        f"survey/{name}": 0 for name in ("survey.qsf", "survey.txt", "preview.html", "codebook.csv")
    },
    "simulate": {"simulated.csv": 0},
    "calibrate": {"phrases.json": 0},
    "score": {"scores.csv": 0},
    "scale": dict.fromkeys(
        ["ca.csv", "ca.unscored.csv", "ca.dimensions.csv", "items.csv", "fit.json"], 0
    ),
}


def written_by(name):
    if name not in ("analyze", "demo"):
        return WRITTEN[name]
    times = {"results/run.json": 2.01}
    for file in json.loads((STORED / "results/run.json").read_bytes())["files"]:
        seconds = 0 if file.endswith(".csv") else 1 if file.startswith("figures") else 2
        times[f"results/{file}"] = seconds
    return times


def set_time(file, seconds):
    os.utime(file, (THEN + seconds, THEN + seconds))


def lay_out(name):
    """The release's output. Plots and most results are stand-ins, as the real ones are large."""
    for file, seconds in written_by(name).items():
        plant(file, '"a stand-in"\n')
        if (STORED / file).exists():
            shutil.copyfile(STORED / file, file)
        elif file.endswith(".png") and "figures" not in file:
            Figure(figsize=(1, 1)).savefig(file)
        set_time(file, seconds)


def edit(file, pattern, replacement):
    changed, count = re.subn(pattern, replacement, Path(file).read_bytes(), count=1)
    assert count == 1
    Path(file).write_bytes(changed)


@pytest.mark.parametrize("name", [*WRITTEN, "analyze", "demo"])
def test_a_command_runs_again_over_the_releases_output(desk, name):
    lay_out(name)
    assert run(name) == 0
    assert all(Path(file).stat().st_mtime > THEN + 10 for file in visible_files())


@pytest.mark.parametrize("name", [name for name in WRITTEN if name != "form"])
def test_a_command_runs_again_over_a_copy_of_it(desk, name):
    lay_out(name)
    for number, file in enumerate(sorted(written_by(name), reverse=True)):
        set_time(file, 100 + number / 10_000)
    assert run(name) == 0


def test_a_copied_analysis_is_judged_by_what_its_files_say(desk, capsys):
    """The release laid an analysis out as today's is, but for the record."""
    assert run("analyze") == 0
    files = {name: content for name, content in visible_files().items() if "results/" in name}

    def copy():
        shutil.rmtree("results")
        for name, content in sorted(files.items()):
            plant(name)
            Path(name).write_bytes(content)

    for file, pattern, replacement in [
        ("results/methods.txt", rb"Wordsticks", b"our"),
        ("results/tables/effects.tex", rb"stranger", b"Stranger"),
        ("results/tables/effects.md", rb"\Z", b"A note."),
        ("results/report.html", rb"\Z", b"A note."),
    ]:
        copy()
        edit(file, pattern, replacement)
        assert_refused("analyze", file, capsys)
    copy()
    assert run("analyze") == 0


@pytest.mark.parametrize("name", [*WRITTEN, "analyze"])
def test_any_file_added_to_since_is_spared(desk, capsys, name):
    for file in written_by(name):
        lay_out(name)
        Path(file).write_bytes(Path(file).read_bytes() + b"# my note\n")
        assert_refused(name, file, capsys)


@pytest.mark.parametrize(
    ("name", "file", "pattern", "replacement"),
    [
        ("discover", "candidates.csv", rb"living wage", b"Living Wage"),
        ("form", "form/form.yaml", rb"stranger", b"neighbour"),
        ("build", "survey/survey.qsf", rb"with a friend", b"with a pal"),
        ("build", "survey/survey.txt", rb"Might say", b"Could say"),
        ("analyze", "results/methods.txt", rb"\.", b"!"),
        ("analyze", "results/report.html", rb"stand-in", b"finding"),
        ("calibrate", "phrases.json", rb'"slant": [^,]+', b'"slant": 1.5'),
        ("calibrate", "phrases.json", rb"A test", b"As registered"),
    ],
)
@pytest.mark.parametrize("is_copied", [False, True], ids=["in place", "then copied"])
def test_an_edit_that_keeps_the_layout_is_spared(
    desk, capsys, name, file, pattern, replacement, is_copied
):
    lay_out(name)
    edit(file, pattern, replacement)
    if is_copied:
        for number, each in enumerate(sorted(written_by(name))):
            set_time(each, 100 + number / 10_000)
    assert_refused(name, file, capsys)


def test_a_table_of_results_that_lost_a_row_is_spared(desk, capsys):
    lay_out("analyze")
    edit("results/effects.csv", rb"\n.*\n", b"\n")
    assert_refused("analyze", "results/effects.csv", capsys)


def test_an_edit_that_cannot_be_seen_is_kept_in_a_zip_file(desk, capsys):
    lay_out("score")
    edit("scores.csv", rb"\n.*\n", b"\n")
    edited = Path("scores.csv").read_bytes()
    assert run("score") == run("score") == 0
    (kept,) = Path().glob(".scores.csv.*.zip")
    assert kept.name in capsys.readouterr().err
    with zipfile.ZipFile(kept) as archive:
        assert archive.read("scores.csv") == edited


def test_an_edited_list_of_items_is_spared(desk, capsys):
    lay_out("scale")
    edit("items.csv", rb"\n.*\n", b"\n")
    assert_refused("scale", "items.csv", capsys)


def as_excel(file):
    pd.read_csv(file).to_csv(file, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def as_pandas(file):
    pd.read_csv(file).to_csv(file, index=False)


def with_a_keep_column(file):
    table = pd.read_csv(file, keep_default_na=False).select_dtypes(exclude=bool).assign(keep="x")
    table.to_csv(file, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


@pytest.mark.parametrize("save", [as_excel, as_pandas, with_a_keep_column])
@pytest.mark.parametrize("name", ["discover", "power", "compare", "score"])
def test_a_table_saved_by_another_program_is_spared_whatever_its_time(desk, capsys, name, save):
    lay_out(name)
    table = next(iter(WRITTEN[name]))
    save(table)
    set_time(table, 0)
    assert_refused(name, table, capsys)


def test_scores_saved_by_r_are_spared(desk, capsys):
    lay_out("score")
    text = Path("scores.csv").read_text()
    Path("scores.csv").write_text(re.sub(r"\d\.\d+", lambda x: f"{float(x[0]):.15g}", text))
    assert_refused("score", "scores.csv", capsys)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_real_export_of_our_survey_is_spared(desk, capsys, quoting):
    export = pd.read_csv(STORED / "simulated.csv", dtype=str, keep_default_na=False)
    export = export.replace("2025-03-0", "2026-05-1", regex=True)
    export.to_csv("simulated.csv", index=False, quoting=quoting, lineterminator="\n")
    assert_refused("simulate", "simulated.csv", capsys)


def test_the_releases_side_tables_do_not_outlive_it(desk, capsys):
    lay_out("scale")
    edit("ca.dimensions.csv", rb"\n1,", b"\n0,")
    assert main(SCALE.split()) == 2 and "ca.dimensions.csv" in capsys.readouterr().err
    lay_out("scale")
    assert main(SCALE.split()) == 0
    assert not Path("ca.dimensions.csv").exists()
