"""A calibration: what stage one learnt about the phrases."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike, staged_file
from wwys.base.text import counted, listing, match_key, near_miss, quoted
from wwys.data import Responses
from wwys.measurement.document import Document, Fit
from wwys.numerics.arrays import Floats, Ints
from wwys.numerics.wordsticks import MISSING
from wwys.stan import Draws
from wwys.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Aligned:
    """Answers beside the calibrated parameters of the same phrases, in the same order."""

    names: list[str]
    answers: Ints
    phrases: Floats
    sigma: float
    covariance: Floats  #: of ``phrases.ravel()`` and ``sigma``


@dataclass(frozen=True, repr=False)
class Calibration:
    """Each phrase's slant and thresholds, the s.d. of outspokenness, and their covariance.

    Make one with :func:`wwys.calibrate` or :func:`wwys.load_calibration`.
    """

    document: Document
    draws: Draws | None = None  #: Stan's, on a fresh fit; they are not saved
    path: Path | None = None  #: the file that this came from
    inputs: tuple[Path, ...] = ()  #: the files that it was fitted to, which saving never replaces
    notes: tuple[str, ...] = field(default=())

    @property
    def names(self) -> list[str]:
        return [record.phrase for record in self.document.phrases]

    @property
    def scale(self) -> tuple[str, ...]:
        return self.document.scale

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
    def parameters(self) -> Floats:
        """A row for each phrase: its slant, then its thresholds."""
        return np.array([(record.slant, *record.thresholds) for record in self.document.phrases])

    @cached_property
    def covariance(self) -> Floats:
        """Of ``parameters.ravel()`` followed by ``outspokenness_sd``."""
        size = len(self.document.covariance)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = np.concatenate(self.document.covariance)
        return lower + np.tril(lower, -1).T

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
        table["n"] = [record.answers for record in self.document.phrases]
        for name in ("ess_bulk", "r_hat"):
            table[name] = np.array([getattr(r, name) for r in self.document.phrases], dtype=float)
        return table

    def slant_of(self, phrase: str) -> float:
        return float(self.parameters[self._row_of[match_key(phrase)], 0])

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {match_key(name): row for row, name in enumerate(self.names)}

    def align(self, study: Study, responses: Responses) -> Aligned:
        """Match the answered phrases to this calibration's, or say why they cannot be."""
        source = str(self.path or "The calibration")
        if [*map(match_key, self.scale)] != [*map(match_key, responses.scale)]:
            raise InputError(
                f"{source} was made on the scale {listing(self.scale)}, but {study.source} has "
                f"{listing(responses.scale)}. Thresholds do not carry from one scale to another: "
                "use a calibration made on this scale."
            )
        row_of = self._row_of
        used = np.flatnonzero((responses.answers != MISSING).any(axis=0))
        names = [responses.phrases[j] for j in used]
        if absent := [name for name in names if match_key(name) not in row_of]:
            raise InputError(
                f"{source} lacks {counted(len(absent), 'phrase')} of {study.source}: "
                f"{listing(absent)}.{near_miss(absent[0], self.names)} Calibrate on data that "
                "include them, or take them out of the study file."
            )
        anchor = row_of.get(match_key(study.phrases.right_anchor))
        if anchor is not None and self.parameters[anchor, 0] < 0:
            raise InputError(
                f"{study.source} has {quoted(study.phrases.right_anchor)} as phrases.right_anchor, "
                f"but it leans left in {source}. Name a right-slanted phrase."
            )
        rows = [row_of[match_key(name)] for name in names]
        positions = np.arange(self.parameters.size).reshape(self.parameters.shape)
        kept = np.append(positions[rows], self.parameters.size)
        covariance = self.covariance[np.ix_(kept, kept)]
        answers = responses.answers.take(used, axis=1)
        return Aligned(names, answers, self.parameters[rows], self.outspokenness_sd, covariance)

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

    def save(self, path: PathLike) -> None:
        """Write the calibration as JSON. It holds no respondent's data."""
        with staged_file(path, self.inputs) as file:
            file.write_text(self.to_json(), encoding="utf-8")

    def to_arviz(self) -> Any:
        """Stan's draws of ``slant``, ``threshold`` and ``outspokenness_sd``, for ArviZ."""
        if self.draws is None:
            raise InputError('Only a fresh calibration made with method="stan" has draws.')
        coords: dict[str, list[Any]] = {"phrase": self.names, "k": [*range(1, len(self.scale))]}
        return self.draws.to_arviz(coords, {"slant": ["phrase"], "threshold": ["phrase", "k"]})

    def plot_slants(self) -> "Figure":
        """Each phrase's slant, with its 95% interval."""
        from wwys.plots.phrases import slants

        return slants(self.phrases)

    def plot_sticks(self) -> "Figure":
        """The likeliest answer to each phrase along lexical ideology (the paper's figure 1c)."""
        from wwys.numerics.wordsticks import modal_answer_shares
        from wwys.plots.phrases import sticks

        ideology = np.linspace(-3, 3, 241)
        shares = modal_answer_shares(self.parameters, self.covariance, ideology)
        return sticks(self.phrases, self.scale, ideology, shares)

    def __repr__(self) -> str:
        return (
            f"<Calibration: {counted(len(self.names), 'phrase')}, "
            f"{counted(self.n_respondents, 'respondent')}, method {self.fit.method}>"
        )

    def _repr_html_(self) -> str:
        return self.phrases.to_html(index=False, float_format="{:.2f}".format, na_rep="")
