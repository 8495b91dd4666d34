"""One overlap, measured again on many subsets of the rows from a single pass over them."""

import math
from typing import NamedTuple

import numpy as np

from selectreport.column import Floats, Ints
from selectreport.methods.chart import Bins
from selectreport.methods.dependence import Dependence
from selectreport.methods.intervals import Explained
from selectreport.methods.margin import Side
from selectreport.methods.overlap import Overlap, basis
from selectreport.methods.running import Finding
from selectreport.methods.tails import Z95
from selectreport.results import Estimate, Period


class Subsets(NamedTuple):
    """Each row lies in one block, and each subset is a row of `picks`: 1 for the blocks in it."""

    block: Ints
    picks: Floats
    labels: tuple[str, ...] = ()


class _Measured(NamedTuple):
    n: Floats
    trace: Floats
    df: Floats
    dimensions: Floats
    sign: Floats


def _measure(overlap: Overlap, subsets: Subsets) -> _Measured:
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
    cross = sums(column_a * shape[2] + column_b, shape[1] * shape[2], weight_a * weight_b).reshape(
        shape
    )
    cross -= total_a[:, :, None] * (total_b / n)[:, None, :]
    trace = np.einsum("sij,sij,si,sj->s", cross, cross, 1 / norm_a, 1 / norm_b)
    return _Measured(n[:, 0], trace, df_a * df_b, np.minimum(df_a, df_b), np.sign(cross[:, -1, -1]))


def retest(finding: Finding, subsets: Subsets) -> tuple[Floats, Floats]:
    """The log10 p-value and the share explained in each subset, by the moment-matched tail."""
    overlap, found = finding.overlap, _measure(finding.overlap, subsets)
    excess = (found.n - 1) * found.trace / (finding.result.design_effect or 1) - found.df
    log10_p = overlap.null.tails((excess + overlap.df) / (overlap.n - 1))
    room = np.maximum((found.n - 1) * found.dimensions - found.df, 1)
    return log10_p, np.clip(((found.n - 1) * found.trace - found.df) / room, 0, 1)


def _period_effect(finding: Finding, found: _Measured, index: int) -> Estimate | None:
    n, trace, df, dimensions, sign = (float(values[index]) for values in found)
    if not df or n < 10:
        return None
    overlap, r2 = finding.overlap, min(trace / dimensions, 1.0)
    inflation, design_effect = max(1.0, overlap.variance_ratio), finding.result.design_effect or 1
    if overlap.df == 1:
        sign *= 1 if overlap.pair.x.event and overlap.pair.y.event else -1
        z = math.atanh(min(math.sqrt(r2), 1 - 1e-12)) * sign
        half = Z95 * math.sqrt(inflation * design_effect / (n - 3))
        return Estimate(value=math.tanh(z), low=math.tanh(z - half), high=math.tanh(z + half))
    explained = Explained.from_share(r2, (n - 1) * dimensions, df, inflation, design_effect)
    value, low, high = (
        math.sqrt(v) for v in (explained.value, explained.limit(-Z95), explained.limit(Z95))
    )
    return Estimate(value=value, low=low, high=high)


def by_period(finding: Finding, bins: Bins, periods: Subsets) -> list[Period]:
    width = len(bins.labels)
    flat = periods.block.astype(np.intp) * width + bins.of_rows()
    counts = np.bincount(flat, minlength=len(periods.labels) * width).reshape(-1, width)
    sizes = counts.sum(axis=1)
    shares = np.maximum(counts, 0.5) / sizes[:, None]
    psi = ((shares - shares[0]) * np.log(shares / shares[0])).sum(axis=1)
    found = _measure(finding.overlap, periods)
    return [
        Period(label=label, n=int(sizes[i]), effect=_period_effect(finding, found, i), psi=psi[i])
        for i, label in enumerate(periods.labels)
    ]


def chance_psi(bins: Bins, periods: Subsets, dependence: Dependence) -> float:
    """The index that sampling alone gives, from the feature's memory within the periods."""
    codes, sizes = bins.of_rows(), np.bincount(periods.block)
    within = codes - (np.bincount(periods.block, codes) / sizes)[periods.block]
    return (len(bins.labels) - 2 + dependence.of_mean(within)) * float(
        1 / sizes[0] + 1 / sizes.min()
    )
