"""The CI gate: what stops a spec from passing `check`."""

from selectreport.results import ResultsFile


def failures(results: ResultsFile) -> list[str]:
    """A line for each fault, then the remedy; none if it passes."""
    lines = [
        f"  {feature.name} is flagged {alert.flag}. {alert.text}"
        for feature in results.features
        for alert in feature.alerts
        if not alert.settled and alert.flag in results.policy.fail_on
    ]
    if lines:
        lines.append(
            "To settle a flag, give the feature a `decision:` and a `reason:` in the spec."
        )
    changes = results.changes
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
