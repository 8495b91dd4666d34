"""Inferred and declared types, and cells as people write them."""

import math
from datetime import date

import pytest

from selectreport import DataError
from selectreport.data import infer
from tests.data.reading import load, one_column, plain, saved


def days(year, month, day):
    return (date(year, month, day) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["a", "b", "a", ""], "binary", ["a", "b", "a", None]),
        (["1", "2.0", "1.0", "2"], "binary", ["1", "2", "1", "2"]),
        (["TRUE", "FALSE", "NA", "TRUE"], "binary", ["true", "false", None, "true"]),
        (["1", "2", "3", "1e2"], "numeric", [1, 2, 3, 100]),
        (["1", "2", "inf", "-Infinity"], "numeric", [1, 2, math.inf, -math.inf]),
        (["low", "mid", "high"], "categorical", ["low", "mid", "high"]),
        (["0", "1", "2", "3+", "3+"], "categorical", ["0", "1", "2", "3+", "3+"]),
        (["1970-01-02", "1970-01-03 12:00", "1969-12-31"], "datetime", [1, 2.5, -1]),
        (["", ""], "numeric", [None, None]),
    ],
)
def test_inferred_type(tmp_path, cells, kind, values):
    column = one_column(tmp_path, cells)
    assert (column.type, plain(column)) == (kind, values)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (range(1, 21), True),
        (range(1, 20), False),
        ([f"name {n}" for n in range(20)], True),
        ([f"name {n}" for n in range(19)], False),
        ([f"name {n % 11}" for n in range(20)], True),
        ([f"name {n % 10}" for n in range(20)], False),
        ([n for n in range(200) if n % 5], True),
        ([n * n for n in range(40)], False),
        ([n + 0.5 for n in range(40)], False),
        ([*range(40), 7], False),
        ([2**60 + n for n in range(20)], True),
    ],
)
def test_identifiers(tmp_path, cells, expected):
    assert one_column(tmp_path, cells).identifier is expected


@pytest.mark.parametrize("kind", ["numeric", "categorical", "ordinal"])
def test_a_declared_type_wins_over_the_identifier_rule(tmp_path, kind):
    column = one_column(tmp_path, range(30), kind)
    assert (column.type, column.identifier) == (kind, False)


def test_na_in_text_is_a_level_until_it_is_listed(tmp_path):
    cells = ["NA", "EU", "None", ""]
    column = one_column(tmp_path, cells)
    assert plain(column) == ["NA", "EU", "None", None]
    assert "`missing:`" in column.notes[0]
    assert plain(one_column(tmp_path, cells, missing="NA")) == [None, "EU", "None", None]


@pytest.mark.parametrize("gap", ["NA", "N/A", "NaN", "null", "?", "#DIV/0!"])
def test_words_for_no_value_are_missing_and_counted(tmp_path, gap):
    for cells, feature, values in [
        (["1", "2", "4"], "infer", [1, 2, 4]),
        (["1970-01-02", "1970-01-03", "1970-01-05"], "infer", [1, 2, 4]),
        (["a", "b", "c"], {"levels": ["a", "b", "c"]}, ["a", "b", "c"]),
    ]:
        column = one_column(tmp_path, [*cells, gap, " "], feature)
        assert plain(column) == [*values, None, None]
        assert column.notes == (f"x: 1 cell with {gap!r} counted as missing.",)
    dataset = load(saved(tmp_path, f"x,y\n1,yes\n2,{gap}\n3,no\n4,\n5,no\n"))
    summary = dataset.summary()
    assert (summary.rows, summary.rows_without_target, summary.rows_used) == (5, 2, 3)
    assert plain(dataset.column("x")) == [1, 3, 5]


def test_a_listed_number_is_missing_however_it_is_written(tmp_path):
    column = one_column(tmp_path, ["1", "-999", "-999.00", "2", "3"], missing=[-999])
    assert plain(column) == [1, None, None, 2, 3]


@pytest.mark.parametrize("cell", ["about 12", "(12", "1 2", "0x10", "5 kg"])
def test_a_stray_cell_among_numbers_is_named(tmp_path, cell):
    with pytest.raises(DataError) as error:
        one_column(tmp_path, [1, 2, cell, *range(30)])
    assert f"Column 'x' holds numbers, but row 4 of table.csv holds {cell!r}" in str(error.value)


def test_strays_are_an_error_from_95_percent_numbers(tmp_path):
    with pytest.raises(DataError, match="4 more such cells"):
        one_column(tmp_path, [n % 9 for n in range(95)] + ["few"] * 5)
    column = one_column(tmp_path, [n % 9 for n in range(94)] + ["few"] * 6)
    assert column.type == "categorical"
    assert "94%" in column.notes[0]


def test_a_stray_cell_keeps_its_row_number_after_rows_are_left_out(tmp_path):
    text = "Loans\n\nx,k,y\n1,b,0\n\n2,a,\n3,a,1\n4,a,0\n5,a,1\nfew,a,0\n"
    with pytest.raises(DataError, match="row 10 of"):
        load(saved(tmp_path, text), where={"k": "a"}).column("x")


def test_padded_codes_stay_apart(tmp_path):
    assert plain(one_column(tmp_path, ["01", "1", "001"], "categorical")) == ["01", "1", "001"]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Paris", "Paris", "paris ", "PARIS", "Rome"], ["Paris", "Rome"]),
        (["yes", "yes", "Yes", "no", "no", "No"], ["no", "yes"]),
        (["Orl\u00e9ans", "Orle\u0301ans", "Rome"], ["Orl\u00e9ans", "Rome"]),
    ],
)
def test_spellings_merge_and_are_listed(tmp_path, cells, levels):
    column = one_column(tmp_path, cells)
    assert list(column.levels) == levels
    assert "spellings were merged" in column.notes[0]


def test_short_codes_and_declared_levels_keep_their_case(tmp_path):
    assert plain(one_column(tmp_path, ["AA", "Aa", "aa"])) == ["AA", "Aa", "aa"]
    ratings = ["AAA", "Aaa", "Baa"]
    assert plain(one_column(tmp_path, ratings, {"levels": ratings})) == ratings


def test_ordinal_levels_keep_their_declared_order(tmp_path):
    feature = {"type": "ordinal", "levels": ["low", "mid", "high"]}
    assert one_column(tmp_path, ["High", "low", "mid "], feature).values.tolist() == [2, 0, 1]
    with pytest.raises(DataError, match=r"row 3 .* 'hihg'. Did you mean 'high'"):
        one_column(tmp_path, ["low", "hihg"], feature)


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("binary", "declared binary"),
        ("numeric", "declared numeric"),
        ("ordinal", "List its `levels`"),
        ("datetime", "should hold dates"),
    ],
)
def test_cells_that_do_not_fit_the_declared_type(tmp_path, feature, message):
    with pytest.raises(DataError, match=message):
        one_column(tmp_path, ["low", "mid", "high"], feature)


def test_too_many_levels(tmp_path, monkeypatch):
    monkeypatch.setattr(infer, "MAX_LEVELS", 5)
    with pytest.raises(DataError, match="has 6 levels, and the limit is 5"):
        one_column(tmp_path, range(6), "categorical")


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (";", ["1.234,5", "2", "-0,25"], [1234.5, 2, -0.25]),
        (";", ["1 234,5", "2", "3 €"], [1234.5, 2, 3]),
        (";", ["1'234.5", "2", "3"], [1234.5, 2, 3]),
        (",", ["1,234.5", "2", "1,23,456"], [1234.5, 2, 123456]),
        (",", ["1,234", "2", "3"], [1234, 2, 3]),
        (",", ["$12", "-$3", "($4.50)", "$(6)", "$-7"], [12, -3, -4.5, -6, -7]),
        (",", ["12%", "7.1 %", "0", "(5%)"], [0.12, 0.071, 0, -0.05]),
        (",", ["\u22121", "2-", "+3"], [-1, -2, 3]),
        (",", ["１２．５", "2", "3"], [12.5, 2, 3]),
    ],
)
def test_written_numbers(tmp_path, separator, cells, values):
    assert plain(one_column(tmp_path, cells, separator=separator)) == values


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), (";", ","), ("\t", ",")])
def test_a_mark_that_could_be_either_needs_the_setting(tmp_path, separator, mark):
    cells = [f"1{mark}234", f"2{mark}500", "3"]
    with pytest.raises(DataError, match=r"decimals or thousands.*`dataset.decimal`"):
        one_column(tmp_path, cells, separator=separator)
    other = "," if mark == "." else "."
    assert plain(one_column(tmp_path, cells, "infer", separator, decimal=mark)) == [1.234, 2.5, 3]
    assert plain(one_column(tmp_path, cells, "infer", separator, decimal=other)) == [1234, 2500, 3]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$1", "€2", "$3"], "one currency"),
        (["12%", "13%", "14"], "mixes percentages"),
        (["1.5", "2.5", "3,5"], "Write them one way"),
    ],
)
def test_numbers_written_in_two_ways(tmp_path, cells, message):
    with pytest.raises(DataError, match=message):
        one_column(tmp_path, cells)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        ("25/03/2024", 0),
        ("3/25/2024 1:30 PM", 13.5),
        ("3/25/24 12:00 AM", 0),
        ("25.03.2024 06:00:00", 6),
        ("Monday, March 25, 2024", 0),
        ("25th Mar 2024", 0),
        ("25-OCT-24", 214 * 24),
        ("2024-03-25T08:00:00+02:00", 6),
        ("2024-03-25 08:00:00-00:30", 8.5),
    ],
)
def test_written_dates(tmp_path, cell, hours):
    column = one_column(tmp_path, [cell, cell], "datetime")
    assert plain(column) == [days(2024, 3, 25) + hours / 24] * 2


def test_dates_that_could_be_either_order_need_a_format(tmp_path):
    cells = ["01/02/2024", "03/04/2024", "05/06/2024"]
    with pytest.raises(DataError, match=r'`dataset.date_format` to "%d/%m/%Y" or "%m/%d/%Y"'):
        one_column(tmp_path, cells)
    assert plain(one_column(tmp_path, cells, date_format="%m/%d/%Y"))[0] == days(2024, 1, 2)
    assert plain(one_column(tmp_path, [*cells, "13/01/2024"]))[0] == days(2024, 2, 1)


def test_an_impossible_date_is_named(tmp_path):
    with pytest.raises(DataError, match=r"holds dates, but row 2 .* '2024-02-30'"):
        one_column(tmp_path, ["2024-02-30", "2024-01-01", "2024-01-02", "2024-01-03"])


def test_a_first_decimal_after_a_million_rows(tmp_path):
    path = saved(tmp_path, "x,y\n" + "1,0\n2,1\n" * 500_001 + "2.5,1\n")
    column = load(path).column("x")
    assert (column.type, column.values.sum()) == ("numeric", 3 * 500_001 + 2.5)
