"""No rare level, identifier or figure for a few rows reaches the results."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selectreport.report import render
from selectreport.stats.bins import fold
from selectreport.stats.margin import Margin
from tests.data.reading import load
from tests.running import analyze, feature, pinned

ROWS = 600
TESTS = ["association", "regression", "redundancy", "mutual_information", "stability"]


def records(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from records(inner)


@pytest.mark.parametrize("kind", ["numeric", "binary", "classes"])
def test_nothing_private_is_in_any_format(kind):
    random, row = np.random.default_rng(0), np.arange(ROWS)
    ward, z = random.choice(["north", "south"], ROWS), random.normal(size=ROWS)
    y = 25_000 + 900 * (ward == "north") + 600 * z * (row % 4 == 0) + random.normal(0, 300, ROWS)
    y[7] = 24_681.25
    frame = pd.DataFrame(
        {
            "ward": np.where(row == 7, "secret ward", ward),
            "two_rare": np.where(row < 4, [f"secret {i % 2}" for i in row], ward),
            "flag": np.where(row < 3, "secret flag", "no"),
            "comment": [f"secret call {i}" if i % 4 == 0 else "none" for i in row],
            "spelt": ["Secret", "SECRET", *ward[2:]],
            "email": [f"secret{i // 20}@example.org" for i in row],
            "name": [f"{'Secret' if i else 'SECRET'} {max(i, 1)}" for i in row],
            "sparse": [*["left", "right"] * 20, "secret side", *[None] * (ROWS - 41)],
            "gappy": np.where(row < 2, np.nan, z),
            "spike": np.where(row < 3, row + 1, np.where(ward == "north", 0, 9)),
            "y": {
                "numeric": y,
                "binary": y > 25_400,
                "classes": ["secret class", *np.array([*"abc"])[np.digitize(y, [25e3, 26e3])][1:]],
            }[kind],
        }
    )
    results = analyze(frame, tests=TESTS + ["information_value"] * (kind == "binary"))
    for format in ("json", "html", "md", "csv"):
        assert b"secret" not in render(results, format).lower()
    assert "24681.25" not in json.dumps(feature(results, "ward").chart.model_dump())
    assert [bin.label for bin in feature(results, "ward").chart.bins] == ["north", "south"]
    assert [bin.n for bin in feature(results, "comment").chart.bins] == [
        450,
        150 - (kind == "classes"),
    ]
    for record in records(results.to_dict()["features"]):
        assert "label" not in record or record.get("n", 5) >= 5, record
        if "columns" in record:
            assert min(map(sum, record["observed"]), default=5) >= 4, record


def test_a_small_table_is_shown_in_full_but_for_addresses():
    x = ["rare", *["north", "south"] * 20, *["ann@example.org"] * 9]
    bins = feature(analyze({"x": x, "y": np.arange(50) % 2})).chart.bins
    assert {bin.label: bin.n for bin in bins} == {
        "unnamed level 1": 9,
        "north": 20,
        "rare": 1,
        "south": 20,
    }


def test_an_unnamed_number_keeps_its_score():
    x = np.array([1, 2] * 100 + [50, 50])
    y = np.random.default_rng(0).normal(size=202) + x
    assert pinned("pearson", x, y, "ordinal").effect.value == pytest.approx(np.corrcoef(x, y)[0, 1])


@given(st.lists(st.integers(1, 12), min_size=1, max_size=30))
def test_folding_keeps_every_row_and_at_most_one_small_group(counts):
    levels = [str(index) for index in range(len(counts))]
    margin = Margin("x", "categorical", np.arange(len(counts)), np.array(counts), levels)
    folded, place = fold(margin, fewest=5)
    assert folded.counts.tolist() == np.bincount(place, counts).tolist()
    assert np.count_nonzero(folded.counts < 5) <= 1


@pytest.mark.parametrize(
    "spec",
    [
        {"target": {"name": "y", "type": "survival", "duration": "z"}},
        {"target": {"name": "y", "type": "count", "exposure": "z"}},
        {"dataset": {"weight": "z"}},
        {"dataset": {"time": "t"}, "tests": ["association", "stability"]},
    ],
    ids=["survival", "count", "weight", "time"],
)
def test_small_groups_are_left_out_with_every_kind_of_target(spec):
    random, row = np.random.default_rng(0), np.arange(ROWS)
    ward = np.where(row == 7, "secret", random.choice(["north", "south"], ROWS))
    columns = {
        "x": ward,
        "few": np.where(row < 4, row**2, np.nan),
        "t": np.where(row == 7, 5, np.where(row < 300, 1, 9)),
        "z": random.uniform(1, 9, ROWS),
        "y": (random.random(ROWS) < 0.3 + 0.3 * (ward == "north")) * 1,
    }
    results = analyze(columns, **spec)
    assert [bin.label for bin in feature(results).chart.bins] == ["north", "south"]
    assert feature(results, "few").profile.variance is None
    assert all(r["n"] >= 5 for r in records(results.to_dict()) if {"label", "n"} <= r.keys())
    assert b"secret" not in render(results, "html") + render(results, "json")


def test_cut_points_find_their_place_among_unnamed_levels():
    x = [0, 1, 2, 3] * 50 + [9, 9]
    spec = {"features": {"x": {"type": "ordinal", "bins": [2, 4]}}}
    bins = feature(analyze({"x": x, "y": np.array(x) > 1}, **spec)).chart.bins
    assert [bin.n for bin in bins] == [100, 102]


def levels_of(x, kind="infer"):
    frame = pd.DataFrame({"x": x, "y": np.arange(len(x)) % 2})
    return load(frame, features={"x": kind}).column("x").levels


def test_stray_rows_do_not_renumber_common_levels():
    levels = levels_of(["BR1000001", *["BR1000002", "BR1000003"] * 60])
    assert levels == [f"unnamed level {number}" for number in (3, 1, 2)]


def test_bands_and_ordinal_numbers_are_named():
    bands = ["1000000-1999999", "2000000+", "<1000000"]
    assert levels_of([*bands, "4915123-4567890"] * 9) == [*bands[:2], "unnamed level 1", bands[2]]
    assert levels_of([5, 1_000_000, 1_234_567] * 9, "ordinal") == ["5", "1000000", "1234567"]
