"""The population stability index (PSI), and how large sampling alone makes it."""

import math
from collections.abc import Sequence
from statistics import NormalDist

SHIFTED = 0.25
"""The index from which a shift counts as large (Siddiqi 2006)."""
CHANCE = 0.0005
"""How often sampling alone may pass for a clear change, in one comparison."""
CLEAR_Z = NormalDist().inv_cdf(1 - CHANCE / 2)


def psi(before: Sequence[float], after: Sequence[float]) -> float:
    """From two samples' rows in the same bins. An empty bin gets half a row of the smaller one."""
    n, m = sum(before), sum(after)
    least = 0.5 / min(n, m)
    shares = [(a / n or least, b / m or least) for a, b in zip(before, after, strict=True)]
    return sum((a - b) * math.log(a / b) for a, b in shares)


def is_shift(value: float, bins: int, n: float, m: float) -> bool:
    """Whether it is large and beyond chance, for samples worth `n` and `m` independent rows.

    Without a shift it is (1/n + 1/m) times a chi-square (Yurdakul and Naranjo 2020), whose quantile
    is here Wilson and Hilferty's.
    """
    df, unit = max(bins - 1, 1), 1 / n + 1 / m
    quantile = df * (1 - 2 / (9 * df) + CLEAR_Z * math.sqrt(2 / (9 * df))) ** 3
    return value > max(SHIFTED + df * unit, quantile * unit)
