"""Features as the numbers that trees and linear models take. The target is never looked at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from selectreport.multivariate.design import LEVEL_ROWS, block_of
from selectreport.stats.column import Column, Floats
from selectreport.stats.margin import usable

TREE_LEVELS, LINEAR_LEVELS = 250, 30
"""Rarer levels are pooled."""


def tree_input(column: Column) -> Floats:
    """Trees need only the order of the values, and the order is safe on any scale."""
    present = usable(column.values)
    _, codes, counts = np.unique(column.values[present], return_inverse=True, return_counts=True)
    if column.type == "categorical":
        codes = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), TREE_LEVELS)[codes]
    values = np.full(len(present), np.nan)
    values[present] = codes
    return values


def linear_input(column: Column) -> Floats:
    """The regression's standardised terms, one column each."""
    block = block_of(column, LINEAR_LEVELS, LEVEL_ROWS)
    return block.terms.T if block else np.zeros((len(column.values), 1))


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """Reads each feature once, and encodes it once for each kind of model."""

    read: Callable[[Sequence[str]], list[Column]]
    _columns: dict[str, Column] = field(default_factory=dict)
    _encoded: dict[tuple[object, str], Floats] = field(default_factory=dict)

    def columns(self, names: Sequence[str]) -> list[Column]:
        if lacking := [name for name in names if name not in self._columns]:
            self._columns.update(zip(lacking, self.read(lacking), strict=True))
        return [self._columns[name] for name in names]

    def encoded(self, encode: Callable[[Column], Floats], names: Sequence[str]) -> list[Floats]:
        for column in self.columns(names):
            if (encode, column.name) not in self._encoded:
                self._encoded[encode, column.name] = encode(column)
        return [self._encoded[encode, name] for name in names]
