"""What one test found, with its working."""

from typing import Literal

from selectreport.results.base import Estimate, PMethod, Record


class Effect(Estimate):
    name: str
    """A code, such as `cramers_v`."""
    label: str
    """The name in print, such as "Cramér's V"."""
    direction: str | None = None
    """Which way the effect points, as a clause with the real names."""


class Condition(Record):
    """Something that a test assumes, and whether these data meet it."""

    requirement: str
    figure: str
    met: bool


class NullDistribution(Record):
    """The distribution that a large-sample p-value was read from."""

    name: Literal["chi2", "f", "t", "normal"]
    """`t` and `normal` reject on both sides, the others on the right."""
    df: list[float]
    symbol: str
    observed: float
    """The statistic on this distribution's scale: t for a correlation, z for Mann-Whitney."""
    critical: float
    """Where the rejection region starts at `alpha`, before any correction."""


class Contingency(Record):
    """Observed and expected counts. A long side ends in one entry for its rarer levels."""

    rows: list[str]
    """The feature's levels or bins."""
    columns: list[str]
    """The target's classes."""
    observed: list[list[int]]
    expected: list[list[float]]


class AnovaTable(Record):
    ss_between: float
    ss_within: float
    ss_total: float
    ms_between: float
    ms_within: float


class Group(Record):
    """One box of a box plot. Whiskers end at the last value within 1.5 box lengths.

    In a table of over 100 rows, they stop at the fifth value from each end, and a group of under 20
    rows has no box.
    """

    label: str
    n: int
    mean: float
    sd: float
    whisker_low: float | None = None
    q1: float | None = None
    median: float | None = None
    q3: float | None = None
    whisker_high: float | None = None


class Comparison(Record):
    """The groups that a test compared."""

    of: str
    by: str
    scale: Literal["number", "date", "level"]
    """`date` is days since 1970; `level` is an ordinal column's score."""
    groups: list[Group]
    omitted: int = 0
    """Small groups that the test used but that are not listed."""


class Bin(Record):
    label: str
    kind: Literal["value", "other", "special", "missing"] = "value"
    """`other` folds the rarer levels; `missing` holds rows without a finite value."""
    n: int
    estimates: list[Estimate | None]
    """One for each of the chart's `series`; None where too few rows have both values."""
    positives: int | None = None
    """Binary targets: rows of the positive class."""
    woe: float | None = None
    """With `information_value`: ln(share of negatives / share of positives)."""
    levels: list[str] | None = None
    """The levels in it, where the bins are those of a scorecard or of the spec."""


class Curves(Record):
    """Kaplan-Meier curves, one for each of a chart's bins."""

    times: list[float]
    survival: list[list[float | None]]
    """None once too few of the bin's rows are at risk."""
    at_risk: list[list[int]]
    """At every tenth of `times`."""


class Chart(Record):
    """The target by level or quantile bin of a feature."""

    measure: Literal["rate", "mean"]
    series: list[str]
    """What is measured: one entry, or one for each (common) class of a categorical target."""
    by: str | None = None
    """What the bins are of: the feature, or a part of it such as its hour."""
    of: str | None = None
    """What is measured, where the series are the levels of a partner feature instead."""
    overall: list[float]
    ordered: bool
    """Whether bins of kind `value` have an order, so that a line may join them."""
    bins: list[Bin]
    curves: Curves | None = None
    cut_points: list[float] | None = None
    """Scorecard bins and the spec's own: the lowest value of each range after the first."""


class TestResult(Record):
    """One technique's evidence on one feature. `note` says why a number is absent."""

    __test__ = False

    test: str
    name: str
    n: int
    symbol: str = ""
    statistic: float | None = None
    df: list[float] = []
    p_value: float | None = None
    """Never 0: past the range of a float it stays at 5e-324 and `log10_p` goes on."""
    log10_p: float | None = None
    p_method: PMethod | None = None
    permutations: int | None = None
    h0: str | None = None
    h1: str | None = None
    why: str | None = None
    """Why the planner chose this test."""
    rule: str | None = None
    conclusion: str | None = None
    note: str | None = None
    conditions: list[Condition] = []
    critical_value: float | None = None
    """The same as `law.critical`."""
    law: NullDistribution | None = None
    effect: Effect | None = None
    weight: float | None = None
    """This test's share of the feature's p-value; only association tests have one."""
    design_effect: float | None = None
    """With `dataset.group` or `dataset.time`: how many rows are worth one independent row."""
    contingency: Contingency | None = None
    anova: AnovaTable | None = None
    comparison: Comparison | None = None
    unadjusted: Effect | None = None
    """With controls: the effect without them."""
    concordance: float | None = None
    """Survival: Harrell's C of the feature alone."""
    partner: str | None = None
    """Interaction: the other feature of the best pair."""
    chart: Chart | None = None
    """What a companion found, where the feature's own chart cannot show it."""
    chance: float | None = None
    """Mutual information and information value: what an unrelated column would score."""
    robust_p: float | None = None
    """Linear regression: the p-value from HC3 standard errors."""
    vif: float | None = None
    """Regression: variance inflation; for several terms, GVIF^(1/df)."""
