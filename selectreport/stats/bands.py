"""A scan statistic over the ranks of a feature: its ends, and narrow bands at several scales."""

import numpy as np

from selectreport.stats.column import Floats, Ints
from selectreport.stats.margin import Margin, midranks

SLOTS = 256
WIDTHS = (32, 16, 8, 4, 2, 1)
"""In slots. Each width is scanned in steps of half of itself."""
END_SHARE = 0.75
"""The two ends take this share of the weight, since most real thresholds lie there."""
BAND_ROWS = 10


def slot_starts(margin: Margin) -> Ints:
    """Where each of 257 slots starts among the distinct values, and where the last one ends.

    Slots hold equal shares of the rows, but for an extra one that holds a value at the very middle.
    A value on a boundary goes towards the middle, so turning the feature round mirrors the slots.
    """
    ranks, half = midranks(margin.counts), SLOTS // 2
    edges = 0.5 + margin.n * np.arange(SLOTS + 1) / SLOTS
    lower = np.searchsorted(ranks, edges[: half + 1], "left")
    return np.append(lower, np.searchsorted(ranks, edges[half:], "right"))


_SPANS = np.array([(a, a + w) for w in WIDTHS for a in range(0, SLOTS - w + 1, max(w // 2, 1))]).T
_FIRST, _LAST = _SPANS[0] + (_SPANS[0] >= SLOTS // 2), _SPANS[1] + (_SPANS[1] > SLOTS // 2)


def windows(counts: Ints) -> tuple[Ints, Ints, Floats]:
    """Each distinct band's first slot, the slot after its last, and its share of the weight."""
    rows = np.append(0, np.cumsum(counts))
    before, until = rows[_FIRST], rows[_LAST]
    large = (until - before >= BAND_ROWS) & (rows[-1] - (until - before) >= BAND_ROWS)
    _, distinct = np.unique((before * (rows[-1] + 1) + until)[large], return_index=True)
    kept = np.flatnonzero(large)[distinct]
    at_end = (before[kept] == 0) | (until[kept] == rows[-1])
    share = (
        np.where(at_end, END_SHARE, 1 - END_SHARE) / np.bincount(at_end, minlength=2)[at_end * 1]
    )
    return _FIRST[kept], _LAST[kept], share


def scan(counts: Ints, sums: Floats, first: Ints, last: Ints) -> Floats:
    """Each band's chi-square against the other rows, from each slot's sums of standard scores."""
    rows, total = (
        np.append(0, np.cumsum(counts)),
        np.vstack([0 * sums[:1], np.cumsum(sums, axis=0)]),
    )
    inside, n = rows[last] - rows[first], rows[-1]
    return np.square(total[last] - total[first]).sum(axis=1) * n / inside / (n - inside)
