"""P-values for small or sparse samples: exact where that is quick, else by permutation.

Permutations are drawn from the two margins in a canonical order, so neither the order of the rows
nor the labels, scale or sign of a column can change them.
"""

import math
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import random_table

from selectreport.results import PMethod
from selectreport.stats.caching import ArrayCache
from selectreport.stats.column import Floats, Ints
from selectreport.stats.exact import all_tables, log10_sum, log_probability, rank_sum_p
from selectreport.stats.margin import Side
from selectreport.stats.overlap import Overlap, basis

ENUMERATED_CELLS = 100_000
FISHER_CELLS = 20_000_000
WORK = 3_000_000
"""The most random draws that one test may spend."""
FEWEST, MOST = 2_000, 100_000
"""Limits on the number of permutations. If even `FEWEST` cost more than `WORK`, the sample is large
enough for the moment-matched curve."""
TAIL_MARGIN = 3
"""A smooth curve can understate the tail of a discrete distribution, so its area is multiplied by
a safety margin of at most this."""
SMOOTH_DF, SMOOTH_SKEWNESS, CHEAP = 20, 1.1, 100
"""With this many degrees of freedom and this little skewness, the moment-matched curve is more
accurate than a simulation. We then simulate only if a permutation costs at most `CHEAP` draws."""
_DRAWN = ArrayCache(200)


class PValue(NamedTuple):
    log10: float
    method: PMethod
    permutations: int | None = None


def seeded(seed: int, *names: str) -> np.random.Generator:
    """A generator that depends only on the spec's seed and on what it is for."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def _canonical(side: Side) -> Side:
    if side.scores is None:
        return Side(np.sort(side.counts))
    if side.skewness < -1e-9:
        return Side(side.counts[::-1], -side.scores[::-1])
    return side


def _traces(cross: Floats, a: Side, b: Side) -> Floats:
    """Each overlap's trace, from its sums of products of the two bases."""
    norm_a, norm_b = (s.counts if s.scores is None else np.array([s.n]) for s in (a, b))
    squares = (cross * cross / np.outer(norm_a.astype(float), norm_b)).sum(axis=(1, 2))
    return squares - (a.scores is None and b.scores is None)


def _table_traces(tables: Ints, a: Side, b: Side) -> Floats:
    cross = tables.astype(float)
    if b.scores is not None:
        cross = np.einsum("tij,j->ti", cross, b.scores)[:, :, None]
    if a.scores is not None:
        cross = np.einsum("tij,i->tj", cross, a.scores)[:, None, :]
    return _traces(cross, a, b)


def _random_tables(rng: np.random.Generator, rows: Ints, columns: Ints, size: int) -> Ints:
    return random_table.rvs(rows, columns, size=size, method="patefield", random_state=rng)


def _distinct_rows(rng: np.random.Generator, n: int, k: int, size: int) -> Ints:
    """`size` ordered samples of k of n rows."""
    if 8 * k > n:
        return rng.permuted(np.broadcast_to(np.arange(n), (size, n)), axis=1)[:, :k]
    rows = rng.integers(n, size=(size, k), dtype=np.int32)
    while True:
        rows.sort(axis=1)
        repeated = rows[:, 1:] == rows[:, :-1]
        if not (repeats := int(np.count_nonzero(repeated))):
            return rng.permuted(rows, axis=1, out=rows)
        rows[:, 1:][repeated] = rng.integers(n, size=repeats)


def _shuffler(a: Side, b: Side) -> Callable[[np.random.Generator, int], Floats]:
    """Shuffles only the rows that lack a's most common value; the others follow from the totals."""
    (a_column, a_weight, a_width), (b_column, b_weight, b_width) = basis(a), basis(b)
    mode = int(a.counts.argmax())
    moved = np.repeat(np.delete(np.arange(len(a.counts)), mode), np.delete(a.counts, mode))
    pool = np.repeat(np.arange(len(b.counts), dtype=np.int32), b.counts)
    totals = np.bincount(b_column, b_weight * b.counts)

    def shuffle(rng: np.random.Generator, size: int) -> Floats:
        drawn = pool.take(_distinct_rows(rng, len(pool), len(moved), size))
        weight = b_weight.take(drawn)
        slot = np.arange(size)[:, None] * b_width + b_column.take(drawn)
        taken = np.bincount(slot.ravel(), weight.ravel(), size * b_width).reshape(size, b_width)
        slot += a_column[moved] * (size * b_width)
        weight *= a_weight[moved]
        sums = np.bincount(slot.ravel(), weight.ravel(), a_width * size * b_width)
        cross = sums.reshape(a_width, size, b_width).astype(float, copy=False)
        cross[a_column[mode]] += a_weight[mode] * (totals - taken)
        return _traces(cross.transpose(1, 0, 2), a, b)

    return shuffle


def approximate_p(overlap: Overlap) -> PValue:
    """From the gamma curve with the exact first three moments."""
    log10 = overlap.null.tail(overlap.trace)
    margin = math.log10(min(1 + max(overlap.null.skewness, 0), TAIL_MARGIN))
    # The margin comes in gradually, from none at p = 0.1 to all of it at p = 0.001.
    return PValue(log10 + margin * min(1.0, max(0.0, (-log10 - 1) / 2)), "approximate")


def _simulate(
    draw: Callable[[np.random.Generator, int], Floats],
    law: tuple[np.ndarray | str | None, ...],
    limit: float,
    seed: int,
    cost: float,
    tail: PValue,
) -> PValue:
    """Count until the p-value is plainly large or well measured, or the budget is spent.

    Tests with the same `law`, such as those of columns without ties, share their draws.
    """

    def batch(done: int, size: int) -> Floats:
        return draw(seeded(seed, f"permutations from {done}"), size)

    most = min(int(WORK / cost), MOST)
    if most < FEWEST or 10**tail.log10 * most < 0.001:
        return tail
    done = hits = 0
    while done < most and hits < 200 and not (hits >= 40 and hits > 0.2 * done):
        size = min(max(200, 2 * done), most - done, int(WORK / 4 / cost))
        drawn = _DRAWN.get(partial(batch, done, size), *law, seed, done, size)
        hits += int(np.count_nonzero(drawn >= limit))
        done += size
    counted = math.log10((hits + 1) / (done + 1))
    if hits >= 10 or tail.log10 >= counted:
        return PValue(counted, "permutation", done)
    floor = math.log10(hits / done) if hits else tail.log10
    return PValue(max(tail.log10, floor), "approximate", done)


def permutation_p(overlap: Overlap, seed: int) -> PValue:
    """The share of all shufflings of the target that give at least this overlap."""
    if overlap.a.scores is None and overlap.df == 1 and overlap.b.ranked:
        log10 = rank_sum_p(overlap)
        if log10 is not None:
            return PValue(log10, "exact")
    a, b = _canonical(overlap.a), _canonical(overlap.b)
    limit = overlap.trace * (1 - 1e-9) - 1e-13
    tables = all_tables(a.counts, b.counts, ENUMERATED_CELLS)
    if tables is not None:
        extreme = tables[_table_traces(tables, a, b) >= limit]
        return PValue(log10_sum(log_probability(extreme)), "exact")
    if a.counts.max() < b.counts.max():
        a, b = b, a
    moved = a.n - int(a.counts.max())
    by_row = (moved if 8 * moved <= a.n else a.n / 2) + (a.df + 1) * (b.df + 1) / 4
    by_table = 3 * (len(a.counts) - 1) * (len(b.counts) - 1) + 10
    cost, tail = min(by_row, by_table), approximate_p(overlap)
    smooth = overlap.df >= SMOOTH_DF and overlap.null.skewness <= SMOOTH_SKEWNESS
    if WORK / cost < FEWEST or (smooth and cost > CHEAP):
        return tail

    def from_tables(rng: np.random.Generator, size: int) -> Floats:
        return _table_traces(_random_tables(rng, a.counts, b.counts, size), a, b)

    draw = from_tables if by_table < by_row else _shuffler(a, b)
    return _simulate(draw, (a.counts, a.scores, b.counts, b.scores), limit, seed, cost, tail)


def fisher_p(overlap: Overlap, seed: int) -> PValue:
    """The probability of all tables that are no more likely than the observed one."""
    rows, columns = np.sort(overlap.a.counts), np.sort(overlap.b.counts)
    limit = log_probability(overlap.pair.table[None])[0] + 1e-7 + 1e-14 * overlap.n
    tables = all_tables(rows, columns, FISHER_CELLS)
    if tables is not None:
        logs = log_probability(tables)
        return PValue(log10_sum(logs[logs <= limit]), "exact")

    def surprise(rng: np.random.Generator, size: int) -> Floats:
        return -log_probability(_random_tables(rng, rows, columns, size))

    cost = 2 * len(rows) * len(columns)
    return _simulate(
        surprise, ("fisher", rows, columns), -limit, seed, cost, approximate_p(overlap)
    )
