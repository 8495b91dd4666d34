"""Corrections for testing many features. They work on log10 p-values, so nothing underflows."""

import math

import numpy as np

from selectreport.stats.column import Floats

CORRECTIONS = {
    "storey": "adaptive Benjamini-Hochberg",
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "none": "none",
}


def adjust(log10_p: Floats, correction: str, alpha: float, family: int | None = None) -> Floats:
    """`family` counts further features too, as if each had p = 1."""
    m = max(family or 0, len(log10_p))
    if correction == "none" or not len(log10_p):
        return log10_p
    order = np.argsort(log10_p)
    rising, rank = log10_p[order], np.arange(1, len(order) + 1)
    if correction == "bonferroni":
        adjusted = rising + np.log10(m)
    elif correction == "holm":
        adjusted = np.maximum.accumulate(rising + np.log10(m - rank + 1))
    else:
        penalty = (1 / np.arange(1, m + 1)).sum() if correction == "by" else 1
        nulls = _true_nulls(rising, alpha, m) if correction == "storey" else m
        adjusted = np.minimum.accumulate((rising + np.log10(penalty * nulls / rank))[::-1])[::-1]
    result = np.empty(len(order))
    result[order] = np.clip(adjusted, rising, 0)
    return result


def _true_nulls(log10_p: Floats, alpha: float, family: int) -> float:
    """How many features seem unrelated to the target (Storey, Taylor and Siegmund 2004).

    Counting the p-values over alpha, not over a half, holds the false discovery rate among
    correlated features too (Blanchard and Roquain 2009).
    """
    over = family - sum(significant(p, alpha) for p in log10_p.tolist())
    return min((over + 1) / (1 - alpha), family)


def adjust_named(
    log10_p: dict[str, float], correction: str, alpha: float, family: int | None = None
) -> dict[str, float]:
    adjusted = adjust(np.array(list(log10_p.values())), correction, alpha, family)
    return dict(zip(log10_p, adjusted.tolist(), strict=True))


def significant(log10_p: float, alpha: float) -> bool:
    """p ≤ alpha, where an exact p-value that equals alpha must not fail on rounding."""
    return bool(log10_p <= math.log10(alpha) + 1e-12)
