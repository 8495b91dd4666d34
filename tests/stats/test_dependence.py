"""Rows that share a group, or follow each other in time."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.signal import lfilter

from benchmarks.simulated import table
from tests.running import EXAMPLES, analyze, feature


def test_repeating_each_row_adds_no_evidence():
    x, y = np.random.default_rng(0).normal(size=(2, 150))
    once = feature(analyze({"x": x + 0.2 * y, "y": y}))
    repeated = {"x": np.repeat(x + 0.2 * y, 8), "y": np.repeat(y, 8), "id": np.arange(1200) // 8}
    results = analyze(repeated, dataset={"group": "id"})
    assert results.dependence.effective_rows == approx(150, rel=0.02)
    assert feature(results).log10_p == approx(once.log10_p, abs=0.2)
    assert feature(results).strength_high == approx(once.strength_high, abs=0.06)


@pytest.mark.parametrize("structure", ["clustered", "drifting"])
def test_declared_dependence_drops_noise_and_raises_no_question(structure):
    made = table("skewed", 1500, "noise", structure, seed=0)
    naive = analyze(
        made.frame.drop(columns=list(made.spec["dataset"])),
        dataset={"independent": True},
        tests=["association"],
    )
    results = analyze(made.frame, **made.spec, tests=["association"])
    assert len(naive.selected) >= 3 and results.selected == []
    assert not any(f.flags for f in results.features)


def test_weather_still_moves_bike_rentals_in_date_order():
    days = pd.read_csv(EXAMPLES / "bike_day.csv")
    types = {"weathersit": "categorical"}
    results = analyze(
        days, "cnt", dataset={"time": "dteday"}, features=types, other_features="infer"
    )
    assert {"temp", "weathersit"} <= {*results.selected}
    assert feature(results, "temp").effective_rows < 100


def test_many_levels_that_drift_together_are_no_discovery():
    rng = np.random.default_rng(0)
    t = np.arange(3000)
    drift, y = np.sin(t / 150), np.sin(t / 140) + rng.normal(size=3000) / 2
    codes = rng.permutation(400)[(60 * (drift + rng.normal(size=3000) / 3) + 200).astype(int)]
    steady = rng.integers(60, size=3000)
    columns = {"x": codes, "steady": steady, "t": t, "y": y + steady % 2 / 2}
    results = analyze(
        columns, dataset={"time": "t"}, features={"x": "categorical", "steady": "categorical"}
    )
    assert results.selected == ["steady"]


def remembering(rng, shape, memory):
    return lfilter([1], [1, -memory], rng.normal(size=shape)).ravel()


GROUP, TIME = np.divmod(np.arange(800), 80)
UNEQUAL = np.repeat(np.arange(60), np.maximum(1, 250 // np.arange(1, 61) ** 1.2).astype(int))
DESIGNS = {
    "panel": ({"group": GROUP, "time": TIME}, lambda rng: remembering(rng, (10, 80), 0.8)),
    "own slopes": ({"group": TIME}, lambda rng: rng.normal(size=80)[TIME] * (GROUP - 4.5)),
    "unequal groups": (
        {"group": UNEQUAL},
        lambda rng: rng.normal(size=60)[UNEQUAL] + rng.normal(size=len(UNEQUAL)) / 2,
    ),
    "walks": ({"time": np.arange(300)}, lambda rng: remembering(rng, 300, 1)),
    "trends": ({"time": np.arange(300)}, lambda rng: np.cumsum(rng.normal(0.3, size=300))),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_is_seldom_kept_or_called_useful(design):
    keys, series = DESIGNS[design]
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(6):
        columns = {name: series(rng) for name in "abcdefghy"} | keys
        results = analyze(
            columns, dataset={key: key for key in keys}, tests=["association", "regression"]
        )
        alarms += any(v.passed for f in results.features for v in f.verdicts.values())
    assert alarms <= 1


def test_a_chart_s_intervals_allow_for_a_clustered_target():
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=800), "id": GROUP, "y": rng.normal(size=10)[GROUP]}
    spec = {"target": {"name": "y", "type": "numeric"}, "dataset": {"group": "id"}}
    middle = feature(analyze(columns, **spec)).chart.bins[2].estimates[0]
    # Ten independent values give a standard error of their spread over √10.
    assert middle.high - middle.value == approx(1.96 * columns["y"].std() / 10**0.5, rel=0.15)
