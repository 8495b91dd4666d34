"""Every large effect is kept, and is described truly."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import chi2, chi2_contingency, fisher_exact
from scipy.stats.contingency import crosstab, relative_risk
from sklearn.metrics import mutual_info_score

from benchmarks import hard_cases
from benchmarks.hard_cases import LARGE_EFFECTS, noise, noise_kept
from selectreport.report import render
from tests.running import EXAMPLES, analyze, evidence, feature, from_table

rng = np.random.default_rng


@pytest.mark.parametrize("make", LARGE_EFFECTS)
def test_a_large_effect_is_kept_and_shown(make):
    results = hard_cases.run(make(rng(0)))
    found = feature(results)
    assert found.decision == "keep" and found.strength > 0.12 and noise_kept(results) <= 1
    test = evidence(results, test=found.found_by)
    assert found.log10_p == approx(test.log10_p - np.log10(test.weight))
    assert test.h0 in render(results, "html").decode().replace("&#39;", "'")


def test_an_interaction_names_its_partner_and_agrees_with_a_robust_regression():
    x, z = rng(0).uniform(-1, 1, (2, 3000))
    y = 0.4 * x * z + z / 3 + rng(3).normal(size=3000)
    results = analyze(noise(rng(1), 3000, 3).assign(x=x, z=z, y=y))
    found = evidence(results, test="interaction")
    assert found.partner == "z" and "together with z" in feature(results).explanation
    fit = sm.OLS(y, sm.add_constant(np.c_[x, z, x * z])).fit(cov_type="HC0")
    assert found.statistic == approx(fit.tvalues[3], rel=0.15)
    first, *_, last = found.chart.bins
    assert first.estimates[0].value > last.estimates[0].value
    assert first.estimates[-1].value < last.estimates[-1].value


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, 1000), st.sampled_from([0.02, 0.5, None]))
def test_rare_flags_and_rare_classes_do_not_interact_by_chance(seed, rate):
    random = rng(seed)
    frame = (noise(random, 1500, 12) > 1.9).join(noise(random, 1500, 3).add_suffix("n"))
    y = random.lognormal(0, 2, 1500) if rate is None else random.random(1500) < rate
    results = hard_cases.run(frame.assign(y=y))
    assert min(evidence(results, name, "interaction").p_value for name in frame) > 2e-3


def test_interactions_can_be_listed_and_repeated_in_half_samples():
    frame = hard_cases.product(rng(0))
    assert feature(analyze(frame, tests=["pearson"])).flags == ["disputed"]
    results = analyze(frame, tests=["pearson", "interaction", "stability"])
    assert feature(results).stability.frequency == 1 and "x" in results.selected


def test_age_is_found_for_the_children_on_the_titanic():
    passengers = pd.read_csv(EXAMPLES / "titanic.csv").dropna(subset="Age")
    results = analyze(passengers[["Age", "Survived"]], "Survived")
    found = evidence(results, "Age", "band")
    young = passengers["Age"] <= float(found.contingency.rows[1].split()[-1])
    assert results.selected == ["Age"] and passengers["Age"][young].max() < 10
    assert found.contingency.observed == crosstab(young, passengers["Survived"]).count.tolist()


def test_ratings_are_also_read_in_their_order():
    x, error = rng(2).normal(size=(2, 500))
    y = np.digitize(0.15 * x + error, np.linspace(-1.6, 1.6, 8))
    assert feature(analyze({"x": x, "y": y})).found_by == "order"
    declared = analyze({"x": x, "y": y}, {"name": "y", "type": "categorical"})
    assert "order" not in [test.test for test in feature(declared).tests]


def test_time_keeps_the_calendar_and_the_weather_and_finds_related_walks():
    days = pd.read_csv(EXAMPLES / "bike_day.csv")
    days = days.drop(columns=["casual", "registered"], errors="ignore")
    kept = analyze(days, "cnt", dataset={"time": "dteday"}, tests=["association"]).selected
    assert {"temp", "hum", "weathersit", "yr", "season"} <= {*kept}
    results = hard_cases.run(hard_cases.related_walks(rng(0)), dataset={"time": "t"})
    assert len(results.selected) - noise_kept(results) >= 4 and noise_kept(results) <= 1


def test_mutual_information_has_a_bin_for_missing_values():
    y = rng(0).random(2000) < 0.3
    x = np.where(rng(1).random(2000) < 0.1 + 0.6 * y, None, rng(2).choice(list("abc"), 2000))
    found = evidence(analyze({"x": x, "y": y}), test="mutual_information")
    assert found.statistic == approx(mutual_info_score(x.astype(str), y))


def test_a_near_identifier_stands_in_for_nothing():
    plane = rng(0).integers(400, size=8000)
    late = rng(1).random(8000) < 0.1 + 0.04 * (plane % 6) + 0.3 * rng(2).random(400)[plane]
    columns = {
        "plane": np.char.add("N", plane.astype(str)),
        "x": np.array(list("abcdef"))[plane % 6],
    }
    spec = {"dataset": {"independent": True}, "decision": {"by": ["association", "redundancy"]}}
    assert "x" in analyze(columns | {"y": late}, **spec).selected


@pytest.mark.parametrize(
    ("positive", "table"), [(1, [[168, 20], [4, 8]]), (0, [[20, 168], [8, 4]])]
)
def test_ratios_point_to_the_positive_class(positive, table):
    results = analyze(from_table(table), {"name": "y", "positive": positive})
    assert evidence(results).effect.value == approx(fisher_exact([[168, 20], [4, 8]]).statistic)
    expected, found = relative_risk(8, 12, 20, 188), feature(results).risk_ratio
    assert (found.value, found.low) == approx(
        (expected.relative_risk, expected.confidence_interval().low)
    )


def test_a_tenfold_risk_of_a_rare_event_is_strong():
    found = feature(analyze(from_table([[89_910, 90], [9_900, 100]])))
    assert found.strength < 0.1 and found.strength_label == "strong"
    assert "10 times as common" in found.explanation


def test_strength_for_classes_is_goodman_and_kruskal_s_tau():
    table = np.array([[3000, 2000, 0], [0, 0, 60]]) + 5
    shares = table / table.sum()
    overall = (shares.sum(axis=0) ** 2).sum()
    tau = ((shares**2 / shares.sum(axis=1, keepdims=True)).sum() - overall) / (1 - overall)
    results = analyze(from_table(table), {"name": "y", "type": "categorical"})
    assert feature(results).strength == approx(tau**0.5, rel=0.01)


def test_pearson_s_interval_is_as_wide_as_the_bootstrap_s():
    y, error = rng(0).uniform(-1, 1, (2, 2000))
    x = 0.3 * y + 1.7 * abs(y) * error
    draws = rng(1).integers(2000, size=(400, 2000))
    spread = np.std([np.corrcoef(x[rows], y[rows])[0, 1] for rows in draws])
    found = evidence(analyze({"x": x, "y": y}, tests=["pearson"])).effect
    assert found.high - found.low == approx(2 * 1.96 * spread, rel=0.1)


def test_a_sign_that_turns_is_flagged():
    kind = rng(0).integers(3, size=600)
    x = rng(1).normal(size=600) - 3 * kind
    columns = {
        "kind": np.array(list("abc"))[kind],
        "x": x,
        "y": x + 6 * kind + rng(2).normal(size=600),
    }
    assert feature(analyze(columns)).flags == ["reversed"]


def test_a_deciding_regression_follows_a_curve():
    x, z, error = rng(0).normal(size=(3, 1000))
    results = analyze({"x": x, "z": z, "y": x * x + z + error}, decision={"by": ["regression"]})
    assert {*results.selected} == {"x", "z"} and results.regression.r_squared > 0.6


def _days(random, rows=2000):
    return pd.Timestamp("2023") + pd.to_timedelta(random.integers(700, size=rows), "D")


def _partner(kind, random):
    """A partner, where it turns the effect round, and a panel that must show that."""
    z, codes, days = random.normal(size=2000), random.integers(8, size=2000), _days(random)
    return {
        "missing": (np.where(codes < 4, np.nan, z), codes < 4, "z: missing"),
        "codes": (codes, np.isin(codes, [1, 2, 5, 6]), "z: any other"),
        "size": (z, abs(z) > 0.674, "z: "),
        "weekend": (days, np.asarray(days.day_of_week > 4), "z: the weekend"),
    }[kind]


@pytest.mark.parametrize("kind", ["missing", "codes", "size", "weekend"])
def test_an_effect_that_turns_with_a_finer_contrast_is_kept(kind):
    z, turned, panel = _partner(kind, random := rng(0))
    x, error = random.normal(size=(2, 2000))
    y = 4 * x * (turned - turned.mean()) + error > 0
    results = hard_cases.run(noise(random, 2000, 4).assign(x=x, z=z, y=y))
    assert {"x", "z"} <= {*results.selected} and noise_kept(results) <= 1
    assert any(panel in name for name in evidence(results, test="interaction").chart.series)


@pytest.mark.parametrize("slope", [0, -2, 1])
def test_related_features_whose_effects_add_up_do_not_interact(slope):
    z, other, error = rng(0).normal(size=(3, 4000))
    x = z + other
    results = hard_cases.run(pd.DataFrame({"x": x, "z": z, "y": 2 * z + slope * x + error}))
    assert evidence(results, test="interaction").p_value > 0.05


def test_a_finer_contrast_that_echoes_a_main_effect_hides_no_interaction():
    z, other, w, error = rng(0).normal(size=(4, 3000))
    x = z + other / 2
    frame = pd.DataFrame({"x": x, "z": z, "w": w, "y": 2 * np.tanh(z) + z + 0.4 * x * w + error})
    found = evidence(hard_cases.run(frame), test="interaction")
    assert found.partner == "w" and found.p_value < 1e-6


def test_an_interaction_is_described_as_the_pair_s():
    x, z = rng(0).random((2, 2000)) < 0.5
    y = rng(1).random(2000) < np.where(x & z, 0.5, np.where(x | z, 0.05, 0.4))
    results = analyze({"x": x, "z": z, "y": y})
    expected = relative_risk(y[x & z].sum(), (x & z).sum(), y[~(x & z)].sum(), (~(x & z)).sum())
    risk = feature(results).risk_ratio
    assert risk.value == approx(expected.relative_risk) and " and z is " in risk.direction
    assert "Rows in all" in render(results, "html").decode()
    page = render(analyze(hard_cases.product(rng(0))), "html").decode()
    assert "together with z, " in page and "no term for their product" in page


@pytest.mark.parametrize(
    ("make", "search", "weight", "times"),
    [
        (hard_cases.narrow_band, "band", 0.025, (100, 5000)),
        (hard_cases.weekday, "cycle", 0.02, (3.99, 4.01)),
    ],
)
def test_the_p_value_of_a_search_allows_for_it(make, search, weight, times):
    frame = make(rng(0))
    if search == "band":
        frame["y"] |= (abs(frame["x"] - 0.63) < 0.04) | (rng(1).random(2000) < 0.2)
    results = hard_cases.run(frame.assign(y=frame["y"] > 0.5))
    test, found = evidence(results, test=search), feature(results)
    alone = chi2_contingency(test.contingency.observed, correction=False).pvalue
    assert times[0] < test.p_value / alone < times[1] and test.weight == weight
    assert test.law is None and test.critical_value is None and "if p ≤ 0.05" in test.rule
    assert f"strength is {found.strength_low:.2f} to {found.strength_high:.2f}" in found.explanation


@pytest.mark.parametrize("by", [["association", "regression"], ["regression"]])
def test_a_deciding_regression_keeps_effects_that_it_has_no_term_for(by):
    a, b, error = (random := rng(0)).normal(size=(3, 2000))
    w, k = _days(random), random.integers(21, size=2000)
    y = 2 * a * b + 3 * np.asarray(w.day_of_week > 4) + 3 * (k % 2) + error
    results = analyze(noise(random, 2000, 3).assign(a=a, b=b, w=w, k=k, y=y), decision={"by": by})
    assert {*results.selected} == {*"abwk"} and not {*"abwk"} & {
        s.feature for s in results.regression.steps
    }
    if by == ["regression"]:
        assert feature(results, "a").reason == "no_term"
        assert "no term for its interaction with b" in feature(results, "a").explanation
    assert "no ground for removal" in render(results, "html").decode()


def test_class_codes_are_read_as_classes_in_a_small_table():
    y = rng(0).integers(26, size=150)
    results = hard_cases.run(noise(rng(1), 150).assign(x=y % 2 + rng(2).normal(0, 0.3, 150), y=y))
    assert results.selected == ["x"] and feature(results).found_by == "classes"


def test_the_first_days_of_the_month_are_found():
    x = _days(rng(0))
    results = hard_cases.run(
        pd.DataFrame({"x": x, "y": 3.0 * np.asarray(x.day < 3) + rng(1).normal(size=2000)})
    )
    assert evidence(results, test="cycle").chart.by == "the day of the month of x"
    assert results.selected == ["x"]


def rare_events(chance, x, seed=0, others=("no",)):
    random = np.random.default_rng(seed)
    y = np.where(random.random(len(x)) < chance, "yes", random.choice(others, len(x)))
    return hard_cases.run(pd.DataFrame({"x": x, "y": y})).features[0], y == "yes"


LETTERS = np.tile(list("abcde"), 12_000)


@pytest.mark.parametrize(
    ("chance", "others"), [(0.001, ["no"]), (0.1, ["no"]), (0.001, ["p", "q"]), (0.1, ["p", "q"])]
)
def test_the_risk_ratio_names_the_level_that_differs(chance, others):
    inside = LETTERS == "c"
    found, event = rare_events(np.where(inside, chance, 0.01), LETTERS, others=others)
    expected = relative_risk(event[inside].sum(), 12_000, event[~inside].sum(), 48_000)
    ratio = found.risk_ratio
    assert ratio.value == pytest.approx(expected.relative_risk)
    assert (ratio.low, ratio.high) == pytest.approx(expected.confidence_interval())
    assert (found.strength_label, "where x is c " in found.explanation) == ("strong", True)


def test_a_level_without_events_gets_poisson_s_upper_limit():
    found, event = rare_events(np.where(LETTERS == "c", 0, 0.01), LETTERS)
    high = chi2.ppf(0.975, 2) / 2 / (event.sum() / 4)
    assert (found.risk_ratio.value, found.risk_ratio.high) == (0, pytest.approx(high))


def test_a_protective_level_is_named_under_weights():
    random = np.random.default_rng(0)
    y = random.random(60_000) < np.where(LETTERS == "c", 0.001, 0.01)
    frame = pd.DataFrame({"x": LETTERS, "y": y, "w": random.uniform(1, 3, 60_000)})
    ratio = hard_cases.run(frame, dataset={"weight": "w"}).features[0].risk_ratio
    assert ratio.low < 0.1 < ratio.high < 0.3
    assert "where x is c " in ratio.direction


@pytest.mark.parametrize("seed", range(5))
def test_an_interaction_is_found_for_class_codes(seed):
    random = np.random.default_rng(seed)
    y, x = random.integers(26, size=1500), random.normal(size=1500)
    # The signs are symmetric about the middle code, so its rank says nothing.
    signs = random.choice([-1, 1], 13)[np.minimum(y, 25 - y)]
    frame = pd.DataFrame({"x": x, "z": x * signs + random.normal(0, 0.3, 1500), "y": y})
    assert {*hard_cases.run(frame).selected} == {"x", "z"}


def test_mutual_information_does_not_deny_a_tail_that_its_bins_hide():
    random = np.random.default_rng(1)
    x = random.random(2000)
    frame = pd.DataFrame({"x": x, "y": random.normal(size=2000) + 8 * (x > 0.99)})
    tests = ["association", "mutual_information"]
    found = hard_cases.run(frame, tests=tests, decision={"by": tests[1]}).features[0]
    assert "although the association tests find an effect" in found.explanation


@pytest.mark.parametrize("dataset", [{}, {"weight": "w"}])
@pytest.mark.parametrize("word", ["only", "never"])
def test_the_level_that_has_all_events_or_none_is_named(dataset, word):
    random = np.random.default_rng(0)
    y = (random.random(60_000) < 0.01) & ((LETTERS == "a") == (word == "only"))
    frame = pd.DataFrame({"x": LETTERS, "y": y, "w": random.uniform(1, 1.2, 60_000)})
    found = hard_cases.run(frame, dataset=dataset, features={"x": "categorical"}).features[0]
    expected = y.sum() * (4 if word == "only" else 1 / 4)
    assert f"{word} occurs where x is a" in found.explanation and found.strength_label == "strong"
    assert found.risk_ratio.high == pytest.approx(chi2.ppf(0.975, 2) / 2 / expected, rel=0.1)


def test_only_a_rare_class_that_differs_gets_a_ratio():
    random = np.random.default_rng(0)
    y = np.where(random.random(60_000) < np.where(LETTERS == "a", 0.55, 0.5), "p", "q")
    y[random.random(60_000) < 0.001] = "r"
    assert hard_cases.run(pd.DataFrame({"x": LETTERS, "y": y})).features[0].risk_ratio is None
    y[random.random(60_000) < np.where(LETTERS == "c", 0.1, 0.01)] = "s"
    ratio = hard_cases.run(pd.DataFrame({"x": LETTERS, "y": y})).features[0].risk_ratio
    assert "y = s" in ratio.direction and ratio.low < 10 < ratio.high
