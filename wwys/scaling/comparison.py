"""``compare``: ideal points beside each other, known scores and WWYS scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.spreadsheets import write_csv
from wwys.base.text import listing
from wwys.corpus.authors import Authors
from wwys.corpus.posts import ID_NAMES
from wwys.measurement import Scores
from wwys.numerics.correlation import correlation
from wwys.numerics.sides import split_of
from wwys.scaling.options import refuse_unused
from wwys.scaling.result import Scaling
from wwys.tables import ReadOptions, TableLike
from wwys.tables.opening import refuse_unused_options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ["first", "second", "group", "n", "correlation", "conf_low", "conf_high"]


@dataclass(frozen=True, repr=False)
class Comparison:
    estimates: pd.DataFrame  #: by id, a column for each measure
    leaning: pd.Series | None = None
    inputs: tuple[Path, ...] = ()

    @property
    def correlations(self) -> pd.DataFrame:
        """Each pair, among all who have both and within each side, with 95% intervals."""
        groups = {"all": self.estimates}
        if self.leaning is not None:
            split = split_of(self.leaning)
            sides = split.groups(self.leaning.reindex(self.estimates.index))
            groups |= {name: self.estimates[sides == name] for name in split.names}
        rows = []
        for pair in combinations(self.estimates, 2):
            for group, own in groups.items():
                both = own[list(pair)].dropna()
                if len(both) >= 4 and both.std().min() > 0:
                    rows.append((*pair, group, len(both), *correlation(*both.to_numpy(float).T)))
        return pd.DataFrame(rows, columns=COLUMNS)

    def plot(self) -> "Figure":
        from wwys.plots.scaling import agreement

        return agreement(self.estimates, self.leaning)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the correlations as CSV, and the plot beside them as PNG.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        with _outputs(path, self.inputs, overwrite).staged() as staged:
            write_csv(self.correlations, staged.file)
            self.plot().savefig(staged.beside(".png"))

    def __repr__(self) -> str:
        return self.correlations.to_string(index=False, float_format="{:.2f}".format)


def compare(
    estimates: Sequence[Any] | Mapping[str, Any],
    *,
    authors: TableLike | None = None,
    known: Sequence[str] = (),
    id: str | None = None,
    label: str | None = None,
    left: str | None = None,
    right: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Comparison:
    """Join measures by id, and correlate each pair.

    Parameters
    ----------
    estimates
        Results of :func:`wwys.scale` or :func:`wwys.score`, or their files or tables. Give a
        mapping to name them.
    authors, known
        A table of authors, and its columns of known scores. Its labels give the sides.
    id
        The authors' column of ids; without ``authors``, that of each file of estimates.
    out
        A CSV file to save the correlations in, beside their plot.
    sheet, encoding, decimal
        For files that could be read in two ways. See ``docs/files.md``.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    """
    named = (
        list(estimates.items())
        if isinstance(estimates, Mapping)
        else [(None, each) for each in estimates]
    )
    if authors is None:
        if known:
            raise InputError("Known scores are columns of the authors' file. Give --authors.")
        refuse_unused({"label": label, "left": left, "right": right}, "without --authors")
    given = [*(each for _, each in named), authors]
    inputs = tuple(Path(each) for each in given if isinstance(each, str | Path))
    reading = ReadOptions(sheet, encoding, decimal)
    refuse_unused_options(reading, given)
    check_overwrite(out, overwrite)
    if out is not None:
        _outputs(out, inputs, overwrite).check()
    columns: dict[str, pd.Series] = {}
    for number, (name, each) in enumerate(named, start=1):
        usual = (
            each.method
            if isinstance(each, Scaling)
            else Path(each).stem
            if isinstance(each, str | Path)
            else f"measure {number}"
        )
        table = Authors.read(
            each.authors
            if isinstance(each, Scaling)
            else each.table
            if isinstance(each, Scores)
            else each,
            id if authors is None else None,
            ("id", *ID_NAMES),
            reading,
        )
        column = "estimate" if table.table.find("lexical_ideology") is None else "lexical_ideology"
        name = name or (usual if column == "estimate" else "lexical ideology")
        columns[f"{name} ({number})" if name in columns else name] = table.numbers(
            column, "a heading of estimate"
        )
    people = None if authors is None else Authors.read(authors, id, options=reading)
    columns |= {
        name: people.numbers(name, "--known")
        for name in ([known] if isinstance(known, str) else known)
        if people
    }
    if empty := [name for name, values in columns.items() if values.isna().all()]:
        raise InputError(f"There are no numbers in {listing(empty)}.")
    found = Comparison(
        pd.DataFrame(columns),
        people and people.leaning_if_any(label, left, right),
        inputs,
    )
    if found.correlations.empty:
        samples = "; ".join(
            f"{name} has {listing(values.index[:2])}" for name, values in columns.items()
        )
        raise InputError(f"A comparison needs two measures that share at least 4 ids: {samples}.")
    if out is not None:
        found.save(out, overwrite=overwrite)
    return found


def _outputs(path: PathLike, inputs: tuple[Path, ...], overwrite: bool) -> Outputs:
    return Outputs.of_file("compare", path, [".png"], inputs=inputs, overwrite=overwrite)
