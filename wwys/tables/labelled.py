"""SPSS and Stata files, whose numbers have labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from wwys.base.encoding import WESTERN, encoding_of
from wwys.base.text import number, quoted
from wwys.tables.frames import in_batches
from wwys.tables.limits import CELL_BYTES, refuse_expansion
from wwys.tables.options import ReadOptions, how_to_say
from wwys.tables.table import Batch, Table, as_text, cell_text

#: A character for each byte. pyreadstat's own decoding refuses a whole file for one stray byte.
_BYTES = "ISO-8859-1"
_STRAY = "\ufffd"
_MEND = f"Save it again as Unicode, or name its encoding {how_to_say('encoding')}."


def read_labelled(path: Path, source: str, options: ReadOptions, room: int) -> Table:
    file = _LabelledFile(path, source, options, room)
    about = file.about
    value_labels = {
        position: {file.text(code): file.text(label) for code, label in labels.items()}
        for position, name in enumerate(about.column_names)
        if (labels := about.variable_value_labels.get(name))
    }

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        stored = file.columns([about.column_names[i] for i in positions])
        frame = pd.DataFrame(index=range(1, len(stored) + 1))
        for i in positions:
            frame[i] = as_text(stored[about.column_names[i]]).map(file.text, na_action=None)
            for text in frame[i].unique():
                shown = value_labels.get(i, {}).get(text, text)
                if _STRAY in shown:
                    problem = f"{quoted(shown)} has a byte that is not {file.encoding}. Retype it."
                    raise table.mistake((frame[i] == text).idxmax(), i, problem)
        return in_batches(frame)

    table = Table(
        source,
        [file.text(name) for name in about.column_names],
        read,
        typed=True,
        labels=[file.text(label) for label in about.column_labels],
        value_labels=value_labels,
        declares_missing=file.declares_missing,
    )
    return table


class _LabelledFile:
    def __init__(self, path: Path, source: str, options: ReadOptions, room: int) -> None:
        self.path, self.source, self.room = str(path), source, room
        self.is_stata = path.suffix.lower() == ".dta"
        self.read = pyreadstat.read_dta if self.is_stata else pyreadstat.read_sav
        _, self.about = self.read(self.path, metadataonly=True, user_missing=True, encoding=_BYTES)
        cells = (self.about.number_rows or 0) * len(self.about.column_names)
        refuse_expansion(source, cells * CELL_BYTES, room)
        self.encoding = self._encoding(options.encoding)

    def text(self, value: object) -> str:
        raw = cell_text(value)
        return raw if raw.isascii() else raw.encode(_BYTES).decode(self.encoding, "replace")

    def columns(self, names: list[str]) -> pd.DataFrame:
        """Codes that the file declares missing are kept, so that "don't know" is not a skip."""
        row_size = sum(max(self.about.variable_storage_width[n], CELL_BYTES) for n in names)
        refuse_expansion(self.source, row_size * (self.about.number_rows or 0), self.room)
        most = self.room // max(row_size, 1) + 1  # for a file that does not count its rows
        settings: dict[str, Any] = {} if self.about.number_rows else {"row_limit": most}
        frame, _ = self.read(
            self.path, usecols=names, user_missing=True, encoding=_BYTES, **settings
        )
        refuse_expansion(self.source, row_size * len(frame), self.room)
        return frame

    def declares_missing(self, column: int, text: str) -> bool:
        name = self.about.column_names[column]
        if not (self.is_stata or name in self.about.missing_ranges):
            return False
        is_text = self.about.readstat_variable_types[name] == "string"
        if self.is_stata:
            return not is_text and len(text) == 1 and text.isalpha()  # .a to .z
        value = text if is_text else number(text)
        ranges = self.about.missing_ranges.get(name, [])
        return value is not None and any(each["lo"] <= value <= each["hi"] for each in ranges)

    def _encoding(self, stated: str | None) -> str:
        """SPSS names its encoding. Stata does not, so its text is judged as a text file's is."""
        about = self.about
        if not self.is_stata:
            try:
                return self.read(self.path, metadataonly=True)[1].file_encoding or WESTERN
            except pyreadstat.ReadstatError:
                return "utf-8"  # the one encoding in which a byte is often stray
        texts = [*about.column_names, *filter(None, about.column_labels)]
        for labels in about.variable_value_labels.values():
            texts += labels.values()
        worded = [name for name, kind in about.readstat_variable_types.items() if kind == "string"]
        for _, column in self.columns(worded).items() if worded else ():
            texts += list(column.dropna().unique())
        return encoding_of(["\n".join(texts).encode(_BYTES)], self.source, _MEND, stated)
