"""The names and codes that a wwys survey writes into its export, and the reader looks for.

They depend on a phrase's text and never on its place, so reordering a study file after fielding
cannot attach answers to the wrong phrase. Exports outlive releases: these rules never change.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from itertools import count

from wwys.base.text import match_key, number

CONTEXT = "context"
CONSENT = "consent"
WORDING = "wwys_wording"
RANDOMIZED = "wwys_randomized"
STRATUM = "wwys_stratum"
EXIT = "wwys_exit"
SCALE = "wwys_scale"  #: a digest of the scale, without which numbers could be misread
NO_CONSENT, SCREENED_OUT = "no_consent", "screened_out"  #: values of ``EXIT``


def digest(*texts: str, length: int = 6) -> str:
    joined = "\n".join(map(match_key, texts)).encode(errors="replace")
    return hashlib.sha256(joined).hexdigest()[:length]


def _slug(phrase: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", phrase))
    words = "_".join(re.findall(r"[a-z0-9]+", unaccented.lower()))
    if re.fullmatch(r"[A-Za-z0-9 ]{1,27}", phrase):
        return words
    return f"{words[:20].strip('_')}_{digest(phrase)}".lstrip("_")


def answer_tag(phrase: str) -> str:
    """The column of a phrase's answers. It fits Stata's 32 characters."""
    return f"say_{_slug(phrase)}"


def shown_tag(phrase: str) -> str:
    """The column that holds 1 where a pool phrase was drawn."""
    return f"show_{_slug(phrase)}"


def scale_digest(scale: Sequence[str]) -> str:
    return f"s{digest(*scale)}"  # the letter stops a spreadsheet from reading it as a number


def values(labels: Sequence[str]) -> list[int]:
    """What ordered choices count as: their own numbers if they are all integers, or 1, 2, ..."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", label) for label in labels):
        return [int(label) for label in labels]
    return list(range(1, len(labels) + 1))


def recodes(labels: Sequence[str], dont_know: str | None = None) -> dict[str, int]:
    """The number exported for each label. None spells another label, so both modes read alike."""
    usual = dict(zip(labels, values(labels), strict=True)) | ({dont_know: 99} if dont_know else {})
    spelt = {number(label): label for label in usual}
    moved = ({label: 1000 * k + i for i, label in enumerate(usual, start=1)} for k in count(1))
    codes = usual
    while any(spelt.get(code, label) != label for label, code in codes.items()):
        codes = next(moved)
    return codes
