"""Signs that a feature holds the target itself."""

import numpy as np

from selectreport.stats.bins import MOST_LEVELS
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair

STRENGTH = 0.98
NEAR_PERFECT_AUC = 0.999
FEWEST_IN_CLASS = 20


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


def separates(pair: Pair) -> bool:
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


def nearly_separates(pair: Pair) -> bool:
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
