"""Regression as a technique: which rows and features it fits, and what follows from the fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from selectreport.decision.explain import ending, figures, p_clause, p_of
from selectreport.decision.flags import CHECK_TIMING
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Sign, Technique, by_p_value
from selectreport.multivariate.design import Span
from selectreport.multivariate.joint_model import Request
from selectreport.multivariate.regression import ABOUT, Fitted, regress
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.margin import QUANTITIES, usable
from selectreport.univariate.association import Part
from selectreport.univariate.evidence import Evidence, presence_only_names, strongest_first
from selectreport.wording import count, p_text, series

ALL_FEATURES, STRONGEST = 100, 50
"""A regression that only informs takes all features up to the first number, else the second."""
DECIDING_FEATURES = 1_000
ON_ITS_OWN = ("not_significant", "too_weak", "ranked_out", "low_information")
"""Reasons that judge a feature without the others."""
CURVES = ("shape", "curvature", "band")
NO_TERM = {
    "interaction": "its interaction with {partner}",
    "cycle": "its effect over the calendar",
    "levels": "the effect of its values taken as codes",
    "classes": "its effect on the target's values taken as classes",
}
"""The tests whose patterns neither a line nor a spline can follow."""


def _curves(features: Sequence[Evidence], alpha: float) -> dict[str, Span]:
    """The numbers for which a significant curve explains far more than a steady trend does."""
    curves = {}
    for feature in features:
        found = feature.own or feature.association
        if not found or feature.screen or feature.type not in QUANTITIES:
            continue
        parts = [p for p in found.parts if p.result.test in CURVES]
        parts = [p for p in parts if 10**p.log10_p <= alpha and p.share > 2 * found.parts[0].share]
        if parts:
            curves[feature.name] = next((part.span for part in parts if part.span), None)
    return curves


def _without_term(feature: Evidence, alpha: float) -> Part | None:
    """A significant pattern that explains far more than those the regression has terms for."""
    if not (found := feature.own or feature.association):
        return None
    unseen = NO_TERM.keys() - ({"levels"} if feature.type not in QUANTITIES else set())
    followed = [
        found.parts[0],
        *(p for p in found.parts if p.result.test in (*CURVES, "missingness")),
    ]
    least = 2 * max(part.share for part in followed)
    parts = [p for p in found.parts if p.result.test in unseen and 10**p.log10_p <= alpha]
    return max((p for p in parts if p.share > least), key=lambda p: p.share, default=None)


def _fit(selection: Selection, candidates: Sequence[Evidence]) -> Fitted:
    context = selection.context
    spec, options = context.spec, context.spec.tests.regression
    assert options
    decides = "regression" in spec.deciders
    strongest = sorted(strongest_first(candidates), key=lambda f: f.name not in context.controls)
    most = DECIDING_FEATURES if decides or len(strongest) <= ALL_FEATURES else STRONGEST
    names, presence_only = [feature.name for feature in strongest], presence_only_names(candidates)
    size = min(options.max_rows or (context.rows if decides else context.sample_size), context.rows)
    rows, columns = context.shuffled[:size], context.sample(names[:most], size)
    notes = []
    if size < context.rows:
        notes.append(f"The fit uses {context.sample_text(size)}.")
    if options.missing == "drop":
        masks = [usable(column.values) for column in columns if column.name not in presence_only]
        complete = np.flatnonzero(np.logical_and.reduce([np.ones(size, bool), *masks]))
        rows, columns = rows[complete], [column.take(complete) for column in columns]
        if len(rows) < size:
            notes.append(f"It leaves out {count(size - len(rows), 'row')} with a missing value.")
    elif any(f.profile.present < context.rows for f in strongest[:most]):
        notes.append(
            "No row is lost to missing values: a number takes its median and a level counts as "
            "its own, with a term for being missing where five or more are."
        )
    context.pool.announce("Fitting the regression")
    request = Request(
        target=context.dataset.target.take(rows),
        rows=rows,
        family=sum(name not in context.controls for name in names),
        controls=context.controls,
        evident={feature.name for feature in candidates if selection.associated(feature)},
        alpha=spec.decision.alpha,
        correction=spec.decision.correction,
        decides=decides,
        presence_only=presence_only,
        overridden=context.overrides,
        # A feature must not pass for following a curve that a control's straight line misses.
        curves=dict.fromkeys(context.controls) if decides else None,
        dependence=context.shared.settings.dependence,
    )
    fitted = regress(columns, request)
    failed = {step.feature for step in fitted.summary.steps}
    failing = [feature for feature in candidates if feature.name in failed]
    # Bonferroni's level, since no later correction allows for having found these patterns.
    level = spec.decision.alpha / len(candidates)
    exempt = {f.name: part.result for f in failing if (part := _without_term(f, level))}
    curves = _curves([f for f in failing if f.name not in exempt], level)
    if curves or exempt:
        request = replace(
            request,
            curves={**(request.curves or {}), **curves},
            overridden={*request.overridden, *exempt},
        )
        fitted = regress(columns, request)
        fitted.exempt = exempt
    if curves:
        notes.append(f"A straight line missed {series(list(curves))}, so a spline was fitted.")
    if exempt:
        notes.append(
            f"The fit has no term for the effect found in {series(list(exempt))}, "
            "so that is no ground for removal."
        )
    if not decides and any(f.type in QUANTITIES for f in strongest if f.name in context.controls):
        notes.append("Controls are straight lines here, so a feature may gain from their curves.")
        fitted.cautious = {}
    fitted.family = request.family
    beyond = dict.fromkeys(names[most:], f"The fit takes the {most:,} strongest features.")
    fitted.summary.notes.extend(notes)
    fitted.summary.not_fitted.update(beyond)
    return fitted


def _judge(selection: Selection, fitted: Fitted) -> dict[str, Judgement]:
    summary = fitted.summary
    found = by_p_value(fitted.log10_p, selection, fitted.family)
    if fitted.separated and "regression" not in selection.rule.by:
        # The fit already classifies every row, so adding nothing to it says nothing of a feature.
        idle = [name for name, said in found.items() if not said.passed]
        found |= dict.fromkeys(idle, Judgement(None, "Separated"))
    found |= {s.feature: Judgement(False, "", s.log10_p, s.log10_p_adjusted) for s in summary.steps}
    found |= dict.fromkeys(fitted.exempt, Judgement(True, "No term", reason="no_term"))
    if summary.exact_fit:
        found |= dict.fromkeys(
            summary.fitted, Judgement(False, "Adds nothing", reason="adds_nothing")
        )
        found |= dict.fromkeys(fitted.exact, Judgement(True, "Exact fit", reason="exact_fit"))
    found = dict.fromkeys(summary.not_fitted, Judgement(None, "Not fitted")) | found
    return found | dict.fromkeys(fitted.aliased, Judgement(False, "Aliased", reason="redundant"))


def _fitted(selection: Selection) -> Fitted | None:
    return selection.reviews["regression"].detail


class RegressionTests(Technique):
    about = ABOUT
    joint = True

    def review(self, selection: Selection) -> Review:
        if not (modelled := [f for f in selection.candidates if f.name not in selection.held_back]):
            return Review()
        fitted = _fit(selection, modelled)
        why = "It may give the target away, which would hide what the others add."
        fitted.summary.not_fitted.update(dict.fromkeys(sorted(selection.held_back), why))
        return Review(_judge(selection, fitted), fitted.tests, fitted, fitted.family)

    def rule(self, limit: str) -> str:
        return (
            f"A feature's p-value in the regression must be {limit}; the least significant leaves "
            "and the model is refitted, until all pass. A feature whose effect it has no term for, "
            "such as an interaction, stays."
        )

    def explain(self, selection: Selection, feature: Evidence) -> str:
        fitted, name, target = _fitted(selection), feature.name, selection.target
        assert fitted
        p, steps = (
            p_clause(selection, "regression", name),
            [s.feature for s in fitted.summary.steps],
        )
        why = fitted.summary.not_fitted.get(name, "")
        match selection.outcomes[name].reason:
            case "exact_fit":
                return f"{target} follows exactly from {series(fitted.exact)}."
            case "adds_nothing":
                return f"{target} follows exactly from other features, so it has nothing to add."
            case "redundant":
                return why
            case "no_term":
                test = fitted.exempt[name]
                effect = NO_TERM[test.test].format(partner=test.partner)
                found = figures(test, f"p = {p_text(test.log10_p or 0)}")
                return (
                    f"The regression has no term for {effect}, so it is kept on the evidence of "
                    f"{COMPANIONS[test.test].in_text} {found}{ending(feature)}"
                )
            case "untestable":
                return f"The regression decides, and could not test it: {why[0].lower()}{why[1:]}"
            case "significant":
                final = " in the final model" if steps else ""
                helps = f"It helps to explain {target}, given the other features ({p}{final})"
                return helps + ending(feature)
        when = f" when it left at step {steps.index(name) + 1}" if name in steps else ""
        return f"No evidence that it adds to the other features in explaining {target} ({p}{when})."

    def signs(self, selection: Selection) -> Iterator[Sign]:
        if not (fitted := _fitted(selection)):
            return
        target, outcomes = selection.target, selection.outcomes
        for name in fitted.exact:
            sign = f"{target} follows exactly from {series(fitted.exact)}"
            yield Sign("leakage", name, f"{sign}. {CHECK_TIMING.format(target)}")
        for name, slope in fitted.turned.items():
            said = selection.judgement("regression", name)
            if said and said.passed and name in selection.selected and name not in fitted.exempt:
                alone, given = ("falls", "rises") if slope > 0 else ("rises", "falls")
                text = (
                    f"Alone, {fitted.summary.outcome} {alone} with it. Given the other features, "
                    f"it {given} instead ({p_of(selection, said)})."
                )
                yield Sign("reversed", name, text)
        for name in fitted.aliased:
            if outcomes[name].reason != "redundant":
                yield Sign("redundant", name, fitted.summary.not_fitted[name])
        dropped = [
            n for n, o in outcomes.items() if o.reason in ON_ITS_OWN and o.by != "regression"
        ]
        # Correcting among the dropped features alone keeps the kept ones from easing the bar.
        joint = {name: fitted.cautious[name] for name in dropped if name in fitted.cautious}
        for name, among_dropped in by_p_value(joint, selection, len(dropped)).items():
            if (
                among_dropped.passed
                and (said := selection.judgement("regression", name))
                and said.passed
            ):
                text = f"given the other features it helps the regression ({p_of(selection, said)})"
                yield Sign("useful_jointly", name, text)

    def notices(self, selection: Selection) -> Iterator[str]:
        if (fitted := _fitted(selection)) and fitted.separated and fitted.summary.fitted[1:]:
            yield (
                f"Together, the features in the regression tell {selection.target} on every row. "
                "Either they hold a leak or the rows are too few for them, so the full model's "
                "coefficients and p-values say little."
            )

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        return {"regression": fitted.summary} if (fitted := _fitted(selection)) else {}


TECHNIQUE = RegressionTests
