"""What a hang-up or a kill leaves behind, and what Windows would make of our output."""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import wwys
from tests.commands import COMMANDS, plant, run, visible_files
from tests.test_output import contents
from wwys.base.output import Outputs
from wwys.base.temporary import temporary_folder
from wwys.cli import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and rights")

# Runs a command, and sends itself a signal at the given call of a function.
STOPPED = """
import os, pkgutil, signal, sys
from wwys.cli import main

function, call, name, hang_ups, *arguments = sys.argv[1:]
owner, attribute = function.rsplit(".", 1)
owner = pkgutil.resolve_name(owner)
real, calls = getattr(owner, attribute), []

def stopping(*given, **named):
    calls.append(given)
    if len(calls) == int(call):
        os.kill(os.getpid(), getattr(signal, name))
    return real(*given, **named)

setattr(owner, attribute, stopping)
signal.signal(signal.SIGHUP, getattr(signal, hang_ups))
sys.exit(main(arguments))
"""
COUNTING = "wwys.planning.discovery.regression"
MOVING = "pathlib.Path.replace"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The system's temporary folder, here and in the processes that a test starts."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def stopped(name, function, stop, call=1, more="", hang_ups="SIG_DFL"):
    """The exit status of a command that got the signal ``stop``."""
    line = f"{function} {call} {stop} {hang_ups} {COMMANDS[name].line} {more}"
    return subprocess.run([sys.executable, "-c", STOPPED, *line.split()], timeout=120).returncode


def test_a_hang_up_removes_temporary_files(desk, scratch):
    assert stopped("discover", COUNTING, "SIGHUP") == 130
    assert not contents(scratch) and not contents(desk)


def test_a_hang_up_while_files_move_restores_the_earlier_ones(desk):
    assert run("build") == 0
    before = contents(desk)
    assert stopped("build", MOVING, "SIGHUP", call=7, more="--block-only") == 130
    assert contents(desk) == before


def test_nohup_is_respected(desk):
    assert stopped("build", MOVING, "SIGHUP", hang_ups="SIG_IGN") == 0
    assert Path("survey/survey.qsf").exists()


def test_a_hang_up_needs_no_terminal_and_its_handler_does_not_stay(desk, monkeypatch):
    class ClosedTerminal(io.StringIO):
        def write(self, text):
            raise OSError("Input/output error")

    def hang_up(*_, **__):
        assert callable(signal.getsignal(signal.SIGHUP))
        signal.raise_signal(signal.SIGHUP)

    monkeypatch.setattr(wwys, "build", hang_up)
    monkeypatch.setattr(sys, "stderr", ClosedTerminal())
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        assert run("build") == 130
    finally:
        assert signal.signal(signal.SIGHUP, before) == signal.SIG_DFL


def test_the_next_run_clears_a_killed_runs_temporary_files(desk, scratch):
    assert stopped("discover", COUNTING, "SIGKILL") == -signal.SIGKILL
    assert list(scratch.rglob("*.npz"))
    assert main(["inspect", "../in/data.csv"]) == 0
    assert not contents(scratch)


@pytest.mark.parametrize("call", [1, 3, 7, 10])
def test_the_next_run_restores_what_a_kill_left_half_moved(desk, call):
    assert run("build") == 0
    before = contents(desk / "survey")
    assert stopped("build", MOVING, "SIGKILL", call, "--block-only") == -signal.SIGKILL
    assert list(desk.glob("survey/.wwys-*"))
    assert run("plan", "--out survey/plan.md") == 0
    Path("survey/plan.md").unlink()
    assert contents(desk / "survey") == before


def test_restoring_spares_a_file_changed_since_the_kill(desk, capsys):
    assert run("build") == 0
    assert stopped("build", MOVING, "SIGKILL", 10, "--block-only") == -signal.SIGKILL
    plant("survey/codebook.csv")
    assert run("build") == 2 and "codebook.csv" in capsys.readouterr().err
    assert Path("survey/codebook.csv").read_text() == "my own work"


def test_a_forged_journal_moves_nothing_outside_the_folder(desk):
    assert stopped("build", MOVING, "SIGKILL") == -signal.SIGKILL
    (journal,) = desk.glob("survey/.wwys-*/moves.json")
    digest = json.loads(journal.read_text())["survey.txt"]
    mine = desk / "mine.txt"
    mine.write_bytes((journal.parent / "new/survey.txt").read_bytes())
    Path("survey/link").symlink_to("..")
    names = ["../mine.txt", str(mine), "link/mine.txt"]
    journal.write_text(json.dumps(dict.fromkeys(names, digest)))
    assert run("build") == 0
    assert mine.exists() and not journal.parent.exists()


def test_a_live_runs_folders_are_left_alone(desk, scratch):
    outputs = Outputs.of_file("test", "slow.txt")
    with temporary_folder() as folder, outputs.staged() as staged:
        (folder / "answers").touch()
        staged.file.write_text("done")
        assert run("plan") == 0
        line = COMMANDS["plan"].line.split()
        subprocess.run([sys.executable, "-m", "wwys", *line], check=True)
        assert (folder / "answers").exists()
    assert Path("slow.txt").read_text() == "done" and not contents(scratch)


def test_a_users_folders_are_left_alone(desk, scratch):
    for folder in (scratch / "wwys-demo", scratch / "wwys-analysis", desk / ".wwys-notes"):
        plant(folder / "mine.txt")
    wwys.build("../in/study.yaml", out=scratch / "wwys-survey")
    before = contents(scratch)
    assert run("plan") == 0
    assert contents(scratch) == before and ".wwys-notes/mine.txt" in visible_files()


@pytest.mark.parametrize("whose", ["user", "machine"])
def test_the_folders_of_another_user_or_machine_are_left_alone(desk, scratch, monkeypatch, whose):
    assert stopped("discover", COUNTING, "SIGKILL") == -signal.SIGKILL
    before, me = contents(scratch), os.getuid()
    if whose == "user":
        monkeypatch.setattr(os, "getuid", lambda: me + 1)
    else:
        monkeypatch.setattr("platform.node", lambda: "another node")
    assert run("plan") == 0
    assert before and contents(scratch) == before


# Windows, by imitation


def test_redirected_output_is_utf_8(desk, monkeypatch):
    redirected = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", redirected)
    monkeypatch.setattr(wwys, "inspect", lambda *_, **__: "−0.31")
    assert main(["inspect", "export.csv"]) == 0
    redirected.flush()
    assert redirected.buffer.getvalue().decode("utf-8") == "−0.31\n"


@pytest.mark.parametrize("name", ["build", "score"])
def test_results_are_never_written_inside_an_owner_only_folder(desk, monkeypatch, name):
    """On Windows, a file takes its rights from the folders that it is made in, and keeps them."""
    modes = set()

    def noting(move):
        def moved(source, target):
            inside = [folder for folder in source.parents if desk in folder.parents]
            modes.update(folder.stat().st_mode & 0o777 for folder in inside)
            return move(source, target)

        return moved

    for method in ("rename", "replace"):
        monkeypatch.setattr(Path, method, noting(getattr(Path, method)))
    before = os.umask(0o022)
    try:
        assert run(name) == 0
    finally:
        os.umask(before)
    assert modes == {0o755}
