"""Design effects for rows that share a group or follow each other in time.

Under independence of two columns, the variance of their sum of products grows by
1 + Σ (pairs of rows at lag k) × ρx(k) × ρy(k) / n, where a group is one lag of its own. Each ρ
comes from one column alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.column import Floats, Ints
from selectreport.methods.bins import commonest
from selectreport.methods.margin import Margin, Side
from selectreport.methods.moments import null_moments
from selectreport.methods.overlap import Overlap
from selectreport.methods.permutation import PValue
from selectreport.methods.tails import chi2_tail

LEVELS = 6
"""A categorical side is represented by this many of its commonest levels."""
LONG_MEMORY = 1.5
NEGLIGIBLE = 1.02
"""A smaller design effect is the noise of its own estimate, and leaves the test as it is."""
CONFIRMED = -2.0
"""The log10 p at which changes from one time to the next confirm an association."""


class Inflation(NamedTuple):
    factor: float = 1.0
    floor: float = -math.inf
    """No log10 p-value may be smaller than this."""

    def apply(self, p: PValue, overlap: Overlap) -> PValue:
        if self.factor <= 1:
            return p
        statistic, rows = (overlap.n - 1) * overlap.trace, overlap.n / self.factor
        if p.log10 > -300:
            statistic = min(statistic, float(special.chdtri(overlap.df, 10**p.log10)))
        tails = [p.log10, self.floor, chi2_tail(statistic / self.factor, overlap.df)]
        if rows > 2 * overlap.df + 10:
            tails.append(null_moments(overlap.a, overlap.b, rows).tail(overlap.trace))
        return PValue(max(tails), "approximate")


def standard(values: np.ndarray) -> Floats:
    centred = values - values.mean()
    return centred / (centred.std() or 1.0)


def _smoothest(codes: Ints, size: int, times: Ints) -> Floats:
    """The contrast of levels that changes most slowly. No single level of many may show a drift.

    It is learnt by power iteration on alternate stretches of time and given on the others alone, so
    levels that follow no pattern show none.
    """
    learn = times * 8 // (times.max() + 1) % 2 == 0
    level, time = codes[learn], times[learn]
    rows = np.maximum(np.bincount(level, minlength=size), 1)
    nearby = np.cos(time * (9 / (times.max() + 1)))
    for _ in range(6):
        scores = np.bincount(level, standard(nearby), size) / rows
        sums = np.convolve(np.bincount(time, scores[level]), np.ones(7))[3:]
        nearby = sums[time] - scores[level]
    held = scores[codes]
    return standard(np.where(learn, 0, held - held[~learn].mean()))


def series_of(margin: Margin, side: Side, codes: Ints, times: Ints | None) -> Iterator[Floats]:
    """Row-by-row scores that stand for a side."""
    if side.scores is not None:
        yield side.scores[codes]
        return
    if margin.binned:
        yield standard(codes)
    elif times is not None and len(margin) > LEVELS and np.ptp(times) >= 16:
        yield _smoothest(codes, len(margin), times - times.min())
    for level in commonest(side.counts, LEVELS)[: 1 if len(margin) == 2 else None]:
        yield standard(codes == level)


def _lagged(sums: Floats, lags: int) -> Floats:
    """Sums of products over ordered pairs of units, at each lag from 0."""
    if not lags:
        return np.array([np.square(sums).sum()])
    size = 1 << (len(sums) + lags).bit_length()
    size = size // 4 * 3 if size // 4 * 3 > len(sums) + lags else size
    products = np.fft.irfft(np.abs(np.fft.rfft(sums, size)) ** 2, size)[: lags + 1]
    products[1:] *= 2
    return products


class Memory(NamedTuple):
    """Series summed by unit (a group or a time), and their correlation at each lag."""

    sums: Floats
    rho: Floats
    pairs: Floats

    @classmethod
    def of(cls, units: Ints, series: list[Floats], lags: int) -> "Memory":
        sizes = np.bincount(units).astype(float)
        if sizes.min() == sizes.max():
            pairs = sizes[0] ** 2 * np.append(len(sizes), 2 * (len(sizes) - np.arange(1, lags + 1)))
        else:
            pairs = np.rint(_lagged(sizes, lags))
        pairs[0] -= len(units)
        sums = np.array([np.bincount(units, values) for values in series], float)
        products = np.array([_lagged(row, lags) for row in sums])
        products[:, 0] -= len(units)
        return cls(sums, np.where(pairs > 0, products / np.maximum(pairs, 1), 0), pairs)


def _excess(x: Memory, y: Memory, n: int, lags: int) -> float:
    """The design effect less 1: that of the worst pair of series, unless noise explains it."""
    rx, ry, share = x.rho[:, : lags + 1], y.rho[:, : lags + 1], x.pairs[: lags + 1] / n
    each = np.einsum("ik,jk,k->ij", rx, ry, share)
    noise = math.sqrt(
        2 / n * float(((rx**2).max(axis=0) * share + (ry**2).max(axis=0) * share).sum())
    )
    return max(0.0, float(each.mean()), float(each.max()) - 2 * noise)


def _changes_p(x: Memory, y: Memory, rows: Ints) -> float:
    """The log10 p-value for the two columns' changes from each time to the next."""
    dx, dy = (np.diff(memory.sums[:, rows > 0] / rows[rows > 0]) for memory in (x, y))
    best = 0.0
    for product in (a * b for a in dx for b in dy):
        # A change shares a row with its neighbour, so neighbouring products covary.
        variance = np.square(product).sum() + 2 * max(0.0, (product[1:] * product[:-1]).sum())
        best = max(best, float(product.sum() ** 2 / variance) if variance else 0.0)
    return chi2_tail(best, 1) + math.log10(len(dx) * len(dy))


@dataclass(frozen=True, eq=False)
class Dependence:
    """Each row's group, and its place among the distinct times."""

    group: Ints | None = None
    period: Ints | None = None

    @classmethod
    def of(cls, group: Ints | None, time: Floats | None) -> "Dependence | None":
        if group is None and time is None:
            return None
        return cls(group, None if time is None else np.unique(time, return_inverse=True)[1])

    def of_overlap(self, overlap: Overlap) -> Inflation:
        pair, coding = overlap.pair, overlap.pair.coding()
        times = None if self.period is None else coding.pick(self.period)
        xs = list(series_of(pair.x, overlap.a, coding.x, times))
        return self.between(coding.rows, xs, list(series_of(pair.y, overlap.b, coding.y, times)))

    def between(self, rows: Ints | None, xs: list[Floats], ys: list[Floats]) -> Inflation:
        """For standardised series on the given rows."""
        n, factor, floor = len(xs[0]), 1.0, -math.inf
        if self.group is not None:
            units = self.group if rows is None else self.group[rows]
            x, y = (Memory.of(units, series, 0) for series in (xs, ys))
            groups = np.count_nonzero(np.bincount(units))
            # Centring takes one group's worth of variance out of the sums.
            factor += _excess(x, y, n, 0) * groups / (groups - 1) if groups > 1 else n
        if self.period is not None:
            excess, floor = _over_time(self.period if rows is None else self.period[rows], xs, ys)
            factor += excess
        return Inflation(min(factor, n) if factor >= NEGLIGIBLE else 1.0, floor)

    def of_mean(self, values: np.ndarray) -> float:
        """The design effect of a column's own mean."""
        factor, series = 1.0, standard(values)
        for units, lags in self._structures():
            memory = Memory.of(units, [series], lags)
            factor += max(0.0, float(memory.rho[0] @ memory.pairs) / len(series))
        return factor

    def is_clear(self, values: np.ndarray) -> float | None:
        """The correlation between rows that are near each other, where it is beyond doubt."""
        for units, lags in self._structures():
            memory = Memory.of(units, [standard(values)], lags)
            for reach, least in ((2, 0.1), (None, 0.05)):
                pairs = float(memory.pairs[:reach].sum())
                rho = float(memory.rho[0, :reach] @ memory.pairs[:reach]) / max(pairs, 1)
                if rho >= least and rho * math.sqrt(pairs / 2) >= 5:
                    return min(rho, 1.0)
        return None

    def _structures(self) -> Iterator[tuple[Ints, int]]:
        if self.group is not None:
            yield self.group, 0
        if self.period is not None:
            yield self.period, math.isqrt(int(self.period.max()))


def _over_time(units: Ints, xs: list[Floats], ys: list[Floats]) -> tuple[float, float]:
    """The design effect less 1, and the floor on log10 p.

    √T lags are enough for series that forget. Two random walks do not, and get all the lags that
    they need, unless their changes from one time to the next are related too.
    """
    n, times = len(units), int(units.max()) + 1
    short = math.isqrt(times - 1)
    longest = max(short, min(times // 3, 64 * short))
    x, y = (Memory.of(units, series, longest) for series in (xs, ys))
    near = _excess(x, y, n, short)
    far = max(near, *(_excess(x, y, n, min(longest, short << k)) for k in range(1, 7)))
    if 1 + far > LONG_MEMORY * (1 + near):
        changes = _changes_p(x, y, np.bincount(units))
        if changes <= CONFIRMED:
            return near, changes
    return far, -math.inf
