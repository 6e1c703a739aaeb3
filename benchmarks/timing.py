"""Elapsed time, CPU time and peak memory of a command, its child processes included."""

import subprocess
import sys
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


# A process inherits its parent's peak memory, so a small one stands between us and the command.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def measure(*command):
    began = time.perf_counter()
    job = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)], capture_output=True, text=True
    )
    if job.returncode:
        sys.exit(f"{command} failed:\n{job.stderr[-2000:]}")
    output, usage = job.stdout.rstrip().rsplit("\n", 1)
    return Timing(time.perf_counter() - began, *map(float, usage.split()), output)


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
