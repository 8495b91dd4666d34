"""Reads the columns with a role of their own: the filter, the target, the group and the time."""

from dataclasses import replace

import numpy as np

from selectreport import wording
from selectreport.data.arrays import extent, strings
from selectreport.data.cells import NO_VALUE, Cells
from selectreport.data.infer import (
    counted_from,
    long_integers,
    number_levels,
    read_column,
    time_values,
)
from selectreport.data.labels import match_labels, number_codes, sorted_codes
from selectreport.data.privacy import level_counts, withhold
from selectreport.errors import DataError
from selectreport.spec import LoadedSpec
from selectreport.spec.text import fold, quote
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import fewest_rows

MAX_CLASSES = 200
CENSORED = {"censored", "alive", "living", "no event"}
TIMED_SHARE = 0.95
"""The share of rows that must have a time."""
SET_ASIDE = "set aside"
CLASS_LIKE = 10
"""A target of at most this many whole numbers is taken as classes."""


def read_target(loaded: LoadedSpec, cells: Cells) -> Column:
    """The target on every row, with NaN where it has no finite value."""
    spec = loaded.spec.target
    kept = {*(spec.levels or ()), spec.positive}
    cells.missing = [*cells.missing, *(word for word in NO_VALUE.to_pylist() if word not in kept)]
    column = read_column(cells, "numeric" if spec.type == "count" else spec.type, spec.levels)
    if column.type == "numeric":
        column = _numeric_target(cells, column, inferred=spec.type == "infer")
    if column.type == "categorical" and not column.identifier:
        column = _without_stray_classes(cells, column, inferred=spec.type == "infer")
    _check_target(column)
    if spec.type == "infer" and column.type != "binary":
        whole = (
            "whole numbers" in column.reason if column.levels else not (column.values % 1 > 0).any()
        )
        column = replace(column, two_readings=whole)
    if column.type == "binary":
        return withhold(replace(column, positive=_positive(loaded, column)), kept)
    if spec.positive is not None:
        message = f"`positive` is for a binary target, and {quote(column.name)} is {column.type}"
        listed = f": {wording.series([*map(quote, column.levels)])}" if column.levels else ""
        raise loaded.error([(("target", "positive"), f"{message}{listed}. Remove it.")])
    return withhold(column, kept)


def _numeric_target(cells: Cells, column: Column, *, inferred: bool) -> Column:
    values = column.values
    values[np.isinf(values)] = np.nan
    column = replace(column, identifier=False, reason="all numbers" if inferred else "declared")
    head = values[:1000]
    if not inferred or len(np.unique(head[~np.isnan(head)])) > CLASS_LIKE:
        return column
    distinct = np.unique(values)
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) == 2:
        return replace(number_levels(cells, values, "binary", "two values"), notes=column.notes)
    if 3 <= len(distinct) <= CLASS_LIKE and not (distinct % 1).any():
        reason = f"{len(distinct)} whole numbers, taken as classes"
        return replace(number_levels(cells, values, "categorical", reason), notes=column.notes)
    return column


def _without_stray_classes(cells: Cells, column: Column, *, inferred: bool) -> Column:
    """Classes of a few rows each are set aside, as long as they hold at most 5% of the rows."""
    counts = level_counts(column)
    kept = counts >= fewest_rows(int(counts.sum()))
    # Among whole numbers, a rare value may be the end of a scale.
    on_a_scale = "whole numbers" in column.reason and kept.sum() > 2
    if kept.all() or kept.sum() < 2 or 20 * counts[~kept].sum() > counts.sum() or on_a_scale:
        return column
    codes = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    rows = np.flatnonzero(np.append(~kept, False)[codes])
    places = [cells.locate(int(row)) for row in rows[:5]] + [""] * len(rows[5:])
    note = (
        f"{column.name}: {SET_ASIDE} {wording.count(len(rows), 'row')} in classes too small to "
        f"test: {wording.series(places)}."
    )
    two = inferred and kept.sum() == 2
    return replace(
        column,
        type="binary" if two else column.type,
        reason="two values" if two else column.reason,
        values=np.append(np.where(kept, np.cumsum(kept) - 1, np.nan), np.nan)[codes],
        levels=[level for level, stays in zip(column.levels, kept, strict=True) if stays],
        notes=(*column.notes, note),
    )


def _check_target(column: Column) -> None:
    target = f"The target {quote(column.name)}"
    low, high = extent(column.values)
    if np.isnan(low):
        raise DataError(f"{target} has no values. Check `target`, `where` and `missing`.")
    if low == high:
        only = f"class, {quote(column.levels[int(low)])}" if column.levels else "value"
        raise DataError(
            f"{target} has only one {only}, so nothing can be related to it. "
            "Check `target` and `where`."
        )
    if column.type == "datetime":
        raise DataError(
            f"{target} holds dates. Predict a number made from them, such as days elapsed."
        )
    if column.identifier:
        raise DataError(
            f"{target} looks like an identifier or free text ({column.reason}). Name another "
            "column, or declare `type: categorical` if these are classes."
        )
    if len(column.levels) > MAX_CLASSES:
        raise DataError(
            f"{target} has {len(column.levels):,} classes, and the limit is {MAX_CLASSES}. Group "
            "the rare ones, or declare `type: numeric` if it is a quantity."
        )


def _positive(loaded: LoadedSpec, column: Column) -> int:
    wanted = loaded.spec.target.positive
    if wanted is not None:
        (at,) = match_labels(strings([wanted]), column.levels)
        if at < 0:
            hint = f"Its classes are {' and '.join(map(quote, column.levels))}."
            message = f"The target {quote(column.name)} has no class {quote(wanted)}. {hint}"
            raise loaded.error([(("target", "positive"), message)])
        return int(at)
    labels = [fold(label) for label in column.levels]
    if loaded.spec.target.type == "survival" and sorted(labels) == ["1", "2"]:
        return labels.index("2")  # As in R's Surv().
    if loaded.spec.target.type == "survival" and len(ends := {*labels} & CENSORED) == 1:
        return 1 - labels.index(min(ends))
    for index, label in enumerate(labels):
        if label in ("1", "true", "yes") or (label == "y" and "n" in labels):
            return index
    if loaded.spec.target.type == "survival":
        either = " or ".join(map(quote, column.levels))
        message = f"Which value of {quote(column.name)} is the event? Set `positive` to {either}."
        raise loaded.error([(("target", "type"), message)])
    return int((column.values == 1).sum() <= (column.values == 0).sum())


def read_group(cells: Cells) -> Ints:
    """Identifiers differ by case, so spellings are not merged."""
    found = number_codes(cells, cells.distinct)
    codes = sorted_codes(found)[0]
    alone = np.isnan(codes)
    codes[alone] = len(found) + np.arange(alone.sum())
    if alone.all():
        raise cells.error("is the `group`, but has no values. Name another column.")
    if alone.any():
        rows = wording.count(int(alone.sum()), "row")
        cells.note(f"each row without a value is a group of its own ({rows}).")
    return codes.astype(np.int64)


def with_times_filled(values: Floats) -> Floats:
    """A row without a time counts as the earliest, so that no fold holds it out."""
    return np.where(np.isfinite(values), values, values[np.isfinite(values)].min())


def read_time(cells: Cells, kind: str) -> tuple[Floats, bool]:
    values, is_date = time_values(cells, kind)
    if exact := long_integers(cells, float(np.fmax.reduce(np.abs(values)))):
        cells.note("times are counted from the earliest, since they have too many digits.")
        values = counted_from(exact)
    absent = ~np.isfinite(values)
    rows = wording.count(int(absent.sum()), "row")
    if absent.mean() > 1 - TIMED_SHARE:
        raise cells.error(
            f"orders the rows, but has no value in {rows}, "
            f"first in {cells.locate(int(absent.argmax()))}. Fill them in, or remove `time`."
        )
    if absent.any():
        cells.note(f"{rows} without a time counted as the earliest.")
    return with_times_filled(values), is_date
