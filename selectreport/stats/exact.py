"""Exact null distributions, where they can be listed in bounded time."""

import math

import numpy as np
from scipy.special import gammaln

from selectreport.stats.column import Floats, Ints
from selectreport.stats.margin import midranks
from selectreport.stats.overlap import Overlap
from selectreport.stats.tails import LN10

RANK_SUM_WORK = 3e6


def log10_sum(logs: Floats) -> float:
    """The log10 of a sum of probabilities given as natural logs."""
    return min(0.0, float(np.logaddexp.reduce(logs)) / LN10)


def log_choose(n: np.ndarray | int, k: np.ndarray | int) -> Floats:
    return gammaln(n + 1.0) - gammaln(k + 1.0) - gammaln(n - k + 1.0)


def log_probability(tables: Ints) -> Floats:
    """The probability of each table among those with its margins."""
    first = tables[0]
    margins = gammaln(first.sum(axis=0) + 1.0).sum() + gammaln(first.sum(axis=1) + 1.0).sum()
    return margins - gammaln(first.sum() + 1.0) - gammaln(tables + 1.0).sum(axis=(1, 2))


def _log_bound(rows: Ints, columns: Ints) -> float:
    """An upper bound on the number of tables: the ways to split each row but the largest."""
    free = np.minimum(np.sort(rows)[:-1], columns.sum() - columns.max())
    return float(log_choose(free + len(columns) - 1, free).sum())


def all_tables(rows: Ints, columns: Ints, most_cells: float) -> Ints | None:
    """Every table with these margins, or None if they might hold more than `most_cells` cells."""
    cells = len(rows) * len(columns)
    if cells > 400:
        return None
    if min(_log_bound(rows, columns), _log_bound(columns, rows)) > math.log(most_cells / cells):
        return None
    if len(columns) > len(rows):
        turned = all_tables(columns, rows, most_cells)
        return None if turned is None else turned.transpose(0, 2, 1)
    left = columns[None, :].astype(np.int64)
    steps: list[tuple[Ints | None, Ints]] = []
    for row_total in rows[:-1]:
        need = np.full(len(left), row_total, np.int64)
        for j in range(len(columns) - 1):
            low = np.maximum(0, need - left[:, j + 1 :].sum(axis=1))
            choices = np.minimum(need, left[:, j]) - low + 1
            parent = np.repeat(np.arange(len(left)), choices)
            value = np.arange(len(parent)) - (np.cumsum(choices) - choices - low)[parent]
            left, need = left[parent], need[parent] - value
            left[:, j] -= value
            steps.append((parent, value))
        left[:, -1] -= need
        steps.append((None, need))
    tables = np.empty((cells, len(left)), np.int32)
    tables[len(steps) :] = left.T
    ancestor: Ints = np.arange(len(left))
    for cell, (parents, values) in reversed(list(enumerate(steps))):
        tables[cell] = values[ancestor]
        ancestor = ancestor if parents is None else parents[ancestor]
    return tables.T.reshape(-1, len(rows), len(columns))


def rank_sum_p(overlap: Overlap) -> float | None:
    """The exact two-sided log10 p of a rank sum in two groups, ties included, if that is quick.

    Subsets are counted by size and sum. Rows with the most common value are all alike, so they
    need only a binomial coefficient, and a column that is mostly zero is quick at any length.
    """
    counts, n, m = overlap.b.counts, overlap.n, int(overlap.a.counts.min())
    mode = int(counts.argmax())
    others = n - int(counts[mode])
    if others > 500:
        return None
    doubled = np.rint(2 * midranks(counts)).astype(np.int64) - (n + 1)
    ranks = np.repeat(np.delete(doubled, mode), np.delete(counts, mode))
    step = int(np.gcd.reduce(ranks - ranks[0])) or 1
    shifts = (ranks - ranks[0]) // step
    most = min(m, others)
    width = int(shifts[-most:].sum()) + 1
    if others * most * width > RANK_SUM_WORK:
        return None
    ways = np.zeros((most + 1, width))
    ways[0, 0] = 1
    for shift in shifts.tolist():
        ways[1:, shift:] += ways[:-1, : width - shift]
    size = np.arange(max(0, m - int(counts[mode])), most + 1)
    base = size * ranks[0] + (m - size) * doubled[mode]
    sums = base[:, None] + step * np.arange(width)
    observed = 2 * overlap.b.sd * abs(overlap.means[0]) * overlap.a.counts[0]
    extreme = (ways[size] * (np.abs(sums) >= observed - 0.25)).sum(axis=1)
    size, extreme = size[extreme > 0], extreme[extreme > 0]
    return log10_sum(np.log(extreme) + log_choose(counts[mode], m - size) - log_choose(n, m))
