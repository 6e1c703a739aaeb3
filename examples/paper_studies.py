"""Two experiments shaped like studies 1 and 3 of Schulz (2025), on simulated people.

    python examples/paper_studies.py [FOLDER]

As in the paper, the phrases are calibrated on other samples, one with a three-point scale and one
with four, and the two experiments are then analysed together through their common control.
"""

import sys

import wwys

FIXED = [
    "systemic racism",
    "big government",
    "human rights",
    "America first",
    "LatinX",
    "snowflake",
]
POOL = [
    *(
        "climate crisis",
        "toxic masculinity",
        "defund the police",
        "equity",
        "safe space",
        "privilege",
    ),
    *("all lives matter", "patriot", "illegal alien", "traditional values", "voter fraud", "MAGA"),
]
CAMPS = {"liberal": [1, 2, 3], "moderate": [4], "conservative": [5, 6, 7]}


def study(title, scale, pool, contexts):
    return {
        "title": title,
        "scale": scale,
        "phrases": {"fixed": FIXED, "pool": pool, "sample": 8, "right_anchor": "America first"},
        "contexts": ["friend", *contexts],
        "control": "friend",
        "survey": {"questions": ["ideology", "party", "issues", "identity", "interest", "age"]},
        "analysis": {
            "groups": {"camp": {"column": "ideology", "levels": CAMPS}},
            "by": ["camp"],
            "covariates": ["ideology", "party"],
            "validation": {
                "predictors": ["ideology", "party", "age", "interest", "news"],
                "measures": {"speaks_up": {"trait": "outspokenness"}},
            },
        },
    }


three = ["Wouldn't say", "Might say", "Would say"]
four = [
    "Definitely wouldn't say",
    "Probably wouldn't say",
    "Probably would say",
    "Definitely would say",
]
first = study("Strangers", three, POOL[:-2], ["stranger"])
third = study("Extremes", four, POOL[2:], ["most_liberal", "most_conservative"])

pilots = [
    (each, wwys.simulate(each, 1000, seed=seed).export) for seed, each in enumerate([first, third])
]
calibration = wwys.calibrate(*pilots[0], others=pilots[1:], method="laplace")

switching = {"most_liberal:lexical_ideology": -0.25, "most_conservative:lexical_ideology": 0.25}
analysis = wwys.analyze(
    first,
    wwys.simulate(first, 500, effects={"outspokenness": -0.9}, seed=11).export,
    others=[(third, wwys.simulate(third, 900, effects=switching, seed=13).export)],
    calibration=calibration,
    out=sys.argv[1] if len(sys.argv) > 1 else "paper-studies",
)
print(analysis)
print(analysis.tables["effects"].to_markdown())
