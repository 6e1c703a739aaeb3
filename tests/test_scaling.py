"""Network and latent-model ideal points, against published results and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.special import expit

import wwys
from tests.conftest import unavailable
from wwys.cli import main
from wwys.numerics.dimensions import choose_dimension


def pairs(matrix, prefix="x"):
    rows, columns = np.nonzero(matrix)
    return pd.DataFrame(
        {
            "id": rows,
            "followed": np.char.add(prefix, columns.astype(str)),
            "count": matrix[rows, columns],
        }
    )


def counts(matrix):
    return pairs(matrix, "w").rename(columns={"followed": "word"})


def in_order(table, prefix=""):
    own = table[table.id.str.startswith(prefix)]
    return own.set_index(own.id.str.removeprefix(prefix).astype(int)).sort_index()


def standard(values):
    return (values - values.mean()) / values.std(ddof=1)


def network(n=300, items=80, seed=0, slope=1.2):
    rng = np.random.default_rng(seed)
    u = standard(np.random.default_rng(n).normal(size=n))
    v, a, b = (
        values - values.mean()
        for values in (rng.normal(0, slope, items), rng.normal(size=items), rng.normal(0, 0.6, n))
    )
    return (
        (rng.random((n, items)) < expit(a - 0.5 + b[:, None] + np.outer(u, v))).astype(int),
        u,
        v,
        a - 0.5,
        b,
    )


def labels(u):
    return pd.DataFrame({"id": range(len(u)), "party": np.where(u > 0, "R", "D")})


def test_ca_reproduces_the_french_coordinates(shared):
    folder = shared / "follow_networks"
    found = wwys.scale(
        "ca", follows=folder / "france_2019_follows.parquet", as_published=True, dimensions=2
    )
    published = pd.read_parquet(folder / "france_2019_elites.parquet").sort_values("elite_id")[
        ["published_ca_1", "published_ca_2"]
    ]
    ours = in_order(found.items)[["dimension_1", "dimension_2"]].to_numpy()
    assert_allclose(
        ours * np.sign((ours * published).sum().to_numpy()), published, atol=1e-8, rtol=0
    )


def test_spatial_agrees_with_barbera(shared):
    elites = pd.read_parquet(shared / "follow_networks/us_2012_elites.parquet").sort_values(
        "elite_id"
    )
    anchor = str(elites.elite_id[elites.published_phi.idxmax()])
    found = wwys.scale(
        "spatial", follows=shared / "follow_networks/us_2012_follows.parquet", right_anchor=anchor
    )
    assert np.corrcoef(in_order(found.items).estimate, elites.published_phi)[0, 1] > 0.98


def test_wordfish_equals_a_general_optimiser(shared):
    path = shared / "text_scaling/lbg_counts.csv"
    y = (
        pd.read_csv(path, keep_default_na=False)
        .pivot(index="doc", columns="word", values="count")
        .fillna(0)
    )
    n, j = y.shape

    def loss(x):
        theta, alpha, psi, beta = np.split(x, [n, 2 * n, 2 * n + j])
        eta = alpha[:, None] + psi + np.outer(standard(theta), beta)
        return (np.exp(eta) - y.to_numpy() * eta).sum() + beta @ beta / 18

    start = np.r_[-2, -1, 0, 1, 2, 0, np.zeros(n), np.log(y.mean()), np.zeros(j)]
    expected = standard(optimize.minimize(loss, start, method="BFGS", jac="3-point").x[:n])
    found = wwys.scale("wordfish", counts=path, right_anchor="R5").authors.set_index("id")
    assert_allclose(found.estimate[y.index], expected, atol=1e-3)


def test_spectral_as_published_is_the_second_eigenvector():
    (y, *_), (w, *_) = network(), network(items=120, seed=1)
    total = 0
    for source, weight in [(y, 1), (w, 0.5)]:
        similarity = source @ source.T
        total = total + weight * similarity / np.sqrt(np.outer(*[similarity.sum(axis=1)] * 2))
    expected = standard(np.linalg.eigh(total)[1][:, -2])
    found = in_order(
        wwys.scale(
            "spectral", follows=pairs(y), counts=counts(w), weights=[1, 0.5], as_published=True
        ).authors
    ).estimate
    assert_allclose(found * np.sign(found @ expected), expected, atol=1e-7)


def test_more_sources_recover_the_extremes_better():
    """The simulation of the network-plus-text estimator's own paper."""
    agreement = {1: [], 3: [], 10: []}
    for seed in range(8):
        rng = np.random.default_rng(seed)
        u = np.sort(rng.uniform(-5, 5, 100))
        sources = [
            pairs(
                np.outer(u * rng.normal(), rng.uniform(-1, 1, 100)) + rng.normal(size=(100, 100))
                > 0
            )
            for _ in range(10)
        ]
        for count, own in agreement.items():
            found = in_order(
                wwys.scale("spectral", follows=sources[:count], as_published=True).authors
            ).estimate
            own.append(np.sign(found @ u) * found[75:].corr(pd.Series(u)[75:], "spearman"))
    one, three, ten = map(np.mean, agreement.values())
    assert one + 0.1 < three < ten - 0.1


def simulated(method, n, items):
    y, u, v, a, b = network(n, items)
    rng = np.random.default_rng(5)
    if method == "wordfish":
        return (
            {"counts": counts(rng.poisson(np.exp(a + 1.5 + b[:, None] + np.outer(u, v / 3))))},
            (u, v / 3, a + 1.5, b),
            "w",
        )
    if method == "spatial":
        return (
            {
                "follows": pairs(
                    rng.random(y.shape) < expit(a + 1.5 + b[:, None] - 0.7 * (u[:, None] - v) ** 2)
                )
            },
            (u, v, a + 1.5, b),
            "x",
        )
    return {"follows": pairs(y), "counts": counts(network(n, items, 1)[0])}, (u, v, a, b), "x"


def calibrated(table, column, error, truth):
    z = (table[column] - truth[table.index]) / table[error]
    return 0.7 < np.sqrt((z**2).mean()) < 1.3 and (z.abs() < 1.96).mean() > 0.85


@pytest.mark.parametrize("method", ["wordfish", "spatial", "joint"])
def test_the_fast_mode_has_calibrated_errors(method):
    sources, (u, v, _, _), prefix = simulated(method, 400, 120)
    found = wwys.scale(method, authors=labels(u), **sources)
    assert calibrated(in_order(found.authors), "estimate", "std_error", u)
    assert in_order(found.items, prefix).estimate.corr(pd.Series(v)) > 0.97


@pytest.mark.parametrize("method", ["wordfish", "spatial", "joint"])
def test_stan_recovers_every_parameter(method, engine):
    """In one ``spatial`` fit all activities share the error of gamma, so three fits are pooled."""
    authors, items = [], []
    for n in (60, 61, 62) if method == "spatial" else (60,):
        sources, (u, v, a, b), prefix = simulated(method, n, 40)
        found = wwys.scale(
            method, authors=labels(u), fitting="stan", engine=engine, min_authors=1, **sources
        )
        authors.append(in_order(found.authors).join(pd.DataFrame({"u": u, "b": b})))
        items.append(in_order(found.items, prefix).join(pd.DataFrame({"v": v, "a": a})))
        for gamma in found.tables["parameters"].query("parameter == 'gamma'").itertuples():
            assert abs(gamma.estimate - 0.7) < 3 * gamma.std_error
    authors, items = (pd.concat(each, ignore_index=True) for each in (authors, items))
    assert calibrated(authors, "estimate", "std_error", authors.u)
    assert calibrated(authors, "activity_1", "activity_1_sd", authors.b)
    assert calibrated(items, "estimate", "std_error", items.v)
    assert calibrated(items, "intercept", "intercept_sd", items.a)


@pytest.mark.parametrize("method", ["ca", "spectral", "wordfish", "spatial", "joint"])
def test_a_saved_fit_scores_new_authors(method, tmp_path):
    sources, (u, *_), _ = simulated("spatial" if method == "ca" else method, 400, 120)
    old, new = (
        {key: frame[(frame.id < 300) == first] for key, frame in sources.items()}
        for first in (True, False)
    )
    fitted = wwys.scale(
        method, authors=labels(-u), out=tmp_path / "a.csv", fit_out=tmp_path / "fit.json", **old
    )
    again, fresh = (
        wwys.scale(method, fit=tmp_path / "fit.json", **each).authors for each in (old, new)
    )
    assert_allclose(again.estimate, fitted.authors.estimate, atol=0.03)
    assert in_order(fresh).estimate.corr(pd.Series(-u)) > 0.9 and (fresh.std_error > 0).all()
    assert set(fitted.unscored.id) >= {str(i) for i in range(300, 400)}


@pytest.mark.parametrize("method", ["ca", "spectral", "spatial", "joint"])
def test_outliers_and_islands_are_not_taken_for_ideology(method):
    y, u, *_ = network()
    raw = np.zeros((316, 1100), int)
    raw[:300, :80], raw[:3, 80:1080], raw[300:312, 1080:1090], raw[312:, 1090] = y, 1, 1, 1
    found = wwys.scale(method, follows=pairs(raw), authors=labels(u))
    assert in_order(found.authors).estimate.corr(pd.Series(u)) > 0.88
    assert list(found.unscored.reason.value_counts()) == [12, 4]
    assert (
        in_order(
            wwys.scale("ca", follows=pairs(raw[:300]), as_published=True).authors
        ).estimate.corr(pd.Series(u))
        ** 2
        < 0.1
    )


@pytest.mark.parametrize("method", ["ca", "spectral", "joint"])
def test_activity_and_noise_are_dealt_with_or_refused(method):
    rng, (_, u, v, *_) = np.random.default_rng(0), network(items=400, slope=0.35)
    volume = np.add.outer(rng.normal(0, 1.3, 300), rng.normal(0, 2, 400))

    def words(slopes):
        return counts((rng.poisson(np.exp(volume + np.outer(u, slopes))) > 0).astype(int))

    assert (
        in_order(wwys.scale(method, counts=words(v), authors=labels(u)).authors).estimate.corr(
            pd.Series(u)
        )
        > 0.8
    )
    with pytest.raises(wwys.FitError, match="stands out from noise"):
        wwys.scale(method, counts=words(0 * v))
    with pytest.raises(wwys.FitError, match="not the one between left and right"):
        wwys.scale(method, counts=words(v), authors=labels(rng.permutation(u)))


def test_an_outlier_as_strong_as_ideology_is_turned_out_of_it():
    rng = np.random.default_rng(0)
    u, outlier = standard(rng.normal(size=400)), standard(np.eye(400)[0])
    vectors = np.column_stack([outlier + u, outlier - u]) / np.sqrt(2)
    turn, skipped = choose_dimension(
        vectors, np.array([1, 0.95]), rng.normal(size=(400, 1)), np.ones(400)
    )
    assert skipped == ["a few authors"] and abs(np.corrcoef(vectors @ turn, u)[0, 1]) > 0.99


def test_an_empty_column_is_refused():
    follows = pairs(network()[0])
    with pytest.raises(wwys.InputError, match="no row with both"):
        wwys.scale("ca", follows=follows.assign(followed=""))
    authors = pd.DataFrame({"id": range(300), "known": np.nan})
    with pytest.raises(wwys.InputError, match=r"no numbers in .known"):
        wwys.compare([wwys.scale("ca", follows=follows)], authors=authors, known="known")


def test_two_camps_that_share_nothing_are_refused():
    with pytest.raises(wwys.FitError, match="share no account"):
        wwys.scale("ca", follows=pairs(np.kron(np.eye(2, dtype=int), network()[0])))


def test_waves_are_on_one_scale():
    _, u, v, a, b = network(items=200)
    rng = np.random.default_rng(1)
    waves = [
        pairs(rng.random((300, 200)) < expit(a - 2 + b[:, None] + np.outer(u + shift, v))).assign(
            year=year
        )
        for year, shift in [(2017, 0), (2022, 0.5)]
    ]
    means = (
        wwys.scale("spectral", follows=pd.concat(waves), authors=labels(u), wave="year")
        .tables["waves"]
        .groupby("wave")
        .estimate.mean()
    )
    assert means["2022"] - means["2017"] == pytest.approx(0.5, abs=0.15)


def test_the_spectral_extras():
    try:
        import sklearn  # noqa: F401
    except ImportError:
        unavailable("the t-SNE map needs scikit-learn")
    (y, u, *_), (w, _, v, *_) = network(120), network(120, 150, 1)
    w[np.abs(u) > 1.5, 0] = 30
    found = wwys.scale(
        "spectral", follows=pairs(y), counts=counts(w), authors=labels(u), tfidf=True
    )
    authors = in_order(found.authors)
    assert (
        authors.coupling.median() > 0.3
        and found.tables["lexical_polarization"].word.iloc[0] == "w0"
    )
    design = np.column_stack([np.ones(120), authors[["map_x", "map_y"]]])
    assert np.corrcoef(design @ np.linalg.lstsq(design, u)[0], u)[0, 1] > 0.8
    assert in_order(found.items, "w").estimate.corr(pd.Series(v)) > 0.8 and found.plot_map().axes


def test_scale_and_compare_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y, u, *_ = network()
    pairs(y).to_csv("follows.csv", sep=";")
    labels(u).assign(truth=u).to_excel("authors.xlsx")
    files = "--follows follows.csv --authors authors.xlsx --items-out items.csv"
    for method in ("ca", "joint"):
        assert main(f"scale {method} {files} --out {method}.csv".split()) == 0
    assert (
        main(
            [
                "compare",
                "ca.csv",
                "joint.csv",
                "--authors",
                "authors.xlsx",
                "--known",
                "truth",
                "--out",
                "c.csv",
            ]
        )
        == 0
    )
    row = (
        pd.read_csv("c.csv").set_index(["first", "second", "group"]).loc["joint", "truth", "right"]
    )
    expected = pd.read_csv("joint.csv").set_index("id").estimate.corr(pd.Series(u)[u > 0])
    assert row.correlation == pytest.approx(expected) and row.conf_low < expected < row.conf_high
    assert main(["scale", "ca", "--follows", "follows.csv", "--out", "x.csv", "--splits", "3"]) == 2


def test_the_report_compares_respondents_with_their_follows(study, frame, calibration, tmp_path):
    lexical, rng = (
        wwys.score(study, frame, calibration).table.lexical_ideology,
        np.random.default_rng(0),
    )
    follows = pairs(rng.random((400, 60)) < expit(np.outer(lexical, rng.normal(size=60))))
    follows.assign(id="Secret" + follows.id.astype(str)).to_csv(tmp_path / "f.csv")
    frame["handle"], frame["party"] = (
        [f"@secret{i}" for i in range(400)],
        np.where(lexical > 0, "R", "D"),
    )
    content = study.model_dump() | {
        "observed": {"handle": "handle"},
        "analysis": {"covariates": "party"},
    }
    found = wwys.analyze(
        content, frame, calibration=calibration, follows=tmp_path / "f.csv", out=tmp_path / "out"
    )
    assert (
        list(found.observed.group) == ["all", "left", "right"]
        and found.observed.correlation[0] > 0.85
    )
    assert "whom they follow" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert not any(
        b"secret" in path.read_bytes().lower() for path in (tmp_path / "out").rglob("*.csv")
    )
