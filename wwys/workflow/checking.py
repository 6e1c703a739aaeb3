"""``check``: whether an export shows the design working. It never looks at what was said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc, chdtrc

from wwys.base.errors import InputError
from wwys.base.markup import plain
from wwys.base.text import counted, listing, match_key
from wwys.data.cells import decode_choices
from wwys.data.joining import join_rosters
from wwys.data.opening import open_responses
from wwys.data.quality import attrition_notes, quality_table, unseen_note
from wwys.data.qualtrics import PREVIEW, TEST
from wwys.data.reading import select
from wwys.data.responses import Responses
from wwys.data.sheet import Sheet, read_sheet
from wwys.data.variables import holds
from wwys.numerics.arrays import Bools, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study, StudyLike, load_study, naming
from wwys.study.survey import PLACEHOLDER
from wwys.tables import TableLike
from wwys.tables.table import is_blank

ALARM = 0.001  # chance alone should seldom trip a check that is run again and again


@dataclass(frozen=True, repr=False)
class Check:
    """What an export shows. Printing it gives all of this in words."""

    problems: tuple[str, ...]  #: ways in which the design is not working
    notes: tuple[str, ...]
    #: By context: how many were ``assigned`` and how many ``answered``, of those who would count
    #: toward the effects.
    arms: pd.DataFrame
    exclusions: pd.DataFrame
    quality: pd.DataFrame
    shows_attrition: bool  #: false if some who left may be absent from the export

    @property
    def passed(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        counts = self.quality.pivot(index="context", columns="measure", values="n")
        table = self.arms.join(counts, on="context").set_index("context").astype("Int64").T
        if not self.shows_attrition:
            table = table.rename(index={"assigned": "assigned, at least"})
        lines = [*self._verdict(), "", table.rename_axis(columns=None).to_string()]
        left_out = self.exclusions.groupby("reason", sort=False)["n"].sum()
        if len(left_out):
            lines += ["", "Left out: " + ", ".join(f"{r} ({n:,})" for r, n in left_out.items())]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def _verdict(self) -> list[str]:
        if self.problems:
            return [f"Problem: {problem}" for problem in self.problems]
        phrases = "respondents got the fixed phrases and the right number of others"
        if attrition_notes(self.quality):
            return [
                "The contexts lost different shares of their respondents, which can bias the "
                f"effects. No fault was found in the rest: assignment looks right, and {phrases}."
            ]
        if self.shows_attrition:
            return [f"The design is working: the arms are balanced, and {phrases}."]
        return [
            "Attrition could not be checked, because drop-outs may be absent from this export. "
            f"No fault was found in the rest: assignment looks right, and {phrases}."
        ]


def check(study: StudyLike, export: TableLike) -> Check:
    """Check assignment and the draw of phrases, on test responses or during fielding.

    Previews and test responses are used when there is nothing else.
    """
    study, notes = load_study(study), []
    bare = study.model_copy(
        update={"analysis": type(study.analysis)(speeder_seconds=study.analysis.speeder_seconds)}
    )
    with open_responses(export, study) as table:
        names = [naming.WORDING, *study.survey.strata, *study.survey.eligible]
        names += map(naming.shown_tag, study.phrases.pool)
        names += [
            name for name in table.names if name.startswith("show_")
        ]  # also phrases since removed
        columns = {name: column for name in names if (column := table.find(name)) is not None}
        for tests in (False, True):
            sheet = read_sheet(
                table, bare, for_effects=True, tests=tests, extra=[*columns.values()]
            )
            trials = sheet.exclusions["reason"].isin([PREVIEW, TEST])
            if pd.notna(sheet.context).any() or not trials.any():
                break
        absent = [name for name in study.analysis.columns if table.find(name) is None]
    if not len(sheet.answers):
        raise InputError(f"{table.source} has nobody who got past consent and the screeners.")
    if tests:
        notes.append("There are no real responses yet, so previews and test responses were used.")
    if absent:
        notes.append(f"The analysis needs {listing(absent)}, which this file lacks.")
    found = {name: sheet.frame[column] for name, column in columns.items()}
    responses = select(sheet, bare)
    # A file that does not record eligibility has it in analysis.keep.
    has_context = pd.notna(sheet.context)
    randomized = sheet.randomized & has_context & _kept(study, export, sheet, tests, absent)
    arms = pd.DataFrame({"context": list(study.contexts)})
    arms["assigned"] = sheet.context[randomized].value_counts().to_numpy()
    arms["answered"] = sheet.context[randomized & _answered(sheet)].value_counts().to_numpy()
    quality = _quality(sheet, responses, randomized)
    problems = [*_assignment(study, sheet, found, randomized), *_phrases(study, sheet, found)]
    if responses.unseen:
        remarks = problems if responses.unseen.differs_by_arm else notes
        remarks.append(unseen_note(responses.unseen))
    if others := int((has_context & ~randomized).sum()):
        notes.append(
            f"The counts and the balance are of the {randomized.sum():,} who were randomized and "
            f"are within analysis.keep. They leave out {counted(others, 'other')}."
        )
    if naming.WORDING not in found:
        notes.append(
            "The file does not record the wording that was shown, so that was not checked."
        )
    notes += [*sheet.notes, *attrition_notes(quality)]
    shows_attrition = responses.unseen is None
    return Check(
        tuple(problems), tuple(notes), arms, responses.exclusions, quality, shows_attrition
    )


def _answered(sheet: Sheet) -> Bools:
    return sheet.answers.max(axis=1) >= 0


def _quality(sheet: Sheet, responses: Responses, counts: Bools) -> pd.DataFrame:
    """Attrition and flags among the rows of the sheet for which ``counts`` is true."""
    answered = _answered(sheet)
    left = ~answered & pd.notna(sheet.context)
    rows = np.append(np.flatnonzero(answered), np.flatnonzero(left))
    everyone = join_rosters([responses.roster, *filter(None, [responses.lost])], [])
    return quality_table(
        replace(everyone, randomized=counts[rows]),
        lost=left[rows],
        strata=np.zeros(len(rows), int),
        contexts=list(sheet.context.categories),
        all_recorded=responses.unseen is None,
    )


def _kept(study: Study, export: TableLike, sheet: Sheet, tests: bool, absent: list[str]) -> Bools:
    kept = np.ones(len(sheet.answers), dtype=bool)
    if study.analysis.keep and not absent:
        with open_responses(export, study) as table:
            full = read_sheet(table, study, for_effects=True, tests=tests)
        for name, allowed in study.analysis.keep.items():
            kept &= holds(full.variables[name], full.labels[name], allowed)
    return kept


def _rows(sheet: Sheet, who: Bools) -> str:
    rows = [str(row) for row in sheet.frame.index[who][:3]]
    return (
        f"{counted(int(who.sum()), 'respondent')} (row "
        f"{', '.join(rows)}{', …' * (int(who.sum()) > 3)})"
    )


def _assignment(
    study: Study, sheet: Sheet, found: dict[str, pd.Series], randomized: Bools
) -> Iterator[str]:
    answered, arms = (sheet.answers != MISSING).any(axis=1), sheet.context.codes
    if (lacking := answered & (arms == MISSING)).any():
        yield f"{_rows(sheet, lacking)} answered phrases with no context recorded."
    survey = study.survey
    chosen = {
        n: decode_choices(sheet.table, found[n], survey.asked[n])
        for n in found
        if n in survey.asked
    }
    groups = {"": randomized}
    for name in set(survey.strata) & set(chosen):
        for i, label in enumerate(survey.asked[name].choices):
            groups[f" among {name} = {label}"] = randomized & (chosen[name] == i)
    for among, who in groups.items():
        counts = np.bincount(arms[who], minlength=len(study.contexts))
        if _uneven(counts):
            sizes = ", ".join(
                f"{name} has {n:,}" for name, n in zip(study.contexts, counts, strict=True)
            )
            yield f"The arms are not balanced{among}: {sizes}."
    for name in set(survey.eligible) & set(chosen):
        allowed = [survey.asked[name].choices.index(label) for label in survey.eligible[name]]
        treated = (arms != MISSING) & (sheet.context != study.control)
        if (wrong := treated & ~np.isin(chosen[name], allowed)).any():
            yield f"{_rows(sheet, wrong)} got a treatment though not eligible by {name}."
    if naming.WORDING in found:
        wording = found[naming.WORDING]
        shown = ["" if "${" in text else match_key(plain(text)) for text in wording.cat.categories]
        for arm, (name, context) in enumerate(study.contexts.items()):
            parts = [match_key(part) for part in PLACEHOLDER.split(context.wording)[::2]]
            right = [
                text == parts[0]
                if len(parts) == 1
                else all(p in text for p in parts) and text != "".join(parts)
                for text in shown
            ]
            if (
                wrong := answered & (arms == arm) & ~np.array(right)[wording.cat.codes.to_numpy()]
            ).any():
                yield f"{_rows(sheet, wrong)} in {name} saw wording other than the study file's."


def _uneven(counts: Ints) -> bool:
    """Further from even than coin flips would be, or an empty arm beside fuller ones."""
    if len(counts) < 2 or not counts.any():
        return False
    surprise = chdtrc(len(counts) - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean())
    return bool(surprise < ALARM or (counts.min() == 0 and counts.max() >= 5))


def _phrases(study: Study, sheet: Sheet, found: dict[str, pd.Series]) -> Iterator[str]:
    phrases, given = study.phrases, sheet.answers != MISSING
    reached = given.any(axis=1)
    if not reached.any():
        yield "Nobody has answered a phrase."
        return
    fixed, pool = np.split(given, [len(phrases.fixed)], axis=1)
    if (extra := pool.sum(axis=1) > phrases.drawn).any():
        yield f"{_rows(sheet, extra)} answered more than {phrases.drawn} phrases from the pool."
    # People skip, so a shortfall is a fault only when it is the rule: overall, or in one arm.
    groups = {"": reached} | {
        f" in {name}": reached & (sheet.context == name) for name in study.contexts
    }
    for among, who in groups.items():
        rare = _rare(
            fixed[who].sum(axis=0),
            who.sum(),
            np.median(fixed[who].mean(axis=0)) if who.any() and fixed.size else 1,
        )
        if rare.any() and (not among or who.sum() >= 5):
            yield (
                f"The fixed phrases {listing(np.array(phrases.fixed)[rare])} are missing for too "
                f"many{among}."
            )
            break
    for among, who in groups.items():
        if (
            who.sum() >= 5
            and (most := int(np.quantile(pool[who].sum(axis=1), 0.9))) < phrases.drawn
        ):
            yield (
                f"Respondents{among} answered up to {most} phrases from the pool, not "
                f"{phrases.drawn}."
            )
            break
    tags = [naming.shown_tag(phrase) for phrase in phrases.pool]
    if tags and all(tag in found for tag in tags):
        drawn = np.column_stack(
            [~is_blank(found[tag]) & ~holds(found[tag], {}, ["-99", "NA", "0"]) for tag in tags]
        )
        removed = sum(
            holds(found[tag], {}, ["1"]).astype(int)
            for tag in found
            if tag.startswith("show_") and tag not in tags
        )
        if (wrong := reached & (drawn.sum(axis=1) + removed != phrases.drawn)).any():
            yield f"{_rows(sheet, wrong)} did not have exactly {phrases.drawn} phrases drawn."
        if (wrong := (pool & ~drawn).any(axis=1)).any():
            names = np.array(phrases.pool)[(pool & ~drawn).any(axis=0)]
            yield (
                f"{_rows(sheet, wrong)} answered a phrase that was not drawn for them: "
                f"{listing(names)}."
            )
        if (
            hidden := _rare((pool & drawn)[reached].sum(axis=0), drawn[reached].sum(axis=0), 1)
        ).any():
            yield f"{listing(np.array(phrases.pool)[hidden])} went unanswered when drawn."
    if tags and (share := pool[reached].mean()) < 1:
        counts, n = pool[reached].sum(axis=0), int(reached.sum())
        odd = np.minimum(bdtr(counts, n, share), bdtrc(counts - 1, n, share)) < ALARM / len(tags)
        if (odd := odd & (np.abs(counts / n - share) > 0.2 * share)).any():
            yield f"The pool is not drawn evenly: see {listing(np.array(phrases.pool)[odd])}."


def _rare(answered: Ints, shown: Ints | int, usual: float) -> Bools:
    """Answered by nobody, or clearly by under four fifths of the usual share."""
    never = (answered == 0) & (np.asarray(shown) >= 3)
    return never | (bdtr(answered, shown, 0.8 * max(usual, 0.9)) < ALARM)
