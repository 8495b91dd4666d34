"""The codes and the base of every record."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from selectreport.results.descriptions import describe_fields

ColumnType = Literal["numeric", "binary", "categorical", "ordinal", "datetime"]
Decision = Literal["keep", "drop"]
Format = Literal["html", "pdf", "json", "md", "csv"]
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
    "no_term": "No regression term for its effect",
    "constant": "Constant",
    "all_missing": "No values",
    "low_variance": "Low variance",
    "identifier": "Identifier or free text",
    "duplicate": "Duplicate",
    "target_copy": "Copy of the target",
    "redundant": "Redundant",
    "low_information": "Low information value",
    "unstable": "Unstable",
    "not_needed": "Not needed",
    "untestable": "Could not be tested",
    "leakage": "Held back: possible leak",
    "control": "Control",
    "protected": "Protected attribute",
    "override": "Override",
}
"""Each `reason` code, with its label in reports."""

FLAGS = {
    "leakage": "Possible leakage",
    "redundant": "Redundant",
    "disputed": "Disputed",
    "useful_jointly": "Useful jointly",
    "unstable": "Unstable",
    "dependent_rows": "Dependent rows",
    "reversed": "Sign reversed",
    "proxy": "Proxy",
    "unexpected": "Unexpected trend",
}
"""Each flag's code, with its label in reports."""
NAMED_TO_KEEP = ("leakage", "proxy")
"""Flags that `decision: keep` does not settle unless `settles` names them."""
if TYPE_CHECKING:
    Flag = str
else:
    Flag = Literal[*FLAGS]


class Ranking(NamedTuple):
    words: str
    heading: str | None
    """Of the decision table's column, unless the table has that column anyway."""


RANKINGS = {
    "strength": Ranking("strength", None),
    "p_value": Ranking("p-value", "Raw p"),
    "statistic": Ranking("test statistic", "Statistic"),
}
"""The general values of `rank_by`. A technique that can rank adds its own id to them."""


def technique_label(code: str) -> str:
    return code.replace("_", " ").capitalize()


def ranking(rank_by: str) -> Ranking:
    label = technique_label(rank_by)
    return RANKINGS.get(rank_by) or Ranking(label.lower(), label)


IV_BANDS = {
    0.0: "unpredictive",
    0.02: "weak",
    0.1: "medium",
    0.3: "strong",
    0.5: "suspiciously strong",
}
"""Where each band of information value starts: Siddiqi's (2006) rules of thumb."""


def iv_band(value: float) -> str:
    return IV_BANDS[max(start for start in IV_BANDS if start <= max(value, 0))]


_FIELDS_SET: dict[frozenset[str], set[str]] = {}


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, json_schema_extra=describe_fields
    )

    def model_post_init(self, _: object, /) -> None:
        """Records share their sets of given fields, which would take half of their memory."""
        given = self.__pydantic_fields_set__
        shared = _FIELDS_SET.setdefault(frozenset(given), given)
        object.__setattr__(self, "__pydantic_fields_set__", shared)


class Estimate(Record):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float
