"""Design effects of series too long for one Fourier transform."""

import numpy as np
import pytest
from scipy.signal import lfilter

from selectreport.stats.autocorrelation import LONG_SERIES, bears_halving, over_time
from selectreport.stats.dependence import standard

TIMES = np.arange(5 * LONG_SERIES + 1)


def remembering(seed, memory):
    return standard(lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=len(TIMES))))


@pytest.mark.parametrize(("a", "b"), [(0, 0.9), (0.5, 0.5), (-0.5, -0.5), (0.9, 0.9), (0.99, 0.95)])
def test_it_agrees_with_bartlett_s_formula_for_two_autoregressions(a, b):
    found = 1 + over_time(TIMES, [remembering(0, a)], [remembering(1, b)], halving=True)
    assert found == pytest.approx((1 + a * b) / (1 - a * b), rel=0.08)


def test_one_short_burst_counts_wherever_it_lies():
    """Against a target that hardly moves in that time, its 30 rows are worth one."""
    burst = standard((TIMES >= 123_456) & (TIMES < 123_486))
    assert 1 + over_time(TIMES, [burst], [remembering(0, 0.999)], halving=True) == pytest.approx(
        30, rel=0.15
    )


@pytest.mark.parametrize("memory", [0, 0.5, 0.9, 0.999])
def test_a_target_without_seasons_bears_halving(memory):
    assert bears_halving(TIMES, [remembering(0, memory)])


@pytest.mark.parametrize("season", [4, 7, 24, 168])
def test_a_seasonal_target_is_measured_at_every_lag(season):
    noise = np.random.default_rng(0).normal(size=len(TIMES))
    returning = lfilter([1], np.r_[1, np.zeros(season - 1), -0.6], noise)
    assert not bears_halving(TIMES, [standard(returning)])
    if season < 100:
        assert not bears_halving(
            TIMES, [standard(noise + 0.2 * np.sin(TIMES * 2 * np.pi / season))]
        )


@pytest.mark.parametrize("memory", [0, 0.9, 0.999])
def test_a_sample_has_its_share_of_bartlett_s_excess(memory):
    rng = np.random.default_rng(0)
    times = rng.permutation(400_000)[:10_000]
    x, y = map(standard, lfilter([1], [1, -memory], rng.normal(size=(2, 400_000)))[:, times])
    expected = 1 + 2 * memory**2 / (1 - memory**2) / 40
    assert 1 + over_time(times, [x], [y], halving=True) == pytest.approx(expected, rel=0.15)
