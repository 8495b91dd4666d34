"""The shortlist as a technique: which features it is offered, and what it says of each."""

from collections.abc import Iterator
from typing import Any

from selectreport.decision import folds
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Technique
from selectreport.multivariate.shortlist import find_shortlist
from selectreport.results import Shortlist
from selectreport.stats.methods import Description
from selectreport.univariate.evidence import Evidence


def _found(selection: Selection) -> Shortlist:
    return selection.reviews["shortlist"].detail.record


def _controls(selection: Selection) -> int:
    """How many are on the shortlist. They take none of the `top_k` places."""
    return len({*selection.context.controls} & {*folds.always_in(selection)})


class Shortlisting(Technique):
    about = Description(
        "shortlist",
        "Shortlist",
        "Orders the kept features by what each adds to a model, removing the weakest quarter at a "
        "time, and takes the smallest set that scores nearly as well as the best on held-out rows. "
        "The selection and the order are redone in each training fold.",
    )
    failure = "not_needed"
    joint = True

    def review(self, selection: Selection) -> Review:
        options, allowed = self.options, set(folds.modelled(selection))
        top_k = selection.policy.top_k if "shortlist" in selection.rule.by else None
        size = top_k and top_k + _controls(selection)
        with folds.blaming_metric(selection, "shortlist"):
            validation = folds.cross_validation(selection, options.model, options.metric)
            selection.context.pool.announce("Finding the shortlist")
            found = find_shortlist(
                validation,
                [name for name in selection.selected if name in allowed],
                folds.always_in(selection),
                tolerance=options.tolerance,
                size=size,
                most=max(folds.MODEL_FEATURES, size or 0),
            )
        said = {
            name: Judgement(place <= len(found.record.chosen), f"Place {place}")
            for place, name in enumerate(found.record.order, 1)
        }
        return Review(said, detail=found)

    def rule(self, limit: str) -> str:
        model = "linear model" if self.options.model == "linear" else "model of trees"
        return f"It must be on the shortlist, which is chosen by what features add to a {model}."

    def explain(self, selection: Selection, feature: Evidence) -> str:
        found, name = _found(selection), feature.name
        size, place = len(found.chosen) - _controls(selection), found.order.index(name) + 1
        why = f"It is not among the best {size:,}" if selection.policy.top_k else "It is not needed"
        text = f"{why}: it has place {place:,} in the order of what features add"
        cover = next(cover for cover in found.covers if cover.feature == name)
        similarity = f"(similarity {cover.similarity:.2f})"
        if cover.alike:
            return f"{text}, and {cover.by} covers for it {similarity}."
        return f"{text}. No chosen feature is much like it; the closest is {cover.by} {similarity}."

    def notices(self, selection: Selection) -> Iterator[str]:
        found = _found(selection)
        if "shortlist" in selection.rule.by and found.chosen and found.threshold is None:
            yield f"The shortlist could not be judged. {found.conclusion}"

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        return {"shortlist": _found(selection)}


TECHNIQUE = Shortlisting
