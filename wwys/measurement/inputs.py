"""The files that a job on responses reads."""

import os
from collections.abc import Iterable
from pathlib import Path

from wwys.data import DataLike, Responses
from wwys.study import Study


def files_of(experiments: Iterable[tuple[Study, DataLike]]) -> list[Path]:
    """The study files and data files of these experiments, without reading any data."""
    paths: list[Path | None] = []
    for study, data in experiments:
        paths.append(study.path)
        if isinstance(data, Responses):
            paths.append(data.path)
        elif isinstance(data, str | os.PathLike):
            paths.append(Path(data).expanduser())
    return [path for path in paths if path]
