"""Tests of correlation between two ordered columns."""

import math

import numpy as np
lazy from scipy.stats import kendalltau

from selectreport.results import Effect
from selectreport.stats.intervals import fisher_interval, variance_inflation
from selectreport.stats.measurement import Case, Measurement, Statistic, effect


def _effect(case: Case, name: str, label: str, r: float, variance: float) -> Effect:
    """`variance` is that of Fisher's z, times the number of rows less three."""
    pair = case.overlap.pair
    error = math.sqrt(variance * case.design_effect / max(pair.n - 3, 0.5))
    direction = f"{pair.y.name} tends to {'rise' if r > 0 else 'fall'} as {pair.x.name} rises"
    if pair.x.type == "binary":
        level = pair.x.label(int(r > 0))
        direction = f"{pair.y.name} tends to be higher where {pair.x.name} is {level}"
        r = r if pair.x.event else -r
    return effect(name, label, r, fisher_interval(r, error), direction if r else None)


def _by_t(case: Case, symbol: str, size: Effect) -> Measurement:
    r, df = case.overlap.r, [case.overlap.n - 2]
    if case.overlap.perfect:
        note = "The correlation is perfect, so t is infinite."
        return Measurement(symbol, r, size, df, note=note)
    t = r * math.sqrt(df[0] / (1 - r * r))
    return Measurement(symbol, r, size, df, Statistic("t", "t", t, df))


def pearson(case: Case) -> Measurement:
    # Fisher's variance holds for normal data. The delta method widens it where the spread varies.
    variance = variance_inflation(case.overlap)
    return _by_t(case, "r", _effect(case, "pearson_r", "Pearson r", case.overlap.r, variance))


def spearman(case: Case) -> Measurement:
    r = case.overlap.r
    # Bonett and Wright's (2000) variance, or more where ties or the data's shape call for it.
    variance = max(1 + r * r / 2, variance_inflation(case.overlap))
    return _by_t(case, "ρ", _effect(case, "spearman_rho", "Spearman ρ", r, variance))


def kendall(case: Case) -> Measurement:
    pair, n = case.overlap.pair, float(case.overlap.n)
    _, x, y = pair.coding()
    tau = float(kendalltau(x, y, method="asymptotic").statistic)
    # SciPy gives no z, and its p-value underflows, so z comes from the variance under ties.
    ties = [margin.counts.astype(float) for margin in (pair.x, pair.y)]
    pairs = [n * (n - 1) - float(np.sum(t * (t - 1))) for t in ties]
    triples = [n * (n - 1) * (n - 2) - float(np.sum(t * (t - 1) * (t - 2))) for t in ties]
    null = (math.prod(triples) / (9 * (n - 2)) + math.prod(pairs) / 2) / (n * (n - 1))
    z = tau * math.sqrt(math.prod(pairs) / null) / 2
    variance = max(0.437, 4 * null / math.prod(pairs) * n * variance_inflation(case.overlap))
    size = _effect(case, "kendall_tau", "Kendall τ-b", tau, variance)
    return Measurement("τ", tau, size, reading=Statistic("normal", "z", z))
