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
    """One sort by group and value serves every quartile and whisker."""
    groups, scale, size = overlap.pair.x, overlap.pair.y, len(overlap.pair.y)
    x, y, weight = overlap.pair.cells
    keys = np.multiply(x, size, dtype=np.int32 if len(groups) * size < 2**31 else np.int64)
    keys += y
    if weight is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys, reached = keys[order], np.cumsum(weight[order])
    shown = commonest(groups.counts, MOST_LEVELS)
    counts, values = groups.counts[shown], scale.values
    first = (np.cumsum(groups.counts) - groups.counts)[shown]

    def at(position: np.ndarray) -> np.ndarray:
        cell = position if weight is None else np.searchsorted(reached, position, "right")
        return values[keys[cell] % size]

    place = first + np.array([[0.25], [0.5], [0.75]]) * (counts - 1)
    below, above = at(np.floor(place).astype(int)), at(np.ceil(place).astype(int))
    q1, median, q3 = below + (above - below) * (place % 1)
    fences = (
        np.searchsorted(values, q1 - 1.5 * (q3 - q1)),
        np.searchsorted(values, q3 + 1.5 * (q3 - q1), "right"),
    )
    low, high = (
        np.searchsorted(keys, (shown * size + fence).astype(keys.dtype)) for fence in fences
    )
    raw = overlap if not overlap.b.ranked else Overlap(overlap.pair, overlap.a, scale.as_values)
    columns = {
        "mean": raw.b.mean + raw.means[shown] * raw.b.sd,
        "sd": np.sqrt(raw.squares[shown] / np.maximum(counts - 1, 1)) * raw.b.sd,
        "whisker_low": np.minimum(values[keys[low] % size], q1),
        "q1": q1,
        "median": median,
        "q3": q3,
        "whisker_high": np.maximum(values[keys[high - 1] % size], q3),
    }
    boxes = [
        Group(label=groups.label(index), n=int(counts[i]), **{k: v[i] for k, v in columns.items()})
        for i, index in enumerate(shown)
    ]
    return Comparison(
        of=scale.name,
        by=groups.name,
        scale="date" if scale.type == "datetime" else "number" if scale.quantity else "level",
        groups=boxes,
        omitted=len(groups) - len(shown),
    )
