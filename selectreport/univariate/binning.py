"""One feature's bins, as its entry in the spec asks for them, and its chart on those bins."""

from dataclasses import replace

import numpy as np

from selectreport.data.arrays import strings
from selectreport.data.labels import match_labels
from selectreport.data.privacy import true_labels
from selectreport.data.ranges import FORMS, bound
from selectreport.errors import DataError
from selectreport.results import Chart
from selectreport.spec.model import FeatureSpec
from selectreport.spec.text import quote
from selectreport.stats import scorecard
from selectreport.stats.column import Column, Floats, Ints, kish
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.margin import Margin, usable
from selectreport.stats.pair import Coded, Coding, Pair, pair_up
from selectreport.stats.scorecard import Binning
from selectreport.univariate.chart import Bins
from selectreport.univariate.evidence import FeatureContext, draw

DIRECTIONS = {None: 0, "increasing": 1, "decreasing": -1}


def declared_cuts(column: Column, texts: list[str]) -> Floats:
    """On the column's own scale. Levels are cut at a level, or at a number if they are numbers."""
    is_date = column.type == "datetime"
    cuts = [bound(text, is_date=is_date) for text in texts]
    if labels := true_labels(column.levels):
        numbers = np.array([bound(label, is_date=False) for label in labels], float)
        if None not in cuts and (np.diff(numbers) > 0).all():
            rising = (np.diff(np.array(cuts)) > 0).all()
            at = np.searchsorted(numbers, np.array(cuts))
            cuts = (np.unique(at) if rising else at).tolist()
        else:
            cuts = [i if i >= 0 else None for i in match_labels(strings(texts), labels)]
    if None in cuts:
        form = "one of its levels" if column.levels else FORMS[is_date]
        raise DataError(f"each cut point must be {form}, not {quote(texts[cuts.index(None)])}.")
    if not (np.diff(np.array(cuts)) > 0).all():
        raise DataError("the cut points must rise. List each once, lowest first.")
    return np.array(cuts, float)


def presence_of(column: Column) -> Column:
    """For a feature of which only "is it missing?" can be used."""
    values = np.where(usable(column.values), 0.0, np.nan)
    return replace(column, type="categorical", values=values, levels=["present"])


def bin_feature(
    column: Column,
    declared: FeatureSpec,
    target: Coded,
    min_share: float | None,
    pair: Pair | None = None,
    weight: Floats | None = None,
) -> Binning:
    """With `min_share`, which needs a binary target, the bins are searched for."""
    special = [f"{label} ({code})" if label else code for code, label in declared.special.items()]
    direction, ordered = DIRECTIONS[declared.expect], column.type != "categorical"
    if declared.bins and ordered:
        return scorecard.by_ranges(column, declared_cuts(column, declared.bins), special)
    pair, table = pair or pair_up(column, target)[0], None
    if min_share is not None and pair.n:
        coding = pair.coding()
        event = coding.pick(target.codes) == target.margin.event
        weight = None if weight is None else coding.pick(weight)
        table = scorecard.class_table(coding.x, event, weight, len(pair.x))
        if weight is not None:
            # The search weighs evidence, so each class adds up to its effective rows.
            table *= kish(weight, event) / np.maximum(table.sum(axis=0), 1e-300)
    if not ordered or (column.type == "binary" and not direction):
        by_level = None
        if table is not None:
            by_level = np.zeros((len(column.levels), 2))
            by_level[pair.x.keys] = table
        return scorecard.by_levels(column, by_level, min_share or 0, special)
    if table is not None:
        total = len(column.values)
        cuts, tried = scorecard.searched_cuts(pair.x, table, total, min_share or 0, direction)
        if len(cuts) or direction:
            found = scorecard.by_ranges(column, cuts, special, tried)
            return replace(found, monotone=bool(direction))
    few = len(pair.x) <= scorecard.MOST_LEVELS and not pair.x.quantity
    starts = np.arange(len(pair.x)) if few else scorecard.quantile_starts(pair.x, scorecard.FIFTHS)
    if pair.n:
        starts = _large_enough(pair.x, starts, (min_share or 0.01) * len(column.values))
    return scorecard.by_ranges(column, scorecard.cuts_at(pair.x, starts), special)


def _large_enough(x: Margin, starts: Ints, least: float) -> Ints:
    kept, last = [0], 0
    under = np.cumsum(np.add.reduceat(x.counts, starts, dtype=np.int64))
    for start, rows in zip(starts[1:], under[:-1].tolist(), strict=True):
        if min(rows - last, x.n - rows) >= max(least, fewest_shown(x.n)):
            kept.append(start)
            last = rows
    return np.array(kept)


def binned_pair(column: Column, binning: Binning, target: Coded) -> Pair:
    codes, labels = binning.codes(column), [slot.label for slot in binning.slots]
    counts = np.bincount(codes, minlength=len(labels))
    keys, ranges = np.arange(len(labels)), column.type != "categorical"
    margin = Margin(column.name, "categorical", keys, counts, labels, binned=ranges)
    return Pair.of(margin, target.margin, Coding(None, codes, target.codes))


def binned_chart(
    context: FeatureContext, column: Column, binning: Binning, pair: Pair, design_effect: float
) -> Chart:
    ordered = column.type not in ("categorical", "binary")
    drawn = draw(context, Bins(pair, None, pair.y, ordered), design_effect, curves=True)
    bins = [
        bin.model_copy(update={"kind": slot.kind, "levels": [*map(str, slot.levels)] or None})
        for bin, slot in zip(drawn.bins, binning.slots, strict=True)
    ]
    cuts = None if column.levels else binning.cuts.tolist()
    return drawn.model_copy(update={"bins": bins, "cut_points": cuts})
