"""Exact and simulated p-values, against brute force and SciPy."""

from itertools import permutations

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from selectreport.stats import tails
from selectreport.stats.column import Column
from selectreport.stats.methods import MAIN_TESTS
from selectreport.stats.moments import null_moments
from selectreport.stats.pair import Coded, pair_up
from tests.running import analyze, evidence


def test_the_null_moments_are_those_of_every_shuffling():
    x, y = np.array([0, 0, 0, 1, 1, 2, 2.0]), np.array([0.1, 0.2, 0.2, 1, 3, 8, 20])
    feature, target = Column("x", "categorical", x, "abc"), Column("y", "numeric", y)
    overlap = MAIN_TESTS["anova"].overlap(pair_up(feature, Coded.of(target))[0])
    shuffled = np.array(list(permutations(y - y.mean())))
    between = sum(shuffled[:, x == k].sum(axis=1) ** 2 / (x == k).sum() for k in range(3))
    shares = between / (7 * y.var())
    assert null_moments(overlap.a, overlap.b) == approx(
        (shares.mean(), shares.var(), stats.skew(shares))
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_small_rank_test_with_ties_is_exact(seed):
    x, y = np.random.default_rng(seed).integers(6, size=13), np.arange(13) < 5
    found = evidence(analyze({"x": x, "y": y}))
    ranks = stats.rankdata(x) - 7
    exact = stats.permutation_test(
        (ranks[y], ranks[~y]), lambda a, b: abs(a.sum()), alternative="greater", n_resamples=np.inf
    )
    assert (found.p_method, found.p_value) == ("exact", approx(exact.pvalue))


def test_a_sparse_table_is_simulated():
    rng = np.random.default_rng(1)
    x, y = rng.geometric(0.25, 120), rng.integers(3, size=120)
    found = evidence(analyze({"x": x, "y": y}, features={"x": "categorical"}))
    table = stats.contingency.crosstab(x, y).count
    expected = stats.contingency.expected_freq(table)
    drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0)).rvs(20_000, random_state=0)
    p = np.mean(((drawn - expected) ** 2 / expected).sum(axis=(1, 2)) >= found.statistic - 1e-9)
    error = (p * (1 - p) / found.permutations) ** 0.5
    assert (found.p_method, found.p_value) == ("permutation", approx(p, abs=3.5 * error))


def test_a_lone_strong_sparse_feature_goes_far_below_the_permutation_floor():
    rng = np.random.default_rng(0)
    x = rng.geometric(0.1, 500)
    y = rng.random(500) < np.where(x % 2, 0.85, 0.15)
    found = evidence(analyze({"x": x, "y": y}, features={"x": "categorical"}))
    assert found.p_method == "approximate" and found.p_value < 1e-12


@pytest.mark.parametrize(
    ("law", "observed", "df", "exact"),
    [
        ("chi2", 5000, [2], -2500 / np.log(10)),
        ("f", 1e4, [2, 1000], -500 * np.log10(21)),
        ("normal", 60, [], (stats.norm.logsf(60) + np.log(2)) / np.log(10)),
    ],
)
def test_tails_far_past_underflow(law, observed, df, exact):
    assert tails.tail(law, observed, df) == approx(exact, rel=1e-10)
