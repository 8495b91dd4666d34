"""A feature's effect and its population stability index (PSI), period by period."""

import math

import numpy as np

from selectreport.results import Estimate, Period
from selectreport.stats.dependence import Dependence
from selectreport.stats.intervals import Explained
from selectreport.stats.subsets import SubsetOverlaps, Subsets, overlaps_in
from selectreport.stats.tails import Z95
from selectreport.univariate.chart import Bins
from selectreport.univariate.findings import Finding

PERIOD_ROWS = 10
"""A period with fewer rows gets no effect size."""


def _period_effect(finding: Finding, found: SubsetOverlaps, index: int) -> Estimate | None:
    n, trace, df, dimensions, sign = (float(values[index]) for values in found)
    if not df or n < PERIOD_ROWS:
        return None
    overlap, r2 = finding.overlap, min(trace / dimensions, 1.0)
    inflation, design_effect = max(1.0, overlap.variance_ratio), finding.result.design_effect or 1
    if overlap.df == 1:
        sign *= 1 if overlap.pair.x.event and overlap.pair.y.event else -1
        z = math.atanh(min(math.sqrt(r2), 1 - 1e-12)) * sign
        half = Z95 * math.sqrt(inflation * design_effect / (n - 3))
        return Estimate(value=math.tanh(z), low=math.tanh(z - half), high=math.tanh(z + half))
    return Explained.from_share(r2, (n - 1) * dimensions, df, inflation, design_effect).strength


def by_period(finding: Finding, bins: Bins, periods: Subsets) -> list[Period]:
    codes = bins.of_rows()
    counts = periods.tables(None, codes, np.zeros_like(codes))[:, :, 0]
    sizes = counts.sum(axis=1)
    shares = np.maximum(counts, 0.5) / sizes[:, None]
    psi = ((shares - shares[0]) * np.log(shares / shares[0])).sum(axis=1)
    if finding.effect_in:
        effects = [
            finding.effect_in(periods.block == i) if size >= PERIOD_ROWS else None
            for i, size in enumerate(sizes)
        ]
    else:
        found = overlaps_in(finding.overlap, periods)
        effects = [_period_effect(finding, found, i) for i in range(len(sizes))]
    return [
        Period(
            label=label,
            n=int(sizes[i]),
            effect=effects[i],
            psi=psi[i],
        )
        for i, label in enumerate(periods.labels)
        if sizes[i] >= bins.fewest
    ]


def chance_psi(bins: Bins, periods: Subsets, dependence: Dependence) -> float:
    """The PSI that sampling alone would give, allowing for autocorrelation within the periods."""
    codes, sizes = bins.of_rows(), np.bincount(periods.block)
    within = codes - (np.bincount(periods.block, codes) / sizes)[periods.block]
    return (len(bins.labels) - 2 + dependence.of_mean(within)) * float(
        1 / sizes[0] + 1 / sizes.min()
    )
