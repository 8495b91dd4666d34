"""Gathers what the HTML and PDF templates show, and decides what a long report leaves out."""

import math
from typing import Any

from selectreport.report import across, together
from selectreport.report.feature_section import has_evidence, section
from selectreport.report.lookup import find_test, measured, shortlist, spec_yaml
from selectreport.report.summary import overview
from selectreport.results import Feature, ResultsFile, TestResult

LIMITS = {
    "decisions": (250, 3000),
    "flags": (100, 1000),
    "table": (50, 200),
    "variances": (6, 30),
    "terms": (60, 300),
    "small_plots": (4, 12),
    "spec_lines": (90, 5000),
}
"""The most entries of each kind of list, in the PDF and in the HTML."""
PAGE_ONE_ITEMS = 5
"""Of flags, and of overrides; the rest follow the decision table."""
PAGE_ONE_LINES = {"A4": 44, "Letter": 40}
"""Lines that page one has for its lists and the ranking together."""


def document(results: ResultsFile, *, pdf: bool) -> dict[str, Any]:
    """The variables of `report.html`."""
    limits = {name: printed if pdf else shown for name, (printed, shown) in LIMITS.items()}
    brief = overview(results, limits["decisions"])
    tested = [feature for feature in results.features if has_evidence(feature)]
    details = results.report.details
    detailed = shortlist(tested, len(tested) if details == "all" else details)
    check = results.model_check
    joint, joint_total = together.joint_lines(results, limits["table"])
    variances = [f for f in results.features if find_test(f, "variance")]
    variances.sort(key=_variance_order)
    listed = {line.feature.name for line in brief["lines"]}
    return brief | {
        "kept_unlisted": [name for name in results.selected if name not in listed],
        "values_total": len(measured(results, "information_value")),
        "pdf": pdf,
        "limits": limits,
        "page_one_items": PAGE_ONE_ITEMS,
        "ranking": across.strength_plot(results, _ranking_rows(results, brief)),
        "sections": [section(feature, results) for feature in detailed],
        "detailed": {feature.rank for feature in detailed},
        "tested": len(tested),
        "untested": [feature for feature in results.features if not has_evidence(feature)],
        "examples": _examples(results),
        "matrix": shortlist([f for f in results.features if f.verdicts], limits["table"]),
        "variances": [(f, find_test(f, "variance")) for f in variances],
        "information": across.information_plot(results),
        "joint": joint,
        "joint_total": joint_total,
        "coefficients": together.coefficient_plots(results, limits["terms"]),
        "heat": together.heat_map(results.redundancy) if results.redundancy else None,
        "scores": together.score_plot(check) if check else None,
        "reliance": together.reliance_plot(results, check) if check else None,
        "values": across.value_plot(results),
        "evidence": across.evidence_plots(results, detailed),
        "frequencies": across.frequency_plot(results),
        "periods": across.period_plots(results),
        "effective": across.effective_rows_plot(results),
        "spec_lines": spec_yaml(results).splitlines(),
    }


def _variance_order(feature: Feature) -> tuple[bool, float]:
    """Failures first, then those nearest to constant."""
    verdict = feature.verdicts.get("variance")
    return not (verdict and verdict.passed is False), -(feature.profile.top_share or 0)


def _examples(results: ResultsFile) -> dict[str, tuple[Feature, TestResult]]:
    """For each technique, the highest ranked feature on which it reached a conclusion."""
    examples: dict[str, tuple[Feature, TestResult]] = {}
    for feature in results.features:
        for test in feature.tests:
            if test.conclusion:
                examples.setdefault(test.test, (feature, test))
    return examples


def _ranking_rows(results: ResultsFile, brief: dict[str, Any]) -> int:
    """As many as page one still has room for, judged from the length of its other text."""
    texts = [results.report.purpose or "", brief["setting"], *results.notices]
    texts += [item.text + item.feature.name for item in brief["concerns"][:PAGE_ONE_ITEMS]]
    texts += [f.override.reason + 60 * " " for f in brief["overridden"][:PAGE_ONE_ITEMS]]
    used = sum(math.ceil(len(text) / 95) + 0.3 for text in texts)
    used += sum(0.5 + math.ceil(len(item.listed) / 70) for item in brief["outcomes"])
    used += 2 * (len(results.report.title) // 42) + 2 * bool(results.changes)
    return int(min(max(PAGE_ONE_LINES[results.report.paper] - 8 - used, 8), 25))
