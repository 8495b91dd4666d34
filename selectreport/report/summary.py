"""The answer in brief, shared by page one, the Markdown summary and the notebook."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from selectreport import wording
from selectreport.report import figures
from selectreport.report.deciding import Figure, deciding_columns, figure_of
from selectreport.report.lookup import find_test, lead_test, most_important
from selectreport.results import Change, Changes, Feature, ResultsFile, ranking
from selectreport.results.questions import open_questions, readiness

BRIEF_ROWS = 60
"""Rows of the decision table in Markdown and in a notebook."""

CHANGES = {
    "drift": ("Large changes in the data", "What"),
    "flipped": ("Flipped decisions", "Feature"),
    "added": ("Features added", "Feature"),
    "removed": ("Features removed", "Feature"),
    "flags": ("Flags", "Feature"),
    "data": ("Data", "What"),
    "settings": ("Settings", "Setting"),
    "types": ("Types", "Column"),
    "tests": ("Tests", "Feature"),
    "evidence": ("Evidence", "Feature"),
}


class OutcomeGroup(NamedTuple):
    """The features that share a decision and a reason."""

    decision: str
    reason: str
    names: list[str]

    @property
    def listed(self) -> str:
        """As many names as fit on about three lines."""
        names = [figures.listable(name) for name in self.names[:30]]
        fitting = sum(end <= 165 for end in accumulate(figures.width(name) + 2 for name in names))
        return wording.series(names + self.names[30:], max(fitting, 3))


class Concern(NamedTuple):
    """A flag that no override has settled."""

    feature: Feature
    flag: str
    text: str


class Line(NamedTuple):
    """A feature's row in the decision table."""

    feature: Feature
    test: str
    strength: str
    """With its interval."""
    deciding: list[Figure]
    """One for each test that decides or ranks."""


class ChangeGroup(NamedTuple):
    title: str
    subject: str
    rows: list[Change]
    omitted: int
    explained: bool


def overview(results: ResultsFile, most: int = BRIEF_ROWS) -> dict[str, Any]:
    """Template variables for a summary whose decision table has at most `most` rows."""
    rank_by, questions = results.policy.rank_by, open_questions(results)
    columns = deciding_columns(results)
    return {
        "results": results,
        "headline": _headline(results),
        "setting": _setting(results),
        "outcomes": _outcomes(results),
        "concerns": _concerns(results),
        "questions": questions,
        "readiness": readiness(questions),
        "overridden": [feature for feature in results.features if feature.override],
        "lines": [line(feature, columns) for feature in most_important(results.features, most)],
        "ranked_by": ranking(rank_by).words,
        "rank_heading": ranking(rank_by).heading,
        "deciding_headings": list(columns.values()),
        "p_heading": p_heading(results),
        "changes": change_groups(results.changes) if results.changes else None,
    }


def change_groups(changes: Changes) -> list[ChangeGroup]:
    """Drift, then decisions. A flipped decision is never left out; other long lists are cut."""
    groups = []
    for key, (title, subject) in CHANGES.items():
        if rows := getattr(changes, key):
            shown = rows if key == "flipped" else rows[:BRIEF_ROWS]
            explained = any(row.why for row in shown)
            groups.append(ChangeGroup(title, subject, shown, len(rows) - len(shown), explained))
    return groups


def p_heading(results: ResultsFile) -> str:
    return "p-value" if results.policy.correction == "none" else "Adjusted p"


def line(feature: Feature, columns: Iterable[str]) -> Line:
    test = find_test(feature, feature.found_by) or lead_test(feature)
    name = figures.brief(test.name) if test else figures.ABSENT
    return Line(feature, name, figures.strength(feature), [figure_of(feature, c) for c in columns])


def _headline(results: ResultsFile) -> str:
    kept, total = len(results.selected), len(results.features)
    if total == 1:
        return f"The one feature is {'kept' if kept else 'dropped'}."
    if kept in (0, total):
        return f"{'All' if kept else 'None of'} {total:,} features {'are' if kept else 'is'} kept."
    return f"{kept:,} of {total:,} features {'is' if kept == 1 else 'are'} kept."


def _setting(results: ResultsFile) -> str:
    """What is predicted, and from which rows. A single file is named without its folder."""
    target, data = results.target, results.data
    about: str = target.type
    if target.positive in target.classes and target.positive is not None:
        positives = target.classes[target.positive]
        share = figures.rate(positives / data.rows_used)
        if target.weight and not target.duration and target.rate is not None:
            share = f"{figures.rate(target.rate)} by weight"
        about += f"; “{target.positive}” in {wording.count(positives, 'row')}, {share}"
    elif target.classes:
        about += f"; {len(target.classes):,} {'levels' if target.type == 'ordinal' else 'classes'}"
    elif target.type == "numeric" and target.mean is not None:
        mean, sd = figures.number(target.mean, 4), figures.number(target.sd, 4)
        about += f"; mean {mean}, standard deviation {sd}"
    if target.type == "count":
        unit = f"unit of {target.exposure}" if target.exposure else "row"
        about += f"; {figures.number(target.rate)} per {unit}"
    about += f"; follow-up in {target.duration}" * bool(target.duration)
    rows = f"all {data.rows:,} rows"
    if data.rows_used < data.rows:
        rows = f"{data.rows_used:,} of the {data.rows:,} rows"
    source = re.sub(r"^[^*?:]*/(?=[^/*?]+\.\w+$)", "", data.source)
    if target.weight:
        worth = figures.whole(target.effective_rows or data.rows_used)
        source += f", weighted by {target.weight} and worth {worth} rows of equal weight"
    if found := results.validation:
        source += f"; {found.rows:,} more, with {found.rule}, validate it"
    return f"The target is {target.name} ({about}). The analysis uses {rows} of {source}."


def _outcomes(results: ResultsFile) -> list[OutcomeGroup]:
    names: dict[tuple[str, str], list[str]] = {}
    for feature in results.features:
        names.setdefault((feature.decision, feature.reason), []).append(feature.name)
    outcomes = [OutcomeGroup(*key, value) for key, value in names.items()]
    return sorted(outcomes, key=lambda outcome: (outcome.decision != "keep", -len(outcome.names)))


def _concerns(results: ResultsFile) -> list[Concern]:
    """Flags that fail `check` first, leakage before the rest; then those on kept features."""
    concerns = [
        Concern(feature, alert.flag, alert.text)
        for feature in results.features
        for alert in feature.alerts
        if not alert.settled
    ]

    def urgency(item: Concern) -> tuple[bool, ...]:
        passes, dropped = item.flag not in results.policy.fail_on, item.feature.decision != "keep"
        return passes, passes and dropped, item.flag != "leakage", dropped, item.flag == "redundant"

    return sorted(concerns, key=urgency)
