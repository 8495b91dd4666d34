"""Spots columns along which the target is alike: candidates for the rows' group or time."""

import math
from typing import Literal, NamedTuple

import numpy as np

from selectreport.data.roles import TIMED_SHARE
from selectreport.stats.autocorrelation import Autocorrelation
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.dependence import standard
from selectreport.stats.margin import Margin
from selectreport.stats.pair import Pair

FEWEST_UNITS = 6
"""Fewer groups are the levels of an ordinary category."""
FEWEST_TIMES, SHORT = 12, 100
YEARS = (1600, 2200)
LEAST_CORRELATION, STANDARD_ERRORS = 0.05, 3.5


class Hint(NamedTuple):
    kind: Literal["group", "time"]
    column: str
    correlation: float


class Likeness(NamedTuple):
    """The correlation between pairs of rows, and the number of those pairs."""

    value: float
    pairs: float

    @classmethod
    def of(cls, units: Ints, series: Floats, lags: slice) -> Likeness:
        return cls.of_sums(np.bincount(units), np.bincount(units, standard(series)), lags)

    @classmethod
    def of_sums(cls, sizes: Ints, sums: np.ndarray, lags: slice) -> Likeness:
        found = Autocorrelation.of_sums(sizes, [sums], lags.stop - 1)
        pairs = float(found.pairs[lags].sum())
        return cls(
            min(float(found.rho[0, lags] @ found.pairs[lags]) / max(pairs, 1), 1.0), pairs / 2
        )

    @property
    def clear(self) -> bool:
        # A short series cannot be many standard errors from 0, so there the features must confirm.
        beyond_chance = self.value * math.sqrt(self.pairs) >= (
            STANDARD_ERRORS if self.pairs >= SHORT else 2
        )
        return self.value >= LEAST_CORRELATION and beyond_chance


SAME, NEXT = slice(0, 1), slice(1, 2)
"""Lags between two rows' values."""


def are_years(column: Column) -> bool:
    return bool(YEARS[0] <= np.nanmin(column.values) <= np.nanmax(column.values) <= YEARS[1])


def nearby(column: Column) -> slice:
    """Rows with one date or year are near in time. Rows with one number may be one subject's."""
    return slice(
        int(column.type != "datetime" and not are_years(column)),
        3 if len(column.values) >= SHORT else 2,
    )


def intraclass(units: Ints, series: Floats, *, ordered: bool) -> Likeness:
    """The intraclass correlation. For numbers, it is net of what neighbouring values share."""
    same = Likeness.of(units, series, SAME)
    if not ordered or not same.clear:
        return same
    shared = max(Likeness.of(units, series, NEXT).value, 0)
    return same._replace(value=(same.value - shared) / max(1 - shared, 0.1))


def _counts_time(margin: Margin, units: float) -> bool:
    """Dates, or evenly spaced numbers with about equal rows, as years and counters have."""
    if margin.type != "numeric":
        return margin.type == "datetime"
    return units >= 0.6 * len(margin) and evenly_spaced(margin.keys)


def evenly_spaced(values: Floats) -> bool:
    steps = np.diff(values[:2000])
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) >= 0.7)


def dependence_hints(column: Column, pair: Pair, scores: Floats) -> list[Hint]:
    """`scores` are standardised."""
    margin, n = pair.x, pair.n
    effective = n * n / max(float(np.einsum("i,i", margin.counts, margin.counts, dtype=float)), 1)
    repeats = len(margin) >= FEWEST_UNITS and FEWEST_UNITS / 2 <= effective <= 0.8 * n
    timed = (
        len(margin) >= FEWEST_TIMES
        and n >= TIMED_SHARE * len(scores)
        and _counts_time(margin, effective)
    )
    if not (repeats or timed):
        return []
    coding = pair.coding()
    y = coding.pick(scores)
    sums = np.bincount(coding.x, y if n == len(scores) else standard(y))
    hints = []
    if repeats:
        found = Likeness.of_sums(margin.counts, sums, SAME)
        # Subjects may be numbered by their outcome, so a target that is constant needs no contrast.
        if found.clear and found.value < 0.95:
            found = intraclass(coding.x, y, ordered=margin.quantity)
        hints += [Hint("group", column.name, found.value)] * found.clear
    if timed and (found := Likeness.of_sums(margin.counts, sums, nearby(column))).clear:
        hints.append(Hint("time", column.name, found.value))
    return hints
