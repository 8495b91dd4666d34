"""Which features are candidates, and in what order."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scipy.special import ndtri_exp

from selectreport.evidence import Evidence
from selectreport.planner import Screen
from selectreport.results import Decision, TestResult


def without_duplicates(
    features: Sequence[Evidence], overrides: Mapping[str, Decision]
) -> list[Evidence]:
    """Of equal columns one stays: the one that the spec keeps, else the shortest name."""
    preference = {"keep": 0, None: 1, "drop": 2}
    originals: dict[bytes, str] = {}
    for feature in sorted(
        features, key=lambda f: (preference[overrides.get(f.name)], len(f.name), f.name)
    ):
        if feature.planned:
            originals.setdefault(feature.digest, feature.name)

    def screened(feature: Evidence) -> Evidence:
        original = originals.get(feature.digest, feature.name)
        if original == feature.name:
            return feature
        screen = Screen("duplicate", f"It equals {original} on every row, so only that is tested.")
        variance = {code: test for code, test in feature.others.items() if code == "variance"}
        return replace(
            feature,
            screen=screen,
            planned=[],
            association=None,
            own=None,
            chart=None,
            others=variance,
        )

    return [screened(feature) for feature in features]


def magnitude(test: TestResult | None) -> float:
    """A statistic's size. U and an odds ratio do not grow with the evidence, so z stands in."""
    if test is None or test.log10_p is None:
        return 0.0
    if test.statistic is None:
        return math.inf if test.symbol in ("t", "F") else _z(test.log10_p)
    return _z(test.log10_p) if test.symbol in ("U", "OR") else abs(test.statistic)


def _z(log10_p: float) -> float:
    return float(-ndtri_exp(log10_p * math.log(10) - math.log(2)))


def ranked(
    features: Sequence[Evidence],
    rank_by: str,
    log10_p: Mapping[str, float],
    tests: Mapping[str, TestResult],
) -> list[Evidence]:
    """Best first; ties break by p-value, then name. Screened features come last."""

    def key(feature: Evidence) -> tuple[bool, float, float, str]:
        p = log10_p.get(feature.name, 0.0)
        match rank_by:
            case "p_value":
                score = -p
            case "statistic":
                score = magnitude(tests.get(feature.name))
            case "mutual_information":
                score = feature.information
            case _:
                score = feature.strength
        # Rounding keeps the order when the last bits change with the order of the rows.
        return not feature.association, -float(f"{score:.10g}"), round(p, 8), feature.name

    return sorted(features, key=key)
