"""Every scaling method against DW-NOMINATE, ``ca`` beside R, and a network of a million users.

python benchmarks/ideal_points.py [congress] [peers] [million] [--rscript PATH]
"""

import argparse
import tempfile
import time

import numpy as np
import pandas as pd
from timing import SHARED, call, command, measure

import wwys
from wwys.scaling.methods import METHODS

CONGRESS, NETWORKS = SHARED / "data/congress", SHARED / "data/follow_networks"


def congress(_):
    members = pd.read_parquet(CONGRESS / "authors.parquet")
    judged = members.query("n_tweets >= 100 and n_follows >= 20").set_index("author_id")
    files = sorted(CONGRESS.glob("tweets_*.parquet"))
    posts, follows = (
        pd.concat(map(pd.read_parquet, files)),
        pd.read_parquet(CONGRESS / "follows.parquet"),
    )
    senate = members.author_id[members.chamber == "Senate"]
    year = pd.to_datetime(posts.date).dt.year

    def agreement(method, **sources):
        known = {"scores": "dw_nominate_1"} if method in ("anchored", "wordscores") else {}
        try:
            found = wwys.scale(method, authors=members, **sources, **known)
        except wwys.WwysError:
            return ["refused"] * 3
        joined = judged.join(found.authors.set_index("id").estimate)
        groups = [joined, *(joined[joined.party == party] for party in "DR")]
        return [f"{own.estimate.corr(own.dw_nominate_1):.3f}" for own in groups]

    print(
        "| Method | All | Within D | Within R | CPU s | Text alone | 2012 text | 2014 text | "
        "Senate |"
    )
    print("|:--" + "|--:" * 8 + "|")
    for method, about in METHODS.items():
        network = {} if about.takes == "text" else {"follows": follows}
        follows_alone = about.takes == "follows" or method == "ca"
        text = {} if follows_alone else {"posts": files}
        began = time.process_time()
        cells = [*agreement(method, **text, **network), f"{time.process_time() - began:.0f}"]
        cells += agreement(method, posts=files)[:1] if about.takes == "either" else [""]
        cells += [
            agreement(method, posts=posts[year == y])[0] * (about.takes != "follows")
            for y in (2012, 2014)
        ]
        own = {
            key: frame[frame.author_id.isin(senate)]
            for key, frame in (dict.fromkeys(text, posts) | network).items()
        }
        print(f"| `{method}` | {' | '.join(cells)} | {agreement(method, **own)[0]} |", flush=True)


def peers(rscript):
    france = NETWORKS / "france_2019_follows.parquet"
    ours = call(
        "from wwys import scale\nimport wwys.scaling.correspondence",
        f"scale('ca', follows={str(france)!r}, as_published=True, dimensions=2)",
    )
    with tempfile.TemporaryDirectory() as work:
        pd.read_parquet(france).to_csv(f"{work}/f.csv", index=False)
        script = (
            "y <- unclass(table(read.csv(commandArgs(TRUE)))); cat(sum(system.time(ca::ca(y, nd = "
            "2))[1:2]))"
        )
        theirs = float(measure(rscript, "-e", script, f"{work}/f.csv").output)
        print(
            f"ca on France, with reading: {ours.cpu:.2f} CPU s; R ca, without: {theirs:.1f}; "
            f"{theirs / ours.cpu:.0f} times"
        )
        took = command(
            "scale",
            "spatial",
            "--follows",
            NETWORKS / "us_2012_follows.parquet",
            "--out",
            f"{work}/a.csv",
            "--items-out",
            f"{work}/b.csv",
        )
        published = (
            pd.read_parquet(NETWORKS / "us_2012_elites.parquet").set_index("elite_id").published_phi
        )
        r = pd.read_csv(f"{work}/b.csv").set_index("id").estimate.corr(published)
    print(f"spatial against Barbera: r = {abs(r):.4f}, in {took}")


def million(_):
    """1,000,000 users draw 25 follows each from 1,000 elites, by nearness and popularity."""
    rng, parts = np.random.default_rng(0), []
    position, popularity = rng.normal(size=(2, 1000))
    users = np.sort(rng.normal(size=1_000_000))
    for rows in np.array_split(np.arange(len(users)), 500):
        chance = np.exp(popularity - 0.6 * (users[rows].mean() - position) ** 2)
        parts.append(
            pd.DataFrame(
                {
                    "user_id": rows.repeat(25),
                    "elite_id": rng.choice(1000, 25 * len(rows), p=chance / chance.sum()),
                },
                dtype=np.int32,
            )
        )
    with tempfile.TemporaryDirectory() as work:
        pd.concat(parts).to_parquet(f"{work}/f.parquet", index=False)
        del parts
        for method in ("ca", "spectral"):
            took = command(
                "scale", method, "--follows", f"{work}/f.parquet", "--out", f"{work}/a.csv"
            )
            r = pd.read_csv(f"{work}/a.csv").set_index("id").estimate.corr(pd.Series(users))
            print(f"{method} on a million users: {took}; r = {abs(r):.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["congress", "peers", "million"])
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    for part in (congress, peers, million):
        if part.__name__ in options.parts:
            part(options.rscript)
