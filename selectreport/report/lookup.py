"""Names in print for the results' codes, and ways to find things in the results."""

from collections.abc import Sequence

import yaml

from selectreport.results import REASONS, Feature, ResultsFile, TestResult
from selectreport.wording import count, p_phrase, p_text

MOST_IMPORTANT = "the top ranks, then flagged, overridden and kept ones first"


def reason(code: str) -> str:
    return REASONS.get(code, code.replace("_", " ").capitalize())


def find_test(feature: Feature, code: str | None) -> TestResult | None:
    return next((test for test in feature.tests if test.test == code), None)


def association_tests(feature: Feature) -> list[TestResult]:
    return [test for test in feature.tests if test.weight is not None]


def lead_test(feature: Feature) -> TestResult | None:
    """The technique that gave the feature's p-value, else its main association test."""
    if feature.found_by in feature.verdicts:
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


def is_curved(feature: Feature) -> bool:
    """Whether its evidence is a shape that a regression's straight line cannot follow."""
    curves = ("shape", "curvature", "band", "spread", "levels", "cycle", "interaction")
    return feature.found_by in curves and (feature.type != "ordinal" or feature.found_by != "shape")


def fitted_twin(feature: Feature, results: ResultsFile) -> str | None:
    """A near-duplicate that fails the regression beside it, so each may hide the other there."""
    if not (results.redundancy and results.regression):
        return None
    pairs = [(t.feature, t.of) for t in results.redundancy.twins]
    twins = [b if a == feature.name else a for a, b in pairs if feature.name in (a, b)]
    verdicts = ((f.name, f.verdicts.get("regression")) for f in results.features if f.name in twins)
    fitted = results.regression.fitted
    return next((n for n, said in verdicts if n in fitted and said and said.passed is False), None)


def only_alone(feature: Feature, alpha: float) -> str:
    """Both raw p-values of a feature that is significant alone but not given the others."""
    alone, given = feature.verdicts.get("association"), feature.verdicts.get("regression")
    if not (alone and given and alone.passed) or given.passed:
        return ""
    if alone.log10_p is None or given.log10_p is None:
        return ""
    found = find_test(feature, feature.found_by)
    how = f"together with {found.partner}" if found and found.partner else "alone"
    first = p_phrase(alone.log10_p, alpha).replace(" ", "\xa0")
    text = f"{first} {how}, {p_text(given.log10_p)} given the rest"
    if 10**given.log10_p <= alpha and given.log10_p_adjusted is not None:
        text += f", adjusted to {p_text(given.log10_p_adjusted)}"
    return text


def most_important(features: Sequence[Feature], most: int) -> list[Feature]:
    """Those that a reviewer needs most, in rank order.

    A quarter of the places go to the top ranks, so that many flags cannot crowd them out. A wide
    table has near-duplicates by the hundred, so that flag alone counts for least.
    """
    top = most // 4

    def need(f: Feature) -> tuple[bool, ...]:
        return f.flags in ([], ["redundant"]), not f.override, f.decision != "keep", not f.flags

    rest = sorted(features[top:], key=need)
    return sorted([*features[:top], *rest[: most - top]], key=lambda feature: feature.rank)


def shortened(shown: int, total: int, noun: str, which: str = MOST_IMPORTANT) -> str:
    """What a report says of a list that it cut, or nothing."""
    text = f"Shortened to {shown:,} of {count(total, noun)} ({which}). "
    return text + "A build with --format json lists them all." if shown < total else ""


def spec_yaml(results: ResultsFile) -> str:
    return yaml.safe_dump(
        results.spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=96
    )


def spec_lines(results: ResultsFile) -> list[str]:
    """The same YAML in fewer lines, for print."""
    lines: list[str] = []
    for key, value in results.spec.items():
        inline = key != "features" and isinstance(value, dict | list)
        style = None if key == "features" and value else inline
        text = yaml.safe_dump(
            {key: value}, sort_keys=False, allow_unicode=True, default_flow_style=style, width=104
        )
        lines += (text.strip()[1:-1] if inline else text).splitlines()
    return lines


def has_evidence(feature: Feature) -> bool:
    return bool(feature.chart or any(test.log10_p is not None for test in feature.tests))
