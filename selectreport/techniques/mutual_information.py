"""Mutual information between a feature and the target, in nats."""

import numpy as np
lazy from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from selectreport.decision.explain import allowed, ending, figures, p_clause
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Technique
from selectreport.results import TestResult
from selectreport.stats.column import Ints
from selectreport.stats.exact import log_choose
from selectreport.stats.methods import Description
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import seeded
from selectreport.stats.subsets import Subsets, overlaps_in, retest
from selectreport.univariate.association import Score
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.univariate.findings import verdict_fields
from selectreport.univariate.table_test import effective_rows, nats, table_test, weighted_table

AMPLE = 25
"""From this expected count, a cell's share of the chance level follows the chi-square formula."""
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


def _in_halves(overlap: Overlap, halves: Subsets, design_effect: float) -> list[Score]:
    found, values = overlaps_in(overlap, halves), nats(halves.tables(*overlap.pair.coding()))
    excess = values - found.df / (2 * found.n)
    return list(map(Score, excess, retest(overlap, found, design_effect)[0], values, strict=True))


class MutualInformation(Technique):
    about = Description(
        "mutual_information",
        "Mutual information",
        "How much knowing the feature lowers the uncertainty of the target, in nats, from the "
        "table of levels or quantile bins, or from nearest neighbours. Missing values are a bin of "
        "their own. Features rank by its excess over chance. The p-value is the table's "
        "G-test, or its permutation chi-square where counts are thin. With weights or "
        "controls, the p-value is the score test's.",
        "{x} carries no information about {y}.",
        "{x} carries information about {y}.",
    )

    def measure(self, subject: Subject) -> Measure | None:
        """None where binning leaves a single bin."""
        context, pair, entry = subject.context, subject.pair, self.about
        binned = subject.with_missing(pair.binned if pair.x.quantity else pair)
        binned = binned.swapped.binned.swapped if pair.y.quantity else binned
        if not (found := table_test(subject, binned, entry.id)):
            return None
        n, note, table = binned.n, found.note, weighted_table(subject, binned)
        value = float(nats(table))
        chance, neighbors = chance_level(binned.x.counts, binned.y.counts), self.options.neighbors
        if context.dataset.target.weight is not None:
            # The mean design effect of the table (Rao and Scott 1981).
            shares = table.sum(axis=0) / table.sum()
            variance = shares * (1 - shares) / effective_rows(subject, binned)
            chance *= n * float(variance.sum()) / (len(shares) - 1)
        if self.options.method == "knn" and (pair.x.quantity or pair.y.quantity):
            value, used = _by_neighbours(
                pair, neighbors, seeded(context.spec.seed, pair.x.name, entry.id)
            )
            value, chance = value * pair.n / context.target.margin.n, 0.0
            # By the chain rule, being missing adds its own information to that of the values.
            if subject.bins.values and (missing := subject.bins.missingness):
                value += float(nats((missing.swapped.binned if pair.y.quantity else missing).table))
            sample = f" in a seeded sample of {used:,} rows" if used < pair.n else ""
            note = f"Estimated from {neighbors} nearest neighbours{sample}. {note}"
        result = TestResult(
            n=n,
            symbol="MI",
            statistic=value,
            chance=chance,
            design_effect=found.design_effect if context.settings.dependence else None,
            note=note,
            **entry.stated(pair.x.name, pair.y.name),
            **verdict_fields(found.p, found.reading, context.settings.alpha),
        )
        halves = (
            _in_halves(found.overlap, context.halves, found.design_effect)
            if context.halves and not subject.settings.null_model
            else None
        )
        return Measure(result, Score(value - chance, found.p.log10, value), halves)

    def explain(self, selection: Selection, feature: Evidence) -> str | None:
        code, target = self.about.id, selection.target
        if not (test := selection.test(code, feature)):
            return None
        p = p_clause(selection, code, feature.name)
        if selection.outcomes[feature.name].decision == "keep":
            return f"It carries information about {target} {figures(test, p)}{ending(feature)}"
        if selection.associated(feature):
            return (
                f"Its bins show no information about {target} ({p}), although the association "
                f"tests find an effect of strength {feature.strength:.2f}."
            )
        return f"No evidence that it carries information about {target} ({p}); {allowed(feature)}."


TECHNIQUE = MutualInformation
