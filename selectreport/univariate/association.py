"""Combines a feature's tests of association into one p-value and one strength."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri_exp

from selectreport.results import Estimate, TestResult
from selectreport.stats.column import Floats
from selectreport.stats.subsets import Subsets, overlaps_in, retest
from selectreport.stats.tails import Z95, critical
from selectreport.univariate.findings import Finding, TestSettings, run
from selectreport.univariate.planner import Plan


class Score(NamedTuple):
    """All that the selection needs to know of one technique's test of one feature."""

    value: float
    """What ranks it, and what a threshold is compared with."""
    log10_p: float | None = None
    magnitude: float = 0.0
    """The size of its statistic, for `rank_by: statistic`."""


def magnitude(test: TestResult) -> float:
    """A statistic's size. U and an odds ratio do not grow with the evidence, so z stands in."""
    if test.log10_p is None:
        return 0.0
    if test.statistic is None and test.symbol in ("t", "F"):
        return math.inf
    if test.statistic is None or test.symbol in ("U", "OR"):
        return float(-ndtri_exp(test.log10_p * math.log(10) - math.log(2)))
    return abs(test.statistic)


@dataclass(frozen=True)
class Association:
    tests: list[TestResult]
    strength: Estimate
    log10_p: float | None
    found_by: TestResult | None


def run_plan(
    plan: Plan, feature: str, target: str, settings: TestSettings, done: Sequence[Finding] = ()
) -> list[Finding]:
    """Tests that are among the findings already `done` are not run again."""
    known = {id(found.overlap): found for found in done}
    return [
        found._replace(result=found.result.model_copy(update={"weight": weight}))
        if (found := known.get(id(choice.overlap)))
        else run(choice, feature, target, settings, weight)
        for choice, weight in zip(plan.choices, plan.weights, strict=True)
    ]


def _weighted(log10_p: float, finding: Finding) -> float:
    return log10_p - math.log10(finding.result.weight or 1)


def _strength(findings: Sequence[Finding], shares: Sequence[float | Floats], rows: int) -> Floats:
    """Tests of the same rows count once, by the best of them; tests of other rows add up."""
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
    # Each lower limit is at its test's share of the level, since the best of several is used.
    lows = [
        f.explained.limit(-critical("normal", 0.05 * (f.result.weight or 1), ())) for f in findings
    ]
    estimates, highs = (
        [f.explained.value for f in findings],
        [f.explained.limit(Z95) for f in findings],
    )
    value, low, high = (float(_strength(findings, s, rows)) for s in (estimates, lows, highs))
    tested = [(_weighted(f.result.log10_p, f), f) for f in findings if f.result.log10_p is not None]
    best = min(tested, key=lambda entry: round(entry[0], 9), default=None)
    return Association(
        tests=[finding.result for finding in findings],
        strength=Estimate(value=value, low=low, high=high),
        log10_p=min(best[0], 0.0) if best else None,
        found_by=best[1].result if best else None,
    )


def in_subsets(findings: Sequence[Finding], subsets: Subsets, rows: int) -> list[Score]:
    """The feature's strength, p-value and main statistic in each subset."""
    found = [overlaps_in(finding.overlap, subsets) for finding in findings]
    retested = (
        retest(f.overlap, o, f.inflation.factor) for f, o in zip(findings, found, strict=True)
    )
    tails, shares = zip(*retested, strict=True)
    weighted = [tail + _weighted(0.0, f) for tail, f in zip(tails, findings, strict=True)]
    n, trace, df = found[0][:3]
    ratio = trace / np.maximum(1 - trace, 1e-12) * np.maximum(n - 1 - df, 0) / np.maximum(df, 1)
    sizes = {"F": ratio, "t": ratio**0.5, "χ²": n * trace, "H": (n - 1) * trace}
    sizes |= dict.fromkeys(("r", "ρ", "τ"), trace**0.5)
    size = sizes.get(findings[0].result.symbol, (n * trace) ** 0.5)
    log10_p = np.minimum(np.min(weighted, axis=0), 0.0)
    return list(map(Score, _strength(findings, shares, rows).tolist(), log10_p.tolist(), size))
