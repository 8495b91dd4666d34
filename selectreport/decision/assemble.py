"""Writes the evidence and the decisions down as the records of the results file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from selectreport import results as records
from selectreport.decision.explain import explain, size_label
from selectreport.decision.flags import alerts
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign
from selectreport.execution.context import Context
from selectreport.spec import Spec
from selectreport.stats.column import Column, kish
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.methods import MAIN_TESTS, SCORE_TESTS
from selectreport.stats.tails import p_from
from selectreport.univariate.evidence import Evidence


def measured_tests(spec: Spec, feature: Evidence) -> list[records.TestResult]:
    association = feature.association.tests if feature.association and spec.tests.associates else []
    return [*association, *(found.test for found in feature.measures.values() if found.test)]


def strength_fields(feature: Evidence) -> dict[str, Any]:
    found = feature.association and feature.association.strength
    values = (found.value, found.low, found.high) if found else (None, None, None)
    return dict(zip(("strength", "strength_low", "strength_high"), values, strict=True))


def _p_values(selection: Selection, feature: Evidence) -> dict[str, Any]:
    technique = selection.rule.lead
    verdict = selection.judgement(technique, feature.name)
    if not verdict or verdict.log10_p is None or verdict.log10_p_adjusted is None:
        return {}
    best = feature.association and feature.association.found_by
    return {
        "p_value": p_from(verdict.log10_p),
        "p_adjusted": p_from(verdict.log10_p_adjusted),
        "log10_p": verdict.log10_p,
        "log10_p_adjusted": verdict.log10_p_adjusted,
        "found_by": best.test if best and technique == "association" else technique,
    }


def _decision(selection: Selection, feature: Evidence) -> dict[str, Any]:
    outcome, declared = (
        selection.outcomes[feature.name],
        selection.context.dataset.features[feature.name],
    )
    explanation = explain(selection, feature)
    if not declared.decision:
        return {"decision": outcome.decision, "reason": outcome.reason, "explanation": explanation}
    override = records.Override(
        reason=declared.reason or "",
        automatic_decision=outcome.decision,
        automatic_reason=outcome.reason,
        automatic_explanation=explanation,
    )
    verb = "Kept" if declared.decision == "keep" else "Dropped"
    return {
        "decision": declared.decision,
        "reason": "override",
        "explanation": f"{verb} by an override: {override.reason.strip().rstrip('.')}.",
        "override": override,
    }


def features(
    selection: Selection, signs: Iterable[Sign], more: Mapping[str, dict[str, Any]]
) -> list[records.Feature]:
    spec, raised = selection.context.spec, alerts(selection, signs)
    reviews = {code: selection.reviews[code] for code in spec.techniques}

    def record(rank: int, feature: Evidence) -> records.Feature:
        name, main = feature.name, feature.association and feature.association.tests[0]
        own: dict[str, Any] = {"chart": feature.chart}
        for technique in selection.techniques.values():
            own |= technique.feature_fields(selection, feature)
        return records.Feature(
            name=name,
            type=feature.type,
            type_reason=feature.type_reason,
            description=selection.context.dataset.features[name].description,
            rank=rank,
            flags=[alert.flag for alert in raised.get(name, []) if not alert.settled],
            alerts=raised.get(name, []),
            strength_label=size_label(selection, feature) if main else None,
            risk_ratio=feature.risk_ratio if main and selection.associated(feature) else None,
            effective_rows=main.n / main.design_effect if main and main.design_effect else None,
            profile=feature.profile,
            tests=measured_tests(spec, feature)
            + [r.tests[name] for r in reviews.values() if name in r.tests],
            verdicts={
                t: r.judgements[name].record() for t, r in reviews.items() if name in r.judgements
            },
            **own | more[name] | _decision(selection, feature) | _p_values(selection, feature),
            **strength_fields(feature),
        )

    return [record(rank, feature) for rank, feature in enumerate(selection.ranked, 1)]


def weighted_figures(column: Column) -> dict[str, Any]:
    found = dict[str, Any]()
    if not column.extras:
        return found
    weight = column.weights
    if column.weight is not None:
        found["effective_rows"] = kish(weight).item()
    y = column.values if column.positive is None else column.values == column.positive
    if column.family == "numeric":
        found["mean"] = mean = float(np.average(y, weights=weight))
        found["sd"] = float(np.average(np.square(y - mean), weights=weight)) ** 0.5
    elif column.type in ("numeric", "binary"):
        over = column.extras.get("exposure", column.extras.get("duration", 1.0))
        found["rate"] = float(weight @ y / max(np.sum(weight * over), 1e-300))
    return found


def target(context: Context) -> records.Target:
    column, margin = context.dataset.target, context.shared.target.margin
    if margin.quantity:
        side = margin.as_values
        about: dict[str, Any] = {"mean": side.mean, "sd": side.sd * (side.n / (side.n - 1)) ** 0.5}
    else:
        about = {"classes": {margin.label(i): int(n) for i, n in enumerate(margin.counts)}}
    about["type"] = context.spec.target.type if column.has_rate else column.type
    about |= weighted_figures(column) | context.dataset.roles.extras
    return records.Target(
        name=column.name,
        type_reason=column.reason,
        positive=None if column.positive is None else column.levels[column.positive],
        **about,
    )


def dependence(
    context: Context, detected: list[records.Detected], changed: list[str]
) -> records.DependenceSummary | None:
    structure = context.shared.settings.dependence
    if not structure:
        return None
    return records.DependenceSummary(
        group=context.dataset.roles.group,
        time=context.dataset.roles.time,
        groups=None if structure.group is None else int(structure.group.max()) + 1,
        periods=None if structure.period is None else int(structure.period.max()) + 1,
        effective_rows=context.rows / context.shared.mean_effect,
        repeats=context.dataset.repeats,
        detected=detected,
        changed=changed,
    )


def methods(selection: Selection, found: Iterable[records.Feature]) -> list[records.MethodNote]:
    """The description of each test that this run used."""
    names, spec = {test.name for feature in found for test in feature.tests}, selection.context.spec
    tests = [
        entry
        for code, entry in (MAIN_TESTS | SCORE_TESTS | COMPANIONS).items()
        if any(entry.name in name for name in names)
        or (code in COMPANIONS and code in spec.tests.listed)
    ]
    techniques = sorted(
        map(selection.techniques.__getitem__, spec.techniques), key=lambda t: not t.gives_verdicts
    )
    return [
        records.MethodNote(description=e.description, **e.stated())
        for e in [*tests, *(technique.about for technique in techniques)]
        if e.description
    ]


def data(context: Context, summary: records.Data, found: Sequence[Evidence]) -> records.Data:
    """The table's own reading notes, then each column's."""
    notes = [*summary.notes, *context.dataset.target.notes, *(n for f in found for n in f.notes)]
    update = {"notes": list(dict.fromkeys(notes)), "not_considered": context.dataset.not_considered}
    filtered = summary.rows_filtered + summary.rows_used - context.rows
    return summary.model_copy(
        update=update | {"rows_used": context.rows, "rows_filtered": filtered}
    )


def presentation(context: Context) -> records.Presentation:
    title = context.spec.title or f"Feature selection for {context.dataset.target.name}"
    given = context.spec.report.model_dump(include={*records.Presentation.model_fields})
    return records.Presentation(title=title, **given)
