"""A post's characters as its reader saw them: no escapes, nothing invisible, one spelling each."""

import html
import json
import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

_WRITTEN_SPACE = r"\\+[nrt]"
_WRITTEN_CODES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_WRITTEN_BY_R = re.compile(r"<U\+(000[0-9A-F]{5}|[0-9A-F]{4})>")

# These symbols would pass for letters or digits, and become part of the next word.
_LETTERLIKE_EMOJI = re.compile(
    "[0-9#*]?\ufe0f?\u20e3"  # keycaps
    "|[™℠ℹ🈁-🉑]"
    "|[Ⓜ㊗㊙]\ufe0f"
)
_ANY_SYMBOL = "•"

_ARABIC_OR_INDIC = re.compile("[\u0620-\u06ff\u0750-\u077f\u08a0-\u0dff\ufb50-\ufdff\ufe70-\ufefc]")
_MALAYALAM_VIRAMA = "\u0d4d"

_UNUSUAL_SPACE = re.compile(
    "[\u115f\u1160\u3164\uffa0]"  # Hangul fillers, which are blank but count as letters
    "|(?<![@#])\u200b(?=[^\\W\\d])"  # a zero-width space ends a word
)
_INVISIBLE = re.compile(
    "["
    "\u00ad\u034f"  # soft hyphen and grapheme joiner
    "\u200b\u2060-\u2064\ufeff"  # what else has no width
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # direction marks
    "\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"  # variation selectors
    "\U000e0000-\U000e007f"  # tags, as in the flag of Wales
    "]"
)
_JOINERS = re.compile("[\u200c\u200d]+")


def with_real_spaces(texts: pa.Array) -> pa.Array:
    r"""Return the texts with a space for each written ``\n``, ``\r`` or ``\t``.

    Collectors write line breaks so, to keep each post on one line of a table.

    >>> with_real_spaces(pa.array([r"vote\ntoday"])).to_pylist()
    ['vote today']
    """
    return pc.replace_substring_regex(texts, _WRITTEN_SPACE, " ")


def as_seen(text: str) -> str:
    r"""Return the text without escapes or invisible characters, in Unicode's form NFKC.

    >>> as_seen("Q&amp;A in the cafe\u0301 on Mon\u00adday")
    'Q&A in the café on Monday'
    """
    text = html.unescape(html.unescape(text))  # some collectors escape what was escaped already
    text = _WRITTEN_CODES.sub(_decoded, text)
    text = _WRITTEN_BY_R.sub(lambda code: without_half_emoji(chr(int(code[1], 16))), text)
    text = _LETTERLIKE_EMOJI.sub(_ANY_SYMBOL, text)
    text = _UNUSUAL_SPACE.sub(" ", text)
    text = _INVISIBLE.sub("", text)
    text = _JOINERS.sub(_joiner_if_needed, text)
    text = text.replace("´", "'")  # typed for an apostrophe; NFKC would make it a loose accent
    # Arrow's own utf8_normalize leaves accents apart from their letters in some releases.
    return unicodedata.normalize("NFKC", text)


def without_half_emoji(text: str) -> str:
    r"""Return text that UTF-8 can hold. A post that was cut short may end inside an emoji.

    >>> without_half_emoji("so good \ud83d")
    'so good ?'
    """
    return text.encode(errors="replace").decode()


def _decoded(codes: re.Match[str]) -> str:
    return without_half_emoji(json.loads(f'"{codes[0]}"'))


def _joiner_if_needed(joiners: re.Match[str]) -> str:
    """Joiners and non-joiners are part of a word's spelling in Persian and in Indic scripts."""
    text = joiners.string
    start, end = joiners.span()
    before = text[start - 1 : start]
    after = text[end : end + 1]
    inside_word = _is_arabic_or_indic_letter(before) and _is_arabic_or_indic_letter(after)
    makes_final_letter = before == _MALAYALAM_VIRAMA and text[start] == "\u200d"
    return text[start] if inside_word or makes_final_letter else ""


def _is_arabic_or_indic_letter(character: str) -> bool:
    if not _ARABIC_OR_INDIC.match(character):
        return False
    return unicodedata.category(character).startswith(("L", "M"))  # a letter or a vowel sign
