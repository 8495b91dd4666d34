"""The tests that a spec may list, and their options.

The fields of `TechniqueList` are the one list of techniques: each name is a module in
`selectreport.techniques`. The association tests come from the table in `stats.methods`.
"""

from functools import cache, cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model
from pydantic_core import PydanticCustomError
lazy from sklearn.metrics import get_scorer_names

from selectreport.results.descriptions import describe_fields
from selectreport.spec.text import nearest
from selectreport.stats.companions import COMPANIONS, IMPLIED
from selectreport.stats.methods import NAMED_TESTS

Share = Annotated[float, Field(ge=0, le=1)]
Ability = Literal["decide", "test", "rank", "narrow"]
FIRST_CHOICES = ("association", "regression", "mutual_information")
"""These decide by default, in this order of preference."""


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra=describe_fields,
        hide_input_in_errors=True,
    )


class Options(Section):
    can: ClassVar[tuple[Ability, ...]] = ()
    """"decide" allows it in `decision.by` and "rank" in `rank_by`; "test" means it has p-values.

    "narrow" means that it judges only the features that pass every other rule, and applies `top_k`.
    """
    target: ClassVar[str | None] = None
    """The one type of target that it works with."""
    not_for: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def suits(cls, target: str) -> bool:
        return cls.target in (None, target) and target not in cls.not_for


class AssociationOptions(Options):
    can = ("decide", "test")


class VarianceOptions(Options):
    threshold: float | None = Field(default=None, ge=0)
    """Drop a numeric or binary feature whose sample variance is at most this."""
    max_share: Share | None = None
    """Drop a feature whose most common value holds more than this share of its values."""


class ChiSquareOptions(Options):
    yates: bool = False
    """Apply Yates' continuity correction to 2 × 2 tables."""


class InformationOptions(Options):
    not_for = ("count", "survival")
    can = ("decide", "test", "rank")
    method: Literal["binned", "knn"] = "binned"
    """Count the table of bins, or use scikit-learn's nearest-neighbour estimate."""
    neighbors: int = Field(default=3, ge=1, le=100)
    """Neighbours for `knn`."""


class RegressionOptions(Options):
    can = ("decide", "test")
    missing: Literal["fill", "drop"] = "fill"
    """`fill` keeps every row, with a term for missing values; `drop` uses complete rows."""
    max_rows: int | None = Field(default=None, ge=10)
    """Fit on a seeded sample of this size. Default: every row if it decides, else 20,000."""


class RedundancyOptions(Options):
    can = ("decide",)
    threshold: Share = 0.95
    """The similarity from which two features are near-duplicates."""


class ProbeOptions(Options):
    count: int = Field(default=5, ge=0, le=1000)
    """How many random columns to test."""


class InformationValueOptions(Options):
    target = "binary"
    can = ("decide", "test", "rank")
    threshold: float = Field(default=0.02, ge=0)
    """The information value from which a feature passes, if it also beats chance."""
    min_share: float = Field(default=0.01, ge=0, le=0.5)
    """The smallest share of the rows in a bin, unless the spec gives the bin."""


class StabilityOptions(Options):
    can = ("decide",)
    threshold: Share = 0.6
    """The share of half-samples in which a feature must be selected."""


def _scorer_name(name: str) -> str:
    if name not in get_scorer_names():
        example = nearest(name, get_scorer_names()) or "roc_auc"
        message = f"one of scikit-learn's scoring names, such as {example}"
        raise PydanticCustomError("scorer", "{message}", {"message": message})
    return name


ScorerName = Annotated[str, AfterValidator(_scorer_name)]


class ShortlistOptions(Options):
    can = ("decide", "narrow")
    tolerance: float = Field(default=0.01, ge=0, lt=1)
    """The share of the best held-out gain over a constant guess that a smaller set may lose."""
    metric: ScorerName | None = None
    """A scikit-learn scoring name. Default: AUC, R², or the share of log loss explained."""
    model: Literal["boosting", "linear"] = "boosting"
    """Boosted trees, or linear or logistic regression."""


class ModelCheckOptions(Options):
    metric: ScorerName | None = None
    """A scikit-learn scoring name. Default: as for the shortlist."""
    model: Literal["boosting", "linear"] | None = None
    """Default: the shortlist's model, else boosting."""


class TechniqueList(Section):
    variance: VarianceOptions | None = None
    """Find constant columns, and those under a threshold if one is set."""
    association: AssociationOptions | None = None
    """The planner's choice of main test, with all of its companions."""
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
    shortlist: ShortlistOptions | None = None
    """Find the fewest features that give the best model."""
    model_check: ModelCheckOptions | None = None
    """Compare held-out models with all features and with those selected."""

    @cached_property
    def listed(self) -> tuple[str, ...]:
        return tuple(name for name, options in self if isinstance(options, Section))

    @cached_property
    def named(self) -> tuple[str, ...]:
        """The main tests listed in place of `association`."""
        return tuple(name for name in self.listed if name in NAMED_TESTS)

    @property
    def associates(self) -> bool:
        """Whether any test of association is listed."""
        return bool(self.association or {*self.listed} - {*TECHNIQUES})


TECHNIQUES: dict[str, type[Options]] = {
    name: get_args(field.annotation)[0] for name, field in TechniqueList.model_fields.items()
}
DEFAULT_TESTS = list(TECHNIQUES)[: list(TECHNIQUES).index("probes") + 1]
"""The techniques up to `probes` run unless the spec lists its own."""
_BY_NAME: dict[str, Any] = {
    name: (
        {"chi_square": ChiSquareOptions}.get(name, Options) | None,
        Field(None, description=test.description.partition(". ")[0].rstrip(".") + "."),
    )
    for name, test in (NAMED_TESTS | COMPANIONS).items()
    if name not in IMPLIED
}
if TYPE_CHECKING:
    Tests = TechniqueList
else:
    Tests = create_model("Tests", __base__=TechniqueList, **_BY_NAME)


@cache
def able_to(ability: Ability) -> list[str]:
    ordered = dict.fromkeys([*FIRST_CHOICES, *TECHNIQUES])
    return [name for name in ordered if ability in TECHNIQUES[name].can]
