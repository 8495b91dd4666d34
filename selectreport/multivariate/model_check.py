"""What did dropping features cost a model, on rows that selection never saw?"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from selectreport.multivariate.validation import NO_FOLDS, CrossValidation, jackknife
from selectreport.results import Estimate, ModelCheck, Reliance
from selectreport.stats.column import Floats, Ints
from selectreport.stats.corrections import adjust_named, significant
from selectreport.stats.tails import critical, tail

BATCH = 8
"""Dropped features are shuffled this many at a time, and singly only where that hurts."""
LEAST_RELIANCE = 0.005
"""A smaller rise in held-out loss is not worth a reviewer's time, however certain."""


def _reliance(
    rise: Callable[[list[str]], Floats],
    suspects: list[str],
    base: Floats,
    block: Ints,
    alpha: float,
) -> list[Reliance]:
    """`rise` gives each held-out row's added loss when some features are shuffled."""
    _, block, sizes = np.unique(block, return_inverse=True, return_counts=True)
    df = [max(len(sizes) - 1, 1)]

    def measure(names: list[str]) -> tuple[float, float]:
        sums = np.bincount(block, rise(names)) / max(float(base.sum()), 1e-300)
        spread = np.square(sums - sums.sum() * sizes / sizes.sum()).sum() * len(sizes) / df[0]
        # Each fold's model has learnt from the other folds' rows, which can double the variance.
        return float(sums.sum()), max(float(2 * spread) ** 0.5, 1e-12)

    found: dict[str, tuple[float, float]] = {}
    for start in range(0, len(suspects), BATCH):
        batch = suspects[start : start + BATCH]
        value, error = measure(batch) if len(suspects) > BATCH else (1.0, 0.0)
        if value > error:
            found |= {name: measure([name]) for name in batch}
    log10_p = {name: tail("t", max(v / e, 0), df) for name, (v, e) in found.items()}
    adjusted, quantile = adjust_named(log10_p, "holm", 0.05, len(suspects)), critical("t", 0.05, df)
    reliance = [
        Reliance(
            feature=name,
            increase=Estimate(value=v, low=v - quantile * error, high=v + quantile * error),
            relied_on=significant(adjusted[name], alpha) and v >= LEAST_RELIANCE,
        )
        for name, (v, error) in found.items()
    ]
    reliance.sort(key=lambda entry: (not entry.relied_on, -entry.increase.value))
    return [entry for place, entry in enumerate(reliance) if entry.relied_on or place < 10]


def _conclusion(metric: str, difference: Estimate, beats_constant: bool) -> str:
    if not beats_constant:
        return "Neither model beats a constant guess on held-out rows, so this check says nothing."
    value, low, high = (
        f"{v:+.3f}" if abs(v) >= 0.001 else f"{v:+z.1g}" if v else "0"
        for v in (difference.value, difference.low, difference.high)
    )
    figures = f"{metric} {value}, 95% CI {low} to {high}"
    if difference.high < 0:
        return f"The selected features do worse on held-out rows than all features ({figures})."
    if difference.low > 0:
        return f"The selected features do better on held-out rows than all features ({figures})."
    return f"Held-out rows show no clear cost of dropping features ({figures})."


def check_model(
    validation: CrossValidation,
    names: Sequence[str],
    selected: Sequence[Collection[str]],
    *,
    suspects: list[str],
    alpha: float,
    seed: int,
) -> ModelCheck:
    """`selected` has each fold's features; `suspects` are the dropped features to shuffle."""
    folds, metric = validation.folds, validation.metric
    if not folds or not names:
        return ModelCheck(**validation.about(), conclusion=NO_FOLDS)

    def losses(shuffled: Sequence[str]) -> Floats:
        predicted = (
            (validation.fit(index, names).predict(fold.held, shuffled, seed), fold.held)
            for index, fold in enumerate(folds)
        )
        learner = validation.learner
        return np.concatenate(
            [learner.loss(found, held) * learner.weight[held] for found, held in predicted]
        )

    base = losses(())
    with_all = validation.scores([names] * len(folds))
    with_selected = validation.scores([{*own} & {*names} for own in selected])
    difference = jackknife(with_selected - with_all)
    block = np.concatenate([validation.block[fold.held] for fold in folds])
    beats_constant = max(with_all[0], with_selected[0]) > validation.constant_score()
    return ModelCheck(
        **validation.about(),
        all_features=jackknife(with_all, metric.ceiling),
        selected_features=jackknife(with_selected, metric.ceiling),
        difference=difference,
        selected_per_fold=[len(own) for own in selected],
        reliance=_reliance(lambda shuffled: losses(shuffled) - base, suspects, base, block, alpha),
        conclusion=_conclusion(metric.name, difference, beats_constant),
    )
