"""From text to word ids. Each distinct run of non-spaces is cleaned once, in Arrow."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wwys.corpus.characters import as_seen, with_real_spaces
from wwys.numerics.arrays import Bools, Ints

BREAK = "|"  #: stands where punctuation, a link or a mention was; no phrase spans one
#: How each word was used, as counts. They tell names from other words.
USES = ("all", "inside", "capitalised", "after_title", "after_place_word", "after_capital")

_TITLES = (
    "mr mrs ms dr sen senator rep representative gov governor president pres speaker leader "
    "secretary sec judge justice mayor pope minister chairman congressman congresswoman"
)
_PLACE_WORDS = "in from near across throughout visit visiting en em im à"
_LINK = r"(https?:|www\.)\S*|\S*\.(com|org|gov|net|ly|co|be)(/\S*|\b)"
_ADDRESS_OR_MENTION = r"[\w.]*@[\pL\pN_.\-]*"
_CUT_OFF_WORD = r"[\pL\pN#]+\.\.\.$"
_STEPS = (
    ("[’‘ʼ`]", "'"),
    (f"(?i){_LINK}|{_ADDRESS_OR_MENTION}|{_CUT_OFF_WORD}", " | "),
    (r"\b(\pL)\.(\pL)\.(?:(\pL)\.)?", r"\1\2\3"),  # U.S. is one word
    (r"(?i)\b(mr|mrs|ms|dr|sen|rep|gov|pres|sec)\.", r"\1 "),
    (r"--+|[^\pL\p{Mn}\p{Mc}\pN#'\- \x{200c}\x{200d}]+", " | "),  # punctuation and symbols
    (r"(^|[ #'\-])\pM+", r"\1"),  # an accent with no letter to sit on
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
    """Return the words of some posts. Every post starts with a break.

    With ``mentions``, an @handle is a word, and not a break.

    >>> tokens = tokenize(pa.array(["Raise the #wage, now"]))
    >>> tokens.words.take(tokens.ids).to_pylist()
    ['|', 'raise', 'the', 'wage', '|', 'now']
    """
    # A chunk is a run of non-spaces. A form is a word as it was written, with its case and its #.
    posts = pc.binary_join_element_wise(BREAK, with_real_spaces(texts), " ")
    chunks_by_post = pc.utf8_split_whitespace(posts)
    chunks = chunks_by_post.flatten().dictionary_encode()
    forms_by_chunk = _forms(chunks.dictionary, mentions)
    forms = forms_by_chunk.flatten().dictionary_encode()
    bare = pc.utf8_ltrim(forms.dictionary, "#")
    words = pc.if_else(pc.equal(bare, ""), BREAK, pc.utf8_lower(bare)).dictionary_encode()

    # Each chunk stands for a few forms: write them out.
    chunk = chunks.indices.to_numpy()
    starts = forms_by_chunk.offsets.to_numpy()
    sizes = np.diff(starts)[chunk]
    ends = np.cumsum(sizes)
    places = np.repeat(starts[chunk] - ends + sizes, sizes) + np.arange(sizes.sum())
    form = forms.indices.to_numpy()[places]
    ids = words.indices.to_numpy()[form]
    lengths = np.diff(np.append(0, ends)[chunks_by_post.offsets.to_numpy()])
    uses = _uses(words.dictionary, ids, forms.dictionary, form)
    return Tokenized(words.dictionary, ids, lengths, uses)


def _uses(words: pa.Array, ids: Ints, forms: pa.Array, form: Ints) -> Ints:
    """The counts of ``USES`` by word, from each token's place in ``words`` and in ``forms``."""
    previous = np.roll(ids, 1)

    def follows(listed: str) -> Bools:
        return pc.is_in(words, pa.array(listed.split())).to_numpy(False)[previous]

    def looks(pattern: str) -> Bools:
        return pc.match_substring_regex(forms, pattern).to_numpy(False)[form]

    inside = ~follows(BREAK) & ~looks("^#")
    like_a_name = inside & looks(r"^\p{Lu}\p{Ll}+$")
    tokens = {
        "all": ids,
        "inside": ids[inside],
        "capitalised": ids[inside & looks(r"^\p{Lu}")],
        "after_title": ids[follows(_TITLES)],
        "after_place_word": ids[follows(_PLACE_WORDS)],
        "after_capital": ids[np.roll(like_a_name, 1)],
    }
    return np.column_stack([np.bincount(tokens[use], minlength=len(words)) for use in USES])


def _forms(chunks: pa.Array, mentions: bool) -> pa.ListArray:
    """The words and breaks in each chunk. A chunk with nothing visible has neither."""
    unusual = pc.match_substring_regex(chunks, r"[^[:ascii:]]|&#?\w+;|\\u|<U\+")
    seen = [as_seen(chunk) for chunk in chunks.filter(unusual).to_pylist()]
    chunks = pc.replace_with_mask(chunks, unusual, pa.array(seen, pa.string()))

    # Most distinct chunks are links or plain words, which need none of the slow steps.
    is_link = pc.and_not(pc.starts_with(chunks, "http"), pc.match_substring(chunks, " "))
    chunks = pc.if_else(is_link, BREAK, chunks)
    punctuated = pc.invert(pc.match_substring_regex(chunks, r"^(#?[A-Za-z0-9]+|\|)$"))
    text = chunks.filter(punctuated)
    steps = (*_HIDE, *_STEPS, *_SHOW) if mentions else _STEPS
    for pattern, replacement in steps:
        text = pc.replace_substring_regex(text, pattern, replacement)
    chunks = pc.replace_with_mask(chunks, punctuated, pc.utf8_trim_whitespace(text))

    is_empty = pc.equal(chunks, "")
    return pc.utf8_split_whitespace(pc.if_else(is_empty, None, chunks))
