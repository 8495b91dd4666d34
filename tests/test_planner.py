"""Which test each pair of types gets."""

import numpy as np
import pandas as pd
import pytest

from tests.running import analyze, evidence

TYPES = ["binary", "categorical", "ordinal", "numeric"]
WELL_BEHAVED = {
    "binary": ["chi_square", "chi_square", "mann_whitney", "welch_t"],
    "categorical": ["chi_square", "chi_square", "kruskal", "anova"],
    "ordinal": ["trend", "kruskal", "spearman", "spearman"],
    "numeric": ["welch_t", "anova", "spearman", "pearson"],
    "datetime": ["welch_t", "anova", "spearman", "pearson"],
}


def column(kind, rng, rows=600):
    if kind == "datetime":
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    return (
        rng.normal(size=rows)
        if kind == "numeric"
        else rng.integers(2 if kind == "binary" else 4, size=rows)
    )


@pytest.mark.parametrize("target", TYPES)
def test_every_cell_of_the_type_table(target):
    rng = np.random.default_rng(0)
    columns = {kind: column(kind, rng) for kind in WELL_BEHAVED} | {"y": column(target, rng)}
    results = analyze(columns, {"name": "y", "type": target}, features={k: k for k in WELL_BEHAVED})
    for kind, tests in WELL_BEHAVED.items():
        found = evidence(results, kind)
        assert (found.test, found.p_method) == (tests[TYPES.index(target)], "large_sample")
        assert kind in found.h0 and found.effect.low <= found.effect.value <= found.effect.high


@pytest.mark.parametrize(
    ("target", "test"),
    [("binary", "mann_whitney"), ("categorical", "kruskal"), ("numeric", "spearman")],
)
def test_skew_calls_for_ranks(target, test):
    rng = np.random.default_rng(0)
    found = evidence(analyze({"x": rng.lognormal(size=600), "y": column(target, rng)}))
    assert found.test == test and "skewness" in found.why


def test_thin_counts_call_for_an_exact_test():
    found = evidence(analyze({"x": np.arange(200) < 5, "y": np.arange(200) % 9 == 0}))
    assert (found.test, found.p_method) == ("fisher_exact", "exact")


def test_shuffling_the_target_changes_no_choice():
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=300)
    columns = {"a": y + rng.normal(size=300), "b": y > 4, "c": np.maximum(y - 5, 0)}
    plans = [
        {f.name: (f.tests[0].test, f.tests[0].why) for f in analyze(columns | {"y": t}).features}
        for t in (y, rng.permutation(y))
    ]
    assert plans[0] == plans[1]


def test_listed_tests_are_used_where_they_fit():
    rng = np.random.default_rng(0)
    columns = {"x": rng.lognormal(size=99), "z": column("binary", rng, 99), "y": np.arange(99) % 2}
    results = analyze(columns, tests=["anova"])
    assert [test.test for test in results.features[0].tests] in (["anova"], ["chi_square"])
    assert not evidence(results).conditions[0].met and evidence(results).p_method == "large_sample"
    assert "No listed test fits" in evidence(results, "z").why


@pytest.mark.parametrize("positive", ["a", "b"])
@pytest.mark.parametrize("test", ["welch_t", "mann_whitney", "trend", "pearson", "kendall"])
def test_an_effect_is_positive_when_the_feature_is_higher_in_the_positive_class(test, positive):
    rng = np.random.default_rng(0)
    y = rng.choice(["a", "b"], 200)
    columns = {"x": (y == positive) + rng.normal(size=200), "y": y}
    results = analyze(columns, {"name": "y", "positive": positive}, features={"x": {"test": test}})
    assert evidence(results).effect.low > 0 and " positive " in results.features[0].explanation
    assert results.regression.terms[1].coefficient > 0
