"""Logistic and multinomial regression by Newton's method, which goes on through separation."""

from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.column import Floats, Ints
from selectreport.joint.linear import wald
from selectreport.methods.measurement import Reading
from selectreport.results import Condition
from selectreport.wording import number

EVENTS_PER_TERM = 5
MOST_STEPS = 100
WALD_SAFE = 3.0
"""Wald's test fails as a coefficient grows; past this many logits per sd the fit is redone."""


class _Solution(NamedTuple):
    beta: Floats
    deviance: float
    residuals: Floats
    information: Floats
    step: Floats


def _state(terms: Floats, outcomes: Floats, beta: Floats) -> tuple[Floats, float]:
    """The fitted probabilities of each class but the reference, and the deviance."""
    eta = beta @ terms
    top = np.maximum(eta.max(axis=0), 0)
    odds = np.exp(eta - top)
    total = odds.sum(axis=0) + np.exp(-top)
    return odds / total, 2 * float((np.log(total) + top).sum() - np.einsum("ij,ij", outcomes, eta))


def _information(terms: Floats, fitted: Floats) -> Floats:
    size, classes = len(terms), len(fitted)
    matrix = np.zeros((size * classes, size * classes))
    for start in range(0, terms.shape[1], 4096):
        part, p = terms[:, start : start + 4096], fitted[:, start : start + 4096]
        if classes > 1:
            shared = (p[:, None, :] * part).reshape(size * classes, -1)
            matrix -= shared @ shared.T
        for k, weight in enumerate(p if classes > 1 else p * (1 - p)):
            scaled = part * np.sqrt(weight)
            matrix[k * size : (k + 1) * size, k * size : (k + 1) * size] += scaled @ scaled.T
    # The ridge only keeps the matrix invertible once a separated term's weights have vanished.
    return matrix + np.eye(len(matrix)) * 1e-14 * terms.shape[1]


def _solve(terms: Floats, outcomes: Floats, beta: Floats, tolerance: float) -> _Solution:
    fitted, deviance = _state(terms, outcomes, beta)
    for _ in range(MOST_STEPS):
        residuals, information = outcomes - fitted, _information(terms, fitted)
        score = (residuals @ terms.T).ravel()
        step: np.ndarray = np.linalg.solve(information, score).reshape(beta.shape)
        if abs(score @ step.ravel()) < tolerance:
            break
        for halving in range(30):
            trial = beta + step / 2**halving
            trial_fitted, trial_deviance = _state(terms, outcomes, trial)
            if trial_deviance <= deviance * (1 + 1e-13):
                break
        else:
            break
        beta, fitted, deviance = trial, trial_fitted, trial_deviance
    return _Solution(beta, deviance, residuals, information, step)


class LogitFit:
    """`classes` holds each row's class, 0 for the reference. `thorough` means no Wald tests."""

    exact = False
    df = None

    def __init__(self, terms: Floats, classes: Ints, *, thorough: bool) -> None:
        counts = np.bincount(classes)
        self.terms, self.n, self.thorough = terms, len(classes), thorough
        self.events = self.n - int(counts.max())
        self._outcomes = (classes == np.arange(1, len(counts))[:, None]).astype(float)
        self._tolerance = 1e-15 * self.n if thorough else 1e-3
        start = np.zeros((len(counts) - 1, len(terms)))
        start[:, 0] = np.log(counts[1:] / counts[0])
        found = _solve(terms, self._outcomes, start, self._tolerance)
        self.residuals, self.deviance = found.residuals, found.deviance
        self.covariance: np.ndarray = np.linalg.inv(found.information)
        self.r_squared = 1 - found.deviance / (
            -2 * float(special.xlogy(counts, counts / self.n).sum())
        )
        # At a finite maximum the next step is tiny; on the way to infinity it stays near one logit.
        self.diverging = np.abs(found.step) * np.ptp(terms, axis=1) > 0.2
        self.coefficients = found.beta + np.where(self.diverging, 0, found.step)
        self._start = start if self.diverging.mean() > 0.5 else found.beta

    def test(self, span: slice) -> Reading:
        """The likelihood ratio, or in a large fit Wald's test where that is safe."""
        beta = self.coefficients[:, span]
        if (
            not self.thorough
            and not self.diverging[:, span].any()
            and np.abs(beta).max() < WALD_SAFE
        ):
            places = (
                np.arange(self.coefficients.size).reshape(self.coefficients.shape)[:, span].ravel()
            )
            statistic = wald(beta.ravel(), self.covariance[np.ix_(places, places)])
            return Reading("chi2", "Wald χ²", statistic, [beta.size])
        terms, start = np.delete(self.terms, span, axis=0), np.delete(self._start, span, axis=1)
        neutral = np.zeros_like(start)
        start = min(start, neutral, key=lambda guess: _state(terms, self._outcomes, guess)[1])
        reduced = _solve(terms, self._outcomes, start, self._tolerance if self.thorough else 0.02)
        return Reading("chi2", "LR χ²", max(0.0, reduced.deviance - self.deviance), [beta.size])

    def conditions(self) -> list[Condition]:
        ratio = self.events / max(self.coefficients[:, 1:].size, 1)
        separated = int(self.diverging[:, 1:].sum())
        return [
            Condition(
                requirement=(
                    f"At least {EVENTS_PER_TERM} rows outside the largest class "
                    "for each coefficient"
                ),
                figure=f"{number(ratio)} for each",
                met=ratio >= EVENTS_PER_TERM,
            ),
            Condition(
                requirement="No term separates the classes",
                figure=f"{separated} without a finite estimate"
                if separated
                else "all estimates are finite",
                met=not separated,
            ),
        ]
