"""The awkward files in ``../shared/cases``, each with the result that its README gives."""

import pandas as pd
import pytest
import yaml

import wwys


@pytest.fixture
def case(shared, monkeypatch):
    return lambda name: monkeypatch.chdir(shared.parent / "cases/files" / name)


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("tsv-comma-read-as-decimal", "data.csv", '"45,000" may be 45000 or 45'),
        ("tsv-comma-read-as-decimal", "data.tsv", '"45,000" may be 45000 or 45'),
        ("near-miss-column", "data.csv", 'Did you mean "Q11"'),
        ("encoding-guess", "stray.csv", r"line \d+: the byte"),
        ("encoding-guess", "gbk.csv", "encoding"),
        ("rows-wider-than-header", "data.csv", "row 4 has 26 cells under a header of 16"),
    ],
)
def test_refusals(case, name, file, message):
    case(name)
    with pytest.raises(wwys.InputError, match=message):
        wwys.read_responses("study.yaml", file)


@pytest.mark.parametrize(
    ("name", "file", "kept", "excluded"),
    [
        ("hidden-sheet", "data.xlsx", 80, {}),
        ("repeated-panel-id", "data.csv", 100, {"repeat id": 20}),
        ("blank-rows-uncounted", "data.csv", 100, {"answered no phrase": 20}),
        ("sav-one-bad-byte", "data.sav", 100, {}),
        ("german-account", "text.csv", 12, {}),
        ("german-account", "numeric.xlsx", 12, {}),
        ("surveymonkey-header", "data.csv", 12, {}),
        *(("matrix-not-found", file, 12, {}) for file in ["brackets.csv", "colon.sav", "loop.csv"]),
    ],
)
def test_counts(case, name, file, kept, excluded):
    case(name)
    found = wwys.read_responses("study.yaml", file)
    assert len(found) == kept and pd.notna(found.context).all()
    assert found.exclusions.groupby("reason").n.sum().to_dict() == excluded


def test_incomes_once_the_mark_is_given(case):
    case("tsv-comma-read-as-decimal")
    study = wwys.load_study("study.yaml").model_dump()
    study["data"]["decimal"], study["analysis"]["categorical"] = "point", ["pets"]
    for file in ("data.csv", "data.tsv"):
        assert wwys.read_responses(study, file).variables.income.mean() == 39_300


def test_a_labelled_refusal(case):
    case("labelled-refusal-as-number")
    found = wwys.read_responses("study.yaml", "data.sav")
    age = found.variables.age
    assert (age.min(), age.max()) == (20, 69)
    assert f'{age.isna().sum()} values ("Refused")' in found.notes[0]


def test_matrices(case):
    for name, file in [
        ("german-account", "text.csv"),
        ("german-account", "numeric.xlsx"),
        ("encoding-guess", "nul.csv"),
    ]:
        case(name)
        found = wwys.inspect(file)
        assert (found.responses, [len(matrix.rows) for matrix in found.matrices]) == (12, [6])


@pytest.mark.parametrize("file", ["brackets.csv", "colon.sav", "loop.csv", "onerow.csv"])
def test_drafts(case, tmp_path, file):
    case("matrix-not-found")
    phrases = yaml.safe_load(wwys.init(tmp_path, from_export=file).path.read_text())["phrases"]
    worded = list(wwys.load_study("study.yaml").phrases.all)
    codes = [f"Q1_{j}" for j in range(1, 7)]
    assert phrases["fixed"] == (codes if file == "onerow.csv" else worded)


def test_rounded_ids(case):
    case("rounded-ids-merge-authors")
    assert len(wwys.scale("ca", follows="exact.csv").authors) == 60
    with pytest.raises(wwys.InputError, match="was rounded"):
        wwys.scale("ca", follows="rounded.csv")


def test_a_long_cell(case):
    case("long-cell")
    text, columnar = (wwys.scale("ca", posts=file) for file in ("posts.csv", "posts.parquet"))
    assert len(text.authors) == 4
    pd.testing.assert_frame_equal(text.authors, columnar.authors)


def test_posts_as_collectors_write_them(case):
    def scaled(file):
        return wwys.scale("wordfish", posts=file, authors="authors.csv")

    case("twarc-csv-retweets")
    pd.testing.assert_frame_equal(scaled("posts.csv").authors, scaled("marked.csv").authors)
    for name in ("twarc-csv-escaped-newline", "emoji-sticks-to-word"):
        case(name)
        assert len(scaled("posts.csv").items) == 40


def test_a_branching_template(case):
    case("branching-template")
    with pytest.raises(wwys.InputError, match=r"matrix\.html"):
        wwys.build("study.yaml")
