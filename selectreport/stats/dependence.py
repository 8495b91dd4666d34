"""Design effects for rows that share a group or follow each other in time.

Under independence of two columns, the variance of their sum of products grows by
1 + Σ (pairs of rows at lag k) × ρx(k) × ρy(k) / n, where a group is one lag of its own. Each ρ
comes from one column alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.stats.autocorrelation import (
    Autocorrelation,
    bears_halving,
    over_time,
    within_groups,
)
from selectreport.stats.bins import commonest
from selectreport.stats.column import Floats, Ints
from selectreport.stats.margin import Margin, Side, dot
from selectreport.stats.moments import null_moments
from selectreport.stats.overlap import Overlap
from selectreport.stats.permutation import PValue
from selectreport.stats.tails import chi2_tail, f_tail

LEVELS = 6
"""A categorical side is represented by this many of its commonest levels."""
NEGLIGIBLE = 1.02
"""A smaller design effect cannot be told from 1, so it is ignored."""


class Inflation(NamedTuple):
    factor: float = 1.0
    df: float = math.inf
    """Finite where the factor rests on the spread among a number of groups."""

    def apply(self, p: PValue, overlap: Overlap) -> PValue:
        if self.factor <= 1:
            return p
        statistic, rows = (overlap.n - 1) * overlap.trace, overlap.n / self.factor
        if p.log10 > -300:
            statistic = min(statistic, float(special.chdtri(overlap.df, 10**p.log10)))
        tails = [p.log10, chi2_tail(statistic / self.factor, overlap.df)]
        if rows > 2 * overlap.df + 10:
            tails.append(null_moments(overlap.a, overlap.b, rows).tail(overlap.trace))
        if math.isfinite(self.df):
            ratio = statistic / max(1 - overlap.r2, 1e-12) / self.factor / overlap.df
            tails.append(f_tail(ratio, overlap.df, self.df))
        return PValue(max(tails), "approximate")


def standard(values: np.ndarray) -> Floats:
    centred: Floats = np.subtract(values, values.mean(), dtype=float)
    centred /= math.sqrt(dot(centred, centred) / len(centred)) or 1.0
    return centred


def _smoothest(codes: Ints, size: int, times: Ints) -> Floats:
    """The contrast of levels that changes most slowly, for a drift that no single level shows.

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
        yield side.scores.take(codes)
        return
    if margin.binned:
        yield standard(codes)
    elif times is not None and len(margin) > LEVELS and np.ptp(times) >= 16:
        yield _smoothest(codes, len(margin), times - times.min())
    for level in commonest(side.counts, LEVELS)[: 1 if len(margin) == 2 else None]:
        share = side.counts[level] / side.n
        yield (codes == level) * (scale := (share * (1 - share) or 1.0) ** -0.5) - share * scale


@dataclass(frozen=True, eq=False)
class Dependence:
    """Each row's group, and its place among the distinct times."""

    group: Ints | None = None
    period: Ints | None = None
    most_over_time: float = math.inf
    """A limit on the design effect of time, for a feature that the calendar fixes."""
    halving: bool = False
    """Long lags may be measured on sums of neighbouring times."""

    @classmethod
    def of(cls, group: Ints | None, time: Floats | None) -> Dependence | None:
        if group is None and time is None:
            return None
        return cls(group, None if time is None else np.unique(time, return_inverse=True)[1])

    def for_target(self, series: Floats) -> Dependence:
        halving = self.period is not None and bears_halving(self.period, [*map(standard, series)])
        return replace(self, halving=halving)

    def of_overlap(self, overlap: Overlap) -> Inflation:
        pair, coding = overlap.pair, overlap.pair.coding()
        times = None if self.period is None else coding.pick(self.period)
        xs = list(series_of(pair.x, overlap.a, coding.x, times))
        return self.between(coding.rows, xs, list(series_of(pair.y, overlap.b, coding.y, times)))

    def between(self, rows: Ints | None, xs: list[Floats], ys: list[Floats]) -> Inflation:
        """For standardised series on the given rows."""
        n, factor, df = len(xs[0]), 1.0, math.inf
        group, period = (
            units if units is None or rows is None else units.take(rows)
            for units in (self.group, self.period)
        )
        if group is not None:
            excess, df = within_groups(group, period, xs, ys)
            factor += excess
        if period is not None:
            factor += min(over_time(period, xs, ys, self.halving), self.most_over_time - 1)
        return Inflation(min(factor, n) if factor >= NEGLIGIBLE else 1.0, df)

    def of_mean(self, values: np.ndarray) -> float:
        """The design effect of a column's own mean."""
        series, found = [standard(values)], []
        if self.group is not None:
            found.append(Autocorrelation.of(self.group, series, 0))
        if self.period is not None:
            found.append(
                Autocorrelation.of(self.period, series, math.isqrt(int(self.period.max())))
            )
        return 1 + sum(max(0.0, float(each.rho[0] @ each.pairs) / len(values)) for each in found)
