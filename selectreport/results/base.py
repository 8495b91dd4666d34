"""The codes and the base of every record."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ColumnType = Literal["numeric", "binary", "categorical", "ordinal", "datetime"]
Decision = Literal["keep", "drop"]
Flag = Literal["leakage", "redundant", "disputed", "useful_jointly", "unstable", "dependent_rows"]
Technique = Literal[
    "variance",
    "association",
    "mutual_information",
    "regression",
    "redundancy",
    "information_value",
    "stability",
    "model_check",
]
PMethod = Literal["large_sample", "exact", "permutation", "approximate"]

REASONS = {
    "significant": "Significant",
    "not_significant": "Not significant",
    "adds_nothing": "Adds nothing to an exact fit",
    "too_weak": "Too weak",
    "ranked_in": "Ranked in",
    "ranked_out": "Ranked out",
    "passed": "Passed every check",
    "exact_fit": "Part of an exact fit",
    "constant": "Constant",
    "all_missing": "No values",
    "low_variance": "Low variance",
    "identifier": "Identifier or free text",
    "duplicate": "Duplicate",
    "target_copy": "Copy of the target",
    "redundant": "Redundant",
    "low_information": "Low information value",
    "unstable": "Unstable",
    "untestable": "Could not be tested",
    "override": "Override",
}
"""Each `reason` code, with its label in reports."""


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )


class Estimate(Record):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float
