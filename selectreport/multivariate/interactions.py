"""Finds each feature's best partner: the one whose product with it says most about the target.

With U the features' standardised contrasts and r one of the target's, `(U * r) @ U.T` holds every
pair's score statistic. Only each feature's best pairs are then tested with care.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from selectreport.execution.context import Context
from selectreport.multivariate.interaction_chart import pair_chart
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.dependence import Inflation, standard
from selectreport.stats.glm import inverse_gram
from selectreport.stats.intervals import Explained
from selectreport.stats.margin import midranks
from selectreport.stats.pair import Coded
from selectreport.stats.score import Contrasts, Correlation, correlate
from selectreport.stats.tails import chi2_tail
from selectreport.univariate.association import Part
from selectreport.univariate.evidence import Evidence, strongest_first
from selectreport.univariate.scores import score_halves, score_result
from selectreport.univariate.searches import may_be_classes
from selectreport.wording import count

CELLS, SMALLEST_SAMPLE = 10_000_000, 2_500
PRODUCTS = 1.2e10
"""Rows × contrasts × partners' contrasts × target's contrasts. Past this, partners are fewer."""
BLOCK, FEWEST_PARTNERS = 512, 20
INTERACTION_ROWS = 30
FINER_WEIGHT = 0.1
"""A finer contrast's weight in the correction, where ranks and levels have 1."""
PROMISING = 0.25
"""A pair is tested with care if its rough p-value, times the number tried, may fall under this."""


class _Terms(NamedTuple):
    """Every feature's contrasts, one row each."""

    series: np.ndarray
    owners: Ints
    weights: Floats
    explained: Floats
    """The share of the target that each row's feature explains alone."""
    sources: list[Contrasts]
    """The values that each row was made from, for the chart."""
    plain: int
    """How many features had no room for their finer contrasts."""


class _Targets(NamedTuple):
    """The target's contrasts, one row each."""

    series: Floats
    weights: list[float]
    shares: list[float]
    """How much of the target's variance each holds."""


class _Best(NamedTuple):
    merit: float
    """z², less what its weight costs."""
    z: float
    own: int
    partner: int
    target: int
    weight: float

    def promising(self, of_all: float, explained: Floats) -> bool:
        """Removing the shares that the two features explain alone can raise z."""
        left = max(1 - explained[self.own] - explained[self.partner], 0.05)
        return math.erfc(self.z / (2 * left) ** 0.5) * of_all / self.weight < PROMISING


def _terms(
    context: Context, tested: Sequence[Evidence], order: Sequence[int], size: int, targets: int
) -> _Terms:
    """Finer contrasts are added in the given order, while all pairs can still be tried."""
    rows, model = context.shuffled[:size], context.shared.settings.null_model
    columns = context.sample([f.name for f in tested], size)
    series, owners, weights, sources = list[np.ndarray](), list[int](), list[float](), []

    def add(owner: int, found: Contrasts, weight: float) -> None:
        own = found.series
        if model and tested[owner].name not in model.controls:
            own = model.given_controls(own, rows)
        series.append(own.astype(np.float32))
        owners.extend([owner] * len(own))
        weights.extend([weight] * len(own))
        sources.extend([found._replace(series=np.empty((0, 0)))] * len(own))

    room, finer, plain = math.sqrt(PRODUCTS / (size * max(targets, 1))), {}, 0
    for owner in order:
        whole = Contrasts.of(columns[owner], presence_only=bool(tested[owner].screen))
        add(owner, whole, 1.0)
        if not tested[owner].screen:
            finer[owner] = whole._replace(series=whole.series[:1].astype(np.float32))
    for owner, whole in finer.items():
        more = [] if plain else whole.finer(columns[owner])
        if plain or len(owners) + len(more) > room:
            plain += 1
            continue
        for found in more:
            add(owner, found, FINER_WEIGHT)
    explained = np.array([tested[owner].strength ** 2 for owner in owners])
    return _Terms(
        np.concatenate(series), np.array(owners, int), np.array(weights), explained, sources, plain
    )


def _best_pairs(terms: _Terms, partners: Ints, targets: _Targets) -> dict[int, list[_Best]]:
    """For each feature, the rows of `terms` and of `targets` with the best rough evidence.

    The best pair of main contrasts is given too, since a finer one may only echo a main effect.
    """
    best: dict[tuple[int, bool], _Best] = {}
    # A chi-square's tail falls by about a factor of e for every 2 that it grows.
    owners, cost = terms.owners, (-2 * np.log(terms.weights)).astype(np.float32)
    spreads = np.maximum([series.std() for series in terms.series], np.float32(1e-12))
    for t, (target, weight) in enumerate(zip(targets.series, targets.weights, strict=True)):
        weighted = terms.series[partners] * target.astype(np.float32)
        weighted -= weighted.mean(axis=1, keepdims=True)
        weighted /= np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-12)
        for start in range(0, len(owners), BLOCK):
            block = terms.series[part := slice(start, start + BLOCK)]
            z = np.abs(block @ weighted.T) / spreads[part, None]
            z = z.round(3)
            merit = z * z - (cost[part, None] - 2 * math.log(weight)) - cost[partners]
            merit[owners[part, None] == owners[partners]] = -np.inf
            for main in (True, False):
                among = (cost[part, None] + cost[partners] == 0) == main
                chosen = np.where(among, merit, -np.inf)
                for row, column in enumerate(chosen.argmax(axis=1).tolist()):
                    figures = float(chosen[row, column]), float(z[row, column])
                    key = int(owners[start + row]), main
                    if figures[0] > (best[key].merit if key in best else -np.inf):
                        pair = start + row, int(partners[column])
                        of_pair = float(terms.weights[[*pair]].prod())
                        best[key] = _Best(*figures, *pair, t, weight * of_pair)
    pairs: dict[int, list[_Best]] = {}
    for (owner, _), found in best.items():
        pairs.setdefault(owner, []).append(found)
    return pairs


def _normal_scores(series: Floats) -> Floats:
    """Van der Waerden's scores. On ranks, effects that add up seem to interact at the ends."""
    _, codes, counts = np.unique(series, return_inverse=True, return_counts=True)
    return standard(special.ndtri(midranks(counts) / (len(series) + 1))[codes])


def _main_effects(terms: _Terms, best: _Best) -> Floats:
    """All of each feature's contrasts, with a cubic in the first and in the one multiplied."""
    powers = [np.ones(terms.series.shape[1])]
    for term in (best.own, best.partner):
        own = np.flatnonzero(terms.owners == terms.owners[term])
        for index in own:
            series = terms.series[index].astype(float)
            series /= max(np.abs(series).max(), 1e-12)
            powers.append(series)
            if index in (term, own[0]):
                powers += [series * series, series * series * series]
        if best.weight < 1:
            powers.append(_normal_scores(terms.series[own[0]]))
    return np.array(powers)


def _apart_from(main: Floats, product: Floats, y: Floats, slope: Floats) -> Correlation:
    """Between the product and the target, once the main effects are removed from both."""
    both = np.array([product, y])
    inverse = inverse_gram(main, slope)
    # The target's series holds scores, whose expected value moves by `slope`.
    both[0] -= (main @ (slope * both[0])) @ inverse @ main
    both[1] -= slope * ((main @ both[1]) @ inverse @ main)
    return correlate(*both) if both[0].var() > 1e-9 else Correlation(0.0, 0.0, 0 * y)


class _Tested(NamedTuple):
    pair: _Best
    found: Correlation
    inflation: Inflation
    tried: float
    """The weight of all the feature's products over this one's, for Bonferroni's correction."""

    @property
    def evidence(self) -> float:
        tail = chi2_tail(self.found.z**2 / self.inflation.factor, 1)
        return round(-tail - math.log10(self.tried), 6)


def _test(context: Context, terms: _Terms, pair: _Best, targets: Floats, weight: float) -> _Tested:
    """`weight` is that of all the feature's products."""
    y, settings = targets[pair.target], context.shared.settings
    x, z = terms.series[[pair.own, pair.partner]].astype(float)
    tried = weight / pair.weight
    if not pair.promising(weight, terms.explained):
        return _Tested(pair, correlate(x, z * y - (z * y).mean()), Inflation(), tried)
    rows, model, inflation = context.shuffled[: len(y)], settings.null_model, Inflation()
    slope = model.residuals[0].slope[rows] if model else np.ones(len(y))
    if pair.weight < 1 and not model:
        y = _normal_scores(y)
    if dependence := settings.dependence:
        ways = ([standard(x * z)], [standard(y)]), ([standard(x)], [standard(z * y)])
        inflation = max(dependence.between(rows, *way) for way in ways)
    main = _main_effects(terms, pair)
    tested = _Tested(pair, _apart_from(main, x * z, y, slope), inflation, tried)
    if model and model.target.has_rate and 10**-tested.evidence <= settings.alpha:
        # Effects on a rate multiply, which leaves a product in the residuals unless it is fitted.
        left = model.beside(main[1:], rows)
        main = np.vstack([main, model.basis[1:, rows]])
        return tested._replace(found=_apart_from(main, x * z, left.scores, left.slope))
    return tested


def add_interactions(context: Context, features: Sequence[Evidence]) -> None:
    """Adds the interaction test to each association whose plan has a place for it."""
    tested = sorted((f for f in features if f.association or f.own), key=lambda f: f.name)
    size = min(context.sample_size, max(CELLS // max(len(tested), 1), SMALLEST_SAMPLE))
    if len(tested) < 2 or size < INTERACTION_ROWS:
        return
    rows, settings = context.shuffled[:size], context.shared.settings
    context.pool.announce("Looking for interactions")
    column = context.dataset.target.take(rows)
    target, model = Contrasts.of(column), settings.null_model
    if model:
        ones = [1.0] * len(series := model.series()[:, rows])
        targets = _Targets(series, ones, ones)
    else:
        targets = _readings(column, target)
    main = targets.weights.count(1)
    place = {f.name: index for index, f in enumerate(tested)}
    order = [place[f.name] for f in strongest_first(tested)]
    terms = _terms(context, tested, order, size, main)
    owners, order = terms.owners, [index for index in order if not tested[index].leak]
    room = max(PRODUCTS / max(terms.series.size * main, 1), FEWEST_PARTNERS)
    fitting = np.cumsum(np.bincount(owners, minlength=len(tested))[order]) <= room
    partners = np.flatnonzero(np.isin(owners, np.array(order, int)[fitting]))
    if not len(partners):
        return
    if terms.series.size * len(partners) * len(targets.series) > PRODUCTS:
        targets = _Targets(targets.series[:main], targets.weights[:main], targets.shares[:main])
    notes = [f"It uses {context.sample_text(size)}."] * (size < context.rows)
    notes += [f"The partners tried are the {int(fitting.sum()):,} strongest features."] * (
        not fitting.all()
    )
    notes += [
        f"Only ranks or levels are tried for the weakest {count(terms.plain, 'feature')}."
    ] * bool(terms.plain)
    coded = Coded(target.margin, target.codes)
    for owner, pairs in _best_pairs(terms, partners, targets).items():
        sides = terms.weights[owners == owner], terms.weights[partners[owners[partners] != owner]]
        products = len(sides[0]) * len(sides[1]) * len(targets.series)
        weight = float(sides[0].sum() * sides[1].sum() * sum(targets.weights))
        pairs.sort(key=lambda pair: -pair.merit)
        hopeful = pairs[:1] + [p for p in pairs[1:] if p.promising(weight, terms.explained)]
        best, found, inflation, tried = max(
            (_test(context, terms, pair, targets.series, weight) for pair in hopeful),
            key=lambda test: test.evidence,
        )
        found, worth = found.in_population(settings.efficiency), size * settings.efficiency
        feature, other = tested[owner], terms.sources[best.partner]
        names = feature.name, column.name
        why = f"The best of {count(products, 'product')} is with {other.margin.name}."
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
                explained = Explained.from_share(
                    found.r**2, max(worth - 1, 3), 1, 1.0, inflation.factor
                )
                picture = None
                if part.log10_p < (before.log10_p or 0):
                    own = terms.sources[best.own]
                    picture, risk = pair_chart(own, other, coded, column, inflation.factor)
                    if attribute == "association" and not model:
                        feature.risk_ratio = risk
                part = part._replace(
                    result=part.result.model_copy(update={"chart": picture}),
                    explained=explained,
                    scale=targets.shares[best.target],
                )
            if attribute == "own":
                feature.own = before.including(part)
            else:
                feature.associate(before.including(part))


def _shares_of_target(target: Contrasts) -> list[float]:
    if len(target.series) < 2:
        return [1.0] * len(target.series)
    classes = target.margin.counts / target.margin.n
    total = float((classes * (1 - classes)).sum())
    return [float((row > 0).var()) / total for row in target.series]


def _readings(column: Column, target: Contrasts) -> _Targets:
    """Undeclared whole numbers are read both as ordered and as classes."""
    views, margin = [(target, 1.0)], target.margin
    if column.two_readings and not margin.quantity:
        views.append((Contrasts.of(replace(column, type="ordinal")), 1.0))
    elif column.two_readings and may_be_classes(margin):
        levels = tuple(map(str, margin.keys))
        classes = Column(column.name, "categorical", target.codes * 1.0, levels)
        views.append((Contrasts.of(classes), FINER_WEIGHT))
    return _Targets(
        np.concatenate([view.series for view, _ in views]),
        [weight for view, weight in views for _ in view.series],
        [share for view, _ in views for share in _shares_of_target(view)],
    )
