"""The gate and `diff` see the data change, and let a fresh sample through."""

import numpy as np
import pandas as pd
import pytest

from selectreport.cli.gate import failures
from selectreport.report import changes_markdown
from selectreport.results import ResultsFile
from selectreport.results.changes import compare
from selectreport.results.psi import psi
from tests.running import analyze, command


def loans(seed, rows=3000):
    rng = np.random.default_rng(seed)
    z, kind, calls = rng.normal(size=rows), rng.integers(4, size=rows), rng.poisson(0.7, rows)
    age = rng.uniform(20, 70, rows)
    risk = -2.8 + 0.8 * z + 0.5 * kind + 0.5 * calls + ((age - 45) / 20) ** 2 - 0.5
    return pd.DataFrame(
        {
            "amount": np.exp(8 + z).round(2),
            "kind": np.array(list("abcd"))[kind],
            "calls": calls,
            "age": age,
            "month": rng.integers(1, 13, rows),
            "y": np.where(rng.random(rows) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        }
    )


def run(frame, **spec):
    return analyze(frame, **{"tests": ["association"]} | spec)


def as_first_stored(results):
    """Without what the first release did not store."""
    values = results.to_dict()
    for feature in values["features"]:
        del feature["distribution"]
    return ResultsFile.model_validate(values)


@pytest.fixture(scope="module", params=["current", "first", "scorecard"])
def baseline(request):
    if request.param == "scorecard":
        return run(loans(0), tests=["association", "information_value"])
    return run(loans(0)) if request.param == "current" else as_first_stored(run(loans(0)))


BREAKS = {
    "y: share of bad": lambda f: f.assign(y=f.y.map({"bad": "good", "good": "bad"})),
    "amount: distribution": lambda f: f.assign(amount=100 * f.amount),
    "calls: distribution": lambda f: f.assign(calls=f.calls + 1),
    "kind: effect": lambda f: f.assign(kind=f.kind.replace({"b": "d", "d": "b"})),
    "kind: distribution": lambda f: f.assign(kind=f.kind + "1"),
    "amount: effect": lambda f: f.assign(amount=np.exp(16) / f.amount),
    "age: effect": lambda f: f.assign(age=20 + (f.age + 5) % 50),
    "age: missing": lambda f: f.assign(age=f.age.mask(f.index % 4 == 0)),
    "age: distribution": lambda f: f.assign(age=f.age.mask(f.index % 2 == 0, 20)),
}


@pytest.mark.parametrize("subject", BREAKS)
def test_a_broken_refresh_fails_and_leads_the_changes(baseline, subject):
    new = run(BREAKS[subject](loans(1)))
    changes = compare(baseline, new)
    assert subject in [change.subject for change in changes.drift]
    assert subject in "".join(failures(new.model_copy(update={"changes": changes})))
    assert changes_markdown(changes).split("###")[1].startswith(" Large changes in the data")


def test_fresh_samples_of_any_size_pass(baseline):
    for seed, rows in enumerate([150, 400, 1000, 3000, 8000], 1):
        new = run(loans(seed, rows))
        assert compare(baseline, new).drift == compare(new, baseline).drift == []


def test_a_feature_that_only_the_baseline_keeps_is_compared(baseline):
    spec = {"tests": ["association", "information_value"]}
    spec["features"] = {"amount": {"decision": "drop", "reason": "Withdrawn"}}
    for factor, subjects in ((1, []), (100, ["amount: distribution"])):
        new = run(loans(1).assign(amount=factor * loans(1).amount), **spec)
        assert [change.subject for change in compare(baseline, new).drift] == subjects


def test_a_numeric_target_in_other_units_is_seen():
    old, new = (run(loans(s).drop(columns="y").assign(y=lambda f: f.age)) for s in (0, 1))
    cents = run(loans(1).assign(y=lambda f: 100 * f.age))
    assert compare(old, new).drift == []
    assert [change.subject for change in compare(old, cents).drift] == ["y: mean"]


def test_broken_rows_that_all_fall_into_the_validation_sample_are_seen():
    dataset, frame = {"validation": {"month": {"from": 10}}}, loans(0)
    broken = frame.assign(amount=frame.amount * np.where(frame.month >= 10, 100, 1))
    (change, *_) = compare(run(frame, dataset=dataset), run(broken, dataset=dataset)).drift
    assert change.subject == "amount: validation rows"


def test_psi_is_the_symmetric_divergence():
    from scipy.stats import entropy

    a, b = [30, 50, 20], [100, 80, 220]
    assert psi(a, b) == pytest.approx(entropy(a, b) + entropy(b, a))


def drifted(old, new):
    return [change.subject for change in compare(old, new).drift]


@pytest.mark.parametrize("tests", [["association"], ["association", "information_value"]])
def test_special_codes_that_swap_or_turn_blank_fail(tests):
    def coded(seed, good, bad, meaning="refused"):
        frame = loans(seed)[["amount", "y"]]
        frame.loc[:599, "amount"] = np.repeat([good, bad], 300)
        frame.loc[300:500, "y"] = "bad"
        return run(frame, tests=tests, features={"amount": {"special": {-1: "new", -2: meaning}}})

    old = coded(0, -1, -2)
    assert drifted(old, coded(1, -1, -2, "declined")) == []
    assert drifted(old, coded(1, -2, -1)) == ["amount: effect"]
    assert drifted(old, coded(1, np.nan, -2)) == ["amount: coded new (-1)"]


def held_out(seed, factor=1, swap=False):
    frame = loans(seed)[["amount", "y"]].assign(part=["old"] * 2000 + ["new"] * 1000)
    frame.loc[2000:, "amount"] *= factor
    if swap:
        frame.loc[2000:, "y"] = frame.y.map({"bad": "good", "good": "bad"})
    return run(frame, dataset={"validation": {"part": "new"}})


def test_a_known_shift_in_the_validation_rows_may_not_grow():
    old = held_out(0, 2.2)
    assert "shifts" in old.features[0].validation.faults
    assert drifted(old, held_out(1, 2.2)) == []
    assert "shifts further" in compare(old, held_out(1, 220)).drift[-1].why


def test_validation_rows_are_held_to_a_baseline_that_has_none():
    old = run(loans(0)[["amount", "y"]])
    assert drifted(old, held_out(1)) == []
    assert drifted(old, held_out(1, swap=True)) == [
        "y: share of bad, in the validation rows",
        "amount: validation rows",
    ]


def test_check_and_diff_say_that_withheld_levels_are_not_compared(tmp_path):
    frame = loans(0)[["kind", "y"]]
    frame.assign(kind="BR1000000" + frame.kind).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "s.yaml").write_text("dataset: {path: t.csv}\ntarget: y\ntests: [association]\n")
    assert command("build", "s.yaml", "--format", "json", cwd=tmp_path).returncode == 0
    old = "reports/s.json"
    for call in (["check", "s.yaml", "--against", old], ["diff", old, old]):
        done = command(*call, cwd=tmp_path)
        assert done.returncode == 0 and "cannot be compared by name" in done.stdout


def test_withheld_levels_are_not_matched_by_their_number():
    def coded(seed, **own):
        frame = loans(seed)[["kind", "y"]]
        frame["kind"] = "BR1000000" + frame.kind
        frame.loc[: seed - 1, "kind"] = [f"AA100000{i}" for i in range(seed)]
        return run(frame, features={"kind": own})

    changes = compare(coded(0), coded(2))
    assert not changes.drift and "cannot be compared by name" in changes_markdown(changes)
    named = coded(0, type="categorical", levels=[f"BR1000000{kind}" for kind in "abcd"])
    assert compare(named, named).notes == []
