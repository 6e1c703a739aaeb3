"""The headline estimates as plain sentences."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from wwys.report.results import Results

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Finding:
    """What one context did."""

    context: str
    headline: str
    details: list[str]


def signed(value: float, digits: int = 2) -> str:
    """A number with a true minus sign, and no sign on zero; or nothing, for no number."""
    if pd.isna(value):
        return ""
    return f"{value:z.{digits}f}".replace("-", "−")


def p_text(p: float) -> str:
    """A p-value to three places, or nothing where there was no test."""
    if pd.isna(p):
        return ""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def findings(results: Results) -> list[Finding]:
    effects = results.effects
    headline = effects[(effects["estimator"] == "latent") & (effects["subgroup"] == "all")]
    found, margin = [], results.study.analysis.equivalence
    for (context, control), rows in headline.groupby(["context", "control"], sort=False):
        by_trait = {row.trait: row for row in rows.itertuples()}
        ideology, outspokenness = by_trait["lexical_ideology"], by_trait["outspokenness"]
        changes = [
            text
            for row, text in [
                (outspokenness, "held back" if outspokenness.estimate < 0 else "spoke more freely"),
                (ideology, f"moved their language {'left' if ideology.estimate < 0 else 'right'}"),
            ]
            if row.p_value < SIGNIFICANCE
        ]
        what = f"people {' and '.join(changes)}" if changes else "there was no clear change"
        details = [
            _sentence(
                outspokenness, "Outspokenness", ("fell", "rose"), ("self-censorship", ""), margin
            ),
            _sentence(
                ideology,
                "Lexical ideology",
                ("moved left", "moved right"),
                ("code-switching",) * 2,
                margin,
            ),
            *_spread_sentences(results, context, control),
            *_moderation_sentences(results, context, control),
            _phrase_sentence(results, context, control),
        ]
        found.append(
            Finding(context, f"In “{context}”, compared with “{control}”, {what}.", details)
        )
    return found


def _sentence(
    row: Any, trait: str, verbs: tuple[str, str], names: tuple[str, ...], equivalence: float
) -> str:
    low, high = (signed(end / row.trait_sd) for end in (row.conf_low, row.conf_high))
    evidence = f"95% interval {low} to {high}, {p_phrase(row.p_value)}"
    if row.p_value >= SIGNIFICANCE:
        size = signed(row.estimate_sd)
        margin = f"A change of {equivalence:g} s.d. or more"
        ruling = (
            "is ruled out, by two one-sided tests at 5%"
            if row.p_equivalence < SIGNIFICANCE
            else "cannot be ruled out"
        )
        return (
            f"{trait} showed no clear change: {size} standard deviations ({evidence}). {margin} "
            f"{ruling}."
        )
    side = int(row.estimate > 0)
    name = f" This is {names[side]}." if names[side] else ""
    size = f"{abs(row.estimate_sd):.2f}"
    return f"{trait} {verbs[side]} by {size} standard deviations ({evidence}).{name}"


def _latent(table: pd.DataFrame, context: str, control: str) -> pd.DataFrame:
    return table[
        (table[["estimator", "context", "control"]] == ["latent", context, control]).all(axis=1)
    ]


def _spread_sentences(results: Results, context: str, control: str) -> list[str]:
    rows = _latent(results.spread, context, control).query(
        "subgroup == 'all' and trait == 'lexical_ideology'"
    )
    sentences = []
    for row in rows.itertuples():
        change = "widened (polarization)" if row.estimate > 1 else "narrowed (depolarization)"
        change = change if row.p_value < SIGNIFICANCE else "showed no clear change"
        sentences.append(
            f"The spread of lexical ideology {change}: {row.estimate:.2f} times the control's "
            f"(95% interval {row.conf_low:.2f} to {row.conf_high:.2f})."
        )
    return sentences


def _moderation_sentences(results: Results, context: str, control: str) -> list[str]:
    sentences = []
    for moderator, rows in _latent(results.interactions, context, control).groupby(
        "moderator", sort=False
    ):
        tests = rows.drop_duplicates("trait", keep="last")  # the joint test, where there is one
        clear = [
            f"{row.trait.replace('_', ' ')} ({p_phrase(row.p_value)})"
            for row in tests.itertuples()
            if row.p_value < SIGNIFICANCE
        ]
        sentences.append(
            f"The effect on {' and on '.join(clear)} differed by {moderator}."
            if clear
            else f"Neither effect differed clearly by {moderator}."
        )
    return sentences


def verdict(hypothesis: Any) -> str:
    if pd.isna(hypothesis.estimate):
        return "could not be tested"
    return "supported" if hypothesis.supported else "not supported"


def p_phrase(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_text(p)}"


def _phrase_sentence(results: Results, context: str, control: str) -> str:
    tests = results.phrase_effects
    tests = tests[
        (tests["context"] == context) & (tests["control"] == control) & (tests["subgroup"] == "all")
    ]
    tests = tests.dropna(subset="p_value")
    changed = tests[tests["p_adjusted"] < SIGNIFICANCE].sort_values(
        "estimate", key=abs, ascending=False
    )
    if changed.empty:
        return f"None of the {len(tests)} phrases changed clearly on its own."
    parts = []
    for direction, rows in [
        ("less", changed[changed["estimate"] < 0]),
        ("more", changed[changed["estimate"] > 0]),
    ]:
        if len(rows):
            examples = ", ".join(f"“{phrase}”" for phrase in rows["phrase"][:3])
            lead = "most of all " if len(rows) > 3 else ""
            parts.append(f"{direction} willing to say {len(rows)} ({lead}{examples})")
    return f"Of {len(tests)} phrases, people were {' and '.join(parts)}."


def summary(results: Results) -> str:
    """The findings and notes as plain text."""
    blocks = ["\n  ".join([found.headline, *found.details]) for found in findings(results)]
    blocks = blocks or [f"{len(results.scores):,} respondents scored. One context, so no effects."]
    for number, row in enumerate(results.hypotheses.itertuples(), start=1):
        evidence = "" if pd.isna(row.p_holm) else f" (Holm {p_phrase(row.p_holm)})"
        blocks.append(f"Hypothesis {number}: {verdict(row)}{evidence}.")
    return "\n".join([*blocks, *(f"Note: {note}" for note in results.notes)])
