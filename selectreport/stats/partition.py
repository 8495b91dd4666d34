"""The best way to merge neighbouring bins of a table, by dynamic programming (Fisher 1958).

Best means the highest binomial log-likelihood, less a cost for each bin. A rate that only rises,
only falls or turns once is cheap, because noise fits such shapes poorly.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.stats.column import Floats, Ints

SHAPED_COST = 0.1
"""The cost of a bin where the shape is fixed."""
TURN_COST = 2.0
TURN_SHARE = 0.05
"""The least share of the rows in the bin where the rate turns. A narrower spike costs more."""
FREE_COST = 4.0
"""The cost of a bin where the rates may take any course."""


class Paths(NamedTuple):
    """For a last bin from edge i to edge j: the best total so far, and the edge before i."""

    total: Floats
    previous: Ints

    def starts(self, i: int, j: int) -> list[int]:
        found = [i]
        while i:
            i, j = int(self.previous[i, j]), i
            found.append(i)
        return found[::-1]

    def best(self) -> tuple[float, list[int]]:
        last = int(self.total[:, -1].argmax())
        return float(self.total[last, -1]), self.starts(last, len(self.total) - 1)


def _paths(gain: Floats, rate: Floats | None) -> Paths:
    """With `rate`, each bin's must exceed that of the one before."""
    total, previous = gain.copy(), np.zeros(gain.shape, np.intp)
    for i in range(1, len(gain) - 1):
        before = total[:i, i, None]
        if rate is not None:
            before = np.where(rate[:i, i, None] < rate[i, i + 1 :], before, -np.inf)
        previous[i, i + 1 :] = before.argmax(axis=0)
        total[i, i + 1 :] += before.max(axis=0)
    return Paths(total, previous)


def _mirrored(square: Floats) -> Floats:
    return square[::-1, ::-1].T


def best_starts(rows: Ints, table: np.ndarray, least: int, direction: int = 0) -> list[int]:
    """Where each merged bin starts. Each has `least` rows; `direction` 1 or -1 is monotone.

    `table` holds each bin's negatives and positives, which may be weighted.
    """
    reached = (np.append(0.0, np.cumsum(counts)) for counts in (rows, *table.T))
    (counted, others, k), size = (sums - sums[:, None] for sums in reached), len(rows)
    allowed, n = counted >= max(least, 1), others + k
    if not allowed.any():
        return [0]
    rate = np.where(allowed, k / np.where(n > 0, n, 1), 0.5)
    fit = special.xlogy(k, rate) + special.xlogy(others, np.maximum(1 - rate, 1e-300))
    fit = np.where(allowed, fit, -np.inf)
    gain, found = fit - SHAPED_COST, []
    for sign in [direction] if direction else [1, -1]:
        forward = _paths(gain, sign * rate)
        found.append(forward.best())
        if not direction:
            backward = _paths(_mirrored(gain), _mirrored(sign * rate))
            total = forward.total + _mirrored(backward.total) - np.where(allowed, gain, 0)
            total[counted < TURN_SHARE * counted[0, -1]] = -np.inf
            i, j = divmod(int(total.argmax()), size + 1)
            after = [size - edge for edge in backward.starts(size - j, size - i)[:0:-1]]
            found.append((float(total[i, j]) - TURN_COST, [*forward.starts(i, j), *after]))
    if not direction:
        value, starts = _paths(fit - FREE_COST, None).best()
        found.append((value + FREE_COST - SHAPED_COST, starts))
    return max(found, key=lambda entry: round(entry[0], 8))[1]
