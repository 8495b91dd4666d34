"""Kaplan-Meier curves by bin, with the numbers at risk beneath them."""

from typing import NamedTuple

from selectreport.report import figures
from selectreport.report.table import HALF, Row, TextTable
from selectreport.results import Chart, Curves, ResultsFile

MOST_CURVES = 6
LEFT, RIGHT, TOP, FLOOR = 26, 250, 6, 86
"""The plotting area, in a box of 270 by 100."""


class Curve(NamedTuple):
    path: str
    end: tuple[float, float]


class SurvivalPlot(NamedTuple):
    curves: list[Curve]
    levels: list[tuple[float, str]]
    times: list[tuple[float, str]]
    at_risk: TextTable
    room: float = HALF


def survival_curves(chart: Chart, found: Curves, results: ResultsFile) -> SurvivalPlot:
    order = sorted(range(len(chart.bins)), key=lambda i: -chart.bins[i].n)
    valued = [i for i, bin in enumerate(chart.bins) if bin.kind == "value"]
    ends = valued[:1] + valued[-1:] if chart.ordered else []
    shown = sorted([*dict.fromkeys(ends + order)][:MOST_CURVES])
    lowest = min((s for i in shown for s in found.survival[i] if s is not None), default=0.0)
    floor = next(start for start in (0.99, 0.95, 0.9, 0.8, 0.5, 0.0) if start <= lowest)
    steps = len(found.times) - 1

    def x(index: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * index / steps, 1)

    def y(share: float) -> float:
        return round(FLOOR - (FLOOR - TOP) * (share - floor) / (1 - floor), 1)

    curves = []
    for i in shown:
        points = [(x(k), y(s)) for k, s in enumerate(found.survival[i]) if s is not None]
        path = f"M{LEFT},{TOP}" + "".join(f"H{a}V{b}" for a, b in points)
        curves.append(Curve(path, points[-1] if points else (LEFT, TOP)))
    every = steps // (len(found.at_risk[0]) - 1)
    times = [(x(k), figures.number(found.times[k])) for k in range(0, steps + 1, every)]
    rows = [
        Row(f"{n}. {chart.bins[i].label}", [*map(figures.whole, found.at_risk[i])])
        for n, i in enumerate(shown, 1)
    ]
    caption = f"Kaplan-Meier: the share without {figures.clip(results.target.name)}, by "
    caption += (
        f"{figures.clip(str(results.target.duration))}. A curve ends when few rows are at risk."
    )
    caption += f" Only {MOST_CURVES} bins are drawn." * (len(shown) < len(chart.bins))
    table = TextTable(
        "counts", ["At risk", *(text for _, text in times)], rows, caption, (), 18, HALF
    )
    levels = [(y(share), f"{100 * share:g}%") for share in (floor, (floor + 1) / 2, 1)]
    return SurvivalPlot(curves, levels, times, table)
