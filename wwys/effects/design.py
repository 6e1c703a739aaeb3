"""Who counts toward effects, in which arm, and with what weight, block and cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.progress import log
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import Responses
from wwys.data.inclusion import (
    MIN_ARM,
    NOT_RANDOMIZED,
    SMALL_CONTEXT,
    Rules,
    keep_reason,
    lacking_reason,
    left_out,
    meets_any,
    outside_experiment,
)
from wwys.data.joining import join_responses, join_rosters
from wwys.data.quality import attrition_notes, quality_table, unseen_note
from wwys.data.responses import Roster, count_exclusions, first_reason
from wwys.data.variables import as_levels, holds
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.study import Study
from wwys.study.analysis import Analysis
from wwys.tables.table import as_text

MIN_CLUSTERS = 3  # in an arm
MAX_SUBGROUPS = 12
EVERYONE = "all"


@dataclass(frozen=True)
class Design:
    """Arrays have an entry for each of ``responses``, whether or not it counts toward effects."""

    experiments: Sequence[tuple[Study, Responses]]
    responses: Responses  #: of all the experiments
    contexts: list[str]  #: the control first
    arms: Ints  #: position in ``contexts``; -1 for those who do not count
    rules: Rules  #: who does not count, by reason
    weights: Floats
    blocks: Ints | None
    clusters: Ints | None

    @property
    def study(self) -> Study:
        return self.experiments[0][0]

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
    def all_recorded(self) -> Bools:
        """For each study, whether its data can be taken to show everyone who left."""
        return np.array([responses.unseen is None for _, responses in self.experiments])

    @cached_property
    def _assigned(self) -> tuple[Roster, pd.DataFrame]:
        blocks = self.analysis.blocks
        lost = [_lost(study, responses) for study, responses in self.experiments]
        roster = join_rosters([self.responses.roster[self.rows], *lost], blocks)
        studies_of_lost = np.repeat(range(len(lost)), [len(each.context) for each in lost])
        studies = np.append(self.studies[self.rows], studies_of_lost)
        columns = {
            "context": roster.context,
            "study": studies,
            "stratum": _combinations([studies, *(roster.variables[name] for name in blocks)]),
            "lost": np.arange(len(studies)) >= len(self.rows),
        }
        return roster, pd.DataFrame(columns)

    @property
    def assigned(self) -> pd.DataFrame:
        """``context``, ``study``, ``stratum`` and ``lost``: first ``rows``, then those lost."""
        return self._assigned[1]

    @cached_property
    def quality(self) -> pd.DataFrame:
        """Attrition and flags, by arm."""
        roster, assigned = self._assigned
        lost = assigned["lost"].to_numpy()
        strata = assigned["stratum"].to_numpy()
        return quality_table(roster, lost, strata, self.contexts, bool(self.all_recorded.all()))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about who was counted."""
        return (
            *(note for experiment in self.experiments for note in _keep_notes(*experiment)),
            *_left_out_notes(self),
            *attrition_notes(self.quality),
            *_group_notes(self),
            *_cluster_notes(self),
            *_unseen_notes(self),
        )

    def comparable(self, column: str) -> Bools:
        """Those in the control among whom the groups of one of ``analysis.compare`` are formed.

        They need not have been randomized, and a ``keep`` on the same data column does not apply.
        """
        compared = match_key(self.analysis.source(column))
        waived = {NOT_RANDOMIZED}
        for study, _ in self.experiments:
            for kept in study.analysis.keep:
                if match_key(study.analysis.source(kept)) == compared:
                    waived.add(keep_reason(study, kept))
        applied = {reason: met for reason, met in self.rules.items() if reason not in waived}
        return ~meets_any(applied) & (self.responses.context == self.study.control)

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
    study = experiments[0][0]
    analysis = study.analysis
    sets = [responses for _, responses in experiments]
    shared = [
        name
        for name in (*analysis.columns, *analysis.groups)
        if all(name in each.variables for each in sets)
    ]
    responses = join_responses(sets, [each.title for each, _ in experiments], shared)
    for experiment in experiments:
        _refuse_keeping_nobody(*experiment)
    weights = _weights(study, responses)
    rules = left_out(experiments, responses)
    counts = ~meets_any(rules)
    sizes = responses.context[counts].value_counts()
    treatments = [name for name, n in sizes.items() if n and name != study.control]
    if len(sizes) > 1 and (sizes[study.control] < MIN_ARM or not treatments):
        found = ", ".join(f"{quoted(name)} has {n}" for name, n in _sizes(responses, rules).items())
        raise InputError(
            f"{responses.source}: effects need at least {MIN_ARM} respondents in the control and "
            f"in another context, but {found}. Check the context column, and analysis.keep."
        )
    contexts = [study.control, *treatments]
    blocks = [responses.variables[name] for name in analysis.blocks]
    if len(experiments) > 1:
        blocks.append(responses.study_codes)
    # A cluster is the same in every study: people who took two of them are not twice as many.
    clusters = [responses.variables[analysis.clusters]] if analysis.clusters else []
    design = Design(
        experiments=experiments,
        responses=responses,
        contexts=contexts,
        arms=np.where(counts, responses.context.set_categories(contexts).codes, -1).astype(int),
        rules=rules,
        weights=weights,
        blocks=_combinations(blocks) if blocks else None,
        clusters=_combinations(clusters) if clusters else None,
    )
    _refuse_unusable(design)
    return design


def _sizes(responses: Responses, rules: Rules) -> pd.Series:
    """Respondents by context, before the contexts that are too small are set aside."""
    earlier = {reason: met for reason, met in rules.items() if reason != SMALL_CONTEXT}
    return responses.context[~meets_any(earlier)].value_counts()


def _left_out_notes(design: Design) -> list[str]:
    reasons = first_reason(design.rules, len(design.arms))
    notes = []
    for column in filter(None, [design.analysis.weights, design.analysis.clusters]):
        if n := int((reasons == lacking_reason(column)).sum()):
            notes.append(
                f"{quoted(column)} is missing or zero for {counted(n, 'respondent')}, who were "
                "left out."
            )
    for name, n in _sizes(design.responses, design.rules).items():
        if name not in design.contexts:
            notes.append(f"{quoted(name)} has {counted(n, 'respondent')}, too few for an effect.")
    return notes


def _cluster_notes(design: Design) -> list[str]:
    if design.clusters is None:
        return []
    studies = pd.Series(design.studies[design.rows])
    shared = int((studies.groupby(design.clusters[design.rows]).nunique() > 1).sum())
    if not shared:
        return []
    return [
        f"The studies share {counted(shared, 'value')} of {quoted(design.analysis.clusters)}, and "
        "each was taken as one cluster. If they only look alike, give each study its own values."
    ]


def _unseen_notes(design: Design) -> list[str]:
    """Attrition threatens effects, so a study of one context gets no note."""
    if len(design.contexts) < 2:
        return []
    several = len(design.experiments) > 1
    return [
        unseen_note(
            responses.unseen, f"The data of {quoted(study.title)}" if several else "The data"
        )
        for study, responses in design.experiments
        if responses.unseen
    ]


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


def _lost(study: Study, responses: Responses) -> Roster:
    """Those who would have counted, had they answered."""
    lost = responses.lost or responses.roster[np.arange(0)]
    return lost[~meets_any(outside_experiment(study, lost, responses.labels))]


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
    own = responses.study_codes
    means = np.bincount(own, weights) / np.maximum(np.bincount(own, weights > 0), 1)
    return weights / np.maximum(means, 1e-300)[own]


def _combinations(columns: Sequence[Ints | pd.Series]) -> Ints:
    """A number for each combination of values. A missing value is a value."""
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        codes = pd.factorize(codes * (len(codes) + 1) + pd.factorize(column)[0])[0]
    return codes


@dataclass(frozen=True)
class _Listed:
    """The values that ``analysis.keep`` or one level of ``analysis.groups`` lists for a column."""

    key: str
    column: str
    allowed: Sequence[str]
    absent: list[str]  #: those that nobody has
    present: list[str]  #: what the column holds


def _listed(study: Study, responses: Responses) -> Iterator[_Listed]:
    lists = [("keep", column, allowed) for column, allowed in study.analysis.keep.items()]
    for grouping in study.analysis.groups.values():
        lists += [("groups", grouping.column, values) for values in grouping.levels.values()]
    for key, column, allowed in lists:
        values = responses.variables[column]
        labels = responses.labels.get(column, {})
        absent = [value for value in allowed if not holds(values, labels, [value]).any()]
        present = list(as_text(values).remove_unused_categories().categories)
        yield _Listed(key, column, allowed, absent, present)


def _refuse_keeping_nobody(study: Study, responses: Responses) -> None:
    for each in _listed(study, responses):
        if len(each.absent) == len(each.allowed):
            raise InputError(
                f"{study.source}: analysis.{each.key} would keep nobody. The column "
                f"{quoted(each.column)} holds {listing(each.present)}, and none of "
                f"{listing(each.allowed)}."
            )


def _keep_notes(study: Study, responses: Responses) -> Iterator[str]:
    for each in _listed(study, responses):
        for value in each.absent:
            note = (
                f"analysis.{each.key} lists {quoted(value)} for {quoted(each.column)}, which "
                "nobody has."
            )
            # A suggestion quotes the data, and notes are shared.
            if suggestion := near_miss(value, each.present):
                log.warning("%s%s", note, suggestion)
            yield note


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
