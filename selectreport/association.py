"""Combines a feature's tests of association into one p-value and one strength."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selectreport.column import Floats
from selectreport.methods.running import Finding, Settings, run
from selectreport.methods.subsamples import Subsets, retest
from selectreport.methods.tails import Z95, critical
from selectreport.planner import Plan
from selectreport.results import Estimate, TestResult


@dataclass(frozen=True)
class Association:
    tests: list[TestResult]
    strength: Estimate
    log10_p: float | None
    found_by: TestResult | None
    independent: float | None
    """The log10 p-value if rows were independent."""


def run_plan(
    plan: Plan, feature: str, target: str, settings: Settings, done: Sequence[Finding] = ()
) -> list[Finding]:
    """Tests that are among the findings already `done` are not run again."""
    findings = []
    for choice, weight in zip(plan.choices, plan.weights, strict=True):
        known = next((found for found in done if found.overlap is choice.overlap), None)
        if known:
            findings.append(
                known._replace(result=known.result.model_copy(update={"weight": weight}))
            )
        else:
            findings.append(run(choice, feature, target, settings, weight))
    return findings


def _weighted(log10_p: float, finding: Finding) -> float:
    return log10_p - math.log10(finding.result.weight or 1)


def _strength(findings: Sequence[Finding], shares: Sequence[float | Floats], rows: int) -> Floats:
    """Share present × the more that the main test or `shape` explains, plus the other tests'."""
    values: float | Floats = 0.0
    apart: float | Floats = 0.0
    for finding, share in zip(findings, shares, strict=True):
        covered = share * finding.overlap.n / rows
        if finding.result.test in ("missingness", "amount"):
            apart = apart + covered
        else:
            values = np.maximum(values, covered)
    return np.sqrt(np.minimum(values + apart, 1.0))


def combine(findings: Sequence[Finding], rows: int) -> Association:
    # Each lower limit spends its test's weight, so the best of several does not overstate.
    lows = [
        f.explained.limit(-critical("normal", 0.05 * (f.result.weight or 1), ())) for f in findings
    ]
    value, low, high = (
        float(_strength(findings, shares, rows))
        for shares in (
            [f.explained.value for f in findings],
            lows,
            [f.explained.limit(Z95) for f in findings],
        )
    )
    tested = [(_weighted(f.result.log10_p, f), f) for f in findings if f.result.log10_p is not None]
    best = min(tested, key=lambda entry: round(entry[0], 9), default=None)
    independent = [_weighted(f.independent, f) for f in findings if f.independent is not None]
    return Association(
        tests=[finding.result for finding in findings],
        strength=Estimate(value=value, low=low, high=high),
        log10_p=min(best[0], 0.0) if best else None,
        found_by=best[1].result if best else None,
        independent=min(*independent, 0.0) if best else None,
    )


def in_subsets(findings: Sequence[Finding], subsets: Subsets, rows: int) -> tuple[Floats, Floats]:
    """The feature's log10 p-value and strength in each subset."""
    tails, shares = zip(*(retest(finding, subsets) for finding in findings), strict=True)
    weighted = [tail + _weighted(0.0, f) for tail, f in zip(tails, findings, strict=True)]
    return np.minimum(np.min(weighted, axis=0), 0.0), _strength(findings, shares, rows)
