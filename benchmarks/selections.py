"""Judges each selection by the model that it gives: python -m benchmarks.selections

Every tool selects on the training rows. The same LightGBM model is then fitted on its features,
and scored on rows that neither saw.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from boruta import BorutaPy
from mrmr import mrmr_classif, mrmr_regression
from sklearn import feature_selection, linear_model, metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import selectreport
from benchmarks.model_tables import SHUFFLED, TABLES

TEN = 10
Tool = Callable[[pd.DataFrame, pd.Series, str], list[str]]


def _model(kind: str, **settings: object) -> lightgbm.LGBMModel:
    model = lightgbm.LGBMRegressor if kind == "numeric" else lightgbm.LGBMClassifier
    return model(n_jobs=1, verbose=-1, random_state=0, importance_type="gain", **settings)


def _codes(x: pd.DataFrame) -> pd.DataFrame:
    coded = x.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return coded.fillna(coded.median()).astype(float)


def _dummies(x: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Standardised columns, and the feature that each comes from."""
    numbers = pd.get_dummies(x, prefix_sep="=").astype(float)
    return scale(numbers.fillna(numbers.median())), [name.split("=")[0] for name in numbers]


def _best(owners: list[str], scores: np.ndarray) -> pd.Series:
    return pd.Series(np.nan_to_num(scores)).groupby(owners).max().sort_values(ascending=False)


def ours(x: pd.DataFrame, y: pd.Series, kind: str, tests: list[str], **rule: int) -> list[str]:
    spec = {"target": {"name": "y", "type": kind}, "tests": tests, "decision": {"by": tests} | rule}
    return selectreport.analyze(spec, x.assign(y=y), jobs=1).selected


def boruta(x: pd.DataFrame, y: pd.Series, kind: str, boosted: bool = False) -> list[str]:
    """With the random forest that its authors use, or with LightGBM."""
    forest = RandomForestRegressor if kind == "numeric" else RandomForestClassifier
    model = _model(kind, max_depth=5) if boosted else forest(max_depth=5, max_features="sqrt")
    search = BorutaPy(model, n_estimators=50, max_iter=50, random_state=0)
    return list(x.columns[search.fit(_codes(x).to_numpy(), y.to_numpy()).support_])


def mrmr(x: pd.DataFrame, y: pd.Series, kind: str) -> list[str]:
    select = mrmr_regression if kind == "numeric" else mrmr_classif
    return select(_codes(x), y, TEN, n_jobs=1, show_progress=False)


def lasso(x: pd.DataFrame, y: pd.Series, kind: str, most: int | None = None) -> list[str]:
    """Least squares on the target or its class indicators, with a cross-validated penalty."""
    numbers, owners = _dummies(x)
    if kind == "categorical":
        model = linear_model.MultiTaskLassoCV(cv=3, alphas=20).fit(numbers, pd.get_dummies(y) * 1.0)
    else:
        model = linear_model.LassoCV(cv=3, alphas=20).fit(numbers, y)
    sizes = _best(owners, np.abs(np.atleast_2d(model.coef_)).max(axis=0))
    return list(sizes[sizes > 0].index[:most])


def k_best(x: pd.DataFrame, y: pd.Series, kind: str) -> list[str]:
    numbers, owners = _dummies(x)
    test = feature_selection.f_regression if kind == "numeric" else feature_selection.f_classif
    scores = feature_selection.SelectKBest(test, k="all").fit(numbers, y).scores_
    return list(_best(owners, scores).index[:TEN])


def elimination(x: pd.DataFrame, y: pd.Series, kind: str) -> list[str]:
    names = x.columns
    while len(names) > TEN:
        gain = _model(kind).fit(x[names], y).feature_importances_
        names = names[np.argsort(-gain)[: max(TEN, len(names) * 3 // 4)]]
    return list(names)


TOOLS: dict[str, Tool] = {
    "All features": lambda x, y, kind: list(x),
    "Boruta, forest": boruta,
    "Boruta, LightGBM": partial(boruta, boosted=True),
    "Lasso": lasso,
    "Our default list": partial(ours, tests=["association"]),
    "Our shortlist": partial(ours, tests=["association", "shortlist"]),
    "Our best ten": partial(ours, tests=["association", "shortlist"], top_k=TEN),
    "LightGBM elimination, ten": elimination,
    "mRMR, ten": mrmr,
    "Lasso, ten": partial(lasso, most=TEN),
    "SelectKBest, ten": k_best,
}


def score(x: pd.DataFrame, y: pd.Series, kind: str, train: np.ndarray, held: np.ndarray) -> float:
    """AUC for two classes, accuracy for more, and R² for numbers."""
    model = _model(kind, num_leaves=15).fit(x.iloc[train], y.iloc[train])
    if kind == "binary":
        return metrics.roc_auc_score(y.iloc[held], model.predict_proba(x.iloc[held])[:, 1])
    return model.score(x.iloc[held], y.iloc[held])


def measure(table: str, tools: list[str], splits: int) -> list[dict[str, object]]:
    read, kind = TABLES[table]
    x = read()
    y = x.pop("y")
    y = y if kind == "numeric" else y.astype("category").cat.codes
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    rows = []
    for train, held in list(KFold(3, shuffle=True, random_state=0).split(x))[:splits]:
        part = x.iloc[train].reset_index(drop=True), y.iloc[train].reset_index(drop=True)
        for tool in tools:
            start = time.process_time()
            kept = TOOLS[tool](*part, kind)
            row = {"table": table, "tool": tool, "seconds": time.process_time() - start}
            row |= {"features": len(kept), "noise": sum(n.startswith(SHUFFLED) for n in kept)}
            rows.append(row | {"score": score(x[sorted(kept)], y, kind, train, held)})
    return rows


def summary(found: pd.DataFrame) -> str:
    cells = found.groupby(["tool", "table"], sort=False).mean()
    texts = cells.apply(lambda row: f"{row.score:.3f}, {row.features:.0f}", axis=1)
    means = cells.groupby("tool", sort=False).mean()[["score", "features", "noise", "seconds"]]
    return f"{texts.unstack(sort=False).to_string()}\n\n{means.round(4).to_string()}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--tools", nargs="+", default=list(TOOLS), choices=TOOLS)
    parser.add_argument("--splits", type=int, default=3, choices=[1, 2, 3])
    parser.add_argument("--csv", help="also write each measurement to this file")
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        found = pd.DataFrame(r for t in asked.tables for r in measure(t, asked.tools, asked.splits))
    if asked.csv:
        found.to_csv(asked.csv, index=False)
    print(summary(found))
