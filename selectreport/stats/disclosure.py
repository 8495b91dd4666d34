"""The threshold rule of statistical disclosure control (Hundepool et al. 2012).

A small count is given as a range, and a value that few rows have is rounded. Both apply only to
what is shown: tests and decisions use the true figures.
"""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from selectreport.results import CountRange
from selectreport.stats.column import Floats, Ints

Cell = tuple[int, int]

FEWEST_SHOWN = 5
SMALL_TABLE = 100
"""A table of up to this many rows is shown in full, as a textbook's is."""


def fewest_shown(rows: int) -> int:
    """The fewest rows that a report on a table of this size may name or give a figure for."""
    return FEWEST_SHOWN if rows > SMALL_TABLE else 1


def _shuttle(table: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Each cell's bounds, narrowed by the row and column totals (Buzzigoli and Giusti 1999)."""
    while True:
        width = (high - low).sum()
        for axis in (0, 1):
            spare, lacking = (gap.sum(axis, keepdims=True) for gap in (table - low, high - table))
            low, high = np.maximum(low, high - lacking), np.minimum(high, low + spare)
        if (high - low).sum() == width:
            return low, high


def _bounds(table: Ints, hidden: np.ndarray, fewest: int) -> tuple[Ints, Ints]:
    """What a reader can tell of each cell. One that the totals leave vague is rounded to ten."""
    small, band = table < fewest, 2 * fewest
    low = np.where(hidden, np.where(small, 1, fewest), table)
    high = np.where(hidden, np.where(small, fewest - 1, table.sum()), table)
    low, high = _shuttle(table, low, high)
    if not (vague := high - low >= band).any():
        return low, high
    start = table - (table - fewest) % band
    low, high = (
        np.maximum(low, start * vague),
        np.where(vague, np.minimum(high, start + band - 1), high),
    )
    return _shuttle(table, low, high)


def count_ranges(
    table: Ints, fewest: int, hidden: Iterable[Cell] = ()
) -> Mapping[Cell, CountRange]:
    """A range for each small cell, each `hidden` one, and enough others to stop subtraction."""
    cells = table.astype(np.int64).tobytes()
    return _count_ranges(cells, table.shape, fewest, tuple(hidden))


@lru_cache(maxsize=16)  # A feature's chart and its table of counts have the same cells.
def _count_ranges(
    cells: bytes, shape: tuple[int, int], fewest: int, given: tuple[Cell, ...]
) -> Mapping[Cell, CountRange]:
    """The further cells are the largest of their row or column, where a range loses the least."""
    table = np.frombuffer(cells, np.int64).reshape(shape)
    small = (table > 0) & (table < fewest)
    hidden, bounds = small.copy(), None
    for cell in given:
        hidden[cell] = True
    if not hidden.any():
        return {}
    while True:
        # A cell is known if it is the only hidden one of its row or column, or if sums pin it down.
        lines = [np.equal(hidden.sum(1, keepdims=True), 1)]
        if len(lone := np.flatnonzero(hidden.sum(0) == 1)):
            lines.append(np.arange(table.shape[1]) == lone[table.sum(0)[lone].argmin()])
        elif not lines[0].any():
            pinned = small & np.equal(*(bounds := _bounds(table, hidden, fewest)))
            lines += [pinned.any(0), pinned.any(1, keepdims=True)]
        free = ~hidden & (table > 0)
        choice = next((cells for line in lines if (cells := line & free).any()), None)
        if choice is None:
            break
        hidden.flat[np.where(choice, table, -1).argmax()] = True
        bounds = None
    low, high = bounds or _bounds(table, hidden, fewest)
    low[table < fewest], high[table < fewest] = 1, fewest - 1
    return {
        (i, j): CountRange(least=low[i, j], most=high[i, j])
        for i, j in np.argwhere(hidden).tolist()
    }


def masking_weights(codes: Ints, event: Floats, ranges: dict[int, CountRange]) -> Floats:
    """Row weights under which each group with a range has the middle of that range as events."""
    weights = np.ones(len(codes))
    for code, found in ranges.items():
        inside = codes == code
        for value, rows in ((1, found.middle), (0, inside.sum() - found.middle)):
            own = inside & (event == value)
            weights[own] = rows / max(own.sum(), 1)
    return weights


def _reach(counts: Ints, rows: int) -> int:
    """The position of the value that the `rows`-th row has, or else of the last value."""
    for index, count in enumerate(counts[:rows].tolist()):
        if (rows := rows - count) <= 0:
            return index
    return len(counts) - 1


def blurred(value: float, values: Floats, counts: Ints, fewest: int) -> float:
    """A value to show for a column with these sorted values, such as an edge or a quartile.

    One that enough rows have is exact. Any other is top-coded to the `fewest`-th from its end, and
    rounded as far as it stays between the third row below it and the third above.
    """
    if fewest == 1:
        return value
    if len(values) < 2 * fewest or not values[fewest - 1] <= value <= values[-fewest]:
        first, last = _reach(counts, fewest), len(values) - 1 - _reach(counts[::-1], fewest)
        value = min(max(value, values[first]), values[last])
    value = float(value)
    start, end = int(values.searchsorted(value)), int(values.searchsorted(value, "right"))
    if counts[start : min(end, start + fewest)].sum() >= fewest:
        return value
    side = (fewest + 1) // 2
    low = values[start - 1 - _reach(counts[start - 1 :: -1], side)] if start else -math.inf
    high = values[end + _reach(counts[end:], side)] if end < len(values) else math.inf
    if low < 0 < high or not value:
        return 0.0
    low, high, coarsest = float(low), float(high), -math.floor(math.log10(abs(value)))
    rounded = (round(value, digits) for digits in range(coarsest, coarsest + 17))
    return next((found for found in rounded if low < found < high), value)
