"""Commands and their options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from wwys.base.version import __version__
from wwys.cli import commands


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

    sub = command(commands.calibrate)
    sub.add_argument("data", metavar="DATA", nargs="+", help="one or more files of responses")
    sub.add_argument("--out", metavar="FILE", required=True, help="the calibration to write (JSON)")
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
    _fitting(sub, method=True, scoring=True)
    return parser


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
