"""Write a small simulated corpus into the current folder: posts.csv, authors.csv, follows.csv.

Each author has a true ``position``, which sets the words that they use and whom they follow.
Apart from a few planted catchphrases, the words are nonsense.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

AUTHORS, POSTS, ACCOUNTS = 150, 40, 120
CATCHPHRASES = {
    -1: ["living wage", "tax the rich", "#GreenNewDeal", "reproductive justice"],
    1: ["death tax", "drain the swamp", "#BorderWall", "nanny state"],
}

rng = np.random.default_rng(1)
party = rng.choice(["D", "R"], AUTHORS)
positions = np.where(party == "R", 0.8, -0.8) + rng.normal(0, 0.6, AUTHORS)
ids = [f"author{i}" for i in range(AUTHORS)]

words = ["the", "and", "of", "in", "to"]
words += [a + b + c for a in "bdfgklmprs" for b in "aeiou" for c in ("la", "mo", "nt", "ri", "sk")]
words += [word + "en" for word in words[5:]]
slants = np.append(np.zeros(5), rng.normal(0, 0.3, len(words) - 5))
popularity, stances = rng.normal(-0.5, 0.7, ACCOUNTS), rng.normal(0, 1.2, ACCOUNTS)

posts, follows = [], []
for author, position in zip(ids, positions, strict=True):
    rates = np.exp(slants * position) / np.arange(1, len(words) + 1)
    for text in rng.choice(words, (POSTS, 10), p=rates / rates.sum()).tolist():
        for side, phrases in CATCHPHRASES.items():
            if rng.random() < 0.25 * expit(2 * side * position):
                text[rng.integers(len(text))] = rng.choice(phrases)
        posts.append((author, rng.choice(["2023-06-01", "2024-06-01"]), " ".join(text)))
    followed = rng.random(ACCOUNTS) < expit(popularity - 0.7 * (position - stances) ** 2)
    follows += [(author, f"account{j}") for j in np.flatnonzero(followed)]

tables = {
    "authors.csv": pd.DataFrame({"author_id": ids, "party": party, "position": positions.round(3)}),
    "posts.csv": pd.DataFrame(posts, columns=["author_id", "date", "text"]),
    "follows.csv": pd.DataFrame(follows, columns=["author_id", "followed"]),
}
for name, table in tables.items():
    table.to_csv(name, index=False)
    print(f"Wrote {name}: {len(table):,} rows.")
