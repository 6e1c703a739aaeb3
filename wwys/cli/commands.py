"""One function a command. Its docstring is its help."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import wwys


def _pick(options: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names.split()}


def demo(options: Namespace) -> None:
    """Run a whole simulated study, and set the results beside the truth."""
    print(wwys.demo(options.out, **_pick(options, "method engine seed")))
    print(f"Open {Path(options.out) / 'report.html'}")


def calibrate(options: Namespace) -> None:
    """Stage one: estimate each phrase's slant and thresholds."""
    result = wwys.calibrate(
        options.study, *options.data, **_pick(options, "out method engine seed")
    )
    for note in result.notes:
        print(f"Note: {note}")
    print(f"Wrote {options.out}: {len(result.names)} phrases, {result.n_respondents:,} people.")


def score(options: Namespace) -> None:
    """Stage two: place respondents, with the phrases held fixed."""
    result = wwys.score(
        options.study, options.data, **_pick(options, "calibration out scoring engine seed")
    )
    for reason, n in result.exclusions.groupby("reason")["n"].sum().items():
        print(f"Not scored ({reason}): {n:,}")
    print(f"Wrote {options.out}: {len(result.table):,} respondents.")


def analyze(options: Namespace) -> None:
    """The main job: both stages, the effects of each context, and a report."""
    chosen = _pick(options, "out calibration method scoring engine seed")
    print(wwys.analyze(options.study, options.data, **chosen))
    print(f"Open {Path(options.out) / 'report.html'}")
