"""The headline estimates as plain sentences."""

from dataclasses import dataclass
from typing import Any

from wwys.effects.results import Results

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Finding:
    """What one context did."""

    context: str
    headline: str
    details: list[str]


def signed(value: float, digits: int = 2) -> str:
    """A number with a true minus sign, and no sign on zero."""
    return f"{value:z.{digits}f}".replace("-", "−")


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def findings(results: Results) -> list[Finding]:
    effects = results.effects
    headline = effects[(effects["estimator"] == "latent") & (effects["subgroup"] == "all")]
    found = []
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
            _sentence(outspokenness, "Outspokenness", ("fell", "rose"), ("self-censorship", "")),
            _sentence(
                ideology, "Lexical ideology", ("moved left", "moved right"), ("code-switching",) * 2
            ),
            _phrase_sentence(results, context, control),
        ]
        found.append(
            Finding(context, f"In “{context}”, compared with “{control}”, {what}.", details)
        )
    return found


def _sentence(row: Any, trait: str, verbs: tuple[str, str], names: tuple[str, ...]) -> str:
    low, high = (signed(end / row.trait_sd) for end in (row.conf_low, row.conf_high))
    p = p_text(row.p_value)
    evidence = f"95% interval {low} to {high}, p {'' if p[0] == '<' else '= '}{p}"
    if row.p_value >= SIGNIFICANCE:
        size = signed(row.estimate_sd)
        return f"{trait} showed no clear change: {size} standard deviations ({evidence})."
    side = int(row.estimate > 0)
    name = f" This is {names[side]}." if names[side] else ""
    size = f"{abs(row.estimate_sd):.2f}"
    return f"{trait} {verbs[side]} by {size} standard deviations ({evidence}).{name}"


def _phrase_sentence(results: Results, context: str, control: str) -> str:
    tests = results.phrase_effects
    tests = tests[
        (tests["context"] == context) & (tests["control"] == control) & (tests["subgroup"] == "all")
    ]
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
    return "\n".join([*blocks, *(f"Note: {note}" for note in results.notes)])
