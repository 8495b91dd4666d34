"""What a model needs to know of each family of target: how to fit it, its loss and its score."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special
lazy import lightgbm
lazy from sklearn.ensemble import ExtraTreesClassifier
lazy from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

from selectreport.stats.column import Column, Floats, Ints, kish
from selectreport.stats.families import FAMILIES
from selectreport.stats.survival import Hazards, RiskSets, Ties, concordance

Predictor = Callable[[Floats], Floats]
"""From encoded rows to each row's mean, or to each row's probability of each class."""

ROUNDS, LEARNING_RATE = 60, 0.15
BOOSTED_CLASSES = 12
"""Boosting grows a tree for every class in every round. More classes than this get a forest."""
FOREST_TREES = 30
LEAF_ROWS = 5
"""As few as a decision may rest on, so that trees can use any flag that the tests keep."""
LEAST_PROBABILITY = 1e-6
AMPLE_ROWS, MOST_PENALTY = 6000, 20
"""With fewer effective rows, the ridge penalty on a leaf's value grows from 1 to this."""


class RidgeFit(NamedTuple):
    predict: Predictor
    coefficients: Floats
    """A row for each term, and a column for each linear predictor."""


class Learner(ABC):
    """Each method takes positions in the target. In a fit, `x` holds those rows alone."""

    y: np.ndarray
    classes = 0

    def __init__(self, target: Column, seed: int) -> None:
        self.family = FAMILIES[
            "binary" if target.family == "ordinal" and len(target.levels) == 2 else target.family
        ]
        self.weight = target.weights
        self.sampling_weight = self.weight
        self.seed = seed % 2**31

    def mean(self, values: np.ndarray, rows: Ints) -> float:
        """The weighted mean of values that belong to these rows."""
        return float(np.average(values, weights=self.weight[rows]))

    def varies(self, rows: Ints) -> bool:
        return bool(len(rows) and np.ptp(self.y[rows]))

    def effective_rows(self, rows: Ints) -> float:
        """Kish's sample size, but at most twice that of the events (Harrell 2015, section 4.4)."""
        weight = self.sampling_weight[rows]
        return max(1.0, min(kish(weight).item(), 2 * kish(weight[self._events(rows)]).item()))

    def _events(self, rows: Ints) -> np.ndarray:
        """Marks the rows whose number limits what a model can learn."""
        return np.ones(len(rows), bool)

    def case_control(self, rows: Ints, size: int) -> tuple[Ints, Floats]:
        """The places of the first `size` rows, of which half are events; and their weights."""
        events = self._events(rows)
        cases = min(int(events.sum()), max(size // 2, size - int((~events).sum())))
        places, weights = [], []
        for among, taken in (
            (np.flatnonzero(events), cases),
            (np.flatnonzero(~events), size - cases),
        ):
            places.append(among[:taken])
            weights.append(
                self.weight[rows[among[:taken]]] * len(among) / max(len(among[:taken]), 1)
            )
        return np.concatenate(places), np.concatenate(weights)

    def outcomes(self, rows: Ints) -> Floats:
        """The target as columns whose weighted means a model predicts."""
        return np.asarray(self.y[rows, None], float)

    @abstractmethod
    def constant(self, rows: Ints) -> Predictor: ...

    @abstractmethod
    def trees(self, x: Floats, categories: list[int], rows: Ints) -> Predictor: ...

    @abstractmethod
    def linear(self, x: Floats, rows: Ints) -> RidgeFit: ...

    @abstractmethod
    def loss(self, predicted: Floats, rows: Ints) -> Floats:
        """Of each row, before weighting."""

    @abstractmethod
    def score(self, predicted: Floats, rows: Ints) -> float:
        """The family's own metric."""

    def _boost(
        self,
        x: Floats,
        categories: list[int],
        label: np.ndarray,
        rows: Ints,
        rounds: int,
        **objective: Any,
    ) -> Predictor:
        """LightGBM (Ke et al. 2017), on one thread so that the result never depends on cores."""
        effective = self.effective_rows(rows)
        design_effect = len(rows) / kish(self.sampling_weight[rows]).item()
        settings = objective | {
            "learning_rate": LEARNING_RATE * (ROUNDS / rounds) ** 0.5,
            "num_leaves": min(24, max(4, int(effective) // 100)),
            "min_data_in_leaf": min(LEAF_ROWS, max(2, len(x) // 10)),
            "min_data_per_group": min(50, max(2, len(x) // 20)),
            "max_bin": 63,
            "lambda_l2": design_effect * min(MOST_PENALTY, max(1, AMPLE_ROWS / effective)),
            "feature_pre_filter": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "seed": self.seed,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(
            x, label, weight=self.weight[rows], categorical_feature=categories, params=settings
        )
        model = lightgbm.train(settings, data, rounds, keep_training_booster=True)
        model.free_dataset()
        return lambda held: np.asarray(model.predict(held, num_threads=1))


class Regressor(Learner):
    def __init__(self, target: Column, seed: int) -> None:
        super().__init__(target, seed)
        self.y = target.values

    def constant(self, rows: Ints) -> Predictor:
        return lambda held: np.full(len(held), self.mean(self.y[rows], rows))

    def trees(self, x: Floats, categories: list[int], rows: Ints) -> Predictor:
        # LightGBM holds its labels in single precision.
        mean, sd = self.y[rows].mean(), self.y[rows].std()
        fit = self._boost(x, categories, (self.y[rows] - mean) / sd, rows, ROUNDS, objective="l2")
        return lambda held: mean + sd * fit(held)

    def linear(self, x: Floats, rows: Ints) -> RidgeFit:
        model = Ridge().fit(x, self.y[rows], self.weight[rows])
        return RidgeFit(model.predict, model.coef_[:, None] / self.y[rows].std())

    def loss(self, predicted: Floats, rows: Ints) -> Floats:
        return np.asarray((predicted - self.y[rows]) ** 2)

    def score(self, predicted: Floats, rows: Ints) -> float:
        guess = np.full(len(rows), self.mean(self.y[rows], rows))
        return 1 - self.mean(self.loss(predicted, rows), rows) / self.mean(
            self.loss(guess, rows), rows
        )


class RateRegressor(Regressor):
    """Poisson regression of events per exposure, weighted by exposure: the same as an offset."""

    def __init__(self, target: Column, seed: int) -> None:
        super().__init__(target, seed)
        assert target.exposure is not None
        self._count(target.values, target.exposure)

    def _count(self, events: Floats, exposure: Floats) -> None:
        exposure = exposure / exposure.mean()
        self.y, self.weight = events / exposure, self.weight * exposure

    def _events(self, rows: Ints) -> np.ndarray:
        return np.asarray(self.y[rows] > 0)

    def trees(self, x: Floats, categories: list[int], rows: Ints) -> Predictor:
        return self._boost(x, categories, self.y[rows], rows, ROUNDS, objective="poisson")

    def linear(self, x: Floats, rows: Ints) -> RidgeFit:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = PoissonRegressor(alpha=1 / len(x)).fit(x, self.y[rows], self.weight[rows])
        return RidgeFit(model.predict, model.coef_[:, None])

    def loss(self, predicted: Floats, rows: Ints) -> Floats:
        return np.asarray(2 * special.kl_div(self.y[rows], np.maximum(predicted, 1e-12)))


class HazardRegressor(RateRegressor):
    """Proportional hazards as a Poisson model, whose exposure is the baseline cumulative hazard.

    The baseline is that of the model without features (LeBlanc and Crowley 1992).
    """

    def __init__(self, target: Column, seed: int) -> None:
        Learner.__init__(self, target, seed)
        assert target.duration is not None
        self.duration, self.event = target.duration, target.values == target.positive
        sets = RiskSets(self.duration, self.event)
        expected = Hazards(
            sets, np.ones(len(self.event)), self.weight, Ties.of(sets, self.weight)
        ).expected
        self._count(sets.event, np.maximum(expected, 1e-9))

    def score(self, predicted: Floats, rows: Ints) -> float:
        ranks = np.unique(predicted, return_inverse=True)[1]
        sets = RiskSets(self.duration[rows], self.event[rows])
        found = concordance(ranks, sets, self.sampling_weight[rows])
        return found if np.isfinite(found) else 0.5


class Classifier(Learner):
    def __init__(self, target: Column, seed: int) -> None:
        super().__init__(target, seed)
        self.classes = len(target.levels)
        # Metrics such as precision take class 1 as the positive one.
        codes = target.values if target.positive is None else target.values == target.positive
        self.y = codes.astype(np.intp)

    def _shares(self, rows: Ints) -> Floats:
        return np.asarray(
            np.bincount(self.y[rows], self.weight[rows], self.classes) / self.weight[rows].sum()
        )

    def _events(self, rows: Ints) -> np.ndarray:
        return np.asarray(self.y[rows] != np.bincount(self.y[rows]).argmax())

    def outcomes(self, rows: Ints) -> Floats:
        return np.equal.outer(self.y[rows], [1] if self.classes == 2 else range(self.classes)) * 1.0

    def _widened(self, predict: Predictor, rows: Ints) -> Predictor:
        """With a probability of zero for the classes that the training rows lack."""
        seen = np.unique(self.y[rows])

        def widened(held: Floats) -> Floats:
            found, chances = predict(held), np.zeros((len(held), self.classes))
            chances[:, seen] = np.column_stack([1 - found, found]) if found.ndim == 1 else found
            return chances

        return widened

    def constant(self, rows: Ints) -> Predictor:
        return lambda held: np.tile(self._shares(rows), (len(held), 1))

    def trees(self, x: Floats, categories: list[int], rows: Ints) -> Predictor:
        if self.classes > BOOSTED_CLASSES:
            return self._forest(x, rows)
        seen, label = np.unique(self.y[rows], return_inverse=True)
        if len(seen) == 2:
            fit = self._boost(x, categories, label, rows, ROUNDS, objective="binary")
        else:
            rounds = min(ROUNDS, max(20, 3 * ROUNDS // len(seen)))
            fit = self._boost(
                x, categories, label, rows, rounds, objective="softmax", num_class=len(seen)
            )
        return self._widened(fit, rows)

    def _forest(self, x: Floats, rows: Ints) -> Predictor:
        """Extremely randomised trees (Geurts et al. 2006), each of which serves every class."""
        model = ExtraTreesClassifier(
            FOREST_TREES,
            min_samples_leaf=max(3, len(rows) // 1000),
            max_features=min(x.shape[1], max(8, int(x.shape[1] ** 0.5))),
            random_state=self.seed,
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Many classes."
            model.fit(np.nan_to_num(x, nan=-1), self.y[rows], self.weight[rows])
        votes = self._widened(lambda held: model.predict_proba(np.nan_to_num(held, nan=-1)), rows)
        # One more tree that knows only the classes' shares keeps every probability above zero.
        shares = self._shares(rows)
        return lambda held: (FOREST_TREES * votes(held) + shares) / (FOREST_TREES + 1)

    def linear(self, x: Floats, rows: Ints) -> RidgeFit:
        # A fit that stops early, as under separation, is still judged fairly on held-out rows.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            steps = 200 if self.classes <= BOOSTED_CLASSES else 25
            model = LogisticRegression(max_iter=steps).fit(x, self.y[rows], self.weight[rows])
        return RidgeFit(self._widened(model.predict_proba, rows), model.coef_.T)

    def loss(self, predicted: Floats, rows: Ints) -> Floats:
        return -np.log(np.maximum(predicted[np.arange(len(rows)), self.y[rows]], LEAST_PROBABILITY))

    def score(self, predicted: Floats, rows: Ints) -> float:
        y = self.y[rows]
        if self.classes > 2:
            return 1 + self.mean(self.loss(predicted, rows), rows) / self.mean(
                np.log(self._shares(rows)[y]), rows
            )
        # The AUC is Mann and Whitney's U as a share. scikit-learn's takes ten times as long.
        others, events = rows[y == 0][order := np.argsort(predicted[y == 0, 1])], rows[y == 1]
        ordered, below = predicted[y == 0, 1][order], np.append(0, np.cumsum(self.weight[others]))
        beaten = below[np.searchsorted(ordered, predicted[y == 1, 1], "left")]
        beaten += below[np.searchsorted(ordered, predicted[y == 1, 1], "right")]
        return self.mean(beaten, events) / (2 * float(below[-1]))


LEARNERS: dict[str, Callable[[Column, int], Learner]] = {
    "ols": Regressor,
    "logistic": Classifier,
    "multinomial": Classifier,
    "poisson": RateRegressor,
    "cox": HazardRegressor,
}
"""By `Family.model`."""


def learner_of(target: Column, seed: int) -> Learner:
    return LEARNERS[FAMILIES[target.family].model](target, seed)
