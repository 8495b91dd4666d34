"""What did dropping features cost a flexible model, on rows that selection never saw?"""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from selectreport.results import Estimate, ModelCheck, Reliance
from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.corrections import adjust_named, significant
from selectreport.stats.families import FAMILIES
from selectreport.stats.margin import usable
from selectreport.stats.permutation import seeded
from selectreport.stats.tails import critical, tail

TRAINING_ROWS = 30
MOST_LEVELS = 250
BATCH = 8
"""Dropped features are shuffled this many at a time, and singly only where that hurts."""
LEAST_RELIANCE = 0.005
"""A smaller rise in held-out loss is not worth a reviewer's time, however certain."""


class Fold(NamedTuple):
    """Rows of the columns, and the features that the fold's own training rows selected."""

    train: Ints
    held: Ints
    selected: Collection[str]


def one_thread() -> AbstractContextManager[Any]:
    """On a busy machine, boosting's threads spin against each other and take 20 times as long."""
    import_module("sklearn.ensemble")
    return threadpool_limits(1, "openmp")


def _as_input(column: Column, presence_only: bool) -> tuple[Floats, bool]:
    """The values for the model, and whether they are categories."""
    present = usable(column.values)
    if presence_only:
        return present.astype(float), False
    if column.type != "categorical":
        return np.where(present, column.values, np.nan), False
    codes = np.where(present, column.values, 0).astype(np.intp)
    counts = np.bincount(codes, present)
    place = np.full(len(counts), MOST_LEVELS)
    kept = commonest(counts, MOST_LEVELS)
    place[kept] = np.arange(len(kept))
    return np.where(present, place[codes], np.nan), True


class _Learner:
    def __init__(self, target: Column, seed: int) -> None:
        self.numeric = target.type == "numeric"
        self.y: np.ndarray = target.values if self.numeric else target.values.astype(np.intp)
        self.classes, self.seed = len(target.levels), seed
        self.metric = FAMILIES["binary" if self.classes == 2 else target.type].metric

    def fit(
        self, x: Floats, categories: np.ndarray, rows: Ints, use: np.ndarray
    ) -> Callable[[Floats], Floats]:
        """A predictor of the mean, or of each class's probability."""
        from sklearn.dummy import DummyClassifier, DummyRegressor
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        y = self.y[rows]
        use = use & ~np.isnan(x[rows]).all(axis=0)
        if use.any() and np.ptp(y):
            boosting = (
                HistGradientBoostingRegressor if self.numeric else HistGradientBoostingClassifier
            )
            model: Any = boosting(
                categorical_features=categories[use],
                max_iter=100 if self.classes <= 3 else max(20, 300 // self.classes),
                max_leaf_nodes=min(31, max(4, len(rows) // 100)),
                min_samples_leaf=min(20, max(2, len(rows) // 10)),
                max_bins=255 if categories[use].any() else 63,
                l2_regularization=1.0,
                early_stopping=False,
                random_state=self.seed % 2**32,
            )
        else:
            model = DummyRegressor() if self.numeric else DummyClassifier()
        model.fit(x[rows][:, use], y)

        def predict(held: Floats) -> Floats:
            if self.numeric:
                return np.asarray(model.predict(held[:, use]))
            chances = np.zeros((len(held), self.classes))
            chances[:, model.classes_] = model.predict_proba(held[:, use])
            return chances

        return predict

    def loss(self, predicted: Floats, rows: Ints) -> Floats:
        if self.numeric:
            return np.asarray((predicted - self.y[rows]) ** 2)
        return -np.log(np.maximum(predicted[np.arange(len(rows)), self.y[rows]], 1e-6))

    def score(self, predicted: Floats, rows: Ints) -> float:
        from sklearn.metrics import roc_auc_score

        y = self.y[rows]
        if not len(y) or not np.ptp(y):
            return np.nan
        if self.classes == 2:
            return float(roc_auc_score(y, predicted[:, 1]))
        plain = np.var(y) if self.numeric else -np.log(np.bincount(y)[y] / len(y)).mean()
        return float(1 - self.loss(predicted, rows).mean() / plain)


def _scores(
    learner: _Learner, folds: Sequence[Fold], predicted: list[Floats], block: Ints
) -> Floats:
    """The mean score over folds: first on all rows, then without each block in turn."""

    def score(fold: Fold, found: Floats, left_out: int) -> float:
        keep = block[fold.held] != left_out
        return learner.score(found[keep], fold.held[keep])

    blocks = (-1, *np.unique(np.concatenate([block[fold.held] for fold in folds])))
    scores = np.array([list(map(score, folds, predicted, repeat(b))) for b in blocks])
    return np.where(np.isnan(scores), scores[0], scores).mean(axis=1)


def _jackknife(scores: Floats, ceiling: float = np.inf) -> Estimate:
    k = len(scores) - 1
    half = critical("t", 0.05, [max(k - 1, 1)]) * float((k - 1) * scores[1:].var()) ** 0.5
    return Estimate(value=scores[0], low=scores[0] - half, high=min(scores[0] + half, ceiling))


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
    adjusted, quantile = adjust_named(log10_p, "holm", len(suspects)), critical("t", 0.05, df)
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


def _conclusion(metric: str, difference: Estimate, best: float) -> str:
    if best <= (0.5 if metric == "AUC" else 0):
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
    columns: Sequence[Column],
    target: Column,
    folds: Sequence[Fold],
    block: Ints,
    *,
    scheme: str,
    presence_only: Collection[str],
    suspects: Sequence[str],
    alpha: float,
    seed: int,
) -> ModelCheck:
    """`block` groups the rows for the intervals; `suspects` are the dropped features to shuffle."""
    learner = _Learner(target, seed)
    folds = [
        fold
        for fold in folds
        if len(fold.train) >= TRAINING_ROWS and len(np.unique(learner.y[fold.held])) > 1
    ]
    if not folds or not columns:
        why = "It could not run: it needs features, and folds with enough rows of each outcome."
        return ModelCheck(metric=learner.metric, n=0, folds=0, scheme=scheme, conclusion=why)
    names = [column.name for column in columns]
    inputs, kinds = zip(
        *(_as_input(column, column.name in presence_only) for column in columns), strict=True
    )
    x, categories = np.array(inputs).T, np.array(kinds)
    full = [learner.fit(x, categories, fold.train, np.ones(len(names), bool)) for fold in folds]
    chosen = [
        learner.fit(x, categories, f.train, np.array([n in f.selected for n in names]))
        for f in folds
    ]
    with_all, with_selected = (
        [model(x[f.held]) for model, f in zip(ms, folds, strict=True)] for ms in (full, chosen)
    )
    base = np.concatenate(
        [learner.loss(p, fold.held) for p, fold in zip(with_all, folds, strict=True)]
    )

    def rise(shuffled: list[str]) -> Floats:
        losses = []
        for model, fold in zip(full, folds, strict=True):
            held = x[fold.held]
            for name in shuffled:
                seeded(seed, name, "shuffle").shuffle(held[:, names.index(name)])
            losses.append(learner.loss(model(held), fold.held))
        return np.concatenate(losses) - base

    all_scores, selected_scores = (
        _scores(learner, folds, found, block) for found in (with_all, with_selected)
    )
    difference = _jackknife(selected_scores - all_scores)
    held_blocks = np.concatenate([block[fold.held] for fold in folds])
    return ModelCheck(
        metric=learner.metric,
        n=len(base),
        folds=len(folds),
        scheme=scheme,
        all_features=_jackknife(all_scores, 1.0),
        selected_features=_jackknife(selected_scores, 1.0),
        difference=difference,
        selected_per_fold=[len(fold.selected) for fold in folds],
        reliance=_reliance(
            rise, [name for name in suspects if name in names], base, held_blocks, alpha
        ),
        conclusion=_conclusion(learner.metric, difference, max(all_scores[0], selected_scores[0])),
    )
