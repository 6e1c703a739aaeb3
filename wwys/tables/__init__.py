"""Opening any file or frame as a table of text, for surveys and corpora alike."""

from wwys.tables.opening import TableLike, open_table
from wwys.tables.options import ReadOptions
from wwys.tables.table import Table

__all__ = ["ReadOptions", "Table", "TableLike", "open_table"]
