"""What a test function receives and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from selectreport.results import AnovaTable, Condition, Effect
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.intervals import Explained
from selectreport.stats.overlap import Overlap
from selectreport.stats.permutation import PValue


class Case(NamedTuple):
    overlap: Overlap
    explained: Explained
    design_effect: float
    yates: bool
    seed: int


class Statistic(NamedTuple):
    """An observed statistic, and the null distribution that it follows in large samples."""

    distribution: Literal["chi2", "f", "t", "normal"]
    symbol: str
    observed: float
    df: Sequence[float] = ()


@dataclass(frozen=True)
class Measurement:
    """What a test found. With no `reading` and no `p_value`, a permutable test is permuted."""

    symbol: str
    statistic: float | None
    effect: Effect | None
    df: Sequence[float] = ()
    reading: Statistic | None = None
    p_value: PValue | None = None
    undefined: bool = False
    note: str | None = None
    anova: AnovaTable | None = None
    conditions: Sequence[Condition] = ()
    """Conditions that can be seen only once the test has run."""


def effect(
    name: str, label: str, value: float, bounds: tuple[float, float], direction: str | None = None
) -> Effect:
    return Effect(
        name=name, label=label, value=value, low=bounds[0], high=bounds[1], direction=direction
    )


def extremes(overlap: Overlap, heights: np.ndarray, what: str) -> str | None:
    """Where `what` is high and low, among the groups large enough to say."""
    groups = overlap.pair.x
    large = np.flatnonzero(groups.counts >= min(10, np.sort(groups.counts)[-2]))
    high, low = large[heights[large].argmax()], large[heights[large].argmin()]
    if heights[high] - heights[low] < 1e-12 or groups.counts[large].min() < fewest_shown(groups.n):
        return None
    top, bottom = groups.label(high), groups.label(low)
    if len(groups) == 2:
        return f"{what} is higher where {groups.name} is {top} than where it is {bottom}"
    among = "" if len(large) == len(groups) else "leaving the rarest groups aside, "
    return f"{among}{what} is highest where {groups.name} is {top} and lowest where it is {bottom}"
