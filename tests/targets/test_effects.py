"""Ratios, strengths and flags under weights, exposure, censoring and controls."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit

from selectreport.report import render
from tests.running import analyze, evidence, feature
from tests.targets.tables import CONTROL, COUNT, SURVIVAL, table


def test_separation_gives_no_ratio():
    frame = table("counts", 3000).frame[["years", "y"]].assign(x=lambda f: f["y"] > 0)
    assert evidence(analyze(frame, COUNT)).effect is None


@pytest.mark.parametrize("kind", ["count", "survival", "weight", "control"])
def test_a_tenfold_risk_is_strong_whatever_is_allowed_for(kind):
    rng = np.random.default_rng(0)
    x, other = rng.random(20_000) < 0.02, rng.uniform(0.9, 1.1, 20_000)
    y = (rng.random(20_000) < np.where(x, 0.08, 0.008)) * 1
    spec = {
        "count": {"target": {"name": "y", "type": "count", "exposure": "other"}},
        "survival": {"target": {"name": "y", "type": "survival", "duration": "other"}},
        "weight": {"dataset": {"weight": "other"}},
        "control": {"features": {"other": {"role": "control"}}},
    }[kind]
    found = feature(analyze({"x": x, "other": other, "y": y}, tests=["association"], **spec))
    assert found.strength_label == "strong"
    assert (found.risk_ratio or found.tests[0].effect).value == approx(
        y[x].mean() / y[~x].mean(), rel=0.1
    )


@pytest.mark.parametrize("kind", ["binary", "count"])
def test_a_turned_sign_is_flagged_beside_missing_values(kind):
    rng = np.random.default_rng(0)
    a = rng.normal(size=2000)
    b = a + rng.normal(0, 0.5, 2000)
    y = (2 * a - b + rng.logistic(size=2000) > 1) * 1
    b[:10] = np.nan
    results = analyze({"a": a, "b": b, "y": y}, {"name": "y", "type": kind})
    assert "reversed" in feature(results, "b").flags


def test_hazards_that_cross_in_a_middle_level_are_pointed_out():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=900)
    days = rng.weibull(np.where(level == 1, 0.5, 1.5)) * np.array([0.5, 1, 2])[level]
    columns = {"x": np.array([*"abc"])[level], "days": days, "y": rng.random(900) < 0.9}
    results = analyze(columns, {"name": "y", "type": "survival", "duration": "days"})
    assert not feature(results).tests[0].conditions[0].met


def test_the_widest_ratio_among_many_levels_of_noise_has_an_interval_around_one():
    rng = np.random.default_rng(0)
    columns = {
        f"x{i}": np.char.add("level ", rng.integers(20, size=2000).astype(str)) for i in range(10)
    }
    results = analyze(
        columns | {"y": rng.poisson(0.3, 2000)},
        {"name": "y", "type": "count"},
        tests=["association"],
    )
    assert sum(found.tests[0].effect.low > 1 for found in results.features) <= 1


def test_a_bin_without_follow_up_time_has_no_rate():
    rng = np.random.default_rng(0)
    x, days = rng.normal(size=200), rng.exponential(size=200)
    x[:6], days[:6] = np.nan, 0
    columns = {"x": x, "days": days, "y": rng.random(200) < 0.7}
    results = analyze(
        columns, {"name": "y", "type": "survival", "duration": "days"}, report={"details": "all"}
    )
    assert feature(results).chart.bins[-1].estimates == [None]
    assert b"missing" in render(results, "html")


def test_a_control_does_not_absorb_the_risk_ratio():
    rng = np.random.default_rng(2)
    age = rng.normal(size=20_000)
    x = age + rng.normal(0, 0.4, 20_000) > 0
    columns = {"age": age, "x": x, "y": rng.random(20_000) < 0.04 * 3**x}
    results = analyze(columns, tests=["association"], features={"age": {"role": "control"}})
    assert feature(results).risk_ratio.low < 3 < feature(results).risk_ratio.high


def test_overdispersed_counts_have_the_strength_of_their_correlation():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 1000)
    y = rng.poisson(4000 * np.exp(0.4 * x) * rng.gamma(16, 1 / 16, 1000))
    found = feature(analyze({"x": x, "y": y, "years": np.ones(1000)}, COUNT))
    assert found.strength == approx(np.corrcoef(x, y)[0, 1], abs=0.03)


@pytest.mark.parametrize("spread", [1, 1.5])
def test_rate_ratios_cover_the_truth_under_overdispersion_and_unequal_exposure(spread):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(2, size=(3000, 60))).add_prefix("x")
    frame["years"] = rng.lognormal(0, spread, 3000)
    frame["y"] = rng.poisson(frame["years"] * rng.exponential(size=3000))
    results = analyze(frame, COUNT, tests=["association", "regression"])
    ratios = [f.tests[0].effect for f in results.features]
    assert np.mean([ratio.low < 1 < ratio.high for ratio in ratios]) >= 0.9
    assert np.mean([term.p_value > 0.05 for term in results.regression.terms[1:]]) >= 0.9


@pytest.mark.parametrize("target", [COUNT, SURVIVAL])
@pytest.mark.parametrize("rate", [0, 0.003])
def test_a_level_with_hardly_any_events_is_named(target, rate):
    rng, x = np.random.default_rng(0), np.tile(list("ABC"), 1000)
    over = target.get("exposure", "days")
    y = rng.random(3000) < np.where(x == "C", rate, 0.3)
    found = feature(analyze({"x": x, "y": 1 * y, over: rng.uniform(0.9, 1.1, 3000)}, target))
    ratio = found.risk_ratio or found.tests[0].effect
    assert "is C" in ratio.direction and found.strength_label == "strong"
    assert rate or 0 == ratio.value < ratio.high < 0.03


def test_a_ratio_for_a_small_unit_is_not_rounded_to_one():
    rng = np.random.default_rng(0)
    x = rng.normal(50_000, 20_000, 3000)
    columns = {"x": x, "y": rng.poisson(0.3 * np.exp(x / 50_000)), "years": np.ones(3000)}
    assert "multiplied by 1.0000" in evidence(analyze(columns, COUNT)).effect.direction


@pytest.mark.parametrize(("expect", "flags"), [("decreasing", False), ("increasing", True)])
def test_an_expected_trend_is_judged_given_the_controls(expect, flags):
    rng = np.random.default_rng(0)
    age = rng.normal(size=3000)
    x = age + rng.normal(0, 0.5, 3000)
    days = rng.exponential(np.exp(0.6 * x - 1.5 * age))
    columns = {"x": x, "age": age, "days": days, "y": rng.random(3000) < 0.8}
    results = analyze(columns, SURVIVAL, features={"age": CONTROL, "x": {"expect": expect}})
    assert ("unexpected" in feature(results).flags) == flags
    assert evidence(results).concordance > 0.6


@pytest.mark.parametrize("kind", ["count", "survival", "weight", "control"])
def test_an_effect_that_fades_over_time_is_flagged(kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["x", "steady"])
    frame["level"], frame["t"] = rng.choice(list("abc"), 4000), np.arange(4000) // 10
    rate = np.exp(0.6 * frame["x"] * (frame["t"] < 240) + 0.3 * frame["steady"])
    rate *= np.where(frame["level"] == "a", 1.6, 1)
    spec, other = {"dataset": {"time": "t"}}, rng.uniform(0.5, 2, 4000)
    if kind == "count":
        frame["years"], frame["y"], spec["target"] = other, rng.poisson(rate * other / 2), COUNT
    elif kind == "survival":
        frame["days"], frame["y"], spec["target"] = rng.exponential(1 / rate), other > 0.8, SURVIVAL
    else:
        frame["w"], frame["y"] = other, rng.random(4000) < rate / (1 + rate)
        if kind == "weight":
            spec["dataset"]["weight"] = "w"
        else:
            spec["features"] = {"w": CONTROL}
    results = analyze(frame, tests=["association", "stability"], **spec)
    first, *_, last = (period.effect for period in feature(results).stability.periods)
    assert first.low > 0.1 and last.low < 0 < last.high
    assert [f.name for f in results.features if "unstable" in f.flags] == ["x"]


@pytest.fixture(scope="module")
def sampled_down():
    """The results of 61,000 loans, and of all 1,000 defaults with one in twenty of the others."""
    rng, y = np.random.default_rng(0), np.arange(61_000) < 1000
    risk = np.exp(0.7 * np.linspace(-1, 1, 20))
    many = np.where(y, rng.choice(20, len(y), p=risk / risk.sum()), rng.integers(20, size=len(y)))
    frame = pd.DataFrame({"many": np.char.add("L", many.astype(str)), "y": y})
    frame["x"] = rng.normal(size=len(y)) + 0.4 * y
    frame[[f"noise{i}" for i in range(20)]] = rng.choice([*"abcdefgh"], (len(y), 20))
    tests = ["association", "information_value", "mutual_information"]
    sample = frame[:4000].assign(w=np.where(y[:4000], 1, 20))
    return analyze(frame, "y", tests=tests), analyze(
        sample, "y", tests=tests, dataset={"weight": "w"}
    )


@pytest.mark.parametrize("name", ["many", "x"])
def test_sampling_down_one_class_keeps_the_strength_and_the_bins(sampled_down, name):
    whole, sample = (feature(results, name) for results in sampled_down)
    assert sample.strength == approx(whole.strength, rel=0.15)
    assert sample.strength_low > 0.02 and sample.strength_label != "negligible"
    assert len(sample.chart.bins) >= len(whole.chart.bins) - 2


def test_sampling_down_one_class_costs_little_power(sampled_down):
    whole, sample = (results.policy.detectable_strength for results in sampled_down)
    assert sample / whole == approx(((1 / 1000 + 1 / 3000) / (1 / 1000 + 1 / 60_000)) ** 0.5, 0.02)


@pytest.mark.parametrize("test", ["information_value", "mutual_information"])
def test_noise_scores_its_chance_level_when_one_class_is_sampled_down(sampled_down, test):
    noise = [f for f in sampled_down[1].features if f.name.startswith("noise")]
    found = [(t.statistic, t.chance) for f in noise for t in f.tests if t.test == test]
    scored, chance = np.mean(found, axis=0)
    assert scored == approx(chance, rel=0.3)


def test_repeated_subjects_do_not_make_hazards_seem_to_cross():
    rng = np.random.default_rng(0)
    once = pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("x")
    once = once.assign(days=rng.exponential(size=300), y=rng.random(300) < 0.7, id=range(300))
    results = analyze(pd.concat([once] * 4), SURVIVAL, dataset={"group": "id"}, tests=["cox"])
    assert sum(not c.met for f in results.features for c in f.tests[0].conditions) <= 2


@pytest.mark.parametrize("kind", ["counts", "survival"])
def test_a_feature_that_follows_from_a_control_has_no_ratio(kind):
    frame, spec = table(kind)
    frame = frame.assign(site=[*"abcdef"] * 100, x=[0, 0, 0, 1, 1, 1] * 100)
    test = feature(analyze(frame, spec["target"], features={"site": CONTROL})).tests[0]
    assert test.effect is None and "the controls already tell apart" in test.note


def test_a_ratio_names_the_step_that_it_is_for():
    frame, spec = table("survival")
    frame = frame.assign(x=frame["real0"] * 3e-4, grade=[1, 2, 5, 10] * 150)
    declared = {"features": {"grade": {"type": "ordinal"}}, "other_features": "infer"}
    results = analyze(frame, spec["target"], **declared)
    tiny, plain, grade = (feature(results, n).tests[0].effect for n in ("x", "real0", "grade"))
    assert tiny.value == approx(plain.value ** (1 / 3))
    assert "for each 0.0001 units of x" in tiny.direction and "each unit" in grade.direction


def case_control(cases, controls, weight=50):
    """1,000 events and 1,000 other rows, of which so many have x = 1."""
    x = np.r_[np.arange(1000) < cases, np.arange(1000) < controls] * 1
    return pd.DataFrame({"x": x, "y": np.repeat([1, 0], 1000), "w": np.repeat([1, weight], 1000)})


@pytest.mark.parametrize(("controls", "reason"), [(12, "significant"), (0, "leakage")])
def test_a_leak_is_judged_on_the_weighted_shares(controls, reason):
    assert feature(analyze(case_control(650, controls), dataset={"weight": "w"})).reason == reason


def test_counts_sampled_by_event_have_the_robust_intervals():
    frame = case_control(200, 100)
    found = feature(analyze(frame, {"name": "y", "type": "count"}, dataset={"weight": "w"}))
    terms, poisson = sm.add_constant(frame["x"]), sm.families.Poisson()
    fit = sm.GLM(frame["y"], terms, poisson, var_weights=frame["w"]).fit(cov_type="HC0")
    ratio, rate = found.tests[0].effect, found.chart.bins[0].estimates[0]
    assert [ratio.low, ratio.high] == approx([*np.exp(fit.conf_int().loc["x"])], rel=0.05)
    assert [rate.low, rate.high] == approx([*np.exp(fit.conf_int().loc["const"])], rel=0.05)


def test_weighted_hazard_ratios_of_rare_flags_cover_the_truth():
    rng, missed = np.random.default_rng(0), []
    for _ in range(3):
        frame = pd.DataFrame(rng.random((2000, 40)) < 0.015).add_prefix("x")
        frame["w"], frame["days"] = rng.lognormal(0, 1.5, 2000), rng.exponential(size=2000)
        frame["y"] = rng.random(2000) < 0.5
        results = analyze(frame, SURVIVAL, dataset={"weight": "w"}, tests=["cox"])
        missed += [not e.low < 1 < e.high for f in results.features if (e := f.tests[0].effect)]
    assert len(missed) > 100 and np.mean(missed) < 0.11


def loans(slopes, rows=100_000):
    """A population with about 2% of defaults, and those with one in fifty of the other rows."""
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(rows, 4))).add_prefix("x")
    frame["y"] = rng.random(rows) < expit(-4.4 + (frame * slopes).sum(axis=1))
    sample = frame[frame["y"] | (rng.random(rows) < 0.02)]
    return frame, sample.assign(w=np.where(sample["y"], 1, 50))


def test_an_interaction_in_a_sample_has_the_strength_of_its_population():
    frame, sample = loans([0.9, 0.5, 0.3, 0.2])
    whole, part = analyze(frame), analyze(sample, dataset={"weight": "w"})
    for name in frame.columns[:4]:
        assert feature(part, name).strength == approx(feature(whole, name).strength, abs=0.02)


def test_validation_sees_an_effect_turn_in_a_sample():
    parts = [loans([slope, 0.5, 0, 0])[1].assign(part=slope) for slope in (0.5, -0.5)]
    dataset = {"weight": "w", "validation": {"part": -0.5}}
    results = analyze(pd.concat(parts), dataset=dataset)
    assert [[*feature(results, n).validation.faults] for n in ("x0", "x1")] == [["turns"], []]


def test_a_weighted_bin_without_a_class_has_one_information_value_throughout():
    frame = pd.concat([case_control(60, 0).assign(part=part) for part in (0, 1)])
    dataset = {"weight": "w", "validation": {"part": 1}}
    found = feature(analyze(frame, dataset=dataset, tests=["association", "information_value"]))
    value = next(test.statistic for test in found.tests if test.test == "information_value")
    assert found.validation.development.information_value == approx(value)
