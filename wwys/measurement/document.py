"""The calibration file's format. ``docs/outputs.md`` describes it for users."""

from itertools import pairwise
from typing import Annotated, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wwys.study.fields import refuse_repeats

FORMAT: Final = "wwys calibration"
VERSION: Final = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Sample(_Record):
    """One data set that went into a calibration."""

    title: str
    respondents: int = Field(gt=0)
    fingerprint: str  #: a digest of all its answers together, to recognise it again
    means: tuple[float, float] = (0, 0)  #: of the two traits


class Fit(_Record):
    """How a calibration was made. The sampler's fields are empty for ``laplace``."""

    wwys_version: str
    method: Literal["stan", "laplace"]
    engine: str | None = None
    engine_version: str | None = None
    seed: int | None = None
    draws: int | None = None
    min_ess_bulk: float | None = None
    max_r_hat: float | None = None
    divergences: int | None = None


class PhraseRecord(_Record):
    phrase: str
    slant: float = Field(gt=-50, lt=50)
    thresholds: tuple[tuple[float, ...], ...]  #: for each scale; empty if it was not asked on it
    answers: int = Field(ge=0)
    ess_bulk: float | None = None  #: the worst among this phrase's parameters
    r_hat: float | None = None


class Document(_Record):
    format: Literal["wwys calibration"] = FORMAT
    version: Literal[1] = VERSION
    title: str
    scales: tuple[Annotated[tuple[str, ...], Field(min_length=2, max_length=7)], ...] = Field(
        min_length=1
    )
    right_anchor: str
    outspokenness_sd: float = Field(gt=0, lt=50)
    fit: Fit
    samples: tuple[Sample, ...]
    phrases: tuple[PhraseRecord, ...] = Field(min_length=1)
    #: Lower triangle, by row, over each phrase's slant and thresholds, then outspokenness_sd.
    covariance: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_repeats([record.phrase for record in self.phrases], "phrase")
        size = len(self.phrases) + 1
        for record in self.phrases:
            if len(record.thresholds) != len(self.scales) or not any(record.thresholds):
                raise ValueError(f"{record.phrase!r} needs a list of thresholds for each scale")
            for scale, thresholds in zip(self.scales, record.thresholds, strict=True):
                rising = all(low < high for low, high in pairwise([-99, *thresholds, 99]))
                if len(thresholds) not in (0, len(scale) - 1) or not rising:
                    raise ValueError(f"{record.phrase!r} needs {len(scale) - 1} rising thresholds")
                size += len(thresholds)
        if [len(row) for row in self.covariance] != list(range(1, size + 1)):
            raise ValueError(f"covariance must be a lower triangle of {size} rows")
        if min(row[-1] for row in self.covariance) < 0:
            raise ValueError("covariance has a negative variance")
        return self
