"""The two estimators, behind one interface: regress both traits, or measure their spread."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from wwys.base.errors import FitError, InputError
from wwys.base.text import quoted
from wwys.data.inclusion import MIN_ARM
from wwys.effects.design import Design
from wwys.effects.predictors import Predictors, make_predictors
from wwys.measurement.calibration import Aligned
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.latent import LatentFit, fit_latent
from wwys.numerics.linear import Linear, combine
from wwys.numerics.parameters import UNREACHED
from wwys.numerics.sandwich import LinearDesign, summing
from wwys.numerics.scoring import TraitPosteriors
from wwys.numerics.shape import flexible_covariance
from wwys.numerics.wordsticks import answer_counts
from wwys.study.analysis import TRAITS

LEVEL = 0.95
KEPT_FITS = 6
MIN_DISPERSION = 0.04  # an effect's variance in the data, over its variance in the model
MIN_VARIANCE = 1e-4  # of a trait; the grid cannot resolve less


@dataclass(frozen=True)
class Estimate:
    """Something about lexical ideology, and the same about outspokenness."""

    linear: Linear
    df: float
    n: int


class Estimator(ABC):
    name: str
    calibration_covariance: Floats = np.empty((0, 0))  #: empty if it is taken as known

    def __init__(self, design: Design, posteriors: TraitPosteriors) -> None:
        self.design, self.posteriors = design, posteriors
        self.units = np.arange(len(design.arms)) if design.clusters is None else design.clusters

    def usable(self, rows: Ints, covariates: Sequence[str]) -> Ints:
        """Those of ``rows`` that this estimator takes."""
        return rows

    @abstractmethod
    def regress(self, rows: Ints, predictors: Predictors, contrasts: Floats) -> list[Estimate]:
        """Each row of ``contrasts`` times the coefficients."""

    @abstractmethod
    def log_sd(self, rows: Ints, weights: Floats) -> Estimate:
        """The log of each trait's total s.d. among ``rows``."""

    @property
    @abstractmethod
    def trait_sd(self) -> Floats:
        """The control's total latent s.d., on this estimator's axes."""

    def predictors(
        self, rows: Ints, covariates: Sequence[str], interacted: Sequence[str] = ()
    ) -> Predictors:
        frame = self.design.responses.variables.iloc[rows][list(dict.fromkeys(covariates))]
        return make_predictors(self.design, rows, frame, interacted)

    def covariance(self, linear: Linear) -> Floats:
        """The covariance of some of this estimator's estimates."""
        return linear.covariance(self.calibration_covariance)

    def summary(self, estimate: Estimate) -> pd.DataFrame:
        """A row for each trait."""
        value = estimate.linear.value
        std_error = np.sqrt(np.diag(self.covariance(estimate.linear)))
        margin = stdtrit(estimate.df, (1 + LEVEL) / 2) * std_error
        statistic = value / np.maximum(std_error, 1e-300)
        return pd.DataFrame(
            {
                "trait": TRAITS,
                "estimator": self.name,
                "estimate": value,
                "estimate_sd": value / self.trait_sd,
                "std_error": std_error,
                "conf_low": value - margin,
                "conf_high": value + margin,
                "p_value": 2 * stdtr(estimate.df, -np.abs(statistic)),
                "n": estimate.n,
                "trait_sd": self.trait_sd,
                "statistic": statistic,
                "df": estimate.df,
            }
        )

    def _linear_design(self, rows: Ints, predictors: Floats, weights: Floats) -> LinearDesign:
        clusters = None if self.design.clusters is None else self.design.clusters[rows]
        return LinearDesign(predictors, weights, clusters)

    def _by_unit(self, rows: Ints, influence: Floats) -> Floats:
        return summing(self.units[rows], self.units.max() + 1) @ influence

    def _corrected(
        self, rows: Ints, design: LinearDesign, contrast: Floats, raw: Linear
    ) -> Estimate:
        factor, df = design.inflation(contrast)
        return Estimate(
            Linear(
                raw.value, self._by_unit(rows, raw.influence * factor[:, None]), raw.sensitivity
            ),
            df,
            len(rows),
        )

    def _of_one_group(self, rows: Ints, weights: Floats, raw: Linear) -> Estimate:
        design = self._linear_design(rows, np.ones((len(rows), 1)), weights)
        return self._corrected(rows, design, np.ones(1), raw)


class Latent(Estimator):
    """Marginal likelihood with the phrases fixed, and with the calibration's uncertainty.

    Results are on the control's axes. A calibration's own axes depend on who was in it: pooling
    arms that differ on both traits turns them.
    """

    name = "latent"

    def __init__(self, design: Design, posteriors: TraitPosteriors, aligned: Aligned) -> None:
        super().__init__(design, posteriors)
        self.aligned = aligned
        self.calibration_covariance = aligned.covariance
        self._fits: dict[bytes, LatentFit] = {}
        self._flexible: dict[bytes, Estimate] = {}

    def fit(self, rows: Ints, predictors: Floats, groups: Ints, weights: Floats) -> LatentFit:
        aligned = self.aligned
        key = b"".join(
            np.ascontiguousarray(part).tobytes() for part in (rows, predictors, groups, weights)
        )
        if key not in self._fits:
            groups = np.unique(groups, return_inverse=True)[1]
            for group in range(groups.max() + 1):
                self._refuse_uniform(rows[groups == group])
            if len(self._fits) >= KEPT_FITS:
                del self._fits[next(iter(self._fits))]
            self._fits[key] = fit_latent(
                aligned.answers[rows],
                aligned.phrases,
                aligned.sigma,
                predictors,
                groups,
                self.posteriors[rows],
                weights,
            )
        return self._fits[key]

    def fit_design(self, rows: Ints, predictors: Predictors) -> LatentFit:
        """With a trait covariance for each arm of each study."""
        design = self.design
        groups = design.studies[rows] * len(design.contexts) + design.arms[rows]
        return self.fit(rows, predictors.matrix, groups, self.design.weights[rows])

    def _fit_group(self, rows: Ints, weights: Floats) -> LatentFit:
        return self.fit(rows, np.ones((len(rows), 1)), np.zeros(len(rows), int), weights)

    @cached_property
    def control(self) -> Linear:
        """The control's total covariance, whatever the covariates explain of it; within study."""
        design = self.design
        everyone = np.flatnonzero(design.arms == 0)
        parts, sizes = [], []
        for study in np.unique(design.studies[everyone]):
            rows = everyone[design.studies[everyone] == study]
            weights = design.weights[rows]
            raw = self._fit_group(rows, weights).covariance(0)
            parts.append(self._of_one_group(rows, weights, raw).linear)
            sizes.append(weights.sum())
        if len(parts) == 1:
            return parts[0]
        return combine(lambda *own: np.average(own, axis=0, weights=sizes), *parts)

    def on_control_axes(self, traits: Floats) -> Floats:
        """Values (..., 2) of the traits, or changes in them, from the calibration's axes."""
        return traits @ _axes(self.control.value).T

    @cached_property
    def trait_sd(self) -> Floats:
        return _sd_on_axes(self.control.value, self.control.value)

    def regress(self, rows: Ints, predictors: Predictors, contrasts: Floats) -> list[Estimate]:
        fit = self.fit_design(rows, predictors)
        between_arms = contrasts[~contrasts[:, len(predictors.arms) :].any(axis=1)]
        if any(fit.dispersion(c) < MIN_DISPERSION for c in between_arms if c.any()):
            raise FitError(
                "People differ far less than chance alone would make them on one of the traits, so "
                "an effect has no usable standard error. Look for straight-liners (analysis.drop) "
                "and copied rows, and check that there are phrases from both sides."
            )
        design = self._linear_design(rows, predictors.matrix, self.design.weights[rows])

        def each_contrast(raw: Linear) -> list[Estimate]:
            return [
                self._corrected(rows, design, contrast, raw[2 * i : 2 * i + 2])
                for i, contrast in enumerate(contrasts)
            ]

        def turn(changes: Floats, control: Floats) -> Floats:
            return changes @ _axes(control).T

        # With everyone in it and nothing but the arms, this fit has the control's total covariance
        # already. A power analysis would spend a third of its time on fitting that again.
        has_everyone = len(rows) == len(self.design.rows)
        arms_alone = self.design.blocks is None and not predictors.names
        if has_everyone and arms_alone:
            return each_contrast(
                fit.function_of(lambda means, groups: turn(contrasts @ means, groups[0]))
            )
        return [
            replace(change, linear=combine(turn, change.linear, self.control))
            for change in each_contrast(fit.contrasts(contrasts))
        ]

    def log_sd(self, rows: Ints, weights: Floats) -> Estimate:
        key = rows.tobytes() + weights.tobytes()
        if key not in self._flexible:
            raw = flexible_covariance(self._fit_group(rows, weights))
            total = self._of_one_group(rows, weights, raw)
            _refuse_constant(total.linear.value[[0, 2]])
            logs = combine(
                lambda own, control: np.log(_sd_on_axes(own, control)), total.linear, self.control
            )
            self._flexible[key] = replace(total, linear=logs)
        return self._flexible[key]

    def _refuse_uniform(self, rows: Ints) -> None:
        """A group at one end of the scale has no finite mean, and one of copies has no error."""
        answers, highest = (
            self.aligned.answers[rows],
            (self.aligned.phrases[:, 1:] < UNREACHED[0]).sum(axis=1),
        )
        context = quoted(self.design.responses.context[rows[0]])
        if answers.max() <= 0 or ((answers == highest) | (answers < 0)).all():
            raise InputError(
                f"Everyone in {context} gave the same extreme answer throughout, so the size of "
                "its effect has no finite estimate. Check how that arm's answers are coded."
            )
        counts = answer_counts(answers, self.aligned.phrases.shape[1])
        agreements = (counts.max(axis=1) - 1).clip(0).sum()
        if (counts > 0).sum(axis=1).max() == 1 and agreements >= len(rows) >= MIN_ARM:
            raise InputError(
                f"Everyone in {context} gave the same answers, so the traits do not vary and an "
                "effect has no standard error. Look for copied rows, and check data.codes."
            )


class TwoStep(Estimator):
    """Least squares on the scores, among complete cases, as published work does it."""

    name = "two_step"

    def __init__(self, latent: Latent) -> None:
        super().__init__(latent.design, latent.posteriors)
        self._latent = latent

    @property
    def trait_sd(self) -> Floats:
        return np.sqrt(self._latent.control.value[[0, 2]])

    def usable(self, rows: Ints, covariates: Sequence[str]) -> Ints:
        return rows[
            self.design.responses.variables.iloc[rows][list(covariates)].notna().all(axis=1)
        ]

    def regress(self, rows: Ints, predictors: Predictors, contrasts: Floats) -> list[Estimate]:
        design = self._linear_design(rows, predictors.matrix, self.design.weights[rows])
        values, influence, df = design.least_squares(self.posteriors.mean[rows], contrasts)
        return [
            Estimate(
                Linear(value, self._by_unit(rows, influence[:, i]), np.empty((2, 0))),
                df[i],
                len(rows),
            )
            for i, value in enumerate(values)
        ]

    def log_sd(self, rows: Ints, weights: Floats) -> Estimate:
        scores, shares = self.posteriors.mean[rows], weights / weights.sum()
        squares = (scores - shares @ scores) ** 2
        variance = shares @ squares
        _refuse_constant(variance)
        influence = shares[:, None] * (squares / variance - 1) / 2
        unbiased = variance / (1 - shares @ shares)
        return self._of_one_group(
            rows, weights, Linear(np.log(unbiased) / 2, influence, np.empty((2, 0)))
        )


def _axes(control: Floats) -> Floats:
    """The map that gives the control's alpha unit s.d., and frees its beta of alpha."""
    alpha_variance, covariance, _ = control
    return np.array([[alpha_variance**-0.5, 0], [-covariance / alpha_variance, 1]])


def _sd_on_axes(own: Floats, control: Floats) -> Floats:
    """A group's s.d. of each trait on the control's axes. Covariances are (aa, ab, bb)."""
    axes = _axes(control)
    matrix = own[[0, 1, 1, 2]].reshape(2, 2)
    return np.sqrt(np.diag(axes @ matrix @ axes.T))


def _refuse_constant(variances: Floats) -> None:
    if variances.min() < MIN_VARIANCE:
        raise FitError("One of the traits does not vary in a group.")
