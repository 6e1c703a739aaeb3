"""Text going into a Qualtrics survey, and coming back out of one."""

import html
import re

# Braces and brackets start Qualtrics's piped text and the Advanced Format's tags.
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {character: f"&#{ord(character)};" for character in "{}[]"}
)
_NEW_LINE = re.compile("\r\n|[\n\r\u2028\u2029]")
_BREAK = re.compile(r"<(br|/p|/div)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def escape(text: str) -> str:
    """HTML that shows ``text`` as it is, on one line of source, and pipes nothing in."""
    return _NEW_LINE.sub("<br>", text.translate(_ESCAPES))


def plain(markup: str) -> str:
    """The text that ``markup`` shows."""
    return html.unescape(_TAG.sub("", _BREAK.sub("\n", markup))).strip()
