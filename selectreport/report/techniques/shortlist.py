"""The shortlist's curve and order. The model check shares its section."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.lookup import shortened
from selectreport.report.plot import Panel, Plot, extent
from selectreport.report.table import Row, TextTable
from selectreport.report.techniques.model_check import plots
from selectreport.results import ResultsFile, Shortlist
from selectreport.wording import count, percent


def curve_plot(found: Shortlist) -> Plot | None:
    if not found.curve:
        return None
    panel = Panel("", Axis.around(extent(p.score for p in found.curve)), len(found.curve))
    panel.rule(found.threshold)
    rows = []
    for row, point in enumerate(found.curve):
        chosen = point.size == len(found.chosen)
        panel.dot(row, point.score, "solid" if chosen else "hollow")
        label = count(point.size, "feature") + " (chosen)" * chosen
        rows.append(Row(label, [figures.estimate(point.score)]))
    panel.joined = list(panel.marks)
    caption = f"{found.metric} on held-out rows, with 95% intervals; higher is better."
    if found.threshold is not None:
        caption += (
            f" The dashed line keeps {percent(1 - found.tolerance)} of the best gain over a "
            "constant guess."
        )
    return Plot(["Model on", "Score (95% CI)"], rows, [panel], caption)


def order_table(results: ResultsFile, found: Shortlist, most: int) -> TextTable:
    ranks = {feature.name: feature.rank for feature in results.features}
    covers = {cover.feature: cover for cover in found.covers}
    rows = []
    for place, name in enumerate(found.order[:most], 1):
        cells = ["Always" if name in found.always else "Yes", figures.ABSENT, figures.ABSENT]
        if cover := covers.get(name):
            by = figures.clip(cover.by, 30)
            cells = [
                "No",
                by if cover.alike else f"None (closest: {by})",
                f"{cover.similarity:.2f}",
            ]
        marked = [] if cover else ["Chosen"]
        rows.append(Row(name, [str(place), *cells], link=ranks[name], marked=marked))
    heads = ["Feature", "Place", "Chosen", "Covered by", "Similarity"]
    caption = shortened(len(rows), len(found.order), "feature", "the first")
    table = TextTable("order", heads, rows, caption, words=heads[2:4], fills=False)
    return table.without_empty_columns()


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    if not (found := results.shortlist):
        return None
    order = order_table(results, found, limits["table"])
    return {"curve": curve_plot(found), "order": order, **plots(results)}
