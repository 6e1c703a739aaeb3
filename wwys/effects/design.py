"""Who counts toward effects, in which arm, and with what weight, block and cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import Responses
from wwys.data.joining import join_responses, join_rosters
from wwys.data.quality import attrition_notes, quality_table
from wwys.data.responses import Roster, count_exclusions, first_reason
from wwys.data.table import as_text
from wwys.data.variables import as_levels, holds
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study
from wwys.study.analysis import Analysis

MIN_ARM = 10
MIN_CLUSTERS = 3  # in an arm
MAX_SUBGROUPS = 12
EVERYONE = "all"


@dataclass(frozen=True)
class Design:
    """Arrays have an entry for each of ``responses``, whether or not it counts toward effects."""

    study: Study
    responses: Responses
    contexts: list[str]  #: the control first
    arms: Ints  #: position in ``contexts``; -1 for those who do not count
    rules: dict[str, Bools]  #: who does not count, by reason
    weights: Floats
    blocks: Ints | None
    clusters: Ints | None
    quality: pd.DataFrame  #: attrition and flags, by arm
    assigned: (
        pd.DataFrame
    )  #: ``context``, ``stratum`` and ``lost``: first ``rows``, then those lost
    notes: tuple[str, ...]

    @property
    def analysis(self) -> Analysis:
        return self.study.analysis

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.arms >= 0)

    @property
    def studies(self) -> Ints:
        """Each respondent's study, numbered from 0."""
        return self.responses.study_codes

    @property
    def exclusions(self) -> pd.DataFrame:
        rules = {f"effects only: {reason}": met for reason, met in self.rules.items()}
        return count_exclusions(first_reason(rules, len(self.arms)), self.responses.context)

    @property
    def contrasts(self) -> list[tuple[int, int]]:
        """Pairs of arms: each against the control, and then those that the study file adds."""
        position = {match_key(name): arm for arm, name in enumerate(self.contexts)}
        treated = range(1, len(self.contexts))
        named = [(h.context or "", h.control or "") for h in self.analysis.hypotheses]
        named += [] if isinstance(self.analysis.contrasts, str) else self.analysis.contrasts
        pairs = [(arm, 0) for arm in treated]
        pairs += [(b, a) for a, b in combinations(treated, 2)] * (self.analysis.contrasts == "all")
        pairs += [
            (position.get(match_key(a), -1), position.get(match_key(b), -1)) for a, b in named
        ]
        return [pair for pair in dict.fromkeys(pairs) if min(pair) >= 0]

    def levels(self, column: str) -> pd.Categorical:
        levels = as_levels(self.responses.variables[column], self.responses.labels.get(column, {}))
        if len(levels.categories) > MAX_SUBGROUPS:
            raise InputError(
                f"{quoted(column)} has {len(levels.categories):,} values, over the limit of "
                f"{MAX_SUBGROUPS} for groups. Gather them under analysis.groups, or list the "
                "column under analysis.moderators."
            )
        return levels

    @cached_property
    def subgroups(self) -> dict[str, Ints]:
        """Rows by name: everyone's, and then those of each level of each ``by`` column."""
        found = {EVERYONE: self.rows}
        for column in self.analysis.by:
            levels = self.levels(column)[self.rows].remove_unused_categories()
            found |= {
                f"{column}={level}": self.rows[levels == level] for level in levels.categories
            }
        return found

    def estimable(self, rows: Ints) -> Ints:
        """Those of ``rows`` whose arm has enough respondents and clusters among them."""
        return rows[
            np.isin(
                self.arms[rows],
                [a for a in np.unique(self.arms[rows]) if self.enough(rows[self.arms[rows] == a])],
            )
        ]

    def enough(self, rows: Ints) -> bool:
        """Whether these respondents, as weighted and clustered, can give a mean and its error."""
        weights = self.weights[rows]
        clusters = len(rows) if self.clusters is None else len(np.unique(self.clusters[rows]))
        return (
            len(rows) >= MIN_ARM
            and clusters >= MIN_CLUSTERS
            and weights.sum() ** 2 >= MIN_ARM / 2 * weights @ weights
        )

    def sharing_blocks(self, rows: Ints, pair: tuple[int, int]) -> Ints:
        """Those of ``rows`` in either arm, within blocks that hold both."""
        rows = rows[np.isin(self.arms[rows], pair)]
        if self.blocks is None:
            return rows
        shared = np.intersect1d(*(self.blocks[rows[self.arms[rows] == arm]] for arm in pair))
        return rows[np.isin(self.blocks[rows], shared)]

    def balancing_weights(self, rows: Ints) -> Floats:
        """Weights under which two arms have the same mix of blocks, as fixed effects give them."""
        if self.blocks is None:
            return self.weights[rows]
        weights, block = self.weights[rows], self.blocks[rows]
        first = self.arms[rows] == self.arms[rows[0]]
        share = np.bincount(block, weights * first)[block] / np.bincount(block, weights)[block]
        return weights * np.where(first, 1 - share, share)


def make_design(experiments: Sequence[tuple[Study, Responses]]) -> Design:
    """Apply ``analysis.keep``, and set aside arms that are too small to estimate.

    Of several experiments, each has its own ``keep``, and the first has the say on all else.
    """
    study, analysis = experiments[0][0], experiments[0][0].analysis
    shared = [
        name
        for name in (*analysis.columns, *analysis.groups)
        if all(name in r.variables for _, r in experiments)
    ]
    responses = join_responses(
        [r for _, r in experiments], [s.title for s, _ in experiments], shared
    )
    notes = [note for pair in experiments for note in _check_keep(*pair)]
    by_study = [_rules(s, r.roster, r) for s, r in experiments]
    rules = {
        reason: np.concatenate(
            [
                own.get(reason, np.zeros(len(r), bool))
                for own, (_, r) in zip(by_study, experiments, strict=True)
            ]
        )
        for reason in dict.fromkeys(reason for own in by_study for reason in own)
    }
    weights = _weights(study, responses)
    for name, lacking in [(analysis.weights, ~(weights > 0)), (analysis.clusters, None)]:
        if name:
            lacking = responses.variables[name].isna().to_numpy() if lacking is None else lacking
            if n := int((lacking & ~np.logical_or.reduce([*rules.values()])).sum()):
                notes.append(
                    f"{quoted(name)} is missing or zero for {counted(n, 'respondent')}, who were "
                    "left out."
                )
            rules[f"no value of {name}"] = lacking
    counts = ~np.logical_or.reduce([*rules.values()])
    names, sizes = list(responses.context.categories), responses.context[counts].value_counts()
    contexts = list(dict.fromkeys([study.control, *(n for n in names if sizes[n] >= MIN_ARM)]))
    if len(names) > 1 and (sizes[study.control] < MIN_ARM or len(contexts) < 2):
        found = ", ".join(f"{quoted(name)} has {sizes[name]}" for name in names)
        raise InputError(
            f"{responses.source}: effects need at least {MIN_ARM} respondents in the control and "
            f"in another context, but {found}. Check the context column, and analysis.keep."
        )
    small = [name for name in names if name not in contexts]
    notes += [
        f"{quoted(n)} has {counted(sizes[n], 'respondent')}, too few for an effect." for n in small
    ]
    rules[f"context has under {MIN_ARM} respondents"] = responses.context.isin(small)
    arms = np.where(counts, responses.context.set_categories(contexts).codes, -1).astype(int)
    missing = [_lost(s, r) for s, r in experiments]
    lost = join_rosters(missing, analysis.blocks)
    where = np.repeat(range(len(missing)), [len(roster.context) for roster in missing])
    roster = join_rosters([responses.roster[arms >= 0], lost], analysis.blocks)
    studies = np.zeros(len(responses), int) if responses.study is None else responses.study.codes
    strata = _combinations(
        [
            np.append(studies[arms >= 0], where),
            *(roster.variables[name] for name in analysis.blocks),
        ]
    )
    quality = quality_table(roster, np.arange(len(strata)) >= (arms >= 0).sum(), strata, contexts)
    design = Design(
        study=study,
        responses=responses,
        contexts=contexts,
        arms=arms,
        rules=rules,
        weights=weights,
        blocks=_codes(responses, analysis.blocks),
        clusters=_codes(responses, [analysis.clusters]) if analysis.clusters else None,
        quality=quality,
        assigned=pd.DataFrame(
            {
                "context": roster.context,
                "stratum": strata,
                "lost": np.arange(len(strata)) >= (arms >= 0).sum(),
            }
        ),
        notes=(*notes, *attrition_notes(quality)),
    )
    _refuse_unusable(design)
    return replace(design, notes=(*design.notes, *_group_notes(design)))


def _group_notes(design: Design) -> list[str]:
    notes = []
    for column in dict.fromkeys([*design.analysis.by, *design.analysis.compare]):
        levels = design.levels(column)
        if lacking := int(pd.isna(levels[design.rows]).sum()):
            notes.append(
                f"{counted(lacking, 'respondent')} of {len(design.rows):,} fell in no group of "
                f"{quoted(column)}."
            )
    return notes


def _rules(study: Study, roster: Roster, responses: Responses) -> dict[str, Bools]:
    rules = {
        "no context assigned": pd.isna(roster.context),
        "not eligible, so not randomized": ~roster.randomized,
    }
    for column, allowed in study.analysis.keep.items():
        kept = holds(roster.variables[column], responses.labels.get(column, {}), allowed)
        rules[keep_reason(study, column)] = ~kept
    return rules


def keep_reason(study: Study, column: str) -> str:
    return f"{column} is not {' or '.join(study.analysis.keep.get(column, ()))}"


def _lost(study: Study, responses: Responses) -> Roster:
    """Those who would have counted, had they answered."""
    lost = responses.lost or responses.roster[np.arange(0)]
    return lost[~np.logical_or.reduce([*_rules(study, lost, responses).values()])]


def _weights(study: Study, responses: Responses) -> Floats:
    if not (name := study.analysis.weights):
        return np.ones(len(responses))
    weights = responses.variables[name].fillna(0).to_numpy(float)
    if weights.min() < 0 or not weights.any():
        raise InputError(
            f"{responses.source}: the weights in {quoted(name)} must be positive, and one is "
            f"{weights.min():g}. If that means no weight, list it under data.missing."
        )
    # Each study's weights are on their own scale, so each counts for its number of respondents.
    own = np.zeros(len(weights), int) if responses.study is None else responses.study.codes
    means = np.bincount(own, weights) / np.maximum(np.bincount(own, weights > 0), 1)
    return weights / np.maximum(means, 1e-300)[own]


def _codes(responses: Responses, columns: Sequence[str]) -> Ints | None:
    """A number for each combination of values, within each study. A missing value is a value."""
    parts = [responses.variables[name] for name in columns]
    parts += [responses.study.codes] if responses.study is not None else []
    return _combinations(parts) if parts else None


def _combinations(columns: Sequence[Ints | pd.Series]) -> Ints:
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        codes = pd.factorize(codes * (len(codes) + 1) + pd.factorize(column)[0])[0]
    return codes


def _check_keep(study: Study, responses: Responses) -> list[str]:
    notes = []
    lists = [("keep", column, allowed) for column, allowed in study.analysis.keep.items()]
    lists += [
        ("groups", g.column, values)
        for g in study.analysis.groups.values()
        for values in g.levels.values()
    ]
    for key, column, allowed in lists:
        values, labels = responses.variables[column], responses.labels.get(column, {})
        present = list(as_text(values).remove_unused_categories().categories)
        absent = [value for value in allowed if not holds(values, labels, [value]).any()]
        if len(absent) == len(allowed):
            raise InputError(
                f"{study.source}: analysis.{key} would keep nobody. The column {quoted(column)} "
                f"holds {listing(present)}, and none of {listing(allowed)}."
            )
        notes += [
            f"analysis.{key} lists {quoted(value)} for {quoted(column)}, which nobody has."
            + near_miss(value, present)
            for value in absent
        ]
    return notes


def _refuse_unusable(design: Design) -> None:
    """Whatever would stop the estimation, found before the slow step."""
    for arm, context in enumerate(design.contexts if len(design.contexts) > 1 else []):
        if not design.enough(rows := np.flatnonzero(design.arms == arm)):
            if design.clusters is not None and len({*design.clusters[rows]}) < MIN_CLUSTERS:
                raise InputError(
                    f"{quoted(context)} has under {MIN_CLUSTERS} clusters, so its effect has no "
                    "usable standard error. Check analysis.clusters."
                )
            share = design.weights[rows].max() / design.weights[rows].sum()
            raise InputError(
                f"In {quoted(context)}, a few respondents carry nearly all the weight (one has "
                f"{share:.0%}), so its effect has no usable standard error. Check or trim "
                "analysis.weights."
            )
        if arm and not len(design.sharing_blocks(design.rows, (arm, 0))):
            raise InputError(
                f"No block or study holds both {quoted(context)} and the control, so they cannot "
                "be compared. Blocks are the groups within which contexts were assigned."
            )
    contexts, contrasts = list(design.responses.context.categories), design.analysis.contrasts
    named = [name for h in design.analysis.hypotheses for name in (h.context, h.control)]
    for name in [
        *named,
        *(name for pair in contrasts for name in pair if not isinstance(contrasts, str)),
    ]:
        if match_key(name or "") not in map(match_key, contexts):
            raise InputError(
                f"{design.study.source}: analysis compares {quoted(name)}, but the contexts are "
                f"{listing(contexts)}."
            )
    known = {match_key(name) for name in design.subgroups}
    for hypothesis in design.analysis.hypotheses:
        if match_key(hypothesis.subgroup) not in known:
            raise InputError(
                f"{design.study.source}: a hypothesis is about {quoted(hypothesis.subgroup)}, but "
                f"the subgroups of analysis.by are {listing(design.subgroups, 20)}."
            )
