"""The test of changes: do the new parts of a feature and of the target go together?

Series that wander give the main test few independent values. Removing what each series' own past
predicts (prewhitening, Haugh 1976), or each group's mean, leaves nearly one for every row.
"""

import numpy as np

from selectreport.stats.autocorrelation import FEWEST_GROUPS
from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import Dependence

MOST_LAGS, TIMES_PER_LAG = 7, 20
PREDICTABLE = 0.05
"""The test runs where at least this share of the target, and of the feature, is not new."""


def _past(dependence: Dependence, series: Floats) -> list[Floats]:
    """The series' mean at each of the times just before each row's, within its group if any."""
    assert dependence.period is not None
    units = dependence.period
    groups: Ints = np.zeros(int(units.max()) + 1, np.int64)
    if dependence.group is not None:
        times = len(groups)
        visits, units = np.unique(dependence.group * np.int64(times) + units, return_inverse=True)
        groups = visits // times
    means, steps = np.bincount(units, series) / np.bincount(units), np.arange(len(groups))
    length, starts = (
        len(groups) / (np.count_nonzero(np.diff(groups)) + 1),
        np.searchsorted(groups, groups),
    )
    past = []
    for lag in range(1, int(np.clip(length / TIMES_PER_LAG, 1, MOST_LAGS)) + 1):
        past.append(means.take(np.maximum(steps - lag, starts)).take(units))
    return past


def innovations(dependence: Dependence, series: Floats) -> Floats:
    """What is new in each row, with mean 0."""
    group, period = dependence.group, dependence.period
    if period is None or (group is not None and 2 * np.bincount(group).mean() < TIMES_PER_LAG):
        assert group is not None
        return series - (np.bincount(group, series) / np.maximum(np.bincount(group), 1))[group]
    past = np.array([np.ones(len(series)), *_past(dependence, series)])
    return series - np.linalg.lstsq(past @ past.T, past @ series, rcond=1e-10)[0] @ past


def _varies_within(group: Ints | None, series: Floats) -> bool:
    """Whether it varies within more than a stray group, such as two subjects with one key."""
    if group is None:
        return True
    some = np.empty(int(group.max()) + 1)
    some[group] = series
    return bool(
        np.count_nonzero(np.bincount(group, series != some[group]))
        >= min(FEWEST_GROUPS, len(some) / 2)
    )


def new_parts(dependence: Dependence, series: Floats) -> Floats:
    """The innovations of those series that are partly predictable, and partly new."""
    varied = (row for row in series if _varies_within(dependence.group, row))
    found = [(innovations(dependence, row), row.var()) for row in varied]
    kept = [new for new, whole in found if 1e-9 * whole < new.var() < (1 - PREDICTABLE) * whole]
    return np.array(kept).reshape(len(kept), series.shape[1])
