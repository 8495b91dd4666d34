"""Weights, counts, survival and controls. Expected values are from R or statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import false_discovery_control

import selectreport
from benchmarks import nuisances
from selectreport.errors import SelectReportError
from selectreport.report import render
from selectreport.stats.survival import concordance
from tests.public_data import public_file
from tests.running import SPECS, analyze, evidence, feature

SURVIVAL = {"name": "y", "type": "survival", "duration": "days"}
COUNT = {"name": "y", "type": "count", "exposure": "years"}
Z = 1.959963984540054


def from_r(name):
    values = json.loads(public_file("targets.json").read_text())[name]
    return pd.read_csv(public_file(f"{name}.csv")), values


def table(kind, rows=600, size=2, seed=0):
    return nuisances.SCENARIOS[kind](np.random.default_rng(seed), rows, size)


def ratio_and_error(effect):
    return effect.value, np.log(effect.high / effect.low) / (2 * Z)


@pytest.mark.parametrize(
    ("data", "name", "key", "controls"),
    [
        ("lung", "sex", "sex", []),
        ("lung", "age", "age", []),
        ("lung", "age", "age_given_sex", ["sex"]),
        ("veteran", "karno", "karno", []),
    ],
)
def test_hazard_ratios_agree_with_r(data, name, key, controls):
    frame, expected = from_r(data)
    target = {"name": "status", "type": "survival", "duration": "time"}
    features = {name: "infer"} | {c: {"role": "control"} for c in controls}
    results = analyze(frame, target | {"positive": int(frame["status"].max())}, features=features)
    wanted = expected["cox"][key]
    assert ratio_and_error(evidence(results, name).effect) == approx(
        (wanted["hazard_ratio"], wanted["se"]), rel=1e-6
    )


def test_log_rank_agrees_with_r():
    frame, expected = from_r("veteran")
    results = analyze(
        frame, {"name": "status", "type": "survival", "duration": "time"}, tests=["log_rank"]
    )
    assert {n: evidence(results, n).statistic for n in expected["log_rank"]} == approx(
        expected["log_rank"]
    )


def test_claim_rates_and_the_poisson_fit_agree_with_r():
    frame, expected = from_r("insurance")
    target = {"name": "Claims", "type": "count", "exposure": "Holders"}
    features = dict.fromkeys(["District", "Group", "Age"], "categorical")
    results = analyze(frame, target, features=features, dataset={"independent": True})
    for name, rates in expected["claims_per_holder"].items():
        assert {b.label: b.estimates[0].value for b in feature(results, name).chart.bins} == approx(
            rates
        )
    ours = {
        t.label.split(" vs ")[0][-1]: t.coefficient
        for t in results.regression.terms
        if t.feature == "District"
    }
    theirs = {k: expected["poisson"].get(f"District{k}", 0) for k in "1234"}
    (reference,) = theirs.keys() - ours.keys()
    assert ours == approx({k: theirs[k] - theirs[reference] for k in ours}, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "target", "names"),
    [("linear", "api00", ["ell", "meals", "mobility"]), ("logistic", "awards", ["ell", "meals"])],
)
def test_weighted_fits_agree_with_r_s_survey_package(model, target, names):
    frame, expected = from_r("schools")
    results = analyze(frame[[target, *names, "pw"]], target, dataset={"weight": "pw"})
    terms = {t.feature or "(Intercept)": t for t in results.regression.terms}
    assert {k: t.coefficient for k, t in terms.items()} == approx(
        expected[model]["coefficient"], rel=1e-5
    )
    assert {k: t.standard_error for k, t in terms.items()} == approx(
        expected[model]["robust_se"], rel=1e-4
    )


def test_weighted_means_agree_with_r_and_rows_are_true_counts():
    frame, expected = from_r("schools")
    bins = feature(analyze(frame, "api00", dataset={"weight": "pw"}), "stype").chart.bins
    assert {b.label: b.estimates[0].value for b in bins} == approx(expected["mean_api00_by_stype"])
    assert {b.label: b.n for b in bins} == frame["stype"].value_counts().to_dict()


@pytest.mark.parametrize("seed", range(3))
def test_ratios_agree_with_statsmodels(seed):
    frame = table("survival", seed=seed).frame.assign(days=lambda f: np.ceil(10 * f["days"]))
    fit = sm.PHReg(frame["days"], frame[["real0"]], frame["y"], ties="efron").fit()
    found = evidence(analyze(frame[["real0", "days", "y"]], SURVIVAL), "real0").effect
    assert ratio_and_error(found) == approx((np.exp(fit.params[0]), fit.bse[0]), rel=1e-6)

    frame = table("counts", size=0, seed=seed).frame
    terms = sm.add_constant(frame[["real0"]].to_numpy())
    model = sm.GLM(
        frame["y"].to_numpy(), terms, sm.families.Poisson(), exposure=frame["years"].to_numpy()
    )
    fit, robust = model.fit(), model.fit(cov_type="HC0")
    found = evidence(analyze(frame[["real0", "years", "y"]], COUNT), "real0").effect
    ratio, error = ratio_and_error(found)
    assert ratio == approx(np.exp(fit.params[1]), rel=1e-6)
    assert 1 <= error / max(fit.bse[1], robust.bse[1]) < 1.06


def test_kaplan_meier_curves_agree_with_statsmodels():
    frame = table("survival").frame[["flag0", "days", "y"]]
    curves = feature(analyze(frame, SURVIVAL), "flag0").chart.curves
    for (_, part), ours, at_risk in zip(
        frame.groupby("flag0"), curves.survival, curves.at_risk, strict=True
    ):
        fit = sm.SurvfuncRight(part["days"], part["y"])
        theirs = np.append(1, fit.surv_prob)[np.searchsorted(fit.surv_times, curves.times, "right")]
        shown = [value for value in ours if value is not None]
        assert len(shown) > 5 and shown == approx(theirs[: len(shown)], abs=1e-3)
        assert at_risk == [(part["days"] >= t).sum() for t in curves.times[::10]]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(1, 5), st.booleans(), st.integers(1, 3)),
        min_size=2,
        max_size=25,
    )
)
def test_concordance_counts_every_pair(rows):
    pairs = [
        (w * v, (np.sign(r - s) + 1) / 2)
        for r, t, event, w in rows
        for s, u, other, v in rows
        if event and (t < u or (t == u and not other))
    ]
    if pairs:
        risk, duration, event, weight = np.array(rows, float).T
        expected = np.average([p[1] for p in pairs], weights=[p[0] for p in pairs])
        assert concordance(risk, duration, event > 0, weight) == approx(expected)


def figures(results):
    return [v for f in results.features for v in (f.log10_p, f.strength)]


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
    ("column", "value", "words"),
    [("w", -1, "negative"), ("w", np.nan, "no value"), ("years", 0, "although there is an event")],
)
def test_a_bad_weight_or_exposure_names_its_row(column, value, words):
    frame = table("counts").frame.assign(w=1.0)
    frame.loc[4, [column, "y"]] = value, 1
    with pytest.raises(SelectReportError, match=f"{words}.* row .*`where`"):
        analyze(frame, COUNT, dataset={"weight": "w"})


def test_rows_without_weight_or_exposure_are_left_out_and_counted():
    frame = table("counts").frame.assign(w=1.0)
    frame.loc[:2, "w"], frame.loc[3:4, ["years", "y"]] = 0, 0
    results = analyze(frame, COUNT, dataset={"weight": "w"})
    assert results.data.rows_filtered == 5
    assert figures(results) == approx(figures(analyze(frame[5:].drop(columns="w"), COUNT)))


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"target": COUNT, "tests": ["mutual_information"]}, "mutual_information.*count"),
        ({"target": "y", "dataset": {"weight": "years"}, "tests": ["anova"]}, "anova.*weight"),
        ({"target": {"name": "y", "exposure": "years"}}, "type: count"),
        ({"target": {"name": "y", "type": "survival"}}, "duration"),
    ],
)
def test_pairs_that_cannot_work_are_refused_by_name(spec, words):
    with pytest.raises(SelectReportError, match=words):
        analyze(table("counts").frame, **spec)


def test_page_one_points_out_an_undeclared_exposure():
    assert any("exposure: years" in n for n in analyze(table("counts").frame).notices)


def test_the_selector_takes_weights_and_a_structured_y():
    frame, spec = table("weights")
    fitted = selectreport.Selector().fit(
        frame.drop(columns=["w", "y"]), frame["y"], sample_weight=frame["w"]
    )
    assert figures(fitted.results_) == approx(figures(analyze(frame, **spec)))
    frame = table("survival").frame
    y = np.array([*zip(frame["y"], frame["days"], strict=True)], [("y", bool), ("days", float)])
    fitted = selectreport.Selector().fit(frame.drop(columns=["days", "y"]), y)
    assert figures(fitted.results_) == approx(figures(analyze(frame, SURVIVAL)))


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("insurance", {"driver_age", "area", "power_kw"}),
        ("clinical", {"age", "arm", "stage", "albumin"}),
    ],
)
def test_the_examples_find_what_was_planted(name, planted):
    assert set(selectreport.analyze(SPECS / f"{name}.yaml").selected) == planted


CONTROL = {"role": "control"}


def p_of_x(frame, target="y", **spec):
    return feature(analyze(frame, target, tests=["association"], **spec)).p_value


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


def test_the_event_is_never_guessed_from_its_share():
    frame = table("survival").frame.assign(y=lambda f: np.where(f["y"], "relapsed", "well"))
    with pytest.raises(SelectReportError, match="Which value of 'y' is the event"):
        analyze(frame, SURVIVAL)


def test_the_size_of_claims_counts_under_weights():
    rng = np.random.default_rng(1)
    x = rng.random(4000) < 0.5
    y = np.where(rng.random(4000) < 0.1, rng.lognormal(5 + x, 0.7), 0)
    assert (
        p_of_x({"x": x, "y": y, "w": rng.uniform(0.9, 1.1, 4000)}, dataset={"weight": "w"}) < 1e-15
    )


def test_a_control_with_too_many_levels_is_refused():
    frame = {
        "site": [f"s{i % 300}" for i in range(3000)],
        "x": np.arange(3000) % 7,
        "y": np.arange(3000) % 11,
    }
    with pytest.raises(SelectReportError, match="more than 100 levels"):
        p_of_x(frame, features={"site": CONTROL})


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


def test_separation_gives_no_ratio():
    frame = table("counts", 3000).frame[["years", "y"]].assign(x=lambda f: f["y"] > 0)
    assert evidence(analyze(frame, COUNT)).effect is None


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


def test_strong_levels_with_steady_hazards_agree_with_statsmodels_and_pass_the_check():
    rng = np.random.default_rng(0)
    level = rng.integers(5, size=1500)
    days = rng.exponential(np.exp(-np.array([0, 0.5, 1, 1.5, 2.5])[level]))
    columns = {"x": np.array([*"abcde"])[level], "days": days, "y": rng.random(1500) < 0.9}
    test = feature(analyze(columns, {"name": "y", "type": "survival", "duration": "days"})).tests[0]
    fit = sm.PHReg(days, np.eye(5)[level][:, 1:], columns["y"], ties="efron").fit()
    assert test.effect.value == approx(np.exp(fit.params[-1]), rel=1e-5)
    assert test.conditions[0].met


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


def test_a_third_status_gets_advice_that_suits_survival():
    with pytest.raises(SelectReportError, match="for the event and one for censoring"):
        analyze({"x": range(90), "days": range(1, 91), "y": [0, 1, 2] * 30}, SURVIVAL)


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
