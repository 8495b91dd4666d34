"""Runs a planned test as a score test, where there are weights, exposure, censoring or controls."""

import math
from functools import partial
from typing import Any

import numpy as np

from selectreport.results import Effect, Estimate, TestResult
from selectreport.stats.bins import fold
from selectreport.stats.column import Floats, Ints
from selectreport.stats.dependence import Inflation, series_of, standard
from selectreport.stats.intervals import Explained, fisher_interval
from selectreport.stats.margin import Margin
from selectreport.stats.measurement import Statistic, effect
from selectreport.stats.null_model import NullModel, ScoreTest
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import PValue
from selectreport.stats.subsets import Subsets
from selectreport.stats.survival import log_rank
from selectreport.stats.tails import chi2_tail, f_tail
from selectreport.univariate.findings import Choice, Finding, TestSettings, verdict_fields
from selectreport.univariate.ratios import RATIOS, ratio_fields
from selectreport.wording import p_words, series

MOST_LEVELS = 200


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


def _partial_r(found: ScoreTest, explained: Explained, x: Margin) -> Effect:
    r = min(max(found.share, 0.0), 1.0) ** 0.5
    if found.df > 1 or x.type == "categorical":
        low, high = explained.around(r * r)
        return effect("score_r", "Partial r", r, (low**0.5, high**0.5))
    r = math.copysign(r, found.sums[-1])
    return effect("score_r", "Partial r", r, fisher_interval(r, explained.standard_error))


def _explained(found: ScoreTest, n: int, design_effect: float) -> Explained:
    # Rows sampled by their outcome can be worth many more than their number.
    rows = found.statistic / found.share if found.share > 1e-12 else n - 1
    return Explained.from_share(
        min(max(found.share, 0.0), 1.0), max(rows, found.df + 2), found.df, 1.0, design_effect
    )


def _size(
    model: NullModel, pair: Pair, found: ScoreTest, design_effect: float, *, main: bool
) -> dict[str, Any]:
    if main and model.fits[0].response.likelihood in RATIOS:
        return ratio_fields(model, pair, design_effect)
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


def _effect_in(
    model: NullModel, overlap: Overlap, design_effect: float, inside: np.ndarray
) -> Estimate | None:
    """The partial r on some of the table's rows. It has a sign only where there is one contrast."""
    margin, x, rows = _inputs(overlap)
    rows = np.arange(len(x)) if rows is None else rows
    x, rows = x[inside[rows]], rows[inside[rows]]
    values, codes = np.unique(x, return_inverse=True)
    if len(values) < 2 or not any(np.ptp(r.scores[rows]) for r in model.residuals):
        return None
    levels = overlap.a.scores is None
    found = model.test(codes if levels else x, rows, levels=levels)
    explained = _explained(found, len(rows), design_effect)
    if overlap.a.df > 1 or len(model.residuals) > 1 or margin.type == "categorical":
        return explained.strength
    r = _partial_r(found, explained, margin)
    return Estimate(value=r.value, low=r.low, high=r.high)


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
    fields = _size(model, pair, found, inflation.factor, main=main and settings.described)
    if model.controls and main and settings.described and (plain := settings.without_controls):
        alone, p_alone, _ = score_p(plain, overlap, settings)
        own = _size(plain, pair, alone, inflation.factor, main=True)
        fields |= {"unadjusted": own.get("effect"), "concordance": own.get("concordance")}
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
    explained = _explained(found, pair.n, inflation.factor)
    effect_in = partial(_effect_in, model, overlap, inflation.factor)
    return Finding(result, overlap, explained, inflation, retest=retest, effect_in=effect_in)
