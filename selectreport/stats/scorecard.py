"""The bins of a scorecard: ranges or groups of levels, then special codes and missing values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from selectreport.stats.bins import MOST_LEVELS, commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.margin import Margin, usable
from selectreport.stats.partition import best_starts
from selectreport.wording import count, date_text, series

SEARCHED_SHARES = np.array([0.01, *np.arange(1, 40) / 40, 0.99])
"""The quantiles at which the search may cut."""
SEARCHED_ROWS = 20
"""The fewest rows of a bin that the search makes, unless that is over a tenth of them."""
CHANCE_SCALE = {False: 1.6, True: 0.6}
"""In simulations, the search gave noise a chi-square of about this times √(parts - 1), by whether
it was held to one direction. No p-value rests on it."""
MERGED_LEVELS = 100
FIFTHS = np.arange(1, 5) / 5


class Slot(NamedTuple):
    label: str
    kind: Literal["value", "other", "special", "missing"] = "value"
    levels: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Binning:
    """A rule that gives any row of a column its bin."""

    slots: Sequence[Slot]
    cuts: Floats
    """Each is the lowest value of a range. Levels are cut at their positions."""
    places: Ints
    """The bin of each range, each special code, and a missing value; -1 if there is none."""
    levels: int = 0
    """How many levels it knows."""
    tried: int = 0
    """How many parts the search merged; 0 if the target had no say."""
    notes: tuple[str, ...] = ()
    monotone: bool = False
    grouped: bool = False
    """Its levels have no order, so any of them may share a bin."""

    @property
    def searched(self) -> int:
        """How many bins the search made."""
        return sum(slot.kind == "value" for slot in self.slots) if self.tried else 0

    @property
    def chance_df(self) -> float:
        """About the chi-square that an unrelated column would get from the same procedure."""
        if not self.tried:
            return len(self.slots) - 1
        df = self.tried - 1
        search = df if self.grouped else min(df, CHANCE_SCALE[self.monotone] * math.sqrt(df))
        return len(self.slots) - self.searched + search

    @property
    def log10_choices(self) -> float:
        """Bonferroni's multiplier for the search (Kass 1980), with weight 2^-k for k bins."""
        k = max(self.searched, 1)
        ways = (
            k**self.tried // math.factorial(k) if self.grouped else math.comb(self.tried - 1, k - 1)
        )
        return math.log10(max(ways, 1) * 2**k)

    def codes(self, column: Column) -> Ints:
        """-1 for a level, a code or a missing value that has no bin."""
        parts = _parts(column, self.cuts, len(self.places))
        unseen = (column.values >= self.levels) if self.levels else False
        return np.where(unseen, -1, self.places[parts])


def _parts(column: Column, cuts: Floats, size: int) -> Ints:
    parts = np.where(usable(column.values), np.searchsorted(cuts, column.values, "right"), size - 1)
    if column.special is None:
        return parts
    return np.where(column.special > 0, len(cuts) + column.special, parts)


def round_between(low: float, high: float) -> float:
    """The number of the fewest digits that is over `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    # The gap holds at most one number of these digits, so no rounder one is missed.
    first = -math.floor(math.log10(high - low)) - 1
    for digits in range(first, first + 4):
        for found in (round((low + high) / 2, digits), round(high, digits)):
            if low < found <= high:
                return found
    return high


def quantile_starts(x: Margin, shares: Floats) -> Ints:
    """Where parts start among the distinct values. A cut inside a tie goes to both of its ends."""
    if len(x) <= len(shares):
        return np.arange(len(x))
    reached, wanted = np.cumsum(x.counts, dtype=np.int64), np.round(shares * x.n)
    at = np.searchsorted(reached, wanted, "right")
    inside = np.searchsorted(reached, wanted) == at
    starts = np.unique([0, *at, *(at[inside] + 1)])
    return starts[starts < len(x)]


def cuts_at(x: Margin, starts: Sequence[int] | Ints) -> Floats:
    keys = [(float(x.keys[i - 1]), float(x.keys[i])) for i in starts[1:]]
    return np.array([round_between(a, b) if x.quantity else b for a, b in keys], float)


def _least(min_share: float, total: int) -> int:
    return max(math.ceil(min_share * total), fewest_shown(total), min(SEARCHED_ROWS, total // 10))


def class_table(codes: Ints, event: np.ndarray, weight: Floats | None, size: int) -> Floats:
    """The negatives and positives of each code."""
    cells = np.bincount(2 * codes.astype(np.intp) + event, weight, 2 * size)
    return cells.reshape(size, 2).astype(float)


def searched_cuts(
    x: Margin, table: Floats, total: int, min_share: float, direction: int
) -> tuple[Floats, int]:
    """Cut points, and how many parts they were chosen from. `table` is by distinct value."""
    parts = quantile_starts(x, SEARCHED_SHARES)
    rows, table = np.add.reduceat(x.counts, parts, dtype=np.int64), np.add.reduceat(table, parts)
    starts = best_starts(rows, table, _least(min_share, total), direction)
    return cuts_at(x, parts[starts]), len(parts)


def _range_slots(column: Column, cuts: Floats, named: np.ndarray) -> list[Slot]:
    if column.levels:
        edges = [0, *np.ceil(cuts).astype(int), len(column.levels)]
        groups = [[column.levels[i] for i in range(a, b) if named[i]] for a, b in pairwise(edges)]
        ends = [dict.fromkeys(own[:1] + own[-1:]) for own in groups]
        return [
            Slot(" to ".join(end) or "rare levels", levels=own)
            for end, own in zip(ends, groups, strict=True)
        ]
    texts = [
        date_text(cut, clock=bool(cut % 1)) if column.type == "datetime" else f"{cut:,.15g}"
        for cut in cuts.tolist()
    ]
    if not texts:
        return [Slot("any value")]
    inner = (f"{a} to under {b}" for a, b in pairwise(texts))
    return list(map(Slot, [f"under {texts[0]}", *inner, f"{texts[-1]} and over"]))


def _completed(column: Column, found: Binning, special: Sequence[str]) -> Binning:
    """With bins for the special codes and for missing values. A tiny bin joins the largest."""
    more = [*(Slot(label, "special") for label in special), Slot("missing", "missing")]
    slots = [*found.slots, *more]
    places = np.append(found.places, len(found.slots) + np.arange(len(more)))
    rows = np.bincount(places[_parts(column, found.cuts, len(places))], minlength=len(slots))
    shown, notes = rows >= fewest_shown(len(column.values)), found.notes
    renumbered = np.cumsum(shown) - 1
    renumbered = np.where(shown, renumbered, np.where(rows > 0, renumbered[rows.argmax()], -1))
    if (rows[~shown] > 0).any():
        notes += ("Rows too few for a bin of their own are counted in the largest bin.",)
    slots = [slot for slot, stays in zip(slots, shown, strict=True) if stays]
    return replace(found, slots=slots, places=renumbered[places], notes=notes)


def by_ranges(column: Column, cuts: Floats, special: Sequence[str], tried: int = 0) -> Binning:
    """A cut that would leave a range with too few rows is left out."""
    values, fewest = column.values[usable(column.values)], fewest_shown(len(column.values))
    under = np.cumsum(np.bincount(np.searchsorted(cuts, values, "right"), None, len(cuts) + 1))
    kept, last = [], 0
    for cut, rows in zip(cuts, under[:-1].tolist(), strict=True):
        if min(rows - last, len(values) - rows) >= fewest:
            kept.append(cut)
            last = rows
    notes: tuple[str, ...] = ()
    if unused := len(cuts) - len(kept):
        notes = (f"{count(unused, 'cut point')} would leave a bin too few rows, and went unused.",)
    cuts, size = np.array(kept, float), len(column.levels)
    named = np.bincount(values.astype(np.intp), minlength=size) >= fewest if size else np.empty(0)
    slots = _range_slots(column, cuts, named)
    found = Binning(slots, cuts, np.arange(len(slots)), size, tried, notes)
    return _completed(column, found, special)


def by_levels(
    column: Column, table: Floats | None, min_share: float, special: Sequence[str]
) -> Binning:
    """Each level is a bin, and small ones share one. Many levels are grouped by their rates."""
    present, size, total = usable(column.values), len(column.levels), len(column.values)
    if column.special is not None:
        present &= column.special == 0
    codes = column.values[present].astype(np.intp)
    rows = np.bincount(codes, minlength=size)
    own, tried = np.flatnonzero(rows >= fewest_shown(total)), 0
    if len(own) > MOST_LEVELS and table is not None:
        own = own[commonest(rows[own], MERGED_LEVELS)]
        own = own[np.lexsort((rows[own], (table[own, 1] / table[own].sum(axis=1)).round(12)))]
        starts = best_starts(rows[own], table[own], _least(min_share, total), 1)
        groups, tried = np.split(own, starts[1:]), len(own)
    else:
        own = own[commonest(rows[own], MOST_LEVELS)]
        small = rows[own] < min_share * total
        alone = small.sum() == 1 and rows.sum() == rows[own].sum()
        groups = list(own[~small | alone, None])
    places, slots = np.full(size, len(groups)), []
    for place, group in enumerate(groups):
        places[group] = place
        levels = [column.levels[i] for i in sorted(group)]
        slots.append(Slot(series(levels, 4), levels=levels))
    slots.append(Slot("other levels", "other"))
    found = Binning(slots, np.arange(1.0, size), places, size, tried, grouped=True)
    return _completed(column, found, special)


def weigh(tables: np.ndarray) -> tuple[Floats, Floats]:
    """The information value and each bin's weight of evidence, from negatives and positives.

    A bin without one of the classes gets 0.5 added to both counts; an empty one adds nothing.
    """
    lacking = tables.min(axis=-1, keepdims=True) == 0
    shares = (tables + 0.5 * lacking) / np.maximum(tables.sum(axis=-2, keepdims=True), 1)
    woe = np.log(shares[..., 0] / shares[..., 1]) * (tables.sum(axis=-1) > 0)
    return ((shares[..., 0] - shares[..., 1]) * woe).sum(axis=-1), woe


def gini(table: Floats, scores: Floats) -> float:
    """2 AUC - 1 of scoring each bin's negatives and positives alike."""
    order = np.sign(scores[:, None] - scores)
    return float(table[:, 1] @ order @ table[:, 0] / table.sum(axis=0, dtype=float).prod())
