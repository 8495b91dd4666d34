"""Which features get a section, and which stay in a list that is cut for print."""

from collections.abc import Mapping, Sequence

from selectreport.report.lookup import association_tests, has_evidence, most_important, shortened
from selectreport.results import Feature, ResultsFile, TestResult
from selectreport.wording import count


def is_named(test: TestResult, feature: Feature, results: ResultsFile) -> bool:
    """Whether the spec asks for this test by name: as a main test, or as one that decides."""
    if test.weight is None:
        return test.test in results.policy.by
    listed = [
        entry if isinstance(entry, str) else next(iter(entry))
        for entry in results.spec.get("tests", [])
    ]
    pinned = (results.spec.get("features") or {}).get(feature.name, {}).get("test")
    return test.test in (*listed, pinned) and test.test != "interaction"


def matters(feature: Feature) -> bool:
    return bool(feature.decision == "keep" or feature.alerts or feature.override)


def detailed(results: ResultsFile) -> list[Feature]:
    """The features that get a section of their own."""
    tested, details = list(filter(has_evidence, results.features)), results.report.details
    if details == "all":
        return tested
    wanted = [
        f
        for f in tested
        if matters(f) or any(is_named(t, f, results) for t in association_tests(f))
    ]
    return most_important(wanted, details)


def _stands_out(feature: Feature) -> bool:
    verdicts = feature.verdicts.values()
    return matters(feature) or any(said.passed and said.log10_p is not None for said in verdicts)


def notable(features: Sequence[Feature], limits: Mapping[str, int]) -> list[Feature]:
    """Those that matter or pass some test, and the top ranks if that leaves a short list."""
    found = {f.rank for f in features if _stands_out(f)}
    rest = [f.rank for f in features if f.rank not in found]
    found.update(rest[: max(limits["filled"] - len(found), 0)])
    return most_important([f for f in features if f.rank in found], limits["table"])


def left_out(shown: Sequence[Feature], features: Sequence[Feature]) -> str:
    """What a list of `notable` features says of the others."""
    ranks = {feature.rank for feature in shown}
    rest = [feature for feature in features if feature.rank not in ranks]
    if not rest or any(map(_stands_out, rest)):
        return shortened(len(shown), len(features), "feature")
    return f"Not shown: {count(len(rest), 'dropped feature')} without a significant test."
