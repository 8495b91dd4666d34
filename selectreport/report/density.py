"""The picture of a null distribution, with its rejection region and the observed value."""

import math
from dataclasses import dataclass

from selectreport.report import figures
from selectreport.results import Law

WIDTH, FLOOR, TOP, SIDE = 200, 46, 14, 6
POINTS = 36


@dataclass(frozen=True)
class Density:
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


def log_density(law: Law, x: float) -> float:
    if law.name == "normal":
        return -(x * x + math.log(2 * math.pi)) / 2
    a = law.df[0] / 2
    if law.name == "t":
        scale = math.lgamma(a + 0.5) - math.lgamma(a) - math.log(2 * a * math.pi) / 2
        return scale - (a + 0.5) * math.log1p(x * x / (2 * a))
    if law.name == "chi2":
        return (a - 1) * math.log(x) - x / 2 - a * math.log(2) - math.lgamma(a)
    b = law.df[1] / 2
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(a / b)
    return scale + (a - 1) * math.log(x) - (a + b) * math.log1p(a * x / b)


def density(law: Law) -> Density:
    two_sided = law.name in ("t", "normal")
    low, high = _window(law)

    def across(value: float) -> float:
        share = min(max((value - low) / (high - low), 0), 1)
        return round(SIDE + (WIDTH - 2 * SIDE) * share, 1)

    def height(value: float) -> float:
        # With one degree of freedom the density is infinite at 0, so it is cut just after.
        unbounded = not two_sided and law.df[0] < 2
        floor = -math.inf if two_sided else high * (0.025 if unbounded else 1e-9)
        return math.exp(log_density(law, max(value, floor)))

    def grid(start: float, end: float, points: int) -> list[float]:
        return [start + (end - start) * i / points for i in range(points + 1)]

    peak = max(map(height, grid(low, high, 2 * POINTS))) or 1

    def area(start: float, end: float, points: int) -> str:
        line = " ".join(
            f"{across(x)},{FLOOR - (FLOOR - TOP) * min(height(x) / peak, 1):.1f}"
            for x in grid(start, end, points)
        )
        return f"M{across(start)},{FLOOR} L{line} {across(end)},{FLOOR}Z"

    tails = [(low, -law.critical)] * two_sided + [(law.critical, high)]
    cuts = [-law.critical] * two_sided + [law.critical]
    name = {"chi2": "χ²", "f": "F", "t": "t", "normal": "Standard normal"}[law.name]
    return Density(
        name=f"{name}({figures.df(law.df)})" if law.name != "normal" else name,
        curve=area(low, high, POINTS),
        tails=" ".join(area(start, end, 8) for start, end in tails),
        regions=[(across(start), across(end)) for start, end in tails],
        cuts=[(across(cut), figures.precise(cut, 3)) for cut in cuts],
        observed=across(law.observed),
        observed_text=f"{law.symbol} = {figures.precise(law.observed)}",
        beyond=(law.observed > high) - (law.observed < low),
    )


def _window(law: Law) -> tuple[float, float]:
    """The bulk of the law and its rejection region, stretched to an observed value nearby."""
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
