"""Logistic and multinomial regression by Newton's method, which goes on through separation."""

from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.multivariate.linear import wald
from selectreport.results import Condition
from selectreport.stats.column import Floats, Ints
from selectreport.stats.measurement import Statistic
from selectreport.stats.tails import chi2_tail
from selectreport.wording import number

EVENTS_PER_TERM = 5
"""Vittinghoff and McCulloch (2007) found few problems from five events for each coefficient."""
MOST_STEPS = 200
STRIDE = 10
"""One step may move a row's logit by this much, plus half of the largest logit so far."""
CLOSE = 0.002
"""Within this deviance for each row, two fits have the same curvature to a fraction of 1%."""
WALD_SAFE = 3.0
"""Wald's test fails for large coefficients (Hauck and Donner 1977). Past this many logits per
standard deviation, we use the likelihood ratio."""
OVERWHELMING = -20
"""Wald's test fails by understating, so below this log10 p-value it stands all the same."""


class _Solution(NamedTuple):
    beta: Floats
    deviance: float
    residuals: Floats
    information: Floats
    step: Floats
    curved_at: float
    """The deviance where `information` was computed."""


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


class Start(NamedTuple):
    """Where a fit may begin: a larger fit's coefficients and curvature, less some terms."""

    beta: Floats
    information: Floats
    deviance: float


def _solve(
    terms: Floats, outcomes: Floats, beta: Floats, tolerance: float, near: Start | None = None
) -> _Solution:
    """With `near`, its curvature serves while the fit stays close to it and converges quickly."""
    fitted, deviance = _state(terms, outcomes, beta)
    gain = np.inf
    if near and (warm := _state(terms, outcomes, near.beta))[1] < deviance:
        beta, (fitted, deviance) = near.beta, warm
    for _ in range(MOST_STEPS):
        near = near if near and deviance - near.deviance < CLOSE * terms.shape[1] else None
        residuals = outcomes - fitted
        information = near.information if near else _information(terms, fitted)
        score = (residuals @ terms.T).ravel()
        step: np.ndarray = np.linalg.solve(information, score).reshape(beta.shape)
        before, gain = gain, abs(score @ step.ravel())
        if gain < tolerance:
            break
        near = near if gain < before / 10 else None
        # A long step can strand rows far on the wrong side, where they have no weight left.
        reach = np.abs(step @ terms).max() / (STRIDE + np.abs(beta @ terms).max() / 2)
        for halving in range(40):
            trial = beta + step / (max(reach, 1) * 2**halving)
            trial_fitted, trial_deviance = _state(terms, outcomes, trial)
            if trial_deviance <= deviance * (1 + 1e-13):
                break
        else:
            break
        beta, fitted, deviance = trial, trial_fitted, trial_deviance
    return _Solution(
        beta, deviance, residuals, information, step, near.deviance if near else deviance
    )


class LogitFit:
    """`classes` holds each row's class, 0 for the reference. `thorough` means no Wald tests."""

    exact = False
    df = None

    def __init__(self, terms: Floats, classes: Ints, near: Start | None, *, thorough: bool) -> None:
        counts = np.bincount(classes)
        self.terms, self.n, self.thorough = terms, len(classes), thorough
        self.events = self.n - int(counts.max())
        self._outcomes = (classes == np.arange(1, len(counts))[:, None]).astype(float)
        self._tolerance = 1e-15 * self.n if thorough else 1e-3
        self._plain = np.zeros((len(counts) - 1, len(terms)))
        self._plain[:, 0] = np.log(counts[1:] / counts[0])
        self._found = found = _solve(terms, self._outcomes, self._plain, self._tolerance, near)
        self.residuals, self.deviance = found.residuals, found.deviance
        self.covariance: np.ndarray = np.linalg.inv(found.information)
        null = -2 * float(special.xlogy(counts, counts / self.n).sum())
        self.r_squared = 1 - found.deviance / null
        self.separated = found.deviance < 1
        # Rows that the fit is unsure of are the only ones that inform it.
        self.nearly_separated = found.deviance < min(EVENTS_PER_TERM * self._plain.size, null / 4)
        # At a finite maximum the next step is tiny; on the way to infinity it stays near one logit.
        self.diverging = np.abs(found.step) * np.ptp(terms, axis=1) > 0.2
        self.coefficients = found.beta + np.where(self.diverging, 0, found.step)

    def _places(self, terms: Ints | slice) -> Ints:
        return np.arange(self.coefficients.size).reshape(self.coefficients.shape)[:, terms].ravel()

    def start(self, kept: Ints) -> Start | None:
        """For a fit on some of these terms. A separated fit is no good as a start."""
        if self.diverging.mean() > 0.5 or self.nearly_separated:
            return None
        found, places = self._found, self._places(kept)
        information = found.information[np.ix_(places, places)]
        return Start(found.beta[:, kept], information, found.curved_at)

    def test(self, span: slice) -> tuple[Statistic, Statistic | None]:
        """The likelihood ratio, or in a large fit Wald's test where that is safe.

        Near separation the likelihood ratio runs far too high, so the score test comes with it.
        """
        beta, places = self.coefficients[:, span], self._places(span)
        if not self.thorough:
            statistic = wald(beta.ravel(), self.covariance[np.ix_(places, places)])
            small = not self.diverging[:, span].any() and np.abs(beta).max() < WALD_SAFE
            if small or chi2_tail(statistic, beta.size) < OVERWHELMING:
                return Statistic("chi2", "Wald χ²", statistic, [beta.size]), None
        kept = np.delete(np.arange(len(self.terms)), span)
        tolerance, plain = self._tolerance if self.thorough else 0.02, self._plain[:, kept]
        reduced = _solve(self.terms[kept], self._outcomes, plain, tolerance, self.start(kept))
        ratio = Statistic("chi2", "LR χ²", max(0.0, reduced.deviance - self.deviance), [beta.size])
        if not self.nearly_separated:
            return ratio, None
        score = (reduced.residuals @ self.terms.T).ravel()
        information = _information(self.terms, self._outcomes - reduced.residuals)
        statistic = abs(float(score @ np.linalg.solve(information, score)))
        others = reduced.beta[:, 1:].size
        if not others:
            return ratio, ratio._replace(observed=statistic)
        # Only rows near the boundary inform such a fit, about half the deviance in number, and
        # the other coefficients have used some of them up.
        rows = max(reduced.deviance / 2, others + 1)
        shrunk = min(statistic, ratio.observed) / beta.size * (1 - others / rows)
        return ratio, Statistic("f", "F", shrunk, [beta.size, rows - others])

    def conditions(self) -> list[Condition]:
        ratio = self.events / max(self.coefficients[:, 1:].size, 1)
        separated = int(self.diverging[:, 1:].sum())
        events = f"At least {EVENTS_PER_TERM} rows outside the largest class for each coefficient"
        finite = "Every coefficient is finite, with the classes not separated"
        found = (
            f"{separated} without a finite estimate" if separated else "all estimates are finite"
        )
        return [
            Condition(
                requirement=events, figure=f"{number(ratio)} for each", met=ratio >= EVENTS_PER_TERM
            ),
            Condition(requirement=finite, figure=found, met=not separated),
        ]
