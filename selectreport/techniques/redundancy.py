"""Redundancy as a technique: of two near-duplicates, the weaker is flagged or dropped."""

from collections.abc import Iterator
from typing import Any

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Sign, Technique
from selectreport.execution.sampling import SAMPLE_ROWS
from selectreport.multivariate.redundancy import find_redundancy
from selectreport.results import Twin
from selectreport.stats.methods import Description
from selectreport.univariate.evidence import Evidence, presence_only_names

SAMPLE_CELLS, SMALLEST_SAMPLE = 5_000_000, 2_500


def _twins(selection: Selection) -> list[Twin]:
    return selection.reviews["redundancy"].detail.twins


def _told(selection: Selection, twin: Twin) -> str:
    kept = ", which is kept" if twin.of in selection.selected else ""
    return f"It nearly repeats {twin.of}{kept} (similarity {twin.similarity:.3f})."


class RedundancyCheck(Technique):
    about = Description(
        "redundancy",
        "Redundancy",
        "Compares the features with each other: Spearman's ρ for ordered columns, the correlation "
        "ratio of ranks against a category, and Cramér's V for two categories, each less what "
        "chance would give. Of two near-duplicates the weaker is named.",
    )
    failure = "redundant"
    joint = last = True

    def review(self, selection: Selection) -> Review:
        context, ranked = selection.context, selection.modelled
        room = max(SAMPLE_CELLS // max(len(ranked), 1), SMALLEST_SAMPLE)
        size, names = min(SAMPLE_ROWS, room, context.rows), [feature.name for feature in ranked]
        columns = context.sample(names, size)
        context.pool.announce("Comparing features with each other")
        passing = selection.with_overrides(f.name for f in ranked if not selection.failure(f))
        found = find_redundancy(
            columns, presence_only_names(ranked), passing, self.options.threshold
        )
        if 0 < found.n < context.rows:
            note = f"Features are compared on {context.sample_text(size)}."
            found = found.model_copy(update={"notes": [note, *found.notes]})
        twins = {twin.feature: Judgement(False, f"Like {twin.of}") for twin in found.twins}
        return Review(dict.fromkeys(names, Judgement(True, "Distinct")) | twins, detail=found)

    def rule(self, limit: str) -> str:
        return f"Its similarity to any stronger feature must be under {self.options.threshold:g}."

    def explain(self, selection: Selection, feature: Evidence) -> str:
        return next(_told(selection, t) for t in _twins(selection) if t.feature == feature.name)

    def signs(self, selection: Selection) -> Iterator[Sign]:
        for twin in _twins(selection):
            if selection.outcomes[twin.feature].reason != "redundant":
                yield Sign("redundant", twin.feature, _told(selection, twin))

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        return {"redundancy": selection.reviews["redundancy"].detail}


TECHNIQUE = RedundancyCheck
