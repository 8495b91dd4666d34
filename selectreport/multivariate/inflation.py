"""How much a regression's variances grow: through overlapping features, and dependent rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from selectreport.multivariate.design import Design, Layout
from selectreport.multivariate.linear import LinearFit
from selectreport.multivariate.logit import LogitFit
from selectreport.multivariate.robust import RobustFit
from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import LEVELS, Dependence, standard


def design_effects(
    dependence: Dependence,
    rows: Ints | None,
    fit: LinearFit | LogitFit | RobustFit,
    inverse: Floats,
    spans: Mapping[str, slice],
    outcomes: Sequence[np.ndarray],
) -> dict[str, float]:
    """Each feature's design effect, from the residuals and its terms given the other terms.

    Features that drift or cluster as the target does fit part of it by chance. That makes the
    residuals too small and too independent, so we add that part back, with the target's dependence.
    """

    def factor(terms: Floats, others: list[Floats]) -> float:
        series = [standard(row) for row in terms]
        return dependence.between(rows, series, others).factor

    target, residuals = ([standard(row) for row in side[:3]] for side in (outcomes, fit.residuals))
    by_chance = sum(
        (span.stop - span.start) * (factor(fit.terms[span][:LEVELS], target) - 1) / fit.n
        for span in spans.values()
    )
    # t grows without bound as the residuals vanish; a likelihood ratio stops at the null deviance.
    left = max(1 - fit.r_squared, 1e-12 if isinstance(fit, LinearFit) else 0.1)
    returned = min(2 * by_chance, 1 - left) / left
    effects = {}
    for name, span in spans.items():
        own = inverse[span][:LEVELS] @ fit.terms
        effects[name] = factor(own, residuals)
        if returned > 0.02:
            effects[name] = max(effects[name], factor(own, target) * (1 + returned))
    return effects


def variance_inflation(design: Design, layout: Layout) -> dict[str, float]:
    """Fox and Monette's generalised VIF, to the power 1/df so that it reads like a plain one."""
    gram = design.gram[np.ix_(layout.columns, layout.columns)]
    inverse, factors = np.linalg.inv(gram), {}
    for name, span in layout.spans.items():
        log = sum(np.linalg.slogdet(matrix[span, span])[1] for matrix in (gram, inverse))
        factors[name] = max(1.0, float(np.exp(log / (span.stop - span.start))))
    return factors
