"""A feature and the target, counted together once. Every test and chart starts here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from selectreport.stats.bins import quantile_bins, tail_rows
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import Margin, blocks, encode, strays, usable


class CellCounts(NamedTuple):
    """Pairs of codes, each with its number of rows; `weight` None means one row each."""

    x: Ints
    y: Ints
    weight: Ints | None = None

    def blocks(self) -> Iterator[CellCounts]:
        for part in blocks(len(self.x)):
            weight = None if self.weight is None else self.weight[part]
            yield CellCounts(self.x[part], self.y[part], weight)

    def merged(self, columns: int) -> CellCounts:
        """The occupied cells of a table that is too sparse to lay out."""
        flat, place = np.unique(self.x.astype(np.int64) * columns + self.y, return_inverse=True)
        counts: np.ndarray = np.bincount(place, self.weight)
        return CellCounts(flat // columns, flat % columns, counts)

    def table(self, rows: int, columns: int) -> Ints:
        parts = self.blocks() if rows * columns < 1 << 12 else [self]
        total = np.zeros(rows * columns, np.int64)
        for x, y, weight in parts:
            flat = np.multiply(x, columns, dtype=np.intp)
            flat += y
            total += np.bincount(flat, weight, rows * columns).astype(np.int64, copy=False)
        return total.reshape(rows, columns)


class Coding(NamedTuple):
    """The row-by-row codes behind a pair. `rows` indexes the dataset; None means all, in order."""

    rows: Ints | None
    x: Ints
    y: Ints

    def pick(self, per_row: np.ndarray) -> np.ndarray:
        return per_row if self.rows is None else per_row.take(self.rows, axis=0)

    def weighted_table(self, weight: Floats, shape: tuple[int, int]) -> np.ndarray:
        """The sum of the rows' weights in each cell. `weight` is over the whole dataset."""
        cells = np.ravel_multi_index((self.x, self.y), shape)
        return np.bincount(cells, self.pick(weight), shape[0] * shape[1]).reshape(shape)


@dataclass(frozen=True, eq=False)
class Coded:
    """A complete column as a margin and a code for each row, in file order."""

    margin: Margin
    codes: Ints

    @classmethod
    def of(cls, column: Column) -> Coded:
        margin, codes, rows = encode(column)
        if rows is not None:
            in_file_order = np.empty_like(codes)
            in_file_order[rows] = codes
            codes = in_file_order
        return cls(margin, codes)


@dataclass(frozen=True, eq=False)
class Pair:
    """`x` is the feature and `y` the target, on the rows where both have a value."""

    x: Margin
    y: Margin
    coding: Callable[[], Coding]
    source: Callable[[], CellCounts]

    @classmethod
    def of(cls, x: Margin, y: Margin, coding: Coding) -> Pair:
        return cls(x, y, lambda: coding, lambda: CellCounts(coding.x, coding.y))

    @property
    def n(self) -> int:
        return self.x.n

    @cached_property
    def table(self) -> Ints:
        return self.source().table(len(self.x), len(self.y))

    @cached_property
    def cells(self) -> CellCounts:
        """The rows, merged into a table's occupied cells where that is much shorter."""
        if 4 * len(self.x) * len(self.y) > self.n:
            return self.source()
        x, y = np.nonzero(self.table)
        return CellCounts(x, y, self.table[x, y])

    def regroup(self, x: Margin, place: Ints) -> Pair:
        """The same rows with the feature's values merged: value i becomes group `place[i]`."""
        cells, coding = self.cells, self.coding

        def recode() -> Coding:
            rows = coding()
            return rows._replace(x=place[rows.x])

        return Pair(x, self.y, recode, lambda: cells._replace(x=place.take(cells.x)))

    @cached_property
    def swapped(self) -> Pair:
        cells, coding = self.cells, self.coding

        def recode() -> Coding:
            rows = coding()
            return Coding(rows.rows, rows.y, rows.x)

        return Pair(self.y, self.x, recode, lambda: CellCounts(cells.y, cells.x, cells.weight))

    @cached_property
    def binned(self) -> Pair:
        """The target against the quantile bins of an ordered feature."""
        return self.regroup(*quantile_bins(self.x, tail_rows(self.y)))

    def with_missing(self, missingness: Pair) -> Pair:
        """These groups and one more, for the rows without a value."""
        x, size = self.x, len(self.x)
        labels = [*map(x.label, range(size)), "missing"]
        counts = np.append(x.counts, missingness.x.counts[1])
        (a, b, weight), (group, y, more) = self.cells, missingness.cells
        place, absent = np.searchsorted(missingness.y.keys, self.y.keys), group == 1

        def cells() -> CellCounts:
            sizes = [np.ones(len(c), int) if w is None else w for c, w in ((a, weight), (y, more))]
            rows = np.append(a, np.full(absent.sum(), size))
            return CellCounts(
                rows, np.append(place[b], y[absent]), np.append(sizes[0], sizes[1][absent])
            )

        def coding() -> Coding:
            rows, codes, _ = self.coding()
            every = np.full(missingness.n, size)
            every[rows] = codes
            return missingness.coding()._replace(x=every)

        margin = Margin(x.name, "categorical", np.arange(size + 1), counts, labels)
        return Pair(margin, missingness.y, coding, cells)

    def restricted(self, x_kept: np.ndarray, y_kept: np.ndarray) -> Pair:
        """The rows whose values are kept on both sides. Each mask is over a margin's values."""
        if x_kept.all() and y_kept.all():
            return self
        rows, x, y = self.coding()
        kept = np.flatnonzero(x_kept[x] & y_kept[y])
        (x_margin, x), (y_margin, y) = self.x.recount(x[kept]), self.y.recount(y[kept])
        return Pair.of(x_margin, y_margin, Coding(kept if rows is None else rows[kept], x, y))

    def without_strays(self, fewest: int) -> Pair:
        """Without a handful of rows in unordered levels of their own, which would count heavily."""
        x, y = (
            ~strays(m.counts, fewest) if m.type == "categorical" else np.ones(len(m), bool)
            for m in (self.x, self.y)
        )
        return self.restricted(x, y)


def pair_up(column: Column, target: Coded) -> tuple[Pair, Pair | None]:
    """The feature's values against the target, and, if any is missing, its presence against it."""
    present = usable(column.values)
    complete = bool(present.all())
    x, codes, rows = encode(column, None if complete else np.flatnonzero(present).astype(np.int32))
    y, y_codes = target.margin, target.codes if rows is None else target.codes.take(rows)
    if complete:
        return Pair.of(x, y, Coding(rows, codes, y_codes)), None
    y, y_codes = y.recount(y_codes)
    absent = (~present).view(np.int8)
    sides = Margin(
        column.name,
        "binary",
        np.arange(2),
        np.bincount(absent, minlength=2),
        ("present", "missing"),
    )
    presence = Pair.of(sides, target.margin, Coding(None, absent, target.codes))
    return Pair.of(x, y, Coding(rows, codes, y_codes)), presence
