"""Text files as they are saved: the clean file's table, or an error with the cause."""

import gzip
import hashlib
import random

import pytest

from selectreport import DataError, SelectReportError
from selectreport.data import sources, streams
from tests.data.reading import contents, load, plain, saved

CLEAN = """\
city,income,age,y
Zürich,1200.5,31,0
Paris,900.25,45,1
São Paulo,15000,,0
Paris,72.75,27,1
Zürich,310,52,1
"""
TABLE = {
    "city": ("categorical", ["Zürich", "Paris", "São Paulo", "Paris", "Zürich"]),
    "income": ("numeric", [1200.5, 900.25, 15000, 72.75, 310]),
    "age": ("numeric", [31, 45, None, 27, 52]),
    "y": ("binary", ["0", "1", "0", "1", "1"]),
}
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": (CLEAN, ""),
    "windows line ends": (CLEAN.replace("\n", "\r\n"), ""),
    "old mac line ends": (CLEAN.replace("\n", "\r"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), ""),
    "windows-1252": (CLEAN.encode("cp1252"), "cp1252"),
    "utf-16 with tabs": (CLEAN.replace(",", "\t").encode("utf-16"), "utf-16 text and fields"),
    "utf-16 without a mark": (CLEAN.encode("utf-16-be"), "utf-16"),
    "decimal commas": (SEMICOLONS, "semicolons and decimal commas"),
    "bars": (CLEAN.replace(",", "|"), "bars"),
    "spaces": (CLEAN.replace(",", " , "), ""),
    "quoted": ('"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1], ""),
    "sep line": ("sep=;\n" + SEMICOLONS, "1 row above the header"),
    "titles": ("Loans, by city\nAs of March\n\n" + CLEAN, "2 rows above the header"),
    "padded titles": ("Loans,,,\n,,,\n" + CLEAN, "1 row above the header"),
    "empty rows": (CLEAN.replace("45,1\n", "45,1\n\n,,,\n") + "\n", "3 empty rows"),
    "trailing separator": (CLEAN.replace("\n", ",\n"), ""),
    "trailing separator on rows": (HEADER + "\n" + BODY.replace("\n", ",\n"), ""),
    "empty first column": ("," + CLEAN.replace("\n", "\n,")[:-1], ""),
    "repeated header": (CLEAN.replace("45,1\n", f"45,1\n{HEADER}\n"), "1 repeated header"),
    "totals": (CLEAN + "Total,17483.5,155,3\n", "totals in row 7"),
    "totals without a label": (CLEAN + ",17483.5,155,3\n", "totals in row 7"),
    "footnote": (CLEAN + "\nSource: the loan book\n", "1 line without data"),
    "comment": (CLEAN.replace("45,1\n", "45,1\n# checked\n"), "1 line without data"),
    "code fence": (f"```csv\n{CLEAN}```\n", "1 line without data"),
}


@pytest.fixture(params=["in memory", "spilled"])
def either_reader(request, monkeypatch):
    monkeypatch.setattr(sources, "fits_memory", lambda files: request.param == "in memory")


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("form", SAVED)
def test_files_as_saved_give_the_clean_table(tmp_path, form):
    content, note = SAVED[form]
    dataset = load(saved(tmp_path, content))
    assert contents(dataset) == TABLE
    assert dataset.summary().rows == 5
    assert note in " ".join(dataset.notes)


def test_a_clean_file_has_no_notes_and_its_own_hash(tmp_path):
    summary = load(saved(tmp_path, CLEAN)).summary()
    assert (summary.notes, summary.sha256) == ([], hashlib.sha256(CLEAN.encode()).hexdigest())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("label", ["é", "€", "£5", "°C", "ÄÖÜ", "“x”", "™®©"])
def test_symbols_survive_each_usual_encoding(tmp_path, encoding, label):
    path = saved(tmp_path, f"x,y\n{label},1\nb,0\n".encode(encoding))
    assert plain(load(path).column("x")) == [label, "b"]


def test_another_encoding_can_be_named(tmp_path):
    path = saved(tmp_path, "x,y\nŁódź,1\nGdańsk,0\n".encode("cp1250"))
    assert "dataset.encoding" in " ".join(load(path).notes)
    assert plain(load(path, encoding="cp1250").column("x")) == ["Łódź", "Gdańsk"]


def test_accents_that_first_come_after_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "ENCODING_SAMPLE", 1000)
    text = "x,y\n" + "a,0\n" * 5000 + "é,1\n" * 5
    assert plain(load(saved(tmp_path, text)).column("x"))[-1] == "é"
    with pytest.raises(DataError, match=r"`dataset.encoding`, such as cp1252"):
        load(saved(tmp_path, text.encode("cp1252")))


def test_cells_may_hold_separators_quotes_and_line_ends(tmp_path):
    path = saved(tmp_path, 'x,y\n"a, b",0\n"say ""c""",1\n"d\ne",0\n5" disk,1\n')
    assert plain(load(path).column("x")) == ["a, b", 'say "c"', "d\ne", '5" disk']


@pytest.mark.parametrize(
    "text",
    [
        "x,z,y\nTotal,1,0\nPartial,2,1\nNone,3,0\nTotal,6,1\n",
        "z,x,y\n1,Good,0\n2,Bad,1\n7,Fair,0\n3,Average,1\n",
        "x,z,y\n#1,1,0\n#2,2,1\n#3,3,0\n#4,4,1\n",
        "x,z,y\na,1,0\nb,2,1\nc,3,0\n,6,1\n",
    ],
)
def test_rows_that_only_resemble_totals_or_comments_stay(tmp_path, text):
    assert load(saved(tmp_path, text)).summary().rows_used == 4


SUBTOTALS = "g,z,y\na,1,0\na,2,1\na Total,3,1\nb,4,1\nb,5,0\nb Total,9,1\nGrand Total,12,2\n"
REFUSED = {
    "empty": ("", "is empty"),
    "blank": (" \n\n", "is empty"),
    "header only": (HEADER, "no rows"),
    "no header": ("1,2,0\n2,3,1\n", "Add a header row"),
    "cut in a row": (CLEAN + "Paris,12", "Row 7 .* has 2 fields, but the header has 4.*cut short"),
    "cut in a quote": ('y,x\n0,"a"\n1,"b"\n0,"c', "Line 4 .* quote that is not closed"),
    "cut row like a comment": ("id,x,y\n#1,1,0\n#2,2,1\n#3,3", "Row 4 .* cut short"),
    "cut row like a total": ("f,x,y\nsum,1,0\nmean,2,1\nmean,3", "Row 4 .* cut short"),
    "short row": (CLEAN.replace("900.25,", ""), "Row 3 .* has 3 fields"),
    "long row": (CLEAN.replace("900.25", "900,25"), "Row 3 .* has 5 fields.*Put quotes"),
    "stray quote": ('y,x\n0,"a\n1,b\n0,"c" d\n1,e\n', "Line 2 .* quote that is not closed"),
    "row names": ("x,y\na,1,0\nb,2,1\n", "give every column a name"),
    "space before quote": ('x, z, y\n1, "a, b", 0\n2, "c", 1\n', "no space before"),
    "rows in quotes": ('"x,y"\n"1,0"\n"2,1"\n', "Each row is one field"),
    "same name twice": ("a,y,y\n1,2,0\n2,3,1\n", "has 2 columns named 'y'"),
    "doubtful total": (CLEAN + "Total,5,5,1\n", "may be a total or an observation"),
    "subtotals": (SUBTOTALS, "subtotals .* row 4 .* 'a Total'"),
    "random bytes": (random.Random(0).randbytes(3000), "binary file"),
    "zeros after a crash": (CLEAN.encode() + bytes(512), "binary file"),
    "web page": ("<!DOCTYPE html>\n<html></html>\n", "not a table"),
    "archive by another name": (gzip.compress(CLEAN.encode()), "compressed, give it a suffix"),
}


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("fault", REFUSED)
def test_faulty_files_are_refused_with_the_cause(tmp_path, fault):
    content, message = REFUSED[fault]
    with pytest.raises(SelectReportError, match=message):
        load(saved(tmp_path, content))


def test_where_can_leave_subtotals_out(tmp_path):
    dataset = load(saved(tmp_path, SUBTOTALS), where={"g": ["a", "b"]})
    assert plain(dataset.column("z")) == [1, 2, 4, 5]


def test_an_unnamed_index_is_not_a_candidate(tmp_path):
    summary = load(saved(tmp_path, ",x,y\n0,5,0\n1,6,1\n2,8,1\n")).summary()
    assert [(c.name, c.reason) for c in summary.not_considered] == [("Unnamed: 0", "has no name")]


def test_a_missing_file_names_the_nearest(tmp_path):
    saved(tmp_path, CLEAN, "loans.csv")
    with pytest.raises(DataError, match=r"Did you mean 'loans.csv'"):
        load(tmp_path / "laons.csv")
