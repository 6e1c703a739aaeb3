"""The traits beside other measures of the same people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wwys.base.errors import InputError, WwysError
from wwys.base.text import listing, quoted
from wwys.data.inclusion import MIN_ARM
from wwys.effects.design import Design
from wwys.effects.estimators import Estimator
from wwys.effects.predictors import make_predictors
from wwys.effects.traits import tidy
from wwys.numerics.arrays import Floats
from wwys.numerics.correlation import correlation
from wwys.numerics.scoring import TraitPosteriors, reliability
from wwys.study.analysis import TRAITS

ISSUES, IDENTITY = "issue ideology", "signed identity strength"
DESCRIPTIVE = [
    "trait",
    "model",
    "term",
    "estimator",
    "estimate",
    "std_error",
    "conf_low",
    "conf_high",
    "p_value",
    "n",
]
CORRELATION = [
    "trait",
    "measure",
    "n",
    "correlation",
    "conf_low",
    "conf_high",
    "corrected",
    "trait_reliability",
    "measure_reliability",
]


@dataclass(frozen=True)
class Measures:
    """For each respondent. ``values`` has the outside measures, and those made here."""

    values: pd.DataFrame
    reliability: dict[str, float]
    unsigned: pd.DataFrame  #: issue extremity and identity strength


def first_component(items: pd.DataFrame) -> tuple[pd.Series, float]:
    """Standardised scores and Armor's theta. It takes half the items to get a score."""
    if (constant := ~(items.std() > 0)).any():
        raise InputError(
            f"{listing(items.columns[constant])} does not vary. Take it out of analysis.validation."
        )
    standard, count = (items - items.mean()) / items.std(), items.shape[1]
    values, vectors = np.linalg.eigh(standard.corr().fillna(0))
    loadings = vectors[:, -1] * (1 if vectors[:, -1].sum() >= 0 else -1)
    scores = (standard.fillna(0) @ loadings / (standard.notna() @ loadings**2)).where(
        standard.count(axis=1) >= count / 2
    )
    theta = count / (count - 1) * (1 - 1 / values[-1]) if count > 1 else 1.0
    return (scores - scores.mean()) / scores.std(), float(np.clip(theta, 0.01, 1))


def make_measures(design: Design, scores: Floats) -> Measures:
    settings, variables = design.analysis.validation, design.responses.variables
    values, unsigned = (
        variables[list(settings.measures)].copy(),
        pd.DataFrame(index=variables.index),
    )
    reliabilities = {name: measure.reliability for name, measure in settings.measures.items()}
    right = variables[settings.ideology] if settings.ideology else pd.Series(scores[:, 0])
    if settings.issues:
        issues, reliabilities[ISSUES] = first_component(variables[list(settings.issues)])
        values[ISSUES], unsigned["issue extremity"] = (
            issues * (-1 if issues.corr(right) < 0 else 1),
            issues.abs(),
        )
    if settings.identity:
        strength, _ = first_component(variables[list(settings.identity)])
        points = [float(code) for code in design.responses.labels.get(settings.ideology or "", {})]
        asked = settings.ideology in design.study.survey.asked and points
        middle = np.mean(points) if asked else (right.min() + right.max()) / 2
        middle = middle if settings.midpoint is None else settings.midpoint
        values[IDENTITY], unsigned["identity strength"] = (
            (strength - strength.min()) * np.sign(right - middle),
            strength,
        )
    return Measures(values, reliabilities, unsigned)


def correlation_table(
    design: Design, posteriors: TraitPosteriors, measures: Measures, notes: list[str]
) -> pd.DataFrame:
    """Among everyone who was scored. ``corrected`` allows for error in both."""
    rows = []
    for name, values in measures.values.items():
        known = values.notna().to_numpy() & (design.weights > 0)
        if known.sum() < MIN_ARM or values[known].nunique() < 2:
            notes.append(f"The measure {quoted(name)} has too few values for a correlation.")
            continue
        own, other = (
            reliability(posteriors.mean[known], posteriors.sd[known]),
            measures.reliability.get(str(name), 1),
        )
        for t, trait in enumerate(TRAITS):
            r, low, high = correlation(
                posteriors.mean[known, t], values[known], design.weights[known]
            )
            corrected = np.clip(r / np.sqrt(own[t] * other + 1e-12), -1, 1)
            rows.append((trait, name, int(known.sum()), r, low, high, corrected, own[t], other))
    return pd.DataFrame(rows, columns=CORRELATION)


def descriptive_table(estimator: Estimator, measures: Measures, notes: list[str]) -> pd.DataFrame:
    """Both traits on who people are, adjusted for context (the paper's tables 2 and 3).

    Coefficients are in s.d. of the trait, for one s.d. of a number or for being in a category.
    """
    design, analysis = estimator.design, estimator.design.analysis
    listed = design.responses.variables[list(analysis.validation.predictors or analysis.covariates)]
    models = {
        "predictors": (listed, TRAITS),
        "issues and identity": (measures.values.filter([ISSUES, IDENTITY]), TRAITS[:1]),
        "predictors, extremity and identity": (
            listed.join(measures.unsigned)
            if len(measures.unsigned.columns)
            else listed.iloc[:, :0],
            TRAITS[1:],
        ),
    }
    tables = []
    for model, (frame, traits) in models.items():
        # An indicator for a missing value keeps an arm's effect right, but biases its neighbours.
        rows = design.estimable(design.rows[frame.iloc[design.rows].notna().all(axis=1)])
        if not len(frame.columns) or not len(rows):
            continue
        try:
            predictors = make_predictors(design, rows, frame.iloc[rows])
            shown = [
                i
                for i, (name, term) in enumerate(predictors.names)
                if name and not term.endswith("(missing)")
            ]
            binary = [term != name or frame[name].nunique() == 2 for name, term in predictors.names]
            steps = [
                np.ptp(predictors.matrix[:, len(predictors.arms) + i]) if binary[i] else 1
                for i in shown
            ]
            contrasts = np.array(
                [
                    predictors.term(predictors.names[i]) * step
                    for i, step in zip(shown, steps, strict=True)
                ]
            )
            estimates = estimator.regress(rows, predictors, contrasts) if shown else []
        except WwysError as error:
            notes.append(f"The descriptive regression on {quoted(model)} has no estimate. {error}")
            continue
        for i, estimate in zip(shown, estimates, strict=True):
            table = estimator.summary(estimate).assign(model=model, term=predictors.names[i][1])
            scaled = ["estimate", "std_error", "conf_low", "conf_high"]
            table[scaled] = table[scaled].div(table["trait_sd"], axis=0)
            tables.append(table[table["trait"].isin(traits)])
    return tidy(tables, DESCRIPTIVE)
