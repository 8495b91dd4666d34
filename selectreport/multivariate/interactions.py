"""Finds each feature's best partner: the one whose product with it says most about the target.

With U the features' standardised contrasts and r one of the target's, `(U * r) @ U.T` holds every
pair's score statistic. Only each feature's best pair is then tested with care.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selectreport.execution.context import Context
from selectreport.results import Bin, Chart
from selectreport.stats.bins import fold, quantile_bins
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.dependence import Inflation, standard
from selectreport.stats.intervals import Explained
from selectreport.stats.margin import Margin, fewest_rows
from selectreport.stats.pair import Coded, Coding, Pair
from selectreport.stats.score import Contrasts, Correlation, correlate
from selectreport.univariate.association import Part
from selectreport.univariate.chart import Bins, chart
from selectreport.univariate.evidence import Evidence, strongest_first
from selectreport.univariate.rates import reweighed
from selectreport.univariate.scores import score_halves, score_result
from selectreport.wording import count

CELLS, SMALLEST_SAMPLE = 10_000_000, 2_500
PRODUCTS = 1.2e10
"""Rows × contrasts × partners' contrasts × target's contrasts. Past this, partners are fewer."""
BLOCK, FEWEST_PARTNERS, PANELS = 512, 20, 4
INTERACTION_ROWS = 30
PROMISING = 1.0
"""A pair is tested with care if its rough p-value, times the number tried, is under this."""


class _Best(NamedTuple):
    z: float
    own: int
    partner: int
    target: int


def _best_pairs(
    terms: np.ndarray, owners: Ints, partners: Ints, targets: Floats
) -> dict[int, _Best]:
    """For each feature, the rows of `terms` and of `targets` with the largest rough z."""
    best: dict[int, _Best] = {}
    for t, target in enumerate(targets):
        weighted = terms[partners] * target.astype(np.float32)
        weighted -= weighted.mean(axis=1, keepdims=True)
        weighted /= np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-12)
        for start in range(0, len(terms), BLOCK):
            block = terms[start : start + BLOCK]
            z = np.abs(block @ weighted.T) / np.maximum(block.std(axis=1, keepdims=True), 1e-12)
            z[owners[start : start + BLOCK, None] == owners[partners]] = -1
            for row, column in enumerate(z.round(3).argmax(axis=1).tolist()):
                found = _Best(
                    round(float(z[row, column]), 3), start + row, int(partners[column]), t
                )
                owner = int(owners[found.own])
                if found.z > (best[owner].z if owner in best else -1):
                    best[owner] = found
    return best


def _groups(found: Contrasts, most: int) -> tuple[Margin, Ints]:
    """A few bins or levels, and each row's; -1 where it has no value."""
    margin = found.margin
    bins, place = (
        quantile_bins(margin, most=most)
        if margin.quantity or (margin.ordered and len(margin) > most)
        else fold(margin, most)
    )
    return bins, np.append(place, -1).astype(np.intp)[found.codes]


def _apart_from_main_effects(x: Floats, partner: Floats, y: Floats, slope: Floats) -> Correlation:
    """Between the product and the target, once a cubic in each of the two is removed from both."""
    powers = [np.ones(len(y))]
    for series in (x, partner):
        series = series / max(np.abs(series).max(), 1e-12)
        powers += [series, series * series, series * series * series]
    main, both = np.array(powers), np.array([x * partner, y])
    inverse = np.linalg.pinv((main * slope) @ main.T, 1e-10, hermitian=True)
    # The target's series holds scores, whose expected value moves by `slope`.
    both[0] -= (main @ (slope * both[0])) @ inverse @ main
    both[1] -= slope * ((main @ both[1]) @ inverse @ main)
    return correlate(*both) if both[0].var() > 1e-9 else Correlation(0.0, 0.0, 0 * y)


def _pair_chart(
    own: Contrasts, partner: Contrasts, target: Coded, column: Column, design_effect: float
) -> Chart | None:
    """The target over the feature's bins, in a panel for each of the partner's."""
    (bins, rows), (panels, columns) = _groups(own, PANELS), _groups(partner, PANELS - 1)
    both = np.flatnonzero((rows >= 0) & (columns >= 0))
    used, codes, counts = np.unique(
        rows[both] * len(panels) + columns[both], return_inverse=True, return_counts=True
    )
    y, y_codes = target.margin.recount(target.codes[both])
    cells = Margin("", "categorical", np.arange(len(used)), counts, [""] * len(used))
    drawn = chart(
        Bins(Pair.of(cells, y, Coding(None, codes, y_codes)), None, target.margin),
        design_effect,
        design_effect,
    )
    cell_of = np.full(len(rows), len(used))
    cell_of[both] = codes
    drawn = reweighed(drawn, cell_of, column, target, design_effect)
    shown = {
        int(cell): bin
        for cell, bin in zip(used, drawn.bins, strict=True)
        if bin.n >= fewest_rows(len(rows))
    }
    series = int(
        np.ptp([[e.value for e in bin.estimates if e] for bin in drawn.bins], axis=0).argmax()
    )
    table = [[shown.get(i * len(panels) + j) for j in range(len(panels))] for i in range(len(bins))]
    return Chart(
        measure=drawn.measure,
        series=[f"{partner.margin.name}: {panels.label(j)}" for j in range(len(panels))],
        of=drawn.series[series],
        overall=[drawn.overall[series]] * len(panels),
        ordered=own.margin.ordered,
        bins=[
            Bin(
                label=bins.label(i),
                n=int(bins.counts[i]),
                estimates=[cell.estimates[series] if cell else None for cell in row],
            )
            for i, row in enumerate(table)
            if any(row)
        ],
    )


def add_interactions(context: Context, features: Sequence[Evidence]) -> None:
    """Adds the interaction test to each association whose plan has a place for it."""
    tested = sorted((f for f in features if f.association or f.own), key=lambda f: f.name)
    size = min(context.sample_size, max(CELLS // max(len(tested), 1), SMALLEST_SAMPLE))
    if len(tested) < 2 or size < INTERACTION_ROWS:
        return
    rows, settings = context.shuffled[:size], context.shared.settings
    columns = context.sample([f.name for f in tested], size)
    context.pool.announce("Looking for interactions")
    column = context.dataset.target.take(rows)
    target, model = Contrasts.of(column), settings.null_model
    slope = model.residuals[0].slope[rows] if model else np.ones(size)
    if model:
        target = target._replace(series=model.series()[:, rows])
    contrasts, pieces = [], []
    for f, values in zip(tested, columns, strict=True):
        whole = Contrasts.of(values, presence_only=bool(f.screen))
        series = whole.series
        if model and f.name not in model.controls:
            series = model.given_controls(series, rows)
        pieces.append(series.astype(np.float32))
        contrasts.append(whole._replace(series=np.empty((len(whole.series), 0))))
    terms = np.concatenate(pieces)
    owners = np.repeat(np.arange(len(tested)), [len(piece) for piece in pieces])
    del pieces
    place = {f.name: index for index, f in enumerate(tested)}
    order = [place[f.name] for f in strongest_first(tested) if not f.leak]
    room = max(PRODUCTS / max(terms.size * len(target.series), 1), FEWEST_PARTNERS)
    fitting = np.cumsum([len(contrasts[index].series) for index in order]) <= room
    partners = np.flatnonzero(np.isin(owners, np.array(order, int)[fitting]))
    if not len(partners):
        return
    shares = np.bincount(owners[partners], minlength=len(tested))
    notes = [f"It uses {context.sample_text(size)}."] * (size < context.rows)
    notes += [f"The partners tried are the {int(fitting.sum()):,} strongest features."] * (
        not fitting.all()
    )
    coded, of_target = (
        Coded(target.margin, target.codes),
        [1.0] * len(target.series) if model else _shares_of_target(target),
    )
    for owner, best in _best_pairs(terms, owners, partners, target.series).items():
        feature, other = tested[owner], contrasts[owners[best.partner]]
        x, z, y = (
            terms[best.own].astype(float),
            terms[best.partner].astype(float),
            target.series[best.target],
        )
        tried = (
            len(contrasts[owner].series) * (len(partners) - int(shares[owner])) * len(target.series)
        )
        promising = math.erfc(best.z / 2**0.5) * tried < PROMISING
        found = (
            _apart_from_main_effects(x, z, y, slope)
            if promising
            else correlate(x, z * y - (z * y).mean())
        )
        inflation = Inflation()
        if promising and (dependence := settings.dependence):
            ways = ([standard(x * z)], [standard(y)]), ([standard(x)], [standard(z * y)])
            inflation = max(dependence.between(rows, *way) for way in ways)
        names = feature.name, column.name
        why = f"The best of {count(tried, 'product')} is with {other.margin.name}."
        result = score_result(
            "interaction",
            names,
            found,
            tried,
            inflation,
            settings,
            why=why,
            partner=other.margin.name,
            note=" ".join(notes) or None,
        )
        halves = (
            score_halves(found, result, tried, context.halves, rows)
            if feature.measures and feature.measures["association"].halves
            else None
        )
        for attribute in ("own", "association"):
            if not (before := getattr(feature, attribute)) or "interaction" not in before.weights:
                continue
            part = Part(
                result.model_copy(update={"weight": before.weights["interaction"]}), halves=halves
            )
            if 10**part.log10_p <= settings.alpha:
                # The best of many products overstates its effect, unless it is significant.
                explained = Explained.from_share(found.r**2, size - 1, 1, 1.0, inflation.factor)
                shown = part.log10_p < (before.log10_p or 0)
                picture = (
                    _pair_chart(contrasts[owner], other, coded, column, inflation.factor)
                    if shown
                    else None
                )
                part = part._replace(
                    result=part.result.model_copy(update={"chart": picture}),
                    explained=explained,
                    scale=of_target[best.target],
                )
            if attribute == "own":
                feature.own = before.including(part)
            else:
                feature.associate(before.including(part))


def _shares_of_target(target: Contrasts) -> list[float]:
    """How much of the target's variance each of its contrasts holds."""
    if len(target.series) < 2:
        return [1.0]
    classes = target.margin.counts / target.margin.n
    total = float((classes * (1 - classes)).sum())
    return [float((row > 0).var()) / total for row in target.series]
