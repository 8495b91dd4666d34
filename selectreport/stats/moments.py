"""The exact mean, variance and skewness of an overlap's trace over all shufflings of the target.

The formulas are those of Kazi-Aoual, Hitier, Sabatier and Lebreton (1995), for two projections.
They need only the margins, so the planner can use them to see where a large-sample test fails.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.stats.column import Floats
from selectreport.stats.margin import Side
from selectreport.stats.tails import gamma_tail

THIRD_MOMENT_ROWS = 6
CHECKED_LEVEL = 0.001
"""Distributions are checked at this level, where a correction over many features operates."""


class _Sums(NamedTuple):
    """Of a projection A: tr A, Σaᵢᵢ², Σaᵢᵢ³, Σaᵢⱼ³ and Σaᵢᵢaᵢⱼaⱼⱼ."""

    d: float
    s2: float
    s3: float
    u: float
    b: float


def _sums(side: Side, n: float) -> _Sums:
    if side.scores is not None:
        third, fourth, sixth = side.powers
        return _Sums(1, fourth / n, sixth / n**2, third**2 / n, third**2 / n)
    size = side.counts * (n / side.n)
    leverage = 1 / size - 1 / n
    squares = size * leverage * leverage
    cubes = squares * leverage
    s2 = float(squares.sum())
    u = float((size * cubes).sum() - (n * n - (size * size).sum()) / n**3)
    return _Sums(side.df, s2, float(cubes.sum()), u, s2 - side.df**2 / n)


def _mixed_terms(n: float, x: _Sums, y: _Sums) -> float:
    """The terms of the third moment that appear once for each order of the two sides."""
    d, dd, ddd, ds = x.d, x.d**2, x.d**3, x.d * x.s2
    nn, nnn = n * n, n**3
    with_s2 = (
        24 * ddd
        + 6 * dd * (2 * nn - 10 * n + 24)
        + 8 * d * (3 * nn - 15 * n + 24)
        + y.d * (ddd * (3 * nn - 15 * n + 6) + 6 * dd * (nn - 5 * n + 6) + 48 * d)
    )
    with_s3 = (
        2 * (n - 2) * (ddd + 6 * dd + 8 * d)
        - 2 * (nn - n + 4) * (2 * x.u + 3 * x.b)
        - 3 * (n - 1) * (n + 4) * (ds + 4 * x.s2)
    )
    with_u = (
        24 * (nnn - 3 * nn - 2 * n + 8) * x.s2
        + 12 * (nn - n + 4) * ds
        - 16 * ddd
        - 6 * dd * (2 * nn - 10 * n + 16)
        - 8 * d * (3 * nn - 15 * n + 16)
    )
    with_b = (
        24 * (nn - n - 4) * x.u
        + 24 * (nnn - 2 * nn - 3 * n + 12) * x.s2
        + 6 * (2 * nnn - 7 * nn - 3 * n + 12) * ds
        - ddd * (6 * nn - 30 * n + 24)
        - 6 * dd * (4 * nn - 20 * n + 24)
        - 8 * d * (3 * nn - 15 * n + 24)
    )
    return (
        y.s2 * (12 * (nnn - 2 * nn + 9 * n - 12) * ds - (n - 2) * with_s2)
        + y.s3 * n * (n - 1) * with_s3
        + y.u * with_u
        + y.b * with_b
    )


def _third_moment(n: float, x: _Sums, y: _Sums) -> float:
    d, e = x.d, y.d
    cubic = n**3 - 9 * n * n
    total = (
        n * n * (n + 1) * (n * n + 15 * n - 4) * x.s3 * y.s3
        + 4 * (n**4 - 8 * n**3 + 19 * n * n - 4 * n - 16) * x.u * y.u
        + 6 * (n**4 - 8 * n**3 + 21 * n * n - 6 * n - 24) * x.b * y.b
        + 12 * (n**4 - n**3 - 8 * n * n + 36 * n - 48) * x.s2 * y.s2
        + 3 * (n**4 - 4 * n**3 - 2 * n * n + 9 * n - 12) * d * e * x.s2 * y.s2
        + d**3 * ((cubic + 23 * n - 14) * e**3 + 6 * (n - 4) * e * e + 8 * e)
        + 6 * d * d * ((n - 4) * e**3 + (cubic + 24 * n - 14) * e * e + 4 * (n - 3) * e)
        + 8 * d * (e**3 + 3 * (n - 3) * e * e + (cubic + 26 * n - 22) * e)
        + _mixed_terms(n, x, y)
        + _mixed_terms(n, y, x)
    )
    return total / math.prod(n - k for k in range(6))


class Moments(NamedTuple):
    mean: float
    variance: float
    skewness: float

    def _gamma(self, trace: float | Floats) -> tuple[float, float | Floats]:
        shape = 4 / max(self.skewness, 0.01) ** 2
        return shape, shape + (trace - self.mean) * math.sqrt(shape / self.variance)

    def tail(self, trace: float) -> float:
        """The log10 tail area of the gamma distribution with these three moments."""
        if self.variance <= 0:
            return 0.0
        shape, x = self._gamma(trace)
        return gamma_tail(shape, float(x))

    def tails(self, traces: Floats) -> Floats:
        """`tail` for many values, without its care for areas too small for a float."""
        if self.variance <= 0:
            return np.zeros(len(traces))
        shape, x = self._gamma(traces)
        return np.log10(np.maximum(special.gammaincc(shape, np.maximum(x, 0)), 1e-300))


def null_moments(a: Side, b: Side, rows: float | None = None) -> Moments:
    """`rows` rescales the margins to another sample size."""
    n = float(rows or a.n)
    if n < THIRD_MOMENT_ROWS:
        return Moments(0.0, 0.0, 0.0)
    x, y = _sums(a, n), _sums(b, n)
    mean = x.d * y.d / (n - 1)
    normal = 2 * x.d * (n - 1 - x.d) * y.d * (n - 1 - y.d) / ((n - 1) ** 2 * (n + 1) * (n - 2))
    excess = [n * (n + 1) * s.s2 - (n - 1) * s.d * (s.d + 2) for s in (x, y)]
    variance = normal + excess[0] * excess[1] / ((n + 1) * n * (n - 1) * (n - 2) * (n - 3))
    if variance <= 1e-14 * mean**2:
        return Moments(mean, 0.0, 0.0)
    third = _third_moment(n, x, y) - 3 * mean * variance - mean**3
    return Moments(mean, variance, third / variance**1.5)


def false_alarms(actual: Moments, n: int, df: int, distribution: str) -> float:
    """How often a test would reject unrelated columns, as a multiple of the promised rate."""
    if distribution == "chi2":
        return 10 ** actual.tail(special.chdtri(df, CHECKED_LEVEL) / n) / CHECKED_LEVEL
    # Under F and t the trace has a beta distribution. Both tails come from the same kind of curve,
    # so the curve's own error cancels.
    p, q = df / 2, max(n - 1 - df, 1) / 2
    limit = float(special.betainccinv(p, q, CHECKED_LEVEL))
    variance = p * q / ((p + q) ** 2 * (p + q + 1))
    skewness = 2 * (q - p) * math.sqrt(p + q + 1) / ((p + q + 2) * math.sqrt(p * q))
    promised = Moments(p / (p + q), variance, skewness)
    return 10 ** min(actual.tail(limit) - promised.tail(limit), 3)
