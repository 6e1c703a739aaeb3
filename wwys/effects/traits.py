"""Effects on lexical ideology and outspokenness, by both estimators, in one table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
from statsmodels.regression.linear_model import OLS

from wwys.base.errors import InputError
from wwys.base.text import counted, quoted
from wwys.data import Responses
from wwys.effects.design import Design, covariate_matrix
from wwys.measurement import Calibration, Scores
from wwys.measurement.calibration import Aligned
from wwys.numerics.arrays import Bools, Floats, Ints, one_thread
from wwys.numerics.effects import CalibrationUncertainty, latent_effects
from wwys.numerics.marginal import MarginalLikelihood, grid_spacing
from wwys.numerics.scoring import TraitPosteriors
from wwys.numerics.wordsticks import MISSING
from wwys.study.schema import TRAITS

LEVEL = 0.95
COLUMNS = [
    *("trait", "context", "control", "subgroup", "estimator", "estimate", "estimate_sd"),
    *("std_error", "conf_low", "conf_high", "p_value", "n", "trait_sd", "df"),
]


@dataclass(frozen=True)
class TraitEffects:
    table: pd.DataFrame
    notes: tuple[str, ...]


@one_thread
def trait_effects(
    design: Design, responses: Responses, calibration: Calibration, aligned: Aligned, scores: Scores
) -> TraitEffects:
    """Each context against the control: ``latent`` first, and then ``two_step``."""
    if len(design.contexts) < 2:
        return TraitEffects(pd.DataFrame(columns=COLUMNS), ())
    answers, rows = aligned.answers[design.rows], design.rows
    _refuse_arms_at_an_end(design, answers, len(responses.scale))
    covariates, notes = covariate_matrix(design.covariates, design.arms)
    posteriors = TraitPosteriors(*(values[rows] for values in vars(scores.posteriors).values()))
    uncertainty = CalibrationUncertainty(aligned.covariance)
    if calibration.was_fitted_to(responses):
        outside = 1 - len(rows) / calibration.n_respondents
        uncertainty = CalibrationUncertainty(
            aligned.covariance, _influence(answers, aligned), outside
        )
    latent = latent_effects(
        answers, aligned.phrases, aligned.sigma, design.arms, covariates, posteriors, uncertainty
    )
    std_error = np.sqrt(np.einsum("iaa->ia", latent.covariance))
    tables = [
        _rows(
            design,
            "latent",
            latent.estimate,
            std_error,
            latent.degrees_of_freedom,
            len(rows),
            latent.trait_sd,
        )
    ]

    complete = design.covariates.notna().all(axis=1).to_numpy()
    if np.bincount(design.arms[complete], minlength=len(design.contexts)).min() < 2:
        notes.append("There is no two-step estimate: almost nobody in one arm has every covariate.")
    else:
        estimate, std_error, df = _two_step(design, complete, posteriors.mean)
        tables.append(
            _rows(
                design, "two_step", estimate, std_error, df, complete.sum(), latent.calibration_sd
            )
        )
    if not complete.all():
        notes.append(
            f"A covariate is missing for {counted(int((~complete).sum()), 'respondent')}. The "
            "headline estimates keep them; the two-step estimates leave them out."
        )
    return TraitEffects(pd.concat(tables, ignore_index=True), tuple(notes))


def _refuse_arms_at_an_end(design: Design, answers: Ints, points: int) -> None:
    """An arm that gave only the lowest or only the highest answer has no finite mean."""
    for arm, context in enumerate(design.contexts):
        given = np.unique(answers[design.arms == arm])
        if given[given != MISSING].tolist() in ([0], [points - 1]):
            raise InputError(
                f"Everyone in {quoted(context)} gave the same extreme answer throughout, so the "
                "size of its effect has no finite estimate. Check how that arm's answers are coded."
            )


def _influence(answers: Ints, aligned: Aligned) -> Floats:
    """What each respondent added to the calibration's estimates."""
    natural, points = np.append(aligned.phrases, aligned.sigma), aligned.phrases.shape[1]
    scores = MarginalLikelihood(answers, points, grid_spacing(answers, natural, points)).scores(
        natural
    )
    return (scores - scores.mean(axis=0)) @ aligned.covariance


def _two_step(design: Design, complete: Bools, scores: Floats) -> tuple[Floats, Floats, float]:
    """OLS of the scores on arm and covariates, with HC2 errors, among complete cases."""
    arms, n_arms = design.arms[complete], len(design.contexts)
    covariates, _ = covariate_matrix(design.covariates[complete], arms)
    predictors = np.column_stack([np.ones(len(arms)), np.eye(n_arms)[arms, 1:], covariates])
    # Someone alone in a category is fitted exactly and adds nothing; HC2 would divide 0 by 0.
    informative = (np.linalg.qr(predictors)[0] ** 2).sum(axis=1) < 1 - 1e-9
    if not informative.all():
        return _two_step(
            design, np.isin(np.arange(len(complete)), np.flatnonzero(complete)[informative]), scores
        )
    fits = [OLS(trait, predictors).fit(method="qr", cov_type="HC2") for trait in scores[complete].T]
    estimate = np.column_stack([fit.params[1:n_arms] for fit in fits])
    return estimate, np.column_stack([fit.bse[1:n_arms] for fit in fits]), fits[0].df_resid


def _rows(
    design: Design,
    estimator: str,
    estimate: Floats,
    std_error: Floats,
    df: float,
    n: int,
    trait_sd: Floats,
) -> pd.DataFrame:
    margin = stdtrit(df, (1 + LEVEL) / 2) * std_error
    table = {
        "trait": np.tile(TRAITS, len(estimate)),
        "context": np.repeat(design.contexts[1:], 2),
        "control": design.contexts[0],
        "subgroup": "all",
        "estimator": estimator,
        "estimate": estimate.ravel(),
        "estimate_sd": (estimate / trait_sd).ravel(),
        "std_error": std_error.ravel(),
        "conf_low": (estimate - margin).ravel(),
        "conf_high": (estimate + margin).ravel(),
        "p_value": 2 * stdtr(df, -np.abs(estimate / std_error)).ravel(),
        "n": n,
        "trait_sd": np.tile(trait_sd, len(estimate)),
        "df": float(df),
    }
    return pd.DataFrame(table)[COLUMNS]
