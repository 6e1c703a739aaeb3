"""Commands and their options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from wwys.base.version import __version__
from wwys.cli import commands

_DEFAULT = "default: %(default)s"
_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="wwys", description='Design, field and analyse "What Would You Say?" experiments.'
    )
    parser.add_argument("--version", action="version", version=f"wwys {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[Namespace], int | None], study: bool = True) -> ArgumentParser:
        sub = choices.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        if study:
            sub.add_argument("study", metavar="STUDY", help="the study file")
        return sub

    sub = command(commands.demo, study=False)
    sub.add_argument("--out", metavar="DIR", default="wwys-demo", help="default: %(default)s")
    _fitting(sub, method=True)

    sub = command(commands.init, study=False)
    sub.add_argument("folder", metavar="DIR", help="where to write study.yaml")
    sub.add_argument("--from", dest="from_export", metavar="EXPORT", help="draft it from an export")
    sub.add_argument("--language", metavar="CODE", help="write out every text, to translate")
    sub.add_argument("--templates", action="store_true", help="write out the question templates")

    sub = command(commands.build)
    sub.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    sub.add_argument("--block-only", action="store_true", help="assignment and phrases alone")

    sub = command(commands.simulate)
    sub.add_argument("--n", type=int, required=True, help="rows in the export")
    sub.add_argument("--out", metavar="FILE", required=True, help="the export to write (CSV)")
    _truth(sub)
    sub.add_argument("--dropout", metavar="[CONTEXT=]RATE", help="default: 0.03", **_MANY)
    sub.add_argument("--skip", metavar="RATE", type=float, default=0.01, help=_DEFAULT)
    sub.add_argument("--dont-know", metavar="RATE", type=float, default=0.03, help=_DEFAULT)
    sub.add_argument("--numeric", action="store_true", help="numbers in place of choice text")

    sub = command(commands.inspect, study=False)
    sub.add_argument("export", metavar="EXPORT", help="a file of responses")
    sub.add_argument("--json", action="store_true", help="print JSON")

    sub = command(commands.check)
    sub.add_argument(
        "export", metavar="EXPORT", help="test responses, a pilot, or the study so far"
    )

    sub = command(commands.calibrate)
    sub.add_argument("data", metavar="DATA", nargs="+", help="one or more files of responses")
    sub.add_argument("--out", metavar="FILE", required=True, help="the calibration to write (JSON)")
    sub.add_argument("--extend", metavar="FILE", help="add to this calibration, holding it fixed")
    _others(sub, "another study for the pool")
    _fitting(sub, method=True)

    sub = command(commands.score)
    sub.add_argument("data", metavar="DATA", help="a file of responses")
    sub.add_argument("--calibration", metavar="FILE", required=True, help="from wwys calibrate")
    sub.add_argument("--out", metavar="FILE", required=True, help="the scores to write (CSV)")
    _fitting(sub, scoring=True)

    sub = command(commands.analyze)
    sub.add_argument("data", metavar="DATA", help="a file of responses")
    sub.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    sub.add_argument("--calibration", metavar="FILE", help="default: calibrate on DATA itself")
    _others(sub, "another experiment with the same control")
    _fitting(sub, method=True, scoring=True)
    return parser


def _others(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--with",
        dest="others",
        nargs=2,
        metavar=("STUDY", "DATA"),
        action="append",
        default=[],
        help=f"{meaning}; may be repeated",
    )


def _truth(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--effect",
        dest="effects",
        metavar="[CONTEXT:]TRAIT=SIZE",
        help="a true effect, in model units",
        **_MANY,
    )
    parser.add_argument("--calibration", metavar="FILE", help="the true phrases; default: the bank")
    parser.add_argument("--seed", metavar="N", type=int, default=1, help=_DEFAULT)


def _fitting(parser: ArgumentParser, method: bool = False, scoring: bool = False) -> None:
    group = parser.add_argument_group("fitting")
    if method:
        group.add_argument(
            "--method",
            choices=["stan", "laplace"],
            default="stan",
            help="full Bayes (the default), or its quick normal approximation",
        )
    if scoring:
        group.add_argument(
            "--scoring",
            choices=["quadrature", "stan"],
            default="quadrature",
            help="exact integration (the default), or the paper's second Stan program",
        )
    group.add_argument(
        "--engine",
        choices=["auto", "cmdstan", "embedded"],
        default="auto",
        help="auto takes CmdStan if it is installed, and otherwise the embedded Stan",
    )
    group.add_argument("--seed", metavar="N", type=int, default=1, help="default: %(default)s")
