"""Inputs that trip tools of this kind. Expected values are from R, or worked by hand."""

import json
import math

import numpy as np
import pytest
from pytest import approx

from selectreport import DataError
from selectreport.stats.column import Column
from selectreport.stats.corrections import adjust
from selectreport.stats.pair import Coded
from tests.running import analyze, evidence, feature, from_table, pinned

GROUPS = list("aaabbbccc")


def test_a_repeated_decimal_is_constant_and_outside_the_correction():
    results = analyze({"x": [0.1] * 6, "z": [1, 4, 2, 8, 5, 7], "y": [0, 1] * 3})
    assert (feature(results).reason, feature(results).p_value) == ("constant", None)
    assert results.policy.corrected == 1


def test_one_value_with_telling_gaps_is_kept_on_missingness():
    x = [1] * 36 + [None] * 4 + [1] * 5 + [None] * 35
    found = feature(analyze({"x": x, "y": [0] * 40 + [1] * 40}))
    assert (found.decision, found.found_by) == ("keep", "missingness")
    assert "whether it is present" in found.explanation


def test_a_large_offset_costs_no_digits():
    found = pinned("anova", list("aaabbb"), np.arange(1, 7) + 1.7e9, y_type="numeric")
    assert (found.statistic, found.p_value) == (approx(13.5), approx(0.0213116, abs=1e-7))


def test_a_group_without_spread_defeats_only_welch():
    y = [1, 1, 1, 2, 3, 4, 5, 7, 9]
    welch = pinned("welch_anova", GROUPS, y, y_type="numeric")
    assert welch.p_value is None and "undefined" in welch.note
    assert pinned("kruskal", GROUPS, y, y_type="numeric").statistic == approx(7.448276)
    assert pinned("anova", GROUPS, y, y_type="numeric").statistic == approx(16.8)


@pytest.mark.parametrize("by", ["association", "regression"])
def test_a_separating_feature_is_kept_and_flagged(by):
    columns = {"x": range(1, 11), "y": [0] * 5 + [1] * 5}
    results = analyze(columns, features={"x": "numeric"}, decision={"by": [by]})
    assert (feature(results).decision, feature(results).flags) == ("keep", ["leakage"])
    assert evidence(results).p_value == approx(2 / math.comb(10, 5))
    assert evidence(results, test="regression").statistic == approx(20 * math.log(2), abs=1e-4)


def test_p_values_past_underflow_still_rank():
    y = np.repeat([0, 1], 1000)
    columns = {"y": y}
    for name, wrong in (("x", 50), ("z", 10)):
        columns[name] = y ^ (np.arange(2000) % 1000 < wrong)
    features = {"z": {"settles": "leakage", "reason": "Made that way"}}
    results = analyze(columns, features=features, decision={"rank_by": "p_value"})
    assert [found.name for found in results.features] == ["z", "x"]
    assert evidence(results).log10_p == approx(-353.4816, abs=1e-4)
    assert evidence(results, "z").log10_p == approx(-418.8364, abs=1e-4)
    assert feature(results, "z").p_value > 0


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        ("bh", [0.03, 0.03, 0.04]),
        ("by", [0.055, 0.055, 0.22 / 3]),
        ("holm", [0.03, 0.04, 0.04]),
        ("bonferroni", [0.03, 0.06, 0.12]),
        ("none", [0.01, 0.02, 0.04]),
    ],
)
def test_the_corrections_match_p_adjust(correction, expected):
    assert 10 ** adjust(np.log10([0.01, 0.02, 0.04]), correction, 0.05) == approx(expected)


def test_an_untestable_feature_is_not_counted_in_the_correction():
    y = np.array([1, 1, 1, 2, 3, 4, 5, 7, 9.5])
    columns = {"x": GROUPS, "z": y[::-1] ** 2, "w": np.sin(y), "y": y}
    results = analyze(columns, features={"x": {"test": "welch_anova"}}, other_features="infer")
    assert (feature(results).reason, feature(results).p_adjusted) == ("untestable", None)
    assert results.policy.corrected == 2


@pytest.mark.parametrize("labels", [(0, 2, 1), (7, 1, 3), ("a", "b", "c")])
def test_codes_are_not_points_on_a_line(labels):
    x = np.repeat(labels, [10, 10, 20])
    found = pinned("chi_square", x, np.repeat([0, 1], 20), "categorical")
    assert (found.statistic, found.df) == (approx(40), [2])


def test_a_hump_is_found_as_a_category_and_as_a_number():
    x, y = [1, 1, 2, 2, 3, 3], [1, 2, 9, 10, 1, 2]
    assert pinned("anova", x, y, "categorical", "numeric").statistic == approx(256 / 3)
    results = analyze({"x": x * 10, "y": y * 10}, {"name": "y", "type": "numeric"})
    assert (feature(results).decision, feature(results).found_by) == ("keep", "shape")


def test_large_counts_do_not_overflow():
    results = analyze(from_table([[60000, 40000], [40000, 60000]]))
    assert evidence(results).statistic == approx(8000)


def test_a_large_table_with_a_thin_cell_gets_a_sound_p_value():
    columns = from_table([[50000, 50000], [30000, 30100], [20000, 19900], [2, 3]])
    found = evidence(analyze(columns, features={"x": "categorical"}))
    assert found.p_method != "large_sample" and not found.conditions[0].met
    assert found.p_value == approx(0.88, abs=0.08)


def test_identifiers_and_copies_of_the_target_are_screened():
    y = np.random.default_rng(0).normal(size=20)
    columns = {"text": [f"s{i}x" for i in range(20)], "row": range(20), "same": y, "y": y}
    results = analyze(columns | {"scaled": 3 - 2 * y})
    assert {found.name: found.reason for found in results.features} == {
        "text": "identifier",
        "row": "identifier",
        "same": "target_copy",
        "scaled": "target_copy",
    }


def test_an_exact_dependency_is_named_and_the_run_goes_on():
    a, b = np.tile([101, 101, 99, 99], 5), np.tile([101, 99, 101, 99], 5)
    columns = {"a": a, "b": b, "y": 2 * a - b + np.random.default_rng(0).normal(size=20)}
    assert evidence(analyze(columns), "a", "regression").vif == approx(1)
    results = analyze(columns | {"c": a + b})
    ((name, why),) = results.regression.not_fitted.items()
    assert "linear combination" in why and "redundant" in feature(results, name).flags


def test_more_features_than_rows():
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=15) for i in range(40)}
    results = analyze(columns | {"y": rng.normal(size=15)})
    assert all(found.p_value for found in results.features)
    fit = results.regression
    assert fit.fitted and {*fit.fitted, *fit.not_fitted} == set(columns)


def test_an_empty_cell_gets_a_finite_weight_of_evidence():
    columns = from_table([[40, 10], [40, 10], [20, 0]])
    results = analyze(columns, features={"x": "categorical"}, tests=["information_value"])
    bins = feature(results).chart.bins
    assert [(found.n, found.positives) for found in bins] == [(50, 10), (50, 10), (20, 0)]
    expected = [math.log(0.4 / 0.5)] * 2 + [math.log(20.5 / 100 / (0.5 / 20))]
    assert [found.woe for found in bins] == approx(expected)
    assert "0.5" in evidence(results, test="information_value").note


def test_infinities_are_counted_apart_from_missing_values():
    results = analyze({"x": [1, 2, 3, 4, math.inf, None], "y": [0.5, 1, 4, 2, 3, 7]})
    profile = feature(results).profile
    assert (profile.present, profile.infinite, profile.missing) == (4, 1, 1)
    json.dumps(results.to_dict(), allow_nan=False)


@pytest.mark.parametrize(("y", "words"), [([1, 1, 1], "one"), ([None] * 3, "no value")])
def test_a_target_that_cannot_be_predicted_is_an_error(y, words):
    with pytest.raises(DataError, match=words):
        analyze({"x": [1, 2, 3], "y": y})


def test_a_run_that_finds_nothing_says_what_it_could_have_found():
    results = analyze({"x": [0, 1] * 50, "y": [0, 0, 1, 1] * 25}, tests=["chi_square"])
    assert results.selected == []
    # Fisher's z: tanh((1.96 + 0.8416) / sqrt(97)).
    assert results.policy.detectable_strength == approx(0.277, abs=1e-3)
    assert "0.28" in results.notices[0]


@pytest.mark.parametrize("seed", range(20))
def test_values_that_differ_in_their_last_bits_are_counted_as_numpy_does(seed):
    rng = np.random.default_rng(seed)
    centres = rng.choice([0.0, -0.0, 5e-324, 0.1, -0.1, 1.7e9 + 0.5, -1e149], rng.integers(2, 5000))
    values = centres + rng.integers(-40, 40, len(centres)) * np.spacing(centres)
    coded = Coded.of(Column("x", "numeric", values))
    keys, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    assert np.array_equal(coded.margin.keys, keys) and np.array_equal(coded.codes, codes)
    assert np.array_equal(coded.margin.counts, counts)
