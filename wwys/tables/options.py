"""What the user says about a file that could be read in two ways."""

import codecs
from dataclasses import dataclass

from wwys.base.errors import InputError
from wwys.base.text import check_choice, quoted

DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None  #: of a workbook
    encoding: str | None = None  #: of a text file that is not Unicode
    decimal: str | None = None  #: a key of ``DECIMAL_MARKS``

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice(self.decimal.lower(), DECIMAL_MARKS, "decimal mark")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"There is no encoding {quoted(self.encoding)}. Give a name such as "
                    "windows-1250, mac-roman or gbk."
                ) from None

    @property
    def decimal_mark(self) -> str | None:
        return DECIMAL_MARKS[self.decimal.lower()] if self.decimal else None


def how_to_say(key: str) -> str:
    """Where the user gives one of these options."""
    return f"as data.{key} in the study file, or with --{key} where there is none"
