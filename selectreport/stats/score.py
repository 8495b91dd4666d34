"""A robust score test of whether two series of scores, one for each row, move together."""

from typing import NamedTuple

import numpy as np

from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats
from selectreport.stats.margin import Margin, fewest_rows, usable
from selectreport.stats.pair import Coded

CONTRASTS = 6


class Contrasts(NamedTuple):
    """A column as standardised series: its ranks, or an indicator for each common level."""

    series: Floats
    codes: np.ndarray
    """Each row's value in `margin`; -1 where it has none, and the series are 0."""
    margin: Margin

    @classmethod
    def of(cls, column: Column, *, ranks: bool = True, presence_only: bool = False) -> "Contrasts":
        present = usable(column.values)
        if presence_only:
            column = Column(column.name, "binary", 1.0 - present, ("present", "missing"))
            present = np.ones(len(present), bool)
        rows = None if present.all() else np.flatnonzero(present)
        coded, codes = Coded.of(column.take(rows)), np.full(len(present), -1, np.int32)
        margin, fewest = coded.margin, fewest_rows(len(present))
        codes[slice(None) if rows is None else rows] = coded.codes
        if len(margin) < 2 or margin.n - margin.counts.max() < fewest:
            return cls(np.zeros((0, len(codes))), codes, margin)
        if margin.type != "categorical" or len(margin) == 2:
            scores = (margin.as_ranks if ranks else margin.as_clipped).scores
            assert scores is not None
            return cls(np.append(scores, 0).take(codes)[None], codes, margin)
        levels = [k for k in commonest(margin.counts, CONTRASTS) if margin.counts[k] >= fewest]
        share = margin.counts[levels, None] / margin.n
        series = ((codes == np.array(levels)[:, None]) - share) / np.sqrt(share * (1 - share))
        return cls(series * present, codes, margin)


class Correlation(NamedTuple):
    z: float
    r: float
    products: Floats
    """Each row's part of the score."""


def correlate(x: Floats, y: Floats) -> Correlation:
    """Both series have mean 0. The variance is the larger of the robust and the shuffling one.

    The robust variance alone is too small where a rare level meets no rare event.
    """
    products, n = x * y, len(x)
    total, scale = float(products.sum()), float(np.square(x).sum() * np.square(y).sum())
    if scale <= 1e-18 * n * n:
        return Correlation(0.0, 0.0, products)
    variance = max(float(np.square(products).sum()), scale / max(n - 1, 1))
    return Correlation(total / variance**0.5, total / scale**0.5, products)
