"""The unit of work: one feature column against the target. Only aggregates come out."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from selectreport.association import Association, combine, in_subsets, run_plan
from selectreport.column import Column, Floats, Ints
from selectreport.data import Dataset
from selectreport.errors import DataError
from selectreport.hints import Hint, dependence_hint
from selectreport.methods import leaks
from selectreport.methods.chart import Bins, chart
from selectreport.methods.information import mutual_information
from selectreport.methods.pair import Coded, Pair, pair_up
from selectreport.methods.running import Finding, Settings
from selectreport.methods.scorecard import information_value
from selectreport.methods.subsamples import Subsets, by_period, chance_psi
from selectreport.methods.variance import profile, variance_check
from selectreport.planner import Plan, Screen, misfit, plan_feature
from selectreport.probes import probe
from selectreport.results import Chart, ColumnType, Period, Profile, TestResult
from selectreport.spec import Spec


@dataclass(frozen=True, eq=False)
class Bench:
    """What every feature's work needs. A cluster sends it to each worker once."""

    dataset: Dataset
    spec: Spec
    target: Coded
    settings: Settings
    mean_effect: float = 1.0
    """The design effect of the target's own mean."""
    halves: Subsets | None = None
    periods: Subsets | None = None
    probe_order: Ints | None = None


class Problem(NamedTuple):
    """A fault in one column. They are gathered, so that the user sees all of them at once."""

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
    """With an `association`, only the feature's gaps were tested."""
    planned: list[tuple[str, str]] = field(default_factory=list)
    """Each planned test, and why."""
    association: Association | None = None
    own: Association | None = None
    """The planner's own analysis, where the spec asked for another."""
    separates: bool = False
    nearly_separates: bool = False
    chart: Chart | None = None
    others: dict[str, TestResult] = field(default_factory=dict)
    independent_information: float | None = None
    """The log10 p-value of mutual information if rows were independent."""
    subsamples: tuple[Floats, Floats] | None = None
    periods: list[Period] = field(default_factory=list)
    chance_psi: float = 0.0
    """What the population stability index would be without any shift."""
    hint: Hint | None = None

    @property
    def strength(self) -> float:
        return self.association.strength.value if self.association else 0.0

    @property
    def near_perfect(self) -> bool:
        return self.separates or self.nearly_separates or self.strength >= leaks.STRENGTH

    @property
    def information(self) -> float:
        """Mutual information above chance, times the share of rows that it covers."""
        found = self.others.get("mutual_information")
        if not found or found.statistic is None:
            return 0.0
        rows = self.profile.present + self.profile.missing + self.profile.infinite
        return (found.statistic - (found.chance or 0)) * found.n / rows


def _digest(column: Column) -> bytes:
    digest = hashlib.sha256(np.ascontiguousarray(column.values).data)
    digest.update("\0".join([column.type, *column.levels]).encode(errors="replace"))
    return digest.digest()


class _Planned(NamedTuple):
    evidence: Evidence
    column: Column
    pair: Pair
    gaps: Pair | None
    asked: Plan
    own: Plan


def _plan(bench: Bench, column: Column, pinned: str | None) -> _Planned:
    pair, gaps = pair_up(column, bench.target)
    found = profile(column, pair.x)
    asked, own = plan_feature(column, pair, gaps, found, bench.spec.tests, pinned)
    evidence = Evidence(
        column.name, column.type, column.reason, column.notes, found, _digest(column), asked.screen
    )
    evidence.planned = [(choice.role.id, choice.why) for choice in asked.choices]
    return _Planned(evidence, column, pair, gaps, asked, own)


def _plan_named(bench: Bench, name: str) -> _Planned | Problem:
    try:
        column = bench.dataset.column(name)
    except DataError as error:
        return Problem(name, str(error))
    pinned = bench.dataset.features[name].test
    if pinned and (message := misfit(pinned, column.type, bench.target.margin.type)):
        return Problem(name, message, in_spec=True)
    return _plan(bench, column, pinned)


def preview(bench: Bench, name: str) -> Evidence | Problem:
    """The feature's plan, with no test run."""
    planned = _plan_named(bench, name)
    return planned if isinstance(planned, Problem) else planned.evidence


def examine(bench: Bench, name: str) -> Evidence | Problem:
    planned = _plan_named(bench, name)
    if isinstance(planned, Problem):
        return planned
    evidence = planned.evidence
    if not bench.settings.dependence:
        evidence.hint = dependence_hint(planned.column, evidence.profile.distinct, bench.target)
    if limits := bench.spec.tests.variance:
        evidence.others["variance"] = variance_check(
            name, evidence.profile, limits.threshold, limits.max_share
        )
    if not planned.gaps and leaks.is_copy(planned.pair):
        target = bench.target.margin.name
        evidence.screen = Screen("target_copy", f"It is {target} itself, relabelled or rescaled.")
        evidence.planned = []
        return evidence
    return _measure(bench, planned)


def examine_probe(bench: Bench, name: str) -> Evidence:
    assert bench.probe_order is not None
    return _measure(bench, _plan(bench, probe(name, bench.probe_order, bench.spec.seed), None))


def _measure(bench: Bench, planned: _Planned) -> Evidence:
    evidence, _, pair, gaps, asked, own = planned
    target, rows = bench.target.margin.name, bench.target.margin.n
    findings = run_plan(asked, evidence.name, target, bench.settings)
    if own is not asked and own.choices:
        evidence.own = combine(run_plan(own, evidence.name, target, bench.settings, findings), rows)
    if findings:
        evidence.association = combine(findings, rows)
        evidence.separates = not asked.screen and leaks.separates(pair)
        evidence.nearly_separates = not asked.screen and leaks.nearly_separates(pair)
        _describe(bench, evidence, findings, None if asked.screen else pair, gaps)
    return evidence


def _describe(
    bench: Bench,
    evidence: Evidence,
    findings: list[Finding],
    values: Pair | None,
    gaps: Pair | None,
) -> None:
    """The chart and the other single-feature techniques, from the tables already counted."""
    tests, target = bench.spec.tests, bench.target.margin
    bins, woe = Bins.of(values, gaps, target), None
    if tests.information_value and target.type == "binary":
        evidence.others["information_value"], woe = information_value(
            bins, tests.information_value.threshold
        )
    evidence.chart = chart(bins, max(f.inflation.factor for f in findings), bench.mean_effect, woe)
    subject = values or gaps
    if (options := tests.mutual_information) and subject:
        neighbors = options.neighbors if options.method == "knn" else None
        decides = "mutual_information" in bench.spec.deciders
        if found := mutual_information(
            subject, findings, bench.settings, neighbors, decides=decides
        ):
            evidence.others["mutual_information"], evidence.independent_information = found
    if bench.halves:
        evidence.subsamples = in_subsets(findings, bench.halves, target.n)
    if bench.periods:
        strongest = max(findings, key=lambda f: f.explained.value * f.overlap.n)
        evidence.periods = by_period(strongest, bins, bench.periods)
        assert bench.settings.dependence
        evidence.chance_psi = chance_psi(bins, bench.periods, bench.settings.dependence)
