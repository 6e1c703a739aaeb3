"""One function a command. Its docstring is its help."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import wwys

_CORPUS = "posts authors id text label left right language reposts scheduler seed"
_READING = "sheet encoding decimal"


def _pick(options: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names.split()}


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}")


def demo(options: Namespace) -> None:
    """Run a whole simulated study, and set the results beside the truth."""
    print(wwys.demo(options.out, **_pick(options, "overwrite method engine seed")))
    print(f"Open {Path(options.out) / 'report.html'}")


def init(options: Namespace) -> None:
    """Write a commented study file to edit."""
    chosen = _pick(options, f"from_export language templates overwrite {_READING}")
    draft = wwys.init(options.folder, **chosen)
    print(f"Wrote {draft.path}.", *(f"Check: {remark}" for remark in draft.to_check), sep="\n")
    if options.language:
        print("Its texts are in English and its questions are American: translate and adapt them.")


def discover(options: Namespace) -> None:
    """Find candidate phrases in posts whose authors' sides are known."""
    chosen = _pick(options, f"out overwrite region top penalty {_CORPUS} {_READING}")
    print(wwys.discover(**chosen))
    print(f"Wrote {options.out}. Review the candidates in {options.out.removesuffix('.csv')}.html")


def add(options: Namespace) -> None:
    """Add phrases to a study file, keeping its comments."""
    chosen = _pick(options, "from_file fixed sheet encoding")
    added = wwys.add_phrases(options.study, options.phrases, **chosen)
    print(f"Added to {options.study}: {', '.join(added) or 'nothing new'}.")


def form(options: Namespace) -> None:
    """Choose the phrases that measure both traits best."""
    print(
        wwys.choose_form(
            **_pick(options, "study length fixed pool must topics calibration out overwrite")
        )
    )


def power(options: Namespace) -> None:
    """Estimate power by simulation, through the real estimator."""
    names = (
        "study n effects out calibration lengths phrase_tests recalibrate replications seed "
        "scheduler overwrite"
    )
    print(wwys.power(**_pick(options, names)))


def pilot(options: Namespace) -> None:
    """Size the pilot that would calibrate a study's new phrases."""
    print(wwys.size_pilot(**_pick(options, "study precision calibration")))


def plan(options: Namespace) -> None:
    """Write an analysis plan to pre-register."""
    wwys.plan(**_pick(options, "study n out overwrite"))
    print(
        f"Wrote {options.out}. Name it as `plan:` in the study file, and the report will list "
        "departures."
    )


def build(options: Namespace) -> None:
    """Make the Qualtrics survey, a preview of it and a codebook."""
    print(wwys.build(options.study, **_pick(options, "out overwrite block_only")))
    print(f"Open {Path(options.out) / 'preview.html'}, then import survey.qsf into Qualtrics.")


def simulate(options: Namespace) -> None:
    """Write an export of the survey, as answered by simulated people."""
    chosen = _pick(options, "out overwrite effects calibration dropout skip dont_know numeric seed")
    result = wwys.simulate(options.study, options.n, export_after=options.export_after, **chosen)
    _print_notes(result.notes)
    print(f"Wrote {options.out}: {len(result.truth):,} responses.")


def inspect(options: Namespace) -> None:
    """Say what an export holds."""
    found = wwys.inspect(options.export, **_pick(options, "sheet encoding"))
    print(found.to_json() if options.json else found)


def check(options: Namespace) -> int:
    """Say whether an export shows the design working. The status is 1 if it does not."""
    print(found := wwys.check(options.study, options.export))
    return 0 if found.passed else 1


def calibrate(options: Namespace) -> None:
    """Stage one: estimate each phrase's slant and thresholds."""
    result = wwys.calibrate(
        options.study,
        *options.data,
        **_pick(options, "others extend out overwrite method engine seed"),
    )
    _print_notes(result.notes)
    print(
        f"Wrote {options.out}: {len(result.names)} phrases, {result.n_respondents:,} people in all."
    )


def score(options: Namespace) -> None:
    """Stage two: place respondents, with the phrases held fixed."""
    result = wwys.score(
        options.study,
        options.data,
        **_pick(options, "calibration out overwrite scoring engine seed"),
    )
    for reason, n in result.exclusions.groupby("reason")["n"].sum().items():
        print(f"Not scored ({reason}): {n:,}")
    print(f"Wrote {options.out}: {len(result.table):,} respondents.")


def analyze(options: Namespace) -> None:
    """The main job: both stages, the effects of each context, and a report."""
    chosen = _pick(
        options, "others out overwrite calibration posts follows method scoring engine seed"
    )
    print(wwys.analyze(options.study, options.data, **chosen))
    print(f"Open {Path(options.out) / 'report.html'}")


def scale(options: Namespace) -> None:
    """Estimate ideal points from posts, follows or both."""
    chosen = {name: value for name, value in vars(options).items() if name not in ("run", "scaler")}
    print(wwys.scale(options.scaler, **chosen))
    print(f"Wrote {options.out}.")


def compare(options: Namespace) -> None:
    """Set ideal points beside each other, known scores and WWYS scores."""
    chosen = _pick(options, f"authors known id label left right out overwrite {_READING}")
    print(wwys.compare(options.estimates, **chosen))
