"""Target families: each kind of target's row scores, chart, model and main tests."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from selectreport.stats.pair import Coded


def _ranks(target: Coded) -> np.ndarray:
    assert target.margin.as_ranks.scores is not None
    return target.margin.as_ranks.scores[target.codes]


def _in_largest_class(target: Coded) -> np.ndarray:
    return target.codes == target.margin.counts.argmax()


@dataclass(frozen=True)
class Family:
    scores: Callable[[Coded], np.ndarray]
    """One number for each row that stands for its target."""
    chart: Literal["rate", "mean"]
    """What a feature's chart shows in each bin."""
    model: Literal["ols", "logistic", "multinomial", "poisson", "cox"]
    metric: str
    """How a model is scored on held-out rows."""
    tests: Mapping[str, str]
    """For each type of feature, the main test, then the one to use if its conditions fail."""

    def main_tests(self, feature: str) -> list[str]:
        return self.tests["numeric" if feature == "datetime" else feature].split()


def _tests(*by_feature: str) -> dict[str, str]:
    return dict(zip(("binary", "categorical", "ordinal", "numeric"), by_feature, strict=True))


_LOG_LOSS = "Share of log loss explained"
FAMILIES = {
    "binary": Family(
        _in_largest_class,
        "rate",
        "logistic",
        "AUC",
        _tests("chi_square fisher_exact", "chi_square", "trend", "welch_t mann_whitney"),
    ),
    "categorical": Family(
        _in_largest_class,
        "rate",
        "multinomial",
        _LOG_LOSS,
        _tests("chi_square", "chi_square", "kruskal", "anova kruskal"),
    ),
    "ordinal": Family(
        _ranks,
        "mean",
        "multinomial",
        _LOG_LOSS,
        _tests("mann_whitney", "kruskal", "spearman", "spearman"),
    ),
    "numeric": Family(
        _ranks,
        "mean",
        "ols",
        "R²",
        _tests("welch_t mann_whitney", "anova kruskal", "spearman", "pearson spearman"),
    ),
    "count": Family(
        _ranks, "mean", "poisson", "Share of deviance explained", _tests(*["poisson"] * 4)
    ),
    "survival": Family(_in_largest_class, "mean", "cox", "Concordance", _tests(*["cox"] * 4)),
}


def target_scores(target: Coded) -> np.ndarray:
    return FAMILIES[target.margin.type].scores(target)
