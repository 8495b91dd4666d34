"""Features taken together: regression, redundancy and the model check."""

import math
from typing import NamedTuple

from selectreport.report import figures
from selectreport.report.across import cut_note, feature_row
from selectreport.report.axis import Axis
from selectreport.report.lookup import find_test, shortened, shortlist
from selectreport.report.plot import MOST_ROWS, Panel, Plot, extent
from selectreport.report.table import Row, Table
from selectreport.results import ModelCheck, Redundancy, ResultsFile, Term

TERMS_IN_A_PIECE = 15
"""A piece cannot break across pages, so a taller one would leave a larger gap."""
SHADES = 10
MOST_NUMBERED_TILES = 16
READINGS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "Both ways",
    (True, False): "Only alone",
    (False, True): "Only given the others",
    (False, False): "Neither way",
}
"""Where a feature is significant, by whether it passes alone and given the others."""


class Tile(NamedTuple):
    row: int
    column: int
    opacity: float
    text: str


class HeatMap(NamedTuple):
    names: list[str]
    tiles: list[Tile]
    spoken: list[str]
    """For each feature, the one that it most resembles."""


def joint_table(results: ResultsFile, most: int) -> Table:
    """Each feature's evidence on its own, beside its evidence given the others."""
    tests = {f.rank: test for f in results.features if (test := find_test(f, "regression"))}
    stepwise = bool(results.regression and results.regression.steps)
    corrected = results.policy.correction != "none"
    last = "Deciding p" if stepwise else "Adjusted p"
    rows = []
    for feature in shortlist([f for f in results.features if f.rank in tests], most):
        test = tests[feature.rank]
        alone, given = feature.verdicts.get("association"), feature.verdicts.get("regression")
        passed = alone.passed if alone else None, given.passed if given else None
        reading = READINGS.get(passed) or {True: "Yes", False: "No", None: ""}[passed[1]]
        if given and given.log10_p is None:
            reading = given.text
        cells = [
            figures.p(alone.log10_p if alone else None),
            figures.p(test.log10_p),
            figures.p_value(test.robust_p),
            figures.p(given.log10_p_adjusted if given and (corrected or stepwise) else None),
            figures.statistic(test),
            figures.unbroken(figures.df(test.df)),
            figures.significant(test.vif, 3),
            reading,
        ]
        marked = ["p alone", "p given the others", "Significant"] * (set(passed) == {True, False})
        rows.append(Row(feature.name, cells, link=feature.rank, marked=marked))
    heads = ["Feature", "p alone", "p given the others", "Robust p (HC3)", last, "Statistic", "df"]
    notes = ["One joint test for each feature, over all of its terms."]
    if stepwise:
        notes.append("The deciding p is from the final model, or the step where the feature left,")
        notes[-1] += " after correction." if corrected else " with no correction."
    elif corrected:
        notes.append("The adjusted p is that given the others.")
    notes.append("VIF is variance inflation: 1 means no overlap with the other features.")
    caption = " ".join([*notes, shortened(len(rows), len(tests), "feature")])
    table = Table("joint", [*heads, "VIF", "Significant"], rows, caption, ["Significant"], 30)
    return table.without_empty_columns()


def step_table(results: ResultsFile, most: int) -> Table:
    steps = results.regression.steps if results.regression else []
    corrected, rows = results.policy.correction != "none", []
    for number, step in enumerate(steps[:most], 1):
        adjusted = figures.p(step.log10_p_adjusted if corrected else None)
        cells = [str(number), figures.p(step.log10_p), adjusted, f"{step.remaining:,}"]
        rows.append(Row(step.feature, cells))
    heads = ["Removed", "Step", "Raw p", "Adjusted p", "Features left"]
    caption = shortened(most, len(steps), "step", "the first")
    return Table("steps", heads, rows, caption, fills=False).without_empty_columns()


def twin_table(results: ResultsFile, most: int) -> Table:
    twins = results.redundancy.twins if results.redundancy else []
    rows = [Row(t.feature, [figures.clip(t.of), figures.fixed(t.similarity, 4)]) for t in twins]
    heads = ["Feature", "Nearly repeats", "Similarity"]
    caption = shortened(most, len(twins), "pair", "the first")
    return Table("twins", heads, rows[:most], caption, heads[1:2], fills=False)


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
    plots, every = [], list(map(_term_row, terms))
    for outcome in dict.fromkeys(term.outcome for term in terms):
        group = [term for term in terms if term.outcome == outcome]
        size = math.ceil(len(group) / math.ceil(len(group) / TERMS_IN_A_PIECE))
        for start in range(0, len(group), size):
            piece = group[start : start + size]
            panel = Panel("Standardized", axis, len(piece))
            panel.rule(0)
            for row, term in enumerate(piece):
                panel.dot(row, term.standardized)
            title = "Term" if outcome is None else f"Class {outcome}"
            heads = [title, "Coefficient", "Std. error", symbol, "p", "95% CI"]
            plots.append(Plot(heads, list(map(_term_row, piece)), [panel], aligned_with=every))
    return plots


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
                text = ">0.99" if 0.995 <= value < 1 else f"{value:.2f}"
                tiles.append(Tile(row, column, shade / SHADES, text * numbered))
        nearest = max(others, key=lambda j: abs(others[j]))
        spoken.append(f"most like {names[nearest]}, {others[nearest]:.2f}")
    return HeatMap(names, tiles, spoken)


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
