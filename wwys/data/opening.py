"""Opening a file of responses: the right sheet, less any rows of labels under its header."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wwys.base.errors import InputError
from wwys.data.label_rows import with_label_rows
from wwys.data.layouts import find_places
from wwys.data.long import widened
from wwys.data.matrices import find_matrices
from wwys.data.qualtrics import about_columns
from wwys.study import Study, naming
from wwys.tables import ReadOptions, Table, TableLike, open_table


@contextmanager
def open_responses(data: TableLike, study: Study) -> Iterator[Table]:
    """The table that holds a study's responses."""

    def merit(table: Table) -> int:
        return _columns_of_the_study(with_label_rows(table), study)

    with open_table(data, study.data.read_options, merit=merit) as table:
        yield with_label_rows(table)


@contextmanager
def open_export(data: TableLike, options: ReadOptions) -> Iterator[Table]:
    """The table of responses in a file that no study file describes yet."""

    def merit(table: Table) -> int:
        table = with_label_rows(table)
        return int(bool(about_columns(table) or find_matrices(table)))

    with open_table(data, options, merit=merit) as table:
        yield with_label_rows(table)


def _columns_of_the_study(table: Table, study: Study) -> int:
    with suppress(InputError):
        _, places = widened(table, study) or (table, find_places(table, study, partial=True))
        phrases = len({place.phrase for place in places})
        needed = [study.data.id, study.data.context or naming.CONTEXT, *study.analysis.columns]
        return phrases + sum(table.find(name) is not None for name in needed if name)
    return 0
