"""``discover`` beside scikit-learn's CountVectorizer and R glmnet, on the Congress tweets.

    python benchmarks/discovery.py [--rscript PATH]

The peers count the same posts' phrases of 1 to 4 words, and fit the same matrix at the same
penalties down to the chosen one, with as many folds and half samples.
Ratios are of CPU seconds.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SHARED, call, command, measure

from wwys.corpus.authors import Authors
from wwys.corpus.posts import PostFiles
from wwys.corpus.store import open_corpus
from wwys.numerics.lasso import losses
from wwys.planning.discovery import regression
from wwys.planning.selection import select

POSTS = sorted(map(str, (SHARED / "data/congress").glob("tweets_*.parquet")))
AUTHORS = SHARED / "data/congress/authors.parquet"
OURS = f"""
with open_corpus(PostFiles({POSTS}), reposts=True) as corpus:
    vocabulary = frequent_terms(corpus, 4, 50)
    counts = [part for _, part in post_counts(corpus, vocabulary)]
"""
IMPORTS = "from wwys.corpus.counting import *\nfrom wwys.corpus.store import *"


def for_glmnet(folder):
    """Write the regression's inputs, and return our objective."""
    people = Authors.read(AUTHORS, None)
    with open_corpus(PostFiles(POSTS)) as corpus:
        data = regression(corpus, people, people.leaning("party"), people.column("state"), 1)
    found, y = (
        select(data.features, data.author, data.outcomes, data.weights, 1),
        data.outcomes[data.author],
    )
    pd.DataFrame({"y": y, "weight": data.weights, "author": data.author}).to_csv(
        folder / "posts.csv"
    )
    for name, values in zip(("rows", "columns"), data.features.nonzero(), strict=True):
        values.astype(np.int32).tofile(folder / f"{name}.bin")
    for name, values in {
        "penalties": found.path.penalty,
        "chosen": [found.penalty],
        "shape": data.features.shape,
    }.items():
        np.savetxt(folder / f"{name}.txt", values)
    fit = found.solution
    loss = np.average(
        losses(fit.intercept + data.features @ fit.coefficients, y), weights=data.weights
    )
    return loss + found.penalty * np.abs(fit.coefficients).sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    rscript = parser.parse_args().rscript
    with tempfile.TemporaryDirectory() as work:
        whole = command(
            "discover", "--posts", *POSTS, "--authors", AUTHORS, "--out", f"{work}/a.csv"
        )
        print(
            f"wwys discover: {whole}\nTop 50:",
            ", ".join(pd.read_csv(f"{work}/a.csv").phrase[:50]),
            flush=True,
        )
        ours = call(IMPORTS, OURS)
        peer = call(
            "import pandas\nfrom sklearn.feature_extraction.text import CountVectorizer",
            "CountVectorizer(ngram_range=(1, 4), "
            f"min_df=50).fit_transform(pandas.read_parquet({POSTS}, columns=['text']).text)",
        )
        print(
            f"Counting: wwys {ours}; scikit-learn {peer}; {peer.cpu / ours.cpu:.1f} times",
            flush=True,
        )
        objective = for_glmnet(Path(work))
        seconds, theirs = map(
            float,
            measure(rscript, Path(__file__).with_name("discovery_glmnet.R"), work).output.split(),
        )
    print(
        f"glmnet: {seconds:.0f} CPU s. In all, {(peer.cpu + seconds) / whole.cpu:.1f} times ours."
    )
    print(f"Objective: ours {objective:.7f}, glmnet's {theirs:.7f}")
