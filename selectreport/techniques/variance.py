"""The variance check. The planner applies its thresholds; this writes them down."""

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Technique
from selectreport.results import Profile, TestResult
from selectreport.stats.methods import Description
from selectreport.univariate.profile import shortfall
from selectreport.wording import count, number, percent

FAILURES = {"constant": "Constant", "all_missing": "No values", "low_variance": "Too low"}


def _check(
    name: str, found: Profile, threshold: float | None, max_share: float | None
) -> TestResult:
    limits = ["it has only one value"]
    if threshold is not None:
        limits.append(f"its variance is at most {number(threshold)}")
    if max_share is not None:
        limits.append(f"one value holds over {percent(max_share)} of its rows")
    if failure := shortfall(found, threshold, max_share):
        conclusion = f"{name} fails: {failure}."
    else:
        missing = (
            ", and some are missing" if found.distinct and found.missing + found.infinite else ""
        )
        conclusion = f"{name} takes {count(found.distinct, 'distinct value')}{missing}."
    return TestResult(
        test="variance",
        name=VarianceCheck.about.name,
        n=found.present,
        symbol="s²",
        statistic=found.variance,
        rule=f"Drop {name} if {', or if '.join(limits)}.",
        conclusion=conclusion,
    )


class VarianceCheck(Technique):
    about = Description(
        "variance",
        "Variance check",
        "A rule, not a test. A column with one value is dropped. Rare flags and columns on a "
        "tiny scale are tested like any other, unless the spec sets a threshold.",
    )

    def review(self, selection: Selection) -> Review:
        judgements, tests = {}, {}
        for f in selection.features:
            reason = f.screen.reason if f.screen and not f.association else ""
            judgements[f.name] = Judgement(reason not in FAILURES, FAILURES.get(reason, "Varies"))
            tests[f.name] = _check(
                f.name, f.profile, self.options.threshold, self.options.max_share
            )
        return Review(judgements, tests)


TECHNIQUE = VarianceCheck
