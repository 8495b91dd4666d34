"""Weight of evidence and information value, on the chart's bins."""

import numpy as np

from selectreport.column import Floats
from selectreport.methods.chart import Bins
from selectreport.methods.registry import TECHNIQUES
from selectreport.results import TestResult
from selectreport.wording import count, number

BANDS = (
    (0.5, "suspiciously strong"),
    (0.3, "strong"),
    (0.1, "medium"),
    (0.02, "weak"),
    (0.0, "unpredictive"),
)
"""Siddiqi's (2006) rules of thumb."""
SMOOTHING = 0.5


def band(value: float) -> str:
    return next(label for floor, label in BANDS if value >= floor)


def information_value(bins: Bins, threshold: float) -> tuple[TestResult, Floats]:
    """The result, and each bin's weight of evidence."""
    positive = bins.target.event
    table = bins.table[:, [1 - positive, positive]]
    lacking = table.min(axis=1) == 0
    totals = table.sum(axis=0)
    shares = (table + SMOOTHING * lacking[:, None]) / totals
    woe = np.log(shares[:, 0] / shares[:, 1])
    value = float(((shares[:, 0] - shares[:, 1]) * woe).sum())
    chance = (len(table) - 1) * float((1 / totals).sum())
    note = None
    if lacking.any():
        note = (
            f"In {count(int(lacking.sum()), 'bin')} without one of the classes, {SMOOTHING} is "
            "added to both counts for the weight of evidence. The counts shown are the true ones."
        )
    result = TestResult(
        test="information_value",
        name=TECHNIQUES["information_value"].name,
        n=bins.target.n,
        symbol="IV",
        statistic=value,
        chance=chance,
        rule=f"Pass if the information value is at least {number(threshold)}.",
        conclusion=(
            f"IV = {number(value)}: {band(value)} by the usual bands. An unrelated column with "
            f"these bins would score about {number(chance, 2)}."
        ),
        note=note,
    )
    return result, woe
