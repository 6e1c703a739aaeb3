"""Results as tables for reading: the same cells in the report, in Markdown and in LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wwys.base.text import markdown_text
from wwys.report.findings import p_text, signed, verdict
from wwys.report.results import Results

_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
    | {"−": "$-$", "“": "``", "”": "''"}
)

Cell = Callable[[Any], str]


@dataclass(frozen=True)
class Display:
    caption: str
    headings: list[str]
    texts: int  #: how many columns, from the left, hold text
    rows: list[list[str]]
    minor: list[bool]  #: rows that are there for comparison

    def to_markdown(self) -> str:
        rule = [":--"] * self.texts + ["--:"] * (len(self.headings) - self.texts)
        cells = [[*map(markdown_text, row)] for row in [[self.caption], self.headings, *self.rows]]
        lines = ["| " + " | ".join(row) + " |" for row in [cells[1], rule, *cells[2:]]]
        return "\n".join([cells[0][0], "", *lines, ""])

    def to_latex(self) -> str:
        """A table float. It needs the booktabs package."""
        caption, head, *body = (
            " & ".join(" ".join(c.split()).translate(_LATEX) for c in row)
            for row in [[self.caption], self.headings, *self.rows]
        )
        columns = "l" * self.texts + "r" * (len(self.headings) - self.texts)
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            head + r" \\",
            r"\midrule",
        ]
        return "\n".join(
            [
                *lines,
                *(row + r" \\" for row in body),
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table}",
                "",
            ]
        )


def _display(
    caption: str, table: pd.DataFrame, texts: dict[str, Cell], numbers: dict[str, Cell]
) -> Display:
    cells = [*texts.values(), *numbers.values()]
    rows = [[cell(row) for cell in cells] for row in table.itertuples()]
    minor = list(table["estimator"] != "latent") if "estimator" in table else [False] * len(table)
    return Display(caption, [*texts, *numbers], len(texts), rows, minor)


def _text(column: str) -> Cell:
    return lambda row: str(getattr(row, column))


def _number(column: str, digits: int = 2) -> Cell:
    return lambda row: signed(getattr(row, column), digits)


def _p(column: str) -> Cell:
    return lambda row: p_text(getattr(row, column))


def _range(low: str = "conf_low", high: str = "conf_high") -> Cell:
    return lambda row: (
        ""
        if pd.isna(getattr(row, low))
        else f"{signed(getattr(row, low))} to {signed(getattr(row, high))}"
    )


def _count(row: Any) -> str:
    return f"{int(row.n):,}"


def displays(results: Results) -> dict[str, Display]:
    """By file name. Tables with no rows are left out."""
    control = results.study.control
    what: dict[str, Cell] = {
        "Context": lambda row: (
            row.context if row.control == control else f"{row.context} against {row.control}"
        ),
        "Trait": lambda row: row.trait.replace("_", " ").capitalize(),
    }
    how: dict[str, Cell] = {"Estimator": lambda row: row.estimator.replace("_", "-")}
    effect = {
        "Effect": _number("estimate", 3),
        "Std. error": _number("std_error", 3),
        "95% interval": _range(),
    }
    tail = {"p": _p("p_value"), "n": _count}
    effects, spread = (
        t.sort_values(["context", "trait"], kind="stable")
        for t in (results.effects, results.spread)
    )
    latent, subgroup = "estimator == 'latent'", {"Subgroup": _text("subgroup")}
    ranges = (
        results.robustness.groupby(["context", "control", "trait", "check"], sort=False)["estimate"]
        .agg(["min", "max"])
        .reset_index()
    )
    fit, ppc = results.phrase_fit, results.predictive
    worst = (
        ppc.loc[ppc["z"].abs().sort_values(ascending=False).index]
        .groupby("statistic")
        .head(3)
        .sort_index()
    )
    bounds_caption = (
        "Lee bounds on the latent effects, among people who would answer in either context."
    )
    if not results.bounds["all_recorded"].all():
        bounds_caption += " They allow only for the drop-outs in the data, and there may be more."
    found = {
        "effects": _display(
            f"Effects against “{control}”, in the model's units.",
            effects.query("subgroup == 'all'"),
            what | how,
            effect | {"In s.d.": _number("estimate_sd")} | tail,
        ),
        "hypotheses": _display(
            "Declared hypotheses, on the latent estimates in model units, with Holm's correction.",
            results.hypotheses,
            what | subgroup | {"Expected": lambda row: f"{row.of} {row.expect}"},
            {
                "Estimate": _number("estimate", 3),
                "p": _p("p_value"),
                "Holm p": _p("p_holm"),
                "Result": verdict,
            },
        ),
        "other_tests": _display(
            f"Equivalence within {results.study.analysis.equivalence:g} s.d., and randomization "
            "tests of no effect at all.",
            effects.query("subgroup == 'all'"),
            what | how,
            {"p, equivalence": _p("p_equivalence"), "p, randomization": _p("p_randomization")},
        ),
        "subgroups": _display(
            "Latent effects by subgroup.",
            effects.query(f"subgroup != 'all' and {latent}"),
            what | subgroup,
            effect | tail,
        ),
        "interactions": _display(
            "How the latent effects differ between people.",
            results.interactions.query(latent).sort_values(["context", "trait"], kind="stable"),
            what | {"Comparison": lambda row: f"{row.moderator}: {row.comparison}"},
            {"Difference": _number("estimate", 3), "95% interval": _range(), "p": _p("p_value")},
        ),
        "spread": _display(
            "Total s.d. of each trait, as a ratio to the control's.",
            spread.query(f"subgroup == 'all' or {latent}"),
            what | subgroup | how,
            {"Ratio": _number("estimate"), "95% interval": _range()} | tail,
        ),
        "balance": _display(
            "Balance before treatment.",
            results.balance,
            {"Variable": _text("term"), "Context": _text("context")},
            {
                "Mean": _number("mean"),
                "Control's mean": _number("control_mean"),
                "Difference, in s.d.": _number("difference_sd"),
                "p": _p("p_value"),
            },
        ),
        "bounds": _display(
            bounds_caption,
            results.bounds,
            what,
            {
                "Estimate": _number("estimate"),
                "Bounds": _range("low", "high"),
                "95% interval": _range(),
                "Trimmed": lambda row: f"{row.trimmed:.1%}",
            },
        ),
        "robustness": _display(
            "The range of each latent effect on fewer phrases.",
            ranges,
            what | {"Check": _text("check")},
            {"Range": _range("min", "max")},
        ),
        "reliability": _display(
            "Reliability: the share of a trait's variance that the scores carry.",
            results.reliability_by_context,
            {"Trait": what["Trait"], "Context": _text("context")},
            {
                "Reliability": _number("reliability"),
                "Typical error of a score": _number("typical_error"),
                "n": _count,
            },
        ),
        "differential": _display(
            "Phrases that behave differently once the traits are allowed for (5% false discovery "
            "rate).",
            results.differential.query("p_adjusted < 0.05"),
            {
                "Phrase": _text("phrase"),
                "Group": lambda row: f"{row.grouping}: {row.group} against {row.reference}",
            },
            {
                "Shift in log odds": _number("estimate"),
                "Std. error": _number("std_error"),
                "Adjusted p": _p("p_adjusted"),
            },
        ),
        "phrase_fit": _display(
            "The phrases that fit worst. Infit is 1 under the model, and higher for noisier "
            "answers.",
            fit.loc[fit["z"].abs().nlargest(5).index],
            {"Phrase": _text("phrase")},
            {"Infit": _number("infit"), "Adjusted p": _p("p_adjusted"), "n": _count},
        ),
        "predictive": _display(
            "Posterior predictive checks: of each kind, those furthest from the model.",
            worst,
            {"Statistic": _text("statistic"), "Of": _text("of")},
            {"Observed": _number("observed"), "95% of simulations": _range("low", "high")},
        ),
        "correlations": _display(
            "Correlations with other measures, raw and corrected for reliability.",
            results.correlations,
            {"Measure": _text("measure"), "Trait": what["Trait"]},
            {
                "r": _number("correlation"),
                "95% interval": _range(),
                "Corrected": _number("corrected"),
                "n": _count,
            },
        ),
    }
    if results.observed is not None:
        pairs = {"Measure": _text("first"), "With": _text("second"), "Among": _text("group")}
        numbers = {"r": _number("correlation"), "95% interval": _range(), "n": _count}
        found["observed"] = _display(
            "Agreement with respondents' own posts and follows.", results.observed, pairs, numbers
        )
    if results.departures is not None:
        texts = {"What": _text("key"), "Planned": _text("planned"), "Done": _text("done")}
        found["departures"] = _display(
            "Departures from the analysis plan.", results.departures, texts, {}
        )
    for trait, rows in results.descriptives.query(latent).groupby("trait"):
        found[f"predictors_of_{trait}"] = _display(
            f"Predictors of {trait.replace('_', ' ')}, in s.d., for one s.d. of a number or for a "
            "category.",
            rows,
            {"Model": _text("model"), "Term": _text("term")},
            {"Coefficient": _number("estimate", 3), "Std. error": _number("std_error", 3)} | tail,
        )
    return {name: display for name, display in found.items() if display.rows}
