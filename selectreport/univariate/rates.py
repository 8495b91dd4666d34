"""A chart's figures where the target has weights, an exposure or a duration."""

import numpy as np

from selectreport.results import Chart, Curves, Estimate
from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import fewest_rows
from selectreport.stats.pair import Coded
from selectreport.stats.survival import RiskSets, kaplan_meier
from selectreport.stats.tails import Z95
from selectreport.univariate.chart import MOST_SERIES

CURVE_POINTS, AT_RISK_EVERY = 41, 10


def outcomes(coded: Coded) -> list[Floats]:
    """Each row's value in each of the chart's series."""
    margin = coded.margin
    if margin.ordered:
        return [margin.values[coded.codes]]
    classes = [margin.event] if margin.type == "binary" else commonest(margin.counts, MOST_SERIES)
    return [(coded.codes == k) * 1.0 for k in classes]


def _masses(target: Column) -> tuple[Floats, Floats]:
    """Each row's weight, and that weight times any exposure or duration."""
    weight = target.weights
    over = target.exposure if target.duration is None else target.duration
    return weight, weight if over is None else weight * over


def _ratios(
    y: Floats, target: Column, codes: Ints, design_effect: float, *, shares: bool
) -> list[Estimate | None]:
    """Each bin's weighted total over its rows, exposure or time, with a linearised error."""
    weight, mass = _masses(target)
    total = np.bincount(codes, mass)
    known, total = total > 0, np.where(total > 0, total, 1)
    value = np.bincount(codes, weight * y) / total
    rows = np.maximum(np.bincount(codes), 2)
    variance = np.bincount(codes, np.square(weight * y - mass * value[codes])) * rows / (rows - 1)
    variance, typical = (
        variance * design_effect / total**2,
        np.bincount(codes, weight * mass) / total**2,
    )
    if not shares and not target.has_rate:
        low, high = value - Z95 * np.sqrt(variance), value + Z95 * np.sqrt(variance)
    else:
        # Wilson's interval, at the number of rows that gives this variance. A rate has no ceiling.
        spread = value * (1 - value) if shares else value
        # Events may be sampled more often than other rows, and so weigh less.
        if expected := float(weight @ y / (mass.sum() or 1) * (weight @ mass)):
            typical *= np.where(shares & (value > 0.5), 1, np.square(weight) @ y / expected)
        k = np.where(spread > 0, variance / np.maximum(spread, 1e-300), typical * design_effect)
        k = Z95**2 * (k if shares else np.maximum(k, typical))
        half, scale = np.sqrt(k * spread + k * k / 4), 1 + k * shares
        low, high = (
            np.clip((value + k / 2 - half) / scale, 0, value),
            np.maximum((value + k / 2 + half) / scale, value),
        )
    found = np.c_[known, value, low, high].tolist()
    return [Estimate(value=v, low=a, high=b) if ok else None for ok, v, a, b in found]


def _curves(sets: RiskSets, target: Column, codes: Ints, size: int) -> Curves:
    """At even times, short of the last few rows."""
    (order, duration, event), fewest = sets.in_order, fewest_rows(len(codes))
    times = np.linspace(0, duration[-2 * fewest], CURVE_POINTS)
    before, by = np.searchsorted(duration, times), np.searchsorted(duration, times, "right")
    codes, weight = codes.take(order), target.weights.take(order)
    survival, at_risk = [], []
    for rows in (np.flatnonzero(codes == k) for k in range(size)):
        shares = kaplan_meier(weight.take(rows), event.take(rows))[rows.searchsorted(by)]
        left = len(rows) - rows.searchsorted(before)
        survival.append(
            [s if n >= fewest else None for s, n in zip(shares.tolist(), left, strict=True)]
        )
        at_risk.append(left[::AT_RISK_EVERY].tolist())
    return Curves(times=times.tolist(), survival=survival, at_risk=at_risk)


def reweighed(
    chart: Chart,
    codes: Ints,
    target: Column,
    coded: Coded,
    design_effect: float,
    sets: RiskSets | None = None,
) -> Chart:
    """The same bins and row counts, with weighted figures. A code past the bins means no bin."""
    if not target.extras:
        return chart
    size, shares = len(chart.bins), chart.measure == "rate" and target.duration is None
    series = outcomes(coded)
    columns = [_ratios(y, target, codes, design_effect, shares=shares) for y in series]
    weight, mass = _masses(target)
    overall = [float(weight @ y / (mass.sum() or np.inf)) for y in series]
    names = chart.series
    if target.has_rate:
        per = (
            "unit of time"
            if target.duration is not None
            else "unit of exposure"
            if np.ptp(target.extras["exposure"])
            else "row"
        )
        names = [f"{names[0].removeprefix('Mean ')} per {per}"]
    update = {
        "measure": "rate" if shares else "mean",
        "series": names,
        "overall": overall,
        "bins": [
            bin.model_copy(update={"estimates": [c[i] for c in columns]})
            for i, bin in enumerate(chart.bins)
        ],
        "curves": _curves(sets, target, codes, size) if sets else None,
    }
    return chart.model_copy(update=update)
