"""The risk ratio: how much commoner, or rarer, an event is in the bin that stands out."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from selectreport.results import Chart, Effect
from selectreport.stats.column import Floats
from selectreport.stats.intervals import RARE_EVENT
from selectreport.stats.margin import Margin
from selectreport.stats.measurement import effect
from selectreport.stats.tails import Z95
from selectreport.wording import number

RATIO_EVENTS = 5
UNSEEN = -math.log(0.025)
"""Poisson's upper limit for a count of zero."""


def standout(events: Floats, expected: Floats, allowed: np.ndarray) -> int | None:
    """The bin with the surest large excess of events, unless a shortfall has twice the deviance."""
    rest, rest_expected = events.sum() - events, expected.sum() - expected
    deviance = (special.kl_div(events, expected) + special.kl_div(rest, rest_expected)).round(7)
    high = allowed & (events > expected) & (events >= RATIO_EVENTS) & (rest > 0)
    low = allowed & (events < expected) & (np.minimum(expected, rest) >= RATIO_EVENTS)
    if deviance[low].max(initial=0) > 2 * deviance[high].max(initial=0):
        return int(np.where(low, deviance, 0).argmax())
    if not len(at := np.flatnonzero(high)):
        return None
    ratio = events[at] / rest[at] * rest_expected[at] / np.maximum(expected[at], 1e-300)
    least = ratio / np.exp(Z95 * np.sqrt(1 / events[at] + 1 / rest[at]))
    return int(at[least.round(9).argmax()])


def _rare_class(target: Margin) -> int | None:
    """The rarer of two classes, or the rarest of more if it is rare."""
    if target.ordered or len(target) < 2:
        return None
    if target.type == "binary":
        return target.event if 2 * target.counts[target.event] <= target.n else 1 - target.event
    return int(target.counts.argmin()) if target.counts.min() < RARE_EVENT * target.n else None


def _in_chart(
    drawn: Chart, target: Margin, rare: int, name: str, design_effect: float
) -> Effect | None:
    rows, label = np.array([bin.n for bin in drawn.bins]), f"{target.name} = {target.label(rare)}"
    if target.type == "binary":
        events = np.array([bin.positives for bin in drawn.bins], float)
        events = events if rare == target.event else rows - events
    elif label in drawn.series:
        rates = (bin.estimates[drawn.series.index(label)] for bin in drawn.bins)
        events = np.rint(rows * [rate.value if rate else 0 for rate in rates])
    else:
        return None
    named = np.array([bin.kind != "other" for bin in drawn.bins], bool)
    if (best := standout(events, rows * events.sum() / max(int(rows.sum()), 1), named)) is None:
        return None
    a, n = float(events[best]), int(rows[best])
    b, m = float(events.sum()) - a, int(rows.sum()) - n
    ratio, limits = a / n / (b / m), (0.0, UNSEEN * design_effect / n / (b / m))
    if a:
        spread = math.exp(Z95 * math.sqrt((1 / a - 1 / n + 1 / b - 1 / m) * design_effect))
        limits = ratio / spread, ratio * spread
    words = f"Rows with {label} are {number(ratio, 2)} times as common where "
    words += f"{drawn.by or name} is {drawn.bins[best].label} as elsewhere"
    return effect("risk_ratio", "Risk ratio", ratio, limits, words)


def least_ratio(ratio: Effect) -> float:
    """The smallest factor, up or down, that its interval allows."""
    return max(ratio.low, 1 / ratio.high)


def risk_ratio(
    charts: Sequence[Chart], target: Margin, name: str, design_effect: float
) -> Effect | None:
    """Of a rare class, in one bin over elsewhere. The interval is Katz's, on the logarithm."""
    if (rare := _rare_class(target)) is None:
        return None
    found = (_in_chart(drawn, target, rare, name, design_effect) for drawn in charts)
    return max(filter(None, found), key=lambda ratio: round(least_ratio(ratio), 9), default=None)
