"""The spec that `init` writes."""

import csv

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import selectreport
from selectreport import DataError, SpecError
from selectreport.cli.scaffold import write_spec
from selectreport.data import load_inputs
from selectreport.spec import spec_schema
from tests.data.reading import contents
from tests.public_data import ROOT, public_file


def table(path, columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def outcome(spec):
    results = selectreport.analyze({**spec, "tests": ["variance", "association"]}).to_dict()
    keys = ("name", "type", "decision", "reason", "flags", "p_value", "strength")
    return [[feature[key] for key in keys] for feature in results["features"]]


@pytest.mark.parametrize(
    ("name", "target", "strongest"),
    [
        ("titanic.csv", "Survived", "Sex"),
        ("ames.csv", "SalePrice", "OverallQual"),
        ("german_credit.csv", "default", "checking_balance"),
        ("winequality-red.csv", "quality", "alcohol"),
    ],
)
def test_the_spec_decides_as_two_lines_do(tmp_path, name, target, strongest):
    data = ROOT / "examples" / "data" / name if name == "titanic.csv" else public_file(name)
    spec = write_spec(data, target, tmp_path / "spec.yaml")
    decided = outcome({"extends": spec})
    assert decided == outcome({"dataset": data, "target": target})
    assert (decided[0][0], decided[0][2]) == (strongest, "keep")
    assert Draft202012Validator(spec_schema()).is_valid(yaml.safe_load(spec.read_text("utf-8")))


def test_types_have_reasons_and_doubts_are_marked(tmp_path):
    rows = range(60)
    columns = {
        "row": rows,
        "income": [n * 1.5 for n in rows],
        "region": [n % 4 for n in rows],
        "risk": [["high", "low", "medium"][n % 3] for n in rows],
        "customer_id": [n // 2 for n in rows],
        "weight": ["about 12", *rows[1:]],
        "y": [["good", "good", "bad"][n % 3] for n in rows],
    }
    spec = write_spec(table(tmp_path / "t.csv", columns), "y", tmp_path / "t.yaml")
    lines = dict(
        " ".join(line.split()).split(": ", 1)
        for line in spec.read_text().splitlines()
        if line.startswith("  ")
    )
    assert lines["path"] == "t.csv"
    assert lines["positive"].startswith("bad # CHECK")
    assert lines["income"] == "numeric # all numbers"
    assert lines["row"].startswith("infer # an identifier")
    assert "CHECK: 4 whole numbers; if they are codes" in lines["region"]
    assert "CHECK: if ordered, write {type: ordinal, levels: [low, medium, high]}" in lines["risk"]
    assert "CHECK: it repeats" in lines["customer_id"]
    assert "row 2 of t.csv holds 'about 12'" in lines["weight"]


def test_the_spec_stays_short_for_thousands_of_columns(tmp_path):
    columns = {f"x{n}": [1, 2, 3, 1] if n % 2 else [0.5, 1, 2, 3] for n in range(2000)}
    data = table(tmp_path / "wide.csv", {**columns, "y": [0, 1, 0, 1]})
    spec = write_spec(data, "y", tmp_path / "wide.yaml")
    assert len(spec.read_text().splitlines()) < 60
    assert "# Listed: 30 of the 1,000 in doubt." in spec.read_text()
    assert len(load_inputs(spec)[1].features) == 2000


def test_an_existing_file_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = table(tmp_path / "loans.csv", {"x": [1, 2, 3], "y": [0, 1, 0]})
    spec = write_spec(data, "y")
    spec.write_text("mine")
    with pytest.raises(SpecError, match=r"loans.yaml already exists"):
        write_spec(data, "y")
    assert spec.read_text() == "mine"


def test_nothing_is_written_for_a_wrong_target_or_file(tmp_path):
    data, out = table(tmp_path / "t.csv", {"x": [1, 2], "default": [0, 1]}), tmp_path / "t.yaml"
    with pytest.raises(SpecError, match="Did you mean 'default'"):
        write_spec(data, "defalt", out)
    data.write_text("x;y\n1;1.234\n2;2.500\n3;3.125\n")
    with pytest.raises(DataError, match=r"(?s)`dataset.decimal`.*start the spec by hand"):
        write_spec(data, "y", out)
    assert not out.exists()


AWKWARD = [
    "no",
    "null",
    "010",
    "1.10",
    "a: b",
    "#x",
    "x*",
    "<<",
    "年龄",
    "a\nb",
    "a\xa0b",
    "[x]",
    "'",
]
CELLS = [
    "1",
    "1.0",
    "01",
    "1.50",
    "2",
    "NA",
    "",
    "yes",
    "Yes",
    "no",
    "-",
    "2024-01-01",
    "$3",
    "inf",
]


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(
    names=st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=2, unique=True),
    cells=st.lists(st.sampled_from(CELLS), min_size=1, max_size=3),
    classes=st.sampled_from([["0", "1"], ["1.50", "2"], ["no", "null."], ["01", "2", "3"]]),
)
def test_any_names_and_cells_are_read_as_with_two_lines(tmp_path_factory, names, cells, classes):
    folder, (feature, target) = tmp_path_factory.mktemp("init"), names
    data = table(folder / "t.csv", {feature: (cells * 6)[:6], target: (classes * 3)[:6]})
    spec = write_spec(data, target, folder / "t.yaml")
    written, least = (load_inputs(s)[1] for s in (spec, {"dataset": data, "target": target}))
    assert contents(written) == contents(least)
    assert written.target.positive == least.target.positive
