"""Fits a model to some features, and orders them by what each adds to it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from selectreport.multivariate.encoding import ModelInputs, TargetEncoder, linear_input, tree_input
from selectreport.multivariate.learners import Learner, Predictor
from selectreport.stats.column import Floats, Ints
from selectreport.stats.permutation import seeded

FEWEST_SHUFFLED, SHUFFLED_SHARE = 500, 0.15
"""How many of the training rows a feature's importance is measured on."""


Pairs = Sequence[tuple[str, str]]
"""Features that interact."""


class FittedModel(NamedTuple):
    order: Callable[[], list[str]]
    """Gives its features, the most useful first."""
    blocks: dict[tuple[str, ...], Floats]
    """The encoded values on all rows, in the order in which the model takes them, by the feature or
    the pair of features that each block comes from."""
    predictor: Predictor

    def predict(self, rows: Ints, shuffled: Sequence[str] = (), seed: int = 0) -> Floats:
        parts = []
        for names, block in self.blocks.items():
            moved = [name for name in names if name in shuffled]
            parts.append(
                block[seeded(seed, moved[0], "shuffle").permutation(rows) if moved else rows]
            )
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


def _by_reliance(
    learner: Learner, predict: Predictor, x: Floats, rows: Ints, masks: np.ndarray
) -> Ints:
    """By permutation importance: the loss when a feature takes other rows' values (Breiman 2001).

    Unlike the gain of splits, it does not favour the first of several overlapping features.
    `masks` marks each feature's columns.
    """
    size = max(FEWEST_SHUFFLED, int(SHUFFLED_SHARE * len(rows)))
    places, weight = learner.case_control(rows, size)
    own, others = x[places], x[(places + len(x) // 2) % len(x)]
    losses = [
        weight @ learner.loss(predict(np.where(mask, others, own)), rows[places]) for mask in masks
    ]
    return np.argsort(np.negative(losses), kind="stable")


def fit_model(
    model: str, encoder: TargetEncoder, inputs: ModelInputs, names: Sequence[str], pairs: Pairs
) -> FittedModel:
    """On the encoder's training rows. `model` is "boosting" or "linear".

    Trees seldom find a pair that matters only together, so they get each of `pairs` as a product.
    """
    names, learner, rows = sorted(names), encoder.learner, encoder.rows
    if not names or not learner.varies(rows):
        return FittedModel(lambda: names, {}, learner.constant(rows))
    columns, plain = inputs.columns(names), linear_input if model == "linear" else tree_input
    blocks = [inputs.encoded(encoder if encoder.suits(c) else plain, c) for c in columns]
    keys: list[tuple[str, ...]] = [(name,) for name in names]
    for pair in pairs if model != "linear" else ():
        if {*pair} <= {*names}:
            keys.append(pair)
            blocks.append(encoder.product(*inputs.columns(pair)))
    owner = np.repeat(np.arange(len(keys)), [block.shape[1] for block in blocks])

    def x() -> Floats:
        return np.column_stack([block[rows] for block in blocks])

    if model == "linear":
        predictor, coefficients = learner.linear(x(), rows)
    else:
        coded = np.array([c.type == "categorical" and not encoder.suits(c) for c in columns])
        coded = np.pad(coded, (0, len(keys) - len(names)))
        predictor = learner.trees(x(), np.flatnonzero(coded[owner]).tolist(), rows)

    def order() -> list[str]:
        if model == "linear":
            return [names[i] for i in _backward(x(), learner.weight[rows], coefficients, owner)]
        masks = np.array([[name in key for key in keys] for name in names])[:, owner]
        return [names[i] for i in _by_reliance(learner, predictor, x(), rows, masks)]

    return FittedModel(order, dict(zip(keys, blocks, strict=True)), predictor)
