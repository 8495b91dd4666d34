"""One overlap, measured again on many subsets of the rows from a single pass over them."""

from typing import NamedTuple

import numpy as np

from selectreport.stats.column import Floats, Ints
from selectreport.stats.margin import Side
from selectreport.stats.overlap import Overlap, basis


class Subsets(NamedTuple):
    """Each row lies in one block, and each subset is a row of `picks`: 1 for the blocks in it."""

    block: Ints
    picks: Floats
    labels: tuple[str, ...] = ()

    def tables(self, rows: Ints | None, x: Ints, y: Ints) -> Floats:
        """Each subset's table of counts, from two codes for each of the given rows."""
        shape = (self.picks.shape[1], int(x.max()) + 1, int(y.max()) + 1)
        cells = np.ravel_multi_index(
            (self.block if rows is None else self.block[rows], x, y), shape
        )
        return np.tensordot(self.picks, np.bincount(cells, None, np.prod(shape)).reshape(shape), 1)


class SubsetOverlaps(NamedTuple):
    n: Floats
    trace: Floats
    df: Floats
    dimensions: Floats
    sign: Floats


def overlaps_in(overlap: Overlap, subsets: Subsets) -> SubsetOverlaps:
    coding = overlap.pair.coding()
    block = coding.pick(subsets.block).astype(np.intp)

    def sums(column: Ints | int, width: int, weight: Floats | None) -> Floats:
        totals = np.bincount(block * width + column, weight, subsets.picks.shape[1] * width)
        return subsets.picks @ totals.reshape(-1, width)

    n = np.maximum(sums(0, 1, None), 1)

    def describe(side: Side, codes: Ints) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        columns, weights, width = basis(side)
        column, weight = columns[codes], weights[codes]
        total = sums(column, width, weight)
        norm = total if side.scores is None else sums(0, 1, weight * weight) - total**2 / n
        present = norm > 1e-9
        df = np.maximum(present.sum(axis=1) - (side.scores is None), 0)
        return column, weight, total, np.where(present, norm, np.inf), df

    column_a, weight_a, total_a, norm_a, df_a = describe(overlap.a, coding.x)
    column_b, weight_b, total_b, norm_b, df_b = describe(overlap.b, coding.y)
    shape = (len(n), total_a.shape[1], total_b.shape[1])
    cell = column_a * shape[2] + column_b
    cross = sums(cell, shape[1] * shape[2], weight_a * weight_b).reshape(shape)
    cross -= total_a[:, :, None] * (total_b / n)[:, None, :]
    trace = np.einsum("sij,sij,si,sj->s", cross, cross, 1 / norm_a, 1 / norm_b)
    return SubsetOverlaps(
        n[:, 0], trace, df_a * df_b, np.minimum(df_a, df_b), np.sign(cross[:, -1, -1])
    )


def retest(overlap: Overlap, found: SubsetOverlaps, design_effect: float) -> tuple[Floats, Floats]:
    """The log10 p-value and the share explained in each subset, by the moment-matched tail."""
    excess = (found.n - 1) * found.trace / design_effect - found.df
    log10_p = overlap.null.tails((excess + overlap.df) / (overlap.n - 1))
    room = np.maximum((found.n - 1) * found.dimensions - found.df, 1)
    return log10_p, np.clip(((found.n - 1) * found.trace - found.df) / room, 0, 1)
