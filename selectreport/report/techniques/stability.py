"""Selection frequencies, and effects by period."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from selectreport import wording
from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.plot import MOST_ROWS, Panel, Plot, bar_plot, cut_note, extent
from selectreport.report.table import HALF, Row
from selectreport.results import ResultsFile


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    """How often each feature was selected; the doubtful ones are shown first if some are cut."""
    found = [(f, f.stability) for f in results.features if f.stability]
    if not found:
        return None
    by_doubt = sorted(
        found, key=lambda e: ("unstable" not in e[0].flags, abs(e[1].frequency - 0.5))
    )
    shown = sorted(by_doubt[:MOST_ROWS], key=lambda e: (-e[1].frequency, e[0].rank))
    drift = any(stability.periods for _, stability in shown)
    bars = []
    for feature, stability in shown:
        psi = max((period.psi for period in stability.periods), default=None)
        cells = [*[figures.fixed(psi, 3)] * drift, wording.percent(stability.frequency)]
        bars.append((feature, stability.frequency, None, cells))
    caption = "The share of half-samples that selected each feature. Filled bars are kept."
    caption += cut_note(len(shown), len(found), "least settled")
    plot = bar_plot([*["Largest PSI"] * drift, "Selected"], bars, Axis(0, 1, "share"), caption)
    periods = period_plots(results, limits["small_plots"])
    return {"plot": plot, "periods": periods, "anchors": [p.anchor for p in periods]}


def period_plots(results: ResultsFile, most: int) -> list[Plot]:
    """The effect and the population stability index by period: unstable features first."""
    found = [f for f in results.features if f.stability and f.stability.periods]
    unstable = [f for f in found if any(alert.flag == "unstable" for alert in f.alerts)]
    ranks = {feature.rank for feature in unstable}
    rest = [f for f in found if f.rank not in ranks and "leakage" not in f.flags]
    plots = []
    for feature in (unstable + rest or found)[:most]:
        periods = feature.stability.periods if feature.stability else []
        axis = Axis.around([0, *extent(period.effect for period in periods)])
        panel, rows = Panel("", axis, len(periods)), []
        panel.rule(0)
        for row, period in enumerate(periods):
            panel.dot(row, period.effect)
            effect = figures.fixed(period.effect.value if period.effect else None)
            spoken = f"{period.label}, {period.n:,} rows, effect {figures.estimate(period.effect)}"
            start = (
                period.label
                if period.label.startswith("up to")
                else period.label.partition(" to ")[0].removesuffix(" and over")
            )
            rows.append(Row(start, [figures.fixed(period.psi, 3), effect], spoken))
        panel = replace(panel, joined=list(panel.marks))
        heads = [feature.name, "PSI", "Effect"]
        plots.append(Plot(heads, rows, [panel], room=HALF, anchor=f"periods-{feature.rank}"))
    return plots
