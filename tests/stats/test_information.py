"""Mutual information and its chance level."""

import numpy as np
from pytest import approx
from sklearn.metrics import mutual_info_score

from tests.running import analyze, evidence


def test_the_chance_level_is_the_mean_over_shufflings():
    rng = np.random.default_rng(0)
    x, y = rng.geometric(0.3, 80), rng.integers(3, size=80)
    results = analyze({"x": x, "y": y}, features={"x": "categorical"})
    found = evidence(results, test="mutual_information")
    assert found.statistic == approx(mutual_info_score(x, y))
    shuffled = [mutual_info_score(x, rng.permutation(y)) for _ in range(400)]
    assert found.chance == approx(np.mean(shuffled), rel=0.04)


def test_neighbours_estimate_the_information_of_a_normal_pair():
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    tests = [{"mutual_information": {"method": "knn", "neighbors": 10}}]
    results = analyze({"x": x, "y": 0.8 * x + 0.6 * noise}, tests=tests)
    assert evidence(results).statistic == approx(-np.log(0.6), abs=0.03)
    assert results.selected == ["x"]
