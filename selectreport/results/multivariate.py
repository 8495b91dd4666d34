"""What the analyses across features found."""

from typing import Literal

from selectreport.results.base import Estimate, Record
from selectreport.results.evidence import Condition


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

    model: Literal["ols", "logistic", "multinomial", "poisson", "cox"]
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


class HeldOut(Record):
    """How models were scored on held-out rows, and what that showed."""

    metric: str
    """Higher is better."""
    model: Literal["boosting", "forest", "linear"] = "boosting"
    """A forest takes the place of boosting where the target has many classes."""
    n: int
    folds: int
    scheme: str
    conclusion: str
    notes: list[str] = []


class CurvePoint(Record):
    """The held-out score of each fold's own best features, at most `size` of them."""

    size: int
    score: Estimate


class Cover(Record):
    """A feature that is off the shortlist, and the chosen feature that is most like it."""

    feature: str
    by: str
    similarity: float
    alike: bool
    """Whether the similarity is at least 0.3. If not, no single feature covers for it."""


class Shortlist(HeldOut):
    """The fewest features that give the best model."""

    tolerance: float
    order: list[str]
    """The features offered: those in `always`, then the rest by what each adds."""
    chosen: list[str]
    always: list[str] = []
    """The features that the spec keeps."""
    curve: list[CurvePoint] = []
    constant: float | None = None
    """The score of a model without features."""
    threshold: float | None = None
    """The lowest score within the tolerance. None where no model beats the constant."""
    covers: list[Cover] = []


class ModelCheck(HeldOut):
    all_features: Estimate | None = None
    selected_features: Estimate | None = None
    difference: Estimate | None = None
    """Selected minus all."""
    selected_per_fold: list[int] = []
    reliance: list[Reliance] = []


class Detected(Record):
    """Dependence between rows that the values show, and that the spec does not declare."""

    kind: Literal["repeats", "group", "time"]
    column: str | None = None
    evidence: str


class DependenceSummary(Record):
    group: str | None
    time: str | None
    groups: int | None
    periods: int | None
    effective_rows: float
    """The effective sample size for the mean of the target. Each feature has its own."""
    repeats: bool = False
    """Equal rows count as copies of one observation."""
    detected: list[Detected] = []
    changed: list[str] = []
    """The columns whose decision would differ without allowing for what was `detected`."""
