"""From evidence to decisions and flags, on planted signals."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import spearmanr
from sklearn.datasets import load_iris
from statsmodels.stats.multitest import multipletests

from selectreport import SpecError
from tests.running import analyze, evidence, feature


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(3)
    x = dict(zip(["strong", "middle", "faint", "noise"], rng.normal(size=(4, 2000)), strict=True))
    return x | {"y": x["strong"] + 0.5 * x["middle"] + 0.14 * x["faint"] + rng.normal(size=2000)}


def reasons(results):
    return {found.name: found.reason for found in results.features}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, "significant significant significant not_significant"),
        ({"min_strength": 0.2}, "significant significant too_weak not_significant"),
        ({"top_k": 1}, "significant ranked_out ranked_out not_significant"),
        ({"by": [], "top_k": 2}, "ranked_in ranked_in ranked_out ranked_out"),
        ({"by": []}, "passed passed passed passed"),
        (
            {"by": ["mutual_information"], "top_k": 2, "rank_by": "mutual_information"},
            "significant significant",
        ),
    ],
)
def test_each_step_of_the_rule_gives_its_reason(columns, policy, expected):
    found = reasons(analyze(columns, decision=policy))
    assert list(found)[:2] == ["strong", "middle"]
    assert " ".join(found.values()).startswith(expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("bh", "fdr_bh"), ("by", "fdr_by"), ("holm", "holm"), ("bonferroni", "bonferroni")],
)
def test_corrections_agree_with_statsmodels(columns, ours, theirs):
    found = analyze(columns, decision={"correction": ours}).features
    expected = multipletests([f.p_value for f in found], method=theirs)[1]
    assert [f.p_adjusted for f in found] == approx(expected, rel=1e-9, abs=0)


def test_a_feature_s_p_value_weights_its_tests(columns):
    results = analyze(columns, tests=["pearson", "shape"])
    main, shape = (evidence(results, "faint", test).p_value for test in ("pearson", "shape"))
    assert feature(results, "faint").p_value == approx(min(main / 0.7, shape / 0.3))


@pytest.mark.parametrize(("rows", "weight"), [(20, 0.1), (600, 0.3), (1600, 0.5)])
def test_missing_values_weigh_as_much_as_their_rows(columns, rows, weight):
    x = np.where(np.arange(2000) < rows, np.nan, columns["faint"])
    results = analyze({"x": x, "y": columns["y"]}, tests=["pearson", "missingness"])
    assert [test.weight for test in feature(results).tests] == approx([1 - weight, weight])


def test_a_dropped_feature_says_what_the_data_still_allow(columns):
    found = feature(analyze(columns), "noise")
    assert float(found.explanation.split()[-1].rstrip(".")) == approx(found.strength_high, abs=1e-3)


def test_an_override_wins_and_settles_the_flags(columns):
    leak = columns["y"] + np.random.default_rng(0).normal(0, 0.05, 2000)
    assert feature(analyze(columns | {"leak": leak}), "leak").flags == ["leakage"]
    features = {
        "leak": {"decision": "drop", "reason": "Known later"},
        "noise": {"decision": "keep", "reason": "Required"},
    }
    results = analyze(columns | {"leak": leak}, features=features, other_features="infer")
    found = feature(results, "leak")
    assert (found.decision, found.flags, found.alerts[0].settled) == ("drop", [], True)
    assert results.selected == ["strong", "middle", "faint", "noise"]


def test_of_exact_duplicates_the_one_that_the_spec_keeps_is_tested(columns):
    both = columns | {"strong copy": columns["strong"]}
    results = analyze(both)
    assert (reasons(results)["strong copy"], results.policy.corrected) == ("duplicate", 4)
    features = {"strong": {"decision": "drop", "reason": "Retired"}}
    assert "strong copy" in analyze(both, features=features, other_features="infer").selected


def test_thresholds_drop_only_when_set():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    data = {"tiny": 1e-9 * (y + rng.normal(size=2000)), "rare": y * (np.arange(2000) < 60), "y": y}
    assert set(analyze(data).selected) == {"tiny", "rare"}
    for options, dropped in (({"threshold": 1e-6}, "tiny"), ({"max_share": 0.95}, "rare")):
        found = reasons(analyze(data, tests=[{"variance": options}, "association"]))
        assert [name for name in found if found[name] == "low_variance"] == [dropped]


def test_a_many_level_noise_column_does_not_rise(columns):
    levels = np.random.default_rng(0).integers(300, size=2000)
    results = analyze(columns | {"x": levels}, features={"x": "categorical", "middle": "numeric"})
    assert evidence(results).effect.value > 0.12 and feature(results).strength < 0.12


def test_a_textbook_test_that_an_outlier_fools_is_disputed():
    x, y = np.random.default_rng(0).normal(size=(2, 80))
    x[0] = y[0] = 25
    found = feature(analyze({"x": x, "y": y}, tests=["pearson"]))
    assert (found.decision, found.flags) == ("keep", ["disputed"])
    assert feature(analyze({"x": x, "y": y})).decision == "drop"


def test_iris_is_no_leak_but_an_exact_sum_is():
    iris = load_iris(as_frame=True).frame
    results = analyze(iris, "target")
    assert not any("leakage" in found.flags for found in results.features)
    assert "3 whole numbers" in results.notices[0]
    a, b, c = np.random.default_rng(0).poisson(50, (3, 200))
    results = analyze({"a": a, "b": b, "c": c, "y": a + b})
    assert {found.name for found in results.features if "leakage" in found.flags} == {"a", "b"}
    assert results.regression.fitted == ["c"]


@pytest.mark.parametrize(
    "spec", [{"features": {"noise": {"test": "chi_square"}}}, {"tests": ["information_value"]}]
)
def test_a_test_that_cannot_fit_is_a_spec_error(columns, spec):
    with pytest.raises(SpecError, match="numeric"):
        analyze(columns, **spec)


def test_a_driver_of_the_amounts_of_a_mostly_zero_target_is_kept():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 2000))
    y = (rng.random(2000) < 0.1) * rng.lognormal(x / 2)
    results = analyze({"x": x, "noise": noise, "y": y})
    assert (results.selected, feature(results).found_by) == (["x"], "amount")
    found = evidence(results, test="amount")
    assert found.statistic == approx(spearmanr(x[y > 0], y[y > 0]).statistic)


def test_a_sharp_predictor_of_a_rare_class_outranks_a_loose_flag():
    rng = np.random.default_rng(0)
    y = np.arange(5000) < 50
    columns = {"x": 4 * y + rng.normal(size=5000), "flag": rng.random(5000) < 0.005 + 0.3 * y}
    assert analyze(columns | {"y": y}, decision={"top_k": 1}).selected == ["x"]


def test_a_redundant_twin_takes_no_place_in_the_half_samples(columns):
    twin = columns["strong"] + np.random.default_rng(0).normal(0, 0.2, 2000)
    by = ["association", "redundancy", "stability"]
    results = analyze(columns | {"twin": twin}, tests=by, decision={"by": by, "top_k": 2})
    assert results.selected == ["strong", "middle"]


def test_a_spec_with_only_an_override_still_reviews_every_column(columns):
    results = analyze(columns, features={"strong": {"decision": "drop", "reason": "Retired"}})
    assert results.selected == ["middle", "faint"]
