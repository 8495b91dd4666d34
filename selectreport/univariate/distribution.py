"""A feature's distribution, in enough detail for a later run to compare its own with."""

import numpy as np

from selectreport.results import Distribution
from selectreport.stats.bins import MOST_LEVELS
from selectreport.stats.column import Column, Floats
from selectreport.stats.dependence import Dependence
from selectreport.stats.margin import encode, usable
from selectreport.stats.score import Contrasts
from selectreport.stats.scorecard import round_between

QUANTILES = np.arange(1, 40) / 40


def spread_effect(column: Column, dependence: Dependence | None) -> float:
    """The design effect of the column's own distribution."""
    if not dependence:
        return 1.0
    series: list[Floats] = [*Contrasts.of(column).series]
    series += [*Contrasts.of(column, presence_only=True).series]
    return max(map(dependence.of_mean, series), default=1.0)


def distribution(column: Column, dependence: Dependence | None) -> Distribution:
    """A value that few rows have is not given: a round number just under it stands in."""
    x = encode(column, np.flatnonzero(usable(column.values)))[0]
    fewest, reached = x.fewest, np.cumsum(x.counts, dtype=np.int64)
    values, below, through = list[float](), list[int](), [0]
    if x.n and (x.quantity or (x.ordered and len(x) > MOST_LEVELS)):
        for i in np.unique(np.searchsorted(reached, QUANTILES * x.n)).tolist():
            value, under, upto = float(x.keys[i]), int(reached[i] - x.counts[i]), int(reached[i])
            if x.counts[i] < fewest:
                value, upto = round_between(float(x.keys[max(i - 1, 0)]), value) if i else 0, under
            gaps = under - through[-1], x.n - upto
            if upto > through[-1] and not any(0 < gap < fewest for gap in gaps):
                values.append(value)
                below.append(under)
                through.append(upto)
    return Distribution(
        n=x.n,
        values=values,
        below=below,
        through=through[1:],
        design_effect=round(spread_effect(column, dependence), 6),
    )
