"""Information values, and weights of evidence."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from selectreport import wording
from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.coverage import detailed
from selectreport.report.lookup import measured
from selectreport.report.plot import MOST_BARS, Panel, Plot, bar_plot, cut_note
from selectreport.report.table import HALF, Row
from selectreport.results import IV_BANDS, Feature, ResultsFile, iv_band

IV_SCALE = 0.7
figure = partial(figures.fixed, decimals=3)


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    """Information values against their bands."""
    found = measured(results, "information_value")
    if not found:
        return None
    shown = found[:MOST_BARS]
    bars = [
        (f, v, t.chance, [figures.fixed(v, 4), figures.fixed(t.chance, 4), iv_band(v)])
        for f, t, v in shown
    ]
    bands_text = wording.series(
        [f"{name} from {start:g}" for start, name in IV_BANDS.items() if start]
    )
    caption = f"The customary bands are {bands_text}. Filled bars are kept; "
    caption += "the tick is the feature's chance level."
    caption += cut_note(len(shown), len(found), "highest")
    plot = bar_plot(["IV", "Chance", "Band"], bars, Axis(0, IV_SCALE), caption)
    plot.panels[0].ticks_at = list(IV_BANDS)[1:]
    kept = [feature for feature, _, _ in found if feature.decision == "keep"]
    weights = evidence_plots(results, kept or detailed(results)[: limits["small_plots"]])
    return {"plot": plot, "weights": weights}


def evidence_plots(results: ResultsFile, features: Sequence[Feature]) -> list[Plot]:
    """Weight of evidence by bin, for those of `features` that have it, by information value."""
    plots, ranks = [], {feature.rank for feature in features}
    caption = "The WoE is weighted. The counts are of rows." * bool(results.target.effective_rows)
    for feature, _, _ in measured(results, "information_value"):
        if feature.rank not in ranks or not feature.chart:
            continue
        bins = [bin for bin in feature.chart.bins if bin.woe is not None]
        reach = max((abs(bin.woe or 0) for bin in bins), default=0) or 1
        panel, rows = Panel("", Axis(-reach, reach), len(bins)), []
        for row, bin in enumerate(bins):
            panel.bar(row, bin.woe or 0, "solid" if bin.kind == "value" else "hollow")
            negatives = None if bin.positives is None else bin.n - bin.positives
            cells = [*map(figures.whole, (bin.positives, negatives)), figures.fixed(bin.woe, 3)]
            rows.append(Row(bin.label, cells, aside=bin.kind != "value"))
        if bins:
            heads = [feature.name, "Pos.", "Neg.", "WoE"]
            plots.append(Plot(heads, rows, [panel], caption, room=HALF))
    return plots
