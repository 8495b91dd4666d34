"""What is kept under weights, exposure, censoring and controls."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import false_discovery_control

import selectreport
from benchmarks import nuisances
from tests.running import SPECS, analyze, evidence, feature
from tests.targets.tables import CONTROL, COUNT, SURVIVAL, figures, p_of_x, table


def test_the_scale_of_weights_and_equal_weights_change_nothing():
    frame, spec = table("weights")
    assert figures(analyze(frame.assign(w=frame["w"] * 1e4), **spec)) == approx(
        figures(analyze(frame, **spec))
    )
    assert figures(analyze(frame.assign(w=7), **spec)) == figures(analyze(frame.drop(columns="w")))


@pytest.mark.parametrize("kind", nuisances.SCENARIOS)
def test_features_that_only_follow_the_nuisance_are_dropped(kind):
    found = [nuisances.kept(table(kind, 2000, seed=seed)) for seed in range(2)]
    assert np.mean([nuisances.false_share(f, {*nuisances.REAL}) for f in found]) <= 0.06
    assert min(len(f & {*nuisances.REAL}) for f in found) >= 7


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("weights", "boosting"),
        ("counts", "linear"),
        ("survival", "boosting"),
        ("controls", "linear"),
    ],
)
def test_each_works_with_groups_and_the_other_techniques(kind, model):
    frame, spec = table(kind, 900, size=3)
    frame = frame.drop(columns=frame.columns[3:16]).assign(unit=np.arange(len(frame)) // 2)
    spec["dataset"] = spec.get("dataset", {}) | {"group": "unit"}
    tests = [
        "association",
        "regression",
        "stability",
        "probes",
        {"shortlist": {"model": model}},
        "model_check",
    ]
    results = analyze(frame, **spec, tests=tests, decision={"by": ["association", "shortlist"]})
    assert len(results.selected) >= 4 and {*results.selected} <= {*nuisances.REAL, "age"}
    assert ("age" in results.shortlist.chosen) == (kind == "controls")
    assert results.model_check.selected_features.value > results.shortlist.constant + 0.05


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("insurance", {"driver_age", "area", "power_kw"}),
        ("clinical", {"age", "arm", "stage", "albumin"}),
    ],
)
def test_the_examples_find_what_was_planted(name, planted):
    assert set(selectreport.analyze(SPECS / f"{name}.yaml").selected) == planted


@pytest.mark.parametrize("seed", range(3))
def test_controls_that_add_up_only_on_the_target_s_own_scale(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(size=(2, 3000))
    x, y = a + b + rng.normal(size=(2, 3000))
    features = {"a": CONTROL, "b": CONTROL}
    assert p_of_x({"a": a, "b": b, "x": x, "y": y}, features=features) > 0.005


def test_a_strong_effect_on_a_rare_flag_is_kept():
    """Fisher's exact test gives p = 8e-9 for these counts."""
    row = np.arange(2000)
    frame = {"x": row < 20, "y": (row < 8) | (row >= 1960), "w": 1 + 0.01 * np.sin(row)}
    assert 1e-10 < p_of_x(frame, dataset={"weight": "w"}) < 1e-6


def test_a_deciding_weighted_regression_drops_rare_noise():
    kept = 0
    for rng in map(np.random.default_rng, range(8)):
        frame = pd.DataFrame(rng.random((1500, 10)) < 0.008).add_prefix("x")
        frame = frame.assign(w=rng.lognormal(size=1500), y=rng.normal(size=1500))
        kept += len(analyze(frame, dataset={"weight": "w"}, tests=["regression"]).selected)
    assert kept <= 1


def test_the_size_of_claims_counts_under_weights():
    rng = np.random.default_rng(1)
    x = rng.random(4000) < 0.5
    y = np.where(rng.random(4000) < 0.1, rng.lognormal(5 + x, 0.7), 0)
    assert (
        p_of_x({"x": x, "y": y, "w": rng.uniform(0.9, 1.1, 4000)}, dataset={"weight": "w"}) < 1e-15
    )


@pytest.mark.parametrize("cause", ["crossing hazards", "missing values"])
def test_a_feature_tied_to_censoring_is_no_risk_factor(cause):
    rng = np.random.default_rng(3)
    side, x = rng.random(4000) < 0.5, rng.normal(size=4000)
    event = np.where(side, rng.weibull(0.6, 4000), rng.weibull(2.5, 4000))
    end = rng.exponential(np.exp(1.5 * x))
    frame = {"days": np.minimum(event, end), "y": event < end}
    if cause == "missing values":
        results = analyze(frame | {"x": np.where(side, np.nan, x)}, SURVIVAL)
    else:
        results = analyze(frame | {"x": x + 2 * side, "c": side}, SURVIVAL, features={"c": CONTROL})
    assert evidence(results).p_value > 0.01


def test_a_copy_of_a_count_is_no_group():
    rng = np.random.default_rng(0)
    years, x = rng.uniform(0.1, 2, 3000), rng.normal(size=3000)
    y = rng.poisson(years * np.exp(0.7 * x))
    frame = {
        "x": x,
        "years": years,
        "y": y,
        "paid": y * rng.lognormal(6, 0.5, 3000),
        "copy": 500 * y,
    }
    results = analyze(frame, COUNT)
    assert feature(results, "copy").reason == "target_copy" and "x" in results.selected


@pytest.mark.parametrize("test", ["association", "regression"])
def test_a_strong_control_does_not_ease_the_correction(test):
    age, *noise = np.random.default_rng(0).normal(size=(5, 400))
    columns = {"age": age, "a": noise[0], "b": noise[1], "c": noise[2], "y": age + noise[3]}
    results = analyze(columns, tests=[test], features={"age": {"role": "control"}})
    others = [feature(results, name) for name in "abc"]
    expected = false_discovery_control([found.p_value for found in others])
    assert [found.p_adjusted for found in others] == pytest.approx(expected)


@pytest.mark.parametrize("by", ["association", "regression"])
def test_a_feature_that_follows_a_control_s_curve_is_neither_kept_nor_flagged(by):
    age, first, second = np.random.default_rng(0).normal(size=(3, 3000))
    columns = {"age": 50 + 10 * age, "x": age**2 + first / 2, "y": age**2 + second}
    found = feature(analyze(columns, features={"age": {"role": "control"}}, decision={"by": [by]}))
    assert (found.decision, found.flags) == ("drop", [])


def test_a_control_of_many_levels_keeps_the_error_rate():
    rng = np.random.default_rng(0)
    site = np.arange(240) // 3
    columns = {f"x{i}": rng.normal(size=240) for i in range(300)}
    columns |= {
        "site": [f"site {i}" for i in site],
        "y": rng.normal(size=80)[site] + rng.normal(size=240),
    }
    results = analyze(columns, tests=["association"], features={"site": {"role": "control"}})
    p = [found.tests[0].p_value for found in results.features if found.name != "site"]
    assert np.mean(np.array(p) < 0.05) < 0.08  # It would be 0.11 if the levels cost nothing.


def test_claims_on_a_tiny_exposure_hide_no_effect():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"years": rng.uniform(0.1, 1, 5000), "x": rng.integers(2, size=5000)})
    frame["y"] = rng.poisson(0.1 * frame["years"] * 1.7 ** frame["x"])
    frame.loc[:2, ["years", "y"]] = 1 / 8760, 1
    results = analyze(
        frame, COUNT, tests=["association", "regression"], decision={"by": "regression"}
    )
    assert results.selected == ["x"] and 1.3 < evidence(results).effect.low < 1.7


@pytest.mark.parametrize("target", [COUNT, SURVIVAL])
@pytest.mark.parametrize("product", [0, 0.3])
def test_effects_that_multiply_are_no_interaction(target, product):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 2000))
    rate = np.exp(0.5 * x + 0.25 * z + product * x * z)
    if target is COUNT:
        outcome = {"y": rng.poisson(100 * rate * rng.gamma(20, 0.05, 2000)), "years": np.ones(2000)}
    else:
        outcome = {"y": rng.random(2000) < 0.8, "days": rng.exponential(1 / rate)}
    found = evidence(analyze({"x": x, "z": z} | outcome, target), "x", "interaction")
    assert (found.p_value < 0.01) == bool(product)
