"""The target without the feature, and the score test of a feature against its residuals.

Weights, exposure, censoring and controls all enter here. Shuffling is not valid under any of them,
because the residuals' variance then differs from row to row, so the variance is a robust one.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy.sparse import csc_array

from selectreport.errors import DataError
from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats, Ints, rows_worth
from selectreport.stats.conditions import near_normal
from selectreport.stats.families import FAMILIES
from selectreport.stats.glm import GlmFit, Response, State, gram, inverse_gram, overdispersion
from selectreport.stats.margin import QUANTITIES, Margin, Side, usable
from selectreport.stats.pair import Coded
from selectreport.stats.survival import RiskSets

MOST_CLASSES, CONTROL_LEVELS = 8, 100
MOST_KNOTS, ROWS_PER_KNOT, MOST_PRODUCTS = 6, 100, 15
EVENTS_PER_STRATUM, MOST_LEVERAGE = 25, 0.9


def scores_of(margin: Margin) -> Side:
    """The values if they are roughly normal, else their ranks."""
    side = margin.as_values
    normal = margin.quantity and near_normal("", side.skewness, side.kurtosis).met
    return side if normal else margin.as_ranks


def _spline(ranks: Floats) -> list[Floats]:
    """A cubic spline of standardised ranks."""
    knots = np.linspace(-(3**0.5), 3**0.5, min(MOST_KNOTS, len(ranks) // ROWS_PER_KNOT) + 2)[1:-1]
    return [ranks, ranks**2, ranks**3, *(np.maximum(ranks - k, 0) ** 3 for k in knots)]


def _ranks(values: Floats) -> Floats:
    """Standardised, and 0 where there is no value."""
    present, ranks = usable(values), np.zeros(len(values))
    if present.any():
        coded = Coded.of(Column("", "numeric", values[present]))
        assert coded.margin.as_ranks.scores is not None
        ranks[present] = coded.margin.as_ranks.scores[coded.codes]
    return ranks


def _is_smooth(column: Column) -> bool:
    return column.type in QUANTITIES and len(np.unique(column.values)) > MOST_KNOTS


def _control_terms(column: Column) -> list[np.ndarray]:
    """A spline of a number, or an indicator for each level; and one for being missing."""
    present = usable(column.values)
    if _is_smooth(column):
        values = np.where(present, column.values - column.values[present].mean(), 0)
        return [present, values, *_spline(_ranks(column.values))]
    levels = np.unique(column.values[present])
    if column.identifier or len(levels) > CONTROL_LEVELS:
        raise DataError(
            f"The control {column.name!r} has more than {CONTROL_LEVELS} levels, or is an "
            "identifier. Merge its levels, or name it as `dataset.group` instead."
        )
    return [present, *(column.values == level for level in levels)]


def _spanning(terms: Sequence[np.ndarray], rows: int) -> Floats:
    """Ones, then uncorrelated standardised terms that span the given ones."""
    matrix = np.array(terms, float).reshape(-1, rows)
    matrix -= matrix.mean(axis=1, keepdims=True)
    matrix /= np.maximum(matrix.std(axis=1, keepdims=True), 1e-12)
    sizes, directions = np.linalg.eigh(matrix @ matrix.T / rows)
    kept = sizes > 1e-9
    return np.vstack([np.ones(rows), (directions[:, kept] / np.sqrt(sizes[kept])).T @ matrix])


def control_basis(controls: Sequence[Column], target: Column, response: Response) -> Floats:
    """Effects that add up on one scale do not on another, such as ranks.

    So several controls also get their products, and a spline of their joint effect.
    """
    rows = len(response.y)
    terms = [term for column in controls for term in _control_terms(column)]
    basis = _spanning(terms, rows)
    if len(controls) < 2:
        return basis
    ordered = [_ranks(c.values) for c in controls if c.type != "categorical"]
    products = [a * b for a, b in combinations(ordered, 2)]
    terms += products[: min(MOST_PRODUCTS, rows // ROWS_PER_KNOT)]
    indices = [GlmFit(response, basis).beta @ basis]
    if target.family == "numeric":
        indices.append(basis @ target.values @ basis)
    for index in indices:
        terms += _spline(_ranks(((index - index.mean()) / (index.std() or 1)).round(6)))
    return _spanning(terms, rows)


def _strata(controls: Sequence[Column], events: float) -> Ints | None:
    """Rows with like controls share a baseline hazard, as far as the events allow."""
    strata = None
    for column in sorted(controls, key=_is_smooth):
        values = (
            np.digitize(_ranks(column.values), (-0.58, 0.58))
            if _is_smooth(column)
            else column.values
        )
        codes = np.unique(values, return_inverse=True)[1]
        crossed = codes if strata is None else strata * (codes.max() + 1) + codes
        found, crossed = np.unique(crossed, return_inverse=True)
        if len(found) * EVENTS_PER_STRATUM <= events:
            strata = crossed
    return strata


def responses(target: Column, coded: Coded) -> list[Response]:
    """The series that stand for a target: one, or one for each common class."""
    margin, codes = coded.margin, coded.codes
    weight = target.weights
    model = FAMILIES[target.family].model
    if model == "poisson":
        return [Response("poisson", target.values, weight, target.exposure)]
    if target.duration is not None:
        event = target.values == target.positive
        return [Response("cox", event * 1.0, weight, sets=RiskSets(target.duration, event))]
    found = []
    if not margin.ordered:
        classes = [margin.event] if len(margin) == 2 else commonest(margin.counts, MOST_CLASSES)
        found += [Response("logistic", (codes == k) * 1.0, weight) for k in classes]
    if margin.ordered or target.two_readings:
        scores = scores_of(margin).scores
        assert scores is not None
        found.append(Response("ols", scores[codes], weight))
    return found


class ScoreTest(NamedTuple):
    statistic: float
    df: int
    share: float
    """Of the residuals' variance that the feature explains."""
    sums: Floats
    """The score of each level, or the one score of a trend."""
    precision: Floats
    series: int


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of one response, row by row."""

    scores: Floats
    """Weighted residuals."""
    slope: Floats
    """How much each row's expected score moves with the linear predictor."""
    variance: Floats
    """What the model expects of each score's square, scaled to match their total."""
    growth: Floats
    """How fast the log of a row's variance rises with the linear predictor. It sets the skew."""
    spread: float
    """The residuals' weighted variance over the model's."""
    usual_slope: float
    heaviness: Floats
    """Each row's weight as a share of the largest."""
    restored: Floats
    """Fitting the controls shrinks each score's square; this factor undoes that, as in HC2."""
    inverse: Floats
    """Of the controls' information, on all rows."""

    @classmethod
    def of(cls, response: Response, state: State, basis: Floats) -> Residuals:
        weight, residuals, growth = response.weight, state.residuals, np.ones(len(response.y))
        excess: Floats | float = 0.0
        if response.likelihood == "ols":
            squares = weight * np.square(residuals)
            growth *= squares @ residuals * weight.sum() / max(squares.sum() ** 2, 1e-300)
        elif response.likelihood == "logistic":
            growth -= 2 * (response.y - residuals)
        elif response.likelihood == "poisson":
            # The negative binomial's score gives less weight to rows that expect many events.
            excess = state.variance * overdispersion(response, state)
            weight, growth = weight / (1 + excess), 1 + excess / (1 + excess)
        scores, slope = weight * residuals, weight * state.variance
        variance = response.weight * slope
        inverse = inverse_gram(basis, slope)
        leverage = np.einsum("ij,ij->j", inverse @ basis, basis) - 1 / max(slope.sum(), 1e-300)
        restored = 1 / (1 - np.clip(slope * leverage, 0, MOST_LEVERAGE))
        variance *= np.square(scores) @ restored / max(variance.sum(), 1e-300)
        return cls(
            scores,
            slope,
            variance,
            growth,
            float(scores @ (residuals / (1 + excess)) / max(slope.sum(), 1e-300)),
            float(slope.sum() / np.count_nonzero(weight)) or 1.0,
            response.weight / response.weight.max(),
            restored,
            inverse,
        )

    def squares(self, shift: Floats, rows: Ints | slice) -> Floats:
        """The scores' squares, less what a real effect of this size would add to them.

        Light rows get little of that relief: they may stand out only because no heavy row of the
        other outcome was sampled beside them.
        """
        relieved = np.square(self.scores[rows] - self.slope[rows] * shift)
        relieved /= np.maximum(1 + self.growth[rows] * shift, 1)
        relieved *= self._parts[0][rows]
        return relieved + self._parts[1][rows]

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        """The factor on a relieved square, and the part of the plain square that stays."""
        plain = (1 - self.heaviness) * np.square(self.scores)
        return self.heaviness * self.restored, plain * self.restored


def _deskewed(total: Floats, variance: Floats, jump: Floats) -> Floats:
    """The factor, at most 1, that turns a skewed score into its signed deviance root.

    The score is taken as a Poisson count of jumps of this size (Barndorff-Nielsen and Cox 1989).
    """
    rise = np.maximum(total * jump / np.maximum(variance, 1e-300), 1e-4)
    return np.where(rise > 1e-4, np.sqrt(2 * special.kl_div(1 + rise, 1)) / rise, 1.0)


class NullModel:
    def __init__(self, target: Column, coded: Coded, controls: Sequence[Column]) -> None:
        self.target, self.controls = target, [column.name for column in controls]
        self._coded, self._readings = coded, dict[str, NullModel]()
        found = responses(target, coded)
        self.basis = control_basis(controls, target, found[-1])
        self._by_row = np.ascontiguousarray(self.basis.T)
        self._fit(found)
        if (
            target.duration is not None
            and (strata := _strata(controls, found[0].y.sum())) is not None
        ):
            # The tests then hold even if a control's hazards are not proportional.
            sets = RiskSets(target.duration, found[0].y > 0, strata)
            self._tested = [GlmFit(replace(found[0], sets=sets), self.basis)]
            self.residuals = [
                Residuals.of(fit.response, fit.state, self.basis) for fit in self._tested
            ]

    def _fit(self, found: Sequence[Response]) -> None:
        self.fits = self._tested = [GlmFit(response, self.basis) for response in found]
        self.residuals = [Residuals.of(fit.response, fit.state, self.basis) for fit in self.fits]

    def reading(self, companion: str) -> NullModel:
        """The model for a companion that looks at another side of an ordered target."""
        if companion not in ("amount", "mean", "spread"):
            return self
        if companion not in self._readings:
            fit, margin, codes = self.fits[-1], self._coded.margin, self._coded.codes
            weight, y = fit.response.weight, np.abs(fit.state.residuals)
            if companion == "mean":
                assert margin.as_clipped.scores is not None
                y = margin.as_clipped.scores[codes]
            elif companion == "amount":
                unusual = codes != margin.counts.argmax()
                weight, y = weight * unusual, _ranks(np.where(unusual, codes, np.nan))
            other = copy(self)
            other._fit([Response("ols", y, weight)])
            self._readings[companion] = other
        return self._readings[companion]

    def on(self, rows: Ints | slice, series: int) -> Residuals:
        """For a test on these rows. Other rows must not stand in their risk sets."""
        fit = self._tested[series]
        if isinstance(rows, slice) or not fit.response.sets or len(rows) == len(fit.response.y):
            return self.residuals[series]
        weight = np.zeros(len(fit.response.y))
        weight[rows] = fit.response.weight[rows]
        response = replace(fit.response, weight=weight)
        return Residuals.of(response, response.state(fit.beta @ self.basis), self.basis)

    def beside(self, terms: Floats, rows: Ints) -> Residuals:
        """Of a count or survival target on these rows, fitted on the controls and these terms."""
        target = self.target.take(rows)
        (response,) = responses(target, Coded.of(target))
        basis = _spanning([*self.basis[1:, rows], *terms], len(rows))
        return Residuals.of(response, GlmFit(response, basis).state, basis)

    @cached_property
    def efficiency(self) -> float:
        """What a row is worth to a test, in rows of equal weight."""
        fit = self.fits[-1]
        return rows_worth(fit.response.weight, fit.state.residuals) / len(fit.response.y)

    def series(self) -> Floats:
        """The standardised scores of each response."""
        return np.array([r.scores / (r.scores.std() or 1.0) for r in self.residuals])

    def _basis_on(self, rows: Ints | slice, found: Residuals) -> tuple[Floats, Floats]:
        """The controls' terms on these rows, and the inverse of their information."""
        if isinstance(rows, slice):
            return self.basis, found.inverse
        basis = self._by_row.take(rows, axis=0).T
        return basis, inverse_gram(basis, found.slope[rows])

    def given_controls(
        self, terms: Floats, rows: Ints | slice, found: Residuals | None = None
    ) -> Floats:
        """What the controls, and a constant, leave of each term."""
        found = found or self.residuals[0]
        basis, inverse = self._basis_on(rows, found)
        return terms - (terms * found.slope[rows]) @ basis.T @ inverse @ basis

    def _trend(self, x: Floats, rows: Ints | slice, series: int) -> ScoreTest:
        found = self.on(rows, series)
        left, slope = np.square(u := self.given_controls(x, rows, found)), found.slope[rows]
        total, information = float(u @ found.scores[rows]), float(left @ slope)
        if left.mean() < 1e-12 or information <= 0 or not found.spread:
            return ScoreTest(0.0, 1, 0.0, np.zeros(1), np.zeros((1, 1)), series)
        squares = found.squares(u * (total / information), rows)
        variance = max(float(left @ squares), float(left @ found.variance[rows]))
        jump = (left * u) @ (slope * found.growth[rows]) * variance / information**2
        sums = np.array([total])
        precision = _deskewed(sums, np.array([variance]), jump)[None] ** 2 / variance
        share = total**2 / information / found.spread / (slope.sum() / found.usual_slope)
        return ScoreTest(total**2 * precision.item(), 1, share, sums, precision, series)

    def _levels(self, codes: Ints, rows: Ints | slice, series: int) -> ScoreTest:
        basis, inverse = self._basis_on(rows, found := self.on(rows, series))
        scores, slope, modelled = found.scores[rows], found.slope[rows], found.variance[rows]
        by_row = self._by_row if isinstance(rows, slice) else basis.T

        levels = csc_array((slope, codes, np.arange(len(codes) + 1)))

        def by_level(values: Floats) -> Floats:
            levels.data = values
            return np.asarray(levels @ by_row)

        slopes = by_level(slope)
        mass = np.maximum(slopes[:, 0], 1e-300)
        fitted = slopes @ inverse
        sums = np.bincount(codes, scores) - fitted @ (basis @ scores)
        squares = found.squares((sums / mass).take(codes), rows)
        # A level without an event has tiny squares, so there the model's variance counts.
        robust = np.bincount(codes, squares) >= np.bincount(codes, modelled)
        spread = by_level(squares := np.where(robust.take(codes), squares, modelled))
        variance = np.diag(spread[:, 0]) - fitted @ spread.T - spread @ fitted.T
        variance += fitted @ gram(basis, squares) @ fitted.T
        scale = np.outer(*[np.sqrt(np.maximum(spread[:, 0], 1e-300))] * 2)
        sizes, directions = np.linalg.eigh(variance / np.maximum(scale, 1e-300))
        kept = sizes > 1e-8
        precision = (
            (directions[:, kept] / sizes[kept]) @ directions[:, kept].T / np.maximum(scale, 1e-300)
        )
        # A level's skew vanishes at half of the rows, where the other levels' skew cancels it.
        jump = np.bincount(codes, slope * found.growth[rows]) / mass * spread[:, 0] / mass
        shrink = _deskewed(sums, np.diag(variance), jump * (1 - 2 * mass / mass.sum()))
        precision *= np.outer(shrink, shrink)
        information = np.diag(slopes[:, 0]) - fitted @ slopes.T
        share = float(sums @ np.linalg.pinv(information, 1e-10, hermitian=True) @ sums)
        share /= max(found.spread, 1e-300) * slope.sum() / found.usual_slope
        return ScoreTest(
            float(sums @ precision @ sums), max(int(kept.sum()), 1), share, sums, precision, series
        )

    def test(self, x: np.ndarray, rows: Ints | None, *, levels: bool) -> ScoreTest:
        """Of levels' codes or a trend's scores on the given rows; for classes, the clearest's.

        Each variance is the larger of the robust one and the model's.
        """
        test = self._levels if levels else self._trend
        where: Ints | slice = slice(None)
        if rows is not None:
            # In the order of the file, the model's own arrays need no shuffling.
            spread, used = (
                np.empty(self.basis.shape[1], x.dtype),
                np.zeros(self.basis.shape[1], bool),
            )
            spread[rows], used[rows] = x, True
            where = where if len(rows) == len(used) else np.flatnonzero(used)
            x = spread[where]
        x = x.astype(np.intp) if levels else x
        found = [test(x, where, series) for series in range(len(self.residuals))]
        return max(found, key=lambda entry: round(entry.statistic, 9))
