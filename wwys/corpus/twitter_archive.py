"""The archive that Twitter gives an account's owner: its zip file, its folder or its tweets.js."""

import html
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from typing import Any, cast

from wwys.base.errors import InputError
from wwys.corpus.json_files import File, json_values

_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")
_LINKS_AND_OPENING_MENTIONS = re.compile(r"https?://\S*|^(@\w+\s+)+")
_SECONDS_APART = 2  # at most, between a long post and the tweet that stands for it


def tweet_files(path: Path) -> list[Path]:
    """Return the files of tweets in an unzipped archive, such as ``[path / "data/tweets.js"]``."""
    scripts = [*path.glob("*.js"), *path.glob("data/*.js"), *path.glob("*/data/*.js")]
    return sorted(file for file in scripts if _TWEETS.fullmatch(file.name))


def is_archive(path: Path) -> bool:
    """Return whether ``path`` is an archive or a part of one, as ``data/tweets.js`` is."""
    if path.is_dir():
        return bool(tweet_files(path))
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return bool(_zipped_tweet_files(archive))
    return path.suffix.lower() == ".js"


def archived_tweets(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each tweet as Twitter's first API gives one, such as ``{"full_text":, "user":}``."""
    if path.is_dir():
        for file in tweet_files(path):
            yield from _tweets(file)
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for member in _zipped_tweet_files(archive):
                yield from _tweets(member)
    else:
        yield from _tweets(path)


def _zipped_tweet_files(archive: zipfile.ZipFile) -> list[zipfile.Path]:
    names = [name for name in archive.namelist() if _TWEETS.fullmatch(PurePosixPath(name).name)]
    return [zipfile.Path(archive, name) for name in sorted(names)]


def _tweets(file: File) -> Iterator[dict[str, Any]]:
    user = _owner(file)
    long_posts = _long_posts(_beside(file, "note-tweet.js"))
    for tweet in _entries(file, "tweet"):
        tweet["user"] = user
        may_be_cut = "…" in tweet.get("full_text", "")
        if long_posts and may_be_cut:
            tweet["full_text"] = _whole_text(tweet, long_posts)
        yield tweet


def _beside(file: File, name: str) -> File:
    return cast(File, file.parent) / name


def _entries(file: File, kind: str) -> Iterator[dict[str, Any]]:
    """Each entry is wrapped in the name of its kind, except in the oldest archives."""
    for entries in json_values(file):
        for entry in entries:
            yield entry.get(kind, entry)


def _owner(tweets: File) -> dict[str, str | None]:
    file = _beside(tweets, "account.js")
    account = next(_entries(file, "account"), None) if file.is_file() else None
    if account is None:
        raise InputError(
            f"{tweets} does not say whose posts it holds. Keep the archive's account.js beside it."
        )
    return {"id_str": account.get("accountId"), "screen_name": account.get("username")}


def _long_posts(file: File) -> dict[int, list[str]]:
    """The texts that were too long for a tweet, by the second in which they were posted."""
    texts = defaultdict(list)
    if file.is_file():
        for note in _entries(file, "noteTweet"):
            posted = datetime.fromisoformat(note["createdAt"])
            texts[int(posted.timestamp())].append(note["core"]["text"])
    return texts


def _whole_text(tweet: dict[str, Any], long_posts: dict[int, list[str]]) -> str:
    """No id links a tweet to its long post, so they are matched by time and by how they begin."""
    cut: str = tweet["full_text"]
    opening = _wording(cut.rpartition("…")[0])
    posted = int(parsedate_to_datetime(tweet["created_at"]).timestamp())
    for second in range(posted - _SECONDS_APART, posted + _SECONDS_APART + 1):
        for text in long_posts.get(second, []):
            if _wording(text).startswith(opening):
                return text
    return cut


def _wording(text: str) -> str:
    return "".join(_LINKS_AND_OPENING_MENTIONS.sub("", html.unescape(text)).split())
