"""What collectors call each part of a post, in tables and in JSON. A dot leads to a nested key."""

ACCOUNT_ID = (
    "author_id",
    "user_id_str",
    "user_id",
    "user.id_str",
    "user.id",
    "author.did",
    "author.id",
    "did",
)
HANDLE = (
    "author.handle",
    "author.username",
    "user.screen_name",
    "user.username",
    "handle",
    "screen_name",
    "user_screen_name",
    "user_username",
    "author_handle",
    "author_username",
    "username",  # last, because it looks like user_name, which is a display name
)
#: The names for an author in any table: of posts, of follows or of authors.
AUTHOR = (
    "author_id",
    "user_id",
    "author",
    "user",
    "did",
    "handle",
    "screen_name",
    "respondent",
    "doc",
)
LANGUAGE = ("lang", "language", "record.langs")
DATE = (
    "date",
    "created_at",
    "createdAt",
    "record.createdAt",
    "record.created_at",
)

TEXT = (
    "text",
    "full_text",
    "record.text",
    "rawContent",
    "content",
    "body",
    "tweet",
)
#: Twitter cuts a long post short in ``text``, and gives the whole of it in one of these.
UNCUT_TEXT = ("note_tweet.text", "extended_tweet.full_text", "full_text")
#: Where a table has the text of the post that was reposted.
REPOSTED_TEXT = (
    "retweeted_status.extended_tweet.full_text",
    "retweeted_status.full_text",
    "retweeted_status.text",
    "retweet_text",
    "sourcetweet_text",
)
