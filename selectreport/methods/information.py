"""Mutual information between a feature and the target, in nats."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from selectreport.column import Ints
from selectreport.methods.conditions import for_table
from selectreport.methods.exact import log_choose
from selectreport.methods.measurement import Reading
from selectreport.methods.overlap import Overlap
from selectreport.methods.pair import Pair
from selectreport.methods.permutation import PValue, approximate_p, permutation_p, seeded
from selectreport.methods.registry import TECHNIQUES
from selectreport.methods.running import Finding, Settings, by_law, verdict_fields
from selectreport.results import TestResult

AMPLE = 25
"""From this expected count, a cell's share of the chance level has a simple form."""
G_TEST_EXPECTED = 10
NEIGHBOUR_ROWS = 20_000


def chance_level(rows: Ints, columns: Ints) -> float:
    """The mean mutual information over all tables with these margins."""
    n = int(rows.sum())
    if int(rows.min()) * int(columns.min()) >= AMPLE * n:
        return (len(rows) - 1) * (len(columns) - 1) / (2 * n)
    (a, a_times), (b, b_times) = (np.unique(side, return_counts=True) for side in (rows, columns))
    a, b, times = (grid.ravel() for grid in (*np.meshgrid(a, b), np.outer(b_times, a_times)))
    expected = a / n * b
    share = (1 - a / n) * (1 - b / n) / 2
    thin = expected < AMPLE
    a, b, count = a[thin, None], b[thin, None], np.arange(1, 3 * AMPLE)
    possible = (count <= np.minimum(a, b)) & (count >= a + b - n)
    count = np.where(possible, count, np.minimum(a, b))
    logs = log_choose(a, count) + log_choose(n - a, b - count) - log_choose(n, b)
    share[thin] = (possible * np.exp(logs) * count * np.log(count / expected[thin, None])).sum(
        axis=1
    )
    return float((share * times).sum() / n)


def _by_neighbours(pair: Pair, neighbors: int, rng: np.random.Generator) -> tuple[float, int]:
    """scikit-learn's estimate, and the rows that it used."""
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    _, x, y = pair.coding()
    rows = rng.permutation(np.lexsort((y, x)))[:NEIGHBOUR_ROWS]
    if not pair.x.quantity:
        pair, x, y = pair.swapped, y, x
    assert pair.x.as_values.scores is not None and pair.y.as_values.scores is not None
    estimate = mutual_info_regression if pair.y.quantity else mutual_info_classif
    other = pair.y.as_values.scores[y[rows]] if pair.y.quantity else y[rows]
    options = {"n_neighbors": min(neighbors, len(rows) - 1), "random_state": rng.integers(2**31)}
    column = pair.x.as_values.scores[x[rows], None]
    return float(estimate(column, other, discrete_features=False, **options)[0]), len(rows)


def mutual_information(
    pair: Pair, done: Sequence[Finding], settings: Settings, neighbors: int | None, *, decides: bool
) -> tuple[TestResult, float] | None:
    """The result, and its log10 p on independent rows. None where binning leaves no contrast.

    `neighbors` selects the nearest-neighbour estimate.
    """
    binned = pair.binned if pair.x.quantity else pair
    binned = binned.swapped.binned.swapped if pair.y.quantity else binned
    overlap = Overlap(binned, binned.x.as_groups, binned.y.as_groups)
    same = next((f for f in done if f.overlap.a is overlap.a and f.overlap.b is overlap.b), None)
    overlap = same.overlap if same else overlap
    if not overlap.df:
        return None
    n, entry = pair.n, TECHNIQUES["mutual_information"]
    value = max(0.0, float(special.xlogy(binned.table, binned.table / overlap.expected).sum()) / n)
    rng = partial(seeded, settings.seed, pair.x.name, entry.id)
    reading = Reading("chi2", "G", 2 * n * value, [overlap.df])
    if overlap.expected.min() >= G_TEST_EXPECTED and all(c.met for c in for_table(overlap)):
        p, note = by_law(reading), "The p-value is the G-test's on the table of levels or bins."
    else:
        p = permutation_p(overlap, rng) if decides else approximate_p(overlap)
        note = "Counts are thin, so the p-value is the table's chi-square's, over shufflings."
    chance = chance_level(binned.x.counts, binned.y.counts)
    if neighbors and (pair.x.quantity or pair.y.quantity):
        (value, used), chance = _by_neighbours(pair, neighbors, rng()), 0.0
        sample = f" in a seeded sample of {used:,} rows" if used < n else ""
        note = f"Estimated from {neighbors} nearest neighbours{sample}. {note}"
    inflation = same.inflation if same else settings.inflation(overlap)
    allowed = inflation.apply(p, overlap)
    if inflation.factor > 1 and (main := done[0].result.log10_p) is not None:
        # Dividing a whole table's statistic by its worst design effect leaves almost no power.
        allowed = PValue(min(min(allowed.log10, main) + math.log10(2), 0.0), "approximate")
        note = "With dependent rows, p is twice the smaller of the table's and the main test's."
    result = TestResult(
        test=entry.id,
        name=entry.name,
        n=n,
        symbol="MI",
        statistic=value,
        chance=chance,
        design_effect=inflation.factor if settings.dependence else None,
        note=note,
        **entry.hypotheses(pair.x.name, pair.y.name),
        **verdict_fields(allowed, reading, settings.alpha),
    )
    return result, p.log10
