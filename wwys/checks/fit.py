"""Whether Wordsticks describes these answers: by phrase, by person, by group and overall."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from wwys.base.errors import InputError, WwysError
from wwys.base.text import listing, quoted
from wwys.effects.estimators import Latent
from wwys.effects.traits import tidy
from wwys.numerics import misfit
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.latent import LatentFit
from wwys.numerics.multiplicity import adjusted_p
from wwys.numerics.sandwich import summing
from wwys.numerics.wordsticks import MISSING, answer_counts, draw_answers

REPLICATES = 100
MAX_REPLICATED = 3000  # respondents
MISSED_ANSWERS = 20  # expected, where none was given
MISSED_SHARE = 0.1  # of the answers to one phrase
DIFFERENTIAL = [
    "phrase",
    "grouping",
    "group",
    "reference",
    "estimate",
    "std_error",
    "p_value",
    "p_adjusted",
]


@dataclass(frozen=True)
class ModelChecks:
    phrase_fit: pd.DataFrame
    person_fit: pd.DataFrame
    differential: pd.DataFrame
    predictive: pd.DataFrame


def model_checks(latent: Latent, rng: np.random.Generator) -> ModelChecks:
    design, rows, names = latent.design, latent.design.rows, latent.aligned.names
    fit = latent.fit_design(rows, latent.predictors(rows, []))
    phrases = list(misfit.by_phrase(fit))
    _refuse_missed_answers(names, phrases)
    table = pd.DataFrame(
        [
            (name, len(asked.who), *misfit.mean_square(asked))
            for name, asked in zip(names, phrases, strict=True)
            if len(asked.who)
        ],
        columns=["phrase", "n", "infit", "z"],
    )
    table["p_adjusted"] = adjusted_p(2 * ndtr(-table["z"].abs()), "fdr_bh")
    # The statistic is not quite normal, so it is judged against people who follow the model.
    z = misfit.person_fit(phrases, len(rows))
    faithful = _replicate(fit, fit.grid.phrases, np.arange(len(rows)), rng)
    usual = np.sort(misfit.person_fit(list(misfit.by_phrase(fit, faithful)), len(rows)))
    people = {
        "respondent": design.responses.ids[rows],
        "z": z,
        "p_value": (1 + np.searchsorted(usual, z)) / (1 + len(usual)),
    }
    tables = (
        [_differential(latent, rows, fit, phrases, "context", design.arms[rows], design.contexts)]
        if len(design.contexts) > 1
        else []
    )
    for column in design.analysis.by:
        tables += _by_group(latent, column)
    return ModelChecks(
        table, pd.DataFrame(people), tidy(tables, DIFFERENTIAL), _predictive(latent, fit, rng)
    )


def refuse_unused_option(latent: Latent) -> None:
    """A scale point that the calibration expects often and nobody chose distorts every effect."""
    aligned, rows = latent.aligned, latent.design.rows
    given = answer_counts(aligned.answers[rows], aligned.phrases.shape[1])
    for scale in dict.fromkeys(aligned.scales):
        own = [each == scale for each in aligned.scales]
        for k in np.flatnonzero(~given[own, : len(scale)].any(axis=0)):
            fit = latent.fit_design(rows, latent.predictors(rows, []))
            expected = np.array([asked.predicted[:, k].sum() for asked in misfit.by_phrase(fit)])
            if (total := expected[own].sum()) >= MISSED_ANSWERS:
                raise InputError(
                    f"Nobody chose {quoted(scale[k])}, which the calibration expects about "
                    f"{total:,.0f} times, so it would misstate the effects. Check the scale and "
                    "data.codes, or leave out the calibration to fit one to these data."
                )


def _refuse_missed_answers(names: list[str], phrases: list[misfit.Asked]) -> None:
    """So does a phrase that never gets an answer which the calibration takes to be common."""
    odd = [
        name
        for name, asked in zip(names, phrases, strict=True)
        if np.delete(asked.predicted.sum(axis=0), asked.answers).sum()
        >= max(MISSED_ANSWERS, MISSED_SHARE * len(asked.who))
    ]
    if odd:
        raise InputError(
            f"For {listing(odd)}, nobody chose an answer that the calibration expects often, so it "
            "would misstate the effects. Check the data, take that out of the study file, or leave "
            "out the calibration to fit one to these data."
        )


def _by_group(latent: Latent, column: str) -> list[pd.DataFrame]:
    design = latent.design
    levels = design.levels(column)
    large = [
        level
        for level in levels.categories
        if design.enough(design.rows[levels[design.rows] == level])
    ]
    rows = design.rows[levels[design.rows].isin(large)]
    if len(large) < 2:
        return []
    groups = levels[rows].set_categories(large).codes.astype(int)
    cells = np.unique(groups * len(design.contexts) + design.arms[rows], return_inverse=True)[1]
    try:
        fit = latent.fit(rows, np.eye(cells.max() + 1)[cells], cells, np.ones(len(rows)))
    except WwysError:
        return []  # the subgroup's own estimate fails too, with a note
    return [_differential(latent, rows, fit, list(misfit.by_phrase(fit)), column, groups, large)]


def _differential(
    latent: Latent,
    rows: Ints,
    fit: LatentFit,
    phrases: list[misfit.Asked],
    grouping: str,
    groups: Ints,
    levels: list[str],
) -> pd.DataFrame:
    estimate, std_error = misfit.differential(phrases, fit, groups, summing(latent.units[rows]))
    table = pd.DataFrame(
        {
            "phrase": np.repeat(latent.aligned.names, len(levels) - 1),
            "grouping": grouping,
            "group": np.tile(levels[1:], len(phrases)),
            "reference": levels[0],
            "estimate": estimate.ravel(),
            "std_error": std_error.ravel(),
            "p_value": 2 * ndtr(-np.abs(estimate / std_error)).ravel(),
        }
    ).dropna()
    return table.assign(p_adjusted=adjusted_p(table["p_value"], "fdr_bh"))


def _replicate(fit: LatentFit, phrases: Floats, who: Ints, rng: np.random.Generator) -> Ints:
    """Answers from new people in the same arms, shown the same phrases."""
    roots = np.linalg.cholesky(fit.covariances)[fit.groups[who]]
    traits = fit.means[who] + np.einsum("nab,nb->na", roots, rng.normal(size=(len(who), 2)))
    return np.where(
        fit.grid.answers[who] == MISSING, MISSING, draw_answers(phrases, traits, rng)
    ).astype(np.int8)


def _predictive(latent: Latent, fit: LatentFit, rng: np.random.Generator) -> pd.DataFrame:
    """Statistics of the answers, beside their range in studies simulated from the fitted model."""
    aligned, points = latent.aligned, latent.aligned.phrases.shape[1]
    who = np.sort(rng.permutation(len(fit.groups))[:MAX_REPLICATED])
    given = (fit.grid.answers[who] != MISSING).astype(np.float32)
    together = given.T @ given
    first, second = np.nonzero(np.triu(together >= 50, 1))
    names = np.array(aligned.names, dtype=object)

    def statistics(answers: Ints) -> Floats:
        shares = answer_counts(answers, points) / np.maximum(np.diag(together), 1)[:, None]
        centred = (answers - (shares @ np.arange(points)).astype(np.float32)) * given
        squares = (centred**2).T @ given + 1e-9
        pairs = (centred.T @ centred / np.sqrt(squares * squares.T))[first, second]
        alike = answers.max(axis=1) == answers.view(np.uint8).min(axis=1)
        means = (answers * given).sum(axis=1) / given.sum(axis=1)
        return np.concatenate([[alike.mean(), means.std()], shares.ravel(), pairs])

    drawn = rng.multivariate_normal(
        aligned.phrases.ravel(),
        aligned.covariance[:-1, :-1],
        REPLICATES,
        check_valid="ignore",
        method="eigh",
    )
    replicated = np.array(
        [
            statistics(_replicate(fit, table, who, rng))
            for table in drawn.reshape(REPLICATES, -1, points)
        ]
    )
    observed, (low, expected, high) = (
        statistics(fit.grid.answers[who]),
        np.quantile(replicated, [0.025, 0.5, 0.975], axis=0),
    )
    table = pd.DataFrame(
        {
            "statistic": ["share who answer all alike", "s.d. of people's mean answers"]
            + ["share giving an answer"] * aligned.phrases.size
            + ["correlation of two phrases"] * len(first),
            "of": ["", ""]
            + [f"{name}: answer {k + 1}" for name in names for k in range(points)]
            + list(names[first] + " and " + names[second]),
            "observed": observed,
            "expected": expected,
            "low": low,
            "high": high,
            "z": (observed - replicated.mean(axis=0)) / (replicated.std(axis=0) + 1e-3),
        }
    )
    return table[(table["observed"] != 0) | (table["high"] != 0)].reset_index(drop=True)
