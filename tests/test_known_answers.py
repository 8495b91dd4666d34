"""A small, seeded cut of the known-answer benchmark."""

import numpy as np

from benchmarks.simulated import TARGETS, table
from benchmarks.tools import ours, textbook


def test_few_false_discoveries_and_more_found_than_the_textbook():
    tables = [
        table(target, 500, "mixed", "independent", seed) for target in TARGETS for seed in (0, 1)
    ]
    kept = [ours(made) for made in tables]
    false = [
        len(found - made.signals) / len(found) for found, made in zip(kept, tables, strict=True)
    ]
    assert np.mean(false) < 0.05
    true = sum(len(found & made.signals) for found, made in zip(kept, tables, strict=True))
    assert true > 1.5 * sum(len(textbook(made) & made.signals) for made in tables)
