"""Writes down a score test, as `interaction` and `changes` use it."""

import math
from typing import Any

import numpy as np
from scipy import special

from selectreport.results import TestResult
from selectreport.stats.column import Floats, Ints
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.dependence import Inflation
from selectreport.stats.intervals import fisher_interval
from selectreport.stats.measurement import effect
from selectreport.stats.permutation import PValue
from selectreport.stats.score import Correlation
from selectreport.stats.subsets import Subsets
from selectreport.stats.tails import chi2_tail, f_tail
from selectreport.univariate.findings import TestSettings, verdict_fields


def score_result(
    role: str,
    names: tuple[str, str],
    found: Correlation,
    tried: float,
    inflation: Inflation,
    settings: TestSettings,
    **fields: Any,
) -> TestResult:
    """The record of a score test that is the best of `tried`."""
    design_effect = inflation.factor
    z, n = found.z / design_effect**0.5, len(found.products)
    tail = f_tail(z * z, 1, inflation.df) if math.isfinite(inflation.df) else chi2_tail(z * z, 1)
    log10_p = min(tail + math.log10(tried), 0.0)
    error = abs(found.r / z) if z else (design_effect / n) ** 0.5
    low, high = fisher_interval(found.r, error)
    return TestResult(
        n=n,
        symbol="z",
        statistic=z,
        effect=effect("score_r", "Partial r", found.r, (low, high)),
        design_effect=design_effect if settings.dependence else None,
        **COMPANIONS[role].stated(*names),
        **verdict_fields(PValue(log10_p, "approximate"), None, settings.alpha),
        **fields,
    )


def score_halves(
    found: Correlation, result: TestResult, tried: float, halves: Subsets, rows: Ints | None
) -> tuple[Floats, Floats]:
    """A score test again in each half-sample, whose variance is half of the whole's."""
    block = halves.block if rows is None else halves.block[rows]
    sums = halves.picks @ np.bincount(block, found.products, halves.picks.shape[1])
    part = sums / (float(found.products.sum()) or 1.0)
    z = part * (result.statistic or 0.0) * 2**0.5
    tails = (special.log_ndtr(-np.abs(z)) + math.log(2 * tried)) / math.log(10)
    return np.minimum(tails, 0.0), np.square(2 * part * found.r)
