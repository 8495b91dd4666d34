"""The pictures of features taken together: regression, redundancy and the model check."""

import math
from dataclasses import dataclass

from selectreport.report import figures
from selectreport.report.across import MOST_BARS, cut_note, feature_row
from selectreport.report.axis import Axis
from selectreport.report.lookup import find_test, shortlist
from selectreport.report.plot import MOST_ROWS, Panel, Plot, Row, aligned, extent
from selectreport.results import Feature, ModelCheck, Redundancy, ResultsFile, Term, TestResult

SHADES = 10
MOST_NUMBERED_TILES = 16
READINGS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "Both ways",
    (True, False): "Only alone",
    (False, True): "Only given the others",
    (False, False): "Neither way",
}
"""Where a feature is significant, by whether it passes alone and given the others."""


@dataclass(frozen=True)
class JointLine:
    """A feature's evidence on its own, beside its evidence given the others."""

    feature: Feature
    test: TestResult
    alone: float | None
    """The association tests' log10 p, before the correction."""
    adjusted: float | None
    verdict: str
    differs: bool
    """Whether it passes in one view and fails in the other."""


@dataclass(frozen=True)
class Tile:
    row: int
    column: int
    opacity: float
    text: str


@dataclass(frozen=True)
class HeatMap:
    names: list[str]
    tiles: list[Tile]
    spoken: list[str]
    """For each feature, the one that it most resembles."""


def joint_lines(results: ResultsFile, most: int) -> tuple[list[JointLine], int]:
    """At most `most` lines, and how many there are in all."""
    tested = [feature for feature in results.features if find_test(feature, "regression")]
    lines = []
    for feature in shortlist(tested, most):
        alone, given = feature.verdicts.get("association"), feature.verdicts.get("regression")
        if test := find_test(feature, "regression"):
            passed = alone.passed if alone else None, given.passed if given else None
            lines.append(
                JointLine(
                    feature,
                    test,
                    alone.log10_p if alone else None,
                    given.log10_p_adjusted if given else None,
                    READINGS.get(passed, given.text if given else ""),
                    set(passed) == {True, False},
                )
            )
    return lines, len(tested)


def coefficient_plots(results: ResultsFile, most: int) -> list[Plot]:
    """The table of terms, in pieces that fit a page and share one scale."""
    fit = results.regression
    if not fit or not fit.terms:
        return []
    ranks: dict[str | None, int] = {feature.name: feature.rank for feature in results.features}
    terms = sorted(fit.terms, key=lambda term: ranks.get(term.feature, 0))[:most]
    sizes = [abs(term.standardized.value) for term in terms if term.standardized]
    limit = 2 * max(sizes, default=0) or math.inf
    ends = [min(max(end, -limit), limit) for end in extent(term.standardized for term in terms)]
    axis = Axis.around([0, *ends])
    symbol = "t" if fit.model == "ols" else "z"
    plots = []
    for outcome in dict.fromkeys(term.outcome for term in terms):
        group = [term for term in terms if term.outcome == outcome]
        size = math.ceil(len(group) / math.ceil(len(group) / MOST_BARS))
        for start in range(0, len(group), size):
            piece = group[start : start + size]
            panel = Panel("Standardized", axis, len(piece), 4)
            panel.rule(0)
            for row, term in enumerate(piece):
                panel.dot(row, term.standardized)
            title = "Term" if outcome is None else f"Term, for class {outcome}"
            heads = [title, "Coefficient", "Std. error", symbol, "p", "95% CI"]
            plots.append(Plot(heads, list(map(_term_row, piece)), [panel], label_width=30))
    return aligned(plots)


def _term_row(term: Term) -> Row:
    cells = [
        figures.significant(term.coefficient),
        figures.significant(term.standard_error),
        figures.fixed(term.statistic, 3),
        figures.p(term.log10_p),
        figures.span(term.low, term.high, lambda end: figures.significant(end, 3)),
    ]
    spoken = f"standardized {figures.estimate(term.standardized)}" if term.standardized else ""
    return Row(term.label, cells, spoken, aside=term.feature is None)


def heat_map(redundancy: Redundancy) -> HeatMap | None:
    names = redundancy.names[:MOST_ROWS]
    if len(names) < 2:
        return None
    tiles, spoken = [], []
    for row in range(len(names)):
        others = {j: redundancy.matrix[row][j] for j in range(len(names)) if j != row}
        for column, value in others.items():
            if shade := round(abs(value) * SHADES):
                numbered = len(names) <= MOST_NUMBERED_TILES and abs(value) >= 0.3
                text = f"{value:.2f}" if numbered else ""
                tiles.append(Tile(row, column, shade / SHADES, text))
        nearest = max(others, key=lambda j: abs(others[j]))
        spoken.append(f"most like {names[nearest]}, {others[nearest]:.2f}")
    return HeatMap(names, tiles, spoken)


def score_plot(check: ModelCheck) -> Plot | None:
    scores = {"All features": check.all_features, "Selected features": check.selected_features}
    if not all(scores.values()):
        return None
    panel = Panel("", Axis.around(extent(scores.values())), len(scores), 6)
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
    panel, rows = Panel("", axis, len(shown), 6), []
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
