"""Posts from CSV, Parquet, JSON Lines or a frame, a batch at a time."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from wwys.base.errors import InputError
from wwys.base.files import existing_file
from wwys.corpus.columns import BATCH, as_ids, column_batches, file_kind, find_column
from wwys.tables import TableLike
from wwys.tables.table import Table, blaming, cell_text

Posts: TypeAlias = TableLike | Sequence[TableLike]

MAX_BYTES = 2**40
ID_NAMES = (
    "author_id",
    "user_id",
    "author",
    "user",
    "did",
    "handle",
    "screen_name",
    "respondent",
    "doc",
    "id",
)
_OPTIONAL = {
    "repost": ("is_retweet", "is_repost"),
    "language": ("lang", "language"),
    "date": ("date", "created_at"),
}
# Where Twitter's two APIs, Bluesky's API and its firehose put things.
_PATHS = {
    "author": "author_id user.id_str user.id author.did author.id did",
    "handle": "user.screen_name author.handle author.username",
    "text": "extended_tweet.full_text note_tweet.text full_text text record.text "
    "commit.record.text",
    "repost": "is_retweet is_repost retweeted_status",
    "language": "lang language record.langs commit.record.langs",
    "date": "date created_at record.createdAt commit.record.createdAt",
}


@dataclass(frozen=True)
class PostFiles:
    """Batches of ``author``, ``text``, ``repost``, ``language``, ``date`` and ``wave``."""

    sources: Sequence[TableLike]
    id: str | None = None
    text: str | None = None
    wave: str | None = (
        None  #: a column that says which wave a post is of; ``year`` can come from its date
    )

    @classmethod
    def of(
        cls, posts: Posts, id: str | None, text: str | None, wave: str | None = None
    ) -> "PostFiles":
        sources = list(posts) if isinstance(posts, list | tuple) else [posts]
        files = cls(sources, id, text, wave)
        if len({path.resolve() for path in files.paths}) < len(files.paths):
            raise InputError("One file of posts is given twice. Give each once.")
        return files

    @property
    def paths(self) -> list[Path]:
        files = [source for source in self.sources if not isinstance(source, pd.DataFrame)]
        return [existing_file(source, "file of posts", MAX_BYTES) for source in files]

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for source in self.sources:
            with blaming("The data frame" if isinstance(source, pd.DataFrame) else str(source)):
                for columns in self._read(source):
                    empty = pa.nulls(len(columns["text"]), pa.string())
                    texts = {
                        role: columns.get(role, empty).cast(pa.string())
                        for role in ("text", "wave", *_OPTIONAL)
                    }
                    yield pa.record_batch({"author": as_ids(columns["author"])} | texts)

    def _roles(self, table: Table) -> dict[str, int]:
        found = {
            role: [c for n in names if (c := table.find(n)) is not None]
            for role, names in _OPTIONAL.items()
        }
        if self.wave and (
            self.wave != "year" or table.find("year") is not None or not found["date"]
        ):
            found["wave"] = [find_column(table, self.wave, (), "--wave")]
        return {
            "author": find_column(table, self.id, ID_NAMES, "--id"),
            "text": find_column(
                table, self.text, ("text", "full_text", "content", "body", "tweet"), "--text"
            ),
        } | {role: columns[0] for role, columns in found.items() if columns}

    def _read(self, source: TableLike) -> Iterator[dict[str, pa.Array]]:
        if file_kind(source) in (".jsonl", ".ndjson", ".json"):
            return self._json_lines(Path(source).expanduser())
        return column_batches(source, self._roles)

    def _json_lines(self, path: Path) -> Iterator[dict[str, pa.Array]]:
        paths = {role: [p.split(".") for p in names.split()] for role, names in _PATHS.items()}
        handles = paths.pop("handle")
        paths |= {"wave": [self.wave.split(".")]} if self.wave else {}
        if self.id in ("handle", "screen_name", "username"):
            paths["author"] = handles
        paths["author"] += [[name] for name in ID_NAMES if name != "id" or self.id]
        if (
            self.id and self.id != "id"
        ):  # a post's own "id" is not its author's, unless it has no other
            paths["author"].insert(0, self.id.split("."))
        paths["text"] = [self.text.split("."), *paths["text"]] if self.text else paths["text"]
        encoding = "utf-8-sig"
        rows: list[list[str | None]] = []
        found = False
        with io.TextIOWrapper(pa.input_stream(path), encoding, newline="\n") as lines:
            for number, line in enumerate(lines, start=1):
                for post, reposted in _posts_in(line, f"{path}, line {number}"):
                    row = {role: _first(post, options) for role, options in paths.items()}
                    if row["text"] is not None:
                        rows.append(
                            [*(row | {"repost": "true" if reposted else row["repost"]}).values()]
                        )
                if len(rows) >= BATCH:
                    yield _columns(list(paths), rows)
                    rows, found = [], True
        if not rows and not found:
            raise InputError(f"{path} has no line with a post's text. Name its field with --text.")
        yield _columns(list(paths), rows)


def _columns(roles: list[str], rows: list[list[str | None]]) -> dict[str, pa.Array]:
    return {role: pa.array([row[i] for row in rows], pa.string()) for i, role in enumerate(roles)}


def _posts_in(line: str, where: str) -> Iterator[tuple[Any, bool]]:
    """The posts on a line, which may be a page of them, and whether each is a repost."""
    try:
        content = json.loads(line) if line.strip() else []
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where} is not JSON ({error}). JSON Lines has one whole post a line."
        ) from None
    if isinstance(content, dict):
        content = next(
            (
                content[k]
                for k in ("data", "feed", "posts")
                if isinstance(content.get(k), list | dict)
            ),
            content,
        )
    for item in content if isinstance(content, list) else [content]:
        if isinstance(item, dict):
            reposted = "Repost" in str(item.get("reason")) or "'retweeted'" in str(
                item.get("referenced_tweets")
            )
            yield item["post"] if isinstance(item.get("post"), dict) else item, reposted


def _first(post: Any, paths: list[list[str]]) -> str | None:
    for path in paths:
        value = post
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if path == ["retweeted_status"] and value:
            return "true"
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, str | int | float):
            return cell_text(value).encode(errors="replace").decode()  # cut-off emoji are not text
    return None
