"""Whether a table of bins against the target holds more than chance would."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.stats.column import Floats, kish
from selectreport.stats.conditions import for_table
from selectreport.stats.measurement import Statistic
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import PValue, approximate_p, permutation_p
from selectreport.univariate.adjusted import score_p
from selectreport.univariate.evidence import Subject
from selectreport.univariate.findings import large_sample_p

G_TEST_EXPECTED = 10


class TableTest(NamedTuple):
    overlap: Overlap
    reading: Statistic
    p: PValue
    design_effect: float
    note: str


def nats(tables: np.ndarray) -> Floats:
    """The mutual information of a table of counts, or of each in a stack of them."""
    n = np.maximum(tables.sum(axis=(-2, -1)), 1)
    expected = tables.sum(-1, keepdims=True) / n[..., None, None] * tables.sum(-2, keepdims=True)
    terms = special.xlogy(tables, tables / np.maximum(expected, 1e-300))
    return np.maximum(terms.sum((-2, -1)) / n, 0)


def table_test(subject: Subject, binned: Pair, technique: str) -> TableTest | None:
    """None where the table has a single row or column."""
    context, done = subject.context, subject.findings
    overlap = Overlap(binned, binned.x.as_groups, binned.y.as_groups)
    same = next((f for f in done if f.overlap.a is overlap.a and f.overlap.b is overlap.b), None)
    overlap = same.overlap if same else overlap
    if not overlap.df:
        return None
    if model := subject.settings.null_model:
        if same and (test := same.result).test in ("shape", "score", "poisson", "cox"):
            p, inflation = (
                PValue(test.log10_p or 0.0, test.p_method or "approximate"),
                same.inflation,
            )
            reading = Statistic("chi2", "χ²", test.statistic or 0.0, test.df)
        else:
            found, p, inflation = score_p(model, overlap, subject.settings)
            reading = Statistic("chi2", "χ²", found.statistic, [found.df])
        return TableTest(
            overlap,
            reading,
            p,
            inflation.factor,
            "The p-value is the score test's on the levels or bins.",
        )
    reading = Statistic("chi2", "G", 2 * binned.n * float(nats(binned.table)), [overlap.df])
    if overlap.expected.min() >= G_TEST_EXPECTED and all(c.met for c in for_table(overlap)):
        p, note = (
            large_sample_p(reading),
            "The p-value is the G-test's on the table of levels or bins.",
        )
    else:
        p = (
            permutation_p(overlap, context.settings.seed)
            if technique in context.spec.deciders
            else approximate_p(overlap)
        )
        note = "Counts are thin, so the p-value is from shufflings of the table's chi-square."
    inflation = same.inflation if same else subject.settings.inflation(overlap)
    p = inflation.apply(p, overlap)
    if inflation.factor > 1 and (main := subject.log10_p) is not None:
        # Dividing a whole table's statistic by its worst design effect leaves almost no power.
        p = PValue(min(min(p.log10, main) + math.log10(2), 0.0), "approximate")
        note = "With dependent rows, p is twice the smaller of the table's and that of association."
    return TableTest(overlap, reading, p, inflation.factor, note)


def weighted_table(subject: Subject, binned: Pair) -> np.ndarray:
    """The table's weights, or its counts where there are none."""
    if (weight := subject.context.dataset.target.weight) is None:
        return binned.table
    return binned.coding().weighted_table(weight, (len(binned.x), len(binned.y)))


def effective_rows(subject: Subject, binned: Pair) -> Floats:
    """Of each of the target's groups."""
    if (weight := subject.context.dataset.target.weight) is None:
        return binned.y.counts.astype(float)
    coding = binned.coding()
    return kish(coding.pick(weight), coding.y)
