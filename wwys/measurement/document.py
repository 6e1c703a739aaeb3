"""The calibration file's format. ``docs/outputs.md`` describes it for users."""

from itertools import pairwise
from typing import Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wwys.study.fields import refuse_repeats

FORMAT: Final = "wwys calibration"
VERSION: Final = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Sample(_Record):
    """One data set that went into a calibration."""

    respondents: int = Field(gt=0)
    fingerprint: str  #: a digest of all its answers together, to recognise it again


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
    thresholds: tuple[float, ...]
    answers: int = Field(ge=0)
    ess_bulk: float | None = None  #: the worst among this phrase's parameters
    r_hat: float | None = None


class Document(_Record):
    format: Literal["wwys calibration"] = FORMAT
    version: Literal[1] = VERSION
    title: str
    scale: tuple[str, ...] = Field(min_length=2, max_length=7)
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
        for record in self.phrases:
            rising = all(low < high for low, high in pairwise(record.thresholds))
            if len(record.thresholds) != len(self.scale) - 1 or not rising:
                raise ValueError(f"{record.phrase!r} needs {len(self.scale) - 1} rising thresholds")
        size = len(self.phrases) * len(self.scale) + 1
        if [len(row) for row in self.covariance] != list(range(1, size + 1)):
            raise ValueError(f"covariance must be a lower triangle of {size} rows")
        if min(row[-1] for row in self.covariance) < 0:
            raise ValueError("covariance has a negative variance")
        return self
