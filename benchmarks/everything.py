"""Every command and its Python function, on a small input and on one ten times larger.

    python benchmarks/everything.py [NAME ...]

Cells are CPU seconds and peak megabytes. A command's time includes starting Python; a function's
starts once wwys, pandas and SciPy are imported. Name `ten-million` to count that many posts, on
this machine and on two Dask workers.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml
from timing import call, command, measure

import wwys

STUDY, DATA = "study.yaml export.csv", "'study.yaml', 'export.csv'"
TEXT, POSTS = (
    "--posts posts.parquet --authors authors.csv",
    "posts='posts.parquet', authors='authors.csv'",
)
NET, FOLLOWS = (
    "--follows follows.csv --authors authors.csv",
    "follows='follows.csv', authors='authors.csv'",
)
# A command, and the same job in Python. N is the number of respondents.
JOBS = {
    "init": ("init one --from export.csv", "init('two', from_export='export.csv')"),
    "build": ("build long.yaml --out out", "build('long.yaml', out='out')"),
    "add": ("add grown.yaml one", "add_phrases('grown.yaml', ['two'])"),
    "plan": ("plan long.yaml --out plan.md", "plan('long.yaml', out='other.md')"),
    "form": ("form long.yaml --length 12", "choose_form('long.yaml', length=12)"),
    "pilot": ("pilot long.yaml", "size_pilot('long.yaml')"),
    "power": (
        "power study.yaml --n {N} --replications 20 --effect outspokenness=-0.3 --out p.csv",
        "power('study.yaml', n=[{N}], replications=20, effects={{'outspokenness': -0.3}})",
    ),
    "simulate": (
        "simulate study.yaml --n {N} --out x.csv",
        "simulate('study.yaml', {N}, out='x.csv')",
    ),
    "inspect": ("inspect export.csv", "inspect('export.csv')"),
    "check": (f"check {STUDY}", f"check({DATA})"),
    "calibrate": (
        f"calibrate {STUDY} --method laplace --out c.json",
        f"calibrate({DATA}, method='laplace', out='c.json')",
    ),
    "score": (
        f"score {STUDY} --calibration fit.json --out s.csv",
        f"score({DATA}, calibration='fit.json', out='s.csv')",
    ),
    "analyze": (
        f"analyze {STUDY} --method laplace --out results",
        f"analyze({DATA}, method='laplace', out='results')",
    ),
    "discover": (f"discover {TEXT} --out d.csv", f"discover({POSTS}, out='d.csv')"),
    "scale-ca": (f"scale ca {NET} --out a.csv", f"scale('ca', {FOLLOWS}, out='a.csv')"),
    "scale-joint": (f"scale joint {TEXT} --out b.csv", f"scale('joint', {POSTS}, out='b.csv')"),
    "compare": (
        "compare first.csv second.csv --authors authors.csv",
        "compare(['first.csv', 'second.csv'], authors='authors.csv')",
    ),
}
COUNT = """
with open_corpus(PostFiles(['posts.parquet']), scheduler=scheduler) as corpus:
    vocabulary = frequent_terms(corpus, 4, 50)
    totals = sum(part.sum(axis=0) for _, part in post_counts(corpus, vocabulary))
print(len(totals), totals.sum(), zlib.crc32(totals.tobytes()))
"""


def write_posts(rng, position, posts):
    """Twelve words a post, from 20,000 by Zipf's law. A tenth of the words have a side."""
    letters = np.array(list("bcdfghklmnprstvz"))
    words = pa.array(["a".join(word) for word in rng.choice(letters, (20_000, 5))])
    schema = pa.schema({"author_id": pa.int64(), "text": pa.string()})
    with pq.ParquetWriter("posts.parquet", schema) as file:
        for size in np.diff([*range(0, posts, 200_000), posts]):
            author = rng.integers(len(position), size=size)
            ranks = (20_000 ** rng.random((size, 12))).astype(int) - 1
            right = position[author, None] > rng.logistic(0, 0.5, ranks.shape)
            ranks = np.where(ranks % 20 < 2, ranks // 2 * 2 + right, ranks)
            lists = pa.ListArray.from_arrays(np.arange(size + 1) * 12, words.take(ranks.ravel()))
            file.write_table(pa.table([author, pc.binary_join(lists, " ")], schema=schema))


def write_study(path, phrases):
    names = [f"phrase {j}" for j in range(phrases)]
    slants = {name: {"slant": (-1) ** j * (0.6 + j % 5 / 4)} for j, name in enumerate(names)}
    content = {
        "title": "Timing",
        "scale": ["Wouldn't say", "Might say", "Would say"],
        "phrases": {
            "fixed": names[:4],
            "pool": names[4:],
            "sample": 8,
            "right_anchor": names[0],
            "assume": slants,
        },
        "contexts": {"friend": "with a friend", "stranger": "with a stranger"},
        "control": "friend",
    }
    Path(path).write_text(yaml.safe_dump(content, sort_keys=False))


def write_inputs(size):
    """Times ``size``: 2,000 respondents, 20 phrases to plan with, 200 authors, 20,000 posts."""
    rng = np.random.default_rng(size)
    write_study("study.yaml", 20)
    for name in ("long.yaml", "grown.yaml"):
        write_study(name, 20 * size)
    wwys.simulate("study.yaml", 2000 * size, out="export.csv")
    wwys.calibrate("study.yaml", "export.csv", method="laplace", out="fit.json")
    position, accounts = rng.normal(size=200 * size), rng.normal(size=200)
    authors = pd.DataFrame({"author_id": range(len(position))})
    authors.assign(party=np.where(position > 0, "R", "D")).to_csv("authors.csv", index=False)
    for name in ("first.csv", "second.csv"):
        estimate = rng.normal(position)
        pd.DataFrame({"id": authors.author_id, "estimate": estimate}).to_csv(name, index=False)
    follows = np.argwhere(
        rng.logistic(size=(len(position), 200)) > (position[:, None] - accounts) ** 2
    )
    pd.DataFrame(follows, columns=["author_id", "followed"]).to_csv("follows.csv", index=False)
    write_posts(rng, position, 20_000 * size)


def table(names):
    found = {name: [] for name in names}
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as work, chdir(work):
            write_inputs(size)
            for name in names:
                line, function = (text.format(N=2000 * size) for text in JOBS[name])
                found[name] += [
                    command(*line.split()),
                    call("import wwys, pandas, scipy.stats", f"wwys.{function}"),
                ]
                print(name, size, *found[name][-2:], sep="; ", file=sys.stderr)
    print("| Job | Command | Ten times | Python | Ten times |\n|:--|--:|--:|--:|--:|")
    for name, runs in found.items():
        cells = [f"{runs[i].cpu:.1f} s, {runs[i].megabytes:.0f} MB" for i in (0, 2, 1, 3)]
        print(f"| `{name}` | {' | '.join(cells)} |")
    print("wwys --help:", f"{command('--help').elapsed:.2f} s")
    print("import wwys:", f"{measure(sys.executable, '-c', 'import wwys').elapsed:.2f} s")


def ten_million():
    from distributed import LocalCluster

    imports = "import zlib\nfrom wwys.corpus.counting import *\nfrom wwys.corpus.store import *\n"
    with tempfile.TemporaryDirectory() as work, chdir(work):
        rng = np.random.default_rng(0)
        write_posts(rng, rng.normal(size=50_000), 10_000_000)
        local = call(imports + "scheduler = None", COUNT)
        print(f"One machine: {local}; phrases, uses and checksum: {local.output}", flush=True)
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, **options) as cluster:
            remote = call(imports + f"scheduler = {cluster.scheduler_address!r}", COUNT)
        print(f"Two Dask workers: {remote.elapsed:.0f} s; {remote.output}")


if __name__ == "__main__":
    if sys.argv[1:] == ["ten-million"]:
        ten_million()
    else:
        table(sys.argv[1:] or list(JOBS))
