"""A simulated corpus with catchphrases, and with things that only look like them."""

import numpy as np
import pandas as pd

CATCHPHRASES = {
    "left": ["living wage", "tax the rich", "greennewdeal", "reproductive justice"],
    "right": ["death tax", "drain the swamp now", "borderwall", "nanny state"],
}
DECOYS = [
    "Wyoming",
    "Vermont",
    "Bakersfield",
    "Grimsby",
    "potatofest",
    "weekly newsletter signup",
    "hotline",
]


def make_corpus(authors=120, posts=80, seed=0):
    rng = np.random.default_rng(seed)
    words = ["the", "and", "of", "in", "to"] + [
        a + b + c for a in "bdfgklmp" for b in ("ar", "en", "ilo", "ust") for c in "aeiouy"
    ]
    chances = 1 / np.arange(1, len(words) + 1)
    people = pd.DataFrame(
        {"author_id": [f"a{i}" for i in range(authors)], "party": ["D", "R"] * (authors // 2)}
    )
    people["state"], rows = [f"s{i % 2}{i // 20}" for i in range(authors)], []
    for i, (author, party, state) in enumerate(people.itertuples(index=False)):
        for _ in range(posts * (20 if i == 1 else 1)):
            text, side = (
                list(rng.choice(words, 9, p=chances / chances.sum())),
                ["left", "right"][i % 2],
            )
            extras = [
                (0.04 if own == side else 0.004, phrase)
                for own in CATCHPHRASES
                for phrase in CATCHPHRASES[own]
            ]
            extras += [
                (0.05, ["Vermont", "Wyoming"][i % 2]),
                (0.05 * (i % 2), "in Bakersfield"),
                (0.05 * (i % 2), "Sen. Grimsby"),
            ]
            extras += [
                (0.3 * (state == "s10"), "#potatofest"),
                (0.9 * (i == 1), "weekly newsletter signup"),
                (0.05 * (party == "D"), "@hotline"),
            ]
            for chance, phrase in extras:
                if rng.random() < chance:
                    text.insert(
                        rng.integers(1, 9), "#GreenNewDeal" if phrase == "greennewdeal" else phrase
                    )
            rows.append((author, " ".join(text) + f" https://t.co/{rng.integers(1e9)}"))
    return pd.DataFrame(rows, columns=["author_id", "text"]), people
