"""A statistic in the report points the same way as its effect."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from selectreport.report.orientation import oriented
from tests.running import pinned


@pytest.mark.parametrize("shift", [-1, 1])
def test_u_is_that_of_the_positive_class(shift):
    y = np.arange(200) % 3 == 0
    x = np.random.default_rng(0).normal(size=200) + shift * y
    shown = oriented(pinned("mann_whitney", x, y))
    assert shown.statistic == mannwhitneyu(x[y], x[~y]).statistic
    assert shown.effect.value * shift > 0 and shown.note.endswith("is lower.")
