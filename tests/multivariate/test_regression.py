"""Given the others. statsmodels is the reference."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from sklearn.linear_model import LogisticRegression

from tests.running import analyze, evidence, feature

DECIDES = {"by": ["regression"]}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    made = pd.DataFrame({"a": rng.normal(size=500), "b": rng.normal(50, 9, 500)})
    made["g"] = rng.choice(list("pqr"), 500, p=[0.5, 0.3, 0.2])
    return made.assign(z=made.a + (made.g == "q") + rng.logistic(size=500))


@pytest.mark.parametrize(("cuts", "model"), [([0], smf.logit), ([0.6, 2], smf.mnlogit)])
def test_logistic_and_multinomial_fits(frame, cuts, model):
    data = frame.assign(y=np.digitize(frame.z, cuts)).drop(columns="z")
    results = analyze(data)
    full, without = (model(f"y ~ {terms}", data).fit(disp=0) for terms in ("a + b + g", "a + b"))
    found = evidence(results, "g", "regression")
    assert (found.statistic, found.df) == (approx(2 * (full.llf - without.llf)), [2 * len(cuts)])
    terms = [term for term in results.regression.terms if term.feature == "b"]
    assert [t.coefficient for t in terms] == approx(np.ravel(full.params.loc["b"]), rel=1e-6)
    assert [t.standard_error for t in terms] == approx(np.ravel(full.bse.loc["b"]), rel=1e-6)


def test_children_matters_alone_and_not_given_the_rest():
    fair = sm.datasets.fair.load_pandas().data
    fair = fair.assign(y=fair.pop("affairs") > 0)
    results = analyze(fair, features={"*": "categorical"})
    assert evidence(results, "children").p_value == approx(9e-51, rel=0.1, abs=0)
    assert evidence(results, "children", "regression").p_value == approx(0.23, abs=0.005)


def test_collinear_twins_never_both_leave(frame):
    twin = frame.a + np.random.default_rng(1).normal(0, 0.01, 500)
    results = analyze(frame.assign(twin=twin), "z", decision=DECIDES)
    assert min(evidence(results, name, "regression").p_value for name in ("a", "twin")) > 0.05
    assert len({"a", "twin"} & {*results.selected}) == 1
    assert results.regression.steps[0].feature in ("a", "twin")


def test_under_unequal_variance_the_robust_p_value_counts():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=300)
    data = pd.DataFrame({"x": x, "y": x * rng.normal(size=300)})
    fits = [smf.ols("y ~ x", data).fit(cov_type=c, use_t=True) for c in ("nonrobust", "HC3")]
    assert fits[0].pvalues["x"] < 0.05 < fits[1].pvalues["x"]
    assert feature(analyze(data, decision=DECIDES)).p_value == approx(fits[1].pvalues["x"])


def test_a_suppressor_is_flagged_useful_jointly():
    y, error, noise = np.random.default_rng(0).normal(size=(3, 500))
    results = analyze({"reading": y + error + noise / 3, "x": error, "y": y})
    assert (feature(results).decision, feature(results).flags) == ("drop", ["useful_jointly"])


def test_gaps_lose_no_row_unless_asked(frame):
    data = frame.assign(b=frame.b.mask(frame.index < 40))
    assert analyze(data, "z").regression.n == 500
    assert analyze(data, "z", tests=[{"regression": {"missing": "drop"}}]).regression.n == 460


def test_a_separating_feature_does_not_hide_the_others(frame):
    data = frame.assign(y=frame.z > 0, z=(frame.z > 0) + frame.b / 1000)
    results = analyze(data)
    assert evidence(results, "a", "regression").p_value < 1e-6
    assert "give the target away" in results.regression.not_fitted["z"]


def test_hundreds_of_levels_are_pooled(frame):
    levels = np.random.default_rng(0).integers(200, size=500)
    results = analyze(
        frame.assign(x=levels), "z", features={"x": "categorical", "a": "numeric"}, decision=DECIDES
    )
    assert results.selected == ["a"] and "pooled in x" in results.regression.notes[0]


def test_a_large_stepwise_fit_ends_where_a_fresh_one_does():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(40_000, 32))).add_prefix("x")
    y = data.x0 + 0.05 * data.x1 + rng.logistic(size=40_000) > 0
    results = analyze(data.assign(y=y), tests=["regression"])
    fresh = sm.Logit(y, sm.add_constant(data[results.selected])).fit(disp=0)
    assert "Wald" in evidence(results, "x1").symbol and len(results.regression.steps) >= 28
    assert feature(results, "x1").p_value == approx(fresh.pvalues["x1"], rel=0.03)


def test_a_leak_in_the_gaps_does_not_hide_the_others(frame):
    data = frame.assign(y=frame.z > 0, z=frame.g.where(frame.z > 0))
    assert evidence(analyze(data), "a", "regression").p_value < 1e-6


def test_leaks_that_an_override_drops_leave_a_deciding_fit(frame):
    data = frame.assign(part=frame.z - frame.b**2 / 999, rest=frame.b**2 / 999)
    features = {name: {"decision": "drop", "reason": "A part"} for name in ("part", "rest")}
    results = analyze(data, "z", features=features, decision=DECIDES)
    assert {"a", "g"} <= {*results.selected}
    assert feature(results, "part").alerts[0].flag == "leakage"


@pytest.mark.parametrize("seed", [4, 5])
def test_a_fit_that_stays_separated_without_a_feature_gives_it_no_evidence(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=120)
    data = pd.DataFrame(rng.normal(size=(120, 20)) + 0.8 * y[:, None]).add_prefix("g")
    results = analyze(data.assign(y=y))
    for name in results.regression.fitted:
        others = data[[other for other in results.regression.fitted if other != name]]
        if LogisticRegression(alpha=1e-6, max_iter=2000).fit(others, y).score(others, y) == 1:
            assert evidence(results, name, "regression").statistic < 0.01
    assert any("on every row" in notice for notice in results.notices)


def test_noise_that_happens_to_complete_a_separation_is_seldom_kept():
    kept = []
    for rng in map(np.random.default_rng, range(6)):
        data = pd.DataFrame(rng.normal(size=(300, 20))).add_prefix("x")
        data["y"] = data.x0 + data.x1 + rng.normal(0, 0.1, 300) > 0
        kept += analyze(data, tests=["regression"]).selected
    assert kept.count("x0") == kept.count("x1") == 6 and len(kept) <= 14


def test_a_category_of_many_levels_leaves_room_for_the_other_features():
    rng = np.random.default_rng(0)
    level, (a, b, noise) = rng.integers(40, size=3000), rng.normal(size=(3, 3000))
    y = np.digitize(level / 10 + 0.5 * (a + b) + rng.normal(size=3000), np.linspace(0, 4, 19))
    columns = {"level": level.astype(str).astype(object) + "th", "a": a, "b": b, "noise": noise}
    results = analyze(
        columns | {"y": y}, {"name": "y", "type": "categorical"}, tests=["regression"]
    )
    assert {*results.selected} == {"level", "a", "b"}


def test_a_large_fit_refits_for_no_feature_whose_wald_test_is_overwhelming():
    rng = np.random.default_rng(0)
    y, x = rng.integers(12, size=12_000), rng.normal(size=(12, 12_000))
    x[0] += y / 2
    columns = {f"x{i}": values for i, values in enumerate(x)} | {"y": y}
    results = analyze(columns, {"name": "y", "type": "categorical"}, tests=["regression"])
    assert results.selected == ["x0"]
    assert evidence(results, "x0", "regression").symbol == "Wald χ²"


def test_noise_takes_no_room_from_a_category_s_rarer_levels():
    rng = np.random.default_rng(0)
    level = rng.choice(16, 1500, p=[0.07] * 12 + [0.04] * 4)
    y = np.r_[[0] * 12, 1.6, -3, 1.6, -3][level] + rng.logistic(size=1500) > 2.6
    columns = {f"x{i}": rng.normal(size=1500) for i in range(30)}
    columns |= {"level": np.char.add("level ", level.astype(str)), "y": y}
    assert "level" in analyze(columns, tests=["regression"]).selected


def test_one_far_value_does_not_flatten_a_curve():
    x, z, noise = np.random.default_rng(1).normal(size=(3, 1000))
    y, x[0] = x * x + z + noise, 9999.5
    assert "x" in analyze({"x": x, "z": z, "y": y}, tests=["regression"]).selected
