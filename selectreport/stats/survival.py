"""Risk sets, and what follows from them: the Cox model, log-rank, Kaplan-Meier, concordance."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from selectreport.stats.column import Floats, Ints

CONCORDANCE_STEPS = 512
"""Past so many risks or times of events, concordance takes neighbouring ones as equal."""


def _from_the_end(values: np.ndarray) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


class RiskSets:
    """The events in order of time, and those for which each row is at risk.

    Ties follow Efron's (1977) rule.
    """

    def __init__(self, duration: Floats, event: np.ndarray, strata: Ints | None = None) -> None:
        """With `strata`, each stratum's times follow those of the one before."""
        if strata is not None:
            duration = strata * float(len(duration)) + np.unique(duration, return_inverse=True)[1]
        self.events = np.flatnonzero(event)
        self.events = self.events[np.argsort(duration[self.events], kind="stable")]
        times = duration[self.events]
        self.seen = np.searchsorted(times, duration, "right")
        """Each row is at risk for the events from `first` up to this."""
        self.first = None if strata is None else np.searchsorted(times, strata * len(duration))
        self.duration, self.event = duration, event * 1.0
        self.before = np.searchsorted(times, times)
        """For each event, how many came at an earlier time."""
        self._tied = np.flatnonzero(self.seen[self.events] - self.before > 1)
        self._ties = np.unique(self.before[self._tied], return_index=True, return_counts=True)[1:]

    @cached_property
    def in_order(self) -> tuple[Ints, Floats, np.ndarray]:
        """The rows by time, with their durations and events. At one time, events come first."""
        order = np.argsort(self.event == 0, kind="stable")
        order = order[np.argsort(self.duration[order], kind="stable")]
        return order, self.duration[order], self.event[order] > 0

    @cached_property
    def places(self) -> Ints:
        """Each row's place in time, where a censored row follows the events of its own time."""
        times = np.cumulative_sum(self.before == np.arange(len(self.before)), include_initial=True)
        return _coarse(2 * times.take(self.seen) + (self.event == 0), 2 * CONCORDANCE_STEPS)

    def at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of the rows' values over the rows at risk."""
        leaving = np.bincount(self.seen, values, len(self.events) + 1)
        if self.first is not None:
            leaving -= np.bincount(self.first, values, len(self.events) + 1)
        return _from_the_end(leaving)[1:]

    def _within_ties(self, values: Floats) -> Floats:
        starts, sizes = self._ties
        return np.add.reduceat(values, starts).repeat(sizes)

    def together(self, values: np.ndarray) -> Floats:
        """For each event, the sum of the events' values over those at its time."""
        total = values.astype(float)
        total[self._tied] = self._within_ties(total[self._tied])
        return total

    def efron(self, values: Floats, gone: Floats) -> Floats:
        """The sum over each event's risk set, less the share `gone` of its tied events."""
        total, tied = self.at_risk(values), self._tied
        total[tied] -= gone[tied] * self._within_ties(values[self.events[tied]])
        return total

    def accumulated(self, steps: Floats, gone: Floats) -> Floats:
        """For each row, the sum of each event's step while the row was at risk."""
        running, tied = np.cumulative_sum(steps, include_initial=True), self._tied
        total = running.take(self.seen)
        if self.first is not None:
            total -= running.take(self.first)
        total[self.events[tied]] -= self._within_ties(steps[tied] * gone[tied])
        return total


class Ties(NamedTuple):
    """How each event counts among those of its time. A row of weight 0 takes no part."""

    gone: Floats
    """The share of its tied events that each event's risk set has lost."""
    share: Floats

    @classmethod
    def of(cls, sets: RiskSets, weight: Floats) -> Ties:
        own = weight[sets.events]
        earlier = np.cumsum(counted := own > 0) - counted
        each = counted / np.maximum(sets.together(counted), 1.0)
        return cls((earlier - earlier[sets.before]) * each, sets.together(own) * each)


class Hazards:
    """The Cox model at given relative risks."""

    def __init__(self, sets: RiskSets, risk: Floats, weight: Floats, ties: Ties) -> None:
        self.sets, self.risk, self.mass = sets, risk, risk * weight
        self.gone, self.share = ties
        self.total = np.maximum(sets.efron(self.mass, self.gone), 1e-300)
        self.expected = risk * sets.accumulated(self.share / self.total, self.gone)

    def means(self, terms: Floats) -> Floats:
        """Each term's mean over each event's risk set."""
        means = np.empty((len(terms), len(self.total)))
        for mean, x in zip(means, terms, strict=True):
            np.divide(self.sets.efron(self.mass * x, self.gone), self.total, out=mean)
        return means

    def schoenfeld(self, x: Floats, mean: Floats) -> Floats:
        sets = self.sets
        tied = np.maximum(sets.together(self.share), 1e-300)
        return x[sets.events] - sets.together(mean * self.share) / tied

    def score_residuals(self, terms: Floats, means: Floats) -> Floats:
        """Lin and Wei's (1989), for the robust variance."""
        found, steps = terms * -self.expected, self.share / self.total
        for row, x, mean in zip(found, terms, means, strict=True):
            row += self.risk * self.sets.accumulated(mean * steps, self.gone)
            row[self.sets.events] += self.schoenfeld(x, mean)
        return found


def log_rank(duration: Floats, event: np.ndarray, group: Ints) -> float:
    """Mantel's (1966) chi-square, with the hypergeometric variance."""
    sets, size = RiskSets(duration, event), int(group.max()) + 1
    total = sets.at_risk(np.ones(len(group)))
    shares = np.array([sets.at_risk((group == k) * 1.0) for k in range(size)]) / total
    excess = np.bincount(group, sets.event) - shares.sum(axis=1)
    spread = (total - sets.together(np.ones(len(total)))) / np.maximum(total - 1, 1)
    variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return float(excess @ np.linalg.pinv(variance, 1e-12, hermitian=True) @ excess)


def kaplan_meier(weight: Floats, event: np.ndarray) -> Floats:
    """The share without an event at first, and after each of these rows, which are in order."""
    left = np.maximum(1 - weight * event / _from_the_end(weight), 0)
    return np.cumulative_prod(left, include_initial=True)


def _coarse(ranks: Ints, most: int) -> Ints:
    return ranks >> (int(ranks.max()) // most).bit_length()


def concordance(ranks: Ints, sets: RiskSets, weight: Floats) -> float:
    """Harrell's C: how often, of two rows, the one with the earlier event has the higher risk.

    `ranks` numbers the distinct risks from the lowest.
    """
    risk, time = _coarse(ranks, CONCORDANCE_STEPS), sets.places
    shape = int(time.max()) + 2, int(risk.max()) + 2
    table = np.bincount(time * shape[1] + risk + 1, weight, shape[0] * shape[1]).reshape(shape)
    # The weight of the rows from each time on, and under each risk.
    under = np.cumsum(table[::-1], axis=0).cumsum(axis=1)[::-1]
    later, risk, weight = time[sets.events] + 1, risk[sets.events], weight[sets.events]
    pairs = float(weight @ under[later, -1])
    lower = float(weight @ (under[later, risk] + under[later, risk + 1])) / 2
    return lower / pairs if pairs > 0 else np.nan
