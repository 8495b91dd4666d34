"""Ranges, the validation sample, and protected attributes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import selectreport
from selectreport import SpecError
from selectreport.cli.gate import failures
from selectreport.data.privacy import true_labels
from selectreport.report.formats import render
from tests.data.reading import load
from tests.running import analyze, feature

LATE = {"validation": {"opened": {"from": "2024-01-01"}}}


def loans(rows=4500):
    rng = np.random.default_rng(0)
    opened = np.datetime64("2022-01-01") + rng.integers(1095, size=rows).astype("m8[D]")
    late = opened >= np.datetime64("2024-01-01")
    steady, fades, turns, shifts = rng.normal(size=(4, rows))
    kind = rng.integers(3, size=rows)
    risk = steady + fades * ~late + turns * np.where(late, -1, 1) + shifts + 0.6 * kind - 2
    columns = {"steady": steady, "fades": fades, "turns": turns, "shifts": shifts + late}
    columns |= {"kind": np.array(list("abc"))[kind], "opened": opened.astype(str)}
    return pd.DataFrame(columns | {"y": 1 * (risk + rng.logistic(size=rows) > 0)}), late


@pytest.fixture(scope="module")
def validated():
    return analyze(loans()[0], dataset=LATE, tests=["association", "information_value"])


def test_fading_turning_and_shifting_are_flagged(validated):
    found = {f.name: [*f.validation.faults] for f in validated.features if f.validation}
    assert found == {"steady": [], "kind": []} | {n: [n] for n in ("fades", "turns", "shifts")}
    assert {f.name for f in validated.features if "unstable" in f.flags} == {
        "fades",
        "turns",
        "shifts",
    }
    assert "Validation sample" in render(validated, "html").decode()


def test_the_figures_are_those_of_the_development_bins(validated):
    (frame, late), found = loans(), feature(validated, "steady")
    bins = pd.Series(np.digitize(frame.steady, found.chart.cut_points))
    scores = bins.map(frame.y[~late].groupby(bins[~late]).mean())
    for figures, rows in (
        (found.validation.development, ~late),
        (found.validation.validation, late),
    ):
        assert figures.gini == pytest.approx(2 * roc_auc_score(frame.y[rows], scores[rows]) - 1)
        assert figures.effect.value == pytest.approx(np.corrcoef(frame.y[rows], scores[rows])[0, 1])
    a, b = (bins[rows].value_counts(normalize=True) for rows in (~late, late))
    assert found.validation.psi == pytest.approx(((a - b) * np.log(a / b)).sum())
    assert (validated.validation.rows, validated.data.rows_used) == (late.sum(), (~late).sum())


def test_validation_rows_change_no_type_bin_or_decision(validated, tmp_path):
    frame, late = loans()
    frame.loc[late, "kind"], frame.loc[late, "y"] = "new", 1 - frame.y[late]
    frame.to_csv(tmp_path / "loans.csv", index=False)
    spec = {"target": "y", "tests": ["association", "information_value"]}
    changed = selectreport.analyze(spec | {"dataset": LATE}, data=tmp_path / "loans.csv")
    alone = analyze(frame, dataset={"where": {"opened": {"before": "2024-01-01"}}}, **spec)
    for results in (changed, alone):
        for a, b in zip(results.features, validated.features, strict=True):
            assert (a.name, a.type, a.decision, a.chart) == (b.name, b.type, b.decision, b.chart)
    assert [*feature(changed, "kind").validation.faults] == ["shifts"]
    assert "The target differs in the validation rows" in changed.notices[-1]


@pytest.mark.parametrize("classes", [None, 3])
def test_other_targets_are_validated(classes):
    frame, late = loans(1500)
    y = frame.steady + frame.turns * np.where(late, -1, 1) + frame.fades.to_numpy()[::-1]
    frame["y"] = pd.qcut(y, classes, labels=list("pqr")).astype(str) if classes else y
    results = analyze(frame, dataset=LATE, tests=["association"])
    assert [*feature(results, "turns").validation.faults] == ["turns"]
    assert not feature(results, "steady").flags and render(results, "html")


@pytest.mark.parametrize("kind", ["binary", "count", "survival"])
def test_weights_exposures_and_durations_are_validated(kind):
    (frame, late), rng = loans(2400), np.random.default_rng(1)
    rate = np.exp(0.6 * frame.steady + 0.6 * frame.turns * np.where(late, -1, 1))
    frame["span"] = rng.uniform(0.5, 2, len(frame)) * np.where(late, 0.3, 1)
    frame["w"], target = rng.uniform(0.5, 2, len(frame)), {"name": "y", "type": kind}
    if kind == "count":
        frame["y"], target["exposure"] = rng.poisson(rate * frame.span), "span"
    elif kind == "survival":
        time, target["duration"] = rng.exponential(1 / rate), "span"
        frame["y"], frame["span"] = 1 * (time < frame.span), np.minimum(time, frame.span)
    features = {"steady": {"expect": "decreasing", "bins": [0]}, "turns": {"expect": "increasing"}}
    spec = {"dataset": LATE | {"weight": "w"}, "tests": ["association", "model_check"]}
    results = analyze(frame, target, features=features, **spec)
    assert feature(results, "steady").flags == ["unexpected"]
    assert [*feature(results, "turns").validation.faults] == ["turns"]
    assert results.validation.models and render(results, "html")
    assert results.changes_since(results).drift == []


def test_models_are_scored_on_the_validation_rows():
    from sklearn.linear_model import LogisticRegression

    frame, late = loans(1500)
    tests = ["association", {"shortlist": {"model": "linear"}}, "model_check"]
    results = analyze(frame, dataset=LATE, features=["steady", "turns"], tests=tests)
    x = frame[["steady", "turns"]]
    fitted = LogisticRegression().fit(x[~late], frame.y[~late])
    expected = roc_auc_score(frame.y[late], fitted.decision_function(x[late]))
    models = results.validation.models
    assert [model.technique for model in models] == ["shortlist", "model_check", "model_check"]
    for model in models:
        assert model.score.value == pytest.approx(expected, abs=0.01)
        assert model.score.high < model.cross_validated.low


def test_a_range_includes_its_start_and_not_its_end():
    frame = {"x": np.arange(300) % 10, "y": np.arange(300) % 7 < 3}
    results = analyze(frame, dataset={"where": {"x": {"from": 2, "before": 5}}})
    assert results.data.rows_used == 90


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"opened": {"after": "2024-01-01"}}, "range with `from`"),
        ({"opened": {}}, "needs a value"),
        ({"opened": {"from": "2030-01-01"}}, "No row has"),
        ({"opened": {"from": "2000-01-01"}}, "every row"),
        ({"opened": {"from": 2024}}, "must be a date"),
        ({"kind": {"from": "b"}}, "numbers or dates"),
        ({"kind": "z"}, "No row has"),
    ],
)
def test_a_faulty_validation_rule_is_refused(wanted, message):
    with pytest.raises(SpecError, match=message):
        analyze(loans(300)[0], dataset={"validation": wanted})


def households():
    rng = np.random.default_rng(0)
    male, married = rng.random((2, 2000)) < 0.5
    income = rng.normal(size=2000)
    return {
        "sex": np.where(male, "m", "f"),
        "relation": np.where(married, np.where(male, "husband", "wife"), "single"),
        "income": income,
        "y": income + married + male + rng.logistic(size=2000) > 1,
    }


def test_a_protected_column_is_in_no_fit_and_its_proxy_fails_the_check():
    results = analyze(households(), features={"sex": {"role": "protected"}})
    sex, relation = feature(results, "sex"), feature(results, "relation")
    assert (sex.decision, sex.reason, sex.p_value) == ("drop", "protected", None)
    assert "sex" not in [*results.regression.fitted, *results.redundancy.names]
    assert relation.flags == ["proxy"] and not feature(results, "income").flags
    # It tells the sex of half of the rows, and so half of its variance.
    assert relation.proxies[0].strength == pytest.approx(0.5**0.5, abs=0.02)
    assert "settles: [proxy]" in "".join(failures(results))
    assert "Protected attributes" in render(results, "html").decode()


@pytest.mark.parametrize(
    ("answer", "passes"),
    [({"decision": "keep"}, False), ({"decision": "drop"}, True), ({"settles": "proxy"}, True)],
)
def test_a_proxy_is_settled_by_dropping_or_naming_it(answer, passes):
    features = {"sex": {"role": "protected"}, "relation": answer | {"reason": "Reviewed"}}
    assert (not failures(analyze(households(), features=features))) == passes


def test_a_copy_of_a_protected_column_is_a_proxy():
    columns = households()
    results = analyze(columns | {"s": columns["sex"]}, features={"sex": {"role": "protected"}})
    assert feature(results, "sex").reason == "protected" and "proxy" in feature(results, "s").flags


@pytest.mark.parametrize("target", ["y", "kind"])
def test_withheld_levels_validate_like_named_ones(target):
    frame = loans(900)[0][["kind", "steady", "opened", "y"]]
    hidden = frame.assign(kind=frame.kind + "@secret.org")
    spec = {"target": target, "tests": ["association", *["information_value"] * (target == "y")]}
    named, unnamed = (analyze(rows, dataset=LATE, **spec) for rows in (frame, hidden))
    assert unnamed.validation.rows == named.validation.rows
    name = "kind" if target == "y" else "y"
    assert feature(unnamed, name).validation.psi == feature(named, name).validation.psi
    assert all(b"secret" not in render(unnamed, form) for form in ("json", "html", "md", "csv"))
    assert b"secret" not in pickle.dumps([unnamed.validation, unnamed.target, unnamed.features])
    levels = pickle.loads(pickle.dumps(load(hidden).column("kind"))).levels
    assert true_labels(levels) == sorted(set(hidden.kind))


@pytest.mark.parametrize("step", [1, 10**14])
def test_a_range_of_nanoseconds_is_exact(step):
    times = 1_700_000_000_000_000_000 + step * np.arange(60)
    frame = pd.DataFrame({"t": times, "x": np.arange(60.0), "y": np.arange(60) % 2})
    where = {"t": {"from": int(times[7]), "before": int(times[40])}}
    assert load(frame, where=where).column("x").values.tolist() == [*range(7, 40)]


def test_an_unreadable_validation_cell_is_noted():
    frame, late = loans(900)
    frame = frame[["opened", "y"]].assign(x=frame.steady.astype(str))
    dataset = LATE | {"unreadable": "missing"}
    assert analyze(frame, dataset=dataset).validation.notes == []
    frame.loc[late.argmax(), "x"] = "oops"
    results = analyze(frame, dataset=dataset)
    note = "With the validation rows, x: 1 unreadable cell counted as missing."
    assert results.validation.notes == [note]
    assert note in render(results, "html").decode()
