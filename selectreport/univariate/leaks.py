"""Signs that a feature holds the target itself, or was recorded after it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from selectreport.stats.bins import MOST_LEVELS
from selectreport.stats.column import Column, Floats
from selectreport.stats.margin import Margin
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import CellCounts, Coded, Pair
from selectreport.wording import number, percent

STRENGTH = 0.98
LEAST_STRENGTH = 0.02
"""Weaker features are not searched for signs, which saves the time on large tables."""
NEAR_PERFECT_AUC = 0.999
FEWEST_IN_CLASS = 20
NEAR_COPY = 0.93
"""Balanced accuracy above chance (with two classes, Youden's J) that makes a near-copy."""


class Bar(NamedTuple):
    """When some rows are too purely of one class."""

    limits: tuple[tuple[float, float], ...]
    """Pairs of the share of the class that they hold, and of the class's share of them."""
    largest_class: float
    """A larger class does not count, because a safe group with no event at all is ordinary."""


LEVELS = Bar(((0.5, 0.99),), 0.6)
"""An honest category often has a pure level, so the bar is highest for levels."""
SOMETHING, NOTHING = (Bar(((0.1, 0.99), (0.6, 0.9)), largest) for largest in (0.8, 0.6))
LIKELIHOOD_RATIO, BY_CHANCE = 40, 1e-6
"""How much more common such rows must be in their class, and how unlikely their purity by luck."""


def _one_to_one(pair: Pair) -> np.ndarray | None:
    """The target's code for each of the feature's, where each determines the other."""
    if len(pair.x) != len(pair.y):
        return None
    x, y, _ = pair.cells
    if len(pair.x) == pair.n:
        # Any two columns of distinct values pair off; only a steady order means something.
        ends = y[[x.argmin(), x.argmax()]]
        if sorted(ends) != [0, pair.n - 1]:
            return None
    image = np.empty(len(pair.x), y.dtype)
    image[x] = y
    return image if (image[x] == y).all() else None


def _steady(image: np.ndarray) -> bool:
    steps = np.diff(image)
    return bool((steps == 1).all() or (steps == -1).all())


def is_copy(pair: Pair) -> bool:
    """Whether the feature is the target relabelled or rescaled."""
    image = _one_to_one(pair)
    if image is None:
        return False
    # Two measurements that are each constant within a customer or a site pair off by themselves.
    labels = not pair.y.quantity or (not pair.x.quantity and len(pair.y) <= MOST_LEVELS)
    if labels and 2 * len(pair.x) <= pair.n:
        return True
    if not (pair.x.ordered and pair.y.ordered and _steady(image)):
        return False
    x, y = pair.x.as_values.scores, pair.y.as_values.scores
    assert x is not None and y is not None
    return bool(np.abs(x - y[image] * (1 if image[0] == 0 else -1)).max() < 1e-6)


def _separates(pair: Pair) -> bool:
    """Whether the feature alone tells the target on every row that has it."""
    if pair.y.quantity:
        image = _one_to_one(pair) if pair.x.ordered else None
        return image is not None and _steady(image)
    if not pair.x.quantity:
        return 3 * len(pair.x) <= pair.n and np.count_nonzero(pair.table) == len(pair.x)
    if np.count_nonzero(pair.binned.table) >= len(pair.binned.x) + len(pair.y):
        return False
    x, y, _ = pair.cells
    low, high = np.full(len(pair.y), x.max()), np.full(len(pair.y), x.min())
    np.minimum.at(low, y, x)
    np.maximum.at(high, y, x)
    order = np.argsort(low)
    return bool((high[order][:-1] < low[order][1:]).all())


def _nearly_separates(pair: Pair) -> bool:
    """Whether a number orders two classes with hardly an error.

    A correlation with two classes seldom passes 0.9, so `strength` cannot show this.
    """
    if not (pair.x.quantity and len(pair.y) == 2 and pair.y.counts.min() >= FEWEST_IN_CLASS):
        return False
    # Hardly an error leaves at most one bin with a real share of both classes.
    table = pair.binned.table
    if np.count_nonzero((table > 0.05 * pair.y.counts).all(axis=1)) > 1:
        return False
    ranks = Overlap(pair.swapped, pair.y.as_groups, pair.x.as_ranks)
    gap = abs(ranks.means[1] - ranks.means[0]) * ranks.b.sd
    return bool(0.5 + gap / pair.n >= NEAR_PERFECT_AUC)


def _classes(target: Margin) -> Iterator[tuple[np.ndarray, list[str]]]:
    """Each value's class, and the classes in words: as they are, and as usual or not."""
    if not target.quantity:
        yield np.arange(len(target)), [f"is {target.label(i)}" for i in range(len(target))]
    usual = int(target.counts.argmax())
    if len(target) > 2 and 2 * target.counts[usual] >= target.n:
        value = number(target.values[usual], 6) if target.quantity else target.label(usual)
        yield (np.arange(len(target)) != usual) * 1, [f"is {value}", f"is not {value}"]


def _has_spike(x: Margin) -> bool:
    """A common value that stands for "none": zero, or one at an end of the scale."""
    usual = int(x.counts.argmax())
    marked = usual in (0, len(x) - 1) or (x.quantity and x.keys[usual] == 0)
    return bool(x.type != "categorical" and marked and 10 * x.counts[usual] >= x.n)


def _pure_class(tables: np.ndarray, sums: np.ndarray, bar: Bar) -> tuple[int, float, float] | None:
    """Quasi-complete separation (Albert and Anderson 1984) in some rows of a table.

    The table and the classes' totals each come as counts and then as weights. Gives the class, its
    share of those rows, and their share of it.
    """
    (counts, table), (rows, totals) = tables, sums
    sizes = np.maximum(table.sum(axis=1, keepdims=True), 1e-300)
    telling = counts * np.log(rows / rows.sum()) <= np.log(BY_CHANCE)
    telling &= table / totals >= LIKELIHOOD_RATIO * (sizes - table) / (totals.sum() - totals)
    for least_share, least_purity in bar.limits:
        pure = telling & (table >= least_purity * sizes)
        held = (table * pure).sum(axis=0) * (totals < bar.largest_class * totals.sum())
        best = int((held / totals).argmax())
        if held[best] >= least_share * totals[best]:
            return best, held[best] / sizes[pure[:, best]].sum(), held[best] / totals[best]
    return None


def _after_the_event(
    values: Pair | None,
    missingness: Pair | None,
    coded: Coded,
    weight: Floats | None,
    place: np.ndarray,
    names: list[str],
) -> str | None:
    """A discrete part of the feature that nearly only one class has."""
    target = coded.margin
    mass = target.counts if weight is None else np.bincount(coded.codes, weight)
    totals = np.array([np.bincount(place, target.counts), np.bincount(place, mass)])

    def by_class(pair: Pair, part: np.ndarray) -> np.ndarray:
        classes = place[np.searchsorted(target.keys, pair.y.keys)]
        shape, (x, y, rows) = (int(part.max()) + 1, len(names)), pair.cells
        counts = CellCounts(part.take(x), classes.take(y), rows).table(*shape)
        if weight is None:
            return np.array([counts, counts])
        coding = pair.coding()
        merged = coding._replace(x=part.take(coding.x), y=classes.take(coding.y))
        return np.array([counts, merged.weighted_table(weight, shape)])

    parts = []
    if missingness:
        present, absent = np.split(by_class(missingness, np.arange(2)), 2, axis=1)
        parts += [
            ("it has a value", present, SOMETHING),
            ("it is missing", absent, NOTHING),
        ]
    if values and not values.x.quantity:
        parts.append(("it has certain levels", by_class(values, np.arange(len(values.x))), LEVELS))
    if values and _has_spike(values.x):
        unusual = np.arange(len(values.x)) != values.x.counts.argmax()
        usual, other = np.split(by_class(values, unusual * 1), 2, axis=1)
        parts += [
            ("it is not at its usual value", other, SOMETHING),
            ("it is at its usual value", usual, NOTHING),
        ]
    for where, table, bar in parts:
        if found := _pure_class(table, totals, bar):
            return (
                f"Where {where}, {target.name} {names[found[0]]} in {percent(found[1])} of the "
                f"rows, and those are {percent(found[2])} of all such rows"
            )
    return None


def _on_one_line(pair: Pair) -> bool:
    """Whether nearly all rows lie on one straight line, which medians find (Theil and Sen)."""
    _, a, b = pair.coding()
    order = np.lexsort((a, b))
    order = order[b[order] != pair.y.counts.argmax()][:: max(pair.n // 2000, 1)]
    x, y, half = pair.x.keys[a[order]], pair.y.keys[b[order]], len(order) // 2
    if half < 10 or not (run := y[-half:] - y[:half]).all():
        return False
    slope = np.median((x[-half:] - x[:half]) / run)
    off = np.abs(x - slope * y - np.median(x - slope * y))
    return bool(np.mean(off < abs(slope) * np.median(run) / 100) >= NEAR_COPY)


def _nearly_copies(pair: Pair, strength: float) -> bool:
    """Whether the feature is the target with a few errors."""
    x, y = pair.x, pair.y
    if x.quantity and y.quantity and len(y) > MOST_LEVELS:
        return strength > 0.8 and _on_one_line(pair)
    if len(x) > min(2 * len(y) if x.quantity else max(2 * len(y), MOST_LEVELS), pair.n / 10):
        return False
    if len(y) > pair.n / 10:
        return False
    recalled = (pair.table / y.counts).max(axis=1).sum()
    return bool((recalled - 1) / (len(y) - 1) >= NEAR_COPY)


def leak_sign(
    values: Pair | None,
    missingness: Pair | None,
    target: Coded,
    weight: Floats | None,
    strength: float,
) -> str | None:
    """How a feature gives the target away by itself, if it does."""
    name = target.margin.name
    if values and _separates(values):
        return f"It tells {name} without error on every row where it has a value"
    if values and _nearly_separates(values):
        return f"It separates the classes of {name} almost perfectly"
    if strength >= STRENGTH:
        return f"Its association with {name} is almost perfect (strength {strength:.3f})"
    if strength < LEAST_STRENGTH:
        return None
    if any(pair and _nearly_copies(pair, strength) for pair in (values, missingness)):
        return f"It gives {name} with only a few errors"
    signs = (
        _after_the_event(values, missingness, target, weight, *classes)
        for classes in _classes(target.margin)
    )
    return next(filter(None, signs), None)


def follow_up_sign(values: Pair | None, target: Column) -> str | None:
    """A feature that is the follow-up time under another name gives the target away too."""
    if target.duration is None or not (
        values and values.x.quantity and len(values.x) > MOST_LEVELS
    ):
        return None
    coding = values.coding()
    x, duration = (v[:: max(values.n // 2000, 1)] for v in (coding.x, coding.pick(target.duration)))
    ranks = [np.searchsorted(np.sort(v), v) for v in (x, duration)]
    if (
        not np.ptp(duration)
        or not np.ptp(x)
        or abs(np.asarray(np.corrcoef(ranks))[0, 1]) < STRENGTH
    ):
        return None
    return f"It is almost the follow-up time of {target.name}"
