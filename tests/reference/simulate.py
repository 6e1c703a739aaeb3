"""Write the simulated study that reference.R analyses. Run: python -m tests.reference.simulate"""

from pathlib import Path

import numpy as np
import pandas as pd

from tests.studies import SIGMA, make_study, simulate, true_phrases
from wwys.numerics.scoring import score_respondents

rng, n = np.random.default_rng(11), 600
people = pd.DataFrame({"age": rng.normal(45, 12, n).round(), "region": rng.choice(list("NSW"), n)})
people["weight"], people["town"] = rng.lognormal(0, 0.5, n).round(3), rng.integers(40, size=n)
people["block"] = people.town // 10
arms = (people.town % 3).to_numpy()
traits = rng.normal(size=(n, 2)) * [0.8, SIGMA] + np.outer((people.age - 45) / 20, [1, 0.5])
study = make_study(contexts={name: name for name in ("friend", "stranger", "boss")})
sample = simulate(study, n, [(0, 0), (0, -0.8), (0.4, 0.3)], traits=traits, arms=arms)
people["context"] = sample.context
people[["alpha", "beta"]] = score_respondents(
    sample.answers, true_phrases(study), SIGMA
).mean.round(4)
people[[f"y{j}" for j in range(8)]] = sample.answers
people.to_csv(Path(__file__).with_name("study.csv"), index=False)
pd.DataFrame(true_phrases(study)).to_csv(Path(__file__).with_name("phrases.csv"), index=False)
