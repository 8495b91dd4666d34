"""The results file: every number and sentence that a report shows, and no rows."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1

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
        defer_build=True,
    )


class Estimate(Record):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float


class Effect(Estimate):
    name: str
    """A code, such as `cramers_v`."""
    label: str
    """The name in print, such as "Cramér's V"."""
    direction: str | None = None
    """Which way the effect points, as a clause with the real names."""


class Condition(Record):
    """Something that a test assumes, and whether these data meet it."""

    requirement: str
    figure: str
    met: bool


class Law(Record):
    """The distribution that a large-sample p-value was read from."""

    name: Literal["chi2", "f", "t", "normal"]
    """`t` and `normal` reject on both sides, the others on the right."""
    df: list[float]
    symbol: str
    observed: float
    """The statistic on this law's scale: t for a correlation, z for Mann-Whitney."""
    critical: float
    """Where the rejection region starts at `alpha`, before any correction."""


class Contingency(Record):
    """Observed and expected counts. A long side ends in one entry for its rarer levels."""

    rows: list[str]
    """The feature's levels or bins."""
    columns: list[str]
    """The target's classes."""
    observed: list[list[int]]
    expected: list[list[float]]


class AnovaTable(Record):
    ss_between: float
    ss_within: float
    ss_total: float
    ms_between: float
    ms_within: float


class Group(Record):
    """One box of a box plot. Whiskers end at the last value within 1.5 box lengths."""

    label: str
    n: int
    mean: float
    sd: float
    whisker_low: float
    q1: float
    median: float
    q3: float
    whisker_high: float


class Comparison(Record):
    """The groups that a test compared."""

    of: str
    by: str
    scale: Literal["number", "date", "level"]
    """`date` is days since 1970; `level` is an ordinal column's score."""
    groups: list[Group]
    omitted: int = 0
    """Small groups that the test used but that are not listed."""


class TestResult(Record):
    """One technique's evidence on one feature. `note` says why a number is absent."""

    __test__ = False

    test: str
    name: str
    n: int
    symbol: str = ""
    statistic: float | None = None
    df: list[float] = []
    p_value: float | None = None
    """Never 0: past the range of a float it stays at 5e-324 and `log10_p` goes on."""
    log10_p: float | None = None
    p_method: PMethod | None = None
    permutations: int | None = None
    h0: str | None = None
    h1: str | None = None
    why: str | None = None
    """Why the planner chose this test."""
    rule: str | None = None
    conclusion: str | None = None
    note: str | None = None
    conditions: list[Condition] = []
    critical_value: float | None = None
    """The same as `law.critical`."""
    law: Law | None = None
    effect: Effect | None = None
    weight: float | None = None
    """This test's share of the feature's p-value; only association tests have one."""
    design_effect: float | None = None
    """With `dataset.group` or `dataset.time`: how many rows are worth one independent row."""
    contingency: Contingency | None = None
    anova: AnovaTable | None = None
    comparison: Comparison | None = None
    chance: float | None = None
    """Mutual information and information value: what an unrelated column would score."""
    robust_p: float | None = None
    """Linear regression: the p-value from HC3 standard errors."""
    vif: float | None = None
    """Regression: variance inflation; for several terms, GVIF^(1/df)."""


class Verdict(Record):
    """What one technique says of one feature, whether or not it decides."""

    passed: bool | None
    """None where it could not judge."""
    text: str
    """A few words for a table cell."""
    log10_p: float | None = None
    log10_p_adjusted: float | None = None


class Bin(Record):
    label: str
    kind: Literal["value", "other", "missing"] = "value"
    """`other` folds the rarer levels; `missing` holds rows without a finite value."""
    n: int
    estimates: list[Estimate]
    """One for each of the chart's `series`."""
    positives: int | None = None
    """Binary targets: rows of the positive class."""
    woe: float | None = None
    """With `information_value`: ln(share of negatives / share of positives)."""


class Chart(Record):
    """The target by level or quantile bin of a feature."""

    measure: Literal["rate", "mean"]
    series: list[str]
    """What is measured: one entry, or one for each (common) class of a categorical target."""
    overall: list[float]
    ordered: bool
    """Whether bins of kind `value` have an order, so that a line may join them."""
    bins: list[Bin]


class Profile(Record):
    """A column on its own. `present`, `missing` and `infinite` add up to the rows used."""

    present: int
    missing: int
    infinite: int
    distinct: int
    top_share: float | None = None
    """The share of present rows that hold the most common value."""
    variance: float | None = None
    """The sample variance of a numeric column, or of a binary one coded 0 and 1."""


class Period(Record):
    label: str
    n: int
    effect: Estimate | None
    """The strength within the period; signed where the association has one direction."""
    psi: float
    """The population stability index against the first period."""


class Stability(Record):
    frequency: float
    """The share of half-samples in which the feature was selected."""
    periods: list[Period] = []


class Override(Record):
    """A decision made in the spec, beside what the tests alone decided."""

    reason: str
    automatic_decision: Decision
    automatic_reason: str
    automatic_explanation: str


class Alert(Record):
    flag: Flag
    text: str
    settled: bool = False
    """An override with a reason settles a feature's flags."""


class Feature(Record):
    name: str
    type: ColumnType
    type_reason: str
    description: str | None = None
    rank: int
    decision: Decision
    reason: str
    explanation: str
    flags: list[Flag] = []
    """The flags that still ask a person to look."""
    alerts: list[Alert] = []
    """Every flag raised, settled or not, with its grounds."""
    override: Override | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    log10_p: float | None = None
    log10_p_adjusted: float | None = None
    strength: float | None = None
    strength_low: float | None = None
    strength_high: float | None = None
    strength_label: str | None = None
    found_by: str | None = None
    """The `test` whose evidence gave `p_value`."""
    effective_rows: float | None = None
    profile: Profile
    chart: Chart | None = None
    tests: list[TestResult] = []
    """The main test first, then `shape` and `missingness`, then the other techniques."""
    verdicts: dict[Technique, Verdict] = {}
    stability: Stability | None = None


class Probe(Record):
    """A random column that went through the single-feature tests as a control."""

    name: str
    type: ColumnType
    test: str | None
    p_value: float | None
    strength: float | None
    strength_low: float | None
    strength_high: float | None
    mutual_information: float | None = None
    tests: list[TestResult] = []


class Term(Record):
    """One coefficient, per unit of the feature or against its most common level."""

    feature: str | None
    """None for the intercept."""
    label: str
    outcome: str | None = None
    """Multinomial fits: the class that is compared with the reference class."""
    coefficient: float | None
    """None where separation leaves no finite estimate."""
    standard_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    log10_p: float | None = None
    low: float | None = None
    high: float | None = None
    standardized: Estimate | None = None
    """Per standard deviation of the term (and of a numeric target), for plotting."""


class Step(Record):
    """One removal in a regression that decides."""

    feature: str
    log10_p: float
    log10_p_adjusted: float
    remaining: int


class Regression(Record):
    """The fit on all features. Each feature's joint test is among its own `tests`."""

    model: Literal["ols", "logistic", "multinomial"]
    n: int
    outcome: str
    """What is modelled, in words."""
    fitted: list[str]
    not_fitted: dict[str, str] = {}
    """Feature name to the reason."""
    terms: list[Term] = []
    r_squared: float | None = None
    """McFadden's for logistic and multinomial fits."""
    df_residual: int | None = None
    exact_fit: bool = False
    conditions: list[Condition] = []
    steps: list[Step] = []
    notes: list[str] = []


class Twin(Record):
    feature: str
    of: str
    """The stronger feature that it nearly repeats."""
    similarity: float


class Redundancy(Record):
    threshold: float
    n: int
    twins: list[Twin]
    names: list[str]
    """The heat map's features, in clustered order: twins first, then the strongest."""
    matrix: list[list[float]]
    notes: list[str] = []


class Reliance(Record):
    """How much held-out loss rises, as a share, when a dropped feature is shuffled."""

    feature: str
    increase: Estimate
    relied_on: bool


class ModelCheck(Record):
    metric: str
    """Higher is better."""
    n: int
    folds: int
    scheme: str
    all_features: Estimate | None = None
    selected_features: Estimate | None = None
    difference: Estimate | None = None
    """Selected minus all."""
    selected_per_fold: list[int] = []
    reliance: list[Reliance] = []
    conclusion: str
    notes: list[str] = []


class Dependence(Record):
    group: str | None
    time: str | None
    groups: int | None
    periods: int | None
    effective_rows: float
    """Independent rows' worth for the mean of the target; each feature has its own figure."""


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
    rows_without_target: int
    rows_used: int
    columns: int
    not_considered: list[Skipped] = []
    notes: list[str] = []
    """What was done to read the file."""


class Target(Record):
    name: str
    type: ColumnType
    type_reason: str
    positive: str | None = None
    classes: dict[str, int] = {}
    """Rows in each class, in order; empty for a numeric target."""
    mean: float | None = None
    sd: float | None = None


class Policy(Record):
    """How evidence became decisions."""

    alpha: float
    correction: str
    correction_name: str
    corrected: int
    """How many features the correction ran over."""
    by: list[Technique]
    techniques: list[Technique]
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
    """A registry entry, for each test that this run used."""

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

    flipped: list[Change] = []
    added: list[Change] = []
    removed: list[Change] = []
    flags: list[Change] = []
    data: list[Change] = []
    settings: list[Change] = []
    types: list[Change] = []
    tests: list[Change] = []
    evidence: list[Change] = []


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
    model_check: ModelCheck | None = None
    dependence: Dependence | None = None
    methods: list[MethodNote] = []
    changes: Changes | None = None
    report: Presentation
    provenance: Provenance
    spec: dict[str, Any]
    """The resolved spec, without passwords or absolute paths."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"
