"""Gives a column its type: the declared one, or the one that its cells show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from selectreport import wording
from selectreport.data import labels
from selectreport.data.arrays import Bools, as_text, encode, is_date, matches, strings
from selectreport.data.cells import NO_NUMBER, NO_VALUE, Cells, Distinct
from selectreport.data.dates import stored_days, written_days
from selectreport.data.numbers import are_numbers, note_codes, quick_numbers, written_numbers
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
        return _with_levels(cells, implied if kind == "infer" else kind, levels)
    if pa.types.is_dictionary(stored) and stored.ordered and kind in ("infer", "ordinal", "binary"):
        return _ordered_dtype(cells, kind)
    if kind == "numeric":
        values = _numbers(cells, "is declared numeric", STRAY_REMEDY)
        if len(values):
            note_codes(cells, values, np.fmin.reduce(values), np.fmax.reduce(values))
        return Column(cells.name, "numeric", values)
    if kind == "datetime":
        return Column(cells.name, "datetime", _dates(cells))
    if kind == "ordinal":
        remedy = "List its `levels` in order, lowest first."
        values = _numbers(cells, "is ordinal without `levels`, so it needs numbers", remedy)
        return number_levels(cells, values, "ordinal", "declared")
    if kind in ("binary", "categorical"):
        return _declared_labels(cells, kind)
    if cells.categorical:
        return _from_text(cells, labels.number_codes(cells, cells.distinct), "a categorical dtype")
    return _inferred(cells)


def _inferred(cells: Cells) -> Column:
    if is_date(cells.array.type):
        return _from_dates(cells, _dates(cells))
    if (values := quick_numbers(cells)) is not None:
        return _from_numbers(cells, values)
    found = cells.distinct
    absent = found.among(NO_NUMBER)
    numeric = are_numbers(found.texts)
    if (numeric | absent).all():
        return _from_numbers(cells, written_numbers(cells, cells.drop(found, absent)))
    present = found.without(absent)
    if present.among(TRUTH_VALUES).all():
        return _from_text(cells, cells.drop(found, absent), "text")
    days = written_days(cells, present)
    if not np.isnan(days).any():
        cells.drop(found, absent)
        return _from_dates(cells, present.spread(days))
    few = len(present) <= max(2, min(FEW_LABELS, present.counts.sum() / 2))
    reading = as_numbers(present) if few or are_serials(present) else as_quantities(present)
    notes, column = [*cells.notes], None
    if not reading.fits.all():
        column = _from_text(cells, found, "text")
        if column.type == "binary":
            return column
    for fits, noun in ((reading.fits, "numbers"), (~np.isnan(days), "dates")):
        if _mostly(cells, present, fits, noun):
            cells.notes[:] = notes
            cells.drop(found, absent)
            _allow_strays(cells, present, fits, f"holds {noun}", STRAY_REMEDY)
            if noun == "dates":
                return _from_dates(cells, present.spread(days))
            return _from_numbers(cells, quantity_values(cells, present, reading))
    assert column is not None
    return column


def _mostly(cells: Cells, found: Distinct, fits: Bools, noun: str) -> bool:
    """Whether so many cells fit that the others are mistakes."""
    good, total = int(found.counts[fits].sum()), int(found.counts.sum())
    # In a short column, one odd cell is already more than 5%.
    if good >= MOSTLY * total or (total - good == 1 and fits.sum() >= 3):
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
    if not len(values):
        return Column(cells.name, "numeric", values)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not np.isfinite(low) or not np.isfinite(high):
        return Column(cells.name, "numeric", values, reason="all numbers")
    if max(-low, high) >= 2**53 and not pa.types.is_floating(cells.array.type):
        found = cells.distinct.without(cells.distinct.among(NO_NUMBER))
        if matches(found.texts, r"-?\d+").all():
            return _from_text(cells, found, "whole numbers too long to be measurements")
    if low < high and _only(values[:64], low, high) and _only(values, low, high):
        return number_levels(cells, values, "binary", "two values")
    if _counts_rows(values, low, high):
        reason = "distinct whole numbers that nearly fill their range"
        return Column(cells.name, "numeric", values, reason=reason, identifier=True)
    note_codes(cells, values, low, high)
    return Column(cells.name, "numeric", values, reason="all numbers")


def _only(values: Floats, low: float, high: float) -> bool:
    return not ((values > low) & (values < high)).any()


def _counts_rows(values: Floats, low: float, high: float) -> bool:
    if (
        low % 1
        or high % 1
        or not IDENTIFIER_ROWS - 1 <= float(high) - float(low) <= 2 * len(values)
    ):
        return False
    span = int(high - low) + 1
    rows = len(values) - int(np.isnan(values).sum())
    # A training split keeps only some of the row numbers. Among 100 values, none repeating is
    # evidence enough.
    if not IDENTIFIER_ROWS <= rows <= span or rows < span * (0.9 if rows < 100 else 0.6):
        return False
    present = values[~np.isnan(values)] - low
    if (present != np.floor(present)).any():
        return False
    seen = np.zeros(span, bool)
    seen[present.astype(np.intp)] = True
    return int(seen.sum()) == rows


def number_levels(cells: Cells, values: Floats, kind: ColumnType, reason: str) -> Column:
    """Make each distinct number a level, in place."""
    if kind == "binary":
        distinct = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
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
    low, high = np.fmin.reduce(days, initial=np.nan), np.fmax.reduce(days, initial=np.nan)
    if low < high and _only(days, low, high):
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
        raise cells.error(
            f"is declared binary, but beside {' and '.join(map(quote, found.listed(~rare)))}, "
            f"{cells.example(found, rare)}. {CELL_REMEDY}"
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
    texts = [levels[index] for index in used]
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


def _numbers(cells: Cells, claim: str, remedy: str) -> Floats:
    if is_date(cells.array.type):
        return _dates(cells)
    if (values := quick_numbers(cells)) is not None:
        return values
    found = cells.drop(cells.distinct, cells.distinct.among(NO_NUMBER))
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
    found = cells.drop(cells.distinct, cells.distinct.among(NO_NUMBER))
    if not cells.date_format and matches(found.texts, r"(?:19|20)\d\d[01]\d[0-3]\d").all():
        cells.date_format = "%Y%m%d"
    days = written_days(cells, found)
    remedy = f"Check `dataset.date_format`. {STRAY_REMEDY}"
    _allow_strays(cells, found, ~np.isnan(days), "should hold dates", remedy)
    return found.spread(days)


def time_values(cells: Cells, kind: str, *, shift: bool = True) -> tuple[Floats, bool]:
    """A column that orders the rows, and whether it holds dates."""
    if kind != "datetime" and not is_date(cells.array.type):
        if cells.date_format is None and (values := quick_numbers(cells)) is not None:
            return _from_earliest(cells, values) if shift else values, False
        found = cells.distinct.without(cells.distinct.among(NO_NUMBER))
        numeric = found.counts[as_quantities(found).fits].sum() > found.counts.sum() / 2
        if numeric and np.isnan(written_days(cells, found)).any():
            return _numbers(cells, "orders the rows by number", "Correct the cell."), False
    return _dates(cells), True


def long_times(cells: Cells, values: Floats) -> tuple[Distinct, list[int]] | None:
    """The distinct cells and their exact values, if they are whole numbers too long for a float."""
    if np.fmax.reduce(np.abs(values), initial=0) < 2**53:
        return None
    found = cells.distinct.without(cells.distinct.among(NO_NUMBER))
    if not matches(found.texts, r"-?\d+").all():
        return None
    return found, [int(text) for text in found.texts.to_pylist()]


def _from_earliest(cells: Cells, values: Floats) -> Floats:
    """Whole numbers too long for a float, such as nanoseconds, are counted from the earliest."""
    if (exact := long_times(cells, values)) is None:
        return values
    found, whole = exact
    earliest = min(whole)
    cells.note("times are counted from the earliest, since they have too many digits.")
    return found.spread(np.array([time - earliest for time in whole], float))
