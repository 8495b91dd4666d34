"""Gathers what the HTML and PDF templates show, and decides what a long report leaves out."""

from functools import partial
from typing import Any

from selectreport.report import comparisons, listings
from selectreport.report.coverage import detailed, matters
from selectreport.report.entries import entry
from selectreport.report.feature_section import section
from selectreport.report.links import flag_anchor
from selectreport.report.lookup import has_evidence, shortened, spec_lines, spec_yaml
from selectreport.report.page_one import page_one
from selectreport.report.summary import overview
from selectreport.report.techniques import PARTS
from selectreport.report.validation import proxy_table, validation_part
from selectreport.results import Feature, ResultsFile, technique_label

LIMITS = {
    "decisions": (250, 3000),
    "flags": (100, 1000),
    "table": (50, 200),
    "filled": (8, 200),
    "alike": (0, 30),
    "variances": (5, 30),
    "twins": (15, 200),
    "terms": (60, 300),
    "terms_of_one": (12, 300),
    "small_plots": (4, 12),
    "spec_lines": (90, 5000),
}
"""The most entries of each kind of list, in the PDF and in the HTML.

A list of features is `filled` to so many with plainly dropped ones, and the heat map is filled to
`alike` with features that resemble no other. A regression that only informs shows no coefficients
for a feature that has more than `terms_of_one`."""


def document(results: ResultsFile, *, pdf: bool) -> dict[str, Any]:
    """The variables of `report.html`."""
    details = results.report.details
    short = pdf and details != "all"
    limits = {name: printed if short else shown for name, (printed, shown) in LIMITS.items()}
    brief = overview(results, limits["decisions"])
    tested = [feature for feature in results.features if has_evidence(feature)]
    untested = [feature for feature in results.features if not has_evidence(feature)]
    shown = detailed(results)
    listed = {line.feature.name for line in brief["lines"]}
    sectioned = {feature.rank for feature in shown}
    rest = [f for f in tested if f.rank not in sectioned and f.name in listed]
    entries = {feature.rank: entry(feature, results) for feature in rest}
    # On screen, the sections that `details` has left over fold out from the first entries.
    spare = 0 if pdf or details == "all" else details - len(shown)
    folded = {f.rank: section(f, results, complete=True) for f in rest[:spare]}
    parts = [
        (code, getattr(PARTS[code], "TITLE", technique_label(code)), found)
        for code in (*results.policy.techniques, "probes")
        if code in PARTS and (found := PARTS[code].part(results, limits))
    ]
    linked = sectioned | set(folded)
    return brief | {
        "pdf": pdf,
        "short": short,
        "limits": limits,
        "shortened": shortened,
        "front": page_one(results, brief),
        "change_tables": [(g.title, listings.change_table(g)) for g in brief["changes"] or []],
        "decision_widths": listings.decision_widths(results, brief["lines"]) if pdf else None,
        "kept_unlisted": [name for name in results.selected if name not in listed],
        "flags": listings.flag_table(brief["concerns"], limits["flags"]),
        "overrides": listings.override_table(brief["overridden"], limits["decisions"]),
        "sections": [section(feature, results, complete=not short) for feature in shown],
        "unsectioned": sum(matters(f) and f.rank not in sectioned for f in tested),
        "entries": entries,
        "briefs": [(e, folded.get(rank)) for rank, e in entries.items() if pdf or rank in folded],
        "detailed": linked,
        "flag_anchor": partial(flag_anchor, _anchors(results, parts, linked)),
        "tested": len(tested),
        "untested": untested,
        "matrix": listings.verdict_matrix(results, limits),
        "by_p_value": [
            code
            for code in results.policy.techniques
            if not hasattr(PARTS.get(code), "figure")
            if any(
                code in f.verdicts and f.verdicts[code].log10_p is not None
                for f in results.features
            )
        ],
        "parts": parts,
        "validation": validation_part(results, limits),
        "protected": [f.name for f in results.features if _is_protected(f)],
        "proxies": proxy_table(results, limits["table"]),
        "effective": comparisons.effective_rows_plot(results),
        "spec_lines": spec_lines(results) if short else spec_yaml(results).splitlines(),
    }


def _is_protected(feature: Feature) -> bool:
    return (
        feature.override.automatic_reason if feature.override else feature.reason
    ) == "protected"


def _anchors(
    results: ResultsFile, parts: list[tuple[str, str, dict[str, Any]]], ranks: set[int]
) -> set[str]:
    """The places in this report that a flag can link to."""
    anchors = {f"feature-{rank}" for rank in ranks}
    for code, _, part in parts:
        anchors |= {code.replace("_", "-"), *part.get("anchors", ())}
    anchors |= {name for name in ("dependence", "validation") if getattr(results, name)}
    return anchors | ({"protected"} if any(map(_is_protected, results.features)) else set())
