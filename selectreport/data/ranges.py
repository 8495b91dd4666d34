"""Picks rows by `where` or `validation`, and reads the spec's bounds on a column's own scale."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np

from selectreport.data.arrays import Bools
from selectreport.data.cells import Cells
from selectreport.data.dataset import Rows
from selectreport.data.infer import counted_from, long_integers, time_values
from selectreport.data.labels import match_labels
from selectreport.data.names import entry_for
from selectreport.errors import DataError
from selectreport.spec import LoadedSpec
from selectreport.spec.document import KeyPath
from selectreport.spec.text import quote, suggest

FORMS = {True: "a date, as YYYY-MM-DD", False: "a number"}


def bound(text: str, *, is_date: bool) -> float | None:
    """A number, or an ISO date as days since 1970; None if it is not that."""
    try:
        if not is_date:
            return value if math.isfinite(value := float(text)) else None
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400


def _in_range(loaded: LoadedSpec, path: KeyPath, cells: Cells, ends: Mapping[str, str]) -> Bools:
    """A row without a value is in no range."""
    dated = all(bound(text, is_date=False) is None for text in ends.values())
    try:
        values, is_date = time_values(cells, "datetime" if dated else "infer")
    except DataError as error:
        message = f"A range needs a column of numbers or dates, and ends of that kind. {error}"
        raise loaded.error([(path, message)]) from None
    exact, inside = long_integers(cells, float(np.fmax.reduce(np.abs(values)))), ~np.isnan(values)
    for end, text in ends.items():
        if (limit := bound(text, is_date=is_date)) is None:
            message = f"`{end}` must be {FORMS[is_date]} for {quote(cells.name)}"
            raise loaded.error([((*path, end), f"{message}, not {quote(text)}.")])
        reached = counted_from(exact, Decimal(text)) >= 0 if exact else values >= limit
        inside &= reached if end == "from" else ~reached
    if not inside.any():
        raise loaded.error([(path, f"No row has {quote(cells.name)} in this range. Widen it.")])
    return inside


def _among(loaded: LoadedSpec, path: KeyPath, cells: Cells, wanted: list[str]) -> Bools:
    found = cells.distinct
    at = match_labels(found.texts, wanted)
    if unseen := [label for index, label in enumerate(wanted) if index not in at]:
        values, name = sorted(found.texts.slice(0, 1000).to_pylist()), quote(cells.name)
        raise loaded.error(
            (path, f"No row has {quote(label)} in {name}. {suggest(label, values, 10)}")
            for label in unseen
        )
    return np.append(at >= 0, False)[found.codes]


def meeting(loaded: LoadedSpec, section: str, columns: Mapping[str, str], rows: Rows) -> Bools:
    """The rows that meet every condition of `dataset.where` or `dataset.validation`."""
    masks = []
    for key, name in columns.items():
        wanted, path = getattr(loaded.spec.dataset, section)[key], ("dataset", section, key)
        cells = rows.cells(name)
        if isinstance(wanted, dict):
            own = entry_for(loaded.spec.features or {}, name)
            cells.missing = [*cells.missing, *([*own.missing, *own.special] if own else ())]
            masks.append(_in_range(loaded, path, cells, wanted))
        else:
            masks.append(_among(loaded, path, replace(cells, missing=()), wanted))
    met: Bools = np.logical_and.reduce(masks)
    if not met.any():
        message = f"No row meets all of `{section}` at once. Remove a condition."
        raise loaded.error([(("dataset", section), message)])
    return met
