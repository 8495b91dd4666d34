"""Workbooks as people lay them out."""

import zipfile

import openpyxl
import pytest
import xlsxwriter

from selectreport import DataError
from tests.data.reading import contents, load, plain, saved, workbook

ROWS = [["g", "x", "y"], ["a", 1.5, 0], ["a", 2, 1], ["b", 4, 0], ["b", 8, 1]]
TABLE = {
    "g": ("binary", ["a", "a", "b", "b"]),
    "x": ("numeric", [1.5, 2, 4, 8]),
    "y": ("binary", ["0", "1", "0", "1"]),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def test_titles_margins_totals_and_notes_are_skipped(path):
    rows = [["Loans"], [], *ROWS, ["Total", 15.5, 2], [], ["Source: the loan book"]]
    dataset = load(workbook(path, data=[[None, *row] for row in rows]))
    assert contents(dataset) == TABLE
    assert "Skipped the totals in row 8 of book.xlsx." in dataset.notes


def test_the_sheet_with_the_target_is_read(path):
    dataset = load(workbook(path, about=[["Read me"], ["Loans of 2024"]], data=ROWS))
    assert contents(dataset) == TABLE
    assert dataset.notes == ("Read the sheet 'data'.",)


def test_two_possible_sheets_need_the_setting(path):
    workbook(path, old=ROWS[:4], new=ROWS)
    with pytest.raises(DataError, match=r"'old' and 'new'. Set `dataset.sheet`"):
        load(path)
    with pytest.raises(DataError, match="Did you mean 'new'"):
        load(path, sheet="neww")
    assert contents(load(path, sheet="New")) == TABLE


def test_a_merged_cell_holds_for_each_of_its_rows(path):
    assert contents(load(workbook(path, merged=["A2:A3", "A4:A5"], data=ROWS))) == TABLE


@pytest.mark.parametrize(
    ("typed", "value", "settings"),
    [
        ("2,5", 2.5, {}),
        ("2.5", 2.5, {}),
        ("n/a", None, {"decimal": ","}),
        ("#DIV/0!", None, {}),
    ],
)
def test_stored_numbers_keep_their_value_beside_text(path, typed, value, settings):
    workbook(path, data=[["x", "y"], [1.234, 0], [typed, 1], [7.125, 0], [3, 1]])
    assert plain(load(path, **settings).column("x")) == [1.234, value, 7.125, 3]


def test_formulas_without_stored_values_are_pointed_out(path):
    dataset = load(workbook(path, data=[["f", "x", "y"], ["=B2*2", 1, 0], ["=B3*2", 2, 1]]))
    assert "f: 2 formulas that nothing has calculated" in dataset.notes[0]


def test_opendocument(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    assert contents(load(tmp_path / "book.ods")) == TABLE


def test_faulty_workbooks(path):
    with pytest.raises(DataError, match="no visible sheet with rows of data"):
        load(workbook(path, data=ROWS[:1]))
    cut = workbook(path, data=ROWS).read_bytes()[:-100]
    with pytest.raises(DataError, match="cannot be read as a workbook"):
        load(saved(path.parent, cut, path.name))


def test_error_cells_are_counted(path):
    rows = [["x", "y"], [1, 0], ["#DIV/0!", 1], ["#N/A", 0], [2, 1], [4, 1]]
    dataset = load(workbook(path, data=rows))
    assert plain(dataset.column("x")) == [1, None, None, 2, 4]
    assert dataset.notes == ("x: 2 cells with '#DIV/0!' and '#N/A' counted as missing.",)


def test_uncalculated_formulas_are_not_zeros(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["lazy", "worked", "y"])
        for row in range(1, 4):
            sheet.write_row(row, 0, ["=C2*2", None, row % 2])
            sheet.write_formula(row, 1, "=ROW()-2", None, row - 1)
    dataset = load(path)
    assert plain(dataset.column("lazy")) == [None] * 3
    assert plain(dataset.column("worked")) == [0, 1, 2]
    assert "lazy: 3 formulas that nothing has calculated" in " ".join(dataset.notes)
    with pytest.raises(DataError, match="recalculate"):
        load(path, target="lazy")


@pytest.mark.parametrize("sheet", ["data", "other"])
def test_a_formatted_cell_far_away_is_no_data(path, sheet):
    book = openpyxl.load_workbook(workbook(path, data=ROWS, other=[["Read me"]]))
    book[sheet]["XFD1000000"].number_format = "0.0"
    book.save(path)
    assert contents(load(path)) == TABLE


def test_a_sheet_without_a_header(path):
    workbook(path, data=[[None, *row] for row in ROWS[1:]])
    with pytest.raises(DataError, match=r"dataset\.names"):
        load(path)
    assert contents(load(path, names=ROWS[0])) == TABLE
