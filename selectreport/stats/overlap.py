"""The one quantity beneath every association test.

Each side of a test spans a space: one dimension for scores, one fewer than their number for groups.
The trace of the product of the two projections is r² for two sets of scores, η² for groups and
scores, and χ²/n for two sets of groups. So permutations, intervals and strength are written once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from selectreport.stats.column import Floats
from selectreport.stats.margin import Side, dot
from selectreport.stats.moments import Moments, null_moments
from selectreport.stats.pair import CellCounts, Pair


def _total(values: Floats, cells: CellCounts) -> float:
    return float(values.sum()) if cells.weight is None else dot(values, cells.weight)


def _by_group(values: Floats, cells: CellCounts, size: int) -> Floats:
    weighted = values if cells.weight is None else values * cells.weight
    return np.asarray(np.bincount(cells.x, weighted, size), dtype=float)


@dataclass(frozen=True, eq=False)
class Overlap:
    """`a` is the pair's x and `b` its y. Where only one side is groups, it is `a`."""

    pair: Pair
    a: Side
    b: Side

    @property
    def n(self) -> int:
        return self.pair.n

    @property
    def df(self) -> int:
        return self.a.df * self.b.df

    @property
    def dimensions(self) -> int:
        """The largest value that `trace` can take."""
        return min(self.a.df, self.b.df)

    @cached_property
    def null(self) -> Moments:
        """Of `trace`, over all shufflings of the target."""
        return null_moments(self.a, self.b)

    @cached_property
    def expected(self) -> Floats:
        return np.outer(self.a.counts / self.n, self.b.counts)

    @cached_property
    def means(self) -> Floats:
        """The mean score in each group."""
        assert self.b.scores is not None
        size, scores = len(self.a.counts), self.b.scores
        sums = sum(_by_group(scores.take(part.y), part, size) for part in self.pair.cells.blocks())
        return sums / self.a.counts

    @cached_property
    def squares(self) -> Floats:
        """Each group's sum of squared deviations from its own mean score."""
        assert self.b.scores is not None
        squares = np.zeros(len(self.a.counts))
        for part in self.pair.cells.blocks():
            deviation = self.b.scores.take(part.y) - self.means.take(part.x)
            squares += _by_group(deviation * deviation, part, len(squares))
        # What rounding leaves of a constant group is no variance.
        return np.where(squares > 1e-24 * self.a.counts * (1 + self.means**2), squares, 0.0)

    @cached_property
    def r(self) -> float:
        """With one degree of freedom, the correlation; two groups count as 0 and 1."""
        if self.a.scores is not None and self.b.scores is not None:
            a, b = self.a.scores, self.b.scores
            parts = self.pair.cells.blocks()
            total = sum(_total(a.take(part.x) * b.take(part.y), part) for part in parts)
            return max(-1.0, min(1.0, total / self.n))
        if self.b.scores is None:
            rising = self.pair.table[1, 1] >= self.expected[1, 1]
        else:
            rising = self.means[1] >= self.means[0]
        return self.trace**0.5 * (1 if rising else -1)

    @cached_property
    def trace(self) -> float:
        if self.a.scores is not None:
            return self.r**2
        if self.b.scores is not None:
            return min(1.0, dot(self.means**2, self.a.counts) / self.n)
        if len(self.a.counts) * len(self.b.counts) > 16 * self.n:
            x, y, weight = self.pair.cells.merged(len(self.b.counts))
            assert weight is not None
            lift = dot(weight / self.a.counts[x], weight / self.b.counts[y])
            return min(max(lift - 1, 0.0), self.dimensions)
        chi2 = float(((self.pair.table - self.expected) ** 2 / self.expected).sum())
        return min(chi2 / self.n, self.dimensions)

    @property
    def r2(self) -> float:
        """The share explained, 0 to 1: r², η² or Cramér's V²."""
        return self.trace / self.dimensions

    @property
    def perfect(self) -> bool:
        return self.r2 > 1 - 1e-14

    @cached_property
    def variance_ratio(self) -> float:
        """The delta-method variance of `r2`, as a multiple of what normal data would give."""
        if self.perfect or self.r2 < 1e-20:
            return 1.0
        if self.b.scores is None:
            table = self.pair.table
            lift = table / self.expected
            weighted = lift * table
            by_row = (weighted.sum(axis=1) / self.a.counts)[:, None]
            influence = 2 * lift - by_row - weighted.sum(axis=0) / self.b.counts
            variance = float((table * influence**2).sum()) / self.n / (4 * self.trace)
            return variance / (1 - self.r2) ** 2
        r = self.r2**0.5 if self.a.scores is None else self.r
        fitted = self.means / r if self.a.scores is None else self.a.scores
        total = 0.0
        for part in self.pair.cells.blocks():
            u, v = fitted.take(part.x), self.b.scores.take(part.y)
            influence = u * v - (r / 2) * (u * u + v * v)
            total += _total(influence * influence, part)
        return total / self.n / (1 - self.r2) ** 2


def basis(side: Side) -> tuple[np.ndarray, Floats, int]:
    """The column that each distinct value adds to, what it adds, and how many columns."""
    size = len(side.counts)
    if side.scores is None:
        return np.arange(size), np.ones(size), size
    return np.zeros(size, np.intp), side.scores, 1
