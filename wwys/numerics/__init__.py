"""Statistics on plain arrays. Nothing here knows of study files, tables or plots.

Notation, shared with the Stan programs:

====================  =================  ==========================================
Public name           Paper              Arrays
====================  =================  ==========================================
lexical ideology      ``alpha``          ``traits[..., 0]``
outspokenness         ``beta``           ``traits[..., 1]``, with s.d. ``sigma``
slant                 ``gamma``          ``phrases[:, 0]``
threshold             ``gamma * c``      ``phrases[:, 1:]``, called ``tau``
====================  =================  ==========================================

``answers`` is an integer array (respondents, phrases) of scale positions from 0, with -1 for
no answer. ``phrases`` has one row a phrase, and as many columns as the scale has points.
"""
