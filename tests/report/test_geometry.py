"""Scales, densities and printed figures."""

import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.density import WIDTH, density, log_density
from selectreport.report.table import FULL, Row, TextTable
from selectreport.results import Estimate, NullDistribution

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
finite = st.floats(allow_nan=False, allow_infinity=False)
LAWS = {"chi2": (stats.chi2, 1), "f": (stats.f, 2), "t": (stats.t, 1), "normal": (stats.norm, 0)}


def read(text):
    scale = {"k": 1e3, "M": 1e6, "%": 0.01}.get(text[-1], 1)
    return float(text.rstrip("kM%").replace("−", "-").replace(",", "")) * scale


@seeded
@given(st.lists(finite, min_size=1, max_size=5), st.sampled_from(["number", "share", "date"]))
def test_any_values_lie_on_their_axis_in_order(values, unit):
    axis = Axis.around(values, unit)
    places = [axis.x(value) for value in sorted(values)]
    assert places == sorted(places)
    assert all(0 <= x <= 100 for x in places + [tick.x for tick in axis.ticks(20)])


@seeded
@given(
    st.floats(-1e9, 1e9),
    st.floats(1e-3, 1e9),
    st.sampled_from(["number", "share"]),
    st.floats(4, 60),
)
def test_a_tick_stands_where_its_label_says_and_clear_of_the_next(low, length, unit, room):
    axis = Axis(low, low + length, unit)
    ticks = axis.ticks(room)
    assert ticks
    assert all(a.centre + a.length / 2 < b.centre - b.length / 2 for a, b in pairwise(ticks))
    assert len({tick.text for tick in ticks}) == len(ticks)
    for tick in ticks:
        assert axis.x(read(tick.text)) == pytest.approx(tick.x, abs=0.2)


def test_dates_are_ticked_by_year_or_at_their_ends():
    assert [tick.text for tick in Axis(10900, 12100, "date").ticks(20)][:2] == ["2000", "2001"]
    assert [tick.text for tick in Axis(0, 30, "date").ticks(20)] == ["1970-01-01", "1970-01-31"]


@pytest.mark.parametrize("name", LAWS)
@seeded
@given(df=st.tuples(st.floats(1, 5000), st.floats(1, 1e6)), x=st.floats(0.01, 50))
def test_densities_agree_with_scipy(name, df, x):
    reference, count = LAWS[name]
    assert log_density(name, df, x) == pytest.approx(reference.logpdf(x, *df[:count]), abs=1e-6)


@pytest.mark.parametrize("name", LAWS)
@settings(seeded, max_examples=25)
@given(
    df=st.tuples(st.integers(1, 3000), st.integers(1, 10**6)),
    alpha=st.sampled_from([0.2, 0.05, 1e-4]),
    share=st.floats(0, 0.9) | st.floats(1.1, 1e6),
)
def test_the_marker_is_in_the_rejection_region_exactly_when_h0_is_rejected(name, df, alpha, share):
    reference, count = LAWS[name]
    critical = reference.isf(alpha / (2 if name in ("t", "normal") else 1), *df[:count])
    law = NullDistribution(
        name=name, df=df[:count], symbol="s", observed=share * critical, critical=critical
    )
    picture = density(law)
    assert any(start <= picture.observed <= end for start, end in picture.regions) == (share > 1)
    assert 0 <= picture.observed <= WIDTH
    assert "nan" not in picture.curve and "inf" not in picture.curve


@seeded
@given(st.floats(-1e300, 1e300).filter(lambda value: abs(value) > 1e-300))
def test_a_printed_statistic_keeps_three_significant_figures(value):
    for style in (figures.precise, figures.significant, figures.number):
        assert read(style(value)) == pytest.approx(value, rel=5.1e-3, abs=0)


def test_close_values_in_a_column_are_told_apart():
    assert figures.column([1.7e9 + 2, 1.7e9 + 2.5]) == ["1,700,000,002.00", "1,700,000,002.50"]
    assert figures.column([-0.0001, 12.0, None]) == ["0.0", "12.0", "–"]


def test_extremes_are_not_rounded_to_certainty():
    assert [figures.rate(share) for share in (0, 0.0002, 0.9999, 1)] == [
        "0.0%",
        "0.02%",
        "99.99%",
        "100.0%",
    ]
    assert figures.p(math.log10(3.3) - 354) == "3.30e-354"
    assert figures.p_value(2.2e-308) == "< 1e-300"


def test_a_narrow_axis_still_gives_its_scale():
    assert len(Axis(22, 8714).ticks(12)) >= 2


def test_a_wide_ratio_keeps_its_low_end():
    text = figures.estimate(Estimate(value=8.1, low=0.387, high=169))
    assert text == figures.unbroken("8.10 (0.387 to 169)")


def test_only_the_products_own_h0_gets_a_subscript():
    assert figures.hypothesis("Reject H0 if H0 > 1.") == "Reject H₀ if H0 > 1."
    assert figures.hypothesis("H0 takes 2 values.") == "H0 takes 2 values."


@pytest.mark.parametrize("columns", [2, 8, 20])
def test_a_table_fits_the_page_without_breaking_a_figure(columns):
    table = TextTable(
        "counts", ["Level"] + ["A"] * columns, [Row("a", ["4,452 (3,303.38)"] * columns)]
    )
    assert sum(table.widths) * table.scale == pytest.approx(FULL, rel=0.02)
    assert min(table.widths[1:]) > figures.EM * figures.width("(3,303.38)")


def test_a_range_of_numbers_is_never_cut():
    assert figures.clip("11,445,912 to 520,313,301", 16) == "11,445,912 to 520,313,301"


def test_a_cut_name_keeps_both_of_its_ends():
    short = figures.clip("bureau_" + "x" * 200 + "_12m", 30)
    assert short.startswith("bureau_") and short.endswith("_12m") and len(short) <= 32
