"""One result type for every method, and the saved fit that scores new authors."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.output import Outputs
from wwys.base.spreadsheets import write_csv
from wwys.base.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT: Final = "wwys scaling fit"
VERSION: Final = 1


@dataclass(frozen=True)
class Model:
    """What a method needs in order to score new authors: plain values, and tables about items."""

    settings: dict[str, Any]
    tables: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Outcome:
    """What a method returns. Left and right are put the right way round afterwards."""

    authors: pd.DataFrame  #: ``id``, ``estimate``, ``std_error``, and any more
    unscored: dict[str, pd.Index] = field(default_factory=dict)  #: ids, by reason
    items: pd.DataFrame | None = None  #: accounts or words, with the same three columns first
    model: Model | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class SavedFit:
    method: str
    sign: int
    model: Model

    def to_json(self) -> str:
        tables = {
            name: table.astype(object).where(table.notna(), None).to_dict("list")
            for name, table in self.model.tables.items()
        }
        content = {"format": FORMAT, "version": VERSION, "method": self.method, "sign": self.sign}
        content |= {"settings": self.model.settings, "tables": tables}
        return (
            "{\n"
            + ",\n".join(
                f'"{key}": {json.dumps(value, ensure_ascii=False)}'
                for key, value in content.items()
            )
            + "\n}\n"
        )


def load_fit(fit: "SavedFit | Scaling | PathLike") -> SavedFit:
    if isinstance(fit, SavedFit | Scaling):
        return fit if isinstance(fit, SavedFit) else fit.fit
    text = read_text(fit, "saved fit", 2**30)
    try:
        content = json.loads(text)
        if content["format"] != FORMAT or content["sign"] not in (-1, 1):
            raise ValueError("it is not a scaling fit")
        if content["version"] > VERSION:
            raise ValueError("it is from a later wwys")
        tables = {name: pd.DataFrame(columns) for name, columns in content["tables"].items()}
        return SavedFit(
            str(content["method"]), content["sign"], Model(dict(content["settings"]), tables)
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{fit} cannot be used ({error}). Give a file that wwys scale --fit-out wrote."
        ) from None


@dataclass(frozen=True, repr=False)
class Scaling:
    """Ideal points, with the right positive."""

    authors: (
        pd.DataFrame
    )  #: ``id``, ``estimate``, ``std_error``, and any more that the method gives
    items: pd.DataFrame  #: the same for accounts or words
    unscored: pd.DataFrame  #: ``id``, ``reason``
    fit: SavedFit
    tables: dict[str, pd.DataFrame]  #: whatever else the method gives, by name
    notes: tuple[str, ...]
    sides: pd.Series | None = None  #: by id, where the authors' labels are known
    inputs: tuple[Path, ...] = ()

    @property
    def method(self) -> str:
        return self.fit.method

    def plot(self) -> "Figure":
        """The distribution of the estimates, by side."""
        from wwys.plots.scaling import distribution

        return distribution(self.authors, self.sides)

    def plot_map(self) -> "Figure":
        """The first two dimensions, or the t-SNE map."""
        from wwys.plots.scaling import author_map

        return author_map(self.authors, self.sides)

    def save(
        self,
        path: PathLike,
        items: PathLike | None = None,
        fit: PathLike | None = None,
        *,
        overwrite: bool = False,
    ) -> None:
        """Write the estimates, and beside them ``NAME.unscored.csv`` and each further table.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        outputs = scaling_outputs(path, self.tables, [items, fit], self.inputs, overwrite)
        with outputs.staged() as staged:
            write_csv(self.authors, staged.file)
            for name, table in ({"unscored": self.unscored} | self.tables).items():
                write_csv(table, staged.beside(f".{name}.csv"))
            if items:
                write_csv(self.items, staged.path_for(items))
            if fit:
                staged.path_for(fit).write_text(self.fit.to_json(), encoding="utf-8")

    def __repr__(self) -> str:
        lines = [f"{self.method}: {counted(len(self.authors), 'author')} scored."]
        lines += [
            f"Not scored ({reason}): {n:,}"
            for reason, n in self.unscored["reason"].value_counts().items()
        ]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


def scaling_outputs(
    path: PathLike,
    tables: Iterable[str],
    others: Iterable[PathLike | None],
    inputs: tuple[Path, ...],
    overwrite: bool,
) -> Outputs:
    """The estimates, the side ``tables`` of these names, and any files of items and of the fit."""
    endings = [f".{name}.csv" for name in ("unscored", *tables)]
    named = [other for other in others if other]
    return Outputs.of_file("scale", path, endings, others=named, inputs=inputs, overwrite=overwrite)
