"""Scorecard bins, a feature's own bins and codes, and the columns of the tests that decide."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, chi2_contingency

from selectreport import SpecError
from selectreport.report.formats import render
from selectreport.stats.partition import SHAPED_COST, best_starts
from selectreport.stats.scorecard import round_between
from tests.running import analyze, evidence, feature

IV = ["information_value"]


def inquiries(rows=3000):
    rng = np.random.default_rng(0)
    x = rng.poisson(1.5, rows)
    y = rng.random(rows) < 0.1 + 0.07 * x
    x[:200], x[200:300], y[:200] = 98, -1, rng.random(200) < 0.05
    return pd.DataFrame({"x": x, "y": y})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(0, 30)), min_size=1, max_size=7))
def test_the_monotone_search_equals_trying_every_partition(cells):
    events, rows = np.array([b for _, b in cells]), np.array([a + b for a, b in cells])

    def worth(starts):
        n, k = np.add.reduceat(rows, starts), np.add.reduceat(events, starts)
        if (np.diff(k / n) <= 0).any() or (n.min() < 10 and len(starts) > 1):
            return -np.inf
        rates = np.repeat(k / n, np.diff([*starts, len(rows)]))
        return binom.logpmf(events, rows, rates).sum() - SHAPED_COST * len(starts)

    inner = range(1, len(rows))
    every = ([0, *c] for size in range(len(rows)) for c in itertools.combinations(inner, size))
    assert worth(best_starts(rows, np.c_[rows - events, events], 10, 1)) == pytest.approx(
        max(map(worth, every))
    )


@given(*[st.floats(-1e100, 1e100, allow_subnormal=False)] * 2)
def test_a_cut_point_parts_its_neighbours(a, b):
    low, high = sorted((a, b))
    assert low == high or low < round_between(low, high) <= high


def test_a_small_tail_and_a_valley_are_found():
    rng = np.random.default_rng(1)
    x, u = rng.random((2, 6000))
    y = rng.random(6000) < np.where(x > 0.975, 0.94, 0.05 + (u - 0.5) ** 2)
    results = analyze({"x": x, "u": u, "y": y}, tests=IV)
    last = feature(results).chart.bins[-1]
    assert last.estimates[0].value > 0.85 and last.n >= 60
    rates = [bin.estimates[0].value for bin in feature(results, "u").chart.bins]
    assert min(rates[0], rates[-1]) > 2 * min(rates)


def test_noise_gets_honest_p_values_and_chance_levels():
    rng = np.random.default_rng(2)
    noise = {f"x{i}": rng.normal(size=600) for i in range(120)}
    results = analyze(noise | {"y": rng.random(600) < 0.3}, tests=IV)
    tests = [evidence(results, name, IV[0]) for name in noise]
    assert results.selected == [] and sum(t.p_value < 0.05 for t in tests) <= 9
    ratio = np.mean([t.statistic for t in tests]) / np.mean([t.chance for t in tests])
    assert 0.7 < ratio < 1.3


@pytest.mark.parametrize("tests", [IV, ["association"]])
def test_a_feature_s_own_bins_and_codes_are_used(tests):
    frame, own = inquiries(), {"missing": [-1], "special": {98: "not asked"}, "bins": [1, 3]}
    results = analyze(frame, features={"x": own}, tests=tests)
    chart = feature(results).chart
    labels = ["under 1", "1 to under 3", "3 and over", "not asked (98)", "missing"]
    assert [bin.label for bin in chart.bins] == labels and chart.cut_points == [1, 3]
    groups = pd.cut(frame.x, [-1, 0, 1, 3, 98, 99], right=False)
    table = pd.crosstab(groups, frame.y).to_numpy()[[1, 2, 3, 4, 0]]
    assert [bin.n for bin in chart.bins] == table.sum(axis=1).tolist()
    if tests == IV:
        good, bad = (table / table.sum(axis=0)).T
        assert [bin.woe for bin in chart.bins] == pytest.approx(np.log(good / bad))
        assert evidence(results).statistic == pytest.approx((good - bad) @ np.log(good / bad))


@pytest.mark.parametrize(("expect", "flags"), [("increasing", []), ("decreasing", ["unexpected"])])
def test_expect_makes_bins_monotone_and_flags_the_other_trend(expect, flags):
    own = {"missing": [-1], "special": [98], "expect": expect}
    found = feature(analyze(inquiries(), features={"x": own}, tests=IV))
    steps = np.diff([bin.woe for bin in found.chart.bins if bin.kind == "value"])
    assert found.flags == flags and len(steps) >= (0 if flags else 2)
    assert ((steps > 0) if flags else (steps < 0)).all()


def test_weights_count_in_the_information_value():
    frame = inquiries().assign(w=lambda f: 1 + 3 * (f.index % 3 == 0) * f.y)
    spec = {"dataset": {"weight": "w"}, "features": {"x": {"expect": "increasing"}}, "tests": IV}
    found = feature(analyze(frame, **spec))
    bins = np.digitize(frame.x, found.chart.cut_points)
    good, bad = pd.crosstab(bins, frame.y, frame.w, aggfunc="sum", normalize="columns").to_numpy().T
    assert found.tests[0].statistic == pytest.approx((good - bad) @ np.log(good / bad))


def test_no_bin_has_fewer_than_five_rows():
    frame = inquiries().assign(level=lambda f: np.where(f.index == 9, "secret", f.x % 2 == 0))
    frame.loc[400, "x"] = 77
    features = {"x": {"special": [77], "bins": [1, 500]}, "level": {}}
    for found in analyze(frame, features=features, tests=IV).features:
        assert min(bin.n for bin in found.chart.bins) >= 5
        assert "secret" not in found.chart.model_dump_json()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"bins": [3, 1]}, "must rise"),
        ({"bins": ["low"]}, "must be a number"),
        ({"bins": []}, "from 1 to 100"),
        ({"type": "categorical", "expect": "increasing"}, "needs an order"),
        ({"missing": [9], "special": {9: "?"}}, "both"),
        ({"role": "protected", "decision": "keep", "reason": "r"}, "is protected"),
    ],
)
def test_what_cannot_be_honoured_is_refused(own, message):
    with pytest.raises(SpecError, match=message):
        analyze(inquiries(400), features={"x": own})


def test_the_deciding_test_has_a_column_everywhere():
    results = analyze(inquiries(), tests=IV)
    value = evidence(results).statistic
    assert results.to_frame()["information_value"].tolist() == [value]
    assert repr(value) in render(results, "csv").decode()
    page_one, rest = render(results, "html").decode().split('<nav aria-label="Contents">')
    for text in (page_one, rest.split('id="features"')[0], render(results, "md").decode()):
        assert f"{value:.4f}" in text and "Information value" in text


@pytest.mark.parametrize("values", [1, 10])
def test_association_tells_special_codes_apart(values):
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 2000, p=[0.7, 0.15, 0.15])
    x = np.where(kind, 97 + kind, rng.integers(values, size=2000))
    y = rng.random(2000) < np.array([0.4, 0.75, 0.05])[kind]
    results = analyze({"x": x, "y": y}, features={"x": {"special": [98, 99]}})
    assert (results.selected, feature(results).found_by) == (["x"], "missingness")
    expected = chi2_contingency(pd.crosstab(kind, y)).statistic
    assert evidence(results, test="missingness").statistic == pytest.approx(expected)


def test_special_codes_can_reveal_a_protected_attribute():
    rng = np.random.default_rng(0)
    sex, coded, z = rng.integers(2, size=2000), rng.random(2000) < 0.6, rng.normal(size=2000)
    table = {"x": np.where(coded, 98 + sex, z), "sex": sex, "y": z + rng.normal(size=2000) > 0}
    own = {"x": {"special": [98, 99]}, "sex": {"role": "protected"}}
    found = feature(analyze(table, features=own))
    assert "proxy" in found.flags
    assert found.proxies[0].strength == pytest.approx(0.6**0.5, abs=0.03)


def test_an_unused_cut_point_is_noted_without_information_value():
    results = analyze(inquiries(), features={"x": {"bins": [1, 500]}}, tests=["association"])
    assert any(n.startswith("x: 1 cut point") and "unused" in n for n in results.notices)


def test_the_validation_section_rounds_a_rate_as_page_one_does():
    rows = np.arange(2500)
    table = {"x": rows % 7, "late": rows // 2000, "y": (rows < 719) | (rows >= 2400)}
    page = render(analyze(table, dataset={"validation": {"late": 1}}), "html").decode()
    assert "is 20.0% of them, and 35.9% of the development rows" in page


def test_a_feature_of_special_codes_alone_is_tested_as_levels():
    table = {"x": [98, 99] * 100, "y": [0, 1] * 70 + [1, 0] * 30}
    for kind in ("infer", "categorical"):
        found = feature(analyze(table, features={"x": {"type": kind, "special": [98, 99]}}))
        assert (found.type, found.decision) == ("categorical", "keep")
    own = {"type": "numeric", "special": [98, 99]}
    assert "remove its `special`" in feature(analyze(table, features={"x": own})).explanation
    assert analyze(table).selected == ["x"]
