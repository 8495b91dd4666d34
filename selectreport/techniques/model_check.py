"""The model check as a technique: its folds, its features and its flags."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from selectreport.decision.selection import Rule, Selection, gather_evidence, select
from selectreport.decision.technique import Judgement, Review, Sign, Technique
from selectreport.execution.context import Context
from selectreport.execution.sampling import blocks_of, folds_of
from selectreport.multivariate.model_check import Fold, check_model, one_thread
from selectreport.results import ModelCheck
from selectreport.stats.methods import Description
from selectreport.univariate.evidence import presence_only_names
from selectreport.wording import percent, series

MODEL_FEATURES, MODEL_BLOCKS = 300, 20


def _selected(fold: Context, rule: Rule) -> list[str]:
    return select(fold, gather_evidence(fold, rule.techniques), rule).selected


def _check(selection: Selection) -> ModelCheck:
    context, ranked, aside = selection.context, selection.modelled, sorted(selection.held_back)
    splits, scheme = folds_of(context.dataset, context.shuffled)
    size = context.sample_size
    place = np.full(context.rows, -1)
    place[context.shuffled[:size]] = np.arange(size)
    folds = []
    for train, held in splits:
        selected = (
            _selected(context.on_rows(train), selection.rule) if len(train) and len(held) else ()
        )
        train, held = place[train], place[held]
        folds.append(Fold(train[train >= 0], held[held >= 0], set(selected)))
    wanted = sorted(ranked, key=lambda f: not any(f.name in fold.selected for fold in folds))
    names = sorted(feature.name for feature in wanted[:MODEL_FEATURES])
    folds = [fold._replace(selected={*fold.selected} - {*aside}) for fold in folds]
    columns, rows = context.sample(names, size), context.shuffled[:size]
    context.pool.announce("Checking the selection with a model")
    with one_thread():
        found = check_model(
            columns,
            context.dataset.target.take(rows),
            folds,
            blocks_of(context.dataset, context.shuffled, MODEL_BLOCKS)[rows],
            scheme=scheme,
            presence_only=presence_only_names(ranked),
            suspects=[name for name in names if selection.outcomes[name].decision == "drop"],
            alpha=context.spec.decision.alpha,
            seed=context.spec.seed,
        )
    notes = []
    if aside:
        notes.append(f"Both models leave out {series(aside)}: a leak would hide any difference.")
    if size < context.rows:
        notes.append(f"Selection uses every training row; the models, a sample of {size:,} rows.")
    if len(names) < len(ranked):
        notes.append(f"The models see {len(names)} of {len(ranked):,} features, selected first.")
    return found.model_copy(update={"notes": notes})


class ModelComparison(Technique):
    about = Description(
        "model_check",
        "Model check",
        "Redoes the selection on training folds, fits gradient boosting on all features and on "
        "the selected ones, and compares them on held-out rows. Dropped features are shuffled to "
        "see whether the model relies on them.",
    )
    joint = True

    def review(self, selection: Selection) -> Review:
        found = _check(selection)
        said = {
            r.feature: Judgement(r.relied_on, "Relied on" if r.relied_on else "No sign")
            for r in found.reliance
        }
        return Review(said, detail=found)

    def signs(self, selection: Selection) -> Iterator[Sign]:
        for entry in selection.reviews["model_check"].detail.reliance:
            if entry.relied_on:
                rise = percent(entry.increase.value)
                text = f"shuffling it raises a boosted model's held-out loss by {rise}"
                yield Sign("useful_jointly", entry.feature, text)

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        return {"model_check": selection.reviews["model_check"].detail}


TECHNIQUE = ModelComparison
