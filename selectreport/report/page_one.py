"""What page one holds, and how much of the ranking fits beside it in print."""

import math
import textwrap
from typing import Any, NamedTuple

from selectreport import wording
from selectreport.report import figures
from selectreport.report.comparisons import strength_plot
from selectreport.report.lookup import find_test, fitted_twin, is_curved, only_alone
from selectreport.report.plot import Plot
from selectreport.report.summary import Concern
from selectreport.results import Feature, ResultsFile
from selectreport.results.questions import Question

MOST_QUESTIONS, MOST_FLAGS, MOST_OVERRIDES, MOST_NOTICES = 3, 5, 3, 4
SPARE_HEIGHT = {"A4": 438, "Letter": 388}
"""Points left for the text and the ranking's rows, after the headings and the contents."""
ROW_HEIGHT, FEWEST_ROWS, MOST_ROWS = 12.4, 8, 25


class PageOne(NamedTuple):
    questions: list[Question]
    concerns: list[Concern]
    """The open flags that do not stop a sign-off."""
    more_concerns: str
    overrides: list[tuple[Feature, str]]
    """Each with the start of its reason."""
    notices: list[str]
    cautions: list[tuple[str, str]]
    """What no flag covers, each as a heading and a sentence."""
    ranking: Plot | None
    fits: bool
    """Whether all this surely leaves room for the contents."""


def page_one(results: ResultsFile, brief: dict[str, Any]) -> PageOne:
    """`brief` is the summary's `overview`."""
    questions, notices = brief["questions"][:MOST_QUESTIONS], results.notices[:MOST_NOTICES]
    minor = [item for item in brief["concerns"] if item.flag not in results.policy.fail_on]
    concerns = minor[: max(MOST_FLAGS - 2 * len(questions), 0)]
    overrides = [(f, _opening(f.override.reason)) for f in brief["overridden"][:MOST_OVERRIDES]]
    cautions = [entry for entry in (_unmet(results), _only_alone(results)) if entry[1]]
    more = _more_concerns(minor[len(concerns) :])

    items = [f"Possible leakage: {c.feature.name[:50]}. {c.text}" for c in concerns]
    items += [f"{feature.name[:50]} {'x' * 65} {why}" for feature, why in overrides]
    items += [brief["readiness"], *(f"{q.title}: {q.subject}. {q.text}" for q in questions)]
    items += [f"{when}: {line}" for question in questions for when, line in question.answers]
    items += [*notices, *map(" ".join, cautions), more]
    cut = [brief["overridden"][MOST_OVERRIDES:], results.notices[MOST_NOTICES:], results.changes]
    used = sum(_height(text, 92, 12.3, 3.2) for text in items) + 17 * sum(map(bool, cut))
    used += sum(_height(outcome.listed, 60, 11.7, 6) for outcome in brief["outcomes"])
    used += 13 * bool(results.changes and results.changes.drift) + 13 * bool(results.validation)
    used += _height(results.report.title, 35, 28, 0) + _height(brief["setting"], 84, 13.3, 0)
    used += _height(results.report.purpose or "", 86, 13.5, 3)
    room = int((SPARE_HEIGHT[results.report.paper] - used) / ROW_HEIGHT)
    ranking = strength_plot(results, min(max(room, FEWEST_ROWS), MOST_ROWS))
    fits = room >= FEWEST_ROWS
    return PageOne(questions, concerns, more, overrides, notices, cautions, ranking, fits)


def _height(text: str, letters: int, line: float, margin: float) -> float:
    """In points, of a paragraph with so many letters to a line."""
    return math.ceil(figures.width(text) / letters) * line + margin if text else 0


def _opening(text: str) -> str:
    lines = textwrap.wrap(text, 160, break_on_hyphens=False)
    return " […]".join([lines[0], ""]) if lines[1:] else text


def _more_concerns(rest: list[Concern]) -> str:
    if not rest:
        return ""
    kept = sum(concern.feature.decision == "keep" for concern in rest)
    return f"{wording.count(len(rest), 'more flag')}, {kept or 'none'} on kept features"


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
    beside = "; its near-duplicate may hide its effect"
    found = [(f, text + beside * bool(fitted_twin(f, results))) for f, text in found]
    listed = [f"{figures.listable(feature.name)} ({text})" for feature, text in found]
    text = wording.series(listed, 4) + "."
    return "Kept, but not significant given the other features:", text if found else ""
