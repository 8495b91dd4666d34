"""Risk sets, and what follows from them: the Cox model, log-rank, Kaplan-Meier, concordance."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from selectreport.stats.column import Floats, Ints
from selectreport.stats.margin import fewest_rows

CURVE_POINTS = 41


def _from_the_end(values: np.ndarray) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


class RiskSets:
    """The events in order of time, and those for which each row is at risk.

    Ties follow Efron's (1977) rule.
    """

    def __init__(self, duration: Floats, event: np.ndarray, strata: Ints | None = None) -> None:
        """With `strata`, `times` are only keys, and the strata's times follow each other."""
        if strata is not None:
            duration = strata * float(len(duration)) + np.unique(duration, return_inverse=True)[1]
        self.events = np.flatnonzero(event)
        self.events = self.events[np.argsort(duration[self.events], kind="stable")]
        self.times = duration[self.events]
        self.seen = np.searchsorted(self.times, duration, "right")
        """Each row is at risk for the events from `first` up to this."""
        self.first = None if strata is None else np.searchsorted(self.times, strata * len(duration))
        self.duration, self.event = duration, event * 1.0
        self.before = np.searchsorted(self.times, self.times)
        """For each event, how many came at an earlier time."""
        self._tied = np.flatnonzero(self.seen[self.events] - self.before > 1)
        self._ties = np.unique(self.before[self._tied], return_index=True, return_counts=True)[1:]

    @cached_property
    def grid(self) -> tuple[Floats, Ints]:
        """Even times for a curve, short of the last few rows, and how many each row reaches."""
        last = 2 * fewest_rows(len(self.duration))
        times = np.linspace(0, np.partition(self.duration, -last)[-last], CURVE_POINTS)
        return times, np.searchsorted(times, self.duration, "right").astype(np.int8)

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


def kaplan_meier(sets: RiskSets, weight: Floats, rows: Ints, times: Floats) -> Floats:
    """The share of these rows without an event by each of `times`. The sets have no strata."""
    seen, weight = sets.seen.take(rows), weight.take(rows)
    leaving, dying = (
        np.bincount(seen, values)[1:] for values in (weight, weight * sets.event.take(rows))
    )
    at = np.flatnonzero(leaving > 0)
    left = np.cumprod(1 - dying.take(at) / _from_the_end(leaving.take(at)))
    return np.append(1, np.clip(left, 0, 1))[np.searchsorted(sets.times.take(at), times, "right")]


def _lower_before(codes: Ints, weight: Floats, counted: Floats) -> float:
    """Over the rows, `counted` times the weight of the earlier rows that have a lower code."""
    # NumPy sorts narrow integers by radix, which is several times quicker.
    total, codes = 0.0, codes.astype(np.min_scalar_type(-int(codes.max()) - 1))
    for bit in range(int(codes.max()).bit_length()):
        order = np.argsort(codes >> (bit + 1), kind="stable")
        higher, ones = codes[order] >> (bit + 1), codes[order] >> bit & 1
        below = np.append(0, np.cumsum(weight[order] * (1 - ones)))
        total += float(
            (below[:-1] - below[np.searchsorted(higher, higher)]) @ (counted[order] * ones)
        )
    return total


def concordance(risk: Floats, duration: Floats, event: np.ndarray, weight: Floats) -> float:
    """Harrell's C: how often, of two rows, the one with the earlier event has the higher risk."""
    codes = np.unique(risk, return_inverse=True)[1]
    counts = []
    for side in (codes, codes.max() - codes):
        # Tied events are no pair, so they are ordered with the higher code first.
        order = np.lexsort((-side, event, -duration))
        counts.append(_lower_before(side[order], weight[order], (weight * event)[order]))
    sets = RiskSets(duration, event)
    dying = weight[sets.events]
    pairs = float(dying @ (sets.at_risk(weight) - sets.together(dying)))
    return 0.5 + (counts[0] - counts[1]) / (2 * pairs) if pairs > 0 else np.nan
