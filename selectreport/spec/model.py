"""What a spec may say. The docstrings become the JSON Schema and the reference in the docs."""

import datetime as dt
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from selectreport.results import RANKINGS, Decision, Flag, Format
from selectreport.spec.options import (
    DEFAULT_TESTS,
    FIRST_CHOICES,
    TECHNIQUES,
    Section,
    Share,
    Tests,
    able_to,
)
from selectreport.stats.corrections import CORRECTIONS
from selectreport.stats.families import FAMILIES

if TYPE_CHECKING:
    Correction = str
    Decider = str
    RankBy = str
    TargetType = str
else:
    Correction = Literal[*CORRECTIONS]
    Decider = Literal[*able_to("decide")]
    RankBy = Literal[*RANKINGS, *able_to("rank")]
    TargetType = Literal[*FAMILIES, "infer"]
FeatureType = Literal["numeric", "binary", "categorical", "ordinal", "datetime", "infer", "ignore"]


def _label(value: Any) -> Any:
    """Python callers may give a number, a boolean, a date or a path where YAML gives text."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | dt.date | os.PathLike) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _without_blanks(value: Any) -> Any:
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


def _named_codes(value: Any) -> Any:
    """Lets a code, or a list of them, stand without names."""
    named = value if isinstance(value, dict) else dict.fromkeys(map(str, _listed(value)))
    return {code: "" if name is None else name for code, name in named.items()}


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
Range = Annotated[dict[Literal["from", "before"], Label], BeforeValidator(_without_blanks)]


class DatasetSpec(Section):
    path: Label | None = None
    """A file, a glob or a folder, relative to the YAML file that names it."""
    url: str | None = Field(default=None, repr=False)
    """A SQLAlchemy URL, in place of `path`. `${NAME}` is taken from the environment."""
    query: str | None = None
    """The SQL query to run at `url`."""
    where: dict[Label, Labels | Range] = {}
    """Keep the rows where each of these columns has this value, one of these values, or a value
    in the range `{from: ..., before: ...}`."""
    validation: dict[Label, Labels | Range] = {}
    """Rows to set aside, written like `where`. They influence no type, bin or decision."""
    missing: Labels = []
    """Further cells that mean "no value", in any column."""
    group: Label | None = None
    """A column whose equal values mark rows that are not independent."""
    time: Label | None = None
    """A column of dates or numbers that orders the rows."""
    weight: Label | None = None
    """A column of sampling weights. Their scale changes nothing."""
    repeats: bool = False
    """Rows that are equal, identifiers aside, are copies of one observation."""
    independent: bool | list[Literal["repeats", "group", "time"]] = False
    """`true` if rows are independent, whatever the data suggest. A list denies only those kinds."""
    names: Labels = []
    """The columns' names, for a file without a header row."""
    unreadable: Literal["error", "missing"] | None = None
    """`missing` counts the odd cells among numbers or dates as no value. Default: `error`."""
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

    @property
    def undeclared(self) -> list[str]:
        """The kinds of dependence that the spec neither declares nor denies."""
        kinds = ["time"] * (not self.time) + ["group"] * (not self.group)
        kinds += ["repeats"] * (not (self.group or self.repeats))
        denied = kinds if self.independent is True else self.independent or []
        return [kind for kind in kinds if kind not in denied]


class TargetSpec(Section):
    name: Label
    """The column to predict."""
    type: TargetType = "infer"
    """The target's type."""
    positive: Label | None = None
    """The class of interest, or the event. Default: 1, true or yes, else the rarer class."""
    levels: list[Label] | None = None
    """Every class, lowest first if the target is ordinal."""
    exposure: Label | None = None
    """For `count`: the column that events are counted over, such as years insured."""
    duration: Label | None = None
    """For `survival`: the column with the time until the event, or until follow-up ended."""


class FeatureSpec(Section):
    type: FeatureType = "infer"
    """The feature's type; `ignore` leaves the column out."""
    levels: list[Label] | None = None
    """Every level, lowest first if the feature is ordinal."""
    missing: Labels = []
    """Further cells that mean "no value", in this column alone."""
    special: Annotated[dict[Label, Label], BeforeValidator(_named_codes)] = {}
    """Codes with a bin of their own, outside the order, each with its meaning."""
    bins: Annotated[Labels, Field(min_length=1, max_length=100)] | None = None
    """Cut points, lowest first. Each starts a bin."""
    expect: Literal["increasing", "decreasing"] | None = None
    """How the target should move as the feature rises."""
    test: str | None = None
    """The main test to run, in place of the planner's choice."""
    role: Literal["control", "protected"] | None = None
    """A `control` is always kept, and every other feature is tested given it. A `protected` column
    is never kept or fitted, and features that reveal it are flagged."""
    description: Label | None = None
    """What the column means, for the report."""
    decision: Decision | None = None
    """Overrides the outcome and settles flags, but see `settles`. Needs `reason`."""
    reason: Label | None = None
    """Why the outcome is overridden, or a flag is settled."""
    settles: Annotated[list[Flag], OneOrMore] = []
    """Flags that a person has looked into. Keeping a leak or a proxy needs its flag here."""


class DecisionSpec(Section):
    alpha: float = Field(default=0.05, gt=0, lt=1)
    """The significance level, applied to corrected p-values."""
    correction: Correction = "storey"
    """The correction for testing many features."""
    by: Annotated[list[Decider], OneOrMore] | None = None
    """The tests to pass. Default: one test, as described under Tests and decisions."""
    min_strength: Annotated[Share | None, Off] = None
    """Drop features weaker than this, on the 0 to 1 scale of `strength`."""
    top_k: Annotated[Annotated[int, Field(ge=1)] | None, Off] = None
    """Keep at most this many of the features that passed."""
    rank_by: RankBy = "strength"
    """What orders the features."""
    fail_on: Annotated[list[Flag], OneOrMore] = ["leakage", "disputed", "dependent_rows", "proxy"]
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
    """The most features that get a section. `all` prints every test of every feature."""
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
            or feature.role
            or feature.decision == "drop"
            or ((feature.decision or feature.settles) and feature.type == "infer")
            for feature in (self.features or {}).values()
        )

    @model_validator(mode="before")
    @classmethod
    def _with_decider(cls, values: Any) -> Any:
        """Without one of the usual deciding tests, the first listed one that can decide does."""
        tests = entries(values.get("tests")) if isinstance(values, dict) else None
        if not isinstance(tests, dict | Tests):
            return values
        tests = {name: options for name, options in dict(tests).items() if options is not None}
        decision = values.get("decision", {})
        decision = dict(decision) if isinstance(decision, Section) else decision
        tested = any(name in FIRST_CHOICES or name not in TECHNIQUES for name in tests)
        if tested or [*tests] == ["variance"] or not isinstance(decision, dict):
            return values
        if decision.get("by") is not None:
            return values
        if first := [name for name in tests if name in able_to("decide")][:1]:
            return values | {"decision": decision | {"by": first}}
        return values | {"tests": tests | {"association": {}}}

    @property
    def extras(self) -> dict[str, str]:
        """The columns that qualify the target: its weight, exposure and duration."""
        named = {
            "weight": self.dataset.weight,
            "exposure": self.target.exposure,
            "duration": self.target.duration,
        }
        return {key: name for key, name in named.items() if name is not None}

    @model_validator(mode="before")
    @classmethod
    def _with_default_tests(cls, values: Any) -> Any:
        """The default tests, less those that do not suit the target."""
        target = values.get("target") if isinstance(values, dict) else None
        kind = dict(target).get("type") if isinstance(target, dict | Section) else None
        if kind not in ("count", "survival") or "tests" in values:
            return values
        return values | {"tests": [name for name in DEFAULT_TESTS if TECHNIQUES[name].suits(kind)]}

    @property
    def columns_named(self) -> set[str]:
        roles = [self.target.name, self.dataset.group, self.dataset.time, *self.extras.values()]
        filters = [*self.dataset.where, *self.dataset.validation]
        return {*filter(None, roles), *filters, *(self.features or ())}

    @cached_property
    def techniques(self) -> list[str]:
        """The techniques that run, in the report's order."""
        listed = {*self.tests.listed, *(["association"] if self.tests.associates else [])}
        return [name for name in TECHNIQUES if name in listed]

    @cached_property
    def deciders(self) -> list[str]:
        """`decision.by`, or its default."""
        if self.decision.by is not None:
            return list(self.decision.by)
        return [name for name in FIRST_CHOICES if name in self.techniques][:1]
