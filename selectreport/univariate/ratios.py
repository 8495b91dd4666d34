"""Rate, hazard and risk ratios, from a fit of one feature beside the controls."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from selectreport.results import Condition, Effect, TestResult
from selectreport.stats.bins import commonest
from selectreport.stats.column import Floats, Ints
from selectreport.stats.glm import GlmFit, Response, sandwich
from selectreport.stats.measurement import effect
from selectreport.stats.null_model import NullModel
from selectreport.stats.pair import Pair
from selectreport.stats.survival import concordance
from selectreport.stats.tails import Z95, chi2_tail, critical
from selectreport.univariate.chart import Bins
from selectreport.univariate.risk import RATIO_EVENTS, standout, unseen
from selectreport.wording import number, p_text, ratio_decimals, series

LARGEST_LOG_RATIO = 20
"""A number's ratio is given for a smaller step than its unit, if it would be beyond this."""
PROPORTIONAL, FITTED_LEVELS = 0.01, 6
RATIOS = {
    "poisson": ("rate_ratio", "Rate ratio", "rate"),
    "cox": ("hazard_ratio", "Hazard ratio", "hazard"),
}


class _Contrast(NamedTuple):
    terms: Floats
    """The last one's coefficient is the effect."""
    level: Ints
    """Each row's value in the feature's margin, or -1."""
    used: np.ndarray
    compared: str = ""
    pairs: int = 1
    """From how many comparisons it was picked."""


def _events(model: NullModel, codes: Ints, rows: Ints | slice) -> tuple[Floats, Floats]:
    """Each group's events, and how many it would have at the expected rate."""
    response, state = model.fits[0].response, model.fits[0].state
    events, observed, expected = (
        np.bincount(codes, values[rows]).astype(float)
        for values in (
            response.y,
            response.weight * response.y,
            response.weight * (response.y - state.residuals),
        )
    )
    weight = np.where(events > 0, observed / np.maximum(events, 1), observed.sum() / events.sum())
    return events, np.maximum(expected / weight, 1e-300)


def _contrast(model: NullModel, pair: Pair) -> _Contrast | None:
    (rows, codes, _), x = pair.coding(), pair.x
    where, level = slice(None) if rows is None else rows, np.full(len(model.target.values), -1)
    level[where] = codes
    if x.ordered:
        term = np.append(x.values - x.as_values.mean, 0).take(level)
        return _Contrast(term[None], level, level >= 0)
    clear, others = np.arange(2), np.arange(0)
    if len(x) > 2:
        events, expected = _events(model, codes, where)
        clear = np.flatnonzero(np.maximum(events, expected) >= RATIO_EVENTS)
        if len(clear) < 2:
            return None
        clear = clear[np.argsort((events / expected)[clear], kind="stable")]
        others = clear[1:-1][commonest(events[clear[1:-1]].astype(int), FITTED_LEVELS - 2)]
    low, high = clear[0], clear[-1]
    terms = level == np.append(others, high)[:, None]
    compared = f"where {x.name} is {x.label(high)} as where it is {x.label(low)}"
    return _Contrast(
        terms * 1.0, level, terms.any(axis=0) | (level == low), compared, math.comb(len(clear), 2)
    )


def _log_interval(fit: GlmFit, z: float, *, robust: bool = False) -> Floats | None:
    """The last coefficient, and its limits `z` standard errors away, if it has an estimate."""
    if fit.diverging[-1] or fit.aliased[-1]:
        return None
    half = z * (sandwich([fit]) if robust else fit.covariance)[-1, -1] ** 0.5
    return fit.beta[-1] + np.array([0, -half, half])


def _proportional(fit: GlmFit, own: int, design_effect: float) -> Condition:
    """Grambsch and Therneau's (1994) test of the last `own` terms, against the rank of time."""
    hazards = fit.state.hazards
    assert hazards
    weight = fit.response.weight[hazards.sets.events]
    time = (np.cumsum(weight) - weight)[hazards.sets.before] + hazards.sets.together(weight) / 2
    time = weight * (time - np.average(time, weights=weight))
    residuals = np.array(
        [*map(hazards.schoenfeld, fit.terms[-own:], fit.means[-own:], strict=True)]
    )
    variance = np.square(time).sum() * (residuals * weight) @ residuals.T / weight.sum()
    drift = residuals @ time
    statistic = float(drift @ np.linalg.pinv(variance, hermitian=True) @ drift)
    log10_p = chi2_tail(statistic / design_effect, own)
    return Condition(
        requirement=f"The hazard ratio is steady over time (Schoenfeld p ≥ {PROPORTIONAL})",
        figure=f"p = {p_text(log10_p)}",
        met=10**log10_p >= PROPORTIONAL,
    )


def _in_words(pair: Pair, noun: str, ratio: float, compared: str, step: float) -> str:
    x, what = pair.x, f"the {noun} of {pair.y.name}"
    if not x.ordered:
        return f"{what} is {number(ratio)} times as high {compared}"
    steps = x.type == "ordinal" and (x.values == x.keys + 1).all()
    unit = "day" if x.type == "datetime" else "step" if steps else "unit"
    unit = unit if step == 1 else f"{step:g} {unit}s"
    factor = number(ratio, max(4, ratio_decimals(ratio, ratio) + 1))
    return f"{what} is multiplied by {factor} for each {unit} of {x.name}"


def ratio_fields(model: NullModel, pair: Pair, design_effect: float) -> dict[str, Any]:
    """A main test's rate ratio or hazard ratio, with what belongs to it."""
    null, contrast = model.fits[0], _contrast(model, pair)
    if not contrast:
        return {}
    terms, level, used, compared, pairs = contrast
    scale = float(terms[-1, used].std()) or 1.0
    response = null.response
    if not used.all():
        response = replace(response, weight=response.weight * used)
    fit = GlmFit(response, np.vstack([model.basis, terms / scale]), null)
    z = critical("normal", 0.05 / pairs, ()) * design_effect**0.5
    if (logs := _log_interval(fit, z)) is None:
        why = "the feature separates the events"
        if fit.aliased[-1] and model.controls:
            why = "the controls already tell apart the rows that it compares"
        return {"note": f"The ratio has no finite estimate: {why}."}
    logs, step, (name, label, noun) = logs / scale, 1.0, RATIOS[response.likelihood]
    if pair.x.ordered and scale < 1 and np.abs(logs).max() > LARGEST_LOG_RATIO:
        step = 10.0 ** math.floor(math.log10(scale))
        label += f" for {step:g}"
    ratio, low, high = np.exp(np.clip(logs * step, -700, 700)).tolist()
    words = _in_words(pair, noun, ratio, compared, step)
    fields: dict[str, Any] = {"effect": effect(name, label, ratio, (low, high), words)}
    if pairs > 1:
        fields["note"] = f"The interval allows for picking the widest of {pairs:,} pairs of levels."
    if response.sets:
        fields["conditions"] = [_proportional(fit, len(terms), design_effect)]
        if len(pair.x) == 2 or pair.x.ordered:
            c = concordance(np.maximum(level, 0), response.sets, response.weight)
            fields["concordance"] = (c if logs[0] >= 0 else 1 - c) if math.isfinite(c) else None
    return fields


def adjusted_risk_ratio(
    model: NullModel, bins: Bins, codes: Ints, name: str, design_effect: float
) -> Effect | None:
    """For the bin that stands out, against the other rows.

    A binary target gets a Poisson fit with robust errors (Zou 2004).
    """
    response, start, target = model.fits[0].response, model.fits[0], model.target
    binary = response.likelihood == "logistic"
    if len(model.fits) > 1 or response.likelihood == "ols":
        return None
    if binary and 2 * response.weight @ response.y > response.weight.sum():
        return None
    events, expected = _events(model, codes, slice(None))
    named = np.append(bins.shown, False)[: len(events)]
    if bins.values and bins.folded:
        named[len(bins.values.x) - 1] = False
    if (best := standout(events, expected, named)) is None:
        return None
    inside, place = codes == best, f"{name} is {bins.labels[best]}"
    if events[best] in (0, events.sum()):
        empty, residuals = (
            (np.arange(len(events)) == best) == (not events[best]),
            model.residuals[0],
        )
        rows = empty[codes]
        # So many unweighted Poisson events would be expected to give these rows' precision.
        worth = residuals.slope[rows].sum() ** 2 / residuals.variance[rows].sum()
        worth *= events.sum() / expected[~empty].sum() / design_effect
        return unseen(f"An event of {target.name}", place, worth, inside=not events[best])
    if binary:
        response = Response("poisson", response.y, response.weight, np.ones(len(codes)))
    fit = GlmFit(response, np.vstack([model.basis, inside]), None if binary else start)
    robust = binary and not response.weighted
    if (logs := _log_interval(fit, Z95 * design_effect**0.5, robust=robust)) is None:
        return None
    ratio, low, high = np.exp(np.clip(logs, -700, 700)).tolist()
    if binary:
        what = f"risk of {target.name} = {bins.target.label(bins.target.event)}"
    else:
        what = f"{RATIOS[response.likelihood][2]} of {target.name}"
    lead = f"Given {series(model.controls)}, the" if model.controls else "The"
    words = f"{lead} {what} is {number(ratio, 2)} times as high "
    words += f"where {place} as elsewhere"
    return effect("risk_ratio", "Risk ratio", ratio, (low, high), words)


def level_ratio(test: TestResult, feature_type: str) -> Effect | None:
    """The test's rate or hazard ratio, if it compares two levels and so needs no unit."""
    own = test.effect and any(test.effect.name == name for name, _, _ in RATIOS.values())
    return test.effect if own and feature_type in ("binary", "categorical") else None
