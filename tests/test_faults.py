"""Signals, full disks, odd paths, broken tools and bad files. docs/limits.md says what happens."""

import errno
import json
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import wwys
from tests.commands import visible_files
from tests.conftest import unavailable
from tests.studies import make_study, simulate, write_study
from tests.test_output import contents
from wwys import stan
from wwys.base.output import Outputs
from wwys.base.parallel import workers
from wwys.base.resources import STAN, TEMPLATES
from wwys.cli import main
from wwys.stan.cmdstan import cache_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

STORED = Path(__file__).with_name("stored")
ANALYZE = ["analyze", "study.yaml", "data.csv", "--out", "out", "--overwrite"]
CALIBRATE = ["calibrate", "study.yaml", "data.csv", "--out", "c.json", "--overwrite"]


@pytest.fixture
def folder(tmp_path, frame, monkeypatch):
    """The working folder: a study, its data, and earlier results in ``out``."""
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    write_study(folder / "study.yaml")
    frame[:150].to_csv("data.csv", index=False)
    (folder / "out").mkdir()
    for name in ("effects.csv", "report.html"):
        (folder / "out" / name).write_text("earlier")
    return folder


@pytest.fixture(scope="module")
def compiled(engine, study):
    """The engine, with the calibration program in the cache."""
    if engine == "cmdstan":
        wwys.calibrate(study, simulate(study, 150), engine=engine)
    return engine


@contextmanager
def running(arguments, sigint=signal.SIG_DFL, **environment):
    """The command in a process group of its own, as a terminal would start it."""
    with subprocess.Popen(
        [sys.executable, "-m", "wwys", *arguments],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, sigint),
    ) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)


def until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


# Signals


@pytest.fixture(scope="module")
def crowd(study):
    return simulate(study, 3000).to_frame().to_csv(index=False)


@pytest.fixture
def psutil():
    try:
        import psutil
    except ModuleNotFoundError:
        unavailable("psutil is not installed")
    return psutil


def started_by(psutil, job):
    """The live processes of the job's session, orphans included."""
    found = []
    for pid in set(psutil.pids()) - {job.pid}:
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == job.pid and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


def draws_in(file):
    return sum(not line.startswith(b"#") for line in file.read_bytes().splitlines()) - 1


def early_chain(scratch):
    """The output file of a CmdStan chain that is a few draws into a stretch, if there is one."""
    with suppress(OSError):
        return next((file for file in scratch.rglob("*.csv") if 3 <= draws_in(file) <= 30), None)


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "terminate in the background"])
def test_a_run_stopped_while_sampling_leaves_nothing(folder, crowd, compiled, psutil, how):
    Path("data.csv").write_text(crowd)
    (scratch := folder.with_name("scratch")).mkdir()
    before, sigint = contents(folder), signal.SIG_IGN if "background" in how else signal.SIG_DFL
    with running([*ANALYZE, "--engine", compiled], sigint, TMPDIR=scratch) as job:
        if compiled == "cmdstan":
            chain = until(lambda: early_chain(scratch), 90)
            assert started_by(psutil, job)
        else:
            output = iter(lambda: os.read(job.stderr.fileno(), 4096), b"")
            assert any(b"draws" in part for part in output)  # the progress bar
        if how == "ctrl-c":
            os.killpg(job.pid, signal.SIGINT)
        else:
            job.send_signal(signal.SIGKILL if how == "kill" else signal.SIGTERM)
        said = job.communicate(timeout=30)[1]
        until(lambda: not started_by(psutil, job), 3)
    assert contents(folder) == before
    if how == "kill":
        assert job.returncode == -signal.SIGKILL
        assert compiled == "embedded" or draws_in(chain) < 90  # of a stretch of 100
    else:
        assert job.returncode == 130 and "interrupted" in said and "Traceback" not in said, said
        assert not contents(scratch)


def test_a_polite_kill_works_where_ctrl_c_is_ignored(monkeypatch, folder):
    monkeypatch.setattr(wwys, "analyze", lambda *_, **__: signal.raise_signal(signal.SIGTERM))
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        assert main(ANALYZE) == 130
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_dead_worker_process_is_reported():
    with pytest.raises(wwys.WwysError, match="worker process died"), workers(None, True, 2) as pool:
        list(pool.map(os._exit, [1]))


# Disks and paths


@contextmanager
def room_for(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("command", "size"),
    [(ANALYZE, 100), (ANALYZE, 30_000), (CALIBRATE, 100)],
    ids=["a table", "a figure", "a calibration"],
)
def test_a_full_disk_is_named_and_spares_earlier_results(folder, capsys, command, size):
    Path("c.json").write_text("earlier")
    before = contents(folder)
    with room_for(size):
        status = main([*command, "--method", "laplace"])
    said = capsys.readouterr().err
    assert status == 2 and contents(folder) == before
    assert f"{folder / command[-2]}: {os.strerror(errno.EFBIG)}. Earlier results" in said


def test_a_full_temporary_folder_is_named(folder):
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.write("data.csv")
    for load in (lambda: load_data("data.zip"), lambda: load_fit(STORED / "wordscores.json")):
        with pytest.raises(wwys.InputError, match="set TMPDIR"), room_for(100):
            load()


def test_a_read_only_install_with_no_cache_runs(folder, tmp_path):
    package, skip = tmp_path / "site" / "wwys", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(wwys.__file__).parent, package, ignore=skip)
    for shipped in (STAN, TEMPLATES):
        shutil.copytree(shipped, package / "_shipped" / shipped.name, dirs_exist_ok=True)
    (package / "__main__.py").write_text(
        "import sys; from wwys.base.resources import STAN; print(STAN, file=sys.stderr)\n"
        + (package / "__main__.py").read_text()
    )
    for path in (package, *package.rglob("*")):
        path.chmod(0o555)
    before = contents(package), {path: path.stat().st_mtime_ns for path in package.rglob("*")}
    blocked = folder / "data.csv" / "cache"  # not even root can make a folder inside a file
    environment = {"PYTHONPATH": package.parent, "PYTHONDONTWRITEBYTECODE": 1}
    with running(ANALYZE, WWYS_CACHE=blocked, **environment) as job:
        said = job.communicate()[1]
    assert job.returncode == 0 and str(package / "_shipped") in said, said
    assert json.loads(Path("out/run.json").read_text())["engine"] == "embedded"
    assert ("WWYS_CACHE" in said) == (stan.choose_engine() == "cmdstan")
    assert before == (contents(package), {p: p.stat().st_mtime_ns for p in package.rglob("*")})


def test_paths_may_have_spaces_and_accents(folder, compiled, monkeypatch):
    (odd := folder / "Zoë's étude (2) #1").mkdir()
    if compiled == "cmdstan":
        shutil.copytree(cache_folder(), odd / "ma cäche")  # test_stan.py compiles into such a one
    monkeypatch.setenv("WWYS_CACHE", str(odd / "ma cäche"))
    monkeypatch.setattr("tempfile.tempdir", str(odd))
    study = Path("study.yaml").rename(odd / "mon étude.yaml")
    data, out = Path("data.csv").rename(odd / "données brutes.csv"), odd / "résultats finaux"
    assert main(["analyze", str(study), str(data), "--out", str(out), "--engine", compiled]) == 0
    assert json.loads((out / "run.json").read_bytes())["engine"] == compiled
    assert len(pd.read_csv(out / "scores.csv")) == 150
    assert wwys.load_calibration(out / "calibration.json").n_respondents == 150


# CmdStan that cannot be used


@pytest.mark.parametrize("fault", ["compiler", "cache", "executable"])
def test_auto_falls_back_and_cmdstan_says_what_to_do(cmdstan, tmp_path, monkeypatch, caplog, fault):
    (program := tmp_path / "p.stan").write_text(
        "parameters { real x; } model { x ~ normal(3, 1); }"
    )
    cache = (program if fault == "cache" else tmp_path) / "cache"
    monkeypatch.setenv("WWYS_CACHE", str(cache))
    monkeypatch.setenv("CXX", "false")
    if fault == "executable":
        monkeypatch.setattr("wwys.stan.cmdstan._cached", lambda *_: program)
    with caplog.at_level(logging.INFO, "wwys"):
        loaded = [stan.load(program, {}) for _ in range(2)]
    assert [each.engine for each in loaded] == ["embedded"] * 2
    assert loaded[0].sample(stan.Settings())["x"].mean() == pytest.approx(3, abs=0.2)
    assert "Using the embedded engine" in caplog.text
    assert caplog.text.count("Compiling") == (fault == "compiler")
    mend = {"compiler": "--engine embedded", "cache": "Set WWYS_CACHE", "executable": "Delete it"}
    with pytest.raises(wwys.EngineError, match=mend[fault]):
        stan.load(program, {}, "cmdstan")
    assert not list(tmp_path.rglob("program-*"))


# Two runs at once


def test_two_commands_into_one_folder_leave_one_whole_result(folder, frame):
    frame[150:].to_csv("more.csv", index=False)
    shutil.rmtree("out")
    first = ["analyze", "study.yaml", "data.csv", "--out", "out", "--method", "laplace"]
    with running(first) as a, running([w.replace("data", "more") for w in first]) as b:
        said = a.communicate()[1] + b.communicate()[1]
    assert (a.returncode, b.returncode) == (0, 0), said
    record = json.loads(Path("out/run.json").read_text())
    n = 250 if "more.csv" in str(record["inputs"]["data"]) else 150
    assert len(pd.read_csv("out/scores.csv")) == n
    assert wwys.load_calibration("out/calibration.json").n_respondents == n
    assert set(visible_files("out")) == {f"out/{name}" for name in [*record["files"], "run.json"]}
    assert not list(folder.rglob(".wwys-*"))


@pytest.mark.parametrize("kind", ["new folder", "old folder", "files"])
def test_runs_that_finish_together_do_not_mix(tmp_path, monkeypatch, kind):
    """A second run begins just as the first is moving its files into place."""
    out, names = tmp_path / "out", ["a", "b", "c"]
    if kind != "new folder":
        out.mkdir()

    def write(text):
        if kind == "files":
            outputs = Outputs.of_file("test", out / "a", others=[out / "b", out / "c"])
        else:
            outputs = Outputs.of_folder("test", out, names)
        with outputs.staged() as staged:
            for name in names:
                (staged.folder / name).write_text(text)

    second = threading.Thread(target=write, args=["second"])

    def interleaved(move):
        def moved(source, target):
            if source.name == "b" and second.ident is None:
                second.start()
                second.join(0.5)
            return move(source, target)

        return moved

    monkeypatch.setattr(Path, "replace", interleaved(Path.replace))
    write("first")
    second.join()
    (out / ".wwys.json").unlink()
    assert contents(out) == {Path(name): b"second" for name in names}


# Bad files


def load_fit(path):
    return wwys.scale("wordscores", posts=STORED / "posts.csv", fit=path, id="id")


def load_data(path):
    return wwys.read_responses(make_study(), path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "cut short"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"slant"', '"slope"', 1), "damaged"),
        (lambda text: text.replace("[-0.010650", "[-10.010650", 1), "positive semidefinite"),
    ],
    ids=["empty", "half", "a key", "a covariance"],
)
def test_a_damaged_calibration_stops_the_command(folder, capsys, damage, message):
    text = (STORED / "calibration.json").read_text(encoding="utf-8")
    Path("c.json").write_text(damage(text), encoding="utf-8")
    before = contents(folder)
    assert main([*ANALYZE, "--calibration", "c.json"]) == 2
    said = capsys.readouterr().err
    assert "c.json" in said and message in said and "calibrate again" in said
    assert contents(folder) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-200],
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"rescalings"', '"other"'),
    ],
    ids=["cut", "later", "a key"],
)
def test_a_damaged_fit_is_refused(tmp_path, damage):
    (tmp_path / "f.json").write_text(damage((STORED / "wordscores.json").read_text()))
    with pytest.raises(wwys.InputError, match=r"cannot be used|damaged"):
        load_fit(tmp_path / "f.json")


@contextmanager
def refused_quickly(message):
    start = time.process_time()
    with pytest.raises(wwys.InputError, match=message):
        yield
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("load", "megabytes"),
    [
        (wwys.load_study, 1),
        (lambda path: stan.load(path, {}), 4),
        (wwys.load_calibration, 1024),
        (load_fit, 1024),
        (load_data, 4096),
    ],
    ids=["study", "program", "calibration", "fit", "data"],
)
def test_a_file_one_byte_over_its_limit_is_not_read(tmp_path, load, megabytes):
    (file := tmp_path / "large.csv").touch()
    os.truncate(file, megabytes * 2**20 + 1)  # sparse, so it takes no room
    with refused_quickly(f"over {megabytes:,} MB"):
        load(file)


@pytest.mark.parametrize("name", ["data.zip", "data.xlsx"])
def test_an_archive_that_expands_too_far_is_not_unpacked(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", "a,b\n1,2\n")
        archive.getinfo("data.csv").file_size = 2**32 + 1
    with refused_quickly("expands to over 4,096 MB"):
        load_data(tmp_path / name)


def test_a_workbook_with_a_stray_far_cell_is_not_filled_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "data.xlsx")
    with refused_quickly("Cell limit"):
        load_data(tmp_path / "data.xlsx")


@pytest.mark.parametrize(
    ("load", "text", "message"),
    [
        (wwys.load_study, "a: " + "[" * 21 + "]" * 21, "20 levels"),
        (wwys.load_study, "a: " + "[" * 500_000, "20 levels"),
        (wwys.load_study, "a: &a [*a]", "20 levels"),
        (wwys.load_study, f"a: &a [{'x,' * 500}]\nb: [{'*a,' * 500}]", "200,000 values"),
        (wwys.load_calibration, "[" * 500_000, "not JSON"),
        (load_fit, "[" * 500_000, "cannot be used"),
    ],
    ids=["deep", "bottomless", "circular", "aliases", "calibration", "fit"],
)
def test_nesting_and_aliases_are_limited(tmp_path, load, text, message):
    (tmp_path / "file").write_text(text)
    with refused_quickly(message):
        load(tmp_path / "file")


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("load", [wwys.load_study, wwys.load_calibration, load_fit, load_data])
@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_is_never_loaded(folder, load, protocol):
    Path("file.pkl").write_bytes(pickle.dumps(MakesFolder(), protocol))
    with pytest.raises(wwys.InputError):
        load("file.pkl")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "title",
    [
        "title: !!python/object/apply:os.mkdir [ran]",
        "title: !!python/name:os.mkdir x",
        "!!python/str title: x",
        "title: !important words",
    ],
)
def test_yaml_tags_are_refused(folder, title):
    study = Path("study.yaml")
    study.write_text(study.read_text().replace("title: A test", title))
    with pytest.raises(wwys.InputError, match=r"line 1: title .* no YAML tag"):
        wwys.load_study(study)
    assert not Path("ran").exists()


# Extras


def test_missing_dask_is_named(folder, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    posts = ["--posts", str(STORED / "posts.csv"), "--id", "id"]
    assert main(["scale", "ca", *posts, "--out", "s.csv", "--scheduler", "unused"]) == 2
    said = capsys.readouterr().err
    assert "pip install distributed" in said and '".[dask]"' in said


def test_missing_arviz_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(wwys.InputError, match=r"pip install arviz .*\[arviz\]"):
        stan.Draws({}, {}).to_arviz()


def test_missing_scikit_learn_is_named(monkeypatch):
    from wwys.scaling.spectral import _map

    monkeypatch.setitem(sys.modules, "sklearn.manifold", None)
    with pytest.raises(wwys.InputError, match=r"pip install scikit-learn .*\[text\]"):
        _map(None, 1)
