"""The picture of a null distribution, with its rejection region and the observed value."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from selectreport.report import figures
from selectreport.results import NullDistribution

WIDTH, FLOOR, TOP, SIDE = 200, 46, 14, 6
POINTS = 36


class Density(NamedTuple):
    """Paths and positions in a box that is `WIDTH` wide, with the axis at `FLOOR`."""

    name: str
    curve: str
    tails: str
    regions: list[tuple[float, float]]
    cuts: list[tuple[float, str]]
    observed: float
    observed_text: str
    beyond: int
    """1 or -1 where the observed value is off the scale on that side, else 0."""


def log_density(name: str, df: Sequence[float], x: float) -> float:
    if name == "normal":
        return -(x * x + math.log(2 * math.pi)) / 2
    a = df[0] / 2
    if name == "t":
        scale = math.lgamma(a + 0.5) - math.lgamma(a) - math.log(2 * a * math.pi) / 2
        return scale - (a + 0.5) * math.log1p(x * x / (2 * a))
    if name == "chi2":
        return (a - 1) * math.log(x) - x / 2 - a * math.log(2) - math.lgamma(a)
    b = df[1] / 2
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(a / b)
    return scale + (a - 1) * math.log(x) - (a + b) * math.log1p(a * x / b)


def density(law: NullDistribution) -> Density:
    low, high = _window(law)
    two_sided = law.name in ("t", "normal")
    tails = ((low, -law.critical),) * two_sided + ((law.critical, high),)
    cuts = [-law.critical] * two_sided + [law.critical]
    name = {"chi2": "χ²", "f": "F", "t": "t", "normal": "Standard normal"}[law.name]
    curve, *shaded = _areas(law.name, tuple(law.df), ((low, high), *tails))
    return Density(
        name=f"{name}({figures.df(law.df)})" if law.name != "normal" else name,
        curve=curve,
        tails=" ".join(shaded),
        regions=[(_across(start, low, high), _across(end, low, high)) for start, end in tails],
        cuts=[(_across(cut, low, high), figures.precise(cut, 3)) for cut in cuts],
        observed=_across(law.observed, low, high),
        observed_text=f"{law.symbol} = {figures.precise(law.observed)}",
        beyond=(law.observed > high) - (law.observed < low),
    )


def _across(value: float, low: float, high: float) -> float:
    share = min(max((value - low) / (high - low), 0), 1)
    return round(SIDE + (WIDTH - 2 * SIDE) * share, 1)


@lru_cache(maxsize=256)
def _areas(name: str, df: tuple[float, ...], spans: tuple[tuple[float, float], ...]) -> list[str]:
    """The area under the density over each span; the first is the whole scale."""
    (low, high), floor = spans[0], -math.inf
    if name in ("chi2", "f"):
        # With one degree of freedom the density is infinite at 0, so it is cut just after.
        floor = high * (0.025 if df[0] < 2 else 1e-9)
    lines: list[list[tuple[float, float]]] = []
    for start, end in spans:
        points = 8 if lines else POINTS
        grid = (start + (end - start) * i / points for i in range(points + 1))
        lines.append(
            [(_across(x, low, high), math.exp(log_density(name, df, max(x, floor)))) for x in grid]
        )
    scale = (FLOOR - TOP) / (max(y for line in lines for _, y in line) or 1)
    paths = []
    for line in lines:
        top = " ".join(f"{x},{FLOOR - scale * y:.1f}" for x, y in line)
        paths.append(f"M{line[0][0]},{FLOOR} L{top} {line[-1][0]},{FLOOR}Z")
    return paths


def _window(law: NullDistribution) -> tuple[float, float]:
    """The bulk of the curve and its rejection region, stretched to an observed value nearby."""
    if law.name in ("t", "normal"):
        high = max(3.6, 1.4 * law.critical)
        if abs(law.observed) < 1.8 * high:
            high = max(high, 1.1 * abs(law.observed))
        return -high, high
    if law.name == "chi2":
        centre, spread = law.df[0], math.sqrt(2 * law.df[0])
    else:
        centre, spread = 1, math.sqrt(2 / law.df[0] + 2 / law.df[1])
    low = max(0, min(centre - 3.5 * spread, law.critical - spread))
    high = max(centre + 3.5 * spread, low + 1.4 * (law.critical - low))
    if law.observed - low < 2 * (high - low):
        high = max(high, low + 1.08 * (law.observed - low))
    return low, high
