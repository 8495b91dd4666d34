"""Quantities written as text: `73.5 kg`, `<0.35`, `14:30`, `2 days 03:00:00` and `1h 30m`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport.data import arrays
from selectreport.data.arrays import Arrow
from selectreport.data.cells import Cells, Distinct
from selectreport.data.numbers import DIGITS, are_numbers, plain_numbers, written_numbers
from selectreport.data.privacy import IDENTIFIER_ROWS
from selectreport.spec.text import quote
from selectreport.stats.column import Floats

_LIMIT = r"^(?:<=?|>=?|≤|≥) ?"
_UNIT = r"[\s\x{a0}\x{202f}]?(?P<unit>[\pL°][\pL°/²³]{0,11}(?:[23]|\.)?)$"
CLOCK = r"(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?[ \x{202f}]?(?P<half>(?i:am|pm))?"
_CLOCK = rf"^(?:(?P<d>-?\d+) days?,? \+?)?{CLOCK}$"
_SPELT = (
    r"(?i)^(?:P|(?:P?(?P<d>\d+) ?d(?:ays?)?))?[T ]?(?:(?P<h>\d+) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<m>\d+) ?m(?:ins?|inutes?)? ?)?(?:(?P<s>\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?$"
)
AS_SECONDS = "times were read as seconds, with 1:30 as an hour and a half."
SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


class Quantities(NamedTuple):
    """One way to read a column's distinct texts as numbers."""

    fits: arrays.Bools
    numbers: Arrow | None = None
    """The texts without their unit and their sign of a limit."""
    seconds: Floats | None = None
    unit: str = ""


def as_numbers(found: Distinct) -> Quantities:
    return Quantities(are_numbers(found.texts), found.texts)


def are_serials(found: Distinct) -> bool:
    """Identifiers such as 100036A: digits and then a capital or two, that hardly ever repeat."""
    rows = found.counts.sum()
    if rows < IDENTIFIER_ROWS or len(found) < 0.95 * rows:
        return False
    return bool(arrays.matches(found.texts, r"\d+[A-Z]{1,2}").mean() > 0.5)


def as_quantities(found: Distinct, *, timed: bool = False) -> Quantities:
    """The reading that fits the most rows."""
    readings = [as_numbers(found)]
    # The patterns are slow to compile, so columns of words are spared them.
    worth_trying = not readings[0].fits.all() and arrays.holds(found.texts, *DIGITS)
    if worth_trying and arrays.matches(found.texts, r"(?:[^A-Za-z]|P[T\d]).*").any():
        bare = pc.replace_substring_regex(found.texts, _LIMIT, "")
        readings += _times(found, timed=True) if timed else []
        readings += [Quantities(are_numbers(bare), bare), *_with_unit(found, bare), *_times(found)]
    return max(readings, key=lambda reading: found.counts[reading.fits].sum())


def _with_unit(found: Distinct, bare: Arrow) -> list[Quantities]:
    """With the commonest unit. A number without it could be in another, unless it is zero."""
    codes, units = arrays.encode(pc.struct_field(pc.extract_regex(bare, r"\d" + _UNIT), "unit"))
    if not len(units):
        return []
    usual = int(np.bincount(codes + 1, found.counts)[1:].argmax())
    numbers = pc.replace_substring_regex(bare, _UNIT, "")
    fits = ((codes == usual) & are_numbers(numbers)) | (plain_numbers(bare) == 0)
    return [Quantities(fits, numbers, unit=units[usual].as_py())]


def time_parts(texts: Arrow, pattern: str) -> dict[str, Floats]:
    """Each named group as a number, or NaN. Hours with AM or PM are on the 24-hour clock."""
    found = pc.extract_regex(texts, pattern)
    fields = {field.name: pc.struct_field(found, field.name) for field in found.type}
    parts = {name: plain_numbers(own) for name, own in fields.items() if name != "half"}
    if "half" in fields:
        am, pm = (arrays.matches(fields["half"], f"(?i:{half})") for half in ("am", "pm"))
        parts["h"] = np.where(am | pm, parts["h"] % 12 + 12 * pm, parts["h"])
    return parts


def _times(found: Distinct, *, timed: bool = False) -> list[Quantities]:
    def reading(parts: dict[str, Floats], fits: arrays.Bools) -> Quantities:
        total = np.nansum([parts[name] * size for name, size in SECONDS.items()], axis=0)
        return Quantities(fits, seconds=total)

    clock, spelt = time_parts(found.texts, _CLOCK), time_parts(found.texts, _SPELT)
    # Beside 1:02:03, 59:30 could be hours or minutes, so a column must keep to one form.
    clocked, short = ~np.isnan(clock["h"]), np.isnan(clock["s"])
    readings = [reading(clock, clocked & short), reading(clock, clocked & ~short)]
    # Alone, `5 m` could be metres.
    sizes = np.isfinite(np.array([*spelt.values()])).sum(axis=0)
    if timed or sizes.max() > 1 or arrays.matches(found.texts, r"PT\d.*").any():
        readings.append(reading(spelt, sizes > 0))
    return readings


def quantity_values(cells: Cells, found: Distinct, reading: Quantities) -> Floats:
    """The value of every row, with NaN where the reading does not fit."""
    if reading.seconds is not None:
        cells.note(AS_SECONDS)
        return found.spread(np.where(reading.fits, reading.seconds, np.nan))
    numbers = arrays.blanked(reading.numbers, pa.array(~reading.fits))
    values = written_numbers(cells, found.renamed(numbers))
    if reading.unit:
        cells.note(f"amounts in {quote(reading.unit)} were read as numbers.")
    if (arrays.matches(found.texts, _LIMIT + ".*") & reading.fits).any():
        below = np.append(arrays.matches(found.texts, "[<≤].*"), False)[found.codes]
        values[below & (values > 0)] /= 2
        cells.note(
            "a value below a limit (<) was read as half of it, and one above (>) as the limit."
        )
    return values
