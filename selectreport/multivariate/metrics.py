"""How predictions are scored: by the family's own metric, or by one that scikit-learn names."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
lazy from sklearn.metrics import get_scorer

from selectreport.multivariate.learners import Learner
from selectreport.stats.column import Floats, Ints

FOR_NUMBERS = ("r2", "explained_variance", "d2_absolute", "neg_max", "neg_me", "neg_root", "max_e")
"""How the names of scikit-learn's regression scorers start."""


class UnfitMetricError(ValueError):
    """The metric cannot score this target."""


class Metric(NamedTuple):
    """Higher is better."""

    name: str
    score: Callable[[Floats, Ints], float]
    ceiling: float = 1.0


def _replay(classes: int) -> Any:
    """A scorer takes an estimator and its input. This estimator's input is its predictions."""

    class Means(RegressorMixin, BaseEstimator):
        def predict(self, predicted: Floats) -> Floats:
            return predicted

    class Chances(ClassifierMixin, BaseEstimator):
        classes_ = np.arange(classes)

        def predict(self, predicted: Floats) -> Ints:
            return predicted.argmax(axis=1)

        def predict_proba(self, predicted: Floats) -> Floats:
            return predicted

    return Chances() if classes else Means()


def metric_of(learner: Learner, name: str | None) -> Metric:
    if name is None:
        return Metric(learner.family.metric, learner.score)
    if learner.family.model == "cox":
        raise UnfitMetricError("a survival target is scored by concordance alone")
    if name.startswith(FOR_NUMBERS) == bool(learner.classes):
        kind, fits = ("classes", "accuracy") if learner.classes else ("numbers", "r2")
        raise UnfitMetricError(f"the target holds {kind}, which take a metric such as {fits}")
    if name == "neg_log_loss":
        # scikit-learn's refuses held-out rows that lack a class.
        return Metric(name, lambda found, rows: -learner.mean(learner.loss(found, rows), rows), 0.0)
    scorer, estimator = get_scorer(name), _replay(learner.classes)

    def score(predicted: Floats, rows: Ints) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                weight = learner.weight[rows]
                weighted = {"sample_weight": weight} if np.ptp(weight) else {}
                return float(scorer(estimator, predicted, learner.y[rows], **weighted))
        except (ValueError, TypeError) as error:
            raise UnfitMetricError(f'scikit-learn says "{str(error).rstrip(".")}"') from None

    ceiling = 0.0 if name.startswith("neg_") else np.inf if name.endswith("_ratio") else 1.0
    return Metric(name, score, ceiling)
