"""The scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import selectreport
from selectreport import DataError, Selector
from tests.running import EXAMPLES, SPECS


@pytest.fixture(scope="module")
def titanic():
    frame = pd.read_csv(EXAMPLES / "titanic.csv")
    return frame.drop(columns="Survived"), frame["Survived"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_scikit_learn_s_checks():
    outcomes = check_estimator(Selector(), on_fail=None, on_skip=None)
    assert {o["check_name"]: o["exception"] for o in outcomes if o["status"] == "failed"} == {}


def test_it_selects_what_the_report_does(titanic):
    selector = Selector(SPECS / "titanic.yaml").fit(*titanic)
    expected = selectreport.analyze(SPECS / "titanic.yaml").selected
    assert selector.results_.selected == expected
    kept = [name for name in titanic[0] if name in expected]
    assert selector.get_feature_names_out().tolist() == kept
    pd.testing.assert_frame_equal(selector.transform(titanic[0]), titanic[0][kept])


def test_frames_keep_their_types_whatever_their_index(titanic):
    x, y = titanic
    x = x.astype({"Sex": "category"}).sample(frac=1, random_state=0)
    out = Selector().set_output(transform="pandas").fit_transform(x, y[x.index].to_numpy())
    assert out["Sex"].dtype == "category" and out.index.equals(x.index)
    polars = Selector().fit(pl.from_pandas(x), pl.Series(y[x.index]))
    assert polars.transform(pl.from_pandas(x)).columns == list(out.columns)


def test_arrays_may_hold_text_and_gaps(titanic):
    x, y = titanic
    selector = Selector().fit(x[["Sex", "PassengerId", "Age"]].to_numpy(), y)
    assert selector.get_support().tolist()[:2] == [True, False]
    assert selector.get_feature_names_out()[0] == "x0"


def test_it_clones_and_pickles(titanic):
    selector = clone(Selector({"decision": {"top_k": 2}})).fit(*titanic)
    copy = pickle.loads(pickle.dumps(selector))
    assert copy.results_ == selector.results_ and copy.get_support().sum() == 2


def test_it_selects_inside_each_training_fold():
    x, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(Selector(), LogisticRegression(max_iter=500))
    folds = cross_validate(pipeline, x, y, cv=3, return_estimator=True)["estimator"]
    assert [fold[0].results_.data.rows for fold in folds] == [100] * 3
    assert not any("leakage" in f.flags for f in folds[0][0].results_.features)


def test_it_works_in_a_grid_search(titanic):
    x, y = titanic
    x = x[["Sex", "Pclass", "Age", "PassengerId"]].astype({"Sex": "category"})
    pipeline = make_pipeline(Selector(), HistGradientBoostingClassifier(max_iter=10))
    specs = [{"decision": {"top_k": k}} for k in (1, 2)]
    search = GridSearchCV(pipeline, {"selector__spec": specs}, cv=2, error_score="raise")
    assert search.fit(x, y).best_score_ > 0.75


@pytest.mark.filterwarnings("ignore:Possible leakage")
def test_a_feature_may_be_named_y_but_not_as_the_spec_s_target():
    x = pd.DataFrame({"y": np.arange(40) % 4})
    assert Selector().fit(x, np.arange(40) % 4 > 1).get_support().tolist() == [True]
    with pytest.raises(DataError, match="Drop it from X"):
        Selector({"target": "y"}).fit(x, np.arange(40) % 2)


def test_it_warns_of_a_leak():
    y = np.arange(60) % 2
    with pytest.warns(UserWarning, match="leakage in x0"):
        Selector().fit((y + np.linspace(0, 0.5, 60))[:, None], y)


def test_a_reordered_target_is_refused():
    X = pd.DataFrame({"x": np.arange(40) ** 2 % 17})
    y = (X["x"] + np.arange(40) % 9 > 12).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="same index in different orders"):
        Selector().fit(X, y)
    assert Selector().fit(X, y.loc[X.index]).get_support().all()
