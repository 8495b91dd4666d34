"""One feature's record: its picture, its verdicts and its decision."""

from selectreport.results.base import ColumnType, Decision, Estimate, Flag, Record
from selectreport.results.evidence import Chart, Effect, TestResult
from selectreport.results.validation import FeatureValidation


class Verdict(Record):
    """What one technique says of one feature, whether or not it decides."""

    passed: bool | None
    """None where it could not judge."""
    text: str
    """A few words for a table cell."""
    log10_p: float | None = None
    log10_p_adjusted: float | None = None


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


class Distribution(Record):
    """What a later run needs to tell whether a kept feature has changed."""

    n: int
    """The rows with a value, in a sample if the table is long."""
    values: list[float] = []
    """Some quantiles of a quantity."""
    below: list[int] = []
    """The rows under each of them."""
    through: list[int] = []
    """The rows under or at each of them."""
    design_effect: float = 1.0
    chart: Chart | None = None
    """The chart on levels or quantile bins, where the feature's own has other bins."""


class Proxy(Record):
    """How well a kept feature tells a protected attribute."""

    attribute: str
    strength: float
    """The correlation ratio, from 0 to 1, for the part of the attribute that it tells best."""
    reveals: bool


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
    """An override settles a feature's flags, but keeping a leak or a proxy takes `settles`."""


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
    risk_ratio: Effect | None = None
    """The rate of the rarest class or of events in the bin that stands out, over elsewhere."""
    found_by: str | None = None
    """The `test` whose evidence gave `p_value`."""
    effective_rows: float | None = None
    profile: Profile
    chart: Chart | None = None
    tests: list[TestResult] = []
    """The main test first, then its companions, then the other techniques."""
    verdicts: dict[str, Verdict] = {}
    stability: Stability | None = None
    distribution: Distribution | None = None
    """Kept features: what `diff` and `check --against` compare."""
    validation: FeatureValidation | None = None
    """Kept features, with `dataset.validation`."""
    proxies: list[Proxy] = []
    """Kept features: one for each protected attribute."""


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
