"""With a time column, only what the calendar fixes may describe the target's trend and seasons."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.signal import lfilter
from statsmodels.tsa.stattools import adfuller

from benchmarks import hard_cases
from selectreport.univariate.calendar import Calendar, dickey_fuller

rng = np.random.default_rng
DAYS = pd.date_range("2020", periods=730)
PARTS = pd.DataFrame({"year": DAYS.year, "month": DAYS.month, "weekday": DAYS.day_of_week})
UNRELATED = {
    "steps": lambda random: pd.DataFrame(np.arange(730)[:, None] > random.integers(70, 660, 4)),
    "totals": lambda random: pd.DataFrame(1.5 * random.poisson(2, (730, 4)).cumsum(axis=0)),
    "calendar": lambda _: PARTS,
}


def drifting(random, memory):
    return lfilter([1], [1, -memory], random.normal(size=730))


def kept(features, y):
    frame = features.rename(columns=str).assign(y=y, t=DAYS)
    return hard_cases.run(frame, dataset={"time": "t"}).selected


@pytest.mark.parametrize("memory", [0.8, 1])
@pytest.mark.parametrize("kind", UNRELATED)
def test_unrelated_features_of_time_are_dropped(kind, memory):
    tables = [kept(UNRELATED[kind](r), drifting(r, memory)) for r in map(rng, range(6))]
    assert sum(map(bool, tables)) <= 1


def test_a_trend_and_seasons_are_kept():
    y = np.arange(730) / 150 + 3 * np.cos(2 * np.pi * DAYS.day_of_year.to_numpy() / 365)
    assert {*kept(PARTS, y + drifting(rng(0), 0.6))} == {"year", "month"}


def test_a_weekly_effect_is_kept_though_the_target_wanders():
    assert kept(PARTS, drifting(rng(0), 1) + 8 * (DAYS.day_of_week > 4)) == ["weekday"]


@pytest.mark.parametrize(("dates", "step"), [(True, 1), (True, 1 / 24), (False, 1)])
def test_a_long_smooth_series_is_not_taken_for_the_calendar(dates, step):
    rows, series = np.arange(20_000), rng(0).normal(size=(2, 20_000))
    calendar = Calendar(rows, rows * step, dates, series[:1])
    for values in (series[1].cumsum(), abs(series[1]).cumsum(), 1.0 * (rows >= 24 * 300)):
        assert calendar.design_effect(values) == np.inf
    assert calendar.design_effect(3.0 * rows) < 2


def test_dickey_fuller_agrees_with_statsmodels():
    series = drifting(rng(0), 0.9)
    assert dickey_fuller(series, 3)[0] == approx(
        adfuller(series, 3, "n", autolag=None, result_object=True).statistic
    )


STEP = np.arange(730)
ROTAS = pd.DataFrame(
    {
        "four on, four off": STEP // 4 % 2,
        "alternate weeks": STEP // 7 % 2,
        "thirty days": STEP // 30 % 2,
        "three shifts": np.array(["a", "b", "c"])[STEP // 3 % 3],
        "moon": np.sin(2 * np.pi * STEP / 29.53),
    }
)


@pytest.mark.parametrize("name", ROTAS)
@pytest.mark.parametrize("days", [DAYS.day_of_week < 7, DAYS.day_of_week < 5], ids=["all", "work"])
def test_a_cycle_of_the_feature_s_own_is_kept(name, days):
    x = ROTAS[name]
    y = 4 * (x == "a" if name == "three shifts" else x) + rng(0).normal(size=730)
    frame = pd.DataFrame({"x": x, "y": y, "t": DAYS})[days]
    assert hard_cases.run(frame, dataset={"time": "t"}).selected == ["x"]


@pytest.mark.parametrize("memory", [0, 0.8, 1])
def test_unrelated_cycles_are_dropped(memory):
    assert sum(bool(kept(ROTAS, drifting(rng(seed), memory))) for seed in range(10)) <= 1


@pytest.mark.parametrize("feature", [lambda t: np.sin(t * np.pi / 6), lambda t: t // 7 % 2])
def test_a_cycle_is_not_found_in_a_wandering_panel(feature):
    t, found = np.repeat(np.arange(140), 15), 0
    for random in map(rng, range(15)):
        y = random.normal(size=140).cumsum()[t] + random.normal(0, 0.3, len(t))
        frame = pd.DataFrame({"t": t, "x": feature(t), "y": y})
        found += len(hard_cases.run(frame, dataset={"time": "t"}).selected)
    assert found <= 1


def test_a_cycle_is_seldom_found_in_a_target_that_swings_at_random():
    x = pd.DataFrame({"x": np.sin(2 * np.pi * STEP / 11)})
    targets = (lfilter([1], [1, -1.6, 0.9], rng(seed).normal(size=730)) for seed in range(20))
    assert sum(bool(kept(x, y)) for y in targets) <= 2


def test_a_cycle_beside_a_single_event_is_untestable():
    frame = pd.DataFrame({"t": range(60), "x": np.arange(60) % 5, "y": np.arange(60) == 7})
    assert hard_cases.run(frame, dataset={"time": "t"}).features[0].reason == "untestable"
