"""Tests that compare the ranks of groups, corrected for ties."""

import math

import numpy as np

from selectreport.stats.intervals import score_interval, variance_inflation
from selectreport.stats.margin import blocks, dot
from selectreport.stats.measurement import Case, Measurement, Statistic, effect, extremes
from selectreport.stats.overlap import Overlap


def _direction(overlap: Overlap) -> str | None:
    return extremes(overlap, overlap.means, f"the mean rank of {overlap.pair.y.name}")


def _placement_variance(overlap: Overlap, delta: float) -> float:
    """DeLong's variance of the rank-biserial correlation, which holds when spreads differ."""
    x, y, weight = overlap.pair.cells
    second = x == 1
    counts, sizes = overlap.b.counts, overlap.a.counts.astype(float)
    in_second = np.bincount(y[second], None if weight is None else weight[second], len(counts))
    squares, below = np.zeros(2), np.zeros(2)
    for part in blocks(len(counts)):
        held = (counts[part] - in_second[part], in_second[part])
        for group in (0, 1):
            placement = below[group] + np.cumsum(held[group]) - held[group] / 2
            squares[1 - group] += dot(placement * placement, held[1 - group]) / sizes[group] ** 2
            below[group] += held[group].sum()
    means = np.array([1 + delta, 1 - delta]) / 2
    return 4 * float(((squares / sizes - means**2) / np.maximum(sizes - 1, 1)).sum())


def mann_whitney(case: Case) -> Measurement:
    overlap, n = case.overlap, case.overlap.n
    first, second = overlap.a.counts.tolist()
    u = round(2 * first * (overlap.means[0] * overlap.b.sd + second / 2)) / 2
    delta = max(-1.0, min(1.0, 2 * u / (first * second) - 1))
    variance = 4 * overlap.b.sd**2 / ((n - 1) * first * second)
    variance *= variance_inflation(overlap) if overlap.b.counts.max() > n / 2 else 1
    if abs(delta) < 1:
        variance = max(variance, _placement_variance(overlap, delta) / (1 - delta**2))
    # A handful of rows cannot show their own spread, so the variance nears its upper bound.
    variance = max(variance, (1 - min(first, second) / 15) / min(first, second))
    x = overlap.pair.x
    towards = -delta if x.event else delta
    bounds = score_interval(towards, variance * case.design_effect)
    size = effect("rank_biserial", "Rank-biserial r", towards + 0.0, bounds, _direction(overlap))
    note = (
        f"The effect compares {x.name} = {x.label(x.event)} with {x.label(1 - x.event)}. U "
        f"counts the pairs in which the row with {x.name} = {x.label(0)} is higher."
    )
    reading = Statistic("normal", "z", -overlap.r * math.sqrt(n - 1))
    return Measurement("U", u, size, reading=reading, note=note)


def kruskal(case: Case) -> Measurement:
    overlap = case.overlap
    h, df = (overlap.n - 1) * overlap.trace, [overlap.df]
    bounds = case.explained.around(overlap.r2)
    size = effect("epsilon_squared", "Rank ε²", overlap.r2, bounds, _direction(overlap))
    return Measurement("H", h, size, df, Statistic("chi2", "H", h, df))
