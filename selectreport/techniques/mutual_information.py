"""Mutual information between a feature and the target, in nats."""

import math
from functools import partial

import numpy as np
from scipy import special

from selectreport.decision.explain import allowed, ending, figures, p_clause
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Technique
from selectreport.results import TestResult
from selectreport.stats.column import Floats, Ints
from selectreport.stats.conditions import for_table
from selectreport.stats.exact import log_choose
from selectreport.stats.measurement import Statistic
from selectreport.stats.methods import Description
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import PValue, approximate_p, permutation_p, seeded
from selectreport.stats.subsets import Subsets, overlaps_in, retest
from selectreport.univariate.association import Score
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.univariate.findings import large_sample_p, verdict_fields

AMPLE = 25
"""From this expected count, a cell's share of the chance level follows the chi-square formula."""
G_TEST_EXPECTED = 10
NEIGHBOUR_ROWS = 20_000


def chance_level(rows: Ints, columns: Ints) -> float:
    """The mean mutual information over all tables with these margins (Vinh et al. 2010)."""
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


def _nats(tables: np.ndarray) -> Floats:
    """Of a table of counts, or of each in a stack of them."""
    n = np.maximum(tables.sum(axis=(-2, -1)), 1)
    expected = tables.sum(-1, keepdims=True) / n[..., None, None] * tables.sum(-2, keepdims=True)
    return np.maximum(
        special.xlogy(tables, tables / np.maximum(expected, 1e-300)).sum((-2, -1)) / n, 0
    )


def _in_halves(
    overlap: Overlap, halves: Subsets, design_effect: float, cover: float
) -> list[Score]:
    found, nats = overlaps_in(overlap, halves), _nats(halves.tables(*overlap.pair.coding()))
    excess = (nats - found.df / (2 * found.n)) * cover
    return list(map(Score, excess, retest(overlap, found, design_effect)[0], nats))


class MutualInformation(Technique):
    about = Description(
        "mutual_information",
        "Mutual information",
        "How much knowing the feature lowers the uncertainty of the target, in nats, from the "
        "table of levels or quantile bins, or from nearest neighbours. Features rank by its excess "
        "over chance, times the share of rows that have a value. The p-value is the table's "
        "G-test, or its permutation chi-square where counts are thin.",
        "{x} carries no information about {y}.",
        "{x} carries information about {y}.",
    )

    def measure(self, subject: Subject) -> Measure | None:
        """None where binning leaves a single bin."""
        context, _, pair, _, done = subject
        settings, entry = context.settings, self.about
        binned = pair.binned if pair.x.quantity else pair
        binned = binned.swapped.binned.swapped if pair.y.quantity else binned
        overlap = Overlap(binned, binned.x.as_groups, binned.y.as_groups)
        same = next(
            (f for f in done if f.overlap.a is overlap.a and f.overlap.b is overlap.b), None
        )
        overlap = same.overlap if same else overlap
        if not overlap.df:
            return None
        n, value = pair.n, float(_nats(binned.table))
        rng = partial(seeded, settings.seed, pair.x.name, entry.id)
        reading = Statistic("chi2", "G", 2 * n * value, [overlap.df])
        if overlap.expected.min() >= G_TEST_EXPECTED and all(c.met for c in for_table(overlap)):
            p, note = (
                large_sample_p(reading),
                "The p-value is the G-test's on the table of levels or bins.",
            )
        else:
            decides = entry.id in context.spec.deciders
            p = permutation_p(overlap, rng) if decides else approximate_p(overlap)
            note = "Counts are thin, so the p-value is the table's chi-square's, over shufflings."
        chance, neighbors = chance_level(binned.x.counts, binned.y.counts), self.options.neighbors
        if self.options.method == "knn" and (pair.x.quantity or pair.y.quantity):
            (value, used), chance = _by_neighbours(pair, neighbors, rng()), 0.0
            sample = f" in a seeded sample of {used:,} rows" if used < n else ""
            note = f"Estimated from {neighbors} nearest neighbours{sample}. {note}"
        inflation = same.inflation if same else settings.inflation(overlap)
        final = inflation.apply(p, overlap)
        if inflation.factor > 1 and (main := done[0].result.log10_p) is not None:
            # Dividing a whole table's statistic by its worst design effect leaves almost no power.
            final = PValue(min(min(final.log10, main) + math.log10(2), 0.0), "approximate")
            note = "With dependent rows, p is twice the smaller of the table's and the main test's."
        result = TestResult(
            n=n,
            symbol="MI",
            statistic=value,
            chance=chance,
            design_effect=inflation.factor if settings.dependence else None,
            note=note,
            **entry.stated(pair.x.name, pair.y.name),
            **verdict_fields(final, reading, settings.alpha),
        )
        cover = n / context.target.margin.n
        halves = (
            _in_halves(overlap, context.halves, inflation.factor, cover) if context.halves else None
        )
        return Measure(result, Score((value - chance) * cover, final.log10, value), p.log10, halves)

    def explain(self, selection: Selection, feature: Evidence) -> str | None:
        code, target = self.about.id, selection.target
        if not (test := selection.test(code, feature)):
            return None
        p = p_clause(selection, code, feature.name)
        if selection.outcomes[feature.name].decision == "keep":
            return f"It carries information about {target} {figures(test, p)}{ending(feature)}"
        return f"No evidence that it carries information about {target} ({p}); {allowed(feature)}."


TECHNIQUE = MutualInformation
