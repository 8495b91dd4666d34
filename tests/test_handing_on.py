"""What the next step gets: the selector's attributes, signed reports and typed columns."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import selectreport
from selectreport import DataError, Selector, SpecError

QUICK = {"tests": ["association"]}


@pytest.fixture(scope="module")
def table():
    noise, weak, strong, error = np.random.default_rng(0).normal(size=(4, 300))
    return pd.DataFrame({"noise": noise, "weak": weak, "strong": strong}), weak + 2 * strong + error


def test_attributes_follow_the_columns(table):
    x, y = table
    selector = Selector({"tests": ["pearson"]}, top_k=1, n_jobs=-2).fit(x, y)
    assert selector.get_support().tolist() == [False, False, True]
    assert selector.ranking_.tolist() == [3, 2, 1]
    expected = [stats.pearsonr(x[name], y) for name in x]
    assert selector.pvalues_ == pytest.approx([e.pvalue for e in expected], rel=1e-6, abs=0)
    assert selector.scores_[1:] == pytest.approx([e.statistic for e in expected[1:]], abs=0.01)


def test_an_ignored_column_has_no_score_and_ranks_last(table):
    selector = Selector({"features": {"strong": "ignore"}}).fit(*table)
    assert np.isnan(selector.scores_[2]) and selector.ranking_.tolist() == [2, 1, 3]


def test_groups_are_the_spec_s_group(table):
    x, y = table
    groups = np.arange(300) // 10
    declared = Selector({"dataset": {"group": "g"}})
    given = Selector().fit(x, y, groups=groups)
    assert given.results_.dependence.groups == 30
    assert given.pvalues_ == pytest.approx(declared.fit(x.assign(g=groups), y).pvalues_[:3])
    with pytest.raises(DataError, match="Use one"):
        declared.fit(x.assign(g=groups), y, groups=groups)


def test_sparse_stays_sparse(table):
    x, y = table[0].clip(lower=0).to_numpy(), table[1]
    out = Selector(QUICK).fit_transform(sparse.csr_array(x), y)
    assert sparse.issparse(out) and np.array_equal(out.toarray(), x[:, 1:])


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_polars_after_a_fit_on_an_array(table):
    selector = Selector(QUICK).fit(table[0].to_numpy(), table[1])
    assert selector.transform(pl.from_pandas(table[0])).columns == ["weak", "strong"]


def test_a_signed_report_needs_only_its_columns_and_is_never_refitted(table, tmp_path):
    x, y = table
    selectreport.build(out=tmp_path, data=x.assign(y=y), target="y", formats="json")
    selector = pickle.loads(pickle.dumps(Selector.from_results(tmp_path / "report.json")))
    kept = x[["strong", "weak"]]
    pd.testing.assert_frame_equal(selector.transform(x[["weak", "strong"]]), kept)
    assert selector.transform(pl.from_pandas(x)).columns == ["strong", "weak"]
    model = clone(make_pipeline(selector, LinearRegression())).fit(x, x["noise"])
    assert model[:-1].get_feature_names_out().tolist() == ["strong", "weak"]
    with pytest.raises(DataError, match="Check weak"):
        selector.transform(x[["strong"]])
    with pytest.raises(DataError, match="by name"):
        selector.transform(x.to_numpy())


def test_typed_output_reads_new_rows_as_the_fit_did():
    rng = np.random.default_rng(0)
    amount, day = rng.uniform(0, 90, 200).round(2), rng.integers(0, 365, 200)
    dates = (pd.Timestamp("1970-01-01") + pd.to_timedelta(day, "D")).strftime("%d/%m/%Y")
    x = pd.DataFrame({"amount": [f"{a:.2f}".replace(".", ",") for a in amount], "day": dates})
    y = amount + day / 4 + rng.normal(0, 20, 200)
    spec = QUICK | {"dataset": {"missing": ["none given"]}}
    selector = Selector(spec, typed=True).fit(x, y)
    assert selector.transform(x).to_numpy() == pytest.approx(np.column_stack([amount, day]))
    # Alone, these could be a thousand and the 2nd of January.
    new = pd.DataFrame({"amount": ["1,250", "none given"], "day": ["01/02/1970", None]})
    expected = [[1.25, 31], [np.nan, np.nan]]
    np.testing.assert_array_equal(selector.transform(new), expected)
    np.testing.assert_array_equal(selector.transform(pl.from_pandas(new)).to_numpy(), expected)
    signed = Selector.from_results(selector.results_, typed=True)
    np.testing.assert_array_equal(signed.transform(new)[["amount", "day"]], expected)
    assert Selector(spec, typed=True).fit_transform(x.to_numpy(), y).dtype == float
    with pytest.raises(DataError, match=r"amount.*lots"):
        selector.transform(new.assign(amount="lots"))


def test_no_spec_is_needed_and_printing_shows_the_decisions(table):
    frame = table[0].assign(y=table[1])
    results = selectreport.analyze(data=frame, target="y")
    assert results == selectreport.analyze({"target": "y"}, frame)
    lines = [line.split()[:2] for line in str(results).splitlines()[2:5]]
    assert lines == [["strong", "keep"], ["weak", "keep"], ["noise", "drop"]]
    with pytest.raises(SpecError, match="column to predict"):
        selectreport.analyze(data=frame)
    with pytest.raises(SpecError, match="its own target"):
        selectreport.analyze({"target": "weak"}, frame, target="y")


def test_typed_output_takes_codes_from_the_pattern_that_the_run_used():
    y = np.arange(200) % 2
    frame = pd.DataFrame(
        {"debt": np.where(np.arange(200) < 20, -9, np.random.default_rng(0).normal(50 + y))}
    )
    spec = {"features": {"d*??": {"missing": [-1]}, "de*": {"missing": [-9]}}}
    typed = Selector(spec, typed=True).fit_transform(frame, y)
    assert typed["debt"].isna().tolist() == (frame["debt"] == -9).tolist()
