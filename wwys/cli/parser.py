"""Commands and their options."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from typing import Any

from wwys.base.version import __version__
from wwys.cli import commands

_SCALERS = (
    "ca, spectral, embedding, classifier, anchored, log-odds, wordscores, wordfish, spatial, joint"
)
_WRITERS = (
    *("demo", "init", "discover", "form", "power", "plan", "build", "simulate"),
    *("calibrate", "score", "analyze", "scale", "compare"),
)
_DEFAULT = "default: %(default)s"
_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}  # given again, the option adds more
_MANY: dict[str, Any] = _SEVERAL | {"default": []}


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

    sub = command(commands.discover, study=False)
    _corpus(sub, required=True)
    sub.add_argument(
        "--out", metavar="FILE", required=True, help="the CSV to write, beside a page to review it"
    )
    sub.add_argument("--region", metavar="COLUMN", help="authors' places; default: state or region")
    sub.add_argument("--top", metavar="N", type=int, default=300, help=_DEFAULT)
    sub.add_argument("--penalty", type=float, help="default: by cross-validation")

    sub = command(commands.add)
    sub.add_argument("phrases", metavar="PHRASE", nargs="*")
    sub.add_argument(
        "--from",
        dest="from_file",
        metavar="FILE",
        help="one phrase a line, or a CSV with a keep column",
    )
    sub.add_argument(
        "--fixed", action="store_true", help="show them to everyone; default: the pool"
    )

    sub = command(commands.form, study=False)
    sub.add_argument(
        "study",
        metavar="STUDY",
        nargs="?",
        help="choose among its phrases; default: the calibration's",
    )
    sub.add_argument(
        "--length", metavar="N", type=int, required=True, help="phrases for each respondent"
    )
    sub.add_argument(
        "--fixed", metavar="N", type=int, help="how many of them everyone sees; default: all"
    )
    sub.add_argument(
        "--pool", metavar="N", type=int, help="to draw the rest from; default: twice as many"
    )
    sub.add_argument("--must", metavar="PHRASE", help="phrases that everyone must see", **_MANY)
    sub.add_argument("--topics", metavar="TOPIC", help="topics that must be covered", **_MANY)
    sub.add_argument("--calibration", metavar="FILE", help="default: the study's, or the bank")
    sub.add_argument("--out", metavar="DIR", help="for a study file and a plot of precision")

    sub = command(commands.power)
    sub.add_argument("--n", type=int, required=True, help="respondents, over all arms", **_SEVERAL)
    sub.add_argument(
        "--out", metavar="FILE", required=True, help="the CSV to write, beside its plot"
    )
    _truth(sub)
    sub.add_argument(
        "--lengths", metavar="N", type=int, help="phrases for each respondent, to compare", **_MANY
    )
    sub.add_argument(
        "--phrase-tests", action="store_true", help="add the power of the phrase-level tests"
    )
    sub.add_argument("--recalibrate", action="store_true", help="calibrate each study on itself")
    sub.add_argument("--replications", metavar="N", type=int, default=1000, help=_DEFAULT)
    sub.add_argument("--scheduler", metavar="ADDRESS", help="of Dask, to run on")

    sub = command(commands.pilot)
    sub.add_argument(
        "--precision",
        metavar="SD",
        type=float,
        default=0.15,
        help="wanted of each new slant; default: %(default)s",
    )
    sub.add_argument("--calibration", metavar="FILE", help="default: the study's, or the bank")

    sub = command(commands.plan)
    sub.add_argument("--out", metavar="FILE", required=True, help="the plan to write (Markdown)")
    sub.add_argument("--n", type=int, help="the planned number of respondents in the analysis")

    sub = command(commands.build)
    sub.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    sub.add_argument("--block-only", action="store_true", help="assignment and phrases alone")

    sub = command(commands.simulate)
    sub.add_argument("--n", type=int, required=True, help="rows in the export")
    sub.add_argument("--out", metavar="FILE", required=True, help="the export to write (CSV)")
    _truth(sub)
    sub.add_argument("--dropout", metavar="[CONTEXT=]RATE", help="default: 0.03", **_MANY)
    sub.add_argument("--skip", metavar="RATE", type=float, default=0.01, help=_DEFAULT)
    sub.add_argument(
        "--dont-know", metavar="RATE", type=float, help="if the survey offers it; default: 0.03"
    )
    sub.add_argument("--numeric", action="store_true", help="numbers in place of choice text")
    sub.add_argument(
        "--export-after",
        metavar="HOURS",
        type=float,
        help="export this long after fielding ends, without the drop-outs not yet recorded",
    )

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
    sub.add_argument(
        "--calibration", metavar="FILE", help="default: the one that the study file names"
    )
    sub.add_argument("--out", metavar="FILE", required=True, help="the scores to write (CSV)")
    _fitting(sub, scoring=True)

    sub = command(commands.analyze)
    sub.add_argument("data", metavar="DATA", help="a file of responses")
    sub.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    sub.add_argument("--calibration", metavar="FILE", help="default: calibrate on DATA itself")
    for option in ("--posts", "--follows"):
        sub.add_argument(option, metavar="FILE", help="the respondents' own, to compare", **_MANY)
    _others(sub, "another experiment with the same control")
    _fitting(sub, method=True, scoring=True)

    sub = command(commands.scale, study=False)
    sub.add_argument("scaler", metavar="METHOD", help=f"one of {_SCALERS}. We recommend joint")
    sub.add_argument("--follows", metavar="FILE", help="a row for each follow", **_SEVERAL)
    sub.add_argument("--counts", metavar="FILE", help="author, word and count, in place of posts")
    sub.add_argument("--followed", metavar="COLUMN", help="the account that is followed")
    sub.add_argument("--out", metavar="FILE", required=True, help="the estimates to write (CSV)")
    sub.add_argument("--items-out", metavar="FILE", help="the accounts' or words' estimates")
    sub.add_argument("--fit-out", metavar="FILE", help="save the fit (JSON)")
    sub.add_argument("--fit", metavar="FILE", help="score these authors with a saved fit")
    sub.add_argument("--right-anchor", metavar="ID", help="an author, account or word on the right")
    sub.add_argument("--wave", metavar="COLUMN", help="also score each wave; year comes from dates")
    _corpus(sub, required=False)
    own = sub.add_argument_group("for some methods", argument_default=SUPPRESS)
    own.add_argument("--as-published", action="store_true", help="the paper's recipe, unguarded")
    own.add_argument("--min-authors", metavar="N", type=int, help="for an account or word to count")
    own.add_argument("--dimensions", metavar="N", type=int, help="how many to report")
    own.add_argument("--dimension", metavar="K", type=int, help="which one is the estimate")
    own.add_argument("--weights", metavar="W", type=float, help="of follows, then text", **_SEVERAL)
    own.add_argument("--tfidf", action="store_true", help="tf-idf words, and a t-SNE map")
    own.add_argument(
        "--method", dest="fitting", choices=["laplace", "stan"], help="default: laplace"
    )
    own.add_argument("--engine", choices=["auto", "cmdstan", "embedded"])
    own.add_argument("--scores", metavar="COLUMN", help="the authors' known scores")
    own.add_argument("--splits", metavar="N", type=int, help="default: 200")
    own.add_argument("--curves", action="store_true", help="learning curves, and decay over time")
    own.add_argument("--terms", metavar="FILE", help="an edited list of partisan terms")

    sub = command(commands.compare, study=False)
    sub.add_argument("estimates", metavar="FILE", nargs="+", help="from wwys scale, or scores.csv")
    sub.add_argument("--authors", metavar="FILE", help="for parties and known scores")
    sub.add_argument("--known", metavar="COLUMN", help="the authors' known scores", **_MANY)
    for option, meaning in {
        "id": "the author",
        "label": "the party",
        "left": "its left",
        "right": "its right",
    }.items():
        sub.add_argument(f"--{option}", help=meaning)
    sub.add_argument("--out", metavar="FILE", help="the CSV to write, beside its plot")

    for name in _WRITERS:
        choices.choices[name].add_argument(
            "--overwrite",
            action="store_true",
            help="replace files that wwys did not write, or that have changed since",
        )
    for name in ("inspect", "add"):
        _reading(choices.choices[name], numbers=False)
    for name in ("init", "discover", "scale", "compare"):
        _reading(choices.choices[name], numbers=True)
    return parser


def _reading(parser: ArgumentParser, numbers: bool) -> None:
    group = parser.add_argument_group("for files that could be read in two ways")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="of text that is not Unicode")
    if numbers:
        group.add_argument("--decimal", metavar="MARK", help="point or comma")


def _corpus(parser: ArgumentParser, required: bool) -> None:
    group = parser.add_argument_group("corpus")
    group.add_argument(
        "--posts",
        metavar="FILE",
        required=required,
        help="tables, or JSON from Twitter or Bluesky",
        **_SEVERAL,
    )
    group.add_argument("--authors", metavar="FILE", required=required, help="a row for each author")
    group.add_argument("--id", metavar="COLUMN", help="the author, in every file")
    group.add_argument("--text", metavar="COLUMN", help="default: text")
    group.add_argument("--label", metavar="COLUMN", help="authors' party or score; default: party")
    group.add_argument("--left", metavar="VALUE", help="the label of the left, such as D")
    group.add_argument("--right", metavar="VALUE", help="the label of the right, such as R")
    group.add_argument("--language", metavar="CODE", help="leave out posts marked with another")
    group.add_argument("--reposts", action=BooleanOptionalAction, help="whether retweets count")
    group.add_argument("--scheduler", metavar="ADDRESS", help="of Dask, to count on")
    group.add_argument("--seed", metavar="N", type=int, default=1, help=_DEFAULT)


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
