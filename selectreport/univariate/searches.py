"""Companions that look at a feature in other ways, for the large effects that a main test misses.

A search is planned from the margins, like any test. It offers one or more views of the feature, and
each view has a fixed share of the search's weight. Only a promising view is then tested in full.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.results import ColumnType
from selectreport.stats import bands
from selectreport.stats.bins import range_labels
from selectreport.stats.column import Ints
from selectreport.stats.margin import Margin, Side, midranks
from selectreport.stats.methods import MAIN_TESTS, Method
from selectreport.stats.null_model import NullModel
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair

SEARCH_ROWS = 30
COMMON_VALUE, MOST_CLASSES, ROWS_PER_CLASS = 5, 200, 3
CLIPPED_MEANS = replace(
    MAIN_TESTS["anova"], sides=(MAIN_TESTS["anova"].sides[0], ("clipped", frozenset({"numeric"})))
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class FeatureView(NamedTuple):
    pair: Pair
    share: float = 1.0
    method: Method | None = None
    """In place of the planner's choice."""
    span: tuple[float, float] | None = None
    """The values that a band runs from and to."""


class Search(NamedTuple):
    role: str
    purpose: str
    views: Callable[[], Iterator[FeatureView]]


def _grouped(
    pair: Pair, place: Ints, labels: list[str], kind: ColumnType = "categorical", name: str = ""
) -> Pair:
    """The pair with value i of the feature in the group `place[i]`. Empty groups are left out."""
    counts = np.bincount(place, pair.x.counts).astype(np.int64)
    used = np.flatnonzero(counts)
    margin = Margin(name or pair.x.name, kind, used, counts[used], labels)
    return pair.regroup(margin, (np.cumsum(counts > 0, dtype=np.int32) - 1).take(place))


class _Ranked:
    """An ordered feature in 257 slots of its ranks, counted once for the searches that need it."""

    def __init__(self, pair: Pair, model: NullModel | None) -> None:
        self.pair, self.model = pair, model

    @cached_property
    def starts(self) -> Ints:
        return bands.slot_starts(self.pair.x)

    @cached_property
    def slots(self) -> Pair:
        sizes = np.diff(self.starts)
        used = np.flatnonzero(sizes)
        counts = np.add.reduceat(self.pair.x.counts, self.starts[used], dtype=np.int64)
        margin = Margin(self.pair.x.name, "categorical", used, counts)
        return self.pair.regroup(
            margin, np.repeat(np.arange(len(used), dtype=np.int16), sizes[used])
        )

    def curvature(self) -> Iterator[FeatureView]:
        x = self.slots.x
        away = np.abs(2 * midranks(x.counts) - x.n - 1) / x.n
        steps = np.minimum((away * 20).astype(int), 19)
        labels = [f"{z:.4f}" for z in special.ndtri((np.arange(20) + 0.5) / 20)]
        name = f"the distance of {x.name} from its median"
        yield FeatureView(_grouped(self.slots, steps, labels, "ordinal", name))

    def _sums(self, side: Side) -> np.ndarray:
        slots = self.slots
        overlap, sums = Overlap(slots, slots.x.as_groups, side), np.zeros((bands.SLOTS + 1, 1))
        if side.scores is None:
            sums = np.zeros((bands.SLOTS + 1, len(side.counts)))
            sums[slots.x.keys] = (slots.table - overlap.expected) / np.sqrt(side.counts / slots.n)
        else:
            sums[slots.x.keys, 0] = overlap.means * slots.x.counts
        return sums

    def _readings(self) -> list[tuple[np.ndarray, int, Method | None]]:
        """For each way to read the target: each slot's sums, their degrees of freedom, the test."""
        if self.model:
            coding, series = self.slots.coding(), self.model.series()
            slot = self.slots.x.keys.take(coding.x)
            sums = [
                np.bincount(slot, (own := coding.pick(row)) - own.mean(), bands.SLOTS + 1)
                for row in series
            ]
            return [(np.transpose(sums), len(series), None)]
        y = self.pair.y
        side = y.as_ranks if y.ordered else y.as_groups
        found: list[tuple[np.ndarray, int, Method | None]] = [(self._sums(side), side.df, None)]
        return found + ([(self._sums(y.as_clipped), 1, CLIPPED_MEANS)] if y.quantity else [])

    def band(self) -> Iterator[FeatureView]:
        slots = self.slots
        counts = np.bincount(slots.x.keys, slots.x.counts, bands.SLOTS + 1).astype(np.int64)
        first, last, shares = bands.windows(counts)
        sides = self._readings() if len(shares) else []
        for sums, df, method in sides:
            statistics = bands.scan(counts, sums, first, last)
            # A chi-square's tail falls by about a factor of e for every 2 that it grows.
            best = int((statistics + 2 * np.log(shares)).round(8).argmax())
            if special.chdtrc(df, statistics[best]) < shares[best] / 10:
                low, high = int(self.starts[first[best]]), int(self.starts[last[best]]) - 1
                (inside,) = range_labels(self.pair.x, [(low, high)])
                place = (slots.x.keys >= first[best]) & (slots.x.keys < last[best])
                pair = _grouped(slots, place * 1, ["anything else", inside], "binary")
                span = float(self.pair.x.keys[low]), float(self.pair.x.keys[high])
                yield FeatureView(pair, shares[best] / len(sides), method, span)


def _common_values(pair: Pair) -> Iterator[FeatureView]:
    x = pair.x
    common = np.flatnonzero(x.counts >= COMMON_VALUE)
    place = np.full(len(x), len(common))
    place[common] = np.arange(len(common))
    names = [f"{key:.0f}" for key in x.keys[common]] if x.quantity else map(x.label, common)
    yield FeatureView(_grouped(pair, place, [*names, "a rarer value"]))


def _cycles(pair: Pair) -> Iterator[FeatureView]:
    days = np.clip(pair.x.keys, -719162, 2932896)
    whole = np.floor(days).astype(np.int64)
    dates = whole.astype("M8[D]")
    months = dates.astype("M8[M]")
    parts = {
        "hour": (
            ((days - whole) * 24 + 1e-6).astype(int) % 24,
            [f"{hour}:00" for hour in range(24)],
        ),
        "weekday": ((whole + 3) % 7, list(WEEKDAYS)),
        "day of the month": ((dates - months).astype(int), [str(day) for day in range(1, 32)]),
        "month": (months.astype(int) % 12, list(MONTHS)),
    }
    for part, (place, labels) in parts.items():
        view = _grouped(pair, place, labels, name=f"the {part} of {pair.x.name}")
        yield FeatureView(view, 1 / len(parts))


def _groups(pair: Pair) -> Pair:
    return pair.binned if pair.x.ordered else pair


def _retyped(pair: Pair, kind: ColumnType) -> Pair:
    """With the target's values as levels of this type."""
    y = pair.y
    levels = [f"{key:.0f}" for key in y.keys] if y.quantity else y.levels
    keys = np.arange(len(y)) if y.quantity else y.keys
    return Pair(
        pair.x, Margin(y.name, kind, keys, y.counts, levels), pair.coding, lambda: pair.cells
    )


def _one(make: Callable[[], Pair], method: Method | None = None) -> Iterator[FeatureView]:
    yield FeatureView(make(), 1.0, method)


def _has_codes(x: Margin) -> bool:
    """Whole numbers with more common values than bins, or a category with a long tail."""
    if x.type == "categorical":
        return bool((x.counts < COMMON_VALUE).sum() >= 10 and x.counts.max() >= COMMON_VALUE)
    few = x.type == "numeric" and 5 < len(x) <= 0.8 * x.n and not (x.keys[:64] % 1).any()
    return bool(few and (x.counts >= COMMON_VALUE).sum() > 5 and not (x.keys % 1).any())


def may_be_classes(y: Margin) -> bool:
    return y.quantity and len(y) <= min(MOST_CLASSES, y.n / ROWS_PER_CLASS)


def searches(
    pair: Pair, *, ranked: bool, two_readings: bool, model: NullModel | None
) -> list[Search]:
    """`ranked` says that the main test uses the target's ranks."""
    x, y, found = pair.x, pair.y, list[Search]()

    def add(
        role: str, purpose: str, make: Callable[[], Pair], method: Method | None = None
    ) -> None:
        found.append(Search(role, purpose, partial(_one, make, method)))

    # A null model's residuals hold both readings of the target, and a count is tested on its mean.
    two_readings, plain = two_readings and not model, not model or model.target.exposure is None
    if two_readings and not y.quantity and len(y) > 2:
        add("order", "The target's whole numbers may be ordered", lambda: _retyped(pair, "ordinal"))
    if pair.n < SEARCH_ROWS:
        return found
    if x.ordered and len(pair.binned.x) > 2:
        ordered = _Ranked(pair, model)
        found.append(Search("curvature", "The effect may be U-shaped", ordered.curvature))
        if len(x) > len(pair.binned.x) and pair.n >= 8 * bands.BAND_ROWS:
            found.append(
                Search("band", "The effect may lie in a tail or a narrow band", ordered.band)
            )
    if plain and y.quantity and ranked and y.as_clipped.sd:
        add(
            "mean", "The mean may move while the ranks do not", lambda: _groups(pair), CLIPPED_MEANS
        )
    if plain and y.ordered and len(y) > 2:
        add(
            "spread", "The target's spread may change", lambda: _groups(pair).swapped.binned.swapped
        )
    if two_readings and may_be_classes(y):
        add(
            "classes",
            "The target's whole numbers may be classes",
            lambda: _retyped(pair, "categorical"),
        )
    if _has_codes(x):
        found.append(
            Search(
                "levels", "Its common values may matter one by one", partial(_common_values, pair)
            )
        )
    if x.type == "datetime":
        found.append(Search("cycle", "The effect may follow the calendar", partial(_cycles, pair)))
    return found
