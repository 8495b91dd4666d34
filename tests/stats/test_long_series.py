"""Design effects of a sample from a long series."""

import numpy as np
import pytest
from scipy.signal import lfilter

from selectreport.stats.autocorrelation import over_time
from selectreport.stats.dependence import standard


@pytest.mark.parametrize("memory", [0, 0.9, 0.999])
def test_a_sample_has_its_share_of_bartlett_s_excess(memory):
    rng = np.random.default_rng(0)
    times = rng.permutation(400_000)[:10_000]
    x, y = map(standard, lfilter([1], [1, -memory], rng.normal(size=(2, 400_000)))[:, times])
    expected = 1 + 2 * memory**2 / (1 - memory**2) / 40
    assert 1 + over_time(times, [x], [y], halving=True) == pytest.approx(expected, rel=0.15)
