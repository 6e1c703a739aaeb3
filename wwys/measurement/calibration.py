"""A calibration: what stage one learnt about the phrases."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike
from wwys.base.output import Outputs
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import Responses
from wwys.measurement.document import Document, Fit, PhraseRecord
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.parameters import UNREACHED
from wwys.numerics.wordsticks import MISSING
from wwys.stan import Draws
from wwys.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Aligned:
    """Answers beside the calibrated parameters of the same phrases, in the same order."""

    names: list[str]
    scales: list[tuple[str, ...]]
    answers: Ints
    phrases: Floats  #: a scale shorter than the longest is filled out with unreachable thresholds
    sigma: float
    covariance: Floats  #: of ``phrases.ravel()`` and ``sigma``


@dataclass(frozen=True, repr=False)
class Calibration:
    """Each phrase's slant and thresholds, the s.d. of outspokenness, and their covariance.

    Make one with :func:`wwys.calibrate` or :func:`wwys.load_calibration`.
    """

    document: Document
    draws: Draws | None = None  #: Stan's, of ``natural``, on a fresh fit; they are not saved
    path: Path | None = None  #: the file that this came from
    inputs: tuple[Path, ...] = ()  #: the files that it was fitted to, which saving never replaces
    notes: tuple[str, ...] = field(default=())
    shown: int = 0  #: which of its scales the tables and plots are of

    @property
    def names(self) -> list[str]:
        return [record.phrase for record in self._records]

    @property
    def scale(self) -> tuple[str, ...]:
        return self.document.scales[self.shown]

    @property
    def fit(self) -> Fit:
        """The method, engine, seed and convergence diagnostics."""
        return self.document.fit

    @property
    def outspokenness_sd(self) -> float:
        return self.document.outspokenness_sd

    @property
    def n_respondents(self) -> int:
        return sum(sample.respondents for sample in self.document.samples)

    @cached_property
    def natural(self) -> Floats:
        """Each phrase's slant and its thresholds on each scale, and then ``outspokenness_sd``."""
        records = self.document.phrases
        values = [
            [r.slant, *(t for thresholds in r.thresholds for t in thresholds)] for r in records
        ]
        return np.append(np.concatenate(values), self.outspokenness_sd)

    @cached_property
    def natural_covariance(self) -> Floats:
        lower = np.zeros((len(self.natural),) * 2)
        lower[np.tril_indices(len(lower))] = np.concatenate(self.document.covariance)
        return lower + np.tril(lower, -1).T

    @cached_property
    def slots(self) -> dict[tuple[str, int], list[int]]:
        """By phrase (its ``match_key``) and scale: where in ``natural`` its parameters are."""
        slots, at = {}, 0
        for record in self.document.phrases:
            slant, at = at, at + 1
            for scale, thresholds in enumerate(record.thresholds):
                if thresholds:
                    slots[match_key(record.phrase), scale] = [
                        slant,
                        *range(at, at + len(thresholds)),
                    ]
                    at += len(thresholds)
        return slots

    @property
    def _records(self) -> list[PhraseRecord]:
        return [record for record in self.document.phrases if record.thresholds[self.shown]]

    @cached_property
    def _positions(self) -> Ints:
        return np.array([self.slots[match_key(name), self.shown] for name in self.names])

    @property
    def parameters(self) -> Floats:
        """A row for each phrase: its slant, then its thresholds."""
        return self.natural[self._positions]

    @property
    def covariance(self) -> Floats:
        """Of ``parameters.ravel()`` followed by ``outspokenness_sd``."""
        kept = np.append(self._positions, -1)
        return self.natural_covariance[np.ix_(kept, kept)]

    def on_scale(self, labels: Sequence[str]) -> "Calibration":
        """The same calibration, showing the phrases that were asked on another of its scales."""
        return replace(self, shown=self._scale_number(labels, "the data"))

    def _scale_number(self, labels: Sequence[str], whose: str) -> int:
        for number, scale in enumerate(self.document.scales):
            if [*map(match_key, scale)] == [*map(match_key, labels)]:
                return number
        raise InputError(
            f"{self.path or 'The calibration'} was made on the scale "
            f"{' and on '.join(map(listing, self.document.scales))}, but {whose} has "
            f"{listing(labels)}. Thresholds do not carry from one scale to another: use a "
            "calibration made on this scale, or add it with wwys calibrate --extend."
        )

    @property
    def phrases(self) -> pd.DataFrame:
        """The table that ``phrases.csv`` holds."""
        sd = np.sqrt(np.diag(self.covariance))[:-1].reshape(self.parameters.shape)
        table = pd.DataFrame(
            {"phrase": self.names, "slant": self.parameters[:, 0], "slant_sd": sd[:, 0]}
        )
        for suffix, values in [("", self.parameters), ("_sd", sd)]:
            for k in range(1, len(self.scale)):
                table[f"threshold_{k}{suffix}"] = values[:, k]
        table["n"] = [record.answers for record in self._records]
        for name in ("ess_bulk", "r_hat"):
            table[name] = np.array([getattr(r, name) for r in self._records], dtype=float)
        return table

    @cached_property
    def slants(self) -> dict[str, float]:
        """By ``match_key`` of the phrase."""
        return {match_key(record.phrase): record.slant for record in self.document.phrases}

    def slant_of(self, phrase: str) -> float:
        return self.slants[match_key(phrase)]

    def check_anchor(self, study: Study) -> None:
        if self.slants.get(match_key(study.phrases.right_anchor), 1) < 0:
            raise InputError(
                f"{study.source} has {quoted(study.phrases.right_anchor)} as phrases.right_anchor, "
                f"but it leans left in {self.path or 'the calibration'}. Name a right-slanted "
                "phrase."
            )

    def align(self, study: Study, responses: Responses) -> Aligned:
        """Match the answered phrases to this calibration's, or say why they cannot be."""
        used = np.flatnonzero((responses.answers != MISSING).any(axis=0))
        scales = responses.column_scales or [responses.scale] * len(responses.phrases)
        numbers = {scale: self._scale_number(scale, study.source) for scale in set(scales)}
        names = [responses.phrases[j] for j in used]
        slots = [
            self.slots.get((match_key(responses.phrases[j]), numbers[scales[j]]), []) for j in used
        ]
        if absent := [name for name, slot in zip(names, slots, strict=True) if not slot]:
            raise InputError(
                f"{self.path or 'The calibration'} lacks {counted(len(absent), 'phrase')} of "
                f"{study.source}: "
                f"{listing(absent)}.{near_miss(absent[0], set(self.names) - set(names))} "
                "Add them with wwys calibrate --extend, or take them out of the study file."
            )
        self.check_anchor(study)
        points, size = max(map(len, slots)), len(self.natural)
        table = np.array([[*slot, *range(size, size + points - len(slot))] for slot in slots])
        kept = np.append(table, size - 1)
        covariance = np.pad(self.natural_covariance, (0, len(UNREACHED)))[np.ix_(kept, kept)]
        phrases = np.append(self.natural, UNREACHED)[table]
        answers = responses.answers.take(used, axis=1)
        return Aligned(
            names, [scales[j] for j in used], answers, phrases, self.outspokenness_sd, covariance
        )

    def was_fitted_to(self, responses: Responses) -> bool:
        """Whether these very answers went into the calibration."""
        alike = {s.fingerprint for s in self.document.samples if s.respondents == len(responses)}
        return bool(alike) and responses.fingerprint() in alike

    def to_json(self) -> str:
        """The file's text: indented, with one phrase and one covariance row to a line."""
        parts = []
        for key, value in self.document.model_dump().items():
            if key in ("samples", "phrases", "covariance"):
                rows = ",\n".join(f"    {json.dumps(row, ensure_ascii=False)}" for row in value)
                parts.append(f'  "{key}": [\n{rows}\n  ]')
            else:
                parts.append(f'  "{key}": {json.dumps(value, ensure_ascii=False)}')
        return "{\n" + ",\n".join(parts) + "\n}\n"

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the calibration as JSON. It holds no respondent's data.

        Without ``overwrite``, only wwys's own unchanged file is replaced.
        """
        outputs = Outputs.of_file("calibrate", path, inputs=self.inputs, overwrite=overwrite)
        with outputs.staged() as staged:
            staged.file.write_text(self.to_json(), encoding="utf-8")

    def to_arviz(self) -> Any:
        """Stan's draws of ``slant``, ``threshold`` and ``outspokenness_sd``, for ArviZ."""
        if self.draws is None:
            raise InputError('Only a fresh calibration made with method="stan" has draws.')
        coords: dict[str, list[Any]] = {"phrase": self.names, "k": [*range(1, len(self.scale))]}
        natural = self.draws["natural"]
        table = natural[..., self._positions]
        named = {
            "slant": table[..., 0],
            "threshold": table[..., 1:],
            "outspokenness_sd": natural[..., -1],
        }
        dims = {"slant": ["phrase"], "threshold": ["phrase", "k"]}
        return Draws(named, self.draws.statistics).to_arviz(coords, dims)

    def plot_slants(self) -> "Figure":
        """Each phrase's slant, with its 95% interval."""
        from wwys.plots.phrases import slants

        return slants(self.phrases)

    def plot_sticks(self, respondents: Floats | None = None) -> "Figure":
        """The likeliest answer to each phrase along lexical ideology (the paper's figure 1c)."""
        from wwys.numerics.wordsticks import modal_answer_shares
        from wwys.plots.phrases import sticks

        ideology = np.linspace(-3, 3, 241)
        shares = modal_answer_shares(self.parameters, self.covariance, ideology)
        return sticks(self.phrases, self.scale, ideology, shares, respondents)

    def __repr__(self) -> str:
        return (
            f"<Calibration: {counted(len(self.names), 'phrase')}, "
            f"{counted(self.n_respondents, 'respondent')}, method {self.fit.method}>"
        )

    def _repr_html_(self) -> str:
        return self.phrases.to_html(index=False, float_format="{:.2f}".format, na_rep="")
