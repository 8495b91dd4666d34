"""Keeps labels that could point to one person from leaving their column."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from selectreport.data.arrays import Bools
from selectreport.stats.column import Column, Ints
from selectreport.stats.disclosure import FEWEST_SHOWN, fewest_shown

IDENTIFIER_ROWS = 20
FREE_TEXT = 10
"""With this many values that occur once, a column's rare values are withheld in any table."""
NAMED_SHARE = 0.02
"""Among mostly distinct values, a rarer label may be one person's, with a few rows."""
_FORMS = (
    r"\S@[^\s@]+\.[^\W\d]",  # An e-mail address
    r"://",  # A web address
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b",  # An IP address
    r"(?:^|[^\d.])\d{7}|\d{3}\)?[- .]\d{2,4}[- .]\d{4}|\+\d[\d ()-]{8}",  # A long number
    r"(?i:[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16})",  # A UUID or a hash
)
PERSONAL = re.compile("|".join(_FORMS))
_ROUND = r"[$€£]?(?:0|[1-9]\d{0,2}(?:0{3,}|9{3,}|0{2,}1))"
BAND = re.compile(rf"{_ROUND} ?(?:-|–|to) ?{_ROUND}|{_ROUND} ?\+|(?:[<>]=?|[≤≥]) ?{_ROUND}")
"""A range of round numbers, which is no account or phone number however long they are."""
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Withheld(str):
    """Stands in for a label. A level that was a number still scores as that number."""

    number = float("nan")
    label = ""
    """What it stands for: to match cells and the spec's words against, and never to show."""

    def __float__(self) -> float:
        return self.number


def true_labels(levels: Sequence[str]) -> list[str]:
    return [level.label if isinstance(level, Withheld) else level for level in levels]


def is_identifier(counts: Ints) -> bool:
    """Mostly distinct values, unless levels that may be named hold a tenth of the rows."""
    rows, common = int(counts.sum()), int(counts[counts >= FEWEST_SHOWN].sum())
    return rows >= IDENTIFIER_ROWS and len(counts) > rows / 2 and common < rows / 10


def private(labels: Sequence[str], counts: Ints, rows: int, *, ordinal: bool = False) -> Bools:
    """Which of a column's labels no report may name."""
    free_text = np.count_nonzero(counts == 1) >= FREE_TEXT
    hidden = counts < (FEWEST_SHOWN if free_text else fewest_shown(rows))
    if free_text and len(counts) > counts.sum() / 2:
        hidden |= counts < NAMED_SHARE * counts.sum()
    for index in np.flatnonzero(~hidden).tolist():
        if PERSONAL.search(label := labels[index]):
            hidden[index] = not (BAND.fullmatch(label) or (ordinal and _NUMBER.fullmatch(label)))
    return hidden


def level_counts(column: Column) -> Ints:
    codes = np.fmax(column.values, -1).astype(np.intp)
    return np.bincount(codes + 1, minlength=len(column.levels) + 1)[1:]


def withhold(column: Column, public: Collection[str | None] = ()) -> Column:
    """With stand-ins for its private labels. `public` are those that the spec itself names."""
    if not column.levels:
        return column
    counts = level_counts(column)
    levels, public = list(column.levels), set(public)
    hidden = private(levels, counts, len(column.values), ordinal=column.type == "ordinal")
    # Common levels come first, so that stray rows in a later run do not renumber them.
    found = sorted(np.flatnonzero(hidden).tolist(), key=lambda i: counts[i] < FEWEST_SHOWN)
    for number, index in enumerate((i for i in found if levels[i] not in public), 1):
        levels[index] = stand_in = Withheld(f"unnamed level {number}")
        stand_in.label = column.levels[index]
        with suppress(ValueError):
            stand_in.number = float(column.levels[index])
    return replace(column, levels=levels)
