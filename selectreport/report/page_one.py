"""What page one holds, and how much of the ranking fits beside it in print."""

import math
import textwrap
from typing import Any, NamedTuple

from selectreport import wording
from selectreport.report import figures
from selectreport.report.comparisons import strength_plot
from selectreport.report.lookup import find_test, is_curved, only_alone
from selectreport.report.plot import Plot
from selectreport.report.summary import Concern
from selectreport.results import Feature, ResultsFile

MOST_FLAGS, MOST_OVERRIDES, MOST_NOTICES = 5, 3, 4
SPARE_HEIGHT = {"A4": 438, "Letter": 388}
"""Points left for the text and the ranking's rows, after the headings and the contents."""
ROW_HEIGHT = 12.4


class PageOne(NamedTuple):
    concerns: list[Concern]
    more_concerns: str
    overrides: list[tuple[Feature, str]]
    """Each with the start of its reason."""
    notices: list[str]
    cautions: list[tuple[str, str]]
    """What no flag covers, each as a heading and a sentence."""
    ranking: Plot | None


def page_one(results: ResultsFile, brief: dict[str, Any]) -> PageOne:
    """`brief` is the summary's `overview`."""
    concerns, notices = brief["concerns"][:MOST_FLAGS], results.notices[:MOST_NOTICES]
    overrides = [(f, _opening(f.override.reason)) for f in brief["overridden"][:MOST_OVERRIDES]]
    cautions = [entry for entry in (_unmet(results), _only_alone(results)) if entry[1]]
    more = _more_concerns(brief["concerns"][MOST_FLAGS:], results)

    items = [f"Possible leakage: {c.feature.name[:50]}. {c.text}" for c in concerns]
    items += [f"{feature.name[:50]} {'x' * 65} {why}" for feature, why in overrides]
    items += [*notices, *map(" ".join, cautions), more]
    cut = [brief["overridden"][MOST_OVERRIDES:], results.notices[MOST_NOTICES:], results.changes]
    used = sum(_height(text, 92, 12.3, 3.2) for text in items) + 17 * sum(map(bool, cut))
    used += sum(_height(outcome.listed, 60, 11.7, 6) for outcome in brief["outcomes"])
    used += _height(results.report.title, 35, 28, 0) + _height(brief["setting"], 84, 13.3, 0)
    used += _height(results.report.purpose or "", 86, 13.5, 3)
    rows = int(min(max((SPARE_HEIGHT[results.report.paper] - used) / ROW_HEIGHT, 8), 25))
    return PageOne(concerns, more, overrides, notices, cautions, strength_plot(results, rows))


def _height(text: str, letters: int, line: float, margin: float) -> float:
    """In points, of a paragraph with so many letters to a line."""
    return math.ceil(figures.width(text) / letters) * line + margin if text else 0


def _opening(text: str) -> str:
    lines = textwrap.wrap(text, 160, break_on_hyphens=False)
    return " […]".join([lines[0], ""]) if lines[1:] else text


def _more_concerns(rest: list[Concern], results: ResultsFile) -> str:
    if not rest:
        return ""
    failing = sum(concern.flag in results.policy.fail_on for concern in rest)
    kept = sum(concern.feature.decision == "keep" for concern in rest)
    text = f"{wording.count(len(rest), 'more flag')}, {kept or 'none'} on kept features"
    return text + f" and {failing:,} failing the check" * bool(failing)


def _unmet(results: ResultsFile) -> tuple[str, str]:
    """Features whose p-value was read from a distribution that their data may not follow."""
    names = [
        figures.listable(feature.name)
        for feature in results.features
        if (test := find_test(feature, feature.found_by))
        and test.p_method == "large_sample"
        and not all(condition.met for condition in test.conditions)
    ]
    text = f"{wording.series(names, 5)}."
    return "A condition of the test that gave the p-value is not met for:", text if names else ""


def _only_alone(results: ResultsFile) -> tuple[str, str]:
    kept = [f for f in results.features if f.decision == "keep" and not is_curved(f)]
    found = [(f, text) for f in kept if (text := only_alone(f, results.policy.alpha))]
    listed = [f"{figures.listable(feature.name)} ({text})" for feature, text in found]
    text = wording.series(listed, 4) + "."
    return "Kept, but not significant given the other features:", text if found else ""
