"""Building blocks of the study file's schema."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from wwys.base.text import listing, match_key, near_miss, quoted

T = TypeVar("T")

MAX_TEXT = 20_000  # characters


def _visible(text: str) -> str:
    if not match_key(text):
        raise ValueError("is empty. Text that starts with # needs quotes around it.")
    if len(text) > MAX_TEXT:
        raise ValueError(f"is over the limit of {MAX_TEXT:,} characters.")
    return text.strip()


Text = Annotated[str, AfterValidator(_visible)]
#: A list, for which a single value may stand.
Several = Annotated[
    tuple[T, ...], BeforeValidator(lambda v: [v] if isinstance(v, str | int | float) else v)
]
#: One of a few fixed words, in any case.
Word = BeforeValidator(
    lambda v: v.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(v, str) else v
)


class Section(BaseModel):
    """A mapping with fixed keys. Keys match in any case, and an empty one takes its default."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        keys = [str(key).strip().lower().replace("-", "_").replace(" ", "_") for key in given]
        refuse_repeats(keys, "key")
        for key in keys:
            if key not in known:
                hint = near_miss(key, known) or f" The keys here are {listing(known, 30)}."
                raise ValueError(f"{key}: is not a known key.{hint}")
        pairs = zip(keys, given.values(), strict=True)
        return {key: value for key, value in pairs if value is not None and value != ""}


def refuse_repeats(texts: Iterable[str], what: str) -> None:
    """Stop if two texts could not be told apart in a data file."""
    seen: dict[str, str] = {}
    for text in texts:
        if (key := match_key(text)) in seen:
            also = "" if seen[key] == text else f" (also written {quoted(seen[key])})"
            raise ValueError(f"has the {what} {quoted(text)} twice{also}. Keep one.")
        seen[key] = text


def one_of(text: str, choices: Iterable[str], key: str, what: str) -> str:
    """The choice that ``text``, the value of ``key``, names."""
    by_key = {match_key(choice): choice for choice in choices}
    if match_key(text) not in by_key:
        hint = near_miss(text, by_key.values()) or (
            f" Choose from {listing(by_key.values())}." if by_key else " There is none."
        )
        raise ValueError(f"{key and key + ': '}{quoted(text)} is not one of the {what}.{hint}")
    return by_key[match_key(text)]


def settle(section: BaseModel, **values: object) -> None:
    """Store the checked form of a value, from within validation of a frozen section."""
    section.__dict__.update(values)
