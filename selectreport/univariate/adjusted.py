"""Runs a planned test as a score test, where there are weights, exposure, censoring or controls."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from selectreport.results import Condition, Effect, TestResult
from selectreport.stats.bins import commonest, fold
from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import Inflation, series_of, standard
from selectreport.stats.glm import GlmFit, State
from selectreport.stats.intervals import Explained, fisher_interval
from selectreport.stats.margin import Margin
from selectreport.stats.measurement import Statistic, effect
from selectreport.stats.null_model import NullModel, ScoreTest
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import PValue
from selectreport.stats.subsets import Subsets
from selectreport.stats.survival import concordance, log_rank
from selectreport.stats.tails import chi2_tail, critical, f_tail
from selectreport.univariate.findings import Choice, Finding, TestSettings, verdict_fields
from selectreport.univariate.rates import RATIO_EVENTS
from selectreport.wording import number, p_text, p_words, series

MOST_LEVELS = 200
CONCORDANCE_ROWS = 5_000
PROPORTIONAL, CHECKED_LEVELS = 0.01, 6
RATIOS = {
    "poisson": ("rate_ratio", "Rate ratio", "rate"),
    "cox": ("hazard_ratio", "Hazard ratio", "hazard"),
}


def _inputs(overlap: Overlap) -> tuple[Margin, np.ndarray, Ints | None]:
    """The feature's margin, each row's score or level, and the rows."""
    rows, codes, _ = overlap.pair.coding()
    if overlap.a.scores is not None:
        return overlap.pair.x, overlap.a.scores[codes], rows
    margin, place = fold(overlap.pair.x, MOST_LEVELS)
    return margin, place.take(codes), rows


def score_p(
    model: NullModel, overlap: Overlap, settings: TestSettings
) -> tuple[ScoreTest, PValue, Inflation]:
    _, x, rows = _inputs(overlap)
    found, inflation = model.test(x, rows, levels=overlap.a.scores is None), Inflation()
    if dependence := settings.dependence:
        coding = overlap.pair.coding()
        times = None if dependence.period is None else coding.pick(dependence.period)
        xs = list(series_of(overlap.pair.x, overlap.a, coding.x, times))
        inflation = dependence.between(
            rows, xs, [standard(coding.pick(model.residuals[found.series].scores))]
        )
    return found, _tail(found.statistic, found.df, inflation, len(model.residuals)), inflation


def _tail(statistic: float, df: int, inflation: Inflation, tried: int) -> PValue:
    statistic /= inflation.factor
    tail = (
        f_tail(statistic / df, df, inflation.df)
        if math.isfinite(inflation.df)
        else chi2_tail(statistic, df)
    )
    exact = inflation.factor == 1 and tried == 1 and not math.isfinite(inflation.df)
    return PValue(min(tail + math.log10(tried), 0.0), "large_sample" if exact else "approximate")


def _contrast(model: NullModel, pair: Pair) -> tuple[Floats, np.ndarray, str, int] | None:
    """The term whose coefficient is the effect, the rows that it covers, what it compares,
    and from how many comparisons it was picked."""
    (rows, codes, _), x = pair.coding(), pair.x
    where, n = slice(None) if rows is None else rows, len(model.target.values)
    term, used = np.zeros(n), np.zeros(n, bool)
    if x.ordered:
        term[where], used[where] = (x.values - x.as_values.mean)[codes], True
        unit = {"datetime": "day", "ordinal": "step"}.get(x.type, "unit")
        return term, used, f"for each {unit} of {x.name}", 1
    high, low, pairs = 1, 0, 1
    if len(x) > 2:
        fit = model.fits[0]
        events, expected = (
            np.bincount(codes, (fit.response.weight * v)[where])
            for v in (fit.response.y, fit.state.variance)
        )
        clear = np.flatnonzero(np.bincount(codes, fit.response.y[where]) >= RATIO_EVENTS)
        if len(clear) < 2:
            return None
        low, *_, high = clear[
            np.argsort((events / np.maximum(expected, 1e-300))[clear], kind="stable")
        ].tolist()
        pairs = math.comb(len(clear), 2)
    term[where], used[where] = codes == high, (codes == high) | (codes == low)
    return term, used, f"where {x.name} is {x.label(high)} as where it is {x.label(low)}", pairs


def _proportional(state: State, weights: Floats, terms: Floats) -> Condition:
    """Grambsch and Therneau's (1994) test of all the terms together, against the rank of time."""
    hazards = state.hazards
    assert hazards
    weight = weights[hazards.sets.events]
    steps = np.bincount(hazards.sets.at, weight)
    time = (np.cumsum(steps) - steps / 2)[hazards.sets.at]
    time = weight * (time - np.average(time, weights=weight))
    residuals = np.array([*map(hazards.schoenfeld, terms, hazards.means(terms))])
    variance = np.square(time).sum() * (residuals * weight) @ residuals.T / weight.sum()
    drift = residuals @ time
    log10_p = chi2_tail(float(drift @ np.linalg.pinv(variance, hermitian=True) @ drift), len(terms))
    return Condition(
        requirement=f"The hazard ratio is steady over time (Schoenfeld p ≥ {PROPORTIONAL})",
        figure=f"p = {p_text(log10_p)}",
        met=10**log10_p >= PROPORTIONAL,
    )


def _proportional_levels(model: NullModel, pair: Pair) -> Condition:
    """Of the commonest levels, each at its own ratio of observed to expected events."""
    null, (rows, codes, _) = model.fits[0], pair.coding()
    response, level = null.response, np.full(len(model.target.values), len(pair.x))
    level[slice(None) if rows is None else rows] = codes
    weight = response.weight * (level < len(pair.x))
    events, expected = (
        np.bincount(level, weight * v) + 0.5 for v in (response.y, null.state.variance)
    )
    state = replace(response, weight=weight).state(
        null.beta @ model.basis + np.log(events / expected)[level]
    )
    tested = commonest(
        np.bincount(codes, response.y[slice(None) if rows is None else rows]), CHECKED_LEVELS
    )
    return _proportional(state, weight, 1.0 * (level == tested[: len(pair.x) - 1, None]))


def _hashed(*columns: Floats) -> Floats:
    """For each row a number from 0 to 1, to pick rows in a way that their order cannot change."""
    key = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        key ^= values.astype(np.float32).view(np.uint32)
        key *= np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return key / 2.0**64


def _ratio(model: NullModel, pair: Pair, design_effect: float) -> dict[str, Any]:
    """The rate ratio or the hazard ratio, from a fit of the feature beside the controls."""
    null, contrast = model.fits[0], _contrast(model, pair)
    if not contrast:
        return {}
    term, used, compared, pairs = contrast
    scale = float(term[used].std()) or 1.0
    response = replace(null.response, weight=null.response.weight * used)
    fit = GlmFit(response, np.vstack([model.basis, term / scale]), null.beta)
    if fit.diverging[-1] or not fit.inverse[-1, -1]:
        return {"note": "The ratio has no finite estimate: the feature separates the events."}
    robust = model.target.weight is not None
    half = (
        critical("normal", 0.05 / pairs, ())
        * (fit.covariance(robust=robust)[-1, -1] * design_effect) ** 0.5
    )
    ratio, low, high = np.exp(
        np.clip((fit.beta[-1] + np.array([0, -half, half])) / scale, -700, 700)
    ).tolist()
    name, label, noun = RATIOS[response.likelihood]
    how = (
        f"is multiplied by {number(ratio, 4)}"
        if pair.x.ordered
        else f"is {number(ratio)} times as high"
    )
    fields: dict[str, Any] = {
        "effect": effect(
            name, label, ratio, (low, high), f"the {noun} of {pair.y.name} {how} {compared}"
        )
    }
    if pairs > 1:
        fields["note"] = f"The interval allows for picking the widest of {pairs:,} pairs of levels."
    if (duration := model.target.duration) is not None:
        fields["conditions"] = [
            _proportional(fit.state, response.weight, fit.terms[-1:])
            if len(pair.x) == 2 or pair.x.ordered
            else _proportional_levels(model, pair)
        ]
        if len(pair.x) == 2 or pair.x.ordered:
            rows = np.flatnonzero(used & (_hashed(duration, term) <= CONCORDANCE_ROWS / used.sum()))
            c = concordance(
                term[rows] * fit.beta[-1], duration[rows], response.y[rows], response.weight[rows]
            )
            fields["concordance"] = c if math.isfinite(c) else None
    return fields


def _partial_r(found: ScoreTest, explained: Explained, x: Margin) -> Effect:
    r = min(max(found.share, 0.0), 1.0) ** 0.5
    if found.df > 1 or x.type == "categorical":
        low, high = explained.around(r * r)
        return effect("score_r", "Partial r", r, (low**0.5, high**0.5))
    r = math.copysign(r, found.sums[-1])
    return effect("score_r", "Partial r", r, fisher_interval(r, explained.standard_error))


def _explained(found: ScoreTest, n: int, design_effect: float) -> Explained:
    rows = min(found.statistic / found.share, n - 1) if found.share > 1e-12 else n - 1
    return Explained.from_share(
        min(max(found.share, 0.0), 1.0), max(rows, found.df + 2), found.df, 1.0, design_effect
    )


def _size(
    model: NullModel, pair: Pair, found: ScoreTest, design_effect: float, *, main: bool
) -> dict[str, Any]:
    if main and model.fits[0].response.likelihood in RATIOS:
        return _ratio(model, pair, design_effect)
    return {"effect": _partial_r(found, _explained(found, pair.n, design_effect), pair.x)}


def _retest(
    model: NullModel, overlap: Overlap, found: ScoreTest, inflation: Inflation, halves: Subsets
) -> tuple[Floats, Floats]:
    """The test again in each half-sample, whose variance is half of the whole's."""
    _, x, rows = _inputs(overlap)
    where = slice(None) if rows is None else rows
    residuals, block = model.on(where, found.series), halves.block[where].astype(np.intp)
    blocks, size = halves.picks.shape[1], len(found.sums)
    if overlap.a.scores is not None:
        parts = np.bincount(
            block, model.given_controls(x, where, residuals) * residuals.scores[where], blocks
        )[:, None]
    else:
        scores, slopes = (
            np.bincount(block * size + x, v[where], blocks * size).reshape(blocks, size)
            for v in (residuals.scores, residuals.slope)
        )
        parts = scores - np.outer(scores.sum(axis=1), slopes.sum(axis=0) / slopes.sum())
    sums = halves.picks @ parts
    statistics = 2 * np.einsum("hi,ij,hj->h", sums, found.precision, sums)
    tails = [
        _tail(value, found.df, inflation, len(model.residuals)).log10
        for value in statistics.tolist()
    ]
    shares = 2 * np.maximum(statistics - found.df, 0) * found.share / max(found.statistic, 1e-12)
    return np.array(tails), np.minimum(shares, 1.0)


def run_adjusted(
    choice: Choice, feature: str, target: str, settings: TestSettings, weight: float
) -> Finding:
    model, overlap, main = settings.null_model, choice.overlap, choice.role is choice.method
    assert model
    model = model.reading(choice.role.id)
    pair, notes = overlap.pair, []
    found, p, inflation = score_p(model, overlap, settings)
    statistic = found.statistic
    if choice.method.id == "log_rank":
        _, codes, rows = _inputs(overlap)
        at = model.target.take(rows)
        assert at.duration is not None
        statistic = log_rank(at.duration, at.values == at.positive, codes)
        p = _tail(statistic, found.df, inflation, 1)
    fields = _size(model, pair, found, inflation.factor, main=main)
    if model.controls and main and (plain := settings.without_controls):
        alone, p_alone, _ = score_p(plain, overlap, settings)
        fields["unadjusted"] = _size(plain, pair, alone, inflation.factor, main=True).get("effect")
        notes.append(f"Without the controls, p would be {p_words(p_alone.log10, settings.alpha)}.")
    if len(model.residuals) > 1:
        notes.append(
            f"The p-value allows for being the best of {len(model.residuals)} class contrasts."
        )
    stated: dict[str, Any] = choice.role.stated(feature, target)
    if model.controls:
        stated |= {key: f"Given {series(model.controls)}: {stated[key]}" for key in ("h0", "h1")}
    stated["name"] += "" if main else f" ({choice.method.name})"
    fields["note"] = " ".join(filter(None, [fields.get("note"), *notes])) or None
    result = TestResult(
        n=pair.n,
        symbol="χ²",
        statistic=statistic,
        df=[found.df],
        why=choice.why,
        weight=weight,
        design_effect=inflation.factor if settings.dependence else None,
        **fields,
        **stated,
        **verdict_fields(p, Statistic("chi2", "χ²", statistic, [found.df]), settings.alpha),
    )
    retest = partial(_retest, model, overlap, found, inflation)
    return Finding(
        result, overlap, _explained(found, pair.n, inflation.factor), inflation, retest=retest
    )
