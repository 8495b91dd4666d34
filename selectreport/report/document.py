"""Gathers what the HTML and PDF templates show, and decides what a long report leaves out."""

from typing import Any

from selectreport.report import across, listings, together
from selectreport.report.feature_section import has_evidence, section
from selectreport.report.lookup import find_test, measured, shortened, shortlist, spec_yaml
from selectreport.report.page_one import page_one
from selectreport.report.summary import overview
from selectreport.results import Feature, ResultsFile, TestResult

LIMITS = {
    "decisions": (250, 3000),
    "flags": (100, 1000),
    "table": (50, 200),
    "variances": (5, 30),
    "twins": (15, 200),
    "terms": (60, 300),
    "small_plots": (4, 12),
    "spec_lines": (90, 5000),
}
"""The most entries of each kind of list, in the PDF and in the HTML."""


def document(results: ResultsFile, *, pdf: bool) -> dict[str, Any]:
    """The variables of `report.html`."""
    limits = {name: printed if pdf else shown for name, (printed, shown) in LIMITS.items()}
    brief = overview(results, limits["decisions"])
    tested = [feature for feature in results.features if has_evidence(feature)]
    untested = [feature for feature in results.features if not has_evidence(feature)]
    details = results.report.details
    detailed = shortlist(tested, len(tested) if details == "all" else details)
    listed = {line.feature.name for line in brief["lines"]}
    check, most = results.model_check, limits["table"]
    return brief | {
        "pdf": pdf,
        "limits": limits,
        "shortened": shortened,
        "front": page_one(results, brief),
        "change_tables": [(g.title, listings.change_table(g)) for g in brief["changes"] or []],
        "decision_widths": listings.decision_widths(results, brief["lines"]) if pdf else None,
        "kept_unlisted": [name for name in results.selected if name not in listed],
        "flags": listings.flag_table(brief["concerns"], limits["flags"]),
        "overrides": listings.override_table(brief["overridden"], limits["decisions"]),
        "sections": [section(feature, results, complete=not pdf) for feature in detailed],
        "detailed": {feature.rank for feature in detailed},
        "tested": len(tested),
        "untested": listings.untested_table(untested, most),
        "examples": _examples(results),
        "matrix": listings.verdict_matrix(results, most),
        "variances": listings.variance_table(results, limits["variances"]),
        "variance_rule": _variance_rule(results),
        "information": across.information_plot(results),
        "joint": together.joint_table(results, most),
        "steps": together.step_table(results, limits["flags"]),
        "coefficients": together.coefficient_plots(results, limits["terms"]),
        "twins": together.twin_table(results, limits["twins"]),
        "heat": together.heat_map(results.redundancy) if results.redundancy else None,
        "scores": together.score_plot(check) if check else None,
        "reliance": together.reliance_plot(results, check) if check else None,
        "values": across.value_plot(results),
        "values_total": len(measured(results, "information_value")),
        "evidence": across.evidence_plots(results, detailed)[: limits["small_plots"]],
        "frequencies": across.frequency_plot(results),
        "periods": across.period_plots(results, limits["small_plots"]),
        "effective": across.effective_rows_plot(results),
        "probes": listings.probe_table(results, most),
        "spec_lines": spec_yaml(results).splitlines(),
    }


def _variance_rule(results: ResultsFile) -> str:
    """The rule is the same for every feature, so the first one's name is taken out of it."""
    for feature in results.features:
        if (test := find_test(feature, "variance")) and test.rule:
            return test.rule.replace(f"Drop {feature.name} ", "Drop a feature ", 1)
    return ""


def _examples(results: ResultsFile) -> dict[str, tuple[Feature, TestResult]]:
    """For each technique, the highest ranked feature on which it concluded; no leak if possible."""
    examples: dict[str, tuple[Feature, TestResult]] = {}
    for feature in sorted(results.features, key=lambda feature: "leakage" in feature.flags):
        for test in feature.tests:
            if test.conclusion:
                examples.setdefault(test.test, (feature, test))
    return examples
