"""A finished walk, as the CSV export that Qualtrics would give."""

import json

import numpy as np
import pandas as pd

from wwys.numerics.arrays import Floats, Ints
from wwys.simulation.walking import Texts, Walk
from wwys.survey.columns import Column, question_columns
from wwys.survey.payloads import Json
from wwys.survey.qsf import fields_of

OPENED = np.datetime64("2025-03-03T09:00:00")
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
        cells = np.empty(walk.n + 2, dtype=object)
        cells[:2], cells[2:] = (column.label, known), values
        table[column.name] = pd.array(cells, dtype="string")
    return pd.DataFrame(table, copy=False)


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
    end = np.char.replace((start + seconds).astype(str), "T", " ")
    hidden = "*******"  # the survey anonymizes responses
    rows: list[tuple[str, str, str, object]] = [
        ("StartDate", "Start Date", "startDate", np.char.replace(start.astype(str), "T", " ")),
        ("EndDate", "End Date", "endDate", end),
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
        ("RecordedDate", "Recorded Date", "recordedDate", end),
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
