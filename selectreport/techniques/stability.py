"""Stability: the selection repeated on half-samples, and the effect by period."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from selectreport.decision.selection import Rule, Selection, select
from selectreport.decision.technique import Judgement, Review, Sign, Technique
from selectreport.execution.sampling import HALVES
from selectreport.results import Period, Stability
from selectreport.results.psi import SHIFTED
from selectreport.spec.options import able_to
from selectreport.stats.methods import Description
from selectreport.stats.tails import Z95
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.univariate.periods import by_period, chance_psi
from selectreport.wording import number, percent

CLEARLY = 3.5
"""Standard errors between two periods' effects: about the 0.5% level for ten pairs of periods."""


def _half_rule(selection: Selection) -> Rule:
    """The spec's rule, as far as it can be repeated a hundred times.

    Association stands in for a test that has no `halves`. A feature that such a technique or an
    override drops takes no `top_k` place, as it takes none in the kept list.
    """
    rule = selection.rule
    halved = {code for f in selection.candidates for code, m in f.measures.items() if m.halves}
    repeated = {c: t for c, t in rule.techniques.items() if c in {*halved, "association"}}
    by = [
        code if code in repeated else "association"
        for code in rule.by
        if code in (*repeated, *able_to("test"))
    ]
    others = (
        review for code, review in selection.reviews.items() if code in {*rule.by} - {*repeated}
    )
    placeless = {
        name for review in others for name, said in review.judgements.items() if not said.passed
    }
    placeless |= {name for name, wish in selection.context.overrides.items() if wish == "drop"}
    lead = rule.lead if rule.lead in repeated else "association"
    return Rule(repeated, by or ["association"] * bool(rule.by), lead, placeless)


def _in_half(feature: Evidence, index: int) -> Evidence:
    measures = feature.measures.items()
    return replace(
        feature,
        measures={t: Measure(score=m.halves[index]) if m.halves else m for t, m in measures},
    )


def _shift(periods: list[Period], chance: float) -> str | None:
    worst = max(periods, key=lambda period: period.psi)
    if worst.psi <= SHIFTED + 4 * chance:
        return None
    return f"its distribution shifts over time (PSI {number(worst.psi, 2)}, {worst.label})"


def _drift(periods: list[Period]) -> str | None:
    """Two periods whose effects differ beyond doubt, and by at least half."""
    effects = [(period.effect, period.label) for period in periods if period.effect]
    gaps = []
    for (a, first), (b, second) in combinations(effects, 2):
        gap = abs(a.value - b.value)
        # An interval may stop at 0, so only the sides that face each other count (Zou 2007).
        lower, higher = (a, b) if a.value < b.value else (b, a)
        error = math.hypot(lower.high - lower.value, higher.value - higher.low) / Z95
        if gap > CLEARLY * error and gap > max(abs(a.value), abs(b.value)) / 2:
            gaps.append((gap, f"{a.value:z.2f} ({first}) but {b.value:z.2f} ({second})"))
    return f"its effect changes over time: {max(gaps)[1]}" if gaps else None


class StabilityCheck(Technique):
    about = Description(
        "stability",
        "Stability",
        "Repeats the spec's tests, correction, ranking and limits on strength or number on "
        "100 half-samples, and counts how often each feature is selected. With a time column it "
        "also measures the effect and the population stability index by period.",
    )
    failure = "unstable"
    joint = needs_subsets = True

    def measure(self, subject: Subject) -> Measure | None:
        periods, dependence = subject.context.periods, subject.context.settings.dependence
        if not (periods and dependence):
            return None
        strongest = max(subject.findings, key=lambda f: f.explained.value * f.overlap.n)
        found = by_period(strongest, subject.bins, periods)
        return Measure(detail=(found, chance_psi(subject.bins, periods, dependence)))

    def review(self, selection: Selection) -> Review:
        rule, kept = _half_rule(selection), Counter[str]()
        for index in range(HALVES):
            half = select(
                selection.context, [_in_half(f, index) for f in selection.candidates], rule
            )
            kept.update(
                name for name, outcome in half.outcomes.items() if outcome.decision == "keep"
            )
        shares = {f.name: kept[f.name] / HALVES for f in selection.candidates}
        said = {n: Judgement(v >= self.options.threshold, percent(v)) for n, v in shares.items()}
        return Review(said, detail=shares)

    def rule(self, limit: str) -> str:
        return f"It must be selected in at least {100 * self.options.threshold:g}% of half-samples."

    def explain(self, selection: Selection, feature: Evidence) -> str:
        share, floor = selection.reviews["stability"].detail[feature.name], self.options.threshold
        asked = f"under the {100 * floor:g}% asked for"
        return f"It is selected in {percent(share)} of half-samples, {asked}."

    def signs(self, selection: Selection) -> Iterator[Sign]:
        # Where association only stood in for the deciding test, a low frequency says nothing.
        tests = {*selection.rule.by} & {*able_to("test")}
        stood_in = bool(tests) and not tests & {*_half_rule(selection).techniques}
        for feature in selection.candidates:
            said = selection.reviews["stability"].judgements[feature.name]
            signs: list[str | None] = []
            if not (said.passed or stood_in):
                signs.append(f"it is selected in only {said.text} of half-samples")
            if found := feature.measures.get("stability"):
                signs += [_drift(found.detail[0]), _shift(*found.detail)]
            if any(signs) and selection.outcomes[feature.name].decision == "keep":
                yield Sign("unstable", feature.name, f"I{'; '.join(filter(None, signs))[1:]}.")

    def feature_fields(self, selection: Selection, feature: Evidence) -> dict[str, Any]:
        if not feature.association:
            return {}
        found, shares = feature.measures.get("stability"), selection.reviews["stability"].detail
        return {
            "stability": Stability(
                frequency=shares[feature.name], periods=found.detail[0] if found else []
            )
        }


TECHNIQUE = StabilityCheck
