"""The one selection: screens, each deciding technique, `min_strength`, `top_k`, then overrides.

The full table, every half-sample and every training fold go through `select`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from selectreport.decision.technique import Judgement, Review, Technique
from selectreport.execution.context import Context
from selectreport.multivariate.exact import EXACT_FIT_FEATURES, EXACT_FIT_ROWS, exact_fit
from selectreport.multivariate.interactions import add_interactions
from selectreport.results import NAMED_TO_KEEP, RANKINGS, Decision, TestResult
from selectreport.spec import Spec
from selectreport.spec.model import DecisionSpec
from selectreport.spec.options import able_to
from selectreport.univariate.association import magnitude
from selectreport.univariate.evidence import Evidence, examine, presence_only_names, strongest_first
from selectreport.univariate.planner import Screen
from selectreport.wording import series

HOLD_BACK_ROWS = 200
"""In a smaller table honest features separate the classes too often, so a leak is only flagged."""


class Rule(NamedTuple):
    techniques: Mapping[str, Technique]
    """Those that take part in the selection."""
    by: Sequence[str]
    lead: str | None
    """The technique whose p-value is the feature's own."""
    placeless: Collection[str] = ()
    """Features that take none of the `top_k` places."""

    @classmethod
    def of(cls, spec: Spec, techniques: Mapping[str, Technique]) -> Rule:
        """Association always takes part, because the screens and the strength need it."""
        lead = next((t for t in (*spec.deciders, *spec.techniques) if t in able_to("test")), None)
        needed = {"association", lead, spec.decision.rank_by, *spec.deciders}
        return cls(
            {code: t for code, t in techniques.items() if code in needed}, spec.deciders, lead
        )

    @property
    def before_shortlist(self) -> Rule:
        wide = {code: t for code, t in self.techniques.items() if code not in able_to("narrow")}
        return self._replace(techniques=wide, by=[code for code in self.by if code in wide])


class Outcome(NamedTuple):
    """What the tests alone decide."""

    decision: Decision
    reason: str
    by: str | None = None
    """The technique that failed the feature, or that gave a kept one its p-value."""


def without_duplicates(
    features: Sequence[Evidence], overrides: Mapping[str, Decision]
) -> list[Evidence]:
    """Of equal columns one stays: the one that the spec keeps, else the shortest name."""
    preference = {"keep": 0, None: 1, "drop": 2}
    originals: dict[bytes, str] = {}
    for f in sorted(
        features, key=lambda f: (preference[overrides.get(f.name)], len(f.name), f.name)
    ):
        if f.planned:
            originals.setdefault(f.digest, f.name)

    def screened(feature: Evidence) -> Evidence:
        original = originals.get(feature.digest, feature.name)
        if original == feature.name or (feature.screen and feature.screen.reason == "protected"):
            return feature
        why = f"It equals {original} on every row, so only that is tested."
        return feature.screened(Screen("duplicate", why))

    return [screened(feature) for feature in features]


def gather_evidence(context: Context, techniques: Mapping[str, Technique]) -> list[Evidence]:
    measures = {code: technique.measure for code, technique in techniques.items()}
    subsets = any(technique.needs_subsets for technique in techniques.values())
    found = without_duplicates(
        context.gather(examine, measures, subsets=subsets),
        {**context.overrides, **dict.fromkeys(context.controls, "keep")},
    )
    if context.dataset.target.family == "numeric":
        _mark_exact_fit(context, found)
    add_interactions(context, found)
    return found


def _mark_exact_fit(context: Context, features: Sequence[Evidence]) -> None:
    """Features that give the target together are leaks, whichever tests the spec lists."""
    tested = strongest_first(feature for feature in features if feature.association)
    tested, size = tested[:EXACT_FIT_FEATURES], min(context.rows, EXACT_FIT_ROWS)
    columns = context.sample([feature.name for feature in tested], size, ahead=True)
    target = context.dataset.target.take(context.shuffled[:size])
    members = exact_fit(columns, target, presence_only_names(tested))
    for feature in tested:
        if feature.name in members:
            feature.leak = f"{target.name} follows exactly from {series(members)}"
            feature.in_exact_fit = True


def select(context: Context, features: list[Evidence], rule: Rule) -> Selection:
    return Selection(context, rule, features).reviewed_by(rule.techniques)


@dataclass(frozen=True, eq=False)
class Selection:
    """The evidence on one set of rows, the reviews so far, and what follows from them."""

    context: Context
    rule: Rule
    features: list[Evidence]
    techniques: Mapping[str, Technique] = field(default_factory=dict)
    reviews: Mapping[str, Review] = field(default_factory=dict)

    def reviewed_by(self, techniques: Mapping[str, Technique]) -> Selection:
        """With the reviews that it lacks. A technique outside the rule changes no outcome."""
        found = self
        for code, technique in sorted(techniques.items(), key=lambda entry: entry[1].joint):
            if code not in found.reviews:
                reviews = {**found.reviews, code: technique.review(found)}
                found = replace(
                    found, techniques={**found.techniques, code: technique}, reviews=reviews
                )
        return found

    @property
    def policy(self) -> DecisionSpec:
        return self.context.spec.decision

    @property
    def top_k(self) -> int | None:
        """How many the ranking keeps. A deciding shortlist applies `top_k` itself."""
        return None if {*self.context.spec.deciders} & {*able_to("narrow")} else self.policy.top_k

    @property
    def target(self) -> str:
        return self.context.dataset.target.name

    @cached_property
    def candidates(self) -> list[Evidence]:
        """The features that no screen dropped."""
        return [feature for feature in self.features if feature.association]

    def settles(self, name: str, flag: str) -> bool:
        """Any override settles a flag, but one that keeps a leak or a proxy must name it."""
        declared = self.context.dataset.features[name]
        if flag in declared.settles or declared.decision == "drop":
            return True
        return bool(declared.decision) and flag not in NAMED_TO_KEEP

    @cached_property
    def held_back(self) -> set[str]:
        """The suspected leaks that are dropped, and left out of every joint analysis."""
        features, large = (
            self.context.dataset.features,
            len(self.context.dataset.rows) >= HOLD_BACK_ROWS,
        )
        return {
            f.name
            for f in self.candidates
            if f.leak
            and (f.in_exact_fit or self.associated(f))
            and f.name not in self.context.controls
            if features[f.name].decision == "drop"
            or (large and not self.settles(f.name, "leakage"))
        }

    def associated(self, feature: Evidence) -> bool:
        said = self.judgement("association", feature.name)
        return bool(said and said.passed)

    @property
    def modelled(self) -> list[Evidence]:
        """The candidates that joint analyses may use, in rank order."""
        return [f for f in self.ranked if f.association and f.name not in self.held_back]

    def judgement(self, technique: str | None, name: str) -> Judgement | None:
        review = self.reviews.get(technique or "")
        return review.judgements.get(name) if review else None

    def test(self, technique: str | None, feature: Evidence) -> TestResult | None:
        """A technique's test of a feature; for association, the main test."""
        if technique is None or technique == "association":
            return feature.association.tests[0] if feature.association else None
        measure = feature.measures.get(technique)
        return self.reviews[technique].tests.get(feature.name) or (
            measure.test if measure else None
        )

    @cached_property
    def ranked(self) -> list[Evidence]:
        """Best first; ties break by p-value, then name. Leaks and screened features come last."""
        lead, rank_by = self.rule.lead or "association", self.policy.rank_by

        def key(feature: Evidence) -> tuple[bool, bool, float, float, str]:
            said = self.judgement(lead, feature.name)
            p = (said and said.log10_p) or 0.0
            score = feature.score("association" if rank_by in RANKINGS else rank_by).value
            if rank_by == "p_value":
                score = -p
            elif rank_by == "statistic":
                test = self.reviews[lead].tests.get(feature.name)
                score = magnitude(test) if test else feature.score(lead).magnitude
            # Rounding keeps the order when the last bits change with the order of the rows.
            late = not feature.association, feature.name in self.held_back
            return *late, -float(f"{score:.10g}"), round(p, 8), feature.name

        return sorted(self.features, key=key)

    @cached_property
    def _deciders(self) -> list[str]:
        ready = (code for code in self.rule.by if code in self.reviews)
        return sorted(ready, key=lambda code: self.techniques[code].last)

    def failure(self, feature: Evidence) -> Outcome | None:
        """The first rule before `top_k` that it fails, of the techniques reviewed so far."""
        screen, deciders = feature.screen, self._deciders
        if feature.name in self.context.controls:
            return None
        if screen and not feature.association:
            return Outcome("drop", screen.reason)
        if feature.name in self.held_back:
            return Outcome("drop", "leakage")
        if screen and not set(deciders) & set(able_to("test")):
            # Its values say nothing, so only evidence that being missing matters can keep it.
            deciders = ["association", *deciders]
        for code in deciders:
            unjudged = Judgement(True if code in able_to("narrow") else None)
            said = self.judgement(code, feature.name) or unjudged
            if said.passed:
                continue
            reason = "untestable" if said.passed is None else self.techniques[code].failure
            if screen and screen.reason != "constant" and code in able_to("test"):
                reason = screen.reason
            return Outcome("drop", said.reason or reason, code)
        if round(feature.strength, 12) < (self.policy.min_strength or 0):
            return Outcome("drop", "too_weak")
        return None

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        top_k, outcomes, taken = self.top_k, {}, 0
        by = next((code for code in self.rule.by if code in able_to("test")), None)
        for feature in self.ranked:
            outcome = self.failure(feature)
            if feature.name in self.context.controls:
                outcome = Outcome("keep", "control")
            elif outcome is None and taken == top_k:
                outcome = Outcome("drop", "ranked_out")
            elif outcome is None:
                taken += feature.name not in self.rule.placeless
                reason = "ranked_in" if top_k else "passed"
                if said := self.judgement(by, feature.name):
                    reason = said.reason or "significant"
                outcome = Outcome("keep", reason, by)
            outcomes[feature.name] = outcome
        return outcomes

    def with_overrides(self, kept: Iterable[str]) -> set[str]:
        overrides = self.context.overrides
        return {name for name in (*kept, *overrides) if overrides.get(name, "keep") == "keep"}

    @cached_property
    def selected(self) -> list[str]:
        final = self.with_overrides(
            n for n, found in self.outcomes.items() if found.decision == "keep"
        )
        return [name for name in self.outcomes if name in final]
