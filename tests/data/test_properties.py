"""What holds for any table, however it is saved."""

import csv
import io
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selectreport import SelectReportError
from tests.data.reading import contents, load, one_column, plain, saved

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
numbers = st.floats(allow_nan=False, allow_infinity=False)
words = st.sampled_from(["Paris", "a, b", 'say "c"', "x;z", "two\nlines", "Zürich", "€uro", ""])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@quick
@given(
    rows=st.lists(st.tuples(st.none() | numbers, words), min_size=2, max_size=12),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_python_writes_is_read_back(folder, rows, separator, encoding, ending, quoting):
    rows = [(0.5, "Zürich"), *rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([("x", "word", "y"), *((*row, n % 2) for n, row in enumerate(rows))])
    path = saved(folder, text.getvalue().encode(encoding))
    dataset = load(path, features={"x": "numeric", "word": "categorical"})
    assert plain(dataset.column("x")) == [x for x, _ in rows]
    assert plain(dataset.column("word")) == [word or None for _, word in rows]


@quick
@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=2, max_size=8),
    marks=st.sampled_from([",.", ".,", " ,", "\xa0,", "'."]),
    unit=st.sampled_from(["{}", "${}", "{} €"]),
    negative=st.sampled_from(["-{}", "({})"]),
)
def test_formatted_amounts_keep_their_value(folder, cents, marks, unit, negative):
    def cell(amount):
        digits = f"{abs(amount) // 100:,}.{abs(amount) % 100:02}"
        text = unit.format(digits.translate(str.maketrans(",.", marks)))
        return negative.format(text) if amount < 0 else text

    column = one_column(folder, map(cell, cents), "numeric", ";")
    assert plain(column) == [amount / 100 for amount in cents]


@quick
@given(
    moments=st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), min_size=1),
    form=st.sampled_from(
        ["%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%a %d %b %Y, %H:%M"]
    ),
    told=st.booleans(),
)
def test_formatted_dates_keep_their_value(folder, moments, form, told):
    moments = [datetime(2024, 1, 31), *(m.replace(second=0, microsecond=0) for m in moments)]
    cells = [moment.strftime(form) for moment in moments]
    column = one_column(folder, cells, "datetime", date_format=form if told else None)
    assert plain(column) == [(moment - datetime(1970, 1, 1)) / timedelta(1) for moment in moments]


@quick
@given(st.permutations(["Paris", "paris", "PARIS", "Rome", "rome", "AA", "aa", "", "NA", "1"]))
def test_row_order_changes_no_level(folder, cells):
    assert list(one_column(folder, cells).levels) == ["1", "AA", "NA", "PARIS", "Rome", "aa"]


@settings(quick, max_examples=150)
@given(st.lists(st.sampled_from([*',,,;"\n\n\r 01.-#é\0', "Total", "NA", "1/2/2024"]), max_size=40))
def test_any_text_gives_a_table_or_a_clear_error(folder, pieces):
    try:
        table = contents(load(saved(folder, "x,y\n1,0\n2,1\n" + "".join(pieces))))
    except SelectReportError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert len(table["x"][1]) == len(table["y"][1]) >= 2
