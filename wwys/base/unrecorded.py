"""Recognising what wwys 0.1.0 wrote, since it kept no record of its files.

The formats here are that release's, and must not follow later changes. When in doubt a file is
the user's: that costs an ``--overwrite``, and the other mistake costs their work.

There are two kinds of evidence. Other programs do not keep our exact layout when they save a file.
And the files of one run were written, or copied, moments apart, which a later edit upsets.
"""

import html
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from wwys.base.files import sha256
from wwys.base.record import side_file

#: The files that look like an earlier run's, and whether each is still as it was written.
Found = dict[Path, bool]

_STUDIES_AND_TEMPLATES = {
    "2b7dbc848186b315a90772e8a650ad7c6d557845436d787b4732ac52f4ada8e0",  # init's study.yaml
    "571e80e6e56148a36d4449b1dc69d796a8f93999033abc66c78aa7886bc06c70",  # consent.html
    "de9e6df468d2c7d2907c4c2b918907384efc21d3da53148cb0be569cf6b41cba",  # matrix.html
    "98e3a43ec95d860fae23554d353c3f0c07463aeb01b53b8e23bf0ddb99cc22de",  # name.html
    "b33d3c2592f943863ee4d0bc8c06b3f17bf7610d009f2a246207ba6fb72bd7ef",  # questions.html
    "b490b5595703487cf89e6d50d60cc46fdb10373a3fb376cb7512becee8623a5b",  # single.html
}
_DEMO_STUDY = "96145ebf86242b8b8334efb1c6f8bddb282af51dded5d0c4eb81c315393ce842"

_HEADERS = {
    "discover": "phrase side coefficient n_authors stability log_odds n_authors_left "
    "n_authors_right n_posts variants example_1 example_2 example_3",
    "power": "n trait context effect power mc_error test subgroup phrases std_error detectable "
    "n_needed failed",
    "compare": "first second group n correlation conf_low conf_high",
    "codebook": "column import_id question value label",
}
# How the headers begin, where the rest depends on the run.
_ESTIMATES = "id estimate std_error"
_SCORES = (
    "respondent context lexical_ideology lexical_ideology_sd outspokenness outspokenness_sd "
    "n_answered"
)
_EXPORT = "StartDate EndDate Status IPAddress Progress"
_SCALING_TABLES = {
    "unscored": "id reason",
    "waves": "id estimate std_error wave",
    "dimensions": "dimension singular_value",
    "parameters": "parameter estimate",
    "lexical_polarization": "word polarization",
    "posts": "id row estimate",
    "learning": "posts_per_author share",
    "decay": "months_later n",
    "accuracy": "n dimensions out_of_sample",
    "regression": "group n estimate",
}

# Our tables quote all text and no number, and end each line with a line feed alone.
_TEXT = rb'(?:"[^"]*+")++'
_NUMBER = rb"-?(?:\d++(?:\.\d++)?(?:e[+-]?\d++)?|inf|nan)"
_FLAG = rb"true|false"
_CELL = rb"(?:%s|%s|%s)?+" % (_TEXT, _NUMBER, _FLAG)

_LATEX_MARKUP = re.compile(
    r"\\(begin|end)\{(table|tabular)\}(\{[lr]+\})?"
    r"|\\(centering|footnotesize|caption|(top|mid|bottom)rule|text[a-z]+(?=\{\}))"
)

# The most seconds from one file of a run to the next, apart from the time that its size takes.
_PAUSE = 1.0
_BYTES_A_SECOND = 2e6
# The least and most seconds that drawing takes. Copies of two files come closer together.
_QUICKEST_DRAWING, _SLOWEST_DRAWING = 0.03, 60.0


def recognise(command: str, main: Path, others: Sequence[Path]) -> Found:
    """What an unrecorded run of ``command`` left at ``main``, beside it and at ``others``.

    Examples
    --------
    >>> recognise("score", Path("no such file.csv"), [])
    {}
    """
    recognisers: dict[str, Callable[[], Found]] = {
        "init": lambda: _study_and_templates(main),
        "demo": lambda: _demo(main.parent),
        "discover": lambda: _candidates(main),
        "form": lambda: _form(main),
        "power": lambda: _table_and_plot(main, _HEADERS["power"]),
        "compare": lambda: _table_and_plot(main, _HEADERS["compare"]),
        "build": lambda: _survey(main.parent),
        "simulate": lambda: _export(main),
        "calibrate": lambda: {main: _is_calibration(main)},
        "score": lambda: {main: _is_scores(main)},
        "analyze": lambda: _results(main.parent),
        "scale": lambda: _scaling(main, others),
    }
    return _if_readable(recognisers.get(command, dict))


def _if_readable(recogniser: Callable[[], Found]) -> Found:
    """Where a file of the run is missing or malformed, nothing is recognised."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {path: same for path, same in recogniser().items() if path.is_file()}
    return {}


# The commands


def _study_and_templates(study: Path) -> Found:
    files = [study, *study.parent.glob("templates/*.html")]
    return {file: True for file in files if sha256(file) in _STUDIES_AND_TEMPLATES}


def _demo(folder: Path) -> Found:
    study = folder / "study.yaml"
    found = _if_readable(lambda: {study: sha256(study) == _DEMO_STUDY})
    found |= _if_readable(lambda: _survey(folder / "survey"))
    found |= _if_readable(lambda: _export(folder / "export.csv"))
    return found | _if_readable(lambda: _results(folder))


def _candidates(table: Path) -> Found:
    page = side_file(table, ".html")
    together = _in_a_row(table, page)
    # A phrase that was respelt or taken out no longer matches the page.
    in_table = re.findall(r'(?m)^"([^"]*)","(?:left|right)",', table.read_text(encoding="utf-8"))
    on_page = re.findall(r'<input type="text" value="([^"]*)"', page.read_text(encoding="utf-8"))
    same_phrases = in_table == [html.unescape(phrase) for phrase in on_page]
    return {
        table: together and same_phrases and _is_table(table, _HEADERS["discover"]),
        page: together and _is_page(page, b"<title>Candidate phrases</title>"),
    }


def _form(study: Path) -> Found:
    plot = study.with_name("precision.png")
    has_comments = re.search(rb"(?m)^ *#", study.read_bytes()) is not None
    together = _drawn_after(study, plot)
    return {study: together and not has_comments, plot: together}


def _table_and_plot(table: Path, header: str) -> Found:
    plot = side_file(table, ".png")
    together = _drawn_after(table, plot) or (_is_plot(plot) and _in_a_row(table, plot))
    return dict.fromkeys([table, plot], together and _is_table(table, header))


def _survey(folder: Path) -> Found:
    files = [folder / name for name in ("survey.qsf", "survey.txt", "preview.html", "codebook.csv")]
    qsf, text, preview, codebook = files
    survey = qsf.read_bytes()
    embedded = preview.read_bytes().partition(b'<script id="qsf" type="application/json">')[2]
    is_previewed = json.loads(survey) == json.loads(embedded.partition(b"</script>")[0])
    together = is_previewed and _in_a_row(*files)
    # Apart from its tags and piped answers, each line of survey.txt is a text of the survey.
    lines = text.read_text(encoding="utf-8").split("\n")
    texts = [line for line in lines if not line.startswith("[[") and "${" not in line]
    spelt = [json.dumps(line)[1:-1].replace("/", "\\/").encode() for line in texts]
    return {
        qsf: together and b"\n" not in survey,
        text: together and all(line in survey for line in spelt),
        preview: together and _is_page(preview, b"<title>Preview: "),
        codebook: together and _is_table(codebook, _HEADERS["codebook"]),
    }


def _export(file: Path) -> Found:
    """Qualtrics quotes few cells, and every simulated visit fell in the same four days."""
    any_cells = rb"(?:,%s)*+\n" % _CELL
    header_row = _TEXT + any_cells
    visit = rb'"2025-03-0[3-6] [\d:]{8}",%s,%s,"\*{7}"%s' % (_TEXT, _TEXT, any_cells)
    simulated = rb"(?:%s){3}(?:%s)++" % (header_row, visit)
    is_simulated = _is_table(file, _EXPORT, more=True) and re.fullmatch(
        simulated, file.read_bytes()
    )
    return {file: bool(is_simulated)}


def _is_scores(file: Path) -> bool:
    if not _is_table(file, _SCORES, more=True):
        return False
    # Any column after the usual seven is a flag.
    row = rb"%s,%s(?:,%s){5}(?:,(?:%s)?+)*+\n" % (_CELL, _CELL, _NUMBER, _FLAG)
    rows = file.read_bytes().partition(b"\n")[2]
    return re.fullmatch(rb"(?:%s)++" % row, rows) is not None and _has_every_digit(file)


def _is_calibration(file: Path) -> bool:
    if not _begins_with(file, b"{"):
        return False
    text = file.read_text(encoding="utf-8")
    content = json.loads(text)
    expected = []
    for key, value in content.items():
        if key in ("samples", "phrases", "covariance"):
            expected.append(f'"{key}": [\n    ' + ",\n    ".join(map(_json, value)) + "\n  ]")
        else:
            expected.append(f'"{key}": {_json(value)}')
    has_our_layout = text == "{\n  " + ",\n  ".join(expected) + "\n}\n"
    has_our_title = content["title"].endswith(tuple(each["title"] for each in content["samples"]))
    estimates = [content["outspokenness_sd"]]
    for phrase in content["phrases"]:
        estimates += [phrase["slant"], *(t for scale in phrase["thresholds"] for t in scale)]
    has_typed_number = any(number == round(number, 8) for number in estimates)
    return has_our_layout and has_our_title and not has_typed_number


def _results(folder: Path) -> Found:
    """``run.json`` lists the files. It came last, after the tables, the figures and the texts."""
    run = folder / "run.json"
    text = run.read_text(encoding="utf-8")
    content = json.loads(text)
    if "wwys" not in content["versions"]:
        return {}

    def listed(pattern: str) -> list[Path]:
        files = [folder / name for name in content["files"] if re.fullmatch(pattern, name)]
        return [file for file in files if file.is_file()]

    tables = listed(r"(?!export\.)\w+\.csv")
    figures = listed(r"figures/\w+\.(png|pdf)")
    texts = listed(r"calibration\.json|methods\.txt|report\.html|tables/\w+\.(md|tex)")

    def times(files: list[Path]) -> list[float]:
        return sorted(_time(file) for file in files if _time(file) <= _time(run))

    # Copying a folder gives its files new times, which hide an earlier edit.
    sequence = [*times(tables), *times(figures), *times(texts), _time(run)]
    times_are_original = (
        sequence == sorted(sequence)
        and sequence[-1] - sequence[0] >= _QUICKEST_DRAWING
        and sequence[-1] - sequence[-2] <= _PAUSE
    )
    has_our_layout = text == json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    files = [*tables, *figures, *texts]
    if times_are_original:
        found = {file: _time(file) <= _time(run) for file in files}
    else:
        copied_by = _time(run) + _seconds_to_write(*files)
        found = {file: _time(file) <= copied_by and _agrees_with_the_rest(file) for file in files}
    for table in tables:
        found[table] = found[table] and _is_table(table, more=True)
    return {file: has_our_layout and same for file, same in (found | {run: True}).items()}


def _agrees_with_the_rest(file: Path) -> bool:
    """Most texts of an analysis stand in two of its files, so an edit to one of them shows."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text)

    def read(path: Path) -> str:
        return path.read_text(encoding="utf-8")

    if file.name == "calibration.json":
        return _is_calibration(file)
    if file.name in ("methods.txt", "report.html"):
        report = file.with_name("report.html")
        methods = read(file.with_name("methods.txt")).strip()
        return _is_page(report, b"<title>") and methods in html.unescape(read(report))
    if file.suffix in (".md", ".tex"):
        latex = _LATEX_MARKUP.sub("", read(file.with_suffix(".tex")))
        return letters(latex) == letters(read(file.with_suffix(".md")))
    if file.suffix == ".pdf":
        return b"Matplotlib" in file.read_bytes()
    return file.suffix == ".csv" or _is_plot(file)


def _scaling(estimates: Path, others: Sequence[Path]) -> Found:
    """The estimates came first, then the side tables, and then the items and the fit."""
    sides = {
        side_file(estimates, f".{name}.csv"): header for name, header in _SCALING_TABLES.items()
    }
    sides = {file: header for file, header in sides.items() if file.is_file()}
    others = [file for file in others if file.is_file()]
    together = _in_a_row(estimates, side_file(estimates, ".unscored.csv"))
    end = _time(estimates) + _seconds_to_write(*sides, *others)

    whole = _is_table(estimates, _ESTIMATES, more=True) and _has_every_digit(estimates)
    found = {estimates: together and whole}
    for file, header in sides.items():
        if _begins_with(file, _header_line(header)):
            found[file] = _time(file) <= end and _is_table(file, header, more=True)
    for file in others:
        is_fit = _begins_with(file, b'{\n"format": "wwys scaling fit",')
        is_whole_fit = is_fit and file.read_text(encoding="utf-8").endswith("}}\n}\n")
        has_our_layout = is_whole_fit or _is_table(file, _ESTIMATES, more=True)
        found[file] = _time(file) <= end and has_our_layout
    return found


# Layouts


def _is_table(file: Path, header: str = "", more: bool = False) -> bool:
    """Whether it is laid out as ours, with this header and, if ``more``, any further columns."""
    if not _begins_with(file, _header_line(header) + (b"" if more else b"\n")):
        return False
    content = file.read_bytes()
    names = re.match(rb"%s(?:,%s)*+\n" % (_TEXT, _TEXT), content)
    if names is None:
        return False
    width = len(re.findall(_TEXT, names[0]))
    row = rb"%s(?:,%s){%d}\n" % (_CELL, _CELL, width - 1)
    return re.fullmatch(rb"(?:%s)*+" % row, content[names.end() :]) is not None


def _has_every_digit(table: Path) -> bool:
    """R lays a table out as we do, but rounds its numbers to 15 digits."""
    return re.search(rb"[1-9]\.\d{15}|\.0*[1-9]\d{15}", table.read_bytes()) is not None


def _is_page(file: Path, title: bytes) -> bool:
    content = file.read_bytes()
    return title in content and content.rstrip().endswith(b"</html>")


def _is_plot(file: Path) -> bool:
    content = file.read_bytes()
    return b"Matplotlib" in content[:200] and content.endswith(b"IEND\xaeB`\x82")


def _begins_with(file: Path, start: bytes) -> bool:
    """Python on Windows wrote each line feed of a text as two characters."""
    with file.open("rb") as opened:
        first = opened.read(2 * len(start))
    return first.replace(b"\r\n", b"\n").startswith(start)


def _header_line(header: str) -> bytes:
    return ",".join(f'"{name}"' for name in header.split()).encode()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


# Times


def _time(file: Path) -> float:
    return file.stat().st_mtime


def _seconds_to_write(*files: Path) -> float:
    return _PAUSE + sum(file.stat().st_size for file in files) / _BYTES_A_SECOND


def _in_a_row(*files: Path) -> bool:
    """Whether each was written, or copied, within moments of the one before."""
    return all(
        abs(_time(later) - _time(earlier)) <= _seconds_to_write(later)
        for earlier, later in pairwise(files)
    )


def _drawn_after(file: Path, plot: Path) -> bool:
    """Whether matplotlib drew ``plot`` straight after ``file`` was written."""
    return _is_plot(plot) and _QUICKEST_DRAWING <= _time(plot) - _time(file) <= _SLOWEST_DRAWING
