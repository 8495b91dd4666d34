"""Finds the table in a sheet that people laid out: its header, and the rows that are not data."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport import wording
from selectreport.data.arrays import Arrow, Bools, as_text, is_text, matches, strings, to_mask
from selectreport.data.cells import Cells, tidied
from selectreport.data.header import label_rows
from selectreport.data.infer import read_column
from selectreport.data.numbers import are_numbers, marks_in
from selectreport.data.table import UNNAMED, Table
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.text import fold, quote
from selectreport.stats.column import Ints
from selectreport.stats.margin import usable

Row = Sequence[str]
HEAD_ROWS = 200
"""How far down a header is looked for."""
TAIL_ROWS = 12
TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sum|summe|somme|gesamt(summe|ergebnis)?"
    r"|average|avg|mean|合计|总计)( ?[:(].*)?$",
    re.IGNORECASE,
)
SUBTOTAL = r"(?i:sub[ -]?totals?\b.*|.+ total|zwischensumme.*|sous-total.*)"
FOOTNOTE = re.compile(
    r"#|\*|©|\(?\d+ (rows?|records?)\b|(source|notes?|generated|exported|printed|end of)\b[ :]",
    re.IGNORECASE,
)


def clean_name(cell: str) -> str:
    return re.sub(r'^ +"(.*)" *$', r"\1", cell).strip().strip("\ufeff\u200b")


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(rows: Sequence[Row], spec: Spec) -> tuple[int, int]:
    """The header's index, and how many of the spec's column names it holds."""
    wanted = set(map(fold, spec.columns_named))
    filled = [_filled(row) for row in rows]
    usual = sorted(count for count in filled if count)
    if not usual:
        return 0, 0
    # A title fills few cells. Far below the first full row, a name is only a value.
    most = usual[len(usual) * 3 // 4]
    full = [index for index, count in enumerate(filled) if count > most / 2]
    uncommented = (index for index in full if not rows[index][0].startswith("#"))
    last = [full[0], *islice(uncommented, 4 if most > 3 else 10)][-1]
    hits = [len(wanted & {fold(clean_name(cell)) for cell in row}) for row in rows[: last + 1]]
    if not any(hits):
        return full[0], 0
    best = max(range(last + 1), key=lambda index: (hits[index], index in full, -index))
    # Of a title such as "Target, y" and the header below it, the header has no gaps.
    for index in range(best + 1, last + 1):
        if hits[index] == hits[best] and filled[index] > filled[best] + 1:
            best = index
    above = [cell for index in full if index < best for cell in rows[index] if cell.strip()]
    if above and sum(index < best for index in full) > 1 and _mostly_numbers(above):
        return full[0], 0
    return best, hits[best]


def _mostly_numbers(cells: Row) -> bool:
    return bool(are_numbers(tidied(strings(cells))).mean() > 0.4)


def column_names(header: Row, width: int) -> list[str]:
    cells = [*header, *[""] * (width - len(header))][:width]
    return [clean_name(cell) or UNNAMED.format(index) for index, cell in enumerate(cells)]


def usual_decimal(rows: Sequence[Row], separator: str | None) -> str | None:
    """The decimal mark that the first rows show; None where they leave it in doubt."""
    cells = {cell.strip() for row in rows for cell in row if "." in cell or "," in cell}
    if separator == "," and not any("," in cell for cell in cells):
        return "."
    marks = marks_in(strings(cells))
    if marks == {","}:
        return None if separator == "," else ","
    if separator == "," or marks == {"."}:
        return "."
    doubtful = marks or any(re.fullmatch(r"-?\d{1,3},\d{3}", cell) for cell in cells)
    return None if doubtful or separator == ";" else "."


def tidy(table: Table, spec: Spec, above: Sequence[Row]) -> None:
    """Set aside what is not data, and list it in the table's notes."""
    if titles := sum(1 for row in above if _filled(row)):
        table.notes.append(f"Skipped {wording.count(titles, 'row')} above the header.")
    for index, name in reversed(list(enumerate(table.names))):
        if name == UNNAMED.format(index):
            if _blank(table.read(name)).all():
                table.names.remove(name)
            else:
                table.aside[name] = "has no name"
    if not table.rows or not table.names:
        return
    # The target is rarely blank, so it rules out most rows at once.
    names = sorted(table.names, key=lambda name: fold(name) != fold(spec.target.name))
    empty = _rows_where(table, names, header=False)
    unlike = set(table.aside).union(*table.repeated.values())
    repeated = _rows_where(table, [n for n in names if n not in unlike], header=True)
    labels = np.setdiff1d(np.arange(label_rows(table, names[0])), repeated)
    if len(labels):
        table.notes.append(
            f"Skipped {wording.count(len(labels), 'row')} of labels under the header."
        )
    skipped = np.unique(np.concatenate([empty, repeated, labels]))
    footer = _footer(table, skipped, empty, spec)
    for rows, noun in ((empty, "empty row"), (repeated, "repeated header")):
        if len(rows):
            table.notes.append(f"Skipped {wording.count(len(rows), noun)}.")
    table.skipped = np.union1d(skipped, footer).astype(np.int64)


def _blank(cells: Arrow) -> Bools:
    absent = to_mask(pc.is_null(cells, nan_is_null=True))
    if is_text(cells.type):
        absent |= to_mask(pc.utf8_is_space(cells)) | to_mask(pc.is_in(cells, strings([""])))
    return absent


def _rows_where(table: Table, names: Sequence[str], *, header: bool) -> Ints:
    """The rows in which every cell is blank, or is its column's name."""
    rows = np.arange(table.rows if names else 0)
    for name in names:
        cells = table.read(name)
        if len(rows) < table.rows:
            cells = cells.take(pa.array(rows))
        if not header:
            rows = rows[_blank(cells)]
        elif is_text(cells.type):
            rows = rows[to_mask(pc.is_in(tidied(cells), strings([name])))]
        else:
            rows = rows[:0]
        if not len(rows):
            break
    return rows


def _footer(table: Table, skipped: Ints, empty: Ints, spec: Spec) -> Ints:
    """The notes and totals under the last row of data."""
    rows = np.delete(np.arange(table.rows), skipped.astype(np.intp))
    tail = rows[-TAIL_ROWS:]
    if len(rows) < 3:
        return rows[:0]
    start = int(tail[0])
    columns = [_texts(table.read(name).slice(start, tail[-1] + 1 - start)) for name in table.names]
    lines = [[column[row - start] for column in columns] for row in tail]
    end = len(tail)
    while end > 1 and _filled(lines[end - 1]) == 1 and lines[end - 1][0]:
        end -= 1
    # Lone cells are notes from the first that follows a gap or reads like one.
    while end < len(tail) and not (tail[end] - 1 in empty or FOOTNOTE.match(lines[end][0])):
        end += 1
    if end < len(tail):
        table.notes.append(f"Skipped {wording.count(len(tail) - end, 'line')} of notes at the end.")
    if label := _total_label(lines[end - 1]):
        name = table.names[lines[end - 1].index(label)]
        if fold(name) in map(fold, spec.dataset.where):  # Then the spec says which rows count.
            return tail[end:]
        _refuse_subtotals(table, name, label, int(tail[end - 1]))
    labelled = end
    while labelled > 1 and _total_label(lines[labelled - 1]):
        labelled -= 1
    first = min(labelled, end - 1)
    body = rows[: len(rows) - len(tail) + first]
    if len(body) > 1 and _are_totals(table, body, lines[first]):
        table.notes += [f"Skipped the totals in {table.locate(int(r))}." for r in tail[first:end]]
        end = first
    return tail[end:]


def _texts(cells: Arrow) -> list[str]:
    return [(text or "").strip() for text in as_text(cells).to_pylist()]


def _total_label(line: Row) -> str | None:
    return next((cell for cell in line if cell and TOTAL.fullmatch(cell)), None)


def _refuse_subtotals(table: Table, name: str, label: str, row: int) -> None:
    """Above a last line that is a total, subtotals would pass for observations."""
    cells = tidied(as_text(table.read(name).slice(0, row)))
    found = np.flatnonzero(matches(cells, SUBTOTAL))
    # A subtotal follows the rows that it adds up. Labels that come in runs are levels.
    is_level = to_mask(pc.is_in(cells, strings([label]))).any() and (np.diff(found) == 1).any()
    if found.size and not is_level and 2 * found.size < row:
        raise DataError(
            f"There are subtotals among the rows: {table.locate(int(found[0]))} is labelled "
            f"{quote(cells[int(found[0])].as_py())}. Remove them, or leave them out with `where`."
        )


def _are_totals(table: Table, body: Ints, line: Row) -> bool:
    """Whether a last line sums up the body, and is not a row like any other."""
    label, numeric = _total_label(line), are_numbers(strings(line))
    worded = any(not numeric[i] and cell not in ("", "-", label) for i, cell in enumerate(line))
    if label is None and (line[0] or worded or len(body) < 4):
        return False
    found = [_Figure.of(table, body, i, line[i]) for i in np.flatnonzero(numeric)[:20].tolist()]
    figures = [figure for figure in found if figure]
    if label is None:
        return len(figures) > 1 and all(f.is_sum and f.excess > 0 for f in figures)
    own = tidied(as_text(table.read(table.names[line.index(label)]).take(pa.array(body))))
    if to_mask(pc.is_in(own, strings([label]))).any():
        return False
    cannot_be_data = _mostly_numbers(_texts(own[:100])) or _filled(line) - 1 < len(line) / 2
    if cannot_be_data or any((f.is_sum or f.is_mean) and f.is_exact for f in figures):
        return True
    if worded or line.index(label) > 0:
        return False
    if len(body) < 20 or any(f.excess > 1 for f in figures) or all(f.is_mean for f in figures):
        raise DataError(
            f"The last row may be a total or an observation: {table.locate(int(body[-1]) + 1)} is "
            f"labelled {quote(label)}, but its figures are not the columns' sums. Remove the row, "
            "or move it up if it is data."
        )
    table.notes.append("The last row is labelled like a total, but is none, so it was kept.")
    return False


class _Figure(NamedTuple):
    """How a number in a last line compares with the column above it, to the digits shown."""

    is_sum: bool
    is_mean: bool
    is_exact: bool
    """It is too precise or too large to match by chance."""
    excess: float
    """How far it lies outside the column's range, in widths of that range."""

    @classmethod
    def of(cls, table: Table, body: Ints, index: int, text: str) -> _Figure | None:
        name, mark = table.names[index], table.decimal or "."
        try:
            values, (figure,) = (
                read_column(Cells(name, cells, table.locate, usual_decimal=mark), "numeric").values
                for cells in (table.read(name).take(pa.array(body)), strings([text]))
            )
        except DataError:
            return None
        if np.count_nonzero(values := values[usable(values)]) < 2:
            return None
        slack = (
            0.5 * 10.0 ** -len(re.sub(r"^[^.,]*|.*[.,]|\D", "", text)) / (100 if "%" in text else 1)
        )
        slack = max(slack, 1e-9 * abs(figure))
        is_sum, is_mean = (abs(figure - own) <= slack for own in (values.sum(), values.mean()))
        width = max(np.ptp(values), slack)
        excess = max(values.min() - figure, figure - values.max()) / width
        return cls(is_sum, is_mean, excess > 0 or slack < min(width / 200, 0.5), excess)
