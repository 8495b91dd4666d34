"""Spots a date or a repeating identifier that the spec should name as `time` or `group`."""

import re
from typing import NamedTuple

import numpy as np

from selectreport.data import Dataset
from selectreport.stats.column import KEY_NAME, Column
from selectreport.stats.dependence import Dependence
from selectreport.stats.families import target_scores
from selectreport.stats.margin import usable
from selectreport.stats.pair import Coded

DATE_NAME = re.compile(r"(?i)date|time|day|month|_(at|on)$")
FEWEST_GROUPS, MANY_LEVELS = 10, 50
MOST_UNUSED = 10
"""How many of the columns that are not features are looked at."""


class Hint(NamedTuple):
    key: str
    column: str
    correlation: float


def dependence_hint(column: Column, distinct: int, target: Coded) -> Hint | None:
    """Whether the target is clearly alike at nearby dates, or within a repeating identifier."""
    n = len(column.values)
    named = column.identifier or bool(KEY_NAME.search(column.name))
    many = column.type == "categorical" and distinct >= max(MANY_LEVELS, n / 50)
    if column.type != "datetime" and not ((named or many) and FEWEST_GROUPS <= distinct < n):
        return None
    rows = np.flatnonzero(usable(column.values))
    if len(rows) < 2 * FEWEST_GROUPS:
        return None
    units = Coded.of(column.take(rows)).codes.astype(np.intp)
    key = "time" if column.type == "datetime" else "group"
    structure = Dependence(period=units) if key == "time" else Dependence(units)
    found = structure.is_clear(target_scores(target)[rows])
    return None if found is None else Hint(key, column.name, found)


def unused_hints(dataset: Dataset, target: Coded) -> list[Hint]:
    """The same for columns that the spec leaves out, likely names first."""
    if dataset.group is not None or dataset.time is not None:
        return []
    names = sorted(
        dataset.roles.not_considered,
        key=lambda name: (not (KEY_NAME.search(name) or DATE_NAME.search(name)), name),
    )
    columns = filter(None, map(dataset.peek, names[:MOST_UNUSED]))
    hints = (dependence_hint(c, len(np.unique(c.values)), target) for c in columns)
    return [hint for hint in hints if hint]
