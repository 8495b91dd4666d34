"""The test of changes: do the new parts of a feature and of the target go together?

Series that wander give the main test few independent values. Removing what each series' own past
predicts (prewhitening, Haugh 1976), or each group's mean, leaves nearly one for every row.
"""

import numpy as np

from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import Dependence

MOST_LAGS, TIMES_PER_LAG = 7, 20
PREDICTABLE = 0.05
"""The test runs where at least this share of the target, and of the feature, is not new."""
SEASON_TIMES = 100
CYCLES = (4, 7, 12, 24, 52, 365)
"""Lengths of a calendar cycle, where time is a plain counter."""


def _past(dependence: Dependence, series: Floats) -> list[Floats]:
    """The series' mean at each of the times just before each row's, within its group if any."""
    assert dependence.period is not None
    units, groups = dependence.period, np.zeros(int(dependence.period.max()) + 1, np.int64)
    if dependence.group is not None:
        times = len(groups)
        visits, units = np.unique(dependence.group * np.int64(times) + units, return_inverse=True)
        groups = visits // times
    means, steps = np.bincount(units, series) / np.bincount(units), np.arange(len(groups))
    length = len(groups) / (len(np.unique(groups)))
    past = []
    for lag in range(1, int(np.clip(length / TIMES_PER_LAG, 1, MOST_LAGS)) + 1):
        earlier = np.maximum(steps - lag, np.searchsorted(groups, groups))
        past.append(means[earlier][units])
    return past


def innovations(dependence: Dependence, series: Floats) -> Floats:
    """What is new in each row, with mean 0."""
    group, period = dependence.group, dependence.period
    if period is None or (group is not None and 2 * np.bincount(group).mean() < TIMES_PER_LAG):
        assert group is not None
        return series - (np.bincount(group, series) / np.maximum(np.bincount(group), 1))[group]
    past = np.array([np.ones(len(series)), *_past(dependence, series)])
    return series - np.linalg.lstsq(past @ past.T, past @ series, rcond=1e-10)[0] @ past


def new_parts(dependence: Dependence, series: Floats) -> Floats:
    """The innovations of those series that are partly predictable, and partly new."""
    found = [(innovations(dependence, row), row.var()) for row in series]
    kept = [new for new, whole in found if 1e-9 * whole < new.var() < (1 - PREDICTABLE) * whole]
    return np.array(kept).reshape(len(kept), series.shape[1])


def _repeats_by(values: Floats, key: Ints) -> bool:
    """Whether values with one key are equal, over enough times to rule out luck."""
    order = np.argsort(key, kind="stable")
    same = key[order][1:] == key[order][:-1]
    earlier, later = values[order][:-1][same], values[order][1:][same]
    enough = len(later) >= min(SEASON_TIMES, len(values) / 2) and np.ptp(later) > 0
    return bool(enough and np.mean(np.abs(later - earlier) <= 0.02 * np.ptp(values)) >= 0.98)


def follows_calendar(
    values: Floats, period: Ints, time: Floats, *, dates: bool, ordered: bool
) -> bool:
    """Whether a feature rises or falls steadily with time, or is a function of the calendar.

    Such a feature describes the target's own trend or seasons. It is no second random series, so
    it cannot be related to the target spuriously.
    """
    at = np.empty(int(period.max()) + 1)
    at[period] = values
    if not (at[period] == values).all() or len(at) < 3:
        return False
    steps, moments = np.diff(at), np.empty(len(at))
    if (ordered and ((steps >= 0).all() or (steps <= 0).all())) or np.count_nonzero(steps) == 1:
        return True
    moments[period] = time
    if dates:
        days = np.floor(moments).astype("M8[D]")
        months = days.astype("M8[M]")
        day_of_month = (days - months).astype(int)
        keys = [
            months.astype(int) % 12 * 31 + day_of_month,
            np.rint(moments * 24).astype(int) % 168,
        ]
    else:
        keys = [np.rint(moments).astype(np.int64) % length for length in CYCLES]
    sticky = np.count_nonzero(steps)
    return any(_repeats_by(at, key) and sticky >= (len(at) / len(np.unique(key))) for key in keys)
