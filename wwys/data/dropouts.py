"""Whether a file can show who left after assignment.

Qualtrics records an unfinished response only when it expires, hours or days after the person left,
and many files hold only those who finished. A count of zero from such a file means nothing.
"""

import math

import numpy as np
import pandas as pd

from wwys.base.text import counted, quoted
from wwys.data.layouts import is_own_survey
from wwys.data.responses import UnseenDropouts
from wwys.data.screening import times
from wwys.data.sheet import Sheet
from wwys.numerics.arrays import Bools
from wwys.numerics.wordsticks import MISSING
from wwys.study import Study

DEALING_SLACK = 2  # by how many an even randomizer's arms can differ: a round begun, and one ended
SERIOUS_SHORTFALL = 0.1  # of the fullest arm
USUAL_DROPOUT = 0.05
SERIOUS_Z = 3.29  # p = 0.001
#: How unlikely it must be that none of the latest respondents left: when the file ends with a
#: finished response, as one exported too soon does, and when it ends with an expired one.
UNLIKELY, VERY_UNLIKELY = 0.05, 0.005

_EXPORT_AGAIN = (
    "Qualtrics records a drop-out only when the response expires. Close the responses in progress, "
    "or wait until they expire, and export again with the unfinished ones included."
)


def unseen_dropouts(sheet: Sheet, study: Study) -> UnseenDropouts | None:
    """Why some who left may be absent from the file, or ``None`` if nothing suggests that."""
    own_survey = is_own_survey(sheet.table, study)
    if own_survey and (uneven := _uneven_arms(sheet, study)):
        return uneven

    tells_finished = "unfinished" in sheet.flags
    if tells_finished:
        unfinished = sheet.flags["unfinished"].to_numpy()
        if not unfinished.any():
            return UnseenDropouts(f"The export has no unfinished response. {_EXPORT_AGAIN}")
        if recent := _too_recent(sheet, unfinished):
            return UnseenDropouts(
                f"The last {counted(recent, 'respondent')} began too late for a drop-out among "
                f"them to be in the export. {_EXPORT_AGAIN}"
            )

    # Our own surveys record the context before they show anything of it. Others may not.
    would_show_leavers = own_survey and tells_finished
    answered_nothing = (sheet.answers == MISSING).all(axis=1)
    shows_a_leaver = (answered_nothing & pd.notna(sheet.context)).any()
    if would_show_leavers or shows_a_leaver:
        return None
    return UnseenDropouts(
        "Everyone who has a context in the file answered a phrase. It may hold only those who "
        "stayed, or have a context only for them."
    )


def _uneven_arms(sheet: Sheet, study: Study) -> UnseenDropouts | None:
    """Our randomizer deals the arms evenly, so what one arm lacks was not recorded."""
    sizes = sheet.context[sheet.randomized].value_counts()
    gap = sizes.max() - sizes.min()
    shortfall = gap - _gap_from_exclusions(sheet, study)
    randomizers = math.prod(len(study.survey.asked[name].choices) for name in study.survey.strata)
    if shortfall <= DEALING_SLACK * randomizers:
        return None
    # Even when every arm loses the usual few, they do not lose exactly as many.
    chance_gap = math.sqrt(2 * sizes.max() * USUAL_DROPOUT * (1 - USUAL_DROPOUT))
    beyond_chance = shortfall >= SERIOUS_Z * chance_gap
    large = shortfall >= SERIOUS_SHORTFALL * sizes.max()
    return UnseenDropouts(
        f"The survey deals the arms evenly, but the export has {sizes.min():,} in "
        f"{quoted(sizes.idxmin())} against {sizes.max():,} in {quoted(sizes.idxmax())}. Unless "
        "rows were deleted or the randomizer was changed, the rest left and have not been "
        f"recorded. {_EXPORT_AGAIN}",
        differs_by_arm=bool(beyond_chance or large),
    )


def _gap_from_exclusions(sheet: Sheet, study: Study) -> int:
    """The most by which previews, repeats and other excluded rows can have set two arms apart."""
    gap = 0
    for _, rows in sheet.exclusions.groupby("reason"):
        counts = rows.groupby("context")["n"].sum().reindex(list(study.contexts), fill_value=0)
        # The ineligible get the control without being dealt it, so its rows may not count.
        fewest = 0 if study.survey.eligible else counts.min()
        gap += counts.max() - fewest
    return int(gap)


def _too_recent(sheet: Sheet, unfinished: Bools) -> int:
    """How many began too late for a drop-out to show, if some of them must have been drop-outs.

    A file does not say when it was exported, but its last record sets the earliest time. The
    latest drop-out in it shows how long a record takes.
    """
    start = times(sheet.table, sheet.frame, "start")
    recorded = times(sheet.table, sheet.frame, "recorded")
    dated = np.flatnonzero(unfinished & start.notna())
    if not len(dated):
        return 0
    latest = dated[start[dated].argmax()]
    horizon = start[latest]
    if pd.notna(recorded[latest]):
        horizon += recorded.max() - recorded[latest]

    recent = int((start > horizon).sum())
    rate = unfinished[start <= horizon].mean()
    ends_with_an_expiry = recorded[unfinished].max() == recorded.max()
    limit = VERY_UNLIKELY if ends_with_an_expiry else UNLIKELY
    surprising = (1 - rate) ** recent < limit
    most_of_them = recent > len(start) / 2
    return recent if surprising or most_of_them else 0
