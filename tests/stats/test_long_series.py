"""Design effects of series too long for one Fourier transform."""

import numpy as np
import pytest
from scipy.signal import lfilter

from selectreport.stats.autocorrelation import LONG_SERIES, over_time
from selectreport.stats.dependence import standard

TIMES = np.arange(5 * LONG_SERIES + 1)


def remembering(seed, memory):
    return standard(lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=len(TIMES))))


@pytest.mark.parametrize(("a", "b"), [(0, 0.9), (0.5, 0.5), (-0.5, -0.5), (0.9, 0.9), (0.99, 0.95)])
def test_it_agrees_with_bartlett_s_formula_for_two_autoregressions(a, b):
    found = 1 + over_time(TIMES, [remembering(0, a)], [remembering(1, b)])
    assert found == pytest.approx((1 + a * b) / (1 - a * b), rel=0.08)


def test_one_short_burst_counts_wherever_it_lies():
    """Against a target that hardly moves in that time, its 30 rows are worth one."""
    burst = standard((TIMES >= 123_456) & (TIMES < 123_486))
    assert 1 + over_time(TIMES, [burst], [remembering(0, 0.999)]) == pytest.approx(30, rel=0.15)
