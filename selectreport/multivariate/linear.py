"""Ordinary least squares on a standardised design."""

from functools import cached_property

import numpy as np

from selectreport.results import Condition
from selectreport.stats.column import Floats
from selectreport.stats.conditions import near_normal
from selectreport.stats.measurement import Statistic
from selectreport.stats.tails import chi2_tail
from selectreport.wording import p_text

EXACT = 1e-10
"""A fit that leaves no more than this share of the variance is exact, but for rounding."""
UNEQUAL_VARIANCE = 0.05


def wald(coefficients: Floats, covariance: Floats) -> float:
    if len(coefficients) == 1:
        return float(coefficients[0] ** 2 / max(covariance[0, 0], 1e-300))
    return float(coefficients @ np.linalg.pinv(covariance, hermitian=True) @ coefficients)


class LinearFit:
    """`terms` has one row for each term; `y` has mean 0 and variance 1."""

    separated = False

    def __init__(self, terms: Floats, gram: Floats, y: Floats) -> None:
        self.terms, self.n = terms, len(y)
        self.inverse = np.linalg.inv(gram) / self.n
        beta = self.inverse @ (terms @ y)
        # One round of refinement wins back the digits that the normal equations lose.
        beta += self.inverse @ (terms @ (y - beta @ terms))
        self.coefficients = beta[None, :]
        self.residuals = (y - beta @ terms)[None, :]
        self.df = self.n - len(beta)
        rss = float(np.square(self.residuals).sum())
        self.r_squared = 1 - rss / self.n
        self.exact = rss <= EXACT * self.n
        self.covariance = self.inverse * rss / self.df
        self.diverging = np.zeros(self.coefficients.shape, bool)

    def _reading(self, span: slice, covariance: Floats) -> Statistic:
        beta, part = self.coefficients[0, span], covariance[span, span]
        statistic = wald(beta, part) / len(beta)
        if len(beta) == 1:
            return Statistic("t", "t", float(np.sign(beta[0])) * statistic**0.5, [self.df])
        return Statistic("f", "F", statistic, [len(beta), self.df])

    def test(self, span: slice) -> tuple[Statistic, Statistic]:
        """t for one term, the partial F for several: classical, and with HC3 errors."""
        return self._reading(span, self.covariance), self._reading(span, self._hc3)

    @cached_property
    def _hc3(self) -> Floats:
        pull = self.inverse @ self.terms
        leverage = np.einsum("ij,ij->j", pull, self.terms)
        # A row that is fitted exactly has no residual of its own, so it gets the usual one.
        usual = (np.square(self.residuals).sum() / self.df) ** 0.5
        pull *= np.where(
            leverage < 1 - 1e-8, self.residuals[0] / np.maximum(1 - leverage, 1e-8), usual
        )
        return pull @ pull.T

    @cached_property
    def _breusch_pagan(self) -> float:
        """The log10 p-value of Koenker's form of the test."""
        squares = self.residuals[0] ** 2
        squares -= squares.mean()
        sums, total = self.terms @ squares, float(squares @ squares)
        statistic = self.n * float(sums @ self.inverse @ sums) / total if total else 0.0
        return chi2_tail(statistic, max(len(sums) - 1, 1))

    @property
    def unequal_variance(self) -> bool:
        return 10**self._breusch_pagan < UNEQUAL_VARIANCE

    def conditions(self) -> list[Condition]:
        if self.exact:
            return []
        z = self.residuals[0] / self.residuals[0].std()
        skewness, kurtosis = float((z * z * z).mean()), float(np.square(z * z).mean() - 3)
        equal = Condition(
            requirement="Residuals have equal variance (Breusch-Pagan p of at least 0.05)",
            figure=f"p = {p_text(self._breusch_pagan)}",
            met=not self.unequal_variance,
        )
        return [equal, near_normal("Residuals are", skewness, kurtosis)]
