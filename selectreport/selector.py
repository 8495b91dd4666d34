"""The same selection as a scikit-learn transformer."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from selectreport.api import analyze
from selectreport.errors import DataError
from selectreport.results.questions import open_questions
from selectreport.spec import Spec, load_spec


class Selector(SelectorMixin, BaseEstimator):
    """Keeps the features that a selectreport spec keeps, judged on the rows given to `fit`.

    Parameters
    ----------
    spec : path, dict or Spec, default=None
        Types, tests and the decision rule. `X` and `y` take the place of its data and its target
        column, and `dataset.where` is not applied. An array's columns are named x0, x1 and so on.
    n_jobs : int, default=None
        Threads for the per-feature tests; by default, one for each core.

    Attributes
    ----------
    results_ : Results
        The evidence and the decisions. `results_.write()` writes their reports.
    """

    def __init__(
        self,
        spec: str | os.PathLike[str] | Mapping[Any, Any] | Spec | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.spec = spec
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> "Selector":
        if y is None:
            raise DataError("Selector requires y to be passed, but the target y is None.")
        is_table = hasattr(X, "columns")
        if not is_table:
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=2)
        validate_data(self, X, skip_check_array=True)
        names = [str(name) for name in getattr(self, "feature_names_in_", ())]
        names = names or [f"x{index}" for index in range(self.n_features_in_)]
        spec = self._resolved(getattr(y, "name", None), names)
        y = y.array if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
        frame = frame.set_axis(names, axis="columns").assign(**{spec["target"]["name"]: y})
        jobs = None if self.n_jobs == -1 else self.n_jobs
        self.results_ = analyze(spec, frame, jobs=jobs)
        for question in open_questions(self.results_):
            answers = " ".join(f"{when}: `{line}`." for when, line in question.answers)
            warnings.warn(
                f"{question.title} in {question.subject}. {question.text} {answers}", stacklevel=2
            )
        if not self.results_.selected:
            warnings.warn("No feature is kept. `results_` says why.", stacklevel=2)
        # The reader trims the spaces around a name.
        selected = set(self.results_.selected)
        self.support_ = np.array([name in selected or name.strip() in selected for name in names])
        return self

    def _resolved(self, label: Any, names: list[str]) -> dict[str, Any]:
        """The spec's settings, for rows that the caller has already chosen."""
        name = label if isinstance(label, str) and label else "y"
        while name in names:
            name += "_"
        source = {} if self.spec is None else self.spec
        if isinstance(source, Mapping) and "extends" not in source:
            target = source.get("target", name)
            target = {"name": name, **target} if isinstance(target, Mapping) else target
            source = {**source, "target": target}
        values = load_spec(source).spec.model_dump(exclude_none=True)
        if values["target"]["name"] in names:
            raise DataError(
                f"X has a column {values['target']['name']!r}, which is the spec's target. Drop it "
                "from X."
            )
        for key in ("path", "url", "query", "where", "sheet"):
            values["dataset"].pop(key, None)
        return values

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Any:
        """The kept columns, unchanged. A DataFrame stays a DataFrame."""
        if not hasattr(X, "columns"):
            return super().transform(X)
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        kept = np.flatnonzero(self.support_).tolist()
        return (
            X.iloc[:, kept]
            if hasattr(X, "iloc")
            else X.select(self.feature_names_in_[kept].tolist())
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
