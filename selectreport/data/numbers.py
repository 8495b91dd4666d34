"""Reads numbers as people write them: 1.234,5 and "1,234.5", $12, 12% and (12)."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport import wording
from selectreport.data import arrays
from selectreport.data.arrays import Arrow, Bools
from selectreport.data.cells import NO_NUMBER, Cells, Distinct
from selectreport.stats.column import Floats
from selectreport.stats.disclosure import fewest_shown

_SPACE = r"[ \x{a0}\x{202f}\x{2009}]"
_UNIT = r"(?:(?:US|R|A|C|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|%)"
_INFINITY = r"(?i:inf|infinity|∞)"
PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _digits(decimal: str) -> str:
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    gap = rf"(?:{other}|{_SPACE}|['’])"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
    return rf"(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?"


def _written(digits: str) -> str:
    before, after = rf"(?:{_UNIT}{_SPACE}*)?", rf"(?:{_SPACE}*{_UNIT})?"
    signed = rf"(?:[-+−–]{_SPACE}*{before}|{before}[-−]?)(?:{digits}|{_INFINITY}){after}"
    bracketed = rf"{before}\({_SPACE}*{before}{digits}{after}\){after}"
    return rf"'?(?:{signed}|{bracketed}|{digits}-)"


WRITTEN = {mark: _written(_digits(mark)) for mark in ".,"}
DIGITS = tuple(bytes([digit]) for digit in b"0123456789")
NINES = {10**digits - 1 for digits in range(2, 10)}
MARK_NAMES = {".": "point", ",": "comma"}


def are_numbers(texts: Arrow) -> Bools:
    """Which texts are numbers, with either decimal mark."""
    # Compiling the pattern takes longer than reading a short column of words.
    if not arrays.matches(texts, r"[^a-df-z]*\d[^a-df-z]*|.*(?:(?i:inf)|∞).*").any():
        return np.zeros(len(texts), bool)
    return arrays.matches(texts, "|".join(WRITTEN.values()))


def plain_numbers(texts: Arrow) -> Floats:
    """NaN for each text that is not a number as a program would write it."""
    return arrays.to_numpy(
        arrays.blanked(texts, pa.array(~arrays.matches(texts, PLAIN))).cast(pa.float64())
    )


def marks_in(texts: Arrow) -> set[str]:
    """The decimal marks that some of these numbers can only have."""
    point, comma = (arrays.matches(texts, WRITTEN[mark]) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def quick_numbers(cells: Cells) -> Floats | None:
    """The column, if it is stored as numbers or if all its text is plainly numbers."""
    if arrays.is_number(cells.array.type):
        return without_sentinels(cells, arrays.to_numpy(cells.array))
    if not arrays.is_text(cells.array.type):
        return None
    texts, decimal = cells.array, cells.decimal or cells.usual_decimal
    # A failing cast is slow, so the first cells decide whether to try.
    head = texts.slice(0, 64)
    values = _cast(texts) if decimal == "." and _cast(head) is not None else None
    if values is not None and np.count_nonzero(np.isnan(values)) == texts.null_count:
        return without_sentinels(cells, values)
    if _cast(_prepared(cells, head, decimal)[0]) is None:
        return None
    texts, absent = _prepared(cells, texts, decimal)
    if (values := _cast(texts)) is None:
        return None
    absent = absent.filter(pa.array(~arrays.matches(absent, "")))
    cells.note_missing(len(absent), absent.unique().to_pylist())
    return without_sentinels(cells, values)


def _cast(texts: Arrow | None) -> Floats | None:
    with suppress(pa.ArrowInvalid):
        return None if texts is None else arrays.to_numpy(texts.cast(pa.float64()))
    return None


def _prepared(cells: Cells, texts: Arrow, decimal: str | None) -> tuple[Arrow | None, Arrow]:
    """Texts ready to cast, if no mark in them is in doubt, and the ones that mean no value."""
    if arrays.holds(texts, b" "):
        texts = pc.ascii_trim_whitespace(texts)
    words = pa.concat_arrays([NO_NUMBER, arrays.strings(["", *cells.missing])])
    is_absent = pc.is_in(texts, value_set=words)
    absent = texts.filter(is_absent)
    if len(absent):
        texts = arrays.blanked(texts, is_absent)
    if decimal != "." and arrays.holds(texts, b"."):
        return None, absent
    return (pc.replace_substring(texts, ",", ".") if decimal == "," else texts), absent


def without_sentinels(cells: Cells, values: Floats) -> Floats:
    """Blank the numbers that the spec lists as `missing`."""
    kind = np.float32 if cells.array.type == pa.float32() else float
    for text in cells.missing:
        with suppress(ValueError):
            absent = values == kind(text)
            cells.note_missing(int(absent.sum()), [text])
            values[absent] = np.nan
    return values


def written_numbers(cells: Cells, found: Distinct) -> Floats:
    """The value of every row, where each text is a number under one convention or the other."""
    texts = found.texts
    decimal = _decimal_mark(cells, found)
    percent = _has(texts, "%")
    negative = _has(texts, r"^[^\d]*[-−–(]|-$")
    digits = pc.replace_substring_regex(texts, rf"{_UNIT}|^'|-$", "")
    other = "," if decimal == "." else "."
    digits = pc.replace_substring_regex(digits, rf"^[-+−–(\s]+|[()'’{other}]|{_SPACE}", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "∞", "inf")
    if percent.any():
        # Moving the exponent gives exactly the number that a workbook stores.
        scaled = pc.replace_substring_regex(digits, r"^([\d.]+)$", r"\1e-2")
        values = arrays.to_numpy(scaled.cast(pa.float64()))
        values[~arrays.matches(digits, r"[\d.]+")] /= 100
    else:
        values = arrays.to_numpy(digits.cast(pa.float64()))
    _check_units(cells, found, percent, values)
    values[negative] *= -1
    return without_sentinels(cells, found.spread(values))


def _has(texts: Arrow, pattern: str) -> Bools:
    return arrays.matches(texts, f".*(?:{pattern}).*")


def _decimal_mark(cells: Cells, found: Distinct) -> str:
    fits = {mark: arrays.matches(found.texts, WRITTEN[mark]) for mark in ".,"}
    cover = {mark: found.counts[fit].sum() for mark, fit in fits.items()}
    mark = cells.decimal or (
        max(cover, key=cover.__getitem__) if cover["."] != cover[","] else None
    )
    if mark is None and not fits["."].all():
        mark = "."
    if mark is None:
        doubtful = _has(found.texts, "[.,]")
        if doubtful.any() and cells.usual_decimal is None:
            raise cells.error(
                f"could have decimals or thousands: {cells.example(found, doubtful)}. "
                'Set `dataset.decimal` to "." or ",".'
            )
        mark = cells.usual_decimal or "."
    if not fits[mark].all():
        raise cells.error(
            f"has numbers with a decimal {MARK_NAMES[mark]}, but "
            f"{cells.example(found, ~fits[mark])}. Write them one way, or check `dataset.decimal`."
        )
    thousands = "," if mark == "." else "."
    if arrays.holds(found.texts, thousands.encode()):
        cells.note(f"the {MARK_NAMES[thousands]} was read as a thousands separator.")
    if mark == "," != cells.usual_decimal and arrays.holds(found.texts, b","):
        cells.note("the comma was read as the decimal mark.")
    return mark


def _check_units(cells: Cells, found: Distinct, percent: Bools, values: Floats) -> None:
    bare = ~percent & (values != 0)
    if percent.any() and bare.any():
        odd = bare if found.counts[bare].sum() <= found.counts[percent].sum() else percent
        raise cells.error(
            f"mixes percentages with other numbers: {cells.example(found, odd)}. "
            "Write them all one way."
        )
    extracted = pc.extract_regex(found.texts, f"(?P<unit>{_UNIT})").drop_null()
    units = sorted(extracted.field("unit").unique().to_pylist())
    if len(units) > 1:
        raise cells.error(
            f"mixes amounts in {wording.series(units)}. Convert them to one currency."
        )
    if units == ["%"]:
        cells.note("percentages were read as fractions, so 12% is 0.12.")
    elif units:
        cells.note(f"amounts in {units[0]} were read as numbers.")


def note_codes(cells: Cells, values: Floats, low: float, high: float) -> None:
    """Point out a repeated whole number, far from the other values, that may mean "no value"."""
    for code in (end for end in (low, high) if abs(end) < 2**53 and end % 1 == 0):
        times = int(np.count_nonzero(values == code))
        if times < max(2, fewest_shown(len(values))):
            continue
        # The other end may be a code too, so it counts only where little else is left.
        others = values[(values > low) & (values < high)]
        varied = len(np.unique(others[:: len(others) // 1000 + 1])) > 10
        if not len(others):
            continue
        if not varied and abs(code) not in NINES:
            others = np.append(others, high if code == low else low)
        gap, span = min(abs(others.min() - code), abs(others.max() - code)), np.ptp(others)
        far = gap > span * (0.5 if varied or abs(code) in NINES else 5)
        if far or (code <= -9 and others.min() >= 0):
            cells.note(
                f"{code + 0:.0f} stands far from the other values in {times:,} cells, and is read "
                "as a number; list it under `missing:` if it means no value."
            )
