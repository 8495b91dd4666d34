"""Features as the numbers that trees and linear models take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from selectreport.multivariate.design import LEVEL_ROWS, block_of
from selectreport.multivariate.learners import BOOSTED_CLASSES, Learner
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import usable
from selectreport.stats.score import Contrasts

TREE_LEVELS, LINEAR_LEVELS = 250, 30
"""Rarer levels are pooled."""
FEW_LEVELS, ROWS_PER_LEVEL = 8, 100
"""By chance alone, a level for every 100 rows explains 1% of the target on training rows."""
ENCODING_FOLDS, PRIOR_ROWS = 5, 10


def tree_input(column: Column) -> Floats:
    """Trees need only the order of the values, and the order is safe on any scale."""
    present = usable(column.values)
    _, codes, counts = np.unique(column.values[present], return_inverse=True, return_counts=True)
    if column.type == "categorical":
        codes = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), TREE_LEVELS)[codes]
    values = np.full(len(present), np.nan)
    values[present] = codes
    return values[:, None]


def linear_input(column: Column) -> Floats:
    """The regression's standardised terms, one column each."""
    block = block_of(column, LINEAR_LEVELS, LEVEL_ROWS)
    return block.terms.T if block else np.zeros((len(column.values), 1))


def _components(means: Floats, residuals: Floats) -> Floats:
    """The first principal component of the classes' means (Coppersmith et al. 1999), and any other
    that predicts the target. A column for every class would give noise that many chances.
    """
    _, sizes, axes = np.linalg.svd(means, full_matrices=False)
    products = (means @ axes.T) * (residuals @ axes.T)
    # By chance, the best of k directions reaches about 2√k standard errors.
    chance = (2 * len(axes) ** 0.5 + 2) * np.linalg.norm(products, axis=0)
    kept = (products.sum(axis=0) > chance) & (sizes > 1e-8 * sizes[0])
    kept[0] = True
    return np.asarray(axes[kept].T)


@dataclass(frozen=True, eq=False)
class TargetEncoder:
    """A category as each level's shrunken mean of the target (Micci-Barreca 2001).

    It learns from the training `rows` alone, and each of them gets the mean over other blocks than
    its own. So a category gains nothing by having many levels.
    """

    learner: Learner
    rows: Ints
    block: Ints
    _products: dict[tuple[str, str], Floats] = field(default_factory=dict)

    def suits(self, column: Column) -> bool:
        """Whether a model would overfit its levels."""
        if column.type != "categorical" or self.learner.classes > BOOSTED_CLASSES:
            return False
        return len(column.levels) > max(FEW_LEVELS, self._most_levels)

    @cached_property
    def _most_levels(self) -> float:
        return self.learner.effective_rows(self.rows) / ROWS_PER_LEVEL

    @cached_property
    def _scores(self) -> Floats:
        """The training rows' outcomes less their means, weighted."""
        weight, outcomes = self.learner.weight[self.rows], self.learner.outcomes(self.rows)
        return np.asarray(weight[:, None] * (outcomes - np.average(outcomes, 0, weight)))

    def product(self, first: Column, second: Column) -> Floats:
        """Of the two features' contrasts whose product says most about the training rows."""
        if (key := (first.name, second.name)) not in self._products:
            a, b = (Contrasts.of(column).series for column in (first, second))
            sizes = sum(
                np.square((a[:, self.rows] * y) @ b[:, self.rows].T) for y in self._scores.T
            )
            best = np.argwhere(sizes == np.max(sizes, initial=0))[:1]
            self._products[key] = (a[best[:, 0]] * b[best[:, 1]]).T
        return self._products[key]

    def __call__(self, column: Column) -> Floats:
        """Standardised, with missing values as one more level."""
        codes = np.nan_to_num(column.values + 1).astype(np.intp)
        weight = self.learner.weight[self.rows]
        cell = codes[self.rows], self.block[self.rows] % ENCODING_FOLDS
        sums = np.zeros((codes.max() + 1, ENCODING_FOLDS, self._scores.shape[1]))
        sizes = np.zeros((codes.max() + 1, ENCODING_FOLDS, 1))
        np.add.at(sums, cell, self._scores)
        np.add.at(sizes, cell, weight[:, None])
        total, size = sums.sum(axis=1)[codes], sizes.sum(axis=1)[codes]
        total[self.rows] -= sums[cell]
        size[self.rows] -= sizes[cell]
        means = total / (size + PRIOR_ROWS)
        means = means @ _components(means[self.rows], self._scores)
        spread = means[self.rows].std(axis=0)
        return np.divide(means, spread, out=np.zeros_like(means), where=spread > 0)


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """Reads each feature once, and encodes it once in each way."""

    read: Callable[[Sequence[str]], list[Column]]
    _columns: dict[str, Column] = field(default_factory=dict)
    _encoded: dict[tuple[object, str], Floats] = field(default_factory=dict)

    def columns(self, names: Sequence[str]) -> list[Column]:
        if lacking := [name for name in names if name not in self._columns]:
            self._columns.update(zip(lacking, self.read(lacking), strict=True))
        return [self._columns[name] for name in names]

    def encoded(self, encode: Callable[[Column], Floats], column: Column) -> Floats:
        if (key := (encode, column.name)) not in self._encoded:
            self._encoded[key] = encode(column)
        return self._encoded[key]
