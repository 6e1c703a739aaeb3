"""Posts from tables, collectors' JSON or Twitter's archive, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from wwys.base.errors import InputError
from wwys.base.files import PathLike, existing_file
from wwys.corpus.collectors import Post, json_posts
from wwys.corpus.post_names import AUTHOR
from wwys.corpus.post_tables import Columns, table_posts
from wwys.corpus.twitter_archive import is_archive, tweet_files
from wwys.tables import ReadOptions, TableLike
from wwys.tables.ids import as_ids
from wwys.tables.limits import MAX_CORPUS_BYTES
from wwys.tables.table import BATCH_ROWS, blaming

Posts: TypeAlias = TableLike | Sequence[TableLike]

ID_NAMES = (*AUTHOR, "id", "username")


@dataclass(frozen=True)
class PostFiles:
    """Files of posts, which give batches of rows each time that they are iterated over.

    A batch has the text columns ``author``, ``text``, ``language``, ``date`` and ``wave``, and the
    true-or-false columns ``repost`` and ``is_post``.

    >>> frame = pd.DataFrame({"user": ["ann"], "text": ["Hello"], "tweet_type": ["retweet"]})
    >>> next(iter(PostFiles([frame]))).select(["author", "repost"]).to_pylist()
    [{'author': 'ann', 'repost': True}]
    """

    sources: Sequence[TableLike]
    id: str | None = None
    text: str | None = None
    #: A column that says which wave a post is of. ``year`` can come from its date.
    wave: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    #: Whether to seek the text of each repost that only points to a post. Such reposts come last.
    find_reposted: bool = False

    @classmethod
    def of(
        cls,
        posts: Posts,
        id: str | None,
        text: str | None,
        wave: str | None = None,
        options: ReadOptions | None = None,
    ) -> "PostFiles":
        """Return one source of posts, or a list of them, once each is known to exist."""
        sources = list(posts) if isinstance(posts, list | tuple) else [posts]
        files = cls(sources, id, text, wave, options or ReadOptions())
        if len({path.resolve() for path in files.paths}) < len(files.paths):
            raise InputError("One file of posts is given twice. Give each once.")
        return files

    @property
    def paths(self) -> list[Path]:
        """The files that hold the posts."""
        paths = []
        for source in self.sources:
            if not isinstance(source, pd.DataFrame):
                paths += files_at(source)
        return paths

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        pointers: list[Post] = []
        for source in self.sources:
            name = "The data frame" if isinstance(source, pd.DataFrame) else str(source)
            with blaming(name):
                if not _holds_json(source):
                    tables = table_posts(source, self.id, self.text, self.wave, self.options)
                    yield from map(_batch, tables)
                    continue
                for posts in _in_batches(self._json_posts(source)):
                    pointers += [post for post in posts if self._awaits_text(post)]
                    ready = [post for post in posts if not self._awaits_text(post)]
                    yield _json_batch(ready, name)
        if pointers:
            for posts in _in_batches(self._with_texts(pointers)):
                yield _json_batch(posts, "A file of reposts")

    def _json_posts(self, source: PathLike) -> Iterator[Post]:
        return json_posts(Path(source).expanduser(), self.id, self.text, self.wave)

    def _awaits_text(self, post: Post) -> bool:
        return self.find_reposted and post.repost and post.text is None and post.uri is not None

    def _with_texts(self, pointers: list[Post]) -> Iterator[Post]:
        """Bluesky's repost records, each with the text of its original if any file has that."""
        originals = {pointer.uri: Post() for pointer in pointers}
        for source in filter(_holds_json, self.sources):
            for post in self._json_posts(source):
                if post.text is not None and post.uri in originals:
                    originals[post.uri] = post
        for pointer in pointers:
            original = originals[pointer.uri]
            yield pointer._replace(text=original.text, language=original.language)


def files_at(source: PathLike) -> list[Path]:
    """The file of posts at this path, or those in an archive's folder."""
    path = Path(source).expanduser()
    if path.is_dir() and is_archive(path):
        return tweet_files(path)
    return [existing_file(source, "file of posts", MAX_CORPUS_BYTES)]


def _holds_json(source: TableLike) -> bool:
    if isinstance(source, pd.DataFrame):
        return False
    named_as_json = str(source).lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    return named_as_json or is_archive(Path(source).expanduser())


def _in_batches(posts: Iterable[Post]) -> Iterator[list[Post]]:
    remaining = iter(posts)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def _json_batch(posts: list[Post], source: str) -> pa.RecordBatch:
    columns = {}
    for position, role in enumerate(Post._fields):
        kind = pa.bool_() if role in ("repost", "is_post") else pa.string()
        columns[role] = pa.array([post[position] for post in posts], kind)
    columns["author"] = as_ids(
        columns["author"], lambda _, problem: InputError(f"{source}: {problem}")
    )
    return _batch(columns)


def _batch(columns: Columns) -> pa.RecordBatch:
    rows = len(columns["text"])
    batch = {
        "author": columns["author"],
        "repost": columns["repost"],
        "is_post": columns.get("is_post", pa.repeat(True, rows)),
    }
    for role in ("text", "language", "date", "wave"):
        batch[role] = columns.get(role, pa.nulls(rows)).cast(pa.string())
    return pa.record_batch(batch)
