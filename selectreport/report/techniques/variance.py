"""The variance check's table."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.lookup import find_test, shortened
from selectreport.report.table import MARKS, Row, TextTable
from selectreport.results import ResultsFile

TITLE = "Variance check"


def variance_table(results: ResultsFile, most: int) -> TextTable:
    """Failures first, then the features that are nearest to constant."""
    checked = [(f, said) for f in results.features if (said := f.verdicts.get("variance"))]
    checked.sort(key=lambda entry: (bool(entry[1].passed), -(entry[0].profile.top_share or 0)))
    rows = []
    for feature, said in checked[:most]:
        profile = feature.profile
        cells = [f"{profile.distinct:,}", figures.rate(profile.top_share)]
        cells += [figures.significant(profile.variance), f"{MARKS[said.passed]}\xa0{said.text}"]
        rows.append(Row(feature.name, cells, link=feature.rank))
    heads = ["Feature", "Distinct values", "Share of the commonest", "Variance", "Conclusion"]
    failed = sum(not said.passed for _, said in checked)
    caption = f"{failed:,} of {len(checked):,} did not pass. " if failed else "All passed. "
    caption += shortened(most, len(checked), "feature", "failures, then the nearest to constant")
    return TextTable("variances", heads, rows, caption, words=["Conclusion"], fills=False)


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    # The rule is the same for every feature, so the first one's name is taken out of it.
    tests = ((f.name, test.rule) for f in results.features if (test := find_test(f, "variance")))
    rules = (str(rule).replace(f"Drop {name} ", "Drop a feature ", 1) for name, rule in tests)
    verdicts = [f.verdicts["variance"] for f in results.features if "variance" in f.verdicts]
    return {
        "table": variance_table(results, limits["variances"]),
        "rule": next(rules, ""),
        "all_passed": bool(verdicts) and all(said.passed for said in verdicts),
    }
