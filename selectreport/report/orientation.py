"""Gives the statistic of a test of two groups the sign of its effect."""

from selectreport.results import TestResult

_OTHER_WAY = (" By convention t subtracts the other way.", " U and z are those of")
"""Where the notes in earlier results files start to describe the stored sign."""


def oriented(test: TestResult) -> TestResult:
    """The results file follows R: first group minus second. Effects point to the positive class."""
    effect, law = test.effect, test.law
    if not effect or effect.name not in ("hedges_g", "rank_biserial"):
        return test
    update: dict[str, object] = {}
    if law and law.observed * effect.value < 0:
        update["law"] = law.model_copy(update={"observed": -law.observed})
    if test.symbol == "t" and test.statistic and test.statistic * effect.value < 0:
        update["statistic"] = -test.statistic
    if test.note:
        update["note"] = test.note.replace(_OTHER_WAY[0], "").replace(
            _OTHER_WAY[1], " U is that of"
        )
    sizes = [group.n for group in test.comparison.groups] if test.comparison else []
    if test.symbol == "U" and test.statistic is not None and len(sizes) == 2:
        pairs, note = sizes[0] * sizes[1], test.note or ""
        if (test.statistic - pairs / 2) * effect.value < 0 and " is higher." in note:
            update["statistic"] = pairs - test.statistic
            update["note"] = " is lower.".join(note.rsplit(" is higher.", 1))
    return test.model_copy(update=update)
