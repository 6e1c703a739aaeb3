"""``plan``: an analysis plan to pre-register, and an analysis's departures from it."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wwys.base.errors import InputError
from wwys.base.files import PathLike, read_text
from wwys.base.output import Outputs, check_overwrite
from wwys.base.templates import environment
from wwys.base.text import markdown_text
from wwys.base.version import __version__
from wwys.measurement import Calibration
from wwys.measurement.storage import calibration_for
from wwys.study import Study, StudyLike, load_study

SAMPLE_MARGIN = 0.1  # a sample further than this from the planned one is a departure
_BLOCK = re.compile(r"^~~~json\s*$(.*?)^~~~", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Plan:
    study: Study
    n: int | None
    calibration: str  #: a digest of its estimates, or a word for having none


def plan(
    study: StudyLike, *, n: int | None = None, out: PathLike | None = None, overwrite: bool = False
) -> str:
    """Return the plan, in Markdown, and save it as ``out``.

    A plan that is there already may be the registered one, so if it differs it is replaced only
    with ``overwrite``.
    """
    check_overwrite(out, overwrite)
    study = load_study(study)
    if n is not None and n < 1:
        raise InputError(f"n must be a number of respondents, not {n}.")
    calibration = calibration_for(study, None)
    settings = study.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={"plan": True, "survey": {"panel", "templates"}, "calibration": True},
    )
    record = {
        "format": "wwys plan",
        "version": 1,
        "n": n,
        "calibration": _identity(calibration),
        "study": settings,
    }
    templates = environment()
    templates.filters["text"] = lambda value: markdown_text(str(value))
    text = templates.get_template("planning/plan.md").render(
        study=study,
        a=study.analysis,
        n=n,
        calibration=calibration,
        version=__version__,
        record=json.dumps(record, indent=1, ensure_ascii=False),
    )
    if out is not None:
        inputs = [study.path, calibration.path if calibration else None]
        with Outputs.of_file("plan", out, inputs=inputs, overwrite=overwrite).staged() as staged:
            staged.file.write_text(text, encoding="utf-8")
    return text


def read_plan(path: PathLike) -> Plan:
    blocks = _BLOCK.findall(read_text(path, "analysis plan", 2**23))
    try:
        record = json.loads(blocks[-1])
        return Plan(
            load_study(record["study"]), record["n"] and int(record["n"]), record["calibration"]
        )
    except (IndexError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{path} lacks the settings that wwys plan wrote at its end, or they were edited. Use "
            "the plan as registered."
        ) from None


def departures(
    planned: Plan, study: Study, calibration: Calibration | None, n: int
) -> pd.DataFrame:
    """Every setting that differs.

    Titles, redirects and where a file keeps its columns do not count.
    """
    before, after = (_settings(each) for each in (planned.study, study))
    before["calibration"], after["calibration"] = planned.calibration, _identity(calibration)
    rows = [
        (key, before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    if planned.n and abs(n - planned.n) > SAMPLE_MARGIN * planned.n:
        rows.append(("respondents", planned.n, n))
    return pd.DataFrame(
        [(key, _shown(a), _shown(b)) for key, a, b in rows], columns=["key", "planned", "done"]
    )


def _identity(calibration: Calibration | None) -> str:
    return (
        "on the study's own data"
        if calibration is None
        else f"fixed ({hashlib.sha256(calibration.natural.round(6).tobytes()).hexdigest()[:12]})"
    )


def _settings(study: Study) -> dict[str, Any]:
    skipped: Any = {
        "observed": True,
        "title": True,
        "plan": True,
        "calibration": True,
        "phrases": {"topics", "assume"},
        "survey": {"panel", "templates"},
    }
    skipped["data"] = set(type(study.data).model_fields) - {"keep", "consent", "checks"}
    flat: dict[str, Any] = {}
    for key, value in study.model_dump(mode="json", exclude=skipped).items():
        flat |= (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    unordered = (
        "phrases.pool",
        "analysis.covariates",
        "analysis.by",
        "analysis.moderators",
        "analysis.drop",
        "analysis.hypotheses",
    )
    return flat | {key: sorted(flat[key], key=str) for key in unordered}


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "(" + ", ".join(f"{key}: {_shown(item)}" for key, item in value.items() if item) + ")"
            if value
            else "none"
        )
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return "none" if value is None else str(value)
