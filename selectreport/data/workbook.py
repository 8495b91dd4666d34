"""Excel and OpenDocument workbooks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from selectreport import wording
from selectreport.data.frames import cell_text, from_values
from selectreport.data.header import check_names_fit, refuse_headerless
from selectreport.data.layout import HEAD_ROWS, column_names, find_header, tidy, usual_decimal
from selectreport.data.table import MemoryTable, Table
from selectreport.data.xlsx import MAX_CELLS, SheetFiles
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.text import fold, quote, suggest


def read_workbook(path: Path, source: str, spec: Spec) -> Table:
    knows_merges = path.suffix.lower() != ".ods"
    try:
        files = SheetFiles(path, source)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name, sheet = _choose_sheet(book, files, source, spec, merged=knows_merges)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (CalamineError, ParseError) as error:
        raise DataError(
            f"{source} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from None
    head = _head(rows)
    if not any(map(any, head)):
        raise DataError(f"Sheet {quote(name)} of {source} is empty. Set `dataset.sheet`.")
    if names := spec.dataset.names:
        header, margin = -1, sheet.start[1]
        check_names_fit(source, names, len(head[0]) - margin)
        names = column_names([*[""] * margin, *names], len(head[0]))
    else:
        header, _ = find_header(head, spec)
        refuse_headerless(source, head[header], head[header + 1 :])
        names = column_names(head[header], len(head[header]))
    notes = [*_blank_formulas(rows, files.doubtful_formulas(name), names, header, spec)]
    notes += _blank_errors(rows[header + 1 :], names)
    merged = _fill_merged(rows, sheet, header) if knows_merges else 0
    body = rows[header + 1 :]
    typed = [[cell for cell in row if isinstance(cell, str)] for row in body[:HEAD_ROWS]]
    decimal = spec.dataset.decimal or usual_decimal(typed, None)
    cells = list(zip(*body, strict=True)) if body else [()] * len(names)
    table = MemoryTable(source, pa.table([from_values(own, decimal) for own in cells], names))
    table.first_row, table.decimal = header + 2, decimal
    if len(book.sheet_names) > 1:
        table.notes.append(f"Read the sheet {quote(name)}.")
    if merged:
        table.notes.append(f"Copied {wording.count(merged, 'merged cell')} to each row covered.")
    tidy(table, spec, head[: max(header, 0)])
    table.notes += notes
    return table


def _blank_formulas(
    rows: list[list[Any]],
    formulas: Iterable[tuple[int, int]],
    names: list[str],
    header: int,
    spec: Spec,
) -> Iterator[str]:
    """Where all of a column's formulas give 0 or nothing, they were never calculated."""
    places: dict[int, list[int]] = {}
    for row, column in formulas:
        if header < row < len(rows) and column < len(names):
            places.setdefault(column, []).append(row)
    for column, found in places.items():
        if all(rows[row][column] in (0, "") for row in found):
            problem = f"{wording.count(len(found), 'formula')} that nothing has calculated"
            remedy = "open the workbook in a spreadsheet program, recalculate it and save it"
            if fold(names[column]) == fold(spec.target.name) and len(found) > 1:
                raise DataError(f"The target {quote(names[column])} has {problem}: {remedy}.")
            for row in found:
                rows[row][column] = ""
            yield f"{names[column]}: {problem} counted as missing; {remedy}."


def _blank_errors(body: list[list[Any]], names: list[str]) -> list[str]:
    errors: dict[int, Counter[str]] = {}
    for row in (row for row in body if CellError in map(type, row)):
        for column, cell in enumerate(row):
            if isinstance(cell, CellError):
                errors.setdefault(column, Counter())[cell.value] += 1
                row[column] = ""
    return [
        f"{names[column]}: {wording.count(found.total(), 'cell')} with "
        f"{wording.series([*map(quote, sorted(found))])} counted as missing."
        for column, found in sorted(errors.items())
    ]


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
    return [
        ["" if isinstance(cell, CellError) else cell_text(cell) for cell in row]
        for row in rows[:HEAD_ROWS]
    ]


def _choose_sheet(
    book: CalamineWorkbook, files: SheetFiles, source: str, spec: Spec, *, merged: bool
) -> tuple[str, Any]:
    def load(name: str) -> Any:
        if corner := files.far_corner(name):
            raise DataError(
                f"Sheet {quote(name)} of {source} reaches to cell {corner}, and the limit is "
                f"{MAX_CELLS:,} cells. Delete the cells beyond the table or, if the data are on "
                "another sheet, set `dataset.sheet`."
            )
        return book.get_sheet_by_name(name, load_merged_cells=merged)

    wanted = spec.dataset.sheet
    if wanted is not None:
        name = next((name for name in book.sheet_names if fold(name) == fold(wanted)), None)
        if name is None:
            hint = suggest(wanted, book.sheet_names)
            raise DataError(f"{source} has no sheet {quote(wanted)}. {hint}")
        return name, load(name)
    sheets = {
        about.name: load(about.name)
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
