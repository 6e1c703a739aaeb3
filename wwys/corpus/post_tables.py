"""Posts in a table: which column is which, and which rows are reposts."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wwys.base.errors import InputError
from wwys.base.progress import log
from wwys.base.text import letters
from wwys.corpus import post_names as names
from wwys.corpus.columns import find_column, open_with_roles
from wwys.corpus.reposts import COMMON_MARKS, MARKS, marks_repost
from wwys.tables import ReadOptions, Table, TableLike
from wwys.tables.ids import as_ids
from wwys.tables.table import as_strings

Columns = dict[str, pa.Array]

# A Bluesky feed that was flattened into a table has the reposter in columns of their own.
_REPOSTER = {"post.author.did": "reason.by.did", "post.author.handle": "reason.by.handle"}
_AS_THEY_ARE = ("language", "date", "wave")
_TWEET_ID = r"^\d{15,}$"


def table_posts(
    source: TableLike, id: str | None, text: str | None, wave: str | None, options: ReadOptions
) -> Iterator[Columns]:
    """Yield a table's posts in batches, such as ``{"author": ..., "text": ..., "repost": ...}``.

    A batch also has ``language``, ``date`` and ``wave`` where the table does.
    """
    roles = partial(_roles, id=id, text=text, wave=wave)
    with open_with_roles(source, roles, options, "file of posts") as table:
        positions = roles(table)
        author_role = None
        for rows, cells in table.batches(list(positions.values())):
            columns = {role: as_strings(cells[position]) for role, position in positions.items()}
            author_role = author_role or _author_role(columns, table.source, named=id is not None)
            repost = _reposts(columns)
            author = columns[author_role]
            if "reposter" in columns:
                author = _replaced(author, columns["reposter"], repost)
            author = as_ids(author, partial(_mistake, table, rows, positions[author_role]))
            others = {role: columns[role] for role in _AS_THEY_ARE if role in columns}
            yield {
                "author": author,
                "text": _whole_text(columns, repost),
                "repost": repost,
            } | others


def _mistake(table: Table, rows: pd.Index, column: int, place: int, problem: str) -> InputError:
    return table.mistake(rows[place], column, problem)


def _roles(table: Table, id: str | None, text: str | None, wave: str | None) -> dict[str, int]:
    """The columns to read. A mark of reposts, or a fuller text, goes by its collector's name."""
    roles = {
        "author": _author_column(table, id),
        "text": find_column(table, text, names.TEXT, "--text"),
    }
    optional: dict[str, Sequence[str]] = {"language": names.LANGUAGE, "date": names.DATE}
    author_name = table.names[roles["author"]]
    if roles["author"] == table.find("id"):
        roles["id"] = roles["author"]
        optional["account"] = names.ACCOUNT_ID
        optional["display name"] = ["user_name"]
    if author_name in _REPOSTER:
        optional["reposter"] = [_REPOSTER[author_name]]
    if text in (None, "text", "full_text"):
        optional |= {name: [name] for name in (*names.UNCUT_TEXT, *names.REPOSTED_TEXT)}
    for role, usual in optional.items():
        if (column := table.find_usual(usual)) is not None:
            roles[role] = column

    year_from_date = wave == "year" and "date" in roles and table.find("year") is None
    if wave and not year_from_date:
        roles["wave"] = find_column(table, wave, (), "--wave")
    return roles | _mark_columns(table)


def _author_column(table: Table, given: str | None) -> int:
    if given in names.HANDLE and given not in table.names:
        handle = table.find_usual(names.HANDLE)
        if handle is not None:
            return handle
    usual = (*names.AUTHOR, *names.ACCOUNT_ID, *names.HANDLE, "id")
    return find_column(table, given, usual, "--id")


def _mark_columns(table: Table) -> dict[str, int]:
    """Marks are known by their letters, because R, Stata and SPSS respell dots and underscores."""
    marks = {letters(mark): mark for mark in sorted(MARKS)}
    header = [letters(name) for name in table.names]
    return {marks[name]: i for i, name in enumerate(header) if name in marks}


def _author_role(columns: Columns, source: str, named: bool) -> str:
    """A column called ``id`` holds authors in a table made by hand, and posts in a collector's."""
    if "id" not in columns:
        return "author"
    ids = columns["id"]
    seldom_repeats = len(ids.unique()) > len(ids) / 2
    like_tweet_ids = pc.any(pc.match_substring_regex(ids, _TWEET_ID)).as_py()
    has_marks = any(role in MARKS - COMMON_MARKS for role in columns)
    from_a_collector = like_tweet_ids or has_marks
    if seldom_repeats and from_a_collector and "account" in columns:
        log.info('In %s, "id" is the post\'s own, so the id of its account is used.', source)
        return "account"
    if seldom_repeats and not named:
        if from_a_collector or "date" in columns or "display name" in columns:
            raise InputError(
                f'{source} has no column for the author, and its "id" seems to be the post\'s own. '
                "Name the author's column with --id, or give --id id if each row is an author."
            )
        log.info('In %s, "id" is taken for the author, although it seldom repeats.', source)
    return "author"


def _reposts(columns: Columns) -> pa.Array:
    marked = np.zeros(len(columns["text"]), dtype=bool)
    for mark in sorted(MARKS.intersection(columns)):
        cells = columns[mark].dictionary_encode()
        says_repost = [marks_repost(mark, cell) for cell in cells.dictionary.to_pylist()]
        marked |= np.array(says_repost)[cells.indices.to_numpy()]
    return pa.array(marked)


def _whole_text(columns: Columns, repost: pa.Array) -> pa.Array:
    """The best place for a text is applied last, so that it wins."""
    text = columns["text"]
    for name in reversed(names.UNCUT_TEXT):
        if name in columns:
            text = _replaced(text, columns[name], True)
    for name in reversed(names.REPOSTED_TEXT):
        if name in columns:
            text = _replaced(text, columns[name], repost)
    return text


def _replaced(column: pa.Array, better: pa.Array, where: pa.Array | bool) -> pa.Array:
    """``column``, with the cells that ``better`` has filled in the rows ``where``."""
    filled = pc.invert(pc.is_in(better, pa.array(["", "NA"])))  # R writes NA in an empty cell
    return pc.if_else(pc.and_(filled, where), better, column)
