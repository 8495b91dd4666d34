"""Group summaries for a reviewer to check: observed and expected counts, and box plots."""

import numpy as np

from selectreport.results import Comparison, Contingency, Group
from selectreport.stats.bins import MOST_LEVELS, commonest, fold
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair

MOST_CLASSES = 8


def contingency(pair: Pair) -> Contingency:
    (x, row), (y, column) = fold(pair.x), fold(pair.y, MOST_CLASSES)
    observed = pair.table
    if observed.shape != (len(x), len(y)):
        observed = np.zeros((len(x), len(y)), np.int64)
        np.add.at(observed, (row[:, None], column), pair.table)
    return Contingency(
        rows=[x.label(i) for i in range(len(x))],
        columns=[y.label(i) for i in range(len(y))],
        observed=observed.tolist(),
        expected=np.outer(x.counts / pair.n, y.counts).tolist(),
    )


def comparison(overlap: Overlap) -> Comparison:
    groups, scale = overlap.pair.x, overlap.pair.y
    shown, (_, x, y), boxes = commonest(groups.counts, MOST_LEVELS), overlap.pair.coding(), []
    raw = overlap if not overlap.b.ranked else Overlap(overlap.pair, overlap.a, scale.as_values)
    for index in shown:
        values = scale.values.take(np.sort(y[x == index]))
        place = np.array([0.25, 0.5, 0.75]) * (len(values) - 1)
        below, above = values[place.astype(int)], values[np.ceil(place).astype(int)]
        q1, median, q3 = below + (above - below) * (place % 1)
        first = np.searchsorted(values, q1 - 1.5 * (q3 - q1))
        last = np.searchsorted(values, q3 + 1.5 * (q3 - q1), "right") - 1
        box = Group(
            label=groups.label(index),
            n=len(values),
            mean=raw.b.mean + raw.means[index] * raw.b.sd,
            sd=np.sqrt(raw.squares[index] / max(len(values) - 1, 1)) * raw.b.sd,
            whisker_low=min(values[first], q1),
            q1=q1,
            median=median,
            q3=q3,
            whisker_high=max(values[last], q3),
        )
        boxes.append(box)
    return Comparison(
        of=scale.name,
        by=groups.name,
        scale="date" if scale.type == "datetime" else "number" if scale.quantity else "level",
        groups=boxes,
        omitted=len(groups) - len(shown),
    )
