"""A real Dask scheduler with two worker processes gives what this machine gives."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import wwys
from tests.conftest import unavailable
from tests.corpora import make_corpus
from tests.studies import exact_calibration, make_study

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def started(program, folder, *arguments):
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.getenv("PYTHONPATH")]))
    with subprocess.Popen(
        [*command, "--scheduler-file", "scheduler.json"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path, "TMPDIR": str(folder)},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Gives a client and its two worker processes by id, replacing any that has died."""
    try:
        from distributed import Client
    except ModuleNotFoundError:
        unavailable("distributed is not installed")
    folder, processes = tmp_path_factory.mktemp("dask"), []
    with ExitStack() as stack:

        def two_workers():
            processes[:] = [process for process in processes if process.poll() is None]
            while len(processes) < 2:
                worker = started("worker", folder, "--no-nanny", "--nthreads", "1")
                processes.append(stack.enter_context(worker))
            return {process.pid: process for process in processes}

        def cluster():
            workers = two_workers()
            client.wait_for_workers(2, timeout=120)
            return client, workers

        stack.enter_context(started("scheduler", folder, "--port", "0"))
        two_workers()
        client = stack.enter_context(
            Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False)
        )
        yield cluster


def tasks_done(dask_worker):
    return dask_worker.state.executed_count


def die_during_second_task(dask_worker):
    """The worker finishes one task, and is killed while it holds the next."""
    execute, taken = dask_worker.execute, []

    def doomed(key, **more):
        taken.append(key)
        if len(taken) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(key, **more)

    dask_worker.execute = doomed


def discovery(scheduler=None):
    posts, authors = make_corpus(posts=30)
    files = [posts[start::12] for start in range(12)]  # a task each, on every pass
    return wwys.discover(files, authors, label="party", seed=3, scheduler=scheduler).phrases


def power(scheduler=None):
    study = make_study()
    return wwys.power(
        study,
        [80, 120],
        "stranger:outspokenness=-0.8",
        calibration=exact_calibration(study),
        replications=50,
        seed=3,
        scheduler=scheduler,
    ).table


@pytest.fixture(scope="module", params=[discovery, power])
def job(request):
    local = request.param()
    assert len(local) >= 2
    return request.param, local


def test_two_workers_give_the_local_result(start, job):
    (compute, local), (client, _) = job, start()
    before = client.run(tasks_done)
    assert_frame_equal(compute(client.scheduler.address), local, check_exact=True)
    after = client.run(tasks_done)
    assert len(after) == 2 and all(after[worker] > before[worker] for worker in after)


def test_a_worker_killed_part_way_changes_nothing(start, job):
    (compute, local), (client, processes) = job, start()
    (victim, pid), (survivor, _) = client.run(os.getpid).items()
    client.run(die_during_second_task, workers=[victim])
    assert_frame_equal(compute(client.scheduler.address), local, check_exact=True)
    assert processes[pid].wait(10) == -signal.SIGKILL
    assert list(client.nthreads()) == [survivor]
