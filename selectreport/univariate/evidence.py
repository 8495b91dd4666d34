"""The unit of work: one feature column against the target. Only aggregates come out."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from selectreport.data import Dataset
from selectreport.errors import DataError
from selectreport.results import Chart, ColumnType, Profile, TestResult
from selectreport.spec import Spec
from selectreport.stats.column import Column
from selectreport.stats.margin import fewest_rows
from selectreport.stats.pair import Coded, Pair, pair_up
from selectreport.stats.subsets import Subsets
from selectreport.univariate import association, leaks
from selectreport.univariate.association import Association, Score, combine, run_plan
from selectreport.univariate.chart import Bins, chart
from selectreport.univariate.findings import Finding, TestSettings
from selectreport.univariate.hints import Hint, dependence_hints
from selectreport.univariate.planner import Plan, Screen, misfit, plan_feature
from selectreport.univariate.profile import profile


class Measure(NamedTuple):
    """What a technique finds in one feature."""

    test: TestResult | None = None
    score: Score | None = None
    halves: list[Score] | None = None
    """The score in each of `context.halves`. Without it, stability cannot repeat the technique."""
    detail: Any = None


class Subject(NamedTuple):
    """One tested feature, with the tables that its association tests have counted."""

    context: "FeatureContext"
    column: Column
    pair: Pair
    """Its values against the target or, if only that is tested, whether it is missing."""
    bins: Bins
    findings: list[Finding]

    def with_missing(self, groups: Pair) -> Pair:
        """Levels or bins of its values, with one more for being missing, and without strays."""
        if self.bins.values and self.bins.missingness:
            groups = groups.with_missing(self.bins.missingness)
        return groups.without_strays(fewest_rows(len(self.column.values)))


@dataclass(frozen=True, eq=False)
class FeatureContext:
    """What the work on every feature needs. It is sent to other processes and machines."""

    dataset: Dataset
    spec: Spec
    target: Coded
    settings: TestSettings
    mean_effect: float = 1.0
    """The design effect of the target's own mean."""
    measures: Mapping[str, Callable[[Subject], Measure | None]] = field(default_factory=dict)
    halves: Subsets | None = None
    periods: Subsets | None = None


class ColumnFault(NamedTuple):
    """Faults are gathered, so that the user sees all of them at once."""

    name: str
    message: str
    in_spec: bool = False


@dataclass
class Evidence:
    name: str
    type: ColumnType
    type_reason: str
    notes: tuple[str, ...]
    profile: Profile
    digest: bytes
    screen: Screen | None
    """If it has an `association` too, only whether the feature is missing was tested."""
    planned: list[tuple[str, str]] = field(default_factory=list)
    """Each planned test, and why."""
    association: Association | None = None
    own: Association | None = None
    """The planner's own analysis, where the spec asked for another."""
    leak: str | None = None
    """How it seems to give the target away."""
    in_exact_fit: bool = False
    chart: Chart | None = None
    measures: dict[str, Measure] = field(default_factory=dict)
    hints: Sequence[Hint] = ()

    def score(self, technique: str) -> Score:
        found = self.measures.get(technique)
        return (found and found.score) or Score(0.0)

    @property
    def strength(self) -> float:
        return self.score("association").value

    def screened(self, screen: Screen) -> "Evidence":
        """The same column, dropped without a test."""
        return replace(
            self,
            screen=screen,
            planned=[],
            association=None,
            own=None,
            leak=None,
            chart=None,
            measures={},
        )


def _digest(column: Column) -> bytes:
    digest = hashlib.sha256(np.ascontiguousarray(column.values).data)
    digest.update("\0".join([column.type, *column.levels]).encode(errors="replace"))
    return digest.digest()


class Planned(NamedTuple):
    evidence: Evidence
    column: Column
    pair: Pair
    missingness: Pair | None
    asked: Plan
    own: Plan


def plan_column(context: FeatureContext, column: Column, pinned: str | None = None) -> Planned:
    pair, missingness = pair_up(column, context.target)
    found = profile(column, pair.x)
    asked, own = plan_feature(column, pair, missingness, found, context.spec.tests, pinned)
    evidence = Evidence(
        column.name, column.type, column.reason, column.notes, found, _digest(column), asked.screen
    )
    evidence.planned = [(choice.role.id, choice.why) for choice in asked.choices]
    return Planned(evidence, column, pair, missingness, asked, own)


def _plan_named(context: FeatureContext, name: str) -> Planned | ColumnFault:
    try:
        column = context.dataset.column(name)
    except DataError as error:
        return ColumnFault(name, str(error))
    pinned = context.dataset.features[name].test
    if pinned and (message := misfit(pinned, column.type, context.target.margin.type)):
        return ColumnFault(name, message, in_spec=True)
    planned = plan_column(context, column, pinned)
    if context.spec.dataset.undeclared:
        planned.evidence.hints = dependence_hints(column, planned.pair, context.target)
    return planned


def preview(context: FeatureContext, name: str) -> Evidence | ColumnFault:
    """The feature's plan, with no test run."""
    planned = _plan_named(context, name)
    return planned if isinstance(planned, ColumnFault) else planned.evidence


def examine(context: FeatureContext, name: str) -> Evidence | ColumnFault:
    planned = _plan_named(context, name)
    if isinstance(planned, ColumnFault):
        return planned
    evidence = planned.evidence
    if not planned.missingness and leaks.is_copy(planned.pair):
        why = f"It is {context.target.margin.name} itself, relabelled or rescaled."
        return evidence.screened(Screen("target_copy", why))
    return run_tests(context, planned)


def run_tests(context: FeatureContext, planned: Planned) -> Evidence:
    evidence, column, pair, missingness, asked, own = planned
    target, settings = context.target.margin, context.settings
    findings = run_plan(asked, column.name, target.name, settings)
    if own is not asked and own.choices:
        evidence.own = combine(
            run_plan(own, column.name, target.name, settings, findings), target.n
        )
    if not findings:
        return evidence
    evidence.association = found = combine(findings, target.n)
    evidence.measures["association"] = Measure(
        score=Score(found.strength.value, found.log10_p, association.magnitude(found.tests[0])),
        halves=association.in_subsets(findings, context.halves, target.n)
        if context.halves
        else None,
    )
    values = None if asked.screen else pair
    evidence.leak = leaks.leak_sign(values, missingness, target, found.strength.value)
    bins = Bins.of(values, missingness, target)
    evidence.chart = chart(bins, max(f.inflation.factor for f in findings), context.mean_effect)
    subject = Subject(context, column, values or missingness or pair, bins, findings)
    for technique, measure in context.measures.items():
        if measured := measure(subject):
            evidence.measures[technique] = measured
    return evidence


def presence_only_names(features: Iterable[Evidence]) -> set[str]:
    """The features of which only "is it missing?" can be used."""
    return {feature.name for feature in features if feature.screen}


def strongest_first(features: Iterable[Evidence]) -> list[Evidence]:
    return sorted(features, key=lambda feature: (-round(feature.strength, 12), feature.name))
