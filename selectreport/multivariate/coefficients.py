"""A fit's coefficients, back in the features' own units."""

import numpy as np

from selectreport.multivariate.design import Design, Layout
from selectreport.multivariate.linear import LinearFit
from selectreport.multivariate.logit import LogitFit
from selectreport.multivariate.robust import RobustFit
from selectreport.results import Estimate, Term
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.tails import critical, p_from, tail


def _rests_on_few_rows(term: np.ndarray) -> bool:
    """Such a term stays in the fit, but its coefficient would give those rows' target away."""
    differing = min(np.count_nonzero(term != end) for end in (term.min(), term.max()))
    return bool(differing < fewest_shown(len(term)))


def coefficient_table(
    fit: LinearFit | LogitFit | RobustFit,
    design: Design,
    layout: Layout,
    outcomes: list[str | None],
    scale: tuple[float, float],
    inflation: dict[str, float],
) -> list[Term]:
    """`scale` is the mean and sd of a numeric target; `inflation` each feature's design effect."""
    columns, size = layout.columns, len(layout.columns)
    distribution, df = ("normal", []) if fit.df is None else ("t", [fit.df])
    quantile = critical(distribution, 0.05, df)
    with np.errstate(over="ignore"):
        per_unit = scale[1] / design.sds[columns]
    intercept = -design.means[columns] / design.sds[columns]
    intercept[0] = 1
    widening = [
        inflation.get(design.owners[column], max(inflation.values(), default=1))
        for column in columns
    ]
    terms = []
    for k, outcome in enumerate(outcomes):
        beta = fit.coefficients[k]
        covariance = fit.covariance[k * size : (k + 1) * size, k * size : (k + 1) * size]
        variance = np.maximum(np.diag(covariance), 1e-300) * widening
        values, errors = beta * per_unit, np.sqrt(variance) * per_unit
        values[0] = intercept @ beta * scale[1] + scale[0]
        errors[0] = abs(intercept @ covariance @ intercept * widening[0]) ** 0.5 * scale[1]
        unbounded = (
            fit.diverging[k] | ~np.isfinite(values + errors) | ((errors == 0) & (not fit.exact))
        )
        unbounded[0] |= (errors[0] > 1e3 * (1 + abs(values[0])) and unbounded.any()) or (
            unbounded[1:].all() and size > 1
        )
        for i, column in enumerate(columns):
            if i and _rests_on_few_rows(design.matrix[column]):
                continue
            feature, label = design.owners[column] or None, design.labels[column]
            names = {"feature": feature, "label": label, "outcome": outcome}
            if unbounded[i] or fit.exact:
                terms.append(Term(coefficient=None if unbounded[i] else values[i], **names))
                continue
            statistic, half = values[i] / errors[i], quantile * variance[i] ** 0.5
            log10_p = tail(distribution, statistic, df)
            term = Term(
                coefficient=values[i],
                standard_error=errors[i],
                statistic=statistic,
                p_value=p_from(log10_p),
                log10_p=log10_p,
                low=values[i] - quantile * errors[i],
                high=values[i] + quantile * errors[i],
                standardized=Estimate(value=beta[i], low=beta[i] - half, high=beta[i] + half)
                if i
                else None,
                **names,
            )
            terms.append(term)
    return terms
