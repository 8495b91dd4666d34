"""Ranges hide small counts, and rounding hides rare values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from selectreport.stats.disclosure import blurred, count_ranges

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def shown(table):
    ranges = count_ranges(np.array(table), 5)
    return [[str(ranges.get((i, j), n)) for j, n in enumerate(row)] for i, row in enumerate(table)]


def test_a_table_without_small_counts_is_exact():
    assert count_ranges(np.array([[0, 50], [5, 9]]), 5) == {}


@pytest.mark.parametrize("few", [1, 2, 3, 4])
def test_tables_with_the_same_totals_look_the_same(few):
    table = [[100, 0], [100 - few, few], [91, 9], [38 + few, 62 - few]]
    assert shown(table) == [["100", "0"], ["96–99", "1–4"], ["91", "9"], ["39–42", "58–61"]]


def test_two_single_rows_are_not_given_away_by_their_sum():
    assert shown([[99, 1], [99, 1], [50, 50]])[2] == ["50–56", "44–50"]


@quick
@given(arrays(int, st.tuples(st.integers(1, 6), st.integers(2, 3)), elements=st.integers(0, 9)))
def test_no_small_count_follows_from_the_totals(cells):
    """A linear program finds what a reader can work out from the ranges and the totals."""
    table = np.vstack([cells, [40, 60, 30][: cells.shape[1]]])
    table = table[table.max(axis=1) >= 6]
    ranges, (rows, columns) = count_ranges(table, 5), table.shape
    sums = np.vstack([np.kron(np.eye(rows), np.ones(columns)), np.tile(np.eye(columns), rows)])
    bounds = [
        (found.least, found.most) if (found := ranges.get(place)) else (n, n)
        for place, n in np.ndenumerate(table)
    ]
    assert all(low <= n <= high for n, (low, high) in zip(table.flat, bounds, strict=True))
    assert all(high - low < 10 for low, high in bounds)
    for cell in np.eye(table.size)[((table > 0) & (table < 5)).ravel()]:
        least, most = (
            abs(linprog(way * cell, A_eq=sums, b_eq=sums @ table.ravel(), bounds=bounds).fun)
            for way in (1, -1)
        )
        assert most - least >= 0.99


@quick
@given(st.lists(st.integers(-(10**6), 10**6), min_size=10, max_size=60), st.integers(0, 59))
def test_a_shown_value_stays_near_its_rank_and_off_the_ends(numbers, place):
    rows = np.sort(numbers) / 7
    values, counts = np.unique(rows, return_counts=True)
    value = rows[place % len(rows)]
    found = blurred(value, values, counts, 5)
    if np.count_nonzero(rows == value) >= 5:
        assert found == value
    coded = np.clip(value, rows[4], rows[-5])
    assert np.count_nonzero((rows > min(found, coded)) & (rows < max(found, coded))) <= 2
