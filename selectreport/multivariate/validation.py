"""The folds, fits and held-out scores that the shortlist and the model check share."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from selectreport.multivariate.encoding import ModelInputs, TargetEncoder
from selectreport.multivariate.learners import BOOSTED_CLASSES, Learner
from selectreport.multivariate.metrics import Metric, UnfitMetricError
from selectreport.multivariate.models import FittedModel, Pairs, fit_model
from selectreport.results import Estimate
from selectreport.stats.column import Floats, Ints
from selectreport.stats.tails import critical

TRAINING_ROWS = 30
NO_FOLDS = "It could not run: it needs features, and folds with enough rows of each outcome."


class Fold(NamedTuple):
    """Rows of the inputs, and the features that the fold's own training rows selected."""

    train: Ints
    held: Ints
    selected: Sequence[str]
    runners_up: Sequence[str]
    """The features whose evidence fell short on those rows, best first."""
    pairs: Pairs


@dataclass(frozen=True, eq=False)
class CrossValidation:
    learner: Learner
    inputs: ModelInputs
    folds: Sequence[Fold]
    block: Ints
    """Groups the rows for the intervals."""
    scheme: str
    model: str
    metric: Metric
    notes: Sequence[str] = ()
    pairs: Pairs = ()
    """Those found on all rows."""
    _fits: dict[tuple[str, int | None, frozenset[str]], FittedModel] = field(default_factory=dict)

    @cached_property
    def _encoders(self) -> dict[int | None, TargetEncoder]:
        rows: dict[int | None, Ints] = {i: fold.train for i, fold in enumerate(self.folds)}
        rows[None] = np.arange(len(self.block))
        return {fold: TargetEncoder(self.learner, own, self.block) for fold, own in rows.items()}

    def fit(self, fold: int | None, names: Collection[str]) -> FittedModel:
        """On a fold's training rows, or with None on all rows. Each model is fitted once."""
        if (key := (self.model, fold, frozenset(names))) not in self._fits:
            pairs = self.pairs if fold is None else self.folds[fold].pairs
            self._fits[key] = fit_model(
                self.model, self._encoders[fold], self.inputs, [*names], pairs
            )
        return self._fits[key]

    def scores(self, names: Sequence[Collection[str]]) -> Floats:
        """The mean held-out score, given each fold's features; then without each block in turn."""
        blocks = np.unique(np.concatenate([self.block[fold.held] for fold in self.folds]))
        scores = np.full((len(self.folds), 1 + len(blocks)), np.nan)
        for index, held in enumerate(fold.held for fold in self.folds):
            predicted = self.fit(index, names[index]).predict(held)
            scores[index] = whole = self.metric.score(predicted, held)
            if not np.isfinite(whole) and names[index]:
                raise UnfitMetricError("it has no finite value on the held-out rows")
            for place in np.flatnonzero(np.isin(blocks, self.block[held])):
                keep = self.block[held] != blocks[place]
                # Without this block a class may be absent; the whole fold's score then stands.
                with suppress(UnfitMetricError):
                    if self.learner.varies(held[keep]):
                        scores[index, 1 + place] = self.metric.score(predicted[keep], held[keep])
        return np.where(np.isfinite(scores), scores, scores[:, :1]).mean(axis=0)

    def constant_score(self) -> float:
        """Of a model without features. A likelihood ratio has none, and 1 is its chance level."""
        score = float(self.scores([()] * len(self.folds))[0])
        return score if np.isfinite(score) else 1.0 if self.metric.ceiling else -1.0

    def about(self) -> dict[str, Any]:
        """The fields of a `HeldOut` record, but for its conclusion and notes."""
        forest = self.model == "boosting" and self.learner.classes > BOOSTED_CLASSES
        return {
            "metric": self.metric.name,
            "model": "forest" if forest else self.model,
            "n": sum(len(fold.held) for fold in self.folds),
            "folds": len(self.folds),
            "scheme": self.scheme,
        }


def jackknife(scores: Floats, ceiling: float = np.inf) -> Estimate:
    """The delete-a-block jackknife, from the result of `CrossValidation.scores`."""
    k = len(scores) - 1
    half = critical("t", 0.05, [max(k - 1, 1)]) * float((k - 1) * scores[1:].var()) ** 0.5
    return Estimate(value=scores[0], low=scores[0] - half, high=min(scores[0] + half, ceiling))
