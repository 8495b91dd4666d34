"""The same selection as a scikit-learn transformer."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from selectreport.api import Location, analyze, load_results
from selectreport.data.table import distinct_names
from selectreport.data.typed import as_tested
from selectreport.errors import DataError
from selectreport.results import Feature, ResultsFile
from selectreport.results.questions import open_questions
from selectreport.spec import Spec, load_spec
from selectreport.stats.margin import QUANTITIES
from selectreport.wording import series


def _paired(X: Any, values: Any, name: str) -> Any:
    """Rows pair by position, as in scikit-learn, unless the indexes show another order."""
    if not (isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return values
    own, other = X.index, values.index
    if own.equals(other) or len(own) != len(other) or not own.isin(other).all():
        return values
    raise DataError(
        f"X and {name} have the same index in different orders. Pass `{name}.loc[X.index]` to pair "
        f"rows by index, or `{name}.to_numpy()` to pair them by position."
    )


def _unused(name: str, names: list[str]) -> str:
    while name in names:
        name += "_"
    return name


def _as_pandas(X: Any) -> pd.DataFrame:
    if issparse(X):
        return pd.DataFrame(X.toarray())
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


class Selector(SelectorMixin, BaseEstimator):
    """Keeps the features that a selectreport spec keeps, judged on the rows given to `fit`.

    Parameters
    ----------
    spec : path, dict or Spec, default=None
        Types, tests and the decision rule. `X` and `y` take the place of its data and its target
        column, and `dataset.where` is not applied. An array's columns are named x0, x1 and so on.
    top_k : int, default=None
        Takes the place of the spec's `decision.top_k`.
    typed : bool, default=False
        Whether `transform` gives numbers for the columns that were tested as numbers or dates.
    n_jobs : int, default=None
        Threads for the per-feature tests. The default and -1 use every core, and -2 all but one.

    Attributes
    ----------
    results_ : Results
        The evidence and the decisions. `results_.write()` writes their reports.
    scores_, pvalues_ : ndarray
        Each column's strength and its p-value before the correction; NaN where it has none.
    ranking_ : ndarray
        Each column's place from 1: the kept columns first, and in the shortlist's order if it ran.
    """

    def __init__(
        self,
        spec: str | os.PathLike[str] | Mapping[Any, Any] | Spec | None = None,
        *,
        top_k: int | None = None,
        typed: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.spec = spec
        self.top_k = top_k
        self.typed = typed
        self.n_jobs = n_jobs

    @staticmethod
    def from_results(results: ResultsFile | Location, *, typed: bool = False) -> Selector:
        """A fitted transformer that keeps what a report kept, and takes its columns by name."""
        found = results if isinstance(results, ResultsFile) else load_results(results)
        return SignedSelector(found, typed=typed)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Selector:
        """`groups` and `sample_weight` do what `dataset.group` and `dataset.weight` do.

        A structured `y` of an event and a time, as in scikit-survival, is a survival target.
        """
        if y is None:
            raise DataError("Selector requires y to be passed, but the target y is None.")
        is_table = hasattr(X, "columns")
        if not is_table:
            X = check_array(X, "csc", dtype=None, ensure_all_finite=False, ensure_min_samples=2)
        validate_data(self, X, skip_check_array=True)
        names = [str(name) for name in getattr(self, "feature_names_in_", ())]
        names = names or [f"x{index}" for index in range(self.n_features_in_)]
        label, implied, added = getattr(y, "name", None), {}, {}
        if fields := getattr(getattr(y, "dtype", None), "names", None):
            if len(fields) != 2 or y.dtype[0].kind != "b":
                raise DataError(
                    "A structured y needs two fields: the event as a boolean, then the time."
                )
            label, implied = fields[0], {"type": "survival", "duration": _unused(fields[1], names)}
            y, added = y[fields[0]], {implied["duration"]: y[fields[1]]}
        spec = self._resolved(label, names, implied)
        y, groups = _paired(X, y, "y"), _paired(X, groups, "groups")
        sample_weight = _paired(X, sample_weight, "sample_weight")
        y = y.array if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        check_consistent_length(X, y, groups, sample_weight)
        frame = _as_pandas(X).set_axis(names, axis="columns")
        frame = frame.assign(**{spec["target"]["name"]: y}, **added)
        for key, argument, given in (
            ("group", "groups", groups),
            ("weight", "sample_weight", sample_weight),
        ):
            if given is None:
                continue
            if declared := spec["dataset"].get(key):
                raise DataError(
                    f"The spec's {key} is {declared!r}, and `{argument}` is given too. Use one."
                )
            spec["dataset"][key] = _unused(argument, list(frame))
            frame = frame.assign(**{spec["dataset"][key]: column_or_1d(given)})
        jobs = effective_n_jobs(self.n_jobs) if (self.n_jobs or 0) < 0 else self.n_jobs
        self._adopt(analyze(spec, frame, jobs=jobs), names)
        for question in open_questions(self.results_):
            answers = " ".join(f"{when}: `{line}`." for when, line in question.answers)
            warnings.warn(
                f"{question.title} in {question.subject}. {question.text} {answers}", stacklevel=2
            )
        if not self.results_.selected:
            warnings.warn("No feature is kept. `results_` says why.", stacklevel=2)
        return self

    def _adopt(self, results: ResultsFile, names: list[str]) -> None:
        """Sets the fitted attributes, for columns with these names."""
        by_name = {feature.name: feature for feature in results.features}
        # The reader trims the spaces around a name.
        found = [by_name.get(name) or by_name.get(name.strip()) for name in names]
        order = results.shortlist.order if results.shortlist else []
        places = {name: place for place, name in enumerate(order)}

        def merit(index: int) -> tuple[float, ...]:
            if not (f := found[index]):
                return (np.inf,)
            return f.decision != "keep", places.get(f.name, np.inf), f.rank

        self.results_ = results
        self._kept: list[Feature] = [f for f in found if f and f.decision == "keep"]
        self.support_ = np.array([bool(f and f.decision == "keep") for f in found])
        self.scores_ = np.array([f and f.strength for f in found], float)
        self.pvalues_ = np.array([f and f.p_value for f in found], float)
        self.ranking_ = np.argsort(sorted(range(len(names)), key=merit)) + 1

    def _resolved(self, label: Any, names: list[str], implied: dict[str, str]) -> dict[str, Any]:
        """The spec's settings, for rows that the caller has already chosen."""
        name = _unused(label if isinstance(label, str) and label else "y", names)
        source = {} if self.spec is None else self.spec
        if isinstance(source, Mapping) and "extends" not in source:
            target = source.get("target", name)
            target = {"name": name, **target} if isinstance(target, Mapping) else {"name": target}
            target |= implied
            source = {**source, "target": target}
        values = load_spec(source).spec.model_dump(exclude_none=True)
        if implied and values["target"]["type"] != "survival":
            raise DataError("A structured y needs a spec whose target has `type: survival`.")
        values["target"] |= implied
        if values["target"]["name"] in names:
            raise DataError(
                f"X has a column {values['target']['name']!r}, which is the spec's target. Drop it "
                "from X."
            )
        for key in ("path", "url", "query", "where", "sheet", "names"):
            values["dataset"].pop(key, None)
        if self.top_k is not None:
            values["decision"]["top_k"] = self.top_k
        return values

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Any:
        """The kept columns, unchanged unless `typed`. A DataFrame stays a DataFrame."""
        if not hasattr(X, "columns"):
            return self._typed(super().transform(X))
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        return self._take(X, np.flatnonzero(self.support_).tolist())

    def _take(self, X: Any, places: list[int]) -> Any:
        if hasattr(X, "iloc"):
            return self._typed(X.iloc[:, places])
        names = getattr(X, "column_names", X.columns)
        return self._typed(X.select([names[place] for place in places]))

    def _typed(self, kept: Any) -> Any:
        places = [place for place, feature in enumerate(self._kept) if feature.type in QUANTITIES]
        if not (self.typed and places) or issparse(kept):
            return kept
        frame = _as_pandas(kept).copy()
        for place in places:
            frame.isetitem(place, as_tested(self.results_, self._kept[place], frame.iloc[:, place]))
        if hasattr(kept, "iloc"):
            return frame
        if hasattr(kept, "with_columns"):
            numbers = type(kept)({name: frame[name].to_numpy() for name in frame.columns[places]})
            return kept.with_columns(numbers)
        return frame.infer_objects().to_numpy() if isinstance(kept, np.ndarray) else frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64"] + ["float32"] * (not self.typed)
        return tags


class SignedSelector(Selector):
    """The decisions of one report. Neither `fit` nor `clone` can change them."""

    def __init__(self, results: ResultsFile, *, typed: bool = False) -> None:
        self.results = results
        self.typed = typed
        names = [feature.name for feature in results.features]
        self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
        self._adopt(results, names)

    def fit(
        self, X: Any = None, y: Any = None, groups: Any = None, sample_weight: Any = None
    ) -> Selector:
        return self

    def set_params(self, **params: Any) -> Selector:
        super().set_params(**params)
        SignedSelector.__init__(self, self.results, typed=self.typed)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns in the report's order, wherever they are in `X`."""
        if not hasattr(X, "columns"):
            raise DataError("A selector from results takes columns by name. Give it a DataFrame.")
        names = distinct_names(
            [str(name).strip() for name in getattr(X, "column_names", X.columns)]
        )
        kept = [feature.name for feature in self._kept]
        if faulty := [name for name in kept if name not in names]:
            raise DataError(
                f"X needs each column that the report keeps, once. Check {series(faulty)}."
            )
        return self._take(X, [names.index(name) for name in kept])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.feature_names_in_[self.support_]
