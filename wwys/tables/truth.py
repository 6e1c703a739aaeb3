"""True and false, as programs write them and as Excel translates them."""

from wwys.base.text import match_key

_TRUE = """1 1.0 1,0 true t yes y wahr vrai verdadero verdadeiro vero waar prawda pravda igaz tosi
sant sand sann doğru adevărat истина істина αληθες 真 是 참 はい ja oui sí sim"""
_FALSE = """0 0.0 0,0 false f no n falsch faux falso onwaar fałsz nepravda hamis epätosi falskt
falsk usann yanliş yanlış fals ложь хибність ψευδες 假 偽 否 거짓 いいえ nein non não nee"""
_MEANINGS = {match_key(word): True for word in _TRUE.split()}
_MEANINGS |= {match_key(word): False for word in _FALSE.split()}


def truth_value(text: str) -> bool | None:
    """What a cell says, or ``None`` if it says neither.

    >>> truth_value("WAHR"), truth_value("0"), truth_value("perhaps")
    (True, False, None)
    """
    return _MEANINGS.get(match_key(text))
