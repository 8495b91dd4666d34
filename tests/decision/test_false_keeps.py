"""Noise and leaks are never kept while `check` passes, and honest tables are left alone."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import power_divergence
from scipy.stats.contingency import crosstab, expected_freq
from sklearn import datasets

import selectreport
from benchmarks import hard_cases
from benchmarks.hard_cases import LEAKS, NOISE_ONLY, leaking, noise, noise_kept
from selectreport import Selector, SpecError
from selectreport.cli.gate import failures
from selectreport.cli.scaffold import write_spec
from selectreport.report import render
from selectreport.results.questions import open_questions
from tests.running import EXAMPLES, analyze, command, evidence, feature

rng = np.random.default_rng


@pytest.mark.parametrize("make", NOISE_ONLY)
def test_a_two_line_spec_keeps_no_noise(make):
    assert sum(noise_kept(hard_cases.run(make(rng(seed)))) for seed in range(4)) <= 1


def test_a_stray_row_is_named_and_leaves_a_binary_target():
    results = analyze(hard_cases.stray_row(rng(0)))
    assert (results.target.type, results.data.rows_used) == ("binary", 499)
    assert "row 251" in results.notices[0]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([np.nan, 1e9, -1e9]), st.booleans())
def test_a_handful_of_odd_rows_gives_no_strength(seed, rows, value, numeric):
    frame = noise(rng(seed), 600, 4).assign(flag=0.0, y=rng(seed + 1).normal(size=600))
    frame.iloc[:rows] = [value] * 5 + [50]
    frame["y"] = frame["y"] if numeric else frame["y"] > 2
    assert max(f.strength or 0 for f in analyze(frame, tests=["association"]).features) < 0.25


@pytest.mark.parametrize(
    ("make", "line"),
    [
        (hard_cases.firms, {"group": "firm"}),
        (hard_cases.walks_by_date, {"time": "day"}),
        (hard_cases.oversampled, {"repeats": True}),
    ],
)
def test_found_dependence_is_as_if_declared_and_must_be_answered(make, line, tmp_path):
    frame = make(rng(1))
    found, declared = analyze(frame), analyze(frame, dataset=line)
    (question,) = open_questions(found)
    assert f"{next(iter(line))}: " in question.answers[0][1] and failures(found)
    assert [(f.name, f.p_value) for f in found.features] == [
        (f.name, pytest.approx(f.p_value)) for f in declared.features
    ]
    denied = analyze(frame, dataset={"independent": True})
    assert not failures(declared) and not failures(denied) and noise_kept(denied) >= 3
    assert analyze(frame.sample(frac=1, random_state=0)).notices == found.notices
    frame.to_csv(tmp_path / "d.csv", index=False)
    written = selectreport.analyze(write_spec(tmp_path / "d.csv", "y", tmp_path / "d.yaml"))
    assert written.spec["dataset"].items() >= line.items() and not failures(written)


def test_denying_what_the_spec_declares_is_refused():
    with pytest.raises(SpecError, match="denies the `group`"):
        analyze(hard_cases.firms(rng(0)), dataset={"group": "firm", "independent": True})


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_held_back_from_the_list_and_the_joint_analyses(kind):
    results = analyze(leaking(rng(0), kind))
    found = feature(results)
    assert (found.decision, found.reason, found.flags) == ("drop", "leakage", ["leakage"])
    assert results.selected[0] == "real" and results.features[0].name == "real"
    assert "x" not in results.regression.fitted + results.redundancy.names


def test_leaks_of_amounts_are_held_back():
    random = rng(0)
    claim = (random.random(2000) < 0.2) * random.lognormal(size=2000)
    assert (
        feature(analyze({"x": (claim > 0) & (random.random(2000) < 0.7), "y": claim})).reason
        == "leakage"
    )
    y = random.normal(size=2000)
    x = np.where(random.random(2000) < 0.05, random.normal(size=2000), y)
    assert feature(analyze({"x": x, "y": y})).reason == "leakage"
    a, b, c = random.normal(size=(3, 2000))
    parts = {"a": np.where(np.arange(2000) % 50, a, np.nan), "b": b, "c": c, "y": a + b}
    results = analyze(parts, tests=["association"])
    assert {f.name for f in results.features if f.reason == "leakage"} == {"a", "b"}


def test_a_small_table_keeps_and_flags_a_leak():
    y = np.arange(150) < 40
    found = feature(analyze({"x": y * rng(0).integers(1, 9, 150), "y": y}))
    assert (found.decision, found.flags) == ("keep", ["leakage"])


@pytest.mark.parametrize(
    ("answer", "decision", "flags"),
    [
        ({"decision": "drop"}, "drop", []),
        ({"decision": "keep"}, "keep", ["leakage"]),
        ({"decision": "keep", "settles": ["leakage"]}, "keep", []),
        ({"settles": "leakage"}, "keep", []),
    ],
)
def test_how_a_leak_is_settled(answer, decision, flags):
    results = analyze(leaking(rng(0), "status"), features={"x": answer | {"reason": "Checked"}})
    assert (feature(results).decision, feature(results).flags) == (decision, flags)
    assert bool(failures(results)) == bool(flags) and "real" in results.selected
    assert ("x" in results.regression.fitted) == ("settles" in answer)


def test_every_interface_says_what_stops_a_sign_off(tmp_path):
    frame = leaking(rng(0), "status")
    for text in (render(analyze(frame), kind).decode() for kind in ("html", "md")):
        assert "Not ready to sign" in text and "settles: " in text
    assert "Ready to sign" in render(analyze(frame.drop(columns="x")), "html").decode()
    frame.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "s.yaml").write_text(json.dumps({"dataset": "d.csv", "target": "y"}))
    printed = command("build", "s.yaml", "--format", "json", cwd=tmp_path).stdout
    assert "Not ready to sign" in printed and "{x: {decision: drop, reason: ...}}" in printed
    with pytest.warns(UserWarning, match="leakage"):
        assert (
            "x" not in Selector().fit(frame.drop(columns="y"), frame["y"]).get_feature_names_out()
        )
    with pytest.warns(UserWarning, match="No feature is kept"):
        Selector().fit(noise(rng(0), 2000, 2), frame["y"])


def test_information_value_must_beat_chance():
    random = rng(0)
    columns = {
        f"noise{i}": np.char.add("v", random.integers(15, size=1000).astype(str)) for i in range(6)
    }
    y = random.random(1000) < 0.4
    results = analyze(
        columns | {"x": y ^ (random.random(1000) < 0.4), "y": y}, tests=["information_value"]
    )
    assert results.selected == ["x"]
    table = crosstab(columns["noise0"], y).count
    expected = power_divergence(table, expected_freq(table), 15, None, "log-likelihood").pvalue
    assert evidence(results, "noise0", "information_value").p_value == pytest.approx(expected)


HONEST = [
    datasets.load_iris,
    datasets.load_wine,
    datasets.load_breast_cancer,
    datasets.load_diabetes,
]


@pytest.mark.parametrize("load", HONEST)
def test_a_sorted_and_numbered_file_raises_no_question(load):
    frame = load(as_frame=True).frame
    for by in ("target", frame.columns[0], frame.columns[2]):
        results = analyze(
            frame.sort_values(by).assign(Id=np.arange(len(frame))), "target", tests=["association"]
        )
        assert not results.dependence and not failures(results)


@pytest.mark.parametrize(("name", "target"), [("titanic", "Survived"), ("boston", "MEDV")])
def test_ordinary_tables_are_taken_as_independent(name, target):
    assert not analyze(pd.read_csv(EXAMPLES / f"{name}.csv"), target).dependence


def test_a_good_predictor_a_strong_category_and_a_tenure_are_ordinary():
    random = rng(0)
    town, days = random.integers(30, size=3000), random.integers(2000, size=3000)
    y = random.normal(size=30)[town] - days / 700 + random.normal(size=3000) > -1.4
    columns = {
        "town": np.char.add("t", town.astype(str)),
        "joined": pd.Timestamp("2026") - pd.to_timedelta(days, "D"),
        "spent": days * random.lognormal(0, 0.2, 3000),
        "good": y ^ (random.random(3000) < 0.07),
    }
    results = analyze(columns | {"y": y})
    assert {*results.selected} == {*columns} and not results.dependence


def test_an_older_override_does_not_settle_a_copy_of_the_target():
    y = rng(0).integers(2, size=300)
    results = analyze({"x": y, "y": y}, features={"x": {"decision": "keep", "reason": "Policy"}})
    assert feature(results).flags == ["leakage"] and failures(results)


def test_rows_without_any_feature_are_set_aside():
    frame = noise(rng(0), 507).assign(y=rng(1).normal(100, 5, 507))
    frame.iloc[500:] = [np.nan] * 10 + [0]
    results = analyze(frame)
    assert (results.selected, results.data.rows_used, results.data.rows_filtered) == ([], 500, 7)
    assert "7 rows" in results.notices[0] and "row 501" in results.notices[0]


TIMES = {
    "a blank date": pd.Series(pd.date_range("2020", periods=240)).where(np.arange(240) != 9),
    "decimal years": (1990 + np.arange(240) / 12).round(2),
    "seconds": pd.date_range("1990", periods=240, freq="MS").as_unit("s").astype("int64"),
    "years of months": 1990 + np.arange(240) // 12,
    "thirty years": 1990 + np.arange(30),
}


@pytest.mark.parametrize("kind", TIMES)
def test_time_is_found_however_it_is_written(kind):
    frame = noise(rng(3), len(TIMES[kind]), 11).cumsum().rename(columns={"noise10": "y"})
    results = hard_cases.run(frame.assign(t=np.asarray(TIMES[kind])))
    assert results.dependence.time == "t" and noise_kept(results) <= 1


def test_a_join_without_its_key_is_found():
    parents = noise(rng(0), 200).assign(y=rng(1).normal(size=200))
    lines = pd.DataFrame(rng(2).integers(4, size=(1600, 6))).add_prefix("line")
    frame = parents.loc[parents.index.repeat(8)].reset_index(drop=True).join(lines)
    assert noise_kept(hard_cases.run(frame)) <= 1


def test_a_leak_does_not_turn_a_strong_category_into_groups():
    draw = rng(0)
    y = draw.integers(8, size=4000)
    strong = np.where(draw.random(4000) < 0.7, y, draw.integers(8, size=4000))
    leak = (y == 0) ^ (draw.random(4000) < 0.01)
    frame = pd.DataFrame({"leak": leak, "x": [f"k{i}" for i in strong], "y": [f"c{i}" for i in y]})
    assert "x" in hard_cases.run(frame).selected
