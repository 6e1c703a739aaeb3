"""A finished walk, as the CSV export that Qualtrics would give."""

import json

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wwys.numerics.arrays import Bools, Floats, Ints
from wwys.simulation.walking import Texts, Walk
from wwys.survey.columns import Column, question_columns
from wwys.survey.payloads import Json
from wwys.survey.qsf import EXPIRY_HOURS, fields_of

OPENED = np.datetime64("2025-03-03T09:00:00")
HEADER_ROWS = 2  # under the column names
_STATUS = {0: "IP Address", 1: "Survey Preview", 8: "Spam"}


def export_table(
    qsf: Json, walk: Walk, status: Ints, numeric: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Text cells under the column names, with the rows of labels and ImportIds first."""
    columns = _about(qsf, walk, status, numeric, rng)
    for column in question_columns(qsf):
        columns.append((column, _cells(column, walk, numeric)))
    columns += [(Column(name, name, name), walk.field(name)) for name in fields_of(qsf)]
    table = {}
    for column, values in columns:
        zone = {"timeZone": "Z"} if column.import_id.endswith("Date") else {}
        known = json.dumps({"ImportId": column.import_id} | zone, separators=(",", ":"))
        cells = np.empty(HEADER_ROWS + walk.n, dtype=object)
        cells[:HEADER_ROWS] = column.label, known
        cells[HEADER_ROWS:] = values
        table[column.name] = pd.array(cells, dtype="string")
    return pd.DataFrame(table, copy=False)


def recorded_within(export: pd.DataFrame, hours: float) -> Bools:
    """For each response, whether Qualtrics has it that many hours after fielding ends."""
    responses = export.iloc[HEADER_ROWS:]
    fielding_ends = pd.to_datetime(responses["EndDate"]).max()
    waited = pd.to_datetime(responses["RecordedDate"]) - fielding_ends
    return (waited.dt.total_seconds() <= hours * 3600).to_numpy()


def _dates(moments: NDArray[np.datetime64]) -> NDArray[np.str_]:
    return np.char.replace(moments.astype(str), "T", " ")


def _cells(column: Column, walk: Walk, numeric: bool) -> Texts:
    if column.options:
        texts = {i: option[0 if numeric else 1] for i, option in column.options.items()}
        codes, ids = pd.factorize(walk.answer(column.import_id))
        return np.array([texts.get(i, "") for i in ids], dtype=object)[codes]
    qid, _, part = column.import_id.partition("_")
    given = walk.answer(qid)
    if part in ("FIRST_CLICK", "CLICK_COUNT"):
        return np.where(given == "", "", "2.5" if part == "FIRST_CLICK" else walk.seen.astype(str))
    return given


def _about(
    qsf: Json, walk: Walk, status: Ints, numeric: bool, rng: np.random.Generator
) -> list[tuple[Column, object]]:
    pace: Floats = rng.lognormal(0, 0.45, walk.n)
    seconds = (pace * (20 + 6 * walk.seen)).astype(int)
    start = OPENED + np.sort(rng.integers(3 * 86400, size=walk.n))
    alphabet = np.array(list("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"))
    ids = np.char.add("R_", rng.choice(alphabet, (walk.n, 15)).view("U15").ravel())
    progress = np.where(walk.finished, 100, 99 * walk.seen // max(1, walk.seen.max()))
    end = start + seconds
    recorded = np.where(walk.finished, end, end + np.timedelta64(EXPIRY_HOURS, "h"))
    hidden = "*******"  # the survey anonymizes responses
    rows: list[tuple[str, str, str, object]] = [
        ("StartDate", "Start Date", "startDate", _dates(start)),
        ("EndDate", "End Date", "endDate", _dates(end)),
        ("Status", "Response Type", "status", [str(s) if numeric else _STATUS[s] for s in status]),
        ("IPAddress", "IP Address", "ipAddress", hidden),
        ("Progress", "Progress", "progress", progress.astype(str)),
        ("Duration (in seconds)", "Duration (in seconds)", "duration", seconds.astype(str)),
        (
            "Finished",
            "Finished",
            "finished",
            walk.finished.astype(int if numeric else bool).astype(str),
        ),
        ("RecordedDate", "Recorded Date", "recordedDate", _dates(recorded)),
        ("ResponseId", "Response ID", "_recordId", ids),
        ("RecipientLastName", "Recipient Last Name", "recipientLastName", hidden),
        ("RecipientFirstName", "Recipient First Name", "recipientFirstName", hidden),
        ("RecipientEmail", "Recipient Email", "recipientEmail", hidden),
        ("ExternalReference", "External Data Reference", "externalDataReference", hidden),
        ("LocationLatitude", "Location Latitude", "locationLatitude", hidden),
        ("LocationLongitude", "Location Longitude", "locationLongitude", hidden),
        (
            "DistributionChannel",
            "Distribution Channel",
            "distributionChannel",
            np.where(status == 1, "preview", "anonymous"),
        ),
        ("UserLanguage", "User Language", "userLanguage", qsf["SurveyEntry"]["SurveyLanguage"]),
    ]
    return [(Column(name, label, known), values) for name, label, known, values in rows]
