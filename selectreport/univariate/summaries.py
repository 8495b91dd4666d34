"""Group summaries for a reviewer to check: observed and expected counts, and box plots."""

import numpy as np

from selectreport.results import Comparison, Contingency, Group
from selectreport.stats.bins import MOST_LEVELS, commonest, fold
from selectreport.stats.column import Floats
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair

MOST_CLASSES = 8
BOX = ("whisker_low", "q1", "median", "q3", "whisker_high")


def contingency(pair: Pair, table_rows: int = 0) -> Contingency:
    """Rare levels are pooled, and a row or column that is still too small is left out."""
    fewest = fewest_shown(max(table_rows, pair.n))
    (x, row), (y, column) = fold(pair.x, fewest=fewest), fold(pair.y, MOST_CLASSES, fewest)
    observed = pair.table
    if observed.shape != (len(x), len(y)):
        observed = np.zeros((len(x), len(y)), np.int64)
        np.add.at(observed, (row[:, None], column), pair.table)
    rows, columns = (np.flatnonzero(side.counts >= fewest) for side in (x, y))
    return Contingency(
        rows=[x.label(i) for i in rows],
        columns=[y.label(i) for i in columns],
        observed=observed[np.ix_(rows, columns)].tolist(),
        expected=np.outer(x.counts[rows] / pair.n, y.counts[columns]).tolist(),
    )


def _box(values: Floats, fewest: int) -> dict[str, float]:
    """From sorted values. Each quarter of them must have enough rows to be shown."""
    if fewest > 1 and len(values) < 4 * fewest:
        return {}
    place = np.array([0.25, 0.5, 0.75]) * (len(values) - 1)
    below, above = values[place.astype(int)], values[np.ceil(place).astype(int)]
    q1, median, q3 = below + (above - below) * (place % 1)
    first = np.searchsorted(values, q1 - 1.5 * (q3 - q1))
    last = np.searchsorted(values, q3 + 1.5 * (q3 - q1), "right") - 1
    low, high = values[max(first, fewest - 1)], values[min(last, len(values) - fewest)]
    return dict(zip(BOX, (min(low, q1), q1, median, q3, max(high, q3)), strict=True))


def comparison(overlap: Overlap, table_rows: int = 0) -> Comparison:
    groups, scale = overlap.pair.x, overlap.pair.y
    shown, (_, x, y) = commonest(groups.counts, MOST_LEVELS), overlap.pair.coding()
    fewest = fewest_shown(max(table_rows, groups.n))
    shown = shown[groups.counts[shown] >= fewest]
    raw = overlap if not overlap.b.ranked else Overlap(overlap.pair, overlap.a, scale.as_values)
    rising = (y[1:] >= y[:-1]).all()

    def values(group: int) -> Floats:
        codes = y.compress(x == group)
        if rising:
            return scale.values.take(codes)
        return scale.values.repeat(np.bincount(codes, minlength=len(scale)))

    boxes = [
        Group(
            label=groups.label(index),
            n=groups.counts[index],
            mean=raw.b.mean + raw.means[index] * raw.b.sd,
            sd=np.sqrt(raw.squares[index] / max(groups.counts[index] - 1, 1)) * raw.b.sd,
            **_box(values(index), fewest),
        )
        for index in shown
    ]
    return Comparison(
        of=scale.name,
        by=groups.name,
        scale="date" if scale.type == "datetime" else "number" if scale.quantity else "level",
        groups=boxes,
        omitted=len(groups) - len(shown),
    )
