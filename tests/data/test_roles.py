"""The target, `where`, `group`, `time`, and which columns are candidates."""

import pytest

from selectreport import DataError, SelectReportError, SpecError
from selectreport.data import load_inputs
from tests.data.reading import contents, load, plain, saved


def target_of(values, **target):
    return load({"x": range(len(values)), "y": values}, {"name": "y", **target}).target


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        ([1, 1, 1, 0], "1"),
        ([True, True, False], "true"),
        (["Yes", "Yes", "No"], "Yes"),
        (["bad", "good", "good"], "bad"),
        (["bad", "bad", "good"], "good"),
    ],
)
def test_the_default_positive_class(values, positive):
    target = target_of(values)
    assert target.levels[target.positive] == positive


def test_a_declared_positive_class():
    target = target_of(["no", "no", "yes"], positive="No")
    assert target.levels[target.positive] == "no"
    with pytest.raises(SpecError, match=r"no class 'maybe'. Its classes are 'no' and 'yes'"):
        target_of(["no", "yes"], positive="maybe")


@pytest.mark.parametrize(
    ("values", "declared", "kind"),
    [
        ([3, 4, 5], "infer", "categorical"),
        (list(range(10)), "infer", "categorical"),
        (list(range(11)), "infer", "numeric"),
        (list(range(30)), "infer", "numeric"),
        ([1.5, 2, 3], "infer", "numeric"),
        ([3, 4, 5], "numeric", "numeric"),
        ([3, 4, 5], "ordinal", "ordinal"),
    ],
)
def test_the_type_of_a_target_of_numbers(values, declared, kind):
    target = target_of(values, type=declared)
    assert (target.type, target.identifier) == (kind, False)


def test_na_can_be_declared_a_class():
    assert plain(target_of(["NA", "EU", "EU"], levels=["EU", "NA"])) == ["NA", "EU", "EU"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["a", "a"], "only one class, 'a'"),
        ([2, 2], "only one value"),
        ([None, "NA"], "has no values"),
        ([f"name {n}" for n in range(30)], "identifier"),
        ([f"class {n % 201}" for n in range(1005)], "201 classes, and the limit is 200"),
        (["2024-01-01", "2024-01-02", "2024-01-03"], "holds dates"),
    ],
)
def test_targets_that_cannot_be_predicted(values, message):
    with pytest.raises(DataError, match=message):
        target_of(values)


TABLE = {
    "split": ["train", "test", "Train", "train", "valid", "train"],
    "year": [2020, 2020, 2021, 2021, 2021, 2020],
    "x": [1, 2, 3, 4, 5, 6],
    "y": [0, 1, 1, 0, 1, 1],
}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"split": "train"}, [1, 3, 4, 6]),
        ({"split": ["train", "valid"], "year": 2021}, [3, 4, 5]),
        ({"year": "2020.0"}, [1, 2, 6]),
    ],
)
def test_where(where, kept):
    dataset = load(TABLE, where=where)
    assert plain(dataset.column("x")) == kept
    assert (dataset.summary().rows, dataset.summary().rows_filtered) == (6, 6 - len(kept))


def test_where_that_keeps_nothing():
    with pytest.raises(SpecError, match=r"No row has 'trian' in 'split'. Did you mean"):
        load(TABLE, where={"split": "trian"})
    with pytest.raises(SpecError, match="No row meets all"):
        load(TABLE, where={"split": "test", "year": 2021})


def test_group_and_time_are_not_candidates():
    dataset = load({**TABLE, "split": ["b", "a", "B", "b", None, None]}, group="split", time="year")
    assert list(dataset.features) == ["x"]
    assert dataset.group.tolist() == [2, 1, 0, 2, 3, 4]
    assert (dataset.time.tolist(), dataset.time_is_date) == (TABLE["year"], False)


def test_time_needs_a_value_in_every_row():
    with pytest.raises(DataError, match="no value in 1 row, first in row 2"):
        load({"t": [1, None, 3], "x": [1, 2, 3], "y": [0, 1, 0]}, time="t")


def test_an_exact_name_wins_over_a_pattern_and_a_longer_pattern_over_a_shorter():
    table = {name: [1, 2, 3] for name in ("b_1", "b_2", "b_old_3", "other")} | {"y": [0, 1, 0]}
    features = {"b_*": "numeric", "b_old_*": "ignore", "b_2": "categorical"}
    dataset = load(table, features=features)
    assert {name: f.type for name, f in dataset.features.items()} == {
        "b_1": "numeric",
        "b_2": "categorical",
    }
    assert [skipped.name for skipped in dataset.summary().not_considered] == ["b_old_3", "other"]
    spec = {"target": "y", "features": features, "other_features": "infer"}
    assert list(load_inputs(spec, table)[1].features) == ["b_1", "b_2", "other"]


def test_names_match_in_another_case_and_say_so():
    dataset = load(TABLE, target="Y", features=[" X "])
    assert list(contents(dataset)) == ["x", "y"]
    assert "The spec's 'Y' is the column 'y'." in dataset.notes


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (["y"], "is the target"),
        (["z_*"], "No column matches"),
        (["x", "X"], "are the same column"),
        ({"*": "ignore"}, "is left to test"),
    ],
)
def test_features_that_cannot_be_used(features, message):
    with pytest.raises(SelectReportError, match=message):
        load(TABLE, features=features)


def test_awkward_names_stay_as_written(tmp_path):
    names = ["index", "const", "my col", "âge", "年龄", "x<y>", "{{7*7}}", "=1+1", "a.b"]
    rows = [[*names, "y"], *([str(n)] * len(names) + [str(n % 2)] for n in range(3))]
    dataset = load(saved(tmp_path, "\n".join(map(",".join, rows))), features=names)
    assert [dataset.column(name).name for name in dataset.features] == names
