"""Every test, once. The spec, the planner, the report's methods and the docs read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from selectreport.methods import conditions, correlation, counts, means, ranks
from selectreport.methods.margin import Margin, Side
from selectreport.methods.measurement import Case, Measurement
from selectreport.methods.overlap import Overlap
from selectreport.methods.pair import Pair
from selectreport.results import Condition

TWO = frozenset({"binary"})
GROUPS = TWO | {"categorical", "ordinal"}
NUMBERS = frozenset({"numeric", "datetime"})
ORDERED = NUMBERS | {"ordinal"}

View = Literal["groups", "values", "ranks"]


@dataclass(frozen=True)
class Technique:
    """In hypotheses, {x} and {y} stand for the two columns' names."""

    id: str
    name: str
    description: str
    h0: str | None = None
    h1: str | None = None

    @property
    def in_text(self) -> str:
        """The name as it reads inside a sentence."""
        if "'s " in self.name:
            return self.name
        eponym = self.name.startswith(
            ("Mann", "Kruskal", "Cochran", "Pearson", "Spearman", "Kendall")
        )
        return f"the {self.name if eponym else self.name[0].lower() + self.name[1:]}"

    def hypotheses(self, x: str, y: str) -> dict[str, Any]:
        return {
            "h0": self.h0 and self.h0.format(x=x, y=y),
            "h1": self.h1 and self.h1.format(x=x, y=y),
        }


@dataclass(frozen=True, kw_only=True)
class Method(Technique):
    """A main test. It fits a column of a type in `x` with one in `y`, either way round."""

    x: tuple[View, frozenset[str]]
    y: tuple[View, frozenset[str]]
    conditions: Callable[[Overlap], list[Condition]]
    measure: Callable[[Case], Measurement]

    def fits(self, feature: str, target: str) -> bool:
        return self._takes(feature, target) or self._takes(target, feature)

    def _takes(self, x: str, y: str) -> bool:
        return x in self.x[1] and y in self.y[1]

    def overlap(self, pair: Pair) -> Overlap:
        """The pair as this test sees it. Nothing is computed until it is asked for."""
        pair = pair if self._takes(pair.x.type, pair.y.type) else pair.swapped
        return Overlap(pair, _side(pair.x, self.x[0]), _side(pair.y, self.y[0]))


def _side(margin: Margin, view: View) -> Side:
    if view == "groups":
        return margin.as_groups
    return margin.as_values if view == "values" else margin.as_ranks


_INDEPENDENT = "{x} and {y} are independent."
_DEPENDENT = "The distribution of {y} differs between the levels of {x}."
_SAME_MEANS = "The mean of {y} is the same at every level of {x}."
_OTHER_MEANS = "The mean of {y} differs between levels of {x}."
_SAME_RANKS = "{y} has the same distribution at every level of {x}."
_OTHER_RANKS = "{y} tends to be higher at some level of {x} than at another."
_NO_MONOTONE = "{y} tends neither to rise nor to fall as {x} rises."
_MONOTONE = "{y} tends to rise, or to fall, as {x} rises."

_METHODS = [
    Method(
        "chi_square",
        "Chi-square test of independence",
        "Compares the counts in a table with those that independence would give. There is no "
        "continuity correction unless the spec asks for Yates'. The effect size is Cramér's V.",
        _INDEPENDENT,
        _DEPENDENT,
        x=("groups", GROUPS),
        y=("groups", GROUPS),
        conditions=conditions.for_table,
        measure=counts.chi_square,
    ),
    Method(
        "fisher_exact",
        "Fisher's exact test",
        "Adds up the probabilities of all tables with the same totals that are no more likely "
        "than the observed one; a large table is simulated. The effect size is the odds ratio, or "
        "Cramér's V beyond 2 × 2.",
        _INDEPENDENT,
        _DEPENDENT,
        x=("groups", GROUPS),
        y=("groups", GROUPS),
        conditions=conditions.for_exact,
        measure=counts.fisher_exact,
    ),
    Method(
        "welch_t",
        "Welch's t-test",
        "Compares two means without assuming equal variances. The effect size is Hedges' g, the "
        "difference in pooled standard deviations.",
        _SAME_MEANS,
        _OTHER_MEANS,
        x=("groups", TWO),
        y=("values", NUMBERS),
        conditions=conditions.for_welch,
        measure=means.welch_t,
    ),
    Method(
        "t_test",
        "Student's t-test",
        "Compares two means with a pooled variance. The effect size is Hedges' g, the "
        "difference in pooled standard deviations.",
        _SAME_MEANS,
        _OTHER_MEANS,
        x=("groups", TWO),
        y=("values", NUMBERS),
        conditions=conditions.for_pooled_means,
        measure=means.t_test,
    ),
    Method(
        "anova",
        "One-way ANOVA F-test",
        "Compares the variance between the group means with the variance within the groups. The "
        "effect size is η², the share of the total sum of squares that lies between groups.",
        _SAME_MEANS,
        _OTHER_MEANS,
        x=("groups", GROUPS),
        y=("values", NUMBERS),
        conditions=conditions.for_pooled_means,
        measure=means.anova,
    ),
    Method(
        "welch_anova",
        "Welch's ANOVA",
        "Compares several means without assuming equal variances. It is undefined where a group "
        "does not vary. The effect size is η².",
        _SAME_MEANS,
        _OTHER_MEANS,
        x=("groups", GROUPS),
        y=("values", NUMBERS),
        conditions=conditions.for_welch,
        measure=means.welch_anova,
    ),
    Method(
        "mann_whitney",
        "Mann-Whitney U test",
        "Compares the ranks of two groups, corrected for ties and not for continuity. The effect "
        "size is the rank-biserial r: how much more often a row of one group exceeds one of "
        "the other than the reverse.",
        _SAME_RANKS,
        _OTHER_RANKS,
        x=("groups", TWO),
        y=("ranks", ORDERED),
        conditions=conditions.for_ranks,
        measure=ranks.mann_whitney,
    ),
    Method(
        "kruskal",
        "Kruskal-Wallis test",
        "Compares the mean ranks of several groups, corrected for ties. The effect size is ε², "
        "the share of the ranks' variance that lies between groups.",
        _SAME_RANKS,
        _OTHER_RANKS,
        x=("groups", GROUPS),
        y=("ranks", ORDERED),
        conditions=conditions.for_ranks,
        measure=ranks.kruskal,
    ),
    Method(
        "trend",
        "Cochran-Armitage trend test",
        "Asks whether a rate rises or falls along ordered levels. Levels that are numbers are "
        "their own scores; others are evenly spaced. The effect size is the point-biserial r.",
        "The split of {x} has no linear trend along {y}.",
        "The split of {x} shifts steadily along {y}.",
        x=("groups", TWO),
        y=("values", ORDERED),
        conditions=conditions.for_ranks,
        measure=counts.trend,
    ),
    Method(
        "pearson",
        "Pearson correlation",
        "Measures how closely two columns follow a straight line, and tests r with Student's t.",
        "{x} and {y} have no linear correlation.",
        "{x} and {y} are linearly correlated.",
        x=("values", ORDERED | TWO),
        y=("values", NUMBERS),
        conditions=conditions.for_pearson,
        measure=correlation.pearson,
    ),
    Method(
        "spearman",
        "Spearman rank correlation",
        "The correlation of the ranks, tested with Student's t. Outliers and a change of scale "
        "do not move it.",
        _NO_MONOTONE,
        _MONOTONE,
        x=("ranks", ORDERED | TWO),
        y=("ranks", ORDERED),
        conditions=conditions.for_ranks,
        measure=correlation.spearman,
    ),
    Method(
        "kendall",
        "Kendall rank correlation",
        "τ-b compares the pairs of rows that two columns order alike with those that they order "
        "differently, corrected for ties.",
        _NO_MONOTONE,
        _MONOTONE,
        x=("ranks", ORDERED | TWO),
        y=("ranks", ORDERED),
        conditions=conditions.for_ranks,
        measure=correlation.kendall,
    ),
]
MAIN_TESTS = {method.id: method for method in _METHODS}

_OTHERS = [
    Technique(
        "shape",
        "Shape test",
        "Compares the target across about five quantile bins of an ordered feature, with the test "
        "that a categorical feature would get. It finds U shapes, thresholds and integer codes.",
        "{y} is distributed alike in every bin of {x}.",
        "{y} differs between bins of {x}, in any pattern.",
    ),
    Technique(
        "missingness",
        "Missingness test",
        "Compares the target between rows with and without a finite value, with the test that a "
        "binary feature would get.",
        "Whether {x} is missing is independent of {y}.",
        "{y} differs between rows where {x} is missing and rows where it is present.",
    ),
    Technique(
        "amount",
        "Amount test",
        "Where a numeric target has one value on half of the rows or more, such as claims of "
        "zero, the planner tests the feature again on the other rows alone.",
        "Where {y} is not its usual value, it is independent of {x}.",
        "Where {y} is not its usual value, it depends on {x}.",
    ),
    Technique(
        "variance",
        "Variance check",
        "A rule, not a test. A column with one value is dropped. Rare flags and columns on a "
        "tiny scale are tested like any other, unless the spec sets a threshold.",
    ),
    Technique(
        "mutual_information",
        "Mutual information",
        "How much knowing the feature lowers the uncertainty of the target, in nats, from the "
        "table of levels or quantile bins, or from nearest neighbours. Features rank by its excess "
        "over chance, times the share of rows that have a value. The p-value is the table's "
        "G-test, or its permutation chi-square where counts are thin.",
        "{x} carries no information about {y}.",
        "{x} carries information about {y}.",
    ),
    Technique(
        "regression",
        "Regression",
        "Fits all features together by least squares, logistic or multinomial regression, and "
        "tests each feature's terms jointly. Numbers enter as straight lines, so a feature with a "
        "curved effect can seem to add nothing.",
        "Given the other features, every coefficient of {x} in the model of {y} is zero.",
        "Given the other features, {x} still helps to explain {y}.",
    ),
    Technique(
        "redundancy",
        "Redundancy",
        "Compares the features with each other: Spearman's ρ for ordered columns, the correlation "
        "ratio of ranks against a category, and Cramér's V for two categories, each less what "
        "chance would give. Of two near-duplicates the weaker is named.",
    ),
    Technique(
        "information_value",
        "Information value",
        "Sums, over the chart's bins, the share of negatives minus the share of positives, times "
        "the weight of evidence, ln(share of negatives / share of positives). A bin without one "
        "of the classes gets 0.5 added to both of its counts.",
    ),
    Technique(
        "stability",
        "Stability",
        "Repeats the association tests, the correction and any limits on strength or number on "
        "100 half-samples, and counts how often each feature is selected. With a time column it "
        "also measures the effect and the population stability index by period.",
    ),
    Technique(
        "model_check",
        "Model check",
        "Redoes the selection on training folds, fits gradient boosting on all features and on "
        "the selected ones, and compares them on held-out rows. Dropped features are shuffled to "
        "see whether the model relies on them.",
    ),
    Technique(
        "probes",
        "Probes",
        "Seeded random columns go through the same single-feature tests to show what noise looks "
        "like. They are never selected and are outside the correction.",
    ),
]
TECHNIQUES: dict[str, Technique] = {**MAIN_TESTS, **{entry.id: entry for entry in _OTHERS}}
