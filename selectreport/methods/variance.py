"""A column's profile, and the variance check on it."""

import numpy as np

from selectreport.column import Column
from selectreport.methods.margin import Margin
from selectreport.methods.registry import TECHNIQUES
from selectreport.results import Profile, TestResult
from selectreport.wording import count, number, percent


def profile(column: Column, margin: Margin) -> Profile:
    absent = len(column.values) - margin.n
    missing = int(np.count_nonzero(np.isnan(column.values))) if absent else 0
    variance = None
    if margin.n > 1 and margin.type in ("numeric", "binary") and not column.identifier:
        variance = margin.as_values.sd**2 * margin.n / (margin.n - 1)
    return Profile(
        present=margin.n,
        missing=missing,
        infinite=absent - missing,
        distinct=len(margin),
        top_share=int(margin.counts.max()) / margin.n if margin.n else None,
        variance=variance,
    )


def shortfall(found: Profile, threshold: float | None, max_share: float | None) -> str | None:
    """Which of the spec's thresholds the column fails, as a clause."""
    if threshold is not None and found.variance is not None and found.variance <= threshold:
        return f"its variance, {number(found.variance)}, is not above {number(threshold)}"
    if max_share is not None and found.top_share is not None and found.top_share > max_share:
        return f"one value holds {percent(found.top_share)} of its rows, over {percent(max_share)}"
    return None


def variance_check(
    name: str, found: Profile, threshold: float | None, max_share: float | None
) -> TestResult:
    limits = ["it has only one value"]
    if threshold is not None:
        limits.append(f"its variance is at most {number(threshold)}")
    if max_share is not None:
        limits.append(f"one value holds over {percent(max_share)} of its rows")
    if failure := shortfall(found, threshold, max_share):
        conclusion = f"{name} fails: {failure}."
    else:
        gaps = " and has gaps" if found.distinct and found.missing + found.infinite else ""
        conclusion = f"{name} takes {count(found.distinct, 'distinct value')}{gaps}."
    return TestResult(
        test="variance",
        name=TECHNIQUES["variance"].name,
        n=found.present,
        symbol="s²",
        statistic=found.variance,
        rule=f"Drop {name} if {', or if '.join(limits)}.",
        conclusion=conclusion,
    )
