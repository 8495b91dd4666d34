"""A typed column: what the data stage hands to the statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selectreport.results import ColumnType

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Column:
    """One value for each row used, with NaN where there is none.

    Numbers stand for themselves, infinities included. Dates are days since 1970. A binary,
    categorical or ordinal column holds positions in `levels`, which are in their declared order,
    else sorted (as numbers, if all are numbers).
    """

    name: str
    type: ColumnType
    values: Floats
    levels: Sequence[str] = ()
    reason: str = "declared"
    """Why it has this type."""
    identifier: bool = False
    """An inferred identifier or free text. Equal cells have equal values; `levels` is empty."""
    positive: int | None = None
    """For a binary target, the position of the positive class."""
    two_readings: bool = False
    """An undeclared target of whole numbers, which may be classes or a quantity."""
    notes: tuple[str, ...] = ()
    """What was done to read it, as sentences that name the column."""
    special: Ints | None = None
    """Each row's place among the feature's `special` codes, from 1; 0 if it has none of them."""

    weight: Floats | None = None
    """For a target, each row's sampling weight. Their mean over the whole table is 1."""
    exposure: Floats | None = None
    """For a target of counts, what they are counted over."""
    duration: Floats | None = None
    """For a survival target, the time until the event or the end of follow-up."""

    @property
    def family(self) -> str:
        """A target's key in `FAMILIES`."""
        return (
            "survival"
            if self.duration is not None
            else "count"
            if self.exposure is not None
            else self.type
        )

    @property
    def has_rate(self) -> bool:
        """Whether it is a target of events over an exposure or a duration."""
        return self.exposure is not None or self.duration is not None

    @property
    def weights(self) -> Floats:
        """`weight`, or ones where there is none."""
        return np.ones(len(self.values)) if self.weight is None else self.weight

    @property
    def extras(self) -> dict[str, Floats]:
        found = {"weight": self.weight, "exposure": self.exposure, "duration": self.duration}
        return {key: values for key, values in found.items() if values is not None}

    def take(self, rows: Ints | None) -> Column:
        if rows is None:
            return self
        extras: dict[str, Any] = {key: values[rows] for key, values in self.extras.items()}
        special = None if self.special is None else self.special[rows]
        return replace(self, values=self.values[rows], special=special, **extras)


def rows_worth(weight: Floats, residuals: Floats) -> float:
    """How many rows of equal weight would test a feature against these residuals as precisely."""
    squares = np.square(np.atleast_2d(residuals)).sum(axis=0)
    weighted = float(np.square(weight) @ squares)
    return float(weight.sum() * (weight @ squares)) / weighted if weighted else float(len(weight))


def kish(weight: Floats, groups: Ints | None = None) -> Floats:
    """The effective sample size under unequal weights (Kish 1965), of each group or of all rows.

    Weights often follow the target, so a comparison of its classes needs the size of each.
    """
    groups = np.zeros(len(weight), np.intp) if groups is None else groups
    sums, squares = (np.bincount(groups, values, 1) for values in (weight, np.square(weight)))
    return np.square(sums) / np.maximum(squares, 1e-300)
