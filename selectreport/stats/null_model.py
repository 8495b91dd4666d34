"""The target without the feature, and the score test of a feature against its residuals.

Weights, exposure, censoring and controls all enter here. Shuffling is not valid under any of them,
because the residuals' variance then differs from row to row, so the variance is a robust one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.conditions import near_normal
from selectreport.stats.families import FAMILIES
from selectreport.stats.glm import GlmFit, Response
from selectreport.stats.margin import QUANTITIES, Margin, Side, usable
from selectreport.stats.pair import Coded
from selectreport.stats.survival import RiskSets

MOST_CLASSES, CONTROL_LEVELS = 8, 100
MOST_KNOTS, ROWS_PER_KNOT = 6, 100


def scores_of(margin: Margin) -> Side:
    """The values if they are roughly normal, else their ranks."""
    side = margin.as_values
    normal = margin.quantity and near_normal("", side.skewness, side.kurtosis).met
    return side if normal else margin.as_ranks


def _control_terms(column: Column) -> list[np.ndarray]:
    """A cubic spline of a number, or an indicator for each level; and one for being missing."""
    present = usable(column.values)
    if not present.any() or column.identifier:
        return [present]
    coded = Coded.of(column.take(np.flatnonzero(present)))
    margin, codes = coded.margin, np.full(len(present), -1)
    codes[present] = coded.codes
    if column.type not in QUANTITIES or len(margin) <= MOST_KNOTS:
        return [present, *(codes == level for level in commonest(margin.counts, CONTROL_LEVELS))]
    ranks, values = (
        np.append(side.scores, 0)[codes]
        for side in (margin.as_ranks, margin.as_values)
        if side.scores is not None
    )
    knots = np.linspace(-(3**0.5), 3**0.5, min(MOST_KNOTS, margin.n // ROWS_PER_KNOT) + 2)[1:-1]
    return [
        present,
        values,
        ranks,
        ranks**2,
        ranks**3,
        *(np.maximum(ranks - k, 0) ** 3 for k in knots),
    ]


def control_basis(controls: Sequence[Column], rows: int) -> Floats:
    """Ones, then uncorrelated standardised terms that span the controls' splines and levels."""
    terms = np.array([t for column in controls for t in _control_terms(column)], float).reshape(
        -1, rows
    )
    terms -= terms.mean(axis=1, keepdims=True)
    terms /= np.maximum(terms.std(axis=1, keepdims=True), 1e-12)
    sizes, directions = np.linalg.eigh(terms @ terms.T / rows)
    kept = sizes > 1e-9
    return np.vstack([np.ones(rows), (directions[:, kept] / np.sqrt(sizes[kept])).T @ terms])


def responses(target: Column, coded: Coded) -> list[Response]:
    """The series that stand for a target: one, or one for each common class."""
    margin, codes = coded.margin, coded.codes
    weight = np.ones(margin.n) if target.weight is None else target.weight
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
    spread: float
    """The residuals' weighted variance over the model's."""

    @classmethod
    def of(cls, fit: GlmFit) -> "Residuals":
        weight, state = fit.response.weight, fit.state
        scores, slope = weight * state.residuals, weight * state.variance
        scale = float(np.square(scores).sum() / max(weight @ slope, 1e-300))
        return cls(
            scores, slope, weight * slope * scale, float(scores @ state.residuals / slope.sum())
        )


class NullModel:
    def __init__(self, target: Column, coded: Coded, controls: Sequence[Column]) -> None:
        self.target, self.controls = target, [column.name for column in controls]
        self.basis = control_basis(controls, coded.margin.n)
        self.fits = [GlmFit(response, self.basis) for response in responses(target, coded)]
        self.residuals = [Residuals.of(fit) for fit in self.fits]

    def series(self) -> Floats:
        """The standardised scores of each response."""
        return np.array([r.scores / (r.scores.std() or 1.0) for r in self.residuals])

    def given_controls(self, terms: Floats, rows: Ints | slice, series: int = 0) -> Floats:
        """What the controls, and a constant, leave of each term."""
        basis = self.basis[:, rows]
        weighted = basis * self.residuals[series].slope[rows]
        inverse = np.linalg.pinv(weighted @ basis.T, 1e-10, hermitian=True)
        return terms - (terms @ weighted.T) @ inverse @ basis

    def _trend(self, x: Floats, rows: Ints | slice, series: int) -> ScoreTest:
        found = self.residuals[series]
        left, scores = np.square(u := self.given_controls(x, rows, series)), found.scores[rows]
        total, information = float(u @ scores), float(left @ found.slope[rows])
        variance = max(float(left @ np.square(scores)), float(left @ found.variance[rows]))
        if left.mean() < 1e-12 or variance <= 0:
            return ScoreTest(0.0, 1, 0.0, np.zeros(1), np.zeros((1, 1)), series)
        share = (
            total**2 / information / (found.spread * found.slope[rows].sum() / found.slope.mean())
        )
        return ScoreTest(
            total**2 / variance, 1, share, np.array([total]), np.array([[1 / variance]]), series
        )

    def _levels(self, codes: Ints, rows: Ints | slice, series: int) -> ScoreTest:
        found, basis = self.residuals[series], self.basis[:, rows]
        scores, slope, modelled = found.scores[rows], found.slope[rows], found.variance[rows]

        def by_level(values: Floats) -> Floats:
            return np.array([np.bincount(codes, values * term) for term in basis], float).T

        squares = np.square(scores)
        # A level without an event has tiny squares, so there the model's variance counts.
        squares = np.where(
            (np.bincount(codes, squares) >= np.bincount(codes, modelled))[codes], squares, modelled
        )
        slopes, spread = by_level(slope), by_level(squares)
        fitted = slopes @ np.linalg.pinv((basis * slope) @ basis.T, 1e-10, hermitian=True)
        sums = np.bincount(codes, scores) - fitted @ (basis @ scores)
        variance = np.diag(spread[:, 0]) - fitted @ spread.T - spread @ fitted.T
        variance += fitted @ ((basis * squares) @ basis.T) @ fitted.T
        scale = np.outer(*[np.sqrt(np.maximum(spread[:, 0], 1e-300))] * 2)
        sizes, directions = np.linalg.eigh(variance / scale)
        kept = sizes > 1e-8
        precision = (directions[:, kept] / sizes[kept]) @ directions[:, kept].T / scale
        information = np.diag(slopes[:, 0]) - fitted @ slopes.T
        share = float(sums @ np.linalg.pinv(information, 1e-10, hermitian=True) @ sums)
        share /= found.spread * slope.sum() / found.slope.mean()
        return ScoreTest(
            float(sums @ precision @ sums), max(int(kept.sum()), 1), share, sums, precision, series
        )

    def test(self, x: np.ndarray, rows: Ints | None, *, levels: bool) -> ScoreTest:
        """Of levels' codes or a trend's scores on the given rows; for classes, the clearest's.

        Each variance is the larger of the robust one and the model's.
        """
        test = self._levels if levels else self._trend
        where = slice(None) if rows is None else rows
        found = [test(x, where, series) for series in range(len(self.residuals))]
        return max(found, key=lambda entry: round(entry.statistic, 9))
