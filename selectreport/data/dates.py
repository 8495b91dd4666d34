"""Reads dates as days since 1970, and never guesses between day-first and month-first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport.data.arrays import Arrow, encode, holds, matches, to_numpy
from selectreport.data.cells import Cells, Distinct
from selectreport.data.numbers import DIGITS, plain_numbers
from selectreport.stats.column import Floats

DAY = 86_400e6
"""In microseconds. Every source divides by this once, so equal moments are equal floats."""
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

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
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r"[ \x{202f}]?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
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
    if not holds(found.texts, *DIGITS):
        return np.full(len(found), np.nan)
    found = replace(found, texts=_quarters_as_dates(found.texts))
    if cells.date_format:
        days = _as_told(found.texts, cells.date_format)
        # Forms that cannot be misread may stand beside the one that the spec gives.
        rest = np.isnan(days)
        others = _with_clock(found.texts.filter(pa.array(rest)), _DATE, [_PLAIN_FORMATS])[0]
        days[rest] = others
        return days
    if len(found) and matches(found.texts, _ISO).all():
        with suppress(pa.ArrowInvalid):
            return stored_days(found.texts.cast(pa.timestamp("us")))
    readings = [(*formats, *_PLAIN_FORMATS) for formats in _ORDERS.values()]
    day_first, month_first = _with_clock(found.texts, _DATE, readings)
    by_day, by_month = (found.counts[~np.isnan(days)].sum() for days in (day_first, month_first))
    differ = np.nan_to_num(day_first, nan=np.inf) != np.nan_to_num(month_first, nan=np.inf)
    if differ.any() and by_day == by_month > found.counts.sum() / 2:
        shape = re.sub(r"\d+", "{}", found.texts[int(differ.argmax())].as_py(), count=3)
        parts = re.findall(r"\d+", found.texts[int(differ.argmax())].as_py())
        shape = shape[: shape.rindex("}") + 1]
        year = "%Y" if len(parts[2]) == 4 else "%y"
        raise cells.error(
            f"has dates that could be day-first or month-first: {cells.example(found, differ)}. "
            f'Set `dataset.date_format` to "{shape.format("%d", "%m", year)}" or '
            f'"{shape.format("%m", "%d", year)}".'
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


def _microseconds(texts: Sequence[str], formats: Sequence[str]) -> Floats:
    """Since 1970, by the first format that fits. `strptime` is quick on one format at a time."""
    result = np.full(len(texts), np.nan)
    for date_format in formats:
        for index in np.flatnonzero(np.isnan(result)).tolist():
            try:
                moment = datetime.strptime(texts[index], date_format)
            except ValueError:
                continue
            since = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
            result[index] = since / timedelta(microseconds=1)
    return result


def _split(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text before its time of day, and from there on."""
    parts = pc.extract_regex(texts, r"^(?P<date>.*?)(?P<clock>(?:T|,? +)\d\d?:.*)?$")
    return parts.field("date"), parts.field("clock")


def _with_clock(texts: Arrow, date: str, readings: Sequence[Sequence[str]]) -> list[Floats]:
    """Days under each list of formats. Only distinct dates and times, which are few, are parsed."""
    fits = matches(texts, f"{_WEEKDAY}(?:{date}){_CLOCK}")
    results = [np.full(len(texts), np.nan) for _ in readings]
    if not fits.any():
        return results
    (date_codes, dates), (clock_codes, clocks) = map(encode, _split(texts.filter(pa.array(fits))))
    clock = _clock(pc.extract_regex(clocks, f"^{_CLOCK}$"))[clock_codes]
    words = [_words(re.sub(f"^{_WEEKDAY}", "", text)) for text in dates.to_pylist()]
    for result, formats in zip(results, readings, strict=True):
        midnight = _microseconds(words, formats)
        result[fits] = (midnight[date_codes] + clock) / DAY
    return results


def _clock(parts: pa.StructArray) -> Floats:
    """Microseconds from midnight UTC."""
    hour, minute, second, zone_hour, zone_minute = (
        np.nan_to_num(plain_numbers(parts.field(name)))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    morning, afternoon = (matches(parts.field("half"), f"(?i:{half})") for half in ("am", "pm"))
    hour[hour > 24] = np.nan
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    minutes = (hour - zone_hour) * 60 + minute - np.copysign(zone_minute, zone_hour)
    return minutes * 60e6 + np.round(second * 1e6)


def _as_told(texts: Arrow, date_format: str) -> Floats:
    """Days under the spec's format. Its date part alone is enough for cells with a usual clock."""
    date_part = re.split(r"[ T,]*%[HI]", date_format)[0]
    codes = re.findall(r"%(.)", date_part)
    days = np.full(len(texts), np.nan)
    if set(codes) <= set("dmyY") and re.fullmatch(r"%.([-/. ]+%.)+", date_part):
        shape = r"[-/. ]+".join(r"\d{4}" if code == "Y" else r"\d\d?" for code in codes)
        days = _with_clock(texts, shape, [[" ".join(f"%{code}" for code in codes)]])[0]
    # Any other format goes to Python cell by cell, but only for cells of about its shape.
    literal = [re.escape(piece).replace("\\ ", " +") for piece in re.split("%.", date_format)]
    fields = [
        r"\d{4}" if code == "Y" else r"\d\d?" if code in "dmyHIMS" else ".+"
        for code in re.findall(r"%(.)", date_format)
    ]
    shape = "".join(text + field for text, field in zip(literal, [*fields, ""], strict=True))
    rest = np.isnan(days) & matches(texts, f"(?i:{shape})")
    cells = texts.filter(pa.array(rest)).to_pylist()
    days[rest] = _microseconds(cells, [date_format]) / DAY
    return days
