"""The regression that suits the target: its room for terms, its fit and each feature's test."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from selectreport.multivariate.design import LEVEL_ROWS, Design, Layout, Span
from selectreport.multivariate.inflation import design_effects
from selectreport.multivariate.linear import LinearFit
from selectreport.multivariate.logit import EVENTS_PER_TERM, LogitFit
from selectreport.multivariate.robust import RobustFit
from selectreport.stats.column import Column, Ints
from selectreport.stats.dependence import Dependence
from selectreport.stats.families import FAMILIES
from selectreport.stats.glm import Response
from selectreport.stats.measurement import Statistic
from selectreport.stats.null_model import responses
from selectreport.stats.pair import Coded
from selectreport.stats.permutation import PValue
from selectreport.univariate.findings import large_sample_p
from selectreport.wording import count


class Limits(NamedTuple):
    coefficients: int
    levels: int
    work: float
    """Rows × coefficients² × refits, up to which every test is a likelihood ratio."""


INFORMING, DECIDING = Limits(300, 30, 1e9), Limits(600, 200, 3e10)
LARGE = 10_000
FEW_TERMS = 20
"""This many terms are always fitted. If the rows are too few for them, the report says so."""


@dataclass(frozen=True)
class Request:
    target: Column
    rows: Ints | None
    """Which of the dataset's rows the columns hold."""
    family: int
    """How many features the correction runs over, fitted or not."""
    alpha: float
    correction: str
    decides: bool
    presence_only: Collection[str] = ()
    overridden: Collection[str] = ()
    controls: Collection[str] = ()
    evident: Collection[str] = ()
    """The features that are significant on their own."""
    dependence: Dependence | None = None
    curves: Mapping[str, Span] | None = None
    """The numbers that enter as curves, each with any band that stands out."""


class JointTest(NamedTuple):
    reading: Statistic
    p: PValue
    robust: float | None
    """The log10 p-value with HC3 errors or, near separation, from the score test."""
    counted: float
    """The log10 p-value that decides."""
    design_effect: float


class JointModel:
    def __init__(self, request: Request) -> None:
        self.request, self.target = request, Coded.of(request.target)
        margin = self.target.margin
        self.kind = FAMILIES[request.target.family].model
        self._last: tuple[Ints, LogitFit] | None = None
        self.limits = DECIDING if request.decides else INFORMING
        self.base = int(
            margin.keys[0] == margin.positive if margin.type == "binary" else margin.counts.argmax()
        )
        self.others = [] if margin.quantity else [k for k in range(len(margin)) if k != self.base]

    @property
    def outcome(self) -> str:
        margin = self.target.margin
        if self.kind == "ols" or len(margin) < 2:
            return margin.name
        if self.kind in ("poisson", "cox"):
            return f"the log {'rate' if self.kind == 'poisson' else 'hazard'} of {margin.name}"
        if self.kind == "logistic":
            return f"the log-odds of {margin.name} = {margin.label(self.others[0])}"
        return f"the log-odds of each class of {margin.name} against {margin.label(self.base)}"

    def room(self) -> int:
        """The most terms that this many rows can support."""
        margin = self.target.margin
        events = margin.n - margin.counts.max()
        if self.kind in ("poisson", "cox"):
            target = self.request.target
            events = (
                target.values.sum()
                if self.kind == "poisson"
                else (target.values == target.positive).sum()
            )
            events = min(events, 2 * margin.n)
        bearable = margin.n // 2 if self.kind == "ols" else events // EVENTS_PER_TERM
        equations = max(len(self.others), 1)
        allowed = max(
            min(int(bearable), self.limits.coefficients) // equations,
            min(FEW_TERMS, self.limits.coefficients // equations),
        )
        return min(allowed, margin.n - 2)

    def no_room(self) -> str:
        terms = count(self.room(), "term")
        return f"The fit has room for {terms}, and stronger features came first."

    def fit(
        self, design: Design, layout: Layout, features: int
    ) -> LinearFit | LogitFit | RobustFit:
        columns, margin = layout.columns, self.target.margin
        terms = design.matrix if len(columns) == len(design.matrix) else design.matrix[columns]
        if (target := self.request.target).extras:
            return RobustFit(self._responses(), terms, weighted=target.weight is not None)
        if self.kind == "ols":
            assert margin.as_values.scores is not None
            y = margin.as_values.scores[self.target.codes]
            return LinearFit(terms, design.gram[np.ix_(columns, columns)], y)
        refits = features ** (1 + self.request.decides)
        work = margin.n * (len(design.matrix) * len(self.others)) ** 2 * refits
        classes, near = np.argsort([self.base, *self.others])[self.target.codes], None
        if self._last and np.isin(columns, self._last[0]).all():
            near = self._last[1].start(np.searchsorted(self._last[0], columns))
        self._last = columns, LogitFit(terms, classes, near, thorough=work <= self.limits.work)
        return self._last[1]

    def _responses(self) -> list[Response]:
        target, codes = self.request.target, self.target.codes
        weight = target.weights
        if self.kind == "ols":
            assert self.target.margin.as_values.scores is not None
            return [Response("ols", self.target.margin.as_values.scores[codes], weight)]
        if self.kind != "multinomial":
            return responses(target, self.target)
        among = (((codes == k) * 1.0, (codes == k) | (codes == self.base)) for k in self.others)
        return [Response("logistic", y, weight * rows) for y, rows in among]

    def fewest_rows(self) -> int:
        """The rows that a level needs for its own term: five, or in a large sample five events."""
        margin = self.target.margin
        if self.kind == "ols" or self.request.decides or margin.n < LARGE:
            return LEVEL_ROWS
        return int(LEVEL_ROWS * margin.n // (margin.n - margin.counts.max()))

    def tests(
        self, fit: LinearFit | LogitFit | RobustFit, design: Design, layout: Layout
    ) -> dict[str, JointTest]:
        inflations = self._design_effects(fit, design, layout)
        tests = {}
        for name, span in layout.spans.items():
            (reading, second), inflation = fit.test(span), inflations.get(name, 1.0)
            if reading.distribution == "t" and name in design.factors:
                reading = Statistic("f", "F", reading.observed**2, [1, *reading.df])
            p = large_sample_p(shrunk(reading, inflation))
            p = p if inflation == 1 else p._replace(method="approximate")
            robust = second and large_sample_p(shrunk(second, inflation)).log10
            counts = not isinstance(fit, LinearFit) or (
                self.request.decides and fit.unequal_variance
            )
            counted = max(p.log10, robust) if counts and robust is not None else p.log10
            tests[name] = JointTest(reading, p, robust, counted, inflation)
        return tests

    def _design_effects(
        self, fit: LinearFit | LogitFit | RobustFit, design: Design, layout: Layout
    ) -> dict[str, float]:
        dependence, margin = self.request.dependence, self.target.margin
        if not dependence:
            return {}
        inverse = np.linalg.inv(design.gram[np.ix_(layout.columns, layout.columns)])
        outcomes: list[np.ndarray] = [self.target.codes == k for k in self.others] or [
            margin.values[self.target.codes]
        ]
        return design_effects(dependence, self.request.rows, fit, inverse, layout.spans, outcomes)


def shrunk(reading: Statistic, design_effect: float) -> Statistic:
    divisor = design_effect ** (0.5 if reading.distribution == "t" else 1)
    return reading._replace(observed=reading.observed / divisor)
