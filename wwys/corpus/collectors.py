"""Posts in JSON, as Twitter's and Bluesky's APIs and their collectors write them.

Pages are opened and wrappers removed, until each post is one object whose author is the person
who posted or reposted it. Its parts are then sought under each name that a collector gives them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from wwys.base.errors import InputError
from wwys.base.text import listing, near_miss, quoted
from wwys.corpus import post_names as names
from wwys.corpus.characters import without_half_emoji
from wwys.corpus.json_files import json_values
from wwys.corpus.reposts import MARKS, marks_repost
from wwys.corpus.twitter_archive import archived_tweets, is_archive

Json: TypeAlias = dict[str, Any]
Field: TypeAlias = tuple[str, ...]  #: the keys that lead to a value

_PAGES = ("data", "feed", "posts", "records", "statuses", "tweets", "payload")
# Streams, and pages with no results, hold objects with no text and one of these keys.
_NOTICES = frozenset(["delete", "limit", "errors", "meta", "identity", "account"])
_TEXT_KEYS = frozenset(names.TEXT)
_POST = "app.bsky.feed.post"
_REPOST = "app.bsky.feed.repost"
_NO_HANDLE = "handle.invalid"  # Bluesky gives this to everyone whose handle it cannot verify


class Post(NamedTuple):
    author: str | None = None
    text: str | None = None
    repost: bool = False
    language: str | None = None
    date: str | None = None
    wave: str | None = None
    uri: str | None = None  #: Bluesky's address of the post, or of the post that was reposted
    is_post: bool = True  #: false for a like, a deletion or a notice


class _Item(NamedTuple):
    content: Json
    original: Json | None = None  #: for a repost, whatever the file says of the post reposted
    is_post: bool = True


def json_posts(path: Path, id: str | None, text: str | None, wave: str | None) -> Iterator[Post]:
    """Yield the posts in a JSON file or a Twitter archive.

    ``id``, ``text`` and ``wave`` name fields, with dots between nested keys. The line
    ``{"user": {"id_str": "7"}, "text": "Hello"}`` gives ``Post(author="7", text="Hello")``.
    """
    fields = _Fields.named(id, text, wave)
    needed = {"text": text, "author": id}
    if wave and wave != "year":  # a year can come from the date
        needed["wave"] = wave
    unseen = list(needed)
    example = None
    values = archived_tweets(path) if is_archive(path) else json_values(path)
    for item in _items(values):
        post = fields.read(item)
        only_points_to_a_post = post.repost and post.text is None
        if unseen and post.is_post and not only_points_to_a_post:
            unseen = [role for role in unseen if getattr(post, role) is None]
            example = example or item.content
        yield post
    if unseen and example:
        raise _lacking(path, unseen[0], needed[unseen[0]], example)


def _lacking(path: Path, role: str, name: str | None, example: Json) -> InputError:
    option = "--id" if role == "author" else f"--{role}"
    known = list(_field_names(example))
    problem = f"no field {quoted(name)}" if name else f"no field for a post's {role}"
    hint = near_miss(name, known) if name else ""
    return InputError(
        f"{path} has {problem}.{hint} Its first post has {listing(known, 12)}: name the right one "
        f"with {option}."
    )


def _field_names(content: Json) -> Iterator[str]:
    for key, value in content.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _field_names(value))
        elif value is not None:
            yield key


@dataclass(frozen=True)
class _Fields:
    """Where each part of a post may be, the best place first."""

    author: list[Field]
    text: list[Field]
    language: list[Field]
    date: list[Field]
    wave: list[Field]

    @classmethod
    def named(cls, id: str | None, text: str | None, wave: str | None) -> "_Fields":
        return cls(
            author=_fields(_author_names(id)),
            text=_fields(_text_names(text)),
            language=_fields(names.LANGUAGE),
            date=_fields(names.DATE),
            wave=_fields([wave] if wave else []),
        )

    def read(self, item: _Item) -> Post:
        content = item.content
        text = _first(item.original, self.text) if item.original else None
        text = text or _first(content, self.text)
        is_notice = text is None and item.original is None and not _NOTICES.isdisjoint(content)
        if is_notice or not item.is_post:
            return Post(is_post=False)
        author = _first(content, self.author)
        marks = (marks_repost(mark, content[mark]) for mark in MARKS.intersection(content))
        return Post(
            author=None if author == _NO_HANDLE else author,
            text=text,
            repost=item.original is not None or any(marks),
            language=_first(content, self.language),
            date=_first(content, self.date),
            wave=_first(content, self.wave),
            uri=_first(item.original or content, [("uri",)]),
        )


def _author_names(given: str | None) -> Sequence[str]:
    usual = [*names.ACCOUNT_ID, *names.AUTHOR, *names.HANDLE]
    if given is None:
        return usual
    if given == "id":  # it is the post's own, unless the post names its author in no other way
        return [*usual, "id_str", "id"]
    if given in names.HANDLE:
        return [given, *names.HANDLE]
    if given in ("author_id", "user_id"):
        return [given, *names.ACCOUNT_ID]
    if given == "did":
        return ["author.did", "did"]
    # Twitter repeats each id as text, because other programs round the number.
    return [f"{given}_str", given, f"{given}.id_str", f"{given}.id", f"{given}.did"]


def _text_names(given: str | None) -> Sequence[str]:
    if given is None or given == "text":
        return [*names.UNCUT_TEXT, *names.TEXT]
    if given == "full_text":
        return names.UNCUT_TEXT
    return [given]


def _fields(dotted: Sequence[str]) -> list[Field]:
    """A name with dots is a path through nested objects, or else one key of a flattened object."""
    nested = [tuple(name.split(".")) for name in dotted]
    flattened = [(name,) for name in dotted if "." in name]
    return nested + flattened


def _first(content: Json, fields: list[Field]) -> str | None:
    for field in fields:
        if field[0] not in content:
            continue
        value: Any = content
        for key in field:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str | int):
            return without_half_emoji(str(value))
    return None


def _items(values: Iterable[Any]) -> Iterator[_Item]:
    for value in values:
        if isinstance(value, list):
            yield from _items(value)
        elif not isinstance(value, dict):
            yield _Item({}, is_post=False)
        elif not _TEXT_KEYS.isdisjoint(value):
            yield _tweet(value)
        elif (posts := _page(value)) is not None:
            yield from _items(posts)
        elif isinstance(value.get("post"), dict):
            yield _feed_item(value)
        elif "commit" in value or "collection" in value or _part(value, "record", "value"):
            yield _record(value)
        else:
            yield _tweet(value)


def _part(content: Json, *keys: str) -> Json:
    """The object under the first of these keys that holds one, or else an empty one."""
    for key in keys:
        if isinstance(part := content.get(key), dict):
            return part
    return {}


def _page(content: Json) -> list[Any] | None:
    """The items on a page of results, or None if this is no page."""
    for key in _PAGES:
        items = content.get(key)
        if key == "records" and isinstance(items, dict):  # Bluesky's Python SDK lists them by uri
            return [{"uri": uri, "value": record} for uri, record in items.items()]
        if isinstance(items, dict):
            items = [items]
        if isinstance(items, list):
            _add_included(items, _part(content, "includes"))
            return items
    return None


def _add_included(tweets: list[Any], includes: Json) -> None:
    """Twitter's second API lists authors and reposted tweets once a page, apart from the tweets."""
    if not includes:
        return
    users = {user["id"]: user for user in includes.get("users") or []}
    originals = {tweet["id"]: tweet for tweet in includes.get("tweets") or []}
    for tweet in tweets:
        if tweet.get("author_id") in users:
            tweet["author"] = users[tweet["author_id"]]
        for reference in tweet.get("referenced_tweets") or []:
            reference.update(originals.get(reference.get("id"), {}))


def _tweet(tweet: Json) -> _Item:
    """A tweet of either API, or any object with no wrapper."""
    if original := _part(tweet, "retweeted_status", "retweetedTweet"):
        return _Item(tweet, original)
    references = tweet.get("referenced_tweets")
    if isinstance(references, list):
        for reference in references:
            if reference.get("type") == "retweeted":
                return _Item(tweet, reference)
        del tweet["referenced_tweets"]  # quotes and replies are the author's own words
    return _Item(tweet)


def _feed_item(item: Json) -> _Item:
    """In a Bluesky feed, a repost is the original post with a reason that names the reposter."""
    post = item["post"]
    reason = _part(item, "reason")
    if "by" not in reason:
        return _Item(item | post)
    date = reason.get("indexedAt") or reason.get("indexed_at")
    repost = post | {"author": reason["by"], "date": date}
    return _Item(item | repost | {"post": repost}, original=post)


def _record(item: Json) -> _Item:
    """A Bluesky record, from a search, a repository or Jetstream. It may be a like or a follow."""
    commit = _part(item, "commit") or item
    record = _part(commit, "record", "value")
    if "rkey" in commit:
        uri = f"at://{item.get('did')}/{commit.get('collection')}/{commit['rkey']}"
    else:
        uri = str(item.get("uri", ""))
    owner, _, path = uri.removeprefix("at://").partition("/")
    collection = record.get("$type") or record.get("py_type") or path.partition("/")[0] or _POST
    if not record or collection not in (_POST, _REPOST):
        return _Item(item, is_post=False)
    content = item | {"record": record, "uri": uri}
    if owner:
        content.setdefault("did" if owner.startswith("did:") else "handle", owner)
    if collection == _REPOST:
        return _Item(content, original=_part(record, "subject"))
    return _Item(content)
