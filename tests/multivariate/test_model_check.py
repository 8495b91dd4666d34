"""What dropping cost, and whether another sample would decide the same."""

import numpy as np
import pytest

from tests.running import analyze, feature


@pytest.mark.parametrize("cuts", [None, [0], [-1, 1]])
def test_an_interaction_is_relied_on_and_noise_is_not(cuts):
    rng = np.random.default_rng(2)
    x = {name: rng.uniform(-1, 1, 900) for name in ("a", "b", "main", "n1", "n2", "n3")}
    y = 1.5 * np.sign(x["a"] * x["b"]) + x["main"] + rng.normal(size=900)
    y = y if cuts is None else np.digitize(y, cuts)
    tests, policy = ["shape", "spearman", "model_check"], {"alpha": 0.01}
    results = analyze(x | {"y": y}, tests=tests, decision=policy)
    assert {f.name for f in results.features if "useful_jointly" in f.flags} == {"a", "b"}
    assert results.model_check.difference.high < 0


def test_selection_is_redone_in_each_fold():
    rng = np.random.default_rng(0)
    x = {f"x{i}": rng.normal(size=150) for i in range(80)}
    policy = {"by": [], "top_k": 8}
    results = analyze(x | {"y": np.arange(150) % 2}, tests=["model_check"], decision=policy)
    # Eight of eighty noise columns, picked on all rows, would score an AUC near 0.7.
    assert (
        results.model_check.selected_features.low < 0.5 < results.model_check.selected_features.high
    )


def test_stability_tells_a_sure_feature_from_a_borderline_one():
    rng = np.random.default_rng(0)
    y = rng.normal(size=1000)
    noise = rng.normal(size=(2, 1000))
    noise -= np.outer(noise @ y / (y @ y), y)
    columns = {"sure": y + noise[0], "x": 0.075 * y + noise[1], "y": y}
    results = analyze(columns, tests=["association", "stability"])
    assert feature(results, "sure").stability.frequency == 1
    assert (feature(results).decision, feature(results).flags) == ("keep", ["unstable"])
    policy = {"by": ["association", "stability"]}
    results = analyze(columns, tests=["association", "stability"], decision=policy)
    assert feature(results).reason == "unstable"


def test_a_shift_over_time_is_flagged_and_a_steady_feature_is_not():
    rng = np.random.default_rng(0)
    y, t = rng.normal(size=3000), np.arange(3000)
    columns = {"x": y + rng.normal(size=3000) + 2 * (t > 2000), "steady": y + rng.normal(size=3000)}
    results = analyze(
        columns | {"t": t, "y": y}, dataset={"time": "t"}, tests=["association", "stability"]
    )
    assert (feature(results).flags, feature(results, "steady").flags) == (["unstable"], [])
    assert feature(results).stability.periods[-1].psi > 1
