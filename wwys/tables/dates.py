"""Dates and times, as programs write them and as spreadsheets respell them."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_IN_NUMBERS = (
    r"(?i)^(?P<first>\d{1,4})(?P<mark>[./-]) ?(?P<second>\d\d?)[./-] ?(?P<third>\d{1,4})"
    r"(?:\.?,? +(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d))? ?(?P<half>[ap])?)?"
)
_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_EXCEL_EPOCH = pd.Timestamp("1899-12-30", tz="UTC")
_EXCEL_DAYS = (20_000, 80_000)  # from 1954 to 2119


def readings(texts: pd.Index) -> list[pd.DatetimeIndex]:
    """The times that ``texts`` spell, with NaT for what is none.

    There are two readings if nothing shows whether the day or the month comes first. The one that
    spans less time is then first.

    >>> [str(times[0]) for times in readings(pd.Index(["13/3/25 5:10 PM"]))]
    ['2025-03-13 17:10:00+00:00']
    """
    values = pd.Series(texts.to_numpy(object), dtype=object).fillna("")
    times = _in_seconds(pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True))
    for spelling in (_from_excel_days, _from_month_names):
        rest = values[times.isna() & (values != "")]
        times = times.fillna(_in_seconds(spelling(rest))) if len(rest) else times
    rest = values[times.isna() & (values != "")]
    if rest.empty:
        return [pd.DatetimeIndex(times)]
    both = [pd.DatetimeIndex(times.fillna(_from_numbers(rest, order))) for order in (True, False)]
    most = max(each.notna().sum() for each in both)
    possible = [each for each in both if each.notna().sum() == most]
    if len(possible) == 1 or possible[0].equals(possible[1]):
        return possible[:1]
    return sorted(possible, key=lambda each: each.max() - each.min())


def _in_seconds(times: pd.Series) -> pd.Series:
    return times.astype("datetime64[s, UTC]")


def _from_excel_days(values: pd.Series) -> pd.Series:
    days = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
    seconds = (days.where(days.between(*_EXCEL_DAYS)) * 86_400).round()
    return _EXCEL_EPOCH + pd.to_timedelta(seconds, unit="s")


def _from_month_names(values: pd.Series) -> pd.Series:
    named = values[values.str.contains(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")]
    times = _in_seconds(pd.to_datetime(named, format=_TWITTER, errors="coerce", utc=True))
    others = pd.to_datetime(named[times.isna()], format="mixed", errors="coerce", utc=True)
    return times.fillna(_in_seconds(others))


def _from_numbers(values: pd.Series, day_first: bool) -> pd.Series:
    found = pc.extract_regex(pa.array(values, pa.string()), _IN_NUMBERS)
    texts = pa.Table.from_struct_array(found).to_pandas().set_axis(values.index)
    parts = texts.drop(columns=["mark", "half"]).apply(pd.to_numeric, errors="coerce")
    year_first = parts["first"] > 31
    day_leads = ((texts["mark"] == ".") | day_first) & ~year_first  # dots always go day first
    year = parts["first"].where(year_first, parts["third"])
    day = parts["second"].mask(day_leads, parts["first"]).mask(year_first, parts["third"])
    month = parts["second"].where(day_leads | year_first, parts["first"])
    half = texts["half"].fillna("").str.lower()
    hour = parts["hour"].where(half == "", parts["hour"] % 12 + 12 * (half == "p"))
    date = pd.DataFrame({"year": year.mask(year < 100, year + 2000), "month": month, "day": day})
    seconds = 3600 * hour.fillna(0) + 60 * parts["minute"].fillna(0) + parts["seconds"].fillna(0)
    midnight = pd.to_datetime(date.where(day <= 31), errors="coerce", utc=True)
    return _in_seconds(midnight + pd.to_timedelta(seconds, unit="s"))
