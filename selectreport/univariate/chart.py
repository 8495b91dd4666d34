"""The target by level or quantile bin of a feature, with 95% intervals."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import special

from selectreport.results import Bin, Chart, Estimate
from selectreport.stats.bins import MOST_LEVELS, commonest, fold
from selectreport.stats.column import Floats, Ints
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.families import FAMILIES
from selectreport.stats.margin import Margin
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.tails import Z95

MOST_SERIES = 6
OWN_SPREAD_ROWS = 5


@dataclass(frozen=True, eq=False)
class Bins:
    """A feature's bins: `values` for the rows that have one, then one for those missing."""

    values: Pair | None
    missingness: Pair | None
    target: Margin
    ordered: bool = False
    folded: bool = False
    fewest: int = 1
    """A bin of fewer rows is left off the chart."""

    @classmethod
    def of(cls, values: Pair | None, missingness: Pair | None, target: Margin) -> Bins:
        """Without `values`, the rows that have a value form one bin."""
        fewest = fewest_shown(target.n)
        if values is None:
            return cls(None, missingness, target, fewest=fewest)
        x = values.x
        if x.quantity or (x.ordered and len(x) > MOST_LEVELS):
            return cls(values.binned, missingness, target, ordered=True, fewest=fewest)
        levels, place = fold(x, fewest=fewest)
        pair = values if levels is x else values.regroup(levels, place)
        return cls(pair, missingness, target, x.ordered, levels is not x, fewest)

    @property
    def shown(self) -> np.ndarray:
        return self.counts >= self.fewest

    @cached_property
    def parts(self) -> list[tuple[Pair, slice]]:
        found = [
            (self.values, slice(None)),
            (self.missingness, slice(int(self.values is not None), 2)),
        ]
        return [(pair, rows) for pair, rows in found if pair is not None]

    @cached_property
    def labels(self) -> list[str]:
        return [pair.x.label(i) for pair, rows in self.parts for i in range(len(pair.x))[rows]]

    @cached_property
    def counts(self) -> Ints:
        return np.concatenate([pair.x.counts[rows] for pair, rows in self.parts])

    @cached_property
    def table(self) -> Ints:
        """Rows of each class in each bin."""
        tables = []
        for pair, rows in self.parts:
            table = np.zeros((len(pair.x), len(self.target)), np.int64)
            table[:, np.searchsorted(self.target.keys, pair.y.keys)] = pair.table
            tables.append(table[rows])
        return np.concatenate(tables)

    def of_rows(self) -> Ints:
        """Each row's bin."""
        codes = np.full(self.target.n, len(self.labels) - 1)
        pair = self.values or self.missingness
        assert pair is not None
        rows, x, _ = pair.coding()
        codes[slice(None) if rows is None else rows] = x
        return codes


def _rates(bins: Bins, classes: Ints, design_effect: Floats) -> Floats:
    """Wilson intervals."""
    rate = bins.table[:, classes] / bins.counts[:, None]
    k = Z95**2 * np.minimum(design_effect / bins.counts, 1)[:, None]
    half = np.sqrt(k * rate * (1 - rate) + k * k / 4)
    low, high = (rate + k / 2 - half) / (1 + k), (rate + k / 2 + half) / (1 + k)
    return np.stack([rate, np.clip(low, 0, rate), np.clip(high, rate, 1)], axis=-1)


def _means(bins: Bins, design_effect: Floats) -> Floats:
    """Student intervals. A bin of very few rows uses the whole target's standard deviation."""
    overlaps = [(Overlap(p, p.x.as_groups, p.y.as_values), rows) for p, rows in bins.parts]
    mean = np.concatenate([o.b.mean + o.b.sd * o.means[rows] for o, rows in overlaps])
    squares = np.concatenate([o.b.sd**2 * o.squares[rows] for o, rows in overlaps])
    df, target = np.maximum(bins.counts - 1, 1), bins.target
    spread = np.where(
        bins.counts < OWN_SPREAD_ROWS,
        Z95 * target.as_values.sd,
        special.stdtrit(df, 0.975) * np.sqrt(squares / df),
    )
    half = spread * np.sqrt(np.minimum(design_effect / bins.counts, 1))
    # A rare smallest or largest value must not show as the end of an interval.
    least, most = target.values[[0, -1]]
    floor = least if target.counts[0] >= target.fewest else 0 if least >= 0 else -np.inf
    ceiling = most if target.counts[-1] >= target.fewest else np.inf
    low = np.minimum(np.maximum(mean - half, floor), mean)
    high = np.maximum(np.minimum(mean + half, ceiling), mean)
    return np.stack([mean, low, high], axis=-1)[:, None, :]


def chart(bins: Bins, of_test: float, of_mean: float) -> Chart:
    """A small bin has the test's design effect, and a bin of all rows that of the target's mean."""
    design_effect = of_test + max(of_mean - of_test, 0) * bins.counts / bins.target.n
    target, size = bins.target, len(bins.labels)
    positives = [None] * size
    measure = FAMILIES[target.type].chart
    if measure == "mean":
        levels = "" if target.quantity else " (as a score)"
        series, overall = [f"Mean {target.name}{levels}"], [target.as_values.mean]
        estimates = _means(bins, design_effect)
    else:
        classes = commonest(target.counts, MOST_SERIES)
        if target.type == "binary":
            classes = np.array([target.event])
            positives = bins.table[:, classes[0]].tolist()
        series = [f"{target.name} = {target.label(index)}" for index in classes]
        overall = (target.counts[classes] / target.n).tolist()
        estimates = _rates(bins, classes, design_effect)
    missing = size - 1 if bins.missingness else size
    other = missing - 1 if bins.folded else size
    rows = [
        Bin(
            label=label,
            kind="missing" if i == missing else "other" if i == other else "value",
            n=int(bins.counts[i]),
            estimates=[Estimate(value=v, low=low, high=high) for v, low, high in triples],
            positives=positives[i],
        )
        for i, (label, triples) in enumerate(zip(bins.labels, estimates.tolist(), strict=True))
    ]
    return Chart(
        measure=measure,
        series=series,
        overall=overall,
        ordered=bins.ordered,
        by=bins.values.x.name if bins.values else None,
        bins=rows,
    )


def publishable(drawn: Chart, bins: Bins) -> Chart:
    """Without the bins, and the target's classes, that have too few rows to be shown."""
    target, series = bins.target, np.ones(len(drawn.series), bool)
    if len(series) > 1:
        counts = target.counts[commonest(target.counts, MOST_SERIES)]
        series = counts >= min(bins.fewest, int(counts.max()))
    if bins.shown.all() and series.all():
        return drawn
    curves = drawn.curves and drawn.curves.model_copy(
        update={
            field: list(compress(getattr(drawn.curves, field), bins.shown))
            for field in ("survival", "at_risk")
        }
    )
    update = {
        "series": list(compress(drawn.series, series)),
        "overall": list(compress(drawn.overall, series)),
        "bins": [
            bin.model_copy(update={"estimates": list(compress(bin.estimates, series))})
            for bin in compress(drawn.bins, bins.shown)
        ],
        "curves": curves,
    }
    return drawn.model_copy(update=update)
