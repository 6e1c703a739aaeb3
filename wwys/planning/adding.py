"""``add``: chosen phrases, into a study file."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.output import replacing
from wwys.base.text import match_key, quoted
from wwys.data.no_answer import NO_VALUE
from wwys.study.loading import MAX_BYTES, parse_study
from wwys.study.writing import with_phrases
from wwys.tables import ReadOptions, open_table
from wwys.tables.opening import refuse_unused_options
from wwys.tables.truth import truth_value

_TICKS = ("x", "×", "✓", "✔", "*", "ok", "keep")


def add_phrases(
    study: PathLike,
    phrases: Sequence[str] = (),
    *,
    from_file: PathLike | None = None,
    fixed: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Add phrases to the pool, or to the fixed ones, and return those that were new.

    ``from_file`` has one phrase a line, or is ``discover``'s table with a ``keep`` column added.
    ``sheet`` and ``encoding`` are of that file.
    """
    options = ReadOptions(sheet, encoding)
    refuse_unused_options(options, [from_file])
    given = [
        *([phrases] if isinstance(phrases, str) else phrases),
        *(_chosen(from_file, options) if from_file else ()),
    ]
    if not (given := [phrase.strip() for phrase in given if match_key(phrase)]):
        raise InputError("There are no phrases to add. Name some, or give a file with --from.")
    text = read_text(study, "study file", MAX_BYTES)
    known = {match_key(phrase) for phrase in parse_study(text, str(study)).phrases.all}
    new = [phrase for key, phrase in {match_key(p): p for p in given}.items() if key not in known]
    if new:
        edited = with_phrases(text, str(study), "fixed" if fixed else "pool", new)
        with replacing(study) as file:
            file.write_text(edited, encoding="utf-8", newline="")
            shutil.copymode(Path(study).expanduser(), file)
    return new


def _chosen(path: PathLike, options: ReadOptions) -> list[str]:
    if Path(path).suffix.lower() == ".txt":
        mend = ", or name its encoding with --encoding"
        return read_text(path, "list of phrases", MAX_BYTES, options.encoding, mend).splitlines()
    with open_table(path, options, merit=lambda table: table.find("keep") is not None) as table:
        phrase, keep = table.find("phrase"), table.find("keep")
        if phrase is None or keep is None:
            raise InputError(
                f'{path} needs the columns "phrase" and "keep", with an x beside each to add.'
            )
        frame = table.load([phrase, keep])
    chosen = []
    for row, text, mark in frame[[phrase, keep]].itertuples():
        mark = mark.strip()
        is_kept = mark.lower() in _TICKS or truth_value(mark)
        if is_kept is None and mark not in ("-", *NO_VALUE):
            raise table.mistake(row, keep, f"{quoted(mark)} is unclear. Write x, or nothing.")
        if is_kept:
            chosen.append(re.sub(r"^'(?=[=+\-@])", "", text))  # our own guard against formulas
    return chosen
