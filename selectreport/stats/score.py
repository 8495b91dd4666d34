"""A robust score test of whether two series of scores, one for each row, move together."""

from typing import NamedTuple

import numpy as np

from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats
from selectreport.stats.margin import Margin, fewest_rows, usable
from selectreport.stats.pair import Coded

CONTRASTS, FEW_CODES = 6, 12


class Contrasts(NamedTuple):
    """A column as standardised series: its ranks, or an indicator for each common level."""

    series: Floats
    codes: np.ndarray
    """Each row's value in `margin`; -1 where it has none, and the series are 0."""
    margin: Margin

    @classmethod
    def of(cls, column: Column, *, ranks: bool = True, presence_only: bool = False) -> Contrasts:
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
        scores = (np.arange(len(margin) + 1) == np.array(levels)[:, None]) - share
        scores[:, -1] = 0
        return cls((scores / np.sqrt(share * (1 - share))).take(codes, axis=1), codes, margin)

    def finer(self, column: Column) -> list[Contrasts]:
        """What the column's ranks or levels miss, as one series each.

        These are being missing, each of a few codes, the distance from the median, and a weekend.
        """
        margin, present = self.margin, self.codes >= 0

        def flag(inside: np.ndarray, *labels: str) -> Contrasts:
            values = np.where(present, inside, np.nan)
            return Contrasts.of(Column(column.name, "binary", values, labels))

        found = [] if present.all() else [Contrasts.of(column, presence_only=True)]
        if margin.ordered and len(margin) > 2 and len(self.series):
            if (
                margin.type != "datetime"
                and len(margin) <= FEW_CODES
                and not (margin.keys % 1).any()
            ):
                names = (
                    [f"{key:.0f}" for key in margin.keys]
                    if margin.quantity
                    else map(margin.label, range(len(margin)))
                )
                found += [flag(self.codes == k, "any other", name) for k, name in enumerate(names)]
            else:
                away = np.abs(self.series[0])
                away = (away - away[present].mean()) / (away[present].std() or 1.0) * present
                found.append(self._replace(series=away[None]))
            if margin.type == "datetime":
                weekend = (np.floor(margin.keys) + 3) % 7 >= 5
                found.append(flag(weekend[self.codes], "Monday to Friday", "the weekend"))
        return [contrast for contrast in found if len(contrast.series)]


class Correlation(NamedTuple):
    z: float
    r: float
    products: Floats
    """Each row's part of the score."""

    def in_population(self, efficiency: float) -> Correlation:
        """Where one series is weighted, r is on the scale of the rows that the sample is worth."""
        return self._replace(r=max(-1.0, min(self.r / efficiency**0.5, 1.0)))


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
