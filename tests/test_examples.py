"""The worked examples in specs/. The figures are R's."""

import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

import selectreport
from examples.make_credit import loans
from tests.running import EXAMPLES, SPECS, command, evidence, feature


def example(name, **changes):
    path = SPECS / f"{name}.yaml"
    return selectreport.analyze({"extends": str(path), **changes} if changes else path)


def test_titanic_keeps_sex_by_chi_square():
    results = example("titanic")
    found = evidence(results, "Sex")
    assert (found.test, found.df) == ("chi_square", [1])
    assert (found.statistic, found.critical_value) == approx((263.0506, 3.841), abs=5e-4)
    assert found.contingency.observed == [[81, 233], [468, 109]]
    assert "Sex" in found.h0 and "Survived" in found.h1
    assert results.selected[0] == "Sex"
    assert (feature(results, "Cabin").decision, feature(results, "Cabin").found_by) == (
        "keep",
        "missingness",
    )


def test_yates_correction_is_an_option():
    found = evidence(example("titanic", tests=[{"chi_square": {"yates": True}}]), "Sex")
    assert found.statistic == approx(260.7170, abs=5e-5)
    assert found.p_value == approx(1.197e-58, rel=1e-3, abs=0)


def test_bike_shows_the_anova_table():
    results = example("bike")
    found = evidence(results, "season")
    squares = (found.anova.ss_total, found.anova.ss_between)
    assert squares == approx((2739535392.05, 950595868.46), abs=0.005)
    assert found.df == [3, 727]
    assert (found.statistic, found.critical_value) == approx((128.7696, 2.617), abs=5e-4)
    assert example("bike", dataset={"independent": False}).dependence.time == "dteday"


def test_boston_is_decided_by_regression_and_one_override():
    results = example("boston")
    assert len(results.regression.fitted) == 13
    weak = {t.feature: t.p_value for t in results.regression.terms if t.p_value > 0.05}
    assert weak == approx({"INDUS": 0.738, "AGE": 0.958}, abs=5e-4)
    dropped = {f.name: f.reason for f in results.features if f.decision == "drop"}
    assert dropped == {"INDUS": "not_significant", "AGE": "not_significant", "B": "override"}
    override = feature(results, "B").override
    assert "race" in override.reason and override.automatic_decision == "keep"


def test_play_tennis_ranks_by_chi_square():
    results = example("play_tennis")
    outlook, wind = evidence(results, "Outlook"), evidence(results, "Wind")
    assert (outlook.statistic, wind.statistic) == approx((3.5467, 0.9333), abs=5e-5)
    assert (outlook.df, wind.df, results.selected) == ([2], [1], [])
    assert feature(results, "Outlook").rank < feature(results, "Wind").rank
    assert not outlook.conditions[0].met


def test_credit_finds_what_was_planted():
    results = example("credit")
    assert {f.name: f.flags for f in results.features if f.flags} == {
        "collection_calls": ["leakage"],
    }
    assert feature(results, "collection_calls").reason == "leakage"
    assert feature(results, "age").found_by == "curvature"
    assert evidence(results, "fixed_rate", "interaction").partner == "rates_rose"
    assert feature(results, "months_on_record").found_by == "missingness"
    assert not {"region", "channel", "currency", "loan_id"} & {*results.selected}
    assert {"fixed_rate", "rates_rose"} <= {*results.selected}
    assert feature(results, "monthly_income").reason == "redundant"
    assert [alert.flag for alert in feature(results, "partner_score").alerts] == ["unstable"]
    assert {*results.selected} == {*results.shortlist.chosen}
    assert {"fixed_rate", "rates_rose"} <= {*results.selected}
    assert {"grade", "income", "utilisation", "age", "months_on_record"} <= {*results.selected}


def test_the_credit_data_is_what_its_script_makes():
    stored = pd.read_csv(EXAMPLES / "credit.csv")
    assert stored["income"].tolist() == loans()["income"].tolist()


@pytest.mark.parametrize("name", ["bike", "boston", "play_tennis"])
def test_each_example_builds(name, tmp_path):
    done = command("build", SPECS / f"{name}.yaml", "--format", "html,json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert selectreport.load_results(tmp_path / "reports" / f"{name}.json") == example(name)


@pytest.mark.parametrize("code", ["import selectreport", "import selectreport.cli"])
def test_starting_loads_no_numerical_library(code):
    heavy = "{'numpy', 'pandas', 'pyarrow', 'pydantic', 'scipy', 'sklearn', 'weasyprint'}"
    script = f"{code}; import sys; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
