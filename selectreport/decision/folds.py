"""The one selection, redone in each training fold, for the techniques that fit models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from selectreport.decision.selection import Selection, gather_evidence, select
from selectreport.execution.sampling import blocks_of, folds_of
from selectreport.multivariate.encoding import ModelInputs
from selectreport.multivariate.learners import learner_of
from selectreport.multivariate.metrics import UnfitMetricError, metric_of
from selectreport.multivariate.redundancy import presence
from selectreport.multivariate.validation import TRAINING_ROWS, CrossValidation, Fold
from selectreport.stats.column import Column
from selectreport.univariate.evidence import presence_only_names
from selectreport.wording import series

MODEL_FEATURES, MODEL_BLOCKS, MODEL_PAIRS = 300, 20, 10
FOR_WANT_OF_ROWS = ("not_significant", "too_weak", "low_information", "unstable")
"""Reasons for which a fold may drop a feature that passes on all rows."""


def always_in(selection: Selection) -> list[str]:
    """The features that are on every shortlist, whatever they add. A suspected leak never is."""
    return sorted(selection.with_overrides(selection.context.controls) - selection.held_back)


def modelled(selection: Selection) -> list[str]:
    """The features that a model may use, in rank order."""
    allowed = {*(feature.name for feature in selection.modelled), *always_in(selection)}
    return [feature.name for feature in selection.ranked if feature.name in allowed]


def interacting(selection: Selection) -> list[tuple[str, str]]:
    """The clearest pairs in which a significant feature was found by its interaction."""
    found = [
        (round(test.log10_p or 0, 8), (min(f.name, test.partner), max(f.name, test.partner)))
        for f in selection.candidates
        if f.association and (test := f.association.found_by) and test.partner
        if selection.associated(f)
    ]
    return [*dict.fromkeys(pair for _, pair in sorted(found))][:MODEL_PAIRS]


def cross_validation(selection: Selection, model: str, metric: str | None) -> CrossValidation:
    """Each fold's selection stops before the shortlist, which is then cut in that fold."""
    context, size = selection.context, selection.context.sample_size
    rows, allowed = context.shuffled[:size], set(modelled(selection))
    learner = learner_of(context.dataset.target.take(rows), context.spec.seed)
    scoring = metric_of(learner, metric)
    rule = selection.rule.before_shortlist
    splits, scheme = folds_of(context.dataset, context.shuffled)
    place = np.full(context.rows, -1)
    place[rows] = np.arange(size)
    folds = []
    for split in splits:
        train, held = (place[part][place[part] >= 0] for part in split)
        if len(train) >= TRAINING_ROWS and learner.varies(held):
            part = context.on_rows(split[0])
            own = select(part, gather_evidence(part, rule.techniques), rule)
            runners_up = [
                name
                for name, outcome in own.outcomes.items()
                if outcome.reason in FOR_WANT_OF_ROWS and name not in context.overrides
            ]
            selected, others = (
                [n for n in names if n in allowed] for names in (own.selected, runners_up)
            )
            folds.append(Fold(train, held, selected, others, interacting(own)))
    notes = []
    if aside := sorted(selection.held_back):
        notes.append(f"The models leave out {series(aside)}: a leak would hide any difference.")
    if size < context.rows:
        notes.append(f"Selection uses every training row; the models, a sample of {size:,} rows.")
    presence_only = presence_only_names(selection.candidates)

    def read(names: Sequence[str]) -> list[Column]:
        return [presence(c) if c.name in presence_only else c for c in context.sample(names, size)]

    block = blocks_of(context.dataset, context.shuffled, MODEL_BLOCKS)[rows]
    return CrossValidation(
        learner,
        ModelInputs(read),
        folds,
        block,
        scheme,
        model,
        scoring,
        notes,
        interacting(selection),
    )


def rejudged(shared: CrossValidation, model: str | None, metric: str | None) -> CrossValidation:
    """The same folds and fits, with another model or metric where one is given."""
    scoring = metric_of(shared.learner, metric) if metric else shared.metric
    return replace(shared, model=model or shared.model, metric=scoring)


@contextmanager
def blaming_metric(selection: Selection, code: str) -> Iterator[None]:
    """Reports a metric that cannot score the target at its line in the spec."""
    try:
        yield
    except UnfitMetricError as error:
        message = (
            f"`tests.{code}.metric` cannot score {selection.target}: {error}. Choose another "
            "metric, or leave it out."
        )
        raise selection.context.loaded.error([(("tests", code, "metric"), message)]) from None
