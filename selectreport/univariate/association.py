"""Combines a feature's tests of association into one p-value and one strength."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.results import Estimate, TestResult
from selectreport.stats.column import Floats
from selectreport.stats.intervals import Explained
from selectreport.stats.margin import Margin, fewest_rows
from selectreport.stats.overlap import Overlap
from selectreport.stats.subsets import Subsets, overlaps_in, retest
from selectreport.stats.tails import Z95, critical
from selectreport.univariate.adjusted import run_adjusted
from selectreport.univariate.findings import Choice, Finding, TestSettings, as_best_view, run
from selectreport.univariate.planner import Plan, companion, obstacle

PROMISING = -0.7
"""A view whose weighted log10 p-value is above this, or above that of α, is not tested in full."""
LARGER = 1.2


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
        return float(-special.ndtri_exp(test.log10_p * math.log(10) - math.log(2)))
    return abs(test.statistic)


class Part(NamedTuple):
    """One test's part in a feature's p-value and strength."""

    result: TestResult
    explained: Explained | None = None
    """None where its effect is not on the scale of strength."""
    scale: float = 1.0
    """Turns the share that it explains into a share of the whole target, on all rows."""
    halves: tuple[Floats, Floats] | None = None
    """Its log10 p-value and the share that it explains, in each half-sample."""
    span: tuple[float, float] | None = None
    view_share: float = 1.0

    @property
    def log10_p(self) -> float:
        """Divided by its weight."""
        return (self.result.log10_p or 0.0) - math.log10(self.result.weight or 1)

    @property
    def share(self) -> float:
        return min(self.explained.value * self.scale, 1.0) if self.explained else 0.0

    @classmethod
    def of(cls, finding: Finding, target: Margin, halves: Subsets | None) -> Part:
        overlap = finding.overlap
        classes = (
            not finding.retest and target.type == "categorical" and finding.result.test != "order"
        )
        scale = overlap.n / target.n * (_of_all_classes(overlap) if classes else 1)
        found = None
        if halves and finding.retest:
            found = finding.retest(halves)
        elif halves:
            found = retest(overlap, overlaps_in(overlap, halves), finding.inflation.factor)
        if found:
            found = found[0] - math.log10(finding.view_share), found[1]
        return cls(
            finding.result, finding.explained, scale, found, finding.span, finding.view_share
        )


def _of_all_classes(overlap: Overlap) -> float:
    """Goodman and Kruskal's τ as a multiple of the overlap's share.

    τ weighs each class by its variance, so telling one rare class apart counts for little.
    """
    classes_first = overlap.a.scores is None and overlap.b.scores is not None
    if overlap.r2 < 1e-12:
        return 1.0
    if classes_first:
        sizes = overlap.a.counts / overlap.n
        explained = np.square(sizes * overlap.means).sum()
    else:
        sizes = overlap.b.counts / overlap.n
        gaps = np.square(overlap.pair.table - overlap.expected)
        explained = (gaps / overlap.a.counts[:, None]).sum() / overlap.n
    return float(explained / (sizes * (1 - sizes)).sum()) / overlap.r2


@dataclass(frozen=True)
class Association:
    parts: list[Part]
    weights: dict[str, float]
    magnitudes: Floats | None = None
    """The size of the main statistic in each half-sample."""

    @property
    def tests(self) -> list[TestResult]:
        return [part.result for part in self.parts]

    @cached_property
    def best(self) -> Part | None:
        tested = (part for part in self.parts if part.result.log10_p is not None)
        return min(tested, key=lambda part: round(part.log10_p, 9), default=None)

    @property
    def found_by(self) -> TestResult | None:
        return self.best.result if self.best else None

    @property
    def log10_p(self) -> float | None:
        return min(self.best.log10_p, 0.0) if self.best else None

    def _combined(self, share: Callable[[Part, Explained], float | Floats]) -> Floats:
        """Tests of the same rows count once, by the best of them; tests of other rows add up."""
        values: float | Floats = 0.0
        apart: float | Floats = 0.0
        for part in self.parts:
            covered = share(part, part.explained) * part.scale if part.explained else 0.0
            if part.result.test in ("missingness", "amount"):
                apart = apart + covered
            else:
                values = np.maximum(values, covered)
        return np.sqrt(np.minimum(values + apart, 1.0))

    @cached_property
    def strength(self) -> Estimate:
        def low(part: Part, explained: Explained) -> float:
            # Each lower limit is at its test's share of the level, since the best of them is used.
            level = 0.05 * (part.result.weight or 1) * part.view_share
            return explained.limit(-critical("normal", level, ()))

        return Estimate(
            value=float(self._combined(lambda _, explained: explained.value)),
            low=float(self._combined(low)),
            high=float(self._combined(lambda _, explained: explained.limit(Z95))),
        )

    @property
    def score(self) -> Score:
        return Score(self.strength.value, self.log10_p, magnitude(self.tests[0]))

    @property
    def halves(self) -> list[Score] | None:
        if self.magnitudes is None:
            return None
        tails = [p.halves[0] - math.log10(p.result.weight or 1) for p in self.parts if p.halves]
        strengths = self._combined(lambda part, _: part.halves[1] if part.halves else 0.0)
        log10_p = np.minimum(np.min(tails, axis=0), 0.0)
        return list(map(Score, strengths.tolist(), log10_p.tolist(), self.magnitudes, strict=True))

    def including(self, part: Part) -> Association:
        return replace(self, parts=[*self.parts, part])


def _run(
    choice: Choice, feature: str, target: str, settings: TestSettings, weight: float
) -> Finding:
    return (run_adjusted if settings.null_model else run)(choice, feature, target, settings, weight)


def _magnitudes(finding: Finding, halves: Subsets) -> Floats:
    if finding.retest:
        tails = np.maximum(finding.retest(halves)[0], -300)
        return special.chdtri(finding.result.df[0], 10**tails)
    n, trace, df = overlaps_in(finding.overlap, halves)[:3]
    ratio = trace / np.maximum(1 - trace, 1e-12) * np.maximum(n - 1 - df, 0) / np.maximum(df, 1)
    sizes = {"F": ratio, "t": ratio**0.5, "χ²": n * trace, "H": (n - 1) * trace}
    sizes |= dict.fromkeys(("r", "ρ", "τ"), trace**0.5)
    return sizes.get(finding.result.symbol, (n * trace) ** 0.5)


def combine(
    findings: Sequence[Finding], plan: Plan, target: Margin, halves: Subsets | None
) -> Association:
    parts = [Part.of(finding, target, halves) for finding in findings]
    return Association(parts, plan.weights, _magnitudes(findings[0], halves) if halves else None)


def _searched(
    plan: Plan, feature: str, target: Margin, settings: TestSettings, done: Sequence[Finding]
) -> list[Finding]:
    """The views that give better evidence, or a clearly larger effect, than the earlier tests."""
    parts = [Part.of(finding, target, None) for finding in done]
    best, share = min(p.log10_p for p in parts), max(p.share for p in parts)
    found, weights, alpha = list[Finding](), plan.weights, math.log10(settings.alpha)
    for search in plan.searches:
        for view in search.views():
            if obstacle(view.pair, fewest_rows(target.n)):
                continue
            choice = companion(
                search.role, view.pair, search.purpose, settings.null_model, view.method
            )
            overlap, weight = choice.overlap, weights[search.role]
            if not settings.null_model:
                quick = overlap.null.tail(overlap.trace) - math.log10(weight * view.share)
                larger = quick < alpha and overlap.r2 * overlap.n / target.n > LARGER * share
                if not (larger or quick < min(best, max(alpha, PROMISING))):
                    continue
            finding = _run(choice, feature, target.name, settings, weight)._replace(span=view.span)
            finding = as_best_view(finding, view.share, settings.alpha)
            part = Part.of(finding, target, None)
            if part.log10_p < min(best, 0) or (
                part.log10_p < alpha and part.share > LARGER * share
            ):
                found = [f for f in found if f.result.test != search.role] + [finding]
                best, share = min(best, part.log10_p), max(share, part.share)
    return found


def run_plan(
    plan: Plan, feature: str, target: Margin, settings: TestSettings, done: Sequence[Finding] = ()
) -> list[Finding]:
    """Tests that are among the findings already `done` are not run again."""
    known, weights, findings = {id(found.overlap): found for found in done}, plan.weights, []
    for choice in plan.choices:
        weight = weights["main" if choice is plan.main else choice.role.id]
        if found := known.get(id(choice.overlap)):
            findings.append(
                found._replace(result=found.result.model_copy(update={"weight": weight}))
            )
        else:
            findings.append(_run(choice, feature, target.name, settings, weight))
    return findings + (
        _searched(plan, feature, target, settings, findings) if plan.searches else []
    )
