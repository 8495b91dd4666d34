"""The tables of the validation sample, and of proxies for protected attributes."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.lookup import most_important, shortened
from selectreport.report.table import HALF, Row, TextTable
from selectreport.results import Feature, FeatureValidation, ResultsFile, technique_label

SAMPLES = ("dev.", "val.")


def _feature_row(feature: Feature, found: FeatureValidation) -> Row:
    both = found.development, found.validation
    cells = [figures.fixed(both[0].effect.value if both[0].effect else None)]
    later = both[1].effect
    span = f" ({figures.span(later.low, later.high)})" if later else ""
    cells += [figures.fixed(later.value if later else None) + span]
    cells += [figures.fixed(sample.information_value, 3) for sample in both]
    cells += [figures.fixed(sample.gini) for sample in both]
    finding = f"▲ {', '.join(found.faults).capitalize()}" if found.faults else "No flag"
    return Row(feature.name, [*cells, figures.fixed(found.psi, 3), finding], link=feature.rank)


def _bin_table(results: ResultsFile, feature: Feature, found: FeatureValidation) -> TextTable:
    assert results.validation
    totals, is_rate = (
        (results.data.rows_used, results.validation.rows),
        results.target.type == "binary",
    )
    style = figures.rate if is_rate else figures.number
    rows = [
        Row(
            bin.label,
            [
                *(figures.rate(n and n / total) for n, total in zip(bin.rows, totals, strict=True)),
                *map(style, bin.means),
            ],
        )
        for bin in found.bins
    ]
    heads = [
        f"{what} {s}"
        for what in ("Rows", "Rate" if is_rate or results.target.rate else "Mean")
        for s in SAMPLES
    ]
    table = TextTable("samples", [feature.name, *heads], rows, label_width=26, room=HALF)
    return table.without_empty_columns()


def validation_part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    if not results.validation:
        return None
    tried = [feature for feature in results.features if feature.validation]
    shown = [(f, f.validation) for f in most_important(tried, limits["decisions"]) if f.validation]
    heads = ["Feature", "Effect dev.", "Effect val. (95% CI)"]
    heads += [*(f"{what} {s}" for what in ("IV", "Gini") for s in SAMPLES), "PSI", "Finding"]
    rows = [_feature_row(*entry) for entry in shown]
    cut = shortened(len(shown), len(tried), "kept feature")
    table = TextTable("validation", heads, rows, cut, words=["Finding"], label_width=26)
    models = [
        Row(
            f"{technique_label(model.technique)}: {model.features}",
            [
                figures.whole(model.size),
                model.metric,
                figures.estimate(model.cross_validated),
                figures.estimate(model.score),
            ],
        )
        for model in results.validation.models
    ]
    heads = ["Model", "Features", "Metric", "Cross-validated (95% CI)", "Validation (95% CI)"]
    flagged = [entry for entry in shown if entry[1].faults][: limits["small_plots"]]
    return {
        "features": table.without_empty_columns(),
        "models": TextTable("models", heads, models, words=["Metric"]),
        "bins": [_bin_table(results, *entry) for entry in flagged],
    }


def proxy_table(results: ResultsFile, most: int) -> TextTable:
    pairs = [(feature, proxy) for feature in results.features for proxy in feature.proxies]
    pairs.sort(key=lambda pair: (not pair[1].reveals, -pair[1].strength))
    rows = [
        Row(
            feature.name,
            [
                proxy.attribute,
                figures.fixed(proxy.strength),
                "▲ Proxy" if proxy.reveals else "No flag",
            ],
            link=feature.rank,
        )
        for feature, proxy in pairs[:most]
    ]
    heads = ["Kept feature", "Protected attribute", "Strength", "Finding"]
    caption = shortened(len(rows), len(pairs), "pair", "the strongest")
    return TextTable("proxies", heads, rows, caption, words=[heads[1], heads[3]], fills=False)
