"""Agreement with R 4.2 and with NIST's certified values."""

import csv
import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from tests.public_data import FOLDER, public_file
from tests.running import EXAMPLES, analyze, evidence

CARRIED = list(csv.DictReader(Path(__file__).with_name("values_from_r.csv").open()))
FULL = FOLDER / "reference.json"
PUBLIC = json.loads(FULL.read_text()) if FULL.exists() else []
TABLE_TESTS = ("chi_square", "chi_square_yates", "fisher_exact", "mutual_information")


@cache
def table(path):
    separator = ";" if "wine" in path.name else ","
    return pd.read_csv(path, sep=separator, keep_default_na=False, na_values=["NA", ""])


def label(entry):
    return "-".join(entry[key] for key in ("data", "feature", "test"))


def measure(frame, entry, grouping):
    """The entry's test, asked for by name, on columns typed as R took them."""
    test, x, y = entry["test"], entry["feature"], entry["target"]
    types = {x: "numeric", y: "numeric"}
    for name in (x, y) if test in TABLE_TESTS else filter(None, [grouping]):
        types[name] = "binary" if frame[name].nunique() == 2 else "categorical"
    if test == "trend":
        types[y] = "binary"
    listed = {"chi_square": {"yates": True}} if test == "chi_square_yates" else test
    target = {"name": y, "type": types[y]}
    results = analyze(frame[[x, y]], target, features={x: types[x]}, tests=[listed])
    return evidence(results, x, test.removesuffix("_yates"))


@pytest.mark.parametrize("entry", CARRIED, ids=label)
def test_the_example_data_gives_r_s_values(entry):
    found = measure(table(EXAMPLES / entry["data"]), entry, entry["grouping"])
    assert found.df == approx([float(df) for df in entry["df"].split()], rel=1e-8)
    for key in ("statistic", "p_value"):
        if entry[key]:
            assert getattr(found, key) == approx(float(entry[key]), rel=1e-8, abs=0)


@pytest.mark.parametrize("entry", [e for e in PUBLIC if e["test"] != "regression"], ids=label)
def test_each_test_agrees_with_the_public_reference(entry):
    extra = entry["extra"]
    frame = table(public_file(entry["data"]))
    if extra.get("na_is_level"):
        frame = frame.fillna({entry["feature"]: "absent"})
    found = measure(frame, entry, extra.get("group_by"))
    assert (found.n, found.df) == (extra["n"], approx(entry["df"], rel=1e-8))
    if entry["data"] == "nist_SmLs07.csv":
        # Reading these digits into floats already moves F in its fifth figure.
        assert found.statistic == approx(extra["f_exact_after_float64_parse"], rel=1e-8)
        return
    if entry["statistic"] is not None:
        assert found.statistic == approx(entry["statistic"], rel=1e-8, abs=0)
    if entry["p_value"]:
        assert found.p_value == approx(entry["p_value"], rel=1e-8, abs=0)
    derived = {
        "log10_p": found.log10_p,
        "critical_05": found.critical_value,
        found.effect.name if found.effect else "": found.effect and found.effect.value,
        **(dict(found.anova) if found.anova else {}),
    }
    if entry["test"] == "pearson":
        # R's interval assumes normal data. Ours is the same, or wider where the spread varies.
        assert extra["ci_low"] - 0.03 < found.effect.low <= extra["ci_low"] + 1e-9
        assert extra["ci_high"] + 0.03 > found.effect.high >= extra["ci_high"] - 1e-9
    for key in derived.keys() & extra.keys():
        assert derived[key] == approx(extra[key], rel=1e-8), key


@cache
def regression(data, target, terms, categorical, logistic):
    frame = table(public_file(data))[[*terms, target]]
    features = {name: "categorical" if name in categorical else "numeric" for name in terms}
    target = {"name": target, "type": "binary" if logistic else "numeric"}
    if data == "german_credit.csv":
        target["positive"] = 2
    tests = ["association", {"regression": {"missing": "drop"}}]
    return analyze(frame, target, features=features, tests=tests)


@pytest.mark.parametrize("entry", [e for e in PUBLIC if e["test"] == "regression"], ids=label)
def test_regression_agrees_with_the_public_reference(entry):
    extra, name = entry["extra"], entry["feature"]
    logistic = extra["model"] == "logistic"
    terms, categorical = tuple(extra["terms"]), tuple(extra["categorical"])
    results = regression(entry["data"], entry["target"], terms, categorical, logistic)
    found = evidence(results, name, "regression")
    assert found.n == extra["n"]
    if extra["cov_type"] == "HC3":
        assert found.robust_p == approx(entry["p_value"], rel=1e-8, abs=0)
        return
    assert found.df == entry["df"]
    assert found.statistic == approx(entry["statistic"], rel=1e-8)
    assert found.p_value == approx(entry["p_value"], rel=1e-8, abs=0)
    if "coef" in extra:
        term = next(term for term in results.regression.terms if term.feature == name)
        assert term.coefficient == approx(extra["coef"], rel=1e-7)
        # R's glm takes its standard errors from the step before the last.
        assert term.standard_error == approx(extra["se"], rel=1e-5 if logistic else 1e-8)
    if "vif" in extra:
        assert found.vif == approx(extra["vif"], rel=1e-8)
