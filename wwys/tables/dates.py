"""Dates and times, as programs write them and as spreadsheets respell them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wwys.numerics.arrays import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
#: Steps that bring other spellings to the one that ``_IN_NUMBERS`` reads.
_RESPELLINGS = (
    (r"\pZ+", " "),
    (r"^[a-z]{3} ([a-z]{3}) (\d\d) (\S+) \+0000 (\d{4})$", r"\2.\1.\4 \3"),  # Twitter's
    (r"^[a-z]{3,9}, (.+?)( [+-]\d{4})?$", r"\1"),  # a day of the week, as in mail and feeds
    (r"^(\d\d?)[ -]?([a-z]{3})[a-z]*\.?[ -]?(\d{2,4})", r"\1.\2.\3"),
    (r"^([a-z]{3})[a-z]*\.? (\d\d?),? (\d{4})", r"\2.\1.\3"),
    (r"(?:上午|午前|오전) ?([\d:]+)", r"\1 am"),
    ("πμ", "am"),
    ("μμ", "pm"),
    (r"(?:下午|午後|오후) ?([\d:]+)", r"\1 pm"),
)
_IN_NUMBERS = (
    r"^(?P<first>\d{1,4})(?P<mark>[./-]) ?(?P<second>\d\d?|[a-z]{3})[./-] ?(?P<third>\d{1,4})\.?"
    r"(?:,? (?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d)(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?)?(?: [a-z]{2,4}(?:[+-][\d:]+)?)?)?$"  # one zone serves all rows
)
_ISO = r"^\d{4}(-\d\d-\d\d|-\d\d$|$|\d{4}(T|$)|[/-].+:\d\d ?(Z|[+-][\d:]+)$)"
_DAY = 86_400  # seconds
_EXCEL_DAYS_BEFORE_1970 = 25_569
_EXCEL_DAYS = (20_000, 80_000)  # from 1954 to 2119
_UNIX_SECONDS = (1e9, 4e9)  # from 2001 to 2096


def readings(texts: pd.Index) -> list[pd.DatetimeIndex]:
    """The times that ``texts`` spell, with NaT for what is none.

    There are two readings if nothing shows whether the day or the month comes first. The one that
    spans less time is then first.

    >>> [str(times[0]) for times in readings(pd.Index(["13/3/25 5:10 PM"]))]
    ['2025-03-13 17:10:00+00:00']
    """
    cells = pc.utf8_trim_whitespace(pa.array(texts.to_numpy(object), pa.string()))
    is_iso = pc.match_substring_regex(cells, _ISO).to_numpy(False)
    iso_texts = cells.filter(pa.array(is_iso)).to_numpy(False)
    iso = pd.to_datetime(iso_texts, format="ISO8601", errors="coerce", utc=True)
    seconds = np.full(len(texts), np.nan)
    seconds[is_iso] = _seconds_of(iso)
    unread = np.isnan(seconds)
    others = pc.utf8_lower(cells.filter(pa.array(unread)))
    counted = _from_a_count(others)
    both = []
    for spelt in _from_numbers(others):
        seconds[unread] = np.where(np.isnan(spelt), counted, spelt)
        both.append(pd.to_datetime(seconds.round(), unit="s", utc=True))
    most = max(each.notna().sum() for each in both)
    possible = [each for each in both if each.notna().sum() == most]
    if len(possible) == 1 or possible[0].equals(possible[1]):
        return possible[:1]
    return sorted(possible, key=lambda each: each.max() - each.min())


def _seconds_of(times: pd.DatetimeIndex) -> Floats:
    """Since 1970."""
    seconds = times.tz_localize(None).to_numpy().astype("datetime64[s]").astype(float)
    return np.where(times.isna(), np.nan, seconds)


def _numbers(cells: pa.Array) -> Floats:
    is_number = pc.match_substring_regex(cells, r"^\d+(\.\d+)?$")
    return pc.if_else(is_number, cells, None).cast(pa.float64()).to_numpy(False)


def _from_a_count(cells: pa.Array) -> Floats:
    """Excel counts days, and other programs seconds or milliseconds."""
    count = _numbers(pc.replace_substring(cells, ",", "."))

    def within(values: Floats, limits: tuple[float, float]) -> np.ndarray:
        return (values >= limits[0]) & (values <= limits[1])

    return np.select(
        [
            within(count, _EXCEL_DAYS),
            within(count, _UNIX_SECONDS),
            within(count / 1000, _UNIX_SECONDS),
        ],
        [(count - _EXCEL_DAYS_BEFORE_1970) * _DAY, count, count / 1000],
        np.nan,
    )


def _from_numbers(cells: pa.Array) -> list[Floats]:
    """Seconds since 1970, with the day read first and with the month read first."""
    for pattern, replacement in _RESPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    found = pc.extract_regex(cells, _IN_NUMBERS)
    parts = dict(zip([field.name for field in found.type], found.flatten(), strict=True))

    def has(part: str, text: str) -> np.ndarray:
        return pc.equal(parts[part], text).fill_null(False).to_numpy(False)

    first, second, third = (_numbers(parts[part]) for part in ("first", "second", "third"))
    named_month = pc.index_in(parts["second"], pa.array(_MONTHS)).cast(pa.float64())
    second = np.where(np.isnan(second), named_month.to_numpy(False) + 1, second)
    hour, minute, seconds = (
        np.nan_to_num(_numbers(parts[part])) for part in ("hour", "minute", "seconds")
    )
    hour = np.select([has("half", "a"), has("half", "p")], [hour % 12, hour % 12 + 12], hour)
    time_of_day = 3600 * hour + 60 * minute + seconds

    year_first = first > 31
    year = np.where(year_first, first, third)
    year = np.where(year < 100, year + 2000, year)
    results = []
    for day_first in (True, False):
        day_leads = has("mark", ".") | day_first  # dates with dots always have the day first
        day = np.select([year_first, day_leads], [third, first], second)
        month = np.where(year_first | day_leads, second, first)
        results.append(_midnight(year, month, day) + time_of_day)
    return results


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    """Seconds since 1970, or NaN for a date that there is not."""
    possible = (year >= 1900) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(possible, 12 * (year - 1970) + month - 1, 0).astype(int)
    starts, ends = ((months + n).astype("datetime64[M]").astype("datetime64[D]") for n in (0, 1))
    possible &= day <= (ends - starts).astype(int)
    return np.where(possible, (starts.astype(int) + day - 1) * _DAY, np.nan)
