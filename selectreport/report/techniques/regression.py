"""The regression's joint tests, steps and coefficients."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.coverage import left_out, notable
from selectreport.report.lookup import find_test, fitted_twin, is_curved, most_important, shortened
from selectreport.report.plot import Panel, Plot, extent
from selectreport.report.table import Row, TextTable
from selectreport.results import Feature, ResultsFile, Term

TERMS_IN_A_PIECE = 15
"""A piece cannot break across pages, so a taller one would leave a larger gap."""
READINGS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "Both ways",
    (True, False): "Only alone",
    (False, True): "Only given the others",
    (False, False): "Neither way",
}
"""Where a feature is significant, by whether it passes alone and given the others."""


def joint_table(results: ResultsFile, shown: list[Feature], fitted: list[Feature]) -> TextTable:
    """Each feature's evidence on its own, then its evidence given the others, step by step."""
    stepwise = bool(results.regression and results.regression.steps)
    corrected = results.policy.correction != "none"
    rows, differs = [], False
    for feature in shown:
        test = find_test(feature, "regression")
        assert test
        alone, given = feature.verdicts.get("association"), feature.verdicts.get("regression")
        passed = alone.passed if alone else None, given.passed if given else None
        reading = READINGS.get(passed) or {True: "Yes", False: "No", None: ""}[passed[1]]
        marked = ["p alone", "p given the others", "Significant"] * (set(passed) == {True, False})
        if given and given.log10_p is None:
            reading = given.text
        elif passed == (True, False) and fitted_twin(feature, results):
            reading, marked = "Not beside its twin", []
        elif passed == (True, False) and feature.found_by == "interaction":
            reading, marked = "Only with its partner", []
        elif passed == (True, False) and is_curved(feature):
            reading, marked = "Not as a straight line", []
        raw, counted = figures.p(test.log10_p), figures.p(given.log10_p if given else None)
        differs |= counted not in (raw, figures.ABSENT)
        cells = [
            figures.p(alone.log10_p if alone else None),
            figures.statistic(test),
            figures.unbroken(figures.df(test.df)),
            raw,
            counted,
            figures.p(given.log10_p_adjusted if given and corrected else None),
            figures.p_value(test.robust_p),
            figures.significant(test.vif, 3),
            reading,
        ]
        rows.append(Row(feature.name, cells, link=feature.rank, marked=marked))
    heads = ["Feature", "p alone", "Statistic", "df", "p given the others"]
    heads += ["p that counts", "Adjusted", "Robust p (HC3)", "VIF", "Significant"]
    notes = ["Each feature has one joint test of all its terms."]
    if not differs:
        rows = [r._replace(cells=[*r.cells[:4], figures.ABSENT, *r.cells[5:]]) for r in rows]
    elif stepwise:
        notes.append(
            "The p that counts is from the final model, or the step where the feature left."
        )
    else:
        notes.append("The p that counts is the larger of the usual one and a more cautious test's.")
    if corrected:
        notes.append(
            f"The adjusted figure is the p {'that counts' if differs else 'given the others'},"
        )
        notes.append("corrected for the number of features.")
    notes.append("VIF is variance inflation: 1 means no overlap with the other features.")
    caption = " ".join([*notes, left_out(shown, fitted)])
    return TextTable("joint", heads, rows, caption, ["Significant"], 30).without_empty_columns()


def step_table(results: ResultsFile, most: int) -> TextTable:
    steps = results.regression.steps if results.regression else []
    corrected, rows = results.policy.correction != "none", []
    for number, step in enumerate(steps[:most], 1):
        adjusted = figures.p(step.log10_p_adjusted if corrected else None)
        cells = [str(number), figures.p(step.log10_p), adjusted, f"{step.remaining:,}"]
        rows.append(Row(step.feature, cells))
    heads = ["Removed", "Step", "Raw p", "Adjusted p", "Features left"]
    caption = shortened(most, len(steps), "step", "the first")
    return TextTable("steps", heads, rows, caption, fills=False).without_empty_columns()


def coefficient_plots(results: ResultsFile, terms: list[Term]) -> list[Plot]:
    """The table of terms, in pieces that fit a page and share one scale."""
    fit = results.regression
    if not fit or not terms:
        return []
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


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    if not (fit := results.regression):
        return None
    fitted = [feature for feature in results.features if find_test(feature, "regression")]
    long: set[str | None] = set()
    if "regression" in results.policy.by:
        shown = most_important(fitted, limits["table"])
    else:
        shown = notable(fitted, limits)
        sizes = Counter((term.feature, term.outcome) for term in fit.terms)
        long = {name for (name, _), size in sizes.items() if size > limits["terms_of_one"]}
    ranks: dict[str | None, int] = {None: 0} | {feature.name: feature.rank for feature in shown}
    terms = [term for term in fit.terms if term.feature in ranks and term.feature not in long]
    terms = sorted(terms, key=lambda term: ranks[term.feature])[: limits["terms"]]
    plots = coefficient_plots(results, terms)
    return {
        "joint": joint_table(results, shown, fitted),
        "steps": step_table(results, limits["flags"]),
        "coefficients": plots,
        "terms": len(terms),
        "long": [feature.name for feature in shown if feature.name in long],
        "anchors": ["coefficients"] * bool(plots),
    }
