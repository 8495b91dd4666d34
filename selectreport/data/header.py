"""Tells names from data: a first row that is no header, and rows of labels under one."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pyarrow.compute as pc

from selectreport.data.arrays import as_text, extent, is_text, matches, positions, strings
from selectreport.data.cells import NO_NUMBER, tidied
from selectreport.data.numbers import are_numbers, plain_numbers
from selectreport.data.table import Table
from selectreport.errors import DataError

SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 50
MOST_LABEL_ROWS = 3


def _belongs(cell: str, below: Sequence[str]) -> bool | None:
    """Whether a cell is a value like those below it. None where they cannot show that."""
    texts = tidied(strings([cell, *below]))
    known = (positions(texts, NO_NUMBER) < 0) & ~matches(texts, "")
    if not known[0] or not known[1:].any():
        return None
    texts = texts.filter(known)
    figures = are_numbers(texts) | matches(texts, r"\d[\d/.:T -]+")
    if figures[1:].all():
        # A number unlike the others in size or in kind could be either a name or an outlier.
        numbers = plain_numbers(texts)
        (low, high), fractions = extent(numbers[1:]), np.abs(np.modf(numbers)[0]) > 0
        far = len(numbers) > 3 and abs(numbers[0] - (low + high) / 2) > 3 * (high - low)
        return None if far or (fractions[0] and not fractions[1:].any()) else bool(figures[0])
    cell, *others = texts.to_pylist()
    return True if cell in others else False if 4 * len(set(others)) <= len(others) else None


def refuse_headerless(source: str, header: Sequence[str], body: Sequence[Sequence[str]]) -> None:
    """Refuse a header whose cells read like those below them."""
    rows = [row for row in body if len(row) >= len(header) and row != header]
    alike = []
    for index, cell in enumerate(header[:SAMPLE_COLUMNS]):
        alike.append(_belongs(cell, below := [row[index] for row in rows]))
        if alike[-1] is False and are_numbers(tidied(strings(below))).any():
            return
    numbers = plain_numbers(tidied(strings(header[:SAMPLE_COLUMNS])))
    steps = np.diff(numbers[~np.isnan(numbers)]).tolist()
    # Years, or pandas' 0, 1, 2, are names, unless the row or one of its words comes again.
    even = steps == [1] or (len(steps) > 1 and min(steps) == max(steps) >= 1)
    recurs = header in body or any(compress(alike, np.isnan(numbers)))
    if 2 * alike.count(True) >= len(alike) + alike.count(False) and (recurs or not even):
        raise DataError(
            f"The first row of {source} looks like data. Add a header row, or list the columns' "
            "names under `dataset.names`. If that row is the header, list its own cells there."
        )


def label_rows(table: Table, target: str) -> int:
    """How many rows under the header hold a survey's questions, or units, and no observation."""
    outcome = table.read(target)
    if not is_text(outcome.type) or table.rows <= MOST_LABEL_ROWS:
        return 0
    names = [target, *(name for name in table.names[:SAMPLE_COLUMNS] if name != target)]
    for row in range(MOST_LABEL_ROWS):
        # A label stands once in the target. Ordinary tables end here.
        cell = outcome.slice(row, 1)
        if are_numbers(cell).any() or pc.sum(pc.equal(outcome, cell[0])).as_py() != 1:
            return row
        verdicts = []
        for name in names:
            cells = table.read(name).slice(0, SAMPLE_ROWS)
            if name not in table.aside:
                texts = [text or "" for text in as_text(cells).to_pylist()]
                verdicts.append(_belongs(texts[row], texts[MOST_LABEL_ROWS:]))
        if True in verdicts or verdicts.count(False) < 2:
            return row
    return MOST_LABEL_ROWS


def check_names_fit(source: str, names: Sequence[str], width: int) -> None:
    if len(names) != width:
        raise DataError(
            f"`dataset.names` lists {len(names):,}, but the rows of {source} have {width:,} "
            "columns. Give one name for each, in order."
        )
