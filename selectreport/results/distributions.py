"""Puts a feature's distributions in two results files on the same bins.

A file holds counts at some points only. Between them the other file's share is taken to be as close
as those counts allow, so coarse contents can hide a shift but cannot invent one.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from selectreport.results.evidence import Chart
from selectreport.results.features import Feature

BINS = 10
STAND_IN = re.compile(r"unnamed level \d+")
"""A withheld level's label. Its number may mean another level in another file."""
Counts = tuple[list[float], list[float]]


class Knot(NamedTuple):
    """`share` of the values lie before a place, which is between `first` and `last`.

    A place is a value, with 0 for just under it and 1 for just over it.
    """

    first: tuple[float, int]
    last: tuple[float, int]
    share: float


def plain_chart(feature: Feature) -> Chart | None:
    """Its chart on bins that the target had no part in."""
    return (feature.distribution and feature.distribution.chart) or feature.chart


def _rounding(text: str) -> float:
    """How far a label, which has three significant figures or more, may be from its value."""
    decimals = len(text.partition(".")[2]) if "e" not in text else 0
    return min(0.005 * abs(float(text)), 0.5 * 10.0**-decimals)


def _knots_of_labels(chart: Chart) -> list[Knot]:
    """A file without `distribution` still has the chart's labels, such as "1.5 to 2.25"."""
    bins = [bin for bin in chart.bins if bin.kind == "value"]
    ends = [bin.label.replace(",", "").removesuffix(" and over").split(" to ") for bin in bins]
    total, knots = sum(bin.n for bin in bins), []
    reached = list(accumulate(bin.n for bin in bins))
    if chart.cut_points is not None:
        cuts = zip(chart.cut_points, reached, strict=False)
        return [Knot((cut, 0), (cut, 0), rows / total) for cut, rows in cuts]
    try:
        for (below, above), rows in zip(pairwise(ends), reached, strict=False):
            high, low = float(below[-1]), float(above[0])
            middle, slack = (high + low) / 2, max(_rounding(below[-1]), _rounding(above[0]))
            slack *= low - high <= 2 * slack
            knots.append(Knot((middle - slack, 0), (middle + slack, int(slack > 0)), rows / total))
    except ValueError:
        return []
    return knots


def _knots(feature: Feature) -> list[Knot]:
    found, chart = feature.distribution, plain_chart(feature)
    if not (found and found.values):
        return _knots_of_labels(chart) if chart and chart.ordered else []
    return [
        Knot((value, side), (value, side), rows / found.n)
        for value, *counts in zip(found.values, found.below, found.through, strict=True)
        for side, rows in enumerate(counts)
    ]


def _by_value(old: Feature, new: Feature) -> Counts | None:
    before, after = _knots(old), _knots(new)
    if not (before and after):
        return None
    if not new.distribution and len(before) > len(after):
        return (found := _by_value(new, old)) and (found[1], found[0])
    nearest = {min(before, key=lambda k: abs(k.share - i / BINS)) for i in range(1, BINS)}
    chosen, firsts, lasts = sorted(nearest), [k.first for k in after], [k.last for k in after]
    shares, matched = [0.0, *(k.share for k in after), 1.0], []
    for knot in chosen:
        least = shares[bisect_right(lasts, knot.first)]
        most = shares[bisect_left(firsts, knot.last) + 1]
        matched.append(min(max(knot.share, least), most))

    def rows(feature: Feature, reached: list[float]) -> list[float]:
        return [max(b - a, 0) * feature.profile.present for a, b in pairwise([0, *reached, 1])]

    return rows(old, [knot.share for knot in chosen]), rows(new, matched)


def _level_rows(chart: Chart) -> dict[str, int]:
    """Withheld levels are numbered afresh by their size, so that they are matched by it."""
    rows = {b.label: b.n for b in chart.bins if b.kind == "value"}
    withheld = [rows.pop(label) for label in list(rows) if STAND_IN.fullmatch(label)]
    return rows | {f"unnamed level {i}": n for i, n in enumerate(sorted(withheld, reverse=True))}


def _by_level(old: Chart, new: Chart) -> Counts:
    """A level that one chart does not name may be among its folded ones."""
    named = [_level_rows(old), _level_rows(new)]
    folded = [float(sum(b.n for b in chart.bins if b.kind == "other")) for chart in (old, new)]
    totals = [sum(own.values()) + rest for own, rest in zip(named, folded, strict=True)]
    counts: Counts = [], []
    for label in sorted({*named[0], *named[1]}):
        for side, own in enumerate(named):
            rows: float | None = own.get(label)
            if rows is None:
                expected = named[1 - side][label] * totals[side] / totals[1 - side]
                rows = min(expected, folded[side], *own.values())
                folded[side] -= rows
            counts[side].append(rows)
    return [*counts[0], folded[0]], [*counts[1], folded[1]]


def _has_groups(chart: Chart) -> bool:
    return any(bin.kind == "special" or len(bin.levels or ()) > 1 for bin in chart.bins)


def on_same_bins(old: Feature, new: Feature) -> Counts | None:
    """The rows with a value, in each file. Dates move on with any refresh, and are not compared."""
    before, after, types = plain_chart(old), plain_chart(new), {old.type, new.type}
    if not (before and after and before.by and after.by) or "datetime" in types:
        return None
    found = None
    if types == {"numeric"} or all(f.distribution and f.distribution.values for f in (old, new)):
        found = _by_value(old, new) if len(types) == 1 else None
    elif not (is_binned(old) or is_binned(new) or _has_groups(before) or _has_groups(after)):
        found = _by_level(before, after)
    pairs = [pair for pair in zip(*found, strict=True) if any(pair)] if found else []
    return ([a for a, _ in pairs], [b for _, b in pairs]) if pairs else None


def is_binned(feature: Feature) -> bool:
    """Whether its plain chart has ranges of values, and not levels."""
    chart = plain_chart(feature)
    ranges = chart is not None and chart.ordered and any(" to " in b.label for b in chart.bins)
    many = chart is not None and feature.profile.distinct > len(chart.bins)
    return feature.type in ("numeric", "datetime") or (ranges and many)
