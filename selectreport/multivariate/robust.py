"""The joint fit under weights, exposure or censoring, with the interface of the other two fits."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.linalg import block_diag

from selectreport.multivariate.linear import wald
from selectreport.multivariate.logit import EVENTS_PER_TERM
from selectreport.results import Condition
from selectreport.stats.column import Floats
from selectreport.stats.glm import GlmFit, Response, sandwich
from selectreport.stats.measurement import Statistic
from selectreport.stats.survival import concordance
from selectreport.wording import number


class RobustFit:
    """One fit for each response. Several classes are each fitted against the reference class."""

    exact = separated = False
    df = None

    def __init__(self, responses: Sequence[Response], terms: Floats, *, weighted: bool) -> None:
        self.fits = fits = [GlmFit(response, terms) for response in responses]
        self.terms, self.n = terms, terms.shape[1]
        self.coefficients = np.array([fit.beta for fit in fits])
        self.diverging = np.array([fit.diverging for fit in fits])
        self.residuals = np.array([fit.response.weight * fit.state.residuals for fit in fits])
        self._robust = sandwich(fits)
        self.covariance = self._robust if weighted else fits[0].covariance
        self._modelled = block_diag(*(fit.modelled for fit in fits)) if weighted else None
        first = fits[0].response
        self.events = (
            self.n if first.likelihood == "ols" else min(np.count_nonzero(first.y), self.n)
        )
        left, start = (
            sum(map(part, fits))
            for part in (lambda f: f.state.log_likelihood, lambda f: f.log_likelihood_at_start)
        )
        # A Poisson model's best possible log-likelihood is not 0.
        best = 0.0
        if first.exposure is not None:
            best = float(
                first.weight
                @ (first.y * np.log(np.maximum(first.y, 1e-300) / first.exposure) - first.y)
            )
        self.r_squared = 1 - (best - left) / (best - start) if best != start else 0.0

    def concordance(self) -> float | None:
        response = self.fits[0].response
        if not response.sets:
            return None
        ranks = np.unique(self.coefficients[0] @ self.terms, return_inverse=True)[1]
        return concordance(ranks, response.sets, response.weight)

    def test(self, span: slice) -> tuple[Statistic, Statistic]:
        """Wald's test, as reported and with the robust covariance."""
        places = np.arange(self.coefficients.size).reshape(self.coefficients.shape)[:, span]
        # A level without an event has no finite coefficient, and its robust error is falsely small.
        places = places[~self.diverging[:, span]]
        beta, df = self.coefficients.ravel()[places], [self.coefficients[:, span].size]
        first, second = (
            Statistic(
                "chi2",
                "Wald χ²",
                wald(beta, covariance[np.ix_(places, places)]) if len(beta) else 0.0,
                df,
            )
            for covariance in (self.covariance, self._robust)
        )
        if self._modelled is None or not len(beta):
            return first, second
        # Robust errors are far too small for rare levels, so the model's own are a floor.
        floor = wald(beta, self._modelled[np.ix_(places, places)])
        return (Statistic("chi2", "Wald χ²", min(first.observed, floor), df),) * 2

    def conditions(self) -> list[Condition]:
        ratio = self.events / max(self.coefficients[:, 1:].size, 1)
        requirement = (
            f"At least {EVENTS_PER_TERM} rows, or rows with an event, for each coefficient"
        )
        return [
            Condition(
                requirement=requirement,
                figure=f"{number(ratio)} for each",
                met=bool(ratio >= EVENTS_PER_TERM),
            )
        ]
