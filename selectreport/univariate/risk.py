"""The risk ratio: how much commoner, or rarer, an event is in the bin that stands out."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import special

from selectreport.results import Chart, Effect
from selectreport.stats.column import Floats
from selectreport.stats.intervals import RARE_EVENT
from selectreport.stats.margin import Margin
from selectreport.stats.measurement import effect
from selectreport.stats.tails import Z95
from selectreport.wording import number

RATIO_EVENTS, CLASS_LEVEL = 5, 0.005
UNSEEN = -math.log(0.025)
"""Poisson's upper limit for a count of zero."""


def standout(
    events: Floats, expected: Floats, allowed: np.ndarray, level: float = 1.0
) -> int | None:
    """The bin with the surest large excess of events, unless a shortfall has twice the deviance.

    Its likelihood ratio must be significant at `level`, allowing for the number of bins.
    """
    rest, rest_expected = events.sum() - events, expected.sum() - expected
    deviance = 2 * (special.kl_div(events, expected) + special.kl_div(rest, rest_expected)).round(7)
    if level < 1:
        allowed = allowed & (special.chdtrc(1, deviance) * len(events) <= level)
    high = allowed & (events > expected) & (events >= RATIO_EVENTS)
    high &= (rest > 0) | (rest_expected >= RATIO_EVENTS)
    low = allowed & (events < expected) & (np.minimum(expected, rest) >= RATIO_EVENTS)
    if deviance[low].max(initial=0) > 2 * deviance[high].max(initial=0):
        return int(np.where(low, deviance, 0).argmax())
    if len(at := np.flatnonzero(high)) < 2:
        return int(at[0]) if len(at) else None
    ratio = events[at] / rest[at] * rest_expected[at] / np.maximum(expected[at], 1e-300)
    least = ratio / np.exp(Z95 * np.sqrt(1 / events[at] + 1 / rest[at]))
    return int(at[least.round(9).argmax()])


def unseen(event: str, place: str, expected: float, *, inside: bool) -> Effect:
    """For a bin without the event, or the rows outside one. `expected` is at the others' rate."""
    words = f"{event} {'never' if inside else 'only'} occurs where {place}: a risk ratio of 0"
    words += "" if inside else " for the other rows"
    return effect("risk_ratio", "Risk ratio", 0.0, (0.0, UNSEEN / expected), words)


def _rare_classes(target: Margin) -> list[int]:
    """The rarer of two classes. Of more, those that are rare and under half the average size."""
    if target.ordered or len(target) < 2:
        return []
    if target.type == "binary":
        return [target.event if 2 * target.counts[target.event] <= target.n else 1 - target.event]
    return np.flatnonzero(target.counts < min(RARE_EVENT, 0.5 / len(target)) * target.n).tolist()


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
    # Of several classes, another than this one may have made the feature significant.
    level = 1.0 if target.type == "binary" else CLASS_LEVEL
    expected = rows * events.sum() / max(int(rows.sum()), 1)
    if (best := standout(events, expected, named, level)) is None:
        return None
    a, n = float(events[best]), int(rows[best])
    b, m = float(events.sum()) - a, int(rows.sum()) - n
    place = f"{drawn.by or name} is {drawn.bins[best].label}"
    if not (a and b):
        others = a / n * m if a else b / m * n
        return unseen(f"The class {label}", place, others / design_effect, inside=not a)
    ratio = a / n / (b / m)
    spread = math.exp(Z95 * math.sqrt((1 / a - 1 / n + 1 / b - 1 / m) * design_effect))
    words = f"Rows with {label} are {number(ratio, 2)} times as common where {place} as elsewhere"
    return effect("risk_ratio", "Risk ratio", ratio, (ratio / spread, ratio * spread), words)


def least_ratio(ratio: Effect) -> float:
    """The smallest factor, up or down, that its interval allows."""
    return max(ratio.low, 1 / ratio.high)


def risk_ratio(
    charts: Sequence[Chart], target: Margin, name: str, design_effect: float
) -> Effect | None:
    """Of a rare class, in one bin over elsewhere. The interval is Katz's, on the logarithm."""
    views = product(charts, _rare_classes(target))
    found = (_in_chart(drawn, target, rare, name, design_effect) for drawn, rare in views)
    return max(filter(None, found), key=lambda ratio: round(least_ratio(ratio), 9), default=None)
