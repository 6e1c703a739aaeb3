"""The words and codes by which a file says that there is no answer."""

import re

import numpy as np

from wwys.base.text import match_key
from wwys.numerics.arrays import Floats
from wwys.tables import Table

#: How Qualtrics, R, Stata, pandas, SPSS and Excel write "nothing here".
NO_VALUE = ("", "-99", "NA", "N/A", "NaN", "<NA>", "#N/A", "#NULL!", "NULL", ".")

_DONT_KNOW = """
    don't know, do not know, don't know this phrase, can't say, cannot say, can't choose,
    haven't thought much about this, haven't thought much about it, kann ich nicht beurteilen,
    weiß nicht, weiß ich nicht, ich weiß nicht, ne sait pas, ne sais pas, je ne sais pas,
    no sabe, no sé, no lo sé, não sabe, não sei, non so, non sa, weet niet, weet ik niet,
    nie wiem, trudno powiedzieć, vet inte, vet ej, vet ikke, ved ikke, не знаю,
    затрудняюсь ответить, わからない, 不知道
"""
_DECLINED = """
    refused, refusal, refuse, refused to answer, refuse to answer, unknown, missing,
    no answer, not answered, no response, nonresponse, not stated, not ascertained, not asked,
    not applicable, inapplicable, not available, skipped, skipped on web,
    web blank, declined, declined to answer, decline to answer, decline to state,
    prefer not to say, prefer not to answer, prefer not to disclose, prefer not to respond,
    rather not say, keine angabe, verweigert, angabe verweigert, nicht beantwortet, unbekannt,
    refus, sans réponse, non réponse, préfère ne pas répondre, je préfère ne pas répondre,
    no contesta, no responde, prefiero no responder, prefiero no decirlo, não responde,
    não respondeu, prefiro não responder, prefiro não dizer, non risponde,
    preferisco non rispondere, geen antwoord, onbekend, odmowa odpowiedzi, отказ от ответа, 無回答
"""
# Alone, these can be answers: NC is North Carolina, and "Not sure" may be a rating's middle.
_SHORT_DONT_KNOW = {"dk", "ns", "nsp"}
_MAY_BE_A_POINT = {"notsure", "unsure", "noopinion", "doesnotapply", "other"}
_UNCLEAR = _SHORT_DONT_KNOW | _MAY_BE_A_POINT | {"ref", "na", "nc", "iap"}
_NO_VALUE_KEYS = {match_key(text) for text in NO_VALUE}
_DONT_KNOW_KEYS = {match_key(text) for text in _DONT_KNOW.split(",")}
_DECLINED_KEYS = {match_key(text) for text in _DECLINED.split(",")}
_ALL_KEYS = _DONT_KNOW_KEYS | _DECLINED_KEYS | _UNCLEAR
# As in "-9. Refused", "Don't know (VOL.)", "[NA] Not answered" and "I would rather not say".
_TRIMMINGS = re.compile(r"^\W*\d+\W+|\((vol|do not read)[^)]*\)|\[na\]|^i( would|['’]d)? ", re.I)
_JOINT = re.compile(r"[/,;]| - | or ")

#: Numbers that survey tools and archives use for no answer.
_USUAL_CODE = re.compile(r"-[1-9]|[89]|-?(55+|66+|77+|88+|9+\d|8+9)|-1[0-3]")


def means_no_answer(text: str) -> bool:
    """Whether a cell or label is empty, or says "refused", "unknown", "don't know" or the like.

    >>> means_no_answer("-9. Refused"), means_no_answer("Refused to vote")
    (True, False)
    """
    parts = _parts(text)
    is_clear_together = len(parts - {"other"}) > 1 and not parts <= _MAY_BE_A_POINT
    is_clear = is_clear_together or not parts <= _UNCLEAR
    return match_key(text) in _NO_VALUE_KEYS or is_clear


def may_mean_no_answer(text: str) -> bool:
    """Whether it is a word such as "DK" or "Not sure", which is no answer where a number is due."""
    return bool(_parts(text))


def means_dont_know(text: str) -> bool:
    return bool(_parts(text) & (_DONT_KNOW_KEYS | _SHORT_DONT_KNOW))


def is_no_answer(table: Table, column: int, text: str) -> bool:
    """By the file's own declaration, or by the value's label, or else by its text."""
    label = table.value_labels.get(column, {}).get(text, text)
    return table.declares_missing(column, text) or means_no_answer(label)


def _parts(text: str) -> set[str]:
    """The alternatives of a label such as "Don't know / Refused", if all are ways not to answer."""
    if len(text) > 80:
        return set()
    parts = {match_key(part.strip(" .()[]")) for part in _JOINT.split(_TRIMMINGS.sub("", text))}
    return parts if parts <= _ALL_KEYS else set()


def suspect_codes(values: Floats) -> Floats:
    """Those of a column's values that are usual codes for no answer, and far outside the rest.

    >>> suspect_codes(np.array([1.0, 2, 3, 4, 5, 99, -1]))
    array([-1., 99.])
    """
    values = np.unique(values)
    is_code = values == values.round()
    is_code[is_code] = [bool(_USUAL_CODE.fullmatch(f"{value:.0f}")) for value in values[is_code]]
    is_code &= ~_runs_through_zero(values, is_code)
    codes, rest = values[is_code], values[~is_code]
    if not len(rest):
        return rest
    span = rest.max() - rest.min()
    far_above = codes >= rest.max() + max(span, 4)
    far_above |= np.isin(codes + 1, codes[far_above]) & (codes > rest.max() + 1)  # 8, beside 9
    far_below = codes < rest.min() - max(span, 4)
    alone_below_zero = (codes < 0) & (rest.min() >= 0)
    return codes[far_above | (far_below & (codes < 0)) | alone_below_zero]


def _runs_through_zero(values: Floats, is_code: np.ndarray) -> np.ndarray:
    """The negative points of a scale such as -3 to 3, which are no codes."""
    highest = values[~is_code].max(initial=0)
    small = (values < 0) & (values >= -min(13, 2 * highest))
    if not small.any():
        return small
    lowest = values[small].min()
    positives = np.count_nonzero((values > 0) & (values <= highest))
    is_mirrored = lowest == -highest and small.sum() > positives / 2
    has_no_gap = np.isin(np.arange(lowest, 1), values).all()
    is_about_even = -lowest >= highest / 2
    return small & (is_mirrored or (has_no_gap and is_about_even))
