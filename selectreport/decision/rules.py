"""The decision rule: screens, each deciding test, `min_strength`, `top_k`, then overrides."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from selectreport.decision.verdicts import Verdicts
from selectreport.evidence import Evidence
from selectreport.joint.regression import Fitted
from selectreport.results import Decision, Redundancy, Technique, TestResult, Twin, Verdict
from selectreport.spec import Spec

BY_P_VALUE = ("association", "regression", "mutual_information")
FAILURES = {
    "redundancy": "redundant",
    "information_value": "low_information",
    "stability": "unstable",
}


class Outcome(NamedTuple):
    """What the tests alone decide."""

    decision: Decision
    reason: str
    by: Technique | None = None
    """The technique that failed the feature, or that gave a kept one its p-value."""


def lead(spec: Spec) -> Technique | None:
    """The technique whose p-value is the feature's own."""
    tested = (name for name in (*spec.deciders, *spec.techniques) if name in BY_P_VALUE)
    return next(tested, None)


def test_of(
    feature: Evidence, technique: Technique | None, fitted: Fitted | None
) -> TestResult | None:
    """A technique's test of a feature; for association, the main test."""
    if technique == "regression":
        return fitted.tests.get(feature.name) if fitted else None
    if technique in ("association", None):
        return feature.association.tests[0] if feature.association else None
    return feature.others.get(str(technique))


def _failure(
    feature: Evidence, spec: Spec, verdicts: Verdicts, fitted: Fitted | None
) -> Outcome | None:
    name, screen = feature.name, feature.screen
    if screen and not feature.association:
        return Outcome("drop", screen.reason)
    deciders = [technique for technique in spec.deciders if technique in verdicts]
    if screen and not set(deciders) & set(BY_P_VALUE):
        # Only evidence in its gaps can keep a column whose values say nothing.
        deciders.insert(0, "association")
    # Redundancy comes last: a feature is only redundant if it would otherwise be kept.
    for technique in sorted(deciders, key=lambda technique: technique == "redundancy"):
        verdict = verdicts[technique].get(name)
        if verdict and verdict.passed:
            continue
        reason = FAILURES.get(technique, "not_significant")
        if technique == "regression" and fitted and name in fitted.aliased:
            reason = "redundant"
        elif screen and screen.reason != "constant" and technique in BY_P_VALUE:
            reason = screen.reason
        elif not verdict or verdict.passed is None:
            reason = "untestable"
        elif technique == "regression" and verdict.log10_p is None:
            reason = "adds_nothing"
        return Outcome("drop", reason, technique)
    if round(feature.strength, 12) < (spec.decision.min_strength or 0):
        return Outcome("drop", "too_weak")
    return None


def passing(
    ranked: Sequence[Evidence], spec: Spec, verdicts: Verdicts, fitted: Fitted | None
) -> set[str]:
    """The features that pass every rule before `top_k` for which there are verdicts."""
    return {f.name for f in ranked if not _failure(f, spec, verdicts, fitted)}


def with_overrides(kept: Collection[str], overrides: Mapping[str, Decision]) -> set[str]:
    return {name for name in (*kept, *overrides) if overrides.get(name, "keep") == "keep"}


@dataclass(frozen=True, eq=False)
class Selection:
    """All the evidence on one set of rows, and what follows from it."""

    spec: Spec
    ranked: list[Evidence]
    verdicts: Verdicts
    fitted: Fitted | None
    redundancy: Redundancy | None
    frequency: Mapping[str, float]
    overrides: Mapping[str, Decision]

    @cached_property
    def candidates(self) -> list[Evidence]:
        """The features that no screen dropped."""
        return [feature for feature in self.ranked if feature.association]

    @cached_property
    def twins(self) -> dict[str, Twin]:
        return {twin.feature: twin for twin in self.redundancy.twins} if self.redundancy else {}

    def verdict(self, technique: Technique | None, name: str) -> Verdict | None:
        return self.verdicts.get(technique, {}).get(name) if technique else None

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        top_k, outcomes, kept = self.spec.decision.top_k, {}, 0
        by = next((name for name in self.spec.deciders if name in BY_P_VALUE), None)
        for feature in self.ranked:
            outcome = _failure(feature, self.spec, self.verdicts, self.fitted)
            if outcome is None and kept == top_k:
                outcome = Outcome("drop", "ranked_out")
            elif outcome is None:
                kept += 1
                reason = "ranked_in" if top_k else "passed"
                if verdict := self.verdict(by, feature.name):
                    reason = "exact_fit" if verdict.log10_p is None else "significant"
                outcome = Outcome("keep", reason, by)
            outcomes[feature.name] = outcome
        return outcomes

    @cached_property
    def selected(self) -> list[str]:
        kept = [name for name, outcome in self.outcomes.items() if outcome.decision == "keep"]
        final = with_overrides(kept, self.overrides)
        return [name for name in self.outcomes if name in final]
