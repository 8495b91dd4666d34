"""What a spec may say."""

import datetime as dt
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from selectreport.methods.registry import MAIN_TESTS
from selectreport.results import Decision, Flag, Technique

Format = Literal["html", "pdf", "json", "md", "csv"]
Correction = Literal["bh", "by", "holm", "bonferroni", "none"]
Decider = Literal[
    "association",
    "regression",
    "redundancy",
    "mutual_information",
    "information_value",
    "stability",
]
FeatureType = Literal["numeric", "binary", "categorical", "ordinal", "datetime", "infer", "ignore"]
Share = Annotated[float, Field(ge=0, le=1)]


def shorthand(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )


class DatasetSpec(Section):
    path: str | None = None
    url: str | None = None
    query: str | None = None
    where: dict[str, str | list[str]] = {}
    missing: list[str] = []
    group: str | None = None
    time: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    date_format: str | None = None


class TargetSpec(Section):
    name: str
    type: Literal["numeric", "binary", "categorical", "ordinal", "infer"] = "infer"
    positive: str | None = None
    levels: list[str] | None = None


class FeatureSpec(Section):
    type: FeatureType = "infer"
    levels: list[str] | None = None
    test: str | None = None
    description: str | None = None
    decision: Decision | None = None
    reason: str | None = None


class NoOptions(Section):
    pass


class VarianceOptions(Section):
    threshold: float | None = Field(None, ge=0)
    """Drop a numeric or binary feature whose sample variance is at most this."""
    max_share: Share | None = None
    """Drop a feature whose most common value holds more than this share of its values."""


class ChiSquareOptions(Section):
    yates: bool = False
    """Apply Yates' continuity correction to 2 × 2 tables."""


class InformationOptions(Section):
    method: Literal["binned", "knn"] = "binned"
    """Count the table of bins, or use scikit-learn's nearest-neighbour estimate."""
    neighbors: int = Field(3, ge=1, le=100)
    """Neighbours for `knn`."""


class RegressionOptions(Section):
    missing: Literal["fill", "drop"] = "fill"
    """`fill` keeps every row, with a term for each feature's gaps; `drop` uses complete rows."""
    max_rows: int | None = Field(None, ge=10)
    """Fit on a seeded sample of this size. Default: every row if it decides, else 20,000."""


class RedundancyOptions(Section):
    threshold: Share = 0.95
    """The similarity from which two features are near-duplicates."""


class ProbeOptions(Section):
    count: int = Field(5, ge=0, le=1000)
    """How many random columns to test."""


class InformationValueOptions(Section):
    threshold: float = Field(0.02, ge=0)
    """The information value from which a feature passes."""


class StabilityOptions(Section):
    threshold: Share = 0.6
    """The share of half-samples in which a feature must be selected."""


class Tests(Section):
    """The options of each listed test; None where a test is not listed."""

    variance: VarianceOptions | None = None
    association: NoOptions | None = None
    mutual_information: InformationOptions | None = None
    regression: RegressionOptions | None = None
    redundancy: RedundancyOptions | None = None
    probes: ProbeOptions | None = None
    information_value: InformationValueOptions | None = None
    stability: StabilityOptions | None = None
    model_check: NoOptions | None = None
    chi_square: ChiSquareOptions | None = None
    fisher_exact: NoOptions | None = None
    trend: NoOptions | None = None
    t_test: NoOptions | None = None
    welch_t: NoOptions | None = None
    anova: NoOptions | None = None
    welch_anova: NoOptions | None = None
    mann_whitney: NoOptions | None = None
    kruskal: NoOptions | None = None
    pearson: NoOptions | None = None
    spearman: NoOptions | None = None
    kendall: NoOptions | None = None
    shape: NoOptions | None = None
    missingness: NoOptions | None = None

    @cached_property
    def listed(self) -> tuple[str, ...]:
        return tuple(name for name, options in self if isinstance(options, Section))

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The main tests listed in place of `association`."""
        return tuple(name for name in self.listed if name in MAIN_TESTS)

    @property
    def associates(self) -> bool:
        """Whether any test of association is listed."""
        return bool(self.association or self.named or self.shape or self.missingness)


def _test_list(entries: Any) -> Any:
    if not isinstance(entries, list):
        return entries
    merged: dict[str, Any] = {}
    for entry in entries:
        merged |= {entry: {}} if isinstance(entry, str) else entry
    return merged


DEFAULT_TESTS = [
    "variance",
    "association",
    "mutual_information",
    "regression",
    "redundancy",
    "probes",
]


class DecisionSpec(Section):
    alpha: float = Field(0.05, gt=0, lt=1)
    correction: Correction = "bh"
    by: list[Decider] | None = None
    min_strength: Share | None = None
    top_k: int | None = Field(None, ge=1)
    rank_by: Literal["strength", "p_value", "statistic", "mutual_information"] = "strength"
    fail_on: list[Flag] = ["leakage", "disputed", "dependent_rows"]


class ReportSpec(Section):
    formats: list[Format] = ["html", "pdf", "json"]
    author: str | None = None
    purpose: str | None = None
    date: dt.date | None = None
    details: Annotated[int, Field(ge=0)] | Literal["all"] = 40
    paper: Literal["A4", "Letter"] = "A4"
    templates: str | None = None


class Spec(Section):
    title: str | None = None
    dataset: Annotated[DatasetSpec, shorthand("path")] = DatasetSpec()
    target: Annotated[TargetSpec, shorthand("name")]
    features: dict[str, Annotated[FeatureSpec, shorthand("type")]] | None = None
    other_features: Literal["ignore", "infer"] | None = None
    tests: Annotated[Tests, BeforeValidator(_test_list)] = Tests(**_test_list(DEFAULT_TESTS))
    decision: DecisionSpec = DecisionSpec()
    report: ReportSpec = ReportSpec()
    seed: int = Field(0, ge=0)

    @cached_property
    def techniques(self) -> list[Technique]:
        """The techniques that run, in the report's order."""
        listed = {*self.tests.listed, *(["association"] if self.tests.associates else [])}
        return [name for name in Technique.__args__ if name in listed]  # type: ignore[attr-defined]

    @cached_property
    def deciders(self) -> list[Technique]:
        """`decision.by`, or its default."""
        if self.decision.by is not None:
            return list(self.decision.by)
        tested: list[Technique] = ["association", "regression", "mutual_information"]
        return [name for name in tested if name in self.techniques][:1]
