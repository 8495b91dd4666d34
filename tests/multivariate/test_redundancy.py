"""Near-duplicates across types."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import spearmanr

from tests.running import analyze, feature


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(0)
    a, code = rng.normal(size=1000), rng.integers(6, size=1000)
    return {
        "a": a,
        "curved": np.exp(a + rng.normal(0, 0.15, 1000)),
        "city": np.array([f"city {i}" for i in code]),
        "code": np.array([f"k{5 * i % 6}k" for i in code]),
        "other": 0.6 * a + rng.normal(size=1000),
        "y": a + code % 2 + rng.normal(size=1000),
    }


def test_the_weaker_twin_is_flagged(columns):
    results = analyze(columns)
    twins = {twin.feature: (twin.of, twin.similarity) for twin in results.redundancy.twins}
    rho = spearmanr(columns["a"], columns["curved"]).statistic
    assert twins == {"curved": ("a", approx(rho)), "code": ("city", approx(1))}
    assert {f.name for f in results.features if "redundant" in f.flags} == set(twins)
    assert len(results.selected) == 5
    names = results.redundancy.names
    assert abs(names.index("city") - names.index("code")) == 1


def test_when_it_decides_the_weaker_goes_and_the_other_is_named(columns):
    results = analyze(columns, decision={"by": ["association", "redundancy"]})
    assert set(results.selected) == {"a", "city", "other"}
    assert "repeats city, which is kept" in feature(results, "code").explanation


def test_a_twin_stays_if_the_spec_drops_the_stronger(columns):
    features = {"a": {"decision": "drop", "reason": "Retired"}}
    policy = {"by": ["association", "redundancy"]}
    results = analyze(columns, features=features, other_features="infer", decision=policy)
    assert "curved" in results.selected


def test_twins_with_thousands_of_levels():
    rng = np.random.default_rng(0)
    shop, other = rng.integers(3000, size=(2, 12_000))
    columns = {"shop": shop, "till": shop * 7 % 3001, "other": other, "y": rng.normal(size=12_000)}
    twins = analyze(columns, features={"*": "categorical"}).redundancy.twins
    assert [({twin.feature, twin.of}, twin.similarity) for twin in twins] == [
        ({"shop", "till"}, approx(1))
    ]
