"""Elapsed time, CPU time and peak memory of a command, its child processes included."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Timing:
    elapsed: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.elapsed:.1f} s, {self.cpu:.1f} CPU s, {self.megabytes:.0f} MB"


def measure(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        job = subprocess.Popen([*map(str, command)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(job.pid, 0)
        elapsed, job.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if job.returncode:
            sys.exit(f"{command} failed:\n{errors.read()[-2000:]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Timing(elapsed, cpu, usage.ru_maxrss / 1024, output.read())


def command(*arguments):
    """Time ``wwys ARGUMENTS``."""
    return measure(sys.executable, "-m", "wwys", *arguments)


def call(setup, statement):
    """Time ``statement`` in a fresh interpreter. ``setup`` counts toward the memory alone."""
    clocks = "time.perf_counter(), time.process_time()"
    program = f"import time\n{setup}\nprint({clocks})\n{statement}\nprint({clocks})"
    whole = measure(sys.executable, "-c", program)
    lines = whole.output.splitlines()
    began, ended = ([*map(float, lines[i].split())] for i in (0, -1))
    return Timing(ended[0] - began[0], ended[1] - began[1], whole.megabytes, "\n".join(lines[1:-1]))
