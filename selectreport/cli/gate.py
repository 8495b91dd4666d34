"""The CI gate: what stops a spec from passing `check`."""

from collections.abc import Sequence

from selectreport.results import ResultsFile
from selectreport.results.questions import Question, open_questions


def question_lines(questions: Sequence[Question]) -> list[str]:
    lines = []
    for question in questions:
        subject = f"{question.subject} is flagged" if question.feature else "The data are flagged"
        lines.append(f"  {subject} {question.flag}. {question.text}")
        lines += [f"    {when}: {line}" for when, line in question.answers]
    return lines


def failures(results: ResultsFile) -> list[str]:
    """A line for each fault, with its remedy; none if it passes."""
    lines = question_lines(open_questions(results))
    changes = results.changes
    if changes and changes.drift:
        lines += [f"  {c.subject}: {c.before} -> {c.after}. {c.why}" for c in changes.drift]
        lines.append(
            "The data have changed. Check how they were exported. If the change is real, build "
            "again and commit the new results."
        )
    if changes and (moved := [*changes.flipped, *changes.added, *changes.removed]):
        lines += [
            f"  The target was {c.before}, and is {c.after}. Is this the right baseline?"
            for c in changes.data
            if c.subject == "target"
        ]
        lines += [f"  {c.subject}: {c.before} -> {c.after}. {c.why}".rstrip() for c in moved]
        lines.append(
            "`selectreport diff` shows what moved. To accept these decisions, build again and "
            "commit the new results."
        )
    return lines
