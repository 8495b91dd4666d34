"""The adaptive form of Benjamini-Hochberg."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import ndtr
from statsmodels.stats.multitest import multipletests

from selectreport.stats.corrections import adjust


def adaptive(p, alpha=0.05, family=None):
    return 10 ** adjust(np.log10(p), "storey", alpha, family)


def test_a_case_worked_by_hand():
    # One p-value is over 0.05, so (1 + 1) / 0.95 features count as noise.
    assert adaptive([0.001, 0.02, 0.045, 0.6]) == approx([0.002 / 0.95, 0.02 / 0.95, 0.045, 0.6])


def test_features_without_a_p_value_count_as_noise():
    assert adaptive([0.001, 0.002], family=10) == approx([0.009 / 0.95] * 2)


@pytest.mark.parametrize("seed", range(30))
def test_it_keeps_what_the_published_rule_keeps(seed):
    rng = np.random.default_rng(seed)
    m, alpha = rng.integers(1, 60), rng.choice([0.01, 0.05, 0.2])
    p = rng.random(m) ** np.where(rng.random(m) < rng.random(), 8, 1)
    share = min((np.sum(p > alpha) + 1) / ((1 - alpha) * m), 1)
    expected = multipletests(p, alpha / share, "fdr_bh")[0] & (p <= alpha)
    assert np.array_equal(adaptive(p, alpha) <= alpha, expected)
    assert np.all(adaptive(p, alpha) <= multipletests(p, method="fdr_bh")[1] * (1 + 1e-12))


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
@pytest.mark.parametrize("real", [0, 10, 25])
def test_it_holds_the_false_discovery_rate(correlation, real):
    rng, tables = np.random.default_rng(real), 2000
    z = correlation**0.5 * rng.normal(size=(tables, 1))
    z = z + (1 - correlation) ** 0.5 * rng.normal(size=(tables, 30)) + 3 * (np.arange(30) < real)
    kept = np.array([adaptive(2 * ndtr(-abs(row))) <= 0.05 for row in z])
    false = kept[:, real:].sum(axis=1) / np.maximum(kept.sum(axis=1), 1)
    assert false.mean() <= 0.05 + 2 * false.std() / tables**0.5
