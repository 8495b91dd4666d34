"""Fits a model to some features, and orders them by what each adds to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selectreport.multivariate.encoding import ModelInputs, TargetEncoder, linear_input, tree_input
from selectreport.multivariate.learners import Predictor
from selectreport.stats.column import Floats, Ints
from selectreport.stats.permutation import seeded


class FittedModel(NamedTuple):
    order: list[str]
    """Its features, the most useful first."""
    blocks: dict[str, Floats]
    """Each feature's encoded values on all rows, in the order in which the model takes them."""
    predictor: Predictor

    def predict(self, rows: Ints, shuffled: Sequence[str] = (), seed: int = 0) -> Floats:
        parts = [
            block[seeded(seed, name, "shuffle").permutation(rows) if name in shuffled else rows]
            for name, block in self.blocks.items()
        ]
        return self.predictor(np.column_stack(parts) if parts else np.empty((len(rows), 0)))


def _backward(x: Floats, weight: Floats, coefficients: Floats, owner: Ints) -> list[int]:
    """Backward elimination by Wald statistics, without refitting (Lawless and Singhal 1978).

    Of two twins one leaves early, and the other takes over its effect.
    """
    x = x - np.average(x, axis=0, weights=weight)
    information: Floats = x.T @ (weight[:, None] * x) + np.eye(x.shape[1])
    covariance, left, gone = np.asarray(np.linalg.inv(information), float), [*np.unique(owner)], []
    terms = {feature: np.flatnonzero(owner == feature) for feature in left}

    def solved(feature: int, values: Floats) -> Floats:
        own = terms[feature]
        return np.asarray(np.linalg.solve(covariance[own][:, own], values[own]), float)

    while left:
        wald = [(coefficients[terms[f]] * solved(f, coefficients)).sum() for f in left]
        gone.append(weakest := left.pop(int(np.argmin(wald))))
        shared = covariance[:, terms[weakest]]
        coefficients = coefficients - shared @ solved(weakest, coefficients)
        covariance = covariance - shared @ solved(weakest, covariance)
    return gone[::-1]


def fit_model(
    model: str, encoder: TargetEncoder, inputs: ModelInputs, names: Sequence[str]
) -> FittedModel:
    """On the encoder's training rows. `model` is "boosting" or "linear"."""
    names, learner, rows = sorted(names), encoder.learner, encoder.rows
    if not names or not learner.varies(rows):
        return FittedModel(names, {}, learner.constant(rows))
    columns, plain = inputs.columns(names), linear_input if model == "linear" else tree_input
    blocks = [inputs.encoded(encoder if encoder.suits(c) else plain, c) for c in columns]
    x = np.column_stack([block[rows] for block in blocks])
    owner = np.repeat(np.arange(len(names)), [block.shape[1] for block in blocks])
    if model == "linear":
        predictor, coefficients = learner.linear(x, rows)
        order = _backward(x, learner.weight[rows], coefficients, owner)
    else:
        coded = np.array([c.type == "categorical" and not encoder.suits(c) for c in columns])
        predictor, gain = learner.trees(x, np.flatnonzero(coded[owner]).tolist(), rows)
        order = np.argsort(-np.bincount(owner, gain), kind="stable").tolist()
    return FittedModel([names[i] for i in order], dict(zip(names, blocks, strict=True)), predictor)
