"""What the checks found that could undermine the findings, a sentence each."""

from collections.abc import Iterator

import numpy as np

from wwys.base.text import counted, listing, quoted
from wwys.measurement.lopsided import one_sided
from wwys.report.findings import SIGNIFICANCE
from wwys.report.results import Results

LOW_RELIABILITY = 0.7
INFIT = (0.7, 1.3)
FEW_DF = 10


def threats(results: Results) -> Iterator[str]:
    headline = results.effects.query("estimator == 'latent' and subgroup == 'all'")
    if results.departures is not None and len(changed := results.departures["key"]):
        yield f"This analysis departs from its plan in {listing(changed)}."
    if len(uneven := results.balance.query("p_holm < @SIGNIFICANCE")):
        yield (
            f"The arms differ on {listing(uneven['term'].unique())} by more than chance explains. "
            "Check the assignment."
        )
    odd = results.differential.query("p_adjusted < @SIGNIFICANCE")
    for grouping, rows in odd.groupby("grouping", sort=False):
        names = rows.sort_values("p_value")["phrase"].unique()
        by = "by context" if grouping == "context" else f"by {quoted(grouping)}"
        yield (
            f"Answers to {counted(len(names), 'phrase')} differ {by} beyond what the two traits "
            f"explain: {listing(names, 4)}. See the model checks."
        )
    misfit = results.phrase_fit.query(
        "p_adjusted < @SIGNIFICANCE and not @INFIT[0] < infit < @INFIT[1]"
    )
    if len(misfit):
        yield f"The model fits {listing(misfit['phrase'], 4)} poorly."
    for row in headline.itertuples():
        what = f"The effect of “{row.context}” on {row.trait.replace('_', ' ')}"
        keys = ["trait", "context", "control"]
        runs, bounds = (
            t[(t[keys] == [row.trait, row.context, row.control]).all(axis=1)]
            for t in (results.robustness, results.bounds)
        )
        if row.p_value < SIGNIFICANCE:
            single = runs[runs["check"] == "one phrase out"]
            if len(needed := single[single["estimate"] / row.estimate < 0.5]):
                yield f"{what} is halved without {listing(needed['without'])}."
            if (np.sign(bounds["low"]) != np.sign(bounds["high"])).any():
                yield f"{what} could be due to attrition alone: its bounds include zero."
    if len(headline) and headline["df"].min() < FEW_DF:
        yield (
            f"With these clusters or weights, the estimates rest on {headline['df'].min():.0f} "
            "degrees of freedom."
        )
    yield from one_sided(results.aligned.phrases[:, 0])
    for trait, value in results.reliability.items():
        if value < LOW_RELIABILITY:
            yield (
                f"Scores on {str(trait).replace('_', ' ')} are noisy (reliability {value:.2f}), so "
                "two-step estimates are much shrunk."
            )
