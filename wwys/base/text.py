"""Matching what people type, and naming it in messages."""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection, Iterable

from wwys.base.errors import InputError

# Spacing, apostrophes in all their shapes, and invisible marks.
_IGNORED = re.compile("[\\s'’‘ʼ`´′\u200b\u200e\u200f\ufeff]+")
_PLAIN = str.maketrans("“”„‐‑–—", '"""----')
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")


def match_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing, apostrophes or typography."""
    plain = _IGNORED.sub("", text).translate(_PLAIN)
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", plain).casefold())


def letters(text: str) -> str:
    """Equal for names that differ only in case and punctuation: ``user_id`` and ``userID``."""
    return "".join(character for character in match_key(text) if character.isalnum())


def number(text: str, decimal_comma: bool = False) -> float | None:
    """The finite number that ``text`` spells, if it spells one."""
    plain = text.strip().lower().replace("−", "-")
    plain = plain.replace(",", ".") if decimal_comma else plain
    return float(plain) if _NUMBER.fullmatch(plain) and math.isfinite(float(plain)) else None


def quoted(text: object, limit: int = 60) -> str:
    """A user's text as it appears in a message: on one line, and not too long."""
    line = " ".join(str(text).split())
    return f'"{line if len(line) <= limit else line[: limit - 1] + "…"}"'


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quoted items with commas between them, cut short after ``limit``."""
    names = [quoted(item) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def near_miss(text: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that suggests the closest choice, or nothing if none is close."""
    by_key = {match_key(choice): choice for choice in choices}
    close = difflib.get_close_matches(match_key(text), by_key, 1, likeness)
    return f" Did you mean {quoted(by_key[close[0]])}?" if close else ""


def counted(n: int, noun: str) -> str:
    """``1 phrase``, ``2,339 respondents``."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def check_choice(value: str, choices: Collection[str], what: str) -> None:
    """Stop unless an option has one of its allowed values."""
    if value not in choices:
        raise InputError(f"There is no {what} {quoted(value)}. Choose from {listing(choices, 20)}.")


def markdown_text(text: str) -> str:
    """On one line, and with nothing that Markdown would take for markup."""
    return re.sub(r"([\\`*_{}\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))
