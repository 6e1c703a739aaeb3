"""The text methods of wwys scale, against printed results, other libraries and simulated truth."""

import functools
import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from statsmodels.formula.api import ols
from statsmodels.gam.api import GLMGam

import wwys
from tests.conftest import unavailable
from wwys.base.errors import FitError, InputError
from wwys.numerics import additive, split_halves, word_vectors
from wwys.numerics.term_weights import (
    cell_products,
    frequencies,
    inverse_frequency,
    mean_scores,
    ppmi,
    tfidf,
)

SUPERVISED = ["classifier", "anchored", "log-odds", "wordscores"]
METHODS = [*SUPERVISED, "embedding"]
WORDS = np.array(
    [a + b + c for a in "bdfgklmprs" for b in ("ar", "en", "ilo", "ust", "om") for c in "aeiouy"]
)
SLANTS = np.random.default_rng(0).normal(0, 0.8, len(WORDS))


def needs(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        unavailable(f"{module} is in the text extra")


@functools.cache
def simulated(n=120, seed=1, posts=20, slant=1.0):
    """Word rates are log-linear in ideology. Half the posts are neutral, and end in "hello"."""
    rng = np.random.default_rng(seed)
    truth = np.tile([-0.7, 0.7], n // 2) + rng.normal(0, 0.3, n)
    people = pd.DataFrame(
        {"id": [f"s{seed}a{i}" for i in range(n)], "party": ["D", "R"] * (n // 2)}
    )
    rows = []
    for author, position in zip(people["id"], truth, strict=True):
        for post in range(posts):
            rates = np.exp(slant * SLANTS * position * (post % 2)) / (10 + np.arange(len(WORDS)))
            text = " ".join(rng.choice(WORDS, 14, p=rates / rates.sum()))
            rows.append((author, text + ". hello" * (1 - post % 2), f"2020-0{1 + post // 7}-01"))
    return pd.DataFrame(rows, columns=["id", "text", "date"]), people.assign(truth=truth)


def scale(method, posts, people, **more):
    if method == "embedding":
        needs("gensim")
    more = {"classifier": {"splits": 20}, "anchored": {"scores": "truth"}}.get(method, {}) | more
    return wwys.scale(method, posts=posts, authors=people, id="id", label="party", **more)


@functools.cache
def fitted(method, published=False):
    posts, people = simulated()
    return scale(method, posts, people, as_published=published)


def beside(result, people):
    return people.merge(result.authors, on="id", validate="1:1")


def assert_finite(result):
    for table in (result.authors, result.items, *result.tables.values()):
        assert np.isfinite(table.select_dtypes("number").to_numpy(float)).all()
    assert (result.authors["std_error"] > 0).all()


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_ideology_is_recovered_and_a_saved_fit_scores_new_authors(method, published, tmp_path):
    result = fitted(method, published)
    assert_finite(result)
    own = beside(result, simulated()[1])
    assert len(own) == 120
    assert own["estimate"].corr(own["truth"]) > 0.9
    words = result.items.set_index("id")["estimate"]
    assert words.corr(pd.Series(SLANTS, WORDS)) > 0.5

    result.save(tmp_path / "out.csv", fit=tmp_path / "fit.json")
    assert "s1a" not in (tmp_path / "fit.json").read_text()
    posts, people = simulated(60, seed=2)
    posts = pd.concat([posts, pd.DataFrame({"id": ["stranger"], "text": ["zzz qqq"]})])
    new = wwys.scale(method, posts=posts, id="id", fit=tmp_path / "fit.json")
    assert_finite(new)
    assert new.unscored["id"].to_list() == ["stranger"]
    pd.testing.assert_frame_equal(
        new.authors, wwys.scale(method, posts=posts, id="id", fit=result).authors
    )
    found = beside(new, people)
    assert found["estimate"].corr(found["truth"]) > 0.9
    if not published:  # one scale: the line through the first authors also fits the new ones
        slope, intercept = np.polyfit(own["truth"], own["estimate"], 1)
        line = np.polyfit(found["truth"], (found["estimate"] - intercept) / slope, 1)
        assert line == pytest.approx([1, 0], abs=0.15)


@pytest.mark.parametrize("method", METHODS)
def test_standard_errors_match_the_spread_among_authors_who_are_alike(method):
    rng = np.random.default_rng(3)
    rates = (1 + np.exp(0.3 * SLANTS)) / (10 + np.arange(len(WORDS)))
    texts = [". ".join(rng.choice(WORDS, 280, p=rates / rates.sum())) for _ in range(300)]
    posts = pd.DataFrame({"id": range(300), "text": texts})
    found = wwys.scale(method, posts=posts, id="id", fit=fitted(method)).authors
    ratio = found["std_error"].mean() / found["estimate"].std()
    # Two methods add the error of the fit, which authors who are alike have in common.
    assert 0.85 < ratio < (1.7 if method in ("classifier", "anchored") else 1.25)


@pytest.mark.parametrize("method", SUPERVISED)
def test_an_authors_own_label_does_not_reach_their_estimate(method):
    posts, people = simulated(slant=0.0)

    def correlation(**more):
        found = beside(scale(method, posts, people, **more), people)
        return found["estimate"].corr(found["truth"])

    try:
        assert abs(correlation()) < 0.3
    except FitError as error:
        assert "out of sample" in str(error)
    if method in ("log-odds", "wordscores"):
        assert correlation(as_published=True) > 0.5


@pytest.mark.parametrize("method", SUPERVISED)
def test_counts_can_stand_for_posts_and_unlabelled_authors_are_scored(method):
    posts, people = simulated()
    words = posts.assign(word=posts["text"].str.split()).explode("word")
    counts = words.value_counts(["id", "word"]).reset_index()
    found = beside(scale(method, None, people[:80], counts=counts), people[80:])
    assert len(found) == 40
    assert found["estimate"].corr(found["truth"]) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_hard_inputs_are_refused_with_a_reason(method):
    posts, people = simulated(30)
    for text in ["http://t.co/x", "the same words every time"]:
        with pytest.raises((InputError, FitError), match=r"words|term"):
            scale(method, posts.assign(text=text), people)
    with pytest.raises(InputError, match="Nobody could be scored"):
        wwys.scale(method, posts=posts.assign(text="zzz"), id="id", fit=fitted(method))
    if method != "wordscores":
        with pytest.raises(InputError, match="authors with text"):
            scale(method, posts[:80], people)
    if method != "embedding":
        with pytest.raises(InputError, match="--authors"):
            wwys.scale(method, posts=posts, id="id")


def printed_wordscores(shared, counts, authors):
    folder = shared / "text_scaling"
    result = wwys.scale(
        "wordscores",
        counts=folder / counts,
        authors=folder / authors,
        id="doc",
        scores="reference_score",
    )
    return result, result.authors.merge(pd.read_csv(folder / authors), left_on="id", right_on="doc")


def test_wordscores_gives_the_printed_worked_example(shared):
    result, both = printed_wordscores(shared, "lbg_counts.csv", "lbg_reference_docs.csv")
    assert len(both) == 6
    names = {
        "estimate": "raw",
        "raw": "raw",
        "std_error": "se",
        "lbg": "lbg",
        "martin_vanberg": "mv",
    }
    for ours, theirs in names.items():
        assert both[ours].to_numpy() == pytest.approx(both[f"wordscores_{theirs}"], abs=5e-7)
    printed = pd.read_csv(
        shared / "text_scaling" / "lbg_reference_words.csv", keep_default_na=False
    )
    words = result.items.set_index("id")["estimate"][printed["word"].str.lower()]
    assert words.to_numpy() == pytest.approx(printed["wordscore"], abs=5e-8)


def test_wordscores_gives_the_printed_manifesto_positions(shared):
    result, both = printed_wordscores(
        shared, "uk_manifestos_counts.csv", "uk_manifestos_wordscores.csv"
    )
    new = both.set_index("id").loc[["Lab1997", "Con1997", "LD1997"]]
    assert new["lbg"].to_numpy() == pytest.approx(new["wordscores_lbg"], abs=5e-7)
    assert new["std_error"].iloc[0] == pytest.approx(new["wordscores_se"].iloc[0], abs=5e-9)
    assert len(result.items) == 5511


def some_counts(n=80, mean=1.0):
    rng = np.random.default_rng(4)
    sides = np.resize([-1.0, 1.0, 1.0, 0.0], n)
    rates = mean * np.exp(np.outer(sides, SLANTS) + rng.normal(0, 1.5, len(SLANTS)))
    return sparse.csr_array(rng.poisson(rates).astype(float)), sides


@pytest.mark.parametrize("sublinear", [False, True])
@pytest.mark.parametrize(("most", "splits"), [(200, 4), (150, 4), (10, 5)])
def test_the_classifiers_are_those_of_scikit_learn(most, splits, sublinear, monkeypatch):
    monkeypatch.setattr(split_halves, "MOST_GRAM_ROWS", most)
    if most == 10:
        monkeypatch.delattr(split_halves, "_gram")
    counts, sides = some_counts(200, 0.2)
    values = tfidf(counts, inverse_frequency(counts.sign().sum(axis=0), 200), sublinear).values
    weighting = needs("sklearn.feature_extraction.text").TfidfTransformer(sublinear_tf=sublinear)
    x = weighting.fit_transform(counts).toarray()
    assert values.toarray() == pytest.approx(x)
    training = split_halves.subsets(sides, splits, np.random.default_rng(0))
    assert (training[:, :4].sum(axis=1) == 2 * np.abs(sides)).all()
    svm, duals = split_halves.svm(values, sides, training)
    assert (duals[training] == 0).any()  # so this is not just ridge regression
    bayes, _ = split_halves.naive_bayes(values, sides, training)
    for split, rows in enumerate(training.T):
        theirs = needs("sklearn.svm").LinearSVC(tol=1e-9, random_state=0).fit(x[rows], sides[rows])
        assert svm[:, split] == pytest.approx(theirs.decision_function(x), abs=1e-5)
        theirs = needs("sklearn.naive_bayes").MultinomialNB().fit(x[rows], sides[rows])
        assert bayes[:, split] == pytest.approx(theirs.predict_log_proba(x) @ [-1, 1])


def test_posts_are_scored_by_row_and_neutral_ones_are_found():
    (posts, people), result = simulated(), fitted("classifier")
    table = result.tables["posts"]
    assert "text" not in table
    source = posts.iloc[table["row"] - 1].reset_index(drop=True)
    assert source["id"].to_list() == table["id"].to_list()
    neutral = source["text"].str.endswith("hello")
    assert table["partisan"][~neutral].mean() > table["partisan"][neutral].mean() + 0.3
    found = beside(result, people)
    shares = 1 - table.groupby("id")["partisan"].mean()[found["id"]]
    assert found["nonpartisan_share"].to_numpy() == pytest.approx(shares.to_numpy())
    assert found["nonpartisan_share"].corr(found["truth"].abs()) < -0.2


def test_curves_show_learning_and_a_change_of_language():
    posts, people = simulated()
    other = dict(zip(WORDS, np.random.default_rng(5).permutation(WORDS), strict=True))
    changed = posts["text"].map(lambda text: " ".join(other.get(w, w) for w in text.split()))
    posts = posts.assign(text=posts["text"].where(posts["date"] < "2020-03", changed))
    tables = scale("classifier", posts, people, curves=True).tables
    decay = tables["decay"].query("classifier == 'svm'").set_index("months_later")
    assert decay["n"].to_list() == [360, 240, 120]
    assert decay["accuracy"][0] > 0.8 > 0.65 > decay["accuracy"][2]
    learning = tables["learning"].query("classifier == 'svm'")
    learning = learning.set_index(["posts_per_author", "authors"])["accuracy"]
    assert learning[20, 96] > learning[10, 6] + 0.1
    undated = scale("classifier", posts.drop(columns="date"), people, curves=True)
    assert "decay" not in undated.tables
    assert any("dated posts" in note for note in undated.notes)
    with pytest.raises(InputError, match="at least 4"):
        scale("classifier", posts, people, splits=3)


def test_the_additive_model_is_that_of_statsmodels_and_finds_a_curve():
    rng = np.random.default_rng(6)
    x = np.linspace(-additive.REACH, additive.REACH, 101)[:, None]
    y = np.tanh(x[:, 0]) + rng.normal(0, 0.1, 101)
    fit = additive.fit_additive(x, y)
    theirs = GLMGam(y, np.ones((101, 1)), additive.spline(), alpha=fit.penalty / 2).fit()
    value, variance, slopes = fit.predict(x)
    assert value == pytest.approx(theirs.fittedvalues, abs=1e-6)
    assert fit.covariance == pytest.approx(np.asarray(theirs.cov_params()), rel=1e-3)
    assert (np.abs(value - np.tanh(x[:, 0])) < 4 * np.sqrt(variance)).all()
    assert slopes[1:-1, 0] == pytest.approx(np.gradient(value, x[:, 0])[1:-1], abs=0.01)


def test_ppmi_is_the_textbook_one():
    counts, _ = some_counts()
    counts = counts[:, counts.sum(axis=0) > 0]
    joint = counts.toarray() / counts.sum()
    expected = np.log(np.maximum(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)), 1))
    assert ppmi(counts, joint.sum(axis=0), False).values.toarray() == pytest.approx(expected)


def test_errors_from_the_sample_of_words_match_simulation():
    rng = np.random.default_rng(7)
    rates = rng.uniform(20, 60, 40)
    counts = sparse.csr_array(rng.poisson(rates, (2000, 40)).astype(float))
    scores, weights, vectors = rng.normal(size=40), rng.random(40), rng.normal(1, 1, (40, 3))
    found = [mean_scores(frequencies(counts, log), scores, weights) for log in (False, True)]
    found.append(word_vectors.laplacian_scores(counts, weights, vectors, np.ones(3), scores[:3]))
    for features in (tfidf(counts, weights, True), tfidf(counts, weights, False)):
        slopes = cell_products(counts, np.ones((2000, 1)), (scores + 2)[:, None])
        found.append((features.values @ (scores + 2), np.sqrt(features.variance(slopes))))
    for estimate, error in found:
        assert error.mean() == pytest.approx(estimate.std(), rel=0.06)


def test_the_published_embedding_is_the_laplacians_second_eigenvector():
    counts, _ = some_counts()
    vectors = np.random.default_rng(8).normal(0.3, 1, (len(WORDS), 20))
    dense = counts.toarray()
    z = dense * (1e-3 / (1e-3 + dense.sum(axis=0) / dense.sum())) @ vectors
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    degrees = (z @ z.T).sum(axis=1)
    expected = np.linalg.eigh(z @ z.T / np.sqrt(np.outer(degrees, degrees)))[1][:, -2]
    weights = word_vectors.sif_weights(counts.sum(axis=0))
    total, axes = word_vectors.laplacian_axes(word_vectors.mean_vectors(counts, weights, vectors))
    scores, _ = word_vectors.laplacian_scores(counts, weights, vectors, total, axes[:, 1])
    assert abs(scores @ expected) / np.linalg.norm(scores) == pytest.approx(1)


def test_embedding_repeats_for_a_seed_and_is_not_led_by_a_few_outliers():
    posts, people = simulated()
    odd = posts["id"].isin(people["id"][:3])
    spam = " ".join(WORDS[-4:].tolist() * 20)
    posts = posts.assign(text=posts["text"].mask(odd, posts["text"] + " " + spam))
    first, second = (scale("embedding", posts, people) for _ in range(2))
    pd.testing.assert_frame_equal(first.authors, second.authors, check_exact=True)
    found = beside(first, people[3:])
    assert found["estimate"].corr(found["truth"]) > 0.9


def test_embedding_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(InputError, match=r"gensim.*\[text\]"):
        wwys.scale("embedding", posts=simulated(30)[0], id="id")


def test_log_odds_finds_noun_phrases_and_takes_an_edited_list(tmp_path):
    posts, people = simulated()
    right = posts["id"].isin(people.query("party == 'R'")["id"])
    ends = np.where(right, ". The separation of powers is", ". Powers, separation, living wage")
    posts = posts.assign(text=posts["text"] + ends + np.where(right, ". Wage, living", ""))
    result = scale("log-odds", posts, people, out=tmp_path / "a.csv", items_out=tmp_path / "t.csv")
    sides = result.items.set_index("id")["side"]
    assert sides[["separation of powers", "living wage"]].to_list() == ["right", "left"]
    assert not sides.index.isin(["separation of", "the separation", "powers is"]).any()

    listed = pd.read_csv(tmp_path / "t.csv").query("id == 'separation of powers'")
    added = pd.DataFrame(
        {"id": ["Living Wage", "#Hello", "never said"], "side": ["Left", "left", "left"]}
    )
    pd.concat([listed, added]).to_csv(tmp_path / "edited.csv", index=False)
    again = wwys.scale("log-odds", posts=posts, id="id", terms=tmp_path / "edited.csv")
    assert again.authors["estimate"][:2].to_list() == pytest.approx(np.log([1 / 31, 21 / 11]))
    assert any("never said" in note for note in again.notes)


def test_published_log_odds_follow_the_papers_formula():
    posts, people = simulated()
    words = posts.assign(word=posts["text"].str.split()).explode("word")
    counts = words.value_counts(["id", "word"]).reset_index()
    items = scale("log-odds", None, people, counts=counts, as_published=True, min_authors=1).items
    users = counts.merge(people).pivot_table("count", "word", "party", "count", fill_value=0)
    logs = np.log((users + 0.5) / (60 + (len(users) - 1) * 0.5 - users))
    assert len(items) == 200
    assert items["estimate"].to_numpy() == pytest.approx(
        (logs["R"] - logs["D"])[items["id"]].to_numpy()
    )


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([("a", "left"), ("b", "up")], "no side"),
        ([("a", "left"), ("A", "right")], "both sides"),
        ([("a", "left"), ("b, c", "right")], "not a run of words"),
        ([("a", "left"), ("", "right")], "not a run of words"),
        ([("a", "left")], "each side"),
    ],
)
def test_a_bad_list_of_terms_is_refused(rows, problem):
    listed = pd.DataFrame(rows, columns=["term", "side"])
    with pytest.raises(InputError, match=problem):
        wwys.scale("log-odds", posts=simulated(30)[0], id="id", terms=listed)


def test_text_is_regressed_on_the_network_within_groups():
    (posts, people), rng = simulated(), np.random.default_rng(9)
    distances = np.subtract.outer(people["truth"].to_numpy(), np.linspace(-2, 2, 200))
    who, whom = np.nonzero(rng.random(distances.shape) < 0.8 * np.exp(-(distances**2)))
    follows = pd.DataFrame({"id": people["id"].to_numpy()[who], "followed": whom})
    result = scale("log-odds", posts, people, follows=follows)
    table = result.tables["regression"].set_index("group")
    assert table.index.to_list() == ["within groups", "left", "right"]
    assert (table["ci_low"] > 0).all()
    network = beside(scale("ca", None, people, follows=follows), people)["estimate"]
    data = beside(result, people).assign(network=network / (2 * network.std()))
    expected = ols("estimate ~ network + party", data).fit(cov_type="HC2")
    assert table.loc["within groups", ["estimate", "std_error"]].to_list() == pytest.approx(
        [expected.params["network"], expected.bse["network"]]
    )
    outlets = people.assign(outlet=np.repeat(["x", "y", "z"], 40))
    table = scale("log-odds", posts, outlets, follows=follows).tables["regression"]
    assert table["group"].to_list() == ["within groups", "x", "y", "z"]
