"""Reads dates as days since 1970, and never guesses between day-first and month-first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from selectreport.data.arrays import Arrow, encode, holds, matches, to_numpy
from selectreport.data.cells import Cells, Distinct
from selectreport.data.quantities import CLOCK, time_parts
from selectreport.stats.column import Floats

DAY = 86_400e6
"""In microseconds. Every source divides by this once, so equal moments are equal floats."""
EPOCH = datetime(1970, 1, 1)

_MONTH = r"(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?)"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}",
        r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
        r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
        rf"{_NTH}\.?[-/ ]?{_MONTH},?[-/ ]?(?:\d{{4}}|\d\d)",
        rf"{_MONTH}[- ](?:{_NTH},?[- ])?\d{{4}}",
        rf"\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?",
    ]
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:T|,? +)" + CLOCK + r" ?(?:Z|UTC|GMT)?(?:(?P<zone_h>[-+]\d\d):?(?P<zone_m>\d\d)?)?)?"
)
_PLAIN_FORMATS = (
    *("%Y %m %d", "%Y %m", "%Y %b %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y"),
    *("%Y %B %d", "%d %B %Y", "%d %B %y", "%B %d %Y", "%B %Y"),
)
_ORDERS = {"day": ("%d %m %Y", "%d %m %y"), "month": ("%m %d %Y", "%m %d %y")}
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"


def stored_days(array: Arrow) -> Floats:
    """From a date or timestamp type. A time with a zone is taken in UTC."""
    return to_numpy(array.cast(pa.timestamp("us"), safe=False).cast(pa.int64())) / DAY


def written_days(cells: Cells, found: Distinct) -> Floats:
    """For each distinct text its days since 1970, or NaN if it is not a date."""
    # The patterns are slow to compile, and a date in a usual format has three digits or more.
    if not matches(found.texts, r"(?:\D*\d)" + ("" if cells.date_format else "{3}") + ".*").any():
        return np.full(len(found), np.nan)
    found = replace(found, texts=_quarters_as_dates(found.texts))
    if cells.date_format:
        return _as_told(found.texts, cells.date_format)
    if len(found) and matches(found.texts, _ISO).all():
        with suppress(pa.ArrowInvalid):
            return stored_days(found.texts.cast(pa.timestamp("us")))
    readings = [(*formats, *_PLAIN_FORMATS) for formats in _ORDERS.values()]
    day_first, month_first = _with_clock(found.texts, readings)
    by_day, by_month = (found.counts[~np.isnan(days)].sum() for days in (day_first, month_first))
    differ = np.nan_to_num(day_first, nan=np.inf) != np.nan_to_num(month_first, nan=np.inf)
    if differ.any() and by_day == by_month > found.counts.sum() / 2:
        a, b, last = re.findall(r"\d+(\D+)\d+(\D+)(\d+)", found.texts[differ.argmax()].as_py())[0]
        year = "%Y" if len(last) == 4 else "%y"
        raise cells.error(
            f"has dates that could be day-first or month-first: {cells.example(found, differ)}. "
            f'Set `dataset.date_format` to "%d{a}%m{b}{year}" or "%m{a}%d{b}{year}".'
        )
    if differ.any() and max(by_day, by_month) == found.counts.sum():
        cells.note(f"dates were read {'day' if by_day > by_month else 'month'} first.")
    if max(by_day, by_month) == found.counts.sum() and not matches(found.texts, r".*\d{4}.*").all():
        cells.note("two-digit years were read as 1969 to 2068.")
    return day_first if by_day >= by_month else month_first


def _quarters_as_dates(texts: Arrow) -> Arrow:
    """1960Q2 and Q2 1960 become the quarter's first day."""
    for quarter in range(1, 5) if holds(texts, b"Q", b"q") else ():
        pattern = rf"(?i)^(?:(\d{{4}})[-:/ ]?Q{quarter}|Q{quarter}[-/ ]?(\d{{4}}))$"
        texts = pc.replace_substring_regex(texts, pattern, rf"\1\2-{3 * quarter - 2:02}-01")
    return texts


def _words(text: str) -> str:
    """Only the numbers and the month's name, so that one format covers every separator."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    return " ".join(re.findall(r"\d+|[A-Za-z]+", re.sub(r"(?i)\bsept\b", "Sep", text)))


def _midnights(texts: Sequence[str], formats: Sequence[str]) -> Floats:
    """Microseconds since 1970, by the first format that fits. `strptime` caches few formats."""
    result = np.full(len(texts), np.nan)
    for date_format in formats:
        for index in np.flatnonzero(np.isnan(result)).tolist():
            with suppress(ValueError):
                result[index] = (datetime.strptime(texts[index], date_format) - EPOCH).days * DAY
    return result


def _split(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text before its time of day, and from there on."""
    parts = pc.extract_regex(texts, r"^(?P<date>.*?)(?P<clock>(?:T|,? +)\d\d?:.*)?$")
    return parts.field("date"), parts.field("clock")


def _with_clock(texts: Arrow, readings: Sequence[Sequence[str]]) -> list[Floats]:
    """Days under each list of formats. Only distinct dates and times, which are few, are parsed."""
    fits = matches(texts, f"{_WEEKDAY}(?:{_DATE}){_CLOCK}")
    results = [np.full(len(texts), np.nan) for _ in readings]
    if not fits.any():
        return results
    (date_codes, dates), (clock_codes, clocks) = map(encode, _split(texts.filter(pa.array(fits))))
    clock = _clock(clocks)[clock_codes]
    words = [_words(re.sub(f"^{_WEEKDAY}", "", text)) for text in dates.to_pylist()]
    for result, formats in zip(results, readings, strict=True):
        result[fits] = (_midnights(words, formats)[date_codes] + clock) / DAY
    return results


def _clock(texts: Arrow) -> Floats:
    """Microseconds from midnight UTC."""
    parts = {name: np.nan_to_num(own) for name, own in time_parts(texts, f"^{_CLOCK}$").items()}
    hour = np.where(parts["h"] > 24, np.nan, parts["h"]) - parts["zone_h"]
    minutes = hour * 60 + parts["m"] - np.copysign(parts["zone_m"], parts["zone_h"])
    return minutes * 60e6 + np.round(parts["s"] * 1e6)


def _as_told(texts: Arrow, date_format: str) -> Floats:
    """Under the spec's format, with any usual clock. Dates that cannot be misread count too."""
    codes = re.findall("%.", re.split("%[HI]", date_format)[0])
    days = _with_clock(texts, [[" ".join(codes), *_PLAIN_FORMATS]])[0]
    rest = np.isnan(days) & matches(texts, r".*\d.*")
    cells = texts.filter(pa.array(rest)).to_pandas()
    moments = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    days[rest] = stored_days(pa.array(moments))
    return days
