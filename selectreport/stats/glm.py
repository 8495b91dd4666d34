"""Weighted least squares, logistic, Poisson and Cox fits, by one Newton iteration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from selectreport.stats.column import Floats
from selectreport.stats.survival import Hazards, RiskSets, Ties

Likelihood = Literal["ols", "logistic", "poisson", "cox"]
MOST_STEPS, LARGEST_LOG, SHORT_GRAM = 50, 60, 8


def gram(terms: Floats, weight: Floats) -> Floats:
    """The weighted sums of products of the terms. BLAS is slow for a few long rows."""
    if len(terms) <= SHORT_GRAM:
        return np.array([terms @ (row * weight) for row in terms]).reshape(len(terms), len(terms))
    scaled = terms * np.sqrt(np.maximum(weight, 0))
    return scaled @ scaled.T


def inverse_gram(terms: Floats, weight: Floats) -> Floats:
    """The pseudo-inverse, so terms may repeat each other."""
    return np.asarray(np.linalg.pinv(gram(terms, weight), 1e-10, hermitian=True), float)


class State(NamedTuple):
    """A model at one value of its linear predictor."""

    log_likelihood: float
    residuals: Floats
    """Observed less expected, before weighting."""
    variance: Floats
    """What the model expects of each residual's square, up to a constant."""
    hazards: Hazards | None = None


@dataclass(frozen=True, eq=False)
class Response:
    """One series to model. A Cox model ignores the intercept, which is every model's first term."""

    likelihood: Likelihood
    y: Floats
    weight: Floats
    exposure: Floats | None = None
    sets: RiskSets | None = None

    @cached_property
    def ties(self) -> Ties:
        assert self.sets
        return Ties.of(self.sets, self.weight)

    @cached_property
    def weighted(self) -> bool:
        """Whether the rows that take part have other weights than 1."""
        return bool(((self.weight != 0) & (self.weight != 1)).any())

    @cached_property
    def _weighted_y(self) -> Floats:
        return self.weight * self.y

    def state(self, eta: Floats) -> State:
        y, weight = self.y, self.weight
        if self.likelihood == "ols":
            return State(-float(weight @ np.square(y - eta)) / 2, y - eta, np.ones(len(y)))
        eta = np.clip(eta, -LARGEST_LOG, LARGEST_LOG)
        if self.likelihood == "logistic":
            mean = special.expit(eta)
            return State(
                float(self._weighted_y @ eta - weight @ np.logaddexp(0, eta)),
                y - mean,
                mean * (1 - mean),
            )
        if self.sets is None:
            assert self.exposure is not None
            mean = self.exposure * np.exp(eta)
            return State(float(self._weighted_y @ eta - weight @ mean), y - mean, mean)
        found = Hazards(self.sets, np.exp(eta), weight, self.ties)
        log_likelihood = float(self._weighted_y @ eta - found.share @ np.log(found.total))
        return State(log_likelihood, y - found.expected, found.expected, found)

    @property
    def intercept(self) -> float:
        """Of the model without any feature."""
        total = self.weight.sum() if self.exposure is None else self.weight @ self.exposure
        mean = float(self._weighted_y.sum() / total)
        if self.likelihood in ("ols", "cox"):
            return mean if self.likelihood == "ols" else 0.0
        mean = max(mean, 1e-12)
        return float(
            special.logit(min(mean, 1 - 1e-12)) if self.likelihood == "logistic" else np.log(mean)
        )


def overdispersion(response: Response, state: State) -> float:
    """The α of a variance μ + αμ², by weighted moments (Cameron and Trivedi 2013, section 3.4).

    Unlike Pearson's statistic, it is not moved by an event on a tiny exposure.
    """
    mean, alpha = state.variance, 0.0
    excess, squares = np.square(state.residuals) - response.y, np.square(mean)
    for _ in range(4):
        weight = response.weight / np.square(1 + alpha * mean)
        if not (alpha := max(float(weight @ excess / max(weight @ squares, 1e-300)), 0.0)):
            break
    return alpha


class GlmFit:
    """`terms` has one row for each term, with ones first. It goes on through separation.

    `start` is a fit on the first of these terms.
    """

    def __init__(self, response: Response, terms: Floats, start: GlmFit | None = None) -> None:
        self.response, self.terms = response, terms
        self.state: State
        self.beta: Floats
        self.step: Floats
        beta = np.zeros(len(terms))
        beta[: len(start.beta) if start else 1] = start.beta if start else response.intercept
        same = start and start.response is response and not start.step.any()
        state: State = start.state if start and same else response.state(beta @ terms)
        self.log_likelihood_at_start = state.log_likelihood
        known = []
        for _ in range(MOST_STEPS):
            self.state, self.beta = state, beta
            self.inverse = np.linalg.pinv(information := self._information(), 1e-13, hermitian=True)
            known.append((self.inverse * information).sum(axis=1))
            score = terms @ (response.weight * state.residuals)
            self.step = self.inverse @ score
            # What is left of the way is about the square of this last step, which is then added.
            if score @ self.step < max(1e-10, 1e-11 * len(response.y)):
                break
            for halving in range(30):
                beta = self.beta + self.step / 2**halving
                state = response.state(beta @ terms)
                if state.log_likelihood >= self.state.log_likelihood - 1e-9 * len(response.y):
                    break
        # Under separation the steps stay large, or the information about a term vanishes.
        self.diverging = np.abs(self.step) * np.ptp(terms, axis=1) > 0.2
        self.diverging |= known[0] - known[-1] > 0.01
        self.aliased = known[0] < 0.999
        """Marks the terms that are constant, or a sum of the others."""
        self.beta = self.beta + np.where(self.diverging, 0, self.step)

    def _information(self) -> Floats:
        state, terms = self.state, self.terms
        weight = self.response.weight * state.variance
        if not state.hazards:
            return gram(terms, weight)
        share, information = state.hazards.share, np.zeros((len(terms), len(terms)))
        self.means = state.hazards.means(terms[1:])
        information[1:, 1:] = gram(terms[1:], weight) - gram(self.means, share)
        return information

    @cached_property
    def influence(self) -> Floats:
        """How far each row moves each coefficient."""
        if hazards := self.state.hazards:
            scores = hazards.score_residuals(self.terms[1:], self.means)
            return self.inverse[:, 1:] @ (scores * self.response.weight)
        return self.inverse @ (self.terms * (self.state.residuals * self.response.weight))

    @cached_property
    def modelled(self) -> Floats:
        """The sandwich, with the variance that the model expects of each row.

        Counts have a negative binomial's. Weights may follow the target, so under them the
        variances are scaled to the total of the scores' squares.
        """
        response, state, terms = self.response, self.state, self.terms
        weight, n = response.weight, int(np.count_nonzero(response.weight))
        expected, room = np.square(weight) * state.variance, n / max(n - len(self.beta), 1)
        if response.likelihood == "poisson":
            expected *= 1 + overdispersion(response, state) * room * state.variance
        if response.weighted:
            scale = np.square(weight * state.residuals).sum() / expected.sum()
            if response.likelihood == "ols":
                # A heavy row pulls the fit to itself, which hides its residual.
                scale = max(scale, np.square(state.residuals).mean())
            expected *= scale * room
        if state.hazards:
            terms = terms - np.average(terms, 1, weight * state.variance)[:, None]
        return self.inverse @ gram(terms, expected) @ self.inverse

    @property
    def covariance(self) -> Floats:
        """The model's. For counts or weights, it is widened wherever the robust one is wider."""
        response = self.response
        if response.likelihood != "poisson" and not response.weighted:
            return self.inverse
        n = int(np.count_nonzero(response.weight))
        robust = np.square(self.influence).sum(axis=1) * n / max(n - 1, 1)
        wider = np.maximum(robust / np.maximum(np.diag(self.modelled), 1e-300), 1) ** 0.5
        return self.modelled * np.outer(wider, wider)


def sandwich(fits: Sequence[GlmFit]) -> Floats:
    """The robust covariance of the coefficients of several fits on the same rows (White 1982)."""
    n = int(np.count_nonzero(sum(fit.response.weight for fit in fits)))
    influence = np.concatenate([fit.influence for fit in fits])
    return influence @ influence.T * n / max(n - 1, 1)
