"""The table of association tests, which the spec, the planner, the report and the docs read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from selectreport.results import Condition
from selectreport.stats import conditions, contingency, correlation, means, ranks
from selectreport.stats.measurement import Case, Measurement
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair

TWO = frozenset({"binary"})
GROUPS = TWO | {"categorical", "ordinal"}
NUMBERS = frozenset({"numeric", "datetime"})
ORDERED = NUMBERS | {"ordinal"}

View = Literal["groups", "values", "ranks", "clipped"]


@dataclass(frozen=True)
class Description:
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
            ("Mann", "Kruskal", "Cochran", "Pearson", "Spearman", "Kendall", "Poisson", "Cox")
        )
        return f"the {self.name if eponym else self.name[0].lower() + self.name[1:]}"

    def stated(self, x: str = "X", y: str = "Y") -> dict[str, Any]:
        """The fields of a record that say which test it is."""
        h0, h1 = (text and text.format(x=x, y=y) for text in (self.h0, self.h1))
        return {"test": self.id, "name": self.name, "h0": h0, "h1": h1}


@dataclass(frozen=True, kw_only=True)
class Method(Description):
    """A main test. `sides` has how it sees each column, and their types, either way round."""

    sides: tuple[tuple[View, frozenset[str]], ...]
    conditions: Callable[[Overlap], list[Condition]]
    measure: Callable[[Case], Measurement]
    permutable: bool
    """Whether its statistic orders shufflings of the target as the overlap's trace does. Only then
    may a permutation test of the trace stand in for its own p-value."""

    def fits(self, feature: str, target: str) -> bool:
        return self._takes(feature, target) or self._takes(target, feature)

    def _takes(self, x: str, y: str) -> bool:
        return x in self.sides[0][1] and y in self.sides[1][1]

    def overlap(self, pair: Pair) -> Overlap:
        """The pair as this test sees it. Nothing is computed until it is asked for."""
        pair = pair if self._takes(pair.x.type, pair.y.type) else pair.swapped
        (x, _), (y, _) = self.sides
        return Overlap(pair, getattr(pair.x, f"as_{x}"), getattr(pair.y, f"as_{y}"))


_INDEPENDENCE = (
    "{x} and {y} are independent.",
    "The distribution of {y} differs between the levels of {x}.",
)
_MEANS = (
    "The mean of {y} is the same at every level of {x}.",
    "The mean of {y} differs between levels of {x}.",
)
_RANKS = (
    "{y} has the same distribution at every level of {x}.",
    "{y} tends to differ between the levels of {x}.",
)
_MONOTONE = (
    "{y} tends neither to rise nor to fall as {x} rises.",
    "{y} tends to rise, or to fall, as {x} rises.",
)

_METHODS = [
    Method(
        "chi_square",
        "Chi-square test of independence",
        "Compares the counts in a table with those that independence would give. There is no "
        "continuity correction unless the spec asks for Yates'. The effect size is Cramér's V.",
        *_INDEPENDENCE,
        sides=(("groups", GROUPS), ("groups", GROUPS)),
        conditions=conditions.for_table,
        measure=contingency.chi_square,
        permutable=True,
    ),
    Method(
        "fisher_exact",
        "Fisher's exact test",
        "Adds up the probabilities of all tables with the same totals that are no more likely "
        "than the observed one; a large table is simulated. The effect size is the odds ratio, or "
        "Cramér's V beyond 2 × 2.",
        *_INDEPENDENCE,
        sides=(("groups", GROUPS), ("groups", GROUPS)),
        conditions=lambda overlap: [],
        measure=contingency.fisher_exact,
        permutable=False,
    ),
    Method(
        "welch_t",
        "Welch's t-test",
        "Compares two means without assuming equal variances. The effect size is Hedges' g, the "
        "difference in pooled standard deviations.",
        *_MEANS,
        sides=(("groups", TWO), ("values", NUMBERS)),
        conditions=conditions.for_welch,
        measure=means.welch_t,
        permutable=False,
    ),
    Method(
        "t_test",
        "Student's t-test",
        "Compares two means with a pooled variance. The effect size is Hedges' g, the "
        "difference in pooled standard deviations.",
        *_MEANS,
        sides=(("groups", TWO), ("values", NUMBERS)),
        conditions=conditions.for_pooled_means,
        measure=means.t_test,
        permutable=True,
    ),
    Method(
        "anova",
        "One-way ANOVA F-test",
        "Compares the variance between the group means with the variance within the groups. The "
        "effect size is η², the share of the total sum of squares that lies between groups.",
        *_MEANS,
        sides=(("groups", GROUPS), ("values", NUMBERS)),
        conditions=conditions.for_pooled_means,
        measure=means.anova,
        permutable=True,
    ),
    Method(
        "welch_anova",
        "Welch's ANOVA",
        "Compares several means without assuming equal variances. It is undefined where a group "
        "does not vary. The effect size is η².",
        *_MEANS,
        sides=(("groups", GROUPS), ("values", NUMBERS)),
        conditions=conditions.for_welch,
        measure=means.welch_anova,
        permutable=False,
    ),
    Method(
        "mann_whitney",
        "Mann-Whitney U test",
        "Compares the ranks of two groups, corrected for ties and not for continuity. The effect "
        "size is the rank-biserial r: how much more often a row of one group exceeds one of "
        "the other than the reverse.",
        *_RANKS,
        sides=(("groups", TWO), ("ranks", ORDERED)),
        conditions=conditions.for_ranks,
        measure=ranks.mann_whitney,
        permutable=True,
    ),
    Method(
        "kruskal",
        "Kruskal-Wallis test",
        "Compares the mean ranks of several groups, corrected for ties. The effect size is ε², "
        "the share of the ranks' variance that lies between groups.",
        *_RANKS,
        sides=(("groups", GROUPS), ("ranks", ORDERED)),
        conditions=conditions.for_ranks,
        measure=ranks.kruskal,
        permutable=True,
    ),
    Method(
        "trend",
        "Cochran-Armitage trend test",
        "Asks whether a rate rises or falls along ordered levels. Levels that are numbers are "
        "their own scores; others are evenly spaced. The effect size is the point-biserial r.",
        "The split of {x} does not shift with {y}.",
        "The split of {x} shifts steadily with {y}.",
        sides=(("groups", TWO), ("values", ORDERED)),
        conditions=conditions.for_ranks,
        measure=contingency.trend,
        permutable=True,
    ),
    Method(
        "pearson",
        "Pearson correlation",
        "Measures how closely two columns follow a straight line, and tests r with Student's t.",
        "{x} and {y} have no linear correlation.",
        "{x} and {y} are linearly correlated.",
        sides=(("values", ORDERED | TWO), ("values", NUMBERS)),
        conditions=conditions.for_pearson,
        measure=correlation.pearson,
        permutable=True,
    ),
    Method(
        "spearman",
        "Spearman rank correlation",
        "The correlation of the ranks, tested with Student's t. Outliers and a change of scale "
        "do not move it.",
        *_MONOTONE,
        sides=(("ranks", ORDERED | TWO), ("ranks", ORDERED)),
        conditions=conditions.for_ranks,
        measure=correlation.spearman,
        permutable=True,
    ),
    Method(
        "kendall",
        "Kendall rank correlation",
        "τ-b compares the pairs of rows that two columns order alike with those that they order "
        "differently, corrected for ties.",
        *_MONOTONE,
        sides=(("ranks", ORDERED | TWO), ("ranks", ORDERED)),
        conditions=conditions.for_ranks,
        measure=correlation.kendall,
        permutable=False,
    ),
]
MAIN_TESTS = {method.id: method for method in _METHODS}

_ROBUST = " The variance is the larger of the robust one and the model's."
_SCORE_TESTS = [
    Description(
        "score",
        "Score test",
        "With weights or controls, this tests the feature's values, ranks or levels against the "
        "weighted residuals of a model of the target on the controls." + _ROBUST,
        "{y} does not depend on {x}.",
        "{y} depends on {x}.",
    ),
    Description(
        "poisson",
        "Poisson score test",
        "For counts, this tests the feature against observed less expected events, where the "
        "expected ones follow the exposure. It allows for overdispersion. The effect size is the "
        "rate ratio." + _ROBUST,
        "The rate of {y} does not depend on {x}.",
        "The rate of {y} depends on {x}.",
    ),
    Description(
        "cox",
        "Cox score test",
        "For survival, this tests the feature against the martingale residuals. The effect size "
        "is the hazard ratio, with Efron's rule for ties." + _ROBUST,
        "The hazard of {y} does not depend on {x}.",
        "The hazard of {y} depends on {x}.",
    ),
    Description(
        "log_rank",
        "Log-rank test",
        "Compares the events in each level with those expected from its share of the rows at "
        "risk. It takes no weights or controls.",
        "Survival until {y} is the same at every level of {x}.",
        "Survival until {y} differs between levels of {x}.",
    ),
]
SCORE_TESTS = {test.id: test for test in _SCORE_TESTS}
"""Main tests against the residuals of a `NullModel`."""
NEEDS_TARGET = {"poisson": "count", "cox": "survival", "log_rank": "survival"}
NAMED_TESTS = MAIN_TESTS | {code: SCORE_TESTS[code] for code in NEEDS_TARGET}
"""The main tests that a spec can list or pin."""
