"""Refusing what ``scale`` was given and would not use."""

from collections.abc import Mapping
from typing import Any

from wwys.base.errors import InputError
from wwys.base.text import counted
from wwys.scaling.methods import METHODS
from wwys.scaling.options import refuse_unused
from wwys.scaling.result import SavedFit

_FITTING = "as_published min_authors dimensions dimension weights tfidf scores splits curves terms"


def refuse_unused_arguments(method: str, given: Mapping[str, Any], saved: SavedFit | None) -> None:
    """Stop at the first input or option that would have no effect.

    ``given`` holds the arguments of :func:`wwys.scale` by name, with None for one not given, and
    with ``follows`` as a list.
    """

    def has(name: str) -> bool:
        return given.get(name) is not None

    def refuse(names: str, when: str) -> None:
        refuse_unused({name: given.get(name) for name in names.split()}, when)

    takes = METHODS[method].takes
    has_text = has("posts") or has("counts")
    if takes == "follows":
        refuse("posts counts", f"in {method}, which reads follows alone")
    if method == "ca" and has_text and has("follows"):
        raise InputError(
            "ca reads follows or text, not both. Leave out --follows, or else --posts or "
            "--counts; or use joint or spectral, which read both."
        )
    if method == "log-odds":  # it regresses its estimates on those from follows, within sides
        if saved:
            refuse("follows", "in log-odds with --fit")
        if not has("authors"):
            refuse("follows", "in log-odds without --authors")
    elif takes == "text":
        refuse("follows", f"in {method}, which reads text alone")

    if not has("follows"):
        refuse("followed", "without --follows")
    if not has_text:
        refuse("text tfidf", "without --posts or --counts")
    if not has("posts"):
        refuse("language reposts scheduler", "without --posts")
    if not has("authors"):
        refuse("label left right scores", "without --authors")
    if has("terms"):
        refuse("as_published min_authors", "with --terms, whose list is used as it is")
    if METHODS[method].supervised:
        refuse("right_anchor", f"in {method}, which takes its direction from the labels")
    if saved is None:
        return

    refuse(f"right_anchor items_out {_FITTING}", "with --fit, since nothing is fitted again")
    kinds = saved.model.settings.get("kinds")
    if isinstance(kinds, list):  # the sources of a method that can take several
        if "words" not in kinds:
            refuse("posts counts", "with a fit that was made from follows alone")
        networks = kinds.count("follows")
        if networks == 0:
            refuse("follows", "with a fit that was made from text alone")
        if has("follows") and len(given["follows"]) > networks:
            raise InputError(
                f"That fit was made from {counted(networks, 'file')} of follows, so it has no use "
                "for more. Give --follows the same networks, in the same order."
            )
