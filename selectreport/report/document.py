"""Gathers what the HTML and PDF templates show, and decides what a long report leaves out."""

from typing import Any

from selectreport.report import comparisons, listings
from selectreport.report.feature_section import section
from selectreport.report.lookup import detailed, has_evidence, shortened, spec_yaml
from selectreport.report.page_one import page_one
from selectreport.report.summary import overview
from selectreport.report.techniques import PARTS
from selectreport.report.validation import proxy_table, validation_part
from selectreport.results import Feature, ResultsFile, TestResult, technique_label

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
    shown = detailed(results)
    listed = {line.feature.name for line in brief["lines"]}
    most = limits["table"]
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
        "sections": [section(feature, results, complete=not pdf) for feature in shown],
        "detailed": {feature.rank for feature in shown},
        "tested": len(tested),
        "untested": listings.untested_table(untested, most),
        "examples": _examples(results),
        "matrix": listings.verdict_matrix(results, most),
        "by_p_value": [
            code
            for code in results.policy.techniques
            if not hasattr(PARTS.get(code), "figure")
            if any(
                code in f.verdicts and f.verdicts[code].log10_p is not None
                for f in results.features
            )
        ],
        "parts": [
            (code, getattr(PARTS[code], "TITLE", technique_label(code)), found)
            for code in (*results.policy.techniques, "probes")
            if code in PARTS and (found := PARTS[code].part(results, limits))
        ],
        "validation": validation_part(results, limits),
        "protected": [f.name for f in results.features if _is_protected(f)],
        "proxies": proxy_table(results, most),
        "effective": comparisons.effective_rows_plot(results),
        "spec_lines": spec_yaml(results).splitlines(),
    }


def _is_protected(feature: Feature) -> bool:
    return (
        feature.override.automatic_reason if feature.override else feature.reason
    ) == "protected"


def _examples(results: ResultsFile) -> dict[str, tuple[Feature, TestResult]]:
    """For each technique, the highest ranked feature on which it concluded; no leak if possible."""
    examples: dict[str, tuple[Feature, TestResult]] = {}
    for feature in sorted(results.features, key=lambda feature: "leakage" in feature.flags):
        for test in feature.tests:
            if test.conclusion:
                examples.setdefault(test.test, (feature, test))
    return examples
