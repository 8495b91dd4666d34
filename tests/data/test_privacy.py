"""No rare level, identifier or figure for a few rows reaches the results."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from selectreport.report import render
from selectreport.stats.bins import fold
from selectreport.stats.margin import Margin
from tests.data.reading import load, saved
from tests.running import analyze, command, feature, pinned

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


def planted(seed, kind):
    """A table with rare events, rare levels and extreme values; and what must not show."""
    random = np.random.default_rng(seed)
    rows = int(random.integers(150, 700))
    z, (a, b, c, d) = random.normal(size=rows), random.choice(rows, 4, replace=False)
    ward = random.choice(["north", "south", "east"], rows, p=[0.6, 0.35, 0.05]).astype(object)
    ward[[a, b]] = "secret ward"
    amount, y = 5e6 + 9e5 * z, 3e7 + 2e6 * (z + np.abs(z) + random.normal(size=rows))
    amount[[c, d]], y[[a, b]] = (1_928_374, 86_420_975), (13_579_246, 97_531_864)
    days = np.round(18_000 + 200 * z + random.normal(0, 99, rows))
    days[[c, d]] = -7_000, 29_000
    frame = pd.DataFrame(
        {
            "ward": ward,
            "amount": amount.round(),
            "sparse": np.where((random.random(rows) < 0.15) | (amount > 8e7), amount.round(), None),
            "born": pd.to_datetime(days, unit="D"),
            "flag": z > 1,
            "y": {
                "numeric": y.round(),
                "binary": y > np.quantile(y, 0.94),
                "classes": np.array([*"abc"])[np.digitize(y, np.quantile(y, [0.7, 0.95]))],
            }[kind],
        }
    )
    ends = [f"{day:%Y-%m-%d}" for day in frame.born[[c, d]]]
    return frame, ["secret", "1928374", "86420975", "13579246", "97531864", *ends]


@pytest.mark.parametrize("kind", ["numeric", "binary", "classes"])
@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10**6))
def test_planted_values_are_in_no_output(kind, seed):
    frame, secrets = planted(seed, kind)
    tests = TESTS[:2] + ["information_value"] * (kind == "binary")
    results = analyze(frame, tests=tests, report={"details": "all"})
    texts = [render(results, format).decode() for format in ("json", "html", "md", "csv")]
    text = " ".join([*texts, str(results)]).replace(",", "")
    assert [secret for secret in secrets if secret in text] == []


def test_the_pdf_and_the_terminal_show_no_planted_value(tmp_path):
    frame, secrets = planted(0, "binary")
    frame.to_csv(tmp_path / "t.csv", index=False)
    saved(tmp_path, "dataset: t.csv\ntarget: y\nreport: {details: all}", "t.yaml")
    done = command("build", "t.yaml", "--format", "pdf", cwd=tmp_path)
    pages = " ".join(page.extract_text() for page in PdfReader(tmp_path / "reports/t.pdf").pages)
    text = (pages + done.stdout + done.stderr).replace(",", "")
    assert "and over" in text and [secret for secret in secrets if secret in text] == []


def test_a_box_has_true_quartiles_and_whiskers_that_stop_at_the_fifth_value():
    x = np.r_[np.arange(100.0), np.arange(10.0)]
    large, small = pinned("welch_t", x, np.arange(110) >= 100).comparison.groups
    box = large.whisker_low, large.q1, large.median, large.q3, large.whisker_high
    assert box == (4, *np.quantile(x[:100], [0.25, 0.5, 0.75]), 95)
    assert (small.median, small.mean) == (None, pytest.approx(4.5))


def test_a_name_among_identifiers_is_withheld_though_a_filler_is_common():
    names = [f"person {i}" for i in range(874)] + ["unknown"] * 120 + ["secret person"] * 6
    results = analyze({"x": names, "y": (np.arange(1000) >= 994) | (np.arange(1000) % 4 == 0)})
    assert b"secret" not in render(results, "json")
    assert "unknown" in [bin.label for bin in feature(results).chart.bins]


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


@pytest.mark.parametrize("common", [1, 3])
def test_a_long_tail_behind_common_levels_is_a_category(common):
    random, row = np.random.default_rng(0), np.arange(2000)
    x = [f"shop {i % common}" if i < 900 else f"secret {i}" for i in row]
    y = random.random(2000) < np.where(np.array(x) == "shop 0", 0.7, 0.2)
    results = analyze({"x": x, "id": [f"secret {i}" for i in random.permutation(row)], "y": y})
    assert (results.selected, feature(results, "id").reason) == (["x"], "identifier")
    assert feature(results).chart.bins[-1].n == 1100
    assert b"secret" not in render(results, "json")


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
