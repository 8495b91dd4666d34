"""Holds each feature to its own `bins`, `special` and `expect`, whichever tests run."""

from collections.abc import Iterator

import numpy as np

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign
from selectreport.errors import DataError
from selectreport.execution.context import Context
from selectreport.results import Chart
from selectreport.spec.document import Problem
from selectreport.spec.text import quote
from selectreport.stats.column import Column
from selectreport.stats.dependence import standard
from selectreport.stats.margin import usable
from selectreport.stats.score import Correlation, correlate
from selectreport.univariate import binning
from selectreport.univariate.evidence import Evidence
from selectreport.univariate.two_samples import ranks_of

CLEAR_TREND = 2.58
"""Standard errors: the 0.5% level on one side."""


def _problems(context: Context, name: str) -> Iterator[Problem]:
    dataset = context.dataset
    declared, column, target = dataset.features[name], dataset.column(name), dataset.target
    path = ("features", dataset.roles.keys.get(name, name))
    for key in (key for key in ("bins", "expect") if getattr(declared, key)):
        if column.type == "categorical":
            remedy = "Declare it ordinal, with its `levels`, or remove the key."
            yield (*path, key), f"`{key}` needs an order, and {quote(name)} has none. {remedy}"
    if declared.expect and target.type == "categorical" and not target.two_readings:
        message = f"`expect` needs a target with an order, and {quote(target.name)} has none."
        yield (*path, "expect"), f"{message} Declare it ordinal, or remove `expect`."
    if declared.bins and column.type != "categorical":
        try:
            binning.declared_cuts(column, declared.bins)
        except DataError as error:
            yield (*path, "bins"), f"In the `bins` of {quote(name)}, {error}"


def check_declared(context: Context) -> None:
    names = [name for name, f in context.dataset.features.items() if f.bins or f.expect]
    if problems := [problem for name in names for problem in _problems(context, name)]:
        raise context.loaded.error(problems)


def design_effect(feature: Evidence) -> float:
    tests = feature.association.tests if feature.association else []
    return max((test.design_effect or 1.0 for test in tests), default=1.0)


def tested_column(context: Context, feature: Evidence) -> Column:
    column = context.dataset.column(feature.name)
    return binning.presence_of(column) if feature.screen else column


def own_chart(context: Context, feature: Evidence) -> tuple[Chart | None, list[str]]:
    """The chart on the bins that the spec asks for, if it asks for any, and notes on them."""
    declared, shared = context.dataset.features[feature.name], context.shared
    if not (feature.chart and (declared.bins or declared.special)):
        return None, []
    column = tested_column(context, feature)
    found = binning.bin_feature(column, declared, shared.target, None)
    pair = binning.binned_pair(column, found, shared.target)
    chart = binning.binned_chart(shared, column, found, pair, design_effect(feature))
    return chart, [f"{feature.name}: {note}" for note in found.notes]


def _trend(context: Context, name: str) -> Correlation:
    """Of the feature's ranks with the target, whose classes are in their own order."""
    settings, values = context.shared.settings, context.dataset.column(name).values
    rows = np.flatnonzero(usable(values))
    x = standard(ranks_of(values[rows]))
    if model := settings.without_controls if name in context.controls else settings.null_model:
        found = model.on(rows, -1)
        return correlate(model.given_controls(x, rows, found), found.scores[rows])
    target = context.dataset.target.take(rows)
    y = target.values == target.positive if target.type == "binary" else ranks_of(target.values)
    return correlate(x, standard(y))


def unexpected(selection: Selection) -> Iterator[Sign]:
    """A rank correlation that clearly has the other sign than `expect`."""
    dataset = selection.context.dataset
    for feature in selection.candidates:
        if not (expect := dataset.features[feature.name].expect) or feature.screen:
            continue
        found, target = _trend(selection.context, feature.name), dataset.target
        if found.z * binning.DIRECTIONS[expect] < -CLEAR_TREND * design_effect(feature) ** 0.5:
            what = target.name
            if target.positive is not None:
                what = f"the rate of {what} = {target.levels[target.positive]}"
            controls = selection.context.controls
            given = " given the controls" * bool(controls and feature.name not in controls)
            text = (
                f"The spec expects {what} to be {expect} with it, but{given} it "
                f"{'rises' if found.r > 0 else 'falls'} (rank correlation {found.r:.2f})."
            )
            yield Sign("unexpected", feature.name, text)
