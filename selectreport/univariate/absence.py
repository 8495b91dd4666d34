"""The ways in which a feature can lack a value: by being missing, or by a `special` code."""

from collections.abc import Sequence

import numpy as np

from selectreport.stats.column import Column
from selectreport.stats.margin import Margin, fewest_rows, usable
from selectreport.stats.pair import Coded, Coding, Pair


def absence_pair(column: Column, special: Sequence[str], target: Coded) -> Pair | None:
    """Present, missing and each code against the target. None if the codes tell no rows apart.

    A code on a handful of rows counts as missing.
    """
    if column.special is None:
        return None
    fewest, labels = fewest_rows(len(column.values)), ["present", "missing", *special]
    kinds = np.where(usable(column.values), 0, column.special + 1)
    kinds[(np.bincount(kinds)[kinds] < fewest) & (kinds > 0)] = 1
    keys, codes, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    if np.count_nonzero(counts[keys > 0] >= fewest) < 2:
        return None
    margin = Margin(column.name, "categorical", keys, counts, labels)
    return Pair.of(margin, target.margin, Coding(None, codes, target.codes))
