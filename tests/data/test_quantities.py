"""Units, limits, times, codes and unreadable cells."""

import datetime as dt

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selectreport import DataError, Selector
from tests.data.reading import load, one_column, plain


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["73.5 kg", "80kg", "1,200.5 kg", "NA", "0"], [73.5, 80, 1200.5, None, 0]),
        (["-3 °C", "4 °C", "12 °C"], [-3, 4, 12]),
        (["5 m2", "6 m2", "7 m2"], [5, 6, 7]),
        (["<0.5", "0.75", "> 90", "< 0.5"], [0.25, 0.75, 90, 0.25]),
        (["<2 mg/L", "3 mg/L", "4 mg/L"], [1, 3, 4]),
        (["12:00 AM", "1:30 pm", "09:15"], [0, 48_600, 33_300]),
        (["1h 30m", "45m", "PT2M5S"], [5400, 2700, 125]),
        (["1970Q1", "1970-Q2", "Q4 1970"], [0, 90, 273]),
    ],
)
def test_quantities(tmp_path, cells, values):
    assert plain(one_column(tmp_path, cells)) == values


@pytest.mark.parametrize(
    "cells",
    [["3G", "4G", "5G"] * 3, ["0", "1", "2", ">2"] * 3, ["1 kg", "2 kg", "3 lb", "4 lb"]],
)
def test_labels_and_mixed_units_are_not_numbers(tmp_path, cells):
    assert plain(one_column(tmp_path, cells)) == cells


@settings(max_examples=25, deadline=None)
@given(st.lists(st.integers(-(10**7), 10**7), min_size=3, max_size=9, unique=True))
def test_durations_as_python_and_pandas_write_them(seconds):
    for kind in (dt.timedelta, pd.Timedelta):
        data = {
            "x": [str(kind(seconds=s)) for s in seconds],
            "y": [s == seconds[0] for s in seconds],
        }
        assert plain(load(data).column("x")) == seconds


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*range(10, 40), *[-200] * 3], "-200"),
        ([*range(2, 1500, 50), *[-200] * 3], "-200"),
        ([*range(10, 40), *[8888] * 3], "8888"),
        ([1, 2, 3, 4, 5] * 6 + [-200] * 3, "-200"),
        ([1, 2, 4] * 9, None),
        ([*range(-20, 20)] * 2, None),
    ],
)
def test_a_far_code_is_pointed_out_even_in_the_target(values, code):
    dataset = load({"x": values, "y": values})
    for column in (dataset.column("x"), dataset.target):
        assert [note.split()[1] for note in column.notes] == [code] * bool(code)


@pytest.mark.parametrize("feature", ["infer", "numeric"])
def test_one_setting_leaves_unreadable_cells_out(tmp_path, feature):
    cells = ["see note", "12..5", *(n / 2 for n in range(60))]
    with pytest.raises(DataError, match=r"`dataset\.unreadable: missing`"):
        one_column(tmp_path, cells, feature)
    column = one_column(tmp_path, cells, feature, unreadable="missing")
    assert plain(column) == [None, None, *cells[2:]]
    assert column.notes == ("x: 2 unreadable cells counted as missing.",)


def test_times_too_long_for_a_float_stay_apart():
    times = [1_700_000_000_000_000_000 + step for step in (5, 0, 1, 2)]
    data = pd.DataFrame({"t": times, "x": [1, 2, 3, 5], "y": [0, 1, 0, 1]})
    assert load(data, time="t").time.tolist() == [5, 0, 1, 2]


@pytest.mark.parametrize(("cell", "seconds"), [("45m", 2700), ("soon", float("nan"))])
def test_one_new_row_is_read_as_the_run_read_its_column(cell, seconds):
    frame = pd.DataFrame({"x": [f"{n // 6}h {n % 6}0m" for n in range(60)]})
    selector = Selector({"dataset": {"unreadable": "missing"}}, typed=True)
    selector.fit(frame, [n + 30.5 * (n % 3) for n in range(60)])
    found = selector.transform(pd.DataFrame({"x": [cell]}))["x"].tolist()
    assert found == pytest.approx([seconds], nan_ok=True)


def test_serial_numbers_are_not_amounts(tmp_path):
    numbers = [*range(100_036, 101_000, 37)]
    serials = [f"{number}A" for number in numbers]
    assert one_column(tmp_path, serials).identifier
    assert plain(one_column(tmp_path, serials, "numeric")) == numbers
    assert plain(one_column(tmp_path, serials * 2)) == numbers * 2
    assert plain(one_column(tmp_path, [f"{number} A" for number in numbers])) == numbers
