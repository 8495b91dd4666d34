"""Tests that compare the means of groups."""

import math

from selectreport.results import AnovaTable, Condition, Effect
from selectreport.stats.measurement import Case, Measurement, Statistic, effect, extremes
from selectreport.stats.overlap import Overlap
from selectreport.stats.permutation import permutation_p
from selectreport.stats.tails import critical
from selectreport.wording import number

SPREAD_RATIO = 2
NO_SPREAD = "The groups differ but nothing varies within them, so the statistic is infinite."


def _direction(overlap: Overlap) -> str | None:
    return extremes(overlap, overlap.means, f"the mean of {overlap.pair.y.name}")


def _equal_spread(overlap: Overlap) -> list[Condition]:
    counts = overlap.a.counts
    large = counts >= max(2, min(10, int(counts.max())))
    if large.sum() < 2 or not overlap.squares[large].any():
        return []
    sd = (overlap.squares[large] / (counts[large] - 1)) ** 0.5 * overlap.b.sd
    return [
        Condition(
            requirement=f"Group standard deviations within a factor of {SPREAD_RATIO}",
            figure=f"from {number(sd.min())} to {number(sd.max())}",
            met=bool(sd.max() <= SPREAD_RATIO * sd.min()),
        )
    ]


def _two_means(case: Case, *, pooled: bool) -> Measurement:
    overlap = case.overlap
    counts, n = overlap.a.counts, overlap.n
    within = float(overlap.squares.sum()) / (n - 2)
    if not within:
        p_value = permutation_p(overlap, case.seed)
        return Measurement("t", None, None, p_value=p_value, note=NO_SPREAD)
    if pooled:
        variance, df = within * float((1 / counts).sum()), float(n - 2)
    elif counts.min() < 2:
        note = "Welch's test is undefined: a group has one row. Use mann_whitney or t_test."
        return Measurement("t", None, None, undefined=True, note=note)
    else:
        parts = overlap.squares / (counts - 1) / counts
        variance = float(parts.sum())
        df = variance**2 / float((parts**2 / (counts - 1)).sum())
    x, unit = overlap.pair.x, overlap.b.sd
    t = float(overlap.means[0] - overlap.means[1]) / math.sqrt(variance)
    gap = float(overlap.means[x.event] - overlap.means[1 - x.event])
    g = gap / math.sqrt(within) * (1 - 3 / (4 * n - 9) if n > 3 else 1)
    error = math.sqrt((variance / within + g * g / (2 * (n - 2))) * case.design_effect)
    quantile = critical("t", 0.05, [min(df, max(n / case.design_effect - 2, 1))])
    bounds = (g - quantile * error, g + quantile * error)
    size = effect("hedges_g", "Hedges' g", g, bounds, _direction(overlap))
    half = quantile * math.sqrt(variance * case.design_effect)
    value, low, high = (number(unit * v) for v in (gap, gap - half, gap + half))
    note = (
        f"The effect is the mean where {x.name} is {x.label(x.event)} minus that where it is "
        f"{x.label(1 - x.event)}: {value} (95% CI {low} to {high})."
    )
    conditions = _equal_spread(overlap) if pooled else []
    return Measurement(
        "t", t, size, [df], Statistic("t", "t", t, [df]), note=note, conditions=conditions
    )


def t_test(case: Case) -> Measurement:
    return _two_means(case, pooled=True)


def welch_t(case: Case) -> Measurement:
    return _two_means(case, pooled=False)


def _eta_squared(case: Case) -> Effect:
    r2 = case.overlap.r2
    return effect("eta_squared", "η²", r2, case.explained.around(r2), _direction(case.overlap))


def anova(case: Case) -> Measurement:
    overlap = case.overlap
    df = [overlap.df, overlap.n - 1 - overlap.df]
    between, within, unit = overlap.n * overlap.trace, float(overlap.squares.sum()), overlap.b.sd**2
    table = AnovaTable(
        ss_between=between * unit,
        ss_within=within * unit,
        ss_total=overlap.n * unit,
        ms_between=between * unit / df[0],
        ms_within=within * unit / df[1],
    )
    if not within:
        return Measurement("F", None, _eta_squared(case), df, note=NO_SPREAD, anova=table)
    f = between / df[0] / (within / df[1])
    reading = Statistic("f", "F", f, df)
    return Measurement(
        "F", f, _eta_squared(case), df, reading, anova=table, conditions=_equal_spread(overlap)
    )


def welch_anova(case: Case) -> Measurement:
    overlap = case.overlap
    counts, k = overlap.a.counts, overlap.df + 1
    if not overlap.squares.all():
        groups = overlap.pair.x
        note = (
            f"Welch's test is undefined: {overlap.pair.y.name} does not vary where "
            f"{groups.name} is {groups.label(overlap.squares.argmin())}. Use kruskal or anova."
        )
        return Measurement("F", None, _eta_squared(case), undefined=True, note=note)
    weight = counts * (counts - 1.0) / overlap.squares
    share = weight / weight.sum()
    between = float((weight * (overlap.means - (share * overlap.means).sum()) ** 2).sum())
    lack = float(((1 - share) ** 2 / (counts - 1)).sum()) / (k * k - 1)
    f, df = between / (k - 1) / (1 + 2 * (k - 2) * lack), [k - 1, 1 / (3 * lack)]
    return Measurement("F", f, _eta_squared(case), df, Statistic("f", "F", f, df))
