"""A typed column: what the data stage hands to the statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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

    def take(self, rows: Ints | None) -> "Column":
        return self if rows is None else replace(self, values=self.values[rows])
