"""What every technique provides. The techniques themselves are in `selectreport.techniques`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from selectreport.results import Flag, TestResult, Verdict
from selectreport.stats.corrections import adjust_named, significant
from selectreport.stats.methods import Description
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.wording import p_text
lazy from selectreport.decision.selection import Selection


class Judgement(NamedTuple):
    """What one technique says of one feature. `passed` is None where it could not judge."""

    passed: bool | None
    text: str = ""
    log10_p: float | None = None
    log10_p_adjusted: float | None = None
    reason: str | None = None
    """The feature's reason code if this decides, in place of the technique's usual one."""

    def record(self) -> Verdict:
        passed, text, raw, adjusted, _ = self
        text = text if text or adjusted is None else f"p = {p_text(adjusted)}"
        return Verdict(passed=passed, text=text, log10_p=raw, log10_p_adjusted=adjusted)


def by_p_value(
    log10_p: Mapping[str, float | None], selection: Selection, family: int | None = None
) -> dict[str, Judgement]:
    """Features without a p-value are outside the correction.

    So are controls: they are kept whatever their evidence, and must not ease the others' limit.
    """
    policy, controls = selection.policy, selection.context.controls
    log10_p = {name: p for name, p in log10_p.items() if name not in controls}
    known = {name: p for name, p in log10_p.items() if p is not None}
    found = dict.fromkeys(log10_p, Judgement(None, "No p-value"))
    for name, adjusted in adjust_named(known, policy.correction, policy.alpha, family).items():
        found[name] = Judgement(significant(adjusted, policy.alpha), "", known[name], adjusted)
    return found


class Review(NamedTuple):
    """What one technique says of all features."""

    judgements: Mapping[str, Judgement] = {}
    tests: Mapping[str, TestResult] = {}
    """Tests that come from the review, and not from `measure`."""
    detail: Any = None
    family: int | None = None
    """How many features the correction ran over, if that is more than have p-values."""


class Sign(NamedTuple):
    """The grounds for a flag."""

    flag: Flag
    feature: str
    text: str


@dataclass(frozen=True)
class Technique:
    """The defaults suit a test of one feature at a time that gives a p-value."""

    about: ClassVar[Description]
    failure: ClassVar[str] = "not_significant"
    """The reason code of a feature that it drops."""
    joint: ClassVar[bool] = False
    """It looks at several features at once, so it runs after those that look at one."""
    last: ClassVar[bool] = False
    """It gives the reason only for features that pass every other deciding technique."""
    needs_subsets: ClassVar[bool] = False
    gives_verdicts: ClassVar[bool] = True

    options: Any

    def measure(self, subject: Subject) -> Measure | None:
        """Looks at one feature's rows, perhaps in another process."""
        return None

    def review(self, selection: Selection) -> Review:
        """Judges every feature, given the selection so far."""
        log10_p = {f.name: f.score(self.about.id).log10_p for f in selection.candidates}
        return Review(by_p_value(log10_p, selection))

    def rule(self, limit: str) -> str:
        """The sentence for its rule. `limit` says what a p-value must be."""
        return f"A feature's p-value for {self.about.name.lower()} must be {limit}."

    def explain(self, selection: Selection, feature: Evidence) -> str | None:
        """Why it keeps or drops a feature; None for the general sentence."""
        return None

    def signs(self, selection: Selection) -> Iterable[Sign]:
        return ()

    def notices(self, selection: Selection) -> Iterable[str]:
        return ()

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        """Its own keys at the top of the results file."""
        return {}

    def feature_fields(self, selection: Selection, feature: Evidence) -> dict[str, Any]:
        """Its own keys in a feature's record."""
        return {}
