"""Tells names from data: a first row that is no header, and rows of labels under one."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from selectreport.data.arrays import Bools, as_text, is_text, matches, positions, strings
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
        return bool(figures[0])
    cell, *others = texts.to_pylist()
    return True if cell in others else False if 4 * len(set(others)) <= len(others) else None


def _recurs(header: Sequence[str], worded: Bools, body: Sequence[Sequence[str]]) -> bool:
    """Whether the whole row, or one of its words in the same column, is also found below."""
    words = [index for index in np.flatnonzero(worded).tolist() if header[index].strip()]
    return any(
        row == header or any(i < len(row) and row[i] == header[i] for i in words) for row in body
    )


def refuse_headerless(source: str, header: Sequence[str], body: Sequence[Sequence[str]]) -> None:
    """Refuse a header that reads as one more row of data."""
    rows = [row for row in body if len(row) >= len(header) and row != header]
    numbers, alike = plain_numbers(tidied(strings(header))), 0
    unlike = 0
    steps = np.diff(numbers[~np.isnan(numbers)])
    # Years, or pandas' 0, 1, 2, are names.
    even = len(steps) > 1 and steps[0] >= 1 and (steps == steps[0]).all()
    if (even or steps.tolist() == [1]) and not _recurs(header, np.isnan(numbers), body):
        return
    for index, cell in enumerate(header[:SAMPLE_COLUMNS]):
        below = [row[index] for row in rows]
        fits, texts = _belongs(cell, below), tidied(strings(below))
        if fits is False and are_numbers(texts).any():
            return
        values, number = plain_numbers(texts), numbers[index]
        values = values[np.isfinite(values)]
        if fits and len(values) >= 3 and np.isfinite(number):
            near = abs(number - values.mean()) <= 3 * np.ptp(values)
            fits = bool(near and ((values % 1).any() or not number % 1))
        alike, unlike = alike + (fits is True), unlike + (fits is False)
    if alike > unlike and 2 * alike >= min(len(header), SAMPLE_COLUMNS):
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
