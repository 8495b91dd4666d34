"""Finds repeats, groups and time from the values, where the spec says nothing of them.

The evidence for groups is Moulton's (1986): the target and most features are alike within a
column's values. For time, the target and the features must wander. A smooth trend is not enough,
because an age, a tenure or the row number of a sorted file gives one too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from selectreport.data import Dataset
from selectreport.data.roles import with_times_filled
from selectreport.execution.context import Context
from selectreport.multivariate.repeats import MATERIAL, copied_rows, row_keys
from selectreport.results import Detected
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import QUANTITIES, usable
from selectreport.stats.pair import Coded, pair_up
from selectreport.stats.permutation import seeded
from selectreport.univariate.evidence import Evidence
from selectreport.univariate.hints import (
    FEWEST_TIMES,
    SHORT,
    Hint,
    Likeness,
    are_years,
    dependence_hints,
    evenly_spaced,
    intraclass,
    nearby,
)
from selectreport.wording import count

CANDIDATES, FEATURES = 4, 24
"""How many columns are examined for each role, and against how many features."""
UNUSED_CELLS = 20_000_000
"""Columns that are not features are looked at too, up to this many cells."""
ALIKE = {
    "many labels": (0.05, 0.2),
    "few labels": (0.15, 0.4),
    "numbers": (0.3, 0.4),
    "measurement": (0.7, 0.9),
}
"""The least intraclass correlation of the target, and of the features on average, by the kind of
column. A few neighbourhoods or brands also make rows somewhat alike, and are ordinary features. A
measurement marks groups only where a join has repeated it, so the target and a third of the
features must be constant within it."""
MANY_GROUPS = 40
WANDERING, WANDERING_SHARE = 0.15, 0.25
"""The autocorrelation that remains after a smooth trend, and the share of features that show it."""
TREND_DEGREE, MOST_RUNS = 3, 50


class _Series(NamedTuple):
    name: str
    scores: Floats
    """Ranks, or for a category a random contrast of its levels. 0 where there is no value."""


def _series(column: Column) -> _Series:
    present = usable(column.values)
    coded, scores = Coded.of(column.take(np.flatnonzero(present))), np.zeros(len(present))
    margin = coded.margin
    if margin.type == "categorical":
        contrast = np.empty(len(margin))
        contrast[np.argsort(margin.counts, kind="stable")] = seeded(0).normal(size=len(margin))
        scores[present] = (contrast - contrast @ margin.counts / margin.n)[coded.codes]
    else:
        assert margin.as_ranks.scores is not None
        scores[present] = margin.as_ranks.scores[coded.codes]
    return _Series(column.name, scores)


def _units(column: Column) -> Ints:
    """Codes in the order of the values. A row without a value has its own, after the others."""
    return np.unique(column.values, return_inverse=True, equal_nan=False)[1]


def _is_label(key: Column) -> bool:
    return key.type != "numeric" or not (key.values % 1 > 0).any()


def _key_kind(key: Column, groups: float) -> str:
    """Whole numbers are labels if they are evenly spaced, or if each has about equal rows."""
    if key.type == "numeric":
        values, sizes = np.unique(key.values[usable(key.values)], return_counts=True)
        if (values % 1).any() or (sizes.max() > len(key.values) / 7 and not evenly_spaced(values)):
            return "measurement"
        if not evenly_spaced(values) and groups < 0.6 * len(values):
            return "numbers"
    return "many labels" if groups >= MANY_GROUPS else "few labels"


def _is_constant(units: Ints, series: Floats) -> bool:
    """Whether nearly every group has one value of the series."""
    some = np.empty(int(units.max()) + 1)
    some[units] = series
    varied = np.bincount(units, series != some[units]) > 0
    return bool(np.ptp(series) and varied[units].mean() < 0.02)


def _as_group(
    hint: Hint, key: Column, features: Sequence[_Series], y: Floats
) -> tuple[float, str] | None:
    """How alike its rows are, and the evidence in words."""
    units = _units(key)
    found = [intraclass(units, f.scores, ordered=key.type in QUANTITIES) for f in features]
    typical, others = float(np.mean([f.value for f in found])), 2 * found[0].pairs / len(units)
    of_target, of_features = ALIKE[kind := _key_kind(key, len(units) / (others + 1))]
    if kind == "measurement":
        constant = [_is_constant(units, f.scores) for f in features]
        typical = float(_is_constant(units, y) and sum(constant) >= max(2, len(constant) / 3))
    effect = 1 + others * typical * hint.correlation
    if hint.correlation < of_target or typical < of_features or effect < MATERIAL:
        return None
    return typical * hint.correlation, (
        f"Rows that share a value of {key.name} are alike, in the target (correlation "
        f"{hint.correlation:.2f}) and in the features (typically {typical:.2f})."
    )


def _left_by(series: Floats, covariates: Floats) -> Floats:
    """The residuals of a regression, or zeros if it explains nearly everything."""
    left = series - np.linalg.lstsq(covariates @ covariates.T, covariates @ series)[0] @ covariates
    return left * (left.var() > 1e-3 * series.var())


def _is_clock(column: Column | None) -> bool:
    return bool(column and (column.type == "datetime" or column.identifier or are_years(column)))


def _sorted_by(context: Context, key: Column, clocks: Collection[str]) -> list[np.ndarray] | None:
    """Indicators for any column that comes in runs along a row number.

    None if the target or a measurement only rises or falls, as in a file sorted and then numbered.
    """
    dataset, order, runs = context.dataset, np.argsort(key.values), []
    others = {*dataset.features} - {key.name, *(n for n in clocks if _is_clock(dataset.peek(n)))}
    for column in chain([dataset.target], map(dataset.column, sorted(others))):
        steps = np.diff(column.values[order])
        steps = steps[np.abs(steps) > 0]
        steady = (steps > 0).all() or (steps < 0).all()
        if steady and not (column.identifier or column.levels) and len(steps) >= FEWEST_TIMES:
            return None
        if len(steps) < MOST_RUNS and len(steps) < len(levels := np.unique(column.values)):
            runs += [column.values == level for level in levels]
    return runs


def _as_time(
    context: Context, key: Column, features: Sequence[_Series], clocks: Collection[str]
) -> tuple[float, str] | None:
    """The autocorrelation of a typical wandering feature, and the evidence in words."""
    key = replace(key, values=with_times_filled(key.values))
    units, y = _units(key), context.shared.scores
    degree = 1 if context.rows < SHORT or are_years(key) else TREND_DEGREE
    # One row for each year or regular date is a time series, whatever the shape of its trend.
    calendar = key.type == "datetime" or are_years(key)
    if calendar and units.max() + 1 == len(units) and evenly_spaced(np.sort(key.values)):
        degree = 0
    trend = list(np.polynomial.legendre.legvander(2 * units / units.max() - 1, degree).T)
    if key.type == "numeric" and units.max() + 1 == len(units) and not are_years(key):
        if (runs := _sorted_by(context, key, clocks)) is None:
            return None
        trend += runs
    target = Likeness.of(units, _left_by(y, np.array(trend, float)), nearby(key))
    if not target.clear:
        return None
    given = np.array([*trend, y], float)
    found = [Likeness.of(units, _left_by(f.scores, given), nearby(key)) for f in features]
    wandering = [f.value for f in found if f.clear and f.value >= WANDERING]
    typical = float(np.median(wandering or [0]))
    both = min(typical * target.value, 0.99)
    effect = 1 + 2 * target.pairs / len(units) * both / (1 - both)
    if (
        len(wandering) < min(WANDERING_SHARE * len(features), 2 if typical > 0.5 else np.inf)
        or effect < MATERIAL
    ):
        return None
    return typical + (key.type == "datetime"), (
        f"Along {key.name}, the target drifts (autocorrelation {target.value:.2f}), and so "
        f"{'does' if len(wandering) == 1 else 'do'} {count(len(wandering), 'feature')} of the "
        f"{len(features)} examined."
    )


def _pairs(units: Ints) -> float:
    return float(np.square(np.bincount(units), dtype=float).sum())


def _unused(dataset: Dataset) -> list[Column]:
    """A column without a name is a stored row number, and file order must change nothing."""
    roles, most = dataset.roles, max(UNUSED_CELLS // len(dataset.target.values), 10)
    names = sorted(
        {*roles.not_considered}
        - {roles.group, roles.time, *roles.extras.values(), *dataset.rows.table.aside}
    )
    return [column for column in map(dataset.peek, names[: min(most, 200)]) if column]


def _repeated(
    context: Context, evidence: Sequence[Evidence], unused: Sequence[Column]
) -> tuple[Ints, int] | None:
    """Each row's original, and how many rows are copies. Columns that never repeat are ignored."""
    dataset = context.dataset
    varied = [
        f for f in evidence if 1 < f.profile.distinct + bool(f.profile.missing) < context.rows
    ]
    varied.sort(key=lambda f: (-f.profile.distinct, f.name))
    names = [f.name for f in varied]
    others = [column for column in unused if len(np.unique(column.values)) < context.rows]

    def columns() -> Iterator[Column]:
        yield dataset.target
        yield from map(dataset.column, names)
        yield from others
        yield from (Column("", "numeric", values) for values in dataset.target.extras.values())
        if dataset.time is not None:
            yield Column("", "numeric", dataset.time)

    if (keys := row_keys(columns())) is None:
        return None
    declared, leaks = context.spec.dataset.repeats, {f.name for f in varied if f.leak}
    copies = 1 if declared else copied_rows(keys, columns(), dataset.target, leaks)
    return (np.unique(keys, return_inverse=True)[1], copies) if copies else None


def _best(
    context: Context,
    kind: str,
    hints: Sequence[Hint],
    features: Sequence[_Series],
    *,
    counters: bool,
) -> tuple[Column, Detected] | None:
    found = []
    ranked = sorted(
        (h for h in hints if h.kind == kind), key=lambda h: (-round(h.correlation, 9), h.column)
    )
    for hint in ranked[:CANDIDATES]:
        key, others = (
            context.dataset.peek(hint.column),
            [f for f in features if f.name != hint.column],
        )
        if not key or not others or (kind == "time" and key.identifier and not counters):
            continue
        if (
            result := _as_group(hint, key, others, context.shared.scores)
            if kind == "group"
            else _as_time(context, key, others, {h.column for h in ranked})
        ):
            # Of columns that mark the same groups, a name or a number is better than a measurement.
            detected = Detected(kind=hint.kind, column=key.name, evidence=result[1])
            found.append((result[0], _is_label(key), key.type != "numeric", key, detected))
    close = [entry for entry in found if entry[0] >= 0.85 * max(other[0] for other in found)]
    return max(close, key=lambda entry: (*entry[1:3], round(entry[0], 9)))[3:] if close else None


def find_structure(
    context: Context, evidence: Sequence[Evidence]
) -> tuple[Dataset, list[Detected]]:
    """The dataset as if the spec had declared what its values clearly show, and what that is."""
    dataset, settings, detected = context.dataset, context.spec.dataset, list[Detected]()
    if not (settings.undeclared or settings.repeats):
        return dataset, detected
    unused, target = _unused(dataset), context.shared.target
    of_target = {f.name for f in evidence if f.screen and f.screen.reason == "target_copy"}
    hints = [hint for f in evidence if f.name not in of_target for hint in f.hints]
    hints += [
        hint
        for c in unused
        for hint in dependence_hints(c, pair_up(c, target)[0], context.shared.scores)
    ]
    hints = [hint for hint in hints if hint.kind in settings.undeclared]
    others = {c.name: c for c in unused if not c.identifier and len(np.unique(c.values)) > 1}
    names = sorted([*others, *(f.name for f in evidence if f.planned and not f.screen)])
    sample = [names[i] for i in seeded(0).permutation(len(names))[:FEATURES]] if hints else []
    features = [_series(others.get(name) or dataset.column(name)) for name in sample]
    time = _best(context, "time", hints, features, counters=False)
    hints = [hint for hint in hints if not time or hint.column != time[0].name]
    # A leak is alike wherever the target is, so it is no second witness for groups.
    leaks = {f.name for f in evidence if f.leak}
    witnesses = [f for f in features if f.name not in leaks]
    group = _best(context, "group", hints, witnesses, counters=False)
    sought = settings.repeats or "repeats" in settings.undeclared
    repeated = _repeated(context, evidence, unused) if sought else None
    # Copied rows make any measurement look like a group, so a group must join more rows.
    if repeated and group and (_pairs(_units(group[0])) > 1.2 * _pairs(repeated[0])):
        repeated = None
    if repeated:
        dataset = replace(dataset, group=repeated[0], repeats=True)
        copies = f"{repeated[1]:,} of the {context.rows:,} rows are copies of other rows."
        detected += [Detected(kind="repeats", evidence=copies)] * (not settings.repeats)
    elif group:
        dataset = replace(dataset.with_role("group", group[0]), group=_units(group[0]))
        detected.append(group[1])
    # Rows of one group often stand together, which makes a row number look like time.
    if time := time or _best(context, "time", hints, features, counters=dataset.group is None):
        key = time[0]
        dataset = replace(
            dataset.with_role("time", key),
            time=with_times_filled(key.values),
            time_is_date=key.type == "datetime",
        )
        detected.append(time[1])
    return dataset, detected
