"""Posts as collectors write them: each format gives the same authors, words and reposts."""

import gzip
import json
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

import wwys
from tests.corpora import make_corpus
from wwys.corpus.posts import PostFiles
from wwys.corpus.store import open_corpus

IDS = {"ann": "1100000000000000001", "bo": "1100000000000000002"}
WHOLE = "lower the rent before winter comes"
CUT = "lower the re…"
QUOTE = "she is so wrong"
# Bo wrote a long post in 2021. Ann reposted it in 2022, and quoted it in 2023.
OWN = [("bo", WHOLE, 2021), ("ann", QUOTE, 2023)]
ALL = [("bo", WHOLE, 2021), ("ann", WHOLE, 2022), ("ann", QUOTE, 2023)]


def read(source, id=None, text=None, wave=None, **options):
    """Each kept post's author, words and year, and the count of other rows by reason."""
    with open_corpus(PostFiles.of(source, id, text, wave), dates=True, **options) as corpus:
        ids = [number for shard in corpus.shards() for number in shard.ids]
        lengths = [length for shard in corpus.shards() for length in shard.lengths]
        words = iter(corpus.words[ids])
        texts = [" ".join(next(words) for _ in range(length)).strip("| ") for length in lengths]
        posts = zip(corpus.authors[corpus.author], texts, corpus.date.year, strict=True)
        return list(posts), corpus.dropped


def by_year(posts):
    return sorted(posts, key=lambda post: post[2])


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
    return path


def iso(year):
    return f"{year}-03-01T12:00:00.000Z"


def old_date(year):
    return pd.Timestamp(iso(year)).strftime("%a %b %d %H:%M:%S +0000 %Y")


def first_api():
    def tweet(name, year, **more):
        user = {"id": float(IDS[name]), "id_str": IDS[name], "screen_name": name}
        return {"id": year, "user": user, "created_at": old_date(year), "retweeted": True} | more

    original = tweet("bo", 2021, text=CUT, extended_tweet={"full_text": WHOLE})
    return [
        original,
        tweet("ann", 2022, text=f"RT @bo: {CUT}", retweeted_status=original),
        tweet("ann", 2023, full_text=QUOTE, quoted_status=original),
    ]


def second_api():
    def tweet(name, year, **more):
        return {"id": str(year), "author_id": IDS[name], "created_at": iso(year)} | more

    def referring(kind):
        return [{"type": kind, "id": "2021"}]

    original = tweet("bo", 2021, text=CUT, note_tweet={"text": WHOLE})
    data = [
        original,
        tweet("ann", 2022, text=f"RT @bo: {CUT}", referenced_tweets=referring("retweeted")),
        tweet("ann", 2023, text=QUOTE, referenced_tweets=referring("quoted")),
    ]
    users = [{"id": number, "username": name} for name, number in IDS.items()]
    return [{"data": data, "includes": {"users": users, "tweets": [original]}, "meta": {}}]


def second_api_stream():
    (page,) = second_api()
    return [page | {"data": tweet} for tweet in page["data"]]


def flattened():
    (page,) = second_api()
    users = {user["id"]: user for user in page["includes"]["users"]}
    for tweet in page["data"]:
        tweet["author"] = users[tweet["author_id"]]
        for reference in tweet.get("referenced_tweets", []):
            reference.update(page["data"][0])
    return page["data"]


def profile(name):
    return {"did": f"did:plc:{name}", "handle": name}


def uri(name, kind, year):
    return f"at://did:plc:{name}/app.bsky.feed.{kind}/{year}"


def record(kind, year, **more):
    return {"$type": f"app.bsky.feed.{kind}", "createdAt": iso(year)} | more


def post_view(name, year, text):
    return {
        "uri": uri(name, "post", year),
        "author": profile(name),
        "record": record("post", year, text=text, langs=["en"]),
        "indexedAt": iso(year),
    }


def feed_items():
    original = post_view("bo", 2021, WHOLE)
    pin = {"$type": "app.bsky.feed.defs#reasonPin"}
    repost = {"$type": "app.bsky.feed.defs#reasonRepost", "by": profile("ann")}
    return [
        {"post": original, "reason": pin},
        {"post": original, "reason": repost | {"indexedAt": iso(2022)}},
        {"post": post_view("ann", 2023, QUOTE), "reply": {"root": original, "parent": original}},
    ]


def feed_page():
    return [{"feed": feed_items(), "cursor": "next"}]


def snake_case(values):
    text = json.dumps(values)
    respelt = {"$type": "py_type", "createdAt": "created_at", "indexedAt": "indexed_at"}
    for name, other in respelt.items():
        text = text.replace(name, other)
    return json.loads(text)


def sdk_feed():
    return snake_case(feed_page())


def records():
    subject = {"uri": uri("bo", "post", 2021)}
    return [
        ("ann", "repost", 2022, record("repost", 2022, subject=subject)),
        ("bo", "post", 2021, record("post", 2021, text=WHOLE)),
        ("ann", "like", 2022, record("like", 2022, subject=subject)),
        ("ann", "post", 2023, record("post", 2023, text=QUOTE)),
    ]


def record_page():
    return [{"records": [{"uri": uri(*key), "value": value} for *key, value in records()]}]


def sdk_records():
    return snake_case([{"records": {uri(*key): value for *key, value in records()}}])


def jetstream():
    return [
        {
            "did": f"did:plc:{name}",
            "kind": "commit",
            "commit": {
                "operation": "create",
                "collection": f"app.bsky.feed.{kind}",
                "rkey": str(year),
                "record": value,
            },
        }
        for name, kind, year, value in records()
    ]


def framed_jetstream():
    commits = [event["commit"] | {"did": event["did"]} for event in jetstream()]
    return [{"$type": "message", "payload": commit} for commit in commits]


TWITTER = [first_api, second_api, second_api_stream, flattened]
FEEDS = [feed_items, feed_page, sdk_feed]
RECORDS = [record_page, sdk_records, jetstream, framed_jetstream]


@pytest.mark.parametrize("collector", [*TWITTER, *FEEDS, *RECORDS])
def test_a_repost_is_the_reposters_and_whole_and_has_its_own_date(tmp_path, collector):
    path = write_lines(tmp_path / "posts.jsonl", collector())
    ids = IDS if collector in TWITTER else {name: f"did:plc:{name}" for name in IDS}
    likes = {"not a post": 1} if collector in RECORDS else {}

    own = [(ids[name], text, year) for name, text, year in OWN]
    assert read(path) == (own, likes | {"repost": 1})
    posts, dropped = read(path, reposts=True)
    assert by_year(posts) == [(ids[name], text, year) for name, text, year in ALL]
    assert dropped == likes


@pytest.mark.parametrize("collector", [*TWITTER, *FEEDS])
@pytest.mark.parametrize("id", ["username", "handle", "screen_name", "author.username"])
def test_each_name_for_a_handle_gives_the_handle(tmp_path, collector, id):
    path = write_lines(tmp_path / "posts.jsonl", collector())
    assert read(path, id, "text", reposts=True)[0] == ALL


@pytest.mark.parametrize("id", ["id", "author_id", "user", "user.id"])
def test_names_for_an_account_give_its_exact_id(tmp_path, id):
    posts, _ = read(write_lines(tmp_path / "posts.jsonl", first_api()), id)
    assert [author for author, _, _ in posts] == [IDS["bo"], IDS["ann"]]


def test_search_results_and_handles_that_bluesky_could_not_verify(tmp_path):
    views = [post_view(name, year, text) for name, text, year in OWN]
    views.append(post_view("handle.invalid", 2024, "who am i"))
    path = write_lines(tmp_path / "search.json", [{"posts": views}])
    assert read(path, "handle") == (OWN, {"no author": 1})


def test_a_repost_record_finds_its_text_in_any_file_or_is_counted(tmp_path):
    repost, original, _, quote = record_page()[0]["records"]
    reposts = write_lines(tmp_path / "reposts.jsonl", [repost])
    originals = write_lines(tmp_path / "bo.jsonl", [original])
    quotes = write_lines(tmp_path / "ann.jsonl", [quote])
    assert ("did:plc:ann", WHOLE, 2022) in read([reposts, originals], reposts=True)[0]
    assert read([reposts, quotes], reposts=True)[1] == {"repost without its text": 1}


def test_notices_and_other_records_are_counted_and_are_not_posts(tmp_path):
    deletion = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": "1"}
    blog = {"collection": "org.example.blog", "rkey": "1", "record": {"text": "a blog"}}
    others = [
        {"did": "did:plc:bo", "kind": "commit", "commit": deletion},
        {"did": "did:plc:bo", "kind": "commit", "commit": blog},
        {"did": "did:plc:bo", "kind": "identity", "identity": profile("bo")},
        {"delete": {"status": {"id": 1}}},
        {"meta": {"result_count": 0}},
    ]
    files = [
        write_lines(tmp_path / "others.jsonl", others),
        write_lines(tmp_path / "silent.json", [{"feed": []}]),
        write_lines(tmp_path / "posts.jsonl", feed_items()),
    ]
    assert read(files, "handle") == (OWN, {"not a post": 5, "repost": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["page", "list", "one after another"])
def test_json_spread_over_many_lines(tmp_path, encoding, layout):
    values = {"page": feed_page(), "list": [feed_items()], "one after another": feed_items()}
    text = "\r\n".join(json.dumps(value, indent=2) for value in values[layout])
    path = tmp_path / "feed.json.gz"
    path.write_bytes(gzip.compress(("\n" + text.replace("rent", "rênt")).encode(encoding)))
    expected = [(name, words.replace("rent", "rênt"), year) for name, words, year in ALL]
    assert read(path, "handle", reposts=True)[0] == expected


def test_bad_json_is_refused_with_its_line(tmp_path):
    line = '{"user": "ann", "text": "café"}\n'
    path = tmp_path / "posts.json"
    for content, message in [
        (line.encode() * 999 + line.encode("cp1252") + line.encode(), "line 1000 is not UTF-8"),
        (f'{line}{{"user": "ann",\n{line}'.encode(), "line 2 is not JSON"),
        (b'[\n{"user": "ann",\n "text": oops}\n]', "line 3 is not JSON"),
    ]:
        path.write_bytes(content)
        with pytest.raises(wwys.InputError, match=message):
            read(path)


def test_a_line_or_document_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("wwys.corpus.json_files.MAX_AT_ONCE", 1000)
    path = tmp_path / "posts.json"
    for indent in (None, 1):
        path.write_text(json.dumps(feed_items(), indent=indent))
        with pytest.raises(wwys.InputError, match="which is the limit"):
            read(path)


@pytest.mark.parametrize(
    ("collector", "options", "message"),
    [
        (first_api, {"id": "respondent"}, 'no field "respondent"'),
        (first_api, {"id": "user.screenname"}, 'Did you mean "user.screen_name"'),
        (second_api, {"text": "translation"}, 'no field "translation"'),
        (feed_page, {"wave": "round"}, 'no field "round"'),
        (jetstream, {"id": "handle"}, 'no field "handle"'),
        (lambda: [{"data": [{"id": "1", "text": "a"}]}], {}, "no field for a post's author"),
    ],
)
def test_a_field_that_the_file_lacks_is_refused(tmp_path, collector, options, message):
    with pytest.raises(wwys.InputError, match=message):
        read(write_lines(tmp_path / "posts.jsonl", collector()), **options)


def write_script(path, kind, entries):
    wrapped = json.dumps([{kind: entry} for entry in entries], indent=2, ensure_ascii=False)
    path.write_text(f"window.YTD.{kind}.part0 = {wrapped}", encoding="utf-8")


@pytest.fixture
def archive(tmp_path):
    data = tmp_path / "archive" / "data"
    data.mkdir(parents=True)
    cut = "@ann Rent &amp; heat co… https://t.co/x"
    tweets = [
        {"id": "1", "full_text": cut, "created_at": old_date(2021)},
        {"id": "2", "full_text": f"RT @ann: {CUT}", "created_at": old_date(2022)},
    ]
    later = [{"id": "3", "full_text": QUOTE, "created_at": old_date(2023)}]
    notes = [
        {"createdAt": "2021-03-01T11:59:59.000Z", "core": {"text": text}}
        for text in ("Another in the thread", "Rent & heat cost too much")
    ]
    write_script(data / "tweets.js", "tweet", tweets)
    write_script(data / "tweets-part1.js", "tweet", later)
    write_script(data / "note-tweet.js", "noteTweet", notes)
    write_script(data / "like.js", "like", [{"fullText": "not mine"}])
    write_script(data / "account.js", "account", [{"accountId": IDS["bo"], "username": "bo"}])
    return data.parent


@pytest.mark.parametrize("given", ["files", "folder", "data folder", "zip"])
def test_twitters_archive(archive, given):
    source = {
        "files": sorted(archive.glob("data/tweets*.js")),
        "folder": archive,
        "data folder": archive / "data",
        "zip": shutil.make_archive(str(archive), "zip", archive),
    }[given]
    posts, dropped = read(source, "username")
    assert by_year(posts) == [("bo", "rent | heat cost too much", 2021), ("bo", QUOTE, 2023)]
    assert dropped == {"repost": 1}
    assert {author for author, _, _ in read(source)[0]} == {IDS["bo"]}


def test_an_older_archive_needs_its_account_too(archive):
    path = archive / "data" / "tweet.js"
    tweets = [{"full_text": QUOTE, "created_at": old_date(2018)}]
    path.write_text(f"window.YTD.tweet.part0 = {json.dumps(tweets)};")
    assert read(path, "handle")[0] == [("bo", QUOTE, 2018)]
    (archive / "data" / "account.js").unlink()
    with pytest.raises(wwys.InputError, match=r"account\.js beside it"):
        read(path)


def table(**more):
    columns = {
        "id": [f"15000000000000000{n}" for n in (21, 22, 23)],
        "text": [text for _, text, _ in ALL],
        "created_at": [iso(year) for _, _, year in ALL],
    }
    return pd.DataFrame(columns | more)


HANDLES = [name for name, _, _ in ALL]
ACCOUNTS = [IDS[name] for name in HANDLES]


@pytest.mark.parametrize("kind", ["csv", "parquet", "frame"])
@pytest.mark.parametrize(
    ("mark", "values"),
    [
        ("referenced_tweets.retweeted.id", [None, "1500000000000000021", None]),
        ("referenced_tweets_retweeted_id", [None, 1.5e18, None]),
        ("retweeted_user_id", ["NA", "7", "NA"]),
        ("retweet_id", [0, 21, 0]),
        ("retweeted_status", [None, {"id": 21}, None]),
        ("retweeted_status.id_str", ["", "21", ""]),
        ("referenced_tweets", [None, [{"type": "retweeted"}], [{"type": "quoted"}]]),
        ("tweet_type", ["original", "retweet", "quote"]),
        ("sourcetweet_type", ["NA", "retweeted", "quoted"]),
        ("isRetweet", [False, True, False]),
        ("retweet", [False, True, False]),
        ("is_retweet", ["FALSCH", "WAHR", "FALSCH"]),
        ("is_retweet", ["FAUX", "VRAI", ""]),
        ("is_repost", ["ЛОЖЬ", "ИСТИНА", "ЛОЖЬ"]),
    ],
)
def test_marks_of_reposts_in_tables(tmp_path, kind, mark, values):
    source = frame = table(user=HANDLES, **{mark: values})
    if kind == "csv":
        frame.to_csv(source := tmp_path / "posts.csv", index=False)
    elif kind == "parquet":
        parquet.write_table(pa.Table.from_pandas(frame), source := tmp_path / "posts.parquet")
    assert read(source) == (OWN, {"repost": 1})


def test_every_mark_in_a_table_counts_and_lookalikes_do_not():
    lookalikes = {"retweeted": True, "retweet": [1, 0, 12], "retweet_or_quote_id": "21"}
    frame = table(user=HANDLES, is_retweet=False, retweet_id=["", "21", ""], **lookalikes)
    assert read(frame)[0] == OWN
    with pytest.raises(wwys.InputError, match='"maybe", which is neither true nor false'):
        read(frame.assign(is_retweet="maybe"))


@pytest.mark.parametrize("column", ["author.username", "user_screen_name"])
@pytest.mark.parametrize("id", ["username", "handle", "screen_name"])
def test_handles_in_twarcs_tables(column, id):
    others = {"user_name": "Display Name", "retweeted_username": ["", "bo", ""]}
    assert read(table(user_id=ACCOUNTS, **others, **{column: HANDLES}), id)[0] == OWN


def test_a_tables_fullest_text_is_read():
    frame = table(
        user=HANDLES,
        text=[CUT, f"RT @bo: {CUT}", QUOTE],
        full_text=[WHOLE, f"RT @bo: {CUT}", ""],
        sourcetweet_type=["NA", "retweeted", "quoted"],
        sourcetweet_text=["NA", WHOLE, WHOLE],
    )
    assert read(frame, reposts=True)[0] == ALL


def test_a_feed_flattened_into_a_table_credits_the_reposter():
    frame = pd.json_normalize(feed_items())
    posts, _ = read(frame, "post.author.handle", "post.record.text", reposts=True)
    assert [post[:2] for post in posts] == [post[:2] for post in ALL]


def test_a_posts_own_id_is_not_taken_for_its_authors():
    def authors(frame, id=None):
        return [author for author, _, _ in read(frame, id)[0]]

    assert authors(table(username=HANDLES)) == HANDLES
    assert authors(table(author_id=ACCOUNTS), "id") == ACCOUNTS
    with pytest.raises(wwys.InputError, match="seems to be the post's own"):
        read(table())
    assert authors(table(), "id") == list(table()["id"])
    assert authors(table(id=IDS["ann"])) == [IDS["ann"]] * 3


def test_twarcs_table_gives_the_estimates_of_a_clean_one(tmp_path):
    posts, authors = make_corpus(posts=30)
    clean = posts[["author_id", "text"]]
    written = clean.assign(text=clean["text"].str.replace(" ", r"\n\n", n=2))
    reposts = clean.assign(author_id=clean["author_id"].to_numpy()[::-1])
    reposts["referenced_tweets.retweeted.id"] = "1500000000000000021"
    pd.concat([written, reposts]).to_csv(tmp_path / "twarc.csv", index=False)
    found = wwys.scale("wordscores", posts=tmp_path / "twarc.csv", authors=authors)
    expected = wwys.scale("wordscores", posts=clean, authors=authors)
    assert_frame_equal(found.authors, expected.authors)


def test_a_display_name_is_not_taken_for_the_author():
    posts = pd.DataFrame({"id": ["u1", "u2"] * 2, "user_name": "John", "text": QUOTE})
    assert [author for author, *_ in read(posts)[0]] == ["u1", "u2"] * 2
    with pytest.raises(wwys.InputError, match="seems to be the post's own"):
        read(posts.assign(id=[101, 102, 103, 104]))


def test_nor_is_a_databases_own_key():
    posts = pd.DataFrame({"_id": ["a1", "a2"], "writer": "ann", "text": QUOTE})
    with pytest.raises(wwys.InputError, match="name the right one with --id"):
        read(posts)


def test_a_date_gives_its_year_or_is_refused():
    frame = table(user=HANDLES, created_at=[" 2021-03-01", "1.3.2022 ", "NA"])
    with open_corpus(PostFiles.of(frame, None, None, "year")) as corpus:
        assert list(corpus.wave) == ["2021", "2022", ""]
    with pytest.raises(wwys.InputError, match='"spring 2021", cannot be read'):
        read(frame.assign(created_at="spring 2021"), wave="year")
