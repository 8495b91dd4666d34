"""Tail areas as base-10 logarithms, accurate far past the point where a float underflows.

These call scipy.special, the code beneath scipy.stats, which is several times quicker to import.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from selectreport.stats.column import Floats

LN10 = math.log(10)
Z95 = float(special.ndtri(0.975))
UNDERFLOW = 1e-290
_STEPS = np.arange(5000.0)


def p_from(log10_p: float) -> float:
    """The p-value as a float that is never 0."""
    return max(10.0**log10_p, math.ulp(0.0))


def _series(ratios: Floats) -> float:
    """The log of 1 + r0 + r0 r1 + ..., cut where its terms stop shrinking."""
    shrinking = np.logical_and.accumulate(np.abs(ratios) < 1)
    return math.log1p(np.cumprod(ratios[shrinking]).sum())


def gamma_tail(shape: float, x: float) -> float:
    p = special.gammaincc(shape, max(x, 0.0))
    if p > UNDERFLOW:
        return math.log10(p)
    lead = (shape - 1) * math.log(x) - x - math.lgamma(shape)
    return (lead + _series((shape - 1 - _STEPS) / x)) / LN10


def chi2_tail(statistic: float, df: float) -> float:
    return gamma_tail(df / 2, statistic / 2)


def f_tail(statistic: float, df1: float, df2: float) -> float:
    p = special.fdtrc(df1, df2, statistic)
    if p > UNDERFLOW:
        return math.log10(p)
    a, b, odds = df2 / 2, df1 / 2, df2 / (df1 * statistic)
    lead = a * math.log(odds) - (a + b - 1) * math.log1p(odds) - math.log(a) - special.betaln(a, b)
    return float(lead + _series((b - 1 - _STEPS) / (a + 1 + _STEPS) * odds)) / LN10


def tail(distribution: str, observed: float, df: Sequence[float]) -> float:
    """The log10 p-value under a named distribution; `t` and `normal` are two-sided."""
    match distribution:
        case "chi2":
            return chi2_tail(observed, df[0])
        case "f":
            return f_tail(observed, df[0], df[1])
        case "t":
            return f_tail(observed**2, 1, df[0])
    return chi2_tail(observed**2, 1)


def critical(distribution: str, alpha: float, df: Sequence[float]) -> float:
    match distribution:
        case "chi2":
            return float(special.chdtri(df[0], alpha))
        case "f":
            share = max(special.betaincinv(df[1] / 2, df[0] / 2, alpha), UNDERFLOW)
            return float(df[1] * (1 - share) / (df[0] * share))
        case "t":
            return float(-special.stdtrit(df[0], alpha / 2))
    return float(-special.ndtri(alpha / 2))
