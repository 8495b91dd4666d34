"""Random columns that show what noise looks like."""

import numpy as np

from selectreport.column import Column, Ints
from selectreport.data import Dataset
from selectreport.methods.pair import Coded
from selectreport.methods.permutation import seeded

KINDS = ("normal", "categorical", "skewed", "binary", "count")


def names(count: int) -> list[str]:
    return [f"probe {index + 1} ({KINDS[index % len(KINDS)]})" for index in range(count)]


def probe_order(dataset: Dataset, target: Coded) -> Ints:
    """Rows by target, group and time. To a probe's tests, rows that tie on these are the same."""
    keys = [key for key in (dataset.time, dataset.group) if key is not None]
    return np.lexsort([*keys, target.codes]).astype(np.int32)


def probe(name: str, order: Ints, seed: int) -> Column:
    rng, n = seeded(seed, name), len(order)
    values = np.empty(n)
    match name.partition("(")[2].rstrip(")"):
        case "categorical":
            values[order] = rng.integers(5, size=n, dtype=np.int8)
            return Column(name, "categorical", values, tuple("abcde"))
        case "binary":
            values[order] = rng.integers(2, size=n, dtype=np.int8)
            return Column(name, "binary", values, ("0", "1"))
        case "count":
            values[order] = rng.geometric(0.3, n)
        case kind:
            values[order] = rng.standard_normal(n) if kind == "normal" else rng.lognormal(size=n)
    return Column(name, "numeric", values)
