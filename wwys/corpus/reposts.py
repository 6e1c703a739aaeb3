"""The ways in which collectors mark a repost, in a table's columns or a JSON object's fields."""

import re

from wwys.base.errors import InputError
from wwys.base.text import quoted
from wwys.tables.truth import truth_value

#: How the text of a repost begins, if it was typed by hand or saved with no other mark.
TYPED_REPOST = r"^\p{Cf}*\W?\p{Cf}*[RM]T:? +\p{Cf}*@"

# Twitter's own `retweeted` is not among these: it says whether the collector had reposted the post.
_YES_OR_NO = frozenset(["is_retweet", "is_repost", "isRetweet", "isRepost", "is_rt"])
_FILLED_FOR_REPOSTS = frozenset(
    [
        "referenced_tweets.retweeted.id",
        "retweeted_user_id",
        "retweeted_username",
        "retweeted_status",
        "retweeted_status.id",
        "retweeted_status.id_str",
        "retweeted_status.user.id",
        "retweeted_status.user.id_str",
        "retweeted_status.user.screen_name",
        "retweeted_status.text",
        "retweeted_status.full_text",
        "retweeted_status_id",
        "retweeted_status_user_id",
        "retweeted_id",
        "retweeted_tweet_id",
        "retweetedTweet",
        "retweet_id",
        "retweet_status_id",
        "retweet_tweetid",
        "retweet_user_id",
        "retweet_screen_name",
        "reason.by.did",
        "reason.by.handle",
        "reposted_by",
    ]
)
_YES_OR_A_COUNT = frozenset(["retweet", "repost"])  # some tools count a post's reposts here
#: Marks whose names are common in other tables too.
COMMON_MARKS = frozenset(["type", "reason"])
_KIND_OF_POST = COMMON_MARKS | {
    "tweet_type",
    "post_type",
    "sourcetweet_type",
    "reference_type",
    "referenced_tweets",
    "referenced_tweets.type",
    "reason.$type",
}
MARKS = _YES_OR_NO | _FILLED_FOR_REPOSTS | _YES_OR_A_COUNT | _KIND_OF_POST

_EMPTY = frozenset(
    ["", "-1", "-1.0", "na", "n/a", "nan", "<na>", "none", "null", r"\n", "[]", "{}"]
)
_NAMES_A_REPOST = re.compile(
    r"^(retweet|retweeted|repost|reposted|rt)$"
    r"""|["']retweeted["']|type=retweeted"""  # a list of referenced tweets, written out
    r"|#reasonrepost"
)


def marks_repost(mark: str, value: object) -> bool:
    """Return whether ``value``, under the name ``mark`` of ``MARKS``, says that a post is a repost.

    >>> marks_repost("is_retweet", "WAHR"), marks_repost("tweet_type", "quote")
    (True, False)
    """
    text = str(value).strip().lower()
    truth = truth_value(text)
    if truth is False or text in _EMPTY:
        return False
    if mark in _FILLED_FOR_REPOSTS or _NAMES_A_REPOST.search(text):
        return True
    may_be_a_count = mark in _YES_OR_A_COUNT and not text.isalpha()
    if mark in _KIND_OF_POST or may_be_a_count:
        return False
    if truth or mark in _YES_OR_A_COUNT:
        return bool(truth)
    raise InputError(
        f"The posts' column {quoted(mark)} holds {quoted(value)}, which is neither true nor false. "
        "Write TRUE for a repost, and FALSE for any other post."
    )
