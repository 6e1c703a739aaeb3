"""A command replaces only what wwys wrote and nobody has changed. See docs/overwriting.md."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import wwys
from tests.commands import COMMANDS, DATA, STUDY, plant, run, visible_files
from tests.studies import make_study, simulate
from tests.test_output import contents
from wwys.cli import main
from wwys.workflow.analysis import DISPLAYS, FIGURES

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
SCALE = "scale spectral --follows ../in/follows.csv --as-published --out ca.csv"


def forbid_work(monkeypatch, name):
    if COMMANDS[name].work:
        monkeypatch.setattr(COMMANDS[name].work, lambda *_, **__: pytest.fail("work began"))


def assert_refused(name, file, capsys, more=""):
    before = contents(Path())
    assert run(name, more) == 2, file
    said = capsys.readouterr().err
    assert str(Path(file)) in said and "--overwrite" in said
    assert contents(Path()) == before


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_spares_a_users_file_at_each_output_path(desk, monkeypatch, capsys, name):
    assert run(name) == 0
    written = visible_files()
    assert written

    with monkeypatch.context() as patch:
        forbid_work(patch, name)
        for file, content in written.items():
            Path(file).write_bytes(content + b"my note")
            assert_refused(name, file, capsys)
            Path(file).write_bytes(content)
        for number, file in enumerate(written):
            elsewhere = desk.with_name(f"{desk.name}-{number}")
            elsewhere.mkdir()
            patch.chdir(elsewhere)
            plant(file)
            assert_refused(name, file, capsys)

    assert run(name) == 0  # over its own output
    for file in written:
        plant(file)
    plant("notes.txt")
    assert run(name, "--overwrite") == 0
    assert visible_files().keys() == {*written, "notes.txt"}
    mine = [file for file, content in visible_files().items() if content == b"my own work"]
    assert mine == ["notes.txt"]


@pytest.fixture(scope="module")
def analysis(study):
    return wwys.analyze(study, simulate(study, 200), method="laplace")


@pytest.fixture(scope="module")
def results_by_command(command_inputs, analysis):
    study = command_inputs / "study.yaml"
    estimates = [command_inputs / "first.csv", command_inputs / "second.csv"]
    corpus = [command_inputs / "posts.csv", command_inputs / "authors.csv"]
    return {
        "run.json": analysis,
        "survey.qsf": wwys.build(study),
        "form.yaml": wwys.choose_form(length=6),
        "calibrate.json": analysis.calibration,
        "score.csv": analysis.scoring,
        "simulate.csv": wwys.simulate(study, 20),
        "power.csv": wwys.power(study, 200, "outspokenness=-1", replications=2),
        "discover.csv": wwys.discover(*corpus, penalty=0.001),
        "scale.csv": wwys.scale("ca", follows=command_inputs / "follows.csv", as_published=True),
        "compare.csv": wwys.compare(estimates),
    }


def test_every_result_saves_by_the_same_rule(desk, results_by_command):
    for file, result in results_by_command.items():
        is_in_a_folder = file in ("run.json", "survey.qsf", "form.yaml")
        out = "." if is_in_a_folder else file
        plant(file)
        with pytest.raises(wwys.InputError, match=f"{file}.*overwrite=True"):
            result.save(out)
        assert Path(file).read_text() == "my own work"
        result.save(out, overwrite=True)
        assert Path(file).read_bytes() != b"my own work"


def test_a_file_that_appears_during_the_work_is_spared(desk, monkeypatch, capsys):
    def read_and_plant(*arguments, **options):
        plant("scores.csv")
        return wwys.read_responses(*arguments, **options)

    monkeypatch.setattr(COMMANDS["score"].work, read_and_plant)
    assert run("score") == 2
    assert "--overwrite" in capsys.readouterr().err
    assert contents(desk) == {Path("scores.csv"): b"my own work"}


@pytest.mark.parametrize(
    "line",
    [
        "simulate study.yaml --n 30 --calibration in.csv --out in.csv",
        f"score study.yaml {DATA} --calibration in.csv --out in.csv",
        "calibrate study.yaml scores.csv --out scores.csv",
        "analyze study.yaml scores.csv --out .",
        "plan study.yaml --out study.yaml",
        "form form.yaml --length 4 --calibration in.csv --out .",
        "scale ca --follows x.unscored.csv --out x.csv",
        "compare scores.csv ../in/first.csv --out scores.csv",
    ],
)
def test_an_input_is_never_replaced(desk, capsys, line):
    copies = {
        "study.yaml": STUDY,
        "form.yaml": STUDY,
        "scores.csv": DATA,
        "in.csv": "../in/phrases.json",
        "x.unscored.csv": "../in/follows.csv",
    }
    for name, source in copies.items():
        shutil.copy(source, name)
    before = contents(desk)
    assert main([*line.split(), "--overwrite"]) == 2
    assert "is an input" in capsys.readouterr().err and contents(desk) == before


# Side files


@pytest.mark.parametrize("file", ["balance.csv", "figures/barbs.png", "tables/subgroups.tex"])
def test_a_file_that_an_analysis_might_write_is_named_before_the_work(
    desk, monkeypatch, capsys, file
):
    forbid_work(monkeypatch, "analyze")
    plant(f"results/{file}")
    assert_refused("analyze", f"results/{file}", capsys)


def test_the_names_checked_beforehand_cover_a_real_studys(tess_analysis):
    assert set(tess_analysis.figures()) <= set(FIGURES)
    assert set(tess_analysis.tables) <= set(DISPLAYS)


def test_overwrite_removes_nothing_that_wwys_never_wrote(desk, analysis):
    mine = ["figures/barbs.png", "figures/mine.png", "hypotheses.csv"]
    for file in mine:
        plant(file)
    analysis.save(".", overwrite=True)
    assert [Path(file).read_text() for file in mine] == ["my own work"] * 3


def test_side_tables_do_not_outlive_their_run(desk):
    assert run("scale") == 0
    plant("ca.notes.csv")
    assert main(SCALE.split()) == 0
    kept = {"ca.csv", "ca.unscored.csv", "ca.notes.csv", "items.csv", "fit.json"}
    assert visible_files().keys() == kept


def test_a_changed_side_table_goes_only_with_overwrite(desk, capsys):
    assert run("scale") == 0
    plant("ca.dimensions.csv")
    assert main(SCALE.split()) == 2
    assert "ca.dimensions.csv" in capsys.readouterr().err
    assert Path("ca.dimensions.csv").read_text() == "my own work"
    assert main([*SCALE.split(), "--overwrite"]) == 0
    assert not Path("ca.dimensions.csv").exists()


def test_commands_that_share_a_folder_leave_each_others_files(desk):
    assert run("scale", "--out ca.more.csv") == 0
    assert run("compare") == 0
    others = visible_files()
    assert main(SCALE.split()) == main(SCALE.split()) == 0
    assert others.items() <= visible_files().items()


def test_analysing_the_demo_in_its_own_folder(desk):
    assert run("demo") == 0
    fielded = visible_files("results/survey") | {
        name: Path(name).read_bytes() for name in ("results/study.yaml", "results/export.csv")
    }
    wwys.analyze("results/study.yaml", "results/export.csv", out="results", method="laplace")
    wwys.build("results/study.yaml", out="results/survey")
    assert fielded.items() <= visible_files().items()

    # A plainer study has fewer tables and figures, and the demo's do not outlive it.
    earlier = visible_files("results").keys()
    assert run("analyze") == 0
    listed = json.loads(Path("results/run.json").read_text())["files"]
    now = visible_files("results").keys()
    assert now == {*fielded, *(f"results/{name}" for name in [*listed, "run.json"])}
    assert any("figures/" in name for name in earlier - now)


def test_the_calibration_in_use_stays_as_it_is(desk, calibration):
    plant("results/calibration.json", json.dumps(json.loads(calibration.to_json())))
    before = Path("results/calibration.json").read_bytes()
    for more in ("", "--overwrite"):
        assert run("analyze", f"--calibration results/calibration.json {more}") == 0
        assert Path("results/calibration.json").read_bytes() == before


# Studies and plans


def test_init_runs_again_until_its_study_is_edited(desk):
    wwys.init(".", templates=True)
    wwys.init(".", language="DE")
    assert visible_files().keys() == {"study.yaml"}
    wwys.add_phrases("study.yaml", ["death tax"])
    with pytest.raises(wwys.InputError, match="--overwrite"):
        wwys.init(".")
    assert "death tax" in Path("study.yaml").read_text()


def test_the_demo_does_not_replace_a_study_from_init(desk, capsys):
    wwys.init("results")
    assert_refused("demo", "results/study.yaml", capsys)


def test_a_different_plan_needs_overwrite_and_the_same_one_keeps_its_date(desk, capsys):
    assert run("plan") == 0
    os.utime("plan.md", (1000, 1000))
    assert run("plan") == 0 and Path("plan.md").stat().st_mtime == 1000
    assert_refused("plan", "plan.md", capsys, "--n 500")
    assert run("plan", "--n 500 --overwrite") == 0 and "500" in Path("plan.md").read_text()


# The record


def test_a_copied_folder_is_still_known(desk, capsys):
    assert run("form", "--out first") == 0
    shutil.copytree("first", "form", copy_function=shutil.copyfile)
    assert str(desk) not in Path("form/.wwys.json").read_text()
    assert run("form", "--length 8") == 0
    assert len(wwys.load_study("form/form.yaml").phrases.all) == 8


@pytest.mark.parametrize("record", ["", "[]", '{"files": {"a": 1}}', "[" * 10**5], ids=len)
def test_without_a_usable_record_only_equal_bytes_are_safe(desk, capsys, record):
    assert run("build") == 0
    plant("survey/.wwys.json", record)
    os.utime("survey/survey.txt", (1000, 1000))
    wwys.build(STUDY, out="survey")  # nothing is lost
    plant("survey/.wwys.json", record)
    with pytest.raises(wwys.InputError, match="--overwrite"):
        wwys.build(make_study(title="Another"), out="survey")


@needs_links
def test_a_forged_record_removes_nothing_else(desk, analysis):
    mine = ["thesis.csv", "out/thesis.csv", "paper/barbs.png"]
    for file in mine:
        plant(file)
    Path("out/figures").symlink_to("../paper")
    entry = {"command": "analyze", "sha256": "", "side_of": "run.json"}
    names = ["../thesis.csv", str(desk / "thesis.csv"), "thesis.csv", "figures/barbs.png", "\0"]
    plant("out/.wwys.json", json.dumps({"files": dict.fromkeys(names, entry)}))
    beyond = {"barbs.png": entry | {"side_of": "../run.json"}}
    plant("paper/.wwys.json", json.dumps({"files": beyond}))
    analysis.save("out", overwrite=True)
    assert [Path(file).read_text() for file in mine] == ["my own work"] * 3


# Links


@needs_links
def test_a_link_that_the_user_names_stands_for_its_target(desk, capsys):
    plant("real.csv")
    Path("scores.csv").symlink_to("real.csv")
    assert_refused("score", "real.csv", capsys)
    assert run("score", "--overwrite") == run("score") == 0
    assert Path("scores.csv").is_symlink() and "respondent" in Path("real.csv").read_text()


@needs_links
@pytest.mark.parametrize("target", ["mine.png", "nowhere.png"])
def test_any_other_link_is_the_users_and_is_never_written_through(desk, capsys, target):
    plant("mine.png")
    Path("agreement.png").symlink_to(target)
    assert_refused("compare", "agreement.png", capsys)
    assert run("compare", "--overwrite") == 0
    assert visible_files().keys() == {"mine.png", "agreement.csv", "agreement.png"}
    assert Path("mine.png").read_text() == "my own work"
