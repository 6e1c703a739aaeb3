"""An option or input that would have no effect is refused."""

from pathlib import Path

import pandas as pd
import pytest

import wwys
from tests.studies import make_study, simulate
from wwys.cli.parser import make_parser
from wwys.scaling.result import Model, SavedFit

STORED = Path(__file__).with_name("stored")
# None of these files exists: the refusal comes before anything is read.
POSTS = {"posts": "posts.csv"}
COUNTS = {"counts": "counts.csv"}
FOLLOWS = {"follows": "follows.csv"}
AUTHORS = {"authors": "authors.csv"}


def fit_of(method, *kinds):
    return {"fit": SavedFit(method, 1, Model({"kinds": list(kinds)}, {}))}


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("ca", POSTS | FOLLOWS, "follows or text, not both"),
        ("ca", COUNTS | FOLLOWS, "follows or text, not both"),
        ("spatial", POSTS | FOLLOWS, "--posts in spatial"),
        ("wordfish", POSTS | FOLLOWS, "--follows in wordfish"),
        ("classifier", POSTS | FOLLOWS | AUTHORS, "--follows in classifier"),
        ("log-odds", POSTS | FOLLOWS | {"terms": "t.csv"}, "--follows in log-odds without"),
        ("log-odds", POSTS | FOLLOWS | fit_of("log-odds"), "--follows in log-odds with --fit"),
        ("log-odds", POSTS | {"terms": "t.csv", "min_authors": 3}, "--min-authors with --terms"),
        ("joint", POSTS | {"followed": "to"}, "--followed without --follows"),
        ("joint", FOLLOWS | {"text": "body"}, "--text without --posts"),
        ("joint", FOLLOWS | {"language": "en"}, "--language without --posts"),
        ("joint", COUNTS | {"reposts": False}, "--reposts without --posts"),
        ("joint", FOLLOWS | {"scheduler": "unused"}, "--scheduler without --posts"),
        ("spectral", FOLLOWS | {"tfidf": True}, "--tfidf without --posts"),
        ("joint", POSTS | {"label": "party"}, "--label without --authors"),
        ("joint", POSTS | {"left": "D", "right": "R"}, "--left or --right without --authors"),
        ("wordscores", POSTS | {"scores": "known"}, "--scores without --authors"),
        ("classifier", POSTS | AUTHORS | {"right_anchor": "a"}, "--right-anchor in classifier"),
        ("ca", FOLLOWS | fit_of("ca", "follows") | {"right_anchor": "a"}, "--right-anchor with"),
        ("ca", FOLLOWS | fit_of("ca", "follows") | {"dimensions": 3}, "--dimensions with --fit"),
        ("ca", POSTS | fit_of("ca", "words") | {"out": "o", "items_out": "i"}, "--items-out with"),
        ("joint", POSTS | FOLLOWS | fit_of("joint", "follows"), "--posts with a fit"),
        ("joint", POSTS | FOLLOWS | fit_of("joint", "words"), "--follows with a fit"),
        ("joint", {"follows": ["a", "b"]} | fit_of("joint", "follows"), "1 file of follows"),
    ],
)
def test_scale_refuses_what_it_would_ignore(method, arguments, message):
    with pytest.raises(wwys.InputError, match=message):
        wwys.scale(method, **arguments)


def test_the_way_of_fitting_is_accepted_with_a_saved_fit():
    sources = {"posts": STORED / "posts.csv", "fit": STORED / "wordfish.json", "id": "id"}
    found = wwys.scale("wordfish", **sources, fitting="stan", engine="embedded", seed=5)
    pd.testing.assert_frame_equal(found.authors, wwys.scale("wordfish", **sources).authors)


@pytest.fixture
def measures():
    first = pd.DataFrame({"id": list("abcde"), "estimate": [1.0, 2, 3, 4, 6]})
    return [first, first.assign(estimate=[2.0, 1, 4, 3, 9])]


@pytest.mark.parametrize("option", ["label", "left", "right"])
def test_compare_refuses_sides_without_authors(measures, option):
    with pytest.raises(wwys.InputError, match=f"--{option} without --authors"):
        wwys.compare(measures, **{option: "party"})


def test_compare_without_authors_takes_the_id_from_each_measure(measures):
    renamed = [table.rename(columns={"id": "member"}) for table in measures]
    assert wwys.compare(renamed, id="member").correlations["n"].tolist() == [5]


def test_simulate_refuses_a_rate_for_an_answer_that_is_not_offered(study):
    with pytest.raises(wwys.InputError, match="--dont-know has no use"):
        wwys.simulate(study, 50, dont_know=0.2)
    offered = make_study(survey={"dont_know": True})
    assert (wwys.simulate(offered, 200, dont_know=0.5).answers < 0).mean() > 0.4


def test_calibrate_refuses_a_stopping_rule_without_stan(study):
    rule = wwys.stan.Convergence()
    with pytest.raises(wwys.InputError, match="laplace has no use"):
        wwys.calibrate(study, simulate(study, 100), method="laplace", convergence=rule)


def test_overwrite_is_refused_where_nothing_is_written():
    with pytest.raises(wwys.InputError, match="--overwrite has no use"):
        wwys.choose_form(length=6, overwrite=True)


def test_an_option_of_several_values_keeps_those_given_earlier():
    line = "scale joint --posts a --posts b --follows c --follows d --out e"
    options = make_parser().parse_args(line.split())
    assert (options.posts, options.follows) == (["a", "b"], ["c", "d"])
    options = make_parser().parse_args(["power", "s", "--n", "100", "--n", "200", "--out", "p"])
    assert options.n == [100, 200]
