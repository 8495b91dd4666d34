"""Half-samples and training folds repeat the spec's own selection, and each ranking is its own."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.metrics import mutual_info_score

from tests.running import analyze, feature

MEASURES = {
    "statistic": lambda x, y: chi2_contingency(crosstab(x, y).count).statistic,
    "mutual_information": mutual_info_score,
}


@pytest.mark.parametrize("rank_by", MEASURES)
def test_a_ranking_follows_its_own_measure_in_half_samples_too(rank_by):
    rng = np.random.default_rng(5)
    y = rng.integers(8, size=4000)
    y = np.where(rng.random(4000) < 0.7, y % 2, y)
    columns = {
        "large classes": (y % 2) ^ (rng.random(4000) < 0.08),
        "small classes": np.char.add("k", np.where(y > 1, y, 0).astype(str)),
    }
    blurred = rng.random(4000) < 0.15
    columns["small classes"][blurred] = rng.permutation(columns["small classes"][blurred])
    best = max(columns, key=lambda name: MEASURES[rank_by](columns[name], y))
    columns["y"] = np.char.add("c", y.astype(str))
    tests = ["association", "mutual_information", "stability"]
    assert analyze(columns, tests=tests, decision={"top_k": 1}).selected != [best]
    results = analyze(columns, tests=tests, decision={"top_k": 1, "rank_by": rank_by})
    assert results.selected == [best]
    assert feature(results, best).stability.frequency > 0.9


def test_half_samples_repeat_a_deciding_information_value():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    columns = {"x": 0.1 * y + rng.normal(size=20_000), "clear": y + rng.normal(size=20_000), "y": y}
    results = analyze(columns, tests=[{"information_value": {"threshold": 0.1}}, "stability"])
    assert [f.stability.frequency for f in results.features] == [1, 0]


def test_folds_rank_by_the_test_that_ranks_the_full_table():
    y, error, a, b = np.random.default_rng(1).normal(size=(4, 1200))
    columns = {"reading": y + error, "error": error + a / 10, "weak": 0.3 * y + b, "y": y}
    policy = {"by": [], "top_k": 2, "rank_by": "p_value"}
    results = analyze(columns, tests=["regression", "model_check"], decision=policy)
    assert set(results.selected) == {"reading", "error"}
    assert results.model_check.selected_features.value > 0.9


@pytest.mark.parametrize(
    "tests", [["model_check"], ["probes"], ["stability"], ["variance", "probes"]]
)
def test_a_check_that_only_informs_does_not_keep_noise(tests):
    x, noise, error = np.random.default_rng(0).normal(size=(3, 300))
    assert analyze({"x": x, "noise": noise, "y": x + error}, tests=tests).selected == ["x"]
