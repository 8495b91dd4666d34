"""What each test assumes. Every check reads the two margins alone, never their relation."""

import numpy as np

from selectreport.results import Condition
from selectreport.stats.margin import Margin
from selectreport.stats.moments import THIRD_MOMENT_ROWS, false_alarms
from selectreport.stats.overlap import Overlap
from selectreport.wording import number, percent

LARGE_SAMPLE_ROWS = 20
SKEWNESS, KURTOSIS = 1, 2
"""Bulmer (1979) calls a skewness beyond 1 high. The limit on excess kurtosis is ours."""
EXPECTED, THIN_SHARE = 5, 0.2
"""Cochran's (1954) rule for expected counts."""
WELCH_ROWS, WELCH_BALANCED_ROWS, WELCH_BALANCE = 100, 15, 0.25
"""A small group gives Welch's test few degrees of freedom, which costs both power and accuracy."""
WELCH_SKEW = 0.05
"""The most skewness that the difference of two means may have."""
TOO_MANY_ALARMS, TOO_FEW_ALARMS = 1.25, 0.5
"""True over nominal error rate. Bradley's (1978) liberal criterion allows 0.5 to 1.5."""


def _enough_rows(overlap: Overlap) -> Condition:
    figure = f"{overlap.n:,} rows"
    return Condition(
        requirement=f"At least {LARGE_SAMPLE_ROWS} rows",
        figure=figure,
        met=overlap.n >= LARGE_SAMPLE_ROWS,
    )


def near_normal(subject: str, skewness: float, kurtosis: float, where: str = "") -> Condition:
    limits = f"skewness within ±{SKEWNESS}, excess kurtosis at most {KURTOSIS}"
    return Condition(
        requirement=f"{subject} roughly normal: {limits}",
        figure=f"skewness {skewness:z.2f} and excess kurtosis {kurtosis:z.2f}{where}",
        met=abs(skewness) <= SKEWNESS + 1e-9 and kurtosis <= KURTOSIS + 1e-9,
    )


def _near_normal(margin: Margin) -> Condition:
    side = margin.as_values
    return near_normal(f"{margin.name} is", side.skewness, side.kurtosis, f" in {margin.name}")


def _tail_is_accurate(overlap: Overlap, distribution: str, fewest: float = 0.0) -> list[Condition]:
    if overlap.n < THIRD_MOMENT_ROWS:
        return []
    ratio = false_alarms(overlap.null, overlap.n, overlap.df, distribution)
    requirement = "The usual p-value is accurate far into the tail"
    figure = f"about {ratio:.2f} false alarms for each one promised"
    return [
        Condition(requirement=requirement, figure=figure, met=fewest <= ratio <= TOO_MANY_ALARMS)
    ]


def _smallest_group(overlap: Overlap, requirement: str, met: bool) -> Condition:
    figure = f"a smallest group of {overlap.a.counts.min():,}"
    return Condition(requirement=requirement, figure=figure, met=met)


def for_table(overlap: Overlap) -> list[Condition]:
    expected = overlap.expected
    smallest, thin = float(expected.min()), float(np.mean(expected < EXPECTED - 1e-9))
    figure = f"a smallest expected count of {number(smallest)}"
    cochran = Condition(
        requirement=f"Expected counts: none under 1, at most {THIN_SHARE:.0%} under {EXPECTED}",
        figure=f"{figure}, with {percent(thin)} of cells under {EXPECTED}" if thin else figure,
        met=smallest >= 1 and thin <= THIN_SHARE,
    )
    return [cochran, *_tail_is_accurate(overlap, "chi2")] if cochran.met else [cochran]


def for_ranks(overlap: Overlap) -> list[Condition]:
    distribution = "chi2" if overlap.a.scores is None else "beta"
    return [_enough_rows(overlap), *_tail_is_accurate(overlap, distribution, TOO_FEW_ALARMS)]


def for_pooled_means(overlap: Overlap) -> list[Condition]:
    return [
        _near_normal(overlap.pair.y),
        _enough_rows(overlap),
        *_tail_is_accurate(overlap, "beta"),
    ]


def for_welch(overlap: Overlap) -> list[Condition]:
    counts = overlap.a.counts
    smallest = int(counts.min())
    balanced = smallest >= 2 * WELCH_BALANCE * overlap.n / len(counts)
    requirement = (
        f"Each group has {WELCH_ROWS} rows, or {WELCH_BALANCED_ROWS} and half the average size"
    )
    met = smallest >= (WELCH_BALANCED_ROWS if balanced else WELCH_ROWS)
    # Skewness in unequal groups distorts Welch's t about twice as much as the pooled t.
    side, inverse = overlap.pair.y.as_values, 1 / np.array([smallest, counts.max()], float)
    lean = abs(side.skewness) * (inverse[0] ** 2 - inverse[1] ** 2) / inverse.sum() ** 1.5
    if met and lean > WELCH_SKEW:
        requirement, met = "The smallest group is large enough for this skewness", False
    return [_near_normal(overlap.pair.y), _smallest_group(overlap, requirement, met)]


def for_pearson(overlap: Overlap) -> list[Condition]:
    pair = overlap.pair
    shapes = [_near_normal(pair.x), _near_normal(pair.y)]
    return [*shapes, _enough_rows(overlap), *_tail_is_accurate(overlap, "beta")]
