"""The run as a whole: its data, policy, provenance and changes."""

import io
from typing import Any, Literal

import pydantic_core
from pydantic import Field

from selectreport.results.base import ColumnType, Flag, Record
from selectreport.results.features import Feature, Probe
from selectreport.results.multivariate import (
    DependenceSummary,
    ModelCheck,
    Redundancy,
    Regression,
    Shortlist,
)
from selectreport.results.validation import ModelScore

FORMAT = 1
INDENTED_FEATURES = 200


class Skipped(Record):
    name: str
    reason: str


class Data(Record):
    """`rows` = `rows_filtered` + `rows_without_target` + `rows_used`.

    `columns` = the target + the features + `not_considered`.
    """

    source: str
    sha256: str
    rows: int
    rows_filtered: int
    """Left out by `where` or `validation`, for zero weight or exposure, or for having no value in
    any feature."""
    rows_without_target: int
    """Including those set aside because their class is too small to test."""
    rows_used: int
    columns: int
    not_considered: list[Skipped] = []
    notes: list[str] = []
    """What was done to read the file."""


class Target(Record):
    name: str
    type: ColumnType | Literal["count", "survival"]
    type_reason: str
    positive: str | None = None
    classes: dict[str, int] = {}
    """Rows in each class, in order; empty for a numeric target."""
    mean: float | None = None
    sd: float | None = None
    weight: str | None = None
    exposure: str | None = None
    duration: str | None = None
    rate: float | None = None
    """The positive class's weighted share, or the events for each unit of exposure or time."""
    effective_rows: float | None = None
    """With weights: Kish's effective sample size."""


class Validation(Record):
    """The rows that `dataset.validation` sets aside. Each kept feature has its own figures."""

    rule: str
    rows: int
    """Those with a target, which are the ones used."""
    rows_without_target: int
    target: Target
    models: list[ModelScore] = []
    notes: list[str] = []


class Policy(Record):
    """How evidence became decisions."""

    alpha: float
    correction: str
    correction_name: str
    corrected: int
    """How many features the correction ran over."""
    by: list[str]
    techniques: list[str]
    """Every technique that ran."""
    min_strength: float | None
    top_k: int | None
    rank_by: str
    fail_on: list[Flag]
    rules: list[str]
    """The decision rule in words, a sentence for each step."""
    detectable_strength: float | None
    """The strength that this many rows find four times in five."""


class MethodNote(Record):
    """The description of a test that this run used."""

    test: str
    name: str
    description: str
    h0: str | None = None
    h1: str | None = None


class Commit(Record):
    """The last commit that changed the spec or a file that it extends."""

    id: str
    date: str
    modified: bool
    """Whether those files have changed since."""


class Provenance(Record):
    spec_name: str
    spec_sha256: str
    seed: int
    versions: dict[str, str]
    commit: Commit | None = None
    date: str | None = None


class Presentation(Record):
    title: str
    author: str | None = None
    purpose: str | None = None
    details: int | Literal["all"] = 40
    paper: Literal["A4", "Letter"] = "A4"


class Change(Record):
    subject: str
    """A feature's or a setting's name."""
    before: str
    after: str
    why: str = ""


class Changes(Record):
    """What differs from an earlier results file."""

    drift: list[Change] = []
    """Large changes in the target, or in a feature that either file keeps."""
    flipped: list[Change] = []
    added: list[Change] = []
    removed: list[Change] = []
    flags: list[Change] = []
    data: list[Change] = []
    settings: list[Change] = []
    types: list[Change] = []
    tests: list[Change] = []
    evidence: list[Change] = []
    notes: list[str] = []
    """What could not be compared. A note is no difference."""


class ResultsFile(Record):
    """Everything that one run found."""

    format: Literal[1] = Field(default=1, description="The version of this layout.")
    data: Data
    target: Target
    selected: list[str]
    features: list[Feature]
    """Every candidate once, in rank order."""
    probes: list[Probe] = []
    policy: Policy
    notices: list[str] = []
    """What page one must say about the run as a whole."""
    regression: Regression | None = None
    redundancy: Redundancy | None = None
    shortlist: Shortlist | None = None
    model_check: ModelCheck | None = None
    dependence: DependenceSummary | None = None
    validation: Validation | None = None
    methods: list[MethodNote] = []
    changes: Changes | None = None
    report: Presentation
    provenance: Provenance
    spec: dict[str, Any]
    """The resolved spec, without passwords or absolute paths."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return json_bytes(self).decode()


def json_bytes(results: ResultsFile) -> bytes:
    """The file's content. As text, a large one would take several times the memory."""
    if len(results.features) <= INDENTED_FEATURES:
        return pydantic_core.to_json(results, indent=1, inf_nan_mode="null") + b"\n"
    # A line for each feature. Within a string these quotes would be escaped.
    rest = pydantic_core.to_json(results.model_copy(update={"features": []}), inf_nan_mode="null")
    before, _, after = rest.partition(b'],"probes":')
    file = io.BytesIO()
    for place, feature in enumerate(results.features):
        file.write(b",\n" if place else before)
        file.write(pydantic_core.to_json(feature, inf_nan_mode="null"))
    file.write(b'],"probes":' + after + b"\n")
    return file.getvalue()
