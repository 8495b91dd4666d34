"""The unit of work: one feature column against the target. Only aggregates come out."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from selectreport.data import Dataset
from selectreport.errors import DataError
from selectreport.results import Chart, ColumnType, Effect, Profile, TestResult
from selectreport.spec import Spec
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.dependence import standard
from selectreport.stats.margin import fewest_rows
from selectreport.stats.pair import Coded, Pair, pair_up
from selectreport.stats.score import Contrasts, correlate
from selectreport.stats.subsets import Subsets
from selectreport.univariate import leaks
from selectreport.univariate.absence import absence_pair
from selectreport.univariate.association import Association, Part, Score, combine, run_plan
from selectreport.univariate.calendar import Calendar
from selectreport.univariate.changes import new_parts
from selectreport.univariate.chart import Bins, chart, publishable
from selectreport.univariate.findings import Finding, TestSettings
from selectreport.univariate.hints import Hint, dependence_hints
from selectreport.univariate.planner import Plan, Screen, misfit, plan_feature
from selectreport.univariate.profile import profile
from selectreport.univariate.rates import reweighed
from selectreport.univariate.ratios import adjusted_risk_ratio, level_ratio
from selectreport.univariate.risk import risk_ratio
from selectreport.univariate.scores import score_halves, score_result

DRAWN = ("band", "levels", "cycle")


class Measure(NamedTuple):
    """What a technique finds in one feature."""

    test: TestResult | None = None
    score: Score | None = None
    halves: list[Score] | None = None
    """The score in each of `context.halves`. Without it, stability cannot repeat the technique."""
    detail: Any = None


class Subject(NamedTuple):
    """One tested feature, with the tables that its association tests have counted."""

    context: FeatureContext
    column: Column
    pair: Pair
    """Its values against the target or, if only that is tested, whether it is missing."""
    bins: Bins
    findings: list[Finding]
    settings: TestSettings
    log10_p: float | None
    """Of its association tests together."""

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
    scores: Floats = field(default_factory=lambda: np.empty(0))
    """One standardised number for each row that stands for its target, or for its residual."""
    has_partners: bool = False
    """Whether there are other features to interact with."""
    target_changes: Floats = field(default_factory=lambda: np.empty((0, 0)))
    calendar: Calendar | None = None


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
    risk_ratio: Effect | None = None

    def score(self, technique: str) -> Score:
        found = self.measures.get(technique)
        return (found and found.score) or Score(0.0)

    @property
    def strength(self) -> float:
        return self.score("association").value

    def associate(self, found: Association) -> None:
        self.association = found
        self.measures["association"] = Measure(score=found.score, halves=found.halves)

    def screened(self, screen: Screen) -> Evidence:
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
    settings: TestSettings
    changes: Floats | None
    """What is new in each row of the feature, where rows depend on each other."""


def plan_column(context: FeatureContext, column: Column, pinned: str | None = None) -> Planned:
    pair, missingness = pair_up(column, context.target)
    found = profile(column, pair.x)
    later = ("interaction",) * context.has_partners
    settings, changes = context.settings, None
    if settings.null_model and column.name in settings.null_model.controls:
        plain = settings.without_controls if context.dataset.target.extras else None
        settings, later = replace(settings, null_model=plain), ()
    if (dependence := settings.dependence) and pair.n:
        most = context.calendar.design_effect(column.values) if context.calendar else math.inf
        if math.isfinite(most):
            settings = replace(settings, dependence=replace(dependence, most_over_time=most))
        elif len(context.target_changes) and not column.identifier:
            changes = new_parts(dependence, Contrasts.of(column, ranks=False).series)
            later += ("changes",) * bool(len(changes))
    two_readings = context.dataset.target.two_readings
    declared = context.dataset.features.get(column.name)
    absence = absence_pair(column, list(declared.special), context.target) if declared else None
    asked, own = plan_feature(
        column,
        pair,
        absence or missingness,
        found,
        context.spec.tests,
        pinned,
        later,
        two_readings=two_readings,
        model=settings.null_model,
    )
    evidence = Evidence(
        column.name, column.type, column.reason, column.notes, found, _digest(column), asked.screen
    )
    evidence.planned = asked.steps
    return Planned(evidence, column, pair, missingness, asked, own, settings, changes)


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
        planned.evidence.hints = dependence_hints(column, planned.pair, context.scores)
    if context.dataset.features[name].role == "protected":
        why = "The spec marks it as protected, so it is never tested, fitted or kept."
        return planned._replace(evidence=planned.evidence.screened(Screen("protected", why)))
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
    if context.dataset.features[name].role == "protected":
        return evidence
    if not planned.missingness and leaks.is_copy(planned.pair):
        why = f"It is {context.target.margin.name} itself, relabelled or rescaled."
        return evidence.screened(Screen("target_copy", why))
    return run_tests(context, planned)


def _changes(context: FeatureContext, planned: Planned, weight: float) -> Part:
    dependence, xs = context.settings.dependence, planned.changes
    assert dependence and xs is not None
    tried = [(correlate(x, y), x, y) for x in xs for y in context.target_changes]
    found, x, y = max(tried, key=lambda entry: round(abs(entry[0].z), 9))
    found = found.in_population(planned.settings.efficiency)
    left = dependence.between(None, [standard(x)], [standard(y)])
    names, why = (planned.column.name, context.target.margin.name), "Rows depend on each other."
    result = score_result(
        "changes", names, found, len(tried), left, context.settings, weight=weight, why=why
    )
    return Part(
        result,
        halves=score_halves(found, result, len(tried), context.halves, None)
        if context.halves
        else None,
    )


def _row_bins(bins: Bins) -> Ints:
    """Each row's bin. A row that is in none gets the next number."""
    codes = bins.of_rows()
    if bins.values and not bins.missingness and bins.values.n < len(codes):
        rows = np.arange(len(codes))
        codes[np.setdiff1d(rows, bins.values.coding().pick(rows))] = len(bins.labels)
    return codes


def draw(context: FeatureContext, bins: Bins, design_effect: float, *, curves: bool) -> Chart:
    drawn, target = chart(bins, design_effect, context.mean_effect), context.dataset.target
    if not (model := context.settings.null_model) or not target.extras:
        return publishable(drawn, bins)
    drawn = reweighed(
        drawn,
        _row_bins(bins),
        target,
        context.target,
        design_effect,
        model.fits[0].response.sets if curves else None,
    )
    return publishable(drawn, bins)


def _associate(
    context: FeatureContext, planned: Planned, plan: Plan, findings: Sequence[Finding]
) -> Association:
    """A search's finding gets a chart of its own, since the feature's chart cannot show it."""
    target, drawn = context.target.margin, []
    for finding in findings:
        if finding.result.test in DRAWN:
            pair = finding.overlap.pair
            bins = Bins.of(pair if pair.y.name == target.name else pair.swapped, None, target)
            picture = draw(context, bins, finding.inflation.factor, curves=False)
            finding = finding._replace(result=finding.result.model_copy(update={"chart": picture}))
        drawn.append(finding)
    found = combine(drawn, plan, target, context.halves)
    if "changes" in plan.later:
        found = found.including(_changes(context, planned, plan.weights["changes"]))
    return found


def _picture(context: FeatureContext, planned: Planned, bins: Bins, design_effect: float) -> None:
    """Gives the evidence its chart and its risk ratio."""
    evidence, settings = planned.evidence, planned.settings
    found, name, model = evidence.association, evidence.name, settings.null_model
    assert found
    evidence.chart = draw(context, bins, design_effect, curves=True)
    if not model:
        charts = [evidence.chart, *(test.chart for test in found.tests if test.chart)]
        evidence.risk_ratio = risk_ratio(charts, bins.target, name, design_effect)
    elif 10 ** (found.log10_p or 0) <= settings.alpha and not level_ratio(
        found.tests[0], evidence.type
    ):
        evidence.risk_ratio = adjusted_risk_ratio(model, bins, _row_bins(bins), name, design_effect)


def run_tests(context: FeatureContext, planned: Planned) -> Evidence:
    evidence, column, pair, missingness, asked, own, settings, _ = planned
    target = context.target.margin
    findings = run_plan(asked, column.name, target, settings)
    if own is not asked and own.choices:
        evidence.own = _associate(
            context, planned, own, run_plan(own, column.name, target, settings, findings)
        )
    if not findings:
        return evidence
    evidence.associate(found := _associate(context, planned, asked, findings))
    values = None if asked.screen else pair
    bins = Bins.of(values, missingness, target)
    if settings.described:
        weight, strength = context.dataset.target.weight, found.strength.value
        evidence.leak = leaks.leak_sign(values, missingness, context.target, weight, strength)
        evidence.leak = evidence.leak or leaks.follow_up_sign(values, context.dataset.target)
        _picture(context, planned, bins, max(f.inflation.factor for f in findings))
    subject = Subject(
        context, column, values or missingness or pair, bins, findings, settings, found.log10_p
    )
    for technique, measure in context.measures.items():
        if measured := measure(subject):
            evidence.measures[technique] = measured
    return evidence


def presence_only_names(features: Iterable[Evidence]) -> set[str]:
    """The features of which only "is it missing?" can be used."""
    return {feature.name for feature in features if feature.screen}


def strongest_first(features: Iterable[Evidence]) -> list[Evidence]:
    return sorted(features, key=lambda feature: (-round(feature.strength, 12), feature.name))
