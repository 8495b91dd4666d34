"""A column's profile: how many values it has, and how much they vary."""

import numpy as np

from selectreport.results import Profile
from selectreport.stats.column import Column
from selectreport.stats.margin import Margin
from selectreport.wording import number, percent


def profile(column: Column, margin: Margin) -> Profile:
    absent = len(column.values) - margin.n
    missing = int(np.count_nonzero(np.isnan(column.values))) if absent else 0
    variance = None
    enough = margin.n >= max(2, margin.fewest)
    if enough and margin.type in ("numeric", "binary") and not column.identifier:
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
