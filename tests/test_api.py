"""The Python interface and the results file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selectreport
from selectreport import DataError
from selectreport.report import render
from tests.running import SPECS, analyze

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1.json"


@pytest.fixture(scope="module")
def titanic():
    return selectreport.analyze(SPECS / "titanic.yaml")


def test_results_load_back_whole(titanic, tmp_path):
    (path,) = titanic.write(tmp_path, "json")
    loaded = selectreport.load_results(path)
    assert json.loads(path.read_text()) == titanic.to_dict() == loaded.to_dict()
    assert render(loaded, "html") == render(titanic, "html")
    assert pickle.loads(pickle.dumps(titanic)) == titanic


def test_a_stored_format_1_file_opens_whole():
    def within(stored, loaded):
        if isinstance(stored, dict):
            return all(within(value, loaded[key]) for key, value in stored.items())
        if isinstance(stored, list):
            return all(within(*pair) for pair in zip(stored, loaded, strict=True))
        return stored == loaded

    results = selectreport.load_results(FORMAT_1)
    assert within(json.loads(FORMAT_1.read_text()), results.to_dict())
    assert b"Changes since the last review" in render(results, "html")
    assert selectreport.Spec.model_validate(results.spec).target.name == "default"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2}', "Upgrade selectreport"),
        ('{"format": 1, "data": {', "cut short"),
        ('{"format": 1}', "damaged at data"),
        ("[1]", "not a results file"),
    ],
)
def test_other_files_are_refused(tmp_path, text, cause):
    (tmp_path / "old.json").write_text(text)
    with pytest.raises(DataError, match=cause):
        selectreport.load_results(tmp_path / "old.json")


def test_results_as_a_frame_and_in_a_notebook(titanic):
    frame = titanic.to_frame()
    assert frame.loc[frame["decision"] == "keep", "name"].tolist() == titanic.selected
    assert "<table" in titanic._repr_html_() and "Pclass" in titanic._repr_html_()
    assert repr(titanic) == "<Results: 8 of 11 features kept for Survived>"


def test_build_writes_and_returns(tmp_path):
    frame = pd.DataFrame({"x": np.arange(30) % 7, "y": np.arange(30) % 2})
    spec = {"target": "y", "report": {"formats": ["csv", "md"]}}
    results = selectreport.build(spec, out=tmp_path, data=frame)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.csv", "report.md"]
    assert results.data.rows == 30


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{i}": rng.lognormal(size=40_000) for i in range(4)})
    frame = frame.assign(text=rng.choice(list("abc"), 40_000), y=rng.random(40_000) < 0.01)
    one, three = (selectreport.analyze({"target": "y"}, frame, jobs=jobs) for jobs in (1, 3))
    assert one == three


def test_changes_name_what_moved():
    rng = np.random.default_rng(0)
    y = rng.normal(size=200)
    columns = {"x": (y + rng.normal(size=200)).round(), "gone": rng.normal(size=200), "y": y}
    old = analyze(columns)
    assert not any(rows for _, rows in analyze(columns).changes_since(old))
    new = analyze(columns, features={"x": "categorical"}, decision={"min_strength": 0.9})
    changes = new.changes_since(old)
    assert [(c.subject, c.after) for c in changes.flipped] == [("x", "drop (too weak)")]
    assert [c.subject for c in changes.removed] == ["gone"]
    assert [(c.before, c.after) for c in changes.types] == [("numeric", "categorical")]
    assert [c.before for c in changes.tests] == ["pearson"]
    assert ("decision.min_strength", "0.9") in [(c.subject, c.after) for c in changes.settings]
    assert not changes.data


def test_a_wide_results_file_has_a_line_for_each_feature():
    names = [f'x{i},{{"name":' for i in range(201)]
    results = analyze(dict.fromkeys(names, 1) | {"y": [0, 1]}, tests=["variance"])
    assert json.loads(text := results.to_json()) == results.to_dict()
    assert len(text.splitlines()) == 201


def test_a_code_for_no_value_is_pointed_out():
    rng = np.random.default_rng(0)
    score = np.where(np.arange(99) % 9, rng.normal(680, 50, 99).round(), -999)
    notes = analyze({"x": score, "age": np.arange(99) % 50 + 50, "y": rng.random(99)}).data.notes
    assert len(notes) == 1 and "-999" in notes[0]
