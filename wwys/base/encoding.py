"""Which encoding a text file is in.

chardet makes the choice. On a few accented words it can be wrong, so its word is taken only for
Unicode and for Windows Western. A file in any other encoding is refused until the user names it.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator

import chardet

from wwys.base.errors import InputError
from wwys.base.text import quoted

WESTERN = "windows-1252"
SAMPLE_CELLS = 2000
#: Western stands while it scores this share of the best encoding, as it is by far the commonest.
WESTERN_MARGIN = 0.7

_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("mac-roman", "mac-cyrillic", "cp850", "cp852", "cp866", "iso8859-2", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc-jp", "cp949"),
)
_CELL_END = re.compile(rb'[,;\t\r\n"]')
_TELLING = re.compile(rb"[\0\x80-\xff]")
# Windows's curly quotes, dashes and currency signs, which chardet mistakes for a Mac's letters.
_MARK = rb"[\x80\x85\x91-\x97\xa3\xab\xb0\xbb\xbd]"
_MAC_SPANISH = rb"(?<=[aeiou])\x96[aeiou]|\x97[a-z](ic|og)[ao]s?\b"  # compañero, económico
_TYPOGRAPHY = re.compile(
    rb"\xa0"  # a space that does not break
    rb"|(?<![a-z])\xa7"  # a section sign, which after a letter is a Mac's ß
    rb"|\x92(?=(s|t|d|m|re|ve|ll)\b)"  # an English apostrophe
    rb"|(?<=[a-z]{4})(?!%b)[\x85\x96\x97](?=[a-z]{3})"  # a dash between words
    rb"|(?<![a-z])%b|%b(?![a-z])" % (_MAC_SPANISH, _MARK, _MARK),
    re.IGNORECASE,
)
_MAC_LETTER = re.compile(rb"[a-z][\x8a\x8e\x9f]")  # ä, é and ü, which Western has as Š, Ž and Ÿ


def encoding_of(blocks: Iterable[bytes], source: str, mend: str, stated: str | None = None) -> str:
    """The encoding of the text in ``blocks``. Unicode is known for sure, so it outranks ``stated``.

    >>> encoding_of(["Süd".encode("cp1252")], "a.csv", "Save it as UTF-8.")
    'windows-1252'
    """
    cells = _cells_beyond_ascii(blocks)
    if not cells:
        return "utf-8"
    worded = [cell for cell in cells if _TELLING.search(_TYPOGRAPHY.sub(b"", cell))]
    sample = b"\n".join(worded)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_CANDIDATES, empty_input_encoding=WESTERN
    )
    is_binary = guesses[0]["encoding"] is None and sample.count(b"\0") > 10
    if is_binary:
        raise InputError(f"{source} is not text. Give it its true ending, or save it as text.")
    best = (guesses[0]["encoding"] or "utf-8").lower()
    if best.startswith("utf"):
        return best
    if stated:
        return stated
    if any(cell.decode("utf-8", "ignore").encode() == cell for cell in worded):
        return "utf-8"  # with a stray byte elsewhere, which decoding will name

    def differs(cell: bytes, encoding: str) -> bool:
        return cell.decode(encoding, "replace") != cell.decode(WESTERN, "replace")

    least = WESTERN_MARGIN * guesses[0]["confidence"]
    likely = [guess["encoding"] or best for guess in guesses if guess["confidence"] >= least]
    could_be_western = not all(differs(sample, encoding) for encoding in likely)
    if could_be_western and len(_MAC_LETTER.findall(sample)) <= len(worded) / 4:
        return WESTERN
    if could_be_western:
        best = "mac-roman"
    example = next(cell for cell in worded if differs(cell, best))
    raise InputError(
        f"{source} is not UTF-8, and its encoding cannot be told for sure. In {best} it has "
        f"{quoted(example.decode(best, 'replace'), 40)}, and in {WESTERN} "
        f"{quoted(example.decode(WESTERN, 'replace'), 40)}. {mend}"
    )


def _cells_beyond_ascii(blocks: Iterable[bytes]) -> Collection[bytes]:
    """The distinct cells that can tell encodings apart, however far into the file they start."""
    cells: dict[bytes, None] = {}
    telling_blocks = 0
    for block in blocks:
        if block.isascii() and b"\0" not in block:
            continue
        distinct = dict.fromkeys(_CELL_END.split(block))
        cells |= {cell: None for cell in distinct if _TELLING.search(cell)}
        telling_blocks += 1
        if len(cells) >= SAMPLE_CELLS or telling_blocks == 4:
            break
    return list(cells)[:SAMPLE_CELLS]


def decoded(blocks: Iterable[bytes], encoding: str, source: str, mend: str) -> Iterator[str]:
    """The text of each block. A byte that does not belong is refused, with its line."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for block in blocks:
            text = decoder.decode(block)
            line += text.count("\n")
            yield text
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        line += before.count("\n")
        raise InputError(
            f"{source}, line {line}: the byte {error.object[error.start]:#04x} after "
            f"{quoted(before[-25:])} is not {encoding} text. If it is a stray one, retype it. "
            f"{mend}"
        ) from None
