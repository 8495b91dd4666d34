"""Weights, counts, survival and controls, against values from R or statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from selectreport.stats.glm import GlmFit, Response
from selectreport.stats.survival import RiskSets, concordance, log_rank
from tests.public_data import public_file
from tests.running import analyze, evidence, feature
from tests.targets.tables import COUNT, SURVIVAL, table

Z = 1.959963984540054


def from_r(name):
    values = json.loads(public_file("targets.json").read_text())[name]
    return pd.read_csv(public_file(f"{name}.csv")), values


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
        assert concordance(risk.astype(int), RiskSets(duration, event > 0), weight) == approx(
            expected
        )


def test_strong_levels_with_steady_hazards_agree_with_statsmodels_and_pass_the_check():
    rng = np.random.default_rng(0)
    level = rng.integers(5, size=1500)
    days = rng.exponential(np.exp(-np.array([0, 0.5, 1, 1.5, 2.5])[level]))
    columns = {"x": np.array([*"abcde"])[level], "days": days, "y": rng.random(1500) < 0.9}
    test = feature(analyze(columns, {"name": "y", "type": "survival", "duration": "days"})).tests[0]
    fit = sm.PHReg(days, np.eye(5)[level][:, 1:], columns["y"], ties="efron").fit()
    assert test.effect.value == approx(np.exp(fit.params[-1]), rel=1e-5)
    assert test.conditions[0].met


@pytest.mark.parametrize("times", [3, 150, 10**9], ids=["all tied", "some tied", "none tied"])
@pytest.mark.parametrize("strata", [1, 3])
def test_cox_fits_agree_with_statsmodels_however_many_times_are_tied(times, strata):
    rng = np.random.default_rng([times, strata])
    x, event, stratum = rng.normal(size=(2, 200)), rng.random(200) < 0.7, np.arange(200) % strata
    days = np.ceil(times * rng.random(200) ** np.exp(x[0]))
    sets = RiskSets(days, event, stratum if strata > 1 else None)
    fit = GlmFit(Response("cox", event * 1.0, np.ones(200), sets=sets), np.r_[[[1] * 200], x])
    expected = sm.PHReg(days, x.T, event, strata=stratum, ties="efron").fit()
    assert fit.beta[1:] == approx(expected.params, abs=1e-7)
    assert np.diag(fit.covariance)[1:] ** 0.5 == approx(expected.bse, rel=1e-4)
    assert log_rank(days, event, stratum + (x[1] > 0)) == approx(
        sm.duration.survdiff(days, event, stratum + (x[1] > 0))[0]
    )


@pytest.mark.parametrize(("months", "values", "events"), [(12, 2, 0.7), (10**6, 10**6, 0.02)])
def test_the_concordance_of_a_long_table_agrees_with_counting_its_pairs(months, values, events):
    rng = np.random.default_rng(0)
    x, y = rng.integers(values, size=8000), rng.random(8000) < events
    days = np.ceil(months * rng.random(8000) ** np.exp(-x / values))
    later = (days > days[y, None]) | ((days == days[y, None]) & ~y)
    expected = 0.5 + abs(np.sign(x - x[y, None])[later].mean()) / 2
    found = feature(analyze({"x": x, "days": days, "y": y}, SURVIVAL, tests=["cox"]))
    assert found.tests[0].concordance == approx(expected, abs=2e-4)
