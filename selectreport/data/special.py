"""Reads a feature with its own `missing` and `special` codes."""

from dataclasses import replace

import numpy as np

from selectreport.data.cells import Cells
from selectreport.data.infer import type_column
from selectreport.data.labels import match_labels
from selectreport.spec.model import FeatureSpec
from selectreport.stats.column import Column, Ints
from selectreport.wording import count

UNORDERED = ("binary", "categorical")


def without_codes(cells: Cells, feature: FeatureSpec) -> tuple[Cells, Ints | None]:
    """The cells with both kinds of code as no value; and each row's special code, from 1."""
    cells = replace(cells, missing=[*cells.missing, *feature.missing], notes=[])
    if not feature.special:
        return cells, None
    found = cells.distinct
    at = match_labels(found.texts, list(feature.special))
    rest = replace(cells, missing=[*cells.missing, *found.listed(at >= 0)], notes=[])
    return rest, np.append(at + 1, np.int16(0)).astype(np.int16)[found.codes]


def type_feature(cells: Cells, feature: FeatureSpec) -> Column:
    """A special code stands outside the order, so only unordered levels keep it as a value."""
    rest, special = without_codes(cells, feature)
    column = type_column(rest, feature.type, feature.levels)
    if special is None or not special.any():
        return replace(column, special=special)
    free = feature.type in ("infer", "categorical") and not feature.levels
    only_codes = np.isnan(column.values).all() and not (feature.bins or feature.expect)
    if free and (column.type in UNORDERED or only_codes):
        plain = without_codes(cells, feature.model_copy(update={"special": {}}))[0]
        whole = type_column(plain, "categorical" if only_codes else feature.type)
        if whole.type in UNORDERED:
            inferred = only_codes and feature.type == "infer"
            reason = "only special codes" if inferred else whole.reason
            return replace(whole, special=special, reason=reason)
    note = (
        f"{column.name}: special codes, in {count(int((special > 0).sum()), 'cell')}, have bins "
        "of their own. The missingness test tells them apart; other tests count them as missing."
    )
    return replace(column, special=special, notes=(*column.notes, note))
