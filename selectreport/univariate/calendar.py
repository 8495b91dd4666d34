"""Design effects for features that the calendar fixes, such as a year, a weekday or a rota.

The target's own trend and seasons make it look autocorrelated, but they are the very effect that
such a feature describes. So its design effect comes from what they leave of the target.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from selectreport.stats.autocorrelation import Autocorrelation, over_time
from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import Dependence, standard
from selectreport.univariate.changes import MOST_LAGS, TIMES_PER_LAG

YEAR = 365.25
CYCLES = (4, 7, 12, 24, 52, 365)
"""Lengths of a calendar cycle, where time is a plain counter."""
SEASON_TIMES, MANY_CYCLES, FEWEST_TIMES = 100, 8, 10
SEARCHED_STEPS, REPEATING, PEAKS = 20_000, 0.8, 4
"""A feature's own cycle is sought on this many steps of time, among its first few autocorrelation
peaks of at least this height."""
UNIT_ROOT, UNIT_ROOT_SEASONAL = -3.41, -5.0
"""Dickey and Fuller's 5% limit with a trend, and about that with two harmonics as well (Enders and
Lee 2012)."""

Cycle = tuple[Ints, Ints, Ints]
"""Each time's place in a cycle, and the pairs of times that are one cycle apart."""


def _means(units: Ints, series: Floats) -> Floats:
    return np.bincount(units, series) / np.maximum(np.bincount(units), 1)


def _residuals(series: Floats, terms: Floats) -> Floats:
    return series - np.linalg.lstsq(terms @ terms.T, terms @ series, rcond=1e-10)[0] @ terms


def dickey_fuller(series: Floats, lags: int) -> tuple[float, float]:
    """The augmented test's t for a series with mean 0, and the long-run variance of its fit."""
    steps = np.diff(series)
    terms = np.array([series[lags:-1], *(steps[lags - k : -k] for k in range(1, lags + 1))])
    inverse = np.linalg.pinv(terms @ terms.T, hermitian=True)
    slopes = inverse @ terms @ steps[lags:]
    variance = np.square(steps[lags:] - slopes @ terms).sum() / (terms.shape[1] - len(terms))
    error = max(variance * inverse[0, 0], 1e-300) ** 0.5
    return float(slopes[0] / error), float(variance / max(slopes[0] ** 2, 1e-300))


def _counts(values: Floats, key: np.ndarray) -> bool:
    """Whether the values take one even step whenever the key changes, and none otherwise."""
    steps, moves = np.diff(values), np.diff(key) != 0
    if steps[~moves].any() or not (steps := steps[moves]).any():
        return False
    return any(
        np.allclose(rates, rates.mean(), rtol=0.05, atol=0)
        for rates in (steps, steps / np.diff(key)[moves])
    )


@dataclass(frozen=True, eq=False)
class Calendar:
    period: Ints
    """Each row's place among the distinct times."""
    time: Floats
    dates: bool
    target: Floats
    """Its standardised series."""

    @cached_property
    def _moments(self) -> Floats:
        return np.unique(self.time)

    @cached_property
    def _months(self) -> Ints:
        return np.floor(self._moments).astype("M8[D]").astype("M8[M]").astype(int)

    @cached_property
    def _steps(self) -> Ints:
        """Each time's number of usual steps from the first, which leaves room for gaps."""
        gaps = np.diff(self._moments)
        return np.append(0, np.rint(np.minimum(gaps / np.median(gaps), 2**31)).astype(int).cumsum())

    def _cycle(self, key: Ints, positions: np.ndarray, length: float) -> Iterator[Cycle]:
        order = np.argsort(key, kind="stable")
        paired = (np.diff(key[order]) == 0) & (np.diff(positions[order]) > length / 2)
        if paired.sum() >= min(SEASON_TIMES, len(key) / 2):
            yield key, order[:-1][paired], order[1:][paired]

    @cached_property
    def _cycles(self) -> list[Cycle]:
        moments = self._moments
        if self.dates:
            day = np.floor(moments).astype(int) - self._months.astype("M8[M]").astype("M8[D]").view(
                int
            )
            hours = np.rint(moments * 24).astype(int)
            keys = {1: hours % 24, 7: hours % 168, YEAR: self._months % 12 * 31 + day}
        else:
            keys = {length: np.rint(moments).astype(np.int64) % length for length in CYCLES}
        return [c for length, key in keys.items() for c in self._cycle(key, moments, length)]

    def _own_cycles(self, values: Floats) -> Iterator[Cycle]:
        """Those that the feature's autocorrelation suggests, if they are seen many times."""
        steps = self._steps[: self._steps.searchsorted(SEARCHED_STEPS)]
        longest = int(steps[-1] + 1) // MANY_CYCLES
        rho = Autocorrelation.of(steps, [standard(values[: len(steps)])], longest + 1).rho[0]
        lags = np.arange(2, longest + 1)
        peaks = (rho[lags] > np.maximum(rho[lags - 1], REPEATING)) & (rho[lags] >= rho[lags + 1])
        for length in lags[peaks][:PEAKS].tolist():
            yield from self._cycle(self._steps % length, self._steps, length)

    def _cycle_of(self, values: Floats) -> Ints | None:
        """The cycle in which the values repeat far more closely than from one time to the next."""
        near, step = 0.02 * np.ptp(values), np.abs(np.diff(values)).mean()
        for key, earlier, later in chain(self._cycles, self._own_cycles(values)):
            gaps = np.abs(values[later] - values[earlier])
            if np.ptp(values[later]) and np.mean(gaps <= near) >= 0.98 and gaps.mean() < step / 2:
                return key
        return None

    def _counts_time(self, values: Floats) -> bool:
        units = [self._months, self._months // 12] if self.dates else [np.floor(self._moments)]
        return any(_counts(values, key) for key in (self._moments, *units))

    @cached_property
    def _beyond_seasons(self) -> float:
        """The design effect of what a trend and yearly seasons leave of the target and its spread.

        It is infinite if that may be a random walk, whose trend and seasons would be chance.
        """
        moments, limit = self._moments, UNIT_ROOT
        terms = [np.ones(len(moments)), standard(moments)]
        if self.dates and np.ptp(moments) >= 0.9 * YEAR and np.diff(moments).min() < YEAR / 2:
            angle, limit = 2 * np.pi * moments / YEAR, UNIT_ROOT_SEASONAL
            terms += [wave(k * angle) for k in (1, 2) for wave in (np.sin, np.cos)]
        by_row, effects = np.array(terms)[:, self.period], [1.0]
        lags = min(len(moments) // TIMES_PER_LAG, MOST_LAGS)
        for series in self.target:
            left = _residuals(series, by_row)
            if left.var() < 1e-9:
                continue
            t, long_run = dickey_fuller(_means(self.period, left), lags)
            if t > limit:
                return math.inf
            effects.append(long_run * len(left) / len(moments) / left.var())
            effects += map(Dependence(None, self.period).of_mean, (left, np.abs(left)))
        return max(effects)

    def design_effect(self, values: Floats) -> float:
        """The most that time can cost this feature. It is infinite unless the calendar fixes it."""
        at = np.empty(len(self._moments))
        at[self.period] = values
        if len(at) < FEWEST_TIMES or not ((at[self.period] == values) & np.isfinite(values)).all():
            return math.inf
        if not len(self.target):
            return math.inf
        if (key := self._cycle_of(at)) is None:
            return self._beyond_seasons if self._counts_time(at) else math.inf
        if len(key) < MANY_CYCLES * len(np.unique(key)):
            return self._beyond_seasons
        # A cycle that is seen many times can be told from a wandering target too.
        place = key[self.period]
        left = [standard(series - _means(place, series)[place]) for series in self.target]
        x, batch = standard(values), self.period * MANY_CYCLES // len(key)
        # Taking out the cycle's means also hides a target that swings at its pace for a while.
        batches = (np.bincount(batch, x * y).var(ddof=1) * MANY_CYCLES / len(x) for y in left)
        return max(1 + over_time(self.period, [x], left), *batches)
