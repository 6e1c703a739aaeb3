"""``inspect``: what a data file holds, without showing anyone's answers."""

import json
from dataclasses import dataclass

import pandas as pd

from wwys.base.text import counted, quoted
from wwys.data.matrices import Matrix, find_matrices
from wwys.data.opening import open_export
from wwys.data.qualtrics import layout_name, unreal_rows
from wwys.tables import ReadOptions, Table, TableLike
from wwys.tables.opening import refuse_unused_options


@dataclass(frozen=True, repr=False)
class Inspection:
    source: str
    layout: str
    responses: int  #: rows, before any exclusion
    not_real: dict[str, int]  #: how many of them are previews, tests and spam
    matrices: list[Matrix]
    columns: pd.DataFrame  #: ``name``, ``label`` and ``import_id``

    def to_json(self) -> str:
        matrices = [
            {"id": m.id, "tag": m.tag, "prompt": m.prompt, "rows": m.rows}
            | {"columns": list(self.columns["name"].iloc[list(m.columns)])}
            for m in self.matrices
        ]
        content = {"layout": self.layout, "responses": self.responses, "not_real": self.not_real}
        columns = self.columns.to_dict("records")
        return json.dumps(content | {"matrices": matrices, "columns": columns}, indent=2)

    def __repr__(self) -> str:
        among = ", ".join(f"{reason}: {n:,}" for reason, n in self.not_real.items() if n)
        lines = [
            f"{self.source} is {self.layout}, with {counted(len(self.columns), 'column')} and "
            f"{counted(self.responses, 'response')}{among and f' ({among})'}."
        ]
        for matrix in self.matrices:
            lines.append(
                f"\nMatrix {matrix.id}, {counted(len(matrix.rows), 'row')}: "
                f"{quoted(matrix.prompt, 70)}"
            )
            lines += [f"  {quoted(row, 90)}" for row in matrix.rows]
        others = self.columns["name"].drop([i for matrix in self.matrices for i in matrix.columns])
        lines.append(
            f"\n{'Other columns' if self.matrices else 'Columns'}: "
            f"{', '.join(filter(None, others))}"
        )
        return "\n".join(lines)


def inspect(
    data: TableLike, *, sheet: str | None = None, encoding: str | None = None
) -> Inspection:
    """Describe an export: its layout, its number of responses, and its matrix questions.

    ``sheet`` and ``encoding`` are for a file that could be read in two ways.
    """
    options = ReadOptions(sheet, encoding)
    refuse_unused_options(options, [data])
    with open_export(data, options) as table:
        frame = table.filled_rows()
    blank = [""] * len(table.names)
    columns = {
        "name": table.names,
        "label": table.labels or blank,
        "import_id": table.import_ids or blank,
    }
    return Inspection(
        source=table.source,
        layout=layout_name(table),
        responses=len(frame),
        not_real={reason: int(rows.sum()) for reason, rows in unreal_rows(table, frame).items()},
        matrices=[m for m in find_matrices(table) if not _is_multiple_choice(table, frame, m)],
        columns=pd.DataFrame(columns),
    )


def _is_multiple_choice(table: Table, frame: pd.DataFrame, matrix: Matrix) -> bool:
    """The legacy layouts export tick boxes as they do a matrix, but with nothing other than 1."""
    values = {text for column in matrix.columns for text in frame[column].unique()}
    return "legacy" in layout_name(table) and values - {"", "-99"} == {"1"}
