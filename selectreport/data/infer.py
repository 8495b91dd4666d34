"""Gives a column its type: the declared one, or the one that its cells show."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa

from selectreport import wording
from selectreport.data import labels
from selectreport.data.arrays import Bools, as_text, encode, extent, is_date, matches, strings
from selectreport.data.cells import NO_NUMBER, NO_VALUE, Cells, Distinct
from selectreport.data.dates import stored_days, written_days
from selectreport.data.numbers import note_codes, quick_numbers, written_numbers
from selectreport.data.privacy import IDENTIFIER_ROWS, is_identifier, withhold
from selectreport.data.quantities import are_serials, as_numbers, as_quantities, quantity_values
from selectreport.results import ColumnType
from selectreport.spec.text import quote, suggest
from selectreport.stats.column import Column, Floats

MAX_LEVELS = 1_000_000
MOSTLY = 0.95
"""From this share of numbers or dates, the other cells are mistakes and not levels."""
FEW_LABELS = 10
"""Up to this many repeating texts such as `4G` or `>2` are levels, and not quantities."""
TRUTH_VALUES = strings(["true", "True", "TRUE", "false", "False", "FALSE"])
CELL_REMEDY = (
    "Correct the cell, list it under `dataset.missing`, or declare the column categorical."
)
EVENT_REMEDY = (
    "Code any other kind of event as one of the two, or list a stray value under `dataset.missing`."
)
TWO_VALUES = {
    "binary": ("is declared binary", CELL_REMEDY),
    "survival": ("needs one value for the event and one for censoring", EVENT_REMEDY),
}
"""Why a column of each kind must have two values, and the remedy for a third."""
STRAY_REMEDY = (
    f"{CELL_REMEDY} To count all such cells as missing, set `dataset.unreadable: missing`."
)


def type_column(cells: Cells, kind: str = "infer", levels: Sequence[str] | None = None) -> Column:
    """The column as the statistics get it, without the labels that no report may name."""
    return withhold(read_column(cells, kind, levels), levels or ())


def read_column(cells: Cells, kind: str = "infer", levels: Sequence[str] | None = None) -> Column:
    column = _typed(cells, kind, levels)
    if not len(column.values) or (np.isnan(column.values[0]) and np.isnan(column.values).all()):
        column = Column(cells.name, "numeric", column.values, reason="no values")
    return replace(column, notes=tuple(cells.notes)) if cells.notes else column


def _typed(cells: Cells, kind: str, levels: Sequence[str] | None) -> Column:
    stored = cells.array.type
    if levels:
        implied = "binary" if len(levels) == 2 else "categorical"
        return _with_levels(cells, implied if kind in ("infer", "survival") else kind, levels)
    if pa.types.is_dictionary(stored) and stored.ordered and kind in ("infer", "ordinal", "binary"):
        return _ordered_dtype(cells, kind)
    if kind == "numeric":
        values = required_numbers(cells, "is declared numeric", STRAY_REMEDY)
        note_codes(cells, values, *extent(values))
        return Column(cells.name, "numeric", values)
    if kind == "datetime":
        return Column(cells.name, "datetime", _dates(cells))
    if kind == "ordinal":
        remedy = "List its `levels` in order, lowest first."
        values = required_numbers(cells, "is ordinal without `levels`, so it needs numbers", remedy)
        return number_levels(cells, values, "ordinal", "declared")
    if kind in ("categorical", *TWO_VALUES):
        return _declared_labels(cells, kind)
    if cells.categorical:
        return _from_text(cells, labels.number_codes(cells, cells.distinct), "a categorical dtype")
    return _inferred(cells)


def _inferred(cells: Cells) -> Column:
    if is_date(cells.array.type):
        return _from_dates(cells, _dates(cells))
    if (values := quick_numbers(cells)) is not None:
        return _from_numbers(cells, values)
    found = cells.present
    if (numbers := as_numbers(found)).fits.all():
        return _from_numbers(cells, written_numbers(cells, cells.without_gaps()))
    if found.among(TRUTH_VALUES).all():
        return _from_text(cells, cells.without_gaps(), "text")
    days = written_days(cells, found)
    few = len(found) <= max(2, min(FEW_LABELS, found.counts.sum() / 2))
    plain = few or are_serials(found) or not np.isnan(days).any()
    reading = numbers if plain else as_quantities(found)
    if _mostly(cells, ~np.isnan(days), "dates"):
        return _from_dates(cells, found.spread(days))
    if _mostly(cells, reading.fits, "numbers"):
        return _from_numbers(cells, quantity_values(cells, found, reading))
    return _from_text(cells, cells.distinct, "text")


def _mostly(cells: Cells, fits: Bools, noun: str) -> bool:
    """Whether the cells are numbers or dates, with any others taken as mistakes."""
    found = cells.present
    good, total = int(found.counts[fits].sum()), int(found.counts.sum())
    if 2 * good < total or (good < total and labels.count_labels(cells.distinct) == 2):
        return False
    # In a short column, one odd cell is already more than 5%.
    if good >= MOSTLY * total or (total - good == 1 and fits.sum() >= 3):
        _allow_strays(cells, cells.without_gaps(), fits, f"holds {noun}", STRAY_REMEDY)
        return True
    if good > total / 2:
        share, few = wording.percent(good / total), len(found) - fits.sum() <= 10
        advice = (
            "list the others under `missing:` if they mean no value"
            if few
            else "to leave the others out, declare its type and set `dataset.unreadable: missing`"
        )
        cells.note(f"read as text, since only {share} of its cells are {noun}; {advice}.")
    return False


def _allow_strays(cells: Cells, found: Distinct, fits: Bools, claim: str, remedy: str) -> None:
    """Cells that do not fit are an error, unless the spec counts them as missing."""
    if fits.all():
        return
    if not cells.lenient:
        if not fits.any():
            remedy = remedy.replace(STRAY_REMEDY, "No cell fits: declare another type.")
        raise cells.error(f"{claim}, but {cells.example(found, ~fits)}. {remedy}")
    strays = wording.count(int(found.counts[~fits].sum()), "unreadable cell")
    cells.note(f"{strays} counted as missing.")


def _from_numbers(cells: Cells, values: Floats) -> Column:
    low, high = extent(values)
    if not np.isfinite(low) or not np.isfinite(high):
        return Column(cells.name, "numeric", values, reason="all numbers")
    if not pa.types.is_floating(cells.array.type) and (
        exact := long_integers(cells, max(-low, high))
    ):
        return _from_text(cells, exact, "whole numbers too long to be measurements")
    if _two_values(values, low, high):
        return number_levels(cells, values, "binary", "two values")
    if _counts_rows(values, low, high):
        reason = "distinct whole numbers that nearly fill their range"
        return Column(cells.name, "numeric", values, reason=reason, identifier=True)
    note_codes(cells, values, low, high)
    return Column(cells.name, "numeric", values, reason="all numbers")


def _two_values(values: Floats, low: float, high: float) -> bool:
    return low < high and not any(((v > low) & (v < high)).any() for v in (values[:64], values))


def _counts_rows(values: Floats, low: float, high: float) -> bool:
    span = float(high) - float(low) + 1
    if low % 1 or high % 1 or not IDENTIFIER_ROWS <= span <= 2 * len(values):
        return False
    present = values[~np.isnan(values)]
    # A training split keeps only some of the row numbers. Among 100 values, none repeating is
    # evidence enough.
    fewest = max(IDENTIFIER_ROWS, span * (0.9 if len(present) < 100 else 0.6))
    if not fewest <= len(present) <= span or (present % 1).any():
        return False
    return bool(np.bincount((present - low).astype(np.intp)).max() == 1)


def number_levels(cells: Cells, values: Floats, kind: ColumnType, reason: str) -> Column:
    """Make each distinct number a level, in place."""
    if kind == "binary":
        distinct = np.array(extent(values))
    else:
        distinct = np.unique(values)
        distinct = distinct[~np.isnan(distinct)]
    _check_levels(cells, len(distinct))
    absent = np.isnan(values)
    values[:] = values == distinct[-1] if kind == "binary" else np.searchsorted(distinct, values)
    values[absent] = np.nan
    narrow = cells.array.type == pa.float32()
    texts = as_text(pa.array(distinct.astype(np.float32) if narrow else distinct)).to_pylist()
    return Column(cells.name, kind, values, texts, reason)


def _from_dates(cells: Cells, days: Floats) -> Column:
    low, high = extent(days)
    if _two_values(days, low, high):
        texts = [wording.date_text(day, clock=bool(low % 1 or high % 1)) for day in (low, high)]
        if texts[0] != texts[1]:
            values = np.where(np.isnan(days), np.nan, days == high)
            return Column(cells.name, "binary", values, texts, "two values")
    return Column(cells.name, "datetime", days, reason="all dates")


def _from_text(cells: Cells, found: Distinct, why: str) -> Column:
    found = labels.merge_spellings(cells, found)
    rows = int(found.counts.sum())
    if is_identifier(found.counts):
        reason = f"{why}, with {len(found):,} distinct values in {rows:,} rows"
        values = labels.sorted_codes(found)[0]
        return Column(cells.name, "categorical", values, reason=reason, identifier=True)
    if len(found) == 2:
        return _from_labels(cells, found, "binary", "two values")
    reason = f"{why}, with {wording.count(len(found), 'distinct value')}"
    return _from_labels(cells, found, "categorical", reason)


def _from_labels(cells: Cells, found: Distinct, kind: ColumnType, reason: str) -> Column:
    _check_levels(cells, len(found))
    if words := found.listed(found.among(NO_VALUE) | found.among(strings(["None"]))):
        cells.note(
            f"{wording.series([quote(word) for word in words])} counted as "
            f"{'a level' if len(words) == 1 else 'levels'}; to mean no value, list "
            f"{'it' if len(words) == 1 else 'them'} under `missing:`."
        )
    return Column(cells.name, kind, *labels.sorted_levels(found), reason)


def _check_levels(cells: Cells, levels: int) -> None:
    if levels > MAX_LEVELS:
        raise cells.error(
            f"has {levels:,} levels, and the limit is {MAX_LEVELS:,}. Group them, or `ignore` it."
        )


def _declared_labels(cells: Cells, kind: str) -> Column:
    found = labels.merge_spellings(cells, labels.number_codes(cells, cells.distinct))
    if kind == "categorical":
        return _from_labels(cells, found, "categorical", "declared")
    if len(found) > 2:
        found = cells.drop(found, found.among(NO_NUMBER))
    if len(found) > 2:
        rare = np.ones(len(found), bool)
        rare[np.argsort(-found.counts, kind="stable")[:2]] = False
        why, remedy = TWO_VALUES[kind]
        raise cells.error(
            f"{why}, but beside {' and '.join(map(quote, found.listed(~rare)))}, "
            f"{cells.example(found, rare)}. {remedy}"
        )
    return _from_labels(cells, found, "binary", "declared")


def _with_levels(cells: Cells, kind: str, levels: Sequence[str]) -> Column:
    found = cells.distinct
    at = labels.match_labels(found.texts, levels)
    absent = (at < 0) & found.among(NO_NUMBER)
    if (unknown := (at < 0) & ~absent).any():
        cell = found.texts[int(found.codes[np.append(unknown, False)[found.codes].argmax()])]
        raise cells.error(
            f"has a value that is not among its `levels`: {cells.example(found, unknown)}. "
            f"{suggest(cell.as_py(), levels)} Add it to `levels` or to `dataset.missing`."
        )
    cells.note_missing(int(found.counts[absent].sum()), found.listed(absent))
    if respelt := found.listed(~absent & ~found.among(strings(levels))):
        spellings = wording.series([quote(text) for text in respelt])
        cells.note(f"{spellings} matched the declared levels in another spelling.")
    if kind == "ordinal":
        return Column(cells.name, "ordinal", found.spread(np.where(absent, np.nan, at)), levels)
    used = np.unique(at[~absent])
    values = found.spread(np.where(absent, np.nan, np.searchsorted(used, at)))
    texts = [levels[index] for index in used.tolist()]
    return Column(cells.name, "binary" if kind == "binary" else "categorical", values, texts)


def _ordered_dtype(cells: Cells, kind: str) -> Column:
    categories = as_text(pa.chunked_array([encode(cells.array)[1]])).drop_null().to_pylist()
    levels = [text.strip() for text in categories if text.strip() not in ("", *cells.missing)]
    if kind == "binary" and len(cells.distinct) > 2:
        return _declared_labels(cells, kind)
    if kind == "infer":
        column = _with_levels(cells, "binary" if len(levels) == 2 else "ordinal", levels)
        return replace(column, reason="an ordered dtype")
    return _with_levels(cells, kind, levels)


def required_numbers(cells: Cells, claim: str, remedy: str) -> Floats:
    if is_date(cells.array.type):
        return _dates(cells)
    if (values := quick_numbers(cells)) is not None:
        return values
    found = cells.without_gaps()
    if found.among(TRUTH_VALUES).all():
        return found.spread(matches(found.texts, "(?i:true)").astype(np.int64))
    reading = as_quantities(found, timed=cells.timed)
    if not reading.fits.all() and not np.isnan(days := written_days(cells, found)).any():
        return found.spread(days)
    _allow_strays(cells, found, reading.fits, claim, remedy)
    return quantity_values(cells, found, reading)


def _dates(cells: Cells) -> Floats:
    if is_date(cells.array.type) and not cells.missing:
        return stored_days(cells.array)
    found = cells.without_gaps()
    if not cells.date_format and matches(found.texts, r"(?:19|20)\d\d[01]\d[0-3]\d").all():
        cells.date_format = "%Y%m%d"
    days = written_days(cells, found)
    remedy = f"Check `dataset.date_format`. {STRAY_REMEDY}"
    _allow_strays(cells, found, ~np.isnan(days), "should hold dates", remedy)
    return found.spread(days)


def time_values(cells: Cells, kind: str) -> tuple[Floats, bool]:
    """A column that orders the rows, and whether it holds dates."""
    if kind != "datetime" and not is_date(cells.array.type):
        if cells.date_format is None and (values := quick_numbers(cells)) is not None:
            return values, False
        found = cells.present
        numeric = found.counts[as_quantities(found).fits].sum() > found.counts.sum() / 2
        if numeric and np.isnan(written_days(cells, found)).any():
            return required_numbers(cells, "orders the rows by number", "Correct the cell."), False
    return _dates(cells), True


def long_integers(cells: Cells, largest: float) -> Distinct | None:
    """The distinct cells, if they are whole numbers with too many digits for a float."""
    is_long = largest >= 2**53 and matches(cells.present.texts, r"-?\d+").all()
    return cells.present if is_long else None


def counted_from(found: Distinct, origin: int | Decimal | None = None) -> Floats:
    """Long whole numbers, such as nanoseconds, exactly; by default from the smallest."""
    whole = [int(text) for text in found.texts.to_pylist()]
    origin = min(whole) if origin is None else origin
    return found.spread(np.array([number - origin for number in whole], float))
