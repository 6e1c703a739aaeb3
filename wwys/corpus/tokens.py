"""From text to word ids. Each distinct run of non-spaces is cleaned once, in Arrow."""

import html
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wwys.numerics.arrays import Bools, Ints

BREAK = "|"  #: stands where punctuation, a link or a mention was; no phrase spans one
#: How each word was used, as counts. They tell names from other words.
USES = ("all", "inside", "capitalised", "after_title", "after_place_word", "after_capital")

_TITLES = (
    "mr mrs ms dr sen senator rep representative gov governor president pres speaker leader "
    "secretary sec judge justice mayor pope minister chairman congressman congresswoman"
)
_PLACE_WORDS = "in from near across throughout visit visiting en em im à"
_STEPS = (
    ("[’‘ʼ`]", "'"),
    (
        r"(?i)(https?:|www\.)\S*|\S*\.(com|org|gov|net|ly|co|be)(/\S*|\b)|[\w.]*@[\pL\pN_.\-]*|[\pL\pN#]+\.\.\.$",
        " | ",
    ),
    (r"\b(\pL)\.(\pL)\.(?:(\pL)\.)?", r"\1\2\3"),
    (r"(?i)\b(mr|mrs|ms|dr|sen|rep|gov|pres|sec)\.", r"\1 "),
    (r"--+|[^\pL\pM\pN#'\- |\x{200c}]+", " | "),
    (r"(^| )['\-]+|['\-]+( |$)", " | "),
    (r"#+", " #"),
    (r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*)", r" \1 "),  # written without spaces
)
# A handle passes those steps disguised as letters.
_HIDE = ((r"(^|[^\w/])@(\w+)(\.[\w.\-]*\w)?", r"\1 ʬ\2 "), ("_", "ʭ"))
_SHOW = (("ʬ", "@"), ("ʭ", "_"))


@dataclass(frozen=True)
class Tokenized:
    words: pa.Array  #: lower case, without ``#``
    ids: Ints  #: positions in ``words``, post after post
    lengths: Ints  #: by post
    uses: Ints  #: (words, USES)


def tokenize(texts: pa.Array, mentions: bool = False) -> Tokenized:
    """Every post starts with a break. With ``mentions``, an @handle is a word, and not a break."""
    chunks = pc.utf8_split_whitespace(pc.binary_join_element_wise(BREAK, texts, " "))
    encoded = chunks.flatten().dictionary_encode()
    pieces = pc.utf8_split_whitespace(
        pc.utf8_trim_whitespace(_cleaned(encoded.dictionary, mentions))
    )
    forms = pieces.flatten().dictionary_encode()
    bare = pc.utf8_ltrim(forms.dictionary, "#")
    words = pc.if_else(pc.equal(bare, ""), BREAK, pc.utf8_lower(bare)).dictionary_encode()

    # Each chunk stands for a few forms: write them out.
    chunk, starts = encoded.indices.to_numpy(), pieces.offsets.to_numpy()
    sizes = np.diff(starts)[chunk]
    ends = np.cumsum(sizes)
    form = forms.indices.to_numpy()[
        np.repeat(starts[chunk] - ends + sizes, sizes) + np.arange(sizes.sum())
    ]
    ids = words.indices.to_numpy()[form]
    lengths = np.diff(np.append(0, ends)[chunks.offsets.to_numpy()])

    def among(listed: str) -> Bools:
        return pc.is_in(words.dictionary, pa.array(listed.split())).to_numpy(False)[np.roll(ids, 1)]

    def looks(pattern: str) -> Bools:
        return pc.match_substring_regex(forms.dictionary, pattern).to_numpy(False)[form]

    inside, capital = ~among(BREAK) & ~looks("^#"), looks(r"^\p{Lu}")
    after_name = np.roll(looks(r"^\p{Lu}\p{Ll}+$") & inside, 1)
    uses = [slice(None), inside, inside & capital, among(_TITLES), among(_PLACE_WORDS), after_name]
    counts = np.column_stack(
        [np.bincount(ids[which], minlength=len(words.dictionary)) for which in uses]
    )
    return Tokenized(words.dictionary, ids, lengths, counts)


def _cleaned(chunks: pa.Array, mentions: bool) -> pa.Array:
    escaped = pc.match_substring_regex(chunks, r"&#?\w+;")
    plain = pa.array(
        [html.unescape(html.unescape(chunk)) for chunk in chunks.filter(escaped).to_pylist()],
        pa.string(),
    )
    chunks = pc.replace_with_mask(chunks, escaped, plain)
    # Most distinct chunks are links or plain words, which need none of the slow steps.
    chunks = pc.if_else(pc.starts_with(chunks, "http"), BREAK, chunks)
    odd = pc.invert(pc.match_substring_regex(chunks, r"^(#?[A-Za-z0-9]+|\|)$"))
    text = pc.utf8_normalize(chunks.filter(odd), "NFKC")
    for pattern, replacement in (*_HIDE, *_STEPS, *_SHOW) if mentions else _STEPS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.replace_with_mask(chunks, odd, text)
