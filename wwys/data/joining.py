"""Several experiments' responses as one set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from wwys.base.errors import InputError
from wwys.base.text import match_key, quoted
from wwys.data.responses import Responses, Roster
from wwys.numerics.wordsticks import MISSING


def join_rosters(rosters: Sequence[Roster], columns: Sequence[str]) -> Roster:
    if len(rosters) == 1:
        return rosters[0]
    variables = {}
    for name in columns:
        parts = [roster.variables[name] for roster in rosters]
        categorical = {isinstance(part.dtype, pd.CategoricalDtype) for part in parts}
        if len(categorical) > 1:
            raise InputError(
                f"{quoted(name)} holds numbers in one study and categories in another. Code it "
                "alike in both."
            )
        if categorical.pop():
            variables[name] = _union([part.array for part in parts])
        else:
            variables[name] = np.concatenate(parts)
    flags = pd.concat([roster.flags for roster in rosters], ignore_index=True)
    return Roster(
        _union([roster.context for roster in rosters]),
        pd.DataFrame(variables, index=range(sum(len(r.context) for r in rosters))),
        np.concatenate([roster.randomized for roster in rosters]),
        flags.eq(True),
    )


def _union(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """Levels that differ only in spelling are one."""
    spelling: dict[str, str] = {}
    renamed = [
        part.rename_categories(
            pd.Index([spelling.setdefault(match_key(c), c) for c in part.categories], dtype=object)
        )
        for part in parts
    ]
    return union_categoricals(renamed)


def join_responses(
    sets: Sequence[Responses], titles: Sequence[str], columns: Sequence[str]
) -> Responses:
    """A column of answers for each phrase on each scale. ``columns`` are the variables to keep."""
    if len(sets) == 1:
        return sets[0]
    spelling: dict[str, str] = {}
    items: dict[tuple[str, tuple[str, ...]], int] = {}
    scales: dict[tuple[str, ...], tuple[str, ...]] = {}
    places = []
    for responses in sets:
        scale = scales.setdefault(tuple(map(match_key, responses.scale)), responses.scale)
        names = [spelling.setdefault(match_key(phrase), phrase) for phrase in responses.phrases]
        places.append([items.setdefault((name, scale), len(items)) for name in names])
    blocks = [np.full((len(responses), len(items)), MISSING, dtype=np.int8) for responses in sets]
    for block, place, responses in zip(blocks, places, sets, strict=True):
        block[:, place] = responses.answers
    roster = join_rosters([responses.roster for responses in sets], columns)
    names = [t if titles.count(t) == 1 else f"{t} ({i})" for i, t in enumerate(titles, start=1)]
    unknown = [r.unknown_phrases for r in sets if r.unknown_phrases is not None]
    return Responses(
        ids=pd.Index(np.concatenate([responses.ids.astype(str) for responses in sets])),
        context=roster.context,
        answers=np.concatenate(blocks),
        phrases=tuple(name for name, _ in items),
        scale=sets[0].scale,
        variables=roster.variables,
        exclusions=_totals([r.exclusions for r in sets], ["reason", "context"]),
        source="The studies together",
        notes=tuple(note for responses in sets for note in responses.notes),
        labels=sets[0].labels,
        randomized=roster.randomized,
        flags=roster.flags,
        unknown_phrases=_totals(unknown, ["phrase", "context"]) if unknown else None,
        column_scales=tuple(scale for _, scale in items),
        study=pd.Categorical.from_codes(np.repeat(range(len(sets)), [*map(len, sets)]), names),
    )


def _totals(tables: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """Counts summed over the studies. Contexts and phrases take their first spelling."""
    table = pd.concat(tables, ignore_index=True)
    for key in keys:
        table[key] = table[key].groupby(table[key].map(match_key)).transform("first")
    return table.groupby(keys, sort=False).sum().reset_index()
