"""Each tool's selection at a 5% false discovery rate, as a set of column names."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import selectreport
from benchmarks.simulated import Table


def ours(table: Table) -> set[str]:
    """The default tests that only inform are left out; they change no decision."""
    spec = table.spec | {"tests": ["variance", "association"]}
    return set(selectreport.analyze(spec, table.frame, jobs=1).selected)


def _split(table: Table) -> tuple[pd.DataFrame, pd.Series, bool]:
    features = table.frame.drop(columns=["y", *table.spec["dataset"]])
    return features, table.frame["y"], table.spec["target"]["type"] != "numeric"


def _as_numbers(features: pd.DataFrame) -> pd.DataFrame:
    """Dummies and medians. A feature counts as selected if any of its dummies is."""
    numbers = pd.get_dummies(features, prefix_sep="=").astype(float)
    return numbers.fillna(numbers.median()).loc[:, numbers.nunique() > 1]


def select_fdr(table: Table) -> set[str]:
    from sklearn.feature_selection import SelectFdr, f_classif, f_regression

    features, y, classes = _split(table)
    selector = SelectFdr(f_classif if classes else f_regression).fit(_as_numbers(features), y)
    return {name.partition("=")[0] for name in selector.get_feature_names_out()}


def tsfresh(table: Table, **options: object) -> set[str]:
    from tsfresh.feature_selection.relevance import calculate_relevance_table

    features, y, classes = _split(table)
    task = "classification" if classes else "regression"
    found = calculate_relevance_table(_as_numbers(features), y, task, n_jobs=0, **options)
    return {name.partition("=")[0] for name in found.feature[found.relevant]}


def textbook_test(x: pd.Series, y: pd.Series, classes: bool) -> float:
    """Chi-square, ANOVA or Pearson, on the rows where the feature has a value."""
    x, y = x[x.notna()], y[x.notna()]
    levels = not pd.api.types.is_numeric_dtype(x) or x.nunique() <= 2
    if x.nunique() < 2 or y.nunique() < 2:
        return 1.0
    if levels and classes:
        return stats.chi2_contingency(pd.crosstab(x, y)).pvalue
    if levels or classes:
        groups = y.groupby(x) if levels else x.groupby(y)
        return stats.f_oneway(*(values for _, values in groups)).pvalue
    return stats.pearsonr(x, y).pvalue


def textbook(table: Table) -> set[str]:
    features, y, classes = _split(table)
    p_values = np.nan_to_num([textbook_test(x, y, classes) for _, x in features.items()], nan=1)
    return set(features.columns[stats.false_discovery_control(p_values) <= 0.05])


PEERS: dict[str, Callable[[Table], set[str]]] = {
    "SelectFdr": select_fdr,
    "textbook + BH": textbook,
    "tsfresh": tsfresh,
    "tsfresh KS + BH": partial(
        tsfresh, test_for_binary_target_real_feature="smir", hypotheses_independent=True
    ),
}
