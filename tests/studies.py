"""Small studies whose truth is known."""

from pathlib import Path

import numpy as np
import yaml

import wwys
from wwys.simulation.phrases import exact
from wwys.simulation.truth import Truth, draw_responses

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCALE = ["Wouldn't say", "Might say", "Would say"]
SIGMA = 1.5


def study_content(phrases=8, points=3, **changes):
    names = [f"{'left' if j % 2 else 'right'} {j + 1}" for j in range(phrases)]
    return {
        "title": "A test",
        "scale": SCALE if points == 3 else [f"level {chr(97 + k)}" for k in range(points)],
        "phrases": {"fixed": names, "right_anchor": names[0]},
        "contexts": {"friend": "with a friend", "stranger": "with a stranger"},
        "control": "friend",
    } | changes


def make_study(phrases=8, points=3, **changes):
    return wwys.load_study(study_content(phrases, points, **changes))


def write_study(path, **changes):
    path.write_text(yaml.safe_dump(study_content(**changes), sort_keys=False), encoding="utf-8")
    return path


def true_phrases(study):
    j, points = np.arange(len(study.phrases.all)), len(study.scale)
    slants = (-1.0) ** j * (1.9 - 0.4 * (j // 2 % 4))
    steps = (np.arange(points - 1) - (points - 2) / 2) * 5.4 / points
    return np.column_stack([slants, np.sin(2.0 * j)[:, None] + steps])


def simulate(study, n, effects=None, seed=1, phrases=None, **options):
    effects = np.zeros((len(study.contexts), 2)) if effects is None else np.array(effects, float)
    truth = Truth(true_phrases(study) if phrases is None else phrases, SIGMA, effects)
    return draw_responses(study, truth, n, np.random.default_rng(seed), **options)


def effect(analysis, trait, estimator="latent", table="effects", **where):
    """The one row of an effects table that matches."""
    rows = getattr(analysis, table)
    for column, value in (
        {"trait": trait, "estimator": estimator, "subgroup": "all"} | where
    ).items():
        rows = rows[rows[column] == value]
    (row,) = rows.itertuples()
    return row


def exact_calibration(study):
    """The true phrases, with no uncertainty."""
    return exact(study, true_phrases(study), SIGMA)
