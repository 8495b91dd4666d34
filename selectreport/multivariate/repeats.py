"""Finds rows that are copies of each other, as oversampling or a join leaves them."""

from collections.abc import Collection, Iterable

import numpy as np

from selectreport.stats.column import Column, Ints

EXPECTED_COPIES = 0.02
"""A row counts as copied only if independent columns would repeat it less often than this."""
NEAR_REPEATS = 0.3
"""Rows that repeat by nature have neighbours that differ in one column, and copies have none. This
is the largest share of repeated rows that may have such a neighbour."""
MATERIAL = 1.6
"""The design effect (Kish 1965) that is worth allowing for. Below it, ignoring the dependence keeps
under one noise column in thirty."""
FEWEST_COPIES = 5


def _hashed(values: np.ndarray, salt: int) -> np.ndarray:
    """SplitMix64's mixing of each value's bits."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64) + np.uint64(salt)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


def _codes(values: np.ndarray) -> tuple[Ints, Ints]:
    """Each row's code, and how many rows share it."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return codes, counts[codes]


def row_keys(columns: Iterable[Column]) -> np.ndarray | None:
    """A hash of each row; None as soon as the columns so far tell nearly all rows apart."""
    keys = None
    for index, column in enumerate(columns):
        hashed = _hashed(column.values, index)
        keys = hashed if keys is None else keys + hashed
        if index & (index + 1) == 0 or index % 8 == 7:
            ordered = np.sort(keys)
            if np.count_nonzero(ordered[1:] == ordered[:-1]) < FEWEST_COPIES:
                return None
    return keys


def copied_rows(
    keys: np.ndarray, columns: Iterable[Column], target: Column, echoes: Collection[str]
) -> int:
    """How many rows are copies beyond what the columns explain; 0 unless clear and material.

    The `echoes` follow the target, so it is no surprise that they repeat with it.
    """
    _, first, codes, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    log_chance, near = np.zeros(len(first)), np.zeros(len(first), bool)
    for index, column in enumerate(columns):
        hashed = _hashed(column.values, index)
        log_chance += np.log(_codes(hashed)[1][first] / len(keys)) * (column.name not in echoes)
        near |= _codes(keys[first] - hashed[first])[1] > 1
    copied = (counts > 1) & (log_chance + np.log(len(keys)) < np.log(EXPECTED_COPIES))
    extra = int((counts - 1)[copied].sum())
    if extra < FEWEST_COPIES or near[counts > 1].mean() > NEAR_REPEATS:
        return 0
    classes = target.values.astype(np.intp) if target.levels else np.zeros(len(keys), np.intp)
    sizes = np.bincount(classes)
    pairs = np.bincount(classes, np.where(copied, counts, 1)[codes])
    return extra if (pairs >= np.maximum(MATERIAL * sizes, sizes + 2 * FEWEST_COPIES)).any() else 0
