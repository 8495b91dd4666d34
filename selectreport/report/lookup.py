"""Names in print for the results' codes, and ways to find things in the results."""

from collections.abc import Sequence

import yaml

from selectreport.results import Feature, ResultsFile, TestResult

FLAGS = {
    "leakage": "Possible leakage",
    "redundant": "Redundant",
    "disputed": "Disputed",
    "useful_jointly": "Useful jointly",
    "unstable": "Unstable",
    "dependent_rows": "Dependent rows",
}
TECHNIQUES = {
    "variance": "Variance",
    "association": "Association",
    "mutual_information": "Mutual information",
    "regression": "Regression",
    "redundancy": "Redundancy",
    "information_value": "Information value",
    "stability": "Stability",
    "model_check": "Model check",
}


def find_test(feature: Feature, code: str | None) -> TestResult | None:
    return next((test for test in feature.tests if test.test == code), None)


def association_tests(feature: Feature) -> list[TestResult]:
    return [test for test in feature.tests if test.test not in TECHNIQUES]


def lead_test(feature: Feature) -> TestResult | None:
    """The technique that gave the feature's p-value, else its main association test."""
    if feature.found_by in TECHNIQUES:
        return find_test(feature, feature.found_by)
    return next(iter(association_tests(feature)), None)


def measured(results: ResultsFile, code: str) -> list[tuple[Feature, TestResult, float]]:
    """The features that a technique gave a statistic, largest first."""
    found = [
        (feature, test, test.statistic)
        for feature in results.features
        if (test := find_test(feature, code)) and test.statistic is not None
    ]
    return sorted(found, key=lambda entry: -entry[2])


def shortlist(features: Sequence[Feature], most: int) -> list[Feature]:
    """Those that a reviewer needs most, in rank order: flagged, overridden, kept, then the rest."""
    by_need = sorted(features, key=lambda f: (not f.flags, not f.override, f.decision != "keep"))
    return sorted(by_need[:most], key=lambda feature: feature.rank)


def spec_yaml(results: ResultsFile) -> str:
    return yaml.safe_dump(
        results.spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=96
    )
