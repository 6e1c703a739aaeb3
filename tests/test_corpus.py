"""Reading, tokenizing and counting posts; the lasso; and phrase discovery."""

import gzip
import json
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import wwys
from tests.corpora import CATCHPHRASES, DECOYS, make_corpus
from wwys.cli import main
from wwys.corpus.counting import frequent_terms, group_counts, known_terms
from wwys.corpus.posts import PostFiles
from wwys.corpus.store import open_corpus
from wwys.corpus.tokens import tokenize
from wwys.numerics.lasso import Lasso, losses


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Tax &amp; spend! https://t.co/x @GOP's plan", "tax | spend | s plan"),
        ("#RaiseTheWage#now, don’t wait", "raisethewage now | don't wait"),
        ("U.S. job-killing 'regs' cut of…", "us job-killing | regs | cut"),
        ("Sen. Müller: ÜBER ｆｕｌｌ", "sen müller | über full"),
        ("自由 حرية 😀 mail a@b.org see bit.ly/x", "自 由 حرية | mail | see"),
        ("", ""),
    ],
)
def test_tokens(text, words):
    assert words_of(text) == words


def words_of(text, mentions=False):
    found = tokenize(pa.array(["before", text, "after"]), mentions)
    own = found.words.take(found.ids[found.lengths[0] :][: found.lengths[1]]).to_pylist()
    return " | ".join(filter(None, (run.strip() for run in " ".join(own).split("|"))))


@pytest.mark.parametrize(
    "invisible",
    "\u00ad\u034f\u061c\u200c\u200d\u200e\u200f\u202a\u202c\u2060\u2066\u2069\ufe0e\ufe0f"
    "\ufeff\U000e0067\U000e007f\U000e0100",
    ids=ascii,
)
def test_an_invisible_character_changes_no_word_or_phrase(invisible):
    text = "~raise the~ ~ min~imum #~wage @~a~nn".replace("~", invisible)
    assert words_of(text) == "raise the minimum wage"
    assert words_of(text, mentions=True) == "raise the minimum wage @ann"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("vote \u27a1\ufe0fnow\u2764\ufe0fplease", "vote | now | please"),
        ("1\ufe0f\u20e3jobs 2\u20e3homes #\ufe0f\u20e3tags", "jobs | homes | tags"),
        ("\u2139\ufe0finfo Acme\u2122 \u24c2\ufe0fmetro", "info acme | metro"),
        ("we\U0001f469\u200d\U0001f467care\U0001f3f4\U000e0067\U000e007fnow", "we | care | now"),
        ("blank\u3164filler !\u0301loose", "blank filler | loose"),
        ("don\u00b4t", "don't"),
        (r"one\ntwo\r\n\nthree\tfour\\nfive", "one two three four five"),
        (r"see https://t.co/x\nthis @ann\nand\n#that", "see | this | and that"),
        (r"caf\u00e9 \ud83d\ude00open \ud83d", "café | open"),
        ("soft&shy;ware&nbsp;firm", "software firm"),
        ("می\u200cخواهم\u200c \u200cبروم\u200f", "می\u200cخواهم بروم"),
        ("ශ්\u200dරී क्\u200dष അവന്\u200d", "ශ්\u200dරී क्\u200dष അവന്\u200d"),
        ("one\u200btwo \u200bthree\u200b four @\u200bann", "one two three four"),
        ("so<U+0001F600>good caf<U+00E9>", "so | good café"),
        ("ភាសា\u200bខ្មែរ", "ភាសា ខ្មែរ"),
    ],
    ids=ascii,
)
def test_emoji_escapes_and_joiners(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_stay_on_their_letters(form):
    words = "café über niño việt йод 한국 が"
    assert words_of(unicodedata.normalize(form, words)) == unicodedata.normalize("NFC", words)


def counted(source, longest=3, least=2, **options):
    with open_corpus(PostFiles.of(source, None, None), **options) as corpus:
        vocabulary = frequent_terms(corpus, longest, least)
        counts = group_counts(corpus, vocabulary, corpus.author).toarray()
        terms = vocabulary.texts(corpus)
        known, numbers = known_terms(corpus, [*terms[::-2], "never seen"])
        assert (
            numbers[-1] == -1
            and (
                group_counts(corpus, known, corpus.author).toarray()[:, numbers[:-1]]
                == counts[:, ::-2]
            ).all()
        )
    return {(corpus.authors[a], terms[t]): counts[a, t] for a, t in np.argwhere(counts)}


@given(
    st.lists(st.lists(st.sampled_from("abcd."), min_size=1, max_size=9), min_size=1, max_size=20)
)
def test_counts_equal_counting_by_hand(posts):
    expected = Counter(
        (str(i % 3), " ".join(post[j : j + n]))
        for i, post in enumerate(posts)
        for n in (1, 2, 3)
        for j in range(len(post) - n + 1)
        if "." not in post[j : j + n]
    )
    totals = Counter(term for _, term in expected.elements())
    frame = pd.DataFrame(
        {"user": np.arange(len(posts)) % 3, "text": [" ".join(post) for post in posts]}
    )
    assert counted([frame[:5], frame[5:]]) == {
        key: n for key, n in expected.items() if totals[key[1]] >= 2
    }


POSTS = [
    ("7", "Raise the wage,\nnow", False),
    ("8", "raise the wage é", False),
    ("8", "the wage", True),
    ("7", "RT @x: the wage", False),
]
SHAPES = {
    "flat.jsonl": lambda a, t, r: {"author_id": int(a), "text": t, "is_retweet": r},
    "v1.jsonl.gz": lambda a, t, r: (
        {"id": 1, "user": {"id_str": a}, "text": "cut", "extended_tweet": {"full_text": t}}
        | ({"retweeted_status": {"id": 1}} if r else {})
    ),
    "v2.ndjson": lambda a, t, r: {
        "data": [
            {"id": "1", "author_id": a, "text": t, "referenced_tweets": [{"type": "retweeted"}] * r}
        ]
    },
    "feed.jsonl": lambda a, t, r: (
        {"post": {"author": {"did": a}, "record": {"text": t, "langs": ["en"]}}}
        | ({"reason": {"$type": "app.bsky.feed.defs#reasonRepost"}} if r else {})
    ),
}


@pytest.mark.parametrize("name", [*SHAPES, "a.csv", "a.tsv", "a.parquet", "a.xlsx"])
def test_every_format_gives_the_same_counts(tmp_path, name):
    frame, path = pd.DataFrame(POSTS, columns=["Author_ID", "Text", "is_retweet"]), tmp_path / name
    if name in SHAPES:
        lines = "\n\n".join(json.dumps(SHAPES[name](*post)) for post in POSTS).encode()
        path.write_bytes(gzip.compress(lines) if name.endswith("gz") else lines)
    elif name.endswith("sv"):
        path.write_text(
            "My posts\n" + frame.to_csv(sep=";" if "csv" in name else "\t", index=False),
            "utf-16" if "tsv" in name else "utf-8",
        )
    else:
        (frame.to_excel if "xlsx" in name else frame.astype({"Author_ID": float}).to_parquet)(path)
    terms = ["raise", "the", "wage", "raise the", "the wage", "raise the wage"]
    assert counted(path) == {(author, term): 1 for author in "78" for term in terms}
    assert counted(path, reposts=True)["8", "the wage"] == 2


@pytest.mark.parametrize("separator", ";\t")
def test_commas_in_posts_are_not_taken_for_the_separator(tmp_path, separator):
    frame = pd.DataFrame({"user": list("abc"), "text": ["so, so, so", "no, no, no, no", "so, no"]})
    frame.to_csv(tmp_path / "posts.csv", sep=separator, index=False)
    assert counted(tmp_path / "posts.csv") == counted(frame)


def test_language_and_mistakes(tmp_path):
    frame = pd.DataFrame(
        {"user": "a", "text": ["ja ja", "yes yes", "so so"], "lang": ["de", "en-GB", ""]}
    )
    assert {term for _, term in counted(frame, language="en")} == {"yes", "so"}
    (tmp_path / "a.jsonl").write_text('{"user": 1, "text": "a"}\n{"user": 1, "te')
    for source, message in [
        (tmp_path / "a.jsonl", "line 2 is not JSON"),
        (frame.drop(columns="text"), "--text"),
        (frame.assign(text=""), "no text: 3"),
    ]:
        with pytest.raises(wwys.InputError, match=message):
            counted(source)


def test_the_lasso_is_as_good_as_statsmodels():
    rng = np.random.default_rng(0)
    x = (rng.random((400, 12)) < 0.2).astype(float)
    y, penalty = (rng.logistic(x[:, :4] @ [2, -2, 1, 0.5] - 0.3) > 0).astype(float), 0.01
    found = Lasso(sparse.csr_array(x), y, np.ones(400)).solve(penalty, tolerance=1e-10)
    fit = sm.Logit(y, sm.add_constant(x)).fit_regularized(
        alpha=[0] + [400 * penalty] * 12, acc=1e-12, disp=False
    )
    np.testing.assert_allclose([found.intercept, *found.coefficients], fit.params, atol=2e-3)
    assert (found.coefficients == 0).sum() >= 4 and losses(
        found.intercept + x @ found.coefficients, y
    ).mean() < 0.65


@pytest.fixture(scope="module")
def corpus():
    return make_corpus()


@pytest.mark.parametrize("label", ["party", "score"])
def test_discovery_finds_catchphrases_and_nothing_local(corpus, label):
    posts, authors = corpus
    authors = authors.assign(score=(authors.party == "R") + np.linspace(0, 0.5, len(authors)))
    found = wwys.discover(posts, authors, label=label).phrases
    assert set(zip(found.side[:8], found.phrase[:8], strict=True)) == {
        (s, p) for s in CATCHPHRASES for p in CATCHPHRASES[s]
    }
    assert not found.phrase.str.contains("|".join(DECOYS), case=False).any()
    assert (found.stability[:8] == 1).all() and (found.n_authors[:8] > 50).all()
    assert all(row.phrase in row.example_1.lower() for row in found[:8].itertuples())


def test_from_discovery_to_a_study_file(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus[0].assign(text=corpus[0].text + " <script>").to_parquet("posts.parquet")
    corpus[1].to_csv("authors.csv")
    line = (
        "discover --posts posts.parquet --authors authors.csv --out found.csv --label party --left "
        "D --right"
    )
    assert main([*line.split(), "Q"]) == 2 and main([*line.split(), "R"]) == 0
    assert (tmp_path / "found.html").read_text(encoding="utf-8").count("<script>") == 1
    found = pd.read_csv("found.csv")
    found.assign(keep=["x", "", "x"] + [""] * (len(found) - 3)).to_csv("found.csv")
    before = wwys.init(".").path.read_text()
    assert main(["add", "study.yaml", "no: #1", "equity", "--from", "found.csv"]) == 0
    assert wwys.load_study("study.yaml").phrases.pool[-3:] == ("no: #1", *found.phrase[[0, 2]])
    assert set(before.splitlines()) <= set((tmp_path / "study.yaml").read_text().splitlines())
