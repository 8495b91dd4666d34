"""The model check's scores, and the dropped features that the model relies on."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.plot import MOST_ROWS, Panel, Plot, cut_note, extent, feature_row
from selectreport.report.table import Row
from selectreport.results import ModelCheck, ResultsFile


def score_plot(check: ModelCheck) -> Plot | None:
    scores = {"All features": check.all_features, "Selected features": check.selected_features}
    if not all(scores.values()):
        return None
    panel = Panel("", Axis.around(extent(scores.values())), len(scores))
    for row, score in enumerate(scores.values()):
        panel.dot(row, score, "solid" if row else "hollow")
    rows = [Row(label, [figures.estimate(score)]) for label, score in scores.items()]
    caption = f"{check.metric} on held-out rows; higher is better. Selected minus all: "
    caption += f"{figures.estimate(check.difference)}."
    return Plot(["Model on", "Score (95% CI)"], rows, [panel], caption)


def reliance_plot(results: ResultsFile, check: ModelCheck) -> Plot | None:
    if not check.reliance:
        return None
    features = {feature.name: feature for feature in results.features}
    by_need = sorted(check.reliance, key=lambda item: (not item.relied_on, -item.increase.value))
    shown = by_need[: max(10, min(MOST_ROWS, sum(item.relied_on for item in by_need)))]
    axis = Axis.around([0, *extent(item.increase for item in shown)], "share")
    panel, rows = Panel("", axis, len(shown)), []
    panel.rule(0)
    for row, item in enumerate(shown):
        rise = item.increase
        panel.dot(row, rise, "solid" if item.relied_on else "hollow")
        cells = ["Yes" if item.relied_on else "No", figures.fixed(100 * rise.value) + "%"]
        spoken = f"95% CI {figures.span(100 * rise.low, 100 * rise.high)}%"
        rows.append(feature_row(features[item.feature], cells, spoken))
    caption = "The rise in held-out loss when a dropped feature is shuffled, with 95% intervals."
    caption += cut_note(len(shown), len(by_need), "largest")
    return Plot(["Dropped feature", "Relied on", "Rise in loss"], rows, [panel], caption)


def plots(results: ResultsFile) -> dict[str, Any]:
    check = results.model_check
    return {"scores": score_plot(check), "reliance": reliance_plot(results, check)} if check else {}


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    """With a shortlist, the check is shown in that section."""
    return None if results.shortlist else plots(results)
