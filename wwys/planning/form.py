"""``form``: the fixed phrases and the pool that measure both traits best."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import yaml

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs, check_overwrite
from wwys.base.text import listing, match_key
from wwys.measurement import CalibrationLike, load_calibration
from wwys.measurement.lopsided import lopsided
from wwys.measurement.storage import BANK, calibration_for
from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.numerics.information import error_variances, expected_reliability, information
from wwys.simulation.phrases import true_phrases
from wwys.simulation.settings import position_of
from wwys.study import Study, StudyLike, load_study
from wwys.study.analysis import TRAITS
from wwys.study.writing import to_yaml

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNUSED, POOL, FIXED = 0, 1, 2


@dataclass(frozen=True, repr=False)
class Form:
    study: Study  #: with the chosen phrases
    phrases: pd.DataFrame  #: ``phrase``, ``role``, ``slant``, ``topic``
    reliability: pd.Series  #: expected, by trait
    precision: pd.DataFrame  #: a score's ``std_error`` along each ``trait``, for each ``form``
    notes: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    def plot(self) -> "Figure":
        """A score's error along each trait, for this form and for all the candidates."""
        from wwys.plots.planning import precision

        return precision(self.precision)

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write ``form.yaml``, a whole study file, and ``precision.png``.

        Without ``overwrite``, only wwys's own unchanged files are replaced.
        """
        with _outputs(folder, self.inputs, overwrite).staged() as staged:
            content = self.study.model_dump(mode="json", exclude_defaults=True)
            for key, named in {
                "calibration": content,
                "plan": content,
                "templates": content.get("survey", {}),
            }.items():
                if key in named and (path := self.study.beside(named[key])).exists():
                    named[key] = os.path.relpath(path, Path(folder).expanduser())
            staged.file.write_text(to_yaml(content) + "\n", encoding="utf-8")
            self.plot().savefig(staged.folder / "precision.png")

    def __repr__(self) -> str:
        chosen = self.study.phrases.model_dump(
            mode="json", exclude_defaults=True, exclude={"topics", "assume"}
        )
        reliability = " and ".join(
            f"{value:.2f} for {str(t).replace('_', ' ')}" for t, value in self.reliability.items()
        )
        return "\n".join(
            [
                to_yaml({"phrases": chosen}),
                f"# Expected reliability: {reliability}.",
                *(f"# Note: {note}" for note in self.notes),
            ]
        )


def choose_form(
    study: StudyLike | None = None,
    *,
    length: int,
    fixed: int | None = None,
    pool: int | None = None,
    must: Sequence[str] = (),
    topics: Sequence[str] = (),
    calibration: CalibrationLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> Form:
    """Maximise the traits' mean reliability, with as many left phrases as right ones.

    Parameters
    ----------
    study
        Its phrases are the candidates, and each of its ``phrases.topics`` is covered. Without one,
        the candidates are the calibration's.
    length, fixed, pool
        How many phrases each respondent sees; how many of those everyone sees (default: all); and
        how many the rest are drawn from (default: twice as many as are drawn).
    must, topics
        Phrases that everyone must see, and topics that must have a phrase.
    out
        A folder to save the study file and the plot in.
    overwrite
        Replace files that wwys did not write, or that have changed since. Inputs never are.
    """
    given = None if study is None else load_study(study)
    source = (calibration_for(given, calibration) if given else None) or load_calibration(
        calibration or BANK
    )
    inputs = tuple(path for path in (given.path if given else None, source.path) if path)
    check_overwrite(out, overwrite)
    if out is not None:
        _outputs(out, inputs, overwrite).check()
    candidates = given or load_study(
        {
            "scale": source.scale,
            "phrases": {
                "fixed": source.names,
                "right_anchor": max(source.names, key=source.slant_of),
            },
        }
        | {"contexts": ["friend", "stranger"], "control": "friend"}
    )
    names, assumed = list(candidates.phrases.all), candidates.phrases.assume
    if unknown := [
        name for name in names if match_key(name) not in source.slants and name not in assumed
    ]:
        raise InputError(
            f"The calibration lacks {listing(unknown)}. Give each a slant under phrases.assume, or "
            "run a pilot."
        )
    fixed = length if fixed is None else fixed
    pool = min(2 * (length - fixed), len(names) - fixed) if pool is None else pool
    if not (
        0 <= fixed <= length
        and 3 <= fixed + pool <= len(names)
        and 2 <= length <= fixed + pool
        and (pool == 0) == (length == fixed)
    ):
        raise InputError(
            f"{fixed} fixed phrases, and {length - fixed} drawn from {pool}, cannot be made of "
            f"{len(names)} candidates."
        )
    parameters, notes = true_phrases(candidates, source)
    members = _topics(candidates)
    wanted = [list(members)[position_of(t, list(members), "topics")] for t in topics] + list(
        candidates.phrases.topics
    )
    cover = np.array([members[topic] for topic in dict.fromkeys(wanted)]).reshape(-1, len(names))
    required = np.isin(
        range(len(names)), [position_of(phrase, names, "candidates") for phrase in must]
    )
    shares = np.array([0, (length - fixed) / max(pool, 1), 1])
    table = information(parameters, source.outspokenness_sd)
    roles = _search(
        table,
        shares,
        [len(names) - fixed - pool, pool, fixed],
        parameters[:, 0] > 0,
        cover,
        required,
    )

    kept = [names[j] for j in np.flatnonzero(roles)]
    phrases: dict[str, Any] = {
        key: [names[j] for j in np.flatnonzero(roles == role)]
        for key, role in [("fixed", FIXED), ("pool", POOL)]
    }
    phrases["right_anchor"] = names[
        int(np.argmax(np.where(roles > 0, parameters[:, 0] + roles, -np.inf)))
    ]
    phrases |= {
        "sample": length - fixed if pool else None,
        "assume": {p: a for p, a in assumed.items() if p in kept},
    }
    phrases["topics"] = {
        t: [p for p in own if p in kept] for t, own in candidates.phrases.topics.items()
    }
    chosen = candidates.model_copy(
        update={"phrases": type(candidates.phrases).model_validate(phrases)}
    )
    topic = ["; ".join(t for t, own in members.items() if own[j]) for j in range(len(names))]
    listed = pd.DataFrame(
        {
            "phrase": names,
            "role": np.array(["", "pool", "fixed"])[roles],
            "slant": parameters[:, 0],
            "topic": topic,
        }
    )
    forms = {"This form": shares[roles], f"All {len(names)} candidates": np.ones(len(names))}
    form = Form(
        chosen,
        listed[roles > 0].sort_values(["role", "slant"]).reset_index(drop=True),
        pd.Series(expected_reliability(np.tensordot(shares[roles], table, 1)), TRAITS),
        _precision(parameters, source.outspokenness_sd, forms),
        (*notes, *lopsided(candidates, source)),
        inputs,
    )
    if out is not None:
        form.save(out, overwrite=overwrite)
    return form


def _outputs(folder: PathLike, inputs: tuple[Path, ...], overwrite: bool) -> Outputs:
    names = ["form.yaml", "precision.png"]
    return Outputs.of_folder("form", folder, names, inputs=inputs, overwrite=overwrite)


def _topics(study: Study) -> dict[str, Bools]:
    topics = (
        yaml.safe_load(BANK.with_name("us-2023-topics.yaml").read_text(encoding="utf-8"))
        | study.phrases.topics
    )
    keys = [*map(match_key, study.phrases.all)]
    return {topic: np.isin(keys, [*map(match_key, own)]) for topic, own in topics.items()}


def _search(
    table: Floats, shares: Floats, sizes: list[int], right: Bools, cover: Bools, required: Bools
) -> Ints:
    """Each phrase's role.

    From several starts, swap two phrases' roles for as long as that helps.
    """

    def faults(roles: Ints) -> Ints:
        """For each row of roles, how far it is from meeting every constraint."""
        lean = [
            np.abs(chosen @ (2 * right - 1)) // 2
            for chosen in (roles == FIXED, roles == POOL, roles > 0)
        ]
        return (
            sum(lean)
            + ((roles > 0) @ cover.T == 0).sum(axis=-1)
            + 2 * ((roles != FIXED) & required).sum(axis=-1)
        )

    rng, best, flat = np.random.default_rng(0), [], table.reshape(len(table), -1)
    for _ in range(4):
        roles, value = rng.permutation(np.repeat([UNUSED, POOL, FIXED], sizes)), -np.inf
        while True:
            before = value
            for j in range(len(roles)):
                others = np.append(j, np.flatnonzero(roles != roles[j]))
                moves = np.tile(roles, (len(others), 1))
                moves[:, j], moves[range(len(others)), others] = roles[others], roles[j]
                totals = shares[roles] @ flat + (shares[roles[others]] - shares[roles[j]])[
                    :, None
                ] * (flat[j] - flat[others])
                values = expected_reliability(totals.reshape(-1, *table.shape[1:])).mean(
                    axis=1
                ) - faults(moves)
                roles, value = moves[values.argmax()], values.max()
            if value <= before + 1e-12:
                break
        best.append((value, roles))
    value, roles = max(best, key=lambda pair: pair[0])
    if faults(roles):
        raise InputError(
            "No form of this size has as many left phrases as right ones (the candidates have "
            f"{(~right).sum()} and "
            f"{right.sum()}), every topic, and every phrase that it must. Ask for less, or add "
            "candidates."
        )
    return roles


def _precision(parameters: Floats, sigma: float, forms: dict[str, Floats]) -> pd.DataFrame:
    line, tables = np.linspace(-3, 3, 61), []
    for (t, trait), (name, shares) in product(enumerate(TRAITS), forms.items()):
        total = np.tensordot(
            shares, information(parameters, sigma, np.outer(line, np.eye(2)[t])), 1
        )
        tables.append(
            pd.DataFrame(
                {
                    "trait": trait,
                    "form": name,
                    "value": line,
                    "std_error": np.sqrt(error_variances(total)[t]),
                }
            )
        )
    return pd.concat(tables, ignore_index=True)
