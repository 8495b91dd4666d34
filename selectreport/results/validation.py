"""What the validation sample shows."""

from selectreport.results.base import Estimate, Record


class SampleFigures(Record):
    """One feature in one sample, on the bins that the development rows gave."""

    effect: Estimate | None = None
    """The correlation of the target with its development mean in the row's bin."""
    information_value: float | None = None
    gini: float | None = None
    """2 AUC - 1, with the bins in the order of their development rates."""


class ComparedBin(Record):
    """Each pair is of the development rows, then the validation rows; None for under five rows."""

    label: str
    rows: list[int | None]
    means: list[float | None]
    """The rate of the positive class, or the mean. None for a target of unordered classes."""


class FeatureValidation(Record):
    development: SampleFigures
    validation: SampleFigures
    psi: float
    """The population stability index of the validation rows against the development rows."""
    bins: list[ComparedBin]
    faults: dict[str, str] = {}
    """Any of `fades`, `turns` and `shifts`, each with its grounds."""


class ModelScore(Record):
    """A model that is fitted on the development rows and scored on the validation rows."""

    technique: str
    features: str
    """Which features it has, in words."""
    size: int
    metric: str
    score: Estimate
    cross_validated: Estimate | None = None
    """The same technique's score within the development rows."""
