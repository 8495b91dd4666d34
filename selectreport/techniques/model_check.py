"""The model check as a technique: its features and its flags."""

from collections.abc import Iterator
from typing import Any

from selectreport.decision import folds
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Sign, Technique
from selectreport.multivariate.model_check import check_model
from selectreport.results import ModelCheck
from selectreport.spec.options import ModelCheckOptions
from selectreport.stats.methods import Description
from selectreport.wording import percent


def _check(selection: Selection, options: ModelCheckOptions) -> ModelCheck:
    context, notes = selection.context, list[str]()
    if shortlist := selection.reviews.get("shortlist"):
        validation = folds.rejudged(shortlist.detail.validation, options.model, options.metric)
    else:
        validation = folds.cross_validation(selection, options.model or "boosting", options.metric)
        notes += validation.notes
    selected = [fold.selected for fold in validation.folds]
    if shortlist and "shortlist" in selection.rule.by:
        selected = shortlist.detail.per_fold
    ranked, wanted = folds.modelled(selection), {name for own in selected for name in own}
    names = sorted(sorted(ranked, key=lambda name: name not in wanted)[: folds.MODEL_FEATURES])
    if len(names) < len(ranked):
        notes.append(f"The models see {len(names)} of {len(ranked):,} features, selected first.")
    # A model of all features leans on those that the shortlist found replaceable; that is no news.
    dropped = {
        name
        for name, outcome in selection.outcomes.items()
        if outcome.decision == "drop" and outcome.by != "shortlist"
    }
    context.pool.announce("Checking the selection with a model")
    found = check_model(
        validation,
        names,
        selected,
        suspects=[name for name in names if name in dropped],
        alpha=context.spec.decision.alpha,
        seed=context.spec.seed,
    )
    return found.model_copy(update={"notes": notes})


class ModelComparison(Technique):
    about = Description(
        "model_check",
        "Model check",
        "Redoes the selection on training folds, fits a model on all features and on "
        "the selected ones, and compares them on held-out rows. Dropped features are shuffled to "
        "see whether the model relies on them.",
    )
    joint = True

    def review(self, selection: Selection) -> Review:
        with folds.blaming_metric(selection, "model_check"):
            found = _check(selection, self.options)
        said = {
            r.feature: Judgement(r.relied_on, "Relied on" if r.relied_on else "No sign")
            for r in found.reliance
        }
        return Review(said, detail=found)

    def signs(self, selection: Selection) -> Iterator[Sign]:
        for entry in selection.reviews["model_check"].detail.reliance:
            if entry.relied_on:
                rise = percent(entry.increase.value)
                text = f"shuffling it raises a model's held-out loss by {rise}"
                yield Sign("useful_jointly", entry.feature, text)

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        return {"model_check": selection.reviews["model_check"].detail}


TECHNIQUE = ModelComparison
