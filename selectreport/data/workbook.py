"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from selectreport import wording
from selectreport.data.frames import cell_text, from_values
from selectreport.data.layout import HEAD_ROWS, column_names, find_header, tidy, usual_decimal
from selectreport.data.table import MemoryTable, Table
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.text import fold, quote, suggest

MAX_UNPACKED = 2 << 30
MAX_CELLS = 100_000_000


def read_workbook(path: Path, source: str, spec: Spec) -> Table:
    _check_size(path, source)
    knows_merges = path.suffix.lower() != ".ods"
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name, sheet = _choose_sheet(book, source, spec, merged=knows_merges)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise DataError(
            f"{source} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from None
    head = _head(rows)
    if not any(map(any, head)):
        raise DataError(f"Sheet {quote(name)} of {source} is empty. Set `dataset.sheet`.")
    header, _ = find_header(head, spec)
    names = column_names(head[header], len(head[header]))
    merged = _fill_merged(rows, sheet, header) if knows_merges else 0
    body = rows[header + 1 :]
    typed = [[cell for cell in row if isinstance(cell, str)] for row in body[:HEAD_ROWS]]
    decimal = spec.dataset.decimal or usual_decimal(typed, None)
    cells = list(zip(*body, strict=True)) if body else [()] * len(names)
    table = MemoryTable(source, names, [from_values(column, decimal) for column in cells])
    table.first_row, table.decimal = header + 2, decimal
    if len(book.sheet_names) > 1:
        table.notes.append(f"Read the sheet {quote(name)}.")
    if merged:
        table.notes.append(f"Copied {wording.count(merged, 'merged cell')} to each row covered.")
    tidy(table, spec, head[:header])
    empty = [n for n, column in zip(names, cells, strict=True) if all(c == "" for c in column)]
    if empty := [quote(name) for name in empty if name in table.names]:
        table.notes.append(
            f"No values are stored in {wording.series(empty)}. If there are formulas, open the "
            "workbook and save it again."
        )
    return table


def _fill_merged(rows: list[list[Any]], sheet: Any, header: int) -> int:
    """A cell merged down a column holds for each of its rows, but only the first stores it."""
    ranges = [
        (top, bottom, left)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        if left == right and header < top < len(rows) and left < len(rows[top])
    ]
    for top, bottom, column in ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]
    return len(ranges)


def _head(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]


def _choose_sheet(
    book: CalamineWorkbook, source: str, spec: Spec, *, merged: bool
) -> tuple[str, Any]:
    wanted = spec.dataset.sheet
    if wanted is not None:
        name = next((name for name in book.sheet_names if fold(name) == fold(wanted)), None)
        if name is None:
            hint = suggest(wanted, book.sheet_names)
            raise DataError(f"{source} has no sheet {quote(wanted)}. {hint}")
        return name, book.get_sheet_by_name(name, load_merged_cells=merged)
    sheets = {
        about.name: book.get_sheet_by_name(about.name, load_merged_cells=merged)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    }
    names = [name for name, sheet in sheets.items() if sheet.height > 1]
    if len(names) > 1:
        names = [name for name in names if _holds_target(sheets[name], spec)] or names
    if not names:
        raise DataError(f"{source} has no visible sheet with rows of data. Check the export.")
    if len(names) > 1:
        raise DataError(
            f"{source} has several sheets that could be the data: "
            f"{wording.series([quote(name) for name in names])}. Set `dataset.sheet`."
        )
    return names[0], sheets[names[0]]


def _holds_target(sheet: Any, spec: Spec) -> bool:
    head = _head(sheet.to_python(nrows=HEAD_ROWS))
    return fold(spec.target.name) in map(fold, head[find_header(head, spec)[0]])


def _check_size(path: Path, source: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise DataError(f"{source} unpacks to over {MAX_UNPACKED >> 30} GB. Save it as CSV.")
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_CELLS:
                    raise DataError(
                        f"A sheet of {source} reaches to cell {(corner[1] + corner[2]).decode()}, "
                        f"and the limit is {MAX_CELLS:,} cells. Delete the rows and columns "
                        "beyond the table, or save it as CSV."
                    )
