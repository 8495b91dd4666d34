"""What a spec may say. The docstrings become the JSON Schema and the reference in the docs."""

import datetime as dt
import os
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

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


def _label(value: Any) -> Any:
    """Python callers may give a number, a boolean, a date or a path where YAML gives text."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | dt.date | os.PathLike) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _off(value: Any) -> Any:
    return None if isinstance(value, str) and value.lower() == "none" else value


def shorthand(key: str) -> Callable[[Any], Any]:
    """Lets a lone value stand for a section with only `key`."""
    return lambda value: {key: value} if isinstance(_label(value), str) else value


def entries(value: Any) -> Any:
    """Lets a list of names, or of names with options, stand for a mapping."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple):
        listed = [entry if isinstance(entry, dict) else {str(entry): {}} for entry in value]
        value = {name: options for entry in listed for name, options in entry.items()}
    if isinstance(value, dict):
        return {name: {} if options is None else options for name, options in value.items()}
    return value


Label = Annotated[str, BeforeValidator(_label)]
OneOrMore = BeforeValidator(_listed)
Labels = Annotated[list[Label], OneOrMore]
Off = BeforeValidator(_off)


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )


class DatasetSpec(Section):
    path: Label | None = None
    """A file, a glob or a folder, relative to the YAML file that names it."""
    url: str | None = Field(default=None, repr=False)
    """A SQLAlchemy URL, in place of `path`. `${NAME}` is taken from the environment."""
    query: str | None = None
    """The SQL query to run at `url`."""
    where: dict[Label, Labels] = {}
    """Keep the rows where each of these columns has this value, or one of these values."""
    missing: Labels = []
    """Further cells that mean "no value", in any column."""
    group: Label | None = None
    """A column whose equal values mark rows that are not independent."""
    time: Label | None = None
    """A column of dates or numbers that orders the rows."""
    sheet: Label | None = None
    """The workbook's sheet. Default: the one that holds the target."""
    separator: str | None = None
    """The character between fields, or `tab`. Default: found from the file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: found from the numbers."""
    encoding: str | None = None
    """The text encoding, such as `cp1250`. Default: UTF-8, UTF-16 or Windows-1252, as found."""
    date_format: str | None = None
    """How dates are written, in `strptime` codes such as `%d/%m/%Y`."""


class TargetSpec(Section):
    name: Label
    """The column to predict."""
    type: Literal["numeric", "binary", "categorical", "ordinal", "infer"] = "infer"
    """The target's type."""
    positive: Label | None = None
    """A binary target's class of interest. Default: 1, true or yes, else the rarer class."""
    levels: list[Label] | None = None
    """Every class, lowest first if the target is ordinal."""


class FeatureSpec(Section):
    type: FeatureType = "infer"
    """The feature's type; `ignore` leaves the column out."""
    levels: list[Label] | None = None
    """Every level, lowest first if the feature is ordinal."""
    test: str | None = None
    """The main test to run, in place of the planner's choice."""
    description: Label | None = None
    """What the column means, for the report."""
    decision: Decision | None = None
    """Overrides the outcome and settles the feature's flags. Needs `reason`."""
    reason: Label | None = None
    """Why the outcome is overridden."""


class NoOptions(Section):
    pass


class VarianceOptions(Section):
    threshold: float | None = Field(default=None, ge=0)
    """Drop a numeric or binary feature whose sample variance is at most this."""
    max_share: Share | None = None
    """Drop a feature whose most common value holds more than this share of its values."""


class ChiSquareOptions(Section):
    yates: bool = False
    """Apply Yates' continuity correction to 2 × 2 tables."""


class InformationOptions(Section):
    method: Literal["binned", "knn"] = "binned"
    """Count the table of bins, or use scikit-learn's nearest-neighbour estimate."""
    neighbors: int = Field(default=3, ge=1, le=100)
    """Neighbours for `knn`."""


class RegressionOptions(Section):
    missing: Literal["fill", "drop"] = "fill"
    """`fill` keeps every row, with a term for each feature's gaps; `drop` uses complete rows."""
    max_rows: int | None = Field(default=None, ge=10)
    """Fit on a seeded sample of this size. Default: every row if it decides, else 20,000."""


class RedundancyOptions(Section):
    threshold: Share = 0.95
    """The similarity from which two features are near-duplicates."""


class ProbeOptions(Section):
    count: int = Field(default=5, ge=0, le=1000)
    """How many random columns to test."""


class InformationValueOptions(Section):
    threshold: float = Field(default=0.02, ge=0)
    """The information value from which a feature passes."""


class StabilityOptions(Section):
    threshold: Share = 0.6
    """The share of half-samples in which a feature must be selected."""


class Tests(Section):
    """The options of each listed test; None where a test is not listed."""

    variance: VarianceOptions | None = None
    """Find constant columns, and those under a threshold if one is set."""
    association: NoOptions | None = None
    """The planner's choice of main test, with `shape` and `missingness`."""
    mutual_information: InformationOptions | None = None
    """Mutual information with the target, against its chance level."""
    regression: RegressionOptions | None = None
    """Whether a feature adds anything, given the others."""
    redundancy: RedundancyOptions | None = None
    """Find features that nearly repeat a stronger one."""
    probes: ProbeOptions | None = None
    """Put random columns through the same tests, as a control."""
    information_value: InformationValueOptions | None = None
    """Weight of evidence and information value, for a binary target."""
    stability: StabilityOptions | None = None
    """How often a feature is selected in half-samples."""
    model_check: NoOptions | None = None
    """Compare held-out models with all features and with those selected."""
    chi_square: ChiSquareOptions | None = None
    """Pearson's chi-square test of independence."""
    fisher_exact: NoOptions | None = None
    """Fisher's exact test."""
    trend: NoOptions | None = None
    """The Cochran-Armitage test for trend."""
    t_test: NoOptions | None = None
    """Student's t-test."""
    welch_t: NoOptions | None = None
    """Welch's t-test."""
    anova: NoOptions | None = None
    """The one-way ANOVA F-test."""
    welch_anova: NoOptions | None = None
    """Welch's ANOVA."""
    mann_whitney: NoOptions | None = None
    """The Mann-Whitney U test."""
    kruskal: NoOptions | None = None
    """The Kruskal-Wallis test."""
    pearson: NoOptions | None = None
    """Pearson's correlation."""
    spearman: NoOptions | None = None
    """Spearman's rank correlation."""
    kendall: NoOptions | None = None
    """Kendall's tau-b."""
    shape: NoOptions | None = None
    """Compare the target across quantile bins of a feature."""
    missingness: NoOptions | None = None
    """Whether having no value is related to the target."""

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


COMPANIONS = ("shape", "missingness")
MAIN_TESTS = tuple(
    name for name in Tests.model_fields if name not in (*get_args(Technique), "probes", *COMPANIONS)
)
DEFAULT_TESTS = [
    "variance",
    "association",
    "mutual_information",
    "regression",
    "redundancy",
    "probes",
]


class DecisionSpec(Section):
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The significance level, applied to corrected p-values."""
    correction: Correction = "bh"
    """The correction for testing many features."""
    by: Annotated[list[Decider], OneOrMore] | None = None
    """The tests to pass. Default: the first run of association, regression, mutual information."""
    min_strength: Annotated[Share | None, Off] = None
    """Drop features weaker than this, on the 0 to 1 scale of `strength`."""
    top_k: Annotated[Annotated[int, Field(ge=1)] | None, Off] = None
    """Keep at most this many of the features that passed."""
    rank_by: Literal["strength", "p_value", "statistic", "mutual_information"] = "strength"
    """What orders the features."""
    fail_on: Annotated[list[Flag], OneOrMore] = ["leakage", "disputed", "dependent_rows"]
    """The unsettled flags on which `check` fails."""


class ReportSpec(Section):
    formats: Annotated[list[Format], OneOrMore, Field(min_length=1)] = ["html", "pdf", "json"]
    """The files to write."""
    author: Label | None = None
    """Who prepared the report."""
    purpose: Label | None = None
    """What the selection is for."""
    date: dt.date | None = None
    """The report's date, as YYYY-MM-DD."""
    details: Annotated[int, Field(ge=0)] | Literal["all"] = 40
    """How many features get a full section."""
    paper: Literal["A4", "Letter"] = "A4"
    """The PDF's page size."""
    templates: Label | None = None
    """A folder that is searched before the built-in templates."""


Features = dict[Label, Annotated[FeatureSpec, BeforeValidator(shorthand("type"))]]


class Spec(Section):
    """A feature selection report: its data, target, tests and decision rule."""

    title: Label | None = None
    """The report's title."""
    dataset: Annotated[DatasetSpec, BeforeValidator(shorthand("path"))] = DatasetSpec()
    """The data: a path, or a mapping."""
    target: Annotated[TargetSpec, BeforeValidator(shorthand("name"))]
    """What is predicted: a column's name, or a mapping."""
    features: Annotated[Features | None, BeforeValidator(entries)] = None
    """Column names or patterns, each with a type or a mapping. Default: every other column."""
    other_features: Literal["ignore", "infer"] | None = None
    """What to do with unlisted columns. Default: `ignore`, unless only exceptions are listed."""
    tests: Annotated[Tests, BeforeValidator(entries)] = Tests(**entries(DEFAULT_TESTS))
    """The tests to run, each a name or a name with options."""
    decision: DecisionSpec = DecisionSpec()
    """How evidence becomes keep or drop."""
    report: ReportSpec = ReportSpec()
    """What is written, and how it looks."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds every permutation, sample and probe."""

    @cached_property
    def infers_others(self) -> bool:
        """Whether the columns that `features` does not list are candidates."""
        if self.other_features:
            return self.other_features == "infer"
        return all(
            feature.type == "ignore"
            or feature.decision == "drop"
            or (feature.decision and feature.type == "infer")
            for feature in (self.features or {}).values()
        )

    @cached_property
    def techniques(self) -> list[Technique]:
        """The techniques that run, in the report's order."""
        listed = {*self.tests.listed, *(["association"] if self.tests.associates else [])}
        return [name for name in get_args(Technique) if name in listed]

    @cached_property
    def deciders(self) -> list[Technique]:
        """`decision.by`, or its default."""
        if self.decision.by is not None:
            return list(self.decision.by)
        tested: list[Technique] = ["association", "regression", "mutual_information"]
        return [name for name in tested if name in self.techniques][:1]
