"""Writes the evidence and the decisions down as the records of the results file."""

from collections.abc import Iterable, Sequence
from typing import Any

from selectreport import results as records
from selectreport.decision.explain import explain
from selectreport.decision.flags import alerts
from selectreport.decision.rules import Selection, lead
from selectreport.decision.verdicts import of_model
from selectreport.evidence import Evidence
from selectreport.methods.intervals import strength_label
from selectreport.methods.registry import MAIN_TESTS, TECHNIQUES
from selectreport.methods.tails import p_from
from selectreport.spec import Spec
from selectreport.study import Study


def _tests(spec: Spec, feature: Evidence) -> list[records.TestResult]:
    association = feature.association.tests if feature.association and spec.tests.associates else []
    others = sorted(feature.others.values(), key=lambda test: test.test == "variance")
    return [*association, *others]


def _strength(feature: Evidence) -> dict[str, Any]:
    found = feature.association and feature.association.strength
    values = (found.value, found.low, found.high) if found else (None, None, None)
    return dict(zip(("strength", "strength_low", "strength_high"), values, strict=True))


def _p_values(selection: Selection, feature: Evidence) -> dict[str, Any]:
    technique = lead(selection.spec)
    verdict = selection.verdict(technique, feature.name)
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


def _decision(study: Study, selection: Selection, feature: Evidence) -> dict[str, Any]:
    outcome, declared = selection.outcomes[feature.name], study.dataset.features[feature.name]
    explanation = explain(selection, feature, study.dataset.target.name)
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
    study: Study, selection: Selection, check: records.ModelCheck | None
) -> list[records.Feature]:
    spec = study.spec
    raised = alerts(selection, check, study.dataset.target.name)
    verdicts = selection.verdicts | {"model_check": of_model(check) if check else {}}
    frequency = selection.frequency
    joint = selection.fitted.tests if selection.fitted else {}

    def record(rank: int, feature: Evidence) -> records.Feature:
        name, main = feature.name, feature.association and feature.association.tests[0]
        stability = None
        if name in frequency:
            stability = records.Stability(frequency=frequency[name], periods=feature.periods)
        return records.Feature(
            name=name,
            type=feature.type,
            type_reason=feature.type_reason,
            description=study.dataset.features[name].description,
            rank=rank,
            flags=[alert.flag for alert in raised.get(name, []) if not alert.settled],
            alerts=raised.get(name, []),
            strength_label=strength_label(feature.strength) if main else None,
            effective_rows=main.n / main.design_effect if main and main.design_effect else None,
            profile=feature.profile,
            chart=feature.chart,
            tests=_tests(spec, feature) + ([joint[name]] if name in joint else []),
            verdicts={t: v for t in spec.techniques if (v := verdicts.get(t, {}).get(name))},
            stability=stability,
            **_decision(study, selection, feature),
            **_p_values(selection, feature),
            **_strength(feature),
        )

    return [record(rank, feature) for rank, feature in enumerate(selection.ranked, 1)]


def probe(spec: Spec, found: Evidence) -> records.Probe:
    association, information = found.association, found.others.get("mutual_information")
    log10_p = association.log10_p if association else None
    return records.Probe(
        name=found.name,
        type=found.type,
        test=association.tests[0].test if association else None,
        p_value=None if log10_p is None else p_from(log10_p),
        mutual_information=information.statistic if information else None,
        tests=_tests(spec, found),
        **_strength(found),
    )


def target(study: Study) -> records.Target:
    column, margin = study.dataset.target, study.bench.target.margin
    if margin.quantity:
        side = margin.as_values
        about: dict[str, Any] = {"mean": side.mean, "sd": side.sd * (side.n / (side.n - 1)) ** 0.5}
    else:
        about = {"classes": {margin.label(i): int(n) for i, n in enumerate(margin.counts)}}
    return records.Target(
        name=column.name,
        type=column.type,
        type_reason=column.reason,
        positive=None if column.positive is None else column.levels[column.positive],
        **about,
    )


def dependence(study: Study) -> records.Dependence | None:
    structure = study.bench.settings.dependence
    if not structure:
        return None
    return records.Dependence(
        group=study.dataset.group_name,
        time=study.dataset.time_name,
        groups=None if structure.group is None else int(structure.group.max()) + 1,
        periods=None if structure.period is None else int(structure.period.max()) + 1,
        effective_rows=study.rows / study.bench.mean_effect,
    )


def methods(spec: Spec, found: Iterable[records.Feature]) -> list[records.MethodNote]:
    """The registry's entry for each test that this run used."""
    names = {test.name for feature in found for test in feature.tests}
    used = {code for code, entry in TECHNIQUES.items() if any(entry.name in n for n in names)}
    used |= {code for code in spec.tests.listed if code not in MAIN_TESTS}
    return [
        records.MethodNote(
            test=code,
            name=entry.name,
            description=entry.description,
            **entry.hypotheses("X", "Y"),
        )
        for code, entry in TECHNIQUES.items()
        if code in used
    ]


def data(study: Study, summary: records.Data, found: Sequence[Evidence]) -> records.Data:
    """The table's own reading notes, then each column's."""
    notes = [*summary.notes, *study.dataset.target.notes, *(n for f in found for n in f.notes)]
    return summary.model_copy(update={"notes": list(dict.fromkeys(notes))})


def presentation(study: Study) -> records.Presentation:
    report = study.spec.report
    return records.Presentation(
        title=study.spec.title or f"Feature selection for {study.dataset.target.name}",
        author=report.author,
        purpose=report.purpose,
        details=report.details,
        paper=report.paper,
    )
