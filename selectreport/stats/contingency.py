"""Tests on a table of counts."""

import math

import numpy as np

from selectreport.results import Effect
from selectreport.stats.intervals import fisher_interval, variance_inflation
from selectreport.stats.margin import Margin
from selectreport.stats.measurement import Case, Measurement, Statistic, effect, extremes
from selectreport.stats.overlap import Overlap
from selectreport.stats.permutation import fisher_p
from selectreport.stats.tails import Z95


def _rate(margin: Margin) -> str:
    return f"the rate of {margin.name} = {margin.label(margin.event)}"


def _direction(overlap: Overlap) -> str | None:
    y = overlap.pair.y
    if len(y) != 2:
        return None
    return extremes(overlap, overlap.pair.table[:, y.event] / overlap.a.counts, _rate(y))


def _cramers_v(case: Case) -> Effect:
    overlap = case.overlap
    low, high = (math.sqrt(bound) for bound in case.explained.around(overlap.r2))
    return effect(
        "cramers_v", "Cramér's V", math.sqrt(overlap.r2), (low, high), _direction(overlap)
    )


def chi_square(case: Case) -> Measurement:
    overlap, note = case.overlap, None
    statistic = overlap.n * overlap.trace
    if case.yates and overlap.df == 1:
        gap = np.maximum(np.abs(overlap.pair.table - overlap.expected) - 0.5, 0)
        note = f"With Yates' continuity correction; without it the statistic is {statistic:.4f}."
        statistic = float((gap**2 / overlap.expected).sum())
    reading = Statistic("chi2", "χ²", statistic, [overlap.df])
    return Measurement("χ²", statistic, _cramers_v(case), [overlap.df], reading, note=note)


def fisher_exact(case: Case) -> Measurement:
    overlap = case.overlap
    p_value = fisher_p(overlap, case.seed)
    if overlap.df > 1:
        return Measurement("", None, _cramers_v(case), p_value=p_value)
    x, y = overlap.pair.x, overlap.pair.y
    table = overlap.pair.table[np.ix_([1 - x.event, x.event], [1 - y.event, y.event])].astype(float)
    (a, b), (c, d) = table + (0 if table.all() else 0.5)
    ratio = a * d / (b * c)
    spread = math.exp(
        min(Z95 * math.sqrt((1 / a + 1 / b + 1 / c + 1 / d) * case.design_effect), 300)
    )
    note = (
        f"The effect is the odds of {y.name} = {y.label(y.event)} where {x.name} is "
        f"{x.label(x.event)}, over those where it is {x.label(1 - x.event)}."
    )
    if not table.all():
        note += " A cell is empty, so the effect size adds 0.5 to each cell."
    odds = effect(
        "odds_ratio", "Odds ratio", ratio, (ratio / spread, ratio * spread), _direction(overlap)
    )
    (a, b), (c, d) = overlap.pair.table.astype(float)
    sample = float(a * d / (b * c)) if b * c else None
    return Measurement("OR", sample, odds, p_value=p_value, note=note)


def trend(case: Case) -> Measurement:
    overlap = case.overlap
    rate, r = _rate(overlap.pair.x), overlap.r if overlap.pair.x.event else -overlap.r
    variance = variance_inflation(overlap) * case.design_effect / max(overlap.n - 3, 1)
    direction = f"{rate} {'rises' if r > 0 else 'falls'} as {overlap.pair.y.name} rises"
    bounds = fisher_interval(r, math.sqrt(variance))
    size = effect("point_biserial_r", "Point-biserial r", r, bounds, direction if r else None)
    statistic = overlap.n * overlap.trace
    return Measurement("χ²", statistic, size, [1], Statistic("chi2", "χ²", statistic, [1]))
