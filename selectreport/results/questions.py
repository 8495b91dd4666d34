"""What must be answered before a report can be signed. Page one, the terminal and `check` agree."""

from typing import NamedTuple

from selectreport.results.base import FLAGS, NAMED_TO_KEEP
from selectreport.results.features import Alert, Feature
from selectreport.results.run import ResultsFile
from selectreport.wording import count, series, yaml_scalar


class Question(NamedTuple):
    flag: str
    subject: str
    text: str
    answers: list[tuple[str, str]]
    """Each as a condition in words, and the line of spec to add."""
    feature: Feature | None = None

    @property
    def title(self) -> str:
        return FLAGS[self.flag]


def _about_feature(feature: Feature, alert: Alert) -> Question:
    def line(settings: str) -> str:
        return f"features: {{{yaml_scalar(feature.name)}: {{{settings}, reason: ...}}}}"

    keep = "decision: keep" + f", settles: [{alert.flag}]" * (alert.flag in NAMED_TO_KEEP)
    answers = [("To drop it", line("decision: drop")), ("To keep it", line(keep))]
    return Question(alert.flag, feature.name, alert.text, answers, feature)


def _about_rows(results: ResultsFile) -> list[Question]:
    found = results.dependence
    if not found or not found.changed or "dependent_rows" not in results.policy.fail_on:
        return []
    keys = ", ".join(
        f"{d.kind}: {yaml_scalar(d.column) if d.column else 'true'}" for d in found.detected
    )
    declared = any(map(results.spec["dataset"].get, ("group", "time", "repeats")))
    denied = f"[{', '.join(d.kind for d in found.detected)}]" if declared else "true"
    text = (
        f"{' '.join(d.evidence for d in found.detected)} Allowing for that changes the decision on "
        f"{series(found.changed)}."
    )
    answers = [
        ("To confirm it", f"dataset: {{{keys}}}"),
        ("To deny it", f"dataset: {{independent: {denied}}}"),
    ]
    return [
        Question(
            "dependent_rows",
            series([d.column or "repeated rows" for d in found.detected]),
            text,
            answers,
        )
    ]


def open_questions(results: ResultsFile) -> list[Question]:
    """Each unsettled flag in `fail_on`. All that undeclared dependence changed is one question."""
    rows = _about_rows(results)
    return rows + [
        _about_feature(feature, alert)
        for flag in FLAGS
        if flag in results.policy.fail_on and not (rows and flag == "dependent_rows")
        for feature in results.features
        for alert in feature.alerts
        if alert.flag == flag and not alert.settled
    ]


def readiness(questions: list[Question]) -> str:
    if not questions:
        return "Ready to sign: no question is open."
    return f"Not ready to sign: {count(len(questions), 'question')} to answer in the spec."
